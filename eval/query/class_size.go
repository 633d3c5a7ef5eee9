package query

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// ClassSizeRule decides which groups are too small to evaluate.
type ClassSizeRule struct {
	// MinPerClass is the minimum number of rows, or weight, of each class.
	MinPerClass float64
	// Overall are the class totals of all groups.
	Overall core.Totals
}

// FindMissingClass names a class that is absent from a group, although the group's size times the class's
// overall fraction reaches MinPerClass. It returns "" if there is none.
func (r ClassSizeRule) FindMissingClass(group core.Totals) string {
	groupFraction := (group.Positives + group.Negatives) / (r.Overall.Positives + r.Overall.Negatives)
	isExpected := func(overallCount float64) bool {
		return r.MinPerClass > 0 && core.Comparison{Operator: ">="}.Evaluate(groupFraction*overallCount, r.MinPerClass)
	}
	switch {
	case group.Positives == 0 && isExpected(r.Overall.Positives):
		return "positive"
	case group.Negatives == 0 && isExpected(r.Overall.Negatives):
		return "negative"
	}
	return ""
}

// IsExempt reports whether a group has too few rows of a class because it is small.
func (r ClassSizeRule) IsExempt(group core.Totals) bool {
	return min(group.Positives, group.Negatives) < r.MinPerClass && r.FindMissingClass(group) == ""
}

// SumClasses returns each group's class totals, and the rule for the class of each score column.
func SumClasses(groups *GroupList, classCount int, minPerClass float64) ([]core.Totals, []ClassSizeRule, error) {
	totals := make([]core.Totals, groups.Len)
	rules := slices.Repeat([]ClassSizeRule{{MinPerClass: minPerClass}}, classCount)
	if minPerClass == 0 {
		return totals, rules, nil
	}
	err := groups.Visit(0, func(group *GroupCounts) error {
		cursor, err := group.Counts.NewCursor(core.Options{})
		if err == nil {
			totals[group.Index] = cursor.Totals
		}
		return err
	})
	for i, group := range totals {
		rules[i%classCount].Overall.Positives += group.Positives
		rules[i%classCount].Overall.Negatives += group.Negatives
	}
	return totals, rules, err
}
