package conformance

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// spillRowCount distinct scores of 8 bytes each exceed spillLimit, which is the minimum limit.
const (
	spillRowCount = 9_000_000
	spillLimit    = "64MiB"
)

// writeLargeInput returns the sorted scores of the negatives and of the positives.
func writeLargeInput(t *testing.T, path string) (scores [2][]float64) {
	file, err := os.Create(path)
	testkit.RequireNoError(t, err)
	schema := buildSchema(dataset{columns: parseColumns("score:double label:long")})
	writer := ipc.NewWriter(file, ipc.WithSchema(schema))
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	random := rand.New(rand.NewPCG(*seed, 0))
	for index := range spillRowCount {
		label := random.IntN(3) / 2
		score := random.NormFloat64() + float64(label)
		if index%100 == 0 { // these ties span all spilled runs
			score = math.Round(score*8) / 8
		}
		scores[label] = append(scores[label], score)
		builder.Field(0).(*array.Float64Builder).Append(score)
		builder.Field(1).(*array.Int64Builder).Append(int64(label))
		if (index+1)%100_000 == 0 {
			testkit.RequireNoError(t, writer.Write(builder.NewRecordBatch()))
		}
	}
	testkit.RequireNoError(t, cmp.Or(writer.Close(), file.Close()))
	slices.Sort(scores[0])
	slices.Sort(scores[1])
	return scores
}

// summarizeSorted merges the classes from the highest score down, since the naive reference takes quadratic time.
func summarizeSorted(negatives, positives []float64) values {
	positiveCount := float64(len(positives))
	negativeCount := float64(len(negatives))
	getHighest := func(scores []float64) float64 {
		if len(scores) == 0 {
			return math.Inf(-1)
		}
		return scores[len(scores)-1]
	}
	var tp, fp, wins, precisionSum, ks, bestF1, bestThreshold float64
	for len(positives)+len(negatives) > 0 {
		threshold := max(getHighest(positives), getHighest(negatives))
		previousTP := tp
		for ; getHighest(positives) == threshold; tp++ {
			positives = positives[:len(positives)-1]
		}
		for ; getHighest(negatives) == threshold; fp++ {
			negatives = negatives[:len(negatives)-1]
			wins += (previousTP + tp) / 2
		}
		precisionSum += (tp - previousTP) * tp / (tp + fp)
		ks = max(ks, math.Abs(tp/positiveCount-fp/negativeCount))
		if f1 := 2 * tp / (tp + fp + positiveCount); f1 > bestF1 && !isNearlyEqual(f1, bestF1) {
			bestF1 = f1
			bestThreshold = threshold
		}
	}
	return values{
		"n":                 positiveCount + negativeCount,
		"skipped":           0,
		"positives":         positiveCount,
		"roc_auc":           wins / positiveCount / negativeCount,
		"average_precision": precisionSum / positiveCount,
		"ks":                ks,
		"best_f1":           bestF1,
		"best_f1_threshold": bestThreshold,
	}
}

func TestSpilledResultsAreExact(t *testing.T) {
	setUp(t)
	scores := writeLargeInput(t, "large.arrows")
	o := options{"metrics": "positives,roc_auc,average_precision,ks,best_f1,best_f1_threshold", "memory_limit": spillLimit}
	expected := table{columns: listMetricColumns("summary", o)}
	expected.appendRows(nil, summarizeSorted(scores[0], scores[1]))
	step := o.formatYAMLKeys()
	step["input"] = "large.arrows"
	step["outputs"] = map[string]string{"summary": "result.csv"}
	pipeline := testkit.WriteFile(t, ".", "pipeline.yaml", encodeJSON(t, map[string]any{"steps": []any{step}}))
	statement := fmt.Sprintf("FROM score_summary('large.arrows', score, label, %s)", listSQLParameters("summary", o)[0])
	for name, arguments := range map[string][]string{
		"command line": append([]string{"summary", "large.arrows", "-o", "result.csv"}, o.listFlags()...),
		"step":         {"run", pipeline},
		"thresher sql": {"sql", disableDownloads + ";" + statement, "-o", "result.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "thresher sql" {
				t.Setenv("THRESHER_MEMORY_LIMIT", spillLimit)
			}
			requireStatus(t, 0, arguments...)
			testkit.RequireNoError(t, compareTables(readCSV(t, "result.csv"), expected, sumTolerance))
			testkit.RequireNoError(t, os.Remove("result.csv"))

			// A limit on the file size proves that the run spills. A missing TMPDIR would not, since a step has its socket there.
			limited := exec.Command("sh", append([]string{"-c", `ulimit -f 1024 && exec thresher "$@"`, "sh"}, arguments...)...)
			output, err := limited.CombinedOutput()
			testkit.AssertErrorContains(t, err, "exit status 2")
			testkit.AssertContains(t, string(output), "spill", "file too large")
		})
	}
}
