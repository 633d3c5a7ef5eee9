package arrowio

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/arrowio/parquetread"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/textread"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/testkit"
)

func parseRequest(t testing.TB, options string) (request query.Request) {
	testkit.RequireNoError(t, json.Unmarshal([]byte(options), &request))
	return request
}

func computeResult(t testing.TB, kind query.Kind, format encode.Format, options, path string) (string, error) {
	request := parseRequest(t, options)
	job, err := aggregate.NewJob(request, aggregate.NewPlanner(kind))
	testkit.RequireNoError(t, err)
	files, err := FindVersion(request, path)
	if err == nil {
		err = files.Configure(Settings{Request: request, Variables: map[string]string{"limit": "5"}}, nil)
	}
	if err != nil {
		return "", err
	}
	results, err := job.Run(t.Context(), files, nil)
	if err != nil {
		return "", err
	}
	defer results.Close()
	var out strings.Builder
	result := results.GetTable(results.Plans[0])
	err = format.WriteTable(&out, result.Schema, func(encoder encode.Encoder) error { return result.Write(t.Context(), encoder) })
	return out.String(), err
}

func TestFilesOfOtherTools(t *testing.T) {
	python := testkit.FindTool(t, "python", "bin", "python")
	directory := t.TempDir()
	listing := testkit.RunCommand(t, exec.Command(python, filepath.Join("testdata", "write_files.py"), directory))
	t.Chdir(directory)
	testkit.Override(t, &parquetread.TaskLength, 5000)
	testkit.Override(t, &ipcread.TaskLength, 5000)
	testkit.Override(t, &textread.ChunkSize, 50_000)
	for _, filter := range []string{"", "g <> 'NA' AND (g = '007' OR g IS NULL OR g > 'a')"} {
		expected := ""
		for line := range strings.Lines(listing) {
			name, options, _ := strings.Cut(strings.TrimSpace(line), " ")
			actual, err := computeResult(t, query.Sweep, encode.CSV, fmt.Sprintf(`{"filter": %q, %s`, filter, options[1:]), name)
			expected = cmp.Or(expected, actual)
			if err != nil || actual != expected {
				t.Errorf("%s differs from the clean file: %v\n%.200s", name, err, actual)
			}
		}
		testkit.AssertContains(t, expected, "\n007,0.5,", "\n\"é,x\",0.5,")
		testkit.AssertEqual(t, strings.Contains(expected, "\nNA,0.5,"), filter == "")
	}
	t.Run("dictionary-encoded scores", checkDictionaryScores)
	t.Run("groups keep their types", checkGroupTypes)
	t.Run("nested INT96", checkNestedInt96)
	t.Run("corruption", checkCorruptFiles)
	t.Run("page checksums", checkPageChecksums)
}

func checkDictionaryScores(t *testing.T) {
	for _, options := range []string{`{}`, `{"by": "g"}`, `{"by": "g", "thresholds": "0:1:0.125"}`} {
		expected, _ := computeResult(t, query.Sweep, encode.CSV, options, "rounded.csv")
		actual, err := computeResult(t, query.Sweep, encode.CSV, options, "rounded.parquet")
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, actual, expected)
	}
}

func checkGroupTypes(t *testing.T) {
	for column, expected := range map[string]string{
		"day":   "date32 2027-01-02",
		"at":    "timestamp[us, tz=UTC] 2001-09-09 01:46:40Z",
		"small": "uint8 2",
		"price": "decimal(3, 2) -2.25",
		"flag":  "bool false",
		"wait":  "duration[s] 5s",
		"uuid":  "utf8 00000000-0000-0000-0000-000000000001",
		"int96": "timestamp[us] 9999-12-31 00:00:00",
	} {
		path := map[bool]string{false: "keys.parquet", true: "int96.parquet"}[column == "int96"]
		result, err := computeResult(t, query.Summary, encode.ArrowStream, fmt.Sprintf(`{"by": %q}`, column), path)
		testkit.RequireNoError(t, err)
		actual := ""
		testkit.RequireNoError(t, ipcread.ReadStream(strings.NewReader(result), func(record arrow.RecordBatch) error {
			actual = fmt.Sprint(record.Column(0).DataType(), " ", encode.FormatValue(record.Column(0), min(1, kernel.ToInt(column == "at"))))
			return nil
		}))
		testkit.AssertEqual(t, actual, expected)
	}
}

func checkNestedInt96(t *testing.T) {
	actual, err := computeResult(t, query.Summary, encode.CSV, `{"metrics": "n", "filter": "nested.times[1] = '9999-12-31'"}`, "int96.parquet")
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, actual, "n,skipped\n1,0\n")
}

func checkCorruptFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{
		"snappy-1.0-True.parquet", "none-2.0-True.parquet", "zstd-2.0-False.parquet", "encoded-0.parquet", "nested-probs.parquet",
		"plain.arrow", "coded.feather", "recoded.arrows", "pandas.jsonl.gz", "duckdb.csv.zst",
	} {
		options := map[bool]string{false: `{"by": "g"}`, true: `{"score": "probs[1]"}`}[strings.HasPrefix(name, "nested")]
		for trial := range 40 {
			data := []byte(testkit.ReadFile(t, name))
			isTruncated := trial%2 == 1
			if isTruncated {
				data = data[:len(data)-9-random.IntN(len(data)-20)]
			} else { // the file may still be valid
				data[testkit.Choose(random, random.IntN(600), len(data)-1-random.IntN(600), random.IntN(len(data)))] ^= byte(1 + random.IntN(255))
			}
			_, err := computeResult(t, query.Summary, encode.CSV, options, testkit.WriteFile(t, ".", "corrupt-"+name, string(data)))
			if err == nil && isTruncated || err != nil && strings.Contains(err.Error(), internalError) {
				t.Errorf("%s, trial %d: %v", name, trial, err)
			}
		}
	}
}

func checkPageChecksums(t *testing.T) {
	for name, score := range map[string]string{"list": "score[1]", "struct": "score.value", "decimal": "score", "split": "score"} {
		data := []byte(testkit.ReadFile(t, "checksum-"+name+".parquet"))
		data[5000] ^= 1
		path := testkit.WriteFile(t, ".", "flipped.parquet", string(data))
		_, err := computeResult(t, query.Summary, encode.CSV, fmt.Sprintf(`{"score": %q}`, score), path)
		testkit.AssertErrorContains(t, err, "checksum")
	}
}

const (
	smallCSV      = "score,label\n0.5,1\n0.25,0\n,1\n"
	internalError = "internal error"
)

func TestNoBitFlipChangesSavedCounts(t *testing.T) {
	t.Chdir(t.TempDir())
	counts, err := computeResult(t, query.Counts, encode.Parquet, `{}`, testkit.WriteFile(t, ".", "in.csv", smallCSV))
	testkit.RequireNoError(t, err)
	expected, err := computeResult(t, query.Summary, encode.CSV, `{}`, testkit.WriteFile(t, ".", "counts.parquet", counts))
	testkit.RequireNoError(t, err)
	for offset := range len(counts) {
		data := []byte(counts)
		data[offset] ^= 1 << (offset % 8)
		actual, err := computeResult(t, query.Summary, encode.CSV, `{}`, testkit.WriteFile(t, ".", "counts.parquet", string(data)))
		if err == nil && actual != expected {
			t.Fatalf("a flip at offset %d gives %s", offset, actual)
		}
	}
}

func TestInvalidInputs(t *testing.T) {
	var identifiers strings.Builder
	for index := range 50_000 {
		fmt.Fprintf(&identifiers, "0.5,id%d\n", index)
	}
	for content, messages := range map[string][]string{
		"":                                     {"in.csv: the file is empty"},
		"score,label\n0.5,1\nnan,0\n":          {"in.csv: line 3", "--skip-nan"},
		"score,label\n9007199254740993,1\n":    {"cannot hold exactly"},
		"score,label\n0.5,a\n0.6,b\n":          {`"a"`, `"b"`, "--positive"},
		"score,label\n" + identifiers.String(): {"label"},
		`{"score":NaN,"label":1}`:              {"line 1", "the score is NaN"},
		"PARENT,label\n0.5,1\n":                {`no column "score"`, "--score"},
		"PK\x03\x04":                           {"ZIP"},
	} {
		_, err := computeResult(t, query.Summary, encode.CSV, `{}`, testkit.WriteFile(t, t.TempDir(), "in.csv", content))
		testkit.AssertErrorContains(t, err, messages...)
	}
}

func TestFiltersOnText(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "t/month=01", "a.csv", "score;label;day;version;amount;at;flag\n"+
		"0,9;1;13/01/2027;1.10;1,5;2027-01-03T01:00:00+09:00;True\n"+
		"0,2;0;02/02/2027;1.1;NA;2027-01-02T20:00:00-08:00;False\n")
	testkit.WriteFile(t, "t/month=10", "a.jsonl",
		`{"score":0.5,"label":1,"day":"2027-01-14","version":"1.9","amount":10,"at":null,"flag":true}`)
	testkit.WriteFile(t, "t/month=12", "a.csv", "\x00 is never opened")
	for filter, expected := range map[string]string{
		"month >= 2":                       "1",
		"day < '2027-02-01'":               "2",
		"day = DATE '2027-02-02'":          "1",
		"version = '1.10'":                 "1",
		"version = 1.1":                    "2",
		"amount IS NULL":                   "1",
		"NOT amount BETWEEN 1 AND 2":       "1",
		"amount > $limit":                  "1",
		"\"at\" >= '2027-01-03 00:00:00Z'": "1",
		"flag AND 0.6 < score":             "1",
		"amount > '5'":                     "1",
		"version > DATE '2027-01-01'":      `line 2, column "version": "1.10" is not a valid date`,
		"amont = 1":                        `did you mean "amount"`,
		"trim(version) = 'a'":              "needs DuckDB",
	} {
		actual, err := computeResult(t, query.Summary, encode.CSV, fmt.Sprintf(`{"metrics": "n", "filter": %q}`, "month <> 12 AND "+filter), "t")
		if len(expected) > 1 {
			testkit.AssertErrorContains(t, err, expected)
		} else if actual != "n,skipped\n"+expected+",0\n" {
			t.Errorf("%s: %s %v", filter, actual, err)
		}
	}
}

