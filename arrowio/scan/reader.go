package scan

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/internal/cell"
)

// Reader is an open file of any format.
type Reader interface {
	GetSchema() *arrow.Schema
	// Split divides the file into tasks that read the given paths.
	Split(paths []Path, canMatch Pruner) TaskIterator
	Close()
}

// Profiler is a [Reader] of untyped text, which knows how its first rows are written.
type Profiler interface {
	// ProfileColumn describes the first rows of a path. It must be called before Split.
	ProfileColumn(path Path) TextProfile
}

// TaskIterator returns a file's tasks in order, and then nil. It is called by one goroutine at a time,
// which must then run the task with the same scratch.
type TaskIterator func(scratch *Scratch) (Task, error)

// Task reads part of a file. Tasks can run concurrently.
type Task func(scratch *Scratch, visit func(*Block) error) error

// Pruner reports whether any row can satisfy the filter, given statistics by path index.
type Pruner func(getStatistics func(pathIndex int) Statistics) bool

// Block is a sequence of rows whose columns are decoded on demand.
type Block struct {
	Len    int
	Origin Origin
	// Selection is set by a table's deletions and by the filter. It is nil if every row is selected.
	Selection *Selection
	// ByteCount is the part of the file's size that the block represents, for progress.
	ByteCount int64
	// Read returns the selected rows of one path, or all rows for a nil selection. The array is valid
	// until the next Read of that path, or the end of the block.
	Read func(pathIndex int, selection *Selection) (arrow.Array, error)
	// GetStatistics is nil if the block has none.
	GetStatistics func(pathIndex int) Statistics
	// GetNotation tells how an untyped path writes numbers and dates. It is nil if the block has none.
	GetNotation func(pathIndex int) cell.Notation
}

// Statistics bounds the values of a column in some rows. The zero value bounds nothing.
type Statistics struct {
	// Bounds holds a lower and an upper bound of the values other than NULL and NaN. It is nil if unknown.
	Bounds arrow.Array
	// HasNoNulls and IsAllNull are false if unknown.
	HasNoNulls, IsAllNull bool
}

// Scratch holds one goroutine's reusable buffers, by type.
type Scratch struct {
	buffers map[reflect.Type]any
	// Scheduler is set for the tasks of a scan.
	Scheduler
}

// Scheduler lets a task wait for a remote store without occupying a core.
type Scheduler interface {
	// AcquireBuffers returns the buffers of a core, which the task keeps until it ends.
	AcquireBuffers() *Scratch
	// IsStopped reports whether the task's rows are no longer needed.
	IsStopped() bool
}

// Get returns the goroutine's buffers of one type, with stale contents.
func (s *Scratch) Get[T any]() *T {
	buffers, exists := s.buffers[reflect.TypeFor[T]()].(*T)
	if !exists {
		if s.buffers == nil {
			s.buffers = map[reflect.Type]any{}
		}
		buffers = new(T)
		s.buffers[reflect.TypeFor[T]()] = buffers
	}
	return buffers
}

// PerColumn holds one T for each column.
type PerColumn[T any] struct{ items []*T }

// Get returns a column's T.
func (p *PerColumn[T]) Get(index int) *T {
	for len(p.items) <= index {
		p.items = append(p.items, new(T))
	}
	return p.items[index]
}
