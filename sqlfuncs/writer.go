package sqlfuncs

import (
	"math"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// chunkWriter passes chunks through the appender of a call, and receives the rows for their states. It
// implements [query.RowWriter] for one goroutine.
type chunkWriter struct {
	inputChunk
	call     *call
	appender *query.Appender
	// owners has each row's state, or one for all rows. targets has the same or their folds, and nil for a dropped row.
	owners, targets []*state
	ids             []int32
	counts          []*core.Counts
}

// acquireWriter returns a writer, which the caller releases.
func (c *call) acquireWriter() *chunkWriter {
	if w, isReused := c.writers.Get().(*chunkWriter); isReused {
		return w
	}
	w := &chunkWriter{call: c}
	w.appender = c.plan.NewAppender(w)
	return w
}

func (w *chunkWriter) release() {
	clear(w.owners)
	clear(w.targets)
	clear(w.counts)
	w.call.writers.Put(w)
}

// writeChunk takes the arguments from the score on. The caller has set the owners.
func (w *chunkWriter) writeChunk(arguments []Vector, rowCount int, parameterName string) error {
	side := w.call.findSide(arguments)
	w.appender.IsReference = side == referenceSide
	if w.call.IsSaved[side] {
		return w.writeSavedCounts(arguments, rowCount)
	} else if err := w.read(arguments, rowCount, w.call.layout, parameterName); err != nil {
		return err
	}
	if w.call.layout.HasReference && isFloatSide(arguments) {
		w.narrowScores()
	}
	for _, s := range w.owners {
		s.labels |= w.labels
	}
	for row, value := range w.parameters {
		if err := w.getOwner(row).setParameter(value); err != nil {
			return err
		}
	}
	keys, err := w.selectTargets()
	if err == nil && w.hasCosts {
		err = w.separateConstantCosts()
	}
	if err != nil {
		return err
	}
	batch := w.toBatch()
	batch.Keys = keys
	if w.call.layout.HasReference {
		batch.Labels = nil
	}
	return w.appender.Add(batch)
}

func (w *chunkWriter) getOwner(row int) *state { return w.owners[min(row, len(w.owners)-1)] }

// selectTargets returns the keys of a batch: each row's index among the targets, or none if there is only one.
func (w *chunkWriter) selectTargets() (keys [][]int32, err error) {
	w.targets = append(w.targets[:0], w.owners...)
	if w.folds != nil || w.isKept != nil {
		w.targets = kernel.Resize(w.targets, w.rowCount)
		for row := 0; row < w.rowCount && err == nil; row++ {
			w.targets[row] = w.getOwner(row)
			if w.isKept != nil && !w.isKept[row] {
				w.targets[row] = nil
			} else if w.folds != nil {
				w.targets[row], err = w.targets[row].getFold(w.folds[row])
			}
		}
	} else if len(w.targets) == 1 {
		return nil, nil
	}
	for len(w.ids) < w.rowCount {
		w.ids = append(w.ids, int32(len(w.ids)))
	}
	return [][]int32{w.ids[:w.rowCount]}, err
}

func (w *chunkWriter) AddSkipped(id int, rowCount int64) { w.getOwner(id).counts.AddSkipped(rowCount) }

func (w *chunkWriter) MarkUnlabeledUnknown(id int) {
	w.getOwner(id).counts.AddOuterUnlabeled(math.NaN(), math.NaN())
}

func (w *chunkWriter) Add(ids []int32, rows core.Rows) error {
	isOneType := !w.call.hasWidenedScores
	if ids == nil && isOneType && len(rows.Labels) >= bufferLength {
		return w.targets[0].counts.Add(rows)
	} else if err := rows.Validate(); err != nil {
		return err
	}
	if isPlain := rows.Weights == nil && rows.Side == core.MainSide; ids != nil && isOneType && isPlain && w.listGridCounts() {
		w.call.plan.GetGrid().AddGrouped(w.counts, ids, &rows)
		return nil
	}
	for row := range rows.Labels {
		target := w.targets[0]
		if ids != nil {
			target = w.targets[ids[row]]
		}
		if target == nil {
			continue
		} else if err := target.bufferRow(&rows, row); err != nil {
			return err
		}
	}
	return nil
}

// listGridCounts returns false unless all targets count on the call's grid.
func (w *chunkWriter) listGridCounts() bool {
	grid := w.call.plan.GetGrid()
	w.counts = kernel.Resize(w.counts, len(w.targets))
	for index, target := range w.targets {
		if grid == nil || target == nil || target.counts.GetGrid() != grid {
			return false
		}
		w.counts[index] = &target.counts
	}
	return true
}
