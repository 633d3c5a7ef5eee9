package query

import (
	"cmp"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// Kind names a kind of result.
type Kind string

// ResultKinds is the table of result kinds. Commands, SQL and Python functions, and step outputs derive from it.
// Each entry is defined in a file of its own.
var ResultKinds = []*ResultKind{
	sweepKind, summaryKind, bestKind, confusionKind, compareKind, calibrationKind, gainsKind, driftKind, countsKind,
	rocCurveKind, prCurveKind, reportKind, plotKind,
}

// ResultKind has everything that is particular to a kind of result.
type ResultKind struct {
	Kind Kind
	Help string
	// Examples are command lines. A kind without any is neither a command nor a step output.
	Examples []string
	// Function names the table function in SQL and Python, if there is one.
	Function string
	// InputColumns are the expressions that the function takes. The default is score and label.
	InputColumns []string
	// Options are those that have an effect, beside commonOptions, labelOptions and those of the input.
	Options []*Option
	// HasReference is true if the result needs a second input.
	HasReference bool
	// IgnoresLabels is true if the result reads no label column.
	IgnoresLabels bool
	// IsSavedCounts is true if the result is a Parquet file that can replace the input.
	IsSavedCounts bool

	// Metrics are the columns that the metrics option can select.
	Metrics core.Metrics
	// RequiredMetrics are in every result. DefaultMetrics follow them unless the metrics option is set.
	RequiredMetrics, DefaultMetrics core.Metrics
	// SelectsAllMetrics makes the functions return every metric, since their users select columns afterwards.
	SelectsAllMetrics bool
	// KeyColumns follow the group columns. getKeyDictionary returns their values.
	KeyColumns       []string
	getKeyDictionary func(*Aggregator) *Dictionary

	// selectVariant returns another entry for some requests, or nil.
	selectVariant func(Request) *ResultKind
	resolveLayout func(*Layout, Request) error
	planSteps     []planStep
	// formatHeading replaces the default of [Aggregator.FormatHeading].
	formatHeading func(*Aggregator, *Plan) string

	// A table has one of the next three. appendGroup computes the rows of one group, given the counts of each of its classes.
	appendGroup func(*chunkBuilder, []GroupCounts) error
	// createTasks is for results with a row for each threshold, which are streamed.
	createTasks func(*Plan, *GroupCounts, core.Options) ([]chunkTask, error)
	// appendAllGroups is for results that are computed across groups.
	appendAllGroups func(*chunkBuilder, *Aggregator) error
	// computePartial is set if the score ranges of a group can be computed on different machines.
	computePartial func(*Plan, *GroupCounts) (PartialResult, error)
}

var (
	commonOptions = listOptions(ScoreOption, WeightOption, ByOption, SkipNaNOption, ThreadsOption, MemoryLimitOption)
	labelOptions  = listOptions(LabelOption, PositiveOption, OneVsRestOption, CaseSensitiveOption)
	// classOptions give a result for each of several score columns.
	classOptions = listOptions(ModelsOption, ClassesOption)
	costOptions  = listOptions(CostFPOption, CostFNOption, CostTPOption, CostTNOption)
	// pointOptions are the parameters of the metrics at a threshold.
	pointOptions = append(listOptions(RuleOption, MetricsOption, BetaOption, ConfidenceOption), costOptions...)
)

func listOptions(keys ...interface{ getOption() *Option }) (options []*Option) {
	for _, key := range keys {
		options = append(options, key.getOption())
	}
	return options
}

// FindResultKind returns a kind's entry, or nil.
func FindResultKind(kind Kind) *ResultKind {
	if index := slices.IndexFunc(ResultKinds, func(entry *ResultKind) bool { return entry.Kind == kind }); index >= 0 {
		return ResultKinds[index]
	}
	return nil
}

// ListOutputKinds returns the kinds that are commands and step outputs.
func ListOutputKinds() []*ResultKind {
	return slices.DeleteFunc(slices.Clone(ResultKinds), func(kind *ResultKind) bool { return kind.Examples == nil })
}

// ListFunctionKinds returns the kinds that have a table function.
func ListFunctionKinds() []*ResultKind {
	return slices.DeleteFunc(slices.Clone(ResultKinds), func(kind *ResultKind) bool { return kind.Function == "" })
}

// Uses reports whether an option has an effect on the kind.
func (k *ResultKind) Uses(option *Option) bool {
	isLabelOption := !k.IgnoresLabels && slices.Contains(labelOptions, option)
	return option.Scope == InputScope || isLabelOption || slices.Contains(commonOptions, option) || slices.Contains(k.Options, option)
}

// Accepts is [ResultKind.Uses], but also true for the options that a job's results share.
func (k *ResultKind) Accepts(option *Option) bool { return option.IsShared || k.Uses(option) }

// ListInputColumns returns InputColumns, or their default.
func (k *ResultKind) ListInputColumns() []string {
	if k.InputColumns == nil {
		return []string{"score", "label"}
	}
	return k.InputColumns
}

// IsTable reports whether the result is a table. Otherwise the report package reads the counts itself.
func (k *ResultKind) IsTable() bool {
	return k.appendGroup != nil || k.appendAllGroups != nil || k.IsStreamed()
}

// IsStreamed reports whether the result has a row for each threshold, and so may exceed memory.
func (k *ResultKind) IsStreamed() bool { return k.createTasks != nil }

func (k *ResultKind) getVariant(r Request) *ResultKind {
	if k.selectVariant == nil {
		return k
	}
	return cmp.Or(k.selectVariant(r), k)
}

// WithFunctionMetrics selects the metrics that the kind's table function returns, unless the request names some.
func (k *ResultKind) WithFunctionMetrics(r Request) Request {
	if !k.SelectsAllMetrics || r.Has(MetricsOption) {
		return r
	}
	return r.With(MetricsOption, core.ThresholdMetrics.ListNames())
}

// WithOwnMetrics keeps those of a list of metrics that the kind has, since a step's list serves all its
// outputs. The list selects another variant only if that has them all.
func (k *ResultKind) WithOwnMetrics(r Request) Request {
	all := r.Get(MetricsOption)
	variant := k.getVariant(r)
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		_, err := variant.Metrics.Find(name)
		return err != nil
	})
	r = r.Without(MetricsOption.Option)
	if len(names) == 0 || len(names) < len(all) && variant != k.getVariant(r) {
		return r
	}
	return r.With(MetricsOption, names)
}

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
