package sqlfuncs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// costState is one cell's cost in a group. An aggregate cannot tell a constant from a column, so the cost is a
// constant until a second value appears.
type costState struct {
	constant          float64
	isSeen, isVarying bool
}

// separateConstantCosts leaves in the chunk only the costs that vary within their group, and 0 for the others.
func (w *chunkWriter) separateConstantCosts() error {
	for index, values := range w.costs {
		if values == nil {
			continue
		}
		for row, value := range values {
			if w.Labels[row] != query.CostCells[index].IsPositive || !w.isCounted(row) {
				continue
			} else if err := w.getOwner(row).observeCost(index, value); err != nil {
				return err
			}
		}
		w.costs[index] = nil
		if !slices.ContainsFunc(w.owners, func(s *state) bool { return s.costs[index].isVarying }) {
			continue
		}
		varying := kernel.Resize(w.buffers.costs[index], len(values))
		for row, value := range values {
			if !w.getOwner(row).costs[index].isVarying || !w.isCounted(row) {
				value = 0
			}
			varying[row] = value
		}
		w.buffers.costs[index] = varying
		w.costs[index] = varying
	}
	return nil
}

// observeCost precedes the counting of the row.
func (s *state) observeCost(index int, value float64) error {
	switch cost := &s.costs[index]; {
	case !cost.isSeen:
		*cost = costState{constant: value, isSeen: true}
		return query.CostCells[index].CheckValue(value)
	case !cost.isVarying && cost.constant != value:
		return s.convertToVarying(index)
	}
	return nil
}

// convertToVarying gives each row so far the constant as its own cost.
func (s *state) convertToVarying(index int) (err error) {
	cost := &s.costs[index]
	if cost.isVarying {
		return nil
	}
	for _, part := range append(slices.Collect(maps.Values(s.folds)), s) {
		costCell := query.CostCells[index]
		err = cmp.Or(err, part.flush(), part.counts.AddConstantCost(costCell.Side, costCell.IsPositive, cost.constant))
	}
	*cost = costState{isSeen: true, isVarying: true}
	return err
}

// mergeCosts may change source, which is safe because windows have no costs.
func (s *state) mergeCosts(source *state) (err error) {
	for i, cost := range source.costs {
		if !s.costs[i].isSeen {
			s.costs[i] = cost
		} else if cost.isSeen && cost != s.costs[i] {
			err = cmp.Or(err, s.convertToVarying(i), source.convertToVarying(i))
		}
	}
	return err
}

// getCosts returns the constants, which are 0 for the costs that vary.
func (s *state) getCosts() *core.Costs {
	var values [len(query.CostCells)]float64
	for i, cost := range s.costs {
		values[i] = cost.constant
		if !cost.isSeen {
			values[i], _ = strconv.ParseFloat(query.CostCells[i].Option.FormatDefault(), 64)
		}
	}
	return query.NewCosts(values)
}
