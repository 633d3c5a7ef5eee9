package conformance

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// The reference favors the documented definition over speed: each metric is a loop over the rows. NaN is NULL,
// so that 0 / 0 needs no special case.

// sample is a row that has a score and a weight.
type sample struct {
	score, rival, weight  float64
	isLabeled, isPositive bool
	source                row
}

type samples []sample

func (s samples) sum(getValue func(sample) float64) (total float64) {
	for _, x := range s {
		total += x.weight * getValue(x)
	}
	return total
}

func (s samples) sumWeights() float64 { return s.sum(func(sample) float64 { return 1 }) }

func (s samples) where(predicate func(sample) bool) samples { return selectWhere(s, predicate) }

func (s samples) selectLabeled() samples { return s.where(func(x sample) bool { return x.isLabeled }) }

func (s samples) selectClass(isPositive bool) samples {
	return s.where(func(x sample) bool { return x.isLabeled && x.isPositive == isPositive })
}

// listScores returns the distinct scores in ascending order.
func (s samples) listScores() (scores []float64) {
	for _, x := range s {
		scores = append(scores, x.score)
	}
	slices.Sort(scores)
	return slices.Compact(scores)
}

// target is a score column with its label column: the only one, or that of one model or class.
type target struct{ name, score, label, positive string }

func listTargets(o options) (targets []target) {
	scores := o.getList("models", o.getList("score", "score")...)
	labels := o.getList("label", "label")
	for index, name := range o.getList("classes", scores...) {
		t := target{name, scores[min(index, len(scores)-1)], labels[min(index, len(labels)-1)], o["positive"]}
		if o.isMulticlass() {
			t.positive = name
		}
		targets = append(targets, t)
	}
	return targets
}

func (t target) getScore(r row) float64 {
	if list, isList := r[t.score].([]any); isList {
		return list[slices.Index(animals, t.name)].(float64)
	}
	return r.getNumber(t.score)
}

func (t target) isPositive(label string, o options) bool {
	switch {
	case t.positive == "":
		return label == "1" || strings.EqualFold(label, "yes")
	case o.has("case_sensitive"):
		return label == t.positive
	}
	return strings.EqualFold(label, t.positive)
}

// group is the rows of one group for one target.
type group struct {
	samples      samples
	skippedCount float64
	isFloat32    bool
	options      options
}

// roundScore rounds a score or a typed threshold to the type of the score column.
func (g group) roundScore(value float64) float64 {
	if g.isFloat32 {
		return float64(float32(value))
	}
	return value
}

func getWeight(r row, o options) float64 {
	if o.has("weight") {
		return r.getNumber(o["weight"])
	}
	return 1
}

// lacksValue reports whether a row lacks its weight, or a score that every target needs.
func lacksValue(r row, o options) bool {
	lacksScore := func(t target) bool { return math.IsNaN(t.getScore(r)) }
	return math.IsNaN(getWeight(r, o)) ||
		o.has("rival") && math.IsNaN(r.getNumber(o["rival"])) ||
		o.isMulticlass() && slices.ContainsFunc(listTargets(o), lacksScore)
}

func buildGroup(d dataset, t target, o options) group {
	g := group{isFloat32: d.isFloat32(t.score), options: o}
	for _, r := range d.rows {
		label := r.getText(t.label)
		x := sample{g.roundScore(t.getScore(r)), r.getNumber(o["rival"]), getWeight(r, o), label != "", t.isPositive(label, o), r}
		isScored := !math.IsNaN(x.score) && !lacksValue(r, o)
		if !isScored || !x.isLabeled {
			g.skippedCount++
		}
		if isScored && x.weight > 0 {
			g.samples = append(g.samples, x)
		}
	}
	return g
}

// values are the metrics of one result row. A column that they lack is an error, and a random one is randomValue.
type values map[string]float64

// randomValue becomes a randomCell.
const randomValue = math.MaxFloat64

func (v values) formatCells() map[string]string {
	cells := map[string]string{}
	for name, value := range v {
		cells[name] = formatNumber(value)
		if value == randomValue {
			cells[name] = randomCell
		}
	}
	return cells
}

