package conformance

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// The formats are file extensions, but for a Delta table and a directory with a file in each format.
var (
	typedFormats     = []string{"parquet", "arrow", "arrows", "delta"}
	delimitedFormats = []string{"csv", "tsv", "csv.gz"}
	allFormats       = slices.Concat(typedFormats, delimitedFormats, []string{"json", "jsonl", "jsonl.gz", "mixed"})
)

// writeDataset writes a file or a directory in the format of its extension, and in the dialect that o describes.
func writeDataset(t *testing.T, path string, d dataset, o options) {
	switch filepath.Ext(path) {
	case ".delta":
		writeDeltaTable(t, path, d, o)
	case ".mixed":
		writeMixedFiles(t, path, d)
	default:
		testkit.WriteFile(t, ".", path, string(encodeFile(t, path, d, o)))
	}
}

func encodeFile(t *testing.T, path string, d dataset, o options) []byte {
	var content bytes.Buffer
	switch filepath.Ext(path) {
	case ".gz":
		writer := gzip.NewWriter(&content)
		_, err := writer.Write(encodeFile(t, strings.TrimSuffix(path, ".gz"), d, o))
		testkit.RequireNoError(t, cmp.Or(err, writer.Close()))
	case ".csv":
		content.WriteString(encodeDelimited(d, cmp.Or(o["delimiter"], ","), o))
	case ".tsv":
		content.WriteString(encodeDelimited(d, cmp.Or(o["delimiter"], "tab"), o))
	case ".json":
		content.WriteString("[" + strings.Join(encodeObjects(t, d), ",\n") + "]")
	case ".jsonl":
		content.WriteString(strings.Join(encodeObjects(t, d), "\n"))
	case ".parquet":
		writer, err := pqarrow.NewFileWriter(buildSchema(d), &content, nil, pqarrow.DefaultWriterProps())
		testkit.RequireNoError(t, err)
		writeBatches(t, writer, d)
	case ".arrow":
		writer, err := ipc.NewFileWriter(&content, ipc.WithSchema(buildSchema(d)))
		testkit.RequireNoError(t, err)
		writeBatches(t, writer, d)
	case ".arrows":
		writeBatches(t, ipc.NewWriter(&content, ipc.WithSchema(buildSchema(d))), d)
	default:
		t.Fatalf("no encoder for %s", path)
	}
	return content.Bytes()
}

var arrowTypes = map[string]arrow.DataType{
	"long":          arrow.PrimitiveTypes.Int64,
	"float":         arrow.PrimitiveTypes.Float32,
	"double":        arrow.PrimitiveTypes.Float64,
	"string":        arrow.BinaryTypes.String,
	"date":          arrow.FixedWidthTypes.Date32,
	"timestamp_ntz": &arrow.TimestampType{Unit: arrow.Microsecond},
	"array":         arrow.ListOf(arrow.PrimitiveTypes.Float64),
}

func buildSchema(d dataset) *arrow.Schema {
	var fields []arrow.Field
	for _, c := range d.columns {
		fields = append(fields, arrow.Field{Name: c.name, Type: arrowTypes[c.dataType], Nullable: true})
	}
	return arrow.NewSchema(fields, nil)
}

func buildRecord(t *testing.T, d dataset) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, buildSchema(d))
	for index, c := range d.columns {
		for _, r := range d.rows {
			if r[c.name] == nil {
				builder.Field(index).AppendNull()
			} else {
				testkit.RequireNoError(t, builder.Field(index).AppendValueFromString(formatValue(r[c.name])))
			}
		}
	}
	return builder.NewRecordBatch()
}

type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func writeBatches(t *testing.T, writer batchWriter, d dataset) {
	for rows := range slices.Chunk(d.rows, 97) {
		testkit.RequireNoError(t, writer.Write(buildRecord(t, dataset{d.columns, rows})))
	}
	testkit.RequireNoError(t, writer.Close())
}

func formatValue(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []any:
		return strings.ReplaceAll(fmt.Sprint(value), " ", ", ")
	}
	return fmt.Sprint(value)
}

func encodeObjects(t *testing.T, d dataset) (objects []string) {
	for _, r := range d.rows {
		object := row{}
		for _, c := range d.columns {
			object[c.name] = r[c.name]
			if number, isNumber := r[c.name].(float64); isNumber && math.IsNaN(number) {
				object[c.name] = "NaN"
			}
		}
		objects = append(objects, encodeJSON(t, object))
	}
	return objects
}

