package scan

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Projection resolves a [Spec] against one schema.
type Projection struct {
	Paths []Path
	// Schema is the schema of the projected batches.
	Schema *arrow.Schema
}

// NewProjection resolves the columns of spec.
func NewProjection(source *arrow.Schema, spec Spec) (*Projection, error) {
	return NewCustomProjection(source, spec, Resolve)
}

// NewCustomProjection calls resolve for each of the spec's columns, in order.
func NewCustomProjection(source *arrow.Schema, spec Spec, resolve func([]arrow.Field, Column) (Path, error)) (*Projection, error) {
	if spec.Paths != nil {
		return resolvePaths(source.Fields(), spec)
	}
	columns := spec.Columns
	fields := source.Fields()
	var metadata arrow.Metadata
	if saved, isSaved := source.Metadata().GetValue(query.CountsMetadataKey); isSaved && len(columns) > 0 {
		columns = listCountsColumns(columns, fields)
		metadata = arrow.NewMetadata([]string{query.CountsMetadataKey}, []string{saved})
	}
	projection := new(Projection)
	var outputFields []arrow.Field
	for _, column := range columns {
		path, err := resolve(fields, column)
		isDefault := column == Column{Name: "score", Role: NumberRole} || column == Column{Name: "label", Role: LabelRole}
		if errors.Is(err, ErrNoColumn) && isDefault {
			return nil, suggest.Errorf("%w; select the column with %s", err, suggest.NewOption(column.Name))
		} else if err != nil {
			return nil, err
		}
		tags := path.Leaf.Metadata.ToMap()
		tags[roleKey] = string(column.Role)
		projection.Paths = append(projection.Paths, path)
		outputFields = append(outputFields,
			arrow.Field{Name: column.Name, Type: path.Leaf.Type, Nullable: true, Metadata: arrow.MetadataFrom(tags)})
	}
	for i := 0; i < len(fields) && len(columns) == 0; i++ {
		path := NewPath(fields, i, TextRole)
		projection.Paths = append(projection.Paths, path)
		outputFields = append(outputFields, path.Leaf)
	}
	projection.Schema = arrow.NewSchema(outputFields, &metadata)
	return projection, nil
}

// MissingField is the FieldIndex of a path that a file lacks.
const MissingField = -1

func resolvePaths(fields []arrow.Field, spec Spec) (*Projection, error) {
	projection := new(Projection)
	var outputFields []arrow.Field
	for _, requested := range spec.Paths {
		path, err := requested.ResolveIn(fields)
		if errors.Is(err, ErrNoColumn) && spec.AllowsMissingPaths {
			path = Path{FieldIndex: MissingField, Name: requested.Name, Leaf: arrow.Field{Type: arrow.Null}}
		} else if err != nil {
			return nil, err
		}
		projection.Paths = append(projection.Paths, path)
		outputFields = append(outputFields, arrow.Field{Name: path.Name, Type: path.GetType(), Nullable: true})
	}
	projection.Schema = arrow.NewSchema(outputFields, nil)
	return projection, nil
}

func listCountsColumns(requested []Column, fields []arrow.Field) []Column {
	columns := slices.DeleteFunc(slices.Clone(requested), func(column Column) bool { return column.Role != TextRole })
	columns = append(columns, Column{Name: query.ScoreTypeColumn, Role: LabelRole})
	for _, name := range query.ListCountsColumns() {
		columns = append(columns, Column{Name: name, Role: NumberRole})
	}
	if last := len(columns) - 1; !slices.ContainsFunc(fields, columns[last].isField) {
		return columns[:last] // format version 1
	}
	return columns
}

func (c Column) isField(field arrow.Field) bool {
	return field.Name == c.Name
}

// ReadBatch decodes the selected rows of a block whose first paths are the projection's.
func (p *Projection) ReadBatch(block *Block) (*Batch, error) {
	batch := &Batch{Schema: p.Schema, Columns: make([]arrow.Array, len(p.Paths)), Origin: block.Origin}
	batch.Len = block.Selection.GetRowCount(block.Len)
	batch.Origin.Selection = block.Selection
	for i := range p.Paths {
		column, err := block.Read(i, block.Selection)
		if err != nil {
			return nil, block.Origin.LocateError(err, p.Paths[i].Name)
		}
		batch.Columns[i] = column
	}
	return batch, nil
}

// SelectColumns returns a record of the fields that contain the spec's columns. The caller releases it.
func (s Spec) SelectColumns(record arrow.RecordBatch) (arrow.RecordBatch, error) {
	projection, err := NewProjection(record.Schema(), s)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	var columns []arrow.Array
	for i, field := range record.Schema().Fields() {
		if slices.ContainsFunc(projection.Paths, func(path Path) bool { return path.FieldIndex == i }) {
			fields = append(fields, field)
			columns = append(columns, record.Column(i))
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, new(projection.Schema.Metadata())), columns, record.NumRows()), nil
}

// NewEmptyBlock returns a block of no rows.
func (p *Projection) NewEmptyBlock() *Block {
	return &Block{Read: func(pathIndex int, _ *Selection) (arrow.Array, error) {
		return array.NewBuilder(memory.DefaultAllocator, p.Schema.Field(pathIndex).Type).NewArray(), nil
	}}
}
