package tableformat

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/cell"
)

// deltaFeatures are the reader features that are implemented, or that cannot change the live rows.
var deltaFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint",
	"vacuumProtocolCheck", "typeWidening", "variantType", "variantShredding",
}

// deltaSnapshot is the result of replaying a log.
type deltaSnapshot struct {
	deltaAction // the latest metadata and protocol
	directory   string
	files       map[string]*fileAction // by resolved path
}

func listDeltaFiles(directory string, version *uint64, zone *time.Location) ([]*DataFile, error) {
	logFiles, err := listLogFiles(storage.JoinName(directory, storage.DeltaLogDirectory), version)
	if err != nil {
		return nil, err
	}
	commits, err := mapInParallel(logFiles, func(file storage.File) ([]deltaAction, error) {
		content, err := file.ReadAll()
		if err != nil {
			return nil, err
		}
		return readActions(file.Path, content)
	})
	if err != nil {
		return nil, err
	}
	snapshot := &deltaSnapshot{directory: directory, files: map[string]*fileAction{}}
	for _, actions := range commits {
		snapshot.applyCommit(actions)
	}
	if err := snapshot.checkProtocol(); err != nil {
		return nil, err
	}
	return snapshot.listFiles(logFiles[len(logFiles)-1].Info.ModTime(), zone)
}

// resolveDeltaPath converts a URI in the log, which may be relative to a directory.
func resolveDeltaPath(directory, uri string) string {
	path, err := url.PathUnescape(uri)
	if err != nil {
		path = uri
	}
	if path = normalizeURL(path); strings.HasPrefix(path, "/") || strings.Contains(uri, "://") {
		return path
	}
	return storage.JoinName(directory, path)
}

// applyCommit relies on a file being identified by its path and its deletion vector, as a commit's actions have no order.
func (s *deltaSnapshot) applyCommit(actions []deltaAction) {
	for _, action := range actions {
		s.MetaData = cmp.Or(action.MetaData, s.MetaData)
		s.Protocol = cmp.Or(action.Protocol, s.Protocol)
		if action.Remove != nil {
			path := resolveDeltaPath(s.directory, action.Remove.Path)
			if live := s.files[path]; live != nil && live.DeletionVector.vectorID == action.Remove.DeletionVector.vectorID {
				delete(s.files, path)
			}
		}
	}
	for _, action := range actions {
		if action.Add != nil {
			s.files[resolveDeltaPath(s.directory, action.Add.Path)] = action.Add
		}
	}
}

func (s *deltaSnapshot) checkProtocol() error {
	const maxReaderVersion, advice = 3, "is not supported: export the table to Parquet with Delta's own library"
	if s.MetaData == nil || s.Protocol == nil {
		return errors.New("the log lacks a metaData or a protocol action: restore it from a complete copy of the table")
	} else if s.Protocol.MinReaderVersion > maxReaderVersion {
		return fmt.Errorf("reader version %d %s", s.Protocol.MinReaderVersion, advice)
	}
	for _, feature := range s.Protocol.ReaderFeatures {
		if !slices.Contains(deltaFeatures, strings.TrimSuffix(feature, "-preview")) {
			return fmt.Errorf("the reader feature %q %s", feature, advice)
		}
	}
	return nil
}

func (s *deltaSnapshot) parseSchema() (*Schema, error) {
	var root jsonType
	if err := decodeJSON([]byte(s.MetaData.SchemaString), &root); err != nil {
		return nil, fmt.Errorf("cannot parse the schemaString in the log: %w", err)
	}
	mode := strings.ToLower(s.MetaData.Configuration["delta.columnMapping.mode"])
	parser := schemaParser{timestampType: instantType, listPhysicalNames: func(field jsonField) []string {
		if mode == "name" || mode == "id" {
			return []string{cmp.Or(field.Metadata.PhysicalName, field.Name)}
		}
		return []string{field.Name}
	}}
	columns, err := parser.parseFields(root.Fields)
	return &Schema{columns: columns, usesIDs: mode == "id"}, err
}

