// Package arrowio scans files of any supported format as batches of rows:
//
//	storage -> reader -> pushed filter terms -> join -> derived columns -> other filter terms -> sink
//
// Each stage takes blocks of rows on all cores. A block's columns are decoded or computed on demand, so a
// filter's columns are read first, and the others only where rows remain.
package arrowio

import (
	"bufio"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/storage"
	_ "github.com/thresher-sql/thresher/arrowio/storage/s3store" // for s3:// URLs
	"github.com/thresher-sql/thresher/arrowio/tableformat"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/fileformat"
)

// Files is a [scan.Source] of files in any of the formats, matched by column name.
type Files struct {
	*storage.Listing
	// Threads is the maximum number of goroutines that read. The default is one for each core.
	Threads int
	// Progress, if set, receives the bytes read and their total. It is called from any goroutine.
	Progress func(doneBytes, totalBytes int64)
	// Report, if set, receives the match rate of a join.
	Report func(message string)

	rowOptions
	// dataFiles describes the files of tables, by path.
	dataFiles map[string]*tableformat.DataFile
}

// Find lists the files that names stand for: files, globs, directories, Delta and Iceberg tables, any of
// those as s3:// URLs, or "-" for standard input. A file that is named twice is read once.
func Find(names ...string) (*Files, error) { return FindVersion(nil, names...) }

// FindVersion is [Find] under a request's table_version.
func FindVersion(request query.Request, names ...string) (*Files, error) {
	listing, err := storage.List(names...)
	if err != nil {
		return nil, err
	}
	files := &Files{Listing: listing}
	files.zone, err = cell.LoadZone(request.Get(query.TimeZoneOption))
	if err != nil {
		return nil, err
	}
	if err := files.expandTables(request); err != nil {
		return nil, err
	}
	return files, nil
}

func isObject(file storage.File) bool { return storage.IsObject(file.Path) }

func (f *Files) isParquet(file storage.File) bool {
	return f.dataFiles[file.Path] != nil || fileformat.Detect(file.Path) == fileformat.Parquet
}

// ArePlainPaths reports whether the files are local and outside tables, so that their paths alone describe the rows.
func (f *Files) ArePlainPaths() bool {
	return f.Tables == nil && !slices.ContainsFunc(f.Files, isObject)
}

// CanReopen reports whether another process can read the same rows by path.
func (f *Files) CanReopen() bool {
	return !slices.ContainsFunc(f.Files, func(file storage.File) bool { return !file.IsRegular() })
}

// IsColumnar reports whether every file is a Parquet or Arrow file, and not a pipe.
func (f *Files) IsColumnar() bool {
	return f.CanReopen() && !slices.ContainsFunc(f.Files, func(file storage.File) bool {
		if (isObject(file) || f.Tables != nil) && f.isParquet(file) {
			return false
		}
		handle, err := file.Open()
		if err != nil {
			return true
		}
		defer handle.Close()
		head, _ := bufio.NewReaderSize(handle, headSize).Peek(headSize)
		detected := detectFormat(head)
		return detected.openFile == nil && detected.openStream == nil
	})
}

func (f *Files) readFirstSchema() (*arrow.Schema, error) {
	if len(f.Files) == 0 || !f.CanReopen() {
		return nil, errors.New("the input has no file that can be read twice")
	}
	file, err := f.openFile(f.Files[0], f.textOptions, new(atomic.Int64))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.GetSchema(), nil
}

// HasSavedCounts reports whether the first file holds saved counts.
func (f *Files) HasSavedCounts() bool {
	schema, err := f.readFirstSchema()
	return err == nil && schema.Metadata().FindKey(query.CountsMetadataKey) >= 0
}

// ListColumnNames returns the names of the first file's columns.
func (f *Files) ListColumnNames() (names []string, err error) {
	schema, err := f.readFirstSchema()
	if err != nil {
		return nil, err
	}
	for _, field := range schema.Fields() {
		names = append(names, field.Name)
	}
	return names, nil
}

// IsLocalParquet reports whether another program gets the same rows by reading the paths as Parquet.
func (f *Files) IsLocalParquet() bool {
	return f.CanReopen() && f.ArePlainPaths() && !slices.ContainsFunc(f.Files, func(file storage.File) bool { return !f.isParquet(file) })
}
