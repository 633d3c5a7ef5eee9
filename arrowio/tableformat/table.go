// Package tableformat reads the logs of Delta Lake and Iceberg tables, and presents each live data file
// with the table's columns and without its deleted rows.
package tableformat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"golang.org/x/sync/errgroup"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// DataFile is a live file of a table.
type DataFile struct {
	storage.File
	Schema *Schema
	// partitionValues has the columns and the members that are constant in the file.
	partitionValues map[*column]literal
	getBounds       func(*column) columnBounds
	// readDeletions returns the indexes of the deleted rows. It is nil if there are none.
	readDeletions func() (*roaring64.Bitmap, error)
}

// columnBounds is what a log records of one column of one file.
type columnBounds struct {
	// low and high are nil if unknown.
	low, high             literal
	hasNoNulls, isAllNull bool
}

// ListDataFiles returns the files of a Delta version or an Iceberg snapshot. Nil selects the current one.
// zone is the time zone of a Delta timestamp partition that has no offset.
func ListDataFiles(table storage.Table, version *uint64, zone *time.Location) (files []*DataFile, err error) {
	defer parallel.RecoverPanic(&err)
	if table.Format == storage.Delta {
		return listDeltaFiles(table.Directory, version, zone)
	}
	return listIcebergFiles(table, version)
}

// GetStatistics bounds a path into the fields of the file's Schema, without opening the file.
func (f *DataFile) GetStatistics(path scan.Path) scan.Statistics {
	c := f.Schema.columns[path.FieldIndex]
	for _, step := range path.Steps {
		index := c.findMember(step)
		if index < 0 {
			return scan.Statistics{}
		}
		c = c.children[index]
	}
	var bounds columnBounds
	switch value, isPartition := f.partitionValues[c]; {
	case c.isOpaque || c.children != nil:
	case isPartition:
		bounds = columnBounds{low: value, high: value, hasNoNulls: value != nil, isAllNull: value == nil}
	case len(path.Steps) == 0: // writers disagree on whether a member's null count includes NULL structs
		bounds = f.getBounds(c)
	}
	statistics := scan.Statistics{HasNoNulls: bounds.hasNoNulls, IsAllNull: bounds.isAllNull}
	if bounds.low != nil && bounds.high != nil {
		statistics.Bounds, _ = buildArray(c.dataType, bounds.low, bounds.high) // invalid bounds only prevent pruning
	}
	return statistics
}

// describeFile avoids a request or a system call for each file. commitTime tells versions of the table apart.
func describeFile(path string, size int64, commitTime time.Time) storage.File {
	return storage.File{Path: path, Info: &storage.Object{URL: path, ByteCount: size, Modified: commitTime}}
}

// normalizeURL converts the spellings of locations that writers use to those of the storage package.
func normalizeURL(location string) string {
	scheme, rest, _ := strings.Cut(location, ":")
	switch scheme {
	case "s3a", "s3n":
		return "s3:" + rest
	case "file":
		if relative := strings.TrimPrefix(rest, "//"); strings.HasPrefix(relative, "./") || strings.HasPrefix(relative, "../") {
			return relative
		} else if !strings.HasPrefix(rest, "/") {
			return rest
		}
		return "/" + strings.TrimLeft(rest, "/")
	}
	return location
}

func readPath(path string) ([]byte, error) {
	found, err := storage.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return found.ReadAll()
}

// mapInParallel reads files with enough goroutines to hide a store's latency.
func mapInParallel[In, Out any](inputs []In, read func(In) (Out, error)) ([]Out, error) {
	const maxRequestCount = 32
	outputs := make([]Out, len(inputs))
	var group errgroup.Group
	group.SetLimit(maxRequestCount)
	for index, input := range inputs {
		group.Go(func() error {
			return scan.RecoverDecodePanic(func() (err error) {
				outputs[index], err = read(input)
				return err
			})
		})
	}
	return outputs, group.Wait()
}

// visitParquetRecords reads the columns of a checkpoint or a delete file whose dotted paths are selected.
func visitParquetRecords(content []byte, isSelected func(path string) bool, visit func(arrow.RecordBatch) error) error {
	parquetFile, err := file.NewParquetReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	var indexes []int
	for index, descriptor := range parquetFile.MetaData().Schema.Columns() {
		if isSelected(descriptor.Path()) {
			indexes = append(indexes, index)
		}
	}
	reader, err := pqarrow.NewFileReader(parquetFile, pqarrow.ArrowReadProperties{BatchSize: scan.BatchLength}, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	records, err := reader.GetRecordReader(context.Background(), indexes, nil)
	for err == nil && records.Next() {
		err = visit(records.RecordBatch())
	}
	if err == nil && !errors.Is(records.Err(), io.EOF) {
		return records.Err()
	}
	return err
}
