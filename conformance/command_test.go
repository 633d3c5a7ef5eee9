package conformance

import (
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func (o options) listFlags() (flags []string) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		for _, value := range o.listValues(name) {
			flags = append(flags, "--"+strings.ReplaceAll(name, "_", "-")+"="+value)
		}
	}
	return flags
}

func (r request) listArguments(currentPath, baselinePath string) []string {
	arguments := []string{r.kind, currentPath}
	switch r.kind {
	case "drift":
		arguments = append(arguments, "--against", baselinePath)
	case "plot":
		arguments = []string{r.kind, "pr", currentPath}
	}
	return append(arguments, r.options.listFlags()...)
}

// listCommand returns the arguments that evaluate the input's files and write the file "command".
func (r request) listCommand() []string {
	return append(r.listArguments(r.input.getCurrentPath(), r.input.getBaselinePath()), "-o", r.getResultPath("command"))
}

func (r request) String() string {
	return fmt.Sprintf("-seed=%d: %q", *seed, r.listArguments(r.input.getCurrentPath(), r.input.getBaselinePath()))
}

// testCommandLine also fills the random cells of the cases.
func testCommandLine(t *testing.T, cases []testCase) {
	runCases(t, selectWhere(cases, func(c testCase) bool { return !c.isCurve() }), func(t *testing.T, c testCase) {
		requireStatus(t, c.getExpectedStatus(), c.listCommand()...)
		actual := c.readResult(t, "command")
		if c.assertResult(t, actual) {
			assertInvariants(t, c.request, actual)
			c.expected.fillRandomCells(actual)
		}
	})
}

// pageTolerance allows for the four significant digits that a report prints.
const pageTolerance = 5e-4

// parsePage extracts the title of a report or of an SVG plot, and a report's first statistics.
func parsePage(kind, page string) table {
	result := table{rows: []map[string]string{{}}}
	extract := func(column, pattern string) {
		result.columns = append(result.columns, column)
		result.rows[0][column] = ""
		if match := regexp.MustCompile(pattern).FindStringSubmatch(page); match != nil {
			result.rows[0][column] = html.UnescapeString(match[1])
		}
	}
	if kind == "plot" {
		extract("title", `font-size:12px">([^<]*)</text>`)
		return result
	}
	extract("title", `<h1>([^<]*)</h1>`)
	extract("n", `<dl class="statistics"><div><dt>[^<]*</dt><dd>([\d.]+)`)
	extract("roc_auc", `<dt>ROC AUC</dt><dd>([\d.]+)`)
	extract("average_precision", `<dt>Average precision</dt><dd>([\d.]+)`)
	extract("brier", `<dt>Brier score</dt><dd>([\d.]+)`)
	return result
}

func TestPerClassRefusesMetricsOfTheWholeMatrix(t *testing.T) {
	setUp(t)
	path := testkit.WriteFile(t, ".", "input.csv", "label,guess\na,a\nb,c\n")
	for _, metric := range wholeMatrixMetrics {
		result := runThresher(t, "confusion", path, "--predicted", "guess", "--per-class", "--metrics", metric)
		testkit.AssertEqual(t, result.status, 2)
		testkit.AssertContains(t, result.stderr, metric)
	}
}
