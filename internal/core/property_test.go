package core

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/thresher-sql/thresher/internal/core/runstore"
)

var scoreShapes = []struct {
	name     string
	generate func(rng *rand.Rand, i int) float64
}{
	{name: "uniform", generate: func(rng *rand.Rand, _ int) float64 { return rng.Float64() }},
	{name: "logits", generate: func(rng *rand.Rand, _ int) float64 { return 5 * rng.NormFloat64() }},
	{name: "ties", generate: func(rng *rand.Rand, _ int) float64 { return float64(rng.IntN(6)) / 5 }},
	{name: "constant", generate: func(*rand.Rand, int) float64 { return 0.5 }},
	{name: "sorted", generate: func(_ *rand.Rand, i int) float64 { return float64(i/3) - 40 }},
	{name: "piled up", generate: func(rng *rand.Rand, _ int) float64 { return 1 / (1 + math.Exp(30*rng.NormFloat64())) }},
	{name: "half zeros", generate: func(rng *rand.Rand, _ int) float64 { return max(0, rng.Float64()-0.5) }},
	{name: "adjacent doubles", generate: func(rng *rand.Rand, _ int) float64 { return 0.5 + float64(rng.IntN(40)-20)*0x1p-53 }},
	{
		name: "edges",
		generate: func(rng *rand.Rand, _ int) float64 {
			size := []float64{0, 5e-324, 1e-323, 1e-45, 1, math.MaxFloat64, math.Inf(1)}[rng.IntN(7)]
			return math.Copysign(size, rng.NormFloat64())
		},
	},
}

func generateTable(rng *rand.Rand, generate func(*rand.Rand, int) float64) *naiveTable {
	t := &naiveTable{scoreType: ScoreType(rng.IntN(5) % 3)}
	prevalence := []float64{0, 0.03, 0.3, 0.5, 0.5, 1}[rng.IntN(6)]
	weighted := rng.IntN(3) == 0
	for i := range []int{1, 2, 7, 60, 400, 700}[rng.IntN(6)] {
		score := t.scoreType.Round(generate(rng, i))
		if t.scoreType != Float64 {
			score = float64(float32(score))
		}
		t.scores = append(t.scores, score)
		t.labels = append(t.labels, rng.Float64() < prevalence)
		if weighted {
			t.weights = append(t.weights, float64(rng.IntN(5))/4)
		}
	}
	return t
}

type memorySpillFile struct {
	sync.Mutex
	data     []byte
	capacity int
}

var errDiskFull = errors.New("disk full")

func (d *memorySpillFile) Append(parts ...[]byte) (int64, error) {
	d.Lock()
	defer d.Unlock()
	offset := len(d.data)
	d.data = append(d.data, slices.Concat(parts...)...)
	if d.capacity > 0 && len(d.data) > d.capacity {
		return 0, errDiskFull
	}
	return int64(offset), nil
}

func (d *memorySpillFile) ReadAt(p []byte, offset int64) (int, error) {
	d.Lock()
	defer d.Unlock()
	return bytes.NewReader(d.data).ReadAt(p, offset)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func requireNoError(err error) { must(0, err) }

// countInRandomBatches adds the table in random batches to several counts, and merges them.
func (t *naiveTable) countInRandomBatches(rng *rand.Rand, storage Storage) *Counts {
	if rng.IntN(3) == 0 {
		storage.Budget = NewBudget(1, new(memorySpillFile))
	}
	parts := []*Counts{storage.NewCounts(), storage.NewCounts(), storage.NewCounts()}[:1+rng.IntN(3)]
	all := t.sliceRows(0, len(t.labels))
	maxCount := []int{1, 10, 1000}[rng.IntN(3)]
	for start, end := 0, 0; start < len(t.labels); start = end {
		end = min(start+1+rng.IntN(maxCount), len(t.labels))
		part := parts[rng.IntN(len(parts))]
		requireNoError(part.Add(all.Slice(start, end)))
		if rng.IntN(100) == 0 { // neither reading nor being merged from disturbs counts
			must(part.Sweep(Options{}))
			requireNoError(storage.NewCounts().Merge(part))
		}
	}
	for _, part := range parts[1:] {
		requireNoError([]func(*Counts) error{parts[0].Merge, parts[0].MoveFrom}[rng.IntN(2)](part))
	}
	return parts[0]
}

// runOnEachTable runs a property on seeded tables of every shape. On odd seeds the inner sizes shrink,
// so that a few hundred rows take the paths of a few million.
func runOnEachTable(t *testing.T, property func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options)) {
	sizes := []*int{
		&runstore.MaxRunLength,
		&runstore.MinSharedRunLength,
		&runstore.FirstDuplicateCheck,
		&runstore.TargetRangeLength,
		&blockLength,
		&minPrunedBlockLength,
		&minLoggedGroupCount,
		&maxChunkLength,
		&runstore.MinRankedLength,
	}
	for _, shape := range scoreShapes {
		for seed := range uint64(60) {
			t.Run(fmt.Sprint(shape.name, "/seed ", seed), func(t *testing.T) {
				for i, size := range sizes[:len(sizes)*int(seed%2)] {
					old := *size
					*size = []int{64, 8, 16, 20, 5, 1, 100, 32, 1}[i]
					t.Cleanup(func() { *size = old })
				}
				rng := rand.New(rand.NewPCG(seed, uint64(len(shape.name))))
				options := Options{Rule: Rule(rng.IntN(2)), Threads: 1 + rng.IntN(4), Beta: 2, Costs: &Costs{FP: 3, FN: 5}}
				property(t, rng, generateTable(rng, shape.generate), options)
			})
		}
	}
}

