package tableformat

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/thresher-sql/thresher/arrowio/parquetread"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/testkit"
)

var (
	int32Type  = arrow.PrimitiveTypes.Int32
	int64Type  = arrow.PrimitiveTypes.Int64
	stringType = arrow.BinaryTypes.String
	binaryType = arrow.BinaryTypes.Binary
)

func newField(name string, dataType arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: dataType, Nullable: true}
}

func newFieldWithID(id int, name string, dataType arrow.DataType) arrow.Field {
	field := newField(name, dataType)
	field.Metadata = arrow.NewMetadata([]string{"PARQUET:field_id"}, []string{strconv.Itoa(id)})
	return field
}

// encodeParquet converts a JSON array of rows. Timestamps in nanoseconds are stored as INT96 if usesInt96 is set.
func encodeParquet(t *testing.T, usesInt96 bool, rows string, fields ...arrow.Field) string {
	t.Helper()
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), []string{rows})
	testkit.RequireNoError(t, err)
	var content bytes.Buffer
	properties := pqarrow.NewArrowWriterProperties(pqarrow.WithDeprecatedInt96Timestamps(usesInt96))
	testkit.RequireNoError(t, pqarrow.WriteTable(table, &content, scan.BatchLength, nil, properties))
	return content.String()
}

func encodeJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value, json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true))
	testkit.RequireNoError(t, err)
	return string(text)
}

func listFiles(t *testing.T, name string, version *uint64, zone *time.Location) ([]*DataFile, error) {
	t.Helper()
	listing, err := storage.List(name)
	if err != nil {
		return nil, err
	} else if len(listing.Tables) != 1 {
		t.Fatalf("%s has %d tables, expected 1", name, len(listing.Tables))
	}
	return ListDataFiles(listing.Tables[0], version, zone)
}

func requireFiles(t *testing.T, name string) []*DataFile {
	t.Helper()
	files, err := listFiles(t, name, nil, time.UTC)
	testkit.RequireNoError(t, err)
	return files
}

func openParquet(t *testing.T, path string) scan.Reader {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	reader, err := parquetread.Open(bytes.NewReader(content), int64(len(content)))
	testkit.RequireNoError(t, err)
	return reader
}

func openDataFile(t *testing.T, file *DataFile) scan.Reader {
	t.Helper()
	reader, err := file.WrapReader(openParquet(t, file.Path))
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, reader.GetSchema().Fields(), file.Schema.ListFields())
	return reader
}

// resolvePath follows a name such as a.b.0, in which a number selects a list's element.
func resolvePath(t *testing.T, fields []arrow.Field, name string) scan.Path {
	t.Helper()
	parts := strings.Split(name, ".")
	index, err := scan.FindField(fields, scan.Column{Name: parts[0]})
	testkit.RequireNoError(t, err)
	path := scan.NewPath(fields, index, scan.TextRole)
	for _, part := range parts[1:] {
		step := scan.Step{Member: part}
		if element, err := strconv.Atoi(part); err == nil {
			step = scan.Step{Element: element, IsOptional: true}
		}
		if !path.AppendStep(step) {
			t.Fatalf("%s has no part %s", name, part)
		}
	}
	return path
}

func visitBlocks(reader scan.Reader, path scan.Path, visit func(*scan.Block) error) error {
	scratch := new(scan.Scratch)
	getNextTask := reader.Split([]scan.Path{path}, nil)
	for {
		task, err := getNextTask(scratch)
		if task == nil {
			return err
		} else if err := task(scratch, visit); err != nil {
			return err
		}
	}
}

// formatValues returns the JSON of each row.
func formatValues(t *testing.T, values arrow.Array) (texts []string) {
	t.Helper()
	values, err := scan.ToCanonical(values)
	testkit.RequireNoError(t, err)
	for row := range values.Len() {
		texts = append(texts, encodeJSON(t, values.GetOneForMarshal(row)))
	}
	return texts
}

// readValues returns the JSON of the live rows, and asserts that the arrays have the schema's type.
func readValues(t *testing.T, reader scan.Reader, name string) (texts []string, err error) {
	t.Helper()
	path := resolvePath(t, reader.GetSchema().Fields(), name)
	err = visitBlocks(reader, path, func(block *scan.Block) error {
		values, err := block.Read(0, block.Selection)
		if err == nil {
			values, err = scan.ToCanonical(values)
		}
		if err != nil {
			return err
		} else if _, isTable := reader.(*dataReader); isTable && !arrow.TypeEqual(values.DataType(), path.Leaf.Type) {
			t.Errorf("%s has an array of type %s, expected %s", name, values.DataType(), path.Leaf.Type)
		}
		texts = append(texts, formatValues(t, values)...)
		return nil
	})
	return texts, err
}

func requireValues(t *testing.T, files []*DataFile, name string) (texts []string) {
	t.Helper()
	for _, file := range files {
		values, err := readValues(t, openDataFile(t, file), name)
		testkit.RequireNoError(t, err)
		texts = slices.Concat(texts, values)
	}
	return texts
}

// assertColumns compares each named path with the JSON of its rows, separated by spaces.
func assertColumns(t *testing.T, files []*DataFile, expectedByName map[string]string) {
	t.Helper()
	for name, expected := range expectedByName {
		if actual := strings.Join(requireValues(t, files, name), " "); actual != expected {
			t.Errorf("%s is\n%s\nexpected\n%s", name, actual, expected)
		}
	}
}

func formatStatistics(t *testing.T, statistics scan.Statistics, dataType arrow.DataType) string {
	t.Helper()
	if statistics.IsAllNull {
		return "null"
	} else if statistics.Bounds == nil {
		return "unknown"
	}
	testkit.AssertEqual(t, statistics.Bounds.DataType().String(), dataType.String())
	return strings.Join(formatValues(t, statistics.Bounds), " ")
}

func formatLogStatistics(t *testing.T, file *DataFile, name string) string {
	t.Helper()
	path := resolvePath(t, file.Schema.ListFields(), name)
	return formatStatistics(t, file.GetStatistics(path), path.Leaf.Type)
}

func formatRowGroupStatistics(t *testing.T, file *DataFile, name string) (text string) {
	t.Helper()
	path := resolvePath(t, file.Schema.ListFields(), name)
	getNextTask := openDataFile(t, file).Split([]scan.Path{path}, func(getStatistics func(int) scan.Statistics) bool {
		text = formatStatistics(t, getStatistics(0), path.Leaf.Type)
		return false
	})
	_, err := getNextTask(new(scan.Scratch))
	testkit.RequireNoError(t, err)
	return text
}
