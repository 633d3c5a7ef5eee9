package scan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Path leads from one of a file's columns to a value inside it.
type Path struct {
	FieldIndex int
	FieldName  string
	Steps      []Step
	Role       Role
	// Conversion gives an untyped leaf a type. Without one, the role determines how a cell is read.
	Conversion *Conversion
	// InstantType is set if the leaf has local times, but other files have instants.
	InstantType *arrow.TimestampType
	// Leaf is the field of the value.
	Leaf arrow.Field
	// Name is the path as the user wrote it.
	Name string
}

// Step selects a struct's member or, if Member is empty, an element of a list or of a Spark ML vector.
type Step struct {
	Member  string
	Element int
	// Length, if set, is the number of elements that the list must have.
	Length int
	// IsOptional makes a missing element NULL instead of an error, as in SQL.
	IsOptional bool
}

// ErrNoColumn means that a name matches no column.
var ErrNoColumn = errors.New("the input has no column")

// FindField returns the index of the field with a column's name: as written or, failing that, trimmed
// and in any letter case.
func FindField(fields []arrow.Field, column Column) (int, error) {
	matchers := []func(arrow.Field) bool{
		func(field arrow.Field) bool {
			role, _ := field.Metadata.GetValue(roleKey)
			return field.Name == column.Name && role == string(column.Role)
		},
		func(field arrow.Field) bool { return field.Name == column.Name },
		func(field arrow.Field) bool { return sqltext.IsSameName(field.Name, column.Name) },
	}
	for _, matches := range matchers {
		index := slices.IndexFunc(fields, matches)
		if index < 0 {
			continue
		}
		// A batch that a plugin host has projected may repeat a column.
		if slices.ContainsFunc(fields[index+1:], matches) && fields[index].Metadata.FindKey(roleKey) < 0 {
			return 0, fmt.Errorf("more than one column is named %q: rename one of them", column.Name)
		}
		return index, nil
	}
	return 0, ErrNoColumn
}

// NewNoColumnError lists the columns that exist.
func NewNoColumnError(name string, fields []arrow.Field) error {
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return fmt.Errorf("%w %q%s; the columns are %s", ErrNoColumn, name, suggest.FormatHint(name, names), suggest.FormatList(names))
}

// NewPath returns the path of an entire field.
func NewPath(fields []arrow.Field, index int, role Role) Path {
	path := Path{FieldIndex: index, FieldName: fields[index].Name, Role: role, Name: fields[index].Name}
	path.setLeaf(fields[index])
	return path
}

func (p *Path) setLeaf(field arrow.Field) {
	p.Leaf = field
	p.Leaf.Type = normalizeType(field.Type)
}

// IsCell reports whether the path leads to untyped text, as opposed to an object or an array of a JSON file.
func (p *Path) IsCell() bool { return IsUntyped(p.Leaf) && !IsNested(p.Leaf.Type) }

