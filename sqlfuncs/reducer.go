package sqlfuncs

import (
	"math"
	"slices"
	"sync"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// reducer is an aggregate. It computes one metric or, if that is nil, the result of the call whose id is
// its first argument.
type reducer struct{ metric *core.Metric }

var defaultCall = sync.OnceValues(func() (*call, error) { return newCall(callArguments{Function: "score_summary"}) })

// getCall returns a row's call. Its validation keeps other queries from reaching the states of an unsafe host.
func (r *reducer) getCall(arguments []Vector, row int) (*call, error) {
	if r.metric != nil {
		return defaultCall()
	}
	return findObject[*call](arguments[0].getID(row))
}

func (r *reducer) readChunk(chunk *inputChunk, arguments []Vector, rowCount int, c *call) error {
	if r.metric != nil {
		return chunk.read(arguments, rowCount, c.plan, r.metric.Parameter)
	}
	return chunk.read(arguments[1:], rowCount, c.plan, "")
}

func (r *reducer) update(arguments []Vector, slots []*slot) error {
	if len(slots) == 0 {
		return nil
	}
	first, err := r.getCall(arguments, 0)
	if err != nil {
		return err
	}
	chunk := inputChunks.Get().(*inputChunk)
	defer inputChunks.Put(chunk)
	if err := r.readChunk(chunk, arguments, len(slots), first); err != nil {
		return err
	}
	isOneGroup := !slices.ContainsFunc(slots, func(s *slot) bool { return s != slots[0] })
	if isOneGroup {
		slots = slots[:1]
	}
	chunk.buffers.counts = kernel.Resize(chunk.buffers.counts, len(slots))
	counts := chunk.buffers.counts
	defer clear(counts)
	isOneGrid := first.plan.Grid != nil
	for row, s := range slots {
		if s.state == nil {
			if err := r.openSlot(s, arguments, row); err != nil {
				return err
			}
		}
		s.state.labels |= chunk.labels
		counts[row] = &s.state.counts
		isOneGrid = isOneGrid && s.state.counts.GetGrid() == first.plan.Grid
	}
	if isOneGroup {
		return wrapRowError(slots[0].state.addChunk(chunk))
	}
	if isOneGrid && chunk.isPlain(first) && chunk.Weights == nil {
		return wrapRowError(first.plan.Grid.AddGrouped(counts, chunk.Rows))
	}
	for row, s := range slots {
		if err := s.state.addRow(chunk, row); err != nil {
			return wrapRowError(err)
		}
	}
	return nil
}

func (r *reducer) openSlot(s *slot, arguments []Vector, row int) error {
	c, err := r.getCall(arguments, row)
	if err != nil {
		return err
	}
	return s.open(c)
}

// finalize runs in parallel, because DuckDB finishes up to 2,048 groups on one thread.
func (r *reducer) finalize(slots []*slot, out Vector, offset int) error {
	out = out.sliceFrom(offset)
	if r.metric != nil {
		return r.fillMetric(out, len(slots), func(row int) (float64, error) { return slots[row].state.computeMetric(r.metric) })
	}
	ids := out.GetValues[uint64](len(slots))
	for row, s := range slots {
		if s.state == nil {
			out.SetNull(row)
		}
	}
	return wrapRowError(parallel.RunTasks(0, len(slots), func(_, row int) (err error) {
		if slots[row].state != nil {
			ids[row], err = slots[row].state.publishResult()
		}
		return err
	}))
}

func (r *reducer) fillMetric(out Vector, rowCount int, compute func(row int) (float64, error)) error {
	values := out.GetValues[float64](rowCount)
	err := parallel.RunTasks(0, rowCount, func(_, row int) (err error) {
		values[row], err = compute(row)
		return err
	})
	out.setNaNsToNull(rowCount)
	return wrapRowError(err)
}

// reduceLists is a metric as a scalar function of lists of rows, for hosts whose C aggregates are unsafe.
func (r *reducer) reduceLists(arguments []Vector, rowCount int, out Vector) error {
	lists := arguments[0]
	if lists.id != typeList || lists.getListElements().id != typeStruct {
		return errInternalFunction
	}
	members := lists.getListElements().getStructFields()
	c, err := defaultCall()
	if len(members) < requiredArgumentCount || err != nil {
		return errInternalFunction
	}
	return r.fillMetric(out, rowCount, func(row int) (float64, error) {
		if lists.isNull(row) {
			return math.NaN(), nil
		}
		s, err := newState(c)
		if err != nil {
			return 0, err
		}
		defer s.release()
		if err := r.addList(s, members, lists.GetValues[listEntry](rowCount)[row]); err != nil {
			return 0, err
		}
		return s.computeMetric(r.metric)
	})
}

func (r *reducer) addList(s *state, members []Vector, list listEntry) error {
	const batchLength = 4096
	chunk := inputChunks.Get().(*inputChunk)
	defer inputChunks.Put(chunk)
	batch := slices.Clone(members)
	for start := 0; start < int(list.length); start += batchLength {
		for index, member := range members {
			batch[index] = member.sliceFrom(int(list.offset) + start)
		}
		if err := r.readChunk(chunk, batch, min(batchLength, int(list.length)-start), s.call); err != nil {
			return err
		}
		s.labels |= chunk.labels
		if err := s.addChunk(chunk); err != nil {
			return err
		}
	}
	return nil
}
