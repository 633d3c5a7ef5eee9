package core

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPoissonDrawsHaveTheirDistribution(t *testing.T) {
	const drawCount = 200_000
	draws := make([]int64, drawCount)
	for _, mean := range []float64{1, 7, poissonTableCount - 1, poissonTableCount, 1000} {
		total := float64(drawPoisson(draws, slices.Repeat([]int64{int64(mean)}, drawCount), rand.NewPCG(1, 2)))
		var squares, modeCount float64
		for _, draw := range draws {
			squares += (float64(draw) - mean) * (float64(draw) - mean)
			modeCount += map[bool]float64{true: 1}[float64(draw) == mean]
		}
		logFactorial, _ := math.Lgamma(mean + 1)
		expectedModeCount := drawCount * math.Exp(mean*math.Log(mean)-mean-logFactorial)
		isMeanClose := math.Abs(total-mean*drawCount) < 4*math.Sqrt(mean*drawCount)
		if !isMeanClose || math.Abs(squares/drawCount/mean-1) > 0.02 || math.Abs(modeCount-expectedModeCount) > 4*math.Sqrt(expectedModeCount) {
			t.Errorf("Poisson(%v) has the mean %v, the variance %v and %v draws of its mode", mean, total/drawCount, squares/drawCount, modeCount)
		}
	}
}

func generateBinormalCounts(rng *rand.Rand, rowCount int) *Counts {
	scores := make([]float64, rowCount)
	labels := make([]bool, rowCount)
	for row := range scores {
		labels[row] = rng.Float64() < 0.3
		scores[row] = 1 / (1 + math.Exp(-rng.NormFloat64()-map[bool]float64{true: 0.5, false: -0.5}[labels[row]]))
	}
	return must(Count(scores, labels))
}

func TestBootstrapIntervalsCoverTheTrueValue(t *testing.T) {
	const trialCount = 400
	rng := rand.New(rand.NewPCG(1, 1))
	population := must(generateBinormalCounts(rng, 2_000_000).Summarize(Options{}))
	for _, metric := range []*Metric{ROCAUC, AveragePrecision, Brier} { // each merges scores differently
		coveredCount := 0.0
		for trial := range uint64(trialCount) {
			bootstrap := Bootstrap{ReplicateCount: 400, Seed: trial}
			interval := must(bootstrap.SummarizeIntervals(generateBinormalCounts(rng, 600), Options{}, Metrics{metric}))[0]
			if truth := population.Value(metric); interval.Low <= truth && truth <= interval.High {
				coveredCount++
			}
		}
		t.Logf("%s: coverage %.3f", metric.Name, coveredCount/trialCount)
		if coverage := coveredCount / trialCount; coverage < 0.915 || coverage > 0.98 {
			t.Errorf("the 95%% interval of %s covers its true value in %.3f of the trials", metric.Name, coverage)
		}
	}
}

func TestBootstrapIgnoresRowOrderAndThreads(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		data.weights = nil
		bootstrap := Bootstrap{ReplicateCount: 5, Seed: 3}
		var results [2][]Interval
		for i := range results {
			counts := data.countInRandomBatches(rng, Storage{})
			counts.storage.Budget = nil
			options.Threads = 1 + i
			results[i] = append(must(bootstrap.SummarizeIntervals(counts, options, Metrics{AveragePrecision, BestF1Threshold})),
				must(bootstrap.SearchIntervals(counts, options, Goal{Metric: Cost, Minimize: true}))...)
		}
		if !slices.EqualFunc(results[0], results[1], func(a, b Interval) bool { return isClose(a.Low, b.Low) && isClose(a.High, b.High) }) {
			t.Errorf("the intervals are %v and %v", results[0], results[1])
		}
	})
}
