package core

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// assignRandomFolds materializes the folds, and checks that each row is in exactly one.
func assignRandomFolds(t *testing.T, data *naiveTable, folds *randomFolds) []int {
	order := make([]int, len(data.scores))
	for row := range order {
		order[row] = row
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(data.scores[a], data.scores[b]) })
	assignments := make([]int, len(order))
	var rowCounts [2]float64
	for _, row := range order {
		label := map[bool]uint64{true: 1}[data.labels[row]]
		matchCount := 0.0
		for fold := range folds.count {
			increase := folds.countRows(fold, label, rowCounts[label]+1) - folds.countRows(fold, label, rowCounts[label])
			assignments[row] += fold * int(increase)
			matchCount += math.Abs(increase)
		}
		if matchCount != 1 {
			t.Fatalf("row %d is in %v folds", row, matchCount)
		}
		rowCounts[label]++
	}
	return assignments
}

func TestCrossValidationMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		const foldCount = 3
		var storage Storage
		if rng.IntN(4) == 0 {
			storage.Grid = must(NewGrid(must(ParseThresholds("-1:1:0.125")), options.Rule))
		}
		folds := NewRandomFolds(foldCount, rng.Uint64())
		assignments := assignRandomFolds(t, data, folds.(*randomFolds))
		if data.weights != nil || rng.IntN(2) == 0 {
			rng.Shuffle(len(assignments), func(i, j int) { assignments[i], assignments[j] = assignments[j], assignments[i] })
			var counts []*Counts
			for fold := range foldCount {
				counts = append(counts, data.selectRows(func(row int) bool { return assignments[row] == fold }).countInRandomBatches(rng, storage))
			}
			folds = NewFolds(counts)
		}
		goal := generateGoal(rng)
		actual, err := must(data.countInRandomBatches(rng, storage).NewCursor(options)).CrossValidate(folds, goal.Goal)
		var expected HeldOut
		isFeasible := data.computeSummary()["n"] > 0
		for fold := range foldCount {
			training := data.selectRows(func(row int) bool { return assignments[row] != fold })
			all := training.computePoint(math.Inf(-1), GE)
			tuned, found := goal.findBest(training, storage.Grid, options.Rule, (all.TP+all.FP)/data.computePoint(math.Inf(-1), GE).Value(N))
			heldOut := data.selectRows(func(row int) bool { return assignments[row] == fold }).computePoint(tuned.Threshold, options.Rule)
			isFeasible = isFeasible && found
			expected.Thresholds = append(expected.Thresholds, tuned.Threshold)
			expected.Point = Point{TP: expected.Point.TP + heldOut.TP, FP: expected.Point.FP + heldOut.FP, FN: expected.Point.FN + heldOut.FN}
		}
		actual.Point = Point{TP: actual.Point.TP, FP: actual.Point.FP, FN: actual.Point.FN}
		isSame := slices.Equal(actual.Thresholds, expected.Thresholds) && actual.Point == expected.Point
		if isFeasible == errors.Is(err, ErrNoThreshold) || isFeasible && !isSame {
			t.Fatalf("%s subject to %q: actual %v (%v), expected %v", goal.Metric.Name, goal.SubjectTo, actual, err, expected)
		}
	})
}

func TestFoldWithoutScoresInRangeKeepsItsRows(t *testing.T) {
	below := Totals{Positives: 1, Negatives: 2}
	above := Totals{Positives: 3, Negatives: 4}
	cursor := must(new(Counts).NewRangeCursor(below, above, Options{}))
	actual := must(cursor.collectRanges(0, 0)).getPoint(0)
	if expected := [4]float64{3, 4, 2, 1}; [4]float64{actual.TP, actual.FP, actual.TN, actual.FN} != expected {
		t.Errorf("the matrix is %v, expected TP, FP, TN and FN of %v", actual, expected)
	}
}

func TestRandomFoldsAreUniform(t *testing.T) {
	folds := &randomFolds{count: 5, seed: 1}
	var pairCounts [25]float64
	getFirstFold := func(round float64) int {
		return slices.IndexFunc([]int{0, 1, 2, 3, 4}, func(fold int) bool { return folds.countRows(fold, 0, 5*round+1) > round })
	}
	for round := range 25_000 {
		pairCounts[5*getFirstFold(float64(round))+getFirstFold(float64(round+1))]++
	}
	if slices.Min(pairCounts[:]) < 870 || slices.Max(pairCounts[:]) > 1130 {
		t.Errorf("consecutive rounds start at these pairs of folds: %v", pairCounts)
	}
}
