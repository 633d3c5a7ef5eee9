package conformance

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// prediction is a row of the input. NaN is NULL.
type prediction struct {
	group                        string
	fold                         int
	score, rival, weight, amount float64
	isPositive                   bool
	isLabeled                    bool
}

// generateRows has ties, NULLs, a NULL group and a group of one class. Scores are exact as float32.
func generateRows(random *rand.Rand) (rows []prediction) {
	for range 400 {
		row := prediction{group: testkit.Choose(random, "a", "a", "b", "", "negatives"), fold: random.IntN(3), isLabeled: random.IntN(25) > 0}
		row.isPositive = row.group != "negatives" && random.IntN(3) == 0
		shift := 20 * kernel.ToInt(row.isPositive)
		row.score = float64(1+shift+random.IntN(43)) / 64
		row.rival = float64(1+shift/2+random.IntN(53)) / 64
		row.weight = float64(1+random.IntN(8)) / 4
		if random.IntN(25) == 0 {
			row.score = math.NaN()
		}
		rows = append(rows, row)
	}
	return rows
}

// buildRecord has each score and label in several types.
func buildRecord(t *testing.T, rows []prediction) arrow.RecordBatch {
	var objects []map[string]any
	for _, row := range rows {
		object := map[string]any{"fold": row.fold, "rival": row.rival, "w": row.weight, "guess": kernel.ToInt(row.rival >= 0.5)}
		if row.group != "" {
			object["g"] = row.group
		}
		if !math.IsNaN(row.score) {
			object["score"] = row.score
			object["narrow"] = row.score
		}
		if row.isLabeled {
			object["label"] = kernel.ToInt(row.isPositive)
			object["animal"] = map[bool]string{true: "cat", false: []string{"dog", "fox"}[row.fold%2]}[row.isPositive]
			object["spelling"] = map[bool]string{true: "cat", false: "Cat"}[row.isPositive]
		}
		objects = append(objects, object)
	}
	var fields []arrow.Field
	types := arrow.PrimitiveTypes
	for index, dataType := range []arrow.DataType{
		arrow.BinaryTypes.String, types.Int64, types.Float64, types.Float32, types.Float64, types.Float64,
		types.Int64, types.Int64, arrow.BinaryTypes.String, arrow.BinaryTypes.String,
	} {
		fields = append(fields,
			arrow.Field{Name: strings.Fields("g fold score narrow rival w label guess animal spelling")[index], Type: dataType, Nullable: true})
	}
	encoded, _ := json.Marshal(objects)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), bytes.NewReader(encoded))
	testkit.RequireNoError(t, err)
	return record
}

// request has each option's value as the command line spells it.
type request struct {
	kind    query.Kind
	options map[string]string
}

func (r request) has(name string) bool { return r.options[name] != "" }

func (r request) getNumber(name string, defaultValue float64) float64 {
	if number, err := strconv.ParseFloat(r.options[name], 64); err == nil {
		return number
	}
	return defaultValue
}

// optionValues are the values that requests take. Every option must be here or in otherOptions.
var optionValues = map[string][]string{
	"score":        {"narrow"},
	"weight":       {"w"},
	"by":           {"g", "g,fold"},
	"skip_nan":     {"true"},
	"thresholds":   {"0.5", "0.25,0.5,2", "0:1:0.125"},
	"rule":         {"gt"},
	"maximize":     {"accuracy", "recall"},
	"minimize":     {"cost"},
	"subject_to":   {"fpr <= 0.25", "flagged <= 20"},
	"folds":        {"3"},
	"fold_by":      {"fold"},
	"seed":         {"7"},
	"bins":         {"4"},
	"beta":         {"2"},
	"cost_fp":      {"3"},
	"cost_fn":      {"7", "w"},
	"cost_tp":      {"-1", "rival"},
	"cost_tn":      {"0.5"},
	"bootstrap":    {"20"},
	"binning":      {"quantile"},
	"labels":       {"folds.csv"},
	"derive":       {"rival = rival + 0"},
	"confidence":   {"0.9"},
	"max_fpr":      {"0.5"},
	"filter":       {"fold <> 1", "fold + 1 <> 2"},
	"threads":      {"1"},
	"memory_limit": {"256MiB"},
}

// otherOptions are set in combination below, or apply to one interface and are tested with it.
var otherOptions = strings.Fields(`label positive one_vs_rest case_sensitive rival predicted threshold metrics classes models
	per_class view title on latest_by labels_filter time_zone table_version delimiter quote header decimal date_order`)

func (r request) hasCostColumn() bool {
	return r.options["cost_fn"] == "w" || r.options["cost_tp"] == "rival"
}

func (r request) hasCosts() bool {
	return r.has("cost_fp") || r.has("cost_fn") || r.has("cost_tp") || r.has("cost_tn")
}

var allMetrics = map[query.Kind]string{
	query.Sweep: strings.Join(core.ThresholdMetrics.ListNames(), ","),
	query.Best:  "recall,fpr,accuracy,f1,fbeta,cost,precision_low,flagged",
	query.Summary: "recall_at_fpr(0.25),precision_at_k(9)," +
		strings.Join(slices.DeleteFunc(slices.Clone(core.SummaryMetrics), (*core.Metric).NeedsArgument).ListNames(), ","),
}

func generateRequest(random *rand.Rand, kind query.Kind) request {
	r := request{kind: kind, options: map[string]string{}}
	for _, option := range query.ListOptions(kind, 0) {
		if values := optionValues[option.Name]; values != nil && random.IntN(3) == 0 {
			r.options[option.Name] = testkit.Choose(random, values...)
		}
	}
	switch {
	case kind == query.Confusion && random.IntN(2) == 0:
		r.options["predicted"] = "guess"
		delete(r.options, "score")
	case kind == query.Confusion || kind == query.Drift:
		r.options["threshold"] = "0.5"
	case kind == query.Compare:
		r.options["rival"] = "rival"
	case random.IntN(4) == 0:
		maps.Copy(r.options, map[string]string{"label": "animal", "positive": "cat", "one_vs_rest": "true"})
		if !r.has("by") { // the classes are cat and Cat
			maps.Copy(r.options, map[string]string{"label": "spelling", "case_sensitive": "true"})
		}
	}
	if r.has("labels") {
		r.options["on"] = "fold"
	}
	if allMetrics[kind] != "" {
		r.options["metrics"] = allMetrics[kind]
	}
	for name, conflicts := range map[string]bool{
		"minimize":  r.has("maximize"),
		"folds":     r.has("weight") || r.has("fold_by") || r.hasCostColumn(),
		"bootstrap": r.has("weight") || r.hasCostColumn(),
		"fold_by":   strings.Contains(r.options["by"], "fold"),
		"beta":      kind == query.Best && r.hasCosts(),
	} {
		if conflicts {
			delete(r.options, name)
		}
	}
	return r
}

func (row prediction) getLabel() float64 { return float64(kernel.ToInt(row.isPositive)) }
