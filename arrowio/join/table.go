// Package join looks up rows by key, for the left join with a labels file. A [Builder] collects the
// rows, and keeps them in one hash table if they fit its memory limit. Otherwise it partitions them on
// disk, the caller does the same with its own rows, and the parts are joined one at a time.
package join

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Table is a hash table of rows with distinct keys.
type Table struct {
	*Options
	// Columns are the values, by row.
	Columns []arrow.Array
	keys    Keys
	words   []uint64
	order   arrow.Array

	// slots use linear probing within a shard. Each is 0, or a row plus 1 under the spare bits of its hash.
	slots              []uint32
	rowMask, shardMask uint32
	indexShift         uint
	// filter has a bit for each word. It rejects most absent keys from the cache, and consecutive integers share lines of it.
	filter []uint64
}

// batchLength is the number of keys whose slots are loaded together, so that their cache misses overlap.
const batchLength = 256

func newTable(options *Options, columns []arrow.Array) (*Table, error) {
	const maxShardCount, minShardLength, filterBitsPerKey = 8, 1 << 15, 12
	for _, column := range columns {
		scan.PrepareForSharing(column)
	}
	t := &Table{Options: options, Columns: columns[firstValueColumn:], order: columns[orderColumn]}
	t.keys = Keys{words: columns[wordColumn].(*array.Uint64), texts: columns[textColumn]}
	t.words = t.keys.words.Values()
	rowCount := len(t.words)
	indexBits := bits.Len(uint(rowCount*3/2 + 1))
	t.slots = kernel.Allocate[uint32](1 << indexBits)
	t.indexShift = uint(64 - indexBits)
	t.rowMask = 1<<bits.Len(uint(rowCount)) - 1
	t.filter = kernel.Allocate[uint64](1 << bits.Len(uint(rowCount*filterBitsPerKey/64)))
	shardCount := 1 << bits.Len(uint(parallel.GetWorkerCount(options.Threads, min(maxShardCount, rowCount/minShardLength))-1))
	t.shardMask = uint32(len(t.slots)/shardCount - 1)
	return t, parallel.RunTasks(options.Threads, shardCount, func(_, shard int) error { return t.buildShard(shard, shardCount) })
}

// getFilterBit folds the high bits in, since timestamps in whole seconds agree in their low ones.
func getFilterBit(word uint64, indexBits uint) uint64 {
	return (word ^ word>>(indexBits&63)) & (1<<(indexBits&63) - 1)
}

func (t *Table) getFilterIndexBits() uint { return uint(bits.TrailingZeros(uint(64 * len(t.filter)))) }

func (t *Table) getTag(hash uint64) uint32 { return uint32(hash) &^ t.rowMask }

func (t *Table) getNextIndex(index uint32) uint32 { return index&^t.shardMask | (index+1)&t.shardMask }

// buildShard writes one part of the slots and of the filter.
func (t *Table) buildShard(shard, shardCount int) error {
	var rows, marked [batchLength]uint64
	var hashes [batchLength]uint64
	var prefetched [batchLength]uint32
	conflicts := map[uint32]int{}
	firstIndex := uint32(shard * len(t.slots) / shardCount)
	filterShift := uint(bits.TrailingZeros(uint(64*len(t.filter)/shardCount))) & 63
	filter := t.filter
	filterIndexBits := t.getFilterIndexBits()
	hasNulls := t.keys.words.NullN() > 0
	for start := 0; start < len(t.words); start += batchLength {
		count := 0
		markedCount := 0
		for offset, word := range t.words[start:min(start+batchLength, len(t.words))] {
			hash := mixWord(word)
			rows[count%batchLength] = uint64(start + offset)
			hashes[count%batchLength] = hash
			count += kernel.ToInt(uint32(hash>>(t.indexShift&63))&^t.shardMask == firstIndex)
			bit := getFilterBit(word, filterIndexBits)
			marked[markedCount%batchLength] = bit
			markedCount += kernel.ToInt(int(bit>>filterShift) == shard)
		}
		for _, bit := range marked[:markedCount] {
			filter[bit/64] |= 1 << (bit % 64)
		}
		t.loadSlots(prefetched[:count], hashes[:count])
		for position, row := range rows[:count] {
			if !hasNulls || t.keys.words.IsValid(int(row)) {
				t.insertRow(int(row), hashes[position], conflicts)
			}
		}
	}
	return t.reportConflict(conflicts)
}

// loadSlots is not inlined, so that it also serves as a prefetch.
//
//go:noinline
func (t *Table) loadSlots(out []uint32, hashes []uint64) {
	for position, hash := range hashes {
		out[position] = t.slots[hash>>(t.indexShift&63)]
	}
}

// insertRow keeps the latest row of a key. conflicts has, by slot, a row that is as late and has other values.
func (t *Table) insertRow(row int, hash uint64, conflicts map[uint32]int) {
	entry := t.getTag(hash) | uint32(row+1)
	index := uint32(hash >> (t.indexShift & 63))
	for ; t.slots[index] != 0; index = t.getNextIndex(index) {
		other := int(t.slots[index]&t.rowMask) - 1
		if (t.slots[index]^entry)&^t.rowMask != 0 || t.words[other] != t.words[row] || t.keys.getText(other) != t.keys.getText(row) {
			continue
		}
		order := t.compareRows(t.order, row, other)
		if order > 0 {
			delete(conflicts, index)
			break
		} else if order == 0 && t.findDifference(row, other) >= 0 {
			conflicts[index] = row
		}
		return
	}
	t.slots[index] = entry
}

