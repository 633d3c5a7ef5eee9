package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// NormalizeLabel returns the form in which labels are matched: trimmed, in lower case, and with true,
// 1 and 1.0 equal. A number with a leading zero is an identifier, and is unchanged.
func NormalizeLabel(label string) string {
	label = strings.ToLower(strings.TrimSpace(label))
	switch {
	case label == "true":
		return "1"
	case label == "false":
		return "0"
	case len(label) > 1 && label[0] == '0' && label[1] != '.' && label[1] != ',':
		return label
	}
	number, err := strconv.ParseFloat(label, 64)
	if err == nil && number == math.Trunc(number) && math.Abs(number) < cell.MaxExactInteger {
		return strconv.FormatInt(int64(number), 10)
	}
	return label
}

// normalizeKeepingCase is [NormalizeLabel] for the option case_sensitive. Booleans, yes, no and
// numbers have no letter case.
func normalizeKeepingCase(label string) string {
	label = strings.TrimSpace(label)
	if isNumericLabel(label) && strings.ContainsAny(label, "0123456789") || ParseDefaultLabel(label) != 0 {
		return NormalizeLabel(label)
	}
	return label
}

// hasLetterCase reports whether the option case_sensitive changes which spellings match a label.
func hasLetterCase(label string) bool {
	return normalizeKeepingCase(strings.ToLower(label)) != normalizeKeepingCase(strings.ToUpper(label))
}

// NormalizeLabel returns the form in which labels are matched under the option case_sensitive.
func (l *Layout) NormalizeLabel(label string) string {
	if l.IsCaseSensitive {
		return normalizeKeepingCase(label)
	}
	return NormalizeLabel(label)
}

func (l *Layout) isSameLabel(a, b string) bool { return l.NormalizeLabel(a) == l.NormalizeLabel(b) }

// DefaultLabels is a set of the labels that need no positive option.
type DefaultLabels uint8

// The default labels, in the order of defaultLabelNames.
const (
	LabelZero DefaultLabels = 1 << iota
	LabelOne
	LabelMinusOne
	LabelYes
	LabelNo
)

var defaultLabelNames = []string{"0", "1", "-1", "yes", "no"}

// ParseDefaultLabel returns the set that holds one label, or 0 if it is not a default label.
func ParseDefaultLabel(label string) DefaultLabels {
	index := slices.Index(defaultLabelNames, label)
	if index < 0 {
		index = slices.Index(defaultLabelNames, NormalizeLabel(label))
	}
	if index < 0 {
		return 0
	}
	return 1 << index
}

// IsPositive reports whether the set holds a positive label.
func (d DefaultLabels) IsPositive() bool { return d&(LabelOne|LabelYes) != 0 }

// IsValidPair reports whether the labels are within one of 1/0, 1/-1 and yes/no.
func (d DefaultLabels) IsValidPair() bool {
	return d&^(LabelOne|LabelZero) == 0 || d&^(LabelOne|LabelMinusOne) == 0 || d&^(LabelYes|LabelNo) == 0
}

// ListNames returns the labels in the set.
func (d DefaultLabels) ListNames() (names []string) {
	for i, name := range defaultLabelNames {
		if d>>i&1 == 1 {
			names = append(names, name)
		}
	}
	return names
}

func isDefaultLabelPair(labels []string) bool {
	var set DefaultLabels
	for _, label := range labels {
		if ParseDefaultLabel(label) == 0 {
			return false
		}
		set |= ParseDefaultLabel(label)
	}
	return set.IsValidPair()
}

// IsPositive reports whether a label is the positive class, if there is one score column.
func (l *Layout) IsPositive(label string) bool {
	if l.Positive != "" {
		return l.isSameLabel(label, l.Positive)
	}
	return ParseDefaultLabel(label).IsPositive()
}

// getClassIndex returns the index of the score column for which a label is positive, or -1.
func (l *Layout) getClassIndex(label string) int {
	if !l.IsMulticlass && l.PredictedClasses == nil {
		return kernel.ToInt(l.IsPositive(label)) - 1
	}
	return slices.IndexFunc(slices.Concat(l.Classes, l.PredictedClasses),
		func(class string) bool { return l.isSameLabel(class, label) })
}

