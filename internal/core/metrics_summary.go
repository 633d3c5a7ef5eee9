package core

import "math"

// SummaryMetrics are the metrics over all thresholds.
var SummaryMetrics = Metrics{
	N, Skipped, Positives, Negatives, Prevalence, BaselineAccuracy, NullErrorRate,
	ROCAUC, ROCAUCLow, ROCAUCHigh, AveragePrecision, BestF1, BestF1Threshold,
	PRAUC, KS, LogLoss, Brier, PartialAUC, PartialAUCStandardized, Gini, D2Brier, D2LogLoss,
	RecallAtFPR, PrecisionAtRecall, RecallAtPrecision, PrecisionAtK, RecallAtK,
}

// accumulatorSet is a set of running sums. A summary keeps only those that its metrics use.
type accumulatorSet uint

const (
	accumulateROC accumulatorSet = 1 << iota
	accumulateVariance
	accumulatePrecision
	accumulateBestF1
	accumulateKS
	accumulateLogLoss
	accumulateBrier
	accumulatePartialAUC
	accumulateOperatingPoint

	// rankAccumulators do not depend on the order or the scores of consecutive negatives.
	rankAccumulators = accumulateROC | accumulatePrecision | accumulateBestF1 | accumulateKS | accumulatePartialAUC | accumulateVariance |
		accumulateOperatingPoint
)

const (
	noInterval     = "a class has fewer than 2 rows, or the rows have weights"
	notProbability = "a score lies outside [0, 1]"
)

