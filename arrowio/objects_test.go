package arrowio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

const wideRowCount = 100_000

// encodeWideFile returns nine columns of equal size in five row groups. id is ascending.
func encodeWideFile(t *testing.T, format encode.Format) string {
	random := rand.New(rand.NewPCG(1, 2))
	var fields []arrow.Field
	var columns []arrow.Array
	for _, name := range []string{"id", "a", "score", "b", "c", "d", "label", "e", "f"} {
		values := make([]float64, wideRowCount)
		for row := range values {
			values[row] = map[string]float64{"id": float64(row), "label": float64(random.IntN(2)), "score": random.Float64()}[name]
		}
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64})
		columns = append(columns, scan.WrapValues(arrow.PrimitiveTypes.Float64, values, scan.Validity{}))
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, wideRowCount)
	var out bytes.Buffer
	if format == encode.Parquet {
		table := array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record})
		properties := parquet.NewWriterProperties(parquet.WithDictionaryDefault(false))
		testkit.RequireNoError(t, pqarrow.WriteTable(table, &out, wideRowCount/5, properties, pqarrow.DefaultWriterProps()))
	} else {
		testkit.RequireNoError(t, format.WriteTable(&out, record.Schema(), func(e encode.Encoder) error { return encode.WriteRecord(e, record) }))
	}
	return out.String()
}

func summarize(t *testing.T, options, path string) (string, error) {
	return computeResult(t, query.Summary, encode.CSV, `{"metrics": "roc_auc"`+options+"}", path)
}

func requireSummary(t *testing.T, options, path string) string {
	t.Helper()
	result, err := summarize(t, options, path)
	testkit.RequireNoError(t, err)
	return result
}

// relayReply sends the first byteCount bytes of a reply's body, and returns the body's length.
func relayReply(w http.ResponseWriter, r *http.Request, next http.Handler, byteCount int) int64 {
	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:min(byteCount, reply.Body.Len())])
	return int64(reply.Body.Len())
}

func TestObjectsMatchFiles(t *testing.T) {
	var requestCounts sync.Map
	bucket := testkit.StartBucket(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		count, _ := requestCounts.LoadOrStore(r.URL.String()+r.Header.Get("Range"), new(atomic.Int64))
		switch attempt := count.(*atomic.Int64).Add(1); {
		case attempt == 1 && r.URL.Query().Has("continuation-token"):
			w.WriteHeader(http.StatusTooManyRequests)
		case attempt == 1 && strings.Contains(r.URL.Path, "wide"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case attempt == 2 && r.Header.Get("Range") != "":
			relayReply(w, r, next, 5)
		default:
			next.ServeHTTP(w, r)
		}
	})
	directory := t.TempDir()
	formats := map[string]encode.Format{".parquet": encode.Parquet, "": encode.Parquet, ".csv": encode.CSV, ".arrow": encode.Arrow}
	for suffix, format := range formats {
		testkit.WriteFile(t, directory, "wide"+suffix, encodeWideFile(t, format))
	}
	for index := range 1100 { // more than one page of a listing
		testkit.WriteFile(t, directory, fmt.Sprintf("log/day=%d/a b+%d.csv", index%3, index), fmt.Sprintf("score,label\n%d,%d\n", index, index%2))
	}
	for _, name := range []string{"log-old/day=9/a.csv", "log/_temporary/day=9/a.csv", "log/_SUCCESS"} {
		testkit.WriteFile(t, directory, name, "score,label\n1,1\n")
	}
	bucket.PutDirectory(directory)
	bucket.Put("log/", "")
	for name, options := range map[string]string{
		"wide.parquet": `, "filter": "id > 30000"`, "wide": "", "wide.csv": "", "wide.arrow": "",
		"log": `, "by": "day"`, "log/day=1/": "", "log/*/a b+1?.csv": `, "by": "day", "filter": "day > 0"`,
	} {
		testkit.AssertEqual(t, requireSummary(t, options, "s3://bucket/"+name), requireSummary(t, options, directory+"/"+name))
	}
}

