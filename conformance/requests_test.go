package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// options have their values as the command line spells them, with commas between the elements of a list.
type options map[string]string

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o[name] != "" })
}

func (o options) getList(name string, defaultValue ...string) []string {
	if !o.has(name) {
		return defaultValue
	}
	return strings.Split(o[name], ",")
}

func (o options) getNumber(name string, defaultValue float64) float64 {
	if !o.has(name) {
		return defaultValue
	}
	return parseNumber(o[name])
}

func (o options) with(overrides options) options {
	result := maps.Clone(o)
	maps.Copy(result, overrides)
	return result
}

func (o options) without(names ...string) options {
	result := maps.Clone(o)
	maps.DeleteFunc(result, func(name, _ string) bool { return slices.Contains(names, name) })
	return result
}

// selectAccepted returns the options that one of the kinds accepts in the interfaces.
func (o options) selectAccepted(interfaces query.Interface, kinds ...string) options {
	result := options{}
	for _, kind := range kinds {
		for _, option := range query.ListOptions(query.Kind(kind), interfaces) {
			if o.has(option.Name) {
				result[option.Name] = o[option.Name]
			}
		}
	}
	return result
}

func (o options) selectScope(scope query.Scope) options {
	result := maps.Clone(o)
	maps.DeleteFunc(result, func(name, _ string) bool { return query.FindOption(name).Scope != scope })
	return result
}

func (o options) listValues(name string) []string {
	if query.FindOption(name).IsList() {
		return o.getList(name)
	}
	return []string{o[name]}
}

// splitLists returns the options as Python, Spark and a step take them.
func (o options) splitLists() map[string][]string {
	result := map[string][]string{}
	for name := range o {
		result[name] = o.listValues(name)
	}
	return result
}

var (
	costOptions = []string{"cost_fp", "cost_fn", "cost_tp", "cost_tn"}
	joinOptions = []string{"labels", "on", "latest_by", "labels_filter"}
)

func (o options) hasCostColumn() bool {
	return slices.ContainsFunc(costOptions, func(name string) bool { return o[name] == "amount" })
}

func (o options) hasSeveralScores() bool {
	return o.has("models", "classes") || len(o.getList("score")) > 1
}

// isMulticlass reports whether each score column stands for one value of a single label column.
func (o options) isMulticlass() bool {
	return o.hasSeveralScores() && !o.has("models") && len(o.getList("label")) == 1
}

// request asks for one result.
type request struct {
	kind    string
	options options
	input   *input
}

var (
	allKinds = strings.Fields("sweep summary best confusion compare calibration gains drift roc_curve pr_curve report plot")
	// stepKinds are the outputs of a step.
	stepKinds = strings.Fields("sweep summary best confusion compare calibration gains drift report counts")
)

// optionValues are the values of the options that are drawn one by one. See also [drawColumns].
var optionValues = map[string][]string{
	"weight":        {"w"},
	"by":            {"g", "g", "g,fold", "fold"},
	"skip_nan":      {"true"},
	"rule":          {"gt", "gt", "ge"},
	"rival":         {"rival"},
	"fold_by":       {"fold"},
	"view":          {"negative"},
	"beta":          {"2", "0.5"},
	"cost_fp":       {"3", "3", "amount"},
	"cost_fn":       {"7", "7", "amount"},
	"cost_tp":       {"-1", "-1", "amount"},
	"cost_tn":       {"0.5", "-0.5", "amount"},
	"confidence":    {"0.8", "0.99"},
	"threads":       {"1", "3"},
	"memory_limit":  {"256MiB"},
	"filter":        {"fold <> 1", "id % 5 <> 0", "amount > 0.25"},
	"derive":        {derivation},
	"on":            {"id", "id=request_id"},
	"latest_by":     {"arrived"},
	"labels_filter": {"arrived <= 20"},
	"time_zone":     {"Asia/Tokyo", "America/New_York"},
	"table_version": {"1"},
	"delimiter":     {",", ";", "|", "tab", "space"},
	"quote":         {"double", "none"},
	"header":        {"yes", "no"},
	"decimal":       {".", ","},
	"date_order":    {"dmy", "mdy"},
	"per_class":     {"true"},
	"thresholds":    {"0.7", "0.6,0.3,2,0.35", "0:1:0.1", "0.05,0.2:0.9:0.15"},
	"threshold":     {"0.3", "0.5", "0.7"},
	"maximize":      {"accuracy", "recall", "precision", "mcc", "youden"},
	"minimize":      {"cost", "fnr"},
	"subject_to":    {"fpr <= 0.25", "flagged <= 20", "recall >= 0.9 and accuracy > baseline_accuracy", "precision >= 0.6 and tp > 5"},
	"folds":         {"2", "5"},
	"bootstrap":     {"50", "80"},
	"seed":          {"7", "8"},
	"bins":          {"1", "4", "7", "20"},
	"binning":       {"quantile", "quantile", "uniform"},
	"title":         {"Fraud model", "Q1 <scores> & costs"},
	"max_fpr":       {"0.25", "1"},
}

