// Package predicate evaluates filters and derived columns on blocks of rows. DuckDB defines their meaning,
// and an [Engine] evaluates them. As an optimization, AND, OR, NOT and comparisons of a column with
// constants are evaluated here, on statistics and dictionary entries where possible. Both get typed
// arrays: typing.go decides how the cells of a text file are read.
package predicate

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Environment is what an expression depends on, apart from its columns.
type Environment struct {
	// Variables are the values of $name.
	Variables map[string]string
	// Zone is the time zone of times without an offset.
	Zone *time.Location
	// Engine may be nil.
	Engine Engine

	// constants has the engine's results by SQL, so that now() is one time in every file.
	constants sync.Map
}

// Filter is a parsed condition.
type Filter struct {
	source
	root *term
}

// source is an expression as the user wrote it.
type source struct {
	*Environment
	// description names the expression in errors.
	description  string
	tokens       tokens
	operandTypes *operandTypes
}

// term is a conjunction, a disjunction or a leaf. NOT has been pushed to the leaves, so only the rows
// for which a term is true matter, and NULL behaves as false.
type term struct {
	sql           tokens
	isNegated     bool
	children      []*term
	isConjunction bool
}

// ParseFilter parses a condition. kind names it in errors, as in "filter".
func (e *Environment) ParseFilter(kind, condition string) (_ *Filter, err error) {
	f := new(Filter)
	f.source, err = e.parseSource(fmt.Sprintf("the %s %q", kind, condition), condition)
	if err != nil {
		return nil, err
	}
	f.root = &term{sql: f.tokens}
	if !f.tokens.expandsColumns() { // DuckDB repeats the entire condition for each column
		f.root = parseTerm(f.tokens, false)
	}
	return f, nil
}

func (e *Environment) parseSource(description, sql string) (s source, err error) {
	s = source{Environment: e, description: description, operandTypes: new(operandTypes)}
	s.tokens, err = tokenize(sql)
	for _, t := range s.tokens {
		if _, isSet := e.Variables[t.value]; t.kind == variableToken && !isSet {
			err = NewUnsetVariableError(t.value)
		}
	}
	return s, s.wrapError(err)
}

// ListQuotedNames returns the identifiers in double quotes.
func (s *source) ListQuotedNames() (names []string) {
	for _, t := range s.tokens {
		if t.kind == identifierToken {
			names = append(names, t.value)
		}
	}
	return names
}

// NewUnsetVariableError reports a $name without a value.
func NewUnsetVariableError(name string) error {
	return fmt.Errorf("$%s has no value: give it one with --set %[1]s=VALUE", name)
}

func (s *source) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in %s: %w", s.description, err)
}

func parseTerm(sql tokens, isNegated bool) *term {
	for _, connective := range []string{"OR", "AND"} {
		if parts := sql.split(connective); len(parts) > 1 {
			return parseTerms(sql, parts, connective == "AND", isNegated)
		}
	}
	isInverted := false
	for sql.startsWith("NOT") {
		sql = sql[1:]
		isInverted = !isInverted
	}
	if inner, ok := sql.unwrap(); ok {
		return parseTerm(inner, isNegated != isInverted)
	}
	return &term{sql: sql, isNegated: isNegated != isInverted}
}

func parseTerms(sql tokens, parts []tokens, isConjunction, isNegated bool) *term {
	result := &term{sql: sql, isNegated: isNegated, isConjunction: isConjunction != isNegated}
	for _, part := range parts {
		child := parseTerm(part, isNegated)
		if child.children != nil && child.isConjunction == result.isConjunction {
			result.children = append(result.children, child.children...)
		} else {
			result.children = append(result.children, child)
		}
	}
	return result
}

// listConjuncts returns the terms that must all be true.
func (t *term) listConjuncts() []*term {
	if t.isConjunction {
		return t.children
	}
	return []*term{t}
}

