package query

import (
	"math"

	"github.com/thresher-sql/thresher/internal/core"
)

// conditionConjunction ends each line, since a condition may end with a comment.
const conditionConjunction = "(%s\n) AND (%s\n)"

// The table of options. Each entry becomes a flag, a YAML key, a SQL parameter, a Spark option and
// a line of docs/options.md.
var (
	ScoreOption = define[[]string](Option{
		Name: "score", Placeholder: "column", Default: []string{"score"}, IsUnsplit: true, Excluded: InSQL | InSpark,
		Help: "score column; repeat it to give one for each class",
	})
	LabelOption = define[[]string](Option{
		Name: "label", Placeholder: "column", Default: []string{"label"}, IsUnsplit: true, Excluded: InSQL | InSpark, IsShared: true,
		Help: "column of true classes; repeat it to give one for each score column (multi-label)",
	})
	ModelsOption = define[[]string](Option{
		Name: "models", Placeholder: "columns", Excluded: InSQL | InSpark,
		Help: "score columns of several models, instead of score; each gets its own result",
	})
	PositiveOption = define[string](Option{
		Name: "positive", Placeholder: "class", Excluded: InSQL, IsShared: true,
		Help: "positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no",
	})
	OneVsRestOption = define[bool](Option{
		Name: "one_vs_rest", Excluded: InSQL, IsShared: true,
		Help: "count every other label as negative",
	})
	CaseSensitiveOption = define[bool](Option{
		Name: "case_sensitive", Excluded: InSQL, IsShared: true,
		Help: "treat labels that differ only in letter case as different classes, except true, false, yes and no",
	})
	ClassesOption = define[[]string](Option{
		Name: "classes", Placeholder: "classes", Excluded: InSQL | InSpark,
		Help: "class of each score column, or of each element of a list of scores (default: the columns' names)",
	})
	RivalOption = define[string](Option{
		Name: "rival", Placeholder: "column", Excluded: InSQL | InSpark,
		Help: "score column of a second model, to compare with; rows that lack it are skipped",
	})
	PredictedOption = define[string](Option{
		Name: "predicted", Placeholder: "column", Excluded: InSQL | InSpark,
		Help: "column of predicted classes, instead of a score",
	})
	PerClassOption = define[bool](Option{
		Name: "per_class", Scope: OutputScope, Excluded: InSQL,
		Help: "give each class's one-vs-rest metrics, instead of the matrix's cells or metrics",
	})
	WeightOption = define[string](Option{
		Name: "weight", Placeholder: "column", Excluded: InSQL | InSpark,
		Help: "column of sample weights",
	})
	ByOption = define[[]string](Option{
		Name: "by", Placeholder: "columns",
		Help: "group columns; each group gets its own result",
	})
	SkipNaNOption = define[bool](Option{
		Name: "skip_nan", Excluded: InSQL,
		Help: "skip rows whose score or label is NaN",
	})
	ThresholdsOption = define[[]string](Option{
		Name: "thresholds", Placeholder: "list", Scope: OutputScope,
		Help: "fixed thresholds: a list such as 0.2,0.5,0.8 or a range such as 0:1:0.01 (default: every distinct score)",
	})
	ThresholdOption = define[string](Option{
		Name: "threshold", Placeholder: "number", Scope: OutputScope,
		Help: "threshold of the confusion matrix, or of the flagged rates",
	})
	RuleOption = define[string](Option{
		Name: "rule", Placeholder: "rule", Default: "ge", Choices: []string{"ge", "gt"}, IsShared: true,
		Help: "flag a row if score >= threshold (ge) or score > threshold (gt)",
	})
	MetricsOption = define[[]string](Option{
		Name: "metrics", Placeholder: "metrics", Scope: OutputScope,
		Help: "metrics to compute instead of the default ones; thresher metrics lists them",
	})
	MaximizeOption = define[string](Option{
		Name: "maximize", Placeholder: "metric", Scope: OutputScope,
		Help: "metric to maximize (default: fbeta if beta is set, otherwise f1)",
	})
	MinimizeOption = define[string](Option{
		Name: "minimize", Placeholder: "metric", Scope: OutputScope,
		Help: "metric to minimize (default: cost if a cost is set)",
	})
	SubjectToOption = define[string](Option{
		Name: "subject_to", Placeholder: "condition", Scope: OutputScope, Conjunction: "%s and %s",
		Help: "constraint on the thresholds, such as 'recall >= 0.9 and fpr < 0.1'",
	})
	FoldsOption = define[int](Option{
		Name: "folds", Placeholder: "number", Scope: OutputScope, Excluded: InSpark,
		Range: &Range{Min: 2, Max: core.MaxFolds},
		Help:  "number of stratified folds for cross-validating the threshold",
	})
	FoldByOption = define[string](Option{
		Name: "fold_by", Placeholder: "column", Excluded: InSpark,
		Help: "column whose values are the cross-validation folds",
	})
	BootstrapOption = define[int](Option{
		Name: "bootstrap", Placeholder: "number", Scope: OutputScope, Excluded: InSpark,
		Range: &Range{Min: 1, Max: core.MaxReplicates},
		Help:  "number of bootstrap replicates, for the intervals METRIC_low and METRIC_high",
	})
	SeedOption = define[uint64](Option{
		Name: "seed", Placeholder: "number", Default: uint64(0), Scope: OutputScope, Excluded: InSpark,
		Help: "random seed of the folds and the bootstrap",
	})
	BinsOption = define[int](Option{
		Name: "bins", Placeholder: "number", Default: 10, Scope: OutputScope,
		Range: &Range{Min: 1, Max: core.MaxCalibrationBins},
		Help:  "number of bins",
	})
	BinningOption = define[string](Option{
		Name: "binning", Placeholder: "method", Default: "uniform", Choices: []string{"uniform", "quantile"},
		Scope: OutputScope,
		Help:  "calibration bins of equal width or of equal size",
	})
	TitleOption = define[string](Option{
		Name: "title", Placeholder: "text", Scope: OutputScope,
		Help: "title (default: the input's name, or the chart's)",
	})
	ViewOption = define[string](Option{
		Name: "view", Placeholder: "class", Default: "positive", Choices: []string{"positive", "negative"},
		Help: "class that a curve treats as positive",
	})
	BetaOption = define[float64](Option{
		Name: "beta", Placeholder: "number", Default: 1.0, Range: &Range{Max: math.Inf(1), ExcludesMin: true}, IsShared: true,
		Help: "weight of recall relative to precision in fbeta",
	})
	CostFPOption = define[string](Option{
		Name: "cost_fp", Placeholder: "cost", Default: "1", IsShared: true,
		Help: "cost of a false positive: a number or a column",
	})
	CostFNOption = define[string](Option{
		Name: "cost_fn", Placeholder: "cost", Default: "1", IsShared: true,
		Help: "cost of a false negative: a number or a column",
	})
	CostTPOption = define[string](Option{
		Name: "cost_tp", Placeholder: "cost", Default: "0", IsShared: true,
		Help: "cost of a true positive: a number or a column; a benefit is negative",
	})
	CostTNOption = define[string](Option{
		Name: "cost_tn", Placeholder: "cost", Default: "0", IsShared: true,
		Help: "cost of a true negative: a number or a column; a benefit is negative",
	})
	ConfidenceOption = define[float64](Option{
		Name: "confidence", Placeholder: "number", Default: 0.95, Range: &Range{Max: 1, ExcludesMin: true}, IsShared: true,
		Help: "level of confidence intervals",
	})
	MaxFPROption = define[float64](Option{
		Name: "max_fpr", Placeholder: "number", Default: 0.1, Scope: OutputScope,
		Range: &Range{Max: 1, ExcludesMin: true},
		Help:  "false positive rate up to which partial_auc integrates",
	})
	FilterOption = define[string](Option{
		Name: "filter", Placeholder: "condition", Scope: InputScope, Conjunction: conditionConjunction, Excluded: InPython,
		Help: "SQL condition that selects the input rows",
	})
	DeriveOption = define[[]string](Option{
		Name: "derive", Placeholder: "definition", Scope: InputScope, IsUnsplit: true, Excluded: InPython,
		Help: "add a column, as 'NAME = SQL'; other options and the filter can name it",
	})
	LabelsOption = define[string](Option{
		Name: "labels", Placeholder: "file", Scope: InputScope, Excluded: InPython,
		Help: "file whose columns are added by a left join, such as labels that arrive later",
	})
	OnOption = define[[]string](Option{
		Name: "on", Placeholder: "columns", Scope: InputScope, Excluded: InPython,
		Help: "key columns of the join with labels, each as KEY or INPUT_KEY=LABELS_KEY",
	})
	LatestByOption = define[string](Option{
		Name: "latest_by", Placeholder: "column", Scope: InputScope, Excluded: InPython,
		Help: "column of the labels file whose highest value selects among the rows of one key",
	})
	LabelsFilterOption = define[string](Option{
		Name: "labels_filter", Placeholder: "condition", Scope: InputScope, Conjunction: conditionConjunction, Excluded: InPython,
		Help: "SQL condition that selects the rows of the labels file, before latest_by",
	})
	TimeZoneOption = define[string](Option{
		Name: "time_zone", Placeholder: "zone", Scope: InputScope, Default: "UTC",
		Help: "time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date",
	})
	TableVersionOption = define[uint64](Option{
		Name: "table_version", Placeholder: "number", Scope: InputScope,
		Help: "Delta version or Iceberg snapshot id to read (default: the current one)",
	})
	DelimiterOption = define[string](Option{
		Name: "delimiter", Placeholder: "delimiter", Scope: InputScope, Choices: []string{",", ";", "|", "tab", "space"},
		Help: "delimiter of text files (default: detected)",
	})
	QuoteOption = define[string](Option{
		Name: "quote", Placeholder: "style", Scope: InputScope, Choices: []string{"double", "none"},
		Help: "whether double quotes enclose cells of text files (default: yes, unless that is ambiguous)",
	})
	HeaderOption = define[string](Option{
		Name: "header", Placeholder: "answer", Scope: InputScope, Choices: []string{"yes", "no"},
		Help: "whether text files have a header (default: detected)",
	})
	DecimalOption = define[string](Option{
		Name: "decimal", Placeholder: "mark", Scope: InputScope, Choices: []string{".", ","},
		Help: "decimal mark of text files; the other character separates thousands (default: detected)",
	})
	DateOrderOption = define[string](Option{
		Name: "date_order", Placeholder: "order", Scope: InputScope, Choices: []string{"dmy", "mdy"},
		Help: "order of day and month in dates such as 01/02/2027 (default: detected)",
	})
	ThreadsOption = define[int](Option{
		Name: "threads", Placeholder: "number", Range: &Range{Max: math.Inf(1)}, Excluded: InSQL | InSpark,
		Help: "number of threads (default: one for each core)",
	})
	MemoryLimitOption = define[string](Option{
		Name: "memory_limit", Placeholder: "size", Excluded: InSQL,
		Help: "memory above which counts spill to disk, such as 4GB (default: half of the machine's memory)",
	})
)
