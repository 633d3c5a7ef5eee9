package tableformat

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// Schema is the columns of one version of a table.
type Schema struct {
	columns []*column
	// usesIDs is true if columns are matched by field id, in the files that have ids.
	usesIDs bool
}

// column is a column or any part of a nested one.
type column struct {
	name string
	// id is nil for a member of a variant or of a user-defined type, which is matched by name.
	id *int
	// physicalNames are the names that the column may have in a file.
	physicalNames []string
	// typeName is the log's name of dataType.
	typeName string
	dataType arrow.DataType
	// isOpaque is true for a type of no known specification, whose dataType is binary.
	isOpaque bool
	// children correspond to the fields of dataType: members, an element, or a map's struct of a key and a value.
	children []*column
	// initialDefault is the value in the files that lack the column.
	initialDefault literal
}

// ListFields returns the columns with the types that the log declares, which are those of every file's reader.
// Only a column that can have no value has the null type.
func (s *Schema) ListFields() []arrow.Field { return listFields(s.columns) }

func listFields(columns []*column) (fields []arrow.Field) {
	for _, c := range columns {
		fields = append(fields, arrow.Field{Name: c.name, Type: c.dataType, Nullable: true})
	}
	return fields
}

// findMember returns the index of the member that a step selects, or -1.
func (c *column) findMember(step scan.Step) int {
	if step.Member == "" || c.dataType.ID() != arrow.STRUCT {
		return -1
	}
	return slices.IndexFunc(c.children, func(member *column) bool { return member.name == step.Member })
}

// findColumnByID searches columns and the members of their structs. It returns nil if the column was dropped.
func findColumnByID(columns []*column, id int) *column {
	for _, c := range columns {
		if c.id != nil && *c.id == id {
			return c
		} else if member := findColumnByID(c.children, id); member != nil {
			return member
		}
	}
	return nil
}

// jsonType is a type in either format's JSON: the name of a primitive type, or an object.
type jsonType struct {
	Type   string
	Fields []jsonField
	// Iceberg and Delta name the parts of lists and maps differently.
	Element, Key, Value             *jsonType
	ElementType, KeyType, ValueType *jsonType
	// SQLType is the storage of a user-defined type, such as a Spark ML vector.
	SQLType  *jsonType
	SchemaID int `json:"schema-id"`
}

type jsonField struct {
	ID             *int
	Name           string
	Type           jsonType
	InitialDefault jsontext.Value `json:"initial-default"`
	Metadata       struct {
		ID           *int   `json:"delta.columnMapping.id"`
		PhysicalName string `json:"delta.columnMapping.physicalName"`
	}
}

func (t *jsonType) UnmarshalJSON(data []byte) error {
	type object jsonType
	if decodeJSON(data, &t.Type) == nil {
		return nil
	}
	return decodeJSON(data, (*object)(t))
}

var (
	instantType   = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	localTimeType = &arrow.TimestampType{Unit: arrow.Microsecond}
)

const variantTypeName = "variant"

// primitiveTypes lacks "timestamp", on which the formats differ, and the types that depend on parameters.
var primitiveTypes = map[string]arrow.DataType{
	"boolean":        arrow.FixedWidthTypes.Boolean,
	"byte":           arrow.PrimitiveTypes.Int8,
	"short":          arrow.PrimitiveTypes.Int16,
	"int":            arrow.PrimitiveTypes.Int32,
	"integer":        arrow.PrimitiveTypes.Int32,
	"long":           arrow.PrimitiveTypes.Int64,
	"float":          arrow.PrimitiveTypes.Float32,
	"double":         arrow.PrimitiveTypes.Float64,
	"string":         arrow.BinaryTypes.String,
	"char":           arrow.BinaryTypes.String,
	"varchar":        arrow.BinaryTypes.String,
	"binary":         arrow.BinaryTypes.Binary,
	"geometry":       arrow.BinaryTypes.Binary,
	"geography":      arrow.BinaryTypes.Binary,
	"uuid":           extensions.NewUUIDType(),
	"date":           arrow.FixedWidthTypes.Date32,
	"time":           arrow.FixedWidthTypes.Time64us,
	"timestamptz":    instantType,
	"timestamp_ntz":  localTimeType,
	"timestamp_ns":   &arrow.TimestampType{Unit: arrow.Nanosecond},
	"timestamptz_ns": &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"},
	"void":           arrow.Null,
	"unknown":        arrow.Null,
}

