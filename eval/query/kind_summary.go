package query

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Summary has the metrics over all thresholds.
const Summary Kind = "summary"

var summaryKind = &ResultKind{
	Kind: Summary,
	Help: "Compute ROC AUC, average precision and other metrics over all thresholds",
	Examples: []string{
		"summary predictions.csv --score p_fraud --label outcome --positive fraud",
		"summary lake --by model --metrics roc_auc,log_loss --filter \"day >= '2027-01-03'\"",
		"summary predictions.csv --score cat --score dog --score bird --label animal",
	},
	Function: "score_summary",
	Options: append(listOptions(RuleOption, MetricsOption, BootstrapOption, SeedOption, ConfidenceOption, MaxFPROption),
		classOptions...),
	Metrics:         core.SummaryMetrics.Union(core.ClassMetrics...),
	RequiredMetrics: core.Metrics{core.N, core.Skipped},
	DefaultMetrics:  core.SummaryMetrics.Union(core.ClassMetrics...).ListDefaults(),
	planSteps:       []planStep{resolveSummaryBounds},
	appendGroup:     (*chunkBuilder).appendSummaries,
	computePartial:  (*Plan).summarizeRange,
}

// ListAggregates returns the metrics that are also aggregate functions: all that need every score.
func ListAggregates() core.Metrics {
	return slices.DeleteFunc(slices.Clone(core.SummaryMetrics), func(metric *core.Metric) bool { return !metric.NeedsEveryScore() })
}

func resolveSummaryBounds(p *Plan) error {
	if p.isBootstrapped() && p.layout.Weight != "" {
		return errWeightedBootstrap
	} else if p.isBootstrapped() {
		p.addBounds(slices.DeleteFunc(slices.Clone(p.metrics), func(metric *core.Metric) bool { return !metric.CanBootstrap() }))
		return nil
	}
	for _, metric := range p.metrics {
		if estimate, _ := metric.GetEstimate(); estimate != nil && estimate != core.ROCAUC {
			return suggest.Errorf("%s is the bound of a bootstrap interval: add %s", metric.Name, BootstrapOption.Suggest("1000"))
		}
	}
	return nil
}

func (builder *chunkBuilder) appendSummaries(classes []GroupCounts) (err error) {
	p := builder.plan
	var requested, estimates core.Metrics
	for _, metric := range p.metrics {
		if estimate, _ := metric.GetEstimate(); estimate != nil && p.isBootstrapped() {
			estimates = estimates.Union(estimate)
		} else {
			requested = requested.Union(metric.GetClassSource())
		}
	}
	summaries := make([]*core.Summary, len(classes))
	for i, group := range classes {
		summaries[i], err = p.summarize(&group, builder.options, requested)
		if err != nil {
			return err
		}
		if slices.Contains(requested, core.ROCAUC) {
			builder.notices.recordAUC(summaries[i].Value(core.ROCAUC), summaries[i].Value(core.N))
		}
	}
	for i, summary := range summaries {
		var intervals []core.Interval
		if p.isBootstrapped() {
			intervals, err = p.getBootstrap().SummarizeIntervals(classes[i].Counts, builder.options, estimates)
		}
		if err != nil {
			return err
		}
		bounds := mapBounds(estimates, intervals)
		builder.appendRow(classes[i].Codes, EvaluateMetrics(p.metrics, func(m *core.Metric) float64 {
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

func (p *Plan) summarizeRange(group *GroupCounts) (PartialResult, error) {
	summary, err := p.summarize(group, p.options, p.metrics)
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
