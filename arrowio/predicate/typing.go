package predicate

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
)

// A column of a text file, or a partition, has the type of its cells. The constants that it is compared
// with take precedence, since 1.10 may be a number or a version, and a sample may mislead.

// comparison is a test of one scalar column.
type comparison struct {
	*test
	path scan.Path
	// literals are the operands that are constant.
	literals []literal
	// mapCase is set if the subject is lower or upper of the column.
	mapCase func(string) string
}

var caseFunctions = map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper}

// resolveCaseComparison returns nil unless a test is like lower(country) = 'de'. That is the most common
// function in filters, and starting the engine takes as long as a scan of ten million rows. The constants
// must be ASCII, on which all versions of Unicode agree.
func (b *binder) resolveCaseComparison(t *test) *comparison {
	mapCase := caseFunctions[strings.ToLower(t.subject[0].text)]
	argument, isCall := t.subject[1:].unwrap()
	if mapCase == nil || !isCall || t.operator != isIn {
		return nil
	}
	path, isColumn := b.resolveScalar(argument)
	if !isColumn || path.GetType().ID() != arrow.STRING {
		return nil
	} else if path.IsCell() {
		conversion := b.convertToText(path)
		conversion.DropsMissing = conversion.DropsMissing && !conversion.IsProvisional
		path = applyConversion(path, conversion)
	}
	c := &comparison{test: t, path: path, mapCase: mapCase}
	for _, operand := range t.operands {
		if value, isLiteral := b.parseLiteral(operand); isLiteral && utf8.RuneCountInString(value.text) == len(value.text) {
			c.literals = append(c.literals, value)
		}
	}
	return c
}

// resolveComparison returns nil unless one side of a test is a scalar column.
func (b *binder) resolveComparison(t *test) *comparison {
	path, isColumn := b.resolveScalar(t.subject)
	if !isColumn && t.symbol != "" {
		t = newComparisonTest(t.operands[0], comparisonSymbols[t.symbol].reversed, t.subject)
		path, isColumn = b.resolveScalar(t.subject)
	}
	if !isColumn {
		return nil
	}
	c := &comparison{test: t, path: path}
	for _, operand := range t.operands {
		if value, isConstant := b.evaluateConstant(operand); isConstant {
			c.literals = append(c.literals, value)
		}
	}
	if path.IsCell() && (c.literals != nil || c.operands == nil) {
		c.path = applyConversion(path, b.chooseConversion(c))
	}
	return c
}

// applyConversion leaves numbers to the reader's vectorized parser.
func applyConversion(path scan.Path, conversion *scan.Conversion) scan.Path {
	path.Conversion = conversion
	path.Role = scan.TextRole
	if conversion.Type == cell.NumberType {
		path.Role = scan.OperandRole
	}
	return path
}

func (b *binder) chooseConversion(c *comparison) *scan.Conversion {
	isTyped := func(l literal) bool { return !l.isText() }
	isTruthValue := func(l literal) bool {
		_, isBoolean := l.parseBoolean()
		return l.kind == booleanLiteral || isBoolean && !plainNumber.MatchString(l.text)
	}
	switch index := slices.IndexFunc(c.literals, isTyped); {
	case c.operator == isTrue || index >= 0 && slices.ContainsFunc(c.literals, isTruthValue):
		if profile := b.scope.GetProfile(c.path); profile.GetLikelyType().IsNumeric() {
			return &scan.Conversion{Type: cell.NumberType}
		}
		return &scan.Conversion{Type: cell.BooleanType}
	case index >= 0 && c.literals[index].isNumber():
		return b.convertToNumber(c)
	case index >= 0:
		return b.convertToTime(c.path)
	case c.literals == nil:
		return b.convertToText(c.path)
	}
	return b.chooseConversionForText(c)
}

