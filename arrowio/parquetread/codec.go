package parquetread

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// decompress returns exactly len(out) bytes, which may be in out or in compressed.
func decompress(compression compress.Compression, out, compressed []byte) (page []byte, err error) {
	isHadoopLZ4 := compression == compress.Codecs.Lz4
	if isHadoopLZ4 {
		compression = compress.Codecs.Lz4Raw
	}
	codec, err := compress.GetCodec(compression)
	if err != nil {
		feature := fmt.Sprintf("compression codec number %d", compression)
		if compression == compress.Codecs.Lzo {
			feature = "LZO compression"
		}
		return nil, unsupportedError{feature: feature, remedy: "write the file again with Snappy or Zstandard compression"}
	}
	err = scan.RecoverDecodePanic(func() (err error) {
		page = out
		if !isHadoopLZ4 || !decodeHadoopBlocks(codec, out, compressed) {
			page, err = compress.Decode(codec, out, compressed)
		}
		return err
	})
	if err == nil && len(page) != len(out) {
		return nil, fmt.Errorf("a page has %d bytes, but its header declares %d", len(page), len(out))
	}
	return page, err
}

// decodeHadoopBlocks reads what Spark writes as "lz4": blocks that each follow their two sizes. It
// returns false for other data, since some writers store one bare block under the same name.
func decodeHadoopBlocks(codec compress.Codec, out, compressed []byte) bool {
	const headerSize = 8
	for len(compressed) >= headerSize {
		size := int(binary.BigEndian.Uint32(compressed))
		end := headerSize + int(binary.BigEndian.Uint32(compressed[4:]))
		if size > len(out) || end > len(compressed) {
			return false
		}
		if block, err := compress.Decode(codec, out[:size], compressed[headerSize:end]); err != nil || len(block) != size {
			return false
		}
		out = out[size:]
		compressed = compressed[end:]
	}
	return len(compressed) == 0 && len(out) == 0
}
