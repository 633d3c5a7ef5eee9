package core

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/parallel"
)

// HeldOut is the cross-validated performance of tuned thresholds.
type HeldOut struct {
	// Point adds up each fold's confusion matrix at the threshold tuned on the other folds.
	// Its own threshold is NaN.
	Point Point
	// Thresholds are the tuned thresholds, by fold.
	Thresholds []float64
}

// ComputeThresholdStdDev returns the sample standard deviation of the tuned thresholds.
func (h HeldOut) ComputeThresholdStdDev() float64 {
	var moments Moments
	for _, threshold := range h.Thresholds {
		moments.merge(Moments{Count: 1, Mean: threshold})
	}
	return math.Sqrt(moments.SquaredDeviations / (moments.Count - 1))
}

// getLoadedRangeCount bounds the scores of the folds that are in memory at once. Each load is a pass over the folds.
func (cursor *Cursor) getLoadedRangeCount() int {
	const maxCount, budgetPerRange = 64, 8 << 20
	if cursor.budget == nil {
		return maxCount
	}
	return int(min(maxCount, max(1, cursor.budget.GetLimit()/budgetPerRange)))
}

// CrossValidate tunes a threshold on all folds but one and evaluates it on the held-out fold, for each
// fold. It returns [ErrNoThreshold] if any tuning is infeasible.
//
// A training set's matrix is the cursor's minus the fold's. So all folds share one sort, of only the
// ranges that can hold an optimum.
func (cursor *Cursor) CrossValidate(folds Folds, goal Goal) (HeldOut, error) {
	if folds.getCount() < 2 || folds.getCount() > MaxFolds {
		return HeldOut{}, fmt.Errorf("the number of folds is %d, but must be from 2 to %d", folds.getCount(), MaxFolds)
	}
	if cursor.Positives+cursor.Negatives == 0 {
		return HeldOut{}, ErrNoThreshold
	}
	boundaries := cursor.listBoundaries()
	countFold, err := folds.prepare(cursor, boundaries)
	if err != nil {
		return HeldOut{}, err
	}
	sets := make([]*trainingSet, folds.getCount())
	for fold := range sets {
		sets[fold] = newTrainingSet(fold, countFold, boundaries, goal, folds.listSideTerms(cursor, fold))
	}
	indexes, err := cursor.listCandidateRanges(sets, countFold, boundaries)
	for len(indexes) > 0 && err == nil {
		count, _ := slices.BinarySearch(indexes, indexes[0]+cursor.getLoadedRangeCount())
		err = cursor.searchRanges(folds, sets, indexes[:count])
		indexes = indexes[count:]
	}
	if err != nil {
		return HeldOut{}, err
	}
	heldOutParams := cursor.params
	heldOutParams.sideTerms = nil
	result := HeldOut{Point: Point{Threshold: math.NaN(), params: &heldOutParams}}
	for _, set := range sets {
		tuned, found := set.GetBestPoint()
		if !found {
			return HeldOut{}, ErrNoThreshold
		}
		heldOut := set.heldOutMatrices[tuned.Threshold]
		result.Point.TP += heldOut.TP
		result.Point.FP += heldOut.FP
		result.Point.TN += heldOut.TN
		result.Point.FN += heldOut.FN
		result.Thresholds = append(result.Thresholds, tuned.Threshold)
		for side := UnlabeledSide; side < SideCount; side++ {
			var sum [1]float64
			total := set.heldOutParams.addSideSums(side, sum[:], []float64{tuned.Threshold})
			heldOutParams.sideTerms = append(heldOutParams.sideTerms, sideTerm{side: side, factor: 1, constant: sum[0], total: total})
		}
	}
	return result, nil
}

// listBoundaries returns a block with one entry for each range.
func (cursor *Cursor) listBoundaries() *Block {
	var c Curve
	for i, r := range cursor.ranges {
		c.appendPoint(r.getLowerBound(), cursor.getRangePoint(i))
	}
	c.appendPoint(math.NaN(), cursor.getRangePoint(len(cursor.ranges)))
	return &Block{Scores: c.Thresholds[:len(cursor.ranges)], tp: c.TP, fp: c.FP, tn: c.TN, fn: c.FN, cursor: cursor}
}

// listCandidateRanges returns the ranges that can hold an optimum, or the end threshold as a score.
func (cursor *Cursor) listCandidateRanges(sets []*trainingSet, countFold foldCounter, boundaries *Block) (indexes []int, err error) {
	for i := range cursor.ranges {
		isNeeded := !cursor.isExact || slices.ContainsFunc(sets, func(set *trainingSet) bool {
			canContainBest, _ := set.checkBounds(set.getPoint(countFold, boundaries, i), set.getPoint(countFold, boundaries, i+1))
			return canContainBest
		})
		if !isNeeded && (i == 0 || i == len(cursor.ranges)-1) && err == nil {
			err = cursor.VisitRange(i, func(b *Block) error {
				isNeeded = isNeeded || math.IsInf(b.Scores[0], 0) || math.IsInf(b.Scores[len(b.Scores)-1], 0)
				return nil
			})
		}
		if isNeeded {
			indexes = append(indexes, i)
		}
	}
	return indexes, err
}

func (cursor *Cursor) searchRanges(folds Folds, sets []*trainingSet, indexes []int) error {
	countFold, err := folds.loadRanges(indexes[0], indexes[len(indexes)-1]+1)
	if err != nil {
		return err
	}
	return parallel.RunOrderedTasks(cursor.params.Threads, len(indexes), func(_, i int, waitForTurn func() bool) error {
		b, err := cursor.collectRanges(indexes[i], indexes[i]+1)
		if err != nil || !waitForTurn() {
			return err
		}
		return parallel.RunTasks(cursor.params.Threads, len(sets), func(_, fold int) error {
			sets[fold].searchBlock(countFold, b)
			return nil
		})
	})
}

// scaleLimits returns the condition for a fraction of the rows: a limit on a count or a cost is
// reduced in proportion.
func (c Condition) scaleLimits(fraction float64) Condition {
	scaled := slices.Clone(c)
	for i := range scaled {
		comparison := &scaled[i]
		if metric := cmp.Or(comparison.Left.Metric, comparison.Right.Metric); metric.IsCount || metric.IsCost {
			comparison.Left.Number *= fraction
			comparison.Right.Number *= fraction
		}
	}
	return scaled
}
