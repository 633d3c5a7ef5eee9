package tableformat

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// formatDeltaStruct takes pairs of a name and a type, which is JSON or the name of a primitive type.
func formatDeltaStruct(pairs ...string) string {
	var fields []string
	for index := 0; index < len(pairs); index += 2 {
		dataType := pairs[index+1]
		if dataType[0] != '{' {
			dataType = `"` + dataType + `"`
		}
		const format = `{"name": %q, "type": %s, "metadata": {"delta.columnMapping.physicalName": "col-%[1]s"}}`
		fields = append(fields, fmt.Sprintf(format, pairs[index], dataType))
	}
	return `{"type": "struct", "fields": [` + strings.Join(fields, ", ") + "]}"
}

// formatDeltaHeader returns a protocol action and a metaData action, which also has the JSON members in settings.
func formatDeltaHeader(schema string, settings ...string) string {
	members := append([]string{fmt.Sprintf(`"schemaString": %q`, schema)}, settings...)
	return `{"protocol": {"minReaderVersion": 1}} {"metaData": {` + strings.Join(members, ", ") + "}}\n"
}

func writeCommit(t *testing.T, directory string, version int, actions string) {
	t.Helper()
	testkit.WriteFile(t, directory, fmt.Sprintf("_delta_log/%020d.json", version), actions)
}

// writeDeltaTable writes a table of one data file.
func writeDeltaTable(t *testing.T, header, content string) []*DataFile {
	t.Helper()
	directory := t.TempDir()
	testkit.WriteFile(t, directory, "a.parquet", content)
	writeCommit(t, directory, 0, header+`{"add": {"path": "a.parquet"}}`)
	return requireFiles(t, directory)
}

func TestTimestampsHaveTheDeclaredType(t *testing.T) {
	const milliseconds = 1_798_876_800_123
	for name, stored := range map[string]*arrow.TimestampType{
		"INT96": {Unit: arrow.Nanosecond}, "nanoseconds": {Unit: arrow.Nanosecond, TimeZone: "UTC"},
		"milliseconds": {Unit: arrow.Millisecond}, "local": localTimeType, "instant": instantType,
	} {
		for _, declared := range []string{"timestamp", "timestamp_ntz"} {
			t.Run(name+" as "+declared, func(t *testing.T) {
				schema := formatDeltaStruct("seen", declared, "detail", formatDeltaStruct("seen", declared),
					"history", `{"type": "array", "elementType": "`+declared+`"}`,
					"stages", fmt.Sprintf(`{"type": "map", "keyType": %q, "valueType": %[1]q}`, declared))
				rows := fmt.Sprintf(`[{"seen": %s, "detail": {"seen": %[1]s}, "history": [%[1]s, null],
					"stages": [{"key": %[1]s, "value": %[1]s}]}, {}]`, strconv.Itoa(milliseconds*int(time.Millisecond/stored.Unit.Multiplier())))
				files := writeDeltaTable(t, formatDeltaHeader(schema), encodeParquet(t, name == "INT96", rows,
					newField("seen", stored), newField("detail", arrow.StructOf(newField("seen", stored))),
					newField("history", arrow.ListOf(stored)), newField("stages", arrow.MapOf(stored, stored))))
				expected := map[string]string{"timestamp": `"2027-01-02T08:00:00.123Z"`, "timestamp_ntz": `"2027-01-02T08:00:00.123"`}[declared]
				expectedType := map[string]arrow.DataType{"timestamp": instantType, "timestamp_ntz": localTimeType}[declared]
				testkit.AssertEqual(t, files[0].Schema.ListFields()[0].Type, expectedType)
				assertColumns(t, files, map[string]string{
					"seen": expected + " null", "detail.seen": expected + " null", "history.0": expected + " null",
					"detail": `{"seen":` + expected + "} null", "history": "[" + expected + ",null] null",
					"stages": `[{"key":` + expected + `,"value":` + expected + "}] null",
				})
				if name != "INT96" { // it has no order, and so no bounds
					testkit.AssertEqual(t, formatRowGroupStatistics(t, files[0], "seen"), expected+" "+expected)
					testkit.AssertEqual(t, formatRowGroupStatistics(t, files[0], "detail.seen"), expected+" "+expected)
				}
			})
		}
	}
}

