package sqlsource

// #include "capi.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
)

// Rows is a statement's result, which is computed as it is read.
type Rows struct {
	exporter
	// IsLast marks the script's last statement.
	IsLast bool
	result *C.result
}

// exporter converts DuckDB's chunks to Arrow.
type exporter struct {
	Schema  *arrow.Schema
	options C.handle
}

func takeError(data C.handle) error {
	if data == nil {
		return nil
	}
	defer C.duckdb_destroy_error_data(&data)
	return errors.New(C.GoString(C.duckdb_error_data_message(data)))
}

func (r *Rows) convertSchema() error {
	var types []C.handle
	var names []*C.char
	for index := range C.duckdb_column_count(r.result) {
		logicalType := C.duckdb_column_logical_type(r.result, index)
		defer C.duckdb_destroy_logical_type(&logicalType)
		types = append(types, logicalType)
		names = append(names, C.duckdb_column_name(r.result, index))
	}
	return r.setSchema(types, names)
}

func (e *exporter) setSchema(types []C.handle, names []*C.char) (err error) {
	for index, logicalType := range types {
		if name := findLossyType(logicalType); name != "" {
			return fmt.Errorf("column %q has the type %s, which Arrow cannot represent: cast it to VARCHAR", C.GoString(names[index]), name)
		}
	}
	var schema cdata.CArrowSchema
	count := C.uint64_t(len(types))
	err = takeError(C.duckdb_to_arrow_schema(e.options, unsafe.SliceData(types), unsafe.SliceData(names), count, unsafe.Pointer(&schema)))
	if err == nil {
		e.Schema, err = cdata.ImportCArrowSchema(&schema)
	}
	return err
}

// visitChunk converts a chunk, and destroys it. The record is valid only during its visit.
func (e *exporter) visitChunk(chunk C.handle, visit func(arrow.RecordBatch) error) error {
	var exported cdata.CArrowArray
	err := takeError(C.duckdb_data_chunk_to_arrow(e.options, chunk, unsafe.Pointer(&exported)))
	C.duckdb_destroy_data_chunk(&chunk)
	if err != nil {
		return err
	}
	record, err := cdata.ImportCRecordBatchWithSchema(&exported, e.Schema)
	if err != nil {
		return err
	}
	defer record.Release()
	return visit(record)
}

// Discard computes the rows, and drops them.
func (r *Rows) Discard() error { return r.VisitRecords(func(arrow.RecordBatch) error { return nil }) }

// VisitRecords visits the rows. A record is valid only during its visit.
func (r *Rows) VisitRecords(visit func(arrow.RecordBatch) error) error {
	for {
		chunk := C.duckdb_fetch_chunk(*r.result)
		if chunk == nil {
			return getResultError(r.result)
		} else if err := r.visitChunk(chunk, visit); err != nil {
			return err
		}
	}
}
