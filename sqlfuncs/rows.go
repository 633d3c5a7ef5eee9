package sqlfuncs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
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
	// missing marks the rows without a label, and unscored those that lack another value. Each is nil if no row does.
	missing, unscored []bool
	// costs has NaN for NULL, and is nil for a cost that is not set.
	costs    [len(query.CostCells)][]float64
	hasCosts bool
	// isKept is a BOOLEAN weight, which keeps or drops its row. It is nil if every row is kept.
	isKept []bool

	buffers struct {
		scores, labelNumbers, weights, rival, parameters []float64
		costs                                            [len(query.CostCells)][]float64
		labels, missing, unscored                        []bool
		scores32                                         []float32
		saved                                            [savedColumnCount][]float64
	}
}

// read takes the score, the label and optionally the parameter, the weight, the costs, and the rival or the fold.
func (c *inputChunk) read(arguments []Vector, rowCount int, layout *query.Layout, parameterName string) (err error) {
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
	switch arguments[0].id {
	case typeBlob: // the default of the macros' parameter
		return errors.New("the score is missing: write score_summary('preds', score, label), or add counts := true for saved counts")
	case typeFloat:
		c.Scores32 = arguments[0].GetValues[float32](rowCount)
		c.markNulls(arguments[0])
	default:
		c.Scores, err = c.convertNumbers(&c.buffers.scores, scoreRole, arguments[0])
	}
	if err == nil && len(optional) > 0 {
		err = c.readWeights(optional[0])
	}
	last := arguments[len(arguments)-1]
	switch {
	case err != nil || layout.Rival == "" && layout.FoldBy == "":
	case len(optional) < 2+len(c.costs) || layout.Rival == "" && last.id != typeUBigInt:
		err = errInternalFunction
	case layout.Rival != "":
		c.Rival, err = c.convertNumbers(&c.buffers.rival, scoreRole, last)
	default:
		c.folds = last.GetValues[uint64](rowCount)
	}
	if c.missing != nil {
		c.buffers.unscored = append(c.buffers.unscored[:0], c.missing...)
		c.unscored = c.buffers.unscored
		c.missing = nil
	}
	return cmp.Or(err, c.readLabels(arguments[1]))
}

// narrowScores restores FLOAT scores that a union has widened.
func (c *inputChunk) narrowScores() {
	if c.Scores == nil {
		return
	}
	c.buffers.scores32 = kernel.Resize(c.buffers.scores32, c.rowCount)
	for row, score := range c.Scores {
		c.buffers.scores32[row] = float32(score)
	}
	c.Scores32 = c.buffers.scores32
	c.Scores = nil
}

// isCounted reports whether a row reaches the confusion matrix.
func (c *inputChunk) isCounted(row int) bool {
	return (c.missing == nil || !c.missing[row]) && (c.unscored == nil || !c.unscored[row]) && (c.isKept == nil || c.isKept[row])
}

func (c *inputChunk) toBatch() query.Batch {
	return query.Batch{
		Len:     c.rowCount,
		Scores:  []query.Scores{{Float64: c.Scores, Float32: c.Scores32}},
		Rival:   c.Rival,
		Labels:  []query.LabelColumn{{Booleans: c.Labels, Missing: c.missing}},
		Weights: c.Weights,
		Costs:   c.costs,
		Missing: c.unscored,
	}
}

// readCosts runs before any row is marked, since a missing cost skips no row.
func (c *inputChunk) readCosts(vectors []Vector) error {
	for i, costCell := range query.CostCells {
		if vectors[i].id == TypeBoolean {
			continue
		}
		values, err := c.convertWithNaNs(&c.buffers.costs[i], costCell.Option.Name, vectors[i])
		if err != nil {
			return err
		}
		c.costs[i] = values
		c.hasCosts = true
	}
	return nil
}

// convertWithNaNs marks no row as missing, and must precede those that do.
func (c *inputChunk) convertWithNaNs(buffer *[]float64, role string, v Vector) ([]float64, error) {
	values, err := c.convertNumbers(buffer, role, v)
	if c.missing != nil && err == nil {
		values = slices.Clone(values)
		for row := range values {
			if c.missing[row] {
				values[row] = math.NaN()
			}
		}
	}
	c.missing = nil
	return values, err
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
