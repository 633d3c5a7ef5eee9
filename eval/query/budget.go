package query

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/parallel"
	"github.com/thresher-sql/thresher/internal/spill"
)

// NewBudget returns the budget of counts under a memory limit. The caller closes the file.
func NewBudget(memoryLimit int64) (*core.Budget, *spill.File) {
	file := new(spill.File)
	return core.NewBudget(int64(float64(memoryLimit)*budgetFraction), file), file
}

var getDefaultMemoryLimit = sync.OnceValues(func() (int64, error) { return spill.ParseMemoryLimit("") })

// GetMemoryLimit returns the option memory_limit in bytes.
func (r Request) GetMemoryLimit() (int64, error) {
	if r.Has(MemoryLimitOption) {
		return spill.ParseMemoryLimit(r.Get(MemoryLimitOption))
	}
	return getDefaultMemoryLimit()
}

// SetProcessLimits applies the options memory_limit and threads to the whole process.
func (r Request) SetProcessLimits() error {
	limit, err := r.GetMemoryLimit()
	if err != nil {
		return err
	}
	if threadCount := r.Get(ThreadsOption); threadCount > 0 {
		runtime.GOMAXPROCS(parallel.GetWorkerCount(threadCount, threadCount))
	}
	spill.TuneGarbageCollector(limit)
	return nil
}

// budgetFraction is the part of the memory limit that counts may use. The rest is for buffers.
const budgetFraction = 0.6

// groupMemory charges what each group takes outside its counts: its name, its ids, and the readers' caches.
type groupMemory struct {
	budget                *core.Budget
	groupCount, byteCount atomic.Int64
}

func (m *groupMemory) reserveGroup(name string) error {
	if m == nil {
		return nil
	}
	const sharedSize, cacheEntrySize = 120, 40
	size := sharedSize + 2*len(name) + runtime.GOMAXPROCS(0)*(cacheEntrySize+len(name))
	groupCount := m.groupCount.Add(1)
	byteCount := m.byteCount.Add(int64(size))
	if m.budget.Reserve(size, core.RequiredFraction) {
		return nil
	}
	return fmt.Errorf("the memory limit has room for only about %s groups: raise memory_limit to %s for each million groups, "+
		"or group by fewer columns", humanize.Comma(groupCount), FormatRequiredLimit(byteCount*1e6/groupCount))
}

// FormatRequiredLimit returns the memory limit that has room for some bytes that cannot spill.
func FormatRequiredLimit(byteCount int64) string {
	limit := float64(byteCount) / (core.RequiredFraction - core.OptionalFraction/4) / budgetFraction
	return fmt.Sprintf("%.0fMiB", math.Ceil(limit/(1<<20)))
}

// ReserveGrid charges the plans' thresholds, and each thread's counts of one group.
func ReserveGrid(budget *core.Budget, plans ...*Plan) error {
	storage := ChooseStorage(budget, plans...)
	if storage.Grid == nil {
		return nil
	}
	const locatorCopies = 2
	size := storage.GetStateSize(plans[0].layout.Weight != "") * (runtime.GOMAXPROCS(0) + locatorCopies)
	if budget.Reserve(size, core.RequiredFraction) {
		return nil
	}
	return fmt.Errorf("%s thresholds exceed the memory limit: raise memory_limit to %s, or use fewer thresholds",
		humanize.Comma(int64(len(storage.Grid.GetThresholds()))), FormatRequiredLimit(int64(size)))
}
