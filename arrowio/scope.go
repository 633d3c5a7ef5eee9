package arrowio

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/join"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// columnSource is the stage that produces a column.
type columnSource int

// The sources up to rowIDSource are stored: they exist for every row of a block.
const (
	fileSource columnSource = iota
	partitionSource
	missingSource
	rowIDSource
	joinedSource
	derivedSource
)

// column is a column of some stage of a plan.
type column struct {
	source columnSource
	// field has the column's name in its source, and index is its position there.
	field arrow.Field
	index int

	// A derived column has an expression over a scope, and the values of that if it is a window function.
	expression *predicate.Expression
	scope      *scope
	window     *join.Table
	// rowIDPath reads the keys of window.
	rowIDPath int
	isUsed    bool
}

func (c *column) isComputed() bool { return c.source > rowIDSource }

// scope is the columns that are visible at one stage. It implements [predicate.Scope].
type scope struct {
	planner *planner
	fields  []arrow.Field
	columns []*column
}

func (s *scope) findColumn(name string) int {
	index := slices.IndexFunc(s.fields, func(field arrow.Field) bool { return field.Name == name })
	if index < 0 {
		return slices.IndexFunc(s.fields, func(field arrow.Field) bool { return sqltext.IsSameName(field.Name, name) })
	}
	return index
}

// withColumn returns a scope in which a name stands for a column, instead of any other.
func (s *scope) withColumn(name string, c *column) *scope {
	result := &scope{planner: s.planner, fields: slices.Clone(s.fields), columns: slices.Clone(s.columns)}
	field := c.field
	field.Name = name
	if index := s.findColumn(name); index >= 0 {
		result.fields[index] = field
		result.columns[index] = c
	} else {
		result.appendColumn(field, c)
	}
	return result
}

func (s *scope) appendColumn(field arrow.Field, c *column) {
	s.fields = append(s.fields, field)
	s.columns = append(s.columns, c)
}

// extendWith returns a scope that also has those columns of a source whose names are new.
func (s *scope) extendWith(source columnSource, fields []arrow.Field) *scope {
	result := &scope{planner: s.planner, fields: slices.Clip(s.fields), columns: slices.Clip(s.columns)}
	for index, field := range fields {
		if s.findColumn(field.Name) < 0 {
			result.appendColumn(field, &column{source: source, field: field, index: index})
		}
	}
	return result
}

// resolveSource returns a path's column, and the path within that column's source.
func (s *scope) resolveSource(path scan.Path) (*column, scan.Path) {
	if path.FieldIndex == scan.MissingField {
		return &column{source: missingSource}, path
	}
	c := s.columns[path.FieldIndex]
	path.FieldIndex = c.index
	path.FieldName = c.field.Name
	return c, path
}

func (s *scope) ListFields() []arrow.Field { return s.fields }

func (s *scope) IsComputed(path scan.Path) bool { return s.columns[path.FieldIndex].isComputed() }

func (s *scope) GetProfile(path scan.Path) scan.TextProfile {
	c, path := s.resolveSource(path)
	if c.source == joinedSource {
		return s.planner.labels.getProfile(path, nil)
	}
	return s.planner.getProfile(path, s.planner.reader)
}

func (s *scope) AddPath(path scan.Path) int { return s.planner.addPath(s.resolveSource(path)) }
