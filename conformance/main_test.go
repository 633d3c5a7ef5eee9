package conformance

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

var seed = flag.Uint64("seed", 1, "seed of the requests and their inputs")

// programDirectory holds the programs that all tests share, since linking them takes seconds.
var programDirectory string

func TestMain(m *testing.M) {
	var err error
	programDirectory, err = os.MkdirTemp("", "conformance")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(programDirectory)
	m.Run()
}

// setUp puts the programs on PATH, confines the AWS SDK to the loopback address, and enters an empty directory.
func setUp(t *testing.T) {
	if _, err := os.Stat(filepath.Join(programDirectory, "thresher-plugin")); err != nil {
		testkit.BuildPackage(t, programDirectory, "./cmd/thresher")
		testkit.BuildPackage(t, programDirectory, "./cmd/thresher-plugin")
	}
	t.Setenv("PATH", programDirectory+string(os.PathListSeparator)+os.Getenv("PATH"))
	testkit.UseEndpoint(t, "http://127.0.0.1:1")
	t.Chdir(t.ArtifactDir())
}

// outcome is what a run of the command line returns.
type outcome struct {
	stdout, stderr string
	status         int
}

func runThresher(t *testing.T, arguments ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), "thresher", arguments...)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// requireStatus runs the command line, and returns its standard output.
func requireStatus(t *testing.T, expectedStatus int, arguments ...string) string {
	t.Helper()
	result := runThresher(t, arguments...)
	if result.status != expectedStatus {
		t.Fatalf("%.2000q exits with %d, expected %d\n%s%.2000s", arguments, result.status, expectedStatus, result.stderr, result.stdout)
	}
	return result.stdout
}
