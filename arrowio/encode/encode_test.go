package encode

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/testkit"
)

var columnNames = []string{"threshold", "count", `a "text", quoted`, "=metric", "float32", "tp", "nullable.count", "time"}

func generateFloat(random *rand.Rand) float64 {
	special := testkit.Choose(random, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, math.MaxFloat64, 1e-6, 1e15)
	return testkit.Choose(random, special, random.Float64(), math.Float64frombits(random.Uint64()), random.NormFloat64()*1e9)
}

func generateText(random *rand.Rand) (text string) {
	for range random.IntN(5) {
		text += testkit.Choose(random, "a", "1", "é", " ", ",", ";", "\t", "\n", "\ra", `"`, `\`, "'", "=", "-", "+", "@", "<")
	}
	return text
}

// generateRecord returns the columns of columnNames, with NULLs in the nullable ones.
func generateRecord(random *rand.Rand, rowCount int) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: columnNames[0], Type: arrow.PrimitiveTypes.Float64},
		{Name: columnNames[1], Type: arrow.PrimitiveTypes.Int64},
		{Name: columnNames[2], Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: columnNames[3], Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		{Name: columnNames[4], Type: arrow.PrimitiveTypes.Float32, Nullable: true},
		{Name: columnNames[5], Type: arrow.PrimitiveTypes.Int64},
		{Name: columnNames[6], Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		{Name: columnNames[7], Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
	}, nil))
	for range rowCount {
		for index, column := range builder.Fields() {
			if builder.Schema().Field(index).Nullable && random.IntN(5) == 0 {
				column.AppendNull()
				continue
			}
			switch typed := column.(type) {
			case *array.Float64Builder:
				typed.Append(generateFloat(random))
			case *array.Float32Builder:
				typed.Append(float32(generateFloat(random)))
			case *array.Int64Builder:
				typed.Append(int64(random.Uint64()) >> random.IntN(64))
			case *array.StringBuilder:
				typed.Append(generateText(random))
			case *array.TimestampBuilder:
				typed.Append(arrow.Timestamp(random.Int64N(8e15) - 4e15))
			}
		}
	}
	return builder.NewRecordBatch()
}

// encodeRecord encodes consecutive slices of a record concurrently, and writes them in order.
func encodeRecord(t *testing.T, format Format, record arrow.RecordBatch, batchLengths ...int) []byte {
	t.Helper()
	var content bytes.Buffer
	encoder, err := format.NewEncoder(&content, record.Schema())
	testkit.RequireNoError(t, err)
	writes := make([]func() error, len(batchLengths))
	errs := make([]error, len(batchLengths))
	var workers sync.WaitGroup
	var start int64
	for index, length := range batchLengths {
		batch := record.NewSlice(start, start+int64(length))
		start += int64(length)
		workers.Go(func() { writes[index], errs[index] = encoder.Encode(batch) })
	}
	workers.Wait()
	for index, write := range writes {
		testkit.RequireNoError(t, errs[index])
		testkit.RequireNoError(t, write())
	}
	testkit.RequireNoError(t, encoder.Close())
	return content.Bytes()
}

func openReader(t *testing.T, format Format, content []byte) array.RecordReader {
	t.Helper()
	switch format {
	case ArrowStream:
		reader, err := ipc.NewReader(bytes.NewReader(content))
		testkit.RequireNoError(t, err)
		return reader
	case Arrow:
		fileReader, err := ipc.NewFileReader(bytes.NewReader(content))
		testkit.RequireNoError(t, err)
		records := make([]arrow.RecordBatch, fileReader.NumRecords())
		for index := range records {
			records[index], err = fileReader.RecordBatchAt(index)
			testkit.RequireNoError(t, err)
		}
		reader, err := array.NewRecordReader(fileReader.Schema(), records)
		testkit.RequireNoError(t, err)
		return reader
	}
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	testkit.RequireNoError(t, err)
	return array.NewTableReader(table, 0)
}

func assertBinaryContent(t *testing.T, format Format, content []byte, expected arrow.RecordBatch) {
	t.Helper()
	reader := openReader(t, format, content)
	testkit.AssertEqual(t, reader.Schema().Fingerprint(), expected.Schema().Fingerprint())
	var start int64
	for reader.Next() {
		actual := reader.RecordBatch()
		end := start + actual.NumRows()
		for index, column := range expected.NewSlice(start, end).Columns() {
			if !array.ApproxEqual(actual.Column(index), column, array.WithNaNsEqual(true), array.WithAbsTolerance(0)) {
				t.Errorf("column %q differs in rows %d to %d", expected.ColumnName(index), start, end)
			}
		}
		start = end
	}
	testkit.RequireNoError(t, reader.Err())
	testkit.AssertEqual(t, start, expected.NumRows())
}

func TestBinaryRoundTrip(t *testing.T) {
	const groupLength = minRowGroupLength
	allRows := generateRecord(rand.New(rand.NewPCG(1, 1)), 9*groupLength)
	for name, batchLengths := range map[string][]int{
		"no batch":             nil,
		"empty batch":          {0},
		"one row":              {1},
		"short and long":       {3, groupLength, 0, groupLength + 1, groupLength - 1, 5},
		"empty before long":    {0, groupLength},
		"buffered group limit": slices.Repeat([]int{groupLength - 1}, 9),
	} {
		var rowCount int64
		for _, length := range batchLengths {
			rowCount += int64(length)
		}
		record := allRows.NewSlice(0, rowCount)
		for _, format := range []Format{Parquet, Arrow, ArrowStream} {
			t.Run(fmt.Sprint(format, "/", name), func(t *testing.T) {
				assertBinaryContent(t, format, encodeRecord(t, format, record, batchLengths...), record)
			})
		}
	}
}

func TestDeltaEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	count := arrow.Field{Name: "count", Type: arrow.PrimitiveTypes.Int64}
	score := arrow.Field{Name: "score", Type: arrow.PrimitiveTypes.Float64, Nullable: true}
	list := arrow.Field{Name: "list", Type: arrow.ListOf(score.Type), Nullable: true}
	pair := arrow.Field{Name: "pair", Type: arrow.StructOf(score, list), Nullable: true}
	for name, generateValue := range map[string]func(row int64) int64{
		"constant":          func(int64) int64 { return math.MinInt64 },
		"descending":        func(row int64) int64 { return -3 * row },
		"overflowing delta": func(int64) int64 { return testkit.Choose[int64](random, math.MinInt64, 0, math.MaxInt64) },
		"every bit width":   func(row int64) int64 { return int64(random.Uint64() >> (row / 128 % 65)) },
		"rare outlier":      func(row int64) int64 { return row + row%1000/999<<40 },
	} {
		// The first value is in the header, and the deltas are in blocks of 128 and miniblocks of 32.
		for _, extraRowCount := range []int{0, 1, 2, 33, 34} {
			for _, fields := range [][]arrow.Field{{score, count}, {count, score}, {list, count}, {pair, count}} {
				rowCount := minRowGroupLength + extraRowCount
				t.Run(fmt.Sprint(name, "/", rowCount, " rows/", fields[0].Name, " first"), func(t *testing.T) {
					builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
					countIndex := builder.Schema().FieldIndices(count.Name)[0]
					builder.Field(1 - countIndex).AppendNulls(rowCount)
					for row := range int64(rowCount) {
						builder.Field(countIndex).(*array.Int64Builder).Append(generateValue(row))
					}
					record := builder.NewRecordBatch()
					content := encodeRecord(t, Parquet, record, rowCount)
					assertBinaryContent(t, Parquet, content, record)
					reader, err := file.NewParquetReader(bytes.NewReader(content))
					testkit.RequireNoError(t, err)
					chunk, err := reader.MetaData().RowGroup(0).ColumnChunk(reader.MetaData().Schema.ColumnIndexByName(count.Name))
					testkit.RequireNoError(t, err)
					testkit.AssertEqual(t, slices.Contains(chunk.Encodings(), parquet.Encodings.DeltaBinaryPacked), true)
				})
			}
		}
	}
}

func TestSavedCountsChecksum(t *testing.T) {
	rows := generateRecord(rand.New(rand.NewPCG(1, 1)), 100)
	metadata := arrow.MetadataFrom(map[string]string{scan.CountsMetadataKey: "{}"})
	record := array.NewRecordBatch(arrow.NewSchema(rows.Schema().Fields(), &metadata), rows.Columns(), rows.NumRows())
	content := encodeRecord(t, Parquet, record, 100)
	assertBinaryContent(t, Parquet, content, record)
	reader, err := file.NewParquetReader(bytes.NewReader(content))
	testkit.RequireNoError(t, err)
	createdBy := reader.MetaData().GetCreatedBy()
	zeroed := strings.Replace(string(content), createdBy, scan.ChecksumPrefix+"00000000", 1)
	testkit.AssertEqual(t, createdBy, fmt.Sprintf("%s%08x", scan.ChecksumPrefix, crc32.ChecksumIEEE([]byte(zeroed))))
}
