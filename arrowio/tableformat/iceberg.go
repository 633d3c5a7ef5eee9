package tableformat

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/storage"
)

// The values of a manifest entry's status and content, in Iceberg's table specification.
const (
	deletedStatus         = 2
	dataContent           = 0
	positionDeleteContent = 1
)

type icebergTable struct {
	*icebergMetadata
	// directory is where the table is now, or empty if its metadata file is kept elsewhere.
	directory string
}

// manifestEntry is a live data file or delete file.
type manifestEntry struct {
	avroRecord
	specID, sequenceNumber int64
}

func listIcebergFiles(location storage.Table, snapshotID *uint64) (_ []*DataFile, err error) {
	path := location.MetadataFile
	if path == "" {
		if path, err = findMetadataFile(location.Directory); err != nil {
			return nil, err
		}
	}
	var t icebergTable
	if t.icebergMetadata, err = readIcebergMetadata(path); err != nil {
		return nil, err
	}
	if storage.GetParent(path) == storage.JoinName(location.Directory, storage.IcebergMetadataDirectory) {
		t.directory = location.Directory
	}
	snapshot, err := t.findSnapshot(snapshotID)
	if err != nil {
		return nil, err
	}
	schema, err := t.parseSchema(snapshot)
	if err != nil {
		return nil, err
	}
	entries, err := t.listEntries(snapshot)
	if err != nil {
		return nil, err
	}
	return t.listFiles(entries, schema, time.UnixMilli(snapshot.Timestamp))
}

// resolvePath follows a table that was copied or moved, whose files still name its first location.
// A relative location, like the paths under it, is relative to the writer's working directory, which is unknown.
func (t *icebergTable) resolvePath(path string) string {
	path = normalizeURL(path)
	location := normalizeURL(t.Location)
	if t.directory == "" {
		return path
	} else if isRelative(path) && isRelative(location) {
		if relative, err := filepath.Rel(location, path); err == nil {
			return joinRelative(t.directory, relative)
		}
	} else if relative, isInside := strings.CutPrefix(path, strings.TrimRight(location, "/")+"/"); isInside {
		return storage.JoinName(t.directory, relative)
	}
	return path
}

func isRelative(path string) bool { return !filepath.IsAbs(path) && !strings.Contains(path, "://") }

// joinRelative also resolves the leading ".." elements of a clean path, which an object store does not.
func joinRelative(directory, relative string) string {
	if rest, isOutside := strings.CutPrefix(relative, "../"); isOutside {
		return joinRelative(storage.GetParent(directory), rest)
	}
	return storage.JoinName(directory, relative)
}

func (t *icebergTable) listEntries(snapshot icebergSnapshot) (_ []manifestEntry, err error) {
	var manifests []avroRecord
	for _, path := range snapshot.Manifests {
		manifests = append(manifests, avroRecord{"manifest_path": path})
	}
	if snapshot.ManifestList != "" {
		if manifests, _, err = readAvro(t.resolvePath(snapshot.ManifestList)); err != nil {
			return nil, err
		}
	}
	entries, err := mapInParallel(manifests, t.readManifest)
	return slices.Concat(entries...), err
}

func (t *icebergTable) readManifest(manifest avroRecord) (entries []manifestEntry, err error) {
	records, metadata, err := readAvro(t.resolvePath(manifest.getText("manifest_path")))
	specID, _ := strconv.ParseInt(string(metadata["partition-spec-id"]), 10, 64)
	for _, record := range records {
		if record.getInteger("status", 0) != deletedStatus {
			entries = append(entries, manifestEntry{
				avroRecord:     record.getRecord("data_file"),
				specID:         manifest.getInteger("partition_spec_id", specID),
				sequenceNumber: record.getInteger("sequence_number", manifest.getInteger("sequence_number", 0)),
			})
		}
	}
	return entries, err
}

