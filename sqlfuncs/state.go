package sqlfuncs

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"runtime/cgo"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// slot is a state's location in DuckDB's memory. It points directly at the state, which is pinned:
// looking up a handle for every row would take most of the time.
type slot struct{ state *state }

// state is one group's rows.
type state struct {
	call   *call
	labels query.DefaultLabels
	counts core.Counts
	// buffered collects the rows of interleaved groups into a batch.
	buffered      core.Rows
	sideRows      *[core.SideCount]core.Rows
	costs         [len(query.CostCells)]costState
	folds         map[uint64]*state
	parameter     *float64
	reservedBytes int

	mu             sync.Mutex // windows read one state from many threads
	resultID       uint64
	referenceCount atomic.Int32 // the slot and the result
	pinner         runtime.Pinner
	handle         cgo.Handle // keeps the state alive
}

const (
	bufferLength = 256
	stateSize    = 640
)

func newState(c *call) (*state, error) {
	budget, err := memory.acquire()
	if err != nil {
		return nil, err
	}
	s := &state{call: c}
	if !budget.Reserve(stateSize, core.RequiredFraction) {
		memory.release()
		return nil, fmt.Errorf("the groups exceed the memory limit: set %s to %s for each million groups and thread",
			MemoryLimitVariable, query.FormatRequiredLimit(stateSize*1e6))
	}
	// Where the bins of all groups do not fit, later groups keep their scores, which can spill.
	storage := query.ChooseStorage(budget, c.plan)
	if binsSize := storage.GetStateSize(false); storage.Grid != nil && budget.Reserve(binsSize, core.OptionalFraction) {
		s.reservedBytes = binsSize
	} else if c.layout.FoldBy == "" {
		storage.Grid = nil
	}
	s.reservedBytes += stateSize
	s.counts = *storage.NewCounts()
	s.referenceCount.Store(1)
	return s, nil
}

func (s *slot) open(c *call) error {
	opened, err := newState(c)
	if err != nil {
		return err
	}
	opened.handle = cgo.NewHandle(opened)
	opened.pinner.Pin(opened)
	s.state = opened
	return nil
}

func (s *slot) free() {
	if freed := s.state; freed != nil {
		s.state = nil
		freed.pinner.Unpin()
		freed.handle.Delete()
		freed.release()
	}
}

func (s *state) release() {
	if s.referenceCount.Add(-1) > 0 {
		return
	}
	s.counts.Reset()
	for _, fold := range s.folds {
		fold.release()
	}
	memory.budget.Reserve(-s.reservedBytes, 0)
	memory.release()
}

func (s *state) getFold(key uint64) (_ *state, err error) {
	if fold := s.folds[key]; fold != nil {
		return fold, nil
	}
	if len(s.folds) >= core.MaxFolds {
		return nil, query.ErrTooManyFolds
	}
	fold, err := newState(s.call)
	if err != nil {
		return nil, err
	}
	if s.folds == nil {
		s.folds = map[uint64]*state{}
	}
	s.folds[key] = fold
	return fold, nil
}

func (s *state) bufferRow(rows *core.Rows, row int) (err error) {
	b := &s.buffered
	if rows.Side != core.MainSide {
		if s.sideRows == nil {
			s.sideRows = new([core.SideCount]core.Rows)
		}
		b = &s.sideRows[rows.Side]
	}
	// A score that a FLOAT holds exactly is compared with thresholds as one, if some file stores FLOAT.
	isFloat := rows.Scores32 != nil || s.call.hasWidenedScores && float64(float32(rows.Scores[row])) == rows.Scores[row]
	hasSameWeights := (b.Weights != nil) == (rows.Weights != nil) && b.WeightsAreCounts == rows.WeightsAreCounts
	if isFloat != (b.Scores32 != nil) || b.IsFloat16 != rows.IsFloat16 || !hasSameWeights {
		err = s.flushRows(b)
		*b = core.Rows{IsFloat16: rows.IsFloat16, WeightsAreCounts: rows.WeightsAreCounts}
	}
	b.Side = rows.Side
	if isFloat {
		b.Scores32 = append(b.Scores32, float32(rows.GetScore(row)))
	} else {
		b.Scores = append(b.Scores, rows.Scores[row])
	}
	if rows.Weights != nil {
		b.Weights = append(b.Weights, rows.Weights[row])
	}
	if rows.Rival != nil {
		b.Rival = append(b.Rival, rows.Rival[row])
	}
	b.Labels = append(b.Labels, rows.Labels[row])
	if len(b.Labels) < bufferLength || err != nil {
		return err
	}
	return s.flushRows(b)
}

