package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestReferenceIsCurrent(t *testing.T) {
	table := "| option | meaning | values | results | level | not in |\n|---|---|---|---|---|---|\n"
	for _, option := range ListOptions("", 0) {
		var values, kinds, excluded []string
		for _, choice := range option.Choices {
			values = append(values, "`"+strings.ReplaceAll(choice, "|", `\|`)+"`")
		}
		if option.Range != nil {
			values = append(values, option.Range.String())
		}
		help := option.Help
		if option.FormatDefault() != "" {
			help += " (default: " + option.FormatDefault() + ")"
		}
		for _, kind := range ResultKinds {
			if kind.Uses(option) {
				kinds = append(kinds, string(kind.Kind))
			}
		}
		if len(kinds) == len(ResultKinds) {
			kinds = nil
		}
		for index, name := range []string{"SQL", "Spark", "Python"} {
			if option.Excluded>>index&1 == 1 {
				excluded = append(excluded, name)
			}
		}
		level := [...]string{StepScope: "step", OutputScope: "output", InputScope: "input"}[option.Scope]
		table += fmt.Sprintf("| `%s` | %s | %s | %s | %s | %s |\n",
			option.Name, help, strings.Join(values, " "), cmp.Or(strings.Join(kinds, ", "), "all"), level, strings.Join(excluded, ", "))
	}
	testkit.CheckGeneratedSections(t, "options.md", map[string]string{"options": table})
}

func newPlan(kind Kind, options string) (*Plan, error) {
	var request Request
	if err := json.Unmarshal([]byte(options), &request); err != nil {
		return nil, err
	}
	return request.NewPlan(kind)
}

func TestDefaultObjective(t *testing.T) {
	for options, expected := range map[string]string{
		`{}`:                                 "f1 false",
		`{"cost_fn": 20}`:                    "cost true",
		`{"beta": 2}`:                        "fbeta false",
		`{"cost_fn": 20, "maximize": "mcc"}`: "mcc false",
	} {
		plan, err := newPlan(Best, options)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, fmt.Sprint(plan.goal.Metric.Name, " ", plan.goal.Minimize), expected)
	}
}

func TestInvalidRequests(t *testing.T) {
	for options, message := range map[string]string{
		`{"cost_fn": 20, "beta": 2}`:            "ambiguous",
		`{"thresholds": []}`:                    "list of thresholds is empty",
		`{"folds": 1}`:                          "at least 2 and at most 1000",
		`{"folds": [2, 3]}`:                     "one value",
		`{"rule": "le"}`:                        `"ge"`,
		`{"treshold": 1}`:                       `did you mean "threshold"`,
		`{"maximize": "ppv"}`:                   `"precision"`,
		`{"by": ["tp"]}`:                        "name of a result column",
		`{"maximize": "f1", "minimize": "fpr"}`: "mutually exclusive",
	} {
		_, err := newPlan(Best, options)
		testkit.AssertErrorContains(t, err, message)
	}
}

func TestLabelErrorsOfferOnlyCorrectAdvice(t *testing.T) {
	plan, err := newPlan(Summary, `{}`)
	testkit.RequireNoError(t, err)
	for _, valid := range [][]string{{"0", "1"}, {"-1", "1.0"}, {"TRUE", "False"}, {"yes", "no"}, {"0"}} {
		testkit.RequireNoError(t, plan.layout.CheckLabels(valid, true))
	}
	for labels, wrongAdvice := range map[string]string{"0 1 #REF!": "--one-vs-rest", "0 1 ?": "--one-vs-rest", "bad good": "--positive bad"} {
		err := plan.layout.CheckLabels(strings.Fields(labels), true)
		if err == nil || strings.Contains(err.Error(), wrongAdvice) {
			t.Errorf("%s: %v", labels, err)
		}
	}
}

func TestClassSizeRule(t *testing.T) {
	rule := ClassSizeRule{MinPerClass: 20, Overall: core.Totals{Positives: 100, Negatives: 900}}
	for _, c := range []struct {
		group        core.Totals
		isExempt     bool
		missingClass string
	}{
		{group: core.Totals{Negatives: 199}, isExempt: true},
		{group: core.Totals{Negatives: 200}, missingClass: "positive"},
		{group: core.Totals{Positives: 1, Negatives: 500}, isExempt: true},
		{group: core.Totals{Positives: 23}, missingClass: "negative"},
		{group: core.Totals{Positives: 20, Negatives: 20}},
	} {
		if rule.IsExempt(c.group) != c.isExempt || rule.FindMissingClass(c.group) != c.missingClass {
			t.Errorf("%+v", c)
		}
	}
}

// The last trial has so many codes that pairs go through the map instead of the array.
func TestGroupsMatchANaiveCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, cardinality := range []int{1, 7, 3000} {
		plan, err := newPlan(Sweep, `{"by": ["a", "b", "c"], "thresholds": 0.5}`)
		testkit.RequireNoError(t, err)
		aggregator, err := NewAggregator(nil, plan)
		testkit.RequireNoError(t, err)
		appenders := []*Appender{aggregator.NewAppender(), aggregator.NewAppender()}
		expected := map[string]float64{}
		for batchIndex := range 6 {
			batch := Batch{Len: 1000, Scores: make([]Scores, 1), Keys: make([][]int32, 3)}
			for range batch.Len {
				var names []string
				for key := range batch.Keys {
					value := fmt.Sprint(random.IntN(cardinality))
					code, _ := aggregator.Keys[key].GetCode(value)
					batch.Keys[key] = append(batch.Keys[key], code)
					names = append(names, plan.layout.By[key]+"="+value)
				}
				score := random.Float64()
				batch.Scores[0].Float64 = append(batch.Scores[0].Float64, score)
				batch.Labels = []LabelColumn{{Booleans: slices.Repeat([]bool{true}, len(batch.Scores[0].Float64))}}
				expected[strings.Join(names, ", ")] += math.Round(score)
			}
			testkit.RequireNoError(t, appenders[batchIndex%2].Add(batch))
		}
		testkit.RequireNoError(t, aggregator.Finish())
		table := aggregator.GetTable(plan)
		rows, err := table.Collect()
		testkit.RequireNoError(t, err)
		actual := map[string]float64{}
		for row := range rows.Len() {
			actual[table.DescribeGroup(rows.GetRowCodes(row))] += rows.Values[1][row]
		}
		testkit.AssertEqual(t, actual, expected)
	}
}
