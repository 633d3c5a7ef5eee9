package core

import "slices"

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
