package query

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// The curves have the confusion matrix at every distinct score, and at their end point.
const (
	ROCCurve Kind = "roc_curve"
	PRCurve  Kind = "pr_curve"
)

var (
	rocCurveKind = newCurveKind(ROCCurve, "Compute the ROC curve", core.FPR, core.Recall)
	// This curve ends at recall 0 and precision 1.
	prCurveKind = newCurveKind(PRCurve, "Compute the precision-recall curve", core.Recall, core.Precision.ReplaceUndefined(1))
)

func newCurveKind(kind Kind, help string, axes ...*core.Metric) *ResultKind {
	return &ResultKind{
		Kind:            kind,
		Help:            help,
		Function:        string(kind),
		Options:         listOptions(RuleOption, ViewOption),
		RequiredMetrics: CountMetrics.Union(axes...),
		createTasks:     (*Plan).createCurveTasks,
	}
}

func (p *Plan) createCurveTasks(group *GroupCounts, options core.Options) ([]chunkTask, error) {
	cursor, err := p.NewCursor(group, options)
	if err != nil || cursor.Positives+cursor.Negatives == 0 {
		return nil, err
	}
	appendPoints := func(builder *chunkBuilder, points *core.Curve) {
		if p.request.Get(ViewOption) == "negative" {
			points = points.SwapClasses()
		}
		builder.appendCurve(group.Codes, points)
	}
	end := cursor.GetEndPoint()
	appendEnd := func(builder *chunkBuilder) error {
		appendPoints(builder, end.ToCurve())
		return nil
	}
	tasks := createRangeTasks(cursor, func(builder *chunkBuilder, b *core.Block) { appendPoints(builder, b.GetCurve()) })
	if math.IsInf(end.Threshold, -1) {
		return slices.Insert(tasks, 0, appendEnd), nil
	}
	return append(tasks, appendEnd), nil
}
