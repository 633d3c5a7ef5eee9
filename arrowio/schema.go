package arrowio

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/tableformat"
	"github.com/thresher-sql/thresher/eval/query"
)

// Schema is the columns of all files and their partitions, united by name. Typed columns have canonical types.
type Schema struct {
	Fields []arrow.Field
	// HasMixedFloats is true if a column is float64, but narrower in some files.
	HasMixedFloats bool
}

// ReadSchema reads every file's header or footer, but of a table only the log.
func (f *Files) ReadSchema(ctx context.Context) (Schema, error) {
	return f.newInput(ctx, nil).readSchema()
}

// ListCountsMetadata returns the distinct metadata of those files that are saved counts.
func (f *Files) ListCountsMetadata(ctx context.Context) (metadata []string, err error) {
	textsByFile := make([]string, len(f.Files))
	s := f.newInput(ctx, nil).newScanner(scan.Spec{})
	s.visitSchema = func(fileIndex int, schema *arrow.Schema, _ []string) {
		textsByFile[fileIndex], _ = schema.Metadata().GetValue(query.CountsMetadataKey)
	}
	err = s.run(nil)
	for _, text := range textsByFile {
		if text != "" && !slices.Contains(metadata, text) {
			metadata = append(metadata, text)
		}
	}
	return metadata, err
}

// listAllFields returns a copy of the columns of all files.
func (in *input) listAllFields() ([]arrow.Field, error) {
	if in.allFields == nil {
		schema, err := in.readSchema()
		if err != nil {
			return nil, otherFileError{err}
		}
		in.allFields = schema.Fields
	}
	return slices.Clone(in.allFields), nil
}

func (in *input) readSchema() (schema Schema, err error) {
	fieldsByFile, err := in.listFieldsByFile()
	for _, fields := range fieldsByFile {
		schema.Fields = scan.WidenFields(schema.Fields, fields)
	}
	for _, fields := range fieldsByFile {
		for _, field := range fields {
			index, _ := scan.FindField(schema.Fields, scan.Column{Name: field.Name})
			united := &schema.Fields[index]
			if scan.IsUntyped(field) && !scan.IsUntyped(*united) && !scan.IsNested(field.Type) {
				united.Type = in.widenForCells(scan.NewPath(schema.Fields, index, scan.TextRole))
			}
			schema.HasMixedFloats = schema.HasMixedFloats || arrow.IsFloating(field.Type.ID()) && field.Type.ID() != united.Type.ID()
		}
	}
	return schema, err
}

// widenForCells returns a type that holds both a typed path and the cells that text files have for it.
func (in *input) widenForCells(path scan.Path) arrow.DataType {
	profile := in.getProfile(path, nil)
	ownType := scan.GetCellType(path.GetType())
	cellType := profile.GetLikelyType()
	if ownType.Widen(cellType) == ownType {
		return path.GetType()
	}
	return scan.WidenType(path.GetType(), (&scan.Conversion{Type: cellType}).GetArrowType())
}

func areSameFields(a, b []arrow.Field) bool { return slices.EqualFunc(a, b, arrow.Field.Equal) }

// listFieldsByFile omits a file whose columns are those of the previous one.
func (in *input) listFieldsByFile() (fieldsByFile [][]arrow.Field, err error) {
	if len(in.dataFiles) == len(in.Listing.Files) {
		var previous *tableformat.Schema
		for _, file := range in.Listing.Files {
			if schema := in.dataFiles[file.Path].Schema; schema != previous {
				fieldsByFile = append(fieldsByFile, schema.ListFields())
				previous = schema
			}
		}
		return fieldsByFile, nil
	}
	var mu sync.Mutex
	var last []arrow.Field
	fieldsByFile = make([][]arrow.Field, len(in.Listing.Files))
	s := in.newScanner(scan.Spec{})
	s.visitSchema = func(fileIndex int, schema *arrow.Schema, partitionNames []string) {
		fields := listStoredFields(schema, partitionNames)
		mu.Lock()
		defer mu.Unlock()
		if !areSameFields(fields, last) {
			last = fields
		}
		fieldsByFile[fileIndex] = last
	}
	err = s.run(nil)
	return slices.CompactFunc(fieldsByFile, areSameFields), err
}
