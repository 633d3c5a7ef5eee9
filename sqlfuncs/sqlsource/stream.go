package sqlsource

// #include "capi.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// stream evaluates a statement on one batch after another, for one goroutine at a time. Planning a query,
// and running its subqueries, costs more than evaluating a batch, so one query keeps running: it reads the
// batches from a blocking table function, and passes each row's index and value to a scalar function. A batch
// is complete when the query asks for more rows. If the plan has held rows back, as a window does, the table
// ends instead, and the next batch starts a new query.
type stream struct {
	*evaluator
	id         int32
	connection *Connection
	writers    []vectorWriter
	collector  collector

	requests  chan struct{}
	results   chan error
	isStopped chan struct{}

	// These belong to the query while a batch is pending.
	isPending, isAtEnd bool
	readCount          int
	// columnIndexes are the table's columns that the query reads. The last is the row index.
	columnIndexes []uint64
}

func (v *evaluator) newStream() (*stream, error) {
	connection, err := v.engine.connect(v.statement.SQL)
	if err != nil {
		return nil, err
	}
	s := &stream{evaluator: v, connection: connection, isAtEnd: true}
	for _, inputType := range v.inputTypes {
		s.writers = append(s.writers, vectorWriter{sqlType: inputType})
	}
	var options C.handle
	C.duckdb_connection_get_arrow_options(connection.handle, &options)
	s.collector.options = options
	s.collector.isCondition = v.statement.Kind == predicate.ConditionKind
	s.id = v.engine.streamCount.Add(1)
	v.engine.streams.Store(s.id, s)
	handle := unsafe.Pointer(connection.handle)
	return s, cmp.Or(
		sqlfuncs.RegisterTable(handle, s.getFunctionName("read"), s.bindTable),
		sqlfuncs.RegisterScalar(handle, s.getFunctionName("store"), sqlfuncs.TypeBoolean,
			[]sqlfuncs.TypeID{sqlfuncs.TypeInteger, sqlfuncs.TypeAny}, s.storeValues),
	)
}

func (s *stream) getFunctionName(verb string) string {
	return fmt.Sprint("__thresher_", verb, "_", s.id)
}

// storeValues takes row indexes and their values.
func (s *stream) storeValues(arguments []sqlfuncs.Vector, rowCount int, _ sqlfuncs.Vector) error {
	if rowCount == 0 {
		return nil
	}
	return s.collector.storeVector(arguments[0].GetValues[int32](rowCount), arguments[1])
}

// evaluateBatch takes nil for the columns that are not in use.
func (s *stream) evaluateBatch(columns []arrow.Array, rowCount int, buffer *[]uint64) (arrow.Array, error) {
	for index, column := range columns {
		if column == nil || !s.UsesInput(index) {
			continue
		}
		defer s.writers[index].unload()
		if err := s.writers[index].load(column); err != nil {
			return nil, predicate.NewValueError(err)
		}
	}
	if s.isStopped == nil {
		s.requests = make(chan struct{})
		s.results = make(chan error)
		s.isStopped = make(chan struct{})
		go s.runQueries()
	}
	s.collector.dataType = s.resultType
	s.collector.reset(rowCount, buffer)
	s.requests <- struct{}{}
	if err := <-s.results; err != nil {
		return nil, err
	}
	return s.collector.finishArray()
}

var errRowCount = errors.New("a derived column must have one value for each row, so it cannot use unnest or expand to several columns")

func (s *stream) runQueries() {
	defer close(s.isStopped)
	for s.waitForBatch() {
		s.isAtEnd = false
		err := describeError(s.connection.Run(s.engine.ctx, s.formatQuery(), nil))
		if !s.isPending {
			continue
		} else if err == nil && s.collector.storedCount != s.collector.rowCount && s.statement.Kind != predicate.ConditionKind {
			err = errRowCount
		}
		s.finishBatch(err)
	}
}

func (s *stream) waitForBatch() bool {
	_, s.isPending = <-s.requests
	s.readCount = 0
	return s.isPending
}

func (s *stream) finishBatch(err error) {
	s.isPending = false
	s.results <- err
}

func (s *stream) close() {
	if s.isStopped != nil {
		close(s.requests)
		<-s.isStopped
	}
	for index := range s.writers {
		s.writers[index].close()
	}
	C.duckdb_destroy_arrow_options(new(s.collector.options))
	s.connection.close()
	s.engine.streams.Delete(s.id)
}

// bindTable returns the table from which the stream's queries read.
func (s *stream) bindTable(string) (*sqlfuncs.Table, error) {
	table := &sqlfuncs.Table{}
	for index, columnType := range append(slices.Clip(s.inputTypes), s.engine.rowIndexType) {
		table.ColumnNames = append(table.ColumnNames, formatInputName(index))
		table.LogicalTypes = append(table.LogicalTypes, columnType.getHandle())
	}
	table.Open = func(columnIndexes []uint64) sqlfuncs.Cursor {
		s.columnIndexes = columnIndexes
		return streamCursor{s}
	}
	return table, nil
}

type streamCursor struct{ *stream }

func (streamCursor) Close() {}

func (s streamCursor) Read(outputs []sqlfuncs.Vector) (int, error) {
	for !s.isAtEnd && s.readCount == s.collector.rowCount {
		if s.collector.storedCount != s.readCount || s.statement.Kind == predicate.WindowKind {
			s.isAtEnd = true
			break
		}
		s.finishBatch(nil)
		s.isAtEnd = !s.waitForBatch()
	}
	if s.isAtEnd {
		return 0, nil
	}
	count := min(sqlfuncs.ChunkLength, s.collector.rowCount-s.readCount)
	for position, index := range s.columnIndexes {
		if index < uint64(len(s.writers)) {
			s.writers[index].writeRows(outputs[position], s.readCount, count)
		} else if index == uint64(len(s.writers)) {
			copy(outputs[position].GetValues[int32](count), scan.GetSequence(s.readCount + count)[s.readCount:])
		}
	}
	s.readCount += count
	return count, nil
}
