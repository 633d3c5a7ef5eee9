package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

var foldOptions = listOptions(FoldsOption, FoldByOption, SeedOption)

// ErrTooManyFolds means that the column fold_by has too many values in a group.
var ErrTooManyFolds = fmt.Errorf("fold_by gives more than %d folds: use a coarser column", core.MaxFolds)

func checkFolds(p *Plan) error {
	switch hasFolds := p.request.Has(FoldsOption); {
	case hasFolds && p.layout.FoldBy != "":
		return errors.New("folds and fold_by are mutually exclusive")
	case hasFolds && (p.layout.Weight != "" || p.layout.HasCostColumns()):
		return suggest.Errorf("weighted rows, and rows with a cost column, cannot be assigned to random folds: use %s", FoldByOption.Suggest())
	}
	return nil
}

func (p *Plan) isCrossValidated() bool { return p.request.Has(FoldsOption) || p.layout.FoldBy != "" }

// listHeldOutMetrics returns the metrics that cross-validation reports.
func (p *Plan) listHeldOutMetrics() core.Metrics {
	return slices.DeleteFunc(p.metrics.Exclude(core.Threshold), func(metric *core.Metric) bool {
		estimate, _ := metric.GetEstimate()
		return estimate != nil
	})
}

func (p *Plan) listHeldOutColumns() (columns core.Metrics) {
	for _, metric := range p.listHeldOutMetrics() {
		columns = append(columns, &core.Metric{Name: "held_out_" + metric.Name, IsCount: metric.IsCount})
	}
	return append(columns, core.Metrics{{Name: "threshold_min"}, {Name: "threshold_max"}, {Name: "threshold_sd"}}...)
}

// NewFolds returns a group's cross-validation folds, or nil if it has fewer than two.
func (p *Plan) NewFolds(group *GroupCounts) (_ core.Folds, err error) {
	if p.request.Has(FoldsOption) {
		return core.NewRandomFolds(p.request.Get(FoldsOption), p.request.Get(SeedOption)), nil
	}
	folds := make([]*core.Counts, len(group.Folds))
	for i := 0; i < len(folds) && err == nil; i++ {
		folds[i], err = p.binCounts(&GroupCounts{Counts: group.Folds[i]})
	}
	if len(folds) < 2 {
		return nil, err
	}
	return core.NewFolds(folds), err
}

// CombineFolds sets the group's folds, and its counts to their sum.
func (g *GroupCounts) CombineFolds(folds []*core.Counts) error {
	g.Folds = folds
	g.Counts = core.Storage{Grid: folds[0].GetGrid()}.NewCounts()
	for _, fold := range folds {
		if err := g.Counts.Merge(fold); err != nil {
			return err
		}
	}
	return nil
}

// crossValidate returns the values of the held-out columns, or none and a notice.
func (builder *chunkBuilder) crossValidate(cursor *core.Cursor, group *GroupCounts) (values []float64, err error) {
	const prefix = "the held-out columns are NULL, because "
	folds, err := builder.plan.NewFolds(group)
	if err != nil {
		return nil, err
	} else if folds == nil {
		builder.notices.record(prefix+"fold_by has only one value", group)
		return nil, nil
	}
	result, err := cursor.CrossValidate(folds, builder.plan.goal)
	if errors.Is(err, core.ErrNoThreshold) {
		builder.notices.record(prefix+"without one of the folds no threshold meets the conditions and has a defined objective", group)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	values = EvaluateMetrics(builder.plan.listHeldOutMetrics(), result.Point.Value)
	return append(values, slices.Min(result.Thresholds), slices.Max(result.Thresholds), result.ComputeThresholdStdDev()), nil
}
