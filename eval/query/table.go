package query

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/parallel"
)

// Table is a result: key columns, then numeric columns. Its rows are computed as they are read.
type Table struct {
	Keys    []Key
	Columns []Column

	plan       *Plan
	groups     *GroupList
	aggregator *Aggregator  // nil for the table of [Plan.NewTable]
	collected  *ResultChunk // once collected
	notices    noticeLog
}

// Key is a column whose rows are codes of a dictionary.
type Key struct {
	Name       string
	Dictionary *Dictionary
}

// Column is a numeric column. NaN stands for NULL.
type Column struct {
	Name       string
	IsInteger  bool // its values are integers
	IsNullable bool
}

// ResultChunk is a sequence of a table's rows.
type ResultChunk struct {
	Codes  [][]int32
	Values [][]float64
}

// Len is the number of rows.
func (c *ResultChunk) Len() int { return len(c.Values[0]) }

// GetRowCodes returns a row's codes.
func (c *ResultChunk) GetRowCodes(row int) []int32 {
	codes := make([]int32, len(c.Codes))
	for i := range codes {
		codes[i] = c.Codes[i][row]
	}
	return codes
}

// NewTable returns the plan's result over some counts, with no key columns.
func (p *Plan) NewTable(groups *GroupList, weighted bool) *Table {
	return &Table{Columns: p.ListColumns(weighted), plan: p, groups: groups}
}

// chunkEntryCount is the approximate number of entries of counts in one task.
const chunkEntryCount = 64 << 10

// maxSmallEntryCount is the size above which a group or a partition is shared among the workers.
const maxSmallEntryCount = 4 * chunkEntryCount

// GetWorkerCount returns the maximum number of goroutines that [Table.VisitChunks] uses.
func (t *Table) GetWorkerCount() int { return parallel.GetWorkerCount(t.plan.options.Threads, 1<<30) }

// ChunkVisitor receives a chunk that is valid during the call. Calls run concurrently until they call
// waitForTurn, and after it sequentially in table order. waitForTurn returns false if an earlier chunk
// failed.
type ChunkVisitor func(worker int, chunk *ResultChunk, waitForTurn func() bool) error

// VisitChunks computes the rows. Small groups are distributed over the workers, and a large group uses
// all of them.
func (t *Table) VisitChunks(visit ChunkVisitor) error {
	if appendAllGroups := t.plan.kind.appendAllGroups; appendAllGroups != nil {
		builder := &chunkBuilder{Table: t, ResultChunk: t.newChunk(), options: t.plan.options}
		if err := appendAllGroups(builder, t.aggregator); err != nil || builder.Len() == 0 {
			return err
		}
		t.collected = builder.ResultChunk
	}
	if t.collected != nil && t.collected.Len() > 0 {
		chunk := t.newChunk()
		chunk.append(t.collected)
		return visit(0, chunk, func() bool { return true })
	}
	run := &tableScan{Table: t, visit: visit, chunks: make([]ResultChunk, t.GetWorkerCount())}
	entryCounts := t.groups.entryCounts
	if entryCounts == nil {
		return t.groups.visitPartition(0, run.scanGroups)
	}
	maxSmallSize := run.getMaxSmallSize(entryCounts)
	for first := 0; first < len(entryCounts); first++ {
		end := first
		for end < len(entryCounts) && entryCounts[end] <= maxSmallSize {
			end++
		}
		err := run.runTasks(end-first, 1, func(i int, out *chunkBuilder) error { return t.groups.visitPartition(first+i, out.appendGroups) })
		if err == nil && end < len(entryCounts) {
			err = t.groups.visitPartition(end, run.scanGroups)
		}
		if err != nil {
			return err
		}
		first = end
	}
	return nil
}

func (s *tableScan) getMaxSmallSize(sizes []int) int {
	if len(sizes) == 1 { // no other group would occupy the threads
		return chunkEntryCount
	}
	total := 0
	for i := 0; i < len(sizes) && !s.plan.kind.IsStreamed(); i++ {
		total += sizes[i]
	}
	return max(maxSmallEntryCount, total/(8*s.GetWorkerCount()))
}

