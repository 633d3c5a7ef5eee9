package core

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Side identifies rows that are outside the confusion matrix, and add no threshold.
type Side int

// The sides.
const (
	// MainSide is the rows of the confusion matrix.
	MainSide Side = iota
	// UnlabeledSide is rows that have a score but no label. They count in [Flagged] and [FlaggedRate].
	UnlabeledSide
	// FlaggedCostSide has each row's cost if it is flagged as its weight, which may be negative.
	FlaggedCostSide
	// UnflaggedCostSide has each row's cost if it is not flagged.
	UnflaggedCostSide
	SideCount = iota
)

func (c *Counts) ensureSide(side Side) *Counts {
	if c.sides == nil {
		c.sides = new([SideCount]*Counts)
	}
	if c.sides[side] == nil {
		c.sides[side] = c.storage.NewCounts()
	}
	return c.sides[side]
}

// GetSide returns the counts of one side, or nil if it has no rows.
func (c *Counts) GetSide(side Side) *Counts {
	switch {
	case side == MainSide:
		return c
	case c.sides == nil:
		return nil
	}
	return c.sides[side]
}

// HasSides reports whether any metric depends on more than the confusion matrix.
func (c *Counts) HasSides() bool { return c.sides != nil || c.outerUnlabeled != [2]float64{} }

// AddOuterUnlabeled records unlabeled rows whose scores are below or above all thresholds of these counts.
// NaN means that some unlabeled rows have unknown scores.
func (c *Counts) AddOuterUnlabeled(below, above float64) {
	c.outerUnlabeled[0] += below
	c.outerUnlabeled[1] += above
}

// HasUnknownUnlabeled reports whether NaN was passed to [Counts.AddOuterUnlabeled].
func (c *Counts) HasUnknownUnlabeled() bool { return math.IsNaN(c.outerUnlabeled[0]) }

// AddConstantCost gives each counted row of one class a cost, as if it had come from a column.
func (c *Counts) AddConstantCost(side Side, isPositive bool, cost float64) error {
	addRows := func(rows *Rows) error {
		costs := Rows{Scores: rows.Scores, Scores32: rows.Scores32, IsFloat16: rows.IsFloat16, Labels: rows.Labels, Side: side}
		for row, label := range rows.Labels {
			costs.Weights = append(costs.Weights, cost*float64(kernel.ToInt(label == isPositive)))
			if rows.Weights != nil {
				costs.Weights[row] *= rows.Weights[row]
			}
		}
		return c.add(&costs)
	}
	return c.visitRows(addRows)
}

// sideTerm is one summand of a side's sum at each threshold.
type sideTerm struct {
	side   Side
	factor float64
	// getIndex is nil for a term that is constant, out of total.
	getIndex        func() (*cursorIndex, error)
	constant, total float64
}

func (c *Counts) listSideTerms(options Options) (terms []sideTerm) {
	terms = slices.Clone(c.inheritedTerms)
	if outer := c.outerUnlabeled; outer != [2]float64{} {
		terms = append(terms, sideTerm{side: UnlabeledSide, factor: 1, constant: outer[1], total: outer[0] + outer[1]})
	}
	for side := UnlabeledSide; side < SideCount; side++ {
		if counts := c.GetSide(side); counts != nil {
			terms = append(terms, sideTerm{side: side, factor: 1, getIndex: sync.OnceValues(func() (*cursorIndex, error) {
				cursor, err := counts.NewCursor(options)
				if err != nil {
					return nil, err
				}
				return cursor.newIndex(), nil
			})})
		}
	}
	return terms
}

func scaleTerms(terms []sideTerm, factor float64) []sideTerm {
	scaled := slices.Clone(terms)
	for i := range scaled {
		scaled[i].factor *= factor
	}
	return scaled
}

func (p *params) hasCostColumns() bool {
	return slices.ContainsFunc(p.sideTerms, func(term sideTerm) bool { return term.side != UnlabeledSide })
}

// addSideSums adds a side's sum at each threshold to out, and returns the side's total. Metrics return no
// error, so a failure to read the spill file panics; the parallel package converts that.
func (p *params) addSideSums(side Side, out, thresholds []float64) (total float64) {
	for _, term := range p.sideTerms {
		if term.side != side {
			continue
		}
		if term.getIndex == nil {
			total += term.factor * term.total
			for i := range out {
				out[i] += term.factor * term.constant
			}
			continue
		}
		index, err := term.getIndex()
		if err == nil {
			total += term.factor * (index.cursor.Positives + index.cursor.Negatives)
			err = index.visitThresholds(index.cursor.roundThresholds(thresholds), index.cursor.isStrict, func(i int, b *Block, position int) {
				if side == UnflaggedCostSide {
					out[i] += term.factor * (b.tn[position] + b.fn[position])
				} else {
					out[i] += term.factor * (b.tp[position] + b.fp[position])
				}
			})
		}
		if err != nil {
			panic(fmt.Errorf("cannot read the spilled scores: %w", err))
		}
		for i, threshold := range thresholds {
			if math.IsNaN(threshold) {
				out[i] = threshold
			}
		}
	}
	return total
}

// countFlagged returns the number of unlabeled rows.
func countFlagged(c *Curve, out []float64) float64 {
	for i := range out {
		out[i] = c.TP[i] + c.FP[i]
	}
	return c.params.addSideSums(UnlabeledSide, out, c.Thresholds)
}

func computeFlaggedRate(c *Curve, out []float64) {
	unlabeledCount := countFlagged(c, out)
	for i := range out {
		out[i] /= c.TP[i] + c.FN[i] + (c.FP[i] + c.TN[i]) + unlabeledCount
	}
}

func computeCost(c *Curve, out []float64) {
	costs := c.params.costs
	for i := range out {
		out[i] = costs.FP*c.FP[i] + costs.FN*c.FN[i] + costs.TP*c.TP[i] + costs.TN*c.TN[i]
	}
	c.params.addSideSums(FlaggedCostSide, out, c.Thresholds)
	c.params.addSideSums(UnflaggedCostSide, out, c.Thresholds)
}

// WithUnlabeled returns the point with so many flagged unlabeled rows out of a total.
func (p Point) WithUnlabeled(flaggedCount, total float64) Point {
	p.params = new(*p.params)
	p.params.sideTerms = []sideTerm{{side: UnlabeledSide, factor: 1, constant: flaggedCount, total: total}}
	return p
}

// CountUnlabeled is the inverse of [Point.WithUnlabeled].
func (p Point) CountUnlabeled() (flaggedCount, total float64) {
	var sum [1]float64
	total = p.params.addSideSums(UnlabeledSide, sum[:], []float64{p.Threshold})
	return sum[0], total
}
