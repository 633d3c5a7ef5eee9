// Package parquetread reads Parquet files. Libraries parse the footer and decompress the pages. Pages
// are decoded here, in place and only on demand, and every page checksum is verified.
package parquetread

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// Magic starts and ends a Parquet file.
const Magic = "PAR1"

const arrowSchemaKey = "ARROW:schema"

type fileReader struct {
	source   io.ReaderAt
	remote   remoteSource // nil if reads are cheap
	size     int64
	footer   *metadata.FileMetaData
	manifest *pqarrow.SchemaManifest
	schema   *arrow.Schema
}

// Open reads the footer of a Parquet file.
func Open(source io.ReaderAt, size int64) (scan.Reader, error) {
	const maxBufferedSize = 64 << 10
	r := &fileReader{source: source, size: size}
	if size <= maxBufferedSize { // one read replaces one for each page
		content := make([]byte, size)
		if _, err := source.ReadAt(content, 0); err != nil {
			return nil, scan.NewCorruptFileError(err)
		}
		r.source = bytes.NewReader(content)
	}
	r.remote, _ = r.source.(remoteSource)
	if err := r.readFooter(); err != nil {
		return nil, scan.NewCorruptFileError(err)
	}
	if r.footer.IsSetEncryptionAlgorithm() {
		return nil, errors.New("the Parquet file is encrypted: decrypt it first")
	}
	if err := scan.RecoverDecodePanic(r.convertSchema); err != nil {
		return nil, fmt.Errorf("cannot read the schema: %w", err)
	}
	return r, nil
}

func (r *fileReader) GetSchema() *arrow.Schema { return r.schema }
func (r *fileReader) Close()                   {}

// trailerLength covers the footer's length and the magic number.
const trailerLength = 8

// readFooterBytes includes the trailer.
func (r *fileReader) readFooterBytes() ([]byte, error) {
	tail := make([]byte, min(r.getTailLength(), r.size))
	if _, err := r.source.ReadAt(tail, r.size-int64(len(tail))); err != nil {
		return nil, err
	} else if len(tail) < trailerLength || !bytes.HasSuffix(tail, []byte(Magic)) {
		return nil, errors.New("the file does not end with a Parquet footer")
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerLength:])) + trailerLength
	if length > r.size-int64(len(Magic)) {
		return nil, errors.New("the footer is longer than the file")
	} else if r.remote != nil {
		lastFooterLength.Store(length)
	}
	missingCount := length - int64(len(tail))
	if missingCount <= 0 {
		return tail[-missingCount:], nil
	}
	head := make([]byte, missingCount, length)
	_, err := r.source.ReadAt(head, r.size-length)
	return append(head, tail...), err
}

func (r *fileReader) readFooter() error {
	footer, err := r.readFooterBytes()
	if err != nil {
		return err
	}
	if err := r.verifyChecksum(footer); err != nil {
		return err
	}
	err = scan.RecoverDecodePanic(func() (err error) {
		r.footer, err = metadata.NewFileMetaData(footer[:len(footer)-trailerLength], nil)
		return err
	})
	if errors.Is(err, scan.ErrDecoderPanic) {
		err = scan.RecoverDecodePanic(func() (err error) {
			r.footer, err = parseWithoutUnknownTypes(footer)
			return err
		})
	}
	if err != nil {
		return err
	}
	rowCount := int64(0)
	for _, group := range r.footer.RowGroups {
		if group.NumRows < 0 || len(group.Columns) != r.footer.NumColumns() {
			return errors.New("a row group does not match the schema")
		}
		rowCount += group.NumRows
	}
	if rowCount != r.footer.NumRows {
		return fmt.Errorf("the row groups have %d rows, but the footer declares %d", rowCount, r.footer.NumRows)
	}
	return nil
}

