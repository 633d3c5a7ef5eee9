package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func benchmarkJob(b *testing.B, job func(Rows)) {
	for _, n := range []int{100, 10_000, 1_000_000, 20_000_000} {
		for name, score := range map[string]func(*rand.Rand) float64{
			"distinct": (*rand.Rand).Float64,
			"rounded":  func(rng *rand.Rand) float64 { return math.Round(1000*rng.Float64()) / 1000 },
		} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				rows := generateRows(n, score)
				b.ReportAllocs()
				for b.Loop() {
					job(rows)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
			})
		}
	}
}

func BenchmarkSummary(b *testing.B) {
	benchmarkJob(b, func(rows Rows) {
		must(must(Count(rows.Scores, rows.Labels)).Summarize(Options{}, ROCAUC, AveragePrecision, BestF1))
	})
}

func BenchmarkGrid(b *testing.B) {
	storage := Storage{Grid: must(NewGrid(must(ParseThresholds("0:1:0.01")), GE))}
	benchmarkJob(b, func(rows Rows) {
		counts := storage.NewCounts()
		requireNoError(counts.Add(rows))
		must(counts.Sweep(Options{}))
	})
}
