package sqlsource

// #include "capi.h"
import "C"

import (
	"context"
	"os"
	"runtime/cgo"
	"slices"
	"strings"
	"unsafe"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// Options configures SQL's access to files and variables.
type Options struct {
	// Directory is the base of relative paths.
	Directory string
	// Variables are the values of $name. They are bound as data.
	Variables map[string]string
	// Outputs are the paths that the caller will replace, which therefore must not be read.
	Outputs []string
	// Request has the input options. A filter's engine also uses memory_limit.
	Request query.Request
}

// Session is a database whose connection has Thresher's functions and readers.
type Session struct {
	*Connection
	db           *database
	reader       *fileReader
	handle       cgo.Handle
	defineMacros sqlfuncs.MacroDefiner
}

// Open opens a database file, or one in memory for an empty path. A new file has a format that every
// supported version of DuckDB opens.
func Open(path string, options Options) (*Session, error) {
	return openSession(path, options, map[string]string{"storage_compatibility_version": "v1.4.0"})
}

func openSession(path string, options Options, settings map[string]string) (*Session, error) {
	settings["custom_user_agent"] = sqlfuncs.ReaderUserAgent
	zone, err := cell.LoadZone(options.Request.Get(query.TimeZoneOption))
	if err != nil {
		return nil, err
	}
	db, err := openDatabase(path, settings)
	if err != nil {
		return nil, err
	}
	s := &Session{db: db, reader: &fileReader{Options: options, tables: map[string]*fileTable{}}}
	s.handle = cgo.NewHandle(s.reader)
	C.duckdb_add_replacement_scan(db.handle, C.thresherReplaceDirectory, C.uintptr_t(s.handle), nil)
	s.Connection, err = db.connect(options.Variables)
	if err == nil { // the setting exists only once the database has loaded its extensions
		err = s.Run(context.Background(), "SET GLOBAL TimeZone = "+sqltext.QuoteLiteral(zone.String()), nil)
	}
	if err == nil {
		s.reader.importer, err = newImporter(db)
	}
	if err == nil {
		s.defineMacros, err = sqlfuncs.RegisterFileReader(unsafe.Pointer(s.Connection.handle), s.reader)
	}
	if err == nil && s.hasExistingOutput() {
		err = s.Run(context.Background(), "CALL enable_logging('FileSystem', storage = 'memory')", nil)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// DefineFunctions gives the connection Thresher's readers, and the table functions that a script uses.
// An empty script selects all, as stored views and later scripts need.
func (s *Session) DefineFunctions(script string) error {
	return s.prepareConnection(s.Connection, script)
}

func (s *Session) prepareConnection(c *Connection, script string) error {
	if strings.Contains(strings.ToUpper(script), "ATTACH") {
		script = ""
	}
	err := s.defineMacros(unsafe.Pointer(c.handle), script)
	if err == nil && s.reader.Directory != "" {
		err = c.Run(context.Background(), "SET file_search_path = "+sqltext.QuoteLiteral(s.reader.Directory), nil)
	}
	return err
}

// Close closes the database.
func (s *Session) Close() {
	if s.Connection != nil {
		s.close()
	}
	if s.reader.importer != nil {
		s.reader.importer.close()
	}
	s.db.close()
	s.handle.Delete()
}

func (s *Session) hasExistingOutput() bool {
	return slices.ContainsFunc(s.reader.Outputs, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular()
	})
}

// CheckOutputs rejects an output that DuckDB has opened.
func (s *Session) CheckOutputs() error {
	if !s.hasExistingOutput() {
		return nil
	}
	c, err := s.db.connect(nil)
	if err != nil {
		return err
	}
	defer c.close()
	opened, err := c.listStrings(context.Background(), "SELECT DISTINCT path FROM duckdb_logs_parsed('FileSystem') WHERE op = 'READ'")
	for _, path := range opened {
		for _, output := range s.reader.Outputs {
			if storage.IsSameFile(strings.TrimPrefix(path, "file://"), output) {
				return storage.NewOverwriteError(output)
			}
		}
	}
	return err
}