func TestChangingTheZoneCopiesNothing(t *testing.T) {
	ticks := []int64{1, 2}
	stored := scan.WrapValues(localTimeType, ticks, scan.Validity{})
	m := &mapping{column: &column{dataType: instantType}}
	plain, err := m.convert(stored)
	testkit.RequireNoError(t, err)
	encoded, err := m.convert(scan.NewDictionaryArray(stored, []int32{1, 1, 0}, scan.Validity{}))
	testkit.RequireNoError(t, err)
	for _, converted := range []arrow.Array{plain, encoded.(*array.Dictionary).Dictionary()} {
		testkit.AssertEqual[arrow.DataType](t, converted.DataType(), instantType)
		testkit.AssertEqual(t, &scan.GetValues[int64](converted)[0] == &ticks[0], true)
	}
}

func TestStoredTypesAreConverted(t *testing.T) {
	narrowDecimal := &arrow.Decimal128Type{Precision: 5, Scale: 1}
	for _, test := range []struct {
		stored                            arrow.DataType
		declared, value, expected, bounds string
	}{
		{int32Type, "long", "-7", "-7", "-7 -7"},
		{arrow.PrimitiveTypes.Int8, "double", "-7", "-7", "-7 -7"},
		{arrow.PrimitiveTypes.Float32, "double", "0.1", "0.10000000149011612", "0.10000000149011612 0.10000000149011612"},
		{int32Type, "decimal(12,2)", "-7", `"-7"`, `"-7" "-7"`},
		{narrowDecimal, "decimal(20,3)", `"1.5"`, `"1.5"`, `"1.5" "1.5"`},
		{arrow.FixedWidthTypes.Date32, "timestamp_ntz", `"1969-12-31"`, `"1969-12-31T00:00:00"`, `"1969-12-31T00:00:00" "1969-12-31T00:00:00"`},
		{arrow.FixedWidthTypes.Timestamp_ns, "timestamp", "-1", `"1969-12-31T23:59:59.999999Z"`,
			`"1969-12-31T23:59:59.999999Z" "1969-12-31T23:59:59.999999Z"`},
		{binaryType, "string", `"YWI="`, `"ab"`, `"ab" "ab"`},
		{int32Type, "string", "10", `"10"`, "unknown"},
		{arrow.Null, "long", "null", "null", "null"},
	} {
		t.Run(fmt.Sprint(test.stored, " to ", test.declared), func(t *testing.T) {
			content := encodeParquet(t, false, `[{"x": `+test.value+"}, {}]", newField("x", test.stored))
			files := writeDeltaTable(t, formatDeltaHeader(formatDeltaStruct("x", test.declared)), content)
			assertColumns(t, files, map[string]string{"x": test.expected + " null"})
			testkit.AssertEqual(t, formatRowGroupStatistics(t, files[0], "x"), test.bounds)
		})
	}
}

func TestAbsentAndNullTypeColumnsAreNull(t *testing.T) {
	const mapType = `{"type": "map", "keyType": "string", "valueType": "long"}`
	schema := formatDeltaStruct("absent", mapType, "untyped", mapType, "nothing", "void", "document", "variant",
		"detail", formatDeltaStruct("id", "long", "untyped", "timestamp", "absent", mapType),
		"elements", `{"type": "array", "elementType": "double"}`)
	files := writeDeltaTable(t, formatDeltaHeader(schema), encodeParquet(t, false, `[{"detail": {"id": 1}, "elements": [null, null]}, {}]`,
		newField("untyped", arrow.Null), newField("elements", arrow.ListOf(arrow.Null)),
		newField("detail", arrow.StructOf(newField("id", int64Type), newField("untyped", arrow.Null)))))
	assertColumns(t, files, map[string]string{
		"absent": "null null", "untyped": "null null", "nothing": "null null", "document": "null null", "detail.untyped": "null null",
		"detail": `{"absent":null,"id":1,"untyped":null} null`, "elements": "[null,null] null",
	})
}

