// Package ipcread reads Arrow IPC files, Feather 2 files and Arrow IPC streams.
package ipcread

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// The first bytes of each format.
const (
	FileMagic   = "ARROW1"
	StreamMagic = "\xff\xff\xff\xff"
)

// TaskLength is the number of rows into which a long record is divided, to share it among goroutines.
var TaskLength int64 = 1 << 20

// mapper is a source that can be memory-mapped, so that unused columns are never read.
type mapper interface {
	// Map returns a private, writable mapping, and functions that evict its pages and unmap it.
	Map() (data []byte, evict, unmap func(), err error)
}

type fileReader struct {
	reader       *ipc.FileReader
	size         int64
	evict, unmap func()
}

// OpenFile opens an Arrow IPC file.
func OpenFile(source io.ReaderAt, size int64) (_ scan.Reader, err error) {
	r := &fileReader{size: size, evict: func() {}, unmap: func() {}}
	mappable, canMap := source.(mapper)
	var data []byte
	if canMap {
		data, r.evict, r.unmap, err = mappable.Map()
	} else {
		data, err = readFooter(source, size)
	}
	if err != nil {
		return nil, err
	}
	err = scan.RecoverDecodePanic(func() (err error) {
		if isBigEndian := checkFooter(data); isBigEndian || !canMap { // swapping bytes needs a copy
			checked := &rangeReader{source: source, tail: data, tailOffset: size - int64(len(data))}
			r.reader, err = ipc.NewFileReader(io.NewSectionReader(checked, 0, size), boundedOptions...)
		} else {
			r.reader, err = ipc.NewMappedFileReader(data, boundedOptions...)
		}
		return err
	})
	if err != nil {
		r.Close()
		return nil, scan.NewCorruptFileError(err)
	}
	return r, nil
}

func (r *fileReader) GetSchema() *arrow.Schema { return r.reader.Schema() }
func (r *fileReader) Close()                   { r.unmap() }

func (r *fileReader) Split(paths []scan.Path, _ scan.Pruner) scan.TaskIterator {
	recordIndex := -1
	splitter := &recordSplitter{paths: paths, evict: r.evict}
	splitter.readRecord = func() (arrow.RecordBatch, int64, error) {
		recordIndex++
		if recordIndex >= r.reader.NumRecords() {
			return nil, 0, nil
		}
		record, err := r.reader.RecordBatchAt(recordIndex)
		return record, r.size / int64(r.reader.NumRecords()), err
	}
	return splitter.getNextTask
}

// recordSplitter divides records of any length into tasks.
type recordSplitter struct {
	paths []scan.Path
	// readRecord returns the next record and its size in the file, or nil at the end.
	readRecord func() (arrow.RecordBatch, int64, error)
	evict      func()

	remainder             arrow.RecordBatch
	bytesPerRow           float64
	rowCount, evictedRows int64
}

func (s *recordSplitter) getNextTask(*scan.Scratch) (scan.Task, error) {
	for s.remainder == nil || s.remainder.NumRows() == 0 {
		err := scan.RecoverDecodePanic(func() (err error) {
			var byteCount int64
			s.remainder, byteCount, err = s.readRecord()
			if err != nil || s.remainder == nil {
				return err
			}
			s.bytesPerRow = float64(byteCount) / float64(s.remainder.NumRows())
			return s.validateColumns(s.remainder)
		})
		if err != nil || s.remainder == nil {
			return nil, scan.NewCorruptFileError(err)
		}
	}
	if s.rowCount-s.evictedRows >= 2*TaskLength { // mapped pages would count as resident memory
		s.evict()
		s.evictedRows = s.rowCount
	}
	record := s.remainder.NewSlice(0, min(s.remainder.NumRows(), TaskLength))
	origin := scan.Origin{FirstRow: s.rowCount + 1}
	bytesPerRow := s.bytesPerRow
	s.remainder = s.remainder.NewSlice(record.NumRows(), s.remainder.NumRows())
	s.rowCount += record.NumRows()
	return func(scratch *scan.Scratch, visit func(*scan.Block) error) error {
		return scan.SplitRecord(record, s.paths, origin, scratch, func(block *scan.Block) error {
			block.ByteCount = int64(bytesPerRow * float64(block.Len))
			return visit(block)
		})
	}, nil
}

// validateColumns checks the offsets, indexes and buffer sizes of the columns in use.
func (s *recordSplitter) validateColumns(record arrow.RecordBatch) error {
	for _, path := range s.paths {
		column := record.Column(path.FieldIndex)
		if int64(column.Len()) != record.NumRows() {
			return fmt.Errorf("column %q has %d values for %d rows", path.Name, column.Len(), record.NumRows())
		}
		if err := validateArray(column); err != nil {
			return fmt.Errorf("column %q: %w", path.Name, err)
		}
	}
	return nil
}
