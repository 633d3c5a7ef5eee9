package core

import (
	"errors"
	"math"
	"math/rand/v2"
	"sort"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// MaxFolds is the maximum number of cross-validation folds.
const MaxFolds = 1000

// Folds divides the rows of some counts for [Cursor.CrossValidate].
type Folds interface {
	getCount() int
	// listSideTerms returns a fold's share of the cursor's sides.
	listSideTerms(cursor *Cursor, fold int) []sideTerm
	// prepare returns the folds' shares of the matrices of boundaries, which has each range's lower bound.
	prepare(cursor *Cursor, boundaries *Block) (foldCounter, error)
	// loadRanges returns the folds' shares of the matrices inside the ranges from start up to end.
	loadRanges(start, end int) (foldCounter, error)
}

// foldCounter returns a fold's share of b.getPoint(index).
type foldCounter func(fold int, b *Block, index int) Point

// randomFolds are never materialized. The rows of each class, in score order, go to the folds in rounds, and
// each round starts at a random fold. So a fold's share of the first n rows depends only on n.
type randomFolds struct {
	count  int
	seed   uint64
	totals Totals
}

// NewRandomFolds returns stratified folds that are independent of row order.
func NewRandomFolds(count int, seed uint64) Folds { return &randomFolds{count: count, seed: seed} }

func (f *randomFolds) getCount() int { return f.count }

func (f *randomFolds) prepare(cursor *Cursor, _ *Block) (foldCounter, error) {
	if cursor.params.weighted || cursor.params.hasCostColumns() {
		return nil, errors.New("rows with weights or a cost column cannot be assigned to random folds: take them from a column with fold_by")
	}
	f.totals = cursor.Totals
	return f.countMatrix, nil
}

func (f *randomFolds) listSideTerms(cursor *Cursor, _ int) []sideTerm {
	return scaleTerms(cursor.params.sideTerms, 1/float64(f.count))
}

func (f *randomFolds) loadRanges(int, int) (foldCounter, error) { return f.countMatrix, nil }

func (f *randomFolds) countRows(fold int, label uint64, rowCount float64) float64 {
	foldCount := uint64(f.count)
	roundCount := uint64(rowCount) / foldCount
	var random rand.PCG
	random.Seed(f.seed, 2*roundCount+label)
	random.Uint64() // the first output of adjacent seeds is correlated
	position := (uint64(fold) + random.Uint64()>>1) % foldCount
	return float64(roundCount) + float64(kernel.ToInt(position < uint64(rowCount)%foldCount))
}

func (f *randomFolds) countMatrix(fold int, b *Block, index int) Point {
	matrix := Point{FN: f.countRows(fold, 1, b.fn[index]), TN: f.countRows(fold, 0, b.tn[index])}
	matrix.TP = f.countRows(fold, 1, f.totals.Positives) - matrix.FN
	matrix.FP = f.countRows(fold, 0, f.totals.Negatives) - matrix.TN
	return matrix
}

// givenFolds have their own counts. Only the scores near the optimum are sorted.
type givenFolds struct {
	counts     []*Counts
	cursor     *Cursor
	boundaries *Block
	binned     []*Block // each fold's matrices at the boundaries or, on a grid, at every threshold
}

// NewFolds returns folds that have their own counts. Those must add up to the counts that are validated.
func NewFolds(counts []*Counts) Folds { return &givenFolds{counts: counts} }

func (f *givenFolds) getCount() int { return len(f.counts) }

func (f *givenFolds) listSideTerms(cursor *Cursor, fold int) []sideTerm {
	options := cursor.params.Options
	options.Threads = 1 // one goroutine at a time reads a fold, so it needs a smaller cache
	return f.counts[fold].listSideTerms(options)
}

func (f *givenFolds) prepare(cursor *Cursor, boundaries *Block) (foldCounter, error) {
	f.cursor = cursor
	f.boundaries = boundaries
	grid := cursor.grid
	if cursor.isExact {
		grid = newExactGrid(boundaries.Scores)
	}
	var err error
	f.binned, err = f.collectFolds(func(fold int) (*Cursor, error) {
		labeled := *f.counts[fold]
		labeled.sides = nil
		counts, err := labeled.BinOnGrid(grid)
		if err != nil {
			return nil, err
		}
		return counts.NewCursor(Options{})
	})
	return newTableCounter(f.binned), err
}

func (f *givenFolds) collectFolds(newCursor func(fold int) (*Cursor, error)) ([]*Block, error) {
	tables := make([]*Block, len(f.counts))
	return tables, parallel.RunTasks(f.cursor.params.Threads, len(tables), func(_, fold int) error {
		cursor, err := newCursor(fold)
		if err == nil {
			tables[fold], err = cursor.collectRanges(0, len(cursor.ranges))
		}
		return err
	})
}

func (f *givenFolds) loadRanges(start, end int) (foldCounter, error) {
	if !f.cursor.isExact {
		return newTableCounter(f.binned), nil
	}
	high := math.NaN() // no score reaches it
	if end < len(f.boundaries.Scores) {
		high = f.boundaries.Scores[end]
	}
	tables, err := f.collectFolds(func(fold int) (*Cursor, error) {
		selected, err := f.counts[fold].selectScores(f.boundaries.Scores[start], high)
		if err != nil {
			return nil, err
		}
		first := f.binned[fold].getPoint(start)
		last := f.binned[fold].getPoint(end)
		below := Totals{Positives: first.FN, Negatives: first.TN}
		return selected.NewRangeCursor(below, Totals{Positives: last.TP, Negatives: last.FP}, Options{Threads: 1})
	})
	return newTableCounter(tables), err
}

func newTableCounter(tables []*Block) foldCounter {
	return func(fold int, b *Block, index int) Point {
		scores := tables[fold].Scores
		if index < len(b.Scores) {
			return tables[fold].getPoint(sort.SearchFloat64s(scores, b.Scores[index]))
		}
		return tables[fold].getPoint(sort.Search(len(scores), func(i int) bool { return scores[i] > b.Scores[index-1] }))
	}
}

// selectScores copies the rows whose score is at least low, and not at least high.
func (c *Counts) selectScores(low, high float64) (*Counts, error) {
	selected := &Counts{weighted: c.weighted}
	return selected, c.visitRows(func(rows *Rows) error {
		kept := Rows{WeightsAreCounts: true}
		for i, label := range rows.Labels {
			if score := rows.GetScore(i); score >= low != (score >= high) {
				kept.Scores = append(kept.Scores, score)
				kept.Labels = append(kept.Labels, label)
				kept.Weights = append(kept.Weights, kernel.SliceColumn(rows.Weights, i, i+1)...)
			}
		}
		return selected.add(&kept)
	})
}
