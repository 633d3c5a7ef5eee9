package conformance

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// table is a result. A value is a number, a key, or "" for NULL.
type table []map[string]string

// keyColumns identify a row of a result.
var keyColumns = []string{"g", "fold", "actual", "predicted", "bin_high", "bin"}

// weightedRows are one group's scored rows.
type weightedRows []prediction

func (rows weightedRows) sum(value func(prediction) float64) (total float64) {
	for _, row := range rows {
		if row.isLabeled {
			total += row.weight * value(row)
		}
	}
	return total
}

func (rows weightedRows) count(matches func(prediction) bool) float64 {
	return rows.sum(func(row prediction) float64 { return float64(kernel.ToInt(matches(row))) })
}

func (rows weightedRows) computePoint(r request, threshold float64) map[string]float64 {
	isFlagged := func(row prediction) bool { return row.score > threshold || row.score == threshold && !r.has("rule") }
	tp := rows.count(func(row prediction) bool { return row.isPositive && isFlagged(row) })
	fp := rows.count(func(row prediction) bool { return !row.isPositive && isFlagged(row) })
	tn := rows.count(func(row prediction) bool { return !row.isPositive && !isFlagged(row) })
	fn := rows.count(func(row prediction) bool { return row.isPositive && !isFlagged(row) })
	cost := rows.sum(func(row prediction) float64 {
		names := map[[2]bool]string{{true, true}: "cost_tp", {true, false}: "cost_fp", {false, true}: "cost_fn", {false, false}: "cost_tn"}
		name := names[[2]bool{isFlagged(row), row.isPositive}]
		defaultCost := float64(kernel.ToInt(isFlagged(row) != row.isPositive))
		return cmp.Or(map[string]float64{"w": row.amount, "rival": row.rival}[r.options[name]], r.getNumber(name, defaultCost))
	})
	betaSquared := math.Pow(r.getNumber("beta", 1), 2)
	return map[string]float64{
		"threshold": threshold, "tp": tp, "fp": fp, "tn": tn, "fn": fn,
		"recall":   tp / (tp + fn),
		"fpr":      fp / (fp + tn),
		"accuracy": (tp + tn) / (tp + fp + tn + fn),
		"f1":       2 * tp / (2*tp + fp + fn),
		"fbeta":    (1 + betaSquared) * tp / ((1+betaSquared)*tp + betaSquared*fn + fp),
		"cost":     cost,
		"flagged":  rows.labelAll(false).count(isFlagged),
	}
}

func (rows weightedRows) labelAll(isPositive bool) weightedRows {
	labeled := slices.Clone(rows)
	for i := range labeled {
		labeled[i].isLabeled = true
		labeled[i].isPositive = isPositive
	}
	return labeled
}

func (rows weightedRows) selectLabeled() weightedRows {
	return slices.DeleteFunc(slices.Clone(rows), func(row prediction) bool { return !row.isLabeled })
}

// computeDrift takes the rows of the first fold as the reference.
func (rows weightedRows) computeDrift(r request) map[string]float64 {
	reference := slices.DeleteFunc(rows.labelAll(false), func(row prediction) bool { return row.fold != 0 })
	both := append(rows.labelAll(true), reference...)
	distance := 0.0
	for _, point := range both.computeSweep(request{}) {
		distance = max(distance, math.Abs(point["recall"]-point["fpr"]))
	}
	point := both.computePoint(r, 0.5)
	return map[string]float64{"n": point["tp"] + point["fn"], "ks_drift": distance, "reference_flagged_rate": point["fpr"]}
}

func (rows weightedRows) computeGains(r request) (bins []map[string]float64) {
	for _, point := range rows.computeSweep(request{}) {
		above := rows.count(func(row prediction) bool { return row.score > point["threshold"] })
		bin := math.Floor(above*r.getNumber("bins", 10)/rows.count(func(prediction) bool { return true })) + 1
		if len(bins) == 0 || bins[len(bins)-1]["bin"] != bin {
			bins = append(bins, map[string]float64{"bin": bin, "threshold": point["threshold"], "recall": point["recall"]})
		}
	}
	return bins
}

func (rows weightedRows) computeSweep(r request) (points []map[string]float64) {
	var thresholds []float64
	for _, row := range rows.selectLabeled() {
		thresholds = append(thresholds, row.score)
	}
	if r.kind == query.Best && !r.has("rule") { // the search includes flagging no row
		thresholds = append(thresholds, math.Inf(1))
	} else if r.kind == query.Best {
		thresholds = append(thresholds, math.Inf(-1))
	}
	if r.has("thresholds") {
		thresholds, _ = core.ParseThresholds(r.options["thresholds"])
	}
	for _, threshold := range slices.Compact(slices.Sorted(slices.Values(thresholds))) {
		point := rows.computePoint(r, threshold)
		if map[string]bool{"": true, "fpr <= 0.25": point["fpr"] <= 0.25, "flagged <= 20": point["flagged"] <= 20}[r.options["subject_to"]] {
			points = append(points, point)
		}
	}
	return points
}

