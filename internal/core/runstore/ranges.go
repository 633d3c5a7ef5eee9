package runstore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// runSegment is the part of one run that lies in a range.
type runSegment struct{ run, start, end int32 }

// Range is the entries of a run set between two key bounds.
type Range[K kernel.Key] struct {
	runSet   *RunSet[K]
	segments []runSegment
	sums     ClassSums

	// LowerBound is a key of a negative row that no key of the range is below, and all earlier keys are.
	LowerBound    K
	isSingleScore bool // the range holds only the score of LowerBound
}

// GetTotals returns the class totals of the range.
func (r *Range[K]) GetTotals() Totals { return r.sums.GetTotals() }

// getKeys returns the keys of a segment that is in memory.
func (r *Range[K]) getKeys(part runSegment) []K {
	return r.runSet.runs[part.run].keys[part.start:part.end]
}

// orderSegments lets the segments of presorted input concatenate to a sorted range.
func (r *Range[K]) orderSegments() {
	isSpilled := func(part runSegment) bool { return r.runSet.runs[part.run].spilled != nil }
	if len(r.segments) <= 8 && !slices.ContainsFunc(r.segments, isSpilled) {
		slices.SortFunc(r.segments, func(a, b runSegment) int { return cmp.Compare(r.getKeys(a)[0], r.getKeys(b)[0]) })
	}
}

// TargetRangeLength is the number of entries that can be sorted within the L2 cache.
var TargetRangeLength = 48 << 10

// SplitIntoRanges range-partitions the entries into ranges of similar length, at bounds taken from a
// sample. If isForRanking is true, the ranges are sized for [Range.RankNegatives].
func (s *RunSet[K]) SplitIntoRanges(threads int, isForRanking bool) ([]Range[K], error) {
	s.flushFrequentKeys()
	bounds := s.chooseBounds(isForRanking)
	ranges := make([]Range[K], len(bounds)+1)
	for i := range ranges {
		ranges[i].runSet = s
		ranges[i].LowerBound = kernel.GetMinKey[K]()
		if i > 0 {
			ranges[i].LowerBound = bounds[i-1]
			ranges[i].isSingleScore = i < len(bounds) && bounds[i] == bounds[i-1]+2 && !s.hasRivalScores
		}
	}
	if len(bounds) == 0 { // typical of many small groups, so this path allocates little
		for i := range s.runs {
			if err := s.splitRun(i, nil, ranges); err != nil {
				return nil, err
			}
		}
		return ranges[:min(1, len(ranges[0].segments))], nil
	}
	workerRanges := make([][]Range[K], parallel.GetWorkerCount(threads, len(s.runs)))
	workerRanges[0] = ranges
	err := parallel.RunTasks(threads, len(s.runs), func(worker, i int) error {
		if workerRanges[worker] == nil {
			workerRanges[worker] = make([]Range[K], len(ranges))
		}
		return s.splitRun(i, bounds, workerRanges[worker])
	})
	for _, partial := range workerRanges[1:] {
		for i := range partial {
			ranges[i].segments = append(ranges[i].segments, partial[i].segments...)
			ranges[i].sums.Add(partial[i].GetTotals())
		}
	}
	for i := range ranges {
		ranges[i].orderSegments()
	}
	return slices.DeleteFunc(ranges, func(r Range[K]) bool { return r.segments == nil }), err
}

func (s *RunSet[K]) chooseBounds(isForRanking bool) (bounds []K) {
	// Beyond 512 ranges the segments of a run become too short, so the ranges grow, up to 8 times the
	// target.
	ranges := max(min(s.entryCount/TargetRangeLength, 512), s.entryCount/(8*TargetRangeLength))
	if ranges < 2 {
		return nil
	}
	if isForRanking {
		ranges = min(ranges, s.getRankedRangeCount())
	}
	const oversampling = 32
	alignmentBits := max(1, kernel.PairPositionBits*kernel.ToInt(kernel.Is64Bit[K]()))
	sample := sampleKeys(s.runs, s.entryCount, ranges*oversampling)
	for i := oversampling; i < len(sample); i += oversampling {
		bound := sample[i] &^ 1 // both classes of a score stay together
		last := len(bounds) - 1
		if aligned := bound >> alignmentBits << alignmentBits; aligned > sample[i-oversampling/2] && (last < 0 || aligned > bounds[last]) {
			bounds = append(bounds, aligned)
		} else if last < 0 || bound > bounds[last] {
			bounds = append(bounds, bound)
		} else if bound == bounds[last] {
			bounds = append(bounds, bound+2) // a very frequent score gets its own range
		}
	}
	return bounds
}

