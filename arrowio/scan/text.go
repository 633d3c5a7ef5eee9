package scan

import (
	"cmp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/internal/cell"
)

// TextProfile describes a column that is text only because its source has no types.
type TextProfile struct {
	Notation cell.Notation
	// SampleType is the type of the cells that were observed.
	SampleType cell.Type
	// firstType is the type of the first cell that is not text, and typedExcess is by how many such cells
	// outnumber the text ones.
	firstType   cell.Type
	typedExcess int
	// HasLeadingZeros is true if a cell is a zero-padded number.
	HasLeadingZeros bool
	// HasFormattedNumbers is true if a number has a percent sign or a comma.
	HasFormattedNumbers bool
}

// Observe adds a cell to the sample.
func (p *TextProfile) Observe(text string) {
	text = strings.TrimSpace(text) // a quoted cell keeps its padding
	cellType := p.Notation.InferType(text)
	if cellType == cell.TextType {
		p.typedExcess--
	} else if cellType != cell.NullType {
		p.typedExcess++
		p.firstType = cmp.Or(p.firstType, cellType)
	}
	p.SampleType = p.SampleType.Widen(cellType)
	p.HasLeadingZeros = p.HasLeadingZeros || cellType.IsNumeric() && cell.HasLeadingZero(text)
	p.HasFormattedNumbers = p.HasFormattedNumbers || cellType.IsNumeric() && strings.ContainsAny(text, "%,")
	const maxDayLength = 2
	if cellType.IsTemporal() && p.Notation.DateOrder == cell.UnknownOrder && strings.IndexAny(text, "./-") <= maxDayLength {
		parsed, _ := p.Notation.ParseTime(text)
		p.Notation.DateOrder = parsed.ProvenOrder
	}
}

// ObserveEntries adds the entries of a column of text to the sample. Once that is text, a few suffice.
func (p *TextProfile) ObserveEntries(column *array.Dictionary) {
	const minEntryCount = 16
	entries := column.Dictionary().(*array.String)
	for index := 0; index < entries.Len() && (p.SampleType != cell.TextType || index < minEntryCount); index++ {
		p.Observe(entries.Value(index))
	}
}

// Merge adds the cells that another profile has observed.
func (p *TextProfile) Merge(other TextProfile) {
	p.SampleType = p.SampleType.Widen(other.SampleType)
	p.firstType = cmp.Or(p.firstType, other.firstType)
	p.typedExcess += other.typedExcess
	p.HasLeadingZeros = p.HasLeadingZeros || other.HasLeadingZeros
	p.HasFormattedNumbers = p.HasFormattedNumbers || other.HasFormattedNumbers
	p.Notation.HasDecimalCommas = p.Notation.HasDecimalCommas || other.Notation.GetMark() == ','
	p.Notation.DecimalMark = cmp.Or(p.Notation.DecimalMark, other.Notation.DecimalMark)
	p.Notation.DateOrder = cmp.Or(p.Notation.DateOrder, other.Notation.DateOrder)
}

// GetLikelyType returns the type of the cells, apart from stray text among them such as #DIV/0!.
func (p *TextProfile) GetLikelyType() cell.Type {
	switch {
	case p.SampleType != cell.TextType || p.typedExcess <= 0:
		return p.SampleType
	case p.firstType.IsNumeric():
		return cell.NumberType
	case p.firstType.IsTemporal():
		return cell.TimestampTZType
	}
	return p.firstType
}

// GetCellType returns the type as which text is parsed to give values of an Arrow type.
func GetCellType(dataType arrow.DataType) cell.Type {
	dataType = GetValueType(dataType)
	switch id := dataType.ID(); {
	case id == arrow.BOOL:
		return cell.BooleanType
	case id == arrow.UINT64:
		return cell.WideIntegerType
	case arrow.IsInteger(id):
		return cell.IntegerType
	case IsNumeric(dataType):
		return cell.NumberType
	case id == arrow.DATE32 || id == arrow.DATE64:
		return cell.DateType
	case id == arrow.TIMESTAMP && dataType.(*arrow.TimestampType).TimeZone == "":
		return cell.TimestampType
	case id == arrow.TIMESTAMP:
		return cell.TimestampTZType
	case id == arrow.NULL:
		return cell.NullType
	}
	return cell.TextType
}
