package core

import (
	"math"
	"slices"
	"sort"
)

// The metrics at an operating point. Each needs an argument.
var (
	RecallAtFPR       = newConstrainedMetric(Recall, Comparison{Left: Operand{Metric: FPR}, Operator: "<="}, oneClass)
	PrecisionAtRecall = newConstrainedMetric(Precision, Comparison{Left: Operand{Metric: Recall}, Operator: ">="}, noPositives)
	RecallAtPrecision = newConstrainedMetric(Recall, Comparison{Left: Operand{Metric: Precision}, Operator: ">="}, noPositives)
	PrecisionAtK      = newTopMetric(Precision, func(totals Totals, k float64) float64 { return min(k, totals.Positives+totals.Negatives) })
	RecallAtK         = newTopMetric(Recall, func(totals Totals, _ float64) float64 { return totals.Positives })
)

func newConstrainedMetric(objective *Metric, constraint Comparison, undefinedWhen string) *Metric {
	parameter := constraint.Left.Metric.Name
	return &Metric{
		Name:          objective.Name + "_at_" + parameter,
		Description:   "The highest " + objective.Name + " among the thresholds with " + parameter + " " + constraint.Operator + " x, or 0.",
		Better:        Higher,
		UndefinedWhen: undefinedWhen,
		Parameter:     parameter,
		accumulators:  accumulateOperatingPoint,
		bind: func(bound *Metric, limit float64) string {
			if isValid := limit >= 0 && limit <= 1; !isValid {
				return "from 0 to 1"
			}
			comparison := constraint
			comparison.Right.Number = limit
			bound.goal = &Goal{Metric: objective, SubjectTo: Condition{comparison}}
			bound.accumulators = accumulateOperatingPoint
			bound.computeSummary = func(s *Summary) float64 {
				if s.cursor.Positives == 0 || s.cursor.Negatives == 0 && undefinedWhen == oneClass {
					return math.NaN()
				}
				return s.getOperatingPoint(bound)
			}
			return ""
		},
	}
}

func newTopMetric(metric *Metric, getDenominator func(totals Totals, k float64) float64) *Metric {
	return &Metric{
		Name:          metric.Name + "_at_k",
		Description:   "The " + metric.Name + " among the k highest labeled scores. A tie across k counts in proportion.",
		Better:        Higher,
		UndefinedWhen: map[*Metric]string{Precision: noRows, Recall: noPositives}[metric],
		Parameter:     "k",
		accumulators:  accumulateOperatingPoint,
		bind: func(bound *Metric, k float64) string {
			if isValid := k >= 1 && k <= math.MaxFloat64 && k == math.Trunc(k); !isValid {
				return "an integer of at least 1"
			}
			bound.topCount = k
			bound.accumulators = accumulateOperatingPoint
			bound.computeSummary = func(s *Summary) float64 { return s.getOperatingPoint(bound) / getDenominator(s.cursor.Totals, k) }
			return ""
		},
	}
}

// operatingPoint accumulates one bound metric.
type operatingPoint struct {
	metric *Metric
	search *Search // nil for a metric of the top rows
}

func (s *Summary) getOperatingPoint(m *Metric) float64 {
	index := slices.IndexFunc(s.points, func(point operatingPoint) bool { return point.metric == m })
	if index < 0 {
		return math.NaN()
	}
	value := s.PointValues[index]
	if search := s.points[index].search; search != nil { // under GT, no score flags every row
		search.evaluateCandidates(s.cursor.GetEndPoint().ToCurve(), make([]float64, 1), search.goal.SubjectTo)
		value = search.getMaxValue(value)
	}
	return value
}

// getMaxValue returns the greater of value and the best candidate's.
func (s *Search) getMaxValue(value float64) float64 {
	if len(s.Candidates) == 0 {
		return value
	}
	return max(value, s.Candidates[len(s.Candidates)-1].Value)
}

// addOperatingPoints keeps each point's highest value: the positives among the top rows also never decrease.
func (s *Summary) addOperatingPoints(b *Block) {
	for index, point := range s.points {
		value := &s.PointValues[index]
		if point.search != nil {
			point.search.AddBlock(b)
			*value = point.search.getMaxValue(*value)
			continue
		}
		k := point.metric.topCount
		i := sort.Search(len(b.Scores), func(i int) bool { return b.tp[i+1]+b.fp[i+1] < k })
		if i < len(b.Scores) {
			fraction := min(1, (k-b.tp[i+1]-b.fp[i+1])/(b.Positives[i]+b.Negatives[i]))
			*value = max(*value, b.tp[i+1]+fraction*b.Positives[i])
		}
	}
}