func TestOnlyNeededRangesAreFetched(t *testing.T) {
	var handlers sync.RWMutex
	var byteCount atomic.Int64
	bucket := testkit.StartBucket(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		handlers.RLock()
		defer handlers.RUnlock()
		if length := relayReply(w, r, next, 1<<30); r.Header.Get("Range") != "" {
			byteCount.Add(length)
		}
		if strings.Contains(r.URL.Path, "day=2") {
			t.Error("a pruned partition was fetched")
		}
	})
	bucket.Put("log/day=1/a.parquet", encodeWideFile(t, encode.Parquet))
	bucket.Put("log/day=2/a.parquet", "unread")
	requireSummary(t, `, "filter": "day = 1 AND id < 40000"`, "s3://bucket/log")
	handlers.Lock() // a handler counts after the client has its reply
	defer handlers.Unlock()
	const chunkBytes = 3 * 8 * 40_000
	if actual := byteCount.Load(); actual < chunkBytes || actual > chunkBytes*11/10 {
		t.Errorf("%d bytes were fetched for column chunks of %d", actual, chunkBytes)
	}
}

func TestObjectErrors(t *testing.T) {
	var bucket testkit.Bucket
	content := encodeWideFile(t, encode.Parquet)
	bucket = testkit.StartBucket(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/private"):
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<Error><Code>AccessDenied</Code><Message>%s</Message></Error>", testkit.SecretKey)
		case strings.HasPrefix(r.URL.Path, "/broken"):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			next.ServeHTTP(w, r)
		}
		if r.Method == http.MethodHead && strings.HasSuffix(r.URL.Path, "changing.parquet") {
			bucket.Put("changing.parquet", "X"+content[1:])
		}
	})
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	bucket.Put("changing.parquet", content)
	bucket.Put("table/_delta_log/00000000000000000000.json", "{}")
	bucket.Put("table/day=1/a.parquet", content)
	bucket.Put("lake/hudi/.hoodie/x", "x")
	for path, expected := range map[string]string{
		"s3://absent/a.parquet": `the bucket "absent" does not exist`, "s3://private/a.parquet": "was denied", "s3://broken/a": "replied 500",
		"s3://bucket/absent": "does not exist", "s3://bucket/changing.parquet": "changed while it was read", "gs://bucket/a": "scheme gs://",
		"s3://bucket/table/day=1": "inside the Delta table", "s3://bucket/table/*/*": "inside the Delta table", "s3://bucket/lake": "Hudi",
		"s3://key:" + testkit.SecretKey + "@bucket/a": "name of one bucket",
	} {
		_, err := summarize(t, "", path)
		testkit.AssertErrorContains(t, err, expected)
		if strings.Contains(fmt.Sprint(err), testkit.SecretKey) {
			t.Errorf("the secret is in %v", err)
		}
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	_, err := Find("s3://bucket/table")
	testkit.AssertErrorContains(t, err, "no AWS credentials")
}

func TestObjectOutputs(t *testing.T) {
	testkit.StartBucket(t, nil)
	const url = "s3://bucket/out/a.csv"
	content := strings.Repeat("0123456789", 2_000_000) // a multipart upload
	for _, failure := range []error{nil, errors.New("the writer failed")} {
		err := storage.WriteFile(url, func(w io.Writer) error {
			fmt.Fprint(w, content, failure)
			return failure
		})
		testkit.AssertEqual(t, err, failure)
	}
	files, err := Find("s3://bucket/out")
	testkit.RequireNoError(t, err)
	stored, err := files.Files[0].ReadAll()
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, string(stored) == content+"<nil>", true)
	testkit.AssertErrorContains(t, files.CheckOutput(url), "is also an input")
	testkit.AssertErrorContains(t, files.CheckOutput("s3://bucket/out/b.csv"), "inside the input")
	testkit.RequireNoError(t, files.CheckOutput("s3://bucket/out-2/a.csv"))
}
