package join

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// Value describes a column that the join adds.
type Value struct {
	Name string
	// Type is canonical.
	Type arrow.DataType
	// Normalize, if set, maps texts that are one value to one text.
	Normalize func(string) string
}

// findDifference returns the first column in which two rows differ, or -1.
func (t *Table) findDifference(a, b int) int {
	for index, column := range t.Columns {
		if !t.Values[index].isEqual(column, a, b) {
			return index
		}
	}
	return -1
}

func (v *Value) isEqual(column arrow.Array, a, b int) bool {
	texts, isText := column.(*array.String)
	switch {
	case scan.IsNull(column, a) || scan.IsNull(column, b):
		return scan.IsNull(column, a) == scan.IsNull(column, b)
	case isText:
		return texts.Value(a) == texts.Value(b) || v.Normalize != nil && v.Normalize(texts.Value(a)) == v.Normalize(texts.Value(b))
	case scan.GetBitWidth(v.Type) == 1:
		return column.(*array.Boolean).Value(a) == column.(*array.Boolean).Value(b)
	case scan.GetBitWidth(v.Type) > 0 && bytes.Equal(scan.GetValueBytes(column, a), scan.GetValueBytes(column, b)):
		return true
	}
	return array.SliceEqual(column, int64(a), int64(a+1), column, int64(b), int64(b+1))
}

// GetOrderType returns the type in which a column orders the rows of a key.
func GetOrderType(dataType arrow.DataType) (arrow.DataType, error) {
	switch id := dataType.ID(); {
	case scan.IsNested(dataType):
		return nil, fmt.Errorf("latest_by has the type %s, but must be a scalar", dataType)
	case id == arrow.UINT64 || arrow.IsDecimal(id): // compareTexts is exact
		return arrow.BinaryTypes.String, nil
	case id == arrow.BOOL || arrow.IsInteger(id):
		return arrow.PrimitiveTypes.Int64, nil
	case scan.IsNumeric(dataType):
		return arrow.PrimitiveTypes.Float64, nil
	case scan.GetCellType(dataType) != cell.TextType || id == arrow.TIME32 || id == arrow.TIME64 || id == arrow.DURATION:
		return dataType, nil
	}
	return arrow.BinaryTypes.String, nil
}

// compareRows orders NULL first.
func (o *Options) compareRows(column arrow.Array, a, b int) int {
	if scan.IsNull(column, a) || scan.IsNull(column, b) {
		return kernel.ToInt(scan.IsNull(column, b)) - kernel.ToInt(scan.IsNull(column, a))
	}
	switch typed := column.(type) {
	case *array.String:
		return o.compareTexts(strings.TrimSpace(typed.Value(a)), strings.TrimSpace(typed.Value(b)))
	case *array.Float64:
		return cmp.Compare(typed.Value(a), typed.Value(b))
	}
	return cmp.Compare(getInteger(column, a), getInteger(column, b))
}

func getInteger(column arrow.Array, row int) int64 {
	if scan.GetBitWidth(column.DataType()) == 32 {
		return int64(scan.GetValues[int32](column)[row])
	}
	return scan.GetValues[int64](column)[row]
}

// compareTexts orders missing values first, then numbers and times by value, as in a text file, and then other text.
func (o *Options) compareTexts(a, b string) int {
	firstRank, first := o.parseOrder(a)
	secondRank, second := o.parseOrder(b)
	return cmp.Or(cmp.Compare(firstRank, secondRank), first.Cmp(second), kernel.ToInt(firstRank == textRank)*cmp.Compare(a, b))
}

// The kinds of text in a column that orders rows.
const (
	missingRank = iota
	numberRank
	timeRank
	textRank
)

func (o *Options) parseOrder(text string) (rank int, value *big.Rat) {
	value = new(big.Rat)
	if cell.IsMissing(text) {
		return missingRank, value
	} else if decimalPattern.MatchString(text) {
		value.SetString(text)
		return numberRank, value
	} else if number, err := o.OrderNotation.ParseNumber(text); err == nil && value.SetFloat64(number) != nil {
		return numberRank, value
	} else if moment, err := o.OrderNotation.ParseTime(text); err == nil {
		return timeRank, value.Add(big.NewRat(moment.GetInstant(o.Key.Zone), 1), big.NewRat(int64(moment.Nanos), 1000))
	}
	return textRank, value
}

// checkOrder rejects a date whose day may be its month.
func (o *Options) checkOrder(column arrow.Array) error {
	texts, isText := column.(*array.String)
	for row := 0; isText && row < texts.Len(); row++ {
		if _, err := o.OrderNotation.ParseTime(texts.Value(row)); errors.Is(err, cell.ErrAmbiguousDate) {
			return fmt.Errorf("column %q: %q %w", o.OrderName, texts.Value(row), err)
		}
	}
	return nil
}
