// Package report draws a classifier's trade-offs: one self-contained page, or a single chart.
package report

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// reportData describes all groups together. Of several models or classes it follows the first.
type reportData struct {
	*series
	aggregator *query.Aggregator
	layout     *query.Layout
	names      query.ClassNames
	// classes has the counts of each model or class.
	classes []query.GroupCounts
	axis    scoreAxis

	// stops are the slider's, and include the others.
	stops, selected, edges []stop
	// initial is the slider's first stop, and the threshold that groups share.
	initial    stop
	objectives []*objective
	// lowest and highest bound the thresholds that beat chance.
	lowest, highest, mostAccurate *objective
}

var errNoLabeledRows = errors.New("no labeled row has a weight above 0")

func computeReportData(aggregator *query.Aggregator, plan *query.Plan) (_ *reportData, err error) {
	data := &reportData{aggregator: aggregator, layout: plan.GetLayout(), names: aggregator.ClassNames}
	data.classes, err = mergeGroups(aggregator, plan)
	if err != nil {
		return nil, err
	}
	if plan.GetLayout().Classes != nil && !plan.GetRequest().Has(query.ModelsOption) {
		data.names = query.ClassNames{Positive: plan.GetLayout().Classes[0], Negative: "not " + plan.GetLayout().Classes[0]}
	}
	data.names = query.ClassNames{Positive: formatClassName(data.names.Positive), Negative: formatClassName(data.names.Negative)}
	data.series, err = newSeries("", data.classes[0].Counts, plan)
	if err != nil {
		return nil, err
	} else if data.cursor.Positives+data.cursor.Negatives == 0 {
		return nil, errNoLabeledRows
	}
	data.axis, err = data.fitScoreAxis()
	if err != nil {
		return nil, err
	}
	return data, data.computeStops()
}

// mergeGroups adds up the groups of each class, and keeps their folds apart.
func mergeGroups(aggregator *query.Aggregator, plan *query.Plan) ([]query.GroupCounts, error) {
	classes := make([]query.GroupCounts, plan.GetLayout().GetClassCount())
	storage := core.Storage{Budget: aggregator.GetBudget()}
	folds := map[int32]*core.Counts{}
	for index := range classes {
		classes[index] = query.GroupCounts{Index: index, Counts: storage.NewCounts()}
	}
	err := aggregator.Groups.Visit(1, func(group *query.GroupCounts) (err error) {
		class := &classes[group.Index%len(classes)]
		for index := 0; index < len(group.Folds) && class.Index == 0; index++ {
			code := group.FoldCodes[index]
			folds[code] = cmp.Or(folds[code], storage.NewCounts())
			err = cmp.Or(err, folds[code].Merge(group.Folds[index]))
		}
		if aggregator.Groups.Len == 1 && group.Folds == nil {
			class.Counts = group.Counts
			return nil
		}
		return cmp.Or(err, class.Counts.Merge(group.Counts))
	})
	for _, code := range slices.Sorted(maps.Keys(folds)) {
		classes[0].Folds = append(classes[0].Folds, folds[code])
	}
	return classes, err
}

func (data *reportData) computeStops() error {
	const stepCount = 200
	edges := data.axis.listEdges()
	selected := data.listSelectedThresholds()
	var round []float64
	if data.axis.hasProbabilities {
		round = unitScale.listEdges()
	}
	grid, err := core.NewGrid(slices.Concat(edges, selected, round), data.plan.GetOptions().Rule)
	if err != nil {
		return err
	}
	data.objectives = data.listObjectives()
	data.mostAccurate = &objective{metric: core.Accuracy}
	data.lowest = &objective{metric: core.Threshold, isMinimized: true, subjectTo: aboveChanceCondition}
	data.highest = &objective{metric: core.Threshold, subjectTo: aboveChanceCondition}
	objectives := append([]*objective{data.lowest, data.highest, data.mostAccurate}, data.objectives...)
	var searches []core.Reducer
	for _, o := range objectives {
		o.search = data.cursor.NewSearch(o.getGoal())
		searches = append(searches, o.search)
	}
	if err := data.reduce(stepCount, grid, core.Metrics{core.PartialAUC, core.Brier}, searches...); err != nil {
		return err
	}
	err = parallel.RunTasks(data.plan.GetOptions().Threads, len(objectives), func(_, index int) error {
		o := objectives[index]
		point, isFound := o.search.GetBestPoint()
		neighbor, err := data.lookup.FindNeighbor(point.Threshold)
		if isFound {
			o.stop = sample{Point: point, neighbor: neighbor}.shorten(data.cursor)
			o.isFound = true
		}
		return err
	})
	if err != nil {
		return err
	}
	var optima []stop
	for _, o := range objectives {
		if o.isFound {
			optima = append(optima, o.stop)
		}
	}
	data.edges = data.listFixed(edges)
	data.selected = data.listFixed(selected)
	data.stops = sortStops(data.listFixed(grid.GetThresholds()), optima, data.curve)
	data.initial = data.selected[len(data.selected)/2]
	if first := data.objectives[0]; first.isFound && !data.plan.GetRequest().Has(query.ThresholdsOption) {
		data.initial = first.stop
		data.selected = sortStops(data.selected, []stop{first.stop})
	}
	return data.err
}

// getUnit names what the counts count.
func (data *reportData) getUnit() string {
	if data.counts.IsWeighted() {
		return "units of weight"
	}
	return "rows"
}

func (data *reportData) getClassName(isNegative bool) string {
	if isNegative {
		return data.names.Negative
	}
	return data.names.Positive
}

// listSharedStops returns the thresholds at which groups are compared.
func (data *reportData) listSharedStops() []stop {
	stops := data.selected
	for _, o := range data.objectives {
		if o.isFound {
			stops = sortStops(stops, []stop{o.stop})
		}
	}
	return stops
}