func encodeJSON(t *testing.T, value any) string {
	encoded, err := json.Marshal(value)
	testkit.RequireNoError(t, err)
	return string(encoded)
}

func encodeDelimited(d dataset, delimiter string, o options) string {
	delimiter = cmp.Or(map[string]string{"tab": "\t", "space": " "}[delimiter], delimiter)
	var lines []string
	if o["header"] != "no" {
		var names []string
		for _, c := range d.columns {
			names = append(names, c.name)
		}
		lines = append(lines, strings.Join(names, delimiter))
	}
	for _, r := range d.rows {
		var cells []string
		for _, c := range d.columns {
			cell := formatCell(r, c, o)
			// Adjacent spaces are one delimiter, so an empty cell needs quotes there.
			if o["quote"] != "none" && (strings.ContainsAny(cell, delimiter+`"`) || cell == "" && delimiter == " ") {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			cells = append(cells, cell)
		}
		lines = append(lines, strings.Join(cells, delimiter))
	}
	return strings.Join(lines, "\n") + "\n"
}

func formatCell(r row, c column, o options) string {
	cell := formatValue(r[c.name])
	switch {
	case c.dataType == "date" && o["date_order"] == "dmy":
		return cell[8:] + "/" + cell[5:7] + "/" + cell[:4]
	case c.dataType == "date" && o["date_order"] == "mdy":
		return cell[5:7] + "/" + cell[8:] + "/" + cell[:4]
	case (c.dataType == "double" || c.dataType == "float") && o["decimal"] == ",":
		return strings.ReplaceAll(cell, ".", ",")
	}
	return cell
}

// writeMixedFiles splits the rows among files that differ in format and in column order.
func writeMixedFiles(t *testing.T, directory string, d dataset) {
	formats := []string{"arrow", "csv", "parquet", "jsonl.gz", "tsv", "arrows", "json"}
	for index, format := range formats {
		part := d.sliceRows(len(d.rows)*index/len(formats), len(d.rows)*(index+1)/len(formats))
		part.columns = slices.Concat(d.columns[index:], d.columns[:index])
		writeDataset(t, fmt.Sprintf("%s/part%d.%s", directory, index, format), part, nil)
	}
}

// writeDeltaTable writes a table whose version 1 has the rows of d. With table_version, a later version has others.
func writeDeltaTable(t *testing.T, directory string, d dataset, o options) {
	type object = map[string]any
	addFile := func(name string, part dataset) object {
		content := encodeFile(t, name, part, nil)
		testkit.WriteFile(t, directory, name, string(content))
		return object{"add": object{"path": name, "size": len(content), "partitionValues": object{}, "modificationTime": 0, "dataChange": true}}
	}
	removeFile := func(name string) object { return object{"remove": object{"path": name, "dataChange": true}} }
	var fields []object
	for _, c := range d.columns {
		field := object{"name": c.name, "type": c.dataType, "nullable": true, "metadata": object{}}
		if c.dataType == "array" {
			field["type"] = object{"type": "array", "elementType": "double", "containsNull": true}
		}
		fields = append(fields, field)
	}
	features := []string{"timestampNtz"}
	protocol := object{"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}
	metadata := object{
		"id":               "conformance",
		"format":           object{"provider": "parquet"},
		"schemaString":     encodeJSON(t, object{"type": "struct", "fields": fields}),
		"partitionColumns": []string{},
	}
	commits := [][]object{
		{{"protocol": protocol}, {"metaData": metadata}, addFile("a.parquet", d.sliceRows(0, 60)), addFile("b.parquet", d.sliceRows(0, 30))},
		{removeFile("b.parquet"), addFile("c.parquet", d.sliceRows(60, len(d.rows)))},
	}
	if o.has("table_version") {
		commits = append(commits, []object{removeFile("a.parquet")})
	}
	for version, actions := range commits {
		var lines strings.Builder
		for _, action := range actions {
			lines.WriteString(encodeJSON(t, action) + "\n")
		}
		testkit.WriteFile(t, directory, fmt.Sprintf("_delta_log/%020d.json", version), lines.String())
	}
}
