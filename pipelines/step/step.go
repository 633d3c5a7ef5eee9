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
	"github.com/thresher-sql/thresher/pipelines/gate"
	"github.com/thresher-sql/thresher/plugin"
)

// Run is the [plugin.Step]. It sets the process's memory limit and threads.
func Run(ctx context.Context, call *plugin.Call) (plugin.Verdicts, error) {
	s, err := parseSettings(call.Settings)
	if err != nil {
		return nil, fmt.Errorf("in the settings: %w", err)
	} else if err := s.request.SetProcessLimits(); err != nil {
		return nil, err
	}
	run := &stepRun{settings: s, call: call}
	job, err := aggregate.NewJob(s.request, run.createPlans)
	if err != nil {
		return nil, err
	}
	input, err := call.Input(job.ListColumns(), s.request.Get(query.ThreadsOption))
	if err != nil {
		return nil, err
	}
	var reference scan.Source
	if s.Reference != nil {
		if reference, err = call.FindFiles(s.Reference.listPatterns(call.Directory), s.Reference.Settings); err != nil {
			return nil, fmt.Errorf("the reference: %w", err)
		}
	}
	run.results, err = job.Run(ctx, input, reference)
	if err != nil {
		return nil, err
	}
	defer run.results.Close()
	return run.evaluate(ctx)
}

// stepRun is one run of the step.
type stepRun struct {
	settings
	call    *plugin.Call
	parts   []*part
	results *aggregate.Results
}

// part is the outputs and gates that have a reference, or those that have none. Each has its own skipped rows.
type part struct {
	evaluator *gate.Evaluator
	outputs   []plugin.Wish
	// plans are those of the outputs, followed by those of the gates.
	plans []*query.Plan
}

func (r *stepRun) createPlans(request query.Request) (plans []*query.Plan, err error) {
	r.parts = nil
	for _, hasReference := range []bool{false, true} {
		p := &part{outputs: slices.DeleteFunc(slices.Clone(r.call.Outputs), func(output plugin.Wish) bool {
			kind := query.FindResultKind(query.Kind(output.Name))
			return (kind != nil && kind.HasReference) != hasReference
		})}
		rules := r.Rules
		rules.Gates = slices.DeleteFunc(slices.Clone(r.Gates), func(g gate.Gate) bool { return g.IsDrift() != hasReference })
		isUsed := len(p.outputs)+len(rules.Gates) > 0
		switch {
		case hasReference && isUsed != (r.Reference != nil):
			return nil, errors.New("drift outputs and gates need a reference, and a reference needs one of them")
		case !isUsed && (hasReference || r.Reference != nil):
			continue
		}
		if err := p.createPlans(request, rules); err != nil {
			return nil, err
		}
		r.parts = append(r.parts, p)
		plans = append(plans, p.plans...)
	}
	return plans, nil
}

func (p *part) createPlans(request query.Request, rules gate.Rules) (err error) {
	p.plans, err = planOutputs(request, p.outputs)
	if err == nil {
		p.evaluator, err = rules.NewEvaluator(request, p.plans)
	}
	if err != nil {
		return err
	}
	p.plans = append(p.plans, p.evaluator.Plans...)
	if len(p.plans) == 0 {
		return errors.New("the step has neither outputs nor gates")
	}
	return nil
}

func (r *stepRun) evaluate(ctx context.Context) (verdicts plugin.Verdicts, err error) {
	for _, p := range r.parts {
		if err := r.prepareGates(ctx, p); err != nil {
			return nil, err
		}
	}
	for _, p := range r.parts {
		gateVerdicts, err := evaluateGates(r.results, p.plans[len(p.plans)-1], p.evaluator)
		if err != nil {
			return nil, err
		}
		failures, err := r.writeOutputs(ctx, p)
		if err != nil {
			return nil, err
		}
		verdicts = slices.Concat(verdicts, failures, gateVerdicts)
	}
	if notice := r.results.GetAggregator(r.results.Plans[0]).CheckSpellings(); notice != nil {
		r.call.Report(notice.Error())
	}
	return verdicts, nil
}

// prepareGates leaves an input without rows to the gates, if the part has any.
func (r *stepRun) prepareGates(ctx context.Context, p *part) error {
	for _, plan := range p.plans {
		if err := r.results.GetAggregator(plan).CheckRows(); err != nil && (!p.evaluator.HasChecks() || errors.Is(err, query.ErrNoReference)) {
			return err
		}
	}
	return p.evaluator.LoadStoredResults(newStoredResultReader(ctx, r.call.Directory), func(pattern string) (string, error) {
		return findBaseline(r.call.Directory, pattern, r.OutputPaths)
	})
}