func (s *state) flushRows(rows *core.Rows) error {
	if len(rows.Labels) == 0 {
		return nil
	}
	err := s.counts.Add(*rows)
	*rows = rows.Slice(0, 0)
	return err
}

func (s *state) flush() error {
	err := s.flushRows(&s.buffered)
	for side := 0; s.sideRows != nil && side < len(s.sideRows); side++ {
		err = cmp.Or(err, s.flushRows(&s.sideRows[side]))
	}
	return err
}

// merge leaves its source's rows as they were, since a window uses that state again.
func (s *state) merge(source *state) error {
	source.mu.Lock()
	defer source.mu.Unlock()
	s.labels |= source.labels
	if err := s.mergeCosts(source); err != nil {
		return err
	}
	if source.sideRows != nil { // windows have none
		if err := source.flush(); err != nil {
			return err
		}
	}
	if grid := source.counts.GetGrid(); grid != nil && s.counts.GetGrid() == nil {
		binned, err := s.counts.BinOnGrid(grid)
		if err != nil {
			return err
		}
		s.counts.Reset()
		s.counts = *binned
	}
	err := cmp.Or(s.counts.Add(source.buffered), s.counts.Merge(&source.counts))
	if err == nil && source.parameter != nil {
		err = s.setParameter(*source.parameter)
	}
	for key, sourceFold := range source.folds {
		var fold *state
		if err == nil {
			fold, err = s.getFold(key)
		}
		if err == nil {
			err = fold.merge(sourceFold)
		}
	}
	return err
}

func combine(sources, targets []*slot) error {
	for index, source := range sources {
		if source.state == nil {
			continue
		}
		if targets[index].state == nil {
			if err := targets[index].open(source.state.call); err != nil {
				return err
			}
		}
		if err := targets[index].state.merge(source.state); err != nil {
			return err
		}
	}
	return nil
}

// finish validates the labels. It returns the counts, and options with one thread unless they are large.
func (s *state) finish() (query.GroupCounts, core.Options, error) {
	const minParallelEntryCount = 1 << 18
	group := query.GroupCounts{Counts: &s.counts}
	err := s.flush()
	s.buffered = core.Rows{}
	if !s.labels.IsValidPair() {
		err = fmt.Errorf("the labels %s are not one pair of classes: say which is positive, as in roc_auc(score, label = 1)",
			suggest.FormatList(s.labels.ListNames()))
	}
	var folds []*core.Counts
	for _, key := range slices.Sorted(maps.Keys(s.folds)) {
		folds = append(folds, &s.folds[key].counts)
		err = cmp.Or(err, s.folds[key].flush())
	}
	if folds != nil && err == nil {
		err = group.CombineFolds(folds)
		group.Counts.AddSkipped(s.counts.GetSkippedCount())
	}
	options := s.call.plan.GetOptions()
	options.Costs = s.getCosts()
	if group.Counts.GetEntryCount() < minParallelEntryCount {
		options.Threads = 1
	}
	return group, options, err
}

// publishResult adds the state's result to its scope, and returns the id.
func (s *state) publishResult() (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resultID == 0 {
		r, err := newResult(s)
		if err != nil {
			return 0, err
		}
		s.resultID = s.call.scope.add(r)
	}
	return s.resultID, nil
}
