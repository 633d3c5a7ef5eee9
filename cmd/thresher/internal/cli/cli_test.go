package cli_test

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// TestScripts runs testdata/scripts on the real programs. Its command "status N" runs thresher and
// expects that exit status.
func TestScripts(t *testing.T) {
	programs := testkit.BuildPrograms(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", programs+":"+env.Getenv("PATH"))

			env.Setenv("REPO", testkit.GetRepositoryPath())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": func(ts *testscript.TestScript, _ bool, arguments []string) {
			if err := ts.Exec("thresher", arguments[1:]...); fmt.Sprint(err) != "exit status "+arguments[0] {
				ts.Fatalf("actual %v", err)
			}
		}},
	})
}

// TestAgainstOtherTools checks the answers that the scripts in testdata/reference saved. Each line
// has a command, a column and that column's values.
func TestAgainstOtherTools(t *testing.T) {
	program := filepath.Join(testkit.BuildPrograms(t), "thresher")
	for _, name := range []string{"r.txt", "sklearn.txt"} {
		for _, line := range strings.Split(strings.TrimSpace(testkit.ReadFile(t, "testdata", "reference", name)), "\n")[1:] {
			parts := strings.Split(line, ";")
			var rows []map[string]any
			command := exec.Command(program, append(strings.Fields(parts[0]), "--format=json")...)
			command.Dir = testkit.GetRepositoryPath()
			testkit.RequireNoError(t, json.Unmarshal([]byte(testkit.RunCommand(t, command)), &rows))
			for i, text := range strings.Fields(parts[2]) {
				expected, _ := strconv.ParseFloat(text, 64)
				if actual, _ := rows[i][parts[1]].(float64); !(math.Abs(actual-expected) <= 1e-9*math.Abs(expected)) {
					t.Errorf("%s: %s in row %d is %v, and %s has %v", parts[0], parts[1], i, actual, name, expected)
				}
			}
		}
	}
}

// TestArchive installs the ways that users do, outside the checkout.
func TestArchive(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test inspects the extension's glibc symbols, which needs Linux")
	}
	task := testkit.FindTool(t, "bin", "task")
	duckdb := testkit.FindTool(t, "duckdb-1.5", "bin", "duckdb")
	directory := t.TempDir()
	testkit.RunCommand(t, exec.Command(task, "--dir", testkit.GetRepositoryPath(), "dist", "OUT="+directory))
	script := exec.Command("sh", "-ec", `shasum -c *.sha256; tar -xzf *.tar.gz; cd thresher-*/; shasum -c SHA256SUMS
		bin/thresher sweep examples/predictions.csv --thresholds 0.5
		bin/thresher run examples/pipeline.yaml
		"$0" -unsigned -csv -c "LOAD 'bin/thresher.duckdb_extension';
			SELECT n FROM thresher.score_summary('examples/predictions.csv', score, label)"
		objdump -T bin/thresher.duckdb_extension | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1 | sed 's/^/needs /'`, duckdb)
	script.Dir = directory
	out := testkit.RunCommand(t, script)
	testkit.AssertContains(t, out, "threshold,tp,fp", "quality: passed", "n\n600")
	var minor int
	_, requirement, _ := strings.Cut(out, "needs ")
	_, err := fmt.Sscanf(requirement, "GLIBC_2.%d", &minor)
	if err != nil || minor > 34 {
		t.Errorf("the extension needs %q (%v), and docs/install.md promises glibc 2.34", requirement, err)
	}
}
