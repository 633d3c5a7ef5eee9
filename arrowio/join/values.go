package join

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"time"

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
func compareRows(column arrow.Array, a, b int, zone *time.Location) int {
	if scan.IsNull(column, a) || scan.IsNull(column, b) {
		return kernel.ToInt(scan.IsNull(column, b)) - kernel.ToInt(scan.IsNull(column, a))
	}
	switch typed := column.(type) {
	case *array.String:
		return compareTexts(typed.Value(a), typed.Value(b), zone)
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

// compareTexts orders numbers and times by value, as in a text file. Dates that may be in either order are a tie.
func compareTexts(a, b string, zone *time.Location) int {
	if decimalPattern.MatchString(a) && decimalPattern.MatchString(b) {
		first, _ := new(big.Rat).SetString(a)
		second, _ := new(big.Rat).SetString(b)
		return first.Cmp(second)
	}
	first, firstErr := cell.Notation{}.ParseTime(a)
	second, secondErr := cell.Notation{}.ParseTime(b)
	switch {
	case errors.Is(firstErr, cell.ErrAmbiguousDate) || errors.Is(secondErr, cell.ErrAmbiguousDate):
		return 0
	case firstErr == nil && secondErr == nil:
		return cmp.Or(cmp.Compare(first.GetInstant(zone), second.GetInstant(zone)), cmp.Compare(first.Nanos, second.Nanos))
	}
	return cmp.Compare(a, b)
}
