package core

import (
	"fmt"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Summary accumulates metrics over all thresholds.
type Summary struct {
	SummaryState
	cursor       *Cursor
	accumulators accumulatorSet
	f1           Search
	points       []operatingPoint
}

// SummaryState is the serializable state of a [Summary], for merging score ranges that different
// processes computed.
type SummaryState struct {
	Sums        [sumCount]Sum
	Placements  [2]Moments // by label
	KSDistance  float64
	OutOfRange  bool
	PointValues []float64 // by operating point
}

const (
	sumPlacement = iota
	sumPrecision
	sumPrecisionAbove
	sumLogLoss
	sumPositiveLogLoss
	sumBrier
	sumPartial
	sumCount
)

// Summarize computes the given metrics in one pass. With none it computes them all.
func (c *Counts) Summarize(options Options, metrics ...*Metric) (*Summary, error) {
	return c.SummarizeRange(Totals{}, Totals{}, options, metrics...)
}

// SummarizeRange is [Counts.Summarize] for one score range of a larger table, as in [Counts.NewRangeCursor].
func (c *Counts) SummarizeRange(below, above Totals, options Options, metrics ...*Metric) (*Summary, error) {
	needsScores := func(m *Metric) bool { return m.accumulators&^rankAccumulators != 0 }
	// Under GT, the threshold of the best F1 is the score of a negative.
	isForRanking := len(metrics) > 0 && !slices.ContainsFunc(metrics, needsScores) && options.Rule == GE && !c.weighted
	cursor, err := c.newCursor(below, above, options, isForRanking)
	if err != nil {
		return nil, err
	}
	return cursor.Summarize(metrics...)
}

// Summarize is [Counts.Summarize] for a cursor.
func (cursor *Cursor) Summarize(metrics ...*Metric) (*Summary, error) {
	s, err := cursor.NewSummary(metrics...)
	if err != nil || s.accumulators == 0 {
		return s, err
	}
	return s, cursor.Reduce(s)
}

// NewSummary returns a [Reducer] for the given metrics, or with none for them all.
func (cursor *Cursor) NewSummary(metrics ...*Metric) (*Summary, error) {
	if len(metrics) == 0 {
		metrics = slices.DeleteFunc(slices.Clone(SummaryMetrics), (*Metric).NeedsArgument)
	}
	s := &Summary{cursor: cursor, f1: Search{cursor: cursor, goal: Goal{Metric: F1}}}
	for _, m := range metrics {
		if m.accumulators != 0 && !cursor.isExact {
			return nil, fmt.Errorf("%s needs every distinct score, but these counts hold fixed thresholds only", m.Name)
		}
		if m.NeedsArgument() {
			return nil, fmt.Errorf("%s needs its %s: call Bind", m.Name, m.Parameter)
		}
		s.accumulators |= m.accumulators
		if m.accumulators == accumulateOperatingPoint {
			s.points = append(s.points, operatingPoint{metric: m})
			s.PointValues = append(s.PointValues, 0)
		}
		if m.goal != nil {
			s.points[len(s.points)-1].search = cursor.NewSearch(*m.goal)
		}
	}
	if s.accumulators&accumulateBestF1 != 0 {
		s.f1.startPruning(cursor.getRangePoint)
	}
	return s, nil
}

// Value returns a summary metric. It is NaN where that is undefined or was not requested.
func (s *Summary) Value(m *Metric) float64 {
	switch {
	case m.computeSummary == nil:
		return s.cursor.GetAllFlaggedPoint().Value(m)
	case m.accumulators&^s.accumulators != 0:
		return math.NaN()
	}
	return m.computeSummary(s)
}

// GetTotals returns the class totals.
func (s *Summary) GetTotals() Totals { return s.cursor.Totals }

// GetSearchState returns the candidates for the best F1.
func (s *Summary) GetSearchState() *SearchState { return &s.f1.SearchState }

// NewFork implements [Reducer].
func (s *Summary) NewFork() Reducer {
	fork := &Summary{cursor: s.cursor, accumulators: s.accumulators, f1: *s.f1.NewFork().(*Search), points: slices.Clone(s.points)}
	fork.PointValues = make([]float64, len(s.points))
	for i, point := range s.points {
		if point.search != nil {
			fork.points[i].search = point.search.NewFork().(*Search)
		}
	}
	return fork
}

// MergeFork implements [Reducer].
func (s *Summary) MergeFork(fork Reducer) {
	other := fork.(*Summary)
	for i, sum := range other.Sums {
		s.Sums[i].Merge(sum)
	}
	for label, moments := range other.Placements {
		s.Placements[label].merge(moments)
	}
	s.KSDistance = max(s.KSDistance, other.KSDistance)
	s.OutOfRange = s.OutOfRange || other.OutOfRange
	s.f1.MergeFork(&other.f1)
	for i, value := range other.PointValues {
		s.PointValues[i] = max(s.PointValues[i], value)
	}
}

// AddBlock implements [Reducer].
func (s *Summary) AddBlock(b *Block) {
	n := len(b.Scores)
	if s.accumulators&accumulateROC != 0 {
		sum, moments := sumPlacements(b.Positives, b.fn[n]-b.fn[0], b.tn, b.Negatives, s.cursor.Negatives, s.cursor.params.weighted)
		s.Sums[sumPlacement].Add(sum)
		s.Placements[1].merge(moments)
	}
	if s.accumulators&accumulateVariance != 0 && !s.cursor.params.weighted {
		_, moments := sumPlacements(b.Negatives, b.tn[n]-b.tn[0], b.tp[1:], b.Positives, s.cursor.Positives, false)
		s.Placements[0].merge(moments)
	}
	if s.accumulators&accumulatePrecision != 0 {
		precision := b.getScratch(n + 1)
		Precision.computeAtThresholds(&Curve{TP: b.tp, FP: b.fp, TN: b.tn, FN: b.fn}, precision)
		if math.IsNaN(precision[n]) {
			precision[n] = 1
		}
		s.Sums[sumPrecision].Add(kernel.SumProducts(b.Positives, precision))
		s.Sums[sumPrecisionAbove].Add(kernel.SumProducts(b.Positives, precision[1:]))
	}
	if s.accumulators&accumulateBestF1 != 0 {
		s.f1.AddBlock(b)
	}
	if s.accumulators&accumulateKS != 0 {
		differences := b.getScratch(n)
		Youden.computeAtThresholds(b.getCurveFrom(0), differences)
		s.KSDistance = max(s.KSDistance, kernel.FindMax(differences, 1), kernel.FindMax(differences, -1))
	}
	if s.accumulators&(accumulateLogLoss|accumulateBrier) != 0 {
		s.addLosses(b)
	}
	if s.accumulators&accumulatePartialAUC != 0 {
		s.addPartialArea(b)
	}
	s.addOperatingPoints(b)
}

// Moments is the count, mean and summed squared deviation of some values.
type Moments struct{ Count, Mean, SquaredDeviations float64 }

func (m *Moments) merge(other Moments) {
	if other.Count > 0 {
		count := m.Count + other.Count
		difference := other.Mean - m.Mean
		m.SquaredDeviations += other.SquaredDeviations + difference*difference*m.Count*(other.Count/count)
		m.Count = count
		m.Mean += difference * (other.Count / count)
	}
}

// computeVarianceOfMean returns NaN for fewer than two values.
func (m *Moments) computeVarianceOfMean() float64 {
	return m.SquaredDeviations / (m.Count - 1) / m.Count
}

// sumPlacements sums, over one class's rows, the number of rows of the other class that each outranks,
// with ties counting half, scaled by getUnitScale(otherClassCount). The moments are those of the same
// values divided by otherClassCount.
func sumPlacements(counts []float64, count float64, outranked, tied []float64, otherClassCount float64, weighted bool) (float64, Moments) {
	scale := getUnitScale(otherClassCount)
	if weighted {
		sum, _ := kernel.SumMoments(counts, outranked, tied, scale, scale/2, 0)
		return sum, Moments{}
	}
	if count == 0 {
		return 0, Moments{}
	}
	// Centering on the middle of the block avoids catastrophic cancellation.
	shift := scale * (outranked[0] + outranked[len(counts)-1]) / 2
	first, second := kernel.SumMoments(counts, outranked, tied, scale, scale/2, shift)
	sum := first + shift*count
	squares := second - first*first/count
	if squares < second/1024 {
		_, squares = kernel.SumMoments(counts, outranked, tied, scale, scale/2, sum/count)
	}
	unit := scale * otherClassCount
	return sum, Moments{Count: count, Mean: sum / count / unit, SquaredDeviations: squares / (unit * unit)}
}

func (s *Summary) computeROCAUC() float64 {
	cursor := s.cursor
	return min(1, s.Sums[sumPlacement].GetValue()/(cursor.Positives*(cursor.Negatives*getUnitScale(cursor.Negatives))))
}

func (s *Summary) computeROCMargin() float64 {
	if cursor := s.cursor; cursor.params.weighted || cursor.Positives < 2 || cursor.Negatives < 2 {
		return math.NaN()
	}
	return s.cursor.params.z * math.Sqrt(s.Placements[0].computeVarianceOfMean()+s.Placements[1].computeVarianceOfMean())
}

func (s *Summary) evaluateAtBestF1(m *Metric) float64 {
	if point, found := s.f1.GetBestPoint(); found {
		return point.Value(m)
	}
	return math.NaN()
}

func (s *Summary) addLosses(b *Block) {
	if b.Scores[0] < 0 || b.Scores[len(b.Scores)-1] > 1 {
		s.OutOfRange = true
		return
	}
	epsilon := s.cursor.params.scoreType.getEpsilon()
	_, ofPositives := kernel.SumMoments(b.Positives, b.Scores, b.Scores, 1, 0, 1)
	_, ofNegatives := kernel.SumMoments(b.Negatives, b.Scores, b.Scores, 1, 0, 0)
	s.Sums[sumBrier].Add(ofPositives + ofNegatives)
	if s.accumulators&accumulateLogLoss == 0 {
		return
	}
	positiveLoss := 0.0
	negativeLoss := 0.0
	for i, score := range b.Scores {
		clipped := min(max(score, epsilon), 1-epsilon)
		if b.Positives[i] > 0 {
			positiveLoss -= b.Positives[i] * math.Log(clipped)
		}
		if b.Negatives[i] > 0 {
			negativeLoss -= b.Negatives[i] * math.Log1p(-clipped)
		}
	}
	s.Sums[sumLogLoss].Add(positiveLoss + negativeLoss)
	s.Sums[sumPositiveLogLoss].Add(positiveLoss)
}

// computeSkill compares a loss with that of predicting the prevalence, given both classes' fractions.
func (s *Summary) computeSkill(sum int, computeNullLoss func(positives, negatives float64) float64) float64 {
	total := s.cursor.Positives + s.cursor.Negatives
	if s.cursor.Positives == 0 || s.cursor.Negatives == 0 {
		return math.NaN()
	}
	return 1 - s.computeMeanLoss(sum)/computeNullLoss(s.cursor.Positives/total, s.cursor.Negatives/total)
}

func (s *Summary) computeMeanLoss(sum int) float64 {
	if s.OutOfRange {
		return math.NaN()
	}
	return s.Sums[sum].GetValue() / (s.cursor.Positives + s.cursor.Negatives)
}

func (s *Summary) addPartialArea(b *Block) {
	cursor := s.cursor
	limit := cursor.params.MaxFPR * cursor.Negatives
	area := 0.0
	if b.fp[0] <= limit && !cursor.params.weighted { // the entire block is below max_fpr
		area, _ = kernel.SumMoments(b.Negatives, b.tp[1:], b.Positives, 1, 0.5, 0)
		s.Sums[sumPartial].Add(area / max(cursor.Negatives, 1))
		return
	}
	for i := len(b.Scores) - 1; i >= 0 && b.fp[i+1] < limit; i-- {
		if width := min(b.Negatives[i], limit-b.fp[i+1]); width > 0 {
			area += width / cursor.Negatives * (b.tp[i+1] + b.Positives[i]*(width/b.Negatives[i])/2)
		}
	}
	s.Sums[sumPartial].Add(area)
}

func (s *Summary) computePartialAUC() float64 {
	if s.cursor.Negatives == 0 {
		return math.NaN()
	}
	return s.Sums[sumPartial].GetValue() / s.cursor.Positives
}
