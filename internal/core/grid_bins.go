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

type gridScratch struct {
	slots      [encodeBatchLength]int32
	histograms [maxHistogramSlots][4]uint32
}

const maxHistogramSlots = 1024

var gridScratches = sync.Pool{New: func() any { return new(gridScratch) }}

// getSlotCount returns the number of counters for one group: one for each interval and label.
func (g *Grid) getSlotCount() int { return 2 * (len(g.thresholds) + 1) }

// locateRows writes the counter index of len(slots) rows, from the row start.
func (g *Grid) locateRows(slots []int32, rows *Rows, start int) {
	locator := g.locators[rows.GetScoreType()]()
	end := start + len(slots)
	if rows.Scores32 != nil {
		kernel.LocateBins(locator, slots, rows.Scores32[start:end], rows.Labels[start:end])
	} else {
		kernel.LocateBins(locator, slots, rows.Scores[start:end], rows.Labels[start:end])
	}
}

func (g *Grid) countRows(b *bins, rows *Rows) {
	size := g.getSlotCount()
	b.allocate(size, rows.Weights != nil)
	scratch := gridScratches.Get().(*gridScratch)
	defer gridScratches.Put(scratch)

	// Four counters for each slot avoid store-to-load dependencies between consecutive rows of one bin.
	isLongBatch := len(rows.Labels) >= 8*size && len(rows.Labels) <= math.MaxInt32
	useHistograms := rows.Weights == nil && size <= maxHistogramSlots && isLongBatch
	for start := 0; start < len(rows.Labels); start += encodeBatchLength {
		end := min(start+encodeBatchLength, len(rows.Labels))
		slots := scratch.slots[:end-start]
		g.locateRows(slots, rows, start)
		if rows.Weights != nil {
			for i, slot := range slots {
				b.add(int(slot), rows.Weights[start+i])
			}
			continue
		}
		for histograms := &scratch.histograms; useHistograms && len(slots) >= 4; slots = slots[4:] {
			histograms[slots[0]&(maxHistogramSlots-1)][0]++
			histograms[slots[1]&(maxHistogramSlots-1)][1]++
			histograms[slots[2]&(maxHistogramSlots-1)][2]++
			histograms[slots[3]&(maxHistogramSlots-1)][3]++
		}
		for _, slot := range slots {
			b.counts[slot]++
		}
	}
	if useHistograms {
		for slot, t := range scratch.histograms[:size] {
			b.counts[slot] += float64(t[0] + t[1] + t[2] + t[3])
		}
		clear(scratch.histograms[:size])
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
