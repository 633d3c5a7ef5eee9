package sqlsource

// #include "capi.h"
import "C"

import (
	"context"
	"errors"
	"os"
	"runtime/cgo"
	"slices"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/fileformat"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// fileReader implements [sqlfuncs.FileReader].
type fileReader struct {
	Options
	// groupColumns are those of the step that reads the query's rows.
	groupColumns []string

	importer *importer

	mu sync.Mutex
	// tables avoid reading the files again for each time that a statement is bound.
	tables map[string]*fileTable
}

// findFiles looks in the directory first, and then in the working directory, as DuckDB does too.
func (r *fileReader) findFiles(name string) (*arrowio.Files, error) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		name = home + name[1:]
	}
	files, err := arrowio.FindVersion(r.Request, storage.JoinPattern(r.Directory, name))
	if errors.Is(err, storage.ErrNotFound) && r.Directory != "" {
		files, err = arrowio.FindVersion(r.Request, name)
	}
	for _, output := range r.Outputs {
		if err == nil {
			err = files.CheckOutput(output)
		}
	}
	return files, err
}

func (r *fileReader) configureFiles(name string) (*arrowio.Files, error) {
	files, err := r.findFiles(name)
	if err != nil {
		return nil, err
	}
	return files, files.Configure(arrowio.Settings{Request: r.Request.Without(query.ListRowOptions()...)}, nil)
}

func (r *fileReader) ListFiles(name string) ([]string, fileformat.Format, error) {
	files, err := r.configureFiles(name)
	switch {
	case err != nil:
		return nil, fileformat.Unknown, err
	case files.IsLocalParquet():
		return files.ListPaths(), fileformat.Parquet, nil
	case fileformat.DetectCompressed(files.Files[0].Path).IsJSON() && files.ArePlainPaths():
		return files.ListPaths(), fileformat.JSON, nil
	}
	return nil, fileformat.Unknown, nil
}

func (r *fileReader) BindTable(name string, groupColumns []string) (*sqlfuncs.Table, error) {
	groupColumns = append(groupColumns, r.groupColumns...)
	files, err := r.configureFiles(name)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.tables[name]
	if last == nil || !slices.EqualFunc(last.files.Files, files.Files, storage.File.IsUnchanged) ||
		!slices.Equal(last.groupColumns, groupColumns) {
		r.tables[name], err = newFileTable(files, groupColumns, r.importer)
		if err != nil {
			return nil, err
		}
	}
	return &r.tables[name].Table, nil
}

func (r *fileReader) ListCountsMetadata(name string) ([]string, error) {
	files, err := r.configureFiles(name)
	if err != nil || files.Tables != nil || fileformat.DetectCompressed(files.Files[0].Path).IsDelimited() || !files.HasSavedCounts() {
		return nil, err
	}
	return files.ListCountsMetadata(context.Background())
}

func (r *fileReader) HasMixedFloats(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tables[name] != nil && r.tables[name].hasMixedFloats
}

// thresherReplaceDirectory reads a directory, an object or a format that DuckDB lacks, where no table has its name.
//
//export thresherReplaceDirectory
func thresherReplaceDirectory(info C.handle, name *C.char, reader C.uintptr_t) {
	path := storage.JoinPattern(cgo.Handle(reader).Value().(*fileReader).Directory, C.GoString(name))
	status, err := os.Stat(path)
	isOwnFormat := fileformat.Detect(path).IsArrow() || fileformat.Detect(path) == fileformat.Text
	if (err != nil || !status.IsDir()) && !isOwnFormat && !storage.IsObject(path) {
		return
	}
	argument := C.duckdb_create_varchar(name)
	defer C.duckdb_destroy_value(&argument)
	withCString(sqlfuncs.ReplacementFunctions[0], func(function *C.char) { C.duckdb_replacement_scan_set_function_name(info, function) })
	C.duckdb_replacement_scan_add_parameter(info, argument)
}
