package parquetread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet"
	parquetencoding "github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// transcodeToPlain converts the values of a page in a delta, byte stream split or ALP encoding.
func (l *valueLayout) transcodeToPlain(out, data []byte, page *page) (plain []byte, err error) {
	encoding := parquet.Encoding(page.encoding)
	if getDeclaredValueCount(encoding, data) > uint64(page.valueCount) {
		return nil, errors.New("a page has more values than its header declares")
	}
	out = out[:0]
	err = scan.RecoverDecodePanic(func() (err error) {
		var offsets []uint32
		switch isSplit := encoding == parquet.Encodings.ByteStreamSplit; {
		case isSplit && l.width == 4:
			plain, err = decodeAs(out, data, new(bytestreamsplit.Encoding).DecodeFloat)
		case isSplit && l.width == 8:
			plain, err = decodeAs(out, data, new(bytestreamsplit.Encoding).DecodeDouble)
		case isSplit && l.width > 0:
			plain, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(out, data, l.width)
		case encoding == parquet.Encodings.DeltaBinaryPacked && l.width == 4:
			// DuckDB writes unsigned values and deltas that need more than 32 bits.
			plain, err = decodeAs(out, data, new(delta.BinaryPackedEncoding).DecodeInt64)
			narrow := kernel.ViewAs[int32](plain)
			for index, value := range kernel.ViewAs[int64](plain) {
				narrow[index] = int32(value)
			}
			plain = plain[:len(plain)/2]
		case encoding == parquet.Encodings.DeltaBinaryPacked && l.width == 8:
			plain, err = decodeAs(out, data, new(delta.BinaryPackedEncoding).DecodeInt64)
		case encoding == parquet.Encodings.DeltaByteArray:
			plain, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, data, nil)
		case encoding == parquet.Encodings.DeltaLengthByteArray:
			plain, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
		case encoding == parquet.Encodings.ALP && l.physicalType == parquet.Types.Float:
			plain, err = decodeAs(out, data, new(alp.Encoding).DecodeFloat)
		case encoding == parquet.Encodings.ALP && l.physicalType == parquet.Types.Double:
			plain, err = decodeAs(out, data, new(alp.Encoding).DecodeDouble)
		default: // the format extends encodings to further types
			return newEncodingError(fmt.Sprintf("type %s in %s", l.physicalType, describeEncoding(encoding)))
		}
		if l.width == 0 && err == nil {
			plain = appendPrefixed(out, plain, offsets)
		}
		return err
	})
	if errors.Is(err, parquetencoding.ErrNotSupported) {
		return nil, newEncodingError(fmt.Sprintf("a variant of %s (%v)", describeEncoding(encoding), err))
	}
	return plain, err
}

func describeEncoding(encoding parquet.Encoding) string {
	if encoding > parquet.Encodings.ALP {
		return fmt.Sprintf("encoding number %d", encoding)
	}
	return fmt.Sprintf("the %s encoding", encoding)
}

func decodeAs[T any](out, data []byte, decode func([]T, []byte) ([]T, error)) ([]byte, error) {
	values, err := decode(kernel.ViewAs[T](out[:cap(out)])[:0], data)
	return kernel.ViewAs[byte](values), err
}

// getDeclaredValueCount returns the count in an encoding's own header, or 0 if it has none. The library
// allocates that many values, and reports a truncated header.
func getDeclaredValueCount(encoding parquet.Encoding, data []byte) (count uint64) {
	const alpCountOffset = 3
	switch encoding {
	case parquet.Encodings.ALP:
		if len(data) >= alpCountOffset+4 && data[0] == 0 { // another mode may have another header
			count = uint64(binary.LittleEndian.Uint32(data[alpCountOffset:]))
		}
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaByteArray, parquet.Encodings.DeltaLengthByteArray:
		header := bytes.NewReader(data)
		for range 3 { // the count is the third number
			count, _ = binary.ReadUvarint(header)
		}
	}
	return count
}

func appendPrefixed(out, values []byte, offsets []uint32) []byte {
	for i := 1; i < len(offsets); i++ {
		out = binary.LittleEndian.AppendUint32(out, offsets[i]-offsets[i-1])
		out = append(out, values[offsets[i-1]:offsets[i]]...)
	}
	return out
}
