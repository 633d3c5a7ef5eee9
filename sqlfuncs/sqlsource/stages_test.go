package sqlsource

import (
	"encoding/json/v2"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/arrowio/textread"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// rowCase has the options of a scan as JSON members, and either the rows joined by commas or a part of the error.
type rowCase struct{ path, options, column, expected, message string }

func checkRowCases(t *testing.T, cases []rowCase) {
	enginesByZone := map[string]*Engine{}
	for _, c := range cases {
		var request query.Request
		testkit.RequireNoError(t, json.Unmarshal([]byte(`{"threads": 1, `+c.options+"}"), &request))
		zone := request.Get(query.TimeZoneOption)
		if enginesByZone[zone] == nil {
			enginesByZone[zone] = NewEngine(t.Context(), Options{Request: request})
			defer enginesByZone[zone].Close()
		}
		rows, err := readColumns(t, enginesByZone[zone], c.path, request, c.column)
		isExpected := err == nil && c.message == "" && strings.Join(rows, ",") == c.expected
		if !isExpected && (c.message == "" || !strings.Contains(fmt.Sprint(err), c.message)) {
			t.Errorf("%s with %s: %.200v %v", c.path, c.options, rows, err)
		}
	}
}

func TestExpressionsOnText(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, ".", "in.csv", "id;amount;limit;version;zip;day;probs;none;code\n"+
		"1;1,5;2;1.10;01234;30.12.2026;[0.1 0.9];NA;7\n2;10;9;1.1;56789;05.01.2027;[0.8 0.2];NA;x\n")
	testkit.WriteFile(t, ".", "in.jsonl",
		`{"id":1,"tags":["a"],"user":{"age":30},"n":"10"}`+"\n"+`{"id":2,"tags":["b","c"],"user":{"age":41.5},"n":"9"}`)
	testkit.WriteFile(t, ".", "ids.csv", "id\n2\n")
	testkit.WriteFile(t, ".", "other.csv", "id,share,large\n1,70%,9007199254740992\n2,20%,9007199254740993\n")
	testkit.WriteFile(t, ".", "hash.csv", "#n,id\n2,1\n3,2\n")
	var cases []rowCase
	add := func(path, condition, expected, message string) {
		cases = append(cases, rowCase{path: path, options: fmt.Sprintf(`"filter": %q`, condition),
			column: "id", expected: expected, message: message})
	}
	add("in.csv", "amount * 2 = 3", "1", "")
	add("in.csv", `amount > "limit"`, "2", "")
	add("in.csv", "version LIKE '%0'", "1", "")
	add("in.csv", "version::VARCHAR = '1.10'", "1", "")
	add("in.csv", "CASE version WHEN '1.1' THEN version > 1 END", "2", "")
	add("in.csv", "zip[1] = '0'", "1", "")
	add("in.csv", "zip + 1 = 1235", "1", "")
	add("in.csv", "year(day) = 2027", "2", "")
	add("in.csv", "list_max(probs) > 0.85", "1", "")
	add("in.csv", "probs[1] * 2 > 1", "2", "")
	add("in.csv", "coalesce(none, 0) = 0 AND lower(none) LIKE 'n%'", "1,2", "")
	add("in.csv", "TRY_CAST(code AS INT) = 7", "1", "")
	add("in.csv", "id IN (FROM 'ids.csv')", "2", "")
	add("in.csv", "COLUMNS('^(amount|limit)$') > 1.5", "2", "")
	add("in.jsonl", "list_contains(tags, 'c')", "2", "")
	add("in.jsonl", "user.age * 2 = 83", "2", "")
	add("in.jsonl", "n > '5'", "2", "")
	add("in.csv", "(version)::VARCHAR = '1.10'", "1", "")
	add("in.csv", "'x' || id * 2 = 'x4' OR 1 + id || 'x' = '2x'", "1,2", "")
	add("in.csv", "date_trunc('week', none) IS NULL", "1,2", "")
	add("other.csv", "TRY_CAST(share AS DOUBLE) > 0.5", "1", "")
	add("other.csv", "TRY_CAST(share AS VARCHAR) = '70%'", "1", "")
	add("other.csv", "large > 9007199254740992.0", "2", "")
	add("other.csv", "IF(large = 9007199254740993, true, false) OR IF(large < 0.5, true, false)", "2", "")
	add("hash.csv", `"#n" = 2`, "1", "")
	add("in.csv", "code::INT > 1", "", `line 3, column "code": Conversion Error`)
	add("in.csv", "code * 2 > 1", "", `line 3, column "code": cannot parse "x" as a number`)
	add("in.csv", "abs(amont) > 1", "", `did you mean "amount"`)
	add("in.csv", "sum(amount) OVER () > 1", "", "window function")
	add("in.csv", "id IN (FROM read_csv('http://127.0.0.1:1/ids.csv'))", "", "does not download")
	add("in.csv", "id IN (FROM read_csv('s3://lake/ids.csv'))", "", "write FROM 's3://lake/ids.csv'")
	checkRowCases(t, cases)
}

func TestDerivedColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, ".", "in.csv", "g,score,zip\na,0.5,007\nb,0.25,7\na,1,\n")
	testkit.WriteFile(t, ".", "in.json", `[{"score": 0.5}, {"score": 0.25}, {"score": 1}]`)
	checkRowCases(t, []rowCase{
		{path: "in.csv", options: `"derive": ["score = score + 1", "score = score + 1"], "filter": "score > 2.4"`,
			column: "score", expected: "2.5,3"},
		{path: "in.*", options: `"derive": "z = coalesce(g, 'none')"`, column: "z", expected: "a,b,a,none,none,none"},
		{path: "in.csv", options: `"derive": "z = zip"`, column: "z", expected: "007,7,NULL"},
		{path: "in.csv", options: `"derive": "z = {a: [g, zip]}", "filter": "list_extract(z.a, 1) = 'a'"`,
			column: "z.a[1]", expected: "007,NULL"},
		{path: "in.csv", options: `"derive": "z = IF(g = 'a', 0.1, NULL)"`, column: "z", expected: "0.1,NULL,0.1"},
		{path: "in.csv", options: `"derive": "z = NULL"`, column: "z", expected: "NULL,NULL,NULL"},
		{path: "in.csv", options: `"derive": ["r = random()", "z = r - r"], "filter": "r = r"`, column: "z", expected: "0,0,0"},
		{path: "in.csv", options: `"derive": "z = (SELECT count(*) FROM 'in.json' o WHERE o.score < 2 * length(zip))"`,
			column: "z", expected: "3,3,0"},
		{path: "in.csv", options: `"derive": "z = rank() OVER (PARTITION BY g ORDER BY score DESC)", "filter": "score < 1"`,
			column: "z", expected: "2,1"},
		{path: "in.json", options: `"derive": ["a = score / max(score) OVER ()", "z = sum(a) OVER (ROWS 1 PRECEDING)"]`,
			column: "z", expected: "0.5,0.75,1.25"},
		{path: "in.csv", options: `"derive": "z = score - avg(score) OVER (PARTITION BY g)"`, column: "z", expected: "-0.25,0,0.25"},
		{path: "in.csv", options: `"derive": "z = count(*) OVER (PARTITION BY g)"`, column: "z", expected: "2,1,2"},
		{path: "in.csv", options: `"derive": ["a = now()", "z = a = current_timestamp AND a::DATE = current_date"]`,
			column: "z", expected: "true,true,true"},
		{path: "in.csv", options: `"derive": "z = unnest([1, 2])"`, column: "g", message: "cannot use unnest"},
		{path: "in.csv", options: `"derive": "z = unnest([1, 2]) + rank() OVER ()"`, column: "g", message: "one value for each row"},
		{path: "in.csv", options: `"derive": "z = max(score)"`, column: "g", message: "OVER ()"},
		{path: "in.csv", options: `"derive": "z = user"`, column: "g", message: `no column "user"`},
	})
}