func (s *tableScan) scanGroups(groups []GroupCounts) error {
	classes := s.plan.layout.GetClassCount()
	sizes := make([]int, len(groups))
	for i, group := range groups {
		sizes[i] = group.Counts.GetEntryCount()
	}
	maxSmallSize := s.getMaxSmallSize(sizes)
	var tasks [][]GroupCounts
	entries := chunkEntryCount
	for first := 0; first < len(groups); first += classes {
		classGroups := groups[first : first+classes]
		size := sizes[first] + 32
		if s.plan.grid != nil {
			size += len(s.plan.grid.GetThresholds())
		}
		if size > maxSmallSize {
			if err := s.scanSmallGroups(tasks); err != nil {
				return err
			}
			if err := s.scanLargeGroup(classGroups); err != nil {
				return err
			}
			tasks = nil
			entries = chunkEntryCount
			continue
		}
		if entries >= chunkEntryCount {
			tasks = append(tasks, classGroups[:0])
			entries = 0
		}
		last := &tasks[len(tasks)-1]
		*last = (*last)[:len(*last)+classes]
		entries += size * classes
	}
	return s.scanSmallGroups(tasks)
}

type tableScan struct {
	*Table
	visit  ChunkVisitor
	chunks []ResultChunk
}

// runTasks runs tasks that each fill one chunk.
func (s *tableScan) runTasks(tasks, threadsPerTask int, fill func(i int, out *chunkBuilder) error) error {
	return parallel.RunOrderedTasks(s.plan.options.Threads, tasks, func(worker, i int, waitForTurn func() bool) error {
		out := &chunkBuilder{Table: s.Table, ResultChunk: &s.chunks[worker], options: s.plan.options}
		out.options.Threads = threadsPerTask
		out.Codes = resetColumns(out.Codes, len(s.Keys))
		out.Values = resetColumns(out.Values, len(s.Columns))
		if err := fill(i, out); err != nil || out.Len() == 0 {
			return err
		}
		return s.visit(worker, out.ResultChunk, waitForTurn)
	})
}

func resetColumns[T any](columns [][]T, n int) [][]T {
	columns = slices.Grow(columns[:0], n)[:n]
	for i := range columns {
		columns[i] = columns[i][:0]
	}
	return columns
}

func (s *tableScan) scanSmallGroups(tasks [][]GroupCounts) error {
	return s.runTasks(len(tasks), 1, func(i int, out *chunkBuilder) error { return out.appendGroups(tasks[i]) })
}

func (s *tableScan) scanLargeGroup(group []GroupCounts) error {
	if !s.plan.kind.IsStreamed() {
		return s.runTasks(1, s.plan.options.Threads, func(_ int, out *chunkBuilder) error { return out.appendGroup(group) })
	}
	for i := range group {
		tasks, err := s.plan.kind.createTasks(s.plan, &group[i], s.plan.options)
		if err == nil {
			err = s.runTasks(len(tasks), 1, func(i int, out *chunkBuilder) error { return tasks[i](out) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) newChunk() *ResultChunk {
	return &ResultChunk{Codes: make([][]int32, len(t.Keys)), Values: make([][]float64, len(t.Columns))}
}

func (c *ResultChunk) append(other *ResultChunk) {
	for i := range c.Codes {
		c.Codes[i] = append(c.Codes[i], other.Codes[i]...)
	}
	for i := range c.Values {
		c.Values[i] = append(c.Values[i], other.Values[i]...)
	}
}

// Collect returns all rows in one chunk, and caches them.
func (t *Table) Collect() (*ResultChunk, error) {
	all := t.newChunk()
	err := t.VisitChunks(func(_ int, chunk *ResultChunk, waitForTurn func() bool) error {
		if waitForTurn() {
			all.append(chunk)
		}
		return nil
	})
	if err == nil {
		t.collected = all
	}
	return all, err
}

// DescribeGroup formats a row's keys, as in "region=north, day=3".
func (t *Table) DescribeGroup(codes []int32) string {
	var group GroupKey
	var names []string
	for i, code := range codes[:min(len(codes), len(t.Keys))] {
		group = append(group, nil)
		names = append(names, t.Keys[i].Name)
		if code != 0 {
			group[i] = &t.Keys[i].Dictionary.values[code]
		}
	}
	return group.Describe(names)
}
