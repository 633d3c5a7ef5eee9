package core

import (
	"errors"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// Counts holds the positives and negatives at each score. Every result derives from it.
//
// The zero value is ready to use and keeps every distinct score. A Counts is not safe for concurrent
// use, and reading a result counts as use: give each goroutine its own and merge them.
type Counts struct {
	storage        Storage
	bins           bins // with a grid
	stores         [scoreTypeCount]store
	rival          *Counts // a second model's scores, where the rows have weights
	sides          *[SideCount]*Counts
	outerUnlabeled [2]float64 // below and above
	inheritedTerms []sideTerm // of the exact counts that a Binning has binned
	skipped        int64
	weighted       bool
	hasRivalScores bool
}

// Count returns the exact counts of one batch of scores and labels.
func Count(scores []float64, labels []bool) (*Counts, error) {
	c := new(Counts)
	return c, c.AddInParallel(Rows{Scores: scores, Labels: labels}, 0)
}

// AddInParallel is [Counts.Add] on several goroutines, for a long batch. A threads of 0 means one for each core.
func (c *Counts) AddInParallel(rows Rows, threads int) error {
	const taskLength = 1 << 16
	taskCount := (len(rows.Labels) + taskLength - 1) / taskLength
	if taskCount < 3 || rows.checkLengths() != nil {
		return c.Add(rows)
	}
	parts := make([]*Counts, parallel.GetWorkerCount(threads, taskCount))
	for worker := range parts {
		parts[worker] = c.storage.NewCounts()
		defer parts[worker].Reset()
	}
	err := parallel.RunTasks(threads, taskCount, func(worker, i int) error {
		err := parts[worker].Add(rows.Slice(i*taskLength, min((i+1)*taskLength, len(rows.Labels))))
		if rowError, isRowError := errors.AsType[*RowError](err); isRowError {
			rowError.Row += i * taskLength
		}
		return err
	})
	for worker := 0; worker < len(parts) && err == nil; worker++ {
		err = c.MoveFrom(parts[worker])
	}
	return err
}

// Add counts a batch. If [Rows.Validate] rejects the batch, no row of it is counted.
func (c *Counts) Add(rows Rows) error {
	if err := rows.Validate(); err != nil {
		return err
	}
	return c.add(&rows)
}

var errInconsistentRival = errors.New("a rival score must be given for every row or for none, with no grid")

func (c *Counts) add(rows *Rows) error {
	if len(rows.Labels) == 0 {
		return nil
	}
	if rows.Side != MainSide {
		sideRows := *rows
		sideRows.Side = MainSide
		return c.ensureSide(rows.Side).add(&sideRows)
	}
	c.weighted = c.weighted || rows.Weights != nil && !rows.WeightsAreCounts
	if rows.Rival != nil && rows.Weights != nil {
		rival := Rows{Scores: rows.Rival, Labels: rows.Labels, Weights: rows.Weights}
		if err := c.ensureRivalCounts().add(&rival); err != nil {
			return err
		}
	}
	paired := rows.Rival != nil && rows.Weights == nil
	if err := c.setRivalMode(paired); err != nil {
		return err
	}
	if grid := c.storage.Grid; grid != nil {
		grid.countRows(&c.bins, rows)
		return nil
	}
	return c.ensureStore(rows.GetScoreType()).add(rows)
}

func (c *Counts) setRivalMode(paired bool) error {
	if paired != c.hasRivalScores && (c.stores != [scoreTypeCount]store{} || c.storage.Grid != nil) {
		return errInconsistentRival
	}
	c.hasRivalScores = paired
	return nil
}

func (c *Counts) ensureRivalCounts() *Counts {
	if c.rival == nil {
		c.rival = c.storage.NewCounts()
	}
	return c.rival
}

func (c *Counts) ensureStore(p ScoreType) store {
	if c.stores[p] == nil {
		c.stores[p] = newStore(p, c.storage.Budget, c.hasRivalScores)
	}
	return c.stores[p]
}

// AddSkipped records rows that were skipped for a missing value.
func (c *Counts) AddSkipped(rows int64) { c.skipped += rows }

// GetSkippedCount returns the total passed to [Counts.AddSkipped].
func (c *Counts) GetSkippedCount() int64 { return c.skipped }

// IsWeighted reports whether any row had a sampling weight.
func (c *Counts) IsWeighted() bool { return c.weighted }

// GetGrid returns the grid of the counts, or nil for exact counts.
func (c *Counts) GetGrid() *Grid { return c.storage.Grid }

// GetEntryCount returns the number of stored entries, which is proportional to the cost of reading the
// counts.
func (c *Counts) GetEntryCount() (entries int) {
	for _, s := range c.stores {
		if s != nil {
			entries += s.getEntryCount()
		}
	}
	if c.storage.Grid != nil {
		entries += len(c.storage.Grid.thresholds)
	}
	return entries
}

// Merge adds other's counts and leaves other usable. Many goroutines may merge from one source
// concurrently. Counts on a grid accept exact counts, or counts on the same grid.
func (c *Counts) Merge(other *Counts) error { return c.merge(other, false) }

// MoveFrom is a cheaper [Counts.Merge] that empties other.
func (c *Counts) MoveFrom(other *Counts) error {
	defer other.Reset()
	return c.merge(other, true)
}

func (c *Counts) merge(other *Counts, takeOwnership bool) error {
	grid := c.storage.Grid
	switch {
	case c == other:
		return errors.New("counts cannot merge with themselves")
	case other.storage.Grid != nil && !other.storage.Grid.Equal(grid):
		return errors.New("counts kept at fixed thresholds merge only into counts at the same thresholds")
	}
	c.skipped += other.skipped
	c.weighted = c.weighted || other.weighted
	c.bins.merge(&other.bins)
	c.AddOuterUnlabeled(other.outerUnlabeled[0], other.outerUnlabeled[1])
	for side := UnlabeledSide; side < SideCount; side++ {
		if source := other.GetSide(side); source != nil {
			if err := c.ensureSide(side).merge(source, takeOwnership); err != nil {
				return err
			}
		}
	}
	if other.rival != nil && grid == nil {
		if err := c.ensureRivalCounts().merge(other.rival, takeOwnership); err != nil {
			return err
		}
	}
	for p, s := range other.stores {
		if s == nil {
			continue
		}
		if err := c.mergeStore(s, ScoreType(p), other.hasRivalScores, takeOwnership); err != nil {
			return err
		}
	}
	return nil
}

func (c *Counts) mergeStore(source store, scoreType ScoreType, hasRivalScores, takeOwnership bool) error {
	if grid := c.storage.Grid; grid != nil {
		return source.visitRows(func(rows *Rows) error {
			grid.countRows(&c.bins, rows)
			return nil
		})
	}
	if err := c.setRivalMode(hasRivalScores); err != nil {
		return err
	}
	return c.ensureStore(scoreType).merge(source, takeOwnership)
}

// BinOnGrid returns the same rows' counts on a grid.
func (c *Counts) BinOnGrid(grid *Grid) (*Counts, error) {
	binned := Storage{Grid: grid}.NewCounts()
	return binned, binned.Merge(c)
}

// Reset empties the counts and releases their memory from the budget.
func (c *Counts) Reset() {
	c.release()
	*c = Counts{storage: c.storage}
}

func (c *Counts) release() {
	for _, s := range c.stores {
		if s != nil {
			s.release()
		}
	}
	if c.rival != nil {
		c.rival.release()
	}
	for side := UnlabeledSide; side < SideCount; side++ {
		if counts := c.GetSide(side); counts != nil {
			counts.release()
		}
	}
}

// visitRows visits the rows of the main side in any order. On a grid, a row represents a bin.
func (c *Counts) visitRows(visit func(*Rows) error) error {
	if c.storage.Grid != nil {
		scores, positives, negatives := c.GetBinRows()
		labels := slices.Concat(slices.Repeat([]bool{true}, len(scores)), make([]bool, len(scores)))
		return visit(&Rows{Scores: slices.Concat(scores, scores), Labels: labels, Weights: slices.Concat(positives, negatives)})
	}
	for _, s := range c.stores {
		if s != nil {
			if err := s.visitRows(visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// SplitByScoreType returns a read-only view of the rows of each score type.
func (c *Counts) SplitByScoreType() (views [scoreTypeCount]*Counts) {
	if c.storage.Grid != nil {
		views[Float64] = c
	}
	for p, s := range c.stores {
		if s != nil {
			views[p] = &Counts{weighted: c.weighted}
			views[p].stores[p] = s
		}
	}
	return views
}

// getUnifiedStore returns all rows in one store. Mixed score types are copied as float64.
func (c *Counts) getUnifiedStore() (store, ScoreType, error) {
	typeCount := 0
	last := Float64
	for p, s := range c.stores {
		typeCount += kernel.ToInt(s != nil)
		if s != nil {
			last = ScoreType(p)
		}
	}
	if typeCount == 1 {
		return c.stores[last], last, nil
	}
	all := newStore(Float64, c.storage.Budget, c.hasRivalScores)
	defer all.release()
	return all, Float64, c.visitRows(func(rows *Rows) error {
		for _, score := range rows.Scores32 {
			rows.Scores = append(rows.Scores, float64(score))
		}
		rows.Scores32 = nil
		return all.add(rows)
	})
}
