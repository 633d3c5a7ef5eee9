package core

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// Bootstrap configures a Poisson bootstrap: each row is repeated a Poisson(1) number of times. So a count of k
// rows is one Poisson(k) draw, and the result depends on neither row order nor threads.
type Bootstrap struct {
	ReplicateCount int
	Seed           uint64
}

// MaxReplicates is the maximum number of bootstrap replicates.
const MaxReplicates = 1_000_000

// Interval is a percentile interval at the confidence level of the options. It is NaN if no replicate has a value.
type Interval struct {
	Low, High float64
	// DefinedShare is the fraction of the replicates that have a value. The others are left out.
	DefinedShare float64
}

// FeasibleShare is the DefinedShare of the best threshold.
var FeasibleShare = &Metric{Name: "feasible_share", Description: "The fraction of replicates in which some threshold meets the conditions."}

// SummarizeIntervals returns an interval for each summary metric.
func (b Bootstrap) SummarizeIntervals(counts *Counts, options Options, metrics Metrics) ([]Interval, error) {
	var accumulators accumulatorSet
	for _, m := range metrics {
		accumulators |= m.accumulators
	}
	merges := [2]bool{accumulators&^rankAccumulators == 0, accumulators&^(accumulateROC|accumulateKS|accumulatePartialAUC) == 0}
	return b.computeIntervals(counts, options, merges, len(metrics), func(replicate *Cursor, values []float64) error {
		summary, err := replicate.Summarize(metrics...)
		for i := 0; i < len(metrics) && err == nil; i++ {
			values[i] = summary.Value(metrics[i])
		}
		return err
	})
}

// SearchIntervals returns the intervals of the best threshold and of its objective.
func (b Bootstrap) SearchIntervals(counts *Counts, options Options, goal Goal) ([]Interval, error) {
	// With these objectives, the best threshold is the score of a positive.
	mergesNegatives := goal.SubjectTo == nil && !goal.Minimize && slices.Contains(Metrics{F1, FBeta, Accuracy, Youden, MCC}, goal.Metric)
	return b.computeIntervals(counts, options, [2]bool{mergesNegatives, false}, 2, func(replicate *Cursor, values []float64) error {
		search := replicate.NewSearch(goal)
		err := replicate.Reduce(search)
		fillConstant(values, math.NaN())
		if point, found := search.GetBestPoint(); found {
			copy(values, []float64{point.Threshold, point.Value(search.goal.Metric)})
		}
		return err
	})
}

// computeIntervals lets consecutive scores that have only one class share a draw, where merges is true for its label.
func (b Bootstrap) computeIntervals(
	counts *Counts, options Options, merges [2]bool, valueCount int, evaluate func(replicate *Cursor, values []float64) error,
) ([]Interval, error) {
	cursor, err := counts.NewCursor(options)
	switch {
	case err != nil:
		return nil, err
	case b.ReplicateCount < 1 || b.ReplicateCount > MaxReplicates:
		return nil, fmt.Errorf("bootstrap is %d, but must be from 1 to %d", b.ReplicateCount, MaxReplicates)
	case cursor.params.weighted || cursor.params.hasCostColumns():
		return nil, errors.New("bootstrap needs counts without weights or cost columns")
	case cursor.isStrict || !cursor.isExact:
		merges = [2]bool{}
	}
	replicates := make([]replicateRange, parallel.GetWorkerCount(options.Threads, b.ReplicateCount))
	sample := &replicateRange{}
	budget := counts.storage.Budget
	entrySize := 24 + 16*len(replicates)
	reservedCount := 0
	defer func() { budget.Reserve(-reservedCount*entrySize, 0) }()
	err = cursor.VisitBlocks(func(block *Block) error {
		sample.appendBlock(block, merges)
		if !budget.Reserve((len(sample.scores)-reservedCount)*entrySize, RequiredFraction) {
			return fmt.Errorf("a bootstrap keeps %d bytes for each distinct score, which exceeds the memory limit: raise it, or round the scores",
				entrySize)
		}
		reservedCount = len(sample.scores)
		return nil
	})
	if err != nil {
		return nil, err
	}
	values := make([]float64, b.ReplicateCount*valueCount)
	err = parallel.RunTasks(options.Threads, b.ReplicateCount, func(worker, i int) error {
		replicate := replicates[worker].draw(sample, cursor, rand.NewPCG(b.Seed, uint64(i)*0x9e3779b97f4a7c15))
		return evaluate(replicate, values[i*valueCount:][:valueCount])
	})
	intervals := make([]Interval, valueCount)
	for column := range intervals {
		var sorted []float64
		for row := range slices.Chunk(values, valueCount) {
			sorted = append(sorted, row[column])
		}
		sorted = slices.DeleteFunc(sorted, math.IsNaN)
		slices.Sort(sorted)
		tail := (1 - cursor.params.Confidence) / 2
		intervals[column] = Interval{Low: getPercentile(sorted, tail), High: getPercentile(sorted, 1-tail)}
		intervals[column].DefinedShare = float64(len(sorted)) / float64(b.ReplicateCount)
	}
	return intervals, err
}

