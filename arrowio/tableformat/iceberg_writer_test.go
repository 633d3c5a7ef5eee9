package tableformat

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// icebergFixture describes a table of one snapshot and one manifest, with only the metadata that a reader needs.
type icebergFixture struct {
	// fields is the JSON of the schema's fields.
	fields string
	// location starts the table's location, and pathPrefix the paths of its files.
	location, pathPrefix string
	metadataName         string
	// partitionTypes has the Avro type of the identity partition of each field id. Its name is p and the id.
	partitionTypes map[int]string
	entries        []fixtureEntry
}

type fixtureEntry struct {
	// name is relative to the table's directory.
	name, parquet           string
	content, sequenceNumber int
	partition               map[string]any
}

const fixtureLocation = "/warehouse/events"

func encodeAvro(t *testing.T, schemaText string, records ...map[string]any) string {
	t.Helper()
	schema, err := avro.Parse(schemaText)
	testkit.RequireNoError(t, err)
	var content bytes.Buffer
	writer, err := ocf.NewWriter(&content, schema)
	testkit.RequireNoError(t, err)
	for _, record := range records {
		testkit.RequireNoError(t, writer.Encode(record))
	}
	testkit.RequireNoError(t, writer.Close())
	return content.String()
}

// write returns the path of the metadata file.
func (f icebergFixture) write(t *testing.T, directory string) string {
	t.Helper()
	prefix := cmp.Or(f.pathPrefix, fixtureLocation+"/")
	var specFields, partitionFields []string
	for id, avroType := range f.partitionTypes {
		specFields = append(specFields, fmt.Sprintf(`{"name": "p%d", "transform": "identity", "source-id": %[1]d}`, id))
		partitionFields = append(partitionFields, fmt.Sprintf(`{"name": "p%d", "type": ["null", %s], "default": null}`, id, avroType))
	}
	var records []map[string]any
	for _, entry := range f.entries {
		testkit.WriteFile(t, directory, entry.name, entry.parquet)
		partition := entry.partition
		if partition == nil {
			partition = map[string]any{}
		}
		records = append(records, map[string]any{"status": 1, "sequence_number": entry.sequenceNumber, "data_file": map[string]any{
			"content": entry.content, "file_path": prefix + entry.name, "file_format": "PARQUET", "partition": partition,
		}})
	}
	testkit.WriteFile(t, directory, "metadata/manifest.avro", encodeAvro(t, `{"type": "record", "name": "manifest_entry", "fields": [
		{"name": "status", "type": "int"}, {"name": "sequence_number", "type": ["null", "long"]},
		{"name": "data_file", "type": {"type": "record", "name": "r2", "fields": [
			{"name": "content", "type": "int"}, {"name": "file_path", "type": "string"}, {"name": "file_format", "type": "string"},
			{"name": "partition", "type": {"type": "record", "name": "r102", "fields": [`+strings.Join(partitionFields, ",")+`]}}]}}]}`,
		records...))
	testkit.WriteFile(t, directory, "metadata/list.avro", encodeAvro(t,
		`{"type": "record", "name": "manifest_file", "fields": [{"name": "manifest_path", "type": "string"}]}`,
		map[string]any{"manifest_path": prefix + "metadata/manifest.avro"}))
	return testkit.WriteFile(t, directory, "metadata/"+cmp.Or(f.metadataName, "v1.metadata.json"), fmt.Sprintf(`{
		"location": %q, "schemas": [{"type": "struct", "fields": [%s]}], "partition-specs": [{"fields": [%s]}],
		"current-snapshot-id": 1, "snapshots": [{"snapshot-id": 1, "manifest-list": %q}], "format-version": 2}`,
		cmp.Or(f.location, fixtureLocation), f.fields, strings.Join(specFields, ","), prefix+"metadata/list.avro"))
}