// sampleKeys returns about size of the runs' keys, sorted.
func sampleKeys[K kernel.Key](runs []run[K], entries, size int) []K {
	random := rand.NewPCG(uint64(entries), 1)
	sample := make([]K, 0, 2*size)
	visitedCount := 0
	for i := range runs {
		from := runs[i].keys
		if runs[i].spilled != nil {
			from = runs[i].spilled.sample
		}
		for visitedCount += runs[i].getLength(); len(sample) < visitedCount*size/entries; {
			sample = append(sample, from[random.Uint64()>>32*uint64(len(from))>>32])
		}
	}
	kernel.Sort(sample, sample[size:2*size])
	return sample
}

func (s *RunSet[K]) splitRun(index int, bounds []K, ranges []Range[K]) error {
	r := &s.runs[index]
	buffers := AcquireSortBuffers[K]()
	defer buffers.Release()
	keys, payload, err := r.loadEntries(buffers)
	if err != nil || len(keys) == 0 {
		return err
	}
	first := 0
	var ends []int
	if len(bounds) > 0 && !r.sorted {
		ends = make([]int, len(bounds), len(bounds)+1)
	}
	switch {
	case len(bounds) == 0:
	case !r.sorted && payload != nil && buffers.pairs.PartitionByBounds(keys, payload, bounds, ends):
	case r.sorted || payload != nil || orderIfMonotonic(keys):
		if !r.sorted && payload != nil { // it may still be appended to, so it is not marked as sorted
			buffers.sort(keys, payload)
		}
		ends = ends[:0]
		first, _ = slices.BinarySearch(bounds, keys[0]|1)
		for i := first; i < len(bounds) && bounds[i] <= keys[len(keys)-1]; i++ {
			end, _ := slices.BinarySearch(keys, bounds[i])
			ends = append(ends, end)
		}
	default:
		buffers.scratch = kernel.Resize(buffers.scratch, len(keys))
		kernel.PartitionByBounds(keys, buffers.scratch, bounds, ends)
	}
	start := 0
	for i := range len(ends) + 1 {
		end := len(keys)
		if i < len(ends) {
			end = ends[i]
		}
		if to := &ranges[first+i]; end > start {
			to.segments = append(to.segments, runSegment{run: int32(index), start: int32(start), end: int32(end)})
			to.sums.Add(SumByClass(keys[start:end], s.getWeights(kernel.SliceColumn(payload, start, end))))
		}
		start = end
	}
	return nil
}

// orderIfMonotonic reports whether the scores ascend, after reversing them if they descend.
func orderIfMonotonic[K kernel.Key](keys []K) bool {
	if keys[0] > keys[len(keys)-1] && keys[0] > keys[len(keys)/2] &&
		slices.IsSortedFunc(keys, func(a, b K) int { return cmp.Compare(b|1, a|1) }) {
		slices.Reverse(keys)
		return true
	}
	for i := 1; i < len(keys); i++ {
		if keys[i]|1 < keys[i-1] {
			return false
		}
	}
	return true
}

func (s *RunSet[K]) getWeights(payload []float64) []float64 {
	if s.hasRivalScores {
		return nil
	}
	return payload
}

// SumByClass sums the weights by each key's label bit. Nil weights are all 1.
func SumByClass[K kernel.Key](keys []K, weights []float64) Totals {
	if weights == nil {
		positives := kernel.CountOdd(keys)
		return Totals{Positives: float64(positives), Negatives: float64(len(keys) - positives)}
	}
	var sums ClassSums
	// Plain sums of this many terms stay well within the tolerance.
	for start := 0; start < len(keys); start += 256 {
		var part Totals
		for i, key := range keys[start:min(start+256, len(keys))] {
			positive := weights[start+i] * float64(key&1)
			part.Positives += positive
			part.Negatives += weights[start+i] - positive
		}
		sums.Add(part)
	}
	return sums.GetTotals()
}

