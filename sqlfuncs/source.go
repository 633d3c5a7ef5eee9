package sqlfuncs

import (
	"fmt"
	"path"
	"strings"

	"github.com/thresher-sql/thresher/internal/fileformat"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// source is how a query reads a table function's first argument.
type source struct {
	sql string
	// listChecks returns subqueries that fail if the rows differ from those that the command line reads.
	listChecks func(groupColumns []string) []string
	// parquetFiles is the argument of read_parquet, if it may name several files.
	parquetFiles string
	// hasMixedFloats is set for the table of a [FileReader].
	hasMixedFloats func() bool
}

// fileAccess is a way to read files, with the functions that generate SQL for it.
type fileAccess struct {
	prefix string
	// resolve is called for names that may be files. listSeparator joins groupColumns.
	resolve func(name, groupColumns string) (source, error)
}

// hostFiles leaves reading to DuckDB, so its file systems and sandbox settings apply.
var hostFiles = fileAccess{prefix: "__thresher_", resolve: resolveInHost}

func (a fileAccess) listFunctions() []*function {
	return []*function{
		newScalar(a.prefix+"source", a.writeSources, newOverload(TypeVarchar, TypeVarchar, TypeBoolean, TypeVarchar)),
		newScalar(a.prefix+"query", a.writeQueries, newOverload(TypeVarchar, typeVarcharList, TypeVarchar)),
	}
}

func (a fileAccess) resolveName(name string, isPath bool, groupColumns string) (source, error) {
	hasSlash := strings.Contains(name, "/") && !strings.Contains(name, `"`)
	if isPath || hasSlash || fileformat.DetectCompressed(name) != fileformat.Unknown {
		return a.resolve(name, groupColumns)
	}
	return newTableSource(name), nil
}

func newTableSource(name string) source {
	return source{sql: "query_table(" + sqltext.QuoteLiteral(name) + ")"}
}

// writeSources takes a name, whether it is known not to be a table, and the group columns.
func (a fileAccess) writeSources(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		resolved, err := a.resolveName(arguments[0].getText(row), arguments[1].GetValues[bool](rowCount)[row], arguments[2].getText(row))
		if err != nil {
			return err
		}
		out.SetText(row, "FROM "+resolved.sql)
	}
	return nil
}

// By default DuckDB takes a text file's layout and types from a sample, and casts later files to the
// first one's types. Both change values silently.
const (
	readCSVFormat     = `read_csv(%s, skip = 0, quote = '"', escape = '"', comment = '', strict_mode = true, union_by_name = true, %s)`
	typedCSVOptions   = `header = true, sample_size = -1, auto_type_candidates = ['BIGINT', 'DOUBLE', 'DATE', 'TIMESTAMP', 'VARCHAR']`
	readJSONFormat    = "read_json(%s, sample_size = -1, union_by_name = true)"
	readParquetFormat = "read_parquet(%s, union_by_name = true)"
)

func newDuckDBSource(format fileformat.Format, files string, mayBeSeveral bool) source {
	switch {
	case format.IsDelimited():
		return source{sql: fmt.Sprintf(readCSVFormat, files, typedCSVOptions)}
	case format.IsJSON():
		return source{sql: fmt.Sprintf(readJSONFormat, files)}
	case mayBeSeveral:
		return source{sql: fmt.Sprintf(readParquetFormat, files), parquetFiles: files}
	}
	return source{sql: fmt.Sprintf(readParquetFormat, files)}
}

func isRemote(name string) bool { return strings.Contains(name, "://") }

func resolveInHost(name, _ string) (source, error) {
	if isDirectory := path.Ext(path.Base(name)) == "" || strings.HasSuffix(name, "/"); isDirectory && !strings.HasSuffix(name, "*") {
		name = strings.TrimRight(name, "/") + "/**/*.parquet"
	}
	format := fileformat.DetectCompressed(name)
	if format == fileformat.Unknown || format.IsArrow() {
		return newTableSource(name), nil
	}
	pattern := sqltext.QuoteLiteral(name)
	resolved := newDuckDBSource(format, pattern, strings.ContainsAny(name, "*?["))
	resolved.listChecks = func(groupColumns []string) (checks []string) {
		if !isRemote(name) || resolved.parquetFiles != "" {
			checks = append(checks, fmt.Sprintf("SELECT __thresher_check_files(list(file), %s) FROM glob(%[1]s)", pattern))
		}
		if format.IsDelimited() {
			checks = append(checks, listTextChecks(pattern, resolved.sql, groupColumns)...)
		}
		return checks
	}
	return resolved, nil
}
