package predicate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// input is a value that the engine is offered under a name.
type input struct {
	name string
	// readings has the path with its first conversion, and any other to try at a cost.
	readings []reading
	cost     int
}

type reading struct {
	path     scan.Path
	dataType arrow.DataType
	// isTruncated is true if dataType drops nanoseconds.
	isTruncated bool
	cast        string
}

// inputCollector offers the engine every column that a token is spelled like, and leaves it to the engine
// to tell columns from keywords. It renames only the references whose context selects a conversion or a
// member, and only where nothing can shadow a column.
type inputCollector struct {
	*binder
	sql    tokens
	inputs []input
	// isShadowed marks the tokens in subqueries, and the uses of a lambda's parameter.
	isShadowed []bool
	// converted has the references that are the subject of a test, by their first token.
	converted map[int]scan.Path
	// namesByReading has the generated names.
	namesByReading map[string]string
}

// collectInputs returns the SQL for the engine, and its inputs.
func (b *binder) collectInputs(sql tokens) (string, []input, error) {
	c := &inputCollector{binder: b, sql: slices.Clone(sql), converted: map[int]scan.Path{}, namesByReading: map[string]string{}}
	for index := range c.sql {
		c.sql[index].followsSpace = c.sql[index].followsSpace || index > 0 && sql[index-1].index < 0
		c.sql[index].index = index
	}
	c.isShadowed = findShadowedTokens(c.sql)
	instants := c.visitTests()
	var rewritten tokens
	for index := 0; index < len(c.sql); {
		next, length, err := c.collectReference(index)
		if err != nil {
			return "", nil, err
		} else if instants[index] {
			next.text += "::TIMESTAMPTZ"
		}
		rewritten = append(rewritten, next)
		index += length
	}
	return rewritten.String(), c.inputs, c.collectExpandedColumns()
}

func findShadowedTokens(sql tokens) []bool {
	isShadowed := make([]bool, len(sql))
	queryDepth := 0
	for index, t := range sql {
		if queryDepth > 0 || t.matchesAny("(") && sql[index+1:].startsQuery() {
			queryDepth += sql.getDepthChange(index)
		}
		isShadowed[index] = isShadowed[index] || queryDepth > 0
		parameters, start := sql.parseLambdaParameters(index)
		for next, depth := start, 0; parameters != nil && next < len(sql) && depth >= 0; next++ {
			depth += sql.getDepthChange(next)
			isShadowed[next] = isShadowed[next] || sql[next].isName() && slices.Contains(parameters, strings.ToLower(sql[next].value))
		}
	}
	return isShadowed
}

// parseLambdaParameters returns the names that the token at index declares. Their scope lasts from start to the enclosing bracket.
func (ts tokens) parseLambdaParameters(index int) (parameters []string, start int) {
	start = index
	if ts[index].matchesAny("LAMBDA", "FOR") {
		for next := index + 1; ts.get(next).isName() && !ts[next].matchesAny("IN") || ts.get(next).matchesAny(","); next++ {
			parameters = append(parameters, strings.ToLower(ts[next].value))
		}
	}
	switch {
	case ts[index].matchesAny("FOR"): // a list comprehension uses them before it declares them
		for depth := 0; start > 0 && depth+ts.getDepthChange(start-1) <= 0; start-- {
			depth += ts.getDepthChange(start - 1)
		}
	case ts[index].matchesAny("->"):
		for start > 0 && !ts[start].matchesAny("(") && (start == index || ts[index-1].matchesAny(")")) {
			start--
			parameters = append(parameters, strings.ToLower(ts[start].value))
		}
	}
	return parameters, start
}

// visitTests finds the conversion of each column that is compared with constants. It returns the quoted
// constants that have an offset and are compared with times: DuckDB would discard the offset.
func (c *inputCollector) visitTests() (instants map[int]bool) {
	instants = map[int]bool{}
	for start := range c.sql {
		t := c.parseTestAt(start)
		if t == nil || c.isShadowed[start] {
			continue
		}
		sides := append([]tokens{t.subject}, t.operands...)
		var columns []scan.Path
		if resolved := c.resolveComparison(t); resolved != nil && resolved.path.Conversion != nil {
			c.converted[resolved.subject.stripParentheses()[0].index] = resolved.path
			columns = []scan.Path{resolved.path}
		} else {
			for _, side := range sides {
				columns = append(columns, c.listColumns(side)...)
			}
		}
		for _, side := range sides {
			side = side.stripParentheses()
			if value, _ := c.parseLiteral(side); len(side) == 1 && value.hasOffset() {
				instants[side[0].index] = slices.ContainsFunc(columns, c.isTemporal)
			}
		}
	}
	return instants
}