// LoadSorted gathers and sorts the range in buffers. If there are weights, the keys are distinct.
func (r *Range[K]) LoadSorted(buffers *sortBuffers[K]) (keys []K, payload []float64, err error) {
	if r.isSingleScore {
		for label, sum := range r.sums {
			if sum.GetValue() != 0 || label == 1 && keys == nil { // costs can cancel
				keys = append(keys, r.LowerBound|K(label))
				payload = append(payload, sum.GetValue())
			}
		}
		return keys, payload, nil
	}
	var sizes [2]int
	for _, part := range r.segments {
		sizes[kernel.ToInt(r.runSet.runs[part.run].hasPayload())] += int(part.end - part.start)
	}
	buffers.keys = kernel.Resize(buffers.keys, sizes[0]+sizes[1])
	keys, _, err = r.gatherSegments(buffers.keys[:0], nil)
	if err != nil {
		return nil, nil, err
	}
	buffers.sort(keys, nil)
	if sizes[1] == 0 {
		return keys, nil, nil
	}
	keys, payload, err = r.gatherSegments(mergeDuplicates(keys, nil, buffers.getPayloadBuffer(len(buffers.keys))))
	if err != nil {
		return nil, nil, err
	}
	buffers.sort(keys, payload)
	if r.runSet.hasRivalScores {
		return keys, payload, nil
	}
	keys, payload = mergeDuplicates(keys, payload, payload)
	return keys, payload, nil
}

// gatherSegments appends the segments that have a payload or, if payload is nil, the segments that have
// none.
func (r *Range[K]) gatherSegments(keys []K, payload []float64) ([]K, []float64, error) {
	for _, part := range r.segments {
		from := &r.runSet.runs[part.run]
		if from.hasPayload() != (payload != nil) {
			continue
		}
		index := len(keys)
		end := len(keys) + int(part.end-part.start)
		keys = keys[:end]
		payload = kernel.SliceColumn(payload, 0, end)
		if from.spilled == nil {
			copy(keys[index:], from.keys[part.start:])
			copy(kernel.SliceColumn(payload, index, end), kernel.SliceColumn(from.payload, int(part.start), int(part.end)))
		} else if err := from.spilled.readEntries(int(part.start), keys[index:], kernel.SliceColumn(payload, index, end)); err != nil {
			return nil, nil, err
		}
	}
	return keys, payload, nil
}

// mergeDuplicates keeps one copy of each sorted key, in place, and writes its total weight to sums.
func mergeDuplicates[K kernel.Key](keys []K, weights, sums []float64) ([]K, []float64) {
	kept := 0
	for start, end := 0, 0; start < len(keys); start = end {
		key := keys[start]
		for end++; end < len(keys) && keys[end] == key; {
			end++
		}
		switch {
		case weights == nil:
			sums[kept] = float64(end - start)
		case end == start+1:
			sums[kept] = weights[start]
		default:
			var sum Sum
			for _, weight := range weights[start:end] {
				sum.Add(weight)
			}
			sums[kept] = sum.GetValue()
		}
		keys[kept] = key
		kept++
	}
	return keys[:kept], sums[:kept]
}

// compactToRun returns the range as one sorted run, with counts in place of ties where that is smaller.
func (r *Range[K]) compactToRun(buffers *sortBuffers[K], spillFile SpillFile) (run[K], error) {
	keys, payload, err := r.LoadSorted(buffers)
	if err != nil {
		return run[K]{}, err
	}
	if payload == nil {
		distinct := 1
		for i := 1; i < len(keys); i++ {
			distinct += kernel.ToInt(keys[i] != keys[i-1])
		}
		if 3*distinct < len(keys) {
			keys, payload = mergeDuplicates(keys, nil, buffers.getPayloadBuffer(distinct))
		}
	}
	if spillFile != nil {
		return spillRun(spillFile, keys, payload)
	}
	return run[K]{keys: slices.Clone(keys), payload: slices.Clone(payload), sorted: true}, nil
}

// GetWeights returns payload if it holds weights, and nil if it holds rival scores.
func (r *Range[K]) GetWeights(payload []float64) []float64 { return r.runSet.getWeights(payload) }
