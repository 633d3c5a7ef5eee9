package encode

import (
	"bytes"
	"encoding/csv"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// readTextRows returns the header and the cells as text. NULL is empty.
func readTextRows(t *testing.T, format Format, content []byte) [][]string {
	t.Helper()
	if format == CSV || format == TSV {
		reader := csv.NewReader(bytes.NewReader(content))
		reader.Comma = map[Format]rune{CSV: ',', TSV: '\t'}[format]
		rows, err := reader.ReadAll()
		testkit.RequireNoError(t, err)
		for _, row := range rows {
			for index, text := range row {
				row[index] = UnescapeFormula(text)
			}
		}
		return rows
	}
	if format == JSONLines {
		content = fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(bytes.TrimSpace(content), []byte("\n"), []byte(",")))
	}
	var objects []map[string]jsontext.Value
	testkit.RequireNoError(t, json.Unmarshal(content, &objects))
	rows := [][]string{columnNames}
	for _, object := range objects {
		row := make([]string, len(object))
		for index, name := range columnNames {
			if value := object[name]; value.Kind() == '"' || value.Kind() == 'n' {
				testkit.RequireNoError(t, json.Unmarshal(value, &row[index]))
			} else {
				row[index] = string(value)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// matchesCell reports whether text parses to the value in a column of generateRecord.
func matchesCell(text string, column arrow.Array, row int) bool {
	if column.IsNull(row) {
		return text == ""
	}
	switch typed := column.(type) {
	case *array.Float64:
		value, err := strconv.ParseFloat(text, 64)
		return err == nil && fmt.Sprint(value) == fmt.Sprint(typed.Value(row))
	case *array.Float32:
		value, err := strconv.ParseFloat(text, 32)
		return err == nil && fmt.Sprint(float32(value)) == fmt.Sprint(typed.Value(row))
	case *array.Timestamp:
		value, err := arrow.TimestampFromString(text, arrow.Microsecond)
		return err == nil && value == typed.Value(row)
	}
	return text == column.ValueStr(row)
}

func TestTextRoundTrip(t *testing.T) {
	for _, format := range []Format{CSV, TSV, JSON, JSONLines} {
		for seed := range uint64(20) {
			t.Run(fmt.Sprint(format, "/seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 1))
				record := generateRecord(random, int(seed*seed))
				split := random.IntN(int(record.NumRows()) + 1)
				rows := readTextRows(t, format, encodeRecord(t, format, record, 0, split, 0, int(record.NumRows())-split))
				testkit.AssertEqual(t, rows[0], columnNames)
				testkit.AssertEqual(t, int64(len(rows)-1), record.NumRows())
				for row, cells := range rows[1:] {
					for index, column := range record.Columns() {
						if !matchesCell(cells[index], column, row) {
							t.Fatalf("row %d, column %q is %q, expected %q", row, columnNames[index], cells[index], column.ValueStr(row))
						}
					}
				}
			})
		}
	}
}

func TestCellSpelling(t *testing.T) {
	text := arrow.BinaryTypes.String
	float := arrow.PrimitiveTypes.Float64
	localTime := &arrow.TimestampType{Unit: arrow.Nanosecond}
	instant := &arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Tokyo"}
	for _, c := range []struct {
		dataType         arrow.DataType
		input, csv, json string
	}{
		{text, `null`, ``, `null`},
		{arrow.Null, `null`, ``, `null`},
		{text, `""`, `""`, `""`},
		{text, `"a;b"`, `"a;b"`, `"a;b"`},
		{text, `"a\r\nb"`, "\"a\r\nb\"", `"a\r\nb"`},
		{text, `"=1+1"`, `'=1+1`, `"=1+1"`},
		{text, `" @A1"`, `' @A1`, `" @A1"`},
		{text, `"-A1,"`, `"'-A1,"`, `"-A1,"`},
		{text, `"'=A1"`, `''=A1`, `"'=A1"`},
		{text, `"'a"`, `'a`, `"'a"`},
		{text, `"-1.5"`, `-1.5`, `"-1.5"`},
		{float, `"NaN"`, `nan`, `"nan"`},
		{float, `"-Inf"`, `-inf`, `"-inf"`},
		{float, `1e15`, `1e+15`, `1e+15`},
		{arrow.PrimitiveTypes.Float32, `0.1`, `0.1`, `0.1`},
		{arrow.PrimitiveTypes.Uint8, `255`, `255`, `255`},
		{arrow.FixedWidthTypes.Boolean, `true`, `true`, `true`},
		{&arrow.Decimal128Type{Precision: 5, Scale: 2}, `"-0.05"`, `-0.05`, `-0.05`},
		{arrow.FixedWidthTypes.Date32, `"1969-12-31"`, `1969-12-31`, `"1969-12-31"`},
		{localTime, `-1`, `1969-12-31 23:59:59.999999999`, `"1969-12-31 23:59:59.999999999"`},
		{instant, `60`, `1970-01-01 00:01:00Z`, `"1970-01-01 00:01:00Z"`},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: text}, `"=a"`, `'=a`, `"=a"`},
		{arrow.ListOf(float), `[1, null, "Inf"]`, `"[1,null,""inf""]"`, `[1,null,"inf"]`},
		{arrow.ListOf(float), `[]`, `[]`, `[]`},
		{arrow.StructOf(arrow.Field{Name: "a", Type: text}), `{"a": "b,"}`, `"{""a"":""b,""}"`, `{"a":"b,"}`},
	} {
		t.Run(fmt.Sprint(c.dataType, " ", c.input), func(t *testing.T) {
			column, _, err := array.FromJSON(memory.DefaultAllocator, c.dataType, strings.NewReader("["+c.input+"]"))
			testkit.RequireNoError(t, err)
			schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: c.dataType, Nullable: true}}, nil)
			record := array.NewRecordBatch(schema, []arrow.Array{column}, 1)
			testkit.AssertEqual(t, string(encodeRecord(t, CSV, record, 1)), "x\n"+c.csv+"\n")
			testkit.AssertEqual(t, string(encodeRecord(t, JSONLines, record, 1)), `{"x":`+c.json+"}\n")
		})
	}
}

func TestJSONStringsMatchJSONV1(t *testing.T) {
	for _, text := range []string{"</script>&", "\u2028\u2029", "a\xffb\xe2\x80", "\x00\b\f\x7f", `"\/`, "é😀"} {
		expected, err := jsonv1.Marshal(text)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, string(nestedValueEncoder.appendText(nil, text)), string(expected))
	}
}

func TestInfiniteTimestamps(t *testing.T) {
	builder := array.NewTimestampBuilder(memory.DefaultAllocator, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"})
	builder.AppendValues([]arrow.Timestamp{math.MaxInt64, -math.MaxInt64}, nil)
	column := builder.NewArray()
	testkit.AssertEqual(t, FormatValue(column, 0), "infinity")
	testkit.AssertEqual(t, FormatValue(column, 1), "-infinity")
}
