package python

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// Input has paths, arrays or a stream. The caller keeps the memory alive until the call ends.
type Input struct {
	Paths    []string `json:"paths"`
	Arrays   []Array  `json:"arrays"`
	RowCount int      `json:"row_count"`
	// Stream is the address of an ArrowArrayStream, which the call consumes.
	Stream uintptr `json:"stream"`
}

// Array is a contiguous NumPy array in the machine's byte order.
type Array struct {
	Name string `json:"name"`
	// Type is NumPy's kind and item size, such as f8.
	Type    string  `json:"type"`
	Address uintptr `json:"address"`
}

var arrowTypes = map[string]arrow.DataType{
	"b1": arrow.PrimitiveTypes.Uint8,
	"i1": arrow.PrimitiveTypes.Int8, "i2": arrow.PrimitiveTypes.Int16, "i4": arrow.PrimitiveTypes.Int32, "i8": arrow.PrimitiveTypes.Int64,
	"u1": arrow.PrimitiveTypes.Uint8, "u2": arrow.PrimitiveTypes.Uint16, "u4": arrow.PrimitiveTypes.Uint32, "u8": arrow.PrimitiveTypes.Uint64,
	"f2": arrow.FixedWidthTypes.Float16, "f4": arrow.PrimitiveTypes.Float32, "f8": arrow.PrimitiveTypes.Float64,
}

func toPointer[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// toSource returns nil for a nil input.
func (in *Input) toSource(options query.Request) scan.Source {
	if in == nil {
		return nil
	}
	return scan.SourceFunc(func(ctx context.Context, spec scan.Spec, newSink func() scan.Sink) error {
		return in.scan(ctx, options, spec, newSink)
	})
}

func (in *Input) scan(ctx context.Context, options query.Request, spec scan.Spec, newSink func() scan.Sink) error {
	threads := options.Get(query.ThreadsOption)
	switch {
	case in.Arrays != nil:
		queue := &recordQueue{view: in.wrapArrays()}
		return queue.scan(ctx, parallel.GetWorkerCount(threads, in.RowCount/scan.BatchLength), spec, newSink)
	case in.Stream != 0:
		imported, err := cdata.ImportCRecordReader(toPointer[cdata.CArrowArrayStream](in.Stream), nil)
		if err != nil {
			return fmt.Errorf("cannot read the Arrow stream: %w", err)
		}
		queue := &recordQueue{reader: imported.(array.RecordReader)}
		defer queue.reader.Release()
		if _, err := scan.NewProjection(queue.reader.Schema(), spec); err != nil { // the stream may have no rows
			return err
		}
		return queue.scan(ctx, parallel.GetWorkerCount(threads, 1<<30), spec, newSink)
	}
	files, err := arrowio.FindVersion(options, in.Paths...)
	if err != nil {
		return err
	}
	files.Threads = threads
	if err := files.Configure(arrowio.Settings{Request: options}, nil); err != nil {
		return err
	}
	return files.Scan(ctx, spec, newSink)
}

func (in *Input) wrapArrays() arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, a := range in.Arrays {
		dataType := arrowTypes[a.Type]
		values := unsafe.Slice(toPointer[byte](a.Address), in.RowCount*dataType.(arrow.FixedWidthDataType).Bytes())
		fields = append(fields, arrow.Field{Name: a.Name, Type: dataType})
		columns = append(columns, array.MakeFromData(scan.NewArrayData(dataType, in.RowCount, scan.Validity{}, values)))
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(in.RowCount))
}

// recordQueue divides records of any length among goroutines.
type recordQueue struct {
	mu     sync.Mutex
	reader array.RecordReader // nil if view is the only record
	// view has the memory of the reader's current record.
	view             arrow.RecordBatch
	offset, rowCount int64
}

func (q *recordQueue) scan(ctx context.Context, workerCount int, spec scan.Spec, newSink func() scan.Sink) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	errs := make([]error, workerCount)
	err := parallel.RunTasks(workerCount, workerCount, func(_, worker int) error {
		projector := scan.RecordProjector{Spec: spec, Sink: newSink()}
		for hasMore := true; hasMore && errs[worker] == nil && ctx.Err() == nil; {
			hasMore, errs[worker] = q.projectNext(&projector)
		}
		if errs[worker] != nil {
			cancel()
		}
		return nil
	})
	return cmp.Or(append(errs, err, ctx.Err())...)
}

func (q *recordQueue) projectNext(projector *scan.RecordProjector) (hasMore bool, err error) {
	part, owner, origin, err := q.takePart()
	if part == nil {
		return false, err
	}
	if owner != nil {
		defer owner.Release()
	}
	for _, column := range part.Columns() {
		if err := scan.CheckIndexes(column); err != nil {
			return false, err
		}
	}
	return true, projector.Add(part, origin)
}

// takePart returns the next rows, or nil. The caller releases the record that owns their memory.
func (q *recordQueue) takePart() (part, owner arrow.RecordBatch, origin scan.Origin, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.view == nil || q.offset == q.view.NumRows() {
		if q.reader == nil {
			return nil, nil, origin, nil
		}
		if !q.reader.Next() {
			err = q.reader.Err()
			q.reader = nil
			return nil, nil, origin, err
		}
		q.view = newRecordView(q.reader.RecordBatch())
		q.offset = 0
	}
	if q.reader != nil {
		owner = q.reader.RecordBatch()
		owner.Retain()
	}
	length := min(scan.BatchLength, q.view.NumRows()-q.offset)
	part = q.view.NewSlice(q.offset, q.offset+length)
	origin.FirstRow = q.rowCount + 1
	q.offset += length
	q.rowCount += length
	return part, owner, origin, nil
}

// newRecordView shares a record's memory but not its reference counts, because the scan releases no array.
func newRecordView(record arrow.RecordBatch) arrow.RecordBatch {
	var columns []arrow.Array
	for _, column := range record.Columns() {
		columns = append(columns, array.MakeFromData(newDataView(column.Data(), false)))
	}
	return array.NewRecordBatch(record.Schema(), columns, record.NumRows())
}

// newDataView copies dictionaries, because the counter caches them after their record is released.
func newDataView(data arrow.ArrayData, isCopy bool) *array.Data {
	buffers := slices.Clone(data.Buffers())
	for i, buffer := range buffers {
		switch {
		case buffer != nil && isCopy:
			buffers[i] = memory.NewBufferBytes(slices.Clone(buffer.Bytes()))
		case buffer != nil:
			buffers[i] = memory.NewBufferBytes(buffer.Bytes())
		}
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		return array.NewDataWithDictionary(data.DataType(), data.Len(), buffers, data.NullN(), data.Offset(),
			newDataView(data.Dictionary(), true))
	}
	var children []arrow.ArrayData
	for _, child := range data.Children() {
		children = append(children, newDataView(child, isCopy))
	}
	return array.NewData(data.DataType(), data.Len(), buffers, children, data.NullN(), data.Offset())
}
