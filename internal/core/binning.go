package core

import "github.com/thresher-sql/thresher/internal/kernel"

// Binning is the [Reducer] equivalent of [Counts.BinOnGrid]. Most blocks lie between two adjacent
// thresholds, and are counted in one step.
type Binning struct {
	*Counts
	cursor *Cursor
}

// NewBinning requires a cursor over exact counts.
func (cursor *Cursor) NewBinning(grid *Grid) *Binning {
	counts := &Counts{storage: Storage{Grid: grid}, skipped: cursor.skipped, weighted: cursor.params.weighted}
	counts.inheritedTerms = cursor.params.sideTerms
	counts.bins.allocate(grid.getSlotCount(), true)
	return &Binning{Counts: counts, cursor: cursor}
}

// NewFork implements [Reducer].
func (binning *Binning) NewFork() Reducer { return binning.cursor.NewBinning(binning.GetGrid()) }

// MergeFork implements [Reducer].
func (binning *Binning) MergeFork(fork Reducer) { binning.bins.merge(&fork.(*Binning).bins) }

// AddBlock implements [Reducer].
func (binning *Binning) AddBlock(b *Block) { binning.countRange(b, 0, len(b.Scores)) }

func (binning *Binning) countRange(b *Block, start, end int) {
	var slots [2]int32
	kernel.LocateBins(binning.GetGrid().locators[binning.cursor.params.scoreType](), slots[:], []float64{b.Scores[start], b.Scores[end-1]},
		[]bool{false, false})
	if middle := (start + end) / 2; slots[0] != slots[1] {
		binning.countRange(b, start, middle)
		binning.countRange(b, middle, end)
		return
	}
	totals := b.sumRange(start, end)
	binning.bins.add(int(slots[0]), totals.Negatives)
	binning.bins.add(int(slots[0])+1, totals.Positives)
}
