package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// batchConverter converts a batch's columns, in the order of listColumns. It retains its first error.
type batchConverter struct {
	counter    *counter
	appender   *query.Appender
	schema     *arrow.Schema
	columns    scan.PerColumn[columnConverter]
	missing    []bool
	scoreTypes []string

	batch       *scan.Batch
	columnIndex int
	err         error
}

type columnConverter struct {
	numbers           numberConverter
	codes             codeConverter
	booleans, missing []bool
	values            []float64
}

func (c *batchConverter) nextColumn() (arrow.Array, *columnConverter) {
	c.columnIndex++
	return c.batch.Columns[c.columnIndex-1], c.columns.Get(c.columnIndex - 1)
}

// newMarker returns a function that marks a row in *mask, which is nil until the first call.
func (c *batchConverter) newMarker(mask, buffer *[]bool) func(row int) {
	return func(row int) {
		if *mask == nil {
			*buffer = kernel.Resize(*buffer, c.batch.Len)
			*mask = *buffer
			clear(*mask)
		}
		(*mask)[row] = true
	}
}

// recordError attributes an error to the last column.
func (c *batchConverter) recordError(err error) {
	if err == nil || c.err != nil {
		return
	}
	name := c.schema.Field(c.columnIndex - 1).Name
	c.err = fmt.Errorf("column %q: %w", name, err)
	if errors.As(err, new(*query.RowError)) {
		c.err = c.batch.Origin.LocateError(err, name)
	}
}

func (c *batchConverter) nextScores() query.Scores {
	column, converter := c.nextColumn()
	scores, err := converter.numbers.convertScores(column)
	c.recordError(err)
	scan.VisitNulls(column, c.newMarker(&scores.Missing, &converter.missing))
	return scores
}

// nextFloat64s passes NULL rows to markMissing or, if that is nil, converts them to NaN.
func (c *batchConverter) nextFloat64s(allowsRounding bool, markMissing func(row int)) []float64 {
	column, converter := c.nextColumn()
	converter.numbers.allowsRounding = allowsRounding
	values, err := converter.numbers.convertFloat64s(column)
	c.recordError(err)
	if markMissing == nil && err == nil && column.NullN() > 0 {
		converter.values = append(converter.values[:0], values...)
		values = converter.values
		markMissing = func(row int) { values[row] = math.NaN() }
	}
	if markMissing != nil {
		scan.VisitNulls(column, markMissing)
	}
	return values
}

func (c *batchConverter) nextCodes(d *query.Dictionary, markMissing func(row int)) []int32 {
	column, converter := c.nextColumn()
	converter.codes.dictionary = d
	codes, err := converter.codes.convert(column)
	c.recordError(err)
	if markMissing != nil && converter.codes.hasNull {
		for row, code := range codes {
			if code == 0 {
				markMissing(row)
			}
		}
	}
	return codes
}

func (c *batchConverter) nextLabels() (labels query.LabelColumn) {
	converter := c.columns.Get(c.columnIndex)
	if flags, isBoolean := c.batch.Columns[c.columnIndex].(*array.Boolean); isBoolean {
		c.columnIndex++
		scan.VisitNulls(flags, c.newMarker(&labels.Missing, &converter.missing))
		labels.Booleans = scan.UnpackBooleans(flags, &converter.booleans)
		return labels
	}
	labels.Codes = c.nextCodes(c.counter.Labels, nil)
	if converter.codes.hasNull && slices.Contains(labels.Codes, 0) { // after a join, most rows may be unlabeled
		converter.missing = kernel.Resize(converter.missing, len(labels.Codes))
		labels.Missing = converter.missing
		kernel.MatchCode(labels.Missing, labels.Codes, 0)
	}
	return labels
}

func (c *batchConverter) nextKeys() (keys [][]int32) {
	for _, d := range c.counter.Keys {
		keys = append(keys, c.nextCodes(d, nil))
	}
	return keys
}

func (c *batchConverter) addPredictions() error {
	layout := c.counter.layout
	b := query.Batch{Len: c.batch.Len, Keys: c.nextKeys()}
	markMissing := c.newMarker(&b.Missing, &c.missing)
	for range layout.Score {
		b.Scores = append(b.Scores, c.nextScores())
	}
	if layout.Rival != "" {
		b.Rival = c.nextFloat64s(false, markMissing)
	}
	if layout.Weight != "" {
		b.Weights = c.nextFloat64s(true, markMissing)
	}
	for i, name := range layout.CostColumns {
		if name != "" {
			b.Costs[i] = c.nextFloat64s(true, nil)
		}
	}
	for range layout.LabelColumns {
		b.Labels = append(b.Labels, c.nextLabels())
	}
	if layout.Predicted != "" {
		b.Predicted = c.nextCodes(c.counter.Labels, markMissing)
	}
	if c.err != nil {
		return c.err
	}
	return c.appender.Add(b)
}

func (c *batchConverter) addSavedCounts() error {
	keys := c.nextKeys()
	scoreTypes := cmp.Or(c.columns.Get(c.columnIndex).codes.dictionary, query.NewDictionary(8))
	types := c.nextCodes(scoreTypes, nil)
	columns := [][]float64{c.nextFloat64s(false, nil)}
	for c.columnIndex < len(c.batch.Columns) {
		columns = append(columns, c.nextFloat64s(true, nil))
	}
	if c.err != nil {
		return c.err
	} else if len(columns) < len(query.ListCountsColumns()) {
		columns = append(columns, query.ListVersion1Unlabeled(columns[len(columns)-1]))
	}
	names := scoreTypes.ListValues()
	c.scoreTypes = kernel.Resize(c.scoreTypes, len(types))
	for row, code := range types {
		c.scoreTypes[row] = names[code]
	}
	return c.appender.AddSavedRows(keys, c.scoreTypes, columns, false)
}
