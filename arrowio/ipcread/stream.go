package ipcread

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
)

// streamReader reads one or more concatenated streams of the same schema.
type streamReader struct {
	source *bufio.Reader
	reader *ipc.Reader
}

// OpenStream opens an Arrow IPC stream.
func OpenStream(source io.Reader) (scan.Reader, error) { return openStream(source) }

func openStream(source io.Reader) (*streamReader, error) {
	r := &streamReader{source: bufio.NewReader(source)}
	if err := scan.RecoverDecodePanic(r.readSchema); err != nil {
		return nil, scan.NewCorruptFileError(err)
	}
	return r, nil
}

func (r *streamReader) readSchema() (err error) {
	r.reader, err = ipc.NewReader(&validatingReader{source: r.source}, boundedOptions...)
	return err
}

func (r *streamReader) GetSchema() *arrow.Schema { return r.reader.Schema() }
func (r *streamReader) Close()                   {}

// readRecord returns nil after the last stream.
func (r *streamReader) readRecord() (arrow.RecordBatch, error) {
	for !r.reader.Next() {
		if err := r.reader.Err(); err != nil {
			return nil, err
		}
		if _, err := r.source.Peek(1); errors.Is(err, io.EOF) {
			return nil, nil
		}
		schema := r.reader.Schema()
		if err := r.readSchema(); err != nil {
			return nil, fmt.Errorf("after the end of a stream: %w", err)
		}
		isSameCounts := schema.Metadata().ToMap()[query.CountsMetadataKey] == r.reader.Schema().Metadata().ToMap()[query.CountsMetadataKey]
		if schema.Fingerprint() != r.reader.Schema().Fingerprint() || !isSameCounts {
			return nil, errors.New("concatenated Arrow streams have different schemas, so they must be separate files")
		}
	}
	return r.reader.RecordBatch(), nil
}

func (r *streamReader) Split(paths []scan.Path, _ scan.Pruner) scan.TaskIterator {
	splitter := &recordSplitter{paths: paths, evict: func() {}}
	splitter.readRecord = func() (arrow.RecordBatch, int64, error) {
		record, err := r.readRecord()
		return record, 0, err
	}
	return splitter.getNextTask
}

// ReadStream visits the records of an Arrow stream. Each is valid during its visit.
func ReadStream(source io.Reader, visit func(arrow.RecordBatch) error) error {
	r, err := openStream(source)
	if err != nil {
		return err
	}
	for {
		var record arrow.RecordBatch
		err := scan.RecoverDecodePanic(func() (err error) {
			record, err = r.readRecord()
			if record == nil {
				return err
			}
			for _, column := range record.Columns() {
				repairNullArrays(column)
			}
			return array.ValidateRecordFull(record)
		})
		if err != nil || record == nil {
			return scan.NewCorruptFileError(err)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}

// ValidateSchema validates an encapsulated schema message, and returns it with unsupported types replaced.
func ValidateSchema(message []byte) (validated []byte, err error) {
	err = scan.RecoverDecodePanic(func() (err error) {
		validated, err = io.ReadAll(&validatingReader{source: bytes.NewReader(message)})
		return err
	})
	return validated, err
}
