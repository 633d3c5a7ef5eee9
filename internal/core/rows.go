package core

import (
	"errors"
	"fmt"
	"math"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Rows is a batch of predictions, with one slice for each column. The slices are not retained.
type Rows struct {
	// Scores may have any range, infinities included. NaN is an error.
	Scores []float64
	// Scores32 replaces Scores, and uses half the memory.
	Scores32 []float32
	// IsFloat16 is true if Scores32 were widened from float16, so thresholds are rounded to that.
	IsFloat16 bool
	// Labels are true for the positive class.
	Labels []bool
	// Weights are finite and not negative. If it is nil, every row has a weight of 1.
	Weights []float64
	// WeightsAreCounts is true if Weights are counts of identical rows, not sampling weights.
	WeightsAreCounts bool
	// Rival holds a second model's scores for the same rows, for [Counts.Compare].
	Rival []float64
	// Side is set for rows outside the confusion matrix.
	Side Side
}

// GetScoreType returns the type of the batch's scores.
func (r *Rows) GetScoreType() ScoreType {
	switch {
	case r.Scores32 == nil:
		return Float64
	case r.IsFloat16:
		return Float16
	}
	return Float32
}

// GetScore returns a row's score, of either type.
func (r *Rows) GetScore(row int) float64 {
	if r.Scores32 != nil {
		return float64(r.Scores32[row])
	}
	return r.Scores[row]
}

// RowError reports an invalid value in a row.
type RowError struct {
	Row   int    // within the batch, from 0
	Field string // "score", "rival" or "weight"
	Value float64
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Row, e.DescribeCause()) }

// DescribeCause describes the error without its row.
func (e *RowError) DescribeCause() string {
	if e.Field == "weight" {
		return fmt.Sprintf("the weight is %v, but weights must be finite and not negative", e.Value)
	}
	return "the score is NaN"
}

func (r *Rows) checkLengths() error {
	n := len(r.Labels)
	switch {
	case r.Scores != nil && r.Scores32 != nil:
		return errors.New("give Scores or Scores32, not both")
	case len(r.Scores)+len(r.Scores32) != n:
		return fmt.Errorf("the batch has %d scores but %d labels", len(r.Scores)+len(r.Scores32), n)
	case r.Weights != nil && len(r.Weights) != n:
		return fmt.Errorf("the batch has %d weights but %d labels", len(r.Weights), n)
	case r.Rival != nil && len(r.Rival) != n:
		return fmt.Errorf("the batch has %d rival scores but %d labels", len(r.Rival), n)
	}
	return nil
}

// Validate returns the error that [Counts.Add] would return. For an invalid value that is a
// [*RowError].
func (r *Rows) Validate() error {
	if err := r.checkLengths(); err != nil {
		return err
	}
	if row := max(kernel.FindNaN(r.Scores), kernel.FindNaN(r.Scores32)); row >= 0 {
		return &RowError{Row: row, Field: "score", Value: math.NaN()}
	}
	if row := kernel.FindNaN(r.Rival); row >= 0 {
		return &RowError{Row: row, Field: "rival", Value: math.NaN()}
	}
	for row, weight := range r.Weights {
		if isValid := (weight >= 0 || r.Side > UnlabeledSide) && math.Abs(weight) <= math.MaxFloat64; !isValid {
			return &RowError{Row: row, Field: "weight", Value: weight}
		}
	}
	return nil
}

// Slice returns the rows from start up to end.
func (r *Rows) Slice(start, end int) Rows {
	return Rows{
		Scores:           kernel.SliceColumn(r.Scores, start, end),
		Scores32:         kernel.SliceColumn(r.Scores32, start, end),
		IsFloat16:        r.IsFloat16,
		Labels:           kernel.SliceColumn(r.Labels, start, end),
		Weights:          kernel.SliceColumn(r.Weights, start, end),
		WeightsAreCounts: r.WeightsAreCounts,
		Rival:            kernel.SliceColumn(r.Rival, start, end),
		Side:             r.Side,
	}
}
