package sqlfuncs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// costState is one cell's cost in a group. An aggregate cannot tell a constant from a column, so the cost is a
// constant until a second value appears.
type costState struct {
	constant          float64
	isSeen, isVarying bool
}

// addCosts adds a row's costs, before the row itself is added to target, which is s or one of its folds.
func (s *state) addCosts(target *state, c *inputChunk, row int) error {
	for i, costCell := range query.CostCells {
		if c.costs[i] == nil || c.Labels[row] != costCell.IsPositive {
			continue
		}
		value := c.costs[i][row]
		cost := &s.costs[i]
		if cost.isSeen && !cost.isVarying && cost.constant == value {
			continue
		}
		if err := costCell.CheckValue(value); err != nil {
			return err
		}
		if !cost.isSeen {
			*cost = costState{constant: value, isSeen: true}
			continue
		}
		if c.Weights != nil {
			value *= c.Weights[row]
		}
		if err := cmp.Or(s.convertToVarying(i), target.bufferSideRow(costCell.Side, c, row, &value)); err != nil {
			return err
		}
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
