package query

import (
	"errors"
	"fmt"
	"slices"
)

// Columns are the columns and label options that all plans of an aggregator share.
type Columns struct {
	Score, By []string
	// LabelColumns has one column, one for each score column, or none for drift. Label is the first.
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
}

// HasPredictions reports whether rows are counted by their actual and predicted class.
func (c *Columns) HasPredictions() bool { return c.Predicted != "" || c.PredictedClasses != nil }

// GetClassCount returns the number of results for each group.
func (c *Columns) GetClassCount() int { return max(1, len(c.Classes)) }

func (p *Plan) resolveColumns() error {
	r := p.Request
	p.Columns = Columns{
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
	}
	if p.Predicted != "" && !r.Has(ScoreOption) {
		p.Score = nil
	}
	if slices.Contains(slices.Concat(p.Score, p.By, r.Get(ModelsOption)), "") || len(p.Score) == 0 && p.Predicted == "" {
		return errors.New("the name of a score or group column is empty: check for an extra comma or an empty variable")
	}
	if len(p.LabelColumns) == 0 || slices.Equal(p.LabelColumns, []string{""}) {
		p.LabelColumns = Request{}.Get(LabelOption)
	}
	p.Label = p.LabelColumns[0]
	if err := p.resolveClasses(); err != nil {
		return err
	}
	if p.Kind == Drift {
		p.LabelColumns = nil
		p.Rival = ""
		p.FoldBy = ""
	}
	switch {
	case p.Predicted != "" && (p.Kind != Confusion || len(p.Score) > 0 || r.Has(ThresholdOption) || p.Positive != ""):
		return errors.New("predicted only applies to a confusion matrix, and excludes score, threshold and positive")
	case p.Kind == Compare && p.Rival == "":
		return errors.New("a comparison needs two score columns")
	case p.IsMulticlass && p.Positive != "" || p.Classes != nil && p.Rival != "":
		return errors.New("with one score column for each class, every class is positive in turn: remove positive and rival")
	case p.Classes != nil && (p.Kind == Counts || p.Kind == Confusion && (p.IsMulticlass || r.Get(PerClassOption))):
		return fmt.Errorf("%s takes one score column here: choose a class with --positive and --one-vs-rest", p.Kind)
	case p.OneVsRest && !p.IsMulticlass && p.PredictedClasses == nil && p.Positive == "":
		return errors.New("--one-vs-rest needs --positive to name the positive class")
	}
	return nil
}

// resolveClasses determines what several score columns stand for.
func (p *Plan) resolveClasses() error {
	r := p.Request
	p.Classes = r.Get(ClassesOption)
	p.ClassKey = "class"
	switch {
	case r.Has(ModelsOption) && (r.Has(ScoreOption) || p.Classes != nil || len(p.LabelColumns) > 1 || len(r.Get(ModelsOption)) == 0):
		return errors.New("models names the score columns to evaluate against one label: remove score, classes and other labels")
	case r.Has(ModelsOption):
		p.Score = r.Get(ModelsOption)
		p.Classes = p.Score
		p.ClassKey = "model"
	case len(p.LabelColumns) > 1 && len(p.LabelColumns) != len(p.Score):
		return fmt.Errorf("there are %d label columns for %d score columns: give one, or one for each", len(p.LabelColumns), len(p.Score))
	case len(p.Score) == 1 && len(p.Classes) > 1:
		list := p.Score[0]
		p.Score = nil
		for index := range p.Classes {
			p.Score = append(p.Score, fmt.Sprintf("%s[%d of %d]", list, index, len(p.Classes)))
		}
	case p.Classes != nil && (len(p.Classes) != len(p.Score) || len(p.Score) < 2):
		return fmt.Errorf("there are %d classes for %d score columns: give one score column for each of two or more classes",
			len(p.Classes), len(p.Score))
	case len(p.Score) > 1 && p.Classes == nil:
		p.Classes = p.Score
	}
	for i, class := range p.Classes {
		if slices.ContainsFunc(p.Classes[:i], func(other string) bool { return p.isSameLabel(other, class) }) {
			return fmt.Errorf("the %s %q is named twice", p.ClassKey, class)
		}
	}
	p.IsMulticlass = p.Classes != nil && !r.Has(ModelsOption) && len(p.LabelColumns) == 1
	if p.IsMulticlass && p.Kind == Confusion && !r.Has(ThresholdOption) && p.Positive == "" {
		p.PredictedClasses = p.Classes
		p.Classes = nil
		p.IsMulticlass = false
	}
	return nil
}

// ListJoinOptions returns the input options of a join with labels.
func ListJoinOptions() []*Option {
	return []*Option{LabelsOption.Option, OnOption.Option, LatestByOption.Option, LabelsFilterOption.Option}
}

// ListRowOptions returns the input options that join, derive or filter, which a query does itself.
func ListRowOptions() []*Option {
	return append(ListJoinOptions(), DeriveOption.Option, FilterOption.Option)
}

// AddsColumns reports whether the input options join or derive columns.
func (r Request) AddsColumns() bool {
	return r.Has(DeriveOption) || slices.ContainsFunc(ListJoinOptions(), func(option *Option) bool { return r[option.Name] != nil })
}
