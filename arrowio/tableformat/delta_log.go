package tableformat

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/storage"
)

// deltaAction is a line of a commit or a row of a checkpoint, as Delta's PROTOCOL.md defines them.
type deltaAction struct {
	Add, Remove, Sidecar *fileAction
	MetaData             *struct {
		SchemaString     string
		PartitionColumns []string
		Configuration    stringMap
	}
	Protocol *struct {
		MinReaderVersion int
		ReaderFeatures   []string
	}
}

type fileAction struct {
	Path            string
	Size            int64
	PartitionValues stringMap
	Stats           string
	DeletionVector  deletionVector
}

// stringMap is an object in a commit, and a list of pairs in a checkpoint.
type stringMap map[string]string

func (m *stringMap) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return decodeJSON(data, (*map[string]string)(m))
	}
	var pairs []struct{ Key, Value string }
	err := decodeJSON(data, &pairs)
	*m = stringMap{}
	for _, pair := range pairs {
		(*m)[pair.Key] = pair.Value
	}
	return err
}

// listLogFiles returns the files of the newest complete checkpoint up to a version, and then the later commits.
func listLogFiles(logDirectory string, version *uint64) ([]storage.File, error) {
	// Read after the listing, it could name a checkpoint of a concurrent commit.
	checkpointVersion, err := readLastCheckpointVersion(logDirectory)
	if err != nil {
		return nil, err
	}
	files, err := storage.ListDirectory(logDirectory)
	if err != nil {
		return nil, err
	}
	pattern := regexp.MustCompile(`^(\d{20})\.(?:json|(checkpoint)(?:\.\d{10}\.(\d{10})|\.[0-9a-fA-F-]{36})?\.(?:parquet|json))$`)
	var selected []storage.File
	parts := map[string][]storage.File{}
	var nextVersion, versionCount uint64 // the first that selected lacks, and the newest plus 1
	for _, file := range files {         // a version's checkpoints sort before its commit
		match := pattern.FindStringSubmatch(file.Info.Name())
		if match == nil {
			continue
		}
		fileVersion, _ := strconv.ParseUint(match[1], 10, 64)
		versionCount = fileVersion + 1
		switch {
		case version != nil && fileVersion > *version:
		case match[2] == "" && fileVersion == nextVersion:
			selected = append(selected, file)
			nextVersion++
		case match[2] != "" && file.Info.Size() > 0:
			checkpoint := []storage.File{file}
			partCount, _ := strconv.Atoi(match[3])
			if key := match[1] + match[3]; partCount > 0 {
				parts[key] = append(parts[key], file)
				checkpoint = parts[key]
			}
			if len(checkpoint) >= partCount {
				selected = checkpoint
				nextVersion = fileVersion + 1
			}
		}
	}
	switch {
	case versionCount == 0:
		return nil, fmt.Errorf("%s has no commit: restore the log from a complete copy of the table", logDirectory)
	case checkpointVersion >= versionCount && (version == nil || *version >= versionCount):
		return nil, fmt.Errorf("_last_checkpoint names version %d, but %s ends at version %d: "+
			"restore the later log files, or select an earlier version with table_version", checkpointVersion, logDirectory, versionCount-1)
	case version != nil && *version >= versionCount:
		return nil, fmt.Errorf("table_version is %d, but the newest version is %d", *version, versionCount-1)
	case version != nil && nextVersion <= *version || version == nil && nextVersion < versionCount:
		return nil, fmt.Errorf("%s lacks the commit of version %d, and has no checkpoint that replaces it: select another table_version",
			logDirectory, nextVersion)
	}
	return selected, nil
}

// readLastCheckpointVersion returns 0 if the log has no valid _last_checkpoint. Writers replace it without atomicity.
func readLastCheckpointVersion(logDirectory string) (uint64, error) {
	content, err := readPath(storage.JoinName(logDirectory, "_last_checkpoint"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrChanged) {
		return 0, err
	}
	var checkpoint struct{ Version uint64 }
	_ = decodeJSON(content, &checkpoint)
	return checkpoint.Version, nil
}

// readActions returns the actions of a commit, a checkpoint or a sidecar. Those of a checkpoint include its sidecars'.
func readActions(path string, content []byte) (actions []deltaAction, err error) {
	switch {
	case len(bytes.TrimSpace(content)) == 0: // a writer may have lost the actions
		return nil, fmt.Errorf("the log file %s is empty: restore it, or select an earlier version with table_version", path)
	case strings.HasSuffix(path, ".json"):
		actions, err = decodeJSONActions(content)
	default:
		err = visitParquetRecords(content, isActionColumn, func(record arrow.RecordBatch) error { return appendActions(&actions, record) })
	}
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", path, err)
	}
	var sidecars []string
	for _, action := range actions {
		if action.Sidecar != nil {
			sidecars = append(sidecars, resolveDeltaPath(storage.JoinName(storage.GetParent(path), "_sidecars"), action.Sidecar.Path))
		}
	}
	parts, err := mapInParallel(sidecars, func(sidecar string) ([]deltaAction, error) {
		content, err := readPath(sidecar)
		if err != nil {
			return nil, err
		}
		return readActions(sidecar, content)
	})
	return slices.Concat(append(parts, actions)...), err
}

func decodeJSONActions(content []byte) (actions []deltaAction, err error) {
	for decoder := jsontext.NewDecoder(bytes.NewReader(content), jsonOptions); ; {
		var action deltaAction
		if err := decodeNextJSON(decoder, &action); errors.Is(err, io.EOF) {
			return actions, nil
		} else if err != nil {
			return nil, err
		}
		actions = append(actions, action)
	}
}

func isActionColumn(path string) bool {
	action, rest, _ := strings.Cut(path, ".")
	member, _, _ := strings.Cut(rest, ".")
	isFileMember := slices.Contains([]string{"path", "size", "partitionValues", "stats", "deletionVector"}, member)
	return action == "metaData" || action == "protocol" || isFileMember && (action == "add" || action == "sidecar")
}

// appendActions converts rows through JSON, so that commits and checkpoints share one definition.
func appendActions(actions *[]deltaAction, record arrow.RecordBatch) error {
	for index, column := range record.Columns() {
		for row := range column.Len() {
			if column.IsNull(row) {
				continue
			}
			var action deltaAction
			text, err := json.Marshal(map[string]any{record.ColumnName(index): column.GetOneForMarshal(row)}, jsonOptions)
			if err = cmp.Or(err, decodeJSON(text, &action)); err != nil {
				return err
			}
			*actions = append(*actions, action)
		}
	}
	return nil
}
