package query

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// CostCell is a cell of the confusion matrix, with its cost option.
type CostCell struct {
	Option OptionKey[string]
	// Side and IsPositive select the cell's rows.
	Side       core.Side
	IsPositive bool
}

// CostCells are in the order of the fields of [core.Costs].
var CostCells = [4]CostCell{
	{Option: CostFPOption, Side: core.FlaggedCostSide},
	{Option: CostFNOption, Side: core.UnflaggedCostSide, IsPositive: true},
	{Option: CostTPOption, Side: core.FlaggedCostSide, IsPositive: true},
	{Option: CostTNOption, Side: core.UnflaggedCostSide},
}

// NewCosts takes one cost for each of [CostCells].
func NewCosts(values [len(CostCells)]float64) *core.Costs {
	return &core.Costs{FP: values[0], FN: values[1], TP: values[2], TN: values[3]}
}

// HasCosts reports whether the request sets a cost.
func (r Request) HasCosts() bool {
	return slices.ContainsFunc(CostCells[:], func(cell CostCell) bool { return r.Has(cell.Option) })
}

// HasCostColumns reports whether a cost differs between rows.
func (l *Layout) HasCostColumns() bool { return l.CostColumns != [len(CostCells)]string{} }

// parseCosts takes a cost that is not a number as a column, whose constant is 0.
func (r Request) parseCosts() (constants *core.Costs, columns [len(CostCells)]string) {
	var values [len(CostCells)]float64
	for i, cell := range CostCells {
		text := r.Get(cell.Option)
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			values[i] = number
		} else {
			columns[i] = text
		}
	}
	return NewCosts(values), columns
}

// CheckValue returns an error unless value is a valid cost of the cell. NULL is NaN.
func (cell CostCell) CheckValue(value float64) error {
	isError := cell.IsPositive == (cell.Side == core.UnflaggedCostSide)
	switch {
	case math.IsNaN(value):
		return fmt.Errorf("%s is missing or NaN: give every row of that class a cost, for instance with coalesce", cell.Option.Name)
	case math.IsInf(value, 0) || isError && value < 0:
		return fmt.Errorf("%s is %v, but costs must be finite, and those of errors must not be negative", cell.Option.Name, value)
	}
	return nil
}

// BuildRows returns rows for the cell's side, weighted by their costs. Rows of the other class have the
// weight 0, whatever their cost. An invalid cost causes a [*RowError].
func (cell CostCell) BuildRows(rows core.Rows, costs []float64, buffer *[]float64) (core.Rows, error) {
	*buffer = kernel.Resize(*buffer, len(costs))
	weights := *buffer
	for row, label := range rows.Labels {
		weights[row] = math.Float64frombits(math.Float64bits(costs[row]) & -uint64(kernel.ToInt(label == cell.IsPositive)))
	}
	if kernel.FindNaN(weights) >= 0 || cell.CheckValue(kernel.FindMax(weights, 1)) != nil ||
		cell.CheckValue(-kernel.FindMax(weights, -1)) != nil {
		for row, cost := range weights {
			if err := cell.CheckValue(cost); err != nil {
				return rows, &RowError{Row: row, Err: err}
			}
		}
	}
	for row, weight := range rows.Weights {
		weights[row] *= weight
	}
	return core.Rows{
		Scores:    rows.Scores,
		Scores32:  rows.Scores32,
		IsFloat16: rows.IsFloat16,
		Labels:    rows.Labels,
		Weights:   weights,
		Side:      cell.Side,
	}, nil
}
