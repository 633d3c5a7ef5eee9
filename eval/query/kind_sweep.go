package query

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// Sweep has the confusion matrix and its metrics at each threshold.
const Sweep Kind = "sweep"

// CountMetrics are the threshold and the four cells of its confusion matrix.
var CountMetrics = core.Metrics{core.Threshold, core.TP, core.FP, core.TN, core.FN}

var defaultPointMetrics = core.ThresholdMetrics.Exclude(core.BaselineAccuracy).ListDefaults()

var sweepKind = &ResultKind{
	Kind: Sweep,
	Help: "Compute the confusion matrix and its metrics at each threshold",
	Examples: []string{
		"sweep predictions.csv --thresholds 0.2,0.5,0.8",
		"sweep 'lake/*.parquet' --by region --thresholds 0:1:0.01 -o sweep.parquet",
		"sweep predictions.csv --metrics recall,fpr --subject-to 'recall >= 0.9'",
	},
	Function:          "threshold_sweep",
	Options:           slices.Concat(classOptions, pointOptions, listOptions(ThresholdsOption, SubjectToOption)),
	Metrics:           core.PointMetrics,
	RequiredMetrics:   CountMetrics,
	DefaultMetrics:    defaultPointMetrics,
	SelectsAllMetrics: true,
	planSteps:         []planStep{resolveGrid, resolveCondition},
	createTasks:       (*Plan).createSweepTasks,
}

func (p *Plan) createSweepTasks(group *GroupCounts, options core.Options) ([]chunkTask, error) {
	cursor, err := p.NewCursor(group, options)
	if err != nil {
		return nil, err
	}
	return createRangeTasks(cursor, func(s *chunkBuilder, b *core.Block) { s.appendCurve(group.Codes, b.GetCurve()) }), nil
}

// appendCurve adds a row for each point that meets the plan's conditions.
func (builder *chunkBuilder) appendCurve(codes []int32, c *core.Curve) {
	start := builder.Len()
	for i, m := range builder.plan.metrics {
		builder.Values[i] = slices.Grow(builder.Values[i], c.Len())[:start+c.Len()]
		c.FillValues(builder.Values[i][start:], m)
	}
	if condition := builder.plan.goal.SubjectTo; len(condition) > 0 {
		thresholds := builder.Values[0]
		condition.MaskFailures(thresholds[start:], c)
		for i := len(builder.Values) - 1; i >= 0; i-- { // a NaN threshold marks a dropped row, so the thresholds are compacted last
			kept := builder.Values[i][:start]
			for row := start; row < len(thresholds); row++ {
				if !math.IsNaN(thresholds[row]) {
					kept = append(kept, builder.Values[i][row])
				}
			}
			builder.Values[i] = kept
		}
	}
	builder.fillKeys(codes)
}
