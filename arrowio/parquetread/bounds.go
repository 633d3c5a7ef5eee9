package parquetread

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// encodedBounds are a lower and an upper bound in the PLAIN encoding, without length prefixes. Each is
// nil if unknown. A writer may truncate them, so they need not be values of the column.
type encodedBounds struct{ min, max []byte }

// getChunkBounds returns the footer's bounds if their order is known. It reads the raw fields, because
// the library replaces a missing bound with zero, and accepts deprecated bounds of any type.
func (g *rowGroup) getChunkBounds(chunk *columnChunk, columnIndex int) (bounds encodedBounds) {
	footer := g.file.footer
	column := footer.RowGroups[g.index].Columns[columnIndex].MetaData
	order := chunk.descriptor.SortOrder()
	isByteDecimal := chunk.physicalType == parquet.Types.ByteArray && order == schema.SortSIGNED // writers compared these as bytes
	if column == nil || column.Statistics == nil || order == schema.SortUNKNOWN || isByteDecimal {
		return encodedBounds{}
	}
	stored := column.Statistics
	// The deprecated fields come from a signed comparison of physical values, or of their bytes.
	isSignedNumber := order == schema.SortSIGNED && chunk.physicalType != parquet.Types.FixedLenByteArray
	switch {
	case g.file.hasKnownOrder(columnIndex) && (stored.MinValue != nil || stored.MaxValue != nil):
		bounds = encodedBounds{min: stored.MinValue, max: stored.MaxValue}
	case isSignedNumber || bytes.Equal(stored.Min, stored.Max):
		bounds = encodedBounds{min: stored.Min, max: stored.Max}
	}
	encoded := metadata.EncodedStatistics{Min: bounds.min, Max: bounds.max, HasMin: bounds.min != nil, HasMax: bounds.max != nil}
	if !footer.WriterVersion().HasCorrectStatistics(chunk.physicalType, chunk.descriptor.LogicalType(), encoded, order) {
		return encodedBounds{}
	}
	return bounds
}

// hasKnownOrder reports whether the footer defines the order of a column's min_value and max_value,
// and so of the bounds of its pages.
func (r *fileReader) hasKnownOrder(columnIndex int) bool {
	orders := r.footer.ColumnOrders
	return columnIndex < len(orders) && (orders[columnIndex].IsSetTYPE_ORDER() || orders[columnIndex].IsSetIEEE_754_TOTAL_ORDER())
}

// decodeBounds returns nil unless both bounds are present and valid.
func (c *columnChunk) decodeBounds(bounds encodedBounds) arrow.Array {
	// The column index cannot omit a bound, so an empty maximum may stand for a missing one.
	if bounds.min == nil || len(bounds.max) == 0 {
		return nil
	}
	if c.width > 0 && (len(bounds.min) != c.width || len(bounds.max) != c.width) || !c.isInterval(bounds) {
		return nil
	}
	var plain []byte
	for _, bound := range [][]byte{bounds.min, bounds.max} {
		if c.width == 0 {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(len(bound)))
		}
		plain = append(plain, bound...)
	}
	decoded, _ := c.decodePlain(&plainCursor{data: plain}, 2, new(plainBuffers)) // invalid bounds only prevent pruning
	return decoded
}

// isInterval reports whether min <= max. It is false for a NaN, and for a writer that used the wrong signedness.
func (c *columnChunk) isInterval(bounds encodedBounds) bool {
	low, high := bounds.min, bounds.max
	isSigned := c.descriptor.SortOrder() == schema.SortSIGNED
	load32, load64 := binary.LittleEndian.Uint32, binary.LittleEndian.Uint64
	switch c.physicalType {
	case parquet.Types.Float:
		return math.Float32frombits(load32(low)) <= math.Float32frombits(load32(high))
	case parquet.Types.Double:
		return math.Float64frombits(load64(low)) <= math.Float64frombits(load64(high))
	case parquet.Types.Int32:
		return isSigned && int32(load32(low)) <= int32(load32(high)) || !isSigned && load32(low) <= load32(high)
	case parquet.Types.Int64:
		return isSigned && int64(load64(low)) <= int64(load64(high)) || !isSigned && load64(low) <= load64(high)
	case parquet.Types.ByteArray, parquet.Types.FixedLenByteArray:
		if c.arrayType.ID() == arrow.FLOAT16 && c.width == 2 {
			return float16.FromLEBytes(low).Float32() <= float16.FromLEBytes(high).Float32()
		}
		if isSigned && len(low) > 0 && low[0] != high[0] { // a big-endian decimal
			return int8(low[0]) < int8(high[0])
		}
		return bytes.Compare(low, high) <= 0
	}
	return false // booleans and INT96 timestamps are not pruned
}
