package conformance

import (
	"maps"
	"slices"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
	"github.com/thresher-sql/thresher/pipelines/spark/sparktest"
)

func (c testCase) canUseSpark() bool {
	o := c.options
	isSupportedKind := c.kind == "sweep" || c.kind == "summary" || c.kind == "best"
	return isSupportedKind && !o.has("folds", "fold_by", "bootstrap", "rival") && !o.hasCostColumn() && !o.hasSeveralScores()
}

func testSpark(t *testing.T, cases []testCase) {
	runCases(t, selectWhere(cases, testCase.canUseSpark), func(t *testing.T, c testCase) {
		c = c.withAllSweepMetrics()
		o := c.options
		columns := listTargets(o)[0]
		job := sparktest.Job{
			Kind:    c.kind,
			Options: o.selectAccepted(query.InSpark, c.kind).splitLists(),
			Columns: map[string]any{"score": columns.score, "label": columns.label, "weight": o["weight"], "by": o.getList("by")},
			Ranges:  8,
		}
		record := buildRecord(t, applyFilter(c.input.current, o))
		rows, err := job.Run(record.NewSlice(0, 40), record.NewSlice(40, 41), record.NewSlice(41, record.NumRows()))
		testkit.RequireNoError(t, err)
		// Spark's rows have no order, and the scheduler returns each as a map.
		c.expected.columns = slices.Sorted(slices.Values(c.expected.columns))
		actual := table{columns: c.expected.columns, rows: rows}
		if len(rows) > 0 {
			actual.columns = slices.Sorted(maps.Keys(rows[0]))
		}
		c.assertResult(t, actual.sortRows(append(c.listKeyColumns(), "threshold")))
	})
}
