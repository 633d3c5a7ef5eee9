// Package sqlsource runs SQL on the embedded DuckDB: scripts, queries as sources of batches, and the
// expressions of filters and derived columns. It calls the C API itself, because duckdb-go keeps its Arrow interface behind a build tag.
package sqlsource

// #include "capi.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	_ "github.com/thresher-sql/thresher/sqlfuncs/embedded"
)

// database is an open DuckDB.
type database struct{ handle C.handle }

func withCString(text string, use func(*C.char)) {
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	use(copied)
}

// openDatabase opens a database file, or one in memory for an empty path.
func openDatabase(path string, settings map[string]string) (_ *database, err error) {
	var config C.handle
	C.duckdb_create_config(&config)
	defer C.duckdb_destroy_config(&config)
	for name, value := range settings {
		withCString(name, func(cName *C.char) {
			withCString(value, func(cValue *C.char) {
				if C.duckdb_set_config(config, cName, cValue) != 0 {
					err = fmt.Errorf("DuckDB rejects the setting %s = %s", name, value)
				}
			})
		})
	}
	db := new(database)
	withCString(path, func(cPath *C.char) {
		var message *C.char
		if err == nil && C.duckdb_open_ext(cPath, &db.handle, config, &message) != 0 {
			err = errors.New(C.GoString(message))
			C.duckdb_free(unsafe.Pointer(message))
		}
	})
	return db, err
}

func (db *database) close() { C.duckdb_close(&db.handle) }

// Connection runs one script at a time.
type Connection struct {
	handle C.handle
	// variables are the values of $name in statements. They are bound as data.
	variables map[string]string
}

func (db *database) connect(variables map[string]string) (*Connection, error) {
	var handle C.handle
	if C.duckdb_connect(db.handle, &handle) != 0 {
		return nil, errors.New("cannot connect to DuckDB")
	}
	return &Connection{handle: handle, variables: variables}, nil
}

func (c *Connection) close() {
	handle := c.handle
	C.duckdb_disconnect(&handle)
}

// Run runs a script, and passes the rows of each query to read, which may be nil.
func (c *Connection) Run(ctx context.Context, script string, read func(*Rows) error) error {
	if err := checkObjectURLs(script, c.variables); err != nil {
		return err
	}
	script = removeAggregatePrefixes(renameShadowedFunctions(script))
	defer context.AfterFunc(ctx, func() { C.duckdb_interrupt(c.handle) })()
	var statements C.handle
	var count C.uint64_t
	defer C.duckdb_destroy_extracted(&statements)
	withCString(script, func(text *C.char) { count = C.duckdb_extract_statements(c.handle, text, &statements) })
	if message := C.GoString(C.duckdb_extract_statements_error(statements)); message != "" {
		return errors.New(message)
	}
	for index := range count {
		err := c.executeStatement(statements, index, func(rows *Rows) error {
			rows.IsLast = index == count-1
			if read == nil {
				return rows.Discard()
			}
			return read(rows)
		})
		if ctx.Err() != nil || err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

// listStrings returns the first column of a query.
func (c *Connection) listStrings(ctx context.Context, sql string) (values []string, err error) {
	err = c.Run(ctx, sql, func(rows *Rows) error {
		return rows.VisitRecords(func(record arrow.RecordBatch) error {
			for row := range int(record.NumRows()) {
				values = append(values, strings.Clone(record.Column(0).ValueStr(row)))
			}
			return nil
		})
	})
	return values, err
}

func (c *Connection) executeStatement(statements C.handle, index C.uint64_t, read func(*Rows) error) error {
	var prepared C.handle
	defer C.duckdb_destroy_prepare(&prepared)
	if C.duckdb_prepare_extracted_statement(c.handle, statements, index, &prepared) != 0 {
		return errors.New(C.GoString(C.duckdb_prepare_error(prepared)))
	}
	if err := c.bindVariables(prepared); err != nil {
		return err
	}
	var result C.result
	defer C.duckdb_destroy_result(&result)
	if C.duckdb_execute_prepared_streaming(prepared, &result) != 0 {
		return getResultError(&result)
	}
	const queryResult = 3
	if C.duckdb_result_return_type(result) != queryResult {
		return nil
	}
	rows := &Rows{result: &result, exporter: exporter{options: C.duckdb_result_get_arrow_options(&result)}}
	defer C.duckdb_destroy_arrow_options(new(rows.options))
	if err := rows.convertSchema(); err != nil {
		return err
	}
	return read(rows)
}

func getResultError(result *C.result) error {
	if message := C.duckdb_result_error(result); message != nil {
		return errors.New(C.GoString(message))
	}
	return nil
}

// roundingTypes are DuckDB's numbers for its integer types and DECIMAL.
var roundingTypes = []C.int{2, 3, 4, 5, 6, 7, 8, 9, 16, 19, 32}

func (c *Connection) bindVariables(prepared C.handle) error {
	for index := C.uint64_t(1); index <= C.duckdb_nparams(prepared); index++ {
		cName := C.duckdb_parameter_name(prepared, index)
		name := C.GoString(cName)
		C.duckdb_free(unsafe.Pointer(cName))
		value, isSet := c.variables[name]
		if !isSet {
			return predicate.NewUnsetVariableError(name)
		}
		// Text takes the type that the query expects, which would round 99.5 for an integer column.
		number, err := strconv.ParseFloat(value, 64)
		if err == nil && number != math.Trunc(number) && slices.Contains(roundingTypes, C.duckdb_param_type(prepared, index)) {
			C.duckdb_bind_double(prepared, index, C.double(number))
			continue
		}
		var status C.int
		withCString(value, func(text *C.char) { status = C.duckdb_bind_varchar(prepared, index, text) })
		if status != 0 {
			return fmt.Errorf("the value of $%s is not UTF-8 text", name)
		}
	}
	return nil
}