func TestUnreadableColumnsFailOnlyIfRead(t *testing.T) {
	variant := []arrow.Field{newField("value", binaryType), newField("metadata", binaryType)}
	schema := formatDeltaStruct("span", "interval day", "count", "long", "plain", "variant", "shredded", "variant")
	const rows = `[{"span": 1, "plain": {"value": "AA==", "metadata": "AQ=="}}]`
	files := writeDeltaTable(t, formatDeltaHeader(schema), encodeParquet(t, false, rows,
		newField("span", int64Type), newField("count", arrow.ListOf(int64Type)), newField("plain", arrow.StructOf(variant...)),
		newField("shredded", arrow.StructOf(append(variant, newField("typed_value", int64Type))...))))
	assertColumns(t, files, map[string]string{"plain": `{"metadata":"AQ==","value":"AA=="}`})
	for name, message := range map[string]string{
		"span": `the type "interval day" is not supported`, "count": "to the table's type long", "shredded": "shredded variant",
	} {
		_, err := readValues(t, openDataFile(t, files[0]), name)
		testkit.AssertErrorContains(t, err, `column "`+name+`"`, message)
		testkit.AssertEqual(t, formatLogStatistics(t, files[0], name), "unknown")
		testkit.AssertEqual(t, formatRowGroupStatistics(t, files[0], name), "unknown")
	}
}

func TestColumnMappingAppliesInsideMaps(t *testing.T) {
	schema := formatDeltaStruct("tags", `{"type": "map", "keyType": `+formatDeltaStruct("k", "long")+
		`, "valueType": `+formatDeltaStruct("added", "long", "weight", "long")+"}")
	stored := arrow.MapOf(arrow.StructOf(newField("col-k", int64Type)),
		arrow.StructOf(newField("col-weight", int64Type), newField("added", int64Type)))
	files := writeDeltaTable(t, formatDeltaHeader(schema, `"configuration": {"delta.columnMapping.mode": "name"}`),
		encodeParquet(t, false, `[{"col-tags": [{"key": {"col-k": 1}, "value": {"col-weight": 2, "added": 3}}]}, {"col-tags": []}]`,
			newField("col-tags", stored)))
	assertColumns(t, files, map[string]string{"tags": `[{"key":{"k":1},"value":{"added":null,"weight":2}}] []`})
}

func TestTimestampPartitionsUseTheZone(t *testing.T) {
	directory := t.TempDir()
	testkit.WriteFile(t, directory, "a.parquet", encodeParquet(t, false, `[{"id": 1}]`, newField("id", int64Type)))
	schema := formatDeltaStruct("plain", "timestamp", "adjusted", "timestamp", "local", "timestamp_ntz", "empty", "timestamp")
	header := formatDeltaHeader(schema, `"partitionColumns": ["plain", "adjusted", "local", "empty"]`)
	writeCommit(t, directory, 0, header+`{"add": {"path": "a.parquet", "partitionValues":
		{"plain": "2027-07-02 03:04:05.000006", "adjusted": "2027-07-02T03:04:05Z", "local": "2027-07-02 03:04:05", "empty": ""}}}`)
	for zoneName, expected := range map[string]string{
		"UTC": `"2027-07-02T03:04:05.000006Z"`, "America/Los_Angeles": `"2027-07-02T10:04:05.000006Z"`,
	} {
		zone, err := cell.LoadZone(zoneName)
		testkit.RequireNoError(t, err)
		files, err := listFiles(t, directory, nil, zone)
		testkit.RequireNoError(t, err)
		assertColumns(t, files, map[string]string{
			"plain": expected, "adjusted": `"2027-07-02T03:04:05Z"`, "local": `"2027-07-02T03:04:05"`, "empty": "null",
		})
		testkit.AssertEqual(t, formatLogStatistics(t, files[0], "plain"), expected+" "+expected)
	}
	writeCommit(t, directory, 1, `{"add": {"path": "b.parquet", "partitionValues": {"plain": "noon"}}}`)
	_, err := listFiles(t, directory, nil, time.UTC)
	testkit.AssertErrorContains(t, err, `"plain"`, "b.parquet", `cannot parse "noon"`)
}
