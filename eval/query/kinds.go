package query

import (
	"errors"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// Kind names a kind of result.
type Kind string

// The kinds of result.
const (
	Sweep       Kind = "sweep"
	Summary     Kind = "summary"
	Best        Kind = "best"
	Confusion   Kind = "confusion"
	Compare     Kind = "compare"
	Calibration Kind = "calibration"
	Gains       Kind = "gains"
	Drift       Kind = "drift"
	Counts      Kind = "counts"
	// Curve is the confusion matrix at every distinct score and at the curve's end point.
	Curve Kind = "curve"
	// Report and Plot are not tables: the report package reads the counts itself.
	Report Kind = "report"
	Plot   Kind = "plot"
)

// ResultKind is an entry in the table of result kinds. Commands, SQL table functions and step
// outputs derive from that table.
type ResultKind struct {
	Kind Kind
	// Help and Examples describe the command. A kind without Help is neither a command nor a step output.
	Help     string
	Examples []string
	// SQLFunctions are the kind's table functions.
	SQLFunctions []SQLFunction
	// InputColumns are the expressions that a table function takes. The default is score and label.
	InputColumns []string
	// Metrics are the columns that the metrics option can select.
	Metrics core.Metrics
	// RequiredMetrics are in every result. DefaultMetrics follow them unless the metrics option is set.
	RequiredMetrics, DefaultMetrics core.Metrics
	// KeyColumns follow the group columns.
	KeyColumns []string

	// appendGroup computes the rows of one group, given the counts of each of its classes.
	appendGroup func(*chunkBuilder, []GroupCounts) error
	// createTasks replaces appendGroup for results with a row for each threshold, which are streamed.
	createTasks func(*Plan, *GroupCounts, core.Options) ([]chunkTask, error)
}

// SQLFunction is a table function of a result kind.
type SQLFunction struct {
	Name, Help string
	// Metrics follow the kind's required metrics.
	Metrics core.Metrics
}

// CountMetrics are the threshold and the four cells of its confusion matrix.
var CountMetrics = core.Metrics{core.Threshold, core.TP, core.FP, core.TN, core.FN}

// ResultKinds is the table of result kinds.
var ResultKinds = []*ResultKind{
	{
		Kind: Sweep,
		Help: "Compute the confusion matrix and its metrics at each threshold",
		Examples: []string{
			"sweep predictions.csv --thresholds 0.2,0.5,0.8",
			"sweep 'lake/*.parquet' --by region --thresholds 0:1:0.01 -o sweep.parquet",
			"sweep predictions.csv --metrics recall,fpr --subject-to 'recall >= 0.9'",
		},
		SQLFunctions:    []SQLFunction{{Name: "threshold_sweep"}},
		Metrics:         core.PointMetrics,
		RequiredMetrics: CountMetrics,
		DefaultMetrics:  core.ThresholdMetrics.Exclude(core.BaselineAccuracy).ListDefaults(),
		createTasks:     (*Plan).createSweepTasks,
	},
	{
		Kind: Summary,
		Help: "Compute ROC AUC, average precision and other metrics over all thresholds",
		Examples: []string{
			"summary predictions.csv --score p_fraud --label outcome --positive fraud",
			"summary lake --by model --metrics roc_auc,log_loss --filter \"day >= '2027-01-03'\"",
			"summary predictions.csv --score cat --score dog --score bird --label animal",
		},
		SQLFunctions:    []SQLFunction{{Name: "score_summary"}},
		Metrics:         core.SummaryMetrics.Union(core.ClassMetrics...),
		RequiredMetrics: core.Metrics{core.N, core.Skipped},
		DefaultMetrics:  core.SummaryMetrics.Union(core.ClassMetrics...).ListDefaults(),
		appendGroup:     (*chunkBuilder).appendSummaries,
	},
	{
		Kind: Best,
		Help: "Find the threshold that optimizes a metric",
		Examples: []string{
			"best predictions.csv",
			"best predictions.csv --maximize precision --subject-to 'recall >= 0.9' --folds 5",
			"best predictions.csv --cost-fp 1 --cost-fn 20",
		},
		SQLFunctions:    []SQLFunction{{Name: "best_threshold"}},
		Metrics:         core.PointMetrics,
		RequiredMetrics: CountMetrics,
		DefaultMetrics:  core.ThresholdMetrics.Exclude(core.BaselineAccuracy).ListDefaults(),
		appendGroup:     forEachClass((*chunkBuilder).appendBest),
	},
	{
		Kind: Confusion,
		Help: "Compute the confusion matrix of a threshold or of predicted classes",
		Examples: []string{
			"confusion predictions.csv --threshold 0.5",
			"confusion predictions.csv --label species --predicted predicted_species",
			"confusion predictions.csv --score cat --score dog --score bird --label animal --per-class",
		},
		SQLFunctions:    []SQLFunction{{Name: "confusion_matrix"}},
		InputColumns:    []string{"label", "predicted"},
		RequiredMetrics: core.Metrics{core.N},
		KeyColumns:      []string{"actual", "predicted"},
		appendGroup:     forEachClass((*chunkBuilder).appendConfusion),
	},
	{
		Kind:            Compare,
		Help:            "Compare two models' ROC AUCs on the same rows, by DeLong's paired test",
		Examples:        []string{"compare predictions.csv --score challenger --score champion"},
		SQLFunctions:    []SQLFunction{{Name: "compare_scores"}},
		InputColumns:    []string{"score", "rival", "label"},
		RequiredMetrics: core.ComparisonMetrics,
		appendGroup:     forEachClass((*chunkBuilder).appendComparison),
	},
	{
		Kind:            Calibration,
		Help:            "Compare predicted probabilities with observed rates",
		Examples:        []string{"calibration predictions.csv --bins 20"},
		SQLFunctions:    []SQLFunction{{Name: "calibration_curve"}},
		RequiredMetrics: core.ReliabilityMetrics,
		appendGroup:     forEachClass((*chunkBuilder).appendCalibration),
	},
	{
		Kind:            Gains,
		Help:            "Compute the gains table: cumulative recall, precision and lift by quantile",
		Examples:        []string{"gains predictions.csv --bins 20"},
		SQLFunctions:    []SQLFunction{{Name: "gains_table"}},
		RequiredMetrics: core.GainsMetrics,
		appendGroup:     forEachClass((*chunkBuilder).appendGains),
	},
	{
		Kind:            Drift,
		Help:            "Measure how the scores differ from a reference, without labels",
		Examples:        []string{"drift today.parquet --against 'counts/*.parquet' --threshold 0.8 --by region"},
		SQLFunctions:    []SQLFunction{{Name: "score_drift"}},
		InputColumns:    []string{"score"},
		RequiredMetrics: core.DriftMetrics.Exclude(core.FlaggedRate, core.ReferenceFlaggedRate),
		appendGroup:     forEachClass((*chunkBuilder).appendDrift),
	},
	{
		Kind: Counts,
		Help: "Save mergeable counts, which the other commands accept instead of rows",
		Examples: []string{
			"counts monday.csv --by region -o counts/monday.parquet",
			"summary counts --by region",
		},
		RequiredMetrics: countsMetrics,
		KeyColumns:      []string{ScoreTypeColumn},
		createTasks:     (*Plan).createCountsTasks,
	},
	{
		Kind: Curve,
		SQLFunctions: []SQLFunction{
			{Name: "roc_curve", Help: "Compute the ROC curve", Metrics: core.Metrics{core.FPR, core.Recall}},
			{Name: "pr_curve", Help: "Compute the precision-recall curve", Metrics: core.Metrics{core.Recall, curvePrecision}},
		},
		RequiredMetrics: CountMetrics,
		createTasks:     (*Plan).createCurveTasks,
	},
	{
		Kind: Report,
		Help: "Write an HTML report for choosing a threshold",
		Examples: []string{
			"report predictions.csv -o report.html",
			"report predictions.csv --by region --cost-fn 20 --rival old_score --folds 5 -o report.html",
		},
		RequiredMetrics: CountMetrics,
	},
	{Kind: Plot, RequiredMetrics: CountMetrics},
}

// perClassKind replaces the entry of a confusion matrix under the per_class option.
var perClassKind = &ResultKind{
	Kind:            Confusion,
	Metrics:         core.PointMetrics.Exclude(core.Threshold, core.NetBenefit),
	RequiredMetrics: CountMetrics.Exclude(core.Threshold),
	DefaultMetrics:  core.Metrics{core.Positives, core.Precision, core.Recall, core.F1},
	KeyColumns:      []string{"class"},
	appendGroup:     func(*chunkBuilder, []GroupCounts) error { return errors.New("per_class needs all cells of the matrix") },
}

// curvePrecision makes the precision-recall curve end at recall 0 and precision 1.
var curvePrecision = core.Precision.ReplaceUndefined(1)

// FindResultKind returns a kind's entry, or nil.
func FindResultKind(kind Kind) *ResultKind {
	if index := slices.IndexFunc(ResultKinds, func(entry *ResultKind) bool { return entry.Kind == kind }); index >= 0 {
		return ResultKinds[index]
	}
	return nil
}

// ListInputColumns returns InputColumns, or their default.
func (k *ResultKind) ListInputColumns() []string {
	if k.InputColumns == nil {
		return []string{"score", "label"}
	}
	return k.InputColumns
}

// IsTable reports whether the result is a table.
func (k *ResultKind) IsTable() bool { return k.appendGroup != nil || k.IsStreamed() }

// IsStreamed reports whether the result has a row for each threshold, and so may exceed memory.
func (k *ResultKind) IsStreamed() bool { return k.createTasks != nil }

func forEachClass(appendClass func(*chunkBuilder, *GroupCounts) error) func(*chunkBuilder, []GroupCounts) error {
	return func(builder *chunkBuilder, classes []GroupCounts) error {
		for i := range classes {
			if err := appendClass(builder, &classes[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// ListOutputKinds returns the kinds that are commands and step outputs.
func ListOutputKinds() []*ResultKind {
	return slices.DeleteFunc(slices.Clone(ResultKinds), func(kind *ResultKind) bool { return kind.Help == "" })
}

// ListAggregates returns the metrics that are also aggregate functions: all that need every score.
func ListAggregates() core.Metrics {
	return slices.DeleteFunc(slices.Clone(core.SummaryMetrics), func(metric *core.Metric) bool { return !metric.NeedsEveryScore() })
}
