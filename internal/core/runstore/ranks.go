package runstore

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// MinRankedLength is the shortest range for which ranking repays its set-up. Tests lower it.
var MinRankedLength = 2048

// isPlain reports whether a run is in memory, and has one row for each key.
func (r *run[K]) isPlain() bool { return r.spilled == nil && r.payload == nil }

// getRankedRangeCount returns the number of ranges whose positives fit the cache, for [Range.RankNegatives].
func (s *RunSet[K]) getRankedRangeCount() int {
	const sampleSize, minRangeCount, positivesPerRange = 2048, 8, 4096
	if slices.ContainsFunc(s.runs, func(r run[K]) bool { return !r.isPlain() }) {
		return s.entryCount
	}
	positiveCount := kernel.CountOdd(sampleKeys(s.runs, s.entryCount, sampleSize)) * (s.entryCount / sampleSize)
	return max(minRangeCount, positiveCount/positivesPerRange, s.entryCount/(32*TargetRangeLength))
}

// RankNegatives sorts only the range's positives, and counts all its keys by their rank among those. It
// returns nil if the range needs a full sort, or if that is faster. Without positives, one key is the pivot.
func (r *Range[K]) RankNegatives(buffers *sortBuffers[K]) (positives []K, counter *kernel.RankCounter[K]) {
	totals := r.GetTotals()
	length := totals.Positives + totals.Negatives
	hasOtherRuns := slices.ContainsFunc(r.segments, func(part runSegment) bool { return !r.runSet.runs[part.run].isPlain() })
	if hasOtherRuns || r.isSingleScore || length < float64(MinRankedLength) || totals.Positives > length*kernel.GetMaxPivotFraction[K]() {
		return nil, nil
	}
	buffers.keys = kernel.Resize(buffers.keys, int(totals.Positives)+1)
	positives = buffers.keys[:0]
	for _, part := range r.segments {
		positives = kernel.AppendOdd(positives, r.getKeys(part), 50*totals.Positives < length)
	}
	buffers.sort(positives, nil)
	if len(positives) == 0 {
		buffers.ranks.Reset(r.getKeys(r.segments[0])[:1])
	} else {
		buffers.ranks.Reset(positives)
	}
	for _, part := range r.segments {
		buffers.ranks.Add(r.getKeys(part))
	}
	return positives, &buffers.ranks
}