// A type from the first rows must not change what later rows mean.
func TestTypesWidenAfterTheSample(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Override(t, &textread.ChunkSize, 70_000)
	testkit.WriteFile(t, ".", "in.csv", "id,amount,day,sparse,region,code\n"+strings.Repeat("0,1,2027-01-03,NA,NA,1\n", 30_000)+
		"1,2.5,2027-01-03 12:00:00,4,EU,x\n")
	testkit.WriteFile(t, ".", "ids.csv", "id\n1\n")
	testkit.WriteFile(t, ".", "labels.csv", "id,cost\n"+strings.Repeat("0,1\n", 50_000)+"1,2.5\n")
	checkRowCases(t, []rowCase{
		{path: "in.csv", options: `"derive": "z = amount * 2", "filter": "z > 2"`, column: "z", expected: "5"},
		{path: "in.csv", options: `"filter": "day > DATE '2027-01-03'"`, column: "id", expected: "1"},
		{path: "in.csv", options: `"filter": "amount // 2 = 0"`, column: "id", expected: ""},
		{path: "in.csv", options: `"filter": "concat(day, '') NOT LIKE '%00:00:00'"`, column: "id", expected: "1"},
		{path: "in.csv", options: `"filter": "sparse IS NOT NULL"`, column: "id", expected: "1"},
		{path: "in.csv", options: `"filter": "region IS NULL OR length(region) <> 2"`, column: "id", expected: ""},
		{path: "in.csv", options: `"filter": "code = 'x'"`, column: "id", expected: "1"},
		{path: "in.csv", options: `"filter": "code <> amount"`, column: "id", message: `line 30002, column "code": cannot parse "x"`},
		{path: "in.csv", options: `"derive": "z = max(amount) OVER ()", "filter": "id = 1"`, column: "z", expected: "2.5"},
		{path: "ids.csv", options: `"labels": "labels.csv", "on": "id", "derive": "z = cost * 2"`, column: "z", expected: "5"},
	})
}

func TestFilesOfDifferentTypes(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "mixed", "a.csv", "k,code,cost\n1,9,2.5\n2,10,3\n")
	testkit.WriteFile(t, "renamed", "a.csv", "p\n1\n")
	testkit.WriteFile(t, "renamed", "b.csv", "q\n2.5\n")
	testkit.WriteFile(t, ".", "keys.csv", "k,at\n1,2027-01-04 23:00:00Z\n3,2027-01-06 00:00:00Z\n")
	testkit.RequireNoError(t, openTestSession(t, Options{}).Run(t.Context(), `
		COPY (SELECT 0.07::DECIMAL(38, 18) AS price, 3::UBIGINT AS count) TO 'exact1.parquet';
		COPY (SELECT 0.07::DOUBLE AS price, 5::BIGINT AS count) TO 'exact2.parquet';
		COPY (SELECT 3 AS k, '10' AS code, 4 AS cost) TO 'mixed/b.parquet';
		COPY (SELECT 1 AS p, TIMESTAMP '2027-01-05' AS at, '{"a": 1}'::JSON AS meta) TO 'typed1.parquet';
		COPY (SELECT 3.5::DOUBLE AS p, TIMESTAMPTZ '2027-01-06 00:00:00Z' AS at, '{"a": 2}'::JSON AS meta) TO 'typed2.parquet'`, nil))
	const paris = `"time_zone": "Europe/Paris", `
	checkRowCases(t, []rowCase{
		{path: "typed*", options: `"derive": "z = p::VARCHAR"`, column: "z", expected: "1.0,3.5"},
		{path: "typed*", options: `"derive": "z = meta->>'a'"`, column: "z", expected: "1,2"},
		{path: "typed*", options: paris + `"derive": "z = epoch(\"at\") % 86400 / 3600"`, column: "z", expected: "23,0"},
		{path: "keys.csv", options: paris + `"labels": "typed*", "on": "at"`, column: "p", expected: "1,3.5"},
		{path: "exact*", options: `"derive": "z = price + 0"`, column: "z", expected: "0.07,0.07"},
		{path: "exact*", options: `"derive": "z = count // 2"`, column: "z", expected: "1,2"},
		{path: "mixed", options: `"filter": "code > '5'"`, column: "k", expected: "1"},
		{path: "keys.csv", options: `"labels": "mixed", "on": "k"`, column: "cost", expected: "2.5,4"},
		{path: "renamed", options: `"derive": "z = max(coalesce(p, q)) OVER ()"`, column: "z", expected: "2.5,2.5"},
	})
}

func TestJoinKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	session := openTestSession(t, Options{})
	var cases []rowCase
	fileCount := 0
	// A side is a SQL value for a Parquet file, or a cell of a CSV file after an equals sign.
	writeSide := func(side string) string {
		fileCount++
		name := fmt.Sprint("side", fileCount)
		if text, isCell := strings.CutPrefix(side, "="); isCell {
			return testkit.WriteFile(t, ".", name+".csv", "k,label\n"+text+",1\n")
		}
		testkit.RequireNoError(t, session.Run(t.Context(), fmt.Sprintf("COPY (SELECT %s AS k, 1 AS label) TO '%s.parquet'", side, name), nil))
		return name + ".parquet"
	}
	add := func(left, right, message string) {
		for _, sides := range [][2]string{{left, right}, {right, left}} {
			options := fmt.Sprintf(`"labels": %q, "on": "k", "time_zone": "Europe/Paris"`, writeSide(sides[1]))
			cases = append(cases, rowCase{path: writeSide(sides[0]), options: options, column: "label", expected: "1", message: message})
		}
	}
	add("17::TINYINT", "17::DOUBLE", "")
	add("17.50", "17.5::FLOAT", "")
	add("=08", "8", "")
	add("=1e+05", "=100000.0", "")
	add("=+2", "2", "")
	add("=+4915112345", "'+4915112345'", "")
	add("TIME '10:30:00.5'", "=10:30:00.500000", "")
	add("TIME '09:00:00'", "=09:00", "")
	add("=1e5", `="100,000.0"`, "")
	add("TIME '10:00:00'", "=10:00:00", "")
	add("=-3.0", "'-3'", "")
	add("18446744073709551615::UBIGINT", "=18446744073709551615", "")
	add("true", "=True", "")
	add("'00000000-0000-0000-0000-00000000000a'::UUID", "=00000000-0000-0000-0000-00000000000A", "")
	add("TIMESTAMPTZ '2027-01-05 00:00:00Z'", "=2027-01-05T09:00:00+09:00", "")
	add("TIMESTAMPTZ '2027-01-04 23:00:00Z'", "DATE '2027-01-05'", "")
	add("TIMESTAMP_NS '2027-01-05 00:00:00.000000001'", "=2027-01-05 00:00:00.000000001", "")
	add("=15.01.2027", "=2027-01-15 00:00", "")
	add("TIMESTAMP_NS '2027-01-05 00:00:00.000000001'", "TIMESTAMP '2027-01-05'", "no row of")
	add("9007199254740993", "9007199254740992", "no row of")
	add("'0e12'", "'0e34'", "no row of")
	add("=08", "=8", "only in how the number is written")
	add("'1.10'", "=1.1", "only in how the number is written")
	add("9007199254740992::DOUBLE", "9007199254740992", "may have lost digits")
	add("16777216::FLOAT", "16777216", "may have lost digits")
	add("=1.23457E+11", "123457000000", `line 2, column "k": the key 1.23457E+11 is a float that may have lost digits`)
	checkRowCases(t, cases)
}

func TestLabelTables(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, ".", "in.csv", "id,shop\n007,a\n7,a\n7,b\nNA,a\n")
	testkit.WriteFile(t, "labels/batch=1", "a.csv", "key,shop,outcome,seen\n007,a,x,01/02/2027\n7,a,y,13/01/2027\nNA,a,z,13/01/2027\n")
	testkit.WriteFile(t, "labels/batch=2", "a.csv", "key,shop,outcome,seen\n7,a,y,13/01/2027\n007,a,w,31/01/2027\n")
	testkit.RequireNoError(t, openTestSession(t, Options{}).Run(t.Context(), `COPY (FROM (VALUES
		('a', 'old', '9e-05', '2027-01-05T12:00:00+09:00', 9007199254740992::UBIGINT),
		('a', 'new', '10', '2027-01-05T04:00:00Z', 9007199254740993)
		) v(shop, outcome, version, seen, sequence)) TO 'versions.parquet'`, nil))
	for _, name := range []string{"version", "seen", "sequence"} {
		options := fmt.Sprintf(`"labels": "versions.parquet", "on": "shop", "latest_by": %q`, name)
		checkRowCases(t, []rowCase{{path: "in.csv", options: options, column: "outcome", expected: "new,new,NULL,new"}})
	}
	const join = `"labels": "labels", "on": ["id=key", "shop"]`
	checkRowCases(t, []rowCase{
		{path: "in.csv", options: join, column: "id", expected: "007,7,7,NA"},
		{path: "in.csv", options: join, column: "outcome", message: `the key key=007, shop=a has different values in column "outcome"`},
		{path: "in.csv", options: join + `, "latest_by": "batch"`, column: "outcome", expected: "w,y,NULL,NULL"},
		{path: "in.csv", options: join + `, "latest_by": "seen"`, column: "outcome", expected: "x,y,NULL,NULL"},
		{path: "in.csv", options: join + `, "latest_by": "seen"`, column: "batch", message: "with the same highest seen"},
		{path: "in.csv", options: join + `, "labels_filter": "batch = 2", "filter": "outcome <> 'y'"`, column: "id", expected: "007"},
		{path: "in.csv", options: join + `, "labels_filter": "batch = 1", "filter": "outcome IS NULL"`, column: "id", expected: "7,NA"},
		{path: "in.csv", options: join + `, "labels_filter": "batch = 3"`, column: "id", message: "the labels have no key"},
		{path: "in.csv", options: `"latest_by": "seen"`, column: "id", message: "add --labels"},
	})
}

