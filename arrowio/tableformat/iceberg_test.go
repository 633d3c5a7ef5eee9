package tableformat

import (
	"bytes"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/klauspost/compress/gzip"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/testkit"
)

const (
	idField  = `{"id": 1, "name": "id", "type": "long"}`
	uuidText = `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`
)

func encodeIDs(t *testing.T, ids ...int) string {
	t.Helper()
	var rows []map[string]int
	for _, id := range ids {
		rows = append(rows, map[string]int{"id": id})
	}
	return encodeParquet(t, false, encodeJSON(t, rows), newFieldWithID(1, "id", int64Type))
}

func TestIcebergMatchesPyIceberg(t *testing.T) {
	testkit.UseEndpoint(t, "http://127.0.0.1:1")
	script := testkit.GetRepositoryPath("arrowio", "tableformat", "testdata", "write_iceberg.py")
	command := exec.Command(testkit.FindTool(t, "python", "bin", "python"), script)
	command.Dir = t.TempDir()
	files := requireFiles(t, filepath.Join(command.Dir, strings.TrimSpace(testkit.RunCommand(t, command))))
	export := openParquet(t, filepath.Join(command.Dir, "expected.parquet"))
	expectedIDs, err := readValues(t, export, "id")
	testkit.RequireNoError(t, err)
	actualIDs := requireValues(t, files, "id")
	testkit.AssertEqual(t, len(actualIDs), 7)
	indexByID := func(ids, values []string) map[string]string {
		valuesByID := map[string]string{}
		for row, id := range ids {
			valuesByID[id] = values[row]
		}
		return valuesByID
	}
	names := []string{"detail.tier", "detail.default_member"}
	for _, field := range export.GetSchema().Fields() {
		names = append(names, field.Name)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			expected, err := readValues(t, export, name)
			testkit.RequireNoError(t, err)
			testkit.AssertEqual(t, indexByID(actualIDs, requireValues(t, files, name)), indexByID(expectedIDs, expected))
		})
	}
	for _, file := range files {
		clocks := requireValues(t, []*DataFile{file}, "clock")
		testkit.AssertEqual(t, formatLogStatistics(t, file, "clock"), clocks[0]+" "+clocks[len(clocks)-1])
		testkit.AssertEqual(t, formatLogStatistics(t, file, "key"), "unknown")
	}
}

func TestIdentityPartitionsSupplyAbsentColumns(t *testing.T) {
	const fixedDecimal = `{"type": "fixed", "name": "d", "size": 16, "logicalType": "decimal", "precision": 38, "scale": 2}`
	largeDecimal, _ := new(big.Rat).SetString("-123456789012345678901234567890123456.75")
	uuidBytes := []byte("\xf7\x9c\x3e\x09\x67\x7c\x4b\xbd\xa4\x79\x3f\x34\x9c\xb7\x85\xe7")
	for _, test := range []struct {
		declared, avroType string
		value              any
		expected           string
	}{
		{"time", `{"type": "long", "logicalType": "time-micros"}`, 3_723_000_004, `"01:02:03.000004"`},
		{"time", `"long"`, 3_723_000_004, `"01:02:03.000004"`},
		{"fixed[2]", `{"type": "fixed", "name": "f", "size": 2}`, []byte{0, 255}, `"AP8="`},
		{"binary", `"bytes"`, []byte{0, 255}, `"AP8="`},
		{"uuid", `{"type": "fixed", "name": "u", "size": 16, "logicalType": "uuid"}`, uuidBytes, uuidText},
		{"uuid", `{"type": "fixed", "name": "u", "size": 16}`, uuidBytes, uuidText},
		{"uuid", `{"type": "string", "logicalType": "uuid"}`, strings.Trim(uuidText, `"`), uuidText},
		{"decimal(38,2)", fixedDecimal, largeDecimal, `"-123456789012345678901234567890123456.75"`},
		{"decimal(4,2)", `{"type": "fixed", "name": "d", "size": 2}`, []byte{0xfa, 0x74}, `"-14.2"`},
		{"date", `{"type": "int", "logicalType": "date"}`, -1, `"1969-12-31"`},
		{"timestamptz", `{"type": "long", "logicalType": "timestamp-micros"}`, -1, `"1969-12-31T23:59:59.999999Z"`},
		{"double", `"float"`, float32(0.1), "0.10000000149011612"},
		{"boolean", `"boolean"`, true, "true"},
		{"string", `"string"`, "", `""`},
	} {
		t.Run(test.declared, func(t *testing.T) {
			fixture := icebergFixture{
				fields: fmt.Sprintf(`%s, {"id": 2, "name": "x", "type": %q},
					{"id": 3, "name": "detail", "type": {"type": "struct", "fields": [{"id": 4, "name": "x", "type": %[2]q}]}}`, idField, test.declared),
				partitionTypes: map[int]string{2: test.avroType, 4: strings.Replace(test.avroType, `"name": "`, `"name": "member_`, 1)},
				entries: []fixtureEntry{
					{name: "a", parquet: encodeIDs(t, 1), partition: map[string]any{"p2": test.value, "p4": test.value}},
					{name: "b", parquet: encodeIDs(t, 2)},
				},
			}
			files := requireFiles(t, fixture.write(t, t.TempDir()))
			assertColumns(t, files, map[string]string{
				"x": test.expected + " null", "detail.x": test.expected + " null", "detail": `{"x":` + test.expected + "} null",
			})
			for _, name := range []string{"x", "detail.x"} {
				testkit.AssertEqual(t, formatLogStatistics(t, files[0], name), test.expected+" "+test.expected)
				testkit.AssertEqual(t, formatLogStatistics(t, files[1], name), "null")
			}
		})
	}
}

