package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// Plan is a validated request for one kind of result, with defaults applied. It is immutable: its With
// methods return copies, and callers must not modify the slices that it returns.
type Plan struct {
	request Request
	kind    *ResultKind
	layout  Layout
	options core.Options
	// grid is nil if every distinct score is a threshold.
	grid *core.Grid
	goal core.Goal
	// metrics are the result's metric columns, in order. otherColumns follow them.
	metrics, otherColumns core.Metrics
	// keepsUnlabeled is true if the result counts the rows that have no label.
	keepsUnlabeled bool
}

// NewPlan validates the request for one kind of result.
func (r Request) NewPlan(kind Kind) (_ *Plan, err error) {
	entry := FindResultKind(kind)
	if entry == nil {
		return nil, fmt.Errorf("unknown result kind %q", kind)
	}
	p := &Plan{request: r.Override(nil), kind: entry.getVariant(r)}
	p.layout, err = newLayout(r, p.kind)
	if err != nil {
		return nil, err
	}
	for _, resolve := range slices.Concat([]planStep{resolveOptions, resolveMetrics}, p.kind.planSteps, []planStep{checkNames}) {
		if err := resolve(p); err != nil {
			return nil, err
		}
	}
	p.keepsUnlabeled = p.keepsUnlabeled || CountsUnlabeled(p.metrics.Union(p.goal.SubjectTo.ListMetrics()...))
	return p, nil
}

// GetKind returns the entry of the plan's kind, or of its variant.
func (p *Plan) GetKind() *ResultKind { return p.kind }

// GetRequest returns a copy of the request.
func (p *Plan) GetRequest() Request { return p.request.Override(nil) }

// GetLayout returns a copy of the layout.
func (p *Plan) GetLayout() *Layout { return new(p.layout) }

// GetOptions returns the parameters of the metrics.
func (p *Plan) GetOptions() core.Options { return p.options }

// GetGrid returns the fixed thresholds, or nil.
func (p *Plan) GetGrid() *core.Grid { return p.grid }

// GetGoal returns the objective and the condition.
func (p *Plan) GetGoal() core.Goal { return p.goal }

// ListMetrics returns the result's metric columns.
func (p *Plan) ListMetrics() core.Metrics { return slices.Clip(p.metrics) }

// WithContext returns a plan whose computation stops when ctx is canceled.
func (p *Plan) WithContext(ctx context.Context) *Plan {
	result := *p
	result.options.Context = ctx
	return &result
}

// WithCosts returns a plan with other constant costs.
func (p *Plan) WithCosts(costs *core.Costs) *Plan {
	result := *p
	result.options.Costs = costs
	return &result
}

// WithMetrics returns a plan that computes other metrics from the same counts.
func (p *Plan) WithMetrics(metrics core.Metrics) *Plan {
	result := *p
	result.metrics = metrics
	return &result
}

// planStep is part of the construction of a plan.
type planStep func(*Plan) error

func resolveOptions(p *Plan) error {
	r := p.request
	p.options = core.Options{
		Beta:       r.Get(BetaOption),
		Confidence: r.Get(ConfidenceOption),
		MaxFPR:     r.Get(MaxFPROption),
		Threads:    r.Get(ThreadsOption),
	}
	p.options.Costs, _ = r.parseCosts()
	if r.Get(RuleOption) == core.GT.String() {
		p.options.Rule = core.GT
	}
	return p.options.Validate()
}

// resolveGrid applies the option thresholds.
func resolveGrid(p *Plan) error {
	thresholds, err := p.parseThresholds()
	if thresholds != nil && err == nil {
		p.grid, err = core.NewGrid(thresholds, p.options.Rule)
	}
	return err
}

// parseThresholds returns nil for every distinct score.
func (p *Plan) parseThresholds() ([]float64, error) {
	list := p.request.Get(ThresholdsOption)
	text := strings.Join(list, ",")
	switch {
	case list == nil || text == "all":
		p.request = p.request.Without(ThresholdsOption.Option)
		return nil, nil
	case len(list) == 0:
		return nil, errors.New(`the list of thresholds is empty: omit it, or write "all", for every distinct score`)
	}
	return core.ParseThresholds(text)
}

