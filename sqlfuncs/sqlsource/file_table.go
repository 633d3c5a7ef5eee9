package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// fileTable is files that Thresher reads, as a SQL table. Binding reads every cell of text, so that a
// column's type holds all its values. Of other formats it reads only the schemas.
type fileTable struct {
	sqlfuncs.Table
	files *arrowio.Files
	// groupColumns are text unless their type preserves every cell's spelling.
	groupColumns   []string
	paths          []scan.Path
	types          []*sqlType
	hasMixedFloats bool

	mu       sync.Mutex
	profiles []scan.TextProfile
}

func newFileTable(files *arrowio.Files, groupColumns []string, importer *importer) (*fileTable, error) {
	if !files.CanReopen() {
		return nil, errors.New("a pipe cannot be a table, which is read twice: save it as a file, or use read_csv")
	}
	schema, err := files.ReadSchema(context.Background())
	if err != nil {
		return nil, err
	}
	t := &fileTable{files: files, groupColumns: groupColumns, hasMixedFloats: schema.HasMixedFloats}
	for index, field := range schema.Fields {
		t.ColumnNames = append(t.ColumnNames, field.Name)
		t.paths = append(t.paths, scan.NewPath(schema.Fields, index, scan.TextRole))
	}
	if err := t.inferTypes(); err != nil {
		return nil, err
	}
	for _, path := range t.paths {
		t.types = append(t.types, importer.getType(path.GetType()))
		t.LogicalTypes = append(t.LogicalTypes, t.types[len(t.types)-1].getHandle())
	}
	t.Open = t.openCursor
	return t, nil
}

// inferTypes leaves the objects and arrays of JSON as text.
func (t *fileTable) inferTypes() error {
	paths := slices.DeleteFunc(slices.Clone(t.paths), func(path scan.Path) bool { return !path.IsCell() })
	t.profiles = make([]scan.TextProfile, len(paths))
	partitionCount := 0
	for index, path := range paths {
		if profile := t.files.ProfilePartition(path.FieldName); profile != nil {
			t.profiles[index] = *profile
			partitionCount++
		}
	}
	if partitionCount < len(paths) {
		err := t.files.VisitBlocks(context.Background(), scan.Spec{Paths: paths, AllowsMissingPaths: true},
			func() arrowio.BlockVisitor { return t.observeBlock })
		if err != nil {
			return err
		}
	}
	for index, profile := range t.profiles {
		if !profile.HasLeadingZeros {
			t.paths[paths[index].FieldIndex].Conversion = &scan.Conversion{Type: profile.SampleType, DateOrder: profile.Notation.DateOrder}
		}
	}
	return nil
}

// observeBlock widens the types of the table's columns. It skips those that are already text.
func (t *fileTable) observeBlock(projection *scan.Projection, block *scan.Block) error {
	for index, path := range projection.Paths {
		if !scan.IsUntyped(path.Leaf) || t.mergeProfile(index, scan.TextProfile{}) == cell.TextType {
			continue
		}
		profile := scan.TextProfile{Notation: block.GetNotation(index)}
		cells, err := block.Read(index, nil)
		isGroup := slices.ContainsFunc(t.groupColumns, func(name string) bool { return sqltext.IsSameName(name, path.FieldName) })
		if err != nil || isGroup && !isCanonical(cells.(*array.Dictionary)) { // an error is reported if the column is read
			profile.SampleType = cell.TextType
		} else {
			profile.ObserveEntries(cells.(*array.Dictionary))
		}
		t.mergeProfile(index, profile)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.RowCount += int64(block.Len)
	return nil
}

// mergeProfile returns the column's type so far.
func (t *fileTable) mergeProfile(index int, profile scan.TextProfile) cell.Type {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.profiles[index].Merge(profile)
	return t.profiles[index].SampleType
}

// isCanonical reports whether every cell is a number, a date or a timestamp as results spell it.
func isCanonical(cells *array.Dictionary) bool {
	entries := cells.Dictionary().(*array.String)
	for index := range entries.Len() {
		text := entries.Value(index)
		number, numberErr := strconv.ParseFloat(text, 64)
		_, dateErr := time.Parse(time.DateOnly, text)
		_, timestampErr := time.Parse(time.DateTime, text)
		isNumber := numberErr == nil && strconv.FormatFloat(number, 'f', -1, 64) == text
		if text != "" && !isNumber && dateErr != nil && (timestampErr != nil || len(text) != len(time.DateTime)) {
			return false
		}
	}
	return true
}

// fileCursor reads rows on another goroutine, in file order.
type fileCursor struct {
	batches chan *scan.Batch
	err     error // set before batches is closed
	cancel  context.CancelFunc
	// writers are for the outputs at positions. Any other output is a row id, which only counts rows.
	writers          []vectorWriter
	positions        []int
	offset, rowCount int
}

func (t *fileTable) openCursor(columnIndexes []uint64) sqlfuncs.Cursor {
	ctx, cancel := context.WithCancel(context.Background())
	c := &fileCursor{batches: make(chan *scan.Batch, 4), cancel: cancel}
	spec := scan.Spec{Paths: []scan.Path{}, AllowsMissingPaths: true}
	var types []arrow.DataType
	for position, index := range columnIndexes {
		if index < uint64(len(t.paths)) {
			spec.Paths = append(spec.Paths, t.paths[index])
			types = append(types, t.types[index].arrowType)
			c.writers = append(c.writers, vectorWriter{sqlType: t.types[index]})
			c.positions = append(c.positions, position)
		}
	}
	files := *t.files
	files.Threads = 1
	go func() {
		defer close(c.batches)
		c.err = files.Scan(ctx, spec, func() scan.Sink {
			return func(batch *scan.Batch) error { return c.sendBatch(ctx, batch, types) }
		})
	}()
	return c
}

func (c *fileCursor) sendBatch(ctx context.Context, batch *scan.Batch, types []arrow.DataType) (err error) {
	for index, column := range batch.Columns {
		batch.Columns[index], err = scan.CloneAs(column, types[index])
		if err != nil {
			return fmt.Errorf("column %q: %w", batch.Schema.Field(index).Name, err)
		}
	}
	select {
	case c.batches <- batch:
	case <-ctx.Done():
	}
	return nil
}

func (c *fileCursor) Close() {
	c.cancel()
	for index := range c.writers {
		c.writers[index].close()
	}
}

func (c *fileCursor) Read(outputs []sqlfuncs.Vector) (int, error) {
	if c.offset == c.rowCount {
		batch, isOpen := <-c.batches
		if !isOpen {
			return 0, c.err
		}
		c.offset = 0
		c.rowCount = batch.Len
		for index, column := range batch.Columns {
			if err := c.writers[index].load(column); err != nil {
				return 0, fmt.Errorf("%s: column %q: %w", batch.Origin.File, batch.Schema.Field(index).Name, err)
			}
		}
	}
	count := min(sqlfuncs.ChunkLength, c.rowCount-c.offset)
	for index, position := range c.positions {
		c.writers[index].writeRows(outputs[position], c.offset, count)
	}
	c.offset += count
	return count, nil
}
