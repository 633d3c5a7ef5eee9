package predicate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// testScope is a table of four rows. The column outcome is joined.
type testScope struct {
	fields  []arrow.Field
	columns []arrow.Array
	paths   []scan.Path
}

func newTestScope(t testing.TB) *testScope {
	s := new(testScope)
	add := func(name string, dataType arrow.DataType, values string) {
		column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(values))
		testkit.RequireNoError(t, err)
		s.fields = append(s.fields, arrow.Field{Name: name, Type: dataType})
		s.columns = append(s.columns, column)
	}
	add("day", arrow.PrimitiveTypes.Int32, `[1, 2, 3, null]`)
	add("outcome", arrow.FixedWidthTypes.Boolean, `[true, false, null, true]`)
	add("user", arrow.BinaryTypes.String, `["Ann", "ann", "K", null]`)
	add("seen", &arrow.TimestampType{Unit: arrow.Millisecond}, `["2027-01-03 02:00:00", "2027-01-03 04:00:00", "2027-01-04", null]`)
	add("point", arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float32}), `[{"x": 0.1}, {"x": "NaN"}, null, {"x": 1}]`)
	for name, cells := range map[string][]string{"version": {"1.10", "1.1", "NA", "2.0"}, "zip": {"01234", "1234", "99", "NA"}} {
		s.fields = append(s.fields, scan.NewUntypedField(name))
		s.columns = append(s.columns, scan.NewDictionaryArray(scan.NewStringArray(cells), scan.GetSequence(4), scan.Validity{}))
	}
	return s
}

func (s *testScope) ListFields() []arrow.Field      { return s.fields }
func (s *testScope) IsComputed(path scan.Path) bool { return path.FieldName == "outcome" }

func (s *testScope) GetProfile(path scan.Path) (profile scan.TextProfile) {
	profile.ObserveEntries(s.columns[path.FieldIndex].(*array.Dictionary))
	return profile
}

func (s *testScope) AddPath(path scan.Path) int {
	s.paths = append(s.paths, path)
	return len(s.paths) - 1
}

func (s *testScope) selectRows(binding *Binding) (rows string, err error) {
	block := &scan.Block{Len: 4, Read: func(index int, selection *scan.Selection) (arrow.Array, error) {
		path := s.paths[index]
		values, err := path.ExtractSelected(s.columns[path.FieldIndex], selection, new(scan.Compactor))
		if err != nil || path.Conversion == nil {
			return values, err
		}
		return path.Conversion.Convert(values.(*array.Dictionary), cell.Notation{}, time.UTC)
	}}
	scratch := new(scan.Scratch)
	if block.Selection, err = binding.SelectPushed(block, scratch); err == nil {
		block.Selection, err = binding.SelectRemaining(block, scratch)
	}
	if block.Selection == nil {
		return "0123", err
	}
	for row := range kernel.VisitSetBits(block.Selection.Bitmap) {
		rows += fmt.Sprint(row)
	}
	return rows, err
}

func bindFilter(scope Scope, engine Engine, condition string) (*Binding, error) {
	environment := &Environment{Variables: map[string]string{"limit": "2.5"}, Zone: time.UTC, Engine: engine}
	filter, err := environment.ParseFilter("filter", condition)
	if err != nil {
		return nil, err
	}
	return filter.Bind(scope)
}

func TestComparisonsNeedNoEngine(t *testing.T) {
	for condition, expected := range map[string]string{
		"day NOT BETWEEN 2 AND $limit":             "02",
		"NOT (day < 2 OR outcome)":                 "1",
		"2 <= (DAY) AND outcome IS NULL":           "2",
		"outcome <> '0'":                           "03",
		"lower(user) IN ('ann', 'k')":              "012",
		"seen >= '2027-01-03 05:00:00+02:00'":      "12",
		"seen < DATE '2027-01-04' -- AND day = 1":  "01",
		"point.x > 0.1":                            "13",
		"point.x > 1e-1":                           "013",
		"version = '1.10'":                         "0",
		"version = 1.1 OR version = '2'":           "013",
		"version > '1.5' OR version IS NULL":       "23",
		"zip = '1234' OR zip = 'NA'":               "13",
		"zip = 1234 AND NOT NOT zip <> 1234567e99": "01",
	} {
		scope := newTestScope(t)
		binding, err := bindFilter(scope, nil, condition)
		testkit.RequireNoError(t, err)
		if actual, err := scope.selectRows(binding); actual != expected || err != nil {
			t.Errorf("%s selects %s instead of %s: %v", condition, actual, expected, err)
		}
	}
}

func TestInvalidFilters(t *testing.T) {
	for condition, message := range map[string]string{
		"dai = 1":                       `no column "dai"`,
		`user = "Ann"`:                  `no column "Ann"`,
		"day = $other":                  "--set other=VALUE",
		"user = 'a":                     "not closed",
		"true) UNION ALL (SELECT false": "unbalanced",
		"day = 1; DROP TABLE t":         "semicolon",
		"COLUMNS(*) > 0":                "pattern",
		"day + 1 = 2":                   "needs DuckDB",
	} {
		_, err := bindFilter(newTestScope(t), nil, condition)
		testkit.AssertErrorContains(t, err, message)
	}
}

