package sqlfuncs

// #include "shim.h"
import "C"
import (
	"runtime/cgo"
	"unsafe"
)

// TableFunction binds a table function that is written in Go, and takes one string.
type TableFunction func(argument string) (*Table, error)

// Table is a bound table function.
type Table struct {
	ColumnNames []string
	// ColumnTypes is nil if LogicalTypes has DuckDB's handles of the types, which the table keeps.
	ColumnTypes  []TypeID
	LogicalTypes []unsafe.Pointer
	// RowCount is 0 if it is unknown.
	RowCount int64
	// Open starts one execution that reads the given columns. An index past the last column is a row id.
	Open func(columnIndexes []uint64) Cursor
}

// Cursor is one execution of a [Table].
type Cursor interface {
	// Read fills up to ChunkLength rows, and returns 0 at the end.
	Read(columns []Vector) (rowCount int, err error)
	// Close is called when DuckDB discards the query, not when the rows end.
	Close()
}

// ChunkLength is the capacity of DuckDB's vectors.
const ChunkLength = 2048

// RegisterTable adds a table function to the database of a connection.
func RegisterTable(duckdbConnection unsafe.Pointer, name string, bind TableFunction) error {
	return connection{handle: C.handle(duckdbConnection)}.registerTable(name, bind)
}

func (c connection) registerTable(name string, bind TableFunction) error {
	definition := C.api_create_table_function()
	defer C.api_destroy_table_function(&definition)
	withCString(name, func(text *C.char) { C.api_table_function_set_name(definition, text) })
	withType(TypeVarchar, func(logicalType C.handle) { C.api_table_function_add_parameter(definition, logicalType) })
	C.api_table_function_supports_projection_pushdown(definition, true)
	C.thresher_bind_table(definition, C.uintptr_t(cgo.NewHandle(bind)))
	return checkRegistration(name, C.api_register_table_function(c.handle, definition))
}

func bindTable(info C.handle, bind TableFunction) (*Table, error) {
	argument := C.api_bind_get_parameter(info, 0)
	defer C.api_destroy_value(&argument)
	if C.api_is_null_value(argument) {
		return nil, errInternalFunction
	}
	table, err := bind(takeCString(C.api_get_varchar(argument)))
	if err != nil {
		return nil, err
	}
	for index, name := range table.ColumnNames {
		addColumn := func(logicalType C.handle) {
			withCString(name, func(text *C.char) { C.api_bind_add_result_column(info, text, logicalType) })
		}
		if table.ColumnTypes == nil {
			addColumn(C.handle(table.LogicalTypes[index]))
		} else {
			withType(table.ColumnTypes[index], addColumn)
		}
	}
	if table.RowCount > 0 {
		C.api_bind_set_cardinality(info, C.uint64_t(table.RowCount), true)
	}
	return table, nil
}

func openTable(info C.handle, table *Table) Cursor {
	var columnIndexes []uint64
	for position := range C.api_init_get_column_count(info) {
		columnIndexes = append(columnIndexes, uint64(C.api_init_get_column_index(info, position)))
	}
	return table.Open(columnIndexes)
}

func readTable(cursor Cursor, output C.handle) error {
	var columns []Vector
	for position := range C.api_data_chunk_get_column_count(output) {
		columns = append(columns, openVector(C.api_data_chunk_get_vector(output, position)))
	}
	rowCount, err := cursor.Read(columns)
	C.api_data_chunk_set_size(output, C.uint64_t(rowCount))
	return err
}