// CheckLabels applies the label rules to the distinct labels found. Until isComplete, it reports only
// errors that more rows could neither resolve nor explain better.
func (l *Layout) CheckLabels(found []string, isComplete bool) error {
	found = slices.Sorted(slices.Values(found))
	description := fmt.Sprintf("the label column %q holds %s", l.Label, suggest.FormatList(found))
	hasPositive := slices.ContainsFunc(found, func(label string) bool { return l.getClassIndex(label) >= 0 })
	unknownIndex := slices.IndexFunc(found, func(label string) bool { return l.getClassIndex(label) < 0 })
	nonClassIndex := slices.IndexFunc(found, isNonClass)
	switch {
	case slices.ContainsFunc(found, isNaN):
		return suggest.Errorf("the label column %q holds NaN, which is not a class: correct it, or add %s to skip such rows",
			l.Label, SkipNaNOption.Suggest())
	case l.Predicted != "" || !isComplete && len(found) < 2:
	case l.IsMulticlass || l.PredictedClasses != nil:
		if unknownIndex >= 0 && (!l.OneVsRest || isComplete && !hasPositive) {
			return suggest.Errorf("%s, but no score column is for %q: name each column's class with %s, or add %s if that label is a real class",
				description, suggest.Truncate(found[unknownIndex]), ClassesOption.Suggest(), OneVsRestOption.Suggest())
		}
	case len(found) > 2 && !l.OneVsRest && nonClassIndex >= 0:
		return suggest.Errorf("%s, which is more than two classes: if %q marks a missing label, make those cells empty or exclude them with %s",
			description, found[nonClassIndex], FilterOption.Suggest())
	case len(found) > 2 && !l.OneVsRest:
		return suggest.Errorf("%s, which is more than two classes: correct the labels or, if they are all real classes, "+
			"evaluate one against the rest with %s and %s", description, PositiveOption.Suggest(), OneVsRestOption.Suggest())
	case l.Positive == "" && !isDefaultLabelPair(found):
		return suggest.Errorf("%s: set %s to the class that a high score predicts", description, PositiveOption.Suggest())
	case l.Positive != "" && !hasPositive && len(found) >= 2 && (isComplete || !l.OneVsRest):
		return fmt.Errorf("the positive class is %q, but %s%s", l.Positive, description, suggest.FormatHint(l.Positive, found))
	}
	return nil
}

// isNonClass reports whether a label looks like a missing value or a spreadsheet error.
func isNonClass(label string) bool {
	placeholders := []string{"?", "-", ".", "unknown", "missing", "pending", "<na>"}
	return cell.IsMissing(label) || strings.HasPrefix(label, "#") || slices.Contains(placeholders, strings.ToLower(label))
}

func isNaN(label string) bool { return label == "nan" || label == "NaN" }

// isNumericLabel reports whether a label is a number or a boolean.
func isNumericLabel(label string) bool {
	_, err := strconv.ParseFloat(NormalizeLabel(label), 64)
	return err == nil || ParseDefaultLabel(label) != 0
}

// ClassNames are the two classes as the input spells them.
type ClassNames struct{ Positive, Negative string }

var labelComplements = map[string]string{"true": "false", "false": "true", "1": "0", "0": "1", "-1": "1", "yes": "no", "no": "yes"}

func (l *Layout) resolveClassNames(found []string) ClassNames {
	names := ClassNames{Positive: l.Positive}
	for _, label := range found {
		if l.IsPositive(label) {
			names.Positive = label
		} else {
			names.Negative = label
		}
	}
	names.Positive = cmp.Or(names.Positive, labelComplements[strings.ToLower(names.Negative)], "1")
	rest := "not " + names.Positive
	names.Negative = cmp.Or(names.Negative, labelComplements[strings.ToLower(names.Positive)], rest)
	if len(found) > 2 {
		names.Negative = rest
	}
	return names
}

// NewLabelDictionary returns the dictionary of a label column, in which equivalent spellings share a code.
func (l *Layout) NewLabelDictionary() *Dictionary {
	dictionary := newDictionary(MaxClasses, func(values []string) error {
		return fmt.Errorf("the labels have more than %d distinct values, such as %s: check that %q is the label column",
			MaxClasses, suggest.FormatList(values[:3]), l.Label)
	})
	// Text classes must be named by an option, so the options show whether None and N/A can be classes.
	classes := append(slices.Clone(l.PredictedClasses), cmp.Or(l.Positive, "1"))
	if l.IsMulticlass {
		classes = l.Classes
	}
	hasNumericClasses := l.Predicted == "" && !slices.ContainsFunc(classes, func(class string) bool { return !isNumericLabel(class) })
	dictionary.normalize = func(label string) string {
		label = strings.TrimSpace(label)
		if l.SkipNaN && isNaN(label) || hasNumericClasses && cell.IsMissing(label) {
			return ""
		}
		return l.NormalizeLabel(label)
	}
	return dictionary
}

// findMissingClasses returns the codes of labels such as N/A, if all other labels are numbers or booleans.
// A confusion matrix of predicted classes can only decide that after it has seen every label.
func findMissingClasses(labels []string) (codes []int32) {
	for code := 1; code < len(labels); code++ {
		if cell.IsMissing(labels[code]) {
			codes = append(codes, int32(code))
		} else if !isNumericLabel(labels[code]) {
			return nil
		}
	}
	return codes
}

// ResolveClasses returns the classes of a confusion matrix by label code, with "" for a missing label.
func (l *Layout) ResolveClasses(labels *Dictionary) ([]string, error) {
	names := labels.ListValues()
	err := l.CheckLabels(names[1:], true)
	for _, code := range findMissingClasses(names) {
		names[code] = ""
	}
	return names, err
}