// chooseConversionForText handles quoted constants, which in DuckDB take the column's type.
func (b *binder) chooseConversionForText(c *comparison) *scan.Conversion {
	isEquality := c.operator == isIn || c.operator == isDistinct
	isNumber := func(l literal) bool { return plainNumber.MatchString(l.text) }
	isBoolean := func(l literal) bool {
		_, ok := l.parseBoolean()
		return ok
	}
	profile := b.scope.GetProfile(c.path)
	likelyType := profile.GetLikelyType()
	isDeclaredText := isJSONString(c.path)
	switch {
	case areAll(c.literals, literal.isYearFirst) && (!isEquality || profile.SampleType.IsTemporal()):
		return b.convertToTime(c.path)
	case profile.SampleType.IsTemporal() && !isEquality:
		return b.convertToTime(c.path)
	case profile.SampleType == cell.BooleanType && !isDeclaredText && areAll(c.literals, isBoolean):
		return &scan.Conversion{Type: cell.BooleanType}
	case !isEquality && !isDeclaredText && likelyType.IsNumeric() && areAll(c.literals, isNumber):
		return b.convertToNumber(c)
	}
	conversion := b.convertToText(c.path)
	var constants []string
	for _, l := range c.literals {
		constants = append(constants, l.text)
	}
	conversion.DropsMissing = conversion.DropsMissing && profile.SampleType != cell.NullType && !slices.ContainsFunc(constants, cell.IsMissing)
	if isEquality && (likelyType.IsTemporal() || profile.SampleType.IsNumeric() && !isDeclaredText) {
		conversion.Spellings = scan.NewSpellings(constants, c.literals[0].kind == variableLiteral, b.Zone)
	}
	return conversion
}

func areAll(literals []literal, satisfies func(literal) bool) bool {
	return !slices.ContainsFunc(literals, func(l literal) bool { return !satisfies(l) })
}

func isJSONString(path scan.Path) bool { return path.Leaf.Metadata.FindKey(scan.JSONStringKey) >= 0 }

// convertToNumber reads integers exactly if a constant is too large for a double to tell them apart.
func (b *binder) convertToNumber(c *comparison) *scan.Conversion {
	isLargeInteger := func(l literal) bool {
		number, _ := strconv.ParseFloat(l.text, 64)
		return math.Abs(number) >= cell.MaxExactInteger && l.kind != doubleLiteral && !strings.ContainsAny(l.text, "eE")
	}
	if !slices.ContainsFunc(c.literals, isLargeInteger) {
		return &scan.Conversion{Type: cell.NumberType}
	}
	sampleType := b.scope.GetProfile(c.path).SampleType
	if !sampleType.IsNumeric() {
		sampleType = cell.WideIntegerType
	}
	return &scan.Conversion{Type: sampleType}
}

func (b *binder) convertToTime(path scan.Path) *scan.Conversion {
	profile := b.scope.GetProfile(path)
	conversion := &scan.Conversion{Type: cell.TimestampTZType, DateOrder: profile.Notation.DateOrder}
	if profile.SampleType.IsTemporal() {
		conversion.Type = profile.SampleType
	}
	return conversion
}

// convertToText keeps each cell's spelling. NA is missing unless the column's other cells are text.
func (b *binder) convertToText(path scan.Path) *scan.Conversion {
	profile := b.scope.GetProfile(path)
	isText := profile.SampleType == cell.TextType || isJSONString(path) && !profile.SampleType.IsTemporal()
	return &scan.Conversion{
		Type:          cell.TextType,
		DateOrder:     profile.Notation.DateOrder,
		DropsMissing:  !isText,
		IsProvisional: profile.SampleType == cell.NullType,
	}
}

// The costs of reading a column as its second type, if an expression does not bind with the first.
const (
	likelyCost = 1 + iota
	possibleCost
	unlikelyCost
)

// InferConversion returns the conversion of a column that no constant is compared with, and that must
// have its own type: a stray text among numbers is an error.
func InferConversion(profile scan.TextProfile) *scan.Conversion {
	return &scan.Conversion{Type: cmp.Or(profile.GetLikelyType(), cell.TextType), DateOrder: profile.Notation.DateOrder}
}

// inferConversions returns the two readings of a column that no constant is compared with.
func (b *binder) inferConversions(path scan.Path) (first, second *scan.Conversion, cost int) {
	profile := b.scope.GetProfile(path)
	text := b.convertToText(path)
	typed := InferConversion(profile)
	isDeclaredText := isJSONString(path) && !typed.Type.IsTemporal()
	switch {
	case profile.SampleType == cell.NullType:
		text.DropsMissing = false
		return text, &scan.Conversion{Type: cell.NullType, IsProvisional: true}, likelyCost
	case typed.Type == cell.TextType:
		return text, &scan.Conversion{Type: cell.NumberType}, unlikelyCost
	case profile.SampleType == cell.TextType || profile.HasLeadingZeros || isDeclaredText:
		return text, typed, likelyCost
	}
	return typed, text, possibleCost
}
