package sqlfuncs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

const scoreRole = "score"

// inputChunk is one call's arguments as rows.
type inputChunk struct {
	core.Rows
	rowCount int
	// labels is the set of the chunk's labels. It is empty for a BOOLEAN.
	labels     query.DefaultLabels
	folds      []uint64
	parameters []float64
	missing    []bool // nil if no row is
	unscored   []bool // the missing rows that lack more than a label
	// costs has NaN for NULL, and is nil for a cost that is not set.
	costs    [len(query.CostCells)][]float64
	hasCosts bool
	// isKept is a BOOLEAN weight, which keeps or drops its row. It is nil if every row is kept.
	isKept []bool

	buffers struct {
		scores, labelNumbers, weights, rival, parameters []float64
		costs                                            [len(query.CostCells)][]float64
		labels, missing, unscored                        []bool
		counts                                           []*core.Counts
	}
}

var inputChunks = sync.Pool{New: func() any { return new(inputChunk) }}

// read takes the score, the label and optionally the parameter, the weight, the costs, and the rival or the fold.
func (c *inputChunk) read(arguments []Vector, rowCount int, plan *query.Plan, parameterName string) (err error) {
	*c = inputChunk{rowCount: rowCount, buffers: c.buffers}
	optional := arguments[requiredArgumentCount:]
	if parameterName != "" && len(optional) > 0 {
		c.parameters, err = c.convertNumbers(&c.buffers.parameters, parameterName, optional[0])
		if err != nil || c.missing != nil {
			return cmp.Or(err, fmt.Errorf("%s is NULL, but must be a number", parameterName))
		}
		optional = optional[1:]
	}
	if len(optional) > len(c.costs) {
		if err := c.readCosts(optional[1:]); err != nil {
			return err
		}
	}
	if arguments[0].id == typeFloat {
		c.Scores32 = arguments[0].GetValues[float32](rowCount)
		c.markNulls(arguments[0])
	} else {
		c.Scores, err = c.convertNumbers(&c.buffers.scores, scoreRole, arguments[0])
	}
	if err == nil && len(optional) > 0 {
		err = c.readWeights(optional[0])
	}
	last := arguments[len(arguments)-1]
	switch {
	case err != nil || plan.Rival == "" && plan.FoldBy == "":
	case len(optional) < 2+len(c.costs) || plan.Rival == "" && last.id != typeUBigInt:
		err = errInternalFunction
	case plan.Rival != "":
		c.Rival, err = c.convertNumbers(&c.buffers.rival, scoreRole, last)
	default:
		c.folds = last.GetValues[uint64](rowCount)
	}
	if c.missing != nil {
		c.buffers.unscored = append(c.buffers.unscored[:0], c.missing...)
		c.unscored = c.buffers.unscored
	}
	return cmp.Or(err, c.readLabels(arguments[1]))
}

// readCosts runs before any row is marked, since a missing cost skips no row.
func (c *inputChunk) readCosts(vectors []Vector) error {
	for i, costCell := range query.CostCells {
		if vectors[i].id == TypeBoolean {
			continue
		}
		values, err := c.convertNumbers(&c.buffers.costs[i], costCell.Option.Name, vectors[i])
		if err != nil {
			return err
		}
		if c.missing != nil {
			values = slices.Clone(values)
		}
		for row, isMissing := range c.missing {
			if isMissing {
				values[row] = math.NaN()
			}
		}
		c.missing = nil
		c.costs[i] = values
		c.hasCosts = true
	}
	return nil
}

// readWeights also reads the constant TRUE that stands for no weight.
func (c *inputChunk) readWeights(v Vector) (err error) {
	if v.id != TypeBoolean {
		c.Weights, err = c.convertNumbers(&c.buffers.weights, "weight", v)
		return err
	}
	c.markNulls(v)
	if bytes.IndexByte(v.GetValues[byte](c.rowCount), 0) >= 0 {
		c.isKept = v.GetValues[bool](c.rowCount)
	}
	return nil
}

