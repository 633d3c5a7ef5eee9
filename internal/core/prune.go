package core

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// monotoneMetrics never get worse when a false negative or a false positive is corrected. So every point
// between two thresholds is bounded by the corners that combine their fn and their fp.
var monotoneMetrics = Metrics{
	F1, Precision, Recall, FBeta, Accuracy, FPR, TP, FP, TN, FN, Specificity, FNR, NPV,
	F1Negative, F1Macro, F1Weighted, BalancedAccuracy, Youden, MCC, Kappa, Lift,
	PrecisionLow, PrecisionHigh, RecallLow, RecallHigh, SpecificityLow, SpecificityHigh, AccuracyLow, AccuracyHigh,
}

func (p *params) isMonotone(m *Metric) bool {
	if m == Cost {
		return p.costs.FP >= p.costs.TN && p.costs.FN >= p.costs.TP && !p.hasCostColumns()
	}
	return slices.Contains(monotoneMetrics, m)
}

// pruner lets a search skip the thresholds that cannot be optimal (branch and bound).
type pruner struct {
	// lowerBound is a signed value that some threshold is known to reach.
	lowerBound float64
	corner     [6]float64
	curve      Curve
}

// startPruning initializes lowerBound from the range boundaries, whose counts are known without sorting.
func (s *Search) startPruning(getRangePoint func(i int) Point) {
	s.lowerBound = math.Inf(-1)
	if !s.cursor.isExact || len(s.cursor.ranges) < 3 {
		return
	}
	boundaries := &Curve{params: &s.cursor.params}
	for i := 1; i < len(s.cursor.ranges); i++ {
		if matrix := getRangePoint(i); matrix.TP+matrix.FP > 0 && matrix.TN+matrix.FN > 0 {
			boundaries.appendPoint(math.NaN(), matrix)
		}
	}
	values := boundaries.Values(s.goal.Metric)
	s.goal.SubjectTo.MaskFailures(values, boundaries)
	s.lowerBound = kernel.FindMax(values, s.goal.getSign())
}

// computeBound returns an upper bound of sign times a metric, between the matrices at a low and a high
// threshold. It is NaN if there is none.
func (s *Search) computeBound(m *Metric, sign float64, low, high Point) float64 {
	positiveSource := low // of tp and fn
	negativeSource := low
	switch {
	case (m == Flagged || m == FlaggedRate) && sign > 0:
	case m == Flagged || m == FlaggedRate:
		positiveSource = high
		negativeSource = high
	case !s.cursor.params.isMonotone(m):
		return math.NaN()
	case float64(m.Better) == sign:
		negativeSource = high
	default:
		positiveSource = high
	}
	c := &s.corner
	*c = [6]float64{math.NaN(), positiveSource.TP, negativeSource.FP, negativeSource.TN, positiveSource.FN}
	s.curve = Curve{Thresholds: c[0:1], TP: c[1:2], FP: c[2:3], TN: c[3:4], FN: c[4:5], params: &s.cursor.params}
	s.curve.FillValues(c[5:], m)
	return sign * c[5]
}

// minPrunedBlockLength is the length from which searching a block costs more than bounding it.
var minPrunedBlockLength = 32

// isClearlyBelow allows a margin far wider than ties and rounding.
func isClearlyBelow(value, limit float64) bool { return value < limit-1e-9*(1+math.Abs(limit)) }

// checkBounds reports whether the optimum can lie between the matrices at a low and a high threshold, and
// whether all thresholds there satisfy the constraints.
func (s *Search) checkBounds(low, high Point) (canContainBest, allFeasible bool) {
	if isClearlyBelow(s.computeBound(s.goal.Metric, s.goal.getSign(), low, high), s.lowerBound) {
		return false, false
	}
	allFeasible = true
	for _, test := range s.goal.SubjectTo {
		limit := test.Right.Number
		if test.Right.Metric == Prevalence {
			limit = s.cursor.Positives / (s.cursor.Positives + s.cursor.Negatives)
		}
		accepts := test.getAcceptedOrders()
		if test.Right.Metric != nil && test.Right.Metric != Prevalence || accepts.greater == accepts.less {
			allFeasible = false
			continue
		}
		sign := float64(2*kernel.ToInt(accepts.greater) - 1)
		if isClearlyBelow(s.computeBound(test.Left.Metric, sign, low, high), sign*limit) {
			return false, false
		}
		isDefined := min(high.TP, high.FP, low.TN, low.FN) > 0 // no metric is undefined with rows in all four cells
		allFeasible = allFeasible && isDefined && isClearlyBelow(sign*limit, -s.computeBound(test.Left.Metric, -sign, low, high))
	}
	return true, allFeasible
}

// needsRange reports whether a range of the cursor must be sorted. The outer ones may hold the end threshold.
func (s *Search) needsRange(i int) bool {
	if i == 0 || i == len(s.cursor.ranges)-1 {
		return true
	}
	canContainBest, _ := s.checkBounds(s.cursor.getRangePoint(i), s.cursor.getRangePoint(i+1))
	return canContainBest
}
