package spark

import (
	"encoding/json"
	"math"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// runPlanStage reads a sample of the rows, and writes the result's columns and the split points as
// JSON.
func (j *job) runPlanStage() error {
	labels := j.layout.NewLabelDictionary()
	for _, label := range j.Labels {
		if _, err := labels.GetCode(label); err != nil {
			return err
		}
	}
	if err := j.layout.CheckLabels(labels.ListValues()[1:], true); err != nil {
		return err
	}
	results, err := j.aggregateInput()
	if err != nil {
		return err
	}
	defer results.Close()
	splitPoints := map[string][]float64{}
	result := results.GetTable(results.Plans[0])
	aggregator := results.GetAggregator(results.Plans[0])
	rowsPerRange := max(1, float64(aggregator.GetRowCount())/float64(max(1, j.Ranges)))
	err = aggregator.Groups.Visit(1, func(groupCounts *query.GroupCounts) error {
		cursor, err := groupCounts.Counts.NewCursor(j.plan.GetOptions())
		if err != nil {
			return err
		}
		rowsInRange := 0.0
		return cursor.VisitBlocks(func(b *core.Block) error {
			for i, score := range b.Scores {
				if rowsInRange >= rowsPerRange && !math.IsInf(score, 0) {
					id := result.FormatGroupKey(groupCounts.Codes).Encode()
					splitPoints[id] = append(splitPoints[id], score)
					rowsInRange = 0
				}
				rowsInRange += b.Positives[i] + b.Negatives[i]
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return json.NewEncoder(j.out).
		Encode(map[string]any{"split_points": splitPoints, "has_grid": j.plan.GetGrid() != nil, "columns": j.plan.ListColumns(j.layout.Weight != "")})
}
