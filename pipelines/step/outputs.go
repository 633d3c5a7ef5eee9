package step

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
	"github.com/thresher-sql/thresher/pipelines/report"
	"github.com/thresher-sql/thresher/plugin"
)

// planOutputs returns one plan for each requested output.
func planOutputs(request query.Request, outputs []plugin.Wish) (plans []*query.Plan, err error) {
	var allMetrics core.Metrics
	for _, kind := range query.ResultKinds {
		allMetrics = allMetrics.Union(kind.Metrics...)
	}
	for _, name := range request.Get(query.MetricsOption) {
		if _, err := allMetrics.Find(name); err != nil {
			return nil, err
		}
	}
	for _, output := range outputs {
		plan, err := planOutput(request, output)
		if err != nil {
			return nil, fmt.Errorf("the output %q: %w", output.Name, err)
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func findOutputKind(output plugin.Wish) (*query.ResultKind, error) {
	var names []string
	for _, kind := range query.ListOutputKinds() {
		names = append(names, string(kind.Kind))
	}
	kind := query.FindResultKind(query.Kind(output.Name))
	format, formatError := encode.ParseFormat(output.Format)
	switch {
	case !slices.Contains(names, output.Name):
		return nil, fmt.Errorf("the output is unknown%s; the outputs are %s", suggest.FormatHint(output.Name, names), strings.Join(names, ", "))
	case !kind.IsTable() && output.Format != "html":
		return nil, fmt.Errorf("a report is html, not %s", output.Format)
	case kind.IsTable() && formatError != nil:
		return nil, formatError
	case kind.IsSavedCounts && format != encode.Parquet && format != encode.ArrowStream:
		return nil, fmt.Errorf("counts are saved as Parquet, not %s", output.Format)
	}
	return kind, nil
}

func planOutput(request query.Request, output plugin.Wish) (*query.Plan, error) {
	kind, err := findOutputKind(output)
	if err != nil {
		return nil, err
	}
	var overrides query.Request
	if len(output.Settings) > 0 {
		if err := query.DecodeJSON(output.Settings, &overrides); err != nil {
			return nil, err
		}
	}
	for name := range overrides {
		if query.FindOption(name).Scope != query.OutputScope {
			return nil, fmt.Errorf("%s applies to the entire step, so set it there", name)
		}
	}
	if overrides.Has(query.MaximizeOption) || overrides.Has(query.MinimizeOption) {
		request = request.Without(query.MaximizeOption.Option, query.MinimizeOption.Option)
	}
	request = request.Override(overrides)
	if !overrides.Has(query.MetricsOption) {
		request = kind.WithOwnMetrics(request)
	}
	return request.NewPlan(kind.Kind)
}

// writeOutputs returns a failure for each output in which a group has no feasible threshold.
func (r *stepRun) writeOutputs(ctx context.Context, p *part) (failures plugin.Verdicts, err error) {
	for index, output := range p.outputs {
		plan := p.plans[index]
		table := r.results.GetTable(plan)
		err := r.call.Output(output.Name, output.Format, func(w io.Writer) error {
			if !plan.GetKind().IsTable() {
				return report.WriteHTML(w, r.results.GetAggregator(plan), plan, r.describeSource())
			}
			format, _ := encode.ParseFormat(output.Format) // planOutput has validated it
			return format.WriteTable(w, table.Schema, func(encoder encode.Encoder) error { return table.Write(ctx, encoder) })
		})
		if err != nil {
			return nil, fmt.Errorf("the output %q: %w", output.Name, err)
		}
		for _, notice := range table.ListNotices() {
			r.call.Report(fmt.Sprintf("the output %q: %v", output.Name, notice))
		}
		if err := table.GetInfeasibleError(r.MinPerClass); err != nil {
			failures = append(failures, plugin.Verdict{Gate: output.Name, Status: plugin.Fail, Note: err.Error()})
		}
	}
	return failures, nil
}

func (r *stepRun) describeSource() report.Source {
	source := r.Source
	if source.Names == nil && r.call.Source != "" {
		source.Names = []string{r.call.Source}
	}
	return source
}