func (t *icebergTable) listFiles(entries []manifestEntry, schema *Schema, commitTime time.Time) (files []*DataFile, err error) {
	var dataEntries, deleteEntries []manifestEntry
	for _, entry := range entries {
		switch content := entry.getInteger("content", dataContent); {
		case content > positionDeleteContent:
			return nil, fmt.Errorf("%s has equality deletes, which are not supported: compact the table, "+
				"or export it to Parquet with Iceberg's own library", entry.getText("file_path"))
		case !strings.EqualFold(entry.getText("file_format"), "parquet"):
			return nil, fmt.Errorf("the file format %s %s", entry.getText("file_format"), icebergAdvice)
		case content == dataContent:
			dataEntries = append(dataEntries, entry)
		default:
			deleteEntries = append(deleteEntries, entry)
		}
	}
	deleteFiles, err := mapInParallel(deleteEntries, t.readPositionDeletes)
	if err != nil {
		return nil, err
	}
	deletesByPath := map[string][]int{}
	for index, rowsByPath := range deleteFiles {
		for path := range rowsByPath {
			deletesByPath[path] = append(deletesByPath[path], index)
		}
	}
	for _, entry := range dataEntries {
		path := entry.getText("file_path")
		deleted := roaring64.New()
		for _, index := range deletesByPath[path] {
			if deleteEntries[index].sequenceNumber >= entry.sequenceNumber {
				deleted.Or(deleteFiles[index][path])
			}
		}
		files = append(files, &DataFile{
			File:            describeFile(t.resolvePath(path), entry.getInteger("file_size_in_bytes", 0), commitTime),
			Schema:          schema,
			partitionValues: t.getIdentityValues(entry, schema),
			getBounds:       entry.decodeBounds,
			readDeletions:   func() (*roaring64.Bitmap, error) { return deleted, nil },
		})
	}
	slices.SortFunc(files, func(a, b *DataFile) int { return cmp.Compare(a.Path, b.Path) })
	return files, nil
}

// getIdentityValues returns the partition values that are values of a column or a member, which a migrated file may lack.
func (t *icebergTable) getIdentityValues(entry manifestEntry, schema *Schema) map[*column]literal {
	values := map[*column]literal{}
	for _, spec := range t.PartitionSpecs {
		for _, field := range spec.Fields {
			if spec.ID != entry.specID || field.Transform != "identity" {
				continue
			}
			source := findColumnByID(schema.columns, field.SourceID)
			value, exists := entry.getRecord("partition")[escapeAvroName(field.Name)]
			if exists && source != nil {
				values[source] = convertAvroValue(source.dataType, value)
			}
		}
	}
	return values
}

// escapeAvroName returns the name that writers give a partition field in a manifest.
func escapeAvroName(name string) (escaped string) {
	for index, character := range name {
		switch {
		case unicode.IsDigit(character) && index == 0:
			escaped += "_" + string(character)
		case unicode.IsLetter(character) || unicode.IsDigit(character) || character == '_':
			escaped += string(character)
		default:
			escaped += fmt.Sprintf("_x%X", character)
		}
	}
	return escaped
}

// readPositionDeletes returns the deleted row indexes of each data file.
func (t *icebergTable) readPositionDeletes(entry manifestEntry) (map[string]*roaring64.Bitmap, error) {
	path := t.resolvePath(entry.getText("file_path"))
	content, err := readPath(path)
	if err != nil {
		return nil, err
	}
	rowsByPath := map[string]*roaring64.Bitmap{}
	isSelected := func(name string) bool { return name == "file_path" || name == "pos" }
	err = visitParquetRecords(content, isSelected, func(record arrow.RecordBatch) error {
		paths := record.Column(record.Schema().FieldIndices("file_path")[0])
		for row, position := range record.Column(record.Schema().FieldIndices("pos")[0]).(*array.Int64).Values() {
			if rowsByPath[paths.ValueStr(row)] == nil {
				rowsByPath[strings.Clone(paths.ValueStr(row))] = roaring64.New()
			}
			rowsByPath[paths.ValueStr(row)].Add(uint64(position))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", path, err)
	}
	return rowsByPath, nil
}