// appendRows adds rows that share some key cells.
func (source *table) appendRows(keys map[string]string, rows ...values) {
	for _, v := range rows {
		cells := v.formatCells()
		maps.Copy(cells, keys)
		source.rows = append(source.rows, cells)
	}
}

// listGroupKeys returns the distinct values of the by columns, ascending and with NULL last.
func listGroupKeys(rows []row, by []string) []map[string]string {
	var keys table
	for _, r := range rows {
		key := map[string]string{}
		for _, name := range by {
			key[name] = r.getText(name)
		}
		keys.rows = append(keys.rows, key)
	}
	return slices.CompactFunc(keys.sortRows(by).rows, maps.Equal)
}

func (d dataset) selectGroup(key map[string]string, by []string) dataset {
	return d.selectRows(func(r row) bool {
		return !slices.ContainsFunc(by, func(name string) bool { return r.getText(name) != key[name] })
	})
}

func computeReference(r request) table {
	o := r.options
	current := applyFilter(r.input.current, o)
	if r.kind == "report" || r.kind == "plot" {
		return computePageReference(r.kind, current, o)
	}
	baseline := dataset{}
	if r.kind == "drift" {
		o = o.without("rival") // a step's rival selects no rows for drift
		baseline = applyFilter(r.input.baseline, o)
	}
	by := o.getList("by")
	result := table{columns: slices.Concat(r.listKeyColumns(), listMetricColumns(r.kind, o))}
	for _, key := range listGroupKeys(slices.Concat(current.rows, baseline.rows), by) {
		members := current.selectGroup(key, by)
		if r.kind == "confusion" && (o.has("predicted") || o.isMulticlass()) {
			countPredictions(members, o).appendTo(&result, key, o)
			continue
		}
		for _, t := range listTargets(o) {
			key["model"] = t.name
			key["class"] = t.name
			g := buildGroup(members, t, o)
			switch r.kind {
			case "confusion":
				g.countDecisions(t).appendTo(&result, key, o)
			case "drift":
				result.appendRows(key, computeDrift(g, buildGroup(baseline.selectGroup(key, by), t, o)))
			case "summary":
				summary := g.computeSummary()
				maps.Copy(summary, computeClassAverages(members, o))
				result.appendRows(key, markBootstrapBounds(summary, o))
			default:
				result.appendRows(key, groupReferences[r.kind](g)...)
			}
		}
	}
	return result
}

var groupReferences = map[string]func(group) []values{
	"sweep":       group.computeSweep,
	"best":        group.computeBest,
	"compare":     group.computeComparison,
	"calibration": group.computeCalibration,
	"gains":       group.computeGains,
	"roc_curve":   group.computeCurve,
	"pr_curve":    group.computeCurve,
}

// computePageReference returns what [parsePage] extracts: the title, and a report's statistics of the first target.
func computePageReference(kind string, d dataset, o options) table {
	result := table{columns: []string{"title"}}
	if kind == "report" {
		result.columns = append(result.columns, "n", "roc_auc", "average_precision", "brier")
	}
	result.appendRows(map[string]string{"title": o["title"]}, buildGroup(d, listTargets(o)[0], o.without("thresholds")).computeSummary())
	return result
}

// isNearlyEqual is the tolerance of ties and conditions.
func isNearlyEqual(a, b float64) bool {
	return a == b || !math.IsInf(a-b, 0) && math.Abs(a-b) <= 1e-12*max(math.Abs(a), math.Abs(b))
}

func computeZ(o options) float64 { return math.Sqrt2 * math.Erfinv(o.getNumber("confidence", 0.95)) }

func toNumber(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// nullIf returns NaN if isUndefined, and otherwise value.
func nullIf(isUndefined bool, value float64) float64 {
	if isUndefined {
		return math.NaN()
	}
	return value
}

func getObjective(o options) (metric string, isMinimized bool) {
	switch {
	case o.has("maximize", "minimize"):
		return cmp.Or(o["maximize"], o["minimize"]), o.has("minimize")
	case o.has(costOptions...):
		return "cost", true
	case o.has("beta"):
		return "fbeta", false
	}
	return "f1", false
}
