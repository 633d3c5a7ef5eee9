package query

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// Layout says which columns are read, and how their rows become counts. Plans with equal layouts share an [Aggregator].
type Layout struct {
	Score, By []string
	// LabelColumns has one column, one for each score column, or none if the result needs no labels. Label is the first.
	LabelColumns                            []string
	Label, Rival, Predicted, Weight, FoldBy string
	CostColumns                             [len(CostCells)]string
	Positive                                string
	OneVsRest, SkipNaN, IsCaseSensitive     bool
	// Classes name the results of several score columns, in the key column ClassKey.
	Classes  []string
	ClassKey string
	// IsMulticlass is true if each score column's class is one value of the label column.
	IsMulticlass bool
	// PredictedClasses are set if the prediction is the class with the highest score.
	PredictedClasses []string
	// HasReference is true if the input's rows count as positives, and those of a second input as negatives.
	HasReference bool
	// IsPartition is true if the rows are part of a larger input, whose labels are validated elsewhere.
	IsPartition bool
}

// Equal reports whether two layouts give the same counts.
func (l *Layout) Equal(other *Layout) bool { return reflect.DeepEqual(l, other) }

// HasPredictions reports whether rows are counted by their actual and predicted class.
func (l *Layout) HasPredictions() bool { return l.Predicted != "" || l.PredictedClasses != nil }

// GetClassCount returns the number of results for each group.
func (l *Layout) GetClassCount() int { return max(1, len(l.Classes)) }

// ListKeyColumns returns the input columns of [Batch.Keys].
func (l *Layout) ListKeyColumns() []string {
	if l.FoldBy != "" {
		return append(slices.Clone(l.By), l.FoldBy)
	}
	return l.By
}

func newLayout(r Request, kind *ResultKind) (Layout, error) {
	l := Layout{
		Score:           r.Get(ScoreOption),
		LabelColumns:    r.Get(LabelOption),
		By:              r.Get(ByOption),
		Rival:           r.Get(RivalOption),
		Predicted:       r.Get(PredictedOption),
		Weight:          r.Get(WeightOption),
		FoldBy:          r.Get(FoldByOption),
		Positive:        r.Get(PositiveOption),
		OneVsRest:       r.Get(OneVsRestOption),
		SkipNaN:         r.Get(SkipNaNOption),
		IsCaseSensitive: r.Get(CaseSensitiveOption),
		HasReference:    kind.HasReference,
	}
	_, l.CostColumns = r.parseCosts()
	if l.Predicted != "" && !r.Has(ScoreOption) {
		l.Score = nil
	}
	if slices.Contains(slices.Concat(l.Score, l.By, r.Get(ModelsOption)), "") || len(l.Score) == 0 && l.Predicted == "" {
		return l, errors.New("the name of a score or group column is empty: check for an extra comma or an empty variable")
	}
	if len(l.LabelColumns) == 0 || slices.Equal(l.LabelColumns, []string{""}) {
		l.LabelColumns = Request{}.Get(LabelOption)
	}
	l.Label = l.LabelColumns[0]
	if err := l.resolveClasses(r); err != nil {
		return l, err
	}
	if kind.IgnoresLabels {
		l.LabelColumns = nil
		l.Rival = ""
		l.FoldBy = ""
		clear(l.CostColumns[:])
	}
	if kind.resolveLayout != nil {
		if err := kind.resolveLayout(&l, r); err != nil {
			return l, err
		}
	}
	return l, l.validate(r, kind)
}

func (l *Layout) validate(r Request, kind *ResultKind) error {
	hasScoreOptions := len(l.Score) > 0 || r.Has(ThresholdOption) || l.Positive != ""
	switch {
	case l.Predicted != "" && (hasScoreOptions || !kind.Uses(PredictedOption.Option)):
		return errors.New("predicted only applies to a confusion matrix, and excludes score, threshold and positive")
	case l.IsMulticlass && l.Positive != "" || l.Classes != nil && l.Rival != "":
		return errors.New("with one score column for each class, every class is positive in turn: remove positive and rival")
	case l.OneVsRest && !l.IsMulticlass && l.PredictedClasses == nil && l.Positive == "":
		return suggest.Errorf("%s needs %s to name the positive class", OneVsRestOption.Suggest(), PositiveOption.Suggest())
	}
	return nil
}

func newOneScoreError(kind Kind) error {
	return suggest.Errorf("%s takes one score column here: choose a class with %s and %s",
		kind, PositiveOption.Suggest(), OneVsRestOption.Suggest())
}

// resolveClasses determines what several score columns stand for.
func (l *Layout) resolveClasses(r Request) error {
	l.Classes = r.Get(ClassesOption)
	l.ClassKey = "class"
	switch {
	case r.Has(ModelsOption) && (r.Has(ScoreOption) || l.Classes != nil || len(l.LabelColumns) > 1 || len(r.Get(ModelsOption)) == 0):
		return errors.New("models names the score columns to evaluate against one label: remove score, classes and other labels")
	case r.Has(ModelsOption):
		l.Score = r.Get(ModelsOption)
		l.Classes = l.Score
		l.ClassKey = "model"
	case len(l.LabelColumns) > 1 && len(l.LabelColumns) != len(l.Score):
		return fmt.Errorf("label names %d columns for %d score columns: give one, or one for each", len(l.LabelColumns), len(l.Score))
	case len(l.Score) == 1 && len(l.Classes) > 1:
		list := l.Score[0]
		l.Score = nil
		for index := range l.Classes {
			l.Score = append(l.Score, fmt.Sprintf("%s[%d of %d]", list, index, len(l.Classes)))
		}
	case l.Classes != nil && (len(l.Classes) != len(l.Score) || len(l.Score) < 2):
		return fmt.Errorf("classes names %d classes for %d score columns: give one score column for each of two or more classes",
			len(l.Classes), len(l.Score))
	case len(l.Score) > 1 && l.Classes == nil:
		l.Classes = l.Score
	}
	isNamed := map[string]bool{}
	for _, class := range l.Classes {
		if isNamed[l.NormalizeLabel(class)] {
			return fmt.Errorf("the %s %q is named twice", l.ClassKey, class)
		}
		isNamed[l.NormalizeLabel(class)] = true
	}
	l.IsMulticlass = l.Classes != nil && !r.Has(ModelsOption) && len(l.LabelColumns) == 1
	return nil
}
