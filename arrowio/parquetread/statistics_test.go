package parquetread

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// parseColumn returns a record whose only column, x, has the values of a JSON array.
func parseColumn(t *testing.T, dataType arrow.DataType, values string) arrow.RecordBatch {
	column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(values))
	testkit.RequireNoError(t, err)
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: dataType, Nullable: true}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
}

func splitFooter(file []byte) (pages, footer []byte) {
	end := len(file) - trailerLength
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	return file[:start], file[start:end]
}

func joinFooter(pages, footer []byte) []byte {
	return slices.Concat(pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(Magic))
}

func editFooter(t *testing.T, file []byte, edit func(*metadata.FileMetaData)) []byte {
	pages, serialized := splitFooter(file)
	footer, err := metadata.NewFileMetaData(serialized, nil)
	testkit.RequireNoError(t, err)
	edit(footer)
	serialized, err = footer.Serialize(t.Context())
	testkit.RequireNoError(t, err)
	return joinFooter(pages, serialized)
}

// listStatistics describes the statistics of the first column in each block.
func listStatistics(t *testing.T, file []byte) (descriptions []string) {
	testkit.RequireNoError(t, visitBlocks(file, nil, func(block *scan.Block) error {
		statistics := block.GetStatistics(0)
		description := "unbounded"
		if statistics.Bounds != nil {
			description = statistics.Bounds.ValueStr(0) + ".." + statistics.Bounds.ValueStr(1)
		}
		if statistics.HasNoNulls {
			description += ", no nulls"
		}
		if statistics.IsAllNull {
			description += ", all null"
		}
		descriptions = append(descriptions, description)
		return nil
	}))
	return descriptions
}

func encodePlain(value any) []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, value)
	return encoded
}

func TestChunkBoundsAreUsedOnlyIfValid(t *testing.T) {
	text, types := arrow.BinaryTypes.String, arrow.PrimitiveTypes
	decimal := &arrow.Decimal128Type{Precision: 4}
	for _, c := range []struct {
		name               string
		dataType           arrow.DataType
		min, max           []byte
		isDeprecated       bool
		order, createdBy   string
		expectedStatistics string
	}{
		{name: "truncated text", dataType: text, min: []byte("a"), max: []byte("c"), expectedStatistics: "a..c"},
		{name: "empty minimum", dataType: text, min: []byte{}, max: []byte("c"), expectedStatistics: "..c"},
		{name: "text without a maximum", dataType: text, min: []byte("a")},
		{name: "text without a minimum", dataType: text, max: []byte("c")},
		{name: "empty maximum", dataType: text, min: []byte{}, max: []byte{}},
		{name: "integer without a maximum", dataType: types.Int64, min: encodePlain(int64(-5))},
		{name: "integer without a minimum", dataType: types.Int64, max: encodePlain(int64(5))},
		{name: "wrong width", dataType: types.Int64, min: encodePlain(int32(1)), max: encodePlain(int32(5))},
		{name: "unsigned", dataType: types.Uint32, min: encodePlain(int32(1)), max: encodePlain(int32(-1)), expectedStatistics: "1..4294967295"},
		{name: "unsigned in signed order", dataType: types.Uint32, min: encodePlain(int32(-1)), max: encodePlain(int32(1))},
		{name: "decimal", dataType: decimal, min: []byte{0xff, 0xfe}, max: []byte{0, 3}, expectedStatistics: "-2..3"},
		{name: "decimal in unsigned order", dataType: decimal, min: []byte{0, 3}, max: []byte{0xff, 0xfe}},
		{name: "NaN maximum", dataType: types.Float64, min: encodePlain(1.0), max: encodePlain(math.NaN())},
		{name: "NaN minimum", dataType: types.Float32, min: encodePlain(float32(math.NaN())), max: encodePlain(float32(1))},
		{name: "float16 NaN", dataType: arrow.FixedWidthTypes.Float16, min: []byte{0, 0x3c}, max: []byte{0, 0x7e}},
		{name: "total order", dataType: types.Float64, min: encodePlain(1.0), max: encodePlain(2.0), order: "total", expectedStatistics: "1..2"},
		{name: "no column order", dataType: text, min: []byte("a"), max: []byte("c"), order: "none"},
		{name: "deprecated text", dataType: text, min: []byte("a"), max: []byte("c"), isDeprecated: true, order: "none"},
		{name: "deprecated decimal", dataType: decimal, min: []byte{0, 0x80}, max: []byte{1, 0}, isDeprecated: true, order: "none"},
		{name: "deprecated constant", dataType: text, min: []byte("a"), max: []byte("a"), isDeprecated: true, expectedStatistics: "a..a"},
		{
			name: "deprecated integer", dataType: types.Int32, min: encodePlain(int32(-1)), max: encodePlain(int32(1)),
			isDeprecated: true, order: "none", expectedStatistics: "-1..1",
		},
		{name: "writer with a known bug", dataType: text, min: []byte("a"), max: []byte("c"), createdBy: "parquet-mr version 1.7.0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := writeParquet(t, parseColumn(t, c.dataType, `[null, "1"]`), parquet.WithStats(false))
			file = editFooter(t, file, func(footer *metadata.FileMetaData) {
				column := footer.RowGroups[0].Columns[0].MetaData
				allocateValue(&column.Statistics)
				if c.isDeprecated {
					column.Statistics.Min, column.Statistics.Max = c.min, c.max
				} else {
					column.Statistics.MinValue, column.Statistics.MaxValue = c.min, c.max
				}
				switch c.order {
				case "none":
					footer.ColumnOrders = nil
				case "total":
					allocateValue(&footer.ColumnOrders[0])
					allocateValue(&footer.ColumnOrders[0].IEEE_754_TOTAL_ORDER)
				}
				if c.createdBy != "" {
					footer.CreatedBy = &c.createdBy
				}
			})
			testkit.AssertEqual(t, listStatistics(t, file), []string{cmp.Or(c.expectedStatistics, "unbounded")})
		})
	}
}

