package predicate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// Scope is the columns that an expression may name.
type Scope interface {
	ListFields() []arrow.Field
	// GetProfile describes the cells of an untyped path.
	GetProfile(path scan.Path) scan.TextProfile
	// IsComputed reports whether a path is joined or derived, and so exists only for selected rows.
	IsComputed(path scan.Path) bool
	// AddPath returns the index by which a block reads a path.
	AddPath(path scan.Path) int
}

// binder resolves one expression in one scope.
type binder struct {
	*source
	scope  Scope
	fields []arrow.Field
}

func (s *source) newBinder(scope Scope) *binder {
	return &binder{source: s, scope: scope, fields: scope.ListFields()}
}

// resolveName finds a column or, as in a column option, a value such as "user.tier" inside one.
func (b *binder) resolveName(name string) (scan.Path, error) {
	column := scan.Column{Name: name, Role: scan.TextRole}
	index, err := scan.FindField(b.fields, column)
	if errors.Is(err, scan.ErrNoColumn) {
		return scan.Resolve(b.fields, column)
	}
	return scan.NewPath(b.fields, index, column.Role), err
}

// resolveReference resolves a column with its members and elements at the start of an expression, and
// returns the number of its tokens. That is 0 if there is none.
func (b *binder) resolveReference(sql tokens) (path scan.Path, length int, err error) {
	switch first := sql.get(0); {
	case sql.startsWith("list_extract", "("):
		path, length, _ = b.resolveReference(sql[2:])
		if length == 0 || !b.appendSubscript(&path, sql[2+length:], ",", ")") {
			return path, 0, nil
		}
		length += 5
	case !first.isName() || first.value == "" || first.matchesAny("NULL", "TRUE", "FALSE") || sql.get(1).matchesAny("("):
		return path, 0, nil
	default:
		path, err = b.resolveName(first.value)
		if err != nil {
			return path, 0, err
		}
		length = 1
	}
	for {
		rest := sql[length:]
		isMember := rest.startsWith(".") && rest.get(1).isName() && rest[1].value != "" && !rest.get(2).matchesAny("(")
		switch {
		case isMember && path.AppendStep(scan.Step{Member: rest[1].value}):
			path.Name += "." + rest[1].value
			length += 2
		case b.appendSubscript(&path, rest, "[", "]"):
			length += 3
		default:
			return path, length, nil
		}
	}
}

// appendSubscript follows a positive SQL subscript between two symbols, unless it selects a character.
func (b *binder) appendSubscript(path *scan.Path, sql tokens, opening, closing string) bool {
	position, err := strconv.ParseUint(sql.get(1).text, 10, 31)
	if err != nil || position == 0 || !sql.startsWith(opening) || !sql.get(2).matchesAny(closing) {
		return false
	}
	if path.IsCell() {
		if profile := b.scope.GetProfile(*path); profile.GetLikelyType() != cell.ListType && profile.SampleType != cell.NullType {
			return false
		}
	}
	return path.AppendStep(scan.Step{Element: int(position) - 1, IsOptional: true})
}

// resolveScalar reports whether an entire expression is a reference to a scalar.
func (b *binder) resolveScalar(sql tokens) (scan.Path, bool) {
	sql = sql.stripParentheses()
	path, length, _ := b.resolveReference(sql)
	return path, length > 0 && length == len(sql) && !scan.IsNested(scan.GetValueType(path.Leaf.Type))
}

// checkName rejects a lone name that is no column. DuckDB would take some, such as user, for functions.
func (b *binder) checkName(sql tokens) error {
	if len(sql) != 1 || sql[0].matchesAny("LOCALTIME", "LOCALTIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP") {
		return nil
	}
	_, _, err := b.resolveReference(sql)
	return err
}

// mayBeColumn reports whether the syntax allows a column at an index, and not only a type, a unit or a function.
func (ts tokens) mayBeColumn(index int) bool {
	previous := ts.get(index - 1)
	next := ts.get(index + 1)
	followsValue := previous.matchesAny(")") || previous.kind == numberToken || previous.kind == stringToken || previous.kind == variableToken
	precedesValue := next.kind == stringToken || next.kind == numberToken || next.matchesAny(":=", "=>")
	return ts[index].isName() && !followsValue && !precedesValue && !previous.matchesAny(".", "::", "AS", "COLLATE")
}

// listColumns returns the values that an expression seems to name.
func (b *binder) listColumns(sql tokens) (paths []scan.Path) {
	for index := range sql {
		if !sql.mayBeColumn(index) {
			continue
		} else if path, length, _ := b.resolveReference(sql[index:]); length > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// CheckSubscripts rejects a list that has a subscript both in SQL, which counts from 1, and in
// a column option, which counts from 0.
func (s *source) CheckSubscripts(columns []scan.Column) error {
	for index, t := range s.tokens {
		start := index - 1
		for s.tokens.get(start - 1).matchesAny(".") {
			start -= 2
		}
		if !t.matchesAny("[") || !s.tokens.get(start).isName() {
			continue
		}
		list := strings.ReplaceAll(s.tokens[start:index].String(), `"`, "")
		for _, column := range columns {
			if name, _, hasSubscript := strings.Cut(column.Name, "["); hasSubscript && sqltext.IsSameName(name, list) {
				return s.wrapError(fmt.Errorf("SQL counts the elements of %s from 1, but the column option %s counts from 0: "+
					"write list_extract(%[1]s, N) in SQL, where N is 1 for the first element", list, column.Name))
			}
		}
	}
	return nil
}
