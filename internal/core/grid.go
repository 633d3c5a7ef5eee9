package core

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Rule is the comparison by which a threshold flags a row as positive.
type Rule int

// The rules.
const (
	GE Rule = iota // score >= threshold
	GT             // score > threshold
)

func (r Rule) String() string { return [...]string{"ge", "gt"}[r] }

// GetOperator returns the rule's comparison operator.
func (r Rule) GetOperator() string { return [...]string{">=", ">"}[r] }

// Grid is a fixed set of thresholds and a rule. It is safe for concurrent use.
type Grid struct {
	thresholds []float64
	rule       Rule
	locators   [scoreTypeCount]func() *kernel.BinLocator
}

// NewGrid sorts the thresholds and removes duplicates.
func NewGrid(thresholds []float64, rule Rule) (*Grid, error) {
	switch {
	case len(thresholds) == 0:
		return nil, errors.New("the list of thresholds is empty")
	case len(thresholds) > MaxThresholds:
		return nil, errTooManyThresholds
	case slices.ContainsFunc(thresholds, math.IsNaN):
		return nil, errors.New("a threshold is NaN")
	}
	g := &Grid{thresholds: slices.Compact(slices.Sorted(slices.Values(thresholds))), rule: rule}
	if zero := slices.Index(g.thresholds, 0); zero >= 0 {
		g.thresholds[zero] = 0 // not -0
	}
	for p := range g.locators {
		g.locators[p] = sync.OnceValue(func() *kernel.BinLocator { return g.newLocator(ScoreType(p)) })
	}
	return g, nil
}

// newExactGrid takes ascending, distinct thresholds, and does not round them to the type of the scores.
func newExactGrid(thresholds []float64) *Grid {
	g := &Grid{thresholds: thresholds}
	locator := g.newLocator(Float64)
	for scoreType := range g.locators {
		g.locators[scoreType] = func() *kernel.BinLocator { return locator }
	}
	return g
}

var errTooManyThresholds = fmt.Errorf("more than %d thresholds: use fewer, or omit them to get every distinct score", MaxThresholds)

func (g *Grid) newLocator(p ScoreType) *kernel.BinLocator {
	bounds := make([]float64, len(g.thresholds))
	for i, threshold := range g.thresholds {
		bounds[i] = p.Round(threshold)
		switch {
		case g.rule == GE:
		case math.IsInf(threshold, 1):
			bounds[i] = math.NaN()
		default:
			bounds[i] = math.Nextafter(bounds[i], math.Inf(1))
		}
	}
	return kernel.NewBinLocator(bounds)
}

// GetThresholds returns the thresholds in ascending order. The caller must not modify them.
func (g *Grid) GetThresholds() []float64 { return g.thresholds }

// GetRule returns the grid's rule.
func (g *Grid) GetRule() Rule { return g.rule }

// Equal reports whether two grids have the same thresholds and rule.
func (g *Grid) Equal(other *Grid) bool {
	return g == other || g != nil && other != nil && g.rule == other.rule && slices.Equal(g.thresholds, other.thresholds)
}

// Covers reports whether this grid has the rule and every threshold of other.
func (g *Grid) Covers(other *Grid) bool {
	return g.rule == other.rule && !slices.ContainsFunc(other.thresholds, func(threshold float64) bool {
		_, found := slices.BinarySearch(g.thresholds, threshold)
		return !found
	})
}

// CoarsenGrid returns counts on a grid at only some of its thresholds.
func (c *Counts) CoarsenGrid(grid *Grid) (*Counts, error) {
	if c.storage.Grid == nil || !c.storage.Grid.Covers(grid) {
		return nil, errors.New("the counts do not hold those thresholds under that rule")
	}
	coarse := &Counts{storage: Storage{Grid: grid}, skipped: c.skipped, weighted: c.weighted, outerUnlabeled: c.outerUnlabeled}
	for side := MainSide; side < SideCount; side++ {
		if source := c.GetSide(side); source != nil {
			_ = source.visitRows(func(rows *Rows) error { // bins are in memory
				rows.Side = side
				rows.WeightsAreCounts = !source.weighted
				return coarse.add(rows)
			})
		}
	}
	return coarse, nil
}
