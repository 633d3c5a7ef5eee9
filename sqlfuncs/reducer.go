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

func (r *reducer) update(arguments []Vector, slots []*slot) error {
	for len(slots) > 0 {
		c, err := r.getCall(arguments, 0)
		if err != nil {
			return err
		}
		length := len(slots)
		if c.layout.HasReference {
			length = c.measureSide(arguments[1:], length)
		}
		if err := r.updateRun(c, arguments, slots[:length]); err != nil {
			return err
		}
		for index := range arguments {
			arguments[index] = arguments[index].sliceFrom(length)
		}
		slots = slots[length:]
	}
	return nil
}

// updateRun takes rows of one input.
func (r *reducer) updateRun(c *call, arguments []Vector, slots []*slot) error {
	w := c.acquireWriter()
	defer w.release()
	rowCount := len(slots)
	if !slices.ContainsFunc(slots, func(s *slot) bool { return s != slots[0] }) {
		slots = slots[:1]
	}
	w.owners = kernel.Resize(w.owners, len(slots))
	for row, s := range slots {
		if s.state == nil {
			if err := r.openSlot(s, arguments, row); err != nil {
				return err
			}
		}
		w.owners[row] = s.state
	}
	if r.metric != nil {
		return w.writeChunk(arguments, rowCount, r.metric.Parameter)
	}
	return w.writeChunk(arguments[1:], rowCount, "")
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
	return parallel.RunTasks(0, len(slots), func(_, row int) (err error) {
		if slots[row].state != nil {
			ids[row], err = slots[row].state.publishResult()
		}
		return err
	})
}

func (r *reducer) fillMetric(out Vector, rowCount int, compute func(row int) (float64, error)) error {
	values := out.GetValues[float64](rowCount)
	err := parallel.RunTasks(0, rowCount, func(_, row int) (err error) {
		values[row], err = compute(row)
		return err
	})
	out.setNaNsToNull(rowCount)
	return err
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
	w := s.call.acquireWriter()
	defer w.release()
	w.owners = append(w.owners[:0], s)
	batch := slices.Clone(members)
	for start := 0; start < int(list.length); start += batchLength {
		for index, member := range members {
			batch[index] = member.sliceFrom(int(list.offset) + start)
		}
		if err := w.writeChunk(batch, min(batchLength, int(list.length)-start), r.metric.Parameter); err != nil {
			return err
		}
	}
	return nil
}
