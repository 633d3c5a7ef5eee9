package sqlsource

// #include "capi.h"
import "C"

import (
	"errors"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// importer converts Arrow's types and arrays to DuckDB's. It is safe for concurrent use.
type importer struct {
	// connection runs no query, so the conversions can use it during one.
	connection *Connection
	mu         sync.Mutex
	types      map[string]*sqlType
}

// sqlType is a type in both systems.
type sqlType struct {
	*importer
	arrowType       arrow.DataType
	schema, logical C.handle
}

func newImporter(db *database) (*importer, error) {
	connection, err := db.connect(nil)
	if err != nil {
		return nil, err
	}
	return &importer{connection: connection, types: map[string]*sqlType{}}, nil
}

func (i *importer) close() {
	for _, t := range i.types {
		C.duckdb_destroy_logical_type(new(t.logical))
		C.duckdb_destroy_arrow_converted_schema(new(t.schema))
	}
	i.connection.close()
}

// replaceLeafType gives a value the SQL type that it has in a Parquet file, or one that DuckDB has.
func replaceLeafType(leaf arrow.DataType) arrow.DataType {
	switch leaf.ID() {
	case arrow.NULL:
		return arrow.PrimitiveTypes.Int32
	case arrow.FLOAT16:
		return arrow.PrimitiveTypes.Float32
	case arrow.DECIMAL256:
		if decimal := leaf.(*arrow.Decimal256Type); decimal.Precision <= decimal128.MaxPrecision {
			return &arrow.Decimal128Type{Precision: decimal.Precision, Scale: decimal.Scale}
		}
		return arrow.PrimitiveTypes.Float64
	case arrow.DATE64:
		return arrow.FixedWidthTypes.Date32
	case arrow.TIMESTAMP:
		if timestamp := leaf.(*arrow.TimestampType); timestamp.Unit < arrow.Microsecond {
			return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: timestamp.TimeZone}
		}
	}
	return leaf
}

// getType takes a canonical type. One that DuckDB lacks becomes BLOB, which fails only if a query reads it.
func (i *importer) getType(dataType arrow.DataType) *sqlType {
	t, err := i.convertType(scan.MapLeafTypes(dataType, replaceLeafType))
	if err != nil {
		t, _ = i.convertType(arrow.BinaryTypes.Binary)
	}
	return t
}

func (i *importer) convertType(dataType arrow.DataType) (*sqlType, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if t := i.types[dataType.String()]; t != nil {
		return t, nil
	}
	var exported cdata.CArrowSchema
	cdata.ExportArrowSchema(newColumnSchema(dataType), &exported)
	defer cdata.ReleaseCArrowSchema(&exported)
	var schema C.handle
	if err := takeError(C.duckdb_schema_from_arrow(i.connection.handle, unsafe.Pointer(&exported), &schema)); err != nil {
		return nil, err
	}
	t := &sqlType{importer: i, arrowType: dataType, schema: schema}
	chunk, err := t.importArray(scan.NewNulls(dataType, 1))
	if err != nil {
		C.duckdb_destroy_arrow_converted_schema(&schema)
		return nil, err
	}
	defer C.duckdb_destroy_data_chunk(&chunk)
	t.logical = C.duckdb_vector_get_column_type(C.duckdb_data_chunk_get_vector(chunk, 0))
	i.types[dataType.String()] = t
	return t, nil
}

func newColumnSchema(dataType arrow.DataType) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "value", Type: dataType, Nullable: true}}, nil)
}

// importArray returns a chunk of one vector, which may point into the array.
func (t *sqlType) importArray(column arrow.Array) (chunk C.handle, _ error) {
	var exported cdata.CArrowArray
	record := array.NewRecordBatch(newColumnSchema(column.DataType()), []arrow.Array{column}, int64(column.Len()))
	cdata.ExportArrowRecordBatch(record, &exported, nil)
	defer cdata.ReleaseCArrowArray(&exported) // unless DuckDB has taken it
	err := takeError(C.duckdb_data_chunk_from_arrow(t.connection.handle, unsafe.Pointer(&exported), t.schema, &chunk))
	return chunk, err
}

// getFlatWidth returns the size of a value that both systems store alike, and 0 for other types.
func getFlatWidth(dataType arrow.DataType) int {
	if id := dataType.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.DATE32 || id == arrow.TIMESTAMP {
		return scan.GetBitWidth(dataType) / 8
	}
	return 0
}

// vectorWriter copies an array to DuckDB's vectors, one chunk at a time. It must be closed.
type vectorWriter struct {
	*sqlType
	taker  scan.Taker
	column arrow.Array
	// chunk is the imported array, unless its type is flat.
	chunk, selection C.handle
}

var errInvalidText = errors.New("a text is not UTF-8: save the file as UTF-8")

// load takes an array that stays valid until the next call.
func (w *vectorWriter) load(column arrow.Array) (err error) {
	w.unload()
	w.column, err = w.taker.Decode(column)
	if err == nil {
		w.column, err = scan.Convert(w.column, w.arrowType)
	}
	if err != nil || getFlatWidth(w.arrowType) > 0 || column.Len() == 0 {
		return err
	} else if texts, isText := w.column.(*array.String); isText && !utf8.Valid(texts.ValueBytes()) {
		return errInvalidText
	}
	if w.selection == nil {
		w.selection = C.duckdb_create_selection_vector(sqlfuncs.ChunkLength)
	}
	w.chunk, err = w.importArray(w.column)
	return err
}

func (w *vectorWriter) writeRows(out sqlfuncs.Vector, start, count int) {
	if w.chunk != nil {
		rows := unsafe.Slice(C.duckdb_selection_vector_get_data_ptr(w.selection), count)
		for position := range rows {
			rows[position] = C.uint32_t(start + position)
		}
		C.duckdb_vector_copy_sel(C.duckdb_data_chunk_get_vector(w.chunk, 0), C.handle(out.GetHandle()), w.selection, C.uint64_t(count), 0, 0)
		return
	}
	data := w.column.Data()
	width := getFlatWidth(w.arrowType)
	start += data.Offset()
	copy(out.GetValues[byte](count*width), data.Buffers()[1].Bytes()[start*width:])
	if w.column.NullN() > 0 {
		bitutil.CopyBitmap(w.column.NullBitmapBytes(), start, count, kernel.ViewAs[byte](out.GetWritableValidity(count)), 0)
	}
}

func (w *vectorWriter) unload() {
	if w.chunk != nil {
		C.duckdb_destroy_data_chunk(new(w.chunk))
		w.chunk = nil
	}
}

func (w *vectorWriter) close() {
	w.unload()
	if w.selection != nil {
		C.duckdb_destroy_selection_vector(w.selection)
		w.selection = nil
	}
}

func (t *sqlType) getHandle() unsafe.Pointer { return unsafe.Pointer(t.logical) }
