package aggregate

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// column is a column's type, and its values as a JSON array.
type column struct {
	name     string
	dataType arrow.DataType
	values   string
}

var (
	float64Type = arrow.PrimitiveTypes.Float64
	textType    = arrow.BinaryTypes.String
)

func buildRecord(t *testing.T, columns ...column) arrow.RecordBatch {
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, c := range columns {
		values, _, err := array.FromJSON(memory.DefaultAllocator, c.dataType, strings.NewReader(c.values))
		testkit.RequireNoError(t, err)
		fields = append(fields, arrow.Field{Name: c.name, Type: c.dataType, Nullable: true})
		arrays = append(arrays, values)
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

// recordSource gives each record a sink of its own. Its first scans fail after all rows.
type recordSource struct {
	records                 []arrow.RecordBatch
	failureCount, scanCount int
	isPipe                  bool
}

func newSource(records ...arrow.RecordBatch) *recordSource { return &recordSource{records: records} }

func (s *recordSource) CanRescan() bool { return !s.isPipe }

func (s *recordSource) Scan(_ context.Context, spec scan.Spec, newSink func() scan.Sink) error {
	s.scanCount++
	for _, record := range s.records {
		if err := (&scan.RecordProjector{Spec: spec, Sink: newSink()}).Add(record, scan.Origin{FirstRow: 1}); err != nil {
			return err
		}
	}
	if s.scanCount <= s.failureCount {
		return scan.ErrRetry
	}
	return nil
}

// runJob returns each result as CSV, with spaces between the rows.
func runJob(t *testing.T, options string, input, reference scan.Source, kinds ...query.Kind) (tables []string, err error) {
	var request query.Request
	testkit.RequireNoError(t, json.Unmarshal([]byte("{"+options+"}"), &request))
	job, err := NewJob(request, NewPlanner(kinds...))
	testkit.RequireNoError(t, err)
	results, err := job.Run(t.Context(), input, reference)
	if err != nil {
		return nil, err
	}
	defer results.Close()
	for _, plan := range results.Plans {
		var out strings.Builder
		table := results.GetTable(plan)
		testkit.RequireNoError(t, encode.CSV.WriteTable(&out, table.Schema, func(e encode.Encoder) error { return table.Write(t.Context(), e) }))
		tables = append(tables, strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", " "))
	}
	return tables, results.CheckRows()
}

func TestLayoutsShareOneScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var labels, cats, dogs []string
	for range 200 {
		labels = append(labels, testkit.Choose(random, `"cat"`, `"dog"`, "null"))
		cats = append(cats, fmt.Sprint(random.Float64()))
		dogs = append(dogs, fmt.Sprint(random.Float64()))
	}
	formatArray := func(values []string) string { return "[" + strings.Join(values, ",") + "]" }
	record := buildRecord(t, column{"label", textType, formatArray(labels)},
		column{"cat", float64Type, formatArray(cats)}, column{"dog", float64Type, formatArray(dogs)})
	const options = `"score": ["cat", "dog"]`
	kinds := []query.Kind{query.Drift, query.Confusion, query.Summary, query.Best}
	input := newSource(record)
	together, err := runJob(t, options, input, newSource(record.NewSlice(0, 50)), kinds...)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, input.scanCount, 1)
	for index, kind := range kinds {
		alone, err := runJob(t, options, newSource(record), newSource(record.NewSlice(0, 50)), kind)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, together[index], alone[0])
	}
}

func TestRetryCountsEachRowOnce(t *testing.T) {
	record := buildRecord(t, column{"score", float64Type, "[0.9, 0.2]"}, column{"label", arrow.FixedWidthTypes.Boolean, "[true, false]"})
	input := newSource(record)
	input.failureCount = 2
	tables, err := runJob(t, `"metrics": "roc_auc"`, input, nil, query.Summary)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, tables, []string{"n,skipped,roc_auc 2,0,1"})

	pipe := &recordSource{records: input.records, isPipe: true}
	_, err = runJob(t, "", pipe, &recordSource{records: input.records, failureCount: 1}, query.Drift)
	testkit.AssertErrorContains(t, err, "the reference", scan.ErrRetry.Error())
	testkit.AssertEqual(t, pipe.scanCount, 1)
}

func TestColumnTypesGiveOneResult(t *testing.T) {
	encoded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: textType}
	scores := []column{
		{"score", arrow.PrimitiveTypes.Float32, "[7, 2, null, 5]"},
		{"score", arrow.PrimitiveTypes.Int16, "[7, 2, null, 5]"},
		{"score", arrow.FixedWidthTypes.Float16, "[7, 2, null, 5]"},
		{"score", &arrow.Decimal128Type{Precision: 9, Scale: 2}, `["7.00", "2.00", null, "5.00"]`},
	}
	labels := []column{
		{"label", arrow.PrimitiveTypes.Int64, "[1, 0, 1, 0]"},
		{"label", float64Type, "[1, -1, 1, -1]"},
		{"label", encoded, `["Yes", "no", "yes", "no"]`},
	}
	for _, score := range scores {
		for _, label := range labels {
			tables, err := runJob(t, `"thresholds": 5, "metrics": "f1"`, newSource(buildRecord(t, score, label)), nil, query.Sweep)
			testkit.RequireNoError(t, err)
			testkit.AssertEqual(t, tables, []string{"threshold,tp,fp,tn,fn,f1 5,1,1,1,0,0.6666666666666666"})
		}
	}
}

func TestGroupKeysUniteTheirTypes(t *testing.T) {
	buildPart := func(keyType arrow.DataType, keys string) arrow.RecordBatch {
		return buildRecord(t, column{"g", keyType, keys}, column{"score", float64Type, "[1, 2]"}, column{"label", float64Type, "[0, 1]"})
	}
	input := newSource(buildPart(arrow.PrimitiveTypes.Int8, "[10, null]"), buildPart(arrow.PrimitiveTypes.Int64, "[9, 10]"))
	tables, err := runJob(t, `"by": "g", "metrics": "positives"`, input, nil, query.Summary)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, tables, []string{"g,n,skipped,positives 9,1,0,0 10,2,0,1 ,1,0,1"})
}

func TestErrorsNameTheColumn(t *testing.T) {
	label := column{"label", float64Type, "[0, 1]"}
	score := column{"score", float64Type, "[1, 2]"}
	for message, columns := range map[string][]column{
		`row 2, column "w": the weight is -1`:      {score, label, {"w", float64Type, "[1, -1]"}},
		`column "w": cannot read type date32`:      {score, label, {"w", arrow.FixedWidthTypes.Date32, "[1, 2]"}},
		`row 1, column "score": the score is NaN`:  {{"score", float64Type, `["NaN", 2]`}, label, {"w", float64Type, "[1, 1]"}},
		"all 2 rows lack a score, a label or a we": {score, label, {"w", float64Type, "[null, null]"}},
	} {
		_, err := runJob(t, `"weight": "w"`, newSource(buildRecord(t, columns...)), nil, query.Summary)
		testkit.AssertErrorContains(t, err, message)
	}
}