func (s *deltaSnapshot) listFiles(commitTime time.Time, zone *time.Location) (files []*DataFile, err error) {
	schema, err := s.parseSchema()
	if err != nil {
		return nil, err
	}
	partitionColumns := slices.DeleteFunc(slices.Clone(schema.columns), func(c *column) bool {
		return !slices.ContainsFunc(s.MetaData.PartitionColumns, func(name string) bool { return strings.EqualFold(name, c.name) })
	})
	// The bounds of a widened column were written in its earlier type.
	hasWidenedTypes := strings.Contains(s.MetaData.SchemaString, "delta.typeChanges")
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		add := s.files[path]
		file := &DataFile{File: describeFile(path, add.Size, commitTime), Schema: schema, partitionValues: map[*column]literal{}}
		for _, c := range partitionColumns {
			file.partitionValues[c], err = parsePartitionValue(c.dataType, add.PartitionValues[c.physicalNames[0]], zone)
			if err != nil {
				return nil, fmt.Errorf("the partition column %q of %s: %w", c.name, path, err)
			}
		}
		if hasWidenedTypes {
			add.Stats = ""
		}
		file.getBounds = add.parseBounds
		if add.DeletionVector.StorageType != "" {
			file.readDeletions = func() (*roaring64.Bitmap, error) { return add.DeletionVector.read(s.directory) }
		}
		files = append(files, file)
	}
	return files, nil
}

// parsePartitionValue applies zone to an instant without an offset, which is in the writer's unrecorded time zone.
// Only delta-rs pads the fraction with zeros, and it writes UTC.
func parsePartitionValue(dataType arrow.DataType, text string, zone *time.Location) (literal, error) {
	timestamp, isTimestamp := dataType.(*arrow.TimestampType)
	if text == "" { // it is NULL in every type
		return nil, nil
	} else if !isTimestamp {
		return text, nil
	}
	parsed, err := cell.Notation{}.ParseTime(text)
	if err != nil {
		return nil, fmt.Errorf("cannot parse %q as a timestamp: rewrite the partition with Delta's own library", text)
	}
	isPadded := strings.Contains(text, ".") && strings.HasSuffix(text, "00")
	if timestamp.TimeZone != "" && !parsed.HasOffset && !isPadded {
		return cell.ConvertToInstant(parsed.Micros, zone), nil
	}
	return parsed.Micros, nil
}

func (a *fileAction) parseBounds(c *column) (bounds columnBounds) {
	var statistics struct {
		NumRecords                      jsontext.Value
		MinValues, MaxValues, NullCount map[string]jsontext.Value
	}
	if decodeJSON([]byte(a.Stats), &statistics) != nil {
		return bounds
	}
	name := c.physicalNames[0]
	nullCount := string(statistics.NullCount[name])
	bounds.hasNoNulls = nullCount == "0"
	bounds.isAllNull = nullCount != "" && nullCount != "null" && nullCount == string(statistics.NumRecords)
	low, hasLow := getScalarText(statistics.MinValues[name])
	high, hasHigh := getScalarText(statistics.MaxValues[name])
	switch id := c.dataType.ID(); {
	case !hasLow || !hasHigh:
	case id == arrow.STRING: // a long one is truncated
		bounds.low = low
		bounds.high = high + string(utf8.MaxRune)
	case id == arrow.TIMESTAMP: // it is truncated to milliseconds
		if micros, err := arrow.TimestampFromString(high, arrow.Microsecond); err == nil {
			bounds.low = low
			bounds.high = int64(micros) + time.Millisecond.Microseconds()
		}
	case arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.DATE32: // some writers round decimals
		bounds.low = low
		bounds.high = high
	}
	return bounds
}

func getScalarText(value jsontext.Value) (text string, exists bool) {
	if decodeJSON(value, &text) != nil {
		text = string(value)
	}
	return text, value != nil && string(value) != "null"
}
