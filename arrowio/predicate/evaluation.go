package predicate

import (
	"slices"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// CanMatch implements [scan.Pruner].
func (b *Binding) CanMatch(getStatistics func(pathIndex int) scan.Statistics) bool {
	return min(b.pushed.classify(getStatistics), b.remaining.classify(getStatistics)) != never
}

// CanMatchRow evaluates the filter on a block of one row, such as a directory's partition values. A term
// that fails to read its columns may be true.
func (b *Binding) CanMatchRow(block *scan.Block, scratch *scan.Scratch) bool {
	e := scratch.Get[evaluation]()
	e.block = block
	e.isPartial = true
	candidates := []uint64{1}
	err := e.restrict(slices.Concat(b.pushed, b.remaining), candidates)
	return err != nil || candidates[0] != 0
}

// evaluation is one goroutine's state.
type evaluation struct {
	block     *scan.Block
	isPartial bool
	// selections are the results of the pushed and of the remaining terms.
	selections [2]scan.Selection
	// tables has the result for each entry of a comparison's last dictionary.
	tables      map[*typedComparison]*entryTable
	expressions map[*Expression]*ExpressionState
	bitmaps     [][]uint64 // unused
	indexes     []int32
}

// SelectPushed returns the selected rows of a block that satisfy the terms that need no joined or derived
// column, or nil if all do. The selection is valid until the next call with the same scratch.
func (b *Binding) SelectPushed(block *scan.Block, scratch *scan.Scratch) (*scan.Selection, error) {
	e := scratch.Get[evaluation]()
	selection, err := e.selectRows(b.pushed, block, &e.selections[0])
	return selection, b.filter.wrapError(err)
}

// SelectRemaining is [Binding.SelectPushed] for the other terms.
func (b *Binding) SelectRemaining(block *scan.Block, scratch *scan.Scratch) (*scan.Selection, error) {
	e := scratch.Get[evaluation]()
	selection, err := e.selectRows(b.remaining, block, &e.selections[1])
	return selection, b.filter.wrapError(err)
}

func (e *evaluation) selectRows(terms conjunction, block *scan.Block, selection *scan.Selection) (*scan.Selection, error) {
	if terms == nil {
		return block.Selection, nil
	}
	e.block = block
	e.isPartial = false
	selection.Bitmap = kernel.Resize(selection.Bitmap, kernel.GetWordCount(block.Len))
	kernel.FillBitmap(selection.Bitmap, block.Len)
	if block.Selection != nil {
		copy(selection.Bitmap, block.Selection.Bitmap)
	}
	err := terms.restrict(e, selection.Bitmap)
	selection.Count = kernel.CountBits(selection.Bitmap)
	if err != nil || selection.Count == block.Len {
		return nil, err
	}
	return selection, nil
}

// restrict evaluates a condition, unless no candidate remains or the statistics decide it.
func (e *evaluation) restrict(c condition, candidates []uint64) error {
	known := sometimes
	if kernel.CountBits(candidates) == 0 {
		known = never
	} else if e.block.GetStatistics != nil {
		known = c.classify(e.block.GetStatistics)
	}
	switch known {
	case never:
		clear(candidates)
	case sometimes:
		if err := c.restrict(e, candidates); !e.isPartial {
			return err
		}
	}
	return nil
}

// restrictSelected evaluates a condition that can fail, or is slow, on the candidates alone. match
// reads with the selection, and sets a bit for each selected row.
func (e *evaluation) restrictSelected(candidates []uint64, match func(*scan.Selection, []uint64) error) error {
	selection := &scan.Selection{Bitmap: candidates, Count: kernel.CountBits(candidates)}
	matches := e.acquireBitmap(selection.Count)
	defer e.releaseBitmap(matches)
	if selection.Count == e.block.Len {
		selection = nil
	}
	if err := match(selection, matches); err != nil {
		return err
	}
	if selection == nil {
		intersect(candidates, matches)
		return nil
	}
	position := 0
	for row := range kernel.VisitSetBits(candidates) {
		candidates[row/64] &^= (^matches[position/64] >> (position % 64) & 1) << (row % 64)
		position++
	}
	return nil
}

// getState returns a condition's state. Files with many schemas have many conditions, so old ones are dropped.
func getState[Key comparable, State any](states *map[Key]*State, key Key) *State {
	const maxCount = 4096
	if *states == nil || len(*states) > maxCount {
		*states = map[Key]*State{}
	}
	if (*states)[key] == nil {
		(*states)[key] = new(State)
	}
	return (*states)[key]
}

// acquireBitmap returns a bitmap for the block, with stale contents.
func (e *evaluation) acquireBitmap(rowCount int) (bitmap []uint64) {
	if last := len(e.bitmaps) - 1; last >= 0 {
		bitmap = e.bitmaps[last]
		e.bitmaps = e.bitmaps[:last]
	}
	return kernel.Resize(bitmap, kernel.GetWordCount(rowCount))
}

func (e *evaluation) releaseBitmap(bitmap []uint64) { e.bitmaps = append(e.bitmaps, bitmap) }

func union(bitmap, other []uint64) {
	for index, word := range other {
		bitmap[index] |= word
	}
}

func intersect(bitmap, other []uint64) {
	for index, word := range other {
		bitmap[index] &= word
	}
}

func subtract(bitmap, other []uint64) {
	for index, word := range other {
		bitmap[index] &^= word
	}
}

type conjunction []condition

func (c conjunction) restrict(e *evaluation, candidates []uint64) error {
	for _, child := range c {
		if err := e.restrict(child, candidates); err != nil {
			return err
		}
	}
	return nil
}

func (c conjunction) classify(getStatistics func(int) scan.Statistics) outcome {
	result := always
	for _, child := range c {
		result = min(result, child.classify(getStatistics))
	}
	return result
}

type disjunction []condition

func (d disjunction) restrict(e *evaluation, candidates []uint64) error {
	rejected := e.acquireBitmap(e.block.Len)
	matches := e.acquireBitmap(e.block.Len)
	defer e.releaseBitmap(rejected)
	defer e.releaseBitmap(matches)
	copy(rejected, candidates)
	for _, child := range d {
		copy(matches, rejected)
		if err := e.restrict(child, matches); err != nil {
			return err
		}
		subtract(rejected, matches)
	}
	subtract(candidates, rejected)
	return nil
}

func (d disjunction) classify(getStatistics func(int) scan.Statistics) outcome {
	result := never
	for _, child := range d {
		result = max(result, child.classify(getStatistics))
	}
	return result
}
