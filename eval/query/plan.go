package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// Plan is a validated request for one kind of result, with defaults applied.
type Plan struct {
	Request Request
	*ResultKind

	Columns

	Options core.Options
	// Grid is nil if every distinct score is a threshold.
	Grid *core.Grid
	Goal core.Goal
	// OutputMetrics are the result's metric columns, in order.
	OutputMetrics core.Metrics
	// KeepsUnlabeled is true if a metric counts the rows that have no label.
	KeepsUnlabeled bool
	// DriftThreshold is NaN unless drift has a threshold.
	DriftThreshold float64
	// MinPerClass exempts smaller groups from [Table.GetInfeasibleError], by [ClassSizeRule].
	MinPerClass float64
	// IsPartition is true if the rows are part of a larger input, whose labels are validated elsewhere.
	IsPartition bool
}

// WithAllSweepMetrics selects every metric of a sweep, unless the request names some. SQL and Spark
// use it, because their users select columns afterwards.
func (r Request) WithAllSweepMetrics(kind Kind) Request {
	if kind != Sweep || r.Has(MetricsOption) {
		return r
	}
	return r.With(MetricsOption, core.ThresholdMetrics.ListNames())
}

// NewPlan validates the request for one kind of result.
func (r Request) NewPlan(kind Kind) (*Plan, error) {
	p := &Plan{Request: r, ResultKind: FindResultKind(kind)}
	if p.ResultKind == nil {
		return nil, fmt.Errorf("unknown result kind %q", kind)
	}
	if kind == Confusion && r.Get(PerClassOption) {
		p.ResultKind = perClassKind
	}
	steps := []func() error{p.resolveColumns, p.resolveOptions, p.resolveThresholds, p.resolveGoal, p.resolveMetrics, p.checkNames}
	for _, resolve := range steps {
		if err := resolve(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) resolveOptions() error {
	r := p.Request
	p.Options = core.Options{
		Beta: r.Get(BetaOption),

		Confidence: r.Get(ConfidenceOption),
		MaxFPR:     r.Get(MaxFPROption),
		Threads:    r.Get(ThreadsOption),
	}
	if r.Get(RuleOption) == core.GT.String() {
		p.Options.Rule = core.GT
	}
	p.resolveCosts()
	switch {
	case r.Has(FoldsOption) && p.FoldBy != "":
		return errors.New("folds and fold_by are mutually exclusive")
	case r.Has(FoldsOption) && (p.Weight != "" || p.HasCostColumns()):
		return errors.New("weighted rows, and rows with a cost column, cannot be assigned to random folds: use --fold-by")
	case p.isBootstrapped() && (p.Weight != "" || p.HasCostColumns() && p.Kind == Best):
		return errors.New("rows with weights or a cost column cannot be resampled from their counts: remove those, or bootstrap")
	}
	return p.Options.Validate()
}

func (p *Plan) resolveThresholds() error {
	list := p.Request.Get(ThresholdsOption)
	text := strings.Join(list, ",")
	switch {
	case p.Kind == Drift:
		return p.resolveDriftThreshold()
	case p.Kind == Confusion && p.HasPredictions():
		text = "0" // every row is counted with the score 0
	case p.Kind == Confusion:
		text = cmp.Or(p.Request.Get(ThresholdOption), text)
		if text == "" || strings.ContainsAny(text, ",:") {
			return errors.New("a confusion matrix needs one threshold (--threshold 0.5) or a column of predicted classes (--predicted)")
		}
	case list != nil && len(list) == 0:
		return errors.New(`the list of thresholds is empty: omit it, or write "all", for every distinct score`)
	case text == "all":
		p.Request = p.Request.Without(ThresholdsOption.Option)
		return nil
	case list == nil || !ThresholdsOption.AppliesTo(p.Kind):
		return nil
	}
	thresholds, err := core.ParseThresholds(text)
	if err == nil && p.IsTable() { // a report only labels its thresholds
		p.Grid, err = core.NewGrid(thresholds, p.Options.Rule)
	}
	return err
}

func (p *Plan) resolveDriftThreshold() error {
	p.DriftThreshold = math.NaN()
	if !p.Request.Has(ThresholdOption) {
		return nil
	}
	thresholds, err := core.ParseThresholds(p.Request.Get(ThresholdOption))
	if len(thresholds) != 1 {
		return cmp.Or(err, errors.New("drift takes one threshold"))
	}
	p.DriftThreshold = thresholds[0]
	return nil
}

func (p *Plan) resolveGoal() (err error) {
	r := p.Request
	name := cmp.Or(r.Get(MaximizeOption), r.Get(MinimizeOption))
	p.Goal.Minimize = r.Has(MinimizeOption)
	switch {
	case r.Has(MaximizeOption) && r.Has(MinimizeOption):
		return errors.New("maximize and minimize are mutually exclusive")
	case name != "":
	case r.HasCosts() && r.Has(BetaOption) && p.Kind == Best:
		return errors.New("both a cost and beta are set, so the objective is ambiguous: add --minimize cost or --maximize fbeta")
	case r.HasCosts():
		name = core.Cost.Name
		p.Goal.Minimize = true
	case r.Has(BetaOption):
		name = core.FBeta.Name
	default:
		name = core.F1.Name
	}
	p.Goal.Metric, err = core.ThresholdMetrics.Find(name)
	if err != nil {
		return err
	}
	if SubjectToOption.AppliesTo(p.Kind) || !p.IsStreamed() {
		p.Goal.SubjectTo, err = core.ParseCondition(r.Get(SubjectToOption), core.PointMetrics)
	}
	return err
}

func (p *Plan) resolveMetrics() error {
	isUnavailable := func(metric *core.Metric) bool {
		needsOneLabel := metric == core.LogLossMulticlass || metric == core.BrierMulticlass
		return slices.Contains(core.ClassMetrics, metric) && !p.IsMulticlass && (needsOneLabel || len(p.LabelColumns) < 2)
	}
	available := slices.DeleteFunc(slices.Clone(p.Metrics), isUnavailable)
	selected := slices.DeleteFunc(slices.Clone(p.DefaultMetrics), isUnavailable)
	if names := p.Request.Get(MetricsOption); len(names) > 0 && len(available) > 0 {
		selected = nil
		for _, name := range names {
			metric, err := available.Find(name)
			if err != nil {
				return err
			}
			selected = append(selected, metric)
		}
	}
	p.OutputMetrics = p.RequiredMetrics.Union(selected...)
	if p.Kind == Best {
		p.OutputMetrics = p.OutputMetrics.Union(p.Goal.Metric).Union(p.Goal.SubjectTo.ListMetrics()...)
	} else if p.Kind == Drift && p.Request.Has(ThresholdOption) {
		p.OutputMetrics = core.DriftMetrics
	}
	p.KeepsUnlabeled = p.Kind == Counts || !p.IsTable() || CountsUnlabeled(p.OutputMetrics.Union(p.Goal.SubjectTo.ListMetrics()...))
	return p.addBounds()
}

// CountsUnlabeled reports whether any of the metrics counts unlabeled rows.
func CountsUnlabeled(metrics core.Metrics) bool {
	return slices.Contains(metrics, core.Flagged) || slices.Contains(metrics, core.FlaggedRate)
}

func (p *Plan) isBootstrapped() bool {
	return p.Request.Has(BootstrapOption) && BootstrapOption.AppliesTo(p.Kind)
}

// addBounds puts the bootstrap bounds after their metric. They replace other intervals of the same name.
func (p *Plan) addBounds() error {
	var metrics core.Metrics
	for _, metric := range p.OutputMetrics {
		estimate, _ := metric.GetEstimate()
		isResampled := p.Kind == Summary && metric.CanBootstrap() || p.Kind == Best && (metric == core.Threshold || metric == p.Goal.Metric)
		isReplaced := p.Kind == Best && strings.TrimSuffix(strings.TrimSuffix(metric.Name, "_low"), "_high") == p.Goal.Metric.Name
		switch {
		case !p.isBootstrapped() && estimate != nil && estimate != core.ROCAUC:
			return fmt.Errorf("%s is the bound of a bootstrap interval: add --bootstrap 1000", metric.Name)
		case p.isBootstrapped() && isResampled:
			metrics = metrics.Union(metric, metric.GetBound(-1), metric.GetBound(1))
		case !p.isBootstrapped() || !isReplaced:
			metrics = metrics.Union(metric)
		}
	}
	p.OutputMetrics = metrics
	return nil
}

// isCrossValidated reports whether the result has held-out columns.
func (p *Plan) isCrossValidated() bool {
	return p.Kind == Best && (p.Request.Has(FoldsOption) || p.FoldBy != "")
}

// listHeldOutMetrics returns the metrics that cross-validation reports.
func (p *Plan) listHeldOutMetrics() core.Metrics {
	return slices.DeleteFunc(p.OutputMetrics.Exclude(core.Threshold), func(metric *core.Metric) bool {
		estimate, _ := metric.GetEstimate()
		return estimate != nil
	})
}

// ListColumns returns the result's numeric columns, which follow its key columns.
func (p *Plan) ListColumns(isWeighted bool) (columns []Column) {
	addColumns := func(prefix string, metrics core.Metrics) {
		for _, metric := range metrics {
			countsRows := metric == core.Skipped || metric == skippedRows || metric == core.GainsBin
			mayBeUnknown := metric == core.Flagged || metric == unlabeledCount
			columns = append(columns, Column{
				Name:       prefix + metric.Name,
				IsInteger:  metric.IsCount && (!isWeighted || countsRows),
				IsNullable: !p.IsStreamed() || mayBeUnknown || !metric.IsCount && metric != core.Threshold,
			})
		}
	}
	addColumns("", p.OutputMetrics)
	if p.isCrossValidated() {
		addColumns("held_out_", p.listHeldOutMetrics())
		addColumns("threshold_", core.Metrics{{Name: "min"}, {Name: "max"}, {Name: "sd"}})
	}
	return columns
}

// ListResultKeys returns the key columns that follow the group columns.
func (p *Plan) ListResultKeys() []string {
	if p.Classes != nil {
		return append([]string{p.ClassKey}, p.KeyColumns...)
	}
	return p.KeyColumns
}

// ListKeyColumns returns the input columns of [Batch.Keys].
func (p *Plan) ListKeyColumns() []string {
	if p.FoldBy != "" {
		return append(slices.Clone(p.By), p.FoldBy)
	}
	return p.By
}

func (p *Plan) checkNames() error {
	resultNames := slices.Clone(p.ListResultKeys())
	for _, column := range p.ListColumns(false) {
		resultNames = append(resultNames, column.Name)
	}
	for i, name := range p.By {
		isSame := func(other string) bool { return sqltext.IsSameName(name, other) }
		if slices.ContainsFunc(p.By[:i], isSame) {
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
		if p.Grid == nil || p.Rival != "" || p.Grid.GetRule() != plans[0].Grid.GetRule() {
			return core.Storage{Budget: budget}
		}
		if len(plans) == 1 {
			return core.Storage{Grid: p.Grid, Budget: budget}
		}
		thresholds = append(thresholds, p.Grid.GetThresholds()...)
	}
	grid, _ := core.NewGrid(thresholds, plans[0].Grid.GetRule()) // nil, for exact counts, if there are too many
	return core.Storage{Grid: grid, Budget: budget}
}