func isClose(actual, expected float64) bool {
	return actual == expected || math.IsNaN(actual) && math.IsNaN(expected) || math.Abs(actual-expected) <= 1e-11*max(1, math.Abs(expected))
}

func isSamePoint(a, b Point) bool {
	a.params, b.params = nil, nil
	return a == b && math.Signbit(a.Threshold) == (b.Threshold < 0)
}

func checkCurve(t *testing.T, curve *Curve, data *naiveTable, thresholds []float64, rule Rule) {
	t.Helper()
	if curve.Len() != len(thresholds) {
		t.Fatalf("%d thresholds, expected %d", curve.Len(), len(thresholds))
	}
	columns := map[string][]float64{}
	for _, m := range ThresholdMetrics {
		columns[m.Name] = curve.Values(m)
	}
	for i, threshold := range thresholds {
		expected := data.computePoint(threshold, rule)
		if !isSamePoint(curve.GetPoint(i), expected) {
			t.Fatalf("actual %v, expected %v", curve.GetPoint(i), expected)
		}
		for name, value := range computeNaiveMetrics(expected) {
			if !isClose(columns[name][i], value) {
				t.Fatalf("%s at %v is %v, expected %v", name, expected, columns[name][i], value)
			}
		}
	}
}

func TestSweepMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		checkCurve(t, must(data.countInRandomBatches(rng, Storage{}).Sweep(options)), data, data.listDistinctScores(), options.Rule)
	})
}

func TestGridMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		thresholds := must(ParseThresholds([]string{"0:1:0.1", "-inf,-0,0.7,inf", "-50:50:3"}[rng.IntN(3)]))
		grid := must(NewGrid(append(thresholds, data.scores[:min(len(data.scores), rng.IntN(9))]...), options.Rule))
		direct := data.countInRandomBatches(rng, Storage{Grid: grid})
		restored := Storage{Grid: grid}.NewCounts()
		scores, positives, negatives := direct.GetBinRows()
		requireNoError(restored.Add(Rows{Scores: scores, Labels: slices.Repeat([]bool{true}, len(scores)), Weights: positives}))
		requireNoError(restored.Add(Rows{Scores: scores, Labels: make([]bool, len(scores)), Weights: negatives}))
		for _, counts := range []*Counts{direct, must(data.countInRandomBatches(rng, Storage{}).BinOnGrid(grid)), restored} {
			checkCurve(t, must(counts.Sweep(options)), data, grid.GetThresholds(), options.Rule)
		}
	})
}

func TestBinningMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		grid := must(NewGrid([]float64{math.Inf(-1), 0, 0.25, 0.5, data.scores[0], math.Inf(1)}, options.Rule))
		cursor := must(data.countInRandomBatches(rng, Storage{}).NewCursor(options))
		binning := cursor.NewBinning(grid)
		requireNoError(cursor.Reduce(binning))
		checkCurve(t, must(binning.Sweep(options)), data, grid.GetThresholds(), options.Rule)
	})
}

func TestSummaryMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		counts := data.countInRandomBatches(rng, Storage{})
		summary := must(counts.Summarize(options))
		rankMetrics := slices.DeleteFunc(SummaryMetrics.Exclude(LogLoss, Brier, D2Brier, D2LogLoss), (*Metric).NeedsArgument)
		ranked := must(counts.Summarize(options, rankMetrics...))
		for _, m := range rankMetrics {
			if !isClose(ranked.Value(m), summary.Value(m)) {
				t.Errorf("%s is %v from ranks, and %v from a sort", m.Name, ranked.Value(m), summary.Value(m))
			}
		}
		for name, expected := range data.computeSummary() {
			if actual := summary.Value(must(SummaryMetrics.Find(name))); !isClose(actual, expected) {
				t.Errorf("%s is %v, expected %v", name, actual, expected)
			}
		}
	})
}

// naiveGoal is a goal with its independent definition.
type naiveGoal struct {
	Goal
	isFeasible func(p Point, metrics map[string]float64, share float64) bool
}

func generateGoal(rng *rand.Rand) naiveGoal {
	name := []string{"f1", "youden", "cost", "precision", "mcc", "accuracy", "kappa", "lift", "flagged", "fnr"}[rng.IntN(10)]
	conditions := map[string]func(Point, map[string]float64, float64) bool{
		"":                 func(Point, map[string]float64, float64) bool { return true },
		"precision >= 0.5": func(_ Point, m map[string]float64, _ float64) bool { return m["precision"] >= 0.5 },
		"flagged <= 50":    func(_ Point, m map[string]float64, share float64) bool { return m["flagged"] <= 50*share+1e-11 },
		"recall >= 0.5 and fpr < recall": func(_ Point, m map[string]float64, _ float64) bool {
			return m["recall"] >= 0.5 && m["fpr"] < m["recall"]-1e-11
		},
		"recall > prevalence and fp <= 30": func(p Point, m map[string]float64, share float64) bool {
			return m["recall"] > (p.TP+p.FN)/(p.TP+p.FN+p.FP+p.TN)+1e-11 && p.FP <= 30*share+1e-11
		},
	}
	text := slices.Sorted(maps.Keys(conditions))[rng.IntN(len(conditions))]
	goal := Goal{Metric: must(ThresholdMetrics.Find(name)), Minimize: name == "cost", SubjectTo: must(ParseCondition(text, PointMetrics))}
	return naiveGoal{Goal: goal, isFeasible: conditions[text]}
}

// findBest scales limits on counts by share.
func (g naiveGoal) findBest(data *naiveTable, grid *Grid, rule Rule, share float64) (Point, bool) {
	candidates := data.listDistinctScores()
	if len(candidates) > 0 {
		candidates = append(candidates, math.Inf(1-2*int(rule)))
	}
	slices.Sort(candidates)
	if grid != nil {
		candidates = grid.GetThresholds()
	}
	return data.findBest(candidates, rule, func(p Point) float64 {
		metrics := computeNaiveMetrics(p)
		if !g.isFeasible(p, metrics, share) {
			return math.NaN()
		}
		return g.getSign() * metrics[g.Metric.Name]
	})
}

func TestBestMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		goal := generateGoal(rng)
		expected, found := goal.findBest(data, nil, options.Rule, 1)
		actual, err := data.countInRandomBatches(rng, Storage{}).Best(goal.Goal, options)
		if found == errors.Is(err, ErrNoThreshold) || !isSamePoint(actual, expected) {
			t.Fatalf("best %s: actual %v (%v), expected %v", goal.Metric.Name, actual, err, expected)
		}
	})
}

func TestCompareMatchesNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		for _, score := range data.scores {
			data.rival = append(data.rival, []float64{score, math.Round(rng.NormFloat64())}[rng.IntN(2)])
		}
		differences, auc := data.computePlacements(data.scores)
		rivals, rivalAUC := data.computePlacements(data.rival)
		for label := range differences {
			for i := range differences[label] {
				differences[label][i] -= rivals[label][i]
			}
		}
		actual := must(data.countInRandomBatches(rng, Storage{}).Compare(options))
		low := max(-1, auc-rivalAUC-z95*data.computeStandardError(differences))
		if !isClose(actual.AUC, auc) || !isClose(actual.RivalAUC, rivalAUC) || !isClose(actual.Low, low) {
			t.Fatalf("actual %+v, expected AUCs %v and %v, from %v", actual, auc, rivalAUC, low)
		}
	})
}
