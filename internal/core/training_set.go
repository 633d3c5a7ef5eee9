package core

import (
	"cmp"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// trainingSet searches the rows outside one fold.
type trainingSet struct {
	*Search
	fold int
	// heldOutMatrices has the fold's matrix at every threshold that has been a candidate.
	heldOutMatrices map[float64]Point
	heldOutParams   params
	candidates      Curve
	values          []float64
}

func newTrainingSet(fold int, countFold foldCounter, boundaries *Block, goal Goal, foldTerms []sideTerm) *trainingSet {
	all := boundaries.cursor
	s := &trainingSet{fold: fold, heldOutParams: params{sideTerms: foldTerms}}
	training := *all
	training.params.sideTerms = slices.Concat(all.params.sideTerms, scaleTerms(foldTerms, -1))
	matrix := s.getPoint(countFold, boundaries, 0)
	training.Totals = Totals{Positives: matrix.TP + matrix.FN, Negatives: matrix.FP + matrix.TN}
	goal.Metric = cmp.Or(goal.Metric, F1)
	goal.SubjectTo = goal.SubjectTo.scaleLimits((training.Positives + training.Negatives) / (all.Positives + all.Negatives))
	s.Search = &Search{cursor: &training, goal: goal}
	s.startPruning(func(i int) Point { return s.getPoint(countFold, boundaries, i) })

	heldOut := *all
	matrix = countFold(fold, boundaries, 0)
	heldOut.Totals = Totals{Positives: matrix.TP + matrix.FN, Negatives: matrix.FP + matrix.TN}
	end := heldOut.GetEndPoint()
	s.heldOutMatrices = map[float64]Point{end.Threshold: end}
	return s
}

// subtractSums returns exactly 0 if total and part differ only by rounding.
func subtractSums(total, part float64) float64 {
	if math.Abs(total-part) <= 1e-14*math.Abs(total) {
		return 0
	}
	return total - part
}

func subtractMatrices(total, part Point) Point {
	return Point{
		TP: subtractSums(total.TP, part.TP),
		FP: subtractSums(total.FP, part.FP),
		TN: subtractSums(total.TN, part.TN),
		FN: subtractSums(total.FN, part.FN),
	}
}

func (s *trainingSet) getPoint(countFold foldCounter, b *Block, index int) Point {
	return subtractMatrices(b.getPoint(index), countFold(s.fold, b, index))
}

// hasRowsBetween reports whether the matrices at two adjacent thresholds differ.
func hasRowsBetween(low, high Point) bool {
	return !isNearlyEqual(low.TP+low.FP, high.TP+high.FP) || !isNearlyEqual(low.TN+low.FN, high.TN+high.FN)
}

func (s *trainingSet) searchBlock(countFold foldCounter, b *Block) {
	s.bisect(countFold, b, 0, len(b.Scores))
	recordHeldOut := func(threshold float64) (index int, isScore bool) {
		index, isScore = slices.BinarySearch(b.Scores, threshold)
		if isScore {
			s.heldOutMatrices[threshold] = countFold(s.fold, b, index+kernel.ToInt(s.cursor.isStrict))
		}
		return index, isScore
	}
	for _, candidate := range s.Candidates {
		recordHeldOut(candidate.Point.Threshold)
	}
	if index, isScore := recordHeldOut(s.cursor.GetEndPoint().Threshold); isScore {
		s.EndIsScore = hasRowsBetween(s.getPoint(countFold, b, index), s.getPoint(countFold, b, index+1))
	}
}

// bisect searches the scores from start up to end.
func (s *trainingSet) bisect(countFold foldCounter, b *Block, start, end int) {
	low := s.getPoint(countFold, b, start)
	if canContainBest, _ := s.checkBounds(low, s.getPoint(countFold, b, end)); !canContainBest {
		return
	}
	if middle := (start + end) / 2; end-start > minPrunedBlockLength {
		s.bisect(countFold, b, start, middle)
		s.bisect(countFold, b, middle, end)
		return
	}
	c := &s.candidates
	*c = Curve{Thresholds: c.Thresholds[:0], TP: c.TP[:0], FP: c.FP[:0], TN: c.TN[:0], FN: c.FN[:0], params: &s.cursor.params}
	for i := start; i < end; i++ {
		high := s.getPoint(countFold, b, i+1)
		switch {
		case s.cursor.isExact && !hasRowsBetween(low, high): // only the fold has this score
		case s.cursor.isStrict:
			c.appendPoint(b.Scores[i], high)
		default:
			c.appendPoint(b.Scores[i], low)
		}
		low = high
	}
	s.values = kernel.Resize(s.values, c.Len())
	s.evaluateCandidates(c, s.values, s.goal.SubjectTo)
}