func TestUnknownLogicalTypeHasNoBounds(t *testing.T) {
	pages, footer := splitFooter(editFooter(t, writeParquet(t, parseColumn(t, arrow.BinaryTypes.String, `["a", "c"]`)),
		func(footer *metadata.FileMetaData) { footer.FileMetaData.Schema[1].ConvertedType = nil }))
	// The name x is followed by the LogicalType union, whose member 1, STRING, becomes member 63.
	unknown := bytes.Replace(footer, []byte("x\x6c\x1c\x00"), []byte("x\x6c\x0c\x7e\x00"), 1)
	testkit.AssertEqual(t, listStatistics(t, joinFooter(pages, footer)), []string{"a..c, no nulls"})
	testkit.AssertEqual(t, listStatistics(t, joinFooter(pages, unknown)), []string{"unbounded, no nulls"})
}

var twoRowPages = []parquet.WriterProperty{parquet.WithDataPageSize(1), parquet.WithBatchSize(2), parquet.WithDictionaryDefault(false)}

func TestPageWithOneBoundHasTheChunksBounds(t *testing.T) {
	record := parseColumn(t, arrow.BinaryTypes.String, fmt.Sprintf(`["a", "b", "c", %q, "x", "z", null, null]`, strings.Repeat("d", 5000)))
	file := writeParquet(t, record, twoRowPages...)
	testkit.AssertEqual(t, listStatistics(t, file), []string{"a..b, no nulls", "a..z, no nulls", "x..z, no nulls", "a..z, all null"})
}

func TestColumnIndexWithNaNAndNoNullCounts(t *testing.T) {
	file := writeParquet(t, parseColumn(t, arrow.PrimitiveTypes.Float64, `[1, null, 3, 4]`), twoRowPages...)
	index, err := thrift.Marshal(new(thrift.CompactProtocol), &format.ColumnIndex{
		NullPages: []bool{false, false},
		MinValues: [][]byte{encodePlain(1.0), encodePlain(3.0)},
		MaxValues: [][]byte{encodePlain(1.0), encodePlain(math.NaN())},
	})
	testkit.RequireNoError(t, err)
	pages, footer := splitFooter(file)
	file = editFooter(t, joinFooter(slices.Concat(pages, index), footer), func(footer *metadata.FileMetaData) {
		column := footer.RowGroups[0].Columns[0]
		column.ColumnIndexOffset = new(int64(len(pages)))
		column.ColumnIndexLength = new(int32(len(index)))
	})
	testkit.AssertEqual(t, listStatistics(t, file), []string{"1..1", "1..4"})
}
