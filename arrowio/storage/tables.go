package storage

import (
	"bufio"
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/gzip"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// TableFormat is a format in which a log, and not the directory listing, determines the live files.
type TableFormat string

// The table formats.
const (
	Delta   TableFormat = "Delta"
	Iceberg TableFormat = "Iceberg"
	hudi    TableFormat = "Hudi"
)

// Table is a table among the inputs.
type Table struct {
	Format    TableFormat
	Directory string
	// MetadataFile is set if that names an Iceberg table.
	MetadataFile string
}

// The subdirectories that mark a table.
const (
	DeltaLogDirectory        = "_delta_log"
	IcebergMetadataDirectory = "metadata"
	hudiDirectory            = ".hoodie"
	sinkLogDirectory         = "_spark_metadata"
)

// HasIcebergMetadataName reports whether a path is named like an Iceberg metadata file.
func HasIcebergMetadataName(path string) bool {
	return doublestar.MatchUnvalidated("{,[!.]*.}metadata.json{,.gz}", filepath.Base(path))
}

// isIcebergMetadata opens a file whose name has no version, because data files have such names too.
func isIcebergMetadata(file File) bool {
	hasVersion := doublestar.MatchUnvalidated("{v,}[0-9]*", filepath.Base(file.Path))
	return HasIcebergMetadataName(file.Path) && (hasVersion || hasJSONKey(file, "format-version"))
}

// hasJSONKey reports whether a file starts with a JSON object that has a key.
func hasJSONKey(file File, key string) bool {
	handle, err := file.Open()
	if err != nil {
		return false
	}
	defer handle.Close()
	text, err := DecompressMetadata(io.NewSectionReader(handle, 0, handle.Size))
	if err != nil {
		return false
	}
	decoder := jsontext.NewDecoder(text)
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '{' {
		return false
	}
	for decoder.PeekKind() == '"' {
		if name, err := decoder.ReadToken(); err != nil || name.String() == key {
			return err == nil
		} else if decoder.SkipValue() != nil {
			return false
		}
	}
	return false
}

// DecompressMetadata returns the JSON of an Iceberg metadata file, which may be compressed with gzip.
func DecompressMetadata(content io.Reader) (io.Reader, error) {
	const gzipMagic, bufferSize = "\x1f\x8b", 1 << 20
	buffered := bufio.NewReaderSize(content, bufferSize)
	if head, _ := buffered.Peek(len(gzipMagic)); string(head) == gzipMagic {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

// tableDetector finds the table that a directory is in, and caches the result.
type tableDetector struct {
	tree        *tree
	directories map[string]directoryInfo
}

type directoryInfo struct {
	table *Table
	// committedNames is set inside the sink of a Spark streaming query.
	committedNames map[string]bool
	err            error
}

// listMarkers requests what [tableDetector.inspect] needs for a directory of objects.
func (d tableDetector) listMarkers(directory string) error {
	var markers []string
	for previous := ""; directory != previous; directory = GetParent(directory) {
		previous = directory
		for _, name := range []string{DeltaLogDirectory, IcebergMetadataDirectory, hudiDirectory, sinkLogDirectory} {
			markers = append(markers, JoinName(directory, name))
		}
	}
	return d.tree.listDirectories(markers)
}

func (d tableDetector) inspect(directory string) directoryInfo {
	info, isCached := d.directories[directory]
	if !isCached {
		if resolved := ResolvePath(directory); resolved != directory {
			info = d.inspect(resolved)
		} else {
			info = d.inspectResolved(resolved)
		}
		d.directories[directory] = info
	}
	return info
}

func (d tableDetector) inspectResolved(directory string) (info directoryInfo) {
	format := d.detectFormat(directory)
	switch log := JoinName(directory, sinkLogDirectory); {
	case format == hudi:
		info.err = fmt.Errorf("%s is a Hudi table, whose directory also holds superseded files: export the table to Parquet first", directory)
	case format != "":
		info.table = &Table{Format: format, Directory: directory}
	case d.tree.isDirectory(log):
		info.committedNames, info.err = readSinkLog(log)
	case GetParent(directory) != directory:
		return d.inspect(GetParent(directory))
	}
	return info
}

func (d tableDetector) detectFormat(directory string) TableFormat {
	switch {
	case d.tree.isDirectory(JoinName(directory, DeltaLogDirectory)):
		return Delta
	case d.tree.isDirectory(JoinName(directory, hudiDirectory)):
		return hudi
	}
	metadataDirectory := JoinName(directory, IcebergMetadataDirectory)
	names, _ := d.tree.listNames(metadataDirectory)
	for _, name := range names {
		if !HasIcebergMetadataName(name) {
			continue
		}
		path := JoinName(metadataDirectory, name)
		if info, err := d.tree.stat(path); err == nil && info.Mode().IsRegular() && isIcebergMetadata(File{Path: path, Info: info}) {
			return Iceberg
		}
	}
	return ""
}

func (t *Table) newPartError(path string) error {
	return suggest.Errorf("%s is inside the %s table %s, whose directory also holds superseded files: "+
		"name the table itself, and select rows with %s", path, t.Format, t.Directory, suggest.NewOption("filter"))
}

var sinkLogOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	json.MatchCaseInsensitiveNames(true),
	jsonv1.ReportErrorsWithLegacySemantics(true), // users see the errors, and v2 varies their wording
)

// readSinkLog returns the base names of a file sink's committed files. Names contain a UUID, and the
// log's absolute paths are stale once the directory has moved. A log file is a version line, then JSON Lines.
func readSinkLog(directory string) (map[string]bool, error) {
	files, err := ListDirectory(directory)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, file := range files {
		if _, err := strconv.Atoi(strings.TrimSuffix(file.Info.Name(), ".compact")); err != nil {
			continue
		}
		content, err := file.ReadAll()
		if err != nil {
			return nil, err
		}
		_, records, _ := bytes.Cut(content, []byte("\n"))
		for line := range bytes.Lines(records) {
			var record struct{ Path, Action string }
			if err := json.Unmarshal(line, &record, sinkLogOptions); err != nil {
				return nil, fmt.Errorf("cannot parse the Spark streaming log %s: %w", file.Path, err)
			}
			name, _ := url.PathUnescape(filepath.Base(record.Path))
			names[name] = record.Action != "delete"
		}
	}
	return names, nil
}
