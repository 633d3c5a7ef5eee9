package predicate

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
)

type literalKind int

const (
	decimalLiteral literalKind = iota // including integers
	doubleLiteral
	booleanLiteral // 0 or 1
	stringLiteral
	variableLiteral // a string that may also stand for a number
	dateLiteral
	timestampLiteral
	timestampTZLiteral
)

type literal struct {
	kind literalKind
	text string
}

func (l literal) isNumber() bool { return l.kind <= booleanLiteral }
func (l literal) isText() bool   { return l.kind == stringLiteral || l.kind == variableLiteral }

var literalKindsByType = map[string]literalKind{
	"DATE": dateLiteral, "TIMESTAMP": timestampLiteral, "TIMESTAMPTZ": timestampTZLiteral, "TIMESTAMP WITH TIME ZONE": timestampTZLiteral,
	"VARCHAR": stringLiteral, "DOUBLE": doubleLiteral, "INTEGER": decimalLiteral, "BIGINT": decimalLiteral, "DECIMAL": decimalLiteral,
}

// evaluateConstant parses a literal, or has the engine evaluate an expression such as current_date - 7.
func (b *binder) evaluateConstant(sql tokens) (value literal, ok bool) {
	value, ok = b.parseLiteral(sql)
	isVariable := sql.isVolatile() || sql.containsAny("COLLATE", "NULL", "ANY", "ALL", "SOME", "OVER") || sql.expandsColumns()
	if ok || b.Engine == nil || isVariable || b.listColumns(sql) != nil {
		return value, ok
	}
	evaluate, _ := b.constants.LoadOrStore(sql.String(), sync.OnceValues(func() (literal, bool) {
		sqlType, text, err := b.Engine.EvaluateConstant(sql.String())
		sqlType, _, _ = strings.Cut(sqlType, "(")
		kind, isKnown := literalKindsByType[sqlType]
		return literal{kind: kind, text: text}, isKnown && err == nil
	}))
	return evaluate.(func() (literal, bool))()
}

func (e *Environment) parseLiteral(sql tokens) (value literal, ok bool) {
	sql = sql.stripParentheses()
	last := sql.get(len(sql) - 1)
	switch {
	case last.kind == numberToken && (len(sql) == 1 || len(sql) == 2 && sql[0].matchesAny("-", "+")):
		value.text = last.value
		if sql.startsWith("-") {
			value.text = "-" + value.text
		}
		if strings.ContainsAny(value.text, "eE") {
			value.kind = doubleLiteral
		}
		return value, true
	case len(sql) == 2 && last.kind == stringToken:
		return parseTypedLiteral(sql[0].text, last.value)
	case len(sql) == 3 && sql[1].matchesAny("::"):
		value, ok = e.parseLiteral(sql[:1])
		if ok && value.isText() {
			return parseTypedLiteral(last.text, value.text)
		}
	case len(sql) != 1:
	case last.matchesAny("TRUE", "FALSE"):
		return literal{kind: booleanLiteral, text: strconv.Itoa(kernel.ToInt(last.matchesAny("TRUE")))}, true
	case last.kind == stringToken:
		return literal{kind: stringLiteral, text: last.value}, true
	case last.kind == variableToken:
		return literal{kind: variableLiteral, text: e.Variables[last.value]}, true
	}
	return value, false
}

// parseTypedLiteral accepts only casts that lose nothing.
func parseTypedLiteral(sqlType, text string) (literal, bool) {
	value := literal{kind: literalKindsByType[strings.ToUpper(sqlType)], text: text}
	parsed, ok := value.parseTime()
	isLossy := value.kind == dateLiteral && parsed.HasClock || value.kind != timestampTZLiteral && parsed.HasOffset
	return value, ok && value.kind >= dateLiteral && !isLossy
}

// isoTime is what DuckDB and the cell parser read alike.
var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?(Z|[+-]\d\d(:?\d\d)?)?)?)?$`)

func (l literal) parseTime() (value cell.Time, ok bool) {
	value, err := cell.Notation{}.ParseTime(l.text)
	return value, err == nil && isoTime.MatchString(l.text)
}

// isYearFirst reports whether DuckDB may read the text as a time.
func (l literal) isYearFirst() bool {
	_, err := cell.Notation{}.ParseTime(l.text)
	return err == nil && strings.IndexAny(l.text, "-/") == len("2027")
}

// hasOffset reports whether the literal is quoted text that names an instant.
func (l literal) hasOffset() bool {
	value, err := cell.Notation{}.ParseTime(l.text)
	return l.isText() && err == nil && value.HasOffset
}

var plainNumber = regexp.MustCompile(`^-?(\d{1,38}\.?\d{0,38}|\.\d{1,38})([eE][+-]?\d{1,3})?$`)

// parseNumber returns the exact value of a number, or of text that is written as one.
func (l literal) parseNumber() (*big.Rat, bool) {
	if !plainNumber.MatchString(l.text) {
		return nil, false
	}
	if l.kind == doubleLiteral {
		nearest, err := strconv.ParseFloat(l.text, 64)
		return new(big.Rat).SetFloat64(nearest), err == nil
	}
	return new(big.Rat).SetString(l.text)
}

// booleansByText has the texts that DuckDB casts to BOOLEAN.
var booleansByText = map[string]int64{"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}

// parseBoolean returns the number that a boolean column is compared with.
func (l literal) parseBoolean() (*big.Rat, bool) {
	if l.isNumber() {
		return l.parseNumber()
	}
	value, exists := booleansByText[strings.ToLower(l.text)]
	return big.NewRat(value, 1), exists && l.isText()
}