func (c *inputChunk) markMissing(row int) {
	if c.missing == nil {
		c.buffers.missing = kernel.Resize(c.buffers.missing, c.rowCount)
		c.missing = c.buffers.missing
		clear(c.missing)
	}
	c.missing[row] = true
}

func (c *inputChunk) markNulls(v Vector) { v.VisitNulls(c.rowCount, c.markMissing) }

func (c *inputChunk) readLabels(v Vector) (err error) {
	if v.id == typeBlob { // the default of the macros' parameter
		return errors.New("the label is missing: write threshold_sweep('preds', score, label)")
	}
	c.markNulls(v)
	if v.id == TypeBoolean && c.missing == nil {
		c.Labels = v.GetValues[bool](c.rowCount)
		return nil
	}
	c.buffers.labels = kernel.Resize(c.buffers.labels, c.rowCount)
	c.Labels = c.buffers.labels
	isBinary := false
	switch {
	case v.scale > 0 || v.hasNulls(c.rowCount):
	case v.id == TypeBigInt:
		isBinary = convertBinaryLabels(c, v.GetValues[uint64](c.rowCount))
	case v.id == TypeInteger:
		isBinary = convertBinaryLabels(c, v.GetValues[uint32](c.rowCount))
	case v.id == typeTinyInt || v.id == TypeBoolean:
		isBinary = convertBinaryLabels(c, v.GetValues[uint8](c.rowCount))
	}
	if isBinary {
		return nil
	}
	c.labels = 0
	var numbers []float64
	if v.id != TypeVarchar {
		numbers, err = c.convertNumbers(&c.buffers.labelNumbers, "label", v)
		if err != nil {
			return fmt.Errorf("%w, as in roc_auc(score, label = 'fraud')", err)
		}
	}
	for row := range c.rowCount {
		var label query.DefaultLabels
		switch {
		case v.isNull(row):
		case numbers != nil && (numbers[row] == 0) != (numbers[row] == 1):
			label = query.LabelZero << kernel.ToInt(numbers[row] == 1)
		case numbers != nil && numbers[row] == -1:
			label = query.LabelMinusOne
		case numbers != nil:
			return newLabelError(strconv.FormatFloat(numbers[row], 'g', -1, 64))
		case cell.IsMissing(strings.TrimSpace(v.getText(row))):
			c.markMissing(row)
		default:
			label = query.ParseDefaultLabel(v.getText(row))
			if label == 0 {
				return newLabelError(v.getText(row))
			}
		}
		c.Labels[row] = label.IsPositive()
		c.labels |= label
	}
	return nil
}

// convertBinaryLabels returns false unless every value is 0 or 1.
func convertBinaryLabels[T uint8 | uint32 | uint64](c *inputChunk, values []T) bool {
	labels := kernel.ViewAs[byte](c.Labels)[:len(values)]
	var union T
	for row, value := range values {
		labels[row] = byte(value)
		union |= value
	}
	c.labels = query.LabelOne * query.DefaultLabels(union&1)
	if bytes.IndexByte(labels, 0) >= 0 {
		c.labels |= query.LabelZero
	}
	return union <= 1
}

func newLabelError(label string) error {
	return fmt.Errorf("a label is %q, but must be a BOOLEAN, 1/0 or 1/-1: compare the column with the class that a high score predicts, "+
		"as in roc_auc(score, label = 'fraud'), and put no single quotes around a column's name", suggest.Truncate(label))
}

// wrapRowError rewords an [core.RowError] for SQL.
func wrapRowError(err error) error {
	rowError, isRowError := errors.AsType[*core.RowError](err)
	switch {
	case !isRowError:
		return err
	case rowError.Field == "weight":
		return errors.New(rowError.DescribeCause())
	}
	return errors.New("a score is NaN: find it with WHERE isnan(score), or skip such rows by passing nullif(score, 'NaN'::DOUBLE)")
}
