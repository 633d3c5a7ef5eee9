package scan

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Selection is the rows of a block that satisfy a filter.
type Selection struct {
	Bitmap []uint64
	Count  int
}

// GetRowCount returns the number of selected rows. A nil selection has all rows of its block.
func (s *Selection) GetRowCount(blockLength int) int {
	if s == nil {
		return blockLength
	}
	return s.Count
}

// RelativeTo returns the selection's bits for the rows of a selection that contains it.
func (s *Selection) RelativeTo(outer *Selection, bitmap *[]uint64) *Selection {
	if s == nil || outer == nil {
		return s
	} else if s.Count == outer.Count {
		return nil
	}
	*bitmap = kernel.Resize(*bitmap, len(outer.Bitmap)+1)
	kernel.CompressBits(*bitmap, s.Bitmap, outer.Bitmap)
	return &Selection{Bitmap: (*bitmap)[:kernel.GetWordCount(outer.Count)], Count: s.Count}
}

// Compactor copies the selected rows of a column into reusable buffers.
type Compactor struct {
	values, validity, source []uint64
}

// Compact returns the selected rows of an array, or the array itself for a nil selection. The result
// is valid until the next call.
func (c *Compactor) Compact(column arrow.Array, selection *Selection) arrow.Array {
	if selection == nil {
		return column
	} else if column.DataType().ID() == arrow.NULL {
		return array.NewNull(selection.Count)
	}
	if dictionary, isDictionary := column.(*array.Dictionary); isDictionary {
		return array.NewDictionaryArray(column.DataType(), c.Compact(dictionary.Indices(), selection), dictionary.Dictionary())
	}
	bitWidth := GetBitWidth(column.DataType())
	data := column.Data()
	c.values = kernel.Resize(c.values, column.Len()+1)
	switch bitWidth {
	case 1:
		c.compressBits(c.values[:len(selection.Bitmap)+1], data.Buffers()[1].Bytes(), column, selection)
	case 32:
		kernel.Compress(kernel.ViewAs[int32](c.values), GetValues[int32](column), selection.Bitmap)
	case 64:
		kernel.Compress(kernel.ViewAs[int64](c.values), GetValues[int64](column), selection.Bitmap)
	default:
		rows := kernel.ViewAs[int32](c.values)[:0]
		for row := range kernel.VisitSetBits(selection.Bitmap) {
			rows = append(rows, int32(row))
		}
		if bitWidth == 8 || bitWidth == 16 { // these may be dictionary indexes, which must stay plain
			return takeNarrowValues(column, rows)
		}
		return takeRows(column, rows)
	}
	var validity Validity
	if column.NullN() > 0 {
		c.validity = kernel.Resize(c.validity, len(selection.Bitmap)+1)
		c.compressBits(c.validity, column.NullBitmapBytes(), column, selection)
		validity = Validity{Bits: kernel.ViewAs[byte](c.validity), NullCount: selection.Count - kernel.CountBits(c.validity)}
	}
	return array.MakeFromData(NewArrayData(column.DataType(), selection.Count, validity, kernel.ViewAs[byte](c.values)))
}

func (c *Compactor) compressBits(out []uint64, bitmap []byte, column arrow.Array, selection *Selection) {
	c.source = kernel.Resize(c.source, len(selection.Bitmap))
	CopyBitmap(c.source, bitmap, column)
	kernel.CompressBits(out, c.source, selection.Bitmap)
}

func takeNarrowValues(column arrow.Array, rows []int32) arrow.Array {
	source := column.Data().Buffers()[1].Bytes()
	width := column.DataType().(arrow.FixedWidthDataType).Bytes()
	source = source[column.Data().Offset()*width:]
	values := make([]byte, len(rows)*width)
	for i, row := range rows {
		values[i*width] = source[int(row)*width]
		values[(i+1)*width-1] = source[int(row+1)*width-1]
	}
	var validity Validity
	if column.NullN() > 0 {
		validity = BuildValidity(len(rows), func(i int) bool { return column.IsValid(int(rows[i])) })
	}
	return array.MakeFromData(NewArrayData(column.DataType(), len(rows), validity, values))
}

// CopyBitmap copies one of a column's bitmaps to out, without the column's offset.
func CopyBitmap(out []uint64, bitmap []byte, column arrow.Array) {
	clear(out)
	bitutil.CopyBitmap(bitmap, column.Data().Offset(), column.Len(), kernel.ViewAs[byte](out), 0)
}

// GetValues returns the values of a fixed-width array as a type of the same width.
func GetValues[T any](column arrow.Array) []T {
	if column.Len() == 0 {
		return nil
	}
	return kernel.ViewAs[T](column.Data().Buffers()[1].Bytes())[column.Data().Offset():][:column.Len()]
}
