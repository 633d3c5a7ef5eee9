package core

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnlabeledRowsAndCostColumnsMatchNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		labeled := data.selectRows(func(row int) bool { return row%3 == 0 })
		unlabeled := data.selectRows(func(row int) bool { return row%3 != 0 })
		costs := *labeled
		costs.weights = nil
		for range costs.scores {
			costs.weights = append(costs.weights, float64(rng.IntN(9)-3))
		}
		storage := Storage{Budget: NewBudget([]int64{1, 1 << 30}[rng.IntN(2)], new(memorySpillFile))}
		if rng.IntN(3) == 0 {
			storage.Grid = must(NewGrid(must(ParseThresholds("-1:1:0.1")), options.Rule))
		}
		counts := labeled.countInRandomBatches(rng, storage)
		for side, table := range map[Side]*naiveTable{UnlabeledSide: unlabeled, FlaggedCostSide: &costs, UnflaggedCostSide: labeled} {
			rows := table.sliceRows(0, len(table.scores))
			rows.Side = side
			requireNoError(counts.Add(rows))
		}
		curve := must(counts.Sweep(options))
		for i, threshold := range curve.Thresholds {
			all := data.computePoint(threshold, options.Rule)
			point := labeled.computePoint(threshold, options.Rule)
			flaggedCosts := costs.computePoint(threshold, options.Rule)
			for m, expected := range map[*Metric]float64{
				Flagged:     all.TP + all.FP,
				FlaggedRate: (all.TP + all.FP) / (all.TP + all.FP + all.TN + all.FN),
				Cost:        3*point.FP + 5*point.FN + flaggedCosts.TP + flaggedCosts.FP + point.TN + point.FN,
			} {
				if actual := curve.GetPoint(i).Value(m); !isClose(actual, expected) || !isClose(curve.Values(m)[i], expected) {
					t.Fatalf("%s at %v is %v, expected %v", m.Name, threshold, actual, expected)
				}
			}
		}
	})
}

func TestOperatingPointsMatchNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		const limit, k = 0.25, 5
		all := data.computePoint(math.Inf(-1), GE)
		expected := make([]float64, 4)
		var above Point
		for _, score := range slices.Backward(data.listDistinctScores()) {
			point := data.computePoint(score, GE)
			m := computeNaiveMetrics(point)
			for i, candidate := range []struct {
				isFeasible bool
				value      float64
			}{{point.FP <= limit*all.FP, m["recall"]}, {m["recall"] >= limit, m["precision"]}, {m["precision"] >= limit, m["recall"]}} {
				if candidate.isFeasible {
					expected[i] = max(expected[i], candidate.value)
				}
			}
			tieSize := point.TP + point.FP - above.TP - above.FP
			expected[3] += (point.TP - above.TP) * min(max((k-above.TP-above.FP)/tieSize, 0), 1) / all.TP
			above = point
		}
		var metrics Metrics
		for _, name := range []string{"recall_at_fpr(0.25)", "precision_at_recall(0.25)", "recall_at_precision(0.25)", "recall_at_k(5)"} {
			metrics = append(metrics, must(SummaryMetrics.Find(name)))
		}
		summary := must(data.countInRandomBatches(rng, Storage{}).Summarize(options, metrics...))
		for i, m := range metrics {
			if all.TP == 0 || i == 0 && all.FP == 0 {
				expected[i] = math.NaN()
			}
			if !isClose(summary.Value(m), expected[i]) {
				t.Errorf("%s is %v, expected %v", m.Name, summary.Value(m), expected[i])
			}
		}
	})
}

func TestGainsMatchNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		const binCount = 4
		total := data.computePoint(0, GE).Value(N)
		var expected [][]float64 // the bin, its threshold and the recall
		for _, score := range slices.Backward(data.listDistinctScores()) {
			above := data.computePoint(score, GT)
			row := []float64{math.Floor((above.TP+above.FP)*binCount/total) + 1, score, data.computePoint(score, GE).Value(Recall)}
			expected = append(slices.DeleteFunc(expected, func(other []float64) bool { return other[0] == row[0] }), row)
		}
		actual := must(must(data.countInRandomBatches(rng, Storage{}).NewCursor(options)).ComputeGains(binCount))
		if !slices.EqualFunc(actual, expected, func(a, b []float64) bool { return a[0] == b[0] && a[1] == b[1] && isClose(a[6], b[2]) }) {
			t.Fatalf("actual %v, expected %v", actual, expected)
		}
	})
}
