package query

import "slices"

// The kinds that the report package draws.
const (
	Report Kind = "report"
	Plot   Kind = "plot"
)

var (
	chartOptions = slices.Concat(classOptions, costOptions,
		listOptions(ThresholdsOption, RuleOption, BetaOption, BinsOption, BinningOption, TitleOption))
	chartSteps = []planStep{checkFolds, checkThresholds, resolveObjective, resolveCondition, keepUnlabeled}
)

var reportKind = &ResultKind{
	Kind: Report,
	Help: "Write an HTML report for choosing a threshold",
	Examples: []string{
		"report predictions.csv -o report.html",
		"report predictions.csv --by region --cost-fn 20 --rival old_score --folds 5 -o report.html",
	},
	Options:         slices.Concat(chartOptions, foldOptions, listOptions(RivalOption, ConfidenceOption, MaxFPROption)),
	RequiredMetrics: CountMetrics,
	planSteps:       chartSteps,
}

var plotKind = &ResultKind{
	Kind:            Plot,
	Options:         append(listOptions(ViewOption), chartOptions...),
	RequiredMetrics: CountMetrics,
	planSteps:       chartSteps,
}

// checkThresholds leaves the counts exact, since a chart only labels its thresholds.
func checkThresholds(p *Plan) error {
	_, err := p.parseThresholds()
	return err
}