// schemaParser has what the formats do differently.
type schemaParser struct {
	timestampType     arrow.DataType
	listPhysicalNames func(jsonField) []string
}

func (p schemaParser) parseFields(fields []jsonField) (columns []*column, err error) {
	for _, field := range fields {
		c, err := p.parseType(&field.Type)
		if err == nil && field.InitialDefault != nil {
			c.initialDefault, err = decodeDefault(c, field.InitialDefault)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		c.name = field.Name
		c.id = cmp.Or(field.ID, field.Metadata.ID)
		c.physicalNames = p.listPhysicalNames(field)
		columns = append(columns, c)
	}
	return columns, nil
}

func (p schemaParser) parseType(t *jsonType) (c *column, err error) {
	element := cmp.Or(t.Element, t.ElementType)
	key := cmp.Or(t.Key, t.KeyType)
	value := cmp.Or(t.Value, t.ValueType)
	c = &column{typeName: t.Type}
	switch {
	case t.SQLType != nil:
		return p.parseType(t.SQLType)
	case element != nil:
		return p.parseList(element)
	case key != nil && value != nil:
		return p.parseMap(key, value)
	case t.Type == "struct":
		c.children, err = p.parseFields(t.Fields)
		c.dataType = arrow.StructOf(listFields(c.children)...)
	case t.Type == variantTypeName:
		for _, name := range []string{"metadata", "value"} {
			member := &column{name: name, physicalNames: []string{name}, typeName: "binary", dataType: arrow.BinaryTypes.Binary}
			c.children = append(c.children, member)
		}
		c.dataType = arrow.StructOf(listFields(c.children)...)
	default:
		known := p.parsePrimitive(t.Type)
		c.isOpaque = known == nil
		c.dataType = cmp.Or[arrow.DataType](known, arrow.BinaryTypes.Binary)
	}
	return c, err
}

func (p schemaParser) parseList(elementType *jsonType) (*column, error) {
	element, err := p.parseType(elementType)
	if err != nil {
		return nil, err
	}
	return &column{typeName: "list", dataType: arrow.ListOf(element.dataType), children: []*column{element}}, nil
}

func (p schemaParser) parseMap(keyType, valueType *jsonType) (*column, error) {
	key, keyErr := p.parseType(keyType)
	value, valueErr := p.parseType(valueType)
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return nil, err
	}
	mapType := arrow.MapOf(key.dataType, value.dataType)
	entry := &column{typeName: "struct", dataType: mapType.Elem(), children: []*column{key, value}}
	return &column{typeName: "map", dataType: mapType, children: []*column{entry}}, nil
}

// parsePrimitive returns nil for a name that neither specification has.
func (p schemaParser) parsePrimitive(name string) arrow.DataType {
	name = strings.ReplaceAll(name, " ", "")
	decimal := new(arrow.Decimal128Type)
	fixed := new(arrow.FixedSizeBinaryType)
	if name == "timestamp" {
		return p.timestampType
	} else if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &decimal.Precision, &decimal.Scale); err == nil {
		return decimal
	} else if _, err := fmt.Sscanf(name, "fixed[%d]", &fixed.ByteWidth); err == nil && fixed.ByteWidth > 0 {
		return fixed
	}
	name, _, _ = strings.Cut(name, "(") // a length or a coordinate system does not change the storage
	return primitiveTypes[name]
}