func (c *inputCollector) isTemporal(path scan.Path) bool {
	if path.Conversion == nil && path.IsCell() {
		return c.scope.GetProfile(path).SampleType.IsTemporal()
	}
	return scan.GetCellType(path.GetType()).IsTemporal()
}

// parseTestAt returns nil unless a test with an operator starts at a token.
func (c *inputCollector) parseTestAt(start int) *test {
	previous := c.sql.get(start - 1)
	if start > 0 && !previous.matchesAny("(", "[", ",", ":", "AND", "OR", "NOT", "CASE", "WHEN", "THEN", "ELSE") {
		return nil
	}
	sql := c.sql[start:]
	sql = sql[:sql.findTermEnd()]
	if rest := c.sql[start+len(sql):]; previous.matchesAny("CASE") && rest.startsWith("WHEN") && len(sql) > 0 {
		return newComparisonTest(sql, "=", rest[1:][:rest[1:].findTermEnd()])
	}
	if t := parseTest(sql); t != nil && t.operator != isTrue {
		return t
	}
	return nil
}

// findTermEnd returns the length of the expression that starts the tokens, up to a connective or a separator.
func (ts tokens) findTermEnd() int {
	depth := 0
	isInBetween := false
	for index, t := range ts {
		depth += ts.getDepthChange(index)
		switch {
		case depth < 0:
			return index
		case depth > 0 || ts.get(index-1).matchesAny("."):
		case t.matchesAny("BETWEEN") || isInBetween && t.matchesAny("AND"):
			isInBetween = !isInBetween
		case t.matchesAny(",", "AND", "OR", "WHEN", "THEN", "ELSE", "AS", "FOR"):
			return index
		}
	}
	return len(ts)
}

// collectReference returns the token that replaces some tokens from an index on, and their number.
func (c *inputCollector) collectReference(index int) (_ token, length int, err error) {
	first := c.sql[index]
	if !first.isName() || c.sql.get(index-1).matchesAny(".", "::") {
		return first, 1, nil
	}
	path, length, _ := c.resolveReference(c.sql[index:])
	if length > 0 && c.sql.mayBeColumn(index) && !slices.Contains(c.isShadowed[index:index+length], true) {
		if converted, isConverted := c.converted[index]; isConverted {
			path = converted
		} else if path.IsCell() && c.isUsedAsText(path, index, length) {
			path = applyConversion(path, c.convertToText(path))
		}
		if path.Conversion != nil || length > 1 && !scan.IsNested(scan.GetValueType(path.Leaf.Type)) {
			first.text = sqltext.QuoteIdentifier(c.addRenamedInput(path))
			return first, length, nil
		}
	}
	if c.sql.get(index + 1).matchesAny("(") {
		return first, 1, nil
	}
	path, err = c.resolveName(first.value)
	if err == nil {
		c.addInput(first.value, path)
	} else if !errors.Is(err, scan.ErrNoColumn) && c.sql.mayBeColumn(index) {
		return first, 1, err
	}
	return first, 1, nil
}

// isUsedAsText reports whether a reference is concatenated, cast to text, or the operand of a cast that may fail.
func (c *inputCollector) isUsedAsText(path scan.Path, start, length int) bool {
	end := start + length
	for c.sql.get(start-1).matchesAny("(") && c.sql.get(end).matchesAny(")") && c.sql.isOperandStart(start-1) {
		start--
		end++
	}
	previous := c.sql.get(start - 1)
	rest := c.sql[end:]
	isInCast := rest.startsWith("AS") && previous.matchesAny("(")
	if (isInCast || rest.startsWith("::")) && rest.get(1).matchesAny("VARCHAR", "TEXT", "STRING") {
		return true
	} else if isInCast && c.sql.get(start-2).matchesAny("TRY_CAST") {
		profile := c.scope.GetProfile(path)
		return !profile.Notation.HasDecimalCommas && !profile.HasFormattedNumbers && !profile.SampleType.IsTemporal()
	}
	tighterOperators := []string{"+", "-", "*", "/", "//", "%", "^", "**", "::", "AT"}
	isConcatenated := previous.matchesAny("||") || rest.startsWith("||")
	return isConcatenated && !previous.matchesAny(tighterOperators...) && !rest.get(0).matchesAny(tighterOperators...)
}

