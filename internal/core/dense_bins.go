package core

import (
	"math"
	"slices"
)

// maxDenseSlots limits a writer's denseBins to 8 MiB. It is a variable so that tests can lower it.
var maxDenseSlots = 1 << 21

// denseBins counts unweighted rows of all groups on a grid in one array, indexed by group and slot.
// That avoids partitioning the rows by group.
type denseBins struct {
	counts   []uint32
	rowCount int // bounds every counter, to prevent overflow
}

// canCountDensely reports whether addDensely accepts rows.
func (w *Writer) canCountDensely(rows *Rows) bool {
	grid := w.groups.storage.Grid
	isPlain := rows.Weights == nil && rows.Rival == nil && rows.Side == MainSide && len(rows.Labels) <= math.MaxInt32
	return grid != nil && isPlain && w.groupCount*grid.getSlotCount() <= maxDenseSlots
}

func (w *Writer) addDensely(ids []int32, rows *Rows) {
	if w.dense == nil || w.dense.rowCount > math.MaxInt32 {
		w.flushDenseBins()
		w.dense = new(denseBins)
	}
	grid := w.groups.storage.Grid
	dense := w.dense
	slotCount := grid.getSlotCount()
	dense.counts = append(dense.counts, make([]uint32, w.groupCount*slotCount-len(dense.counts))...)
	dense.rowCount += len(ids)
	grid.visitSlots(rows, func(start int, slots []int32) { incrementSlots(dense.counts, ids[start:], slots, slotCount) })
}

func incrementSlots(counts []uint32, ids, slots []int32, slotCount int) {
	ids = ids[:len(slots)]
	for i, slot := range slots {
		counts[int(ids[i])*slotCount+int(slot)]++
	}
}

// flushDenseBins moves the dense counters to the groups' counts.
func (w *Writer) flushDenseBins() {
	if w.dense == nil {
		return
	}
	slotCount := w.groups.storage.Grid.getSlotCount()
	for id := range len(w.dense.counts) / slotCount {
		groupSlots := w.dense.counts[id*slotCount:][:slotCount]
		if slices.Max(groupSlots) == 0 {
			continue
		}
		shard := w.lockShard(id)
		target := &shard.ensureCounts(id, w.groups.storage).bins
		target.allocate(slotCount, false)
		for slot, count := range groupSlots {
			target.counts[slot] += float64(count)
		}
		shard.Unlock()
	}
	w.dense = nil
}

// AddGrouped counts each row in the target of its id, which must be on this grid. The rows must have no
// weights and no rival.
func (g *Grid) AddGrouped(targets []*Counts, ids []int32, rows *Rows) {
	for _, counts := range targets {
		if counts.bins.counts == nil {
			counts.bins.allocate(g.getSlotCount(), false)
		}
	}
	g.visitSlots(rows, func(start int, slots []int32) {
		for i, id := range ids[start:][:len(slots)] {
			targets[id].bins.counts[slots[i]]++
		}
	})
}