// GetType returns the canonical type of the path's values.
func (p *Path) GetType() arrow.DataType {
	switch {
	case p.Conversion != nil:
		return p.Conversion.GetArrowType()
	case p.InstantType != nil:
		return p.InstantType
	case !IsUntyped(p.Leaf):
		return GetCanonicalType(p.Leaf.Type)
	case p.Role == NumberRole:
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.BinaryTypes.String
}

// ResolveIn finds the same value among the columns of another file. If only that file lacks a type for
// it, its cells are parsed as this path's type.
func (p *Path) ResolveIn(fields []arrow.Field) (Path, error) {
	index, err := FindField(fields, Column{Name: p.FieldName})
	if err != nil {
		return Path{}, NewNoColumnError(p.FieldName, fields)
	}
	path := NewPath(fields, index, p.Role)
	path.Name = p.Name
	for _, step := range p.Steps {
		if !path.AppendStep(step) {
			return Path{}, fmt.Errorf("%w %q: column %q has type %s", ErrNoColumn, p.Name, p.FieldName, fields[index].Type)
		}
	}
	if IsUntyped(path.Leaf) && IsUntyped(p.Leaf) {
		path.Conversion = p.Conversion
	} else if IsUntyped(path.Leaf) && p.Role != NumberRole {
		path.Conversion = &Conversion{Type: GetCellType(p.Leaf.Type)}
	} else if IsLocalTimeFor(path.GetType(), p.GetType()) {
		path.InstantType = WidenType(path.GetType(), p.GetType()).(*arrow.TimestampType)
	}
	return path, nil
}

// Resolve finds a column that an option names. A name may itself contain dots, so the longest match wins.
func Resolve(fields []arrow.Field, column Column) (Path, error) {
	for end := len(column.Name); end > 0; end = strings.LastIndexAny(column.Name[:end], ".[") {
		index, err := FindField(fields, Column{Name: column.Name[:end], Role: column.Role})
		if errors.Is(err, ErrNoColumn) {
			continue
		}
		path := NewPath(fields, index, column.Role)
		path.Name = column.Name
		if err == nil {
			err = path.parseSteps(column.Name[end:])
		}
		return path, err
	}
	return Path{}, NewNoColumnError(column.Name, fields)
}

// IsVector reports whether a type is the struct in which Spark ML stores a vector.
func IsVector(dataType arrow.DataType) bool {
	members, isStruct := dataType.(*arrow.StructType)
	hasName := func(field arrow.Field, name string) bool { return field.Name == name }
	if !isStruct || !slices.EqualFunc(members.Fields(), []string{"type", "size", "indices", "values"}, hasName) {
		return false
	}
	_, hasList := members.Field(VectorValues).Type.(arrow.ListLikeType)
	return hasList && !IsUntyped(members.Field(VectorValues))
}

// The indexes of a vector's members. Only a sparse vector has a size and indices.
const (
	VectorSize = iota + 1
	VectorIndices
	VectorValues
)

// AppendStep extends the path, and reports whether its leaf has such a member or element.
func (p *Path) AppendStep(step Step) bool {
	members, isStruct := p.Leaf.Type.(*arrow.StructType)
	list, isList := p.Leaf.Type.(arrow.ListLikeType)
	switch {
	case step.Member != "" && isStruct:
		index, err := FindField(members.Fields(), Column{Name: step.Member})
		if err != nil {
			return false
		}
		step.Member = members.Field(index).Name
		p.setLeaf(members.Field(index))
	case step.Member != "":
		return false
	case IsVector(p.Leaf.Type):
		p.setLeaf(members.Field(VectorValues).Type.(arrow.ListLikeType).ElemField())
	case isList && list.ID() != arrow.MAP:
		p.setLeaf(list.ElemField())
	case !IsUntyped(p.Leaf): // a text cell may hold a printed list
		return false
	}
	p.Steps = append(slices.Clip(p.Steps), step)
	return true
}

// parseSteps parses the suffix of a column name, such as .scores[1].
func (p *Path) parseSteps(suffix string) error {
	name := strings.TrimSuffix(p.Name, suffix)
	members, isStruct := p.Leaf.Type.(*arrow.StructType)
	_, isList := p.Leaf.Type.(arrow.ListLikeType)
	digits, rest, isClosed := strings.Cut(strings.TrimPrefix(suffix, "["), "]")
	digits, lengthDigits, _ := strings.Cut(digits, " of ") // as in probs[0 of 3]
	length, _ := strconv.Atoi(lengthDigits)
	element, err := strconv.ParseUint(digits, 10, 31)
	isSubscript := isClosed && err == nil && suffix[0] == '['
	switch {
	case isSubscript && p.AppendStep(Step{Element: int(element), Length: length}):
		return p.parseSteps(rest)
	case isSubscript:
		return fmt.Errorf("column %q has type %s; the subscript [%d] needs a list", name, p.Leaf.Type, element)
	case IsVector(p.Leaf.Type) && suffix == "":
		p.AppendStep(Step{Element: 1, Length: 2})
	case isList:
		return fmt.Errorf("column %q is a list: select one element, counting from 0, as in %s[1]", name, name)
	case isStruct && strings.HasPrefix(suffix, "."):
		member, err := Resolve(members.Fields(), Column{Name: suffix[1:], Role: p.Role})
		if err != nil {
			return fmt.Errorf("within %q: %w", name, err)
		}
		p.Steps = slices.Concat(p.Steps, []Step{{Member: members.Field(member.FieldIndex).Name}}, member.Steps)
		p.Leaf = member.Leaf
	case isStruct && members.NumFields() > 0:
		return fmt.Errorf("column %q is a struct: select one member, as in %s.%s", name, name, members.Field(0).Name)
	case suffix != "":
		return fmt.Errorf("%w %q: column %q has type %s, not a struct", ErrNoColumn, p.Name, name, p.Leaf.Type)
	}
	return nil
}

// HasSameValues reports whether two paths lead to the same values.
func (p *Path) HasSameValues(other *Path) bool {
	return p.FieldIndex == other.FieldIndex && slices.Equal(p.Steps, other.Steps)
}

// CheckLength returns an error if a list of this length lacks a required element.
func (s Step) CheckLength(length int) error {
	switch {
	case s.Length > 0 && length != s.Length:
		return suggest.Errorf("the vector has %d elements, not %d: name the class of each with %s, or select one, counting from 0, "+
			"as in probability[1]", length, s.Length, suggest.NewOption("classes"))
	case s.Element >= length && !s.IsOptional:
		return fmt.Errorf("the subscript [%d] is out of range for %d elements: elements count from 0", s.Element, length)
	}
	return nil
}
