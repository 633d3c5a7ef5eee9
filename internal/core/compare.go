package core

import (
	"cmp"
	"errors"
	"math"

	"github.com/thresher-sql/thresher/internal/core/runstore"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// AUCComparison compares two models' ROC AUCs on the same rows, by DeLong's paired test. The interval
// and the p-value are NaN if a class has fewer than 2 rows or the rows have weights.
type AUCComparison struct {
	Totals
	AUC, RivalAUC float64
	// Difference is AUC minus RivalAUC, and Low and High are its interval.
	Difference, Low, High float64
	// PValue is two-sided.
	PValue float64
}

// Compare needs counts whose rows all came with [Rows.Rival].
func (c *Counts) Compare(options Options) (AUCComparison, error) {
	nan := math.NaN()
	result := AUCComparison{Low: nan, High: nan, PValue: nan}
	if c.rival != nil {
		for counts, auc := range map[*Counts]*float64{c: &result.AUC, c.rival: &result.RivalAUC} {
			summary, err := counts.Summarize(options, ROCAUC)
			if err != nil {
				return result, err
			}
			result.Totals = summary.cursor.Totals
			*auc = summary.Value(ROCAUC)
		}
		result.Difference = result.AUC - result.RivalAUC
		return result, nil
	}
	if !c.hasRivalScores && c.GetEntryCount() > 0 {
		return result, errors.New("the rows have no rival scores to compare with")
	}

	// The first pass stores each row's placement value as the payload of its rival score.
	byRival := Storage{Budget: c.storage.Budget}.NewGroups()
	cursor, err := c.NewCursor(options)
	if err != nil {
		return result, err
	}
	writers := make([]*Writer, parallel.GetWorkerCount(options.Threads, cursor.GetRangeCount()))
	for i := range writers {
		writers[i] = byRival.NewWriter()
	}
	err = cursor.visitPlacements(func(worker int, labels []bool, placements, rivals []float64) error {
		return writers[worker].Add(nil, Rows{Scores: rivals, Labels: labels, Rival: placements})
	})
	for _, writer := range writers {
		err = errors.Join(err, writer.Close())
	}
	rival := cmp.Or(byRival.Counts(0), new(Counts))
	defer rival.Reset()
	if err == nil {
		cursor, err = rival.NewCursor(options)
	}
	if err != nil {
		return result, err
	}
	parts := make([]comparisonSums, parallel.GetWorkerCount(options.Threads, cursor.GetRangeCount()))
	err = cursor.visitPlacements(func(worker int, labels []bool, placements, firsts []float64) error {
		parts[worker].addPlacements(labels, firsts, placements)
		return nil
	})
	for _, part := range parts[1:] {
		parts[0].merge(&part)
	}
	return parts[0].computeResult(cursor), err
}

type comparisonSums struct {
	placementSums [2]Sum     // over the positives, for the first score and the rival
	differences   [2]Moments // between a row's two placements, by label
}

func (s *comparisonSums) addPlacements(labels []bool, first, second []float64) {
	// Multiplying by 0 or 1 keeps the sums in registers; indexing by label would not.
	var positives, sum0, sum1, squares0, squares1, firstSum, secondSum float64
	first = first[:len(labels)]
	second = second[:len(labels)]
	for i, positive := range labels {
		positiveFactor := float64(kernel.ToInt(positive))
		difference := first[i] - second[i]
		positives += positiveFactor
		sum0 += difference * (1 - positiveFactor)
		sum1 += difference * positiveFactor
		firstSum += first[i] * positiveFactor
		secondSum += second[i] * positiveFactor
	}
	count := [2]float64{float64(len(labels)) - positives, positives}
	mean := [2]float64{sum0 / count[0], sum1 / count[1]}
	for i, positive := range labels {
		positiveFactor := float64(kernel.ToInt(positive))
		deviation := first[i] - second[i] - mean[kernel.ToInt(positive)]
		squares0 += deviation * deviation * (1 - positiveFactor)
		squares1 += deviation * deviation * positiveFactor
	}
	placementSums := [2]float64{firstSum, secondSum}
	squares := [2]float64{squares0, squares1}
	for i := range 2 {
		s.placementSums[i].Add(placementSums[i])
		s.differences[i].merge(Moments{Count: count[i], Mean: mean[i], SquaredDeviations: squares[i]})
	}
}

func (s *comparisonSums) merge(other *comparisonSums) {
	for i := range 2 {
		s.placementSums[i].Merge(other.placementSums[i])
		s.differences[i].merge(other.differences[i])
	}
}

func (s *comparisonSums) computeResult(cursor *Cursor) AUCComparison {
	pairs := cursor.Positives * cursor.Negatives
	first := s.placementSums[0].GetValue()
	second := s.placementSums[1].GetValue()
	c := AUCComparison{Totals: cursor.Totals, AUC: first / pairs, RivalAUC: second / pairs, Difference: (first - second) / pairs}
	positiveVariance := s.differences[1].computeVarianceOfMean() / (cursor.Negatives * cursor.Negatives)
	negativeVariance := s.differences[0].computeVarianceOfMean() / (cursor.Positives * cursor.Positives)
	standardError := math.Sqrt(positiveVariance + negativeVariance)
	c.Low = max(-1, c.Difference-cursor.params.z*standardError)
	c.High = min(1, c.Difference+cursor.params.z*standardError)
	c.PValue = math.Erfc(math.Abs(c.Difference) / standardError / math.Sqrt2)
	if c.Difference == 0 && standardError == 0 {
		c.PValue = 1 // the models rank every pair identically
	}
	return c
}

// placementRange is a range whose rows each have a payload.
type placementRange interface {
	visitPlacements(index *rangePosition, visit func(labels []bool, placements, values []float64) error) error
}

// visitPlacements visits every row with its payload and its DeLong placement value: the number of rows
// of the other class that it is correctly ranked against, with ties counting half.
func (cursor *Cursor) visitPlacements(visit func(worker int, labels []bool, placements, values []float64) error) error {
	return parallel.RunTasks(cursor.params.Threads, len(cursor.ranges), func(worker, i int) error {
		return cursor.ranges[i].(placementRange).visitPlacements(&cursor.positions[i], func(labels []bool, placements, values []float64) error {
			return visit(worker, labels, placements, values)
		})
	})
}

func (r signedRange[K]) visitPlacements(position *rangePosition, visit func(labels []bool, placements, values []float64) error) error {
	buffers := runstore.AcquireSortBuffers[K]()
	defer buffers.Release()
	keys, values, err := r.LoadSorted(buffers)
	labels := make([]bool, encodeBatchLength)
	placements := make([]float64, encodeBatchLength)
	negativesBelow := position.below.Negatives
	positivesAbove := position.cursor.Positives - position.below.Positives
	var placement [2]float64
	tieEnd := 0
	for start := 0; start < len(keys) && err == nil; start += encodeBatchLength {
		end := min(start+encodeBatchLength, len(keys))
		for i := start; i < end; i++ {
			if i == tieEnd {
				positiveCount := int(keys[i] & 1)
				for tieEnd++; tieEnd < len(keys) && keys[tieEnd]|1 == keys[i]|1; tieEnd++ {
					positiveCount += int(keys[tieEnd] & 1)
				}
				positives := float64(positiveCount)
				negatives := float64(tieEnd - i - positiveCount)
				placement = [2]float64{positivesAbove - positives/2, negativesBelow + negatives/2}
				negativesBelow += negatives
				positivesAbove -= positives
			}
			labels[i-start] = keys[i]&1 == 1
			placements[i-start] = placement[keys[i]&1]
		}
		err = visit(labels[:end-start], placements[:end-start], values[start:end])
	}
	return err
}