// drawOptions sets each of the space-separated options with a probability.
func (o options) drawOptions(random *rand.Rand, probability float64, names string) {
	for name := range strings.FieldsSeq(names) {
		if random.Float64() < probability {
			o[name] = testkit.Choose(random, optionValues[name]...)
		}
	}
}

func (o options) removeIf(hasConflict bool, names ...string) {
	if hasConflict {
		for _, name := range names {
			delete(o, name)
		}
	}
}

// drawColumns returns score and label options that all the kinds support.
func drawColumns(random *rand.Rand, kinds []string, format string) options {
	hasKind := func(names string) bool {
		return slices.ContainsFunc(strings.Fields(names), func(name string) bool { return slices.Contains(kinds, name) })
	}
	binary := testkit.Choose(random,
		options{},
		options{},
		options{"label": "answer"},
		options{"positive": "0"},
		options{"label": "animal", "positive": "CAT", "one_vs_rest": "true"},
		options{"label": "spelling", "positive": "cat", "case_sensitive": "true"},
	)
	choices := []options{binary, binary, binary, binary.with(options{"score": "saturated"})}
	if slices.Contains(typedFormats, format) {
		choices = append(choices, slices.Repeat([]options{binary.with(options{"score": "narrow"})}, 3)...)
	}
	if !hasKind("calibration plot") {
		choices = append(choices, binary.with(options{"score": "margin"}))
	}
	if !hasKind("counts compare roc_curve pr_curve") {
		choices = append(choices, binary.with(options{"models": "score,rival"}))
	}
	if !hasKind("counts compare roc_curve pr_curve drift") {
		choices = append(choices, options{"score": "score,rival", "label": "label,second_label"})
		choices = append(choices, slices.Repeat([]options{drawMulticlassColumns(random)}, 2)...)
	}
	if slices.Equal(kinds, []string{"confusion"}) {
		choices = append(choices, slices.Repeat([]options{{"label": "animal", "predicted": "guess"}}, 4)...)
	}
	return testkit.Choose(random, choices...)
}

func drawMulticlassColumns(random *rand.Rand) options {
	return testkit.Choose(random,
		options{"label": "animal", "score": "fox,cat,dog"},
		options{"label": "animal", "score": "fox,cat", "one_vs_rest": "true"},
		options{"label": "animal", "score": "rival,score,dog", "classes": "fox,cat,dog"},
		options{"label": "animal", "score": "probs", "classes": "fox,cat,dog"},
	)
}

func drawInputOptions(random *rand.Rand, in *input, canJoin bool) options {
	o := options{}
	o.drawOptions(random, 0.25, "filter derive")
	if slices.Contains(delimitedFormats, in.format) {
		o.drawOptions(random, 0.5, "delimiter quote header decimal date_order")
		// Lists and timestamps contain commas and spaces, which then need quotes.
		o.removeIf(o["quote"] == "none" && !slices.Contains([]string{";", "|", "tab"}, o["delimiter"]), "quote")
	}
	if in.format == "delta" {
		o.drawOptions(random, 0.7, "table_version")
	}
	if o.has("date_order") {
		o["filter"] = dateFilter
	} else if random.IntN(6) == 0 {
		o["filter"] = timeFilter
		o.drawOptions(random, 0.8, "time_zone")
	}
	if o["header"] == "no" {
		o["derive"] = strings.Join(listColumnDefinitions(in.current), ",")
	} else if canJoin && random.IntN(4) == 0 {
		o["labels"] = in.getPath("labels." + testkit.Choose(random, "parquet", "csv", "jsonl"))
		o.drawOptions(random, 1, "on")
		o.drawOptions(random, 0.5, "latest_by labels_filter")
	}
	return o
}

func drawStepOptions(random *rand.Rand, kinds []string, columns options) options {
	o := maps.Clone(columns)
	o.drawOptions(random, 0.5, "by view")
	o.drawOptions(random, 0.3, "weight skip_nan rule fold_by beta confidence threads memory_limit")
	o.drawOptions(random, 0.15, "rival")
	if random.IntN(3) == 0 {
		o.drawOptions(random, 0.6, strings.Join(costOptions, " "))
	}
	if slices.Contains(kinds, "compare") {
		o["rival"] = "rival"
	}
	o.removeIf(o.hasSeveralScores(), "rival")
	o.removeIf(strings.Contains(o["by"], "fold"), "fold_by")
	o.removeIf(o.hasSeveralScores() && slices.Contains(kinds, "plot"), "by")
	o.removeIf(o.hasCostColumn() && slices.Contains(kinds, "counts"), costOptions...)
	return o.selectAccepted(0, kinds...)
}

