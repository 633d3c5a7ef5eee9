package predicate

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// typedComparison compares a column with constants, or tests it for NULL.
type typedComparison struct {
	pathIndex             int
	name                  string
	matcher               matcher // nil if no value matches
	isNullTest, isNegated bool
	// needsSelection is true if reading a row that is no candidate may fail.
	needsSelection bool
}

// listTests returns the comparisons that must all hold, before negation. It returns nil if the engine must
// evaluate the test.
func (c *comparison) listTests(zone *time.Location) (tests []*typedComparison) {
	dataType := c.path.GetType()
	literals, haveCommonType := unifyLiterals(c.literals, dataType)
	add := func(operator operator, isNegated bool, literals ...literal) {
		tests = append(tests, &typedComparison{matcher: newMatcher(operator, literals, dataType, zone), isNegated: isNegated})
	}
	switch {
	case c.operator == isNull:
		return []*typedComparison{{isNullTest: true}}
	case c.operator > isTrue || len(literals) < len(c.operands) || !haveCommonType:
		return nil
	case c.operator == isTrue:
		add(isIn, true, literal{kind: booleanLiteral, text: "0"})
	case c.operator == isBetween:
		add(isLess, true, literals[0])
		add(isLessOrEqual, false, literals[1])
	default:
		add(c.operator, false, literals...)
	}
	if dataType.ID() != arrow.NULL && (tests[0].matcher == nil || tests[len(tests)-1].matcher == nil) {
		return nil
	} else if c.mapCase != nil {
		tests[0].matcher.(*stringMatcher).mapCase = c.mapCase
	}
	return tests
}

func (c *typedComparison) matchesNull() bool { return c.isNullTest && !c.isNegated }

func (c *typedComparison) restrict(e *evaluation, candidates []uint64) error {
	if c.needsSelection {
		return e.restrictSelected(candidates, func(selection *scan.Selection, matches []uint64) error {
			return c.matchRows(e, selection, matches)
		})
	}
	matches := e.acquireBitmap(e.block.Len)
	defer e.releaseBitmap(matches)
	err := c.matchRows(e, nil, matches)
	if err == nil {
		intersect(candidates, matches)
	}
	return err
}

// entryTable is a comparison's result for each entry of a dictionary.
type entryTable struct {
	dictionary arrow.ArrayData
	matches    []uint64
}

// matchRows evaluates each dictionary only once.
func (c *typedComparison) matchRows(e *evaluation, selection *scan.Selection, matches []uint64) error {
	values, err := e.block.Read(c.pathIndex, selection)
	if err != nil {
		return e.block.Origin.LocateError(err, c.name)
	}
	column, isDictionary := values.(*array.Dictionary)
	if !isDictionary {
		c.matchValues(e, matches, values)
		return nil
	}
	table := getState(&e.tables, c)
	if table.dictionary != column.Data().Dictionary() {
		table.matches = kernel.Resize(table.matches, kernel.GetWordCount(column.Dictionary().Len()))
		c.matchValues(e, table.matches, column.Dictionary())
		table.dictionary = column.Data().Dictionary()
	}
	e.lookupEntries(matches, column, table.matches, c.matchesNull())
	return nil
}

// lookupEntries sets the bit of each row of a dictionary array to that of its entry.
func (e *evaluation) lookupEntries(bitmap []uint64, column *array.Dictionary, entryBits []uint64, matchesNull bool) {
	clear(bitmap)
	if column.NullN() < column.Len() {
		kernel.LookupBits(bitmap, scan.GetIndexes(column, &e.indexes), entryBits)
	}
	e.setNulls(bitmap, column, matchesNull)
}

// setNulls sets the bits of a column's NULL rows to one value.
func (e *evaluation) setNulls(bitmap []uint64, column arrow.Array, value bool) {
	if column.NullN() == 0 {
		return
	}
	nulls := e.acquireBitmap(column.Len())
	defer e.releaseBitmap(nulls)
	clear(nulls)
	if column.DataType().ID() != arrow.NULL {
		scan.CopyBitmap(nulls, column.NullBitmapBytes(), column)
	}
	kernel.InvertBitmap(nulls, column.Len())
	if value {
		union(bitmap, nulls)
	} else {
		subtract(bitmap, nulls)
	}
}

func (c *typedComparison) matchValues(e *evaluation, bitmap []uint64, values arrow.Array) {
	if c.matcher == nil || values.NullN() == values.Len() {
		clear(bitmap)
	} else {
		c.matcher.matchValues(bitmap, values)
	}
	if c.isNegated {
		kernel.InvertBitmap(bitmap, values.Len())
	}
	e.setNulls(bitmap, values, c.matchesNull())
}

func (c *typedComparison) classify(getStatistics func(int) scan.Statistics) outcome {
	statistics := getStatistics(c.pathIndex)
	forValues := sometimes
	if c.matcher == nil {
		forValues = never
	} else if statistics.Bounds != nil {
		forValues = c.matcher.classifyBounds(statistics.Bounds)
	}
	if c.isNegated {
		forValues = always - forValues
	}
	forNulls := always * outcome(kernel.ToInt(c.matchesNull()))
	switch {
	case statistics.IsAllNull:
		return forNulls
	case statistics.HasNoNulls || forValues == forNulls:
		return forValues
	}
	return sometimes
}
