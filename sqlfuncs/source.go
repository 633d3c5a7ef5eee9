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
	// pattern is the literal that names Parquet files which DuckDB reads. findSaved is set for the files of a [FileReader].
	pattern   string
	findSaved func() (*savedCounts, error)
	saved     *savedCounts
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
		newScalar(a.prefix+"source", a.writeSources, newOverload(TypeVarchar, TypeVarchar)),
		newScalar(a.prefix+"rows", a.writeRows, newOverload(TypeVarchar, TypeVarchar, TypeVarchar, TypeBoolean, TypeVarchar)),
		newScalar(a.prefix+"query", a.writeQueries, newOverload(TypeVarchar, typeVarcharList, TypeVarchar)),
	}
}

// resolveRows takes the name of a table or of files, and whether the user has declared them as saved counts.
func (a fileAccess) resolveRows(name, groupColumns string, isDeclared bool) (resolved source, err error) {
	resolved = newTableSource(name)
	hasSlash := strings.Contains(name, "/") && !strings.Contains(name, `"`)
	if hasSlash || fileformat.DetectCompressed(name) != fileformat.Unknown || isDeclared {
		resolved, err = a.resolve(name, groupColumns)
	}
	switch {
	case err != nil:
	case resolved.findSaved != nil:
		resolved.saved, err = resolved.findSaved()
	case isDeclared && resolved.pattern != "":
		resolved.saved = declareSavedCounts(resolved.pattern)
	}
	if err == nil && isDeclared && resolved.saved == nil {
		err = fmt.Errorf("counts is true, but %q does not name Parquet files of saved counts", name)
	}
	return resolved, err
}

// writeSources takes the name of files.
func (a fileAccess) writeSources(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		resolved, err := a.resolve(arguments[0].getText(row), "")
		if err != nil {
			return err
		}
		out.SetText(row, "FROM "+resolved.sql)
	}
	return nil
}

// writeRows takes a name, the group columns, whether the name is declared as saved counts, and the name of the other input.
func (a fileAccess) writeRows(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		isDeclared := !arguments[2].isNull(row) && arguments[2].GetValues[bool](rowCount)[row]
		sql, err := a.formatRows(arguments[0].getText(row), arguments[1].getText(row), isDeclared, arguments[3].getText(row))
		if err != nil {
			return err
		}
		out.SetText(row, sql)
	}
	return nil
}

// formatRows gives saved counts the columns that the call's expressions may name.
func (a fileAccess) formatRows(name, groupColumns string, isDeclared bool, otherName string) (string, error) {
	resolved, err := a.resolveRows(name, groupColumns, isDeclared)
	sql := "FROM " + resolved.sql
	if err != nil || resolved.saved == nil {
		return sql, err
	}
	for name := range strings.SplitSeq(groupColumns, listSeparator) {
		if name != "" { // a column that the counts lack must fail before the union adds it
			sql = fmt.Sprintf("SELECT * REPLACE (%s AS %[1]s) FROM (%s)", sqltext.QuoteIdentifier(name), sql)
		}
	}
	const format = "%s UNION ALL BY NAME (%s LIMIT 0)"
	var other source
	if otherName != "" {
		other, err = a.resolveRows(otherName, groupColumns, false)
	}
	if otherName == "" || other.saved != nil || err != nil {
		return fmt.Sprintf(format, sql, resolved.saved.formatPlaceholders("BLOB")), err
	}
	return fmt.Sprintf(format, fmt.Sprintf(format, sql, resolved.saved.formatPlaceholders("FLOAT")), "FROM "+other.sql), nil
}

func newTableSource(name string) source {
	return source{sql: "query_table(" + sqltext.QuoteLiteral(name) + ")"}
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
	if format == fileformat.Parquet {
		resolved.pattern = pattern
	}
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