// joinTerms returns the SQL that is true if all the terms are.
func joinTerms(terms []*term) (sql tokens) {
	for index, t := range terms {
		if index > 0 {
			sql = append(sql, newSymbol("AND"))
		}
		if t.isNegated {
			sql = append(sql, newSymbol("NOT"))
		}
		sql = append(sql, newSymbol("("))
		sql = append(sql, t.sql...)
		sql = append(sql, newSymbol(")"))
	}
	return sql
}

type operator int

// The other comparisons are negations of these. That also orders NaN above every number, as DuckDB does.
const (
	isIn operator = iota
	isLess
	isLessOrEqual
	isBetween
	isNull
	isTrue
	// The engine evaluates these.
	isDistinct
	isLike
)

// test is the syntax of a leaf that applies an operator to a subject and some operands.
type test struct {
	subject   tokens
	operator  operator
	isNegated bool
	operands  []tokens
	// symbol is set if the subject and the operand can be swapped.
	symbol string
}

var comparisonSymbols = map[string]struct {
	operator  operator
	isNegated bool
	reversed  string
}{
	"=":  {operator: isIn, reversed: "="},
	"==": {operator: isIn, reversed: "="},
	"<>": {operator: isIn, isNegated: true, reversed: "<>"},
	"!=": {operator: isIn, isNegated: true, reversed: "<>"},
	"<":  {operator: isLess, reversed: ">"},
	">=": {operator: isLess, isNegated: true, reversed: "<="},
	"<=": {operator: isLessOrEqual, reversed: ">="},
	">":  {operator: isLessOrEqual, isNegated: true, reversed: "<"},
}

// testOperators bind more loosely than arithmetic.
var testOperators = strings.Fields("= == <> != < <= > >= IS ISNULL NOTNULL NOT IN BETWEEN LIKE ILIKE GLOB SIMILAR , FROM AND OR ESCAPE")

func newComparisonTest(subject tokens, symbol string, operand tokens) *test {
	meaning := comparisonSymbols[symbol]
	return &test{subject: subject, operator: meaning.operator, isNegated: meaning.isNegated, operands: []tokens{operand}, symbol: symbol}
}

// parseTest returns nil unless a leaf has one of the operators, and no other that binds as loosely.
func parseTest(sql tokens) *test {
	index := sql.findTopLevel(testOperators...)
	if index < 0 {
		return &test{subject: sql, operator: isTrue}
	}
	t := parseOperation(sql[:index], sql[index:])
	isCompound := func(operand tokens) bool { return len(operand) == 0 || operand.findTopLevel(testOperators...) >= 0 }
	if t == nil || index == 0 || slices.ContainsFunc(t.operands, isCompound) {
		return nil
	}
	return t
}

func parseOperation(subject, rest tokens) *test {
	if _, isComparison := comparisonSymbols[rest[0].text]; isComparison {
		return newComparisonTest(subject, rest[0].text, rest[1:])
	}
	t := &test{subject: subject}
	hasIs := rest.startsWith("IS")
	if hasIs {
		rest = rest[1:]
	}
	t.isNegated = rest.startsWith("NOT")
	if t.isNegated {
		rest = rest[1:]
	}
	list, isList := rest[min(1, len(rest)):].unwrap()
	switch {
	case hasIs && len(rest) == 1 && rest.startsWith("NULL"):
		t.operator = isNull
	case hasIs && rest.startsWith("DISTINCT", "FROM"):
		t.operator = isDistinct
		t.operands = []tokens{rest[2:]}
	case hasIs:
		return nil
	case rest.startsWith("IN") && isList:
		t.operands = list.split(",")
	case rest.startsWith("BETWEEN") && len(rest[1:].split("AND")) == 2:
		t.operator = isBetween
		t.operands = rest[1:].split("AND")
	case rest.get(0).matchesAny("LIKE", "ILIKE", "GLOB", "SIMILAR"):
		t.operator = isLike
	default:
		return nil
	}
	return t
}

// MayReadTables reports whether an expression may have a subquery.
func MayReadTables(sql string) bool {
	return strings.Contains(strings.ToUpper(sql), "FROM")
}
