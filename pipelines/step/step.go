// Package step is Thresher's own pipeline step: outputs and gates from one read of the input.
package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/pipelines/gate"
	"github.com/thresher-sql/thresher/pipelines/report"
	"github.com/thresher-sql/thresher/plugin"
)

// Run is the [plugin.Step]. It sets the process's memory limit and threads.
func Run(ctx context.Context, call *plugin.Call) (verdicts plugin.Verdicts, err error) {
	s, err := parseSettings(call.Settings)
	if err != nil {
		return nil, fmt.Errorf("in the settings: %w", err)
	}
	var in inputs
	err = scan.RunWithRetry(func() error {
		verdicts, err = s.run(ctx, call, &in)
		return err
	})
	return verdicts, err
}

// inputs are opened once, and may be scanned again.
type inputs struct{ source, reference scan.Source }

func (s settings) run(ctx context.Context, call *plugin.Call, in *inputs) (verdicts plugin.Verdicts, err error) {
	threadCount := s.request.Get(query.ThreadsOption)
	budget, spillFile, err := query.SetProcessLimits(s.request.Get(query.MemoryLimitOption), threadCount)
	if err != nil {
		return nil, err
	}
	defer spillFile.Close()
	parts, err := s.createParts(call.Outputs, budget)
	if err != nil {
		return nil, err
	}
	spec := parts[0].GetScanSpec()
	if in.source == nil {
		in.source, err = call.Input(spec.Columns, threadCount)
	}
	if err == nil {
		err = in.source.Scan(ctx, spec, func() scan.Sink { return newSharedSink(parts) })
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].finish(ctx, call, s, in)
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		var partVerdicts plugin.Verdicts
		partVerdicts, err = parts[i].evaluate(ctx, call)
		verdicts = append(verdicts, partVerdicts...)
	}
	return verdicts, err
}

// part is the outputs and gates that share counts. Drift has its own, which ignore the labels.
type part struct {
	*aggregate.Counter
	evaluator *gate.Evaluator
	outputs   []plugin.Wish
	isDrift   bool
	source    report.Source
}

func (s settings) createParts(outputs []plugin.Wish, budget *core.Budget) (parts []*part, err error) {
	for _, isDrift := range []bool{false, true} {
		p := &part{isDrift: isDrift, source: s.Source}
		p.outputs = slices.DeleteFunc(slices.Clone(outputs), func(w plugin.Wish) bool { return (w.Name == string(query.Drift)) != isDrift })
		rules := s.Rules
		rules.Gates = slices.DeleteFunc(slices.Clone(s.Gates), func(g gate.Gate) bool { return g.IsDrift() != isDrift })
		isUsed := len(p.outputs)+len(rules.Gates) > 0
		switch {
		case isDrift && isUsed != (s.Reference != nil):
			return nil, errors.New("drift outputs and gates need a reference, and a reference needs one of them")
		case !isUsed && (isDrift || s.Reference != nil):
			continue
		}
		p.Counter, err = aggregate.NewCounter(s.request, func(request query.Request) (plans []*query.Plan, err error) {
			plans, p.evaluator, err = planStep(request, rules, p.outputs)
			return plans, err
		}, budget)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// newSharedSink takes batches of the first part's columns, which include those of the second.
func newSharedSink(parts []*part) scan.Sink {
	first := parts[0].NewSink()
	if len(parts) == 1 {
		return first
	}
	second := scan.RecordProjector{Spec: parts[1].GetScanSpec(), Sink: parts[1].NewSink()}
	return func(batch *scan.Batch) error {
		if err := first(batch); err != nil {
			return err
		}
		return second.AddBatch(batch)
	}
}

func (p *part) finish(ctx context.Context, call *plugin.Call, s settings, in *inputs) (err error) {
	if p.isDrift {
		if in.reference == nil {
			in.reference, err = call.FindFiles(s.Reference.listPatterns(call.Directory), s.Reference.Settings)
		}
		if err == nil {
			err = in.reference.Scan(ctx, p.GetScanSpec(), p.NewReferenceSink)
		}
		if err != nil {
			return fmt.Errorf("the reference: %w", err)
		}
	}
	if err := p.Finish(); err != nil {
		return err
	}
	if err := p.CheckRows(); err != nil && (!p.evaluator.HasChecks() || errors.Is(err, query.ErrNoReference)) {
		return err
	}
	return p.evaluator.LoadStoredResults(newStoredResultReader(ctx, call.Directory), func(pattern string) (string, error) {
		return findBaseline(call.Directory, pattern, s.OutputPaths)
	})
}

func (p *part) evaluate(ctx context.Context, call *plugin.Call) (plugin.Verdicts, error) {
	verdicts, err := evaluateGates(p.Counter, p.evaluator)
	if err != nil {
		return nil, err
	}
	failures, err := p.writeOutputs(ctx, call)
	return append(failures, verdicts...), err
}

// planStep returns the plans of the outputs, followed by those of the gates.
func planStep(request query.Request, rules gate.Rules, outputs []plugin.Wish) ([]*query.Plan, *gate.Evaluator, error) {
	plans, err := planOutputs(request, outputs)
	if err != nil {
		return nil, nil, err
	}
	for _, plan := range plans {
		plan.MinPerClass = rules.MinPerClass
	}
	evaluator, err := rules.NewEvaluator(request, plans)
	if err != nil {
		return nil, nil, err
	}
	plans = append(plans, evaluator.Plans...)
	if len(plans) == 0 {
		return nil, nil, errors.New("it has neither outputs nor gates")
	}
	return plans, evaluator, nil
}
