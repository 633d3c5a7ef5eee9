// Package testkit holds what the tests of several packages share.
package testkit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// GetRepositoryPath returns a path within the repository.
func GetRepositoryPath(parts ...string) string {
	_, sourceFile, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(sourceFile), "..", ".."}, parts...)...)
}

// FindTool returns the path of something that .ci/tools installs. Without it the test is skipped, unless
// THRESHER_ALL_TESTS is set, as it is in CI.
func FindTool(t testing.TB, parts ...string) string {
	t.Helper()
	path := GetRepositoryPath(append([]string{".tools"}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		SkipMissingTool(t, path)
	}
	return path
}

// SkipMissingTool skips a test whose tool is not installed, or fails it if THRESHER_ALL_TESTS is set.
func SkipMissingTool(t testing.TB, toolName string) {
	t.Helper()
	if os.Getenv("THRESHER_ALL_TESTS") != "" {
		t.Fatalf("%s is missing: run .ci/tools", toolName)
	}
	t.Skipf("%s is missing: .ci/tools installs it", toolName)
}

// RequireNoError stops the test at an error.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// RunCommand runs a command and gives its standard output.
func RunCommand(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command.Args, err, out, &stderr)
	}
	return string(out)
}

// BuildPackage builds a package of the repository into a file.
func BuildPackage(t testing.TB, file, pkg string, flags ...string) string {
	t.Helper()
	command := exec.Command("go", append(append([]string{"build", "-o", file}, flags...), pkg)...)
	command.Dir = GetRepositoryPath()
	RunCommand(t, command)
	return file
}

// BuildPrograms builds the command and the plugin, and returns their directory.
func BuildPrograms(t testing.TB) string {
	t.Helper()
	directory := t.TempDir()
	BuildPackage(t, directory, "./cmd/thresher")
	return BuildPackage(t, directory, "./cmd/thresher-plugin")
}

// WriteFile creates a file and its directory, and returns its path.
func WriteFile(t testing.TB, directory, name, content string) string {
	t.Helper()
	path := filepath.Join(directory, name)
	RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	RequireNoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// ReadFile returns a file's content.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	RequireNoError(t, err)
	return string(content)
}

// AssertContains fails the test unless text contains each substring.
func AssertContains(t testing.TB, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("%q is not in: %s", substring, text)
		}
	}
}

// AssertErrorContains fails the test unless err is an error that contains each substring.
func AssertErrorContains(t testing.TB, err error, substrings ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("expected an error with %q, but got none", substrings)
		return
	}
	AssertContains(t, err.Error(), substrings...)
}

// AssertEqual fails the test unless two values are deeply equal.
func AssertEqual[T any](t testing.TB, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual   %.2000s\nexpected %.2000s", fmt.Sprint(actual), fmt.Sprint(expected))
	}
}

// Override sets a variable until the end of the test.
func Override[T any](t testing.TB, variable *T, value T) {
	previous := *variable
	*variable = value
	t.Cleanup(func() { *variable = previous })
}

// Choose returns a random one of some values.
func Choose[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// UpdateReference makes reference pages be written instead of compared.
var UpdateReference = os.Getenv("THRESHER_UPDATE_DOCS") != ""

// CheckGeneratedSections compares the sections of a page in docs/ that follow <!-- generated: NAME --> with their sources.
func CheckGeneratedSections(t testing.TB, pageName string, sections map[string]string) {
	t.Helper()
	page := ReadFile(t, GetRepositoryPath("docs", pageName))
	expected := page
	for name, content := range sections {
		marker := "<!-- generated: " + name + " -->\n"
		before, rest, _ := strings.Cut(expected, marker)
		_, after, _ := strings.Cut(rest, "<!-- end -->")
		expected = before + marker + content + "<!-- end -->" + after
	}
	if UpdateReference {
		WriteFile(t, GetRepositoryPath("docs"), pageName, expected)
	} else if page != expected {
		t.Errorf("docs/%s is out of date: run task generate", pageName)
	}
}
