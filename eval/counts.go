package eval

import "github.com/thresher-sql/thresher/internal/core"

// Counts holds the positives and negatives at each score.
//
// The zero value is ready to use and keeps every distinct score. A Counts is not safe for concurrent
// use, and reading a result counts as use: give each goroutine its own and merge them.
type Counts core.Counts

func (c *Counts) toCore() *core.Counts { return (*core.Counts)(c) }

// Count returns the exact counts of one batch of scores and labels, on all cores.
func Count(scores []float64, labels []bool) (*Counts, error) {
	counts, err := core.Count(scores, labels)
	return (*Counts)(counts), err
}

// Add counts a batch. If a row is invalid, the error is a [*RowError], and no row is counted.
func (c *Counts) Add(rows Rows) error { return c.toCore().Add(rows) }

// Merge adds other's counts and leaves other usable. Counts on a grid accept exact counts, or counts on the same grid.
func (c *Counts) Merge(other *Counts) error { return c.toCore().Merge(other.toCore()) }

// Reset empties the counts and releases their memory from the budget.
func (c *Counts) Reset() { c.toCore().Reset() }

// Sweep returns one point for each distinct score, or for each threshold of the counts' grid.
func (c *Counts) Sweep(options Options) (*Curve, error) { return c.toCore().Sweep(options) }

// ComputePointAt returns the confusion matrix at one threshold. On a grid it must be one of the grid's.
func (c *Counts) ComputePointAt(threshold float64, options Options) (Point, error) {
	return c.toCore().ComputePointAt(threshold, options)
}

// Summarize computes some of [SummaryMetrics] in one pass. With none it computes them all.
func (c *Counts) Summarize(options Options, metrics ...*Metric) (*Summary, error) {
	return c.toCore().Summarize(options, metrics...)
}

// Best finds the optimal threshold, or returns [ErrNoThreshold]. The candidates are the thresholds of the
// counts' grid, or else every distinct score and +Inf (-Inf under [GT]). Values within [Tolerance] of the
// optimum are ties, and the highest tied threshold is selected.
func (c *Counts) Best(goal Goal, options Options) (Point, error) {
	return c.toCore().Best(goal, options)
}

// Compare runs DeLong's paired test. All rows must have come with a rival score.
func (c *Counts) Compare(options Options) (AUCComparison, error) { return c.toCore().Compare(options) }

// Storage selects how counts are stored. The zero value keeps every distinct score in memory.
type Storage struct {
	// Grid keeps only the counts between its thresholds, in constant memory.
	Grid *Grid
	// Budget moves scores to disk when they outgrow it.
	Budget *Budget
}

// NewCounts returns empty counts that use this storage.
func (s Storage) NewCounts() *Counts { return (*Counts)(core.Storage(s).NewCounts()) }

// NewGroups returns empty groups that use this storage.
func (s Storage) NewGroups() *Groups { return (*Groups)(core.Storage(s).NewGroups()) }

// Groups holds one [Counts] for each group id, from 0.
type Groups core.Groups

// NewWriter returns a writer for one goroutine.
func (g *Groups) NewWriter() *Writer { return (*Writer)((*core.Groups)(g).NewWriter()) }

// Counts returns a group's counts once all writers are closed, or nil if it has no rows.
func (g *Groups) Counts(id int) *Counts { return (*Counts)((*core.Groups)(g).Counts(id)) }

// Writer adds one goroutine's rows to [Groups].
type Writer core.Writer

// Add counts each row in the group of its id. Nil ids put every row in group 0.
func (w *Writer) Add(ids []int32, rows Rows) error { return (*core.Writer)(w).Add(ids, rows) }

// Close flushes the writer's buffered rows.
func (w *Writer) Close() error { return (*core.Writer)(w).Close() }
