package arrowio

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/tableformat"
	"github.com/thresher-sql/thresher/eval/query"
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
	f.dataFiles = map[string]*tableformat.DataFile{}
	for _, table := range f.Tables {
		dataFiles, err := tableformat.ListDataFiles(table, version, f.zone)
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
func (s *scanner) pruneTableFiles() (matches []storage.File, err error) {
	if s.filter == nil || s.Tables == nil || slices.ContainsFunc(s.definitions, (*predicate.Definition).MayBeWindow) { // row ids count files
		return s.Files.Files, nil
	}
	plans := map[*tableformat.Schema]*schemaPlan{}
	for _, file := range s.Files.Files {
		dataFile := s.dataFiles[file.Path]
		if dataFile != nil && plans[dataFile.Schema] == nil {
			plans[dataFile.Schema], err = s.getSchemaPlan(arrow.NewSchema(dataFile.Schema.ListFields(), nil), nil, nil)
			if err != nil {
				return nil, prefixFileName(file.GetDisplayName(), err)
			}
		}
		if dataFile == nil || plans[dataFile.Schema].canMatchDataFile(dataFile) {
			matches = append(matches, file)
		}
	}
	if matches == nil {
		matches = s.Files.Files[:1]
	}
	return matches, nil
}

func (p *schemaPlan) canMatchDataFile(file *tableformat.DataFile) bool {
	return p.filter.CanMatch(p.mapStatistics(func(index int) scan.Statistics { return file.GetStatistics(p.filePaths[index]) }))
}
