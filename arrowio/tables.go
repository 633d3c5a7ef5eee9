package arrowio

import (
	"errors"
	"fmt"
	"slices"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/tableformat"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
)

// expandTables adds the live files of each table.
func (f *Files) expandTables(request query.Request) error {
	var version *uint64
	if request.Has(query.TableVersionOption) {
		version = new(request.Get(query.TableVersionOption))
		if len(f.Tables) != 1 || len(f.Files) > 0 {
			return errors.New("table_version needs an input of one Delta or Iceberg table")
		}
	}
	zone, err := cell.LoadZone(request.Get(query.TimeZoneOption))
	if err != nil {
		return err
	}
	f.dataFiles = map[string]*tableformat.DataFile{}
	for _, table := range f.Tables {
		dataFiles, err := tableformat.ListDataFiles(table, version, zone)
		if err != nil {
			return fmt.Errorf("the %s table %s: %w", table.Format, table.Directory, err)
		}
		for _, dataFile := range dataFiles {
			if f.dataFiles[dataFile.Path] != nil {
				return fmt.Errorf("the data file %s is in the input twice: name one version of each table", dataFile.Path)
			}
			f.dataFiles[dataFile.Path] = dataFile
			f.Files = append(f.Files, dataFile.File)
		}
	}
	if len(f.Files) == 0 {
		return fmt.Errorf("the %s table %s has no rows", f.Tables[0].Format, f.Tables[0].Directory)
	}
	return nil
}

// pruneTableFiles omits the files whose statistics in the log cannot match the filter. It keeps one, for its schema.
func (f *Files) pruneTableFiles() (_ []storage.File, err error) {
	if f.filter == nil || f.Tables == nil {
		return f.Files, nil
	}
	bindings := map[*tableformat.Schema]*predicate.Binding{}
	matches := slices.DeleteFunc(slices.Clone(f.Files), func(file storage.File) bool {
		dataFile := f.dataFiles[file.Path]
		if dataFile != nil && bindings[dataFile.Schema] == nil && err == nil {
			bindings[dataFile.Schema], err = f.filter.BindPartially(dataFile.Schema.ListFields())
		}
		if dataFile == nil || err != nil {
			return false
		}
		binding := bindings[dataFile.Schema]
		return !binding.CanMatch(func(pathIndex int) scan.Statistics { return dataFile.GetStatistics(binding.Paths[pathIndex]) })
	})
	if len(matches) == 0 {
		matches = f.Files[:1]
	}
	return matches, err
}
