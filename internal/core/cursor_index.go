package core

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/thresher-sql/thresher/internal/parallel"
)

// cursorIndex gives random access to a cursor's cumulative counts. It caches the most recent ranges, and is
// safe for concurrent use.
type cursorIndex struct {
	cursor     *Cursor
	boundaries *Block

	mu     sync.Mutex
	loaded []loadedRange
}

type loadedRange struct {
	index int
	get   func() (*Block, error)
}

func (cursor *Cursor) newIndex() *cursorIndex {
	if len(cursor.ranges) == 0 {
		return &cursorIndex{cursor: cursor}
	}
	return &cursorIndex{cursor: cursor, boundaries: cursor.listBoundaries()}
}

func (x *cursorIndex) loadRange(index int) (*Block, error) {
	x.mu.Lock()
	position := slices.IndexFunc(x.loaded, func(r loadedRange) bool { return r.index == index })
	if position < 0 {
		if len(x.loaded) >= 2*parallel.GetWorkerCount(x.cursor.params.Threads, math.MaxInt) {
			x.loaded = slices.Delete(x.loaded, 0, 1)
		}
		position = len(x.loaded)
		load := func() (*Block, error) { return x.cursor.collectRanges(index, index+1) }
		x.loaded = append(x.loaded, loadedRange{index: index, get: sync.OnceValues(load)})
	}
	get := x.loaded[position].get
	x.mu.Unlock()
	return get()
}

// visitThresholds passes each threshold's position in a block, such that getPoint is the matrix at that
// threshold. It is fastest for ascending thresholds, and skips NaN.
func (x *cursorIndex) visitThresholds(thresholds []float64, isStrict bool, visit func(i int, b *Block, position int)) (err error) {
	var b *Block
	position := 0
	previous := math.NaN()
	rangeEnd := math.NaN()
	for i, threshold := range thresholds {
		if x.boundaries == nil || math.IsNaN(threshold) {
			continue
		}
		isBelow := func(score float64) bool { return score < threshold || isStrict && score == threshold }
		if isInRange := threshold >= previous && threshold < rangeEnd; !isInRange {
			bounds := x.boundaries.Scores
			index := max(0, sort.Search(len(bounds), func(j int) bool { return bounds[j] > threshold })-1)
			rangeEnd = math.Inf(1)
			if index+1 < len(bounds) {
				rangeEnd = bounds[index+1]
			}
			b, err = x.loadRange(index)
			if err != nil {
				return err
			}
			position = sort.Search(len(b.Scores), func(j int) bool { return !isBelow(b.Scores[j]) })
		}
		for position < len(b.Scores) && isBelow(b.Scores[position]) {
			position++
		}
		previous = threshold
		visit(i, b, position)
	}
	return nil
}

// findScore returns the lowest score for which isReached is true of the matrix with that score unflagged.
// isReached must be monotonic. If it is never true, the result is the highest score.
func (x *cursorIndex) findScore(isReached func(Point) bool) (float64, error) {
	findEntry := func(b *Block) int {
		return sort.Search(len(b.Scores)-1, func(i int) bool { return isReached(b.getPoint(i + 1)) })
	}
	b, err := x.loadRange(findEntry(x.boundaries))
	if err != nil {
		return 0, err
	}
	return b.Scores[findEntry(b)], nil
}

// findQuantiles returns the edges of equally full bins, from the minimum to the maximum, of the rows that
// countBelow counts. It interpolates as NumPy and R do, unless the rows have weights.
func (x *cursorIndex) findQuantiles(binCount int, countBelow func(Point) float64) (edges []float64, err error) {
	total := countBelow(x.cursor.GetNoneFlaggedPoint())
	findRank := func(count float64) (score float64) {
		if err == nil {
			score, err = x.findScore(func(p Point) bool { return countBelow(p) > 0 && countBelow(p) >= count*(1-Tolerance) })
		}
		return score
	}
	for bin := range binCount + 1 {
		if x.cursor.params.weighted {
			edges = append(edges, findRank(total*float64(bin)/float64(binCount)))
			continue
		}
		rank, fraction := math.Modf((total - 1) * float64(bin) / float64(binCount))
		edge := findRank(rank + 1)
		if next := findRank(min(rank+2, total)); fraction > 0 && !math.IsInf(next-edge, 0) && next > edge {
			edge = min(edge+fraction*(next-edge), math.Nextafter(next, edge))
		}
		edges = append(edges, edge)
	}
	return edges, err
}