// parseWithoutUnknownTypes drops logical types that are newer than the library, which panics on them.
// As the format requires, those columns then have their physical types.
func parseWithoutUnknownTypes(footer []byte) (*metadata.FileMetaData, error) {
	var raw metadata.FileMetaData
	allocateValue(&raw.FileMetaData)
	limits := &thrift.TConfiguration{MaxMessageSize: int32(len(footer))}
	protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)}, limits)
	if err := raw.Read(context.Background(), protocol); err != nil {
		return nil, err
	}
	orders := raw.ColumnOrders
	raw.ColumnOrders = nil // an unknown order cannot be serialized
	columnIndex := 0
	for _, element := range raw.FileMetaData.Schema {
		isColumn := element.IsSetType() && element.GetNumChildren() == 0
		if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil
			if isColumn && columnIndex < len(orders) { // the bounds are in the order of the unknown type
				allocateValue(&orders[columnIndex])
			}
		}
		columnIndex += kernel.ToInt(isColumn)
	}
	patched, err := raw.Serialize(context.Background())
	if err != nil {
		return nil, err
	}
	parsed, err := metadata.NewFileMetaData(patched, nil)
	if err != nil {
		return nil, err
	}
	parsed.ColumnOrders = orders
	return parsed, nil
}

// allocateValue creates a value of a type that the library does not export.
func allocateValue[T any](pointer **T) { *pointer = new(T) }

// verifyChecksum checks the entire file, if its footer has a checksum: see [scan.ChecksumPrefix].
func (r *fileReader) verifyChecksum(footer []byte) error {
	const zeros = "00000000"
	field := append([]byte{byte(len(scan.ChecksumPrefix + zeros))}, scan.ChecksumPrefix...) // Thrift writes the length first
	start := bytes.LastIndex(footer, field) + len(field)
	if start < len(field) || start+len(zeros) > len(footer) {
		return nil
	}
	pages := io.NewSectionReader(r.source, 0, r.size-int64(len(footer)-start))
	checksum := crc32.NewIEEE()
	if _, err := io.CopyBuffer(checksum, pages, make([]byte, min(r.size, 4<<20))); err != nil {
		return err
	}
	_, _ = checksum.Write(append([]byte(zeros), footer[start+len(zeros):]...))
	if fmt.Sprintf("%08x", checksum.Sum32()) != string(footer[start:start+len(zeros)]) {
		return errors.New("the file's checksum does not match")
	}
	return nil
}

func (r *fileReader) convertSchema() (err error) {
	r.manifest, err = pqarrow.NewSchemaManifest(r.footer.Schema, r.getArrowSchema(), nil)
	if err != nil { // the stored Arrow schema only refines types, and may have one that the library lacks
		r.manifest, err = pqarrow.NewSchemaManifest(r.footer.Schema, nil, nil)
	}
	if err != nil {
		return err
	}
	var fields []arrow.Field
	for _, field := range r.manifest.Fields {
		r.retypeLeaves(field)
		fields = append(fields, *field.Field)
	}
	var tags arrow.Metadata
	if saved := r.footer.KeyValueMetadata().FindValue(query.CountsMetadataKey); saved != nil {
		tags = arrow.NewMetadata([]string{query.CountsMetadataKey}, []string{*saved})
	}
	r.schema = arrow.NewSchema(fields, &tags)
	return nil
}

// retypeLeaves gives INT96, JSON and ENUM leaves, and the fields around them, the type of their decoded values.
func (r *fileReader) retypeLeaves(field pqarrow.SchemaField) (hasChanged bool) {
	if isLeaf(&field) {
		column := r.footer.Schema.Column(field.ColIndex)
		switch {
		case column.PhysicalType() == parquet.Types.Int96:
			field.Field.Type = int96Type
		case column.LogicalType().Equals(schema.JSONLogicalType{}), column.LogicalType().Equals(schema.EnumLogicalType{}):
			field.Field.Type = arrow.BinaryTypes.String
		default:
			return false
		}
		return true
	}
	var children []arrow.Field
	for _, child := range field.Children {
		hasChanged = r.retypeLeaves(child) || hasChanged
		children = append(children, *child.Field)
	}
	if hasChanged {
		field.Field.Type = scan.ReplaceChildTypes(field.Field.Type, children)
	}
	return hasChanged
}

// getArrowSchema returns the stored Arrow schema, or nil if it is missing or invalid.
func (r *fileReader) getArrowSchema() (tags metadata.KeyValueMetadata) {
	stored := r.footer.KeyValueMetadata().FindValue(arrowSchemaKey)
	if stored == nil {
		return nil
	}
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*stored, "="))
	if err == nil {
		message, err = ipcread.ValidateSchema(message)
	}
	if err == nil {
		_ = tags.Append(arrowSchemaKey, base64.StdEncoding.EncodeToString(message)) // it fails only on invalid UTF-8
	}
	return tags
}
