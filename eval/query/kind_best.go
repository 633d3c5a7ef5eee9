package query

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Best has the threshold that optimizes a metric.
const Best Kind = "best"

var bestKind = &ResultKind{
	Kind: Best,
	Help: "Find the threshold that optimizes a metric",
	Examples: []string{
		"best predictions.csv",
		"best predictions.csv --maximize precision --subject-to 'recall >= 0.9' --folds 5",
		"best predictions.csv --cost-fp 1 --cost-fn 20",
	},
	Function: "best_threshold",
	Options: slices.Concat(classOptions, pointOptions, foldOptions,
		listOptions(RivalOption, ThresholdsOption, MaximizeOption, MinimizeOption, SubjectToOption, BootstrapOption)),
	Metrics:         core.PointMetrics,
	RequiredMetrics: CountMetrics,
	DefaultMetrics:  defaultPointMetrics,
	planSteps:       []planStep{checkFolds, resolveGrid, checkObjective, resolveObjective, resolveCondition, resolveBestColumns},
	appendGroup:     forEachClass((*chunkBuilder).appendBest),
	computePartial:  (*Plan).searchRange,
}

func checkObjective(p *Plan) error {
	r := p.request
	if r.HasCosts() && r.Has(BetaOption) && !r.Has(MaximizeOption) && !r.Has(MinimizeOption) {
		return suggest.Errorf("both a cost and beta are set, so the objective is ambiguous: add %s or %s",
			MinimizeOption.Suggest("cost"), MaximizeOption.Suggest("fbeta"))
	}
	return nil
}

func resolveObjective(p *Plan) (err error) {
	r := p.request
	name := cmp.Or(r.Get(MaximizeOption), r.Get(MinimizeOption))
	p.goal.Minimize = r.Has(MinimizeOption)
	switch {
	case r.Has(MaximizeOption) && r.Has(MinimizeOption):
		return errors.New("maximize and minimize are mutually exclusive")
	case name != "":
	case r.HasCosts():
		name = core.Cost.Name
		p.goal.Minimize = true
	case r.Has(BetaOption):
		name = core.FBeta.Name
	default:
		name = core.F1.Name
	}
	p.goal.Metric, err = core.ThresholdMetrics.Find(name)
	return err
}

func resolveBestColumns(p *Plan) error {
	p.metrics = p.metrics.Union(p.goal.Metric).Union(p.goal.SubjectTo.ListMetrics()...)
	if p.isBootstrapped() && (p.layout.Weight != "" || p.layout.HasCostColumns()) {
		return errWeightedBootstrap
	} else if p.isBootstrapped() {
		p.addBounds(core.Metrics{core.Threshold, p.goal.Metric})
		p.otherColumns = core.Metrics{core.FeasibleShare}
	}
	if p.isCrossValidated() {
		p.otherColumns = append(p.otherColumns, p.listHeldOutColumns()...)
	}
	return nil
}

func (builder *chunkBuilder) appendBest(group *GroupCounts) error {
	p := builder.plan
	cursor, search, err := p.search(group, builder.options)
	if err != nil {
		return err
	}
	point, isFound := search.GetBestPoint()
	values := slices.Repeat([]float64{math.NaN()}, len(p.metrics))
	if isFound {
		values = EvaluateMetrics(p.metrics, group.restoreUnlabeled(point).Value)
	} else {
		builder.notices.record(infeasibleNotice, group)
	}
	if p.isBootstrapped() {
		values, err = builder.addBestBounds(values, group, isFound)
	}
	if p.isCrossValidated() && isFound && err == nil {
		var heldOut []float64
		heldOut, err = builder.crossValidate(cursor, group)
		values = append(values, heldOut...)
	}
	builder.appendRow(group.Codes, values...)
	return err
}

// addBestBounds fills in the bounds, and appends the feasible share.
func (builder *chunkBuilder) addBestBounds(values []float64, group *GroupCounts, isFound bool) ([]float64, error) {
	p := builder.plan
	counts, err := p.binCounts(group)
	if err != nil {
		return nil, err
	}
	intervals, err := p.getBootstrap().SearchIntervals(counts, builder.options, p.goal)
	if err != nil {
		return nil, err
	}
	feasibleShare := intervals[0].DefinedShare
	isReliable := feasibleShare >= p.options.Confidence
	for metric, bound := range mapBounds(core.Metrics{core.Threshold, p.goal.Metric}, intervals) {
		if !isFound || !isReliable {
			bound = math.NaN()
		}
		values[slices.Index(p.metrics, metric)] = bound
	}
	if isFound && !isReliable {
		builder.notices.record("the bootstrap intervals are NULL, because feasible_share is below the confidence level", group)
	}
	return append(values, feasibleShare), nil
}

func (p *Plan) search(group *GroupCounts, options core.Options) (*core.Cursor, *core.Search, error) {
	cursor, err := p.NewCursor(group, options)
	if err != nil {
		return nil, nil, err
	}
	search := cursor.NewSearch(p.goal)
	for _, partial := range group.partialResults {
		search.MergeFork(&core.Search{SearchState: partial.SearchState})
	}
	if group.partialResults != nil { // the ranges have already evaluated every candidate
		return cursor, search, nil
	}
	return cursor, search, cursor.Reduce(search)
}

func (p *Plan) searchRange(group *GroupCounts) (PartialResult, error) {
	cursor, search, err := p.search(group, p.options)
	if err != nil {
		return PartialResult{}, err
	}
	partial := PartialResult{SearchState: search.SearchState, Totals: cursor.Totals}
	_, partial.UnlabeledCount = cursor.GetEndPoint().CountUnlabeled()
	for _, candidate := range search.Candidates {
		flaggedCount, _ := candidate.Point.CountUnlabeled()
		partial.FlaggedUnlabeled = append(partial.FlaggedUnlabeled, flaggedCount)
	}
	return partial, nil
}
