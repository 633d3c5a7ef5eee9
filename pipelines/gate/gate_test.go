package gate

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// countGroups has a group for each entry, with that many negatives at 0.2 and positives at 0.8.
func countGroups(t *testing.T, evaluator *Evaluator, groups map[string]core.Totals) *query.Aggregator {
	aggregator, err := query.NewAggregator(nil, evaluator.Plans...)
	testkit.RequireNoError(t, err)
	appender := aggregator.NewAppender()
	for name, totals := range groups {
		code, _ := aggregator.Keys[0].GetCode(name)
		for score, count := range map[float64]int{0.2: int(totals.Negatives), 0.8: int(totals.Positives)} {
			testkit.RequireNoError(t, appender.Add(query.Batch{
				Len:    count,
				Scores: []query.Scores{{Float64: slices.Repeat([]float64{score}, count)}},
				Labels: []query.LabelColumn{{Booleans: slices.Repeat([]bool{score > 0.5}, count)}},
				Keys:   [][]int32{slices.Repeat([]int32{code}, count)},
			}))
		}
	}
	testkit.RequireNoError(t, aggregator.Finish())
	return aggregator
}

// readBaseline has the value 1 for the groups large and gone.
func readBaseline(_ string, _ []string, _ string, visit func(query.GroupKey, float64) error) error {
	return cmp.Or(visit(query.GroupKey{new("large")}, 1), visit(query.GroupKey{new("gone")}, 1))
}

func TestVerdicts(t *testing.T) {
	groups := map[string]core.Totals{
		"large": {Positives: 200, Negatives: 200},
		"lost":  {Negatives: 400},
		"small": {Positives: 1, Negatives: 9},
	}
	for gate, expected := range map[Gate]string{
		{Check: "roc_auc >= 0.8"}:                                  "g=large pass, g=lost fail, g=small unjudged",
		{Check: "fpr <= 0.1", Threshold: "0.5"}:                    "g=large pass, g=lost fail, g=small unjudged",
		{Check: "fpr <= 0.1", Threshold: "0.1", Severity: "warn"}:  "g=large warn, g=lost warn, g=small unjudged",
		{Check: "max_gap(prevalence) <= 0.4"}:                      "g=lost vs g=large fail",
		{Check: "min_ratio(flagged) > 0.02", Threshold: "0.1"}:     "g=small vs g=lost pass",
		{Check: "max_gap(recall_at_fpr(0.1)) = 0"}:                 "g=lost fail, g=small unjudged, g=large vs g=large pass",
		{Check: "n >= 100"}:                                        "g=large pass, g=lost pass, g=small fail",
		{Check: "roc_auc falls by at most 1%", Against: "old.csv"}: "g=large pass, g=lost fail, g=small unjudged, g=gone fail",
		{Check: "recall > 0", ThresholdFrom: "best.csv"}:           "g=large fail, g=lost fail, g=small unjudged",
	} {
		evaluator, err := Rules{Gates: []Gate{gate}, MinPerClass: 20}.NewEvaluator(query.Request{}.With(query.ByOption, []string{"g"}), nil)
		testkit.RequireNoError(t, cmp.Or(err, evaluator.LoadStoredResults(readBaseline, func(path string) (string, error) { return path, nil })))
		aggregator := countGroups(t, evaluator, groups)
		names := aggregator.Keys[0].ListValues()
		verdicts, err := evaluator.Evaluate(aggregator, func(codes []int32) query.GroupKey { return query.GroupKey{&names[codes[0]]} })
		testkit.RequireNoError(t, err)
		var actual []string
		for _, v := range verdicts[:len(verdicts)-1] { // the last is on skipped rows
			actual = append(actual, v.Group+" "+v.Status)
		}
		testkit.AssertEqual(t, gate.Check+": "+strings.Join(actual, ", "), gate.Check+": "+expected)
	}
}

func TestInvalidGates(t *testing.T) {
	for gate, message := range map[Gate]string{
		{Check: "recall >= 0.9"}:                    "needs a threshold",
		{Check: "roc_auc >= 0.9", Threshold: "0.5"}: "remove the threshold",
		{Check: "recall >= 0.9", Threshold: "all"}:  "one threshold",
		{Check: "roc_auc falls by at most 0.01"}:    "against",
		{Check: "roc_auc_diff > 0"}:                 "two score columns",
		{Check: "n > 0", Severity: "error"}:         "fail or warn",
	} {
		_, err := Rules{Gates: []Gate{gate}}.NewEvaluator(nil, nil)
		testkit.AssertErrorContains(t, err, message)
	}
}
