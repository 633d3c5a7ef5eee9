package predicate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

type tokenKind int

const (
	wordToken       tokenKind = iota // a keyword or an unquoted identifier
	identifierToken                  // a quoted identifier
	stringToken
	numberToken
	variableToken
	symbolToken
	opaqueToken // a string with escapes or dollar quotes, which only DuckDB evaluates
)

type token struct {
	kind tokenKind
	// text is as written, and value is without quotes.
	text, value  string
	followsSpace bool
	// index is the token's position in its expression.
	index int
}

func newSymbol(text string) token {
	return token{kind: symbolToken, text: text, followsSpace: true, index: -1}
}

// tokens is a SQL expression.
type tokens []token

// The groups of tokenPattern are in the order of groupKinds.
var (
	tokenPattern = regexp.MustCompile(`^(?s:` +
		`([eE]'(?:[^'\\]|\\.|'')*')|` +
		`([\pL_][\pL\pN\pM_$]*)|` +
		`("(?:[^"]|"")*")|` +
		`('(?:[^']|'')*')|` +
		`((?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?)|` +
		`(\$\w+)|` +
		`(<=>|<->|->>|::|<=|>=|<>|!=|==|\|\||->|<<|>>|<@|@>|:=|=>|[^'"]))`)
	groupKinds   = []tokenKind{opaqueToken, wordToken, identifierToken, stringToken, numberToken, variableToken, symbolToken}
	spacePattern = regexp.MustCompile(`^(?s:[\s\p{Z}]|--[^\n]*|/\*.*?\*/)*`)
	dollarQuote  = regexp.MustCompile(`^\$\w*\$`)
)

func tokenize(text string) (result tokens, err error) {
	for {
		space := spacePattern.FindString(text)
		text = text[len(space):]
		if text == "" {
			return result, result.checkBrackets()
		}
		next, ok := readToken(text)
		if !ok {
			return nil, fmt.Errorf("the quote in %s is not closed", suggest.Truncate(text))
		}
		next.followsSpace = space != ""
		next.index = len(result)
		result = append(result, next)
		text = text[len(next.text):]
	}
}

func readToken(text string) (next token, ok bool) {
	if tag := dollarQuote.FindString(text); tag != "" {
		body, _, isClosed := strings.Cut(text[len(tag):], tag)
		return token{kind: opaqueToken, text: tag + body + tag}, isClosed
	}
	groups := tokenPattern.FindStringSubmatch(text)
	if groups == nil {
		return next, false
	}
	next = token{kind: groupKinds[slices.Index(groups[1:], groups[0])], text: groups[0], value: groups[0]}
	switch next.kind {
	case identifierToken, stringToken:
		quote := next.text[:1]
		next.value = strings.ReplaceAll(next.text[1:len(next.text)-1], quote+quote, quote)
	case variableToken:
		next.value = next.text[1:]
	case numberToken:
		next.value = strings.ReplaceAll(next.text, "_", "")
	}
	return next, true
}

// matchesAny reports whether the token is one of some keywords or symbols.
func (t token) matchesAny(texts ...string) bool {
	isKeyword := t.kind == wordToken || t.kind == symbolToken
	return isKeyword && slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(t.text, text) })
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == identifierToken }

// get returns an empty symbol outside the expression.
func (ts tokens) get(index int) token {
	if index < 0 || index >= len(ts) {
		return token{kind: symbolToken}
	}
	return ts[index]
}

// startsWith reports whether the first tokens are the given keywords or symbols.
func (ts tokens) startsWith(texts ...string) bool {
	for index, text := range texts {
		if !ts.get(index).matchesAny(text) {
			return false
		}
	}
	return true
}

func (ts tokens) containsAny(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.matchesAny(texts...) })
}

// getDepthChange returns 1 if a token opens a bracket or a CASE, and -1 if it closes one.
func (ts tokens) getDepthChange(index int) int {
	if ts.get(index - 1).matchesAny(".") { // a member may be named like a keyword
		return 0
	}
	return kernel.ToInt(ts[index].matchesAny("(", "[", "{", "CASE")) - kernel.ToInt(ts[index].matchesAny(")", "]", "}", "END"))
}

func (ts tokens) checkBrackets() error {
	const maxDepth = 200
	depth := 0
	for index := 0; index < len(ts) && depth >= 0 && depth <= maxDepth; index++ {
		depth += ts.getDepthChange(index)
	}
	switch {
	case len(ts) == 0:
		return errors.New("the expression is empty")
	case depth > maxDepth:
		return fmt.Errorf("brackets are nested more than %d deep", maxDepth)
	case depth != 0:
		return errors.New("the brackets are unbalanced")
	case ts.containsAny(";"):
		return errors.New("a semicolon is not allowed: write one expression")
	}
	return nil
}

// findTopLevel returns the index of the first given keyword or symbol outside brackets, or -1.
func (ts tokens) findTopLevel(texts ...string) int {
	depth := 0
	for index, t := range ts {
		depth += ts.getDepthChange(index)
		if depth == 0 && t.matchesAny(texts...) && !ts.get(index-1).matchesAny(".") {
			return index
		}
	}
	return -1
}

// split divides the expression at a top-level separator. The AND of a BETWEEN is no separator.
func (ts tokens) split(separator string) (parts []tokens) {
	start := 0
	isInBetween := false
	for offset := 0; ; offset++ {
		index := ts[offset:].findTopLevel(separator, "BETWEEN")
		if index < 0 {
			return append(parts, ts[start:])
		}
		offset += index
		switch {
		case ts[offset].matchesAny("BETWEEN"):
			isInBetween = separator == "AND"
		case isInBetween:
			isInBetween = false
		default:
			parts = append(parts, ts[start:offset])
			start = offset + 1
		}
	}
}

// unwrap returns what is inside parentheses that enclose the entire expression, unless that is a query.
func (ts tokens) unwrap() (inner tokens, ok bool) {
	if !ts.startsWith("(") || ts.findTopLevel(")") != len(ts)-1 {
		return ts, false
	}
	inner = ts[1 : len(ts)-1]
	return inner, len(inner) > 0 && !inner.startsQuery() && inner.findTopLevel("UNION", "EXCEPT", "INTERSECT") < 0
}

func (ts tokens) stripParentheses() tokens {
	for {
		inner, isEnclosed := ts.unwrap()
		if !isEnclosed {
			return ts
		}
		ts = inner
	}
}

// startsQuery reports whether the tokens after a parenthesis are a subquery.
func (ts tokens) startsQuery() bool {
	return ts.get(0).matchesAny("SELECT", "WITH", "FROM", "TABLE", "PIVOT", "UNPIVOT") || ts.startsWith("VALUES", "(")
}

// containsCall reports whether one of some functions is called.
func (ts tokens) containsCall(names ...string) bool {
	for index, t := range ts {
		isNamed := func(name string) bool { return strings.EqualFold(t.value, name) }
		if t.isName() && ts.get(index+1).matchesAny("(") && slices.ContainsFunc(names, isNamed) {
			return true
		}
	}
	return false
}

func (ts tokens) expandsColumns() bool { return ts.containsCall("COLUMNS") }

// isVolatile reports whether the expression must be evaluated once for each row.
func (ts tokens) isVolatile() bool {
	return ts.containsCall("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval", "error")
}

// String returns SQL without comments.
func (ts tokens) String() string {
	var sql strings.Builder
	for index, t := range ts {
		if index > 0 && (t.followsSpace || ts[index-1].index < 0) {
			sql.WriteByte(' ')
		}
		sql.WriteString(t.text)
	}
	return sql.String()
}
