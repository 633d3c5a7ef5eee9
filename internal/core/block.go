package core

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/core/runstore"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// Block is a sequence of consecutive distinct scores, in ascending order, with their counts. Its slices
// are valid only during the visit.
type Block struct {
	Scores []float64
	// Positives and Negatives are the counts at exactly each score.
	Positives, Negatives []float64

	// The confusion matrix when each score is the lowest flagged, and one more entry with all of
	// the block's scores unflagged.
	tp, fp, tn, fn []float64
	cursor         *Cursor
	scratch        *[]float64
	curve          Curve
}

// GetCurve returns the confusion matrix at each of the block's scores, under the cursor's rule.
func (b *Block) GetCurve() *Curve { return b.getCurveFrom(kernel.ToInt(b.cursor.isStrict)) }

// CountBelow counts the input rows with a score below Scores[i]. With i = len(Scores) it includes the
// entire block.
func (b *Block) CountBelow(i int) (positives, negatives float64) { return b.fn[i], b.tn[i] }

// sumRange sums the counts of Scores[start:end]. Integer counts can be subtracted exactly.
func (b *Block) sumRange(start, end int) (t Totals) {
	if !b.cursor.params.weighted {
		return Totals{Positives: b.fn[end] - b.fn[start], Negatives: b.tn[end] - b.tn[start]}
	}
	for i := start; i < end; i++ {
		t.Positives += b.Positives[i]
		t.Negatives += b.Negatives[i]
	}
	return t
}

func (b *Block) getCurveFrom(first int) *Curve {
	end := first + len(b.Scores)
	b.curve = Curve{
		Thresholds: b.Scores,
		TP:         b.tp[first:end],
		FP:         b.fp[first:end],
		TN:         b.tn[first:end],
		FN:         b.fn[first:end],
		params:     &b.cursor.params,
	}
	return &b.curve
}

// getScratch returns the block's scratch column.
func (b *Block) getScratch(n int) []float64 {
	*b.scratch = kernel.Resize(*b.scratch, n)
	return *b.scratch
}

// blockLength keeps a block's columns in the L1 cache.
var blockLength = 512

type blockBuffers struct {
	columns [7][]float64
	scratch []float64
	ends    []int
	above   []Totals
	block   Block
}

// allocateBlock returns a block with capacity for n scores.
func (b *blockBuffers) allocateBlock(cursor *Cursor, n int) *Block {
	for i := range b.columns {
		b.columns[i] = kernel.Resize(b.columns[i], n+blockPadding)
	}
	c := &b.columns
	b.block = Block{
		Scores:    c[0],
		Positives: c[1],
		Negatives: c[2],
		tp:        c[3],
		fp:        c[4],
		tn:        c[5],
		fn:        c[6],
		cursor:    cursor,
		scratch:   &b.scratch,
	}
	return &b.block
}

// blockPadding is extra capacity in each column, for the final entry and for full-width vector stores.
const blockPadding = 17

func (b *Block) truncate(n int) {
	b.Scores = b.Scores[:n]
	b.Positives = b.Positives[:n]
	b.Negatives = b.Negatives[:n]
	b.tp = b.tp[:n+1]
	b.fp = b.fp[:n+1]
	b.tn = b.tn[:n+1]
	b.fn = b.fn[:n+1]
}

// accumulateCounts sums the counts from both ends. A total minus a running sum would lose small weights.
func (b *Block) accumulateCounts(below, above Totals) {
	n := len(b.Scores)
	var sumBelow, sumAbove Totals
	for i := range n {
		b.fn[i] = below.Positives + sumBelow.Positives
		b.tn[i] = below.Negatives + sumBelow.Negatives
		b.tp[n-i] = above.Positives + sumAbove.Positives
		b.fp[n-i] = above.Negatives + sumAbove.Negatives
		sumBelow.Positives += b.Positives[i]
		sumBelow.Negatives += b.Negatives[i]
		sumAbove.Positives += b.Positives[n-1-i]
		sumAbove.Negatives += b.Negatives[n-1-i]
	}
	b.fn[n] = below.Positives + sumBelow.Positives
	b.tn[n] = below.Negatives + sumBelow.Negatives
	b.tp[0] = above.Positives + sumAbove.Positives
	b.fp[0] = above.Negatives + sumAbove.Negatives
}

// deriveFromCumulative completes a block of n scores from its integer fn and tn, and returns their last values.
func (b *Block) deriveFromCumulative(n int) Totals {
	b.truncate(n)
	kernel.DiffCumulative(b.Positives, b.tp, b.fn, b.cursor.Positives)
	kernel.DiffCumulative(b.Negatives, b.fp, b.tn, b.cursor.Negatives)
	return Totals{Positives: b.fn[n], Negatives: b.tn[n]}
}

// getPoint returns the confusion matrix when Scores[i] is the lowest flagged score, without a threshold.
func (b *Block) getPoint(i int) Point {
	return Point{TP: b.tp[i], FP: b.fp[i], TN: b.tn[i], FN: b.fn[i]}
}

// collectRanges returns the scores and cumulative counts of some ranges as one long block.
func (cursor *Cursor) collectRanges(start, end int) (*Block, error) {
	all := &Block{ // the matrix of a cursor without ranges, which the first block replaces
		cursor: cursor,
		tp:     []float64{cursor.above.Positives},
		fp:     []float64{cursor.above.Negatives},
		tn:     []float64{cursor.Negatives - cursor.above.Negatives},
		fn:     []float64{cursor.Positives - cursor.above.Positives},
	}
	for i := start; i < end; i++ {
		err := cursor.VisitRange(i, func(b *Block) error {
			n := len(all.Scores)
			if n == 0 && len(b.Scores) > blockLength/2 && cursor.isExact && !cursor.params.weighted {
				// With many distinct scores, repeated growth would cost more than the sort.
				totals := cursor.ranges[i].GetTotals()
				for _, column := range []*[]float64{&all.Scores, &all.tp, &all.fp, &all.tn, &all.fn} {
					*column = slices.Grow(*column, min(int(totals.Positives+totals.Negatives), 2*runstore.TargetRangeLength))
				}
			}
			all.Scores = append(all.Scores, b.Scores...)
			all.tp = append(all.tp[:n], b.tp...)
			all.fp = append(all.fp[:n], b.fp...)
			all.tn = append(all.tn[:n], b.tn...)
			all.fn = append(all.fn[:n], b.fn...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// getRangePoint is [Block.getPoint] at the start of a range, or after the last one.
func (cursor *Cursor) getRangePoint(i int) Point {
	position := &cursor.positions[min(i, len(cursor.positions)-1)]
	matrix := Point{TP: position.above.Positives, FP: position.above.Negatives, TN: position.below.Negatives, FN: position.below.Positives}
	if i == len(cursor.positions) {
		matrix.FN += cursor.ranges[i-1].GetTotals().Positives
		matrix.TN += cursor.ranges[i-1].GetTotals().Negatives
	} else {
		matrix.TP += cursor.ranges[i].GetTotals().Positives
		matrix.FP += cursor.ranges[i].GetTotals().Negatives
	}
	return matrix
}
