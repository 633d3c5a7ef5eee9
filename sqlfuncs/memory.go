package sqlfuncs

import (
	"fmt"
	"os"
	"sync"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/spill"
)

// MemoryLimitVariable names the environment variable that limits the memory of all aggregates in
// the process, which DuckDB's own memory_limit does not cover. It is read at the first query.
const MemoryLimitVariable = "THRESHER_MEMORY_LIMIT"

var getMemoryLimit = sync.OnceValues(func() (int64, error) { return spill.ParseMemoryLimit(os.Getenv(MemoryLimitVariable)) })

// memory is the budget shared by all live states. Its spill file is closed with the last of them.
var memory sharedBudget

type sharedBudget struct {
	mu     sync.Mutex
	states int
	budget *core.Budget
	file   *spill.File
}

func (b *sharedBudget) acquire() (*core.Budget, error) {
	limit, err := getMemoryLimit()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", MemoryLimitVariable, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.states++
	if b.states == 1 {
		b.budget, b.file = query.NewBudget(limit)
	}
	return b.budget, nil
}

func (b *sharedBudget) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.states--
	if b.states == 0 {
		_ = b.file.Close()
	}
}

// CountLiveStates is the number of aggregate states that running queries hold.
func CountLiveStates() int {
	memory.mu.Lock()
	defer memory.mu.Unlock()
	return memory.states
}
