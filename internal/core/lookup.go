package core

import (
	"math"
	"slices"
	"sort"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Lookup answers single queries on exact counts, by sorting only the score ranges that they need.
type Lookup struct{ index *cursorIndex }

// NewLookup requires a cursor with at least one row.
func (cursor *Cursor) NewLookup() Lookup { return Lookup{index: cursor.newIndex()} }

// RoundThreshold returns the value that scores are compared with: a fixed threshold takes the scores' type.
func (cursor *Cursor) RoundThreshold(threshold float64) float64 {
	return cursor.params.scoreType.Round(threshold)
}

// GetPoint returns the confusion matrix at a fixed threshold.
func (l Lookup) GetPoint(threshold float64) (point Point, err error) {
	cursor := l.index.cursor
	err = l.index.visitThresholds([]float64{cursor.RoundThreshold(threshold)}, cursor.isStrict, func(_ int, b *Block, position int) {
		point = b.getPoint(position)
	})
	point.Threshold = threshold
	point.params = &cursor.params
	return point, err
}

// FindNeighbor returns the next score in the direction in which a threshold at a score keeps its matrix:
// below it under GE, and above it under GT. If there is none, the result is infinite.
func (l Lookup) FindNeighbor(score float64) (float64, error) {
	bounds := l.index.boundaries.Scores
	direction := 2*kernel.ToInt(l.index.cursor.isStrict) - 1
	first := max(0, sort.Search(len(bounds), func(i int) bool { return bounds[i] > score })-1)
	for index := first; index >= 0 && index < len(bounds); index += direction {
		b, err := l.index.loadRange(index)
		if err != nil {
			return 0, err
		}
		position, isScore := slices.BinarySearch(b.Scores, score)
		if direction < 0 || isScore {
			position += direction
		}
		if position >= 0 && position < len(b.Scores) {
			return b.Scores[position], nil
		}
	}
	return math.Inf(direction), nil
}

// FindQuantile returns the lowest score that more than a fraction of the rows do not exceed, or the highest score.
func (l Lookup) FindQuantile(fraction float64) (float64, error) {
	totals := l.index.cursor.Totals
	count := fraction * (totals.Positives + totals.Negatives) * (1 + Tolerance)
	return l.index.findScore(func(p Point) bool { return p.TN+p.FN > count })
}

func (cursor *Cursor) roundThresholds(thresholds []float64) []float64 {
	if cursor.params.scoreType == Float64 {
		return thresholds
	}
	rounded := make([]float64, len(thresholds))
	for i, threshold := range thresholds {
		rounded[i] = cursor.RoundThreshold(threshold)
	}
	return rounded
}
