package sqlsource

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/parquetread"
	"github.com/thresher-sql/thresher/arrowio/textread"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

var (
	filterCount = flag.Int("filters", 1100, "number of generated filters to compare with DuckDB")
	firstSeed   = flag.Uint64("seed", 0, "seed of the first generated table")
)

// layout is a way to store a table. Its options may name the first two columns.
type layout struct {
	path, options      string
	isTextual, canNest bool
}

var layouts = []layout{
	{path: "dictionary.parquet", options: "ROW_GROUP_SIZE 2048", canNest: true},
	{path: "plain.parquet", options: "ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 0, PARQUET_VERSION v2, COMPRESSION zstd", canNest: true},
	{path: "t.arrow", canNest: true},
	{path: "t.arrows"},
	{path: "t.csv", options: "HEADER", isTextual: true},
	{path: "quoted.csv.gz", options: "DELIMITER ';', FORCE_QUOTE *", isTextual: true},
	{path: "t.jsonl", options: "FORMAT json", isTextual: true, canNest: true},
	{path: "t.json", options: "FORMAT json, ARRAY", isTextual: true},
	{path: "hive", options: "FORMAT parquet, PARTITION_BY (%s, %s)", isTextual: true, canNest: true},
	{path: "hive_text", options: "FORMAT csv, PARTITION_BY (%[1]s)", isTextual: true},
	{path: "hive_repeated", options: "FORMAT parquet, PARTITION_BY (%[2]s), WRITE_PARTITION_COLUMNS", isTextual: true},
}

func (l layout) writeTable(t *testing.T, session *Session, table generatedTable) {
	if l.options != "" {
		options := l.options
		if l.path[:4] == "hive" {
			options = fmt.Sprintf(options, table.columns[0].name, table.columns[1].name)
		}
		testkit.RequireNoError(t, session.Run(t.Context(), fmt.Sprintf("COPY t TO '%s' (%s)", l.path, options), nil))
		return
	}
	file, err := os.Create(l.path)
	testkit.RequireNoError(t, err)
	defer file.Close()
	testkit.RequireNoError(t, session.Run(t.Context(), "SET arrow_lossless_conversion = true; FROM t", func(rows *Rows) error {
		return encode.Format(l.path[2:]).WriteTable(file, rows.Schema, func(encoder encode.Encoder) error {
			return rows.VisitRecords(func(record arrow.RecordBatch) error { return encode.WriteRecord(encoder, record) })
		})
	}))
}

// addUnrelatedStages returns a request that must select the same rows.
func addUnrelatedStages(random *rand.Rand, request query.Request) query.Request {
	switch random.IntN(3) {
	case 0:
		request = request.With(query.DeriveOption, []string{"z = 1", "twice = id * 2"})
	case 1: // the condition's value passes through a column
		request = request.With(query.DeriveOption, []string{"z = CASE WHEN " + request.Get(query.FilterOption) + " THEN 'yes' END"}).
			With(query.FilterOption, "z = 'yes'")
	}
	if random.IntN(2) == 0 {
		request = request.With(query.LabelsOption, "labels.parquet").With(query.OnOption, []string{"id"})
	}
	return request
}

// TestFiltersMatchDuckDB compares the rows of each filter with DuckDB's on the typed table.
func TestFiltersMatchDuckDB(t *testing.T) {
	const filtersPerTable = 50
	testkit.Override(t, &textread.ChunkSize, 40_000)
	testkit.Override(t, &parquetread.TaskLength, 500)
	comparedCount := 0
	seed := *firstSeed
	for ; comparedCount < *filterCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { comparedCount += compareFilters(t, seed, filtersPerTable) })
		if generatedCount := int(seed-*firstSeed+1) * filtersPerTable; generatedCount > 500 && comparedCount < generatedCount/2 {
			t.Fatalf("DuckDB accepts only %d of %d conditions", comparedCount, generatedCount)
		}
	}
	t.Logf("compared %d filters on %d tables", comparedCount, seed-*firstSeed)
}

// mixedBoundsPattern matches a term that fails in DuckDB, unless the order of terms lets no row reach it.
var mixedBoundsPattern = regexp.MustCompile(`(?i)BETWEEN \(?(\d\)? AND '[a-z]|'[a-z]+'\)? AND \d)`)

func compareFilters(t *testing.T, seed uint64, count int) (comparedCount int) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(seed, 1))
	stored := layouts[seed%uint64(len(layouts))]
	table := generateTable(random, stored.isTextual, stored.canNest)
	base := query.Request{}.With(query.TimeZoneOption, testkit.Choose(random, "UTC", "UTC", "America/New_York"))
	session := openTestSession(t, Options{Request: base})
	testkit.RequireNoError(t, session.Run(t.Context(), "CREATE TABLE t AS "+table.formatQuery(random)+
		"; COPY (SELECT id, id % 2 AS outcome FROM t) TO 'labels.parquet'; PRAGMA disable_optimizer", nil))
	stored.writeTable(t, session, table)
	engine := NewEngine(t.Context(), Options{Request: base})
	defer engine.Close()
	for range count {
		condition := table.generateCondition(random, random.IntN(4))
		expected, err := session.listStrings(t.Context(), "SELECT id FROM t WHERE "+toReference(condition)+" ORDER BY id")
		if err != nil || mixedBoundsPattern.MatchString(condition) { // it cannot cast a constant
			continue
		}
		comparedCount++
		request := base.With(query.FilterOption, condition)
		for _, request := range []query.Request{request, addUnrelatedStages(random, request)} {
			actual, err := readColumns(t, engine, stored.path, request, "id")
			slices.SortFunc(actual, compareAsNumbers)
			if err != nil || !slices.Equal(actual, expected) {
				t.Errorf("%s: %d rows instead of %d: %v\n%v\n%v", stored.path, len(actual), len(expected), err, request, table.columns)
			}
		}
	}
	return comparedCount
}

func compareAsNumbers(a, b string) int {
	x, _ := strconv.Atoi(a)
	y, _ := strconv.Atoi(b)
	return cmp.Compare(x, y)
}
