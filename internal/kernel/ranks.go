package kernel

import (
	"math/bits"
	"slices"
	"unsafe"
)

// RankCounter counts unsorted keys by their rank among a few sorted pivots, which is faster than sorting
// them. It ignores the label bit. A table on the keys' leading bits locates most keys in one step.
type RankCounter[K Key] struct {
	// Counts has the keys below pivot i and above pivot i-1 at index 2i, and those equal to it at 2i+1.
	Counts []int32
	// Pivots are distinct, and followed by a sentinel.
	Pivots     []K
	cellStarts []int32 // the number of pivots in earlier cells
	low        K
	shift      uint
}

// Reset takes sorted keys, of which there must be at least one, as the pivots.
func (c *RankCounter[K]) Reset(sorted []K) {
	pivots := Resize(c.Pivots, len(sorted)+1)
	count := 0
	for i, key := range sorted {
		pivots[count] = key &^ 1
		count += ToInt(i+1 == len(sorted) || sorted[i+1]|1 != key|1)
	}
	pivots[count] = ^GetMinKey[K]()
	c.Pivots = pivots[:count+1]
	c.Counts = Resize(c.Counts, 2*count+1)
	clear(c.Counts)

	// Outliers would stretch the cells, so the first and the last cell take the tails.
	c.low = pivots[count/256]
	span := uint64(int64(pivots[count-1-count/256])>>1 - int64(c.low)>>1)
	c.shift = uint(max(0, bits.Len64(span)-bits.Len(uint(count))-2))
	starts := Resize(c.cellStarts, int(span>>c.shift)+2)
	c.cellStarts = starts
	clear(starts)
	for _, pivot := range pivots[:count] {
		starts[getCell(pivot, c.low, c.shift, len(starts)-2)+1]++
	}
	total := int32(0)
	for cell, size := range starts {
		total += size
		starts[cell] = total
	}
}

// getCell clamps with masks, because the compiler branches where a result indexes memory.
func getCell[K Key](key, low K, shift uint, lastCell int) int64 {
	offset := int64(key)>>1 - int64(low)>>1
	excess := offset&^(offset>>63)>>(shift&63) - int64(lastCell)
	return int64(lastCell) + excess&(excess>>63)
}

// Add counts keys.
func (c *RankCounter[K]) Add(keys []K) {
	for len(keys) > 0 {
		keys = keys[c.addUntilOverflow(keys):]
		if len(keys) > 0 {
			key := keys[0] &^ 1
			cell := getCell(key, c.low, c.shift, len(c.cellStarts)-2)
			start := int(c.cellStarts[cell])
			offset, isTied := slices.BinarySearch(c.Pivots[start:c.cellStarts[cell+1]], key)
			c.Counts[2*(start+offset)+ToInt(isTied)]++
			keys = keys[1:]
		}
	}
}

// addUntilOverflow stops at a key that is above two pivots of its cell, so that the loop has no call.
func (c *RankCounter[K]) addUntilOverflow(keys []K) int {
	// Cells are clamped and the sentinel ends the ranks, so bounds checks would only double the instructions.
	counts := unsafe.Pointer(&c.Counts[0])
	pivots := unsafe.Pointer(&c.Pivots[0])
	starts := unsafe.Pointer(&c.cellStarts[0])
	low := c.low
	shift := c.shift
	lastCell := len(c.cellStarts) - 2
	for i, key := range keys {
		key &^= 1
		rank := uintptr(*(*uint32)(unsafe.Add(starts, 4*getCell(key, low, shift, lastCell))))
		rank += uintptr(ToInt(*(*K)(unsafe.Add(pivots, rank*unsafe.Sizeof(key))) < key))
		pivot := *(*K)(unsafe.Add(pivots, rank*unsafe.Sizeof(key)))
		if pivot < key {
			return i
		}
		count := unsafe.Add(counts, 8*rank)
		if pivot == key {
			*(*int32)(unsafe.Add(count, 4))++
		} else {
			*(*int32)(count)++
		}
	}
	return len(keys)
}

// AppendOdd appends the keys whose label bit is set. out needs capacity for one more than those.
// isSparse selects a loop that is faster if those are below 2%.
func AppendOdd[K Key](out, keys []K, isSparse bool) []K {
	count := len(out)
	out = out[:cap(out)]
	for ; isSparse && len(keys) >= 8; keys = keys[8:] {
		if (keys[0]|keys[1]|keys[2]|keys[3]|keys[4]|keys[5]|keys[6]|keys[7])&1 != 0 {
			count = len(AppendOdd(out[:count], keys[:8], false))
		}
	}
	for _, key := range keys {
		out[count] = key
		count += int(key & 1)
	}
	return out[:count]
}

// GetMaxPivotFraction returns the fraction of pivots among keys up to which a [RankCounter] beats [Sort].
func GetMaxPivotFraction[K Key]() float64 {
	return [...]float64{portable: 0.5, avx2: 0.125, avx512: 0.06}[activeInstructionSet] * float64(1+ToInt(Is64Bit[K]()))
}
