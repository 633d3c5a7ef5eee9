package core

import (
	"math"
	"math/big"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// naiveTable is the independent answer: plain rows, and every result by its definition.
type naiveTable struct {
	scores, weights, rival []float64
	labels                 []bool
	scoreType              ScoreType
}

func (t *naiveTable) getWeight(i int) float64 {
	if t.weights == nil {
		return 1
	}
	return t.weights[i]
}

func (t *naiveTable) sliceRows(start, end int) Rows {
	rows := Rows{Labels: t.labels, Weights: t.weights, Rival: t.rival, IsFloat16: t.scoreType == Float16}
	if t.scoreType == Float64 {
		rows.Scores = t.scores
	} else {
		for _, score := range t.scores {
			rows.Scores32 = append(rows.Scores32, float32(score))
		}
	}
	return rows.Slice(start, end)
}

func (t *naiveTable) listDistinctScores() (scores []float64) {
	for i, score := range t.scores {
		if t.getWeight(i) > 0 {
			scores = append(scores, score+0)
		}
	}
	slices.Sort(scores)
	return slices.Compact(scores)
}

func (t *naiveTable) computePoint(threshold float64, rule Rule) Point {
	p := Point{Threshold: threshold}
	typed := t.scoreType.Round(threshold)
	for i, score := range t.scores {
		flagged := score > typed || rule == GE && score == typed
		switch {
		case flagged && t.labels[i]:
			p.TP += t.getWeight(i)
		case flagged:
			p.FP += t.getWeight(i)
		case t.labels[i]:
			p.FN += t.getWeight(i)
		default:
			p.TN += t.getWeight(i)
		}
	}
	return p
}

// computeNaiveMetrics are the textbook formulas, with beta 2 and costs 3 and 5.
func computeNaiveMetrics(p Point) map[string]float64 {
	tp := p.TP
	fp := p.FP
	tn := p.TN
	fn := p.FN
	n := tp + fp + tn + fn
	precision := tp / (tp + fp)
	recall := tp / (tp + fn)
	specificity := tn / (tn + fp)
	f1 := 2 * tp / (2*tp + fp + fn)
	f1Negative := 2 * tn / (2*tn + fp + fn)
	chance := ((tp+fp)*(tp+fn) + (tn+fn)*(tn+fp)) / (n * n)
	return map[string]float64{
		"accuracy": (tp + tn) / n, "precision": precision, "recall": recall, "f1": f1, "specificity": specificity,
		"fpr": 1 - specificity, "fnr": 1 - recall, "npv": tn / (tn + fn), "f1_negative": f1Negative,
		"f1_macro": (f1 + f1Negative) / 2, "balanced_accuracy": (recall + specificity) / 2,
		"f1_weighted": (replaceNaN((tp+fn)*f1) + replaceNaN((tn+fp)*f1Negative)) / n,
		"mcc":         (tp*tn - fp*fn) / math.Sqrt((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn)),
		"kappa":       ((tp+tn)/n - chance) / (1 - chance), "youden": recall + specificity - 1,
		"lift": precision / ((tp + fn) / n), "flagged": tp + fp, "flagged_rate": (tp + fp) / n,
		"fbeta": 5 * tp / (5*tp + 4*fn + fp), "cost": 3*fp + 5*fn, "baseline_accuracy": max(tp+fn, tn+fp) / n,
	}
}

func replaceNaN(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

// computePlacements gives, by label, each row's share of the other class that it is rightly ordered against.
func (t *naiveTable) computePlacements(scores []float64) (byLabel map[bool][]float64, auc float64) {
	byLabel = map[bool][]float64{}
	var placementSums, pairs float64
	for i, score := range scores {
		var won, otherClassCount float64
		for j, other := range scores {
			if t.labels[i] != t.labels[j] {
				otherClassCount += t.getWeight(j)
				if score == other {
					won += t.getWeight(j) / 2
				} else if score > other == t.labels[i] {
					won += t.getWeight(j)
				}
			}
		}
		byLabel[t.labels[i]] = append(byLabel[t.labels[i]], won/otherClassCount)
		placementSums += t.getWeight(i) * won
		pairs += t.getWeight(i) * otherClassCount
	}
	return byLabel, placementSums / pairs
}

func (t *naiveTable) computeStandardError(placements map[bool][]float64) float64 {
	if t.weights != nil || len(placements[true]) < 2 || len(placements[false]) < 2 {
		return math.NaN()
	}
	variance := 0.0
	for _, values := range placements {
		n := float64(len(values))
		mean := 0.0
		for _, value := range values {
			mean += value
		}
		for _, value := range values {
			variance += (value - mean/n) * (value - mean/n) / (n - 1) / n
		}
	}
	return math.Sqrt(variance)
}

const z95 = 1.959963984540054

func (t *naiveTable) computeSummary() map[string]float64 {
	all := t.computePoint(math.Inf(-1), GE)
	placements, auc := t.computePlacements(t.scores)
	margin := z95 * t.computeStandardError(placements)
	var steps, trapezoids, ks, partial, logLoss, brier float64
	above := Point{}
	precisionAbove := 1.0
	for _, score := range slices.Backward(t.listDistinctScores()) {
		p := t.computePoint(score, GE)
		precision := p.TP / (p.TP + p.FP)
		steps += (p.TP - above.TP) * precision
		trapezoids += (p.TP - above.TP) * (precision + precisionAbove) / 2
		ks = max(ks, math.Abs(p.TP/all.TP-p.FP/all.FP))
		left := above.FP / all.FP
		right := min(p.FP/all.FP, 0.1)
		if right > left {
			bestValue := above.TP + (p.TP-above.TP)*(right-left)/(p.FP/all.FP-left)
			partial += (right - left) * (above.TP + bestValue) / 2
		}
		above = p
		precisionAbove = precision
	}
	for i, score := range t.scores {
		if t.getWeight(i) == 0 {
			continue
		}
		if score < 0 || score > 1 {
			score = math.NaN()
		}
		if !t.labels[i] {
			score = 1 - score
		}
		epsilon := map[ScoreType]float64{Float64: 0x1p-52, Float32: 0x1p-23, Float16: 0x1p-10}[t.scoreType]
		logLoss -= t.getWeight(i) * math.Log(min(max(score, epsilon), 1-epsilon))
		brier += t.getWeight(i) * (1 - score) * (1 - score)
	}
	if all.TP == 0 || all.FP == 0 {
		ks = math.NaN()
		partial = math.NaN()
	}
	n := all.TP + all.FP
	return map[string]float64{
		"n": n, "positives": all.TP, "negatives": all.FP, "prevalence": all.TP / n, "null_error_rate": min(all.TP, all.FP) / n,
		"roc_auc": auc, "roc_auc_low": max(0, auc-margin), "roc_auc_high": min(1, auc+margin),
		"average_precision": steps / all.TP, "pr_auc": trapezoids / all.TP, "ks": ks,
		"log_loss": logLoss / n, "brier": brier / n, "partial_auc": partial / all.TP,
	}
}

// findBest tries every candidate from the highest down.
func (t *naiveTable) findBest(candidates []float64, rule Rule, value func(Point) float64) (best Point, found bool) {
	bestValue := math.Inf(-1)
	for _, threshold := range slices.Backward(candidates) {
		p := t.computePoint(threshold, rule)
		if v := value(p); v > bestValue+1e-11 {
			best = p
			bestValue = v
			found = true
		}
	}
	return best, found
}

func sumExactly(terms ...float64) float64 {
	sum := new(big.Float).SetPrec(3000)
	for _, term := range terms {
		sum.Add(sum, big.NewFloat(term))
	}
	total, _ := sum.Float64()
	return total
}

func (t *naiveTable) selectRows(isSelected func(row int) bool) *naiveTable {
	selected := &naiveTable{scoreType: t.scoreType}
	for row, score := range t.scores {
		if isSelected(row) {
			selected.scores = append(selected.scores, score)
			selected.labels = append(selected.labels, t.labels[row])
			selected.weights = append(selected.weights, kernel.SliceColumn(t.weights, row, row+1)...)
		}
	}
	return selected
}