// isOperandStart reports whether a parenthesis groups an expression, as opposed to a function's arguments.
func (ts tokens) isOperandStart(index int) bool {
	previous := ts.get(index - 1)
	return !previous.isName() || previous.matchesAny("AND", "OR", "NOT", "CASE", "WHEN", "THEN", "ELSE")
}

// addRenamedInput names an input after its column, since DuckDB's errors may show it.
func (c *inputCollector) addRenamedInput(path scan.Path) (name string) {
	key := fmt.Sprint(path.FieldIndex, path.Steps)
	if conversion := path.Conversion; conversion != nil {
		key += fmt.Sprintf("%s %t %p", conversion.Type, conversion.DropsMissing, conversion.Spellings)
	}
	if c.namesByReading[key] == "" {
		c.namesByReading[key] = fmt.Sprintf("%s (%d)", path.Name, len(c.namesByReading)+1)
		c.addInput(c.namesByReading[key], path)
	}
	return c.namesByReading[key]
}

func (c *inputCollector) addInput(name string, path scan.Path) {
	if slices.ContainsFunc(c.inputs, func(other input) bool { return strings.EqualFold(other.name, name) }) {
		return
	}
	added := input{name: name, readings: []reading{newReading(path)}}
	timestamp, isTimestamp := path.GetType().(*arrow.TimestampType)
	if path.IsCell() && path.Conversion == nil {
		first, second, cost := c.inferConversions(path)
		added.readings = []reading{newReading(applyConversion(path, first)), newReading(applyConversion(path, second))}
		added.cost = cost
		if second.IsProvisional { // the functions of dates cannot choose a type for NULL
			third := &scan.Conversion{Type: cell.TimestampType, IsProvisional: true}
			added.readings = append(added.readings, newReading(applyConversion(path, third)))
		}
	} else if isTimestamp && timestamp.Unit == arrow.Nanosecond { // DuckDB compares no instant with nanoseconds
		truncated := &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: timestamp.TimeZone}
		added.readings = append(added.readings, reading{path: path, dataType: truncated, isTruncated: true})
		added.cost = likelyCost
	} else if array, isArray := path.Leaf.Type.(*arrow.FixedSizeListType); isArray && arrow.IsFloating(array.Elem().ID()) {
		cast := fmt.Sprintf("::FLOAT%d[%d]", max(4, scan.GetBitWidth(array.Elem())/8), array.Len()) // for the functions of embeddings
		added.readings = append(added.readings, reading{path: path, dataType: path.GetType(), cast: cast})
		added.cost = possibleCost
	}
	c.inputs = append(c.inputs, added)
}

func newReading(path scan.Path) reading {
	if path.Conversion != nil && path.Conversion.Type == cell.NullType {
		return reading{path: path, dataType: arrow.Null}
	} else if scan.IsUntyped(path.Leaf) && !path.IsCell() {
		return reading{path: path, dataType: path.GetType(), cast: "::JSON::" + formatJSONType(path.Leaf)}
	}
	return reading{path: path, dataType: path.GetType()}
}

// collectExpandedColumns offers every column to COLUMNS, which selects by pattern.
func (c *inputCollector) collectExpandedColumns() error {
	for index := range c.sql {
		if c.sql[index:].startsWith("COLUMNS", "(", "*") && !c.isShadowed[index] {
			return errors.New("COLUMNS(*) is not supported: select the columns with a pattern, as in COLUMNS('^p_')")
		}
	}
	for index := 0; index < len(c.fields) && c.sql.expandsColumns(); index++ {
		c.addInput(c.fields[index].Name, scan.NewPath(c.fields, index, scan.TextRole))
	}
	return nil
}

// formatJSONType returns the SQL type of a field of a JSON file.
func formatJSONType(field arrow.Field) string {
	switch typed := field.Type.(type) {
	case *arrow.ListType:
		return formatJSONType(typed.ElemField()) + "[]"
	case *arrow.StructType:
		var members []string
		for _, member := range typed.Fields() {
			members = append(members, sqltext.QuoteIdentifier(member.Name)+" "+formatJSONType(member))
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	}
	sqlType, _ := field.Metadata.GetValue(scan.JSONTypeKey)
	return sqlType
}
