// Package sqlfuncs holds Thresher's DuckDB functions, written once for the extension and for the
// embedded engine. It links no DuckDB: the host passes it the C API when it loads.
//
// A table function is a macro, because a C table function accepts neither subqueries nor CTEs:
//
//	macro -> generated query -> aggregate (rows to counts) -> result in a scope -> values by row index
//
// Programs that use duckdb-go need the package embedded.
package sqlfuncs

// #include "shim.h"
import "C"
import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// GetEntryPoint returns the C function by which DuckDB loads the extension.
func GetEntryPoint() unsafe.Pointer { return C.thresher_init_c_api }

// catalogs are the names to try for the in-memory database that holds the macros.
var catalogs = []string{"thresher", "thresher_functions"}

func load(database C.handle) error {
	var c connection
	if C.api_connect(database, &c.handle) != 0 {
		return errors.New("cannot connect to the database")
	}
	defer C.api_disconnect(&c.handle)
	var major, minor int
	version := C.GoString(C.api_library_version())
	if _, err := fmt.Sscanf(version, "v%d.%d", &major, &minor); err != nil || major < 1 || major == 1 && minor < 4 {
		return fmt.Errorf("the extension needs DuckDB 1.4 or later, not %s", version)
	}
	// Before 2.0, any C aggregate crashes the host under OVER () or an inner ORDER BY.
	hasSafeAggregates := major >= 2
	functions := slices.Concat(listHelpers(), listMetricFunctions(hasSafeAggregates), hostFiles.listFunctions())
	if err := cmp.Or(c.registerFunctions(functions), c.registerTable("__thresher_scope", bindScope)); err != nil {
		return err
	}
	if c.run("SELECT error('') WHERE current_setting('custom_user_agent') = "+sqltext.QuoteLiteral(ReaderUserAgent)) != nil {
		return nil
	}
	return c.createCatalog(hasSafeAggregates)
}

func (c connection) createCatalog(hasSafeAggregates bool) (err error) {
	for _, catalog := range catalogs {
		checkName := fmt.Sprintf("SELECT error('the name %s is taken') FROM duckdb_schemas() WHERE lower(schema_name) = '%[1]s'", catalog)
		err = c.run(checkName, "ATTACH ':memory:' AS "+catalog+" (READ_WRITE)")
		if err == nil {
			return c.run(listCatalogMacros(catalog+".main.", hasSafeAggregates)...)
		}
	}
	return fmt.Errorf("the macros need a database named %s: detach or rename yours (%w)", strings.Join(catalogs, " or "), err)
}

// TemporaryMacros is the SQL that gives one connection the table functions without their prefix.
// The extension must be loaded.
func TemporaryMacros() string {
	return strings.Join(hostFiles.listMacros(temporaryMacro, "", listTableMacros()), ";\n")
}

// FormatTemporaryAggregates continues [TemporaryMacros] with the aggregates, on a host that lacks their plain names.
func FormatTemporaryAggregates(hasSafeAggregates bool) (statements string) {
	for _, metric := range query.ListAggregates() {
		if !hasSafeAggregates {
			statements += ";\n" + temporaryMacro + " " + metric.Name + defineAggregate(metric, false)
		}
	}
	return statements
}

const temporaryMacro = "CREATE OR REPLACE TEMPORARY MACRO"
