package query

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// addPredictions counts each pair of an actual and a predicted class as a group.
func (a *Appender) addPredictions(b *Batch) error {
	if a.aggregator.layout.PredictedClasses != nil {
		a.decodeScores(b)
		b.Missing = a.markUnscored(b, b.Scores)
		if err := a.predictClasses(b); err != nil {
			return err
		}
	}
	ids, err := a.computeGroupIDs(append(slices.Clone(b.Keys), b.Labels[0].Codes, b.Predicted))
	if err != nil {
		return err
	}
	if err := a.registerLabels(); err != nil { // the predicted classes may be new
		return err
	}
	a.countPlaceholderRows(b, ids)
	a.zeros = kernel.Resize(a.zeros, b.Len)
	b.Scores = []Scores{{Float64: a.zeros}}
	return a.addClass(b, ids, 0)
}

// predictClasses selects the class with the highest score. Of tied classes it takes the first.
func (a *Appender) predictClasses(b *Batch) error {
	a.predicted = kernel.Resize(a.predicted, b.Len)
	a.costs = kernel.Resize(a.costs, b.Len)
	highest := a.costs
	b.Predicted = a.predicted
	for class, scores := range b.Scores {
		code, err := a.aggregator.Labels.GetCode(a.aggregator.layout.PredictedClasses[class])
		if err != nil {
			return err
		}
		rows := core.Rows{Scores: scores.Float64, Scores32: scores.Float32}
		for row := range b.Len {
			score := rows.GetScore(row)
			if math.IsNaN(score) && (b.Missing == nil || !b.Missing[row]) {
				return a.locateError(&core.RowError{Row: row, Field: "score"}, class, nil)
			}
			if class == 0 || score > highest[row] {
				highest[row] = score
				a.predicted[row] = code
			}
		}
	}
	return nil
}

// countPlaceholderRows counts the rows with a class such as N/A, whose cells have only sums of weights.
func (a *Appender) countPlaceholderRows(b *Batch, ids []int32) {
	if !slices.Contains(a.isPlaceholder, true) {
		return
	}
	labels := b.Labels[0]
	for row, id := range ids {
		isSkipped := b.Missing != nil && b.Missing[row] || labels.Missing != nil && labels.Missing[row]
		if !isSkipped && (a.isPlaceholder[labels.Codes[row]] || a.isPlaceholder[b.Predicted[row]]) {
			a.placeholderCounts[id]++
		}
	}
}

// skipMissingClasses converts the confusion matrix cells of missing labels to skipped rows.
func (a *Aggregator) skipMissingClasses() {
	if findMissingClasses(a.Labels.ListValues()) == nil {
		return
	}
	for _, appender := range a.appenders {
		for id, rowCount := range appender.placeholderCounts {
			counts := a.classes[0].Counts(int(id))
			skippedCount := counts.GetSkippedCount() + rowCount
			counts.Reset()
			counts.AddSkipped(skippedCount)
			a.rowCount.Add(-rowCount)
		}
	}
}
