package core

import (
	"math"
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// bins holds the negative and then the positive count of each interval between thresholds.
type bins struct {
	counts        []float64
	compensations []float64 // rounding errors of weighted sums
}

func (b *bins) allocate(size int, weighted bool) {
	if b.counts == nil {
		b.counts = make([]float64, size)
	}
	if weighted && b.compensations == nil {
		b.compensations = make([]float64, size)
	}
}

func (b *bins) add(index int, weight float64) {
	sum := Sum{Total: b.counts[index], Compensation: b.compensations[index]}
	sum.Add(weight)
	b.counts[index] = sum.Total
	b.compensations[index] = sum.Compensation
}

func (b *bins) getValue(index int) float64 {
	switch {
	case b.counts == nil:
		return 0
	case b.compensations == nil:
		return b.counts[index]
	}
	return b.counts[index] + b.compensations[index]
}

func (b *bins) getTotals(bin int) Totals {
	return Totals{Positives: b.getValue(2*bin + 1), Negatives: b.getValue(2 * bin)}
}

func (b *bins) merge(other *bins) {
	for index := range other.counts {
		b.allocate(len(other.counts), other.compensations != nil)
		if b.compensations == nil {
			b.counts[index] += other.counts[index]
		} else {
			b.add(index, other.getValue(index))
		}
	}
}

// histograms has four counters for each slot, to avoid store-to-load dependencies between consecutive rows of one bin.
type histograms [maxHistogramSlots][4]uint32

const maxHistogramSlots = 1024

var (
	histogramPool = sync.Pool{New: func() any { return new(histograms) }}
	slotBuffers   = sync.Pool{New: func() any { return new([encodeBatchLength]int32) }}
)

// getSlotCount returns the number of counters for one group: one for each interval and label.
func (g *Grid) getSlotCount() int { return 2 * (len(g.thresholds) + 1) }

// visitSlots passes the counter index of each row, in batches that fit the L1 cache. All counting on a grid uses it.
func (g *Grid) visitSlots(rows *Rows, visit func(start int, slots []int32)) {
	locator := g.locators[rows.GetScoreType()]()
	buffer := slotBuffers.Get().(*[encodeBatchLength]int32)
	defer slotBuffers.Put(buffer)
	for start := 0; start < len(rows.Labels); start += encodeBatchLength {
		end := min(start+encodeBatchLength, len(rows.Labels))
		slots := buffer[:end-start]
		if rows.Scores32 != nil {
			kernel.LocateBins(locator, slots, rows.Scores32[start:end], rows.Labels[start:end])
		} else {
			kernel.LocateBins(locator, slots, rows.Scores[start:end], rows.Labels[start:end])
		}
		visit(start, slots)
	}
}

func (g *Grid) countRows(b *bins, rows *Rows) {
	size := g.getSlotCount()
	b.allocate(size, rows.Weights != nil)
	if isLong := len(rows.Labels) >= 8*size && len(rows.Labels) <= math.MaxInt32; isLong && rows.Weights == nil && size <= maxHistogramSlots {
		g.countInHistograms(b, rows)
		return
	}
	g.visitSlots(rows, func(start int, slots []int32) {
		if rows.Weights != nil {
			for i, slot := range slots {
				b.add(int(slot), rows.Weights[start+i])
			}
			return
		}
		for _, slot := range slots {
			b.counts[slot]++
		}
	})
}

func (g *Grid) countInHistograms(b *bins, rows *Rows) {
	counters := histogramPool.Get().(*histograms)
	defer histogramPool.Put(counters)
	g.visitSlots(rows, func(_ int, slots []int32) { counters.increment(slots) })
	for slot, lanes := range counters[:len(b.counts)] {
		b.counts[slot] += float64(lanes[0] + lanes[1] + lanes[2] + lanes[3])
	}
	clear(counters[:len(b.counts)])
}

func (h *histograms) increment(slots []int32) {
	for ; len(slots) >= 4; slots = slots[4:] {
		h[slots[0]&(maxHistogramSlots-1)][0]++
		h[slots[1]&(maxHistogramSlots-1)][1]++
		h[slots[2]&(maxHistogramSlots-1)][2]++
		h[slots[3]&(maxHistogramSlots-1)][3]++
	}
	for _, slot := range slots {
		h[slot][0]++
	}
}

// GetBinRows returns the counts on a grid as rows: one score for each interval between thresholds.
// Counted as float64 on the same grid, or on part of it, they give the same results.
func (c *Counts) GetBinRows() (scores, positives, negatives []float64) {
	g := c.storage.Grid
	scores = append([]float64{math.Inf(-1)}, g.thresholds...)
	if g.rule == GT {
		scores = append(scores[1:], math.Inf(1))
	}
	for bin := range scores {
		totals := c.bins.getTotals(bin)
		positives = append(positives, totals.Positives)
		negatives = append(negatives, totals.Negatives)
	}
	return scores, positives, negatives
}

// gridRange is a range of a grid's thresholds, each with the bin above it.
type gridRange struct {
	counts     *Counts
	start, end int
}

func (c *Counts) listGridRanges() (ranges []scoreRange) {
	n := len(c.storage.Grid.thresholds)
	for start := 0; start < n; start += blockLength {
		ranges = append(ranges, gridRange{counts: c, start: start, end: min(start+blockLength, n)})
	}
	return ranges
}

func (r gridRange) getLowerBound() float64 { return r.counts.storage.Grid.thresholds[r.start] }

func (r gridRange) GetTotals() Totals {
	var sums ClassSums
	for i := r.start; i < r.end; i++ {
		sums.Add(r.counts.bins.getTotals(i + 1))
	}
	return sums.GetTotals()
}

func (r gridRange) visitBlocks(position *rangePosition, visit func(*Block) error) error {
	buffers := blockBufferPool.Get().(*blockBuffers)
	defer blockBufferPool.Put(buffers)
	b := buffers.allocateBlock(position.cursor, blockLength)
	b.truncate(copy(b.Scores, r.counts.storage.Grid.thresholds[r.start:r.end]))
	for i := range b.Scores {
		totals := r.counts.bins.getTotals(r.start + i + 1)
		b.Positives[i] = totals.Positives
		b.Negatives[i] = totals.Negatives
	}
	b.accumulateCounts(position.below, position.above)
	return visit(b)
}