func TestStatisticsPrune(t *testing.T) {
	bounds := scan.WrapValues(arrow.PrimitiveTypes.Int32, []int32{10, 20}, scan.Validity{})
	for condition, expected := range map[string]bool{
		"day < 10":                      false,
		"day <= 10":                     true,
		"day IN (9, 21) OR day IS NULL": false,
		"day NOT BETWEEN 10 AND 20":     false,
		"day = 9 OR day + 1 = 0":        true,
		"day = 9 AND day + 1 = 0":       false,
	} {
		binding, err := bindFilter(newTestScope(t), new(recordingEngine), condition)
		testkit.RequireNoError(t, err)
		if binding.CanMatch(func(int) scan.Statistics { return scan.Statistics{Bounds: bounds, HasNoNulls: true} }) != expected {
			t.Errorf("%s: expected %t", condition, expected)
		}
	}
}

// recordingEngine accepts every statement, and reads all its inputs.
type recordingEngine struct {
	Evaluator
	statements []string
}

func (e *recordingEngine) Prepare(statement Statement) (Evaluator, error) {
	description := statement.SQL
	for _, input := range statement.Inputs {
		description += fmt.Sprintf(", %s: %s", input.Name, input.Type)
	}
	e.statements = append(e.statements, description)
	return e, nil
}

func (*recordingEngine) UsesInput(int) bool { return true }

func (*recordingEngine) EvaluateConstant(string) (string, string, error) {
	return "", "", ErrNeedsEngine
}

func TestStatementsForTheEngine(t *testing.T) {
	for condition, expected := range map[string]string{
		"seen + INTERVAL 1 day > '2027-01-03T00:00:00Z'": "( seen + INTERVAL 1 day > '2027-01-03T00:00:00Z'::TIMESTAMPTZ ), " +
			"seen: timestamp[ms], day: int32",
		"IF(version = '1.10', version, point.x) > 1": `( IF("version (1)" = '1.10', version, "point.x (2)") > 1 ), ` +
			"version (1): utf8, version: float64, point.x (2): float32",
		"zip IN (SELECT zip FROM t WHERE zip > 1)": "( zip IN (SELECT zip FROM t WHERE zip > 1) ), zip: utf8",
		"list_filter([], lambda point: point.x > 1) = []": "( list_filter([], lambda point: point.x > 1) = [] ), " +
			"point: struct<x: float32 nullable>",
		"IF(f([], lambda point: point.x), point.x, 0) > 1": `( IF(f([], lambda point: point.x), "point.x (1)", 0) > 1 ), ` +
			"point: struct<x: float32 nullable>, point.x (1): float32",
		"IF(f([], (point, i) -> point.x), point.x, 0) > 1": `( IF(f([], (point, i) -> point.x), "point.x (1)", 0) > 1 ), ` +
			"point: struct<x: float32 nullable>, point.x (1): float32",
		"IF([(point.x) FOR point IN []], point.x, 0) > 1": `( IF([(point.x) FOR point IN []], "point.x (1)", 0) > 1 ), ` +
			"point: struct<x: float32 nullable>, point.x (1): float32",
	} {
		engine := new(recordingEngine)
		_, err := bindFilter(newTestScope(t), engine, condition)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, engine.statements, []string{expected})
	}
}

func TestManyTermsShareOneStatement(t *testing.T) {
	engine := new(recordingEngine)
	_, err := bindFilter(newTestScope(t), engine, "day = 1 AND (user LIKE 'a'"+strings.Repeat(" OR user LIKE 'b'", 200)+")")
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, len(engine.statements), 1)
	testkit.AssertEqual(t, strings.Contains(engine.statements[0], "day"), false)
}

// FuzzFilter checks that no text makes the parser or the binder panic, and that a filter and its negation
// select no row in common.
func FuzzFilter(f *testing.F) {
	for _, condition := range []string{
		"day NOT BETWEEN 2 AND $limit OR NOT (outcome)", "lower(user) IN ('a', e'\\'') /* ( */ AND point.x IS NOT NULL",
		"CASE version WHEN '1.10' THEN zip[1] || $$a$$ END = list_extract(zip, 2)", "TRY_CAST(zip AS INT) IS DISTINCT FROM -1e3",
		"list_reduce([x FOR x IN [1]], (a, b) -> a) > (FROM t) AND seen < TIMESTAMPTZ '2027-01-03 00:00:00+01'",
	} {
		f.Add(condition)
	}
	f.Fuzz(func(t *testing.T, condition string) {
		_, _ = bindFilter(newTestScope(t), new(recordingEngine), condition)
		var selected []string
		for _, format := range []string{"%s", "NOT (%s\n)"} {
			scope := newTestScope(t)
			binding, err := bindFilter(scope, nil, fmt.Sprintf(format, condition))
			if err != nil {
				return
			}
			rows, err := scope.selectRows(binding)
			if err != nil {
				return
			}
			selected = append(selected, rows)
		}
		if strings.ContainsAny(selected[0], selected[1]) {
			t.Errorf("the filter selects %s, and its negation %s", selected[0], selected[1])
		}
	})
}
