package step

import (
	"math"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/pipelines/gate"
	"github.com/thresher-sql/thresher/plugin"
)

// evaluateGates takes a plan with the layout of the gates.
func evaluateGates(results *aggregate.Results, plan *query.Plan, evaluator *gate.Evaluator) (verdicts plugin.Verdicts, err error) {
	aggregator := results.GetAggregator(plan)
	evaluated, err := evaluator.Evaluate(aggregator, results.GetTable(plan).FormatGroupKey)
	for _, v := range evaluated {
		verdicts = append(verdicts, plugin.Verdict{
			Gate:   v.Gate,
			Group:  v.Group,
			Status: plugin.Status(v.Status),
			Value:  convertNaNToNil(v.Value),
			Limit:  convertNaNToNil(v.Limit),
			Note:   v.Note,
		})
	}
	if skipped := aggregator.GetSkippedCount(); skipped > 0 && !evaluator.HasChecks() {
		verdicts = append(verdicts, plugin.Verdict{Gate: "skipped", Status: plugin.Warn, Value: new(float64(skipped)), Note: gate.SkippedNote})
	}
	return verdicts, err
}

func convertNaNToNil(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return &value
}
