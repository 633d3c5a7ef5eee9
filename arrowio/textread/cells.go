package textread

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// cells is one column of a chunk, unparsed.
type cells struct {
	text    string // with padding
	spans   []span
	dialect dialect
	role    scan.Role
	// listSteps select an element of a list that is printed in the cell.
	listSteps []scan.Step
}

// decode returns a cell's text, or NULL if the column's role considers it missing.
func (c *cells) decode(raw string) (text string, isNull bool, err error) {
	text, isNull, err = c.dialect.decodeCell(raw)
	for _, step := range c.listSteps {
		text = strings.TrimSpace(text)
		if isNull || err != nil || cell.IsMissing(text) {
			return "", true, err
		}
		if !cell.IsList(text) {
			return "", false, fmt.Errorf("%q is not a list, so it has no element [%d]", suggest.Truncate(text), step.Element)
		}
		elements := slices.Collect(cell.SplitList(text))
		if err := step.CheckLength(len(elements)); err != nil || step.Element >= len(elements) {
			return "", true, err
		}
		text = elements[step.Element]
	}
	switch c.role {
	case scan.NumberRole, scan.OperandRole:
		text = strings.TrimSpace(text)
		isNull = isNull || cell.IsMissing(text)
	case scan.LabelRole:
		text = strings.TrimSpace(text)
		isNull = isNull || cell.IsMissingLabel(text)
	}
	return text, isNull, err
}

// columnBuilder converts cells to an array: numbers to float64, and other text to a dictionary.
type columnBuilder struct {
	selected   []span
	numbers    []float64
	indexes    []int32
	bitmap     []uint64
	dictionary cellDictionary
}

func (b *columnBuilder) build(column cells, notation cell.Notation, selection *scan.Selection) (values arrow.Array, err error) {
	if selection != nil {
		b.selected = kernel.Resize(b.selected, len(column.spans))
		kernel.Compress(kernel.ViewAs[int64](b.selected), kernel.ViewAs[int64](column.spans), selection.Bitmap)
		column.spans = b.selected[:selection.Count]
	}
	b.bitmap = kernel.Resize(b.bitmap, kernel.GetWordCount(len(column.spans)))
	kernel.FillBitmap(b.bitmap, len(column.spans))
	if column.role == scan.NumberRole || column.role == scan.OperandRole {
		values, err = b.buildNumbers(&column, notation)
	} else {
		values, err = b.buildDictionary(&column, notation)
	}
	return values, selection.ExpandRowError(err)
}

func (b *columnBuilder) getValidity(rowCount int) scan.Validity {
	return scan.Validity{Bits: kernel.ViewAs[byte](b.bitmap), NullCount: rowCount - kernel.CountBits(b.bitmap)}
}

func (b *columnBuilder) buildNumbers(column *cells, notation cell.Notation) (arrow.Array, error) {
	b.numbers = kernel.Resize(b.numbers, len(column.spans))
	numbers := b.numbers
	cell.ParseDecimals(numbers, column.text, column.spans, notation.GetMark())
	parse := notation.ParseScore
	if column.role == scan.OperandRole {
		parse = notation.ParseNumber
	}
	for row, number := range numbers {
		if !math.IsNaN(number) && len(column.listSteps) == 0 {
			continue
		}
		location := column.spans[row]
		text, isNull, err := column.decode(column.text[location.Start:location.End])
		if isNull {
			numbers[row] = 0
			b.bitmap[row/64] &^= 1 << (row % 64)
		} else if err == nil {
			numbers[row], err = parse(text)
		}
		if err != nil {
			return nil, &query.RowError{Row: row, Err: err}
		}
	}
	return scan.WrapValues(arrow.PrimitiveTypes.Float64, numbers, b.getValidity(len(numbers))), nil
}

func (b *columnBuilder) buildDictionary(column *cells, notation cell.Notation) (arrow.Array, error) {
	b.indexes = kernel.Resize(b.indexes, len(column.spans))
	d := &b.dictionary
	d.encode(b.indexes, column.text, column.spans)
	d.offsets = append(d.offsets[:0], 0)
	d.values = d.values[:0]
	nullEntries := make([]uint64, kernel.GetWordCount(len(d.entries)))
	for index, location := range d.entries {
		text, isNull, err := column.decode(column.text[location.Start:location.End])
		if err == nil && !utf8.ValidString(text) {
			err = fmt.Errorf("%q is not UTF-8 text: save the file as UTF-8", suggest.Truncate(text))
		}
		if err != nil {
			return nil, &query.RowError{Row: slices.Index(b.indexes, int32(index)), Err: err}
		}
		if column.role == scan.LabelRole && notation.GetMark() == ',' && notation.InferType(text) == cell.NumberType {
			text = strings.Replace(text, ",", ".", 1)
		}
		nullEntries[index/64] |= uint64(kernel.ToInt(isNull)) << (index % 64)
		d.values = append(d.values, text...)
		d.offsets = append(d.offsets, int32(len(d.values)))
	}
	if kernel.CountBits(nullEntries) > 0 {
		kernel.LookupBits(b.bitmap, b.indexes, nullEntries)
		kernel.InvertBitmap(b.bitmap, len(b.indexes))
	}
	entries := scan.NewArrayData(arrow.BinaryTypes.String, len(d.entries), scan.Validity{}, kernel.ViewAs[byte](d.offsets), d.values)
	return scan.NewDictionaryArray(array.MakeFromData(entries), b.indexes, b.getValidity(len(b.indexes))), nil
}
