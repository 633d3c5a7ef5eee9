// Package runstore stores sort keys in runs. It compacts duplicates, spills sorted runs that exceed a
// memory budget, and range-partitions the runs so that each range can be sorted independently.
package runstore

import (
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// run is a sequence of keys with an optional payload: a weight, a row count or a rival score for each
// key. A sorted run is immutable, so run sets may share it. An unsorted run belongs to one run set,
// which may reorder it.
type run[K kernel.Key] struct {
	keys    []K
	payload []float64
	spilled *spilledRun[K] // replaces keys and payload
	sorted  bool
}

func (r *run[K]) getLength() int {
	if r.spilled != nil {
		return r.spilled.length
	}
	return len(r.keys)
}

func (r *run[K]) hasPayload() bool {
	return r.payload != nil || r.spilled != nil && r.spilled.hasPayload
}

func (r *run[K]) getByteSize() int { return getKeySize[K]()*cap(r.keys) + 8*cap(r.payload) }

func getKeySize[K kernel.Key]() int { return 4 << kernel.ToInt(kernel.Is64Bit[K]()) }

// RunSet holds the keys of one sign. Add only appends; sorting is deferred until the keys are read.
type RunSet[K kernel.Key] struct {
	runs               []run[K]
	openRunIndexes     [2]int32 // 1 + the index of the open run without a payload, and with one
	entryCount         int      // in all runs
	residentCount      int      // entries in memory
	addedCount         int      // entries ever added
	nextDuplicateCheck int      // the residentCount at which to sample for duplicates
	chargedBytes       int      // charged to the budget
	budget             *Budget
	frequentKeys       *frequentKeyTable[K]
	mergeMutex         sync.Mutex // merging from this set sorts its runs
	hasRivalScores     bool       // the payload holds rival scores, so equal keys are not merged
}

// Size parameters, in entries. They are variables so that tests reach every path with few rows.
var (
	MaxRunLength        = 1 << 18
	MinSharedRunLength  = 1 << 10 // a merge copies shorter runs
	FirstDuplicateCheck = 1 << 11
)

// NewRunSet returns an empty set. If paired is true, payloads are rival scores instead of weights.
func NewRunSet[K kernel.Key](budget *Budget, paired bool) *RunSet[K] {
	budget.addRunSet()
	return &RunSet[K]{budget: budget, hasRivalScores: paired, nextDuplicateCheck: FirstDuplicateCheck}
}

// Add copies keys and their optional payload into the set. It may overwrite keys.
func (s *RunSet[K]) Add(keys []K, payload []float64) error {
	s.addedCount += len(keys)
	if s.frequentKeys != nil && payload == nil {
		keys = s.frequentKeys.countKeys(keys)
	}
	return s.append(keys, payload)
}

func (s *RunSet[K]) append(keys []K, payload []float64) error {
	layout := kernel.ToInt(payload != nil)
	for len(keys) > 0 {
		if index := s.openRunIndexes[layout]; index == 0 || len(s.runs[index-1].keys) == cap(s.runs[index-1].keys) {
			if err := s.allocateRun(layout, len(keys)); err != nil {
				return err
			}
		}
		r := &s.runs[s.openRunIndexes[layout]-1]
		n := min(len(keys), cap(r.keys)-len(r.keys))
		r.keys = append(r.keys, keys[:n]...)
		keys = keys[n:]
		if payload != nil {
			r.payload = append(r.payload, payload[:n]...)
			payload = payload[n:]
		}
		s.entryCount += n
		s.residentCount += n
	}
	return nil
}

// allocateRun appends an empty run whose capacity grows with residentCount.
func (s *RunSet[K]) allocateRun(layout, incoming int) error {

	s.openRunIndexes[layout] = 0
	if err := s.compactOrSpill(); err != nil {
		return err
	}
	size := min(max(s.residentCount/6, min(s.addedCount, 64), incoming, 8), MaxRunLength>>(2*layout))
	r := run[K]{keys: kernel.Allocate[K](size)[:0]}
	if layout == 1 {
		r.payload = kernel.Allocate[float64](size)[:0]
	}
	s.appendRun(r)
	s.openRunIndexes[layout] = int32(len(s.runs))
	return nil
}

func (r *run[K]) sort(buffers *sortBuffers[K]) {
	if !r.sorted {
		buffers.sort(r.keys, r.payload)
		r.sorted = true
	}
}

func (s *RunSet[K]) appendRun(r run[K]) {
	s.runs = append(s.runs, r)
	s.entryCount += r.getLength()
	s.residentCount += len(r.keys)
	s.charge(r.getByteSize())
}

func (s *RunSet[K]) charge(bytes int) {
	s.chargedBytes += bytes
	s.budget.Charge(bytes)
}

func (s *RunSet[K]) Release() {
	s.charge(-s.chargedBytes)
	s.budget.removeRunSet()
	s.budget = nil
}

func (s *RunSet[K]) Merge(source *RunSet[K], takeOwnership bool) error {
	source.mergeMutex.Lock()
	defer source.mergeMutex.Unlock()
	source.flushFrequentKeys()
	isCopied := func(r *run[K]) bool { return !takeOwnership && r.spilled == nil && len(r.keys) < MinSharedRunLength }
	if !takeOwnership && source.entryCount >= MinSharedRunLength {
		err := parallel.RunTasks(source.entryCount/MaxRunLength/4+1, len(source.runs), func(_, i int) error {
			if r := &source.runs[i]; !isCopied(r) && !r.sorted {
				buffers := AcquireSortBuffers[K]()
				defer buffers.Release()
				r.sort(buffers)
			}
			return nil
		})
		if err != nil {
			return err
		}
		for layout, index := range source.openRunIndexes {
			if index > 0 && source.runs[index-1].sorted {
				source.openRunIndexes[layout] = 0
			}
		}
	}
	if takeOwnership {
		source.charge(-source.chargedBytes)
	}
	s.addedCount += source.addedCount
	for _, r := range source.runs {
		if !isCopied(&r) {
			s.appendRun(r)
		} else if err := s.append(r.keys, r.payload); err != nil {
			return err
		}
	}
	return nil
}

// VisitRuns visits each run's entries. It may run concurrently with merges from this set.
func (s *RunSet[K]) VisitRuns(visit func(keys []K, payload []float64) error) error {
	if s == nil {
		return nil
	}
	buffers := AcquireSortBuffers[K]()
	defer buffers.Release()
	s.mergeMutex.Lock()
	defer s.mergeMutex.Unlock()
	s.flushFrequentKeys()
	for i := range s.runs {
		keys, payload, err := s.runs[i].loadEntries(buffers)
		if err == nil {
			err = visit(keys, payload)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// GetEntryCount returns the number of entries in all runs.
func (s *RunSet[K]) GetEntryCount() int { return s.entryCount }
