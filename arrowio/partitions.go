package arrowio

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// partitionDirectory is the Hive partition values that a directory's files share.
type partitionDirectory struct {
	path       string
	partitions []storage.Partition
	names      []string
	values     []arrow.Array // one string each
	canMatch   bool
}

// listPartitions returns none for the file of a table, whose log has its partition values.
func (f *Files) listPartitions(file storage.File) []storage.Partition {
	if f.dataFiles[file.Path] != nil {
		return nil
	}
	return storage.ParsePartitions(file.Path)
}

// getDirectory parses the partitions of a file's directory, and evaluates the filter on them.
func (w *scanWorker) getDirectory(file *fileScan) *partitionDirectory {
	path := filepath.Dir(file.Path)
	if w.lastDirectory != nil && w.lastDirectory.path == path {
		return w.lastDirectory
	}
	d := &partitionDirectory{path: path, partitions: w.listPartitions(file.File), canMatch: true}
	for _, partition := range d.partitions {
		d.names = append(d.names, partition.Name)
		d.values = append(d.values, scan.NewStringArray([]string{strings.TrimPrefix(partition.Value, storage.HiveNullValue)}))
	}
	if file.index == 0 { // it is opened anyway, to make the plan with which the others are pruned
		return d
	}
	if w.filter != nil && d.names != nil {
		<-w.started
		if plan := w.findPlan(func(plan *schemaPlan) bool { return slices.Equal(plan.partitionNames, d.names) }); plan != nil {
			d.canMatch = plan.canMatchDirectory(d, &w.scratch)
		}
	}
	w.lastDirectory = d
	return d
}

var errNotPartition = errors.New("the column is not a partition")

func (p *schemaPlan) canMatchDirectory(d *partitionDirectory, scratch *scan.Scratch) bool {
	return p.filter.CanMatchRow(&scan.Block{Len: 1, Read: func(pathIndex int, _ *scan.Selection) (arrow.Array, error) {
		path := &p.paths[pathIndex]
		if path.partition < 0 {
			return nil, errNotPartition
		}
		conversion := cmp.Or(path.Conversion, &scan.Conversion{Type: scan.GetCellType(path.Leaf.Type)}) // the file has the column too
		values, err := conversion.Convert(d.repeatText(path.partition, 1), p.getPartitionNotation(), p.zone)
		if err != nil {
			return nil, err
		}
		return scan.Convert(values, path.GetType())
	}}, scratch)
}

// getPartitionNotation ignores the option decimal, which describes the files' contents.
func (f *Files) getPartitionNotation() cell.Notation {
	return cell.Notation{DateOrder: f.textOptions.Notation.DateOrder}
}

// ProfilePartition describes a partition's values in all directories. It returns nil if none has that name.
func (f *Files) ProfilePartition(name string) (profile *scan.TextProfile) {
	previous := ""
	for _, file := range f.Files {
		if filepath.Dir(file.Path) == previous {
			continue
		}
		previous = filepath.Dir(file.Path)
		for _, partition := range f.listPartitions(file) {
			if !sqltext.IsSameName(partition.Name, name) {
				continue
			} else if profile == nil {
				profile = &scan.TextProfile{Notation: f.getPartitionNotation()}
			}
			if !partition.IsNull {
				profile.Observe(partition.Value)
			}
		}
	}
	if profile != nil && profile.SampleType == cell.NullType { // NA is a region
		profile.SampleType = cell.TextType
	}
	return profile
}

func (d *partitionDirectory) repeatText(index, rowCount int) *array.Dictionary {
	var validity scan.Validity
	if d.partitions[index].IsNull {
		validity = scan.Validity{Bits: make([]byte, (rowCount+7)/8), NullCount: rowCount}
	}
	return scan.RepeatValue(d.values[index], rowCount, validity).(*array.Dictionary)
}

// repeatValue returns a partition's value for each of rowCount rows.
func (d *partitionDirectory) repeatValue(index int, role scan.Role, rowCount int) (arrow.Array, error) {
	partition := d.partitions[index]
	if role != scan.NumberRole {
		return d.repeatText(index, rowCount), nil
	} else if partition.IsNull || cell.IsMissing(partition.Value) {
		return scan.NewNulls(arrow.PrimitiveTypes.Float64, rowCount), nil
	}
	number, err := cell.Notation{}.ParseScore(partition.Value)
	if err != nil {
		return nil, fmt.Errorf("partition %q: %w", partition.Name, err)
	}
	return scan.RepeatValue(scan.WrapValues(arrow.PrimitiveTypes.Float64, []float64{number}, scan.Validity{}), rowCount, scan.Validity{}), nil
}

// checkColumn rejects a file's column that contradicts the partition of the same name.
func (d *partitionDirectory) checkColumn(index int, column arrow.Array, zone *time.Location) error {
	partition := d.partitions[index]
	codes := column
	values := column
	dictionary, isDictionary := column.(*array.Dictionary)
	if isDictionary {
		codes = dictionary.Indices()
		values = dictionary.Dictionary()
	}
	rowCount := column.Len()
	if end := int64(rowCount); end > 1 && array.SliceEqual(codes, 0, end-1, codes, 1, end) {
		rowCount = 1
	}
	for row := range rowCount {
		text := "NULL"
		isNull := scan.IsNull(column, row)
		if !isNull && isDictionary {
			text = scan.FormatKey(values, dictionary.GetValueIndex(row))
		} else if !isNull {
			text = scan.FormatKey(values, row)
		}
		isMissing := isNull || text == ""
		if isMissing && (partition.IsNull || cell.IsMissing(partition.Value)) || !isNull && isSameValue(text, partition.Value, zone) {
			continue
		}
		return fmt.Errorf("column %q has the value %s, but its partition directory is %[1]s=%[3]s: rename the column or the directory",
			partition.Name, suggest.Truncate(text), partition.Value)
	}
	return nil
}

// isSameValue reports whether two texts spell one number, time or boolean.
func isSameValue(a, b string, zone *time.Location) bool {
	var notation cell.Notation
	if a == b {
		return true
	}
	numberA, errA := notation.ParseNumber(a)
	numberB, errB := notation.ParseNumber(b)
	if errA == nil && errB == nil {
		return numberA == numberB
	}
	timeA, errA := notation.ParseTime(a)
	timeB, errB := notation.ParseTime(b)
	return errA == nil && errB == nil && (timeA.Micros == timeB.Micros || timeA.GetInstant(time.UTC) == timeB.GetInstant(zone))
}
