package conformance

import (
	"maps"
	"math"
	"slices"
)

func getScore(x sample) float64 { return x.score }

func getRivalScore(x sample) float64 { return x.rival }

func getLabel(x sample) float64 { return toNumber(x.isPositive) }

func (s samples) computeMean(getValue func(sample) float64) float64 {
	return s.sum(getValue) / s.sumWeights()
}

// computeVariance returns the sample variance of rows without weights.
func (s samples) computeVariance(getValue func(sample) float64) float64 {
	mean := s.computeMean(getValue)
	return nullIf(len(s) < 2, s.sum(func(x sample) float64 { return math.Pow(getValue(x)-mean, 2) })/float64(len(s)-1))
}

// pairFunction is evaluated for each pair of a positive and a negative.
type pairFunction func(positive, negative sample) float64

func countWins(getValue func(sample) float64) pairFunction {
	return func(positive, negative sample) float64 {
		return toNumber(getValue(positive) > getValue(negative)) + toNumber(getValue(positive) == getValue(negative))/2
	}
}

// averagePairs returns the mean over all pairs, and DeLong's standard error of that mean.
func (g group) averagePairs(evaluate pairFunction) (mean, standardError float64) {
	positives := g.samples.selectClass(true)
	negatives := g.samples.selectClass(false)
	averageOverNegatives := func(positive sample) float64 {
		return negatives.computeMean(func(negative sample) float64 { return evaluate(positive, negative) })
	}
	averageOverPositives := func(negative sample) float64 {
		return positives.computeMean(func(positive sample) float64 { return evaluate(positive, negative) })
	}
	variance := positives.computeVariance(averageOverNegatives) / positives.sumWeights()
	variance += negatives.computeVariance(averageOverPositives) / negatives.sumWeights()
	return positives.computeMean(averageOverNegatives), nullIf(g.options.has("weight"), math.Sqrt(variance))
}

func (g group) computeComparison() []values {
	auc, _ := g.averagePairs(countWins(getScore))
	rivalAUC, _ := g.averagePairs(countWins(getRivalScore))
	difference, standardError := g.averagePairs(func(positive, negative sample) float64 {
		return countWins(getScore)(positive, negative) - countWins(getRivalScore)(positive, negative)
	})
	return []values{{
		"n":                 g.samples.selectLabeled().sumWeights(),
		"skipped":           g.skippedCount,
		"roc_auc_a":         auc,
		"roc_auc_b":         rivalAUC,
		"roc_auc_diff":      auc - rivalAUC,
		"roc_auc_diff_low":  max(-1, difference-computeZ(g.options)*standardError),
		"roc_auc_diff_high": min(1, difference+computeZ(g.options)*standardError),
		"p_value":           math.Erfc(math.Abs(difference) / standardError / math.Sqrt2),
	}}
}

func (g group) computeSummary() values {
	labeled := g.samples.selectLabeled()
	n := labeled.sumWeights()
	positives := labeled.sum(getLabel)
	prevalence := positives / n
	auc, standardError := g.averagePairs(countWins(getScore))
	logLoss := g.requireProbabilities(labeled.computeMean(g.computeLogLoss))
	brier := g.requireProbabilities(labeled.computeMean(func(x sample) float64 { return math.Pow(x.score-getLabel(x), 2) }))
	entropy := -prevalence*math.Log(prevalence) - (1-prevalence)*math.Log(1-prevalence)
	v := values{
		"n":                 n,
		"skipped":           g.skippedCount,
		"positives":         positives,
		"negatives":         n - positives,
		"prevalence":        prevalence,
		"baseline_accuracy": max(positives, n-positives) / n,
		"null_error_rate":   min(positives, n-positives) / n,
		"roc_auc":           auc,
		"roc_auc_low":       max(0, auc-computeZ(g.options)*standardError),
		"roc_auc_high":      min(1, auc+computeZ(g.options)*standardError),
		"gini":              2*auc - 1,
		"log_loss":          logLoss,
		"brier":             brier,
		"d2_brier":          nullIf(math.IsNaN(auc), 1-brier/(prevalence*(1-prevalence))),
		"d2_log_loss":       1 - logLoss/entropy,
		"precision_at_k(9)": labeled.countTopPositives(9) / min(9, n),
		"recall_at_k(30)":   labeled.countTopPositives(30) / positives,
		"best_f1":           math.NaN(),
		"best_f1_threshold": math.NaN(),
	}
	if best := findOptimum(g.listFeasiblePoints(true, 1), "f1", false); best != nil {
		v["best_f1"] = best["f1"]
		v["best_f1_threshold"] = best["threshold"]
	}
	maps.Copy(v, g.integrateCurves(positives > 0, !math.IsNaN(auc)))
	return v
}

