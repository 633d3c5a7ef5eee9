package conformance

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// formatPythonCall passes the input's own files if Python has all their options, and otherwise a frame of the rows.
func (c testCase) formatPythonCall() map[string]any {
	o := c.options.selectAccepted(query.InPython, c.kind)
	readsFiles := len(o) == len(c.options)
	currentPath := c.input.getCurrentPath()
	baselinePath := c.input.getBaselinePath()
	if !readsFiles {
		o = o.without(slices.Collect(maps.Keys(o.selectScope(query.InputScope)))...)
		currentPath = c.input.getPath("current_rows.parquet")
		baselinePath = c.input.getPath("baseline_rows.parquet")
	}
	arguments := o.splitLists()
	if c.kind == "drift" {
		arguments["against"] = []string{baselinePath}
	}
	return map[string]any{
		"function":    cmp.Or(functionNames[c.kind], c.kind),
		"input":       currentPath,
		"reads_files": readsFiles,
		"options":     arguments,
		"output":      c.getResultPath("python"),
	}
}

func testPython(t *testing.T, allCases []testCase) {
	python := testkit.FindTool(t, "python", "bin", "python")
	site := t.TempDir()
	packagePath := filepath.Join(site, "thresher")
	testkit.RequireNoError(t, os.CopyFS(packagePath, os.DirFS(testkit.GetRepositoryPath("pipelines", "python", "thresher"))))
	testkit.BuildPackage(t, filepath.Join(packagePath, "thresher.duckdb_extension"), "./cmd/thresher-python", "-buildmode=c-shared")
	var cases []testCase
	var calls []map[string]any
	for _, c := range selectWhere(allCases, func(c testCase) bool { return c.kind != "plot" }) {
		cases = append(cases, c.withAllSweepMetrics())
		calls = append(calls, c.formatPythonCall())
	}
	script := testkit.GetRepositoryPath("conformance", "testdata", "run_python.py")
	command := exec.Command(python, script, testkit.WriteFile(t, site, "calls.json", encodeJSON(t, calls)))
	command.Env = append(os.Environ(), "PYTHONPATH="+site)
	testkit.RunCommand(t, command)
	assertResultFiles(t, "python", cases)
}
