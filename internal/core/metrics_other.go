package core

import "math"

// ClassMetrics average over the classes, where there is one score column for each.
var ClassMetrics = Metrics{ROCAUCMacro, ROCAUCWeighted, LogLossMulticlass, BrierMulticlass}

// The averages over classes.
var (
	ROCAUCMacro = &Metric{
		Name:          "roc_auc_macro",
		IsDefault:     true,
		Description:   "The mean of the classes' one-vs-rest AUCs.",
		Better:        Higher,
		Formula:       "mean(roc_auc)",
		UndefinedWhen: oneClass,
		Equivalent:    "roc_auc_score(multi_class='ovr')",
	}
	ROCAUCWeighted = &Metric{
		Name:          "roc_auc_weighted",
		IsDefault:     true,
		Description:   "The mean of the classes' one-vs-rest AUCs, weighted by support.",
		Better:        Higher,
		Formula:       "Σ positives × roc_auc / Σ positives",
		UndefinedWhen: "all rows are of one class",
		Equivalent:    "roc_auc_score(multi_class='ovr', average='weighted')",
	}
	LogLossMulticlass = &Metric{
		Name:          "log_loss_multiclass",
		IsDefault:     true,
		Description:   "The multiclass log loss (categorical cross-entropy). Scores are not normalized.",
		Better:        Lower,
		Formula:       "−mean(ln(score of the true class))",
		UndefinedWhen: notProbability + ", or a label has no score column",
		Equivalent:    "log_loss",
	}
	BrierMulticlass = &Metric{
		Name:          "brier_multiclass",
		IsDefault:     true,
		Description:   "The multiclass Brier score, from 0 to 2.",
		Better:        Lower,
		Formula:       "Σ brier",
		UndefinedWhen: notProbability,
		Equivalent:    "brier_score_loss(scale_by_half=False)",
	}
)

// GetClassSource returns the metric that each class's summary needs for one of [ClassMetrics], or else m itself.
func (m *Metric) GetClassSource() *Metric {
	switch m {
	case ROCAUCMacro, ROCAUCWeighted:
		return ROCAUC
	case LogLossMulticlass:
		return LogLoss
	case BrierMulticlass:
		return Brier
	}
	return m
}

// CombineClasses returns one of [ClassMetrics], given each class's summary.
func CombineClasses(m *Metric, summaries []*Summary) float64 {
	var values, supports []float64
	var total, support float64
	for _, s := range summaries {
		value := s.Value(m.GetClassSource())
		if m == LogLossMulticlass {
			value = s.computeMeanLoss(sumPositiveLogLoss)
		}
		values = append(values, value)
		supports = append(supports, s.cursor.Positives)
		total += value
		support += s.cursor.Positives
	}
	macro, weighted := AverageClasses(values, supports)
	switch {
	case m == ROCAUCMacro:
		return macro
	case m == ROCAUCWeighted:
		return weighted
	case m == LogLossMulticlass && isClearlyBelow(support/summaries[0].Value(N), 1):
		return math.NaN()
	}
	return total
}

// AverageClasses returns the macro average of the classes' values, and their support-weighted average.
// The second excludes classes without support.
func AverageClasses(values, supports []float64) (macro, weighted float64) {
	total := 0.0
	for i, value := range values {
		macro += value
		if supports[i] > 0 {
			weighted += supports[i] * value
			total += supports[i]
		}
	}
	return macro / float64(len(values)), weighted / total
}

// ComparisonMetrics are the columns of [AUCComparison.ListValues].
var ComparisonMetrics = Metrics{
	N,
	Skipped,
	{Name: "roc_auc_a", Description: "The first score's ROC AUC, on the rows that have both scores.", Better: Higher, UndefinedWhen: oneClass},
	{Name: "roc_auc_b", Description: "The second score's ROC AUC, on the same rows.", UndefinedWhen: oneClass},
	{
		Name:          "roc_auc_diff",
		Description:   "The first score's ROC AUC minus the second's.",
		Better:        Higher,
		Formula:       "roc_auc_a − roc_auc_b",
		UndefinedWhen: oneClass,
	},
	{
		Name:          "roc_auc_diff_low",
		Description:   "The lower bound of DeLong's paired confidence interval.",
		Better:        Higher,
		Formula:       "max(−1, roc_auc_diff − z × standard error)",
		UndefinedWhen: noInterval,
		Equivalent:    "pROC::roc.test",
	},
	{
		Name:          "roc_auc_diff_high",
		Description:   "The upper bound of DeLong's paired confidence interval.",
		Better:        Higher,
		Formula:       "min(1, roc_auc_diff + z × standard error)",
		UndefinedWhen: noInterval,
		Equivalent:    "pROC::roc.test",
	},
	{
		Name:          "p_value",
		Description:   "The two-sided p-value of DeLong's paired test.",
		Formula:       "2Φ(−abs(roc_auc_diff) / standard error)",
		UndefinedWhen: noInterval,
		Equivalent:    "pROC::roc.test",
	},
}

// ListValues returns the values of [ComparisonMetrics].
func (c AUCComparison) ListValues(skipped int64) []float64 {
	return []float64{c.Positives + c.Negatives, float64(skipped), c.AUC, c.RivalAUC, c.Difference, c.Low, c.High, c.PValue}
}

// ECE is the expected calibration error.
var ECE = &Metric{
	Name:          "ece",
	Description:   "The expected calibration error of the group, repeated on each row.",
	Better:        Lower,
	Formula:       "Σ n × abs(mean_score − observed_rate) / Σ n",
	UndefinedWhen: noRows,
}

// ReliabilityMetrics are the columns of [ReliabilityBin.ListValues].
var ReliabilityMetrics = Metrics{
	{Name: "bin_low", Description: "The lower edge. A uniform bin includes it."},
	{Name: "bin_high", Description: "The upper edge. A quantile bin includes it, and so does the last uniform bin."},
	N, Positives, meanScore, observedRate, ECE,
}

const calibrationEquivalent = "calibration_curve, whose uniform bins include the upper edge instead"

var (
	meanScore = &Metric{
		Name:          "mean_score",
		Description:   "The mean score in the bin.",
		UndefinedWhen: noRows,
		Equivalent:    calibrationEquivalent,
	}
	observedRate = &Metric{
		Name:          "observed_rate",
		Description:   "The fraction of the bin's rows that are positive.",
		Formula:       "positives / n",
		UndefinedWhen: noRows,
		Equivalent:    calibrationEquivalent,
	}
)

// ListValues returns the values of [ReliabilityMetrics].
func (b ReliabilityBin) ListValues(expectedError float64) []float64 {
	return []float64{b.Low, b.High, b.Positives + b.Negatives, b.Positives, b.MeanScore, b.ObservedRate, expectedError}
}
