package runstore

import (
	"io"
	"sync/atomic"
)

// SpillFile holds the scores that do not fit in memory. It must be safe for concurrent use.
type SpillFile interface {
	io.ReaderAt
	// Append stores the parts one after another, and returns the offset of the first.
	Append(parts ...[]byte) (offset int64, err error)
}

// Budget limits the memory that any number of run sets use together.
type Budget struct {
	limit                  int64
	spillFile              SpillFile
	usedBytes, runSetCount atomic.Int64
	reservedBytes          atomic.Int64 // the part of usedBytes that cannot spill
}

// NewBudget lets run sets use about the given number of bytes before they spill.
func NewBudget(bytes int64, spillFile SpillFile) *Budget {
	return &Budget{limit: bytes, spillFile: spillFile}
}

// GetUsedBytes returns the number of bytes charged to the budget.
func (b *Budget) GetUsedBytes() int64 { return b.usedBytes.Load() }

func (b *Budget) addRunSet() {
	if b != nil {
		b.runSetCount.Add(1)
	}
}

func (b *Budget) removeRunSet() {
	if b != nil {
		b.runSetCount.Add(-1)
	}
}

// Charge records memory that can spill. A negative size releases it.
func (b *Budget) Charge(bytes int) {
	if b != nil {
		b.usedBytes.Add(int64(bytes))
	}
}

// Reserve charges memory that cannot spill, unless all such memory would then exceed a fraction of the
// limit. A negative size releases it.
func (b *Budget) Reserve(bytes int, maxFraction float64) bool {
	if b == nil {
		return true
	}
	// A refused request must never be visible in reservedBytes, or it could make a concurrent one fail.
	for {
		reserved := b.reservedBytes.Load()
		total := reserved + int64(bytes)
		if bytes > 0 && float64(total) > maxFraction*float64(b.limit) {
			return false
		}
		if b.reservedBytes.CompareAndSwap(reserved, total) {
			b.Charge(bytes)
			return true
		}
	}
}

// GetLimit returns the limit in bytes.
func (b *Budget) GetLimit() int64 { return b.limit }

// GetSpillFile returns the spill file once more than a fraction of the limit is used, and otherwise nil.
func (b *Budget) GetSpillFile(fraction float64) SpillFile {
	if b != nil && float64(b.usedBytes.Load()) > fraction*float64(b.limit) {
		return b.spillFile
	}
	return nil
}

// shouldSpill reports whether a growing run set should spill. A run set can only spill itself, and one
// far below the average size would write tiny runs and free almost nothing.
func (b *Budget) shouldSpill(bytes int) bool {
	return b != nil && b.usedBytes.Load() > b.limit &&
		int64(bytes) >= min(max(b.limit/(4*b.runSetCount.Load()), 1<<10), 16<<20)
}
