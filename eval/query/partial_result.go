package query

import (
	"fmt"

	"github.com/thresher-sql/thresher/internal/core"
)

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

// ComputePartialResult reads one score range, for a kind that is not streamed.
func (p *Plan) ComputePartialResult(group *GroupCounts) (PartialResult, error) {
	if p.kind.computePartial == nil {
		return PartialResult{}, fmt.Errorf("%s cannot be computed in score ranges", p.kind.Kind)
	}
	return p.kind.computePartial(p, group)
}

// NewPartitionPlan returns the plan that saves the counts that p needs, of one part of the input.
func (p *Plan) NewPartitionPlan() (*Plan, error) {
	counts, err := p.request.NewPlan(Counts)
	if err != nil {
		return nil, err
	}
	counts.grid = p.grid
	counts.keepsUnlabeled = p.keepsUnlabeled
	counts.layout.IsPartition = true
	return counts, nil
}

// NewEmptyCounts returns the counts of a range that has no rows.
func (p *Plan) NewEmptyCounts() *core.Counts {
	counts := core.Storage{Grid: p.grid}.NewCounts()
	if p.layout.Weight != "" { // a row of weight 0 only marks the counts as weighted
		_ = counts.Add(core.Rows{Scores: []float64{0}, Labels: []bool{false}, Weights: []float64{0}})
	}
	return counts
}

// CombinePartialResults combines the partial results of all ranges of one group.
func (p *Plan) CombinePartialResults(partials []PartialResult) GroupCounts {
	group := GroupCounts{Counts: p.NewEmptyCounts(), Below: partials[0].Totals, partialResults: partials}
	group.Counts.AddSkipped(partials[0].Skipped)
	if p.options.Rule == core.GT { // the end point is the only one that these counts evaluate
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