// The metrics over all thresholds.
var (
	N = &Metric{
		Name:                "n",
		Description:         "The number of evaluated rows.",
		IsCount:             true,
		Formula:             "positives + negatives",
		computeAtThresholds: vectorizeFormula(func(tp, fp, tn, fn float64) float64 { return tp + fn + (fp + tn) }),
	}
	Skipped = &Metric{
		Name:           "skipped",
		Description:    "The number of rows skipped for a missing score, label or weight.",
		Better:         Lower,
		IsCount:        true,
		computeSummary: func(s *Summary) float64 { return float64(s.cursor.skipped) },
	}
	Positives = &Metric{
		Name:                "positives",
		IsDefault:           true,
		Description:         "The number of rows of the positive class.",
		IsCount:             true,
		Formula:             "tp + fn",
		computeAtThresholds: vectorizeFormula(func(tp, _, _, fn float64) float64 { return tp + fn }),
	}
	Negatives = &Metric{
		Name:                "negatives",
		IsDefault:           true,
		Description:         "The number of rows of the negative class.",
		IsCount:             true,
		Formula:             "tn + fp",
		computeAtThresholds: vectorizeFormula(func(_, fp, tn, _ float64) float64 { return tn + fp }),
	}
	Prevalence = &Metric{
		Name:                "prevalence",
		IsDefault:           true,
		Description:         "The fraction of rows that are positive.",
		Formula:             "positives / n",
		UndefinedWhen:       noRows,
		computeAtThresholds: (&ratio{{1, 0, 0, 1}, {1, 1, 1, 1}}).fillValues,
	}
	BaselineAccuracy = &Metric{
		Name:                "baseline_accuracy",
		IsDefault:           true,
		Description:         "The accuracy of always predicting the majority class.",
		Formula:             "max(positives, negatives) / n",
		UndefinedWhen:       noRows,
		Equivalent:          "DummyClassifier",
		computeAtThresholds: vectorizeFormula(func(tp, fp, tn, fn float64) float64 { return max(tp+fn, tn+fp) / (tp + fn + (fp + tn)) }),
	}
	NullErrorRate = &Metric{
		Name:                "null_error_rate",
		IsDefault:           true,
		Description:         "The error rate of always predicting the majority class.",
		Formula:             "1 − baseline_accuracy",
		UndefinedWhen:       noRows,
		computeAtThresholds: vectorizeFormula(func(tp, fp, tn, fn float64) float64 { return min(tp+fn, tn+fp) / (tp + fn + (fp + tn)) }),
	}

	ROCAUC = &Metric{
		Name:           "roc_auc",
		Synonyms:       []string{"auc", "auroc"},
		IsDefault:      true,
		Description:    "The area under the ROC curve.",
		Better:         Higher,
		Formula:        "P(a positive outscores a negative), a tie counting half",
		UndefinedWhen:  oneClass,
		Equivalent:     "roc_auc_score",
		accumulators:   accumulateROC,
		computeSummary: (*Summary).computeROCAUC,
	}
	ROCAUCLow = &Metric{
		Name:           "roc_auc_low",
		estimate:       ROCAUC,
		boundSign:      -1,
		Parameter:      "confidence",
		IsDefault:      true,
		Description:    "The lower bound of DeLong's confidence interval for roc_auc.",
		Better:         Higher,
		Formula:        "max(0, roc_auc − z × standard error)",
		UndefinedWhen:  noInterval,
		Equivalent:     "pROC::ci.auc",
		accumulators:   accumulateROC | accumulateVariance,
		computeSummary: func(s *Summary) float64 { return max(0, s.computeROCAUC()-s.computeROCMargin()) },
	}
	ROCAUCHigh = &Metric{
		Name:           "roc_auc_high",
		estimate:       ROCAUC,
		boundSign:      1,
		Parameter:      "confidence",
		IsDefault:      true,
		Description:    "The upper bound of DeLong's confidence interval for roc_auc.",
		Better:         Higher,
		Formula:        "min(1, roc_auc + z × standard error)",
		UndefinedWhen:  noInterval,
		Equivalent:     "pROC::ci.auc",
		accumulators:   accumulateROC | accumulateVariance,
		computeSummary: func(s *Summary) float64 { return min(1, s.computeROCAUC()+s.computeROCMargin()) },
	}
	AveragePrecision = &Metric{
		Name:           "average_precision",
		Synonyms:       []string{"ap", "auprc", "aucpr"},
		IsDefault:      true,
		Description:    "The area under the precision-recall curve, in steps.",
		Better:         Higher,
		Formula:        "Σ increase in recall × precision",
		UndefinedWhen:  noPositives,
		Equivalent:     "average_precision_score",
		accumulators:   accumulatePrecision,
		computeSummary: func(s *Summary) float64 { return min(1, s.Sums[sumPrecision].GetValue()/s.cursor.Positives) },
	}
	BestF1 = &Metric{
		Name:           "best_f1",
		IsDefault:      true,
		Description:    "The highest F1 at any threshold.",
		Better:         Higher,
		Formula:        "max f1",
		UndefinedWhen:  noRows,
		accumulators:   accumulateBestF1,
		computeSummary: func(s *Summary) float64 { return s.evaluateAtBestF1(F1) },
	}
	BestF1Threshold = &Metric{
		Name:           "best_f1_threshold",
		IsDefault:      true,
		Description:    "The highest threshold that gives best_f1.",
		UndefinedWhen:  noRows,
		accumulators:   accumulateBestF1,
		computeSummary: func(s *Summary) float64 { return s.evaluateAtBestF1(Threshold) },
	}
	PRAUC = &Metric{
		Name:          "pr_auc",
		Description:   "The area under the precision-recall curve, in trapezoids from (recall 0, precision 1).",
		Better:        Higher,
		Formula:       "Σ increase in recall × mean of adjacent precisions",
		UndefinedWhen: noPositives,
		Equivalent:    "yardstick::pr_auc",
		accumulators:  accumulatePrecision,
		computeSummary: func(s *Summary) float64 {
			return min(1, (s.Sums[sumPrecision].GetValue()+s.Sums[sumPrecisionAbove].GetValue())/2/s.cursor.Positives)
		},
	}
	KS = &Metric{
		Name:          "ks",
		Description:   "The Kolmogorov-Smirnov distance between the classes' scores.",
		Better:        Higher,
		Formula:       "max abs(recall − fpr)",
		UndefinedWhen: oneClass,
		Equivalent:    "ks.test",
		accumulators:  accumulateKS,
		computeSummary: func(s *Summary) float64 {
			if s.cursor.Positives == 0 || s.cursor.Negatives == 0 {
				return math.NaN()
			}
			return s.KSDistance
		},
	}
	LogLoss = &Metric{
		Name:           "log_loss",
		Synonyms:       []string{"logloss", "cross_entropy"},
		Description:    "Mean negative log-likelihood (binary cross-entropy). Scores are clipped at the machine epsilon of their type.",
		Better:         Lower,
		Formula:        "−mean(ln(score) for positives, ln(1 − score) for negatives)",
		UndefinedWhen:  notProbability,
		Equivalent:     "log_loss",
		accumulators:   accumulateLogLoss,
		computeSummary: func(s *Summary) float64 { return s.computeMeanLoss(sumLogLoss) },
	}
	Brier = &Metric{
		Name:           "brier",
		Synonyms:       []string{"brier_score"},
		Description:    "The mean squared error of the scores as probabilities.",
		Better:         Lower,
		Formula:        "mean((score − label)²)",
		UndefinedWhen:  notProbability,
		Equivalent:     "brier_score_loss",
		accumulators:   accumulateBrier,
		computeSummary: func(s *Summary) float64 { return s.computeMeanLoss(sumBrier) },
	}
	Gini = &Metric{
		Name:           "gini",
		Description:    "The Gini coefficient, or Somers' D.",
		Better:         Higher,
		Formula:        "2 × roc_auc − 1",
		UndefinedWhen:  oneClass,
		accumulators:   accumulateROC,
		computeSummary: func(s *Summary) float64 { return 2*s.computeROCAUC() - 1 },
	}
	D2Brier = &Metric{
		Name:           "d2_brier",
		Description:    "The Brier skill score: the fraction of the Brier score of predicting the prevalence that the model removes.",
		Better:         Higher,
		Formula:        "1 − brier / (prevalence × (1 − prevalence))",
		UndefinedWhen:  notProbability + ", or " + oneClass,
		Equivalent:     "d2_brier_score",
		accumulators:   accumulateBrier,
		computeSummary: func(s *Summary) float64 { return s.computeSkill(sumBrier, func(p, q float64) float64 { return p * q }) },
	}
	D2LogLoss = &Metric{
		Name:          "d2_log_loss",
		Description:   "The fraction of the log loss of predicting the prevalence that the model removes (McFadden's R²).",
		Better:        Higher,
		Formula:       "1 − log_loss / entropy of the labels",
		UndefinedWhen: notProbability + ", or " + oneClass,
		Equivalent:    "d2_log_loss_score",
		accumulators:  accumulateLogLoss,
		computeSummary: func(s *Summary) float64 {
			return s.computeSkill(sumLogLoss, func(p, q float64) float64 { return -p*math.Log(p) - q*math.Log(q) })
		},
	}
	PartialAUC = &Metric{
		Name:           "partial_auc",
		Parameter:      "max_fpr",
		Description:    "The area under the ROC curve up to the false positive rate max_fpr.",
		Better:         Higher,
		Formula:        "∫ recall over fpr from 0 to max_fpr",
		UndefinedWhen:  oneClass,
		Equivalent:     "pROC::auc(partial.auc = ...)",
		accumulators:   accumulatePartialAUC,
		computeSummary: (*Summary).computePartialAUC,
	}
	PartialAUCStandardized = &Metric{
		Name:          "partial_auc_standardized",
		Parameter:     "max_fpr",
		Description:   "The partial AUC rescaled so that chance is 0.5 and the maximum is 1 (McClish).",
		Better:        Higher,
		Formula:       "(1 + (partial_auc − m²/2) / (m − m²/2)) / 2, for m = max_fpr",
		UndefinedWhen: oneClass,
		Equivalent:    "roc_auc_score(max_fpr=...)",
		accumulators:  accumulatePartialAUC,
		computeSummary: func(s *Summary) float64 {
			m := s.cursor.params.MaxFPR
			return (1 + (s.computePartialAUC()-m*m/2)/(m-m*m/2)) / 2
		},
	}
)
