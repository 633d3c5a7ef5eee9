// Package textread reads delimited text, JSON Lines and JSON arrays, bare or in an object. A file is cut
// into chunks of complete rows in order.
//
// Chunks are then split into cells in parallel, and a cell is parsed only if its row and column are in use.
package textread

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// MaxRowSize is the size of the longest row in bytes.
const MaxRowSize = 64 << 20

// ChunkSize is the size of one task's text. A chunk and its cell offsets fit the L2 cache.
var ChunkSize = 256 << 10

// padding follows a chunk, so that two words can be loaded at any of its offsets.
const padding = 16

// ErrEmpty means that a file has nothing but white space.
var ErrEmpty = errors.New("the file is empty")

// Options selects among the valid readings of a file. Zero values are detected.
type Options struct {
	Delimiter byte
	// Quoting is the value of the quote option.
	Quoting string
	// Header is the value of the header option.
	Header   string
	Notation cell.Notation
	// ColumnNames are the requested columns. They tell the header from a title, and a JSON row from an
	// object that wraps the rows.
	ColumnNames []string
	// IsJSONLines is true if the file's name says that each object is a row.
	IsJSONLines bool
}

// dialect is a syntax of rows.
type dialect interface {
	// cutRows truncates the chunk to its complete rows, if any. It is called in file order.
	cutRows(c *chunk, isLast bool) error
	// splitRows sets the chunk's row starts.
	splitRows(c *chunk, paths []scan.Path) error
	// locateCells returns the spans of one path's cells, after splitRows.
	locateCells(c *chunk, paths []scan.Path, pathIndex int) []span
	// decodeCell removes padding, quotes and escapes.
	decodeCell(raw string) (text string, isNull bool, err error)
}

// span is a range of a chunk's text.
type span = kernel.Span

// chunk is some rows of a file, with reusable buffers.
type chunk struct {
	text      []byte
	rowStarts []int32
	spans     scan.PerColumn[[]span]
	builders  scan.PerColumn[columnBuilder]
	csv       csvBuffers
	lines     []int64
}

// offsetError is an error at an offset of a chunk.
type offsetError struct {
	offset int
	error
}

type fileReader struct {
	source    io.Reader
	dialect   dialect
	fields    []arrow.Field
	notation  cell.Notation
	pending   []byte // read, but not yet in a chunk
	line      int64  // of the start of pending, from 1
	isAtEnd   bool
	sample    *chunk
	notations []cell.Notation // by path
}

// Open detects the syntax and the columns of UTF-8 text. sizeHint is 0 if the size is unknown.
func Open(source io.Reader, sizeHint int64, options Options) (scan.Reader, error) {
	r := &fileReader{source: source, notation: options.Notation, line: 1}
	if err := r.readHead(sizeHint); err != nil {
		return nil, err
	}
	start := bytes.TrimSpace(r.pending)
	switch {
	case len(start) == 0 && r.isAtEnd || string(start) == "[]":
		return nil, ErrEmpty
	case bytes.IndexByte(start[:min(len(start), 1024)], 0) >= 0:
		return nil, errors.New("the file is not Parquet, Arrow, or text in UTF-8 or in UTF-16 with a byte-order mark: save it as one of those")
	case isJSON(start):
		return r, r.openJSON(options)
	}
	return r, r.openCSV(options)
}

func (r *fileReader) GetSchema() *arrow.Schema { return arrow.NewSchema(r.fields, nil) }
func (r *fileReader) Close()                   {}

const sampleSize = 64 << 10

// readHead reads a sample of at least a few lines, and converts lone carriage returns to line feeds.
func (r *fileReader) readHead(sizeHint int64) (err error) {
	const minLineCount = 8
	size := int(min(cmp.Or(sizeHint, sampleSize)+1, sampleSize))
	for ; err == nil && !r.isAtEnd && size <= MaxRowSize; size *= 4 {
		r.pending, err = r.fill(r.pending, size)
		lineCount := max(bytes.Count(r.pending, []byte("\n")), bytes.Count(r.pending, []byte("\r")))
		if lineCount >= minLineCount || isJSON(bytes.TrimSpace(r.pending)) {
			break
		}
	}
	if !bytes.Contains(r.pending, []byte("\n")) && bytes.Contains(r.pending, []byte("\r")) {
		replaceCarriageReturns(r.pending)
		r.source = carriageReturnReader{Reader: r.source}
	}
	return err
}

type carriageReturnReader struct{ io.Reader }

func (r carriageReturnReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	replaceCarriageReturns(buffer[:n])
	return n, err
}

