package report

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

type table struct {
	// Spans are headings above several columns.
	Spans  []span
	Header []string
	Rows   [][]cell
}

type span struct {
	Text  string
	Count int
}

type cell struct {
	Text, Detail string
	IsBest       bool
}

func newRow(texts []string) (row []cell) {
	for _, text := range texts {
		row = append(row, cell{Text: text})
	}
	return row
}

// tableColumn is a metric of a stop, from one class's side.
type tableColumn struct {
	name       string
	metric     *core.Metric
	isNegative bool
}

var (
	alertsColumn    = tableColumn{name: "Alerts", metric: core.Flagged}
	alertRateColumn = tableColumn{name: "Alert rate", metric: core.FlaggedRate}
	costColumn      = tableColumn{name: "Cost", metric: core.Cost}
)

// getKey names the column in the slider's data.
func (c tableColumn) getKey() string {
	if c.isNegative {
		return "negative_" + c.metric.Name
	}
	return c.metric.Name
}

func listNames(columns []tableColumn) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

func formatColumns(columns []tableColumn, s stop) (texts []string) {
	for _, c := range columns {
		texts = append(texts, formatMetric(c.metric, s.getValue(c.metric, c.isNegative)))
	}
	return texts
}

// listThresholdColumns returns what the page shows of every threshold.
func (data *reportData) listThresholdColumns() (columns []tableColumn, spans []span) {
	columns = []tableColumn{
		{name: "Threshold", metric: core.Threshold},
		alertsColumn,
		alertRateColumn,
		costColumn,
		{name: "Accuracy", metric: core.Accuracy},
	}
	spans = []span{{Count: len(columns)}}
	for _, isNegative := range []bool{false, true} {
		class := []tableColumn{{name: "Precision", metric: core.Precision}, {name: "Recall", metric: core.Recall}, {name: "F1", metric: core.F1}}
		if data.plan.GetRequest().Has(query.BetaOption) && !isNegative {
			class = append(class, tableColumn{name: data.getFBetaName(), metric: core.FBeta})
		}
		for _, c := range class {
			c.isNegative = isNegative
			columns = append(columns, c)
		}
		spans = append(spans, span{Text: data.getClassName(isNegative), Count: len(class)})
	}
	return append(columns, tableColumn{name: "Weighted F1", metric: core.F1Weighted}), append(spans, span{Count: 1})
}

func (data *reportData) buildThresholdTable(stops ...stop) table {
	columns, spans := data.listThresholdColumns()
	t := table{Spans: spans, Header: listNames(columns)}
	for _, s := range stops {
		row := newRow(formatColumns(columns, s))
		for index, c := range columns {
			getGoodness := func(of stop) float64 { return float64(c.metric.Better) * of.getValue(c.metric, c.isNegative) }
			isBetter := func(other stop) bool {
				return core.Comparison{Operator: ">"}.Evaluate(getGoodness(other), getGoodness(s))
			}
			row[index].IsBest = len(stops) > 1 && c.metric.Better != 0 && !math.IsNaN(getGoodness(s)) && !slices.ContainsFunc(stops, isBetter)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

type matrix struct{ Title, Positive, Negative, TP, FP, TN, FN string }

func (data *reportData) formatMatrix(title string, point core.Point) matrix {
	return matrix{
		Title:    title,
		Positive: data.names.Positive,
		Negative: data.names.Negative,
		TP:       formatCount(point.TP),
		FP:       formatCount(point.FP),
		TN:       formatCount(point.TN),
		FN:       formatCount(point.FN),
	}
}

// slider holds each text that changes with the threshold, for each stop.
type slider struct {
	Start, Last int
	Texts       map[string][]string
}

func (data *reportData) findStop(s stop) int {
	return slices.IndexFunc(data.stops, func(other stop) bool { return other.Threshold == s.Threshold })
}

func (data *reportData) buildSlider() slider {
	out := slider{Start: data.findStop(data.initial), Last: len(data.stops) - 1, Texts: map[string][]string{}}
	columns, _ := data.listThresholdColumns()
	for _, m := range (core.Metrics{core.TP, core.FP, core.TN, core.FN, core.FPR}) {
		columns = append(columns, tableColumn{metric: m})
	}
	intervals := map[string][2]*core.Metric{
		"accuracy_interval": {core.AccuracyLow, core.AccuracyHigh}, "precision_interval": {core.PrecisionLow, core.PrecisionHigh},
		"recall_interval": {core.RecallLow, core.RecallHigh}, "negative_recall_interval": {core.SpecificityLow, core.SpecificityHigh},
	}
	for _, s := range data.stops {
		for index, text := range formatColumns(columns, s) {
			out.Texts[columns[index].getKey()] = append(out.Texts[columns[index].getKey()], text)
		}
		for key, bounds := range intervals {
			out.Texts[key] = append(out.Texts[key], formatInterval(s.Value(bounds[0]), s.Value(bounds[1])))
		}
	}
	return out
}
