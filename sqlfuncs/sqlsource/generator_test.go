package sqlsource

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// columnType has the values of a generated column, constants near them, and expressions of it.
type columnType struct {
	sqlType           string
	values, constants []string
	// conditions have %[1]s for the column, %[2]s for a constant and %[3]s for another column of the type.
	conditions []string
	// isTextual is true if a text file or a partition gives the values the same meaning.
	isTextual bool
}

var (
	numberConditions = []string{
		"%[1]s > %[3]s", "%[1]s * 2e0 <= %[2]s", "abs(%[1]s::DOUBLE) = %[2]s", "coalesce(%[1]s, 0) < 1", "greatest(%[1]s, %[3]s) >= 1",
		"CASE WHEN 'b' = 'a' THEN %[3]s ELSE %[1]s END > 0", "%[1]s IN (SELECT 5 UNION ALL SELECT 3)", "%[1]s",
	}
	timeConditions = []string{
		"%[1]s + INTERVAL 1 day > %[2]s", "extract(day FROM %[1]s) = 3", "CAST(%[1]s AS date) = '2027-01-03'", "%[1]s <> %[3]s",
		"date_trunc('month', %[1]s) <= %[2]s", "year(%[1]s) = 2027", "%[1]s >= current_date - INTERVAL 500 year",
	}
	instants = []string{
		"'2027-01-03'", "'2027-01-03 09:00:00+09:00'", "'2027-01-03T00:00:00Z'", "DATE '2027-01-03'", "'2027-01-03 12:00:00'",
		"TIMESTAMP '2027-01-03 05:00:00'", "TIMESTAMPTZ '2027-01-02 19:00:00'", "DATE '2027-01-10' - 7", "'2026-11-01 01:30:00'",
		"'2026-11-01 05:30:00+00'", "'2026-03-08 02:30:00'", "'2027-01-04'::DATE", "'1969-12-31T23:59:59'",
	}
	clockTimes = []string{
		"'2027-01-03 00:00:00'", "'2027-01-03 00:00:00.5'", "'2027-01-03 12:00:00'", "'1969-12-31 23:59:59'", "'2026-11-01 01:30:00'",
		"'2026-03-08 03:10:00'", "'2027-01-02 19:00:00'",
	}
)

var columnTypes = []columnType{
	{sqlType: "TINYINT", values: []string{"-127", "0", "5", "127"}, constants: []string{"5.5", "300", "'5'", "5e0"},
		conditions: numberConditions},
	{sqlType: "UINTEGER", values: []string{"0", "7", "4294967295", "2147483648"}, constants: []string{"-1", "6.5"},
		conditions: numberConditions},
	{sqlType: "UBIGINT", values: []string{"0", "18446744073709551615"}, constants: []string{"5", "18446744073709551614"},
		conditions: numberConditions},
	{sqlType: "BIGINT", values: []string{"9007199254740993", "9007199254740992", "-3", "0", "5"}, constants: []string{"-2.5", "'5'", "3"},
		conditions: append([]string{"%[1]s %% 2 = 1", "%[1]s // 2 = 2"}, numberConditions...), isTextual: true},
	{sqlType: "DOUBLE", values: []string{"0.1", "-0.5", "3", "0.7", "1e-9"}, constants: []string{"7e-1", "'0.1'", "'3'", "-0.0"},
		conditions: numberConditions, isTextual: true},
	{sqlType: "DOUBLE", values: []string{"0.1", "-0.0", "'nan'", "'inf'"}, constants: []string{"7e-1", "3"}, conditions: numberConditions},
	{sqlType: "FLOAT", values: []string{"0.1", "0.7", "'nan'", "16777217"}, constants: []string{"7e-1", "'0.7'", "0"},
		conditions: numberConditions},
	{sqlType: "DECIMAL(9, 2)", values: []string{"1.10", "-0.05", "0", "3"}, constants: []string{"1.105", "11e-1"},
		conditions: numberConditions},
	{sqlType: "DECIMAL(30, 2)", values: []string{"1.10", "-0.05", "0", "3"}, constants: []string{"1.105"}, conditions: numberConditions},
	{sqlType: "BOOLEAN", values: []string{"true", "false"}, constants: []string{"1", "'true'", "'0'", "'F'"},
		conditions: []string{"%[1]s", "%[1]s = %[3]s", "%[1]s IS NOT TRUE", "%[1]s::INT + 1 = 2"}, isTextual: true},
	{sqlType: "VARCHAR", values: []string{"'a'", "'é'", "'it''s'", "'B'", "'ab'", "'a, b'", "'1.10'", "'NA'"},
		constants: []string{"''", "'a' || 'b'", "'b'", "'1.1'", "'b' COLLATE nocase"}, isTextual: true,
		conditions: []string{
			"lower(%[1]s) = %[2]s", "upper(%[1]s) NOT IN ('A', 'AB')", "%[1]s LIKE 'a%%'", "%[1]s <> %[3]s", "%[1]s[1] = 'a'",
			"length(%[1]s) > 1", "%[1]s || %[3]s < %[2]s", "list_filter(['a', 'B'], lambda x: x = %[1]s) <> []",
			"EXISTS (FROM (VALUES ('a'), ('é')) v(letter) WHERE letter = %[1]s)",
		}},
	{sqlType: "VARCHAR", values: []string{"''", "' a'", "repeat('z', 5000)"}, constants: []string{"'a'", "'zz'"},
		conditions: []string{"trim(%[1]s) = %[2]s"}},
	{sqlType: "UUID", values: []string{"'00000000-0000-0000-0000-000000000001'", "'ffffffff-0000-0000-0000-000000000002'"},
		constants: []string{"'80000000-0000-0000-0000-000000000000'"}, conditions: []string{"%[1]s = %[3]s"}},
	{sqlType: "TIME", values: []string{"'09:30:00'", "'23:59:59.5'"}, constants: []string{"'12:00:00'"},
		conditions: []string{"hour(%[1]s) = 9"}},
	{sqlType: "DATE", values: []string{"'2027-01-03'", "'1969-12-31'", "'2027-01-04'", "'2026-11-01'"}, constants: instants,
		conditions: timeConditions,
		isTextual:  true},
	{sqlType: "TIMESTAMP", values: clockTimes, constants: instants, conditions: timeConditions, isTextual: true},
	{sqlType: "TIMESTAMP_NS", values: clockTimes, constants: instants, conditions: timeConditions},
	{sqlType: "TIMESTAMPTZ", values: clockTimes, constants: instants, conditions: timeConditions, isTextual: true},
}