func replaceCarriageReturns(text []byte) {
	copy(text, bytes.ReplaceAll(text, []byte("\r"), []byte("\n")))
}

// fill appends to text until it has size bytes or the file ends. A decompressor's unexpected EOF is an error.
func (r *fileReader) fill(text []byte, size int) ([]byte, error) {
	if r.isAtEnd {
		size = len(text)
	}
	text = slices.Grow(text, max(0, size-len(text))+padding)
	for len(text) < size && !r.isAtEnd {
		n, err := r.source.Read(text[len(text):size])
		text = text[:len(text)+n]
		r.isAtEnd = err == io.EOF //nolint:errorlint // Read returns EOF itself
		if err != nil && !r.isAtEnd {
			return nil, scan.NewCorruptFileError(err)
		}
	}
	return text, nil
}

// unreadAfter returns the pending text after size bytes to the source, so that it is cut into chunks of the usual size.
func (r *fileReader) unreadAfter(size int) {
	if len(r.pending) <= size {
		return
	}
	sources := []io.Reader{bytes.NewReader(r.pending[size:])}
	if !r.isAtEnd {
		sources = append(sources, r.source)
	}
	r.source = io.MultiReader(sources...)
	r.isAtEnd = false
	r.pending = slices.Clone(r.pending[:size])
}

// readChunk moves the next complete rows to c. It leaves c empty at the end of the file.
func (r *fileReader) readChunk(c *chunk) (err error) {
	text := append(c.text[:0], r.pending...)
	for size := ChunkSize; ; size *= 2 {
		text, err = r.fill(text, size)
		if err != nil {
			return err
		}
		c.text = text
		if err := r.dialect.cutRows(c, r.isAtEnd); err != nil {
			return locateError(err, text, r.line)
		}
		if len(c.text) > 0 || r.isAtEnd {
			r.pending = append(r.pending[:0], text[len(c.text):]...)
			return nil
		}
		if size >= MaxRowSize {
			return fmt.Errorf("line %d: the row is longer than %d MiB: check for an unclosed quote", r.line, MaxRowSize>>20)
		}
	}
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte("\n"))) }

func locateError(err error, text []byte, firstLine int64) error {
	if located, hasOffset := errors.AsType[*offsetError](err); hasOffset {
		return fmt.Errorf("line %d: %w", firstLine+countLines(text[:min(located.offset, len(text))]), located.error)
	}
	return err
}

func (r *fileReader) Split(paths []scan.Path, _ scan.Pruner) scan.TaskIterator {
	r.detectNotations(paths)
	r.sample = nil
	return func(scratch *scan.Scratch) (scan.Task, error) {
		c := scratch.Get[chunk]()
		if err := r.readChunk(c); err != nil || len(c.text) == 0 {
			return nil, err
		}
		firstLine := r.line
		lineCount := countLines(c.text)
		r.line += lineCount
		return func(_ *scan.Scratch, visit func(*scan.Block) error) error {
			if err := r.dialect.splitRows(c, paths); err != nil {
				return locateError(err, c.text, firstLine)
			}
			block := &scan.Block{Len: len(c.rowStarts), Origin: c.getOrigin(firstLine, lineCount)}
			block.Read = func(index int, selection *scan.Selection) (arrow.Array, error) {
				return c.builders.Get(index).build(r.getCells(c, paths, index), r.notations[index], selection)
			}
			block.GetNotation = func(index int) cell.Notation { return r.notations[index] }
			return visit(block)
		}, nil
	}
}

func (r *fileReader) getCells(c *chunk, paths []scan.Path, index int) cells {
	path := &paths[index]
	return cells{
		text:      unsafe.String(unsafe.SliceData(c.text), len(c.text)+padding),
		spans:     r.dialect.locateCells(c, paths, index),
		dialect:   r.dialect,
		role:      path.Role,
		listSteps: path.Steps[countNestedSteps(r.fields[path.FieldIndex], path.Steps):],
	}
}

func (c *chunk) getOrigin(firstLine, lineCount int64) scan.Origin {
	origin := scan.Origin{CountsLines: true, FirstRow: firstLine}
	if int64(len(c.rowStarts)) == lineCount && c.text[len(c.text)-1] == '\n' {
		return origin
	}
	c.lines = c.lines[:0]
	previous := int32(0)
	for _, start := range c.rowStarts {
		firstLine += countLines(c.text[previous:start])
		c.lines = append(c.lines, firstLine)
		previous = start
	}
	origin.RowNumbers = c.lines
	return origin
}
