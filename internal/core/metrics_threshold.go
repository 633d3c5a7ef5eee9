package core

import (
	"math"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// ThresholdMetrics are the metrics at one threshold.
var ThresholdMetrics = Metrics{
	Threshold, TP, FP, TN, FN, Accuracy, Precision, Recall, F1,
	Specificity, FPR, FNR, NPV, F1Negative, F1Macro, F1Weighted, BalancedAccuracy,
	MCC, Kappa, Youden, Lift, Flagged, FlaggedRate, FBeta, Cost, BaselineAccuracy,
	PrecisionLow, PrecisionHigh, RecallLow, RecallHigh, SpecificityLow, SpecificityHigh, AccuracyLow, AccuracyHigh,
	NetBenefit, LRPositive, LRNegative,
}

// PointMetrics are the metrics of a [Point]: the threshold metrics and the class sizes.
var PointMetrics = ThresholdMetrics.Union(N, Positives, Negatives, Prevalence, NullErrorRate)

const (
	noRows           = "there are no rows"
	noPositives      = "there are no positives"
	noNegatives      = "there are no negatives"
	oneClass         = "a class has no rows"
	unknownUnlabeled = "a version 1 counts file has skipped rows"
)

// The metrics at a threshold.
var (
	Threshold = &Metric{
		Name:                "threshold",
		Description:         "The decision threshold.",
		computeAtThresholds: func(c *Curve, out []float64) { copy(out, c.Thresholds) },
	}
	TP = &Metric{
		Name:                "tp",
		Description:         "True positives: flagged and positive.",
		Better:              Higher,
		IsCount:             true,
		computeAtThresholds: func(c *Curve, out []float64) { copy(out, c.TP) },
	}
	FP = &Metric{
		Name:                "fp",
		Description:         "False positives: flagged but negative.",
		Better:              Lower,
		IsCount:             true,
		computeAtThresholds: func(c *Curve, out []float64) { copy(out, c.FP) },
	}
	TN = &Metric{
		Name:                "tn",
		Description:         "True negatives: not flagged and negative.",
		Better:              Higher,
		IsCount:             true,
		computeAtThresholds: func(c *Curve, out []float64) { copy(out, c.TN) },
	}
	FN = &Metric{
		Name:                "fn",
		Description:         "False negatives: not flagged but positive.",
		Better:              Lower,
		IsCount:             true,
		computeAtThresholds: func(c *Curve, out []float64) { copy(out, c.FN) },
	}

	Accuracy = &Metric{
		Name:                "accuracy",
		Synonyms:            []string{"acc"},
		IsDefault:           true,
		Description:         "The fraction of rows classified correctly.",
		Better:              Higher,
		Formula:             "(tp + tn) / n",
		UndefinedWhen:       noRows,
		Equivalent:          "accuracy_score",
		computeAtThresholds: accuracyRatio.fillValues,
	}
	Precision = &Metric{
		Name:                "precision",
		Synonyms:            []string{"ppv"},
		IsDefault:           true,
		Description:         "The fraction of flagged rows that are positive: the positive predictive value (PPV).",
		Better:              Higher,
		Formula:             "tp / (tp + fp)",
		UndefinedWhen:       "nothing is flagged",
		Equivalent:          "precision_score",
		computeAtThresholds: precisionRatio.fillValues,
	}
	Recall = &Metric{
		Name:                "recall",
		Synonyms:            []string{"tpr", "sensitivity", "sens"},
		IsDefault:           true,
		Description:         "The fraction of positives that are flagged: sensitivity, the true positive rate.",
		Better:              Higher,
		Formula:             "tp / (tp + fn)",
		UndefinedWhen:       noPositives,
		Equivalent:          "recall_score",
		computeAtThresholds: recallRatio.fillValues,
	}
	F1 = &Metric{
		Name:                "f1",
		Synonyms:            []string{"f1_score", "f_meas", "dice"},
		IsDefault:           true,
		Description:         "The harmonic mean of precision and recall.",
		Better:              Higher,
		Formula:             "2tp / (2tp + fp + fn)",
		UndefinedWhen:       "tp, fp and fn are 0",
		Equivalent:          "f1_score",
		computeAtThresholds: (&ratio{{2, 0, 0, 0}, {2, 1, 0, 1}}).fillValues,
	}
	Specificity = &Metric{
		Name:                "specificity",
		Synonyms:            []string{"tnr", "spec"},
		Description:         "The fraction of negatives that are not flagged: the true negative rate.",
		Better:              Higher,
		Formula:             "tn / (tn + fp)",
		UndefinedWhen:       noNegatives,
		Equivalent:          "yardstick::spec",
		computeAtThresholds: specificityRatio.fillValues,
	}
	FPR = &Metric{
		Name:                "fpr",
		Synonyms:            []string{"fall_out"},
		Description:         "The false positive rate.",
		Better:              Lower,
		Formula:             "fp / (fp + tn)",
		UndefinedWhen:       noNegatives,
		Equivalent:          "roc_curve",
		computeAtThresholds: (&ratio{{0, 1, 0, 0}, {0, 1, 1, 0}}).fillValues,
	}
	FNR = &Metric{
		Name:                "fnr",
		Synonyms:            []string{"miss_rate"},
		Description:         "The false negative rate.",
		Better:              Lower,
		Formula:             "fn / (fn + tp)",
		UndefinedWhen:       noPositives,
		Equivalent:          "det_curve",
		computeAtThresholds: (&ratio{{0, 0, 0, 1}, {1, 0, 0, 1}}).fillValues,
	}
	NPV = &Metric{
		Name:                "npv",
		Description:         "The negative predictive value: the negative class's precision.",
		Better:              Higher,
		Formula:             "tn / (tn + fn)",
		UndefinedWhen:       "everything is flagged",
		Equivalent:          "yardstick::npv",
		computeAtThresholds: func(c *Curve, out []float64) { Precision.computeAtThresholds(c.SwapClasses(), out) },
	}
	F1Negative = &Metric{
		Name:                "f1_negative",
		Description:         "The negative class's F1.",
		Better:              Higher,
		Formula:             "2tn / (2tn + fp + fn)",
		UndefinedWhen:       "tn, fp and fn are 0",
		Equivalent:          "f1_score(pos_label=0)",
		computeAtThresholds: func(c *Curve, out []float64) { F1.computeAtThresholds(c.SwapClasses(), out) },
	}
	F1Macro = &Metric{
		Name:                "f1_macro",
		Description:         "The mean of both classes' F1.",
		Better:              Higher,
		Formula:             "(f1 + f1_negative) / 2",
		UndefinedWhen:       "f1 or f1_negative is NULL",
		Equivalent:          "f1_score(average='macro')",
		computeAtThresholds: newMeanFormula(F1, F1Negative),
	}
	F1Weighted = &Metric{
		Name:                "f1_weighted",
		Description:         "The mean of both classes' F1, weighted by support.",
		Better:              Higher,
		Formula:             "(positives × f1 + negatives × f1_negative) / n",
		UndefinedWhen:       noRows,
		Equivalent:          "f1_score(average='weighted')",
		computeAtThresholds: computeWeightedF1,
	}
	BalancedAccuracy = &Metric{
		Name:                "balanced_accuracy",
		Description:         "The mean of both classes' recall.",
		Better:              Higher,
		Formula:             "(recall + specificity) / 2",
		UndefinedWhen:       oneClass,
		Equivalent:          "balanced_accuracy_score",
		computeAtThresholds: newMeanFormula(Recall, Specificity),
	}
	MCC = &Metric{
		Name:          "mcc",
		Description:   "Matthews' correlation coefficient, from -1 to 1.",
		Better:        Higher,
		Formula:       "(tp × tn − fp × fn) / √((tp + fp)(tp + fn)(tn + fp)(tn + fn))",
		UndefinedWhen: "a factor under the root is 0",
		Equivalent:    "matthews_corrcoef",
		computeAtThresholds: newAgreementFormula(func(tp, fp, tn, fn float64) float64 {
			return math.Sqrt((tp + fp) * (tn + fn) * ((tp + fn) * (tn + fp)))
		}),
	}
	Kappa = &Metric{
		Name:                "kappa",
		Description:         "Cohen's kappa: agreement beyond chance.",
		Better:              Higher,
		Formula:             "2(tp × tn − fp × fn) / ((tp + fp)(fp + tn) + (tp + fn)(fn + tn))",
		UndefinedWhen:       "every row is a tp, or every row a tn",
		Equivalent:          "cohen_kappa_score",
		computeAtThresholds: newAgreementFormula(func(tp, fp, tn, fn float64) float64 { return ((tp+fp)*(fp+tn) + (tp+fn)*(fn+tn)) / 2 }),
	}
	Youden = &Metric{
		Name:                "youden",
		Synonyms:            []string{"j_index", "informedness"},
		Description:         "Youden's J: the height above the ROC curve's diagonal.",
		Better:              Higher,
		Formula:             "recall − fpr",
		UndefinedWhen:       oneClass,
		Equivalent:          "yardstick::j_index",
		computeAtThresholds: newAgreementFormula(func(tp, fp, tn, fn float64) float64 { return (tp + fn) * (tn + fp) }),
	}
	Lift = &Metric{
		Name:                "lift",
		Description:         "Precision relative to the prevalence.",
		Better:              Higher,
		Formula:             "precision / prevalence",
		UndefinedWhen:       "nothing is flagged, or " + noPositives,
		Equivalent:          "yardstick::lift_curve",
		computeAtThresholds: vectorizeFormula(func(tp, fp, tn, fn float64) float64 { return tp / (tp + fp) / ((tp + fn) / (tp + fp + tn + fn)) }),
	}
	Flagged = &Metric{
		Name:                "flagged",
		Description:         "The number of rows that are flagged, with or without a label: the alert volume.",
		IsCount:             true,
		Formula:             "tp + fp + flagged unlabeled rows",
		UndefinedWhen:       unknownUnlabeled,
		computeAtThresholds: func(c *Curve, out []float64) { countFlagged(c, out) },
	}
	FlaggedRate = &Metric{
		Name:                "flagged_rate",
		Description:         "The fraction of scored rows that are flagged, with or without a label: the alert rate.",
		Formula:             "flagged / (n + unlabeled rows)",
		UndefinedWhen:       noRows + ", or " + unknownUnlabeled,
		Equivalent:          "yardstick::detection_prevalence",
		computeAtThresholds: computeFlaggedRate,
	}
	FBeta = &Metric{
		Name:          "fbeta",
		Synonyms:      []string{"f2"},
		Description:   "The F-beta score, which weights recall beta times as much as precision.",
		Better:        Higher,
		Formula:       "(1 + β²)tp / ((1 + β²)tp + β²fn + fp)",
		UndefinedWhen: "tp, fp and fn are 0",
		Equivalent:    "fbeta_score",
		computeAtThresholds: func(c *Curve, out []float64) {
			square := c.params.Beta * c.params.Beta
			(&ratio{{1 + square, 0, 0, 0}, {1 + square, 1, 0, square}}).fillValues(c, out)
		},
	}
	Cost = &Metric{
		Name:                "cost",
		IsCost:              true,
		Description:         "The total cost of the decisions. Each cost is a number or a column.",
		Better:              Lower,
		Formula:             "cost_fp × fp + cost_fn × fn + cost_tp × tp + cost_tn × tn",
		computeAtThresholds: computeCost,
	}
	NetBenefit = &Metric{
		Name:          "net_benefit",
		Description:   "The net benefit of decision curve analysis, at the threshold t.",
		Better:        Higher,
		Formula:       "tp / n − fp / n × t / (1 − t)",
		UndefinedWhen: "the threshold lies outside [0, 1)",
		Equivalent:    "dcurves::dca",
		computeAtThresholds: func(c *Curve, out []float64) {
			for i, threshold := range c.Thresholds {
				out[i] = math.NaN()
				if threshold >= 0 && threshold < 1 {
					out[i] = (c.TP[i] - c.FP[i]*threshold/(1-threshold)) / (c.TP[i] + c.FP[i] + c.TN[i] + c.FN[i])
				}
			}
		},
	}
	LRPositive = &Metric{
		Name:                "lr_positive",
		Description:         "The positive likelihood ratio. It is infinite if only positives are flagged.",
		Better:              Higher,
		Formula:             "recall / fpr",
		UndefinedWhen:       "nothing is flagged, or " + oneClass,
		Equivalent:          "class_likelihood_ratios",
		computeAtThresholds: vectorizeFormula(func(tp, fp, tn, fn float64) float64 { return tp / (tp + fn) / (fp / (fp + tn)) }),
	}
	LRNegative = &Metric{
		Name:                "lr_negative",
		Description:         "The negative likelihood ratio.",
		Better:              Lower,
		Formula:             "fnr / specificity",
		UndefinedWhen:       "everything is flagged, or " + oneClass,
		Equivalent:          "class_likelihood_ratios",
		computeAtThresholds: vectorizeFormula(func(tp, fp, tn, fn float64) float64 { return fn / (tp + fn) / (tn / (fp + tn)) }),
	}

	PrecisionLow, PrecisionHigh     = newWilsonBounds(Precision, precisionRatio)
	RecallLow, RecallHigh           = newWilsonBounds(Recall, recallRatio)
	SpecificityLow, SpecificityHigh = newWilsonBounds(Specificity, specificityRatio)
	AccuracyLow, AccuracyHigh       = newWilsonBounds(Accuracy, accuracyRatio)
)

// ratio holds the coefficients of tp, fp, tn and fn in a numerator and a denominator.
type ratio [2][4]float64

var (
	accuracyRatio    = &ratio{{1, 0, 1, 0}, {1, 1, 1, 1}}
	precisionRatio   = &ratio{{1, 0, 0, 0}, {1, 1, 0, 0}}
	recallRatio      = &ratio{{1, 0, 0, 0}, {1, 0, 0, 1}}
	specificityRatio = &ratio{{0, 0, 1, 0}, {0, 1, 1, 0}}
)

func (r *ratio) fillValues(c *Curve, out []float64) {
	kernel.ComputeRatios(out, c.TP, c.FP, c.TN, c.FN, (*[2][4]float64)(r))
}

type formula func(tp, fp, tn, fn float64) float64

// vectorizeFormula is small enough to inline, and the formula with it, so the loop makes no call.
func vectorizeFormula(f formula) func(*Curve, []float64) {
	return func(c *Curve, out []float64) {
		for i := range out {
			out[i] = f(c.TP[i], c.FP[i], c.TN[i], c.FN[i])
		}
	}
}

// newAgreementFormula divides tp·tn − fp·fn by denominator. In this form a model no better than
// chance evaluates to exactly 0, which a relative tolerance could not distinguish from rounding.
func newAgreementFormula(denominator formula) func(*Curve, []float64) {
	return func(c *Curve, out []float64) {
		for i := range out {
			scale := 1.0
			if n := c.TP[i] + c.FP[i] + c.TN[i] + c.FN[i]; n > 1e30 || n < 1e-30 {
				scale = getUnitScale(n)
			}
			tp := c.TP[i] * scale
			fp := c.FP[i] * scale
			tn := c.TN[i] * scale
			fn := c.FN[i] * scale
			correct := float64(tp * tn)
			incorrect := float64(fp * fn)
			if math.Abs(correct-incorrect) <= 2e-15*correct {
				correct = incorrect
			}
			out[i] = (correct - incorrect) / denominator(tp, fp, tn, fn)
		}
	}
}

func newMeanFormula(a, b *Metric) func(*Curve, []float64) {
	return func(c *Curve, out []float64) {
		a.computeAtThresholds(c, out)
		for i, other := range c.Values(b) {
			out[i] = (out[i] + other) / 2
		}
	}
}

func computeWeightedF1(c *Curve, out []float64) {
	F1.computeAtThresholds(c, out)
	for i, other := range c.Values(F1Negative) {
		positives := c.TP[i] + c.FN[i]
		negatives := c.TN[i] + c.FP[i]
		switch {
		case positives == 0 && negatives > 0:
			out[i] = other
		case negatives > 0:
			out[i] = (positives*out[i] + negatives*other) / (positives + negatives)
		}
	}
}

// newWilsonBounds returns the lower and upper bounds of Wilson's score interval for a proportion.
func newWilsonBounds(metric *Metric, fraction *ratio) (low, high *Metric) {
	end := func(suffix, side string, sign float64) *Metric {
		return &Metric{
			Name:          metric.Name + suffix,
			Description:   "The " + side + " bound of Wilson's confidence interval for " + metric.Name + ".",
			Better:        Higher,
			Formula:       "(k + z²/2 ± z√(k(m − k)/m + z²/4)) / (m + z²), for the proportion k/m",
			UndefinedWhen: metric.UndefinedWhen + ", or the rows have weights",
			Equivalent:    "prop.test(correct = FALSE)",
			computeAtThresholds: func(c *Curve, out []float64) {
				if c.params.weighted {
					fillConstant(out, math.NaN())
					return
				}
				z := c.params.z
				for i := range out {
					sum := func(f *[4]float64) float64 { return f[0]*c.TP[i] + f[1]*c.FP[i] + f[2]*c.TN[i] + f[3]*c.FN[i] }
					successes := sum(&fraction[0])
					trials := sum(&fraction[1])
					out[i] = (successes + z*z/2 + sign*z*math.Sqrt(successes*(trials-successes)/trials+z*z/4)) / (trials + z*z)
					if boundary := max(sign, 0); successes == boundary*trials && trials > 0 {
						out[i] = boundary
					}
				}
			},
		}
	}
	return end("_low", "lower", -1), end("_high", "upper", 1)
}
