package join

import (
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// Options describe the rows of a table.
type Options struct {
	Key    Key
	Values []Value
	// OrderName and OrderType describe the column whose highest value selects among the rows of a key. Without
	// one, the type is null.
	OrderName string
	OrderType arrow.DataType
	// OrderNotation applies to a text that is a number or a time.
	OrderNotation cell.Notation
	// MemoryLimit is in bytes.
	MemoryLimit int64
	Threads     int
}

// The columns of a chunk.
const (
	wordColumn = iota
	textColumn
	orderColumn
	firstValueColumn
)

// partitionCount is the number of hash ranges on disk. A part is as many of them as fit in memory.
const partitionCount = 256

// Builder collects the rows of a table. It is safe for concurrent use.
type Builder struct {
	*Options
	// FirstKey is some row's key, or "".
	FirstKey string

	mu        sync.Mutex
	chunks    [][]arrow.Array
	byteCount int64
	// spilled is nil while the rows fit in memory.
	spilled *Partitions[struct{}]

	table *Table
	// partsByPartition is set if the rows have spilled.
	partsByPartition []int32
}

// NewBuilder returns a builder, which the caller closes.
func NewBuilder(options Options) *Builder {
	const maxTableSize = 2 << 30 // text has 32-bit offsets
	options.MemoryLimit = min(options.MemoryLimit, maxTableSize)
	return &Builder{Options: &options}
}

// estimateTableSize counts the columns twice, for their concatenation, and the slots and the filter.
func estimateTableSize(byteCount, rowCount int64) int64 { return 2*byteCount + 12*rowCount }

// Add copies some rows. order is nil if the options have none.
func (b *Builder) Add(keys Keys, order arrow.Array, values []arrow.Array) (err error) {
	if order == nil {
		order = array.NewNull(keys.words.Len())
	}
	chunk := append([]arrow.Array{keys.words, keys.texts, order}, values...)
	byteCount := int64(0)
	for index, column := range chunk {
		chunk[index], err = scan.CloneAs(column, b.getColumnType(index, column.DataType()))
		if err != nil {
			return fmt.Errorf("column %q: %w", b.getColumnName(index), err)
		}
		byteCount += int64(chunk[index].Data().SizeInBytes())
	}
	if err := b.checkOrder(chunk[orderColumn]); err != nil {
		return err
	}
	if run := b.appendChunk(chunk, estimateTableSize(byteCount, int64(order.Len())), keys); run != nil {
		return b.spillChunks(run)
	}
	return nil
}

func (b *Builder) getColumnType(index int, textType arrow.DataType) arrow.DataType {
	switch {
	case index == wordColumn:
		return arrow.PrimitiveTypes.Uint64
	case index >= firstValueColumn:
		return b.Values[index-firstValueColumn].Type
	case index == orderColumn:
		return b.OrderType
	}
	return textType
}

func (b *Builder) getColumnName(index int) string {
	if index >= firstValueColumn {
		return b.Values[index-firstValueColumn].Name
	}
	return b.OrderName
}

// appendChunk returns chunks that the caller must spill, or nil.
func (b *Builder) appendChunk(chunk []arrow.Array, byteCount int64, keys Keys) (run [][]arrow.Array) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.FirstKey == "" {
		b.FirstKey = b.Key.FormatFirst(keys)
	}
	b.chunks = append(b.chunks, chunk)
	b.byteCount += byteCount
	limit := b.MemoryLimit
	if b.spilled != nil { // each goroutine may be writing a run
		limit /= int64(parallel.GetWorkerCount(b.Threads, partitionCount))
	}
	if b.byteCount <= limit {
		return nil
	} else if b.spilled == nil {
		b.spilled = NewPartitions[struct{}](partitionCount)
	}
	run = b.chunks
	b.chunks = nil
	b.byteCount = 0
	return run
}

func getPartition(word uint64) int32 { return int32(mixWord(^word) % partitionCount) }

func (b *Builder) spillChunks(chunks [][]arrow.Array) error {
	columns, err := b.concatenateChunks(chunks)
	if err != nil {
		return err
	}
	partitions := make([]int32, columns[wordColumn].Len())
	for row, word := range scan.GetValues[uint64](columns[wordColumn]) {
		partitions[row] = getPartition(word)
	}
	return b.spilled.Add(columns, partitions, struct{}{})
}

// concatenateChunks releases the chunks as it proceeds.
func (b *Builder) concatenateChunks(chunks [][]arrow.Array) ([]arrow.Array, error) {
	columns := make([]arrow.Array, firstValueColumn+len(b.Values))
	return columns, parallel.RunTasks(b.Threads, len(columns), func(_, index int) (err error) {
		parts := []arrow.Array{scan.NewNulls(b.getColumnType(index, arrow.Null), 0)}
		for _, chunk := range chunks {
			parts = append(parts, chunk[index])
			chunk[index] = nil
		}
		columns[index], err = scan.Concatenate(parts)
		return err
	})
}

// Finish builds the table or, if the rows have spilled, divides them into parts.
func (b *Builder) Finish() (err error) {
	if b.spilled == nil {
		b.table, err = b.buildTable(b.chunks)
		return err
	}
	err = b.spillChunks(b.chunks)
	part := int32(0)
	partSize := int64(0)
	for partition := range partitionCount {
		size := estimateTableSize(b.spilled.getSize(partition))
		if partSize > 0 && partSize+size > b.MemoryLimit {
			part++
			partSize = 0
		}
		partSize += size
		b.partsByPartition = append(b.partsByPartition, part)
	}
	return err
}

func (b *Builder) buildTable(chunks [][]arrow.Array) (*Table, error) {
	columns, err := b.concatenateChunks(chunks)
	if err != nil {
		return nil, err
	}
	return newTable(b.Options, columns)
}

// NewTable returns a table of one column whose keys are distinct.
func NewTable(key Key, keys Keys, values arrow.Array) (*Table, error) {
	options := &Options{Key: key, Values: []Value{{Type: values.DataType()}}}
	return newTable(options, []arrow.Array{keys.words, keys.texts, array.NewNull(values.Len()), values})
}

// GetTable returns nil if the rows have spilled.
func (b *Builder) GetTable() *Table { return b.table }

// GetPartCount returns the number of parts of rows that have spilled.
func (b *Builder) GetPartCount() int { return int(b.partsByPartition[partitionCount-1]) + 1 }

// ListParts returns the part in which to look up each key.
func (b *Builder) ListParts(keys Keys) []int32 {
	parts := make([]int32, keys.words.Len())
	for row, word := range keys.words.Values() {
		parts[row] = b.partsByPartition[getPartition(word)]
	}
	return parts
}

// LoadPart reads one part into a table.
func (b *Builder) LoadPart(part int) (*Table, error) {
	var chunks [][]arrow.Array
	for partition, owner := range b.partsByPartition {
		for index := 0; int(owner) == part && index < b.spilled.GetSegmentCount(partition); index++ {
			chunk, _, err := b.spilled.ReadSegment(partition, index)
			if err != nil {
				return nil, err
			}
			chunks = append(chunks, chunk)
		}
	}
	return b.buildTable(chunks)
}

// Close releases the disk space.
func (b *Builder) Close() {
	if b.spilled != nil {
		b.spilled.Close()
	}
}
