package query

import (
	"fmt"
	"math"
	"strconv"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// CountsBatch is a batch of rows of saved counts. A row that only records skipped rows has any score.
type CountsBatch struct {
	Keys      [][]int32
	ScoreType string
	// IsWeighted is true if the counts are sums of weights, even if the plan has no weight column.
	IsWeighted bool
	// Unlabeled is NaN in a row whose skipped rows may have had scores.
	Scores, Positives, Negatives, Skipped, Unlabeled []float64
}

// ListVersion1Unlabeled returns the column that format version 1 lacks. Any of its skipped rows may have had a score.
func ListVersion1Unlabeled(skipped []float64) []float64 {
	unlabeled := make([]float64, len(skipped))
	for row, count := range skipped {
		if count > 0 {
			unlabeled[row] = math.NaN()
		}
	}
	return unlabeled
}

// AddSavedRows counts rows of a counts file, given the columns of [ListCountsColumns].
func (a *Appender) AddSavedRows(keys [][]int32, scoreTypes []string, columns [][]float64, isWeighted bool) error {
	for start, end := 0, 0; start < len(scoreTypes); start = end {
		for end < len(scoreTypes) && scoreTypes[end] == scoreTypes[start] {
			end++
		}
		b := CountsBatch{ScoreType: scoreTypes[start], IsWeighted: isWeighted}
		for _, codes := range keys {
			b.Keys = append(b.Keys, codes[start:end])
		}
		for index, column := range []*[]float64{&b.Scores, &b.Positives, &b.Negatives, &b.Skipped, &b.Unlabeled} {
			*column = columns[index][start:end]
		}
		if err := a.AddCounts(b); err != nil {
			return err
		}
	}
	return nil
}

// AddCounts counts rows of saved counts that have one score type.
func (a *Appender) AddCounts(b CountsBatch) error {
	ids, err := a.computeGroupIDs(b.Keys)
	if err != nil {
		return err
	}
	for row, skippedCount := range b.Skipped {
		id := 0
		if ids != nil {
			id = int(ids[row])
		}
		if math.IsNaN(b.Unlabeled[row]) {
			a.writers[0].MarkUnlabeledUnknown(id)
		}
		if skippedCount > 0 || b.Positives[row]+b.Negatives[row] == 0 {
			if a.aggregator.layout.LabelColumns == nil { // the skipped rows include the unlabeled ones, which count here
				skippedCount = 0
			}
			a.addSkipped(0, id, int64(skippedCount))
		}
	}
	if a.aggregator.layout.HasReference {
		isInput := !a.IsReference
		return a.addCountRows(&b, ids, core.MainSide, []bool{isInput, isInput, isInput}, b.Negatives, b.Positives, b.Unlabeled)
	}
	err = a.addCountRows(&b, ids, core.MainSide, []bool{false, true}, b.Negatives, b.Positives)
	if err != nil || !a.aggregator.keepsUnlabeled {
		return err
	}
	return a.addCountRows(&b, ids, core.UnlabeledSide, []bool{false}, b.Unlabeled)
}

// addCountRows adds each column of counts with its label.
func (a *Appender) addCountRows(b *CountsBatch, ids []int32, side core.Side, labels []bool, columns ...[]float64) error {
	isWeighted := b.IsWeighted || a.aggregator.IsWeighted
	rows := core.Rows{WeightsAreCounts: !isWeighted, IsFloat16: b.ScoreType == core.Float16.String(), Side: side}
	isFloat32 := rows.IsFloat16 || b.ScoreType == core.Float32.String()
	var rowIDs []int32
	total := 0.0
	for i, column := range columns {
		for row, count := range column {
			switch {
			case count == 0 || math.IsNaN(count) && b.ScoreType == "":
				continue
			case isFloat32:
				rows.Scores32 = append(rows.Scores32, float32(b.Scores[row]))
			case b.ScoreType == core.Float64.String():
				rows.Scores = append(rows.Scores, b.Scores[row])
			default:
				return fmt.Errorf("the counts are corrupt: %s is not a valid score_type", strconv.Quote(b.ScoreType))
			}
			rows.Labels = append(rows.Labels, labels[i])
			rows.Weights = append(rows.Weights, count)
			rowIDs = append(rowIDs, kernel.SliceColumn(ids, row, row+1)...)
			total += count
		}
	}
	if !rows.WeightsAreCounts {
		total = float64(len(rows.Labels))
	} else if kernel.FindMax(rows.Weights, 1) == 1 && kernel.FindMax(rows.Weights, -1) == -1 {
		rows.Weights = nil // single rows take half the memory
	}
	if side == core.MainSide {
		a.recordRows(int64(total))
	} else {
		a.aggregator.unlabeledCount.Add(int64(total))
	}
	return a.writers[0].Add(rowIDs, rows)
}
