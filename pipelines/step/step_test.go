package step

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
	"github.com/thresher-sql/thresher/plugin"
)

func planSettings(settings string, outputs ...plugin.Wish) ([]*query.Plan, error) {
	parsed, err := parseSettings([]byte(settings))
	if err != nil {
		return nil, err
	}
	run := &stepRun{settings: parsed, call: &plugin.Call{Outputs: outputs}}
	return run.createPlans(parsed.request)
}

func TestOutputsShareTheStepsOptions(t *testing.T) {
	plans, err := planSettings(`{"metrics": ["mcc", "brier"], "thresholds": [0.5], "maximize": "mcc"}`,
		plugin.Wish{Name: "sweep", Format: "csv"},
		plugin.Wish{Name: "summary", Format: "json"},
		plugin.Wish{Name: "best", Format: "csv", Settings: []byte(`{"thresholds": "all", "minimize": "fpr"}`)})
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, plans[0].ListMetrics().ListNames(), strings.Fields("threshold tp fp tn fn mcc"))
	testkit.AssertEqual(t, plans[0].GetGrid().GetThresholds(), []float64{0.5})
	testkit.AssertEqual(t, plans[1].ListMetrics().ListNames(), strings.Fields("n skipped brier"))
	testkit.AssertEqual(t, fmt.Sprint(plans[2].GetGrid() == nil, plans[2].GetGoal().Metric.Name), "truefpr")
}

func TestInvalidSettings(t *testing.T) {
	summary := plugin.Wish{Name: "summary", Format: "csv"}
	for _, c := range []struct {
		settings, message string
		output            plugin.Wish
	}{
		{settings: `{"gate": []}`, output: summary, message: `unknown field "gate"`},
		{settings: `{"filter": "a"}`, output: summary, message: "option of the input"},
		{settings: `{"metrics": "auroc"}`, output: summary, message: "roc_auc"},
		{settings: `{}`, output: plugin.Wish{Name: "summmary", Format: "csv"}, message: `did you mean "summary"`},
		{settings: `{}`, output: plugin.Wish{Name: "counts", Format: "csv"}, message: "Parquet"},
		{settings: `{}`, output: plugin.Wish{Name: "sweep", Format: "csv", Settings: []byte(`{"by": "g"}`)}, message: "entire step"},
	} {
		_, err := planSettings(c.settings, c.output)
		testkit.AssertErrorContains(t, err, c.message)
	}
}

func TestStoredResultsInEveryFormat(t *testing.T) {
	schema := arrow.NewSchema(
		[]arrow.Field{{Name: "g", Type: arrow.BinaryTypes.String}, {Name: "threshold", Type: arrow.PrimitiveTypes.Float64, Nullable: true}},
		nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"g": "=1+1", "threshold": 0.1}, {"g": "007", "threshold": "inf"}, {"g": "a,\"b\"", "threshold": null}]`))
	testkit.RequireNoError(t, err)
	directory := t.TempDir()
	for _, format := range []encode.Format{encode.CSV, encode.TSV, encode.JSON, encode.JSONLines, encode.Parquet, encode.Arrow} {
		var content strings.Builder
		testkit.RequireNoError(t,
			format.WriteTable(&content, schema, func(encoder encode.Encoder) error { return encode.WriteRecord(encoder, record) }))
		testkit.WriteFile(t, directory, "best."+string(format), content.String())
		actual := ""
		err := newStoredResultReader(t.Context(), directory)(
			"best."+string(format),
			[]string{"g"},
			"threshold",
			func(group query.GroupKey, value float64) error {
				actual += fmt.Sprint(*group[0], " ", value, "; ")
				return nil
			},
		)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, actual, `=1+1 0.1; 007 +Inf; a,"b" NaN; `)
	}
}
