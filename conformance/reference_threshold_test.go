package conformance

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
)

// tally holds the sums from which every metric at a threshold follows.
type tally struct{ tp, fp, tn, fn, flagged, scored, cost float64 }

func (g group) isFlagged(x sample, threshold float64) bool {
	if g.options["rule"] == "gt" {
		return x.score > g.roundScore(threshold)
	}
	return x.score >= g.roundScore(threshold)
}

// addRow counts a labeled row.
func (m *tally) addRow(source row, weight float64, isPositive, isFlagged bool, o options) {
	cell, costOption := &m.tn, "cost_tn"
	switch {
	case isPositive && isFlagged:
		cell, costOption = &m.tp, "cost_tp"
	case isPositive:
		cell, costOption = &m.fn, "cost_fn"
	case isFlagged:
		cell, costOption = &m.fp, "cost_fp"
	}
	*cell += weight
	cost, isColumn := source[o[costOption]].(float64)
	if !isColumn {
		cost = o.getNumber(costOption, toNumber(isPositive != isFlagged))
	}
	m.cost += weight * cost
	m.addAlert(weight, isFlagged)
}

func (m *tally) addAlert(weight float64, isFlagged bool) {
	m.scored += weight
	m.flagged += weight * toNumber(isFlagged)
}

func (m *tally) addGroup(g group, threshold float64) {
	for _, x := range g.samples {
		if x.isLabeled {
			m.addRow(x.source, x.weight, x.isPositive, g.isFlagged(x, threshold), g.options)
		} else {
			m.addAlert(x.weight, g.isFlagged(x, threshold))
		}
	}
}

func (m tally) computeMetrics(threshold float64, o options) values {
	tp, fp, tn, fn := m.tp, m.fp, m.tn, m.fn
	n := tp + fp + tn + fn
	betaSquared := math.Pow(o.getNumber("beta", 1), 2)
	v := values{
		"threshold": threshold, "tp": tp, "fp": fp, "tn": tn, "fn": fn,
		"positives":         tp + fn,
		"accuracy":          (tp + tn) / n,
		"precision":         tp / (tp + fp),
		"recall":            tp / (tp + fn),
		"f1":                2 * tp / (2*tp + fp + fn),
		"specificity":       tn / (tn + fp),
		"fpr":               fp / (fp + tn),
		"fnr":               fn / (fn + tp),
		"npv":               tn / (tn + fn),
		"f1_negative":       2 * tn / (2*tn + fp + fn),
		"mcc":               (tp*tn - fp*fn) / math.Sqrt((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn)),
		"kappa":             2 * (tp*tn - fp*fn) / ((tp+fp)*(fp+tn) + (tp+fn)*(fn+tn)),
		"flagged":           m.flagged,
		"flagged_rate":      m.flagged / m.scored,
		"fbeta":             (1 + betaSquared) * tp / ((1+betaSquared)*tp + betaSquared*fn + fp),
		"cost":              m.cost,
		"baseline_accuracy": max(tp+fn, tn+fp) / n,
		"net_benefit":       nullIf(threshold < 0 || threshold >= 1, tp/n-fp/n*threshold/(1-threshold)),
	}
	v["f1_macro"] = (v["f1"] + v["f1_negative"]) / 2
	v["f1_weighted"] = (weighBySupport(tp+fn, v["f1"]) + weighBySupport(tn+fp, v["f1_negative"])) / n
	v["balanced_accuracy"] = (v["recall"] + v["specificity"]) / 2
	v["youden"] = v["recall"] - v["fpr"]
	v["lift"] = v["precision"] / ((tp + fn) / n)
	v["lr_positive"] = v["recall"] / v["fpr"]
	v["lr_negative"] = v["fnr"] / v["specificity"]
	v.addWilsonInterval("precision", tp, tp+fp, o)
	v.addWilsonInterval("recall", tp, tp+fn, o)
	v.addWilsonInterval("specificity", tn, tn+fp, o)
	v.addWilsonInterval("accuracy", tp+tn, n, o)
	return v
}

// weighBySupport returns 0 for a class without rows, whose value may be NULL.
func weighBySupport(support, value float64) float64 {
	if support == 0 {
		return 0
	}
	return support * value
}

func (v values) addWilsonInterval(metric string, k, m float64, o options) {
	z := computeZ(o)
	margin := nullIf(o.has("weight"), z*math.Sqrt(k*(m-k)/m+z*z/4))
	v[metric+"_low"] = (k + z*z/2 - margin) / (m + z*z)
	v[metric+"_high"] = (k + z*z/2 + margin) / (m + z*z)
}

func (g group) computePoint(threshold float64) values {
	var m tally
	m.addGroup(g, threshold)
	return m.computeMetrics(threshold, g.options)
}

// expandThresholds steps through a range in exact arithmetic.
func expandThresholds(items []string) (thresholds []float64) {
	for _, item := range items {
		parts := strings.Split(item, ":")
		if len(parts) == 1 {
			parts = []string{item, item, "1"}
		}
		value, _ := new(big.Rat).SetString(parts[0])
		end, _ := new(big.Rat).SetString(parts[1])
		step, _ := new(big.Rat).SetString(parts[2])
		for ; value.Cmp(end) <= 0; value.Add(value, step) {
			threshold, _ := value.Float64()
			thresholds = append(thresholds, threshold)
		}
	}
	slices.Sort(thresholds)
	return thresholds
}

