package core

import (
	"math"
	"slices"
)

// Matrix is a confusion matrix of any number of classes, as a list of its cells.
type Matrix []Cell

// Cell counts the rows of one class that were predicted as another. Classes are numbered from 0.
type Cell struct {
	Actual, Predicted int
	Count             float64
}

// GetClassCurve returns one one-vs-rest point for each class. The points have no threshold.
func (m Matrix) GetClassCurve() *Curve {
	n := 0
	total := 0.0
	for _, cell := range m {
		n = max(n, cell.Actual+1, cell.Predicted+1)
		total += cell.Count
	}
	c := &Curve{Thresholds: make([]float64, n), TP: make([]float64, n), FP: make([]float64, n), TN: make([]float64, n), FN: make([]float64, n)}
	for _, cell := range m {
		if cell.Actual == cell.Predicted {
			c.TP[cell.Actual] += cell.Count
		} else {
			c.FN[cell.Actual] += cell.Count
			c.FP[cell.Predicted] += cell.Count
		}
	}
	for i := range c.TN {
		c.TN[i] = total - c.TP[i] - c.FP[i] - c.FN[i]
	}
	return c
}

// ComputeAccuracy returns the accuracy, the accuracy of always predicting the majority class, and that
// class.
func (m Matrix) ComputeAccuracy() (accuracy, baseline float64, majority int) {
	classes := m.GetClassCurve()
	correct := 0.0
	total := 0.0
	supports := classes.Values(Positives)
	for i, support := range supports {
		correct += classes.TP[i]
		total += support
	}
	return correct / total, slices.Max(supports) / total, slices.Index(supports, slices.Max(supports))
}

// MatrixMetrics describe a whole matrix of any number of classes.
var MatrixMetrics = Metrics{Accuracy, BalancedAccuracy, F1Macro, F1Weighted, MCC, Kappa}

// ComputeMetric returns N or one of [MatrixMetrics], as scikit-learn defines it over the classes that occur.
func (m Matrix) ComputeMetric(metric *Metric) float64 {
	classes := m.GetClassCurve()
	supports := classes.Values(Positives)
	var total, correct float64
	for i, support := range supports {
		total += support
		correct += classes.TP[i]
	}
	// Each of these is total² times a covariance of the classes' indicators.
	var covariance, actualVariance, predictedVariance, chanceDisagreement float64
	for i, support := range supports {
		predicted := classes.TP[i] + classes.FP[i]
		covariance += classes.TP[i]*classes.TN[i] - classes.FP[i]*classes.FN[i]
		actualVariance += support * (total - support)
		predictedVariance += predicted * (total - predicted)
		chanceDisagreement += support * (total - predicted)
	}
	switch metric {
	case Accuracy:
		return correct / total
	case BalancedAccuracy:
		return averageDefined(classes.Values(Recall))
	case F1Macro:
		return averageDefined(classes.Values(F1))
	case F1Weighted:
		_, weighted := AverageClasses(classes.Values(F1), supports)
		return weighted
	case MCC:
		return normalizeCovariance(covariance, math.Sqrt(actualVariance)*math.Sqrt(predictedVariance))
	case Kappa:
		return normalizeCovariance(covariance, chanceDisagreement)
	}
	return total
}

// normalizeCovariance returns a value from -1 to 1, or NaN for a divisor of 0, despite rounding errors.
func normalizeCovariance(dividend, divisor float64) float64 {
	if divisor == 0 {
		return math.NaN()
	}
	return max(-1, min(1, dividend/divisor))
}

func averageDefined(values []float64) float64 {
	values = slices.DeleteFunc(values, math.IsNaN)
	total := 0.0
	for _, value := range values {
		total += value
	}
	return total / float64(len(values))
}
