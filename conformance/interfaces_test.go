package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// testCase is a request with its expected result. The command line's result fills the random cells of the reference.
type testCase struct {
	request
	expected table
}

func (r request) isPage() bool { return r.kind == "report" || r.kind == "plot" }

func (r request) isCurve() bool { return strings.HasSuffix(r.kind, "_curve") }

// getResultPath returns the file that an interface writes.
func (r request) getResultPath(interfaceName string) string {
	extension, hasOwnFormat := map[string]string{"report": ".html", "plot": ".svg", "counts": ".parquet"}[r.kind]
	if !hasOwnFormat {
		extension = ".csv"
	}
	return r.input.getPath(interfaceName + "_" + r.kind + extension)
}

func (r request) readResult(t *testing.T, interfaceName string) table {
	t.Helper()
	if r.isPage() {
		return parsePage(r.kind, testkit.ReadFile(t, r.getResultPath(interfaceName)))
	}
	return readCSV(t, r.getResultPath(interfaceName))
}

// getExpectedStatus returns 1 if a group has no feasible threshold.
func (c testCase) getExpectedStatus() int {
	if c.kind == "best" && slices.ContainsFunc(c.expected.rows, func(cells map[string]string) bool { return cells["threshold"] == "" }) {
		return 1
	}
	return 0
}

// withAllSweepMetrics returns the case as the SQL functions define it, whose sweep has every metric by default.
func (c testCase) withAllSweepMetrics() testCase {
	if c.kind == "sweep" && !c.options.has("metrics") {
		c.expected.columns = slices.Concat(c.listKeyColumns(), thresholdMetrics)
	}
	return c
}

// assertResult reports whether actual is the expected result.
func (c testCase) assertResult(t *testing.T, actual table) bool {
	t.Helper()
	expected := c.expected
	tolerance := sumTolerance
	if c.isPage() {
		tolerance = pageTolerance
	}
	var err error
	if c.kind == "confusion" { // the groups have a documented order, and the cells of a matrix have none
		by := c.options.getList("by")
		err = compareTables(table{by, actual.rows}, table{by, expected.rows}, 0)
		actual = actual.sortRows(c.listKeyColumns())
		expected = expected.sortRows(c.listKeyColumns())
	}
	if err == nil {
		err = compareTables(actual, expected, tolerance)
	}
	if err != nil {
		t.Errorf("%v\n%v", c.request, err)
	}
	return err == nil
}

// runCases runs a subtest for each case that an interface supports.
func runCases(t *testing.T, cases []testCase, test func(*testing.T, testCase)) {
	if len(cases) == 0 {
		t.Fatal("the interface supports none of the requests")
	}
	for _, c := range cases {
		t.Run(c.input.directory, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func assertResultFiles(t *testing.T, interfaceName string, cases []testCase) {
	runCases(t, cases, func(t *testing.T, c testCase) { c.assertResult(t, c.readResult(t, interfaceName)) })
}

func TestInterfacesMatchTheReference(t *testing.T) {
	setUp(t)
	var cases []testCase
	for _, r := range generateRequests() {
		r.input.writeFiles(t, r.options)
		cases = append(cases, testCase{r, computeReference(r)})
	}
	t.Run("command line", func(t *testing.T) { testCommandLine(t, cases) })
	t.Run("saved counts", func(t *testing.T) { testSavedCounts(t, cases) })
	t.Run("step", func(t *testing.T) { testSteps(t, cases) })
	t.Run("SQL", func(t *testing.T) { testSQL(t, cases) })
	t.Run("Python", func(t *testing.T) { testPython(t, cases) })
	t.Run("Spark", func(t *testing.T) { testSpark(t, cases) })
}