// listThresholds adds the infinite end point if hasEndPoint, unless the thresholds are fixed.
func (g group) listThresholds(hasEndPoint bool) []float64 {
	scores := g.samples.selectLabeled().listScores()
	switch {
	case g.options.has("thresholds"):
		return expandThresholds(g.options.getList("thresholds"))
	case !hasEndPoint:
		return scores
	case g.options["rule"] == "gt":
		return slices.Insert(scores, 0, math.Inf(-1))
	}
	return append(scores, math.Inf(1))
}

// meetsCondition multiplies a limit on a count or a cost by share.
func (v values) meetsCondition(condition string, share float64) bool {
	for words := range slices.Chunk(exclude(strings.Fields(condition), "and"), 3) {
		value := v[words[0]]
		limit, isMetric := v[words[2]]
		if !isMetric {
			limit = parseNumber(words[2])
		}
		if slices.Contains(matrixCells, words[0]) || words[0] == "flagged" || words[0] == "cost" {
			limit *= share
		}
		isEqual := isNearlyEqual(value, limit)
		if !map[string]bool{"<=": value < limit || isEqual, ">=": value > limit || isEqual, ">": value > limit && !isEqual}[words[1]] {
			return false
		}
	}
	return true
}

func (g group) listFeasiblePoints(hasEndPoint bool, share float64) (points []values) {
	for _, threshold := range g.listThresholds(hasEndPoint) {
		if point := g.computePoint(threshold); point.meetsCondition(g.options["subject_to"], share) {
			points = append(points, point)
		}
	}
	return points
}

func (g group) computeSweep() []values { return g.listFeasiblePoints(false, 1) }

func (g group) computeCurve() (points []values) {
	if len(g.samples.selectLabeled()) == 0 {
		return nil
	}
	for _, threshold := range g.listThresholds(true) {
		var m tally
		m.addGroup(g, threshold)
		if g.options["view"] == "negative" {
			m = tally{tp: m.tn, fp: m.fn, tn: m.tp, fn: m.fp}
		}
		point := m.computeMetrics(threshold, g.options)
		if m.tp+m.fp == 0 {
			point["precision"] = 1
		}
		points = append(points, point)
	}
	return points
}

// findOptimum returns nil if the metric is NULL at every point. The points ascend, so a tie goes to the highest threshold.
func findOptimum(points []values, metric string, isMinimized bool) (best values) {
	for _, point := range points {
		if math.IsNaN(point[metric]) {
			continue
		}
		if best == nil || isNearlyEqual(point[metric], best[metric]) || point[metric] < best[metric] == isMinimized {
			best = point
		}
	}
	return best
}

func (g group) findBest(share float64) values {
	objective, isMinimized := getObjective(g.options)
	return findOptimum(g.listFeasiblePoints(true, share), objective, isMinimized)
}

func (g group) computeBest() []values {
	o := g.options
	best := g.findBest(1)
	result := values{}
	for _, name := range listBestColumns(o) {
		result[name] = nullIf(best == nil, randomValue)
		if value, isKnown := best[name]; isKnown {
			result[name] = value
		}
	}
	if objective, _ := getObjective(o); o.has("bootstrap") && best != nil {
		result[objective+"_low"] = randomValue
		result[objective+"_high"] = randomValue
	}
	result["feasible_share"] = randomValue
	if o.has("fold_by") && best != nil {
		maps.Copy(result, g.crossValidate())
	}
	return []values{result}
}

// crossValidate returns NULLs if there are fewer than two folds, or if a training set has no feasible threshold.
func (g group) crossValidate() values {
	getFold := func(x sample) string { return x.source.getText(g.options["fold_by"]) }
	var folds []string
	for _, x := range g.samples {
		folds = union(folds, []string{getFold(x)})
	}
	var total tally
	var thresholds samples
	for _, fold := range folds {
		training, heldOut := g, g
		training.samples = g.samples.where(func(x sample) bool { return getFold(x) != fold })
		heldOut.samples = g.samples.where(func(x sample) bool { return getFold(x) == fold })
		if best := training.findBest(training.samples.selectLabeled().sumWeights() / g.samples.selectLabeled().sumWeights()); best != nil {
			total.addGroup(heldOut, best["threshold"])
			thresholds = append(thresholds, sample{score: best["threshold"], weight: 1})
		}
	}
	isUndefined := len(folds) < 2 || len(thresholds) < len(folds)
	result := values{"threshold_min": math.NaN(), "threshold_max": math.NaN(), "threshold_sd": math.NaN()}
	for name, value := range total.computeMetrics(math.NaN(), g.options) {
		result["held_out_"+name] = nullIf(isUndefined, value)
	}
	if !isUndefined {
		result["threshold_min"] = slices.Min(thresholds.listScores())
		result["threshold_max"] = slices.Max(thresholds.listScores())
		result["threshold_sd"] = math.Sqrt(thresholds.computeVariance(getScore))
	}
	return result
}
