package core

import (
	"errors"
	"math"

	"github.com/thresher-sql/thresher/internal/parallel"
)

// Cursor reads counts in score order. It divides them into independent ranges, which goroutines can
// visit concurrently. It is valid until its counts are used again.
type Cursor struct {
	Totals
	params    params
	ranges    []scoreRange
	positions []rangePosition
	above     Totals // the rows above the last range
	skipped   int64
	grid      *Grid
	budget    *Budget
	isExact   bool // false for counts on a grid
	isStrict  bool // each distinct score is the highest unflagged, not the lowest flagged
	// mergesNegatives lets a block have one entry, with an arbitrary score, for consecutive negatives.
	mergesNegatives bool
}

// NewCursor prepares to read the counts.
func (c *Counts) NewCursor(options Options) (*Cursor, error) {
	return c.NewRangeCursor(Totals{}, Totals{}, options)
}

// NewRangeCursor is [Counts.NewCursor] for counts that are one score range of a larger table, given
// that table's rows below and above the range.
func (c *Counts) NewRangeCursor(below, above Totals, options Options) (*Cursor, error) {
	return c.newCursor(below, above, options, false)
}

// Close releases the scores. Points and summaries keep their values, except for metrics of unlabeled rows and cost columns.
func (cursor *Cursor) Close() {
	cursor.ranges = nil
	cursor.positions = nil
	cursor.params.sideTerms = nil
}

func (c *Counts) newCursor(below, above Totals, options Options, isForRanking bool) (*Cursor, error) {
	p, err := options.resolveParams()
	if err != nil {
		return nil, err
	}
	cursor := &Cursor{params: p, skipped: c.skipped, grid: c.storage.Grid, budget: c.storage.Budget, isExact: c.storage.Grid == nil}
	cursor.above = above
	cursor.params.weighted = c.weighted
	cursor.params.sideTerms = c.listSideTerms(options)
	var sumBelow, sumAbove ClassSums
	sumBelow.Add(below)
	sumAbove.Add(above)
	if cursor.isExact {
		var all store
		all, cursor.params.scoreType, err = c.getUnifiedStore()
		if err == nil {
			cursor.ranges, err = all.splitIntoRanges(p.Threads, isForRanking)
		}
		if err != nil {
			return nil, err
		}
		cursor.isStrict = p.Rule == GT
	} else {
		cursor.ranges = c.listGridRanges()
		cursor.params.Rule = c.storage.Grid.rule
		sumBelow.Add(c.bins.getTotals(0))
	}
	cursor.positions = make([]rangePosition, len(cursor.ranges))
	for i, r := range cursor.ranges {
		j := len(cursor.ranges) - 1 - i
		cursor.positions[i].cursor = cursor
		cursor.positions[i].below = sumBelow.GetTotals()
		cursor.positions[j].above = sumAbove.GetTotals()
		sumBelow.Add(r.GetTotals())
		sumAbove.Add(cursor.ranges[j].GetTotals())
	}
	sumBelow.Add(above)
	cursor.Totals = sumBelow.GetTotals()
	cursor.mergesNegatives = isForRanking && cursor.Positives > 0
	if math.IsNaN(cursor.Positives+cursor.Negatives) || cursor.Positives+cursor.Negatives > 1e300 {
		return nil, errors.New("the weights sum to more than 1e300: scale them down")
	}
	return cursor, nil
}

// GetRangeCount returns the number of score ranges.
func (cursor *Cursor) GetRangeCount() int { return len(cursor.ranges) }

// VisitRange visits one range's blocks in ascending order, and stops at an error.
func (cursor *Cursor) VisitRange(i int, visit func(*Block) error) error {
	if err := cursor.params.checkCanceled(); err != nil {
		return err
	}
	return cursor.ranges[i].visitBlocks(&cursor.positions[i], visit)
}

// VisitBlocks visits every block in ascending order, on the calling goroutine.
func (cursor *Cursor) VisitBlocks(visit func(*Block) error) error {
	for i := range cursor.ranges {
		if err := cursor.VisitRange(i, visit); err != nil {
			return err
		}
	}
	return nil
}

// Reducer accumulates a result from blocks that arrive in any order.
type Reducer interface {
	AddBlock(*Block)
	// NewFork returns an empty reducer of the same kind, for another goroutine.
	NewFork() Reducer
	// MergeFork adds the state of a fork.
	MergeFork(fork Reducer)
}

// Reduce passes every block to all the reducers, in one parallel pass.
func (cursor *Cursor) Reduce(reducers ...Reducer) error {
	sets := make([][]Reducer, parallel.GetWorkerCount(cursor.params.Threads, len(cursor.ranges)))
	sets[0] = reducers
	for worker := 1; worker < len(sets); worker++ {
		for _, r := range reducers {
			sets[worker] = append(sets[worker], r.NewFork())
		}
	}
	err := parallel.RunTasks(len(sets), len(cursor.ranges), func(worker, i int) error {
		if search, isSearch := sets[worker][0].(*Search); isSearch && len(reducers) == 1 && !search.needsRange(i) {
			return nil
		}
		return cursor.VisitRange(i, func(b *Block) error {
			for _, r := range sets[worker] {
				r.AddBlock(b)
			}
			return nil
		})
	})
	for _, set := range sets[1:] {
		for i, fork := range set {
			reducers[i].MergeFork(fork)
		}
	}
	return err
}

// GetAllFlaggedPoint returns the point at which every row is flagged. Its threshold is -Inf.
func (cursor *Cursor) GetAllFlaggedPoint() Point {
	return Point{Threshold: math.Inf(-1), TP: cursor.Positives, FP: cursor.Negatives, params: &cursor.params}
}

// GetNoneFlaggedPoint returns the point at which no row is flagged. Its threshold is +Inf.
func (cursor *Cursor) GetNoneFlaggedPoint() Point {
	return Point{Threshold: math.Inf(1), TN: cursor.Negatives, FN: cursor.Positives, params: &cursor.params}
}

// GetEndPoint returns the extreme point that no distinct score produces under the cursor's rule.
func (cursor *Cursor) GetEndPoint() Point {
	if cursor.params.Rule == GT {
		return cursor.GetAllFlaggedPoint()
	}
	return cursor.GetNoneFlaggedPoint()
}

// scoreRange is all the rows whose scores lie between two bounds.
type scoreRange interface {
	GetTotals() Totals
	// getLowerBound returns a score that no score of the range is below, and all earlier scores are.
	getLowerBound() float64
	// visitBlocks sorts the range and visits its blocks in ascending order.
	visitBlocks(index *rangePosition, visit func(*Block) error) error
}