// drawOutputOptions returns the step's options with those of one output.
func drawOutputOptions(random *rand.Rand, kind string, step options) options {
	o := options{}
	o.drawOptions(random, 1, "title threshold")
	o.drawOptions(random, 0.5, "bins binning max_fpr seed")
	o.drawOptions(random, 0.35, "per_class thresholds maximize minimize subject_to folds bootstrap")
	o.removeIf(o.has("maximize"), "minimize")
	if step.has("beta") && step.has(costOptions...) && !o.has("maximize", "minimize") {
		o["maximize"] = "fbeta"
	}
	o.removeIf(step.has("weight") || step.hasCostColumn(), "folds", "bootstrap")
	o.removeIf(step.has("fold_by"), "folds")
	o.removeIf(step.has("predicted") || step.isMulticlass() || kind == "drift" && random.IntN(3) == 0, "threshold")
	o.removeIf(step.hasSeveralScores() && !step.isMulticlass(), "per_class")
	o["metrics"] = strings.Join(drawMetrics(random, kind, step.with(o)), ",")
	if kind == "confusion" && step.hasCostColumn() { // the cost of a class needs constants
		o["metrics"] = strings.Join(exclude(o.getList("metrics"), "cost"), ",")
	}
	return step.with(o.selectAccepted(0, kind))
}

// drawMetrics returns no metrics, for the default ones, or all, or a few. A metric must not depend on the others.
func drawMetrics(random *rand.Rand, kind string, o options) []string {
	metrics := listSelectableMetrics(kind, o)
	random.Shuffle(len(metrics), func(i, j int) { metrics[i], metrics[j] = metrics[j], metrics[i] })
	return metrics[:min(len(metrics), testkit.Choose(random, 0, 3, len(metrics), len(metrics)))]
}

// drawRequests returns a request for each kind. They share the input and the options of one step.
func drawRequests(random *rand.Rand, directory, format string, kinds []string, columns options) (requests []request) {
	step := drawStepOptions(random, kinds, columns)
	in := &input{directory: directory, format: format, current: generateDataset(random, step), baseline: generateDataset(random, step)}
	if slices.Contains(typedFormats, format) && random.IntN(2) == 0 {
		in.baseline = in.baseline.swapWidths()
	}
	step = step.with(drawInputOptions(random, in, !slices.Equal(kinds, []string{"drift"})))
	step.removeIf(step["score"] == "probs", "decimal") // a comma separates the elements of a list
	for _, kind := range kinds {
		requests = append(requests, request{kind, drawOutputOptions(random, kind, step), in})
	}
	return requests
}

// edgeCases are combinations that a random draw would rarely produce. Their baseline has the other float width.
var edgeCases = []request{
	{kind: "drift", options: options{"score": "saturated", "bins": "2"}},
	{kind: "drift", options: options{"score": "saturated", "by": "g"}},
	{kind: "drift", options: options{"score": "narrow", "threshold": "0.7"}},
	{kind: "drift", options: options{"threshold": "0.3", "rule": "gt"}},
	{kind: "sweep", options: options{"score": "narrow", "thresholds": "0:1:0.1"}},
	{kind: "summary", options: options{"score": "narrow", "metrics": "log_loss,roc_auc_low", "confidence": "0.8"}},
	{kind: "best", options: options{"by": "g", "maximize": "recall", "subject_to": "precision >= 0.6 and tp > 5", "bootstrap": "80"}},
	{kind: "best", options: options{"maximize": "recall", "subject_to": "flagged <= 20", "fold_by": "fold"}},
	{kind: "best", options: options{"cost_fn": "amount", "weight": "w", "fold_by": "fold", "metrics": "flagged_rate"}},
	{kind: "confusion", options: options{"label": "animal", "predicted": "guess", "metrics": strings.Join(wholeMatrixMetrics, ",")}},
	{kind: "plot", options: options{"view": "negative", "title": "Negative class"}},
}

// generateRequests returns the seeded requests, each with its own input.
func generateRequests() (requests []request) {
	// The kinds with the most options get the most requests.
	requestCounts := map[string]int{"sweep": 14, "summary": 18, "best": 28, "confusion": 22, "drift": 14, "calibration": 8}
	for _, kind := range allKinds {
		for trial := range max(5, requestCounts[kind]) {
			random := rand.New(rand.NewPCG(*seed, uint64(len(requests))))
			format := allFormats[len(requests)%len(allFormats)]
			kinds := []string{kind}
			requests = append(requests, drawRequests(random, fmt.Sprint(kind, trial), format, kinds, drawColumns(random, kinds, format))...)
		}
	}
	random := rand.New(rand.NewPCG(*seed, uint64(len(requests))))
	for index, r := range edgeCases {
		r.input = &input{fmt.Sprint("edge", index), "parquet", generateDataset(random, nil), generateDataset(random, nil).swapWidths()}
		requests = append(requests, r)
	}
	return requests
}
