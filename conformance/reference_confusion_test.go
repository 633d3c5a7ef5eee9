package conformance

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// decision is a row with its actual and predicted class.
type decision struct {
	actual, predicted string
	weight            float64
	source            row
}

type matrix struct {
	decisions []decision
	// binaryClasses are set for the matrix of a threshold, which lists its empty cells too.
	binaryClasses []string
}

// countPredictions takes the predicted column, or else the first class with the highest score.
func countPredictions(d dataset, o options) (m matrix) {
	for _, r := range d.rows {
		predicted := r.getText(o["predicted"])
		if o.isMulticlass() {
			predicted = slices.MaxFunc(listTargets(o), func(a, b target) int { return cmp.Compare(a.getScore(r), b.getScore(r)) }).name
		}
		if actual := r.getText(o["label"]); actual != "" && predicted != "" && !lacksValue(r, o) && getWeight(r, o) > 0 {
			m.decisions = append(m.decisions, decision{actual, predicted, getWeight(r, o), r})
		}
	}
	return m
}

func (g group) countDecisions(t target) matrix {
	classes := map[string][]string{"answer": {"YES", "no"}, "animal": {"cat", "not cat"}, "spelling": {"cat", "Cat"}}[t.label]
	if t.positive == "0" {
		classes = []string{"0", "1"}
	} else if classes == nil {
		classes = []string{"1", "0"}
	}
	names := map[bool]string{true: classes[0], false: classes[1]}
	m := matrix{binaryClasses: classes}
	for _, x := range g.samples.selectLabeled() {
		isFlagged := g.isFlagged(x, g.options.getNumber("threshold", 0))
		m.decisions = append(m.decisions, decision{names[x.isPositive], names[isFlagged], x.weight, x.source})
	}
	return m
}

func (m matrix) listOccurringClasses() (classes []string) {
	for _, d := range m.decisions {
		classes = union(classes, []string{d.actual, d.predicted})
	}
	return classes
}

func (m matrix) countClass(class string, o options) (counts tally) {
	for _, d := range m.decisions {
		counts.addRow(d.source, d.weight, d.actual == class, d.predicted == class, o)
	}
	return counts
}

func (m matrix) appendTo(result *table, key map[string]string, o options) {
	key = maps.Clone(key)
	classes := union(m.binaryClasses, m.listOccurringClasses())
	switch {
	case o.has("per_class"):
		for _, key["class"] = range classes {
			result.appendRows(key, m.countClass(key["class"], o).computeMetrics(math.NaN(), o))
		}
	case o.has("metrics") && len(classes) > 0:
		result.appendRows(key, m.computeMetrics(o))
	default:
		for _, key["actual"] = range classes {
			for _, key["predicted"] = range classes {
				if n := m.countCell(key["actual"], key["predicted"]); n > 0 || m.binaryClasses != nil {
					result.appendRows(key, values{"n": n})
				}
			}
		}
	}
}

func (m matrix) countCell(actual, predicted string) (n float64) {
	for _, d := range m.decisions {
		n += d.weight * toNumber(d.actual == actual && d.predicted == predicted)
	}
	return n
}

// computeMetrics follows scikit-learn, whose balanced accuracy ignores a class that is only predicted.
func (m matrix) computeMetrics(o options) values {
	var n, correct, recallSum, actualClassCount, f1Sum, weightedF1Sum, products, actualSquares, predictedSquares float64
	classes := m.listOccurringClasses()
	for _, class := range classes {
		counts := m.countClass(class, o)
		actual := counts.tp + counts.fn
		predicted := counts.tp + counts.fp
		f1 := 2 * counts.tp / (actual + predicted)
		n += actual
		correct += counts.tp
		if actual > 0 {
			recallSum += counts.tp / actual
			actualClassCount++
		}
		f1Sum += f1
		weightedF1Sum += actual * f1
		products += actual * predicted
		actualSquares += actual * actual
		predictedSquares += predicted * predicted
	}
	return values{
		"n":                 n,
		"accuracy":          correct / n,
		"balanced_accuracy": recallSum / actualClassCount,
		"f1_macro":          f1Sum / float64(len(classes)),
		"f1_weighted":       weightedF1Sum / n,
		"mcc":               (correct*n - products) / math.Sqrt((n*n-predictedSquares)*(n*n-actualSquares)),
		"kappa":             (correct*n - products) / (n*n - products),
	}
}
