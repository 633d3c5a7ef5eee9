package aggregate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// numberConverter converts a column of any numeric type to floats. Floats themselves are not copied.
type numberConverter struct {
	allowsRounding bool // weights need not be exactly representable
	out, decoded   query.Scores
	indexes        []int32
	booleans       []bool
	// The last dictionary, and its values.
	dictionary     arrow.ArrayData
	entryConverter *numberConverter
	values         query.Scores
}

func (c *numberConverter) convertScores(column arrow.Array) (query.Scores, error) {
	switch a := column.(type) {
	case *array.Float64:
		return query.Scores{Float64: a.Values()}, nil
	case *array.Float32:
		return query.Scores{Float32: a.Values()}, nil
	case *array.Float16:
		c.out.Float32 = kernel.Resize(c.out.Float32, a.Len())
		for i, half := range a.Values() {
			c.out.Float32[i] = scan.ConvertFloat16(half.Uint16())
		}
		return query.Scores{Float32: c.out.Float32, IsFloat16: true}, nil
	case *array.Dictionary:
		return c.convertDictionary(a)
	}
	c.out.Float64 = kernel.Resize(c.out.Float64, column.Len())
	return query.Scores{Float64: c.out.Float64}, c.convertValues(c.out.Float64, column)
}

// convertFloat64s converts a column to float64.
func (c *numberConverter) convertFloat64s(column arrow.Array) ([]float64, error) {
	scores, err := c.convertScores(column)
	if scores.Indexes != nil {
		scores = scores.Decode(&c.decoded, scores.Indexes)
	}
	if scores.Float32 == nil {
		return scores.Float64, err
	}
	c.out.Float64 = kernel.Resize(c.out.Float64, column.Len())
	kernel.ConvertToFloat64(c.out.Float64, scores.Float32)
	return c.out.Float64, err
}

func (c *numberConverter) convertDictionary(a *array.Dictionary) (_ query.Scores, err error) {
	if a.NullN() == a.Len() {
		return c.convertScores(array.NewNull(a.Len()))
	}
	if dictionary := a.Data().Dictionary(); dictionary != c.dictionary {
		if c.entryConverter == nil {
			c.entryConverter = &numberConverter{allowsRounding: c.allowsRounding}
		}
		c.values, err = c.entryConverter.convertScores(a.Dictionary())
		if err != nil {
			return c.values, c.locateDictionaryError(a, err)
		}
		c.dictionary = dictionary
	}
	dictionary := c.values
	dictionary.Indexes = scan.GetIndexes(a, &c.indexes)
	dictionary.Dictionary = c.dictionary
	return dictionary, nil
}

// locateDictionaryError attributes an error in a dictionary entry to the first row that uses it.
func (c *numberConverter) locateDictionaryError(a *array.Dictionary, err error) error {
	if rowError, isRow := errors.AsType[*query.RowError](err); isRow {
		rowError.Row = max(0, slices.Index(scan.GetIndexes(a, &c.indexes), int32(rowError.Row)))
	}
	return err
}

func (c *numberConverter) convertValues(out []float64, column arrow.Array) error {
	switch a := column.(type) {
	case *array.Null:
		clear(out)
	case *array.Boolean:
		kernel.ConvertToFloat64(out, kernel.ViewAs[uint8](scan.UnpackBooleans(a, &c.booleans)))
	case *array.Int8:
		kernel.ConvertToFloat64(out, a.Values())
	case *array.Int16:
		kernel.ConvertToFloat64(out, a.Values())
	case *array.Int32:
		kernel.ConvertToFloat64(out, a.Values())
	case *array.Uint8:
		kernel.ConvertToFloat64(out, a.Values())
	case *array.Uint16:
		kernel.ConvertToFloat64(out, a.Values())
	case *array.Uint32:
		kernel.ConvertToFloat64(out, a.Values())
	case *array.Int64:
		kernel.ConvertToFloat64(out, a.Values())
		return c.checkExact(out, a)
	case *array.Uint64:
		kernel.ConvertToFloat64(out, a.Values())
		return c.checkExact(out, a)
	default:
		decimal, isDecimal := column.DataType().(arrow.DecimalType)
		if !isDecimal {
			return fmt.Errorf("cannot read type %s as a number: select another column, or cast this one", column.DataType())
		}
		convertDecimals(out, column, decimal)
		if decimal.GetScale() == 0 {
			return c.checkExact(out, column)
		}
	}
	return nil
}

func (c *numberConverter) checkExact(converted []float64, integers arrow.Array) error {
	for row, score := range converted {
		if math.Abs(score) >= 1<<53 && !c.allowsRounding && integers.IsValid(row) {
			if err := cell.CheckInteger(scan.FormatKey(integers, row), score); err != nil {
				return &query.RowError{Row: row, Err: err}
			}
		}
	}
	return nil
}

func convertDecimals(out []float64, column arrow.Array, dataType arrow.DecimalType) {
	for row := range out {
		out[row] = cell.ConvertDecimal(scan.GetValueBytes(column, row), int(dataType.GetScale()))
	}
}
