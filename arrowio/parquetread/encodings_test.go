package parquetread

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// readValues returns one column's values in JSON.
func readValues(file []byte, index int) (values []string, err error) {
	err = visitBlocks(file, nil, func(block *scan.Block) error {
		column, err := block.Read(index, nil)
		for row := 0; err == nil && row < block.Len; row++ {
			values = append(values, formatValue(column, row))
		}
		return err
	})
	return values, err
}

func assertRoundTrip(t *testing.T, record arrow.RecordBatch, options ...parquet.WriterProperty) {
	t.Helper()
	var expected []string
	for row := range int(record.NumRows()) {
		expected = append(expected, formatValue(record.Column(0), row))
	}
	for _, version := range []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2} {
		actual, err := readValues(writeParquet(t, record, append(options, parquet.WithDataPageVersion(version))...), 0)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, actual, expected)
	}
}

var alpOptions = []parquet.WriterProperty{
	parquet.WithALPEncoding(true), parquet.WithEncoding(parquet.Encodings.ALP), parquet.WithDictionaryDefault(false),
	parquet.WithDataPageSize(4000),
}

func TestALP(t *testing.T) {
	values := []string{"null", `"NaN"`, `"-Inf"`, "-0.0", fmt.Sprint(math.Pi)} // ALP stores the last four as exceptions
	for index := range 5000 {
		values = append(values, fmt.Sprint(float64(index%977)/100))
	}
	list := "[" + strings.Join(values, ",") + "]"
	assertRoundTrip(t, parseColumn(t, arrow.PrimitiveTypes.Float64, list), alpOptions...)
	assertRoundTrip(t, parseColumn(t, arrow.PrimitiveTypes.Float32, list), alpOptions...)
	assertRoundTrip(t, parseColumn(t, arrow.ListOf(arrow.PrimitiveTypes.Float64), "[[0.25, 0.75], null, [], [null, 0.1]]"), alpOptions...)
}

func TestUnsupportedFeatureIsNamedAndOnlyAffectsItsColumn(t *testing.T) {
	double := arrow.PrimitiveTypes.Float64
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator,
		arrow.NewSchema([]arrow.Field{{Name: "x", Type: double, Nullable: true}, {Name: "y", Type: double}}, nil),
		strings.NewReader(`[{"x": 0.5, "y": 1}, {"x": 0.25, "y": 2}]`))
	testkit.RequireNoError(t, err)
	file := writeParquet(t, record, alpOptions...)
	withDictionary := writeParquet(t, record, parquet.WithCompression(compress.Codecs.Snappy)) // or the writer falls back to PLAIN
	replaceFirst := func(file []byte, old, replacement string) []byte {
		return bytes.Replace(file, []byte(old), []byte(replacement), 1)
	}
	// In a page header, 0x15 starts the next i32 field, whose value is doubled: ALP is 0x14 and RLE 0x06.
	for feature, edited := range map[string][]byte{
		"encoding number 20":                 replaceFirst(file, "\x15\x14\x15\x06", "\x15\x28\x15\x06"),
		"levels in the BIT_PACKED encoding":  replaceFirst(file, "\x15\x14\x15\x06", "\x15\x14\x15\x08"),
		"a variant of the ALP encoding":      replaceFirst(file, "\x00\x00\x0a\x02\x00\x00\x00", "\x01\x00\x0a\x02\x00\x00\x00"),
		"a dictionary in encoding number 20": replaceFirst(withDictionary, "\x4c\x15\x04\x15\x00", "\x4c\x15\x04\x15\x28"),
		"LZO compression": editFooter(t, file, func(footer *metadata.FileMetaData) {
			footer.RowGroups[0].Columns[0].MetaData.Codec = 3
		}),
		"compression codec number 40": editFooter(t, file, func(footer *metadata.FileMetaData) {
			footer.RowGroups[0].Columns[0].MetaData.Codec = 40
		}),
	} {
		_, err := readValues(edited, 0)
		testkit.AssertErrorContains(t, err, `column "x": unsupported Parquet feature`, feature, "write the file again")
		testkit.AssertEqual(t, strings.Contains(fmt.Sprint(err), "corrupt"), false)
		values, err := readValues(edited, 1)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, values, []string{"1", "2"})
	}
	_, err = readValues(replaceFirst(file, "\x00\x00\x0a\x02\x00\x00\x00", "\x00\x00\x0a\xff\xff\xff\x7f"), 0)
	testkit.AssertErrorContains(t, err, "corrupt", "more values than its header declares")
}

func TestNullTypeColumns(t *testing.T) {
	pair := arrow.StructOf(arrow.Field{Name: "a", Type: arrow.Null, Nullable: true}, arrow.Field{Name: "b", Type: arrow.PrimitiveTypes.Int64})
	for values, dataType := range map[string]arrow.DataType{
		`[null, null, null]`:                    arrow.Null,
		`[[null, null], null, [], [null]]`:      arrow.ListOf(arrow.Null),
		`[[], [], []]`:                          arrow.ListOf(arrow.Null),
		`[{"b": 1}, null, {"b": 3}]`:            pair,
		`[[{"b": 1}, null], [], [{"b": 3}]]`:    arrow.ListOf(pair),
		`[[{"key": "k", "value": null}], null]`: arrow.MapOf(arrow.BinaryTypes.String, arrow.Null),
	} {
		assertRoundTrip(t, parseColumn(t, dataType, values))
		assertRoundTrip(t, parseColumn(t, dataType, values), twoRowPages...)
	}
}