func resolveCondition(p *Plan) (err error) {
	p.goal.SubjectTo, err = core.ParseCondition(p.request.Get(SubjectToOption), core.PointMetrics)
	return err
}

func keepUnlabeled(p *Plan) error {
	p.keepsUnlabeled = true
	return nil
}

func resolveMetrics(p *Plan) error {
	isUnavailable := func(metric *core.Metric) bool {
		needsOneLabel := metric == core.LogLossMulticlass || metric == core.BrierMulticlass
		return slices.Contains(core.ClassMetrics, metric) && !p.layout.IsMulticlass && (needsOneLabel || len(p.layout.LabelColumns) < 2)
	}
	available := slices.DeleteFunc(slices.Clone(p.kind.Metrics), isUnavailable)
	selected := slices.DeleteFunc(slices.Clone(p.kind.DefaultMetrics), isUnavailable)
	if names := p.request.Get(MetricsOption); len(names) > 0 && len(available) > 0 {
		selected = nil
		for _, name := range names {
			metric, err := available.Find(name)
			if err != nil {
				return err
			}
			selected = append(selected, metric)
		}
	}
	p.metrics = p.kind.RequiredMetrics.Union(selected...)
	return nil
}

// CountsUnlabeled reports whether any of the metrics counts unlabeled rows.
func CountsUnlabeled(metrics core.Metrics) bool {
	return slices.Contains(metrics, core.Flagged) || slices.Contains(metrics, core.FlaggedRate)
}

// ListColumns returns the result's numeric columns, which follow its key columns.
func (p *Plan) ListColumns(isWeighted bool) (columns []Column) {
	for _, metric := range slices.Concat(p.metrics, p.otherColumns) {
		countsRows := metric == core.Skipped || metric == skippedRows || metric == core.GainsBin
		mayBeUnknown := metric == core.Flagged || metric == unlabeledCount
		columns = append(columns, Column{
			Name:       metric.Name,
			IsInteger:  metric.IsCount && (!isWeighted || countsRows),
			IsNullable: !p.kind.IsStreamed() || mayBeUnknown || !metric.IsCount && metric != core.Threshold,
		})
	}
	return columns
}

func checkNames(p *Plan) error {
	resultNames := slices.Concat(p.kind.KeyColumns, p.metrics.ListNames(), p.otherColumns.ListNames())
	if p.layout.Classes != nil {
		resultNames = append(resultNames, p.layout.ClassKey)
	}
	for i, name := range p.layout.By {
		isSame := func(other string) bool { return sqltext.IsSameName(name, other) }
		if slices.ContainsFunc(p.layout.By[:i], isSame) {
			return fmt.Errorf("the group column %q is named twice", name)
		}
		if slices.ContainsFunc(resultNames, isSame) {
			return fmt.Errorf("the group column %q has the name of a result column: rename it in the input", name)
		}
	}
	return nil
}

// ChooseStorage returns the storage that can answer all plans. If they all have fixed thresholds,
// that is the union of their grids, which takes constant memory.
func ChooseStorage(budget *core.Budget, plans ...*Plan) core.Storage {
	var thresholds []float64
	for _, p := range plans {
		if p.grid == nil || p.layout.Rival != "" || p.grid.GetRule() != plans[0].grid.GetRule() {
			return core.Storage{Budget: budget}
		}
		if len(plans) == 1 {
			return core.Storage{Grid: p.grid, Budget: budget}
		}
		thresholds = append(thresholds, p.grid.GetThresholds()...)
	}
	grid, _ := core.NewGrid(thresholds, plans[0].grid.GetRule()) // nil, for exact counts, if there are too many
	return core.Storage{Grid: grid, Budget: budget}
}
