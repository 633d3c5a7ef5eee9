package core

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// MaxCalibrationBins is the maximum number of bins in a reliability table.
const MaxCalibrationBins = 10_000

// ErrNotProbabilities means that a score lies outside [0, 1].
var ErrNotProbabilities = errors.New("calibration needs probabilities, but a score lies outside [0, 1]")

// ReliabilityBin compares the scores from Low to High with the observed labels.
type ReliabilityBin struct {
	Low, High float64
	Totals
	// MeanScore and ObservedRate are NaN in an empty bin.
	MeanScore, ObservedRate float64
}

// Calibration is the [Reducer] that accumulates a reliability table.
type Calibration struct {
	cursor     *Cursor
	edges      []float64
	limits     []float64 // the lowest score above each bin but the last
	bins       []calibrationSums
	outOfRange bool
}

type calibrationSums struct {
	ClassSums
	scores Sum
}

func (cursor *Cursor) checkBins(binCount int) error {
	switch {
	case binCount < 1 || binCount > MaxCalibrationBins:
		return fmt.Errorf("bins is %d, but must be from 1 to %d", binCount, MaxCalibrationBins)
	case !cursor.isExact:
		return errors.New("bins need every distinct score, but these counts hold fixed thresholds only")
	}
	return nil
}

func (cursor *Cursor) newBinSums(edges, limits []float64) *Calibration {
	return &Calibration{cursor: cursor, edges: edges, limits: limits, bins: make([]calibrationSums, len(limits)+1)}
}

// NewCalibration divides [0, 1] into left-closed bins of equal width. The last one includes 1.
func (cursor *Cursor) NewCalibration(binCount int) (*Calibration, error) {
	if err := cursor.checkBins(binCount); err != nil {
		return nil, err
	}
	var edges, limits []float64
	for i := range binCount + 1 {
		edges = append(edges, float64(i)/float64(binCount))
		limits = append(limits, cursor.params.scoreType.Round(edges[i]))
	}
	return cursor.newBinSums(edges, limits[1:binCount]), nil
}

// NewQuantileCalibration divides the scores into right-closed bins of about equal size.
func (cursor *Cursor) NewQuantileCalibration(binCount int) (*Calibration, error) {
	if err := cursor.checkBins(binCount); err != nil || len(cursor.ranges) == 0 {
		return cursor.NewCalibration(binCount)
	}
	edges, err := cursor.newIndex().findQuantiles(binCount, func(p Point) float64 { return p.TN + p.FN })
	var limits []float64
	for _, edge := range edges[1:binCount] {
		limits = append(limits, math.Nextafter(edge, math.Inf(1)))
	}
	return cursor.newBinSums(edges, limits), err
}

// NewFork implements [Reducer].
func (c *Calibration) NewFork() Reducer { return c.cursor.newBinSums(c.edges, c.limits) }

// MergeFork implements [Reducer].
func (c *Calibration) MergeFork(fork Reducer) {
	other := fork.(*Calibration)
	for i, bin := range other.bins {
		c.bins[i].Add(bin.GetTotals())
		c.bins[i].scores.Merge(bin.scores)
	}
	c.outOfRange = c.outOfRange || other.outOfRange
}

// AddBlock implements [Reducer].
func (c *Calibration) AddBlock(b *Block) {
	n := len(b.Scores)
	c.outOfRange = c.outOfRange || b.Scores[0] < 0 || b.Scores[n-1] > 1
	for start := 0; start < n; {
		bin := sort.Search(len(c.limits), func(bin int) bool { return b.Scores[start] < c.limits[bin] })
		end := n
		if bin < len(c.limits) {
			end = sort.SearchFloat64s(b.Scores, c.limits[bin])
		}
		positives := b.Positives[start:end]
		negatives := b.Negatives[start:end]
		c.bins[bin].Add(b.sumRange(start, end))
		c.bins[bin].scores.Add(kernel.SumProducts(positives, b.Scores[start:]) + kernel.SumProducts(negatives, b.Scores[start:]))
		start = end
	}
}

// GetBins returns the bins and the expected calibration error: the row-weighted mean of |MeanScore −
// ObservedRate|.
func (c *Calibration) GetBins() (bins []ReliabilityBin, expectedError float64, err error) {
	if c.outOfRange {
		return nil, 0, ErrNotProbabilities
	}
	for i, sums := range c.bins {
		totals := sums.GetTotals()
		scores := sums.scores.GetValue()
		n := totals.Positives + totals.Negatives
		bin := ReliabilityBin{Low: c.edges[i], High: c.edges[i+1], Totals: totals, MeanScore: scores / n, ObservedRate: totals.Positives / n}
		bins = append(bins, bin)
		expectedError += math.Abs(scores - totals.Positives)
	}
	return bins, expectedError / (c.cursor.Positives + c.cursor.Negatives), nil
}
