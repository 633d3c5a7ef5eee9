package core

import (
	"github.com/thresher-sql/thresher/internal/core/runstore"
	"github.com/thresher-sql/thresher/internal/kernel"
)

type (
	// Totals are the row counts of the two classes, or the sums of their weights.
	Totals = runstore.Totals
	// Sum is a compensated floating-point sum.
	Sum = runstore.Sum
	// ClassSums accumulates [Totals] with compensation.
	ClassSums = runstore.ClassSums
	// Budget limits the memory that any number of [Counts] use together. Results stay exact.
	Budget = runstore.Budget
	// SpillFile stores the sorted runs that exceed a [Budget].
	SpillFile = runstore.SpillFile
)

// NewBudget lets counts use about limitBytes of memory before they spill to file.
func NewBudget(limitBytes int64, file SpillFile) *Budget { return runstore.NewBudget(limitBytes, file) }

// The fractions of a budget that [Budget.Reserve] allows for memory that has a slower alternative, and for
// memory without which a job cannot run.
const (
	OptionalFraction = 1.0 / 3
	RequiredFraction = 0.8
)

// Storage selects how counts are stored. The zero value keeps every distinct score in memory.
type Storage struct {
	// Grid keeps only the counts between its thresholds, in constant memory.
	Grid *Grid
	// Budget moves scores to disk when they outgrow it.
	Budget *Budget
}

// GetStateSize returns the bytes of one [Counts] that cannot spill.
func (s Storage) GetStateSize(isWeighted bool) int {
	const structSize, minRunSetSize = 192, 2048
	if s.Grid == nil {
		return structSize + minRunSetSize
	}
	return structSize + 8*s.Grid.getSlotCount()*(1+kernel.ToInt(isWeighted))
}

// NewCounts returns empty counts that use this storage.
func (s Storage) NewCounts() *Counts { return &Counts{storage: s} }
