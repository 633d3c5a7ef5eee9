package sqlfuncs

// #include "shim.h"
import "C"
import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/fileformat"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// ReaderUserAgent is the custom_user_agent setting of a database that will get a [FileReader]. Loading
// the extension creates no macros there, because that takes longer than a small query.
const ReaderUserAgent = "thresher"

// MacroDefiner defines the macros that a script uses on a connection, or all of them for an empty script.
type MacroDefiner func(duckdbConnection unsafe.Pointer, script string) error

// RegisterFileReader makes a database read the files that SQL names through reader, which DuckDB's
// sandbox settings do not restrict.
func RegisterFileReader(duckdbConnection unsafe.Pointer, reader FileReader) (MacroDefiner, error) {
	files := fileAccess{prefix: readerPrefix, resolve: func(name, groupColumns string) (source, error) {
		return resolveWithReader(reader, name, groupColumns)
	}}
	bindFiles := func(argument string) (*Table, error) {
		names := strings.Split(argument, listSeparator)
		return reader.BindTable(names[0], names[1:])
	}
	c := connection{handle: C.handle(duckdbConnection)}
	createCatalog := sync.OnceValue(func() error { return c.createCatalog(true) })
	define := func(duckdbConnection unsafe.Pointer, script string) error {
		script = strings.ToLower(script)
		isUnused := func(name string) bool {
			return script != "" && !strings.Contains(script, name) && !strings.Contains(script, "duckdb_functions")
		}
		if !isUnused(catalogs[0]) {
			if err := createCatalog(); err != nil {
				return err
			}
		}
		macros := slices.DeleteFunc(listTableMacros(), func(m tableMacro) bool { return isUnused(m.kind.Function) })
		statements := files.listMacros(temporaryMacro, "", macros)
		for _, name := range ReplacementFunctions {
			statements = append(statements,
				fmt.Sprintf("%s %s(path) AS TABLE FROM query(%ssource(path))", temporaryMacro, name, files.prefix))
		}
		return connection{handle: C.handle(duckdbConnection)}.run(statements...)
	}
	return define, cmp.Or(c.registerFunctions(files.listFunctions()), c.registerTable(readFilesFunction, bindFiles))
}

// FileReader reads files as the command line does.
type FileReader interface {
	// ListFiles returns the data files of a file, a glob or a directory, in a format that DuckDB reads
	// as Thresher does. For fileformat.Unknown the caller must use BindTable.
	ListFiles(name string) ([]string, fileformat.Format, error)
	// BindTable reads the files of a name as one table. Group columns of text keep their spelling.
	BindTable(name string, groupColumns []string) (*Table, error)
	// ListCountsMetadata returns the distinct metadata of a name's files, or nil if they are not saved counts.
	ListCountsMetadata(name string) ([]string, error)
	// HasMixedFloats reports whether a bound table has widened the FLOAT values of some files to DOUBLE.
	HasMixedFloats(name string) bool
}

// ReplacementFunctions are what DuckDB replaces FROM 'path' with, before it calls a replacement scan of
// the C API. [RegisterFileReader] shadows them. Each is an alias of the function at the same index of
// AliasedFunctions.
var (
	ReplacementFunctions = []string{"read_csv_auto", "read_json_auto", "parquet_scan"}
	AliasedFunctions     = []string{"read_csv", "read_json", "read_parquet"}
)

const readerPrefix = "__thresher_reader_"

const readFilesFunction = "__thresher_read_files"

func resolveWithReader(reader FileReader, name, groupColumns string) (source, error) {
	if isRemote(name) && !storage.IsObject(name) {
		return resolveInHost(name, groupColumns)
	}
	files, format, err := reader.ListFiles(name)
	if err != nil {
		return source{}, err
	}
	escapeGlob := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
	for index, file := range files {
		files[index] = sqltext.QuoteLiteral(escapeGlob.Replace(file))
	}
	resolved := newDuckDBSource(format, "["+strings.Join(files, ", ")+"]", len(files) > 1)
	if format == fileformat.Unknown {
		argument := sqltext.QuoteLiteral(name + listSeparator + groupColumns)
		resolved = source{sql: readFilesFunction + "(" + argument + ")", hasMixedFloats: func() bool { return reader.HasMixedFloats(name) }}
	}
	resolved.findSaved = func() (*savedCounts, error) {
		metadata, err := reader.ListCountsMetadata(name)
		if err != nil {
			return nil, err
		}
		return describeSavedCounts(metadata)
	}
	return resolved, nil
}
