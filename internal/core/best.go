package core

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Goal is the objective and constraints of a threshold search. The zero value maximizes F1.
type Goal struct {
	Metric    *Metric
	Minimize  bool
	SubjectTo Condition
}

func (g *Goal) getSign() float64 { return float64(1 - 2*kernel.ToInt(g.Minimize)) }

// ErrNoThreshold means that no threshold both satisfies the constraints and has a defined objective.
var ErrNoThreshold = errors.New("no threshold meets the conditions")

// Best finds the optimal threshold. The candidates are the thresholds of the counts' grid, or else
// every distinct score and +Inf (-Inf under [GT]). Values within [Tolerance] of the optimum are ties,
// and the highest tied threshold is selected.
func (c *Counts) Best(goal Goal, options Options) (Point, error) {
	cursor, err := c.NewCursor(options)
	if err != nil {
		return Point{}, err
	}
	search := cursor.NewSearch(goal)
	if err := cursor.Reduce(search); err != nil {
		return Point{}, err
	}
	if point, found := search.GetBestPoint(); found {
		return point, nil
	}
	return Point{}, ErrNoThreshold
}

// Search is the [Reducer] that implements [Counts.Best].
type Search struct {
	SearchState
	cursor *Cursor
	goal   Goal
	pruner
}

// SearchState is the serializable state of a [Search].
type SearchState struct {
	// Candidates tie with the current optimum, in descending order of threshold and ascending order of
	// value. All are retained because a later, slightly better value can eliminate only the first ones.
	Candidates []Candidate
	// EndIsScore is true if the infinite end threshold equals a score, and so is not a separate candidate.
	EndIsScore bool
}

// Candidate is a point and its objective value, signed so that higher is better.
type Candidate struct {
	Point Point
	Value float64
}

// NewSearch returns a [Reducer] that finds the best threshold.
func (cursor *Cursor) NewSearch(goal Goal) *Search {
	goal.Metric = cmp.Or(goal.Metric, F1)
	s := &Search{cursor: cursor, goal: goal}
	s.startPruning(cursor.getRangePoint)
	return s
}

// NewFork implements [Reducer].
func (s *Search) NewFork() Reducer {
	return &Search{cursor: s.cursor, goal: s.goal, pruner: pruner{lowerBound: s.lowerBound}}
}

// MergeFork implements [Reducer].
func (s *Search) MergeFork(fork Reducer) {
	other := fork.(*Search)
	s.Candidates = append(s.Candidates, other.Candidates...)
	s.EndIsScore = s.EndIsScore || other.EndIsScore
	s.pruneCandidates()
}

// AddBlock implements [Reducer].
func (s *Search) AddBlock(b *Block) {
	end := s.cursor.GetEndPoint().Threshold
	s.EndIsScore = s.EndIsScore || b.Scores[0] == end || b.Scores[len(b.Scores)-1] == end
	canContainBest := true
	allFeasible := false
	if len(b.Scores) >= minPrunedBlockLength {
		canContainBest, allFeasible = s.checkBounds(b.getPoint(0), b.getPoint(len(b.Scores)))
	}
	if allFeasible {
		s.evaluateCandidates(b.GetCurve(), b.getScratch(len(b.Scores)), nil)
	} else if canContainBest {
		s.evaluateCandidates(b.GetCurve(), b.getScratch(len(b.Scores)), s.goal.SubjectTo)
	}
}

func (s *Search) evaluateCandidates(c *Curve, values []float64, condition Condition) {
	c.FillValues(values, s.goal.Metric)
	condition.MaskFailures(values, c)
	sign := s.goal.getSign()
	bestValue := kernel.FindMax(values, sign)
	if n := len(s.Candidates); n > 0 && bestValue < s.Candidates[n-1].Value && !isNearlyEqual(bestValue, s.Candidates[n-1].Value) {
		return
	}
	s.lowerBound = max(s.lowerBound, bestValue)
	tieLimit := bestValue - 2*Tolerance*math.Abs(bestValue)
	if math.IsInf(bestValue, 0) {
		tieLimit = bestValue
	}
	for i := len(values) - 1; i >= 0; i-- {
		if value := sign * values[i]; value >= tieLimit {
			s.Candidates = append(s.Candidates, Candidate{Point: c.GetPoint(i), Value: value})
			if value == bestValue {
				break
			}
		}
	}
	s.pruneCandidates()
}

func (s *Search) pruneCandidates() {
	slices.SortFunc(s.Candidates, func(a, b Candidate) int { return cmp.Compare(b.Point.Threshold, a.Point.Threshold) })
	kept := s.Candidates[:0]
	for _, candidate := range s.Candidates {
		if len(kept) == 0 || candidate.Value > kept[len(kept)-1].Value {
			kept = append(kept, candidate)
		}
	}
	if len(kept) > 0 {
		bestValue := kept[len(kept)-1].Value
		kept = slices.DeleteFunc(kept, func(l Candidate) bool { return !isNearlyEqual(l.Value, bestValue) })
	}
	s.Candidates = kept
}

// GetBestPoint returns the optimal point. Call it after every block has been added.
func (s *Search) GetBestPoint() (point Point, found bool) {
	if cursor := s.cursor; cursor.isExact && !s.EndIsScore && cursor.Positives+cursor.Negatives > 0 {
		s.evaluateCandidates(cursor.GetEndPoint().ToCurve(), make([]float64, 1), s.goal.SubjectTo)
	}
	if len(s.Candidates) == 0 {
		return Point{}, false
	}
	point = s.Candidates[0].Point
	point.params = &s.cursor.params
	return point, true
}
