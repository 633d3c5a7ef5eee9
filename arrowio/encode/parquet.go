package encode

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
)

// parquetEncoder writes each row group as a separate in-memory file, so that groups are encoded
// concurrently, and concatenates their pages.
type parquetEncoder struct {
	w            io.Writer
	schema       *arrow.Schema
	properties   *parquet.WriterProperties
	footer       *metadata.FileMetaData
	offset       int64
	checksum     hash.Hash32 // of the bytes written so far; nil unless the table is saved counts
	pendingGroup *rowGroup   // of short records
}

type rowGroup struct {
	writer *pqarrow.FileWriter
	buffer *bytes.Buffer
	rows   int64
}

const minRowGroupLength = 16 << 10

var groupBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newParquetEncoder(w io.Writer, schema *arrow.Schema) (Encoder, error) {
	options := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithCreatedBy("thresher"),
		parquet.WithMaxRowGroupLength(math.MaxInt64),
	}
	for _, field := range schema.Fields() {
		// Scores, metrics and counts neither repeat nor compress.
		if id := field.Type.ID(); id == arrow.FLOAT64 || id == arrow.INT64 {
			options = append(options, parquet.WithDictionaryFor(field.Name, false),
				parquet.WithCompressionFor(field.Name, compress.Codecs.Uncompressed))
		}
		if isDeltaColumn(field) {
			options = append(options, parquet.WithEncodingFor(field.Name, parquet.Encodings.DeltaBinaryPacked))
		}
	}
	e := &parquetEncoder{w: w, schema: schema, properties: parquet.NewWriterProperties(options...), offset: int64(len(parquetMagic))}
	if schema.Metadata().FindKey(query.CountsMetadataKey) >= 0 {
		e.checksum = crc32.NewIEEE()
		e.w = io.MultiWriter(w, e.checksum)
	}
	empty, err := e.newRowGroup(schema)
	if err == nil {
		e.footer, err = empty.finish()
	}
	if err == nil {
		_, err = io.WriteString(e.w, parquetMagic)
	}
	return e, err
}

func (e *parquetEncoder) newRowGroup(schema *arrow.Schema) (g *rowGroup, err error) {
	g = &rowGroup{buffer: groupBuffers.Get().(*bytes.Buffer)}
	g.buffer.Reset()
	g.writer, err = pqarrow.NewFileWriter(schema, g.buffer, e.properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	return g, err
}

// finish returns the group's footer, and leaves the rest in its buffer.
func (g *rowGroup) finish() (*metadata.FileMetaData, error) {
	if err := g.writer.Close(); err != nil {
		return nil, err
	}
	file := g.buffer.Bytes()
	end := len(file) - 8
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	g.buffer.Truncate(start)
	return metadata.NewFileMetaData(file[start:end], nil)
}

func (e *parquetEncoder) Encode(record arrow.RecordBatch) (func() error, error) {
	if record.NumRows() < minRowGroupLength {
		return func() error { return e.bufferRecord(record) }, nil
	}
	// Readers expect the first column to be stored first, and a nested column would shift the column
	// indexes.
	splitsDeltaColumns := !isDeltaColumn(e.schema.Field(0)) && e.footer.Schema.NumColumns() == e.schema.NumFields()
	rest := record
	if splitsDeltaColumns {
		rest = dropDeltaColumns(record)
	}
	g, err := e.newRowGroup(rest.Schema())
	if err == nil {
		err = g.writer.Write(rest)
	}
	if err != nil {
		return nil, err
	}
	footer, err := g.finish()
	if splitsDeltaColumns && err == nil {
		err = e.appendDeltaColumns(footer, g.buffer, record)
	}
	return func() error {
		defer groupBuffers.Put(g.buffer)
		if err := e.flush(); err != nil {
			return err
		}
		return e.appendRowGroup(footer, g.buffer)
	}, err
}

func (e *parquetEncoder) bufferRecord(record arrow.RecordBatch) (err error) {
	if e.pendingGroup == nil {
		e.pendingGroup, err = e.newRowGroup(e.schema)
		if err != nil {
			return err
		}
	}
	err = e.pendingGroup.writer.WriteBuffered(record)
	if err != nil {
		return err
	}
	e.pendingGroup.rows += record.NumRows()
	if e.pendingGroup.rows >= 8*minRowGroupLength {
		return e.flush()
	}
	return nil
}

func (e *parquetEncoder) flush() error {
	if e.pendingGroup == nil {
		return nil
	}
	g := e.pendingGroup
	footer, err := g.finish()
	e.pendingGroup = nil
	if err != nil {
		return err
	}
	return e.appendRowGroup(footer, g.buffer)
}

func (e *parquetEncoder) appendRowGroup(footer *metadata.FileMetaData, file *bytes.Buffer) error {
	pages := file.Bytes()[len(parquetMagic):]
	move := func(offsets ...*int64) {
		for _, offset := range offsets {
			if offset != nil && *offset > 0 {
				*offset += e.offset - int64(len(parquetMagic))
			}
		}
	}
	for _, group := range footer.RowGroups {
		group.Ordinal = nil
		move(group.FileOffset)
		for _, column := range group.Columns {
			move(&column.FileOffset, &column.MetaData.DataPageOffset, column.MetaData.DictionaryPageOffset)
		}
	}
	e.offset += int64(len(pages))
	e.footer.RowGroups = append(e.footer.RowGroups, footer.RowGroups...)
	e.footer.NumRows += footer.NumRows
	_, err := e.w.Write(pages)
	return err
}

func (e *parquetEncoder) Close() error {
	if err := e.flush(); err != nil {
		return err
	}
	placeholder := scan.ChecksumPrefix + "00000000"
	if e.checksum != nil {
		e.footer.CreatedBy = &placeholder
	}
	footer, err := e.footer.Serialize(context.Background())
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	footer = append(footer, parquetMagic...)
	if e.checksum != nil {
		sum := crc32.Update(e.checksum.Sum32(), crc32.IEEETable, footer)
		copy(footer[bytes.LastIndex(footer, []byte(placeholder)):], fmt.Sprintf("%s%08x", scan.ChecksumPrefix, sum))
	}
	_, err = e.w.Write(footer)
	return err
}

const parquetMagic = "PAR1"
