package core

import (
	"math"

	"github.com/thresher-sql/thresher/internal/core/runstore"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// rangePosition holds the class totals below and above one range of a cursor.
type rangePosition struct {
	cursor       *Cursor
	below, above Totals
}

// signedRange is the scoreRange of exact counts: a range of keys, and the sign that the keys omit.
type signedRange[K kernel.Key] struct {
	*runstore.Range[K]
	sign sign
}

func (r signedRange[K]) getLowerBound() float64 {
	bound := kernel.DecodeScore(r.LowerBound, kernel.GetScoreMask[K](r.sign == negativeSign))
	if math.IsNaN(bound) { // the keys below that of -Inf
		return math.Inf(-1)
	}
	return bound
}

func (r signedRange[K]) visitBlocks(position *rangePosition, visit func(*Block) error) error {
	sortSpace := runstore.AcquireSortBuffers[K]()
	defer sortSpace.Release()
	buffers := blockBufferPool.Get().(*blockBuffers)
	defer blockBufferPool.Put(buffers)
	mask := kernel.GetScoreMask[K](r.sign == negativeSign)
	if position.cursor.mergesNegatives {
		if positives, ranks := r.RankNegatives(sortSpace); ranks != nil {
			return visitRankedBlocks(positives, ranks, mask, buffers, position, visit)
		}
	}
	keys, values, err := r.LoadSorted(sortSpace)
	if err != nil {
		return err
	}
	buffers.ends = buffers.ends[:0]
	for end := 0; end < len(keys); {
		for end = min(end+blockLength, len(keys)); end < len(keys) && keys[end]|1 == keys[end-1]|1; {
			end++
		}
		buffers.ends = append(buffers.ends, end)
	}
	weights := r.GetWeights(values)
	if weights == nil && !position.cursor.params.weighted {
		return visitUnweightedBlocks(keys, mask, buffers, position, visit)
	}
	return visitWeightedBlocks(keys, weights, mask, buffers, position, visit)
}

// visitUnweightedBlocks is the fast path: integer counts can be subtracted exactly.
func visitUnweightedBlocks[K kernel.Key](keys []K, mask K, buffers *blockBuffers, position *rangePosition, visit func(*Block) error) error {
	below := position.below
	start := 0
	for _, end := range buffers.ends {
		b := buffers.allocateBlock(position.cursor, blockLength)
		n := kernel.CountDistinctScores(b.Scores, b.fn, b.tn, keys[start:end], mask, below.Positives, below.Negatives)
		below = b.deriveFromCumulative(n)
		start = end
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// visitRankedBlocks has an entry for each score of a positive row, and one for the negatives between two such scores.
func visitRankedBlocks[K kernel.Key](
	positives []K, ranks *kernel.RankCounter[K], mask K, buffers *blockBuffers, position *rangePosition, visit func(*Block) error,
) error {
	positiveCount := int(position.below.Positives)
	rowCount := positiveCount + int(position.below.Negatives)
	lastPivot := len(ranks.Pivots) - 2
	for slot := 0; slot < len(ranks.Counts); {
		b := buffers.allocateBlock(position.cursor, blockLength)
		n := 0
		for end := min(slot+blockLength, len(ranks.Counts)); slot < end; slot++ {
			pivot := ranks.Pivots[min(slot/2, lastPivot)]
			b.Scores[n] = kernel.DecodeScore(pivot, mask)
			b.fn[n] = float64(positiveCount)
			b.tn[n] = float64(rowCount - positiveCount)
			for slot%2 == 1 && len(positives) > 0 && positives[0] == pivot|1 {
				positives = positives[1:]
				positiveCount++
			}
			rowCount += int(ranks.Counts[slot])
			n += kernel.ToInt(ranks.Counts[slot] > 0)
		}
		if n == 0 {
			continue
		}
		b.fn[n] = float64(positiveCount)
		b.tn[n] = float64(rowCount - positiveCount)
		b.deriveFromCumulative(n)
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

func visitWeightedBlocks[K kernel.Key](
	keys []K, weights []float64, mask K, buffers *blockBuffers, position *rangePosition, visit func(*Block) error,
) error {
	var below, above ClassSums
	below.Add(position.below)
	above.Add(position.above)
	ends := buffers.ends
	buffers.above = kernel.Resize(buffers.above, 2*len(ends))
	aboveBlock := buffers.above[:len(ends)]
	inBlock := buffers.above[len(ends):]
	for i := len(ends) - 1; i >= 0; i-- {
		start := 0
		if i > 0 {
			start = ends[i-1]
		}
		aboveBlock[i] = above.GetTotals()
		inBlock[i] = runstore.SumByClass(keys[start:ends[i]], kernel.SliceColumn(weights, start, ends[i]))
		above.Add(inBlock[i])
	}
	start := 0
	for i, end := range ends {
		b := buffers.allocateBlock(position.cursor, blockLength)
		clear(b.Positives)
		clear(b.Negatives)
		n := -1
		previous := ^keys[start]
		for j, key := range keys[start:end] {
			n += kernel.ToInt(key|1 != previous|1)
			weight := 1.0
			if weights != nil {
				weight = weights[start+j]
			}
			positive := weight * float64(key&1)
			b.Scores[n] = kernel.DecodeScore(key, mask)
			previous = key
			b.Positives[n] += positive
			b.Negatives[n] += weight - positive
		}
		b.truncate(n + 1)
		b.accumulateCounts(below.GetTotals(), aboveBlock[i])
		below.Add(inBlock[i])
		start = end
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}
