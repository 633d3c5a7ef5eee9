package testkit

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Host is a program that embeds DuckDB.
type Host struct {
	Name string
	// HasSafeAggregates is true from DuckDB 2.0 on.
	HasSafeAggregates bool
	// Run runs statements on a database in the working directory, and returns each one's error.
	Run func(t *testing.T, database string, statements []string) []string
}

// RequireSuccess fails the test for each statement that fails.
func (h Host) RequireSuccess(t *testing.T, database string, statements ...string) {
	t.Helper()
	for index, message := range h.Run(t, database, statements) {
		if strings.TrimSpace(message) != "" {
			t.Errorf("%s\n%s", statements[index], message)
		}
	}
}

// BuildExtension builds the DuckDB extension, and returns its path.
func BuildExtension(t *testing.T) string {
	path := BuildPackage(t, filepath.Join(t.TempDir(), "thresher.duckdb_extension"), "./cmd/thresher-extension", "-buildmode=c-shared")
	footer := exec.Command("go", "run", "./cmd/thresher-extension/footer")
	footer.Dir = GetRepositoryPath()
	RequireNoError(t, os.WriteFile(path, []byte(ReadFile(t, path)+RunCommand(t, footer)), 0o755))
	return path
}

// ListStockHosts returns the DuckDB releases that load the extension. Each loads it twice, which must be harmless.
func ListStockHosts(t *testing.T) []Host {
	load := "LOAD '" + BuildExtension(t) + "'"
	runDriver := func(t *testing.T, driver *exec.Cmd, statements []string) (messages []string) {
		input, _ := json.Marshal(append([]string{load, load}, statements...), jsontext.AllowInvalidUTF8(true))
		driver.Stdin = bytes.NewReader(input)
		RequireNoError(t, json.Unmarshal([]byte(RunCommand(t, driver)), &messages, jsontext.AllowInvalidUTF8(true)))
		if messages[0]+messages[1] != "" {
			t.Fatal(messages[:2])
		}
		return messages[2:]
	}
	runNode := func(t *testing.T, database string, statements []string) []string {
		driver := exec.Command("node", GetRepositoryPath("internal", "testkit", "testdata", "host.cjs"), database)
		driver.Env = append(os.Environ(), "NODE_PATH="+FindTool(t, "node", "node_modules"))
		return runDriver(t, driver, statements)
	}
	runPython := func(t *testing.T, database string, statements []string) []string {
		script := GetRepositoryPath("internal", "testkit", "testdata", "host.py")
		return runDriver(t, exec.Command(FindTool(t, "python", "bin", "python"), script, database), statements)
	}
	return []Host{
		{Name: "Node 2.0", HasSafeAggregates: true, Run: runNode},
		{Name: "Python 1.5", Run: runPython},
		{Name: "CLI 1.5", Run: newShellRunner("duckdb-1.5", load)},
		{Name: "CLI 1.4", Run: newShellRunner("duckdb-1.4", load)},
	}
}

func newShellRunner(tool, load string) func(*testing.T, string, []string) []string {
	return func(t *testing.T, database string, statements []string) []string {
		const separator = "Invalid Input Error: next\n"
		command := exec.Command(FindTool(t, tool, "bin", "duckdb"), "-unsigned", database)
		script := strings.Join(statements, "\n;\nSELECT error('next');\n")
		command.Stdin = strings.NewReader(".bail off\n" + load + ";\n" + load + ";\n" + script + "\n;\n")
		var stderr strings.Builder
		command.Stderr = &stderr
		_ = command.Run() // the status is 1 after any failed statement
		if status := command.ProcessState.ExitCode(); status > 1 || status < 0 {
			t.Fatal(command.ProcessState, stderr.String())
		}
		return strings.Split(stderr.String(), separator)
	}
}
