package runstore

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestReserveLimit(t *testing.T) {
	budget := NewBudget(100, nil)
	budget.Charge(1000) // memory that can spill does not count
	testkit.AssertEqual(t, budget.Reserve(50, 0.5), true)
	testkit.AssertEqual(t, budget.Reserve(1, 0.5), false)
	testkit.AssertEqual(t, budget.Reserve(0, 0), true)
	testkit.AssertEqual(t, budget.Reserve(-10, 0), true)
	testkit.AssertEqual(t, budget.Reserve(61, 1), false)
	testkit.AssertEqual(t, budget.Reserve(60, 1), true)
	testkit.AssertEqual(t, budget.GetUsedBytes(), 1100)
	testkit.AssertEqual(t, (*Budget)(nil).Reserve(1, 0), true)
}

func TestRefusedReservationDoesNotAffectOthers(t *testing.T) {
	const workerCount, requestCount = 8, 1_000_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workerCount + 1)) // threads interleave even on one core
	budget := NewBudget(1, nil)
	var isDone atomic.Bool
	var started, workers sync.WaitGroup
	started.Add(workerCount)
	for range workerCount {
		workers.Go(func() {
			started.Done()
			for !isDone.Load() {
				budget.Reserve(2, 1)
			}
		})
	}
	started.Wait()
	grantedCount := 0
	for grantedCount < requestCount && budget.Reserve(1, 1) {
		budget.Reserve(-1, 0)
		grantedCount++
	}
	isDone.Store(true)
	workers.Wait()
	testkit.AssertEqual(t, grantedCount, requestCount)
	testkit.AssertEqual(t, budget.GetUsedBytes(), 0)
}