func getPercentile(sorted []float64, fraction float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	rank, remainder := math.Modf(fraction * float64(len(sorted)-1))
	low := sorted[int(rank)]
	high := sorted[min(int(rank)+1, len(sorted)-1)]
	if math.IsInf(low, 0) || math.IsInf(high, 0) {
		return sorted[int(math.Round(rank+remainder))]
	}
	return low + remainder*(high-low)
}

// replicateRange is the scoreRange of all rows of a sample or of a replicate.
type replicateRange struct {
	scores []float64
	counts [2][]int64 // by label
	totals Totals
}

func (r *replicateRange) appendBlock(b *Block, merges [2]bool) {
	for i, score := range b.Scores {
		entry := [2]int64{int64(b.Negatives[i]), int64(b.Positives[i])}
		label := kernel.ToInt(entry[0] == 0)
		if last := len(r.scores) - 1; last >= 0 && merges[label] && entry[1-label] == 0 && r.counts[1-label][last] == 0 {
			r.scores[last] = score
			r.counts[label][last] += entry[label]
			continue
		}
		r.scores = append(r.scores, score)
		r.counts[0] = append(r.counts[0], entry[0])
		r.counts[1] = append(r.counts[1], entry[1])
	}
}

func (r *replicateRange) draw(sample *replicateRange, cursor *Cursor, source *rand.PCG) *Cursor {
	r.scores = sample.scores
	var totals [2]float64
	below := make([]int64, 2) // a grid has rows below its first threshold
	if !cursor.isExact {
		drawPoisson(below, []int64{int64(cursor.positions[0].below.Negatives), int64(cursor.positions[0].below.Positives)}, source)
	}
	for label, means := range sample.counts {
		r.counts[label] = kernel.Resize(r.counts[label], len(means))
		totals[label] = float64(drawPoisson(r.counts[label], means, source))
	}
	r.totals = Totals{Positives: totals[1], Negatives: totals[0]}
	replicate := *cursor
	replicate.Totals = Totals{Positives: totals[1] + float64(below[1]), Negatives: totals[0] + float64(below[0])}
	replicate.ranges = []scoreRange{r}
	replicate.positions = []rangePosition{{cursor: &replicate, below: Totals{Positives: float64(below[1]), Negatives: float64(below[0])}}}
	return &replicate
}

func (r *replicateRange) GetTotals() Totals      { return r.totals }
func (r *replicateRange) getLowerBound() float64 { return math.Inf(-1) }

func (r *replicateRange) visitBlocks(position *rangePosition, visit func(*Block) error) error {
	buffers := blockBufferPool.Get().(*blockBuffers)
	defer blockBufferPool.Put(buffers)
	positiveCount := int64(position.below.Positives)
	negativeCount := int64(position.below.Negatives)
	keepsEmpty := int64(kernel.ToInt(!position.cursor.isExact))
	for start := 0; start < len(r.scores); start += blockLength {
		b := buffers.allocateBlock(position.cursor, blockLength)
		source := r.scores[start:min(start+blockLength, len(r.scores))]
		negatives := r.counts[0][start:][:len(source)]
		positives := r.counts[1][start:][:len(source)]
		scores := b.Scores
		fn := b.fn[:len(scores)]
		tn := b.tn[:len(scores)]
		n := 0
		for i, score := range source {
			scores[n] = score
			fn[n] = float64(positiveCount)
			tn[n] = float64(negativeCount)
			positiveCount += positives[i]
			negativeCount += negatives[i]
			n += kernel.ToInt(positives[i]|negatives[i]|keepsEmpty != 0)
		}
		if n == 0 {
			continue
		}
		fn[n] = float64(positiveCount)
		tn[n] = float64(negativeCount)
		b.deriveFromCumulative(n)
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}
