// Package encode writes result tables as CSV, TSV, JSON, Parquet or Arrow.
package encode

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/thresher-sql/thresher/internal/fileformat"
)

// Encoder writes records in some format.
type Encoder interface {
	// Encode may run on many goroutines at once. The functions that it returns must be called one
	// at a time, in the records' order, and each while its record is still valid.
	Encode(arrow.RecordBatch) (write func() error, err error)
	// Close finalizes the format. It does not close the writer.
	Close() error
}

// WriteRecord encodes and writes one record.
func WriteRecord(e Encoder, record arrow.RecordBatch) error {
	write, err := e.Encode(record)
	if err != nil {
		return err
	}
	return write()
}

// Format is a format of output.
type Format fileformat.Format

// The formats.
const (
	CSV         = Format(fileformat.CSV)
	TSV         = Format(fileformat.TSV)
	JSON        = Format(fileformat.JSON)
	JSONLines   = Format(fileformat.JSONLines)
	Parquet     = Format(fileformat.Parquet)
	Arrow       = Format(fileformat.Arrow)
	ArrowStream = Format(fileformat.ArrowStream)
)

// ParseFormat returns the format of a name, or of a file's extension.
func ParseFormat(name string) (Format, error) {
	if extension := filepath.Ext(name); extension != "" {
		name = extension[1:]
	}
	if format := fileformat.Parse(name); format != fileformat.Unknown && format != fileformat.Text {
		return Format(format), nil
	}
	return "", fmt.Errorf("%q is not an output format: use csv, tsv, json, jsonl, parquet, arrow or arrows", name)
}

// NewEncoder starts a table in the format.
func (f Format) NewEncoder(w io.Writer, schema *arrow.Schema) (Encoder, error) {
	switch f {
	case Parquet:
		return newParquetEncoder(w, schema)
	case Arrow:
		file, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
		return arrowEncoder{arrowWriter: file}, err
	case ArrowStream:
		return arrowEncoder{arrowWriter: ipc.NewWriter(w, ipc.WithSchema(schema))}, nil
	}
	return newTextEncoder(w, schema, f), nil
}

// WriteTable writes one complete table.
func (f Format) WriteTable(w io.Writer, schema *arrow.Schema, writeRecords func(Encoder) error) error {
	encoder, err := f.NewEncoder(w, schema)
	if err != nil {
		return err
	}
	return WriteAndClose(encoder, writeRecords)
}

// WriteAndClose calls writeRecords, and closes the encoder if that succeeds.
func WriteAndClose(encoder Encoder, writeRecords func(Encoder) error) error {
	if err := writeRecords(encoder); err != nil {
		return err
	}
	return encoder.Close()
}

type arrowEncoder struct{ arrowWriter }

type arrowWriter interface {
	Write(arrow.RecordBatch) error
	io.Closer
}

func (e arrowEncoder) Encode(record arrow.RecordBatch) (func() error, error) {
	return func() error { return e.Write(record) }, nil
}
