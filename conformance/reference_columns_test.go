package conformance

import (
	"slices"
	"strings"
)

var (
	matrixCells      = strings.Fields("tp fp tn fn")
	thresholdMetrics = strings.Fields(`threshold tp fp tn fn accuracy precision recall f1 specificity fpr fnr npv f1_negative f1_macro
		f1_weighted balanced_accuracy mcc kappa youden lift flagged flagged_rate fbeta cost baseline_accuracy precision_low precision_high
		recall_low recall_high specificity_low specificity_high accuracy_low accuracy_high net_benefit lr_positive lr_negative`)
	summaryMetrics = strings.Fields(`n skipped positives negatives prevalence baseline_accuracy null_error_rate roc_auc roc_auc_low
		roc_auc_high average_precision best_f1 best_f1_threshold pr_auc ks log_loss brier partial_auc partial_auc_standardized gini d2_brier
		d2_log_loss recall_at_fpr(0.25) precision_at_recall(0.75) recall_at_precision(0.5) precision_at_k(9) recall_at_k(30)`)
	wholeMatrixMetrics = strings.Fields("accuracy balanced_accuracy f1_macro f1_weighted mcc kappa")
)

// listClassAverages returns the summary metrics that need several classes.
func listClassAverages(o options) []string {
	switch {
	case o.isMulticlass():
		return strings.Fields("roc_auc_macro roc_auc_weighted log_loss_multiclass brier_multiclass")
	case len(o.getList("label")) > 1:
		return strings.Fields("roc_auc_macro roc_auc_weighted")
	}
	return nil
}

func listSelectableMetrics(kind string, o options) []string {
	switch {
	case kind == "sweep" || kind == "best":
		return slices.Clone(thresholdMetrics)
	case kind == "summary":
		return slices.Concat(summaryMetrics, listClassAverages(o))
	case kind == "confusion" && o.has("per_class"):
		return exclude(exclude(thresholdMetrics, wholeMatrixMetrics...), "threshold", "net_benefit")
	case kind == "confusion":
		return slices.Clone(wholeMatrixMetrics)
	}
	return nil
}

func (r request) listKeyColumns() []string {
	o := r.options
	columns := o.getList("by")
	if o.has("models") {
		columns = append(columns, "model")
	} else if o.has("per_class") || o.hasSeveralScores() && (r.kind != "confusion" || !o.isMulticlass()) {
		columns = append(columns, "class")
	}
	if r.kind == "confusion" && !o.has("per_class", "metrics") {
		columns = append(columns, "actual", "predicted")
	}
	return columns
}

func listMetricColumns(kind string, o options) []string {
	switch {
	case kind == "sweep":
		return union(listThrough(thresholdMetrics, "fn"), o.getList("metrics", listThrough(thresholdMetrics, "f1")...))
	case kind == "best":
		return listBestColumns(o)
	case kind == "summary":
		defaults := slices.Concat(listThrough(summaryMetrics, "best_f1_threshold"), listClassAverages(o))
		columns := union([]string{"n", "skipped"}, o.getList("metrics", defaults...))
		return insertBounds(columns, selectWhere(columns, isResampled), o)
	case kind == "confusion" && o.has("per_class"):
		return union(matrixCells, o.getList("metrics", "positives", "precision", "recall", "f1"))
	case kind == "confusion":
		return union([]string{"n"}, o.getList("metrics"))
	case kind == "drift" && o.has("threshold"):
		return strings.Fields("n reference_n psi ks_drift flagged_rate reference_flagged_rate")
	}
	return strings.Fields(map[string]string{
		"drift":       "n reference_n psi ks_drift",
		"compare":     "n skipped roc_auc_a roc_auc_b roc_auc_diff roc_auc_diff_low roc_auc_diff_high p_value",
		"calibration": "bin_low bin_high n positives mean_score observed_rate ece",
		"gains":       "bin threshold n positives mean_score observed_rate recall precision lift",
		"roc_curve":   "threshold tp fp tn fn fpr recall",
		"pr_curve":    "threshold tp fp tn fn recall precision",
	}[kind])
}

// isResampled reports whether the bootstrap gives a summary metric an interval.
func isResampled(metric string) bool {
	unresampled := slices.Concat(listThrough(summaryMetrics, "negatives"), []string{"roc_auc_low", "roc_auc_high"})
	return slices.Contains(summaryMetrics, metric) && !slices.Contains(unresampled, metric)
}

func listBestColumns(o options) []string {
	objective, _ := getObjective(o)
	conditionMetrics := selectWhere(strings.Fields(o["subject_to"]), func(word string) bool { return slices.Contains(thresholdMetrics, word) })
	metrics := union(listMetricColumns("sweep", o), []string{objective}, conditionMetrics)
	columns := metrics
	if o.has("bootstrap") {
		metrics = exclude(metrics, objective+"_low", objective+"_high")
		columns = append(insertBounds(metrics, []string{"threshold", objective}, o), "feasible_share")
	}
	if o.has("folds", "fold_by") {
		for _, metric := range exclude(metrics, "threshold") {
			columns = append(columns, "held_out_"+metric)
		}
		columns = append(columns, "threshold_min", "threshold_max", "threshold_sd")
	}
	return columns
}

// insertBounds puts the bootstrap bounds after each of the resampled columns. They replace other intervals of the same name.
func insertBounds(columns, resampled []string, o options) (result []string) {
	if !o.has("bootstrap") {
		return columns
	}
	for _, name := range resampled {
		columns = exclude(columns, name+"_low", name+"_high")
	}
	for _, name := range columns {
		result = append(result, name)
		if slices.Contains(resampled, name) {
			result = append(result, name+"_low", name+"_high")
		}
	}
	return result
}

func listThrough(names []string, last string) []string {
	return slices.Clone(names[:slices.Index(names, last)+1])
}

func exclude(names []string, excluded ...string) []string {
	return selectWhere(names, func(name string) bool { return !slices.Contains(excluded, name) })
}

// union keeps the first occurrence of each name.
func union(lists ...[]string) (names []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
