package ipcread

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/endian"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// sumScores adds up the first column.
func sumScores(reader scan.Reader) (sum float64, err error) {
	defer reader.Close()
	var scratch scan.Scratch
	getNextTask := reader.Split([]scan.Path{scan.NewPath(reader.GetSchema().Fields(), 0, scan.NumberRole)}, nil)
	for {
		task, err := getNextTask(&scratch)
		if task != nil {
			err = task(&scratch, func(block *scan.Block) error {
				column, err := block.Read(0, nil)
				for _, score := range scan.GetValues[float64](column) {
					sum += score
				}
				return err
			})
		}
		if task == nil || err != nil {
			return sum, err
		}
	}
}

func newRecord(name string, order endian.Endianness, encoding binary.ByteOrder) arrow.RecordBatch {
	schema := arrow.NewSchemaWithEndian([]arrow.Field{{Name: name, Type: arrow.PrimitiveTypes.Float64}}, nil, order)
	values, _ := binary.Append(nil, encoding, []float64{0.25, 0.5})
	return array.NewRecordBatch(schema,
		[]arrow.Array{array.MakeFromData(scan.NewArrayData(arrow.PrimitiveTypes.Float64, 2, scan.Validity{}, values))}, 2)
}

func TestBigEndianFile(t *testing.T) {
	record := newRecord("score", endian.BigEndian, binary.BigEndian)
	var content bytes.Buffer
	writer, err := ipc.NewFileWriter(&content, ipc.WithSchema(record.Schema()))
	testkit.RequireNoError(t, cmp.Or(err, writer.Write(record), writer.Close()))
	handle, err := storage.File{Path: testkit.WriteFile(t, t.TempDir(), "in.arrow", content.String())}.Open()
	testkit.RequireNoError(t, err)
	defer handle.Close()
	reader, err := OpenFile(handle, handle.Size)
	testkit.RequireNoError(t, err)
	sum, err := sumScores(reader)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, sum, 0.75)
}

func TestConcatenatedStreams(t *testing.T) {
	sumStreams := func(names ...string) (float64, error) {
		var content bytes.Buffer
		for _, name := range names {
			record := newRecord(name, endian.LittleEndian, binary.LittleEndian)
			writer := ipc.NewWriter(&content, ipc.WithSchema(record.Schema()))
			testkit.RequireNoError(t, cmp.Or(writer.Write(record), writer.Close()))
		}
		reader, err := OpenStream(&content)
		testkit.RequireNoError(t, err)
		return sumScores(reader)
	}
	sum, err := sumStreams("score", "score")
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, sum, 1.5)
	_, err = sumStreams("score", "other")
	testkit.AssertErrorContains(t, err, "different schemas")
}

// readFirstBlock returns the first rows of the first column.
func readFirstBlock(t *testing.T, reader scan.Reader) (column arrow.Array) {
	var scratch scan.Scratch
	task, err := reader.Split([]scan.Path{scan.NewPath(reader.GetSchema().Fields(), 0, scan.TextRole)}, nil)(&scratch)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, task(&scratch, func(block *scan.Block) (err error) {
		column, err = block.Read(0, nil)
		return err
	}))
	return column
}

func TestNullTypeColumns(t *testing.T) {
	parseArray := func(dataType arrow.DataType, values string) arrow.Array {
		column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(values))
		testkit.RequireNoError(t, err)
		return column
	}
	for _, expected := range []arrow.Array{
		array.NewNull(3),
		parseArray(arrow.ListOf(arrow.Null), `[[null, null], null, []]`),
		parseArray(arrow.ListOf(arrow.StructOf(arrow.Field{Name: "a", Type: arrow.Null, Nullable: true})), `[[{"a": null}, null]]`),
		scan.NewDictionaryArray(array.NewNull(1), []int32{0, 0}, scan.Validity{}),
		array.NewExtensionArrayWithStorage(extensions.NewOpaqueType(arrow.Null, "geometry", "postgis"), array.NewNull(2)),
	} {
		schema := arrow.NewSchema([]arrow.Field{{Name: "tags", Type: expected.DataType(), Nullable: true}}, nil)
		record := array.NewRecordBatch(schema, []arrow.Array{expected}, int64(expected.Len()))
		var file, stream bytes.Buffer
		fileWriter, err := ipc.NewFileWriter(&file, ipc.WithSchema(schema))
		streamWriter := ipc.NewWriter(&stream, ipc.WithSchema(schema))
		testkit.RequireNoError(t, cmp.Or(err, fileWriter.Write(record), fileWriter.Close(), streamWriter.Write(record), streamWriter.Close()))

		fileReader, err := OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
		testkit.RequireNoError(t, err)
		streamReader, err := OpenStream(bytes.NewReader(stream.Bytes()))
		testkit.RequireNoError(t, err)
		actual := []string{formatValues(t, readFirstBlock(t, fileReader)), formatValues(t, readFirstBlock(t, streamReader))}
		testkit.RequireNoError(t, ReadStream(&stream, func(record arrow.RecordBatch) error {
			actual = append(actual, formatValues(t, record.Column(0)))
			return nil
		}))
		testkit.AssertEqual(t, actual, slices.Repeat([]string{formatValues(t, expected)}, 3))
	}
}

func formatValues(t *testing.T, column arrow.Array) string {
	encoded, err := column.MarshalJSON()
	testkit.RequireNoError(t, err)
	return string(encoded)
}
