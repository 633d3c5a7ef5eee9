package parquetread

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// flatReader reads a leaf column that is not inside a list. It decompresses only the pages that it is asked for.
type flatReader struct {
	pageDecoder
	page    *page
	nextRow int64
	// lastColumn ends at nextRow. Several paths may read it.
	lastColumn arrow.Array
}

// readRows returns rows of one page. Calls must not go backward.
func (r *flatReader) readRows(row int64, count int) (_ arrow.Array, err error) {
	if row < r.nextRow {
		return r.lastColumn, nil
	}
	if r.page == nil || row >= r.page.getEnd() {
		r.page, err = r.findPage(row)
		if err == nil {
			err = r.loadPage(r.page)
			r.nextRow = r.page.firstValue
		}
	}
	for err == nil && r.nextRow < row {
		_, err = r.decodeRows(int(min(row-r.nextRow, maxBlockLength)))
	}
	if err != nil {
		return nil, err
	}
	r.lastColumn, err = r.decodeRows(count)
	return r.lastColumn, err
}

func (r *flatReader) decodeRows(count int) (arrow.Array, error) {
	r.nextRow += int64(count)
	definitions, err := r.decodeDefinitions(count)
	if err != nil {
		return nil, err
	}
	validity := r.buffers.scatter.buildValidity(definitions, r.maxDefinition)
	values, err := r.decodeValues(count - validity.NullCount)
	if err != nil {
		return nil, err
	}
	return r.buffers.scatter.insertNulls(values, count, validity), nil
}

// scatterBuffers hold a column that has NULLs.
type scatterBuffers struct {
	bitmap, values []uint64
}

// buildValidity marks the entries whose definition level is at least minLevel.
func (b *scatterBuffers) buildValidity(definitions []int32, minLevel int32) scan.Validity {
	b.bitmap = kernel.Resize(b.bitmap, kernel.GetWordCount(len(definitions)))
	kernel.MatchRange(b.bitmap, definitions, minLevel, math.MaxInt32)
	return scan.Validity{Bits: kernel.ViewAs[byte](b.bitmap), NullCount: len(definitions) - kernel.CountBits(b.bitmap)}
}

// insertNulls moves values to the valid rows. The result is a dictionary array unless values are 4 or 8 bytes wide.
func (b *scatterBuffers) insertNulls(values arrow.Array, rowCount int, validity scan.Validity) arrow.Array {
	if validity.NullCount == 0 {
		return values
	}
	if values.DataType().ID() == arrow.NULL {
		return array.NewNull(rowCount)
	}
	b.values = kernel.Resize(b.values, rowCount)
	narrow := kernel.ViewAs[int32](b.values)[:rowCount]
	if dictionary, isDictionary := values.(*array.Dictionary); isDictionary {
		kernel.ScatterValid(narrow, scan.GetValues[int32](dictionary.Indices()), validity.Bits)
		return scan.NewDictionaryArray(dictionary.Dictionary(), narrow, validity)
	}
	switch scan.GetBitWidth(values.DataType()) {
	case 32:
		kernel.ScatterValid(narrow, scan.GetValues[int32](values), validity.Bits)
	case 64:
		kernel.ScatterValid(kernel.ViewAs[int64](b.values), scan.GetValues[int64](values), validity.Bits)
	default:
		kernel.ScatterValid(narrow, scan.GetSequence(values.Len()), validity.Bits)
		return scan.NewDictionaryArray(values, narrow, validity)
	}
	return array.MakeFromData(scan.NewArrayData(values.DataType(), rowCount, validity, kernel.ViewAs[byte](b.values)))
}
