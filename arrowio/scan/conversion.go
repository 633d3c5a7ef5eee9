package scan

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Conversion gives the cells of a text file, or partition values, a type. Filters, derived columns, join
// keys and SQL tables see no untyped cells: they all get them from here.
type Conversion struct {
	Type cell.Type
	// DateOrder applies to a file whose own first rows prove none.
	DateOrder cell.DateOrder
	// IsProvisional is true if the column had no value from which to infer its type.
	IsProvisional bool

	// The remaining fields apply to text.

	// DropsMissing makes NA and its equivalents NULL, as they are in the other types.
	DropsMissing bool
	// Spellings is set if the cells are tested for equality with constants.
	Spellings *Spellings
}

var arrowTypes = map[cell.Type]arrow.DataType{
	cell.BooleanType:     arrow.FixedWidthTypes.Boolean,
	cell.IntegerType:     arrow.PrimitiveTypes.Int64,
	cell.WideIntegerType: &arrow.Decimal128Type{Precision: maxDecimalDigits},
	cell.NumberType:      arrow.PrimitiveTypes.Float64,
	cell.DateType:        arrow.FixedWidthTypes.Date32,
	cell.TimestampType:   &arrow.TimestampType{Unit: arrow.Microsecond},
	cell.TimestampTZType: arrow.FixedWidthTypes.Timestamp_us,
	cell.ListType:        arrow.ListOf(arrow.PrimitiveTypes.Float64),
}

// GetArrowType returns the type of the converted values.
func (c *Conversion) GetArrowType() arrow.DataType {
	return cmp.Or[arrow.DataType](arrowTypes[c.Type], arrow.BinaryTypes.String)
}

// cellParser is a conversion of one file's cells.
type cellParser struct {
	*Conversion
	notation cell.Notation
	zone     *time.Location
}

// Convert parses each entry of a dictionary of cells once. A row whose cell the type cannot hold exactly
// is a [query.RowError].
func (c *Conversion) Convert(cells *array.Dictionary, notation cell.Notation, zone *time.Location) (arrow.Array, error) {
	if c.GetArrowType().ID() == arrow.STRING && !c.DropsMissing && c.Spellings == nil {
		return cells, nil
	}
	notation.DateOrder = cmp.Or(notation.DateOrder, c.DateOrder)
	parser := cellParser{Conversion: c, notation: notation, zone: zone}
	entries := cells.Dictionary().(*array.String)
	builder := array.NewBuilder(memory.DefaultAllocator, c.GetArrowType())
	builder.Reserve(entries.Len())
	for index := range entries.Len() {
		err := parser.appendCell(builder, entries.Value(index))
		if err == nil {
			continue
		} else if row := findEntry(cells, index); row >= 0 {
			return nil, &query.RowError{Row: row, Err: err}
		}
		builder.AppendNull()
	}
	return MapIndexes(cells, builder.NewArray(), -1), nil
}

// findEntry returns the first row that has an entry, or -1.
func findEntry(cells *array.Dictionary, index int) int {
	for row := range cells.Len() {
		if cells.IsValid(row) && cells.GetValueIndex(row) == index {
			return row
		}
	}
	return -1
}

// appendCell appends nothing if it fails.
func (p *cellParser) appendCell(builder array.Builder, text string) error {
	_, isText := builder.(*array.StringBuilder)
	trimmed := strings.TrimSpace(text)
	if !isText {
		text = trimmed
	}
	if (!isText || p.DropsMissing) && cell.IsMissing(trimmed) {
		builder.AppendNull()
		return nil
	}
	switch typed := builder.(type) {
	case *array.StringBuilder:
		return appendParsed(typed.Append, p.respell, text)
	case *array.BooleanBuilder:
		return appendParsed(typed.Append, p.parseBoolean, text)
	case *array.Int64Builder:
		return appendParsed(typed.Append, p.parseInteger, text)
	case *array.Decimal128Builder:
		return appendParsed(typed.Append, p.parseWideInteger, text)
	case *array.Float64Builder:
		return appendParsed(typed.Append, p.notation.ParseNumber, text)
	case *array.Date32Builder:
		return appendParsed(func(micros int64) { typed.Append(arrow.Date32(micros / cell.MicrosPerDay)) }, p.parseTime, text)
	case *array.TimestampBuilder:
		return appendParsed(func(micros int64) { typed.Append(arrow.Timestamp(micros)) }, p.parseTime, text)
	}
	return p.appendList(builder.(*array.ListBuilder), text)
}

func appendParsed[T any](appendValue func(T), parse func(string) (T, error), text string) error {
	value, err := parse(text)
	if err == nil {
		appendValue(value)
	}
	return err
}

func (p *cellParser) newTypeError(text string) error {
	return fmt.Errorf("cannot parse %q as type %s: correct it, or cast the column to VARCHAR", suggest.Truncate(text), p.Type)
}

func (p *cellParser) parseBoolean(text string) (bool, error) {
	if value, isBoolean := cell.ParseBoolean(text); isBoolean {
		return value, nil
	} else if number, err := p.notation.ParseNumber(text); err == nil {
		return number != 0, nil
	}
	return false, p.newTypeError(text)
}

func (p *cellParser) parseInteger(text string) (int64, error) {
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, nil
	}
	number, err := p.notation.ParseNumber(text)
	if err != nil || number != math.Trunc(number) || math.Abs(number) >= cell.MaxExactInteger {
		return 0, p.newTypeError(text)
	}
	return int64(number), nil
}

func (p *cellParser) parseWideInteger(text string) (decimal128.Num, error) {
	if value, err := p.parseInteger(text); err == nil {
		return decimal128.FromI64(value), nil
	}
	value, err := decimal128.FromString(text, maxDecimalDigits, 0)
	if err != nil || strings.ContainsAny(text, ".eE") {
		return value, p.newTypeError(text)
	}
	return value, nil
}

func (p *cellParser) parseTime(text string) (micros int64, _ error) {
	value, err := p.notation.ParseTime(text)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%q %w", suggest.Truncate(text), err)
	case p.Type == cell.TimestampTZType:
		return value.GetInstant(p.zone), nil
	case value.HasOffset || value.HasClock && p.Type == cell.DateType:
		return 0, p.newTypeError(text)
	}
	return value.Micros, nil
}

func (p *cellParser) appendList(builder *array.ListBuilder, text string) error {
	if p.notation.InferType(text) != cell.ListType {
		return fmt.Errorf("cannot parse %q as a list of numbers", suggest.Truncate(text))
	}
	builder.Append(true)
	for element := range cell.SplitList(text) {
		value, _ := strconv.ParseFloat(element, 64)
		builder.ValueBuilder().(*array.Float64Builder).Append(value)
	}
	return nil
}
