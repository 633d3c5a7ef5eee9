package tableformat

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// icebergMetadata is a metadata file. Version 1 may have one schema and one partition spec in place of the lists.
type icebergMetadata struct {
	FormatVersion     int `json:"format-version"`
	Location          string
	Schema            *jsonType
	Schemas           []*jsonType
	CurrentSchemaID   int              `json:"current-schema-id"`
	PartitionSpec     []partitionField `json:"partition-spec"`
	PartitionSpecs    []partitionSpec  `json:"partition-specs"`
	CurrentSnapshotID int64            `json:"current-snapshot-id"`
	Snapshots         []icebergSnapshot
	Properties        map[string]string
}

type partitionSpec struct {
	ID     int64 `json:"spec-id"`
	Fields []partitionField
}

type partitionField struct {
	Name, Transform string
	SourceID        int `json:"source-id"`
}

type icebergSnapshot struct {
	ID           int64  `json:"snapshot-id"`
	Timestamp    int64  `json:"timestamp-ms"`
	SchemaID     *int   `json:"schema-id"`
	ManifestList string `json:"manifest-list"`
	Manifests    []string
}

// findMetadataFile follows version-hint.text. Otherwise only a catalog knows which file was committed.
func findMetadataFile(directory string) (string, error) {
	directory = storage.JoinName(directory, storage.IcebergMetadataDirectory)
	files, err := storage.ListDirectory(directory)
	if err != nil {
		return "", err
	}
	hintIndex := slices.IndexFunc(files, func(file storage.File) bool { return file.Info.Name() == "version-hint.text" })
	var hint []byte
	if hintIndex >= 0 {
		if hint, err = files[hintIndex].ReadAll(); err != nil {
			return "", err
		}
	}
	files = slices.DeleteFunc(files, func(file storage.File) bool { return !storage.HasIcebergMetadataName(file.Path) })
	slices.SortFunc(files, func(a, b storage.File) int {
		return cmp.Or(cmp.Compare(parseMetadataVersion(a), parseMetadataVersion(b)), a.Info.ModTime().Compare(b.Info.ModTime()))
	})
	name := strings.TrimSpace(string(hint))
	index := slices.IndexFunc(files, func(file storage.File) bool {
		stem, _, _ := strings.Cut(file.Info.Name(), ".metadata.json")
		stem = strings.TrimSuffix(stem, ".gz")
		return stem == "v"+name || stem == name || file.Info.Name() == name
	})
	if index < 0 {
		return "", fmt.Errorf("no version-hint.text selects the current metadata file: name the one that your catalog has; the newest is %s",
			files[len(files)-1].Path)
	}
	// The hint is written after the commit, so a later vN file is committed too.
	isNumbered := regexp.MustCompile(`^v\d+\.`).MatchString
	for position, later := range files {
		areNumbered := isNumbered(later.Info.Name()) && isNumbered(files[index].Info.Name())
		if areNumbered && parseMetadataVersion(later) == parseMetadataVersion(files[index])+1 {
			index = position
		}
	}
	return files[index].Path, nil
}

func parseMetadataVersion(file storage.File) (version int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(file.Info.Name(), "v"), "%d", &version) // a name without a version has 0
	return version
}

func readIcebergMetadata(path string) (*icebergMetadata, error) {
	content, err := readPath(path)
	if err != nil {
		return nil, err
	}
	text, err := storage.DecompressMetadata(bytes.NewReader(content))
	metadata := new(icebergMetadata)
	if err == nil {
		err = decodeNextJSON(jsontext.NewDecoder(text, jsonOptions), metadata)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", path, err)
	} else if metadata.FormatVersion != 1 && metadata.FormatVersion != 2 {
		return nil, fmt.Errorf("format version %d %s", metadata.FormatVersion, icebergAdvice)
	}
	if metadata.PartitionSpecs == nil {
		metadata.PartitionSpecs = []partitionSpec{{Fields: metadata.PartitionSpec}}
	}
	return metadata, nil
}

const icebergAdvice = "is not supported: export the table to Parquet with Iceberg's own library"

// findSnapshot returns the zero snapshot for a table that has never had rows.
func (m *icebergMetadata) findSnapshot(id *uint64) (icebergSnapshot, error) {
	var ids []string
	for _, snapshot := range slices.Backward(m.Snapshots) {
		if id == nil && snapshot.ID == m.CurrentSnapshotID {
			snapshot.SchemaID = nil // the current schema may be newer
			return snapshot, nil
		} else if id != nil && uint64(snapshot.ID) == *id {
			return snapshot, nil
		}
		ids = append(ids, fmt.Sprint(snapshot.ID))
	}
	if id != nil {
		return icebergSnapshot{}, fmt.Errorf("table_version is %d, but the snapshot ids are, from the newest, %s", *id, suggest.FormatList(ids))
	} else if m.CurrentSnapshotID > 0 {
		return icebergSnapshot{}, fmt.Errorf("current-snapshot-id is %d, but the metadata file lacks that snapshot: name another metadata file",
			m.CurrentSnapshotID)
	}
	return icebergSnapshot{}, nil
}

// nameMapping has the names of a field in files that lack field ids.
type nameMapping struct {
	ID     int `json:"field-id"`
	Names  []string
	Fields []nameMapping
}

func (m *icebergMetadata) parseSchema(snapshot icebergSnapshot) (*Schema, error) {
	root := m.Schema
	for _, schema := range m.Schemas {
		if schema.SchemaID == *cmp.Or(snapshot.SchemaID, &m.CurrentSchemaID) {
			root = schema
		}
	}
	var mappings []nameMapping
	if decodeJSON([]byte(cmp.Or(m.Properties["schema.name-mapping.default"], "[]")), &mappings) != nil || root == nil {
		return nil, errors.New("the metadata file lacks a valid schema or name mapping: name another metadata file")
	}
	names := map[int][]string{}
	for index := 0; index < len(mappings); index++ {
		names[mappings[index].ID] = mappings[index].Names
		mappings = append(mappings, mappings[index].Fields...)
	}
	parser := schemaParser{timestampType: localTimeType, listPhysicalNames: func(field jsonField) []string {
		if field.ID == nil {
			return nil
		}
		return names[*field.ID]
	}}
	columns, err := parser.parseFields(root.Fields)
	return &Schema{columns: columns, usesIDs: true}, err
}
