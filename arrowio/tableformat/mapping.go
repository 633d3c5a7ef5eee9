package tableformat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// mapping relates a column of the table to a field of one file. The column may since have been renamed,
// widened, or given other members.
type mapping struct {
	*column
	// storedIndex is the field's index in the file or in its parent.
	storedIndex int
	stored      arrow.Field
	// constant has one row. If it is set, the file is not read for this column.
	constant arrow.Array
	// isDefault is true if constant applies only where the parent is not NULL.
	isDefault bool
	// parts correspond to the column's children.
	parts      []*mapping
	isIdentity bool
	// err is returned only if the column is read.
	err error
}

// mapper creates the mappings of one file.
type mapper struct {
	partitionValues map[*column]literal
	usesIDs         bool
}

// getFieldID returns a negative id if the field has none.
func getFieldID(field arrow.Field) int {
	text, _ := field.Metadata.GetValue("PARQUET:field_id")
	id, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return id
}

func (f *DataFile) mapFields(fields []arrow.Field) ([]*mapping, error) {
	usesIDs := f.Schema.usesIDs && slices.ContainsFunc(fields, func(field arrow.Field) bool { return getFieldID(field) > 0 })
	if !usesIDs && !slices.ContainsFunc(f.Schema.columns, func(c *column) bool { return c.physicalNames != nil }) {
		return nil, errors.New("the file has no field ids, and the table has no name mapping: rewrite the file with the table's own library")
	}
	return mapper{partitionValues: f.partitionValues, usesIDs: usesIDs}.mapMembers(f.Schema.columns, fields), nil
}

func (p mapper) mapMembers(columns []*column, fields []arrow.Field) (mappings []*mapping) {
	for _, c := range columns {
		index := slices.IndexFunc(fields, func(field arrow.Field) bool { return p.isStoredAs(c, field) })
		if _, isPartition := p.partitionValues[c]; isPartition || index < 0 {
			mappings = append(mappings, p.mapAbsent(c))
		} else {
			mappings = append(mappings, p.mapField(c, fields, index))
		}
	}
	return mappings
}

func (p mapper) isStoredAs(c *column, field arrow.Field) bool {
	if p.usesIDs && c.id != nil {
		return getFieldID(field) == *c.id
	}
	return slices.ContainsFunc(c.physicalNames, func(name string) bool { return strings.EqualFold(name, field.Name) })
}

// mapAbsent maps a column whose value is in the log.
func (p mapper) mapAbsent(c *column) *mapping {
	value, isPartition := p.getAbsentValue(c)
	m := &mapping{column: c, isDefault: value != nil && !isPartition}
	if c.isOpaque && value != nil {
		m.err = c.newTypeError(nil)
	} else if m.constant, m.err = buildArray(c.dataType, value); m.err != nil {
		m.err = fmt.Errorf("invalid partition value in the table's log: %w", m.err)
	}
	return m
}

// getAbsentValue prefers a partition value to a default. A struct is not NULL if a member's partition value is not.
func (p mapper) getAbsentValue(c *column) (value literal, isPartition bool) {
	if value, isPartition = p.partitionValues[c]; isPartition {
		return value, true
	}
	var members []literal
	for _, member := range c.children {
		memberValue, isMemberPartition := p.getAbsentValue(member)
		members = append(members, memberValue)
		isPartition = isPartition || isMemberPartition && memberValue != nil
	}
	if isPartition {
		return members, true
	}
	return c.initialDefault, false
}

func (p mapper) mapField(c *column, fields []arrow.Field, index int) *mapping {
	m := &mapping{column: c, storedIndex: index, stored: fields[index]}
	storedType := scan.GetValueType(m.stored.Type)
	members, isStruct := scan.GetStorageType(storedType).(*arrow.StructType)
	list, isList := scan.GetStorageType(storedType).(arrow.ListLikeType)
	switch declared := c.dataType.ID(); {
	case storedType.ID() == arrow.NULL || declared == arrow.NULL:
		m.constant, m.err = buildArray(c.dataType, nil)
	case isStruct && c.typeName == variantTypeName && members.FieldIndices("typed_value") != nil:
		m.err = errors.New("a shredded variant is not supported: select other columns, or rewrite the table without shredding")
	case isStruct && declared == arrow.STRUCT:
		m.parts = p.mapMembers(c.children, members.Fields())
		m.isIdentity = len(m.parts) == members.NumFields()
		for index, part := range m.parts {
			m.isIdentity = m.isIdentity && part.isIdentity && part.storedIndex == index && part.name == part.stored.Name
		}
	case isList && declared == arrow.LIST:
		m.parts = []*mapping{p.mapField(c.children[0], []arrow.Field{list.ElemField()}, 0)}
		m.isIdentity = m.parts[0].isIdentity && list.ID() != arrow.MAP
	case isList && declared == arrow.MAP && list.ID() == arrow.MAP:
		m.parts = []*mapping{p.mapEntry(c.children[0], list.Elem().(*arrow.StructType))}
		m.isIdentity = m.parts[0].isIdentity
	case scan.IsNested(storedType) || scan.IsNested(c.dataType):
		m.err = c.newTypeError(storedType)
	default:
		m.isIdentity = arrow.TypeEqual(getDecodedType(storedType), c.dataType)
	}
	return m
}

// mapEntry matches a map's key and value by index, as Parquet does.
func (p mapper) mapEntry(entry *column, stored *arrow.StructType) *mapping {
	key := p.mapField(entry.children[0], stored.Fields(), 0)
	value := p.mapField(entry.children[1], stored.Fields(), 1)
	return &mapping{column: entry, parts: []*mapping{key, value}, isIdentity: key.isIdentity && value.isIdentity}
}

// getDecodedType drops the layouts that only a Parquet file's Arrow schema has.
func getDecodedType(stored arrow.DataType) arrow.DataType {
	switch stored.ID() {
	case arrow.LARGE_STRING, arrow.STRING_VIEW:
		return arrow.BinaryTypes.String
	case arrow.LARGE_BINARY, arrow.BINARY_VIEW:
		return arrow.BinaryTypes.Binary
	}
	return stored
}

func (c *column) newTypeError(stored arrow.DataType) error {
	if c.isOpaque {
		return fmt.Errorf("the type %q is not supported: select other columns, or export the table to Parquet", c.typeName)
	}
	return fmt.Errorf("cannot convert the file's type %s to the table's type %s: rewrite the file with the table's own library",
		stored, c.typeName)
}