// columnNames are keywords, types, units and functions that a column may be named without quotes.
var columnNames = strings.Fields("day date user year month timestamp text nocase lower value x double int hour key letter_ name time")

// generatedColumn may be a member of a struct, or the element of a list.
type generatedColumn struct {
	*columnType
	name, nesting string
}

func (c generatedColumn) String() string { return c.name + c.nesting + " " + c.sqlType + "," }

func (c generatedColumn) formatReference(random *rand.Rand) string {
	return testkit.Choose(random, c.name, c.name, `"`+strings.ToUpper(c.name)+`"`) + c.nesting
}

// generatedTable has the column id, and columns in pairs of one type.
type generatedTable struct {
	columns  []generatedColumn
	rowCount int
}

func generateTable(random *rand.Rand, isTextual, canNest bool) generatedTable {
	table := generatedTable{rowCount: testkit.Choose(random, 200, 200, 200, 200, 600, 4500)}
	names := slices.Clone(columnNames)
	random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
	for len(table.columns) < 12 {
		columnType := &columnTypes[random.IntN(len(columnTypes))]
		for index := 0; index < 2 && (columnType.isTextual || !isTextual); index++ {
			column := generatedColumn{columnType: columnType, name: names[len(table.columns)]}
			if canNest && len(table.columns) > 1 && column.name != "x" { // the first may be partitions, and x is a lambda's parameter
				column.nesting = testkit.Choose(random, "", "", "", ".member", "[1]")
			}
			table.columns = append(table.columns, column)
		}
	}
	return table
}

// formatQuery gives later row groups one value in most columns, so that statistics decide conditions.
func (t generatedTable) formatQuery(random *rand.Rand) string {
	columns := []string{"id"}
	for _, c := range t.columns {
		seed := random.IntN(1000)
		value := fmt.Sprintf("CASE (CASE WHEN id >= 2048 AND %d > 300 THEN id // 2048 ELSE hash(id, %[1]d) END + %[1]d) %% %d",
			seed, len(c.values)+1)
		for index, constant := range c.values {
			value += fmt.Sprintf(" WHEN %d THEN (%s)::%s", index, constant, c.sqlType)
		}
		format := map[string]string{"": "%s END", ".member": "IF(id %% 7 > 0, {member: %s END, other: id}, NULL)", "[1]": "[%s END][:id %% 3]"}
		columns = append(columns, fmt.Sprintf(format[c.nesting], value)+" AS "+c.name)
	}
	return fmt.Sprintf("SELECT %s FROM range(%d) r(id)", strings.Join(columns, ", "), t.rowCount)
}

func (t generatedTable) generateCondition(random *rand.Rand, depth int) string {
	if depth > 0 && random.IntN(3) > 0 {
		format := testkit.Choose(random, "%s AND %s", "%s OR %s", "(%s OR %s)", "NOT (%s AND %s)", "NOT %s /* OR */ AND %s",
			"CASE WHEN %s THEN true ELSE %s END")
		return fmt.Sprintf(format, t.generateCondition(random, depth-1), t.generateCondition(random, depth-1))
	}
	index := random.IntN(len(t.columns))
	c := t.columns[index]
	choose := func() string { return testkit.Choose(random, slices.Concat(c.values, c.constants)...) }
	column := c.formatReference(random)
	symbol := testkit.Choose(random, "=", "<>", "<", "<=", ">", ">=")
	negation := testkit.Choose(random, "", "NOT ")
	expression := strings.NewReplacer("%[1]s", column, "%[2]s", choose(), "%[3]s", t.columns[index^1].formatReference(random), "%%", "%").
		Replace(testkit.Choose(random, c.conditions...))
	return testkit.Choose(random,
		column+" "+symbol+" "+choose(),
		choose()+" "+symbol+" "+column,
		column+" IS "+negation+"NULL",
		column+" "+negation+"IN ("+choose()+", "+testkit.Choose(random, choose(), choose(), "NULL")+")",
		column+" "+negation+"BETWEEN ("+choose()+") AND "+choose(),
		column+" "+negation+"BETWEEN "+choose()+" AND "+choose(),
		column+" IS DISTINCT FROM "+choose(),
		expression, expression, expression)
}

var quotedInstant = regexp.MustCompile(`'\d{4}-[^']*(Z|\+\d\d(:\d\d)?)'`)

// toReference writes out the one rule that Thresher adds to DuckDB's: a constant with an offset is an instant.
func toReference(condition string) string {
	return quotedInstant.ReplaceAllString(condition, "$0::TIMESTAMPTZ")
}
