package eval_test

import (
	"fmt"
	"log"

	"github.com/thresher-sql/thresher/eval"
)

var (
	scores = []float64{0.9, 0.8, 0.7, 0.6, 0.4, 0.2}
	labels = []bool{true, false, true, true, false, false}
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleCounts_Sweep() {
	counts := must(eval.Count(scores, labels))
	curve := must(counts.Sweep(eval.Options{}))
	fmt.Println(curve.Thresholds)
	fmt.Println(curve.TP, curve.FP)
	fmt.Printf("%.2f\n", curve.Values(eval.Precision))
	// Output:
	// [0.2 0.4 0.6 0.7 0.8 0.9]
	// [3 3 3 2 1 1] [3 2 1 1 1 0]
	// [0.50 0.60 0.75 0.67 0.50 1.00]
}

func ExampleCounts_Summarize() {
	summary := must(must(eval.Count(scores, labels)).Summarize(eval.Options{}))
	fmt.Printf("AUC %.3f, baseline %.1f\n", summary.Value(eval.ROCAUC), summary.Value(eval.BaselineAccuracy))
	// Output: AUC 0.778, baseline 0.5
}

func ExampleCounts_Best() {
	goal := eval.Goal{Metric: eval.Precision, SubjectTo: must(eval.ParseCondition("recall >= 0.6", eval.PointMetrics))}
	best := must(must(eval.Count(scores, labels)).Best(goal, eval.Options{}))
	fmt.Println(best.Threshold, best.Value(eval.Precision), best.Value(eval.Recall))
	// Output: 0.6 0.75 1
}

// Counts on a grid take any number of batches in constant memory.
func ExampleGrid() {
	grid := must(eval.NewGrid(must(eval.ParseThresholds("0.25:0.75:0.25")), eval.GE))
	counts := eval.Storage{Grid: grid}.NewCounts()
	for range 1000 {
		if err := counts.Add(eval.Rows{Scores: scores, Labels: labels}); err != nil {
			log.Fatal(err)
		}
	}
	curve := must(counts.Sweep(eval.Options{}))
	fmt.Println(curve.Thresholds, curve.TP, curve.FP)
	// Output: [0.25 0.5 0.75] [3000 3000 1000] [2000 1000 1000]
}

func ExampleCounts_Merge() {
	week, day := must(eval.Count(scores[:3], labels[:3])), must(eval.Count(scores[3:], labels[3:]))
	if err := week.Merge(day); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", must(week.Summarize(eval.Options{}, eval.ROCAUC)).Value(eval.ROCAUC))
	// Output: 0.778
}

func ExampleGroups() {
	groups := eval.Storage{}.NewGroups()
	writer := groups.NewWriter()
	rows := eval.Rows{Scores: scores, Labels: labels, Weights: []float64{1, 1, 3, 1, 1, 1}}
	if err := writer.Add([]int32{0, 0, 0, 1, 1, 1}, rows); err != nil {
		log.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		log.Fatal(err)
	}
	for id := range 2 {
		fmt.Println(id, must(groups.Counts(id).Summarize(eval.Options{})).Value(eval.ROCAUC))
	}
	// Output:
	// 0 0.25
	// 1 1
}
