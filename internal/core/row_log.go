package core

import (
	"math/bits"
	"slices"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// rowLog holds the rows of many groups in arrival order. With few rows for each group, appending them to
// each group's counts would miss the cache at every step, and those counts could not spill. The log is
// instead partitioned once, chunk by chunk, and then read one partition at a time.
type rowLog struct {
	chunks   []*logChunk
	rowCount int
	budget   *Budget
}

type logChunk struct {
	taggedRows // empty once spilled
	layout     rowLayout
	length     int
	spillFile  SpillFile
	offset     int64
	ends       []int32 // by partition, once partitioned
}

// maxChunkLength keeps a partition's segments long enough to read from disk. Tests lower it.
var maxChunkLength = 1 << 18

func (l *rowLog) append(ids []int32, rows *Rows, isLogged []bool) error {
	for start := 0; start < len(ids); {
		chunk, err := l.getOpenChunk(rows.getLayout())
		if err != nil {
			return err
		}
		end := min(len(ids), start+cap(chunk.tags)-chunk.length)
		first := chunk.length
		chunk.length += end - start
		chunk.resize(chunk.layout, chunk.length)
		target := chunk.slice(first, chunk.length)
		target.copyFrom(&taggedRows{rows: rows.Slice(start, end)})
		tags := target.tags[:end-start]
		labels := kernel.ViewAs[byte](rows.Labels)[start:end]
		for i, id := range ids[start:end] {
			tags[i] = id<<1 | int32(labels[i])
			isLogged[id] = true
		}
		l.rowCount += end - start
		start = end
	}
	return nil
}

func (l *rowLog) getOpenChunk(layout rowLayout) (*logChunk, error) {
	if len(l.chunks) > 0 {
		last := l.chunks[len(l.chunks)-1]
		if last.layout == layout && last.length < cap(last.tags) {
			return last, nil
		}
		if err := l.spillIfNeeded(last); err != nil {
			return nil, err
		}
	}
	chunk := &logChunk{layout: layout}
	chunk.resize(layout, min(maxChunkLength, max(4096, 4*l.rowCount)))
	chunk.resize(layout, 0)

	l.budget.Charge(chunk.getByteSize())
	l.chunks = append(l.chunks, chunk)
	return chunk, nil
}

// spillIfNeeded leaves half of the budget for group names, and for the partitions that are read later.
func (l *rowLog) spillIfNeeded(chunk *logChunk) error {
	file := l.budget.GetSpillFile(0.5)
	if file == nil || chunk.spillFile != nil {
		return nil
	}
	l.budget.Charge(-chunk.getByteSize())
	return chunk.spill(file, &chunk.taggedRows)
}

func (c *logChunk) spill(file SpillFile, rows *taggedRows) (err error) {
	columns := rows.listColumnBytes()
	c.spillFile = file
	c.offset, err = file.Append(columns[:]...)
	c.taggedRows = taggedRows{}
	return err
}

// read fills target with the chunk's rows from start on.
func (c *logChunk) read(target taggedRows, start int) error {
	if c.spillFile == nil {
		source := c.slice(start, start+len(target.tags))
		target.copyFrom(&source)
		return nil
	}
	offset := c.offset
	for _, column := range target.listColumnBytes() {
		if width := len(column) / len(target.tags); width > 0 {
			if _, err := c.spillFile.ReadAt(column, offset+int64(start*width)); err != nil {
				return err
			}
			offset += int64(c.length * width)
		}
	}
	return nil
}

// partition replaces each group id by its entry in targets, unless that is nil, and sorts each chunk by
// the bits of the ids above indexBits.
func (l *rowLog) partition(targets []int32, indexBits uint, partitionCount, threads int) error {
	return parallel.RunTasks(threads, len(l.chunks), func(_, i int) error {
		chunk := l.chunks[i]
		sorter := rowSorters.Get().(*rowSorter)
		defer rowSorters.Put(sorter)
		rows := &chunk.taggedRows
		if chunk.spillFile != nil {
			rows = &sorter.gathered
			rows.resize(chunk.layout, chunk.length)
			if err := chunk.read(*rows, 0); err != nil {
				return err
			}
		}
		if targets != nil {
			replaceIDs(rows.tags, targets)
		}
		chunk.ends = sorter.partition(rows, indexBits, partitionCount)
		if chunk.spillFile != nil {
			return chunk.spill(chunk.spillFile, rows)
		}
		return l.spillIfNeeded(chunk)
	})
}

func replaceIDs(tags, targets []int32) {
	for row, tag := range tags {
		tags[row] = targets[tag>>1]<<1 | tag&1
	}
}

func (c *logChunk) getSegment(partition int) (start, end int) {
	if partition > 0 {
		start = int(c.ends[partition-1])
	}
	return start, int(c.ends[partition])
}

// visitPartition visits a partition's rows by group. A group may be visited several times.
func (l *rowLog) visitPartition(partition int, indexBits uint, visit groupVisitor) error {
	sorter := rowSorters.Get().(*rowSorter)
	defer rowSorters.Put(sorter)
	gathered := &sorter.gathered
	length := 0
	flush := func() error {
		rows := gathered.slice(0, length)
		length = 0
		return sorter.visitGroups(&rows, indexBits, visit)
	}
	for _, chunk := range l.chunks {
		start, end := chunk.getSegment(partition)
		if start == end {
			continue
		}
		if length > 0 && (chunk.layout != gathered.rows.getLayout() || length+end-start > maxChunkLength) {
			if err := flush(); err != nil {
				return err
			}
		}
		if length == 0 {
			gathered.resize(chunk.layout, min(maxChunkLength, l.rowCount))
		}
		if err := chunk.read(gathered.slice(length, length+end-start), start); err != nil {
			return err
		}
		length += end - start
	}
	return flush()
}

// drain visits all rows by group id, which must be below groupCount, and empties the log. It keeps the
// memory of the last chunk.
func (l *rowLog) drain(groupCount int, visit groupVisitor) (err error) {
	const partitionBits = 8
	if len(l.chunks) == 0 {
		return nil
	}
	last := l.chunks[len(l.chunks)-1]
	if len(l.chunks) == 1 && last.spillFile == nil {
		sorter := rowSorters.Get().(*rowSorter)
		defer rowSorters.Put(sorter)
		err = sorter.visitGroups(&last.taggedRows, uint(bits.Len(uint(groupCount-1))), visit)
	} else {
		partitionCount := groupCount>>partitionBits + 1
		l.chunks = slices.DeleteFunc(l.chunks, func(chunk *logChunk) bool { return chunk.length == 0 })
		err = l.partition(nil, partitionBits, partitionCount, 1)
		for partition := 0; partition < partitionCount && err == nil; partition++ {
			err = l.visitPartition(partition, partitionBits, func(index int, rows *Rows) error {
				return visit(partition<<partitionBits|index, rows)
			})
		}
	}
	l.release()
	if last.spillFile == nil {
		last.length = 0
		last.resize(last.layout, 0)
		l.budget.Charge(last.getByteSize())
		l.chunks = []*logChunk{last}
	}
	return err
}

func (l *rowLog) release() {
	for _, chunk := range l.chunks {
		if chunk.spillFile == nil {
			l.budget.Charge(-chunk.getByteSize())
		}
	}
	l.chunks = nil
	l.rowCount = 0
}
