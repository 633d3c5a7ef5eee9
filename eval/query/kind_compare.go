package query

import (
	"fmt"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Compare has DeLong's paired test of two score columns.
const Compare Kind = "compare"

var compareKind = &ResultKind{
	Kind:            Compare,
	Help:            "Compare two models' ROC AUCs on the same rows, by DeLong's paired test",
	Examples:        []string{"compare predictions.csv --score challenger --score champion"},
	Function:        "compare_scores",
	InputColumns:    []string{"score", "rival", "label"},
	Options:         listOptions(RivalOption, ConfidenceOption),
	RequiredMetrics: core.ComparisonMetrics,
	resolveLayout:   resolveRival,
	formatHeading: func(a *Aggregator, _ *Plan) string {
		return fmt.Sprintf("Positive class: %s. A is %s and B is %s.", a.ClassNames.Positive, a.layout.Score[0], a.layout.Rival)
	},
	appendGroup: forEachClass((*chunkBuilder).appendComparison),
}

// resolveRival takes a second score column as the rival.
func resolveRival(l *Layout, r Request) error {
	if l.Rival == "" && l.IsMulticlass && len(l.Score) == 2 && !r.Has(ClassesOption) {
		l.Rival = l.Score[1]
		l.Score = l.Score[:1]
		l.Classes = nil
		l.IsMulticlass = false
	} else if l.Rival == "" {
		return suggest.Errorf("a comparison needs two score columns: set %s and %s", ScoreOption.Suggest("A"), RivalOption.Suggest("B"))
	}
	return nil
}

func (builder *chunkBuilder) appendComparison(group *GroupCounts) error {
	comparison, err := group.Counts.Compare(builder.options)
	builder.appendRow(group.Codes, comparison.ListValues(group.Counts.GetSkippedCount())...)
	return err
}