// computeBest returns only the objective, on which tied thresholds agree.
func (rows weightedRows) computeBest(r request) map[string]float64 {
	objective := "f1"
	switch {
	case r.has("maximize"):
		objective = r.options["maximize"]
	case r.has("minimize") || r.hasCosts():
		objective = "cost"
	case r.has("beta"):
		objective = "fbeta"
	}
	best := math.NaN()
	for _, point := range rows.computeSweep(r) {
		if value := point[objective]; math.IsNaN(best) || !math.IsNaN(value) && value > best == (objective != "cost") {
			best = value
		}
	}
	return map[string]float64{objective: best}
}

func (rows weightedRows) computeAUC(getScore func(prediction) float64) float64 {
	wins := rows.sum(func(positive prediction) float64 {
		return rows.sum(func(negative prediction) float64 {
			return float64(kernel.ToInt(positive.isPositive && !negative.isPositive)*(1+cmp.Compare(getScore(positive), getScore(negative)))) / 2
		})
	})
	return wins / rows.sum(prediction.getLabel) / rows.count(func(row prediction) bool { return !row.isPositive })
}

func (rows weightedRows) computeSummary() map[string]float64 {
	total := rows.count(func(prediction) bool { return true })
	precisionSum := rows.sum(func(row prediction) float64 {
		point := rows.computePoint(request{}, row.score)
		return row.getLabel() * point["tp"] / (point["tp"] + point["fp"])
	})
	return map[string]float64{
		"n":                 total,
		"roc_auc":           rows.computeAUC(func(row prediction) float64 { return row.score }),
		"average_precision": precisionSum / rows.count(func(row prediction) bool { return row.isPositive }),
		"brier":             rows.sum(func(row prediction) float64 { return math.Pow(row.score-row.getLabel(), 2) }) / total,
	}
}

func (rows weightedRows) computeConfusion(r request) (cells []map[string]float64) {
	if r.has("predicted") {
		r = request{options: map[string]string{"predicted": "guess"}}
	}
	point := rows.computePoint(r, 0.5)
	for index, name := range []string{"tn", "fp", "fn", "tp"} {
		if point[name] > 0 {
			cells = append(cells, map[string]float64{"actual": float64(index / 2), "predicted": float64(index % 2), "n": point[name]})
		}
	}
	return cells
}

func (rows weightedRows) computeCalibration(r request) (bins []map[string]float64) {
	binCount := r.getNumber("bins", 10)
	for bin := 1.0; bin <= binCount; bin++ {
		members := slices.DeleteFunc(slices.Clone(rows),
			func(row prediction) bool { return min(math.Floor(row.score*binCount)+1, binCount) != bin })
		if count := members.count(func(prediction) bool { return true }); count > 0 {
			rate := members.count(func(row prediction) bool { return row.isPositive }) / count
			bins = append(bins, map[string]float64{"bin_high": bin / binCount, "n": count, "observed_rate": rate})
		}
	}
	return bins
}

func (rows weightedRows) computeResult(r request, skippedCount float64) []map[string]float64 {
	switch r.kind {
	case query.Sweep:
		return rows.computeSweep(r)
	case query.Best:
		return []map[string]float64{rows.computeBest(r)}
	case query.Confusion:
		return rows.computeConfusion(r)
	case query.Calibration:
		return rows.computeCalibration(r)
	case query.Gains:
		return rows.computeGains(r)
	case query.Drift:
		return []map[string]float64{rows.computeDrift(r)}
	case query.Compare:
		rivalAUC := rows.computeAUC(func(row prediction) float64 { return row.rival })
		return []map[string]float64{{"roc_auc_a": rows.computeSummary()["roc_auc"], "roc_auc_b": rivalAUC, "skipped": skippedCount}}
	}
	summary := rows.computeSummary()
	summary["skipped"] = skippedCount
	return []map[string]float64{summary}
}

// computeReference returns the main columns of a request's result.
func computeReference(r request, rows []prediction) (result table) {
	groups := map[[2]string]weightedRows{}
	skippedCounts := map[[2]string]float64{}
	for _, row := range rows {
		var key [2]string
		copy(key[:], []string{row.group, fmt.Sprint(row.fold)}[:len(strings.FieldsFunc(r.options["by"], unicode.IsPunct))])
		row.amount = row.weight
		if !r.has("weight") {
			row.weight = 1
		}
		if r.has("predicted") {
			row.score = row.rival
		}
		switch {
		case r.has("filter") && row.fold == 1:
		case math.IsNaN(row.score):
			skippedCounts[key]++
		default:
			skippedCounts[key] += float64(kernel.ToInt(!row.isLabeled))
			groups[key] = append(groups[key], row)
		}
	}
	for key, members := range groups {
		for _, values := range members.computeResult(r, skippedCounts[key]) {
			cells := map[string]string{"g": key[0], "fold": key[1]}
			for name, value := range values {
				cells[name] = strings.TrimPrefix(fmt.Sprint(value), "NaN")
			}
			result = append(result, cells)
		}
	}
	return result
}
