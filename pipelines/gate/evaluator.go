package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// Evaluator holds a step's validated rules.
type Evaluator struct {
	// Plans are the results that the gates read. They must be among the aggregator's.
	Plans []*query.Plan

	rules        Rules
	request      query.Request
	checks       []*check
	skipLimit    skipLimit
	planByMetric map[*core.Metric]*query.Plan
}

// NewEvaluator validates the rules. An output that has the metrics that the gates need is computed only once.
func (r Rules) NewEvaluator(request query.Request, outputs []*query.Plan) (_ *Evaluator, err error) {
	request = request.Without(query.MetricsOption.Option, query.SubjectToOption.Option)
	e := &Evaluator{rules: r, request: request, planByMetric: map[*core.Metric]*query.Plan{}}
	e.skipLimit, err = parseSkipLimit(r.MaxSkipped)
	if err != nil {
		return nil, err
	}
	for _, gate := range r.Gates {
		checks, err := gate.parseChecks(request)
		if err != nil {
			return nil, fmt.Errorf("the gate %q: %w", gate.Check, err)
		}
		e.checks = append(e.checks, checks...)
	}
	var summaryMetrics core.Metrics
	needsExactCounts := false
	var thresholdMetrics core.Metrics // of the checks with stored thresholds
	for _, c := range e.checks {
		if plan := cmp.Or(c.threshold, c.drift); plan != nil {
			e.Plans = append(e.Plans, plan)
			continue
		}
		needsExactCounts = true
		if c.hasThreshold() {
			thresholdMetrics = thresholdMetrics.Union(c.listMetrics()...)
		} else {
			summaryMetrics = summaryMetrics.Union(c.listMetrics()...)
		}
	}
	if needsExactCounts || len(e.checks)+len(outputs) == 0 && e.HasChecks() {
		err = e.planMetrics(summaryMetrics, outputs)
	}
	if thresholdMetrics == nil || err != nil {
		return e, err
	}
	// This plan is not computed. It makes the counts hold what those metrics need.
	sweep, err := request.Without(query.ThresholdsOption.Option).With(query.MetricsOption, thresholdMetrics.ListNames()).NewPlan(query.Sweep)
	e.Plans = append(e.Plans, sweep)
	return e, err
}

func (e *Evaluator) planMetrics(metrics core.Metrics, outputs []*query.Plan) error {
	byKind := map[query.Kind]core.Metrics{query.Summary: {core.N}}
	for _, metric := range metrics {
		kind := query.Summary
		if metric == core.ECE {
			kind = query.Calibration
		} else if slices.Contains(core.ComparisonMetrics.Exclude(core.N, core.Skipped), metric) {
			kind = query.Compare
		}
		byKind[kind] = append(byKind[kind], metric)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		metrics := byKind[kind]
		plan, err := e.request.With(query.MetricsOption, metrics.ListNames()).NewPlan(kind)
		if err == nil && kind == query.Compare && !e.request.Has(query.RivalOption) {
			err = errors.New("a comparison needs two score columns: set score and rival")
		}
		if err != nil {
			return fmt.Errorf("the gate on %s: %w", metrics[len(metrics)-1].Name, err)
		}
		for _, output := range outputs {
			hasSameOptions := reflect.DeepEqual(output.GetRequest().Without(query.MetricsOption.Option), e.request)
			if output.GetKind().Kind == kind && hasSameOptions && len(metrics.Exclude(output.ListMetrics()...)) == 0 {
				plan = output
			}
		}
		for _, metric := range metrics {
			e.planByMetric[metric] = plan
		}
		e.Plans = append(e.Plans, plan)
	}
	return nil
}

// HasChecks reports whether the step has gates or a limit on skipped rows.
func (e *Evaluator) HasChecks() bool { return len(e.checks) > 0 || e.rules.MaxSkipped != "" }

// LoadStoredResults reads the stored results that the gates name.
// findBaseline resolves a gate's pattern to a path, or to "" if there is no such baseline.
func (e *Evaluator) LoadStoredResults(read StoredResultReader, findBaseline func(pattern string) (string, error)) (err error) {
	for _, c := range e.checks {
		if c.ThresholdFrom != "" {
			c.thresholds, err = read.loadColumn(c.ThresholdFrom, e.listKeys(), core.Threshold.Name)
		}
		if c.Against != "" && err == nil {
			var path string
			path, err = findBaseline(c.Against)
			c.isBaselineMissing = path == ""
			c.Against = cmp.Or(path, c.Against)
		}
		switch {
		case c.Against == "" || c.isBaselineMissing || err != nil:
		case c.hasThreshold() && c.drift == nil:
			c.baseline, err = read.loadAtThreshold(c, e.listKeys())
		default:
			c.baseline, err = read.loadColumn(c.Against, e.listKeys(), c.Left.Metric.Name)
		}
		if err != nil {
			return fmt.Errorf("the gate %q needs a stored result: %w", c.Check, err)
		}
	}
	return nil
}

func (e *Evaluator) listKeys() []string {
	layout := e.Plans[0].GetLayout()
	if layout.Classes != nil {
		return append(slices.Clone(layout.By), layout.ClassKey)
	}
	return layout.By
}

// Verdict is a gate's outcome for one group. NaN stands for NULL.
type Verdict struct {
	Gate, Group  string
	Status       string // pass, warn, fail or unjudged
	Value, Limit float64
	Note         string
}

const pass, fail, unjudged = "pass", "fail", "unjudged"

var null = math.NaN()

// Evaluate applies the gates to a finished aggregator. formatKey returns the values of a group's key codes.
func (e *Evaluator) Evaluate(aggregator *query.Aggregator, formatKey func(codes []int32) query.GroupKey) (verdicts []Verdict, err error) {
	if !e.HasChecks() {
		return nil, nil
	}
	if errors.Is(aggregator.CheckRows(), query.ErrNoRows) {
		return []Verdict{{Gate: "rows > 0", Status: fail, Note: "the input has no rows"}}, nil
	}
	run := &evaluation{Evaluator: e, aggregator: aggregator, tables: map[*query.Plan]*query.ResultChunk{}}
	for index := range aggregator.Groups.Len {
		run.groups = append(run.groups, formatKey(aggregator.GetGroupCodes(index)))
	}
	run.totals, run.sizeRules, err = query.SumClasses(aggregator.Groups, aggregator.GetLayout().GetClassCount(), e.rules.MinPerClass)
	for _, plan := range e.Plans {
		if err == nil && !plan.GetKind().IsStreamed() {
			run.tables[plan], err = aggregator.GetTable(plan).Collect()
		}
	}
	for index := 0; index < len(e.checks) && err == nil; index++ {
		var checkVerdicts []Verdict
		checkVerdicts, err = run.evaluateCheck(e.checks[index])
		verdicts = append(verdicts, checkVerdicts...)
	}
	return append(verdicts, e.checkSkippedRows(aggregator)), err
}

// SkippedNote explains a verdict on skipped rows.
const SkippedNote = "rows lack a score, a label or a weight"

func (e *Evaluator) checkSkippedRows(aggregator *query.Aggregator) Verdict {
	v := Verdict{Gate: "skipped <= max_skipped", Status: pass, Value: float64(aggregator.GetSkippedCount()), Limit: e.skipLimit.limit}
	if e.skipLimit.isPercentage {
		v.Limit *= float64(aggregator.GetRowCount()+aggregator.GetSkippedCount()) / 100
	}
	if !(core.Comparison{Operator: "<="}).Evaluate(v.Value, v.Limit) || !aggregator.HasRows() {
		v.Status = fail
		v.Note = SkippedNote
	}
	return v
}
