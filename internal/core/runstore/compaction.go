package runstore

import (
	"math"
	"slices"
)

// compactOrSpill spills if the budget is exceeded, and otherwise merges duplicates if a sample has
// many.
func (s *RunSet[K]) compactOrSpill() error {
	if s.budget.shouldSpill(s.chargedBytes) {
		return s.compactRuns(s.budget.spillFile)
	}
	if s.residentCount < s.nextDuplicateCheck || s.hasRivalScores {
		return nil
	}
	if !s.hasManyDuplicates() {
		s.nextDuplicateCheck = 3 * s.residentCount
		return nil
	}
	return s.compactRuns(nil)
}

// hasManyDuplicates estimates the number of distinct keys from the singletons and doubletons in a
// sample (Chao, 1984). The estimate is robust to one very frequent score.
func (s *RunSet[K]) hasManyDuplicates() bool {
	sample := sampleKeys(s.filterRuns(false), s.residentCount, int(5*math.Sqrt(float64(s.residentCount))))
	var frequencies [4]float64
	for start, end := 0, 0; start < len(sample); start = end {
		for end < len(sample) && sample[end] == sample[start] {
			end++
		}
		frequencies[min(end-start, 3)]++
	}
	distinct := frequencies[1] + frequencies[2] + frequencies[3] + frequencies[1]*frequencies[1]/(2*frequencies[2]+2)
	return 5*distinct < float64(s.residentCount)
}

// compactRuns replaces the resident runs with sorted runs whose duplicates are merged. It writes them
// to spillFile unless that is nil.
func (s *RunSet[K]) compactRuns(spillFile SpillFile) error {
	s.flushFrequentKeys()
	resident := RunSet[K]{runs: s.filterRuns(false), entryCount: s.residentCount, hasRivalScores: s.hasRivalScores}
	ranges, err := resident.SplitIntoRanges(1, false)
	if err != nil {
		return err
	}
	buffers := AcquireSortBuffers[K]()
	defer buffers.Release()
	rewritten := s.filterRuns(true)
	for i := range ranges {
		r, err := ranges[i].compactToRun(buffers, spillFile)
		if err != nil {
			return err
		}
		rewritten = append(rewritten, r)
	}
	s.charge(-s.chargedBytes)
	s.runs = nil
	s.openRunIndexes = [2]int32{}
	s.entryCount = 0
	s.residentCount = 0
	for _, r := range rewritten {
		s.appendRun(r)
	}
	s.nextDuplicateCheck = max(7*s.residentCount, min(s.addedCount/16, 16*FirstDuplicateCheck), FirstDuplicateCheck/4)
	s.frequentKeys = nil
	if last := len(s.runs) - 1; last == 0 && !s.hasRivalScores && s.addedCount > 16*s.residentCount+4*FirstDuplicateCheck {
		s.frequentKeys = newFrequentKeyTable(s.runs[last].keys)
	}
	return nil
}

// flushFrequentKeys moves the counts of the frequent-key table into a run.
func (s *RunSet[K]) flushFrequentKeys() {
	if s.frequentKeys != nil {
		if r := s.frequentKeys.drainCounts(); len(r.keys) > 0 {
			s.appendRun(r)
		}
	}
}

func (s *RunSet[K]) filterRuns(isSpilled bool) []run[K] {
	return slices.DeleteFunc(slices.Clone(s.runs), func(r run[K]) bool { return (r.spilled != nil) != isSpilled })
}
