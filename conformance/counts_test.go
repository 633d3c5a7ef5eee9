package conformance

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

func (c testCase) canUseCounts() bool {
	return !c.options.has("rival", "predicted", "fold_by") && !c.options.hasCostColumn() && !c.options.hasSeveralScores()
}

// saveCounts writes the counts of each file of the input, and those of the baseline, unless they exist.
func (c testCase) saveCounts(t *testing.T) {
	o := c.options.selectAccepted(0, "counts")
	if c.isPage() { // a page needs every score, and only labels its thresholds
		o = o.without("thresholds")
	}
	if !o.has("by") { // reading must add up the saved groups
		o["by"] = "fold"
	}
	save := func(source, name string) {
		path := c.input.getPath(name + ".parquet")
		if _, err := os.Stat(path); err != nil {
			requireStatus(t, 0, append([]string{"counts", source, "-o", path}, o.listFlags()...)...)
		}
	}
	sources := []string{c.input.getCurrentPath()}
	if c.input.format == "mixed" {
		var err error
		sources, err = filepath.Glob(c.input.getCurrentPath() + "/*")
		testkit.RequireNoError(t, err)
	}
	for index, source := range sources {
		save(source, fmt.Sprint("current_counts/", index))
	}
	if c.kind == "drift" {
		save(c.input.getBaselinePath(), "baseline_counts/0")
	}
}

func testSavedCounts(t *testing.T, cases []testCase) {
	runCases(t, selectWhere(cases, func(c testCase) bool { return c.canUseCounts() && !c.isCurve() }), func(t *testing.T, c testCase) {
		c.saveCounts(t)
		r := c.request
		r.options = r.options.without(slices.Collect(maps.Keys(r.options.selectScope(query.InputScope)))...)
		arguments := r.listArguments(c.input.getPath("current_counts"), c.input.getPath("baseline_counts"))
		requireStatus(t, c.getExpectedStatus(), append(arguments, "-o", c.getResultPath("counts"))...)
		c.assertResult(t, c.readResult(t, "counts"))
	})
}
