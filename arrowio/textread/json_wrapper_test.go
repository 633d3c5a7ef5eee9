package textread

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

const twoRows = `{"score":0.9,"label":1},{"score":0.25,"label":0}`

// manyRows is longer than the sample from which the syntax is detected.
var manyRows = strings.Repeat(twoRows+",", 30_000) + twoRows

func TestWrappedRows(t *testing.T) {
	for _, format := range []string{
		`{"predictions":[%s]}`,
		"\n{\r\n  \"predictions\": [\r\n%s\r\n  ]\r\n}\r\n",
		`{"model":"a]","classes":[0,1],"errors":[],"rows":[%s],"next":null,"usage":{"calls":[{"n":1}]}}`,
		`{"schema":{"fields":[{"name":"score"},{"name":"label"}],"pandas_version":"1.4.0"},"data":[%s]}`,
		`{"label":"first run","score":[%s]}`,
	} {
		for _, names := range []string{"", "score label"} {
			for _, chunkSize := range []int{16, 256 << 10} {
				testkit.Override(t, &ChunkSize, chunkSize)
				rows, err := readTable(fmt.Sprintf(format, twoRows), Options{}, listColumns(names)...)
				testkit.RequireNoError(t, err)
				testkit.AssertEqual(t, fmt.Sprint(rows), "[[score label] [0.9 1] [0.25 0]]")
			}
			rows, err := readTable(fmt.Sprintf(format, manyRows), Options{}, listColumns(names)...)
			testkit.RequireNoError(t, err)
			testkit.AssertEqual(t, len(rows), 1+60_002)
		}
	}
}

func TestWrappedRowsAreStreamed(t *testing.T) {
	source := strings.NewReader(`{"predictions":[` + strings.Repeat(manyRows+",", 3) + twoRows + "]}")
	_, err := Open(source, 0, Options{ColumnNames: []string{"score"}})
	testkit.RequireNoError(t, err)
	if readCount := int(source.Size()) - source.Len(); readCount > 2*schemaSampleSize {
		t.Errorf("Open read %d bytes", readCount)
	}
}

func TestRequestedColumnsTellARowFromAWrapper(t *testing.T) {
	row := `{"boxes":[` + twoRows + `],"score":0.5,"label":1}` + "\n"
	longRow := `{"boxes":[` + manyRows + `],"p":0.5}` + "\n"
	for _, c := range []struct{ text, names, expected string }{
		{text: row, names: "score label", expected: "[[0.5 1]]"},
		{text: row, names: "boxes[1].score label", expected: "[[0.25 1]]"},
		{text: row + row, names: "score label", expected: "[[0.5 1] [0.5 1]]"},
		{text: `{"a":[{"x":1}],"b":[{"x":2}],"score":0.5}`, names: "score", expected: "[[0.5]]"},
		{text: `{"p":0.5,"boxes":[` + manyRows + `]}`, names: "p", expected: "[[0.5]]"},
		{text: longRow, names: "p", expected: "[[0.5]]"},
		{text: longRow + longRow, names: "p", expected: "[[0.5] [0.5]]"},
		{text: `{"a":[{"x":1}]}` + "\n" + `{"a":[{"x":2}]}`, expected: `[[[{"x":1}]] [[{"x":2}]]]`},
	} {
		rows, err := readTable(c.text, Options{IsJSONLines: true}, listColumns(c.names)...)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, fmt.Sprint(rows[1:]), c.expected)
	}
}

func TestWrapperErrorsNameTheCause(t *testing.T) {
	for _, rows := range []string{twoRows, manyRows} {
		for format, messages := range map[string][]string{
			"{\"train\":[%s],\n\"test\":[%[1]s]}":      {"line 2", "two arrays of objects", `"train" and "test"`},
			`{"rows":[%s`:                              {"truncated"},
			`{"rows":[%s]`:                             {"truncated"},
			`{"rows":[%s],"count":2`:                   {"truncated"},
			"{\n\"rows\":[%s,\n{\"score\":\"high\"}]}": {"line 3", `"high"`},
		} {
			_, err := readTable(fmt.Sprintf(format, rows), Options{}, scoreAndLabel...)
			testkit.AssertErrorContains(t, err, messages...)
		}
	}
	for text, message := range map[string]string{
		`{"rows":[` + manyRows + "]}\n{}":                   "text follows",
		`{"rows":[` + manyRows + `],"score":0.5,"label":1}`: "both in the JSON object and",
		`{"score":0.5,"label":1,"rows":[` + twoRows + `]}`:  "both in the JSON object and",
		`{"rows": [], "model": "a"}`:                        ErrEmpty.Error(),
		`{"rows": [ ]}`:                                     ErrEmpty.Error(),
	} {
		_, err := readTable(text, Options{}, scoreAndLabel...)
		testkit.AssertErrorContains(t, err, message)
	}
}
