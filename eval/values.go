package eval

import "github.com/thresher-sql/thresher/internal/core"

// The inputs.
type (
	// Rows is a batch of predictions: Scores or Scores32, Labels, and optionally Weights and Rival.
	Rows = core.Rows
	// RowError has the Row, the Field and the Value of an invalid input.
	RowError = core.RowError
	// Options has Rule, Beta, Costs, Confidence, MaxFPR, Threads and Context. The zero value selects every default.
	Options = core.Options
	// Costs has the cost of one FP, FN, TP and TN.
	Costs = core.Costs
	// Goal has the Metric to maximize or to Minimize, and the condition SubjectTo. The zero value maximizes F1.
	Goal = core.Goal
	// Condition is a conjunction of comparisons.
	Condition = core.Condition
	// Rule is the comparison by which a threshold flags a row.
	Rule = core.Rule
	// Grid is a fixed set of thresholds and a rule.
	Grid = core.Grid
	// Budget limits the memory that any number of [Counts] use together. Results stay exact.
	Budget = core.Budget
	// SpillFile is an io.ReaderAt with Append(parts ...[]byte) (offset int64, err error), safe for concurrent use.
	SpillFile = core.SpillFile
)

// The results.
type (
	// Point is the Threshold, TP, FP, TN and FN of one confusion matrix. Value(metric) computes a metric of it.
	Point = core.Point
	// Curve has those fields as slices, in ascending order of Thresholds. Values(metric) computes a column.
	Curve = core.Curve
	// Summary has the metrics over all thresholds. Value(metric) returns one.
	Summary = core.Summary
	// AUCComparison has the AUC, the RivalAUC, their Difference, its bounds Low and High, and the PValue.
	AUCComparison = core.AUCComparison
)

// The rules.
const (
	GE = core.GE // score >= threshold
	GT = core.GT // score > threshold
)

// Tolerance is the relative difference below which two values of a metric are a tie.
const Tolerance = core.Tolerance

// ErrNoThreshold means that no threshold both satisfies the condition and has a defined objective.
var ErrNoThreshold = core.ErrNoThreshold

// ParseThresholds parses a list such as 0.2,0.5,0.8, or a range such as 0:1:0.01.
func ParseThresholds(text string) ([]float64, error) { return core.ParseThresholds(text) }

// NewGrid sorts the thresholds and removes duplicates.
func NewGrid(thresholds []float64, rule Rule) (*Grid, error) { return core.NewGrid(thresholds, rule) }

// ParseCondition parses text such as "recall >= 0.9 and fpr < 0.1".
func ParseCondition(text string, allowed Metrics) (Condition, error) {
	return core.ParseCondition(text, allowed)
}

// NewBudget lets counts use about limitBytes of memory before they spill to file.
func NewBudget(limitBytes int64, file SpillFile) *Budget { return core.NewBudget(limitBytes, file) }
