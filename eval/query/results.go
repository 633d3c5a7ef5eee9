package query

import (
	"errors"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// chunkBuilder appends rows to a [ResultChunk].
type chunkBuilder struct {
	*Table
	*ResultChunk
	options core.Options
}

// appendRow adds a row. Columns past the values are NULL.
func (builder *chunkBuilder) appendRow(codes []int32, values ...float64) {
	for i := range builder.Values {
		value := math.NaN()
		if i < len(values) {
			value = values[i]
		}
		builder.Values[i] = append(builder.Values[i], value)
	}
	builder.fillKeys(codes)
}

// fillKeys sets the key codes of the rows that have none yet.
func (builder *chunkBuilder) fillKeys(codes []int32) {
	for i := range builder.Codes {
		for len(builder.Codes[i]) < builder.Len() {
			builder.Codes[i] = append(builder.Codes[i], codes[i])
		}
	}
}

func (builder *chunkBuilder) appendGroups(groups []GroupCounts) error {
	for classes := range slices.Chunk(groups, builder.plan.GetClassCount()) {
		if err := builder.appendGroup(classes); err != nil {
			return err
		}
	}
	return nil
}

// appendGroup appends the rows of one group, given the counts of each of its classes.
func (builder *chunkBuilder) appendGroup(classes []GroupCounts) error {
	if !builder.plan.IsStreamed() {
		return builder.plan.appendGroup(builder, classes)
	}
	return forEachClass((*chunkBuilder).appendStreamed)(builder, classes)
}

// binCounts returns a group's counts at the plan's thresholds.
func (p *Plan) binCounts(group *GroupCounts) (*core.Counts, error) {
	storedGrid := group.Counts.GetGrid()
	switch {
	case p.Grid == nil || p.Grid.Equal(storedGrid):
		return group.Counts, nil
	case storedGrid != nil:
		return group.Counts.CoarsenGrid(p.Grid)
	}
	return group.Counts.BinOnGrid(p.Grid)
}

// NewCursor prepares to read a group's counts at the plan's thresholds.
func (p *Plan) NewCursor(group *GroupCounts, options core.Options) (*core.Cursor, error) {
	counts, err := p.binCounts(group)
	if err != nil {
		return nil, err
	}
	return counts.NewRangeCursor(group.Below, group.Above, options)
}

func (builder *chunkBuilder) appendSummaries(classes []GroupCounts) error {
	var requested core.Metrics
	for _, metric := range builder.plan.OutputMetrics {
		if estimate, _ := metric.GetEstimate(); estimate == nil || !builder.plan.isBootstrapped() {
			requested = requested.Union(metric.GetClassSource())
		}
	}
	summaries := make([]*core.Summary, len(classes))
	for i, group := range classes {
		var err error
		summaries[i], err = builder.plan.summarize(&group, builder.options, requested)
		if err != nil {
			return err
		}
		if slices.Contains(requested, core.ROCAUC) {
			builder.recordAUC(summaries[i].Value(core.ROCAUC), summaries[i].Value(core.N))
		}
	}
	for i, summary := range summaries {
		bounds, err := builder.computeBounds(&classes[i])
		if err != nil {
			return err
		}
		builder.appendRow(classes[i].Codes, EvaluateMetrics(builder.plan.OutputMetrics, func(m *core.Metric) float64 {
			if bound, isBound := bounds[m]; isBound {
				return bound
			} else if m.GetClassSource() != m {
				return core.CombineClasses(m, summaries)
			}
			return summary.Value(m)
		})...)
	}
	return nil
}

// computeBounds returns the values of the plan's bootstrap bounds.
func (builder *chunkBuilder) computeBounds(group *GroupCounts) (map[*core.Metric]float64, error) {
	p := builder.plan
	if !p.isBootstrapped() {
		return nil, nil
	}
	counts, err := p.binCounts(group)
	if err != nil {
		return nil, err
	}
	bootstrap := core.Bootstrap{ReplicateCount: p.Request.Get(BootstrapOption), Seed: p.Request.Get(SeedOption)}
	var estimates core.Metrics
	var intervals []core.Interval
	if p.Kind == Best {
		estimates = core.Metrics{core.Threshold, p.Goal.Metric}
		intervals, err = bootstrap.SearchIntervals(counts, builder.options, p.Goal)
	} else {
		for _, metric := range p.OutputMetrics {
			if estimate, _ := metric.GetEstimate(); estimate != nil {
				estimates = estimates.Union(estimate)
			}
		}
		intervals, err = bootstrap.SummarizeIntervals(counts, builder.options, estimates)
	}
	bounds := map[*core.Metric]float64{}
	for i, interval := range intervals {
		bounds[estimates[i].GetBound(-1)] = interval.Low
		bounds[estimates[i].GetBound(1)] = interval.High
	}
	return bounds, err
}

// EvaluateMetrics returns the value of each metric.
func EvaluateMetrics(metrics core.Metrics, value func(*core.Metric) float64) []float64 {
	values := make([]float64, len(metrics))
	for i, m := range metrics {
		values[i] = value(m)
	}
	return values
}

func (builder *chunkBuilder) appendBest(group *GroupCounts) error {
	cursor, search, err := builder.plan.search(group, builder.options)
	if err != nil {
		return err
	}
	point, found := search.GetBestPoint()
	if !found {
		builder.appendRow(group.Codes)
		builder.mu.Lock()
		defer builder.mu.Unlock()
		builder.infeasibleGroups[group.Index] = group.Codes
		return nil
	}
	var heldOut []float64
	if builder.plan.isCrossValidated() {
		heldOut, err = builder.crossValidate(cursor, group)
		if err != nil {
			return err
		}
	}
	values := EvaluateMetrics(builder.plan.OutputMetrics, group.restoreUnlabeled(point).Value)
	bounds, err := builder.computeBounds(group)
	for metric, bound := range bounds {
		values[slices.Index(builder.plan.OutputMetrics, metric)] = bound
	}
	builder.appendRow(group.Codes, append(values, heldOut...)...)
	return err
}

// NewFolds returns a group's cross-validation folds, or nil if it has fewer than two.
func (p *Plan) NewFolds(group *GroupCounts) (_ core.Folds, err error) {
	if p.Request.Has(FoldsOption) {
		return core.NewRandomFolds(p.Request.Get(FoldsOption), p.Request.Get(SeedOption)), nil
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

// crossValidate returns the cross-validated columns, or none where a fold has no threshold to try.
func (builder *chunkBuilder) crossValidate(cursor *core.Cursor, group *GroupCounts) (values []float64, err error) {
	folds, err := builder.plan.NewFolds(group)
	if folds == nil || err != nil {
		return nil, err
	}
	result, err := cursor.CrossValidate(folds, builder.plan.Goal)
	if errors.Is(err, core.ErrNoThreshold) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	values = EvaluateMetrics(builder.plan.listHeldOutMetrics(), result.Point.Value)
	return append(values, slices.Min(result.Thresholds), slices.Max(result.Thresholds), result.ComputeThresholdStdDev()), nil
}

func (builder *chunkBuilder) appendConfusion(group *GroupCounts) error {
	p, err := group.Counts.ComputePointAt(builder.plan.Grid.GetThresholds()[0], builder.options)
	switch {
	case err != nil:
	case !builder.plan.HasPredictions():
		for cell, count := range []float64{p.TP, p.FN, p.FP, p.TN} {
			builder.appendRow(append(slices.Clone(group.Codes), int32(1+cell/2), int32(1+cell%2)), count)
		}
	case p.Value(core.N) > 0:
		builder.appendRow(group.Codes, p.Value(core.N))
	}
	return err
}

func (builder *chunkBuilder) appendComparison(group *GroupCounts) error {
	comparison, err := group.Counts.Compare(builder.options)
	builder.appendRow(group.Codes, comparison.ListValues(group.Counts.GetSkippedCount())...)
	return err
}

func (builder *chunkBuilder) appendCalibration(group *GroupCounts) error {
	cursor, err := group.Counts.NewCursor(builder.options)
	if err != nil {
		return err
	}
	calibration, err := builder.plan.NewCalibration(cursor)
	if err == nil {
		err = cursor.Reduce(calibration)
	}
	if err != nil {
		return err
	}
	bins, expectedError, err := calibration.GetBins()
	for _, bin := range bins {
		builder.appendRow(group.Codes, bin.ListValues(expectedError)...)
	}
	return err
}

// NewCalibration returns the reducer of the plan's calibration bins.
func (p *Plan) NewCalibration(cursor *core.Cursor) (*core.Calibration, error) {
	if p.Request.Get(BinningOption) == "quantile" {
		return cursor.NewQuantileCalibration(p.Request.Get(BinsOption))
	}
	return cursor.NewCalibration(p.Request.Get(BinsOption))
}

func (builder *chunkBuilder) appendGains(group *GroupCounts) error {
	cursor, err := group.Counts.NewCursor(builder.options)
	if err != nil {
		return err
	}
	rows, err := cursor.ComputeGains(builder.plan.Request.Get(BinsOption))
	for _, row := range rows {
		builder.appendRow(group.Codes, row...)
	}
	return err
}

func (builder *chunkBuilder) appendDrift(group *GroupCounts) error {
	values, err := group.Counts.ComputeDrift(builder.plan.Request.Get(BinsOption), builder.plan.DriftThreshold, builder.options)
	builder.appendRow(group.Codes, values...)
	return err
}
