package parquetread

import (
	"cmp"
	"errors"
	"hash/crc32"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// pageBuffers are reused from one column chunk to the next.
type pageBuffers struct {
	compressed, page, transcoded, dictionaryPage []byte
	values, dictionaryValues                     plainBuffers
	indexes                                      []int32
	scatter                                      scatterBuffers
	definitions, repetitions                     []int32
	entries                                      entryBuffers
}

// pageDecoder decodes the levels and values of one page at a time. Its arrays point into its buffers.
type pageDecoder struct {
	*columnChunk
	buffers    *pageBuffers
	dictionary arrow.Array

	encoding                          parquet.Encoding // PLAIN, RLE or RLE_DICTIONARY
	plain                             plainCursor
	definitions, repetitions, indexes kernel.RunDecoder
}

// readBody verifies a page, and returns its version 2 levels and its decompressed remainder.
func (d *pageDecoder) readBody(page *page, out *[]byte) (levels, body []byte, err error) {
	stored := &d.buffers.compressed
	isCompressed := d.metadata.Compression() != compress.Codecs.Uncompressed && !page.isUncompressed
	if !isCompressed {
		stored = out
	}
	*stored = kernel.Resize(*stored, int(page.compressedSize))
	if _, err := d.source.ReadAt(*stored, page.bodyOffset); err != nil && len(*stored) > 0 {
		return nil, nil, err
	}
	if page.hasChecksum && crc32.ChecksumIEEE(*stored) != uint32(page.checksum) {
		return nil, nil, errors.New("a page's checksum does not match")
	}
	levelSize := page.repetitionSize + page.definitionSize
	levels = (*stored)[:levelSize]
	body = (*stored)[levelSize:]
	if isCompressed && page.uncompressedSize > levelSize {
		*out = kernel.Resize(*out, int(page.uncompressedSize-levelSize))
		body, err = decompress(d.metadata.Compression(), *out, body)
	}
	return levels, body[:min(len(body), int(page.uncompressedSize-levelSize))], err
}

func (d *pageDecoder) loadDictionary() error {
	if d.dictionaryPage == nil {
		return errors.New("a page is dictionary-encoded, but its column has no dictionary")
	}
	if encoding := parquet.Encoding(d.dictionaryPage.encoding); !isPlainDictionary(encoding) {
		return newEncodingError("a dictionary in " + describeEncoding(encoding))
	}
	_, body, err := d.readBody(d.dictionaryPage, &d.buffers.dictionaryPage)
	if err != nil {
		return err
	}
	d.dictionary, err = d.decodePlain(&plainCursor{data: body}, int(d.dictionaryPage.valueCount), &d.buffers.dictionaryValues)
	return err
}

// isPlainDictionary reports whether a dictionary page has PLAIN values. Writers also name the encoding of its indexes.
func isPlainDictionary(encoding parquet.Encoding) bool {
	return encoding == parquet.Encodings.Plain || encoding == parquet.Encodings.PlainDict || encoding == parquet.Encodings.RLEDict
}

func (d *pageDecoder) loadPage(page *page) (err error) {
	d.encoding = parquet.Encoding(page.encoding)
	if d.encoding == parquet.Encodings.PlainDict {
		d.encoding = parquet.Encodings.RLEDict
	}
	if d.encoding == parquet.Encodings.RLEDict && d.dictionary == nil {
		if err := d.loadDictionary(); err != nil {
			return err
		}
	}
	levels, body, err := d.readBody(page, &d.buffers.page)
	if err != nil {
		return err
	}
	d.plain = plainCursor{data: body}
	d.repetitions = kernel.RunDecoder{Data: levels[:page.repetitionSize], BitWidth: uint(bits.Len32(uint32(d.maxRepetition)))}
	d.definitions = kernel.RunDecoder{Data: levels[page.repetitionSize:], BitWidth: uint(bits.Len32(uint32(d.maxDefinition)))}
	if page.pageType == dataPage {
		err = cmp.Or(d.takeLevels(&d.repetitions, page.repetitionEncoding), d.takeLevels(&d.definitions, page.definitionEncoding))
	}
	switch {
	case err != nil || d.encoding == parquet.Encodings.Plain || len(d.plain.data) == 0:
		d.indexes = kernel.RunDecoder{}
	case d.encoding == parquet.Encodings.RLEDict:
		d.indexes = kernel.RunDecoder{Data: d.plain.data[1:], BitWidth: uint(d.plain.data[0])}
	case d.encoding == parquet.Encodings.RLE && d.physicalType == parquet.Types.Boolean:
		d.indexes = kernel.RunDecoder{BitWidth: 1}
		d.indexes.Data, err = d.plain.takePrefixed()
	default:
		d.encoding = parquet.Encodings.Plain
		d.buffers.transcoded, err = d.transcodeToPlain(d.buffers.transcoded, d.plain.data, page)
		d.plain.data = d.buffers.transcoded
	}
	return err
}

// takeLevels reads levels from the start of a version 1 page.
func (d *pageDecoder) takeLevels(levels *kernel.RunDecoder, encoding int32) (err error) {
	if levels.BitWidth == 0 {
		return nil
	}
	if parquet.Encoding(encoding) != parquet.Encodings.RLE {
		return newEncodingError("levels in " + describeEncoding(parquet.Encoding(encoding)))
	}
	levels.Data, err = d.plain.takePrefixed()
	return err
}

// decodeValues returns the next count values that are not NULL.
func (d *pageDecoder) decodeValues(count int) (arrow.Array, error) {
	if d.encoding == parquet.Encodings.Plain || count == 0 && d.encoding != parquet.Encodings.RLEDict {
		return d.decodePlain(&d.plain, count, &d.buffers.values)
	}
	d.buffers.indexes = kernel.Resize(d.buffers.indexes, count)
	indexes := d.buffers.indexes
	if err := d.indexes.Decode(indexes); err != nil {
		return nil, err
	}
	if d.encoding == parquet.Encodings.RLE {
		packed := kernel.Resize(d.buffers.values.values, (count+7)/8)
		d.buffers.values.values = packed
		kernel.PackBits(packed, indexes)
		return array.MakeFromData(scan.NewArrayData(arrow.FixedWidthTypes.Boolean, count, scan.Validity{}, packed)), nil
	}
	canExceed := 1<<d.indexes.BitWidth > d.dictionary.Len()
	if count > 0 && canExceed && int(kernel.FindMaxCode(indexes)) >= d.dictionary.Len() {
		return nil, errors.New("a dictionary index is out of range")
	}
	return scan.NewDictionaryArray(d.dictionary, indexes, scan.Validity{}), nil
}

// decodeDefinitions returns the next count definition levels, or nil if every value is defined.
func (d *pageDecoder) decodeDefinitions(count int) ([]int32, error) {
	if d.maxDefinition == 0 || d.definitions.SkipRun(count, d.maxDefinition) {
		return nil, nil
	}
	d.buffers.definitions = kernel.Resize(d.buffers.definitions, count)
	return d.buffers.definitions, d.definitions.Decode(d.buffers.definitions)
}