func TestInitialDefaults(t *testing.T) {
	const pointType = `{"type": "struct", "fields": [
		{"id": %d, "name": "x", "type": "int", "initial-default": 0}, {"id": %d, "name": "y", "type": "int", "initial-default": 5}]}`
	fixture := icebergFixture{
		fields: `{"id": 1, "name": "stored", "type": "long", "initial-default": 9},
			{"id": 2, "name": "point", "type": ` + fmt.Sprintf(pointType, 3, 4) + `},
			{"id": 5, "name": "origin", "initial-default": {}, "type": ` + fmt.Sprintf(pointType, 6, 7) + `},
			{"id": 8, "name": "absent", "type": ` + fmt.Sprintf(pointType, 9, 10) + `},
			{"id": 11, "name": "key", "type": "uuid", "initial-default": ` + uuidText + `},
			{"id": 12, "name": "clock", "type": "time", "initial-default": "22:31:08.123456"},
			{"id": 13, "name": "digest", "type": "fixed[2]", "initial-default": "00ff"},
			{"id": 14, "name": "sizes", "type": {"type": "list", "element": "int"}, "initial-default": [1, null]},
			{"id": 15, "name": "tags", "type": {"type": "map", "key": "string", "value": ` + fmt.Sprintf(pointType, 16, 17) + `},
				"initial-default": {"keys": ["a"], "values": [{"16": 1}]}},
			{"id": 18, "name": "later", "type": "long", "write-default": 9}`,
		entries: []fixtureEntry{{name: "a", parquet: encodeParquet(t, false, `[{"stored": 1, "point": {"x": 3}}, {}]`,
			newFieldWithID(1, "stored", int64Type), newFieldWithID(2, "point", arrow.StructOf(newFieldWithID(3, "x", int32Type))))}},
	}
	files := requireFiles(t, fixture.write(t, t.TempDir()))
	expected := map[string]string{"stored": "1 null", "point": `{"x":3,"y":5} null`, "point.y": "5 null"}
	for name, value := range map[string]string{
		"origin": `{"x":0,"y":5}`, "origin.y": "5", "absent": "null", "absent.y": "null", "key": uuidText, "clock": `"22:31:08.123456"`,
		"digest": `"AP8="`, "sizes": "[1,null]", "sizes.0": "1", "tags": `[{"key":"a","value":{"x":1,"y":5}}]`, "later": "null",
	} {
		expected[name] = value + " " + value
	}
	assertColumns(t, files, expected)
	testkit.AssertEqual(t, formatRowGroupStatistics(t, files[0], "clock"), expected["clock"])
	testkit.AssertEqual(t, formatRowGroupStatistics(t, files[0], "point.y"), "unknown")

	fixture.fields = `{"id": 1, "name": "day", "type": "date", "initial-default": "today"}`
	_, err := listFiles(t, fixture.write(t, t.TempDir()), nil, time.UTC)
	testkit.AssertErrorContains(t, err, `column "day"`, `initial-default "today"`)
}

