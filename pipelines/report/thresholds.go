package report

import (
	"math"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// maxSelectedThresholds is the maximum number of thresholds with their own confusion matrix.
const maxSelectedThresholds = 12

// defaultThresholds are for probabilities. For other scores they are quantiles.
var defaultThresholds = []float64{0.2, 0.5, 0.8}

// scoreAxis is what is known of the scores before the pass over them.
type scoreAxis struct {
	scale
	hasProbabilities bool
}

// findScoreRange returns the lowest and highest score that can be drawn, and whether all are in [0, 1].
func findScoreRange(cursor *core.Cursor) (low, high float64, hasProbabilities bool, err error) {
	low = math.Inf(1)
	high = math.Inf(-1)
	hasProbabilities = true
	rangeCount := cursor.GetRangeCount()
	for _, step := range []int{1, -1} { // inwards from each end
		isFound := false
		for i := max(0, -step*(rangeCount-1)); i >= 0 && i < rangeCount && !isFound && err == nil; i += step {
			err = cursor.VisitRange(i, func(b *core.Block) error {
				for _, score := range b.Scores {
					hasProbabilities = hasProbabilities && score >= 0 && score <= 1
					if math.Abs(score) < maxDrawnValue {
						low = min(low, score)
						high = max(high, score)
						isFound = true
					}
				}
				return nil
			})
		}
	}
	return low, high, hasProbabilities, err
}

// fitScoreAxis chooses a logit or logarithmic scale if most scores would fill a few pixels of a linear one.
func (s *series) fitScoreAxis() (axis scoreAxis, err error) {
	const clusterWidth, clusterShare, tailShare, minLogit = 0.04, 0.6, 0.002, 1e-12
	low, high, hasProbabilities, err := findScoreRange(s.cursor)
	axis = scoreAxis{scale: fitLinearScale(low, high), hasProbabilities: hasProbabilities}
	if err != nil || !(low < high) {
		return axis, err
	}
	total := s.cursor.Positives + s.cursor.Negatives
	getShareBelow := func(threshold float64) float64 {
		point := s.getPoint(threshold)
		return (point.TN + point.FN) / total
	}
	span := high - low
	hasFewScores := s.counts.GetEntryCount() < 30
	tail := tailShare * min(s.cursor.Positives, s.cursor.Negatives) / total
	if low >= 0 && !hasFewScores && getShareBelow(low+clusterWidth*span)+1-getShareBelow(high-clusterWidth*span) > clusterShare {
		// The ends omit zeros, ones and a small part of the rarer class.
		inner := scale{kind: logScale, low: s.findQuantile(getShareBelow(minLogit) + tail), high: min(s.findQuantile(1-tail), high)}
		if hasProbabilities {
			inner.kind = logitScale
			inner.high = s.findQuantile(getShareBelow(1-1e-7) - tail - 1e-9)
		}
		if width := inner.transform(inner.high) - inner.transform(inner.low); width > 2*math.Ln10 && !math.IsInf(width, 0) {
			axis.scale = inner
			return axis, s.err
		}
	}
	switch {
	case hasProbabilities && (span > 0.4 || hasFewScores):
		axis.scale = unitScale
	case !hasProbabilities && s.findQuantile(0.9)-s.findQuantile(0.1) < clusterWidth*span: // outliers on either side
		axis.scale = fitLinearScale(max(s.findQuantile(tail), low), min(s.findQuantile(1-tail), high))
	}
	return axis, s.err
}

// listEdges returns round thresholds, evenly spaced on the axis.
func (s scale) listEdges() (edges []float64) {
	const count = 100
	if s.kind == linearScale {
		return computeRoundEdges(s.low, s.high, count)
	}
	for index := range count + 1 {
		edges = append(edges, s.getRoundValue(float64(index)/count, 2))
	}
	return slices.Compact(edges)
}

// listSelectedThresholds returns those of the request, or the default ones.
func (data *reportData) listSelectedThresholds() (selected []float64) {
	if data.plan.GetRequest().Has(query.ThresholdsOption) {
		selected, _ = core.ParseThresholds(strings.Join(data.plan.GetRequest().Get(query.ThresholdsOption), ","))
		return sampleEvenly(slices.Compact(slices.Sorted(slices.Values(selected))), maxSelectedThresholds)
	} else if data.axis.hasProbabilities {
		return defaultThresholds
	}
	for _, fraction := range defaultThresholds {
		selected = append(selected, data.shorten(data.getPoint(data.findQuantile(fraction))).Threshold)
	}
	return slices.Compact(selected)
}

// sampleEvenly keeps at most n items, with the first and the last.
func sampleEvenly[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	kept := make([]T, n)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(n-1)]
	}
	return kept
}