// The larger table exceeds a quarter of the lowest memory limit.
func TestJoinMatchesDuckDB(t *testing.T) {
	t.Chdir(t.TempDir())
	session := openTestSession(t, Options{})
	engine := NewEngine(t.Context(), Options{})
	defer engine.Close()
	for _, c := range []struct {
		rowCount int
		key      string
	}{{rowCount: 70_000, key: "k * 1000000"}, {rowCount: 200_000, key: "'key ' || k"}} {
		testkit.RequireNoError(t, session.Run(t.Context(), fmt.Sprintf(`
			CREATE OR REPLACE TABLE p AS SELECT id, IF(id %% 99 > 0, %[2]s, NULL) AS key
				FROM (SELECT id, (hash(id) %% %[1]d)::BIGINT AS k FROM range(%[1]d) r(id));
			CREATE OR REPLACE TABLE l AS SELECT %[2]s AS key, id AS arrived, IF(id %% 5 > 0, [id %% 7, NULL], NULL) AS tags,
				'text ' || id %% 3 AS outcome
				FROM (SELECT id, (hash(id, 1) %% %[1]d)::BIGINT AS k FROM range(%[1]d) r(id));
			COPY p TO 'p.parquet'; COPY l TO 'l.parquet'`, c.rowCount, c.key), nil))
		expected, err := session.listStrings(t.Context(), `SELECT concat_ws(' ', id, coalesce(outcome, 'NULL'),
				coalesce((list_max(tags) + id)::TEXT, 'NULL'))
			FROM p LEFT JOIN (FROM l QUALIFY arrived = max(arrived) OVER (PARTITION BY key)) USING (key)
			WHERE id % 3 > 0 AND outcome IS DISTINCT FROM 'text 1' ORDER BY 1`)
		testkit.RequireNoError(t, err)
		var request query.Request
		testkit.RequireNoError(t, json.Unmarshal([]byte(`{"labels": "l.parquet", "on": "key", "latest_by": "arrived", "memory_limit": "64MiB",
			"derive": "z = list_max(tags) + id", "filter": "id % 3 > 0 AND outcome IS DISTINCT FROM 'text 1'"}`), &request))
		actual, err := readColumns(t, engine, "p.parquet", request, "id", "outcome", "z")
		slices.Sort(actual)
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s: %d rows instead of %d: %v", c.key, len(actual), len(expected), err)
		}
	}
}

func TestAnEngineLeavesNothingBehind(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, ".", "in.csv", "id\n1\n")
	processorCount := runtime.GOMAXPROCS(0)
	engine := NewEngine(t.Context(), Options{})
	_, err := readColumns(t, engine, "in.csv", query.Request{}.With(query.DeriveOption, []string{"a = id + 1", "b = a + 1"}), "b")
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, runtime.GOMAXPROCS(0), processorCount)
	testkit.RequireNoError(t, engine.Close())
	stacks := make([]byte, 1<<20)
	testkit.AssertEqual(t, strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "waitForBatch"), false)
}
