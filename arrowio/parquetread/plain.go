package parquetread

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// valueLayout maps a column's physical type to the Arrow type of its decoded arrays.
type valueLayout struct {
	physicalType parquet.Type
	width        int // of a physical value in bytes; 0 for booleans and byte arrays
	arrayType    arrow.DataType
}

// int96Type has microseconds, because nanoseconds end in the year 2262.
var int96Type = &arrow.TimestampType{Unit: arrow.Microsecond}

var errPageTooShort = errors.New("a page has fewer values than its header declares")

func newValueLayout(descriptor *schema.Column, declared arrow.DataType) valueLayout {
	layout := valueLayout{physicalType: descriptor.PhysicalType(), arrayType: scan.GetValueType(declared)}
	extension, isExtension := layout.arrayType.(arrow.ExtensionType)
	if isExtension {
		layout.arrayType = extension.StorageType()
	}
	decimal, isDecimal := layout.arrayType.(arrow.DecimalType)
	switch layout.physicalType {
	case parquet.Types.Int32, parquet.Types.Float:
		layout.width = 4
	case parquet.Types.Int64, parquet.Types.Double:
		layout.width = 8
	case parquet.Types.Int96:
		layout.width = 12
	case parquet.Types.FixedLenByteArray:
		layout.width = descriptor.TypeLength()
	}
	switch id := layout.arrayType.ID(); {
	case isDecimal && layout.physicalType == parquet.Types.Int32:
		layout.arrayType = &arrow.Decimal32Type{Precision: decimal.GetPrecision(), Scale: decimal.GetScale()}
	case isDecimal && layout.physicalType == parquet.Types.Int64:
		layout.arrayType = &arrow.Decimal64Type{Precision: decimal.GetPrecision(), Scale: decimal.GetScale()}
	case id == arrow.INT8 || id == arrow.INT16 || id == arrow.UINT8 || id == arrow.UINT16:
		layout.arrayType = arrow.PrimitiveTypes.Int32
	case id == arrow.LARGE_STRING || id == arrow.STRING_VIEW:
		layout.arrayType = arrow.BinaryTypes.String
	case id == arrow.LARGE_BINARY || id == arrow.BINARY_VIEW:
		layout.arrayType = arrow.BinaryTypes.Binary
	case id == arrow.FIXED_SIZE_BINARY && isExtension:
		layout.arrayType = extension
	}
	return layout
}

// plainCursor is a position in PLAIN-encoded values.
type plainCursor struct {
	data      []byte
	bitOffset int // of the next boolean
}

// plainBuffers hold the values that cannot be used in place.
type plainBuffers struct {
	values  []byte
	offsets []int32
}

// takeBytes returns the next size bytes.
func (c *plainCursor) takeBytes(size int) ([]byte, error) {
	if size < 0 || size > len(c.data) {
		return nil, errPageTooShort
	}
	taken := c.data[:size]
	c.data = c.data[size:]
	return taken, nil
}

// takePrefixed returns bytes that follow their own length.
func (c *plainCursor) takePrefixed() ([]byte, error) {
	prefix, err := c.takeBytes(4)
	if err != nil {
		return nil, err
	}
	return c.takeBytes(int(binary.LittleEndian.Uint32(prefix)))
}

// decodePlain returns the next count values. The array may point into the cursor's data or the buffers.
func (l *valueLayout) decodePlain(cursor *plainCursor, count int, buffers *plainBuffers) (arrow.Array, error) {
	id := l.arrayType.ID()
	isByteDecimal := arrow.IsDecimal(id) && l.physicalType != parquet.Types.Int32 && l.physicalType != parquet.Types.Int64
	switch {
	case id == arrow.NULL && count > 0:
		return nil, l.newTypeError()
	case id == arrow.NULL:
		return array.NewNull(0), nil
	case l.physicalType == parquet.Types.Boolean:
		cursor.bitOffset += count
		if cursor.bitOffset > 8*len(cursor.data) {
			return nil, errPageTooShort
		}
		prefix := scan.NewArrayData(arrow.FixedWidthTypes.Boolean, cursor.bitOffset, scan.Validity{}, cursor.data)
		return array.MakeFromData(array.NewSliceData(prefix, int64(cursor.bitOffset-count), int64(cursor.bitOffset))), nil
	case count*cmp.Or(l.width, 4) > len(cursor.data) || l.width < 0:
		return nil, errPageTooShort
	case isByteDecimal:
		return l.decodeDecimals(cursor, count, buffers)
	case l.width == 0:
		return l.decodeByteArrays(cursor, count, buffers)
	}
	values, _ := cursor.takeBytes(count * l.width)
	if l.physicalType == parquet.Types.Int96 {
		buffers.values = kernel.Resize(buffers.values, 8*count)
		convertInt96(kernel.ViewAs[int64](buffers.values), values)
		values = buffers.values
	} else if fixed, isFixed := scan.GetStorageType(l.arrayType).(arrow.FixedWidthDataType); !isFixed || fixed.BitWidth() != 8*l.width {
		return nil, l.newTypeError()
	}
	return array.MakeFromData(scan.NewArrayData(l.arrayType, count, scan.Validity{}, values)), nil
}

// convertInt96 converts nanoseconds of the day, followed by a Julian day.
func convertInt96(micros []int64, values []byte) {
	const julianDayOf1970 = 2_440_588
	for i := range micros {
		nanos := int64(binary.LittleEndian.Uint64(values[12*i:]))
		day := int64(int32(binary.LittleEndian.Uint32(values[12*i+8:])))
		micros[i] = (day-julianDayOf1970)*cell.MicrosPerDay + nanos/1000
	}
}

func (l *valueLayout) decodeByteArrays(cursor *plainCursor, count int, buffers *plainBuffers) (arrow.Array, error) {
	if id := l.arrayType.ID(); id != arrow.STRING && id != arrow.BINARY {
		return nil, l.newTypeError()
	}
	buffers.offsets = append(buffers.offsets[:0], 0)
	buffers.values = buffers.values[:0]
	for range count {
		value, err := cursor.takePrefixed()
		if err != nil {
			return nil, err
		}
		buffers.values = append(buffers.values, value...)
		buffers.offsets = append(buffers.offsets, int32(len(buffers.values)))
	}
	return array.MakeFromData(
		scan.NewArrayData(l.arrayType, count, scan.Validity{}, kernel.ViewAs[byte](buffers.offsets), buffers.values)), nil
}

// decodeDecimals converts big-endian integers of any length to Arrow's little-endian ones.
func (l *valueLayout) decodeDecimals(cursor *plainCursor, count int, buffers *plainBuffers) (_ arrow.Array, err error) {
	width := l.arrayType.(arrow.FixedWidthDataType).Bytes()
	buffers.values = kernel.Resize(buffers.values, count*width)
	for out := range slices.Chunk(buffers.values, width) {
		var value []byte
		if l.width > 0 {
			value, err = cursor.takeBytes(l.width)
		} else {
			value, err = cursor.takePrefixed()
		}
		if err != nil || len(value) == 0 {
			return nil, errPageTooShort
		}
		signExtension := byte(int8(value[0]) >> 7)
		for i := range out {
			out[i] = signExtension
			if i < len(value) {
				out[i] = value[len(value)-1-i]
			}
		}
	}
	return array.MakeFromData(scan.NewArrayData(l.arrayType, count, scan.Validity{}, buffers.values)), nil
}
