package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// functionNames are the same in SQL and in Python.
var functionNames = map[string]string{
	"sweep":       "threshold_sweep",
	"summary":     "score_summary",
	"best":        "best_threshold",
	"confusion":   "confusion_matrix",
	"compare":     "compare_scores",
	"calibration": "calibration_curve",
	"gains":       "gains_table",
	"drift":       "score_drift",
	"roc_curve":   "roc_curve",
	"pr_curve":    "pr_curve",
}

const disableDownloads = "SET autoinstall_known_extensions = false"

func (c testCase) canUseSQL() bool {
	if c.kind == "confusion" {
		return c.options.has("predicted") && !c.options.has("per_class")
	}
	return !c.isPage() && !c.options.hasSeveralScores()
}

func listSQLParameters(kind string, o options) (parameters []string) {
	for _, name := range slices.Sorted(maps.Keys(o.selectAccepted(query.InSQL, kind))) {
		value := "'" + strings.Join(o.listValues(name), "', '") + "'"
		if query.FindOption(name).IsList() {
			value = "[" + value + "]"
		} else if slices.Contains(costOptions, name) {
			value = o[name]
		}
		parameters = append(parameters, fmt.Sprintf("%q := %s", name, value))
	}
	return parameters
}

// listSQLExpressions returns the column arguments. They do the work of the options that SQL lacks.
func (c testCase) listSQLExpressions() []string {
	o := c.options
	t := listTargets(o)[0]
	score := t.score
	rival := "rival"
	if o.has("skip_nan") {
		score = fmt.Sprintf("IF(isnan(%s), NULL, %[1]s)", score)
		rival = "IF(isnan(rival), NULL, rival)"
	}
	label := t.label
	if label != "label" || o.has("positive") {
		operator := "ILIKE"
		if o.has("case_sensitive") {
			operator = "="
		}
		label = fmt.Sprintf("%s::VARCHAR %s '%s'", t.label, operator, cmp.Or(t.positive, "yes"))
	}
	switch {
	case c.kind == "confusion":
		return []string{t.label, o["predicted"]}
	case c.kind == "drift":
		return []string{score}
	case c.kind == "compare":
		return []string{score, rival, label}
	case o.has("rival"):
		return []string{fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", rival, score), label}
	}
	return []string{score, label}
}

// formatSQL returns the statement that reads rows, or else saved counts.
func (c testCase) formatSQL(interfaceName string, readsCounts bool) string {
	quotePath := func(name string) string { return "'" + c.input.getPath(name) + "'" }
	arguments := append([]string{quotePath("current_rows.parquet")}, c.listSQLExpressions()...)
	if c.options.has("weight") {
		arguments = append(arguments, "weight := "+c.options["weight"])
	}
	switch {
	case c.kind == "drift" && readsCounts:
		arguments = append(arguments, "against := "+quotePath("baseline_counts/*.parquet"), "counts := true")
	case c.kind == "drift":
		arguments = append(arguments, "against := "+quotePath("baseline_rows.parquet"))
	case readsCounts:
		arguments = []string{quotePath("current_counts/*.parquet"), "counts := true"}
	}
	call := fmt.Sprintf("%s(%s)", functionNames[c.kind], strings.Join(append(arguments, listSQLParameters(c.kind, c.options)...), ", "))
	return fmt.Sprintf("COPY (FROM thresher.%s) TO '%s'", call, c.getResultPath(interfaceName))
}

func testSQL(t *testing.T, allCases []testCase) {
	var cases []testCase
	for _, c := range selectWhere(allCases, testCase.canUseSQL) {
		cases = append(cases, c.withAllSweepMetrics())
	}
	countsCases := selectWhere(cases, testCase.canUseCounts)
	for _, c := range countsCases {
		c.saveCounts(t)
	}
	testHost := func(hostName string, run func(*testing.T, []string)) {
		t.Run(hostName, func(t *testing.T) {
			statements := []string{disableDownloads}
			for _, c := range cases {
				statements = append(statements, c.formatSQL(hostName, false))
			}
			for _, c := range countsCases {
				statements = append(statements, c.formatSQL(hostName+" counts", true))
			}
			run(t, statements)
			t.Run("rows", func(t *testing.T) { assertResultFiles(t, hostName, cases) })
			t.Run("counts", func(t *testing.T) { assertResultFiles(t, hostName+" counts", countsCases) })
		})
	}
	testHost("thresher sql", func(t *testing.T, statements []string) { requireStatus(t, 0, "sql", strings.Join(statements, ";\n")) })
	for _, host := range testkit.ListStockHosts(t) {
		testHost(host.Name, func(t *testing.T, statements []string) { host.RequireSuccess(t, ":memory:", statements...) })
	}
}