// reportConflict names the key that sorts first, since the order of rows depends on timing.
func (t *Table) reportConflict(conflicts map[uint32]int) error {
	var messages []string
	for index, row := range conflicts {
		column := t.findDifference(row, int(t.slots[index]&t.rowMask)-1)
		messages = append(messages, fmt.Sprintf("the key %s has different values in column %q", t.Key.Format(t.keys, row), t.Values[column].Name))
	}
	switch {
	case messages == nil:
		return nil
	case t.OrderName != "":
		return fmt.Errorf("%s, in rows with the same highest %s: keep one of them", slices.Min(messages), t.OrderName)
	}
	return suggest.Errorf("%s: keep one row for each key, or name the column that orders them with %s",
		slices.Min(messages), suggest.NewOption("latest_by"))
}

// Probe holds one goroutine's buffers for lookups.
type Probe struct {
	// Rows has the table's row for each key, or -1.
	Rows       []int32
	candidates []int32
}

// Lookup fills the probe's rows. inputKey describes the keys, for a [query.RowError].
func (t *Table) Lookup(keys Keys, inputKey Key, probe *Probe) error {
	words := keys.words.Values()
	probe.Rows = kernel.Resize(probe.Rows, len(words))
	probe.candidates = kernel.Resize(probe.candidates, len(words)+1)
	candidates := probe.candidates[:t.filterWords(probe.candidates, probe.Rows, words)]
	if keys.words.NullN() > 0 {
		candidates = slices.DeleteFunc(candidates, func(position int32) bool { return keys.words.IsNull(int(position)) })
	}
	hasTexts := keys.texts.DataType().ID() != arrow.NULL || t.keys.texts.DataType().ID() != arrow.NULL
	var hashes, storedWords [batchLength]uint64
	var slots [batchLength]uint32
	for batch := range slices.Chunk(candidates, batchLength) {
		for index, position := range batch {
			hashes[index] = mixWord(words[position])
		}
		t.loadSlots(slots[:len(batch)], hashes[:len(batch)])
		for index, slot := range slots[:len(batch)] {
			storedWords[index] = t.words[max(slot&t.rowMask, 1)-1]
		}
		t.prefetchValues(slots[:len(batch)])
		for index, position := range batch {
			if slots[index] != 0 && storedWords[index] == words[position] && !hasTexts {
				probe.Rows[position] = int32(slots[index]&t.rowMask) - 1
				continue
			}
			row, similarRow := t.findRow(hashes[index], words[position], keys.getText(int(position)))
			if row < 0 && similarRow >= 0 {
				return &query.RowError{Row: int(position), Err: fmt.Errorf(
					"the key %s differs from the labels' %s only in how the number is written: write it alike in both files",
					inputKey.Format(keys, int(position)), t.Key.Format(t.keys, similarRow))}
			}
			probe.Rows[position] = int32(row)
		}
	}
	return nil
}

// prefetchValues overlaps the cache misses of the matches, which the caller's gather would meet far apart.
//
//go:noinline
func (t *Table) prefetchValues(slots []uint32) (checksum byte) {
	for _, column := range t.Columns {
		if id := column.DataType().ID(); !arrow.IsInteger(id) && !arrow.IsFloating(id) {
			continue
		}
		width := column.DataType().(arrow.FixedWidthDataType).Bytes()
		values := column.Data().Buffers()[1].Bytes()
		for _, slot := range slots {
			checksum ^= values[int(max(slot&t.rowMask, 1)-1)*width]
		}
	}
	return checksum
}

// filterWords sets every row to -1, and returns the number of keys that pass the filter.
func (t *Table) filterWords(candidates, rows []int32, words []uint64) (count int) {
	filter := t.filter
	filterIndexBits := t.getFilterIndexBits()
	rows = rows[:len(words)]
	for position, word := range words {
		bit := getFilterBit(word, filterIndexBits)
		rows[position] = -1
		candidates[count] = int32(position)
		count += int(filter[bit/64] >> (bit % 64) & 1)
	}
	return count
}

// findRow returns the row of a key or, failing that, one whose key is the same number with other padding.
func (t *Table) findRow(hash, word uint64, text string) (row, similarRow int) {
	similarRow = -1
	for index := uint32(hash >> (t.indexShift & 63)); t.slots[index] != 0; index = t.getNextIndex(index) {
		row = int(t.slots[index]&t.rowMask) - 1
		if t.slots[index]&^t.rowMask != t.getTag(hash) || t.words[row] != word {
			continue
		} else if stored := t.keys.getText(row); stored == text {
			return row, -1
		} else if strings.Contains(stored+text, paddingMark) {
			similarRow = row
		}
	}
	return -1, similarRow
}