func TestAColumnMustAgreeWithItsPartition(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "t/month=01", "a.csv", "score,label,month\n0.5,1,1\n0.5,0,1\n")
	_, err := computeResult(t, query.Summary, encode.CSV, `{"by": "month"}`, "t")
	testkit.RequireNoError(t, err)
	testkit.WriteFile(t, "t/month=02", "a.csv", "score,label,month\n0.5,1,2\n0.5,0,3\n")
	_, err = computeResult(t, query.Summary, encode.CSV, `{"by": "month"}`, "t")
	testkit.AssertErrorContains(t, err, "month=02", "the value 3")
}

func scanFile(t *testing.T, path string, sink scan.Sink) error {
	files, err := Find(path)
	testkit.RequireNoError(t, err)
	files.Threads = 1
	return files.Scan(t.Context(), scan.Spec{}, func() scan.Sink { return sink })
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	var rows strings.Builder
	for index := range 100_000 {
		fmt.Fprintf(&rows, "%d.5,1\n", 100_000+index)
	}
	for _, format := range []encode.Format{encode.CSV, encode.Parquet, encode.Arrow} {
		content, err := computeResult(t, query.Sweep, format, `{}`, testkit.WriteFile(t, ".", "in.csv", "score,label\n"+rows.String()))
		testkit.RequireNoError(t, err)
		path := testkit.WriteFile(t, ".", "sweep", content)
		err = scanFile(t, path, func(*scan.Batch) error { return os.Truncate(path, 100) })
		testkit.AssertErrorContains(t, err, storage.ErrChanged.Error())
	}
}

// FuzzFile relies on this.
func TestAPanicIsAnInternalError(t *testing.T) {
	err := scanFile(t, testkit.WriteFile(t, t.TempDir(), "in.csv", smallCSV), func(*scan.Batch) error { panic("a bug") })
	testkit.AssertErrorContains(t, err, internalError)
}

// FuzzFile reads any bytes as a file. Only a library's panic may become a corrupt-file error.
func FuzzFile(f *testing.F) {
	f.Add([]byte(smallCSV))
	f.Add([]byte(`{"score":0.5,"label":true}`))
	for _, format := range []encode.Format{encode.Parquet, encode.Arrow, encode.ArrowStream} {
		file, err := computeResult(f, query.Sweep, format, `{}`, testkit.WriteFile(f, f.TempDir(), "in.csv", smallCSV))
		testkit.RequireNoError(f, err)
		f.Add([]byte(strings.NewReplacer("threshold", "score    ", "recall", "label ").Replace(file)))
	}
	path := filepath.Join(f.TempDir(), "in")
	f.Fuzz(func(t *testing.T, data []byte) {
		testkit.RequireNoError(t, os.WriteFile(path, data, 0o644))
		_, err := computeResult(t, query.Summary, encode.CSV, `{"filter": "score > 0"}`, path)
		if strings.Contains(fmt.Sprint(err), internalError) {
			t.Error(err)
		}
	})
}

// A long curve is written in spliced row groups, whose counts have their own encoder.
func TestOtherToolsReadALongCurve(t *testing.T) {
	python := testkit.FindTool(t, "python", "bin", "python")
	t.Chdir(t.TempDir())
	rows := []byte("g,score,label\n")
	for i := range 300_000 {
		rows = fmt.Appendf(rows, "g%d,%d.5,%d\n", min(i/100_000, 1)*max(1, i-299_990), i*7919%250_007, i%7/5)
	}
	for _, format := range []encode.Format{encode.CSV, encode.Parquet, encode.Arrow} {
		out, err := computeResult(t, query.Sweep, format, `{"by": "g"}`, testkit.WriteFile(t, ".", "in.csv", string(rows)))
		testkit.RequireNoError(t, err)
		testkit.WriteFile(t, ".", "out."+string(format), out)
	}
	command := exec.Command(python, "-c", `import duckdb, polars as pl, pyarrow.parquet as pq
expected = pl.read_csv("out.csv")
tables = pl.read_parquet("out.parquet"), pq.read_table("out.parquet"), duckdb.sql("FROM 'out.parquet'").pl(), pl.read_ipc("out.arrow")
for actual in tables:
    print(len(actual) > 250_000 and pl.DataFrame(actual).equals(expected), end=" ")`)
	testkit.AssertContains(t, testkit.RunCommand(t, command), "True True True True")
}
