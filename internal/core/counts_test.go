package core

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func generateRows(n int, score func(*rand.Rand) float64) Rows {
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	rows := Rows{Scores: make([]float64, n), Labels: make([]bool, n)}
	for i := range n {
		rows.Scores[i] = score(rng)
		rows.Labels[i] = rng.Float64() < rows.Scores[i]
	}
	return rows
}

func TestMemoryScalesWithDistinctScores(t *testing.T) {
	budget := NewBudget(math.MaxInt64, nil)
	counts := Storage{Budget: budget}.NewCounts()
	rows := generateRows(100_000, func(rng *rand.Rand) float64 { return float64(rng.IntN(1000)) / 1000 })
	for range 30 {
		requireNoError(counts.Add(rows))
	}
	once := must(must(Count(rows.Scores, rows.Labels)).Sweep(Options{}))
	curve := must(counts.Sweep(Options{}))
	if budget.GetUsedBytes() > 500_000 || curve.Len() != 1000 || curve.TP[500] != 30*once.TP[500] {
		t.Errorf("%d bytes for %d scores; tp %v, expected %v", budget.GetUsedBytes(), curve.Len(), curve.TP[500], 30*once.TP[500])
	}
	counts.Reset()
	if budget.GetUsedBytes() != 0 {
		t.Errorf("%d bytes remain after Reset", budget.GetUsedBytes())
	}
}

func TestSpillingRespectsBudgetAndPreservesResult(t *testing.T) {
	rows := generateRows(1_000_000, (*rand.Rand).Float64)
	budget := NewBudget(1<<20, new(memorySpillFile))
	spilled := Storage{Budget: budget}.NewCounts()
	requireNoError(spilled.Add(rows))
	actual := must(spilled.Sweep(Options{}))
	expected := must(must(Count(rows.Scores, rows.Labels)).Sweep(Options{}))
	if budget.GetUsedBytes() > 5<<18 || !slices.Equal(actual.Thresholds, slices.Sorted(slices.Values(rows.Scores))) ||
		!slices.Equal(actual.FP, expected.FP) {
		t.Errorf("holds %d bytes, or gave another curve", budget.GetUsedBytes())
	}
	full := Storage{Budget: NewBudget(1<<20, &memorySpillFile{capacity: 1 << 21})}.NewCounts()
	if err := full.Add(rows); !errors.Is(err, errDiskFull) {
		t.Errorf("a full disk returned %v", err)
	}
}

func TestWeightsKeepTheirPrecision(t *testing.T) {
	rows := generateRows(300_000, (*rand.Rand).Float64)
	rows.Weights = slices.Repeat([]float64{0.1}, len(rows.Labels))
	rows.Scores[0] = -1
	rows.Labels[0] = false
	rows.Weights[0] = 1e-9
	for _, storage := range []Storage{{}, {Grid: must(NewGrid([]float64{-1, 0}, GE))}} {
		counts := storage.NewCounts()
		requireNoError(counts.Add(rows))
		curve := must(counts.Sweep(Options{}))
		if total := curve.TP[0] + curve.FP[0]; !isNearlyEqual(total, sumExactly(rows.Weights...)) || curve.TN[0] != 0 || curve.TN[1] != 1e-9 {
			t.Errorf("total %v, tn %v", total, curve.TN[:2])
		}
	}
}

func TestMetricsIgnoreTheScaleOfWeights(t *testing.T) {
	rows := generateRows(50, (*rand.Rand).Float64)
	plain := must(Count(rows.Scores, rows.Labels))
	for _, weight := range []float64{1e-250, 1e250} {
		rows.Weights = slices.Repeat([]float64{weight}, 50)
		counts := new(Counts)
		requireNoError(counts.Add(rows))
		for _, m := range []*Metric{ROCAUC, AveragePrecision, KS, PartialAUC} {
			actual := must(counts.Summarize(Options{})).Value(m)
			expected := must(plain.Summarize(Options{})).Value(m)
			if !isClose(actual, expected) {
				t.Errorf("weight %v: %s is %v, expected %v", weight, m.Name, actual, expected)
			}
		}
		actual := must(counts.ComputePointAt(0.5, Options{})).Value(MCC)
		expected := must(plain.ComputePointAt(0.5, Options{})).Value(MCC)
		if !isClose(actual, expected) {
			t.Errorf("weight %v: mcc is %v, expected %v", weight, actual, expected)
		}
	}
}