func TestPositionDeletesApplyBySequenceNumber(t *testing.T) {
	encodeDeletes := func(rows string) string {
		rows = strings.ReplaceAll(rows, "$", fixtureLocation)
		return encodeParquet(t, false, rows, newField("file_path", stringType), newField("pos", int64Type))
	}
	fixture := icebergFixture{fields: idField, entries: []fixtureEntry{
		{name: "a", sequenceNumber: 1, parquet: encodeIDs(t, 0, 1, 2, 3)},
		{name: "b", sequenceNumber: 3, parquet: encodeIDs(t, 4, 5, 6)},
		{name: "earlier", content: positionDeleteContent, sequenceNumber: 2,
			parquet: encodeDeletes(`[{"file_path": "$/a", "pos": 0}, {"file_path": "$/a", "pos": 3}, {"file_path": "$/b", "pos": 0}]`)},
		{name: "later", content: positionDeleteContent, sequenceNumber: 3,
			parquet: encodeDeletes(`[{"file_path": "$/a", "pos": 3}, {"file_path": "$/b", "pos": 1}]`)},
	}}
	fixture.fields += `, {"id": 2, "name": "tier", "type": "int", "initial-default": 7}, {"id": 3, "name": "absent", "type": "uuid"}`
	assertColumns(t, requireFiles(t, fixture.write(t, t.TempDir())),
		map[string]string{"id": "1 2 4 6", "tier": "7 7 7 7", "absent": "null null null null"})
}

func TestEqualityDeletesAreRefused(t *testing.T) {
	fixture := icebergFixture{fields: idField, entries: []fixtureEntry{
		{name: "a", sequenceNumber: 1, parquet: encodeIDs(t, 0, 1)},
		{name: "deletes.parquet", content: 2, sequenceNumber: 2, parquet: encodeIDs(t, 1)},
	}}
	_, err := listFiles(t, fixture.write(t, t.TempDir()), nil, time.UTC)
	testkit.AssertErrorContains(t, err, "deletes.parquet has equality deletes", "compact the table")
}

func TestRelativeLocations(t *testing.T) {
	for _, test := range [][2]string{
		{"./lake/events", "./lake/events/"}, {"./lake/events", "lake/events/"}, {"lake/events/", "./lake/events/"},
		{"../events", "../events/"}, {".", "./"}, {"file:./events", "events/"}, {"file://./events", "file://./events/"},
	} {
		fixture := icebergFixture{fields: idField, location: test[0], pathPrefix: test[1], entries: []fixtureEntry{
			{name: "data/a", parquet: encodeIDs(t, 1)}, {name: "../external/b", parquet: encodeIDs(t, 2)},
		}}
		assertColumns(t, requireFiles(t, fixture.write(t, filepath.Join(t.TempDir(), "copy"))), map[string]string{"id": "1 2"})
	}
	table := icebergTable{icebergMetadata: &icebergMetadata{Location: "./lake/events"}, directory: "s3://bucket/copy"}
	testkit.AssertEqual(t, table.resolvePath("lake/external/b"), "s3://bucket/external/b")
}

func TestMetadataNamesNeedNoVersion(t *testing.T) {
	for _, name := range []string{"abc.metadata.json", "metadata.json", "abc.gz.metadata.json", "metadata.json.gz"} {
		directory := t.TempDir()
		fixture := icebergFixture{fields: idField, metadataName: name, entries: []fixtureEntry{{name: "a", parquet: encodeIDs(t, 1)}}}
		path := fixture.write(t, directory)
		if strings.Contains(name, ".gz") {
			var compressed bytes.Buffer
			writer := gzip.NewWriter(&compressed)
			_, _ = writer.Write([]byte(testkit.ReadFile(t, path)))
			testkit.RequireNoError(t, writer.Close())
			testkit.RequireNoError(t, os.WriteFile(path, compressed.Bytes(), 0o600))
		}
		assertColumns(t, requireFiles(t, path), map[string]string{"id": "1"})
		_, err := listFiles(t, directory, nil, time.UTC)
		testkit.AssertErrorContains(t, err, "the newest is", name)
		testkit.WriteFile(t, directory, "metadata/version-hint.text", name)
		testkit.WriteFile(t, directory, "metadata/v1.metadata.json", "{}")
		assertColumns(t, requireFiles(t, directory), map[string]string{"id": "1"})
	}
}

func TestDataNamedLikeMetadataIsNoTable(t *testing.T) {
	directory := t.TempDir()
	path := testkit.WriteFile(t, directory, "metadata/metadata.json", `{"score": 0.5, "model": {"format-version": 2}}`)
	for _, name := range []string{path, directory} {
		listing, err := storage.List(name)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, listing.ListPaths(), []string{path})
	}
}

func TestMissingCurrentSnapshotIsAnError(t *testing.T) {
	path := testkit.WriteFile(t, t.TempDir(), "metadata/v1.metadata.json", `{"format-version": 2, "current-snapshot-id": 7}`)
	_, err := listFiles(t, path, nil, time.UTC)
	testkit.AssertErrorContains(t, err, "current-snapshot-id is 7")
}
