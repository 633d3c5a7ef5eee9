package step

import (
	"context"
	"encoding/json"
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
		return nil, fmt.Errorf("there is no such output%s; the outputs are %s", suggest.FormatHint(output.Name, names), strings.Join(names, ", "))
	case kind.Kind == query.Report && output.Format != "html":
		return nil, fmt.Errorf("a report is html, not %s", output.Format)
	case kind.IsTable() && formatError != nil:
		return nil, formatError
	case kind.Kind == query.Counts && format != encode.Parquet && format != encode.ArrowStream:
		return nil, fmt.Errorf("counts are saved as Parquet, not %s", output.Format)
	}
	return kind, nil
}

func planOutput(request query.Request, output plugin.Wish) (*query.Plan, error) {
	kind, err := findOutputKind(output)
	if err != nil {
		return nil, err
	}
	// The step's list of metrics serves every table, and each takes those that it has.
	names := slices.DeleteFunc(slices.Clone(request.Get(query.MetricsOption)), func(name string) bool {
		_, err := kind.Metrics.Find(name)
		return err != nil
	})
	request = request.Without(query.MetricsOption.Option)
	if len(names) > 0 {
		request = request.With(query.MetricsOption, names)
	}
	var overrides query.Request
	if len(output.Settings) > 0 {
		if err := json.Unmarshal(output.Settings, &overrides); err != nil {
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
	return request.Override(overrides).NewPlan(kind.Kind)
}

// writeOutputs returns a failure for each output in which a group has no feasible threshold.
func (p *part) writeOutputs(ctx context.Context, call *plugin.Call) (failures plugin.Verdicts, err error) {
	for index, output := range p.outputs {
		plan := p.Plans[index]
		err := call.Output(output.Name, output.Format, func(w io.Writer) error {
			if plan.Kind == query.Report {
				if p.source.Names == nil && call.Source != "" {
					p.source.Names = []string{call.Source}
				}
				return report.WriteHTML(w, p.Aggregator, plan, p.source)
			}
			format, _ := encode.ParseFormat(output.Format) // planOutput has validated it
			result := p.GetResult(plan)
			return format.WriteTable(w, result.Schema, func(encoder encode.Encoder) error { return result.Write(ctx, encoder) })
		})
		if err != nil {
			return nil, fmt.Errorf("the output %q: %w", output.Name, err)
		}
		if err := p.GetTable(plan).GetInfeasibleError(); err != nil {
			failures = append(failures, plugin.Verdict{Gate: output.Name, Status: plugin.Fail, Note: err.Error()})
		}
	}
	return failures, nil
}
