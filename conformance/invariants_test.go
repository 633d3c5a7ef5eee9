package conformance

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// assertInvariants checks the columns that depend on random numbers.
func assertInvariants(t *testing.T, r request, result table) {
	t.Helper()
	for _, cells := range result.rows {
		v := values{}
		for name, cell := range cells {
			v[name] = parseNumber(cell)
		}
		require := func(isSatisfied bool, invariant string) {
			t.Helper()
			if !isSatisfied {
				t.Errorf("%v\nviolates the invariant %q in %v", r, invariant, cells)
			}
		}
		if r.kind == "summary" && r.options.has("bootstrap") {
			checkSummaryBounds(v, r.options, require)
		}
		if r.kind == "best" && r.options.has("bootstrap") && !math.IsNaN(v["threshold"]) {
			checkBestBounds(v, r.options, require)
		}
		if r.kind == "best" && r.options.has("folds") && !math.IsNaN(v["threshold"]) {
			checkRandomFolds(v, r.options, require)
		}
	}
}

type requireFunc func(isSatisfied bool, invariant string)

// largeGroupSize is the row count from which no replicate or training set is expected to be degenerate.
const largeGroupSize = 40

func checkSummaryBounds(v values, o options, require requireFunc) {
	for metric, estimate := range v {
		if !isResampled(metric) {
			continue
		}
		low := v[metric+"_low"]
		high := v[metric+"_high"]
		require(low <= high || math.IsNaN(low) && math.IsNaN(high), metric+" has ordered bounds or none")
		if v["n"] < largeGroupSize || math.IsNaN(estimate) {
			continue
		}
		require(!math.IsNaN(low), metric+" has bounds in a large group")
		if slices.Contains([]string{"prevalence", "roc_auc", "gini", "brier", "log_loss"}, metric) {
			require(low <= estimate && estimate <= high, metric+" is unbiased, and so lies within its bounds")
		}
		if metric == "prevalence" && estimate > 0 && estimate < 1 {
			widthRatio := (high - low) / (2 * computeZ(o) * math.Sqrt(estimate*(1-estimate)/v["n"]))
			require(widthRatio > 0.6 && widthRatio < 1.5, "the interval of prevalence is about as wide as the normal approximation's")
		}
	}
}

func checkBestBounds(v values, o options, require requireFunc) {
	share := v["feasible_share"]
	feasibleCount := share * o.getNumber("bootstrap", 0)
	require(share >= 0 && share <= 1 && isNearlyEqual(feasibleCount, math.Round(feasibleCount)), "feasible_share is a share of the replicates")
	if !o.has("subject_to", "thresholds") && min(v["tp"]+v["fn"], v["tn"]+v["fp"]) >= largeGroupSize/2 {
		require(share == 1, "every replicate is feasible without a condition")
	}
	objective, _ := getObjective(o)
	for _, metric := range []string{"threshold", objective} {
		if share < o.getNumber("confidence", 0.95) {
			require(math.IsNaN(v[metric+"_low"]) && math.IsNaN(v[metric+"_high"]), metric+" has no bounds if feasible_share < confidence")
		} else {
			require(v[metric+"_low"] <= v[metric+"_high"], metric+" has ordered bounds if feasible_share >= confidence")
		}
	}
}

func checkRandomFolds(v values, o options, require requireFunc) {
	heldOut := tally{tp: v["held_out_tp"], fp: v["held_out_fp"], tn: v["held_out_tn"], fn: v["held_out_fn"]}
	if math.IsNaN(heldOut.tp) {
		isDegenerate := min(v["tp"]+v["fn"], v["tn"]+v["fp"]) < largeGroupSize/4
		require(isDegenerate || o.has("subject_to", "thresholds"), "every training set has a threshold without a condition")
		return
	}
	require(heldOut.tp+heldOut.fn == v["tp"]+v["fn"], "each positive is held out once")
	require(heldOut.tn+heldOut.fp == v["tn"]+v["fp"], "each negative is held out once")
	spread := v["threshold_max"] - v["threshold_min"]
	require(v["threshold_min"] <= v["threshold_max"], "threshold_min <= threshold_max")
	if !math.IsInf(spread, 0) && !math.IsNaN(spread) {
		require(v["threshold_sd"] <= spread && v["threshold_sd"] >= spread/o.getNumber("folds", 0), "threshold_sd fits the range")
	}
	heldOut.cost = o.getNumber("cost_fp", 1)*heldOut.fp + o.getNumber("cost_fn", 1)*heldOut.fn +
		o.getNumber("cost_tp", 0)*heldOut.tp + o.getNumber("cost_tn", 0)*heldOut.tn
	for metric, expected := range heldOut.computeMetrics(math.NaN(), o) {
		// The alerts include unlabeled rows, which the matrix lacks.
		if actual, isPresent := v["held_out_"+metric]; isPresent && !strings.HasPrefix(metric, "flagged") {
			require(isEqualCell(metric, formatNumber(actual), formatNumber(expected), sumTolerance), metric+" follows from the held-out matrix")
		}
	}
}