func TestIntervalAtBillionsOfRows(t *testing.T) {
	// Of m rows a class, a share q is on the wrong score. Placements are then (1-q)/2 + 1/2 or
	// (1-q)/2, so each class's variance is q(1-q)/4.
	const m, incorrect = 4e10, 4e3
	counts := new(Counts)
	requireNoError(counts.Add(Rows{
		Scores:           []float64{0, 1, 0, 1},
		Labels:           []bool{false, true, true, false},
		Weights:          []float64{m - incorrect, m - incorrect, incorrect, incorrect},
		WeightsAreCounts: true,
	}))
	s := must(counts.Summarize(Options{}))
	q := incorrect / m
	if expected := z95 * math.Sqrt(q*(1-q)/2/(m-1)); !isClose(s.Value(ROCAUC), 1-q) || math.Abs(s.computeROCMargin()/expected-1) > 1e-9 {
		t.Errorf("AUC %v ± %v, expected %v ± %v", s.Value(ROCAUC), s.computeROCMargin(), 1-q, expected)
	}
}

func TestEachTypeOfScoreRoundsItsOwnThresholds(t *testing.T) {
	counts := new(Counts)
	requireNoError(counts.Add(Rows{Scores32: []float32{0.7}, Labels: []bool{true}}))
	requireNoError(counts.Add(Rows{Scores32: []float32{0.7001953125, 0.69970703125}, IsFloat16: true, Labels: []bool{true, true}}))
	requireNoError(counts.Add(Rows{Scores: []float64{float64(float32(0.7))}, Labels: []bool{true}}))
	if p := must(counts.ComputePointAt(0.7, Options{})); p.TP != 2 || p.FN != 2 {
		t.Errorf("at 0.7: %+v", p)
	}
	if actual := must(counts.Sweep(Options{})).TP; !slices.Equal(actual, []float64{4, 3, 1}) {
		t.Errorf("tp is %v", actual)
	}
}

func TestInvalidBatchIsRejectedAtomically(t *testing.T) {
	one := []float64{1, 1}
	labels := []bool{true, false}
	for expected, rows := range map[string]Rows{
		"2 scores but 1 labels":     {Scores: one, Labels: labels[:1]},
		"row 1: the score is NaN":   {Scores: []float64{0, math.NaN()}, Labels: labels},
		"row 1: the weight is -2":   {Scores: one, Labels: labels, Weights: []float64{1, -2}},
		"row 0: the weight is +Inf": {Scores: one, Labels: labels, Weights: []float64{math.Inf(1), 1}},
	} {
		counts := new(Counts)
		if err := counts.Add(rows); err == nil || !strings.Contains(err.Error(), expected) || counts.GetEntryCount() != 0 {
			t.Errorf("actual %v, expected %q", err, expected)
		}
	}
}

func TestParseThresholds(t *testing.T) {
	for text, expected := range map[string][]float64{
		"0.1:0.4:0.1": {0.1, 0.2, 0.3, 0.4}, "0:1:0.3, 7": {0, 0.3, 0.6, 0.9, 7}, "-1e-3:0:1e-3,inf": {-0.001, 0, math.Inf(1)},
	} {
		if actual := must(ParseThresholds(text)); !slices.Equal(actual, expected) {
			t.Errorf("%s returned %v", text, actual)
		}
	}
	for text, expected := range map[string]string{
		"0:1:1e-12": "more than 2000000", "0:1e308:5e-324": "more than", "1:0:0.1": "ascending", "0:1:0": "ascending",
		"0:1": "start:end:step", "nan": "not a number", "0.5,": "not a number",
	} {
		if _, err := ParseThresholds(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s returned %v, expected %q", text, err, expected)
		}
	}
}

func FuzzParseThresholds(f *testing.F) {
	f.Add("0:1:0.25,0.1")
	f.Add("-1e308:1e308:1e307")
	f.Fuzz(func(t *testing.T, text string) {
		thresholds, err := ParseThresholds(text)
		if err == nil && (len(thresholds) == 0 || slices.ContainsFunc(thresholds, math.IsNaN)) {
			t.Errorf("%q returned %v", text, thresholds)
		}
	})
}

func FuzzParseCondition(f *testing.F) {
	f.Add("recall>=0.9 AND accuracy > baseline_accuracy")
	f.Add("1e-3 <> fpr")
	f.Fuzz(func(t *testing.T, text string) {
		if condition, err := ParseCondition(text, PointMetrics); err == nil {
			if again := must(ParseCondition(condition.String(), PointMetrics)); !slices.Equal(again, condition) {
				t.Errorf("%q reads back as %q", condition, again)
			}
		}
	})
}

func TestComparisonsAllowForRounding(t *testing.T) {
	almost := math.Nextafter(0.3, 0)
	for operator, expected := range map[string]bool{">=": true, "<=": true, "=": true, "<": false, ">": false, "!=": false} {
		c := must(ParseCondition("f1 "+operator+" 0.3", PointMetrics))[0]
		if c.Evaluate(almost, 0.3) != expected || c.Evaluate(math.NaN(), 0.3) {
			t.Errorf("%s is wrong on a near tie or a NaN", operator)
		}
	}
}
