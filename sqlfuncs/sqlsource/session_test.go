package sqlsource

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestPathsAreReadAsOnTheCommandLine(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "t/day=2027-01-03", "a.csv",
		"Export\n\nscore;label;version;zip;flag;note\n"+strings.Repeat("0;0;1.1;007;true;a rather long note\n", 30_000))
	testkit.WriteFile(t, "t/day=2027-01-04", "b.csv", "label,score,version,zip\n1,40%,1.10,7\n#N/A,0.5,1.9,8\n")
	testkit.WriteFile(t, "t/_temporary", "c.csv", "label,score\n0,1\n")
	session := openTestSession(t, Options{})
	for sql, expected := range map[string]string{
		"SELECT roc_auc(score, label) FROM 't/**/*.csv'":                                 "1",
		"SELECT concat_ws(' ', n, skipped) FROM score_summary('t', score, label)":        "30001 1",
		"SELECT count(*) FROM score_summary('t/*/*.csv', score, label, by := 'version')": "3",
		"SELECT count(DISTINCT zip) FROM t":                                              "3",
		"SELECT concat_ws(' ', typeof(COLUMNS(*))) FROM t LIMIT 1":                       "DOUBLE",
		"SELECT concat_ws(' ', max(day) + 1, count(flag), max(note)) FROM t":             "2027-01-05 30000 a rather long note",
		"SELECT count(*) FROM READ_CSV_AUTO('t/_temporary/c.csv', header = false)":       "2",
	} {
		actual, err := session.listStrings(t.Context(), sql)
		if err != nil || actual[0] != expected {
			t.Errorf("%s: %v %v", sql, actual, err)
		}
	}
}

func TestAnOutputMustNotBeRead(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, ".", "in.csv", "score,label\n0.5,1\n")
	testkit.WriteFile(t, ".", "other.csv", "score,label\n0.5,1\n")
	for sql, isRefused := range map[string]bool{
		"FROM 'i*.csv'":                         true,
		"FROM read_csv('./' || 'in' || '.csv')": true,
		"FROM read_text($path)":                 true,
		"SELECT 'in.csv' FROM 'other.csv'":      false,
	} {
		session := openTestSession(t, Options{Outputs: []string{"in.csv"}, Variables: map[string]string{"path": "in.csv"}})
		err := cmp.Or(session.Run(t.Context(), sql, nil), session.CheckOutputs())
		if strings.Contains(fmt.Sprint(err), "is also an input") != isRefused {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestOlderReleasesOpenANewDatabase(t *testing.T) {
	duckdb := testkit.FindTool(t, "duckdb-1.4", "bin", "duckdb")
	path := filepath.Join(t.TempDir(), "new.duckdb")
	session, err := Open(path, Options{})
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, session.Run(t.Context(), "CREATE TABLE t AS SELECT 42 AS answer", nil))
	session.Close()
	testkit.AssertContains(t, testkit.RunCommand(t, exec.Command(duckdb, "-csv", path, "FROM t")), "42")
}