func (g group) requireProbabilities(value float64) float64 {
	return nullIf(slices.ContainsFunc(g.samples.selectLabeled(), func(x sample) bool { return x.score < 0 || x.score > 1 }), value)
}

func (g group) computeLogLoss(x sample) float64 {
	epsilon := 0x1p-52
	if g.isFloat32 {
		epsilon = 0x1p-23
	}
	probability := min(max(x.score, epsilon), 1-epsilon)
	if x.isPositive {
		return -math.Log(probability)
	}
	return -math.Log(1 - probability)
}

// countTopPositives returns the positives among the k highest scores. A tie across k counts in proportion.
func (s samples) countTopPositives(k float64) float64 {
	return s.sum(func(x sample) float64 {
		above := s.sum(func(other sample) float64 { return toNumber(other.score > x.score) })
		tied := s.sum(func(other sample) float64 { return toNumber(other.score == x.score) })
		return getLabel(x) * min(1, max(0, (k-above)/tied))
	})
}

// integrateCurves returns the metrics that traverse the ROC or precision-recall curve, from the highest score down.
func (g group) integrateCurves(hasPositives, hasBothClasses bool) values {
	maxFPR := g.options.getNumber("max_fpr", 0.1)
	g.options = g.options.without("rule") // the curves are the same under both rules
	var averagePrecision, prAUC, partialAUC, ks float64
	previous := values{"recall": 0, "fpr": 0, "precision": 1}
	for _, point := range slices.Backward(g.computeSweep()) {
		recallIncrease := point["recall"] - previous["recall"]
		averagePrecision += recallIncrease * point["precision"]
		prAUC += recallIncrease * (point["precision"] + previous["precision"]) / 2
		if width := min(point["fpr"], maxFPR) - previous["fpr"]; width > 0 {
			slope := recallIncrease / (point["fpr"] - previous["fpr"])
			partialAUC += width * (previous["recall"] + slope*width/2)
		}
		ks = max(ks, math.Abs(point["recall"]-point["fpr"]))
		previous = point
	}
	findMaximum := func(metric, condition string) (maximum float64) {
		for _, point := range g.computeSweep() {
			if point.meetsCondition(condition, 1) {
				maximum = max(maximum, point[metric])
			}
		}
		return maximum
	}
	chanceArea := maxFPR * maxFPR / 2
	return values{
		"average_precision":         nullIf(!hasPositives, averagePrecision),
		"pr_auc":                    nullIf(!hasPositives, prAUC),
		"ks":                        nullIf(!hasBothClasses, ks),
		"partial_auc":               nullIf(!hasBothClasses, partialAUC),
		"partial_auc_standardized":  nullIf(!hasBothClasses, (1+(partialAUC-chanceArea)/(maxFPR-chanceArea))/2),
		"recall_at_fpr(0.25)":       nullIf(!hasBothClasses, findMaximum("recall", "fpr <= 0.25")),
		"precision_at_recall(0.75)": nullIf(!hasPositives, findMaximum("precision", "recall >= 0.75")),
		"recall_at_precision(0.5)":  nullIf(!hasPositives, findMaximum("recall", "precision >= 0.5")),
	}
}

func computeClassAverages(d dataset, o options) values {
	var aucSum, weightedAUCSum, support, brier, logLoss, n float64
	targets := listTargets(o)
	for _, t := range targets {
		g := buildGroup(d, t, o)
		summary := g.computeSummary()
		aucSum += summary["roc_auc"]
		weightedAUCSum += weighBySupport(summary["positives"], summary["roc_auc"])
		support += summary["positives"]
		brier += summary["brier"]
		logLoss += g.requireProbabilities(g.samples.selectClass(true).sum(g.computeLogLoss))
		n = summary["n"]
	}
	return values{
		"roc_auc_macro":       aucSum / float64(len(targets)),
		"roc_auc_weighted":    weightedAUCSum / support,
		"log_loss_multiclass": nullIf(support < n, logLoss/n),
		"brier_multiclass":    brier,
	}
}

func markBootstrapBounds(summary values, o options) values {
	for _, metric := range summaryMetrics {
		if o.has("bootstrap") && isResampled(metric) {
			summary[metric+"_low"] = randomValue
			summary[metric+"_high"] = randomValue
		}
	}
	return summary
}
