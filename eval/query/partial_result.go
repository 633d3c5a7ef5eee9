package query

import "github.com/thresher-sql/thresher/internal/core"

// PartialResult is one score range's contribution to a summary or a threshold search. It is
// serializable, so that different processes can compute the ranges.
type PartialResult struct {
	core.SummaryState
	core.SearchState
	// Totals and Skipped are those of the entire group.
	core.Totals
	Skipped int64
	// FlaggedUnlabeled has the flagged unlabeled rows at each candidate, out of the group's UnlabeledCount.
	FlaggedUnlabeled []float64
	UnlabeledCount   float64
}

// ComputePartialResult reads one score range.
func (p *Plan) ComputePartialResult(group *GroupCounts) (PartialResult, error) {
	if p.Kind == Best {
		cursor, search, err := p.search(group, p.Options)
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
	summary, err := p.summarize(group, p.Options, p.OutputMetrics)
	if err != nil {
		return PartialResult{}, err
	}
	return PartialResult{
		SummaryState: summary.SummaryState,
		SearchState:  *summary.GetSearchState(),
		Totals:       summary.GetTotals(),
		Skipped:      group.Counts.GetSkippedCount(),
	}, nil
}

// NewEmptyCounts returns the counts of a range that has no rows.
func (p *Plan) NewEmptyCounts() *core.Counts {
	counts := core.Storage{Grid: p.Grid}.NewCounts()
	if p.Weight != "" { // a row of weight 0 only marks the counts as weighted
		_ = counts.Add(core.Rows{Scores: []float64{0}, Labels: []bool{false}, Weights: []float64{0}})
	}
	return counts
}

// CombinePartialResults combines the partial results of all ranges of one group.
func (p *Plan) CombinePartialResults(partials []PartialResult) GroupCounts {
	group := GroupCounts{Counts: p.NewEmptyCounts(), Below: partials[0].Totals, partialResults: partials}
	group.Counts.AddSkipped(partials[0].Skipped)
	if p.Options.Rule == core.GT { // the end point is the only one that these counts evaluate
		group.Counts.AddOuterUnlabeled(0, partials[0].UnlabeledCount)
	} else {
		group.Counts.AddOuterUnlabeled(partials[0].UnlabeledCount, 0)
	}
	return group
}

// restoreUnlabeled adds the unlabeled rows to a point that comes from a partial result.
func (g *GroupCounts) restoreUnlabeled(point core.Point) core.Point {
	for _, partial := range g.partialResults {
		for i, candidate := range partial.Candidates {
			if candidate.Point.Threshold == point.Threshold {
				return point.WithUnlabeled(partial.FlaggedUnlabeled[i], partial.UnlabeledCount)
			}
		}
	}
	return point
}

func (p *Plan) summarize(group *GroupCounts, options core.Options, metrics core.Metrics) (*core.Summary, error) {
	summary, err := group.Counts.SummarizeRange(group.Below, group.Above, options, metrics...)
	for i := 0; err == nil && i < len(group.partialResults); i++ {
		fork := summary.NewFork().(*core.Summary)
		fork.SummaryState = group.partialResults[i].SummaryState
		*fork.GetSearchState() = group.partialResults[i].SearchState
		summary.MergeFork(fork)
	}
	return summary, err
}

func (p *Plan) search(group *GroupCounts, options core.Options) (*core.Cursor, *core.Search, error) {
	cursor, err := p.NewCursor(group, options)
	if err != nil {
		return nil, nil, err
	}
	search := cursor.NewSearch(p.Goal)
	for _, partial := range group.partialResults {
		search.MergeFork(&core.Search{SearchState: partial.SearchState})
	}
	if group.partialResults != nil { // the ranges have already evaluated every candidate
		return cursor, search, nil
	}
	return cursor, search, cursor.Reduce(search)
}
