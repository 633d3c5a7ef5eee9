package join

import (
	"encoding/binary"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/spill"
)

// Partitions stores rows in a temporary file, by partition. Each addition has a context of type T, which stays
// in memory with the types of its columns. A segment may have a few rows, for which an Arrow stream would
// be mostly metadata, so it holds only the arrays' buffers. Add is safe for concurrent use.
type Partitions[T any] struct {
	file     spill.File
	mu       sync.Mutex
	segments [][]segment[T]
}

// segment is one addition's rows of one partition.
type segment[T any] struct {
	*addition[T]
	offset              int64
	byteCount, rowCount uint32
}

type addition[T any] struct {
	context T
	types   []arrow.DataType
}

// NewPartitions returns empty partitions, which the caller closes.
func NewPartitions[T any](count int) *Partitions[T] {
	return &Partitions[T]{segments: make([][]segment[T], count)}
}

// Add writes each row of some canonical columns to its partition.
func (p *Partitions[T]) Add(columns []arrow.Array, partitions []int32, context T) error {
	added := &addition[T]{context: context}
	for _, column := range columns {
		added.types = append(added.types, column.DataType())
	}
	rowsByPartition := make([][]int32, len(p.segments))
	for row, partition := range partitions {
		rowsByPartition[partition] = append(rowsByPartition[partition], int32(row))
	}
	var taker scan.Taker
	var content []byte
	for partition, rows := range rowsByPartition {
		if rows == nil {
			continue
		}
		content = content[:0]
		for _, column := range columns {
			taken, err := taker.Take(column, rows)
			if err != nil {
				return err
			}
			content = appendArray(content, taken.Data())
		}
		offset, err := p.file.Append(content)
		if err != nil {
			return err
		}
		p.mu.Lock()
		p.segments[partition] = append(p.segments[partition],
			segment[T]{addition: added, offset: offset, byteCount: uint32(len(content)), rowCount: uint32(len(rows))})
		p.mu.Unlock()
	}
	return nil
}

const wordSize = 8

// appendArray writes an array without an offset. Every buffer starts at a multiple of the word size.
func appendArray(out []byte, data arrow.ArrayData) []byte {
	for _, number := range []int{data.Len(), data.NullN(), len(data.Buffers())} {
		out = binary.LittleEndian.AppendUint64(out, uint64(number))
	}
	for _, buffer := range data.Buffers() {
		var content []byte
		if buffer != nil {
			content = buffer.Bytes()
		}
		out = binary.LittleEndian.AppendUint64(out, uint64(len(content)))
		out = append(out, content...)
		out = append(out, make([]byte, -len(out)&(wordSize-1))...)
	}
	for _, child := range data.Children() {
		out = appendArray(out, child)
	}
	return out
}

// arrayReader consumes what appendArray has written.
type arrayReader struct{ words []uint64 }

func (r *arrayReader) readNumber() int {
	number := r.words[0]
	r.words = r.words[1:]
	return int(number)
}

func (r *arrayReader) readArray(dataType arrow.DataType) arrow.ArrayData {
	length := r.readNumber()
	nullCount := r.readNumber()
	buffers := make([]*memory.Buffer, r.readNumber())
	for index := range buffers {
		size := r.readNumber()
		if size > 0 || index > 0 {
			buffers[index] = memory.NewBufferBytes(kernel.ViewAs[byte](r.words)[:size])
		}
		r.words = r.words[(size+wordSize-1)/wordSize:]
	}
	var children []arrow.ArrayData
	if nested, isNested := dataType.(arrow.NestedType); isNested {
		for _, field := range nested.Fields() {
			children = append(children, r.readArray(field.Type))
		}
	}
	return array.NewData(dataType, length, buffers, children, nullCount, 0)
}

// GetSegmentCount returns the number of additions that had rows for a partition.
func (p *Partitions[T]) GetSegmentCount(partition int) int { return len(p.segments[partition]) }

// ReadSegment returns those rows, and the addition's context.
func (p *Partitions[T]) ReadSegment(partition, index int) (columns []arrow.Array, context T, err error) {
	s := p.segments[partition][index]
	reader := arrayReader{words: make([]uint64, s.byteCount/wordSize)}
	if _, err := p.file.ReadAt(kernel.ViewAs[byte](reader.words), s.offset); err != nil {
		return nil, context, err
	}
	for _, dataType := range s.types {
		columns = append(columns, array.MakeFromData(reader.readArray(dataType)))
	}
	return columns, s.context, nil
}

func (p *Partitions[T]) getSize(partition int) (byteCount, rowCount int64) {
	for _, s := range p.segments[partition] {
		byteCount += int64(s.byteCount)
		rowCount += int64(s.rowCount)
	}
	return byteCount, rowCount
}

// Close releases the disk space.
func (p *Partitions[T]) Close() { _ = p.file.Close() }
