package textread

import (
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// readTable returns the column names, and then the rows of the given columns or of all. NULL is "NULL".
func readTable(text string, options Options, columns ...scan.Column) ([][]string, error) {
	for _, column := range columns {
		options.ColumnNames = append(options.ColumnNames, column.Name)
	}
	reader, err := Open(strings.NewReader(text), 0, options)
	if err != nil {
		return nil, err
	}
	projection, err := scan.NewProjection(reader.GetSchema(), scan.Spec{Columns: columns})
	if err != nil {
		return nil, err
	}
	rows := [][]string{nil}
	for _, path := range projection.Paths {
		rows[0] = append(rows[0], path.Name)
	}
	appendRows := func(block *scan.Block) error {
		batch, err := projection.ReadBatch(block)
		for row := 0; err == nil && row < batch.Len; row++ {
			var cells []string
			for _, column := range batch.Columns {
				cells = append(cells, strings.Clone(strings.Replace(column.ValueStr(row), array.NullValueStr, "NULL", 1)))
			}
			rows = append(rows, cells)
		}
		return err
	}
	var scratch scan.Scratch
	getNextTask := reader.Split(projection.Paths, nil)
	for {
		task, err := getNextTask(&scratch)
		if task != nil {
			err = task(&scratch, appendRows)
		}
		if task == nil || err != nil {
			return rows, err
		}
	}
}

var scoreAndLabel = []scan.Column{{Name: "score", Role: scan.NumberRole}, {Name: "label", Role: scan.LabelRole}}

func TestDialectsGiveTheSameRows(t *testing.T) {
	for _, text := range []string{
		"score,label\n0.9,1\n0.25,0",
		"score,label\r0.9,1\r0.25,0\r",
		"Export, v2\n\n,\n Score ;LABEL\r\n0,9;1\r\n;\r\n0,25;0\r\n",
		"Export,,\nid,score,label\na,0.9,1\nb,0.25,0\n",
		"sep=|\nscore|label\n90%|1\n25 %|0\n\x1a",
		"  score   label\n   0.90       1  \n   0.25       0\n",
		"\"score\" \"label\"\n\"7\" 0.9 1\n\"9\" 0.25 0\n",
		"score\tlabel\n1\t0.9\t1\n2\t0.25\t0\n",
		"score,label\n0.9,1,\n0.25,0,,\n",
		"score,label,\n0.9,1\n0.25,0\n",
		"score,label\n\"0,9\",\"1,0\"\n\"0,25\",0\n",
		"item,score,label\n27\" monitor,0.9,1\n\"Great\" film,0.25,0\n",
		"item,score,label\n\"a \\\", b\",0.9,1\n\"27\\\"\",0.25,0\n",
		"item,score,label\n\"C:\\dir\\\",0.9,1\n\"two\nlines\",0.25,0\n",
		"score\tlabel\titem\n0.9\t1\t\"Great film\n0.25\t0\tok\n",
		`{"score":0.9,"label":1,"x":NaN}` + "\n\n" + `{"label": "0", "y": [{"score": 1}], "score": 2.5e-1}`,
		"[\n  {\n    \"score\": 0.9,\n    \"label\": 1\n  },\n  {\"score\": 0.25, \"label\": 0}\n]\n",
		"{\n \"score\": 0.9, \"label\": 1\n}\n{\n \"score\": 0.25, \"label\": 0\n}\n",
	} {
		rows, err := readTable(text, Options{}, scoreAndLabel...)
		if actual := strings.Replace(fmt.Sprint(rows), "1.0", "1", 1); err != nil || actual != "[[score label] [0.9 1] [0.25 0]]" {
			t.Errorf("%q: %s %v", text, actual, err)
		}
	}
}

func TestHeaderIsFoundWithoutNames(t *testing.T) {
	for text, expected := range map[string]string{
		"Model export\n\nscore;label\n0,9;1\n":  "[[score label] [0,9 1]]",
		"Export, v2\nscore;label\n0,9;1\n0,2;0": "[[score label] [0,9 1] [0,2 0]]",
		"1,0.9\n0,0.7\n":                        "[[column0 column1] [1 0.9] [0 0.7]]",
		"a,0.9\nb,0.7\n":                        "[[column0 column1] [a 0.9] [b 0.7]]",
		",0,1\n0,0.1,0.9\n":                     "[[column0 0 1] [0 0.1 0.9]]",
		"label,0,1\ncat,0.1,0.9\n":              "[[label 0 1] [cat 0.1 0.9]]",
		"city\nNew York\nOslo\nRio de Janeiro":  "[[city] [New York] [Oslo] [Rio de Janeiro]]",
		"city\nNew York\nSan Jose\nEl Paso":     "[[city] [New York] [San Jose] [El Paso]]",
		"first name,n\nAnn Lee,1\n":             "[[first name n] [Ann Lee 1]]",
		"a,b\n":                                 "[[a b]]",
	} {
		rows, err := readTable(text, Options{})
		if err != nil || fmt.Sprint(rows) != expected {
			t.Errorf("%q: %q %v", text, rows, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, messages := range map[string][]string{
		"score,label\n0.5,1\n\nhigh,0\n":                          {"line 4", `column "score"`, `"high"`},
		"score,label\n0,9,1\n0,7,0\n":                             {"line 2", "3 cells"},
		"score,label\n0.5,1\nTotal\n":                             {"line 3", "1 of 2 cells"},
		"score,label\n\"1,234\",1\n":                              {"thousands separator", "--decimal"},
		"score;label\n0,5;1\n1.200;0\n":                           {"line 3", `"1.200"`, "--decimal"},
		"score,label\n0.5,1\n0.5,\"0":                             {"line 3", "truncated"},
		"score,label\n0.5,M\xfcller\n":                            {"line 2", "UTF-8"},
		"score,label,score\n0.5,1,0.5\n":                          {"more than one column"},
		"score\tlabel\tx\n0.9\t1\t\"a\n0.2\t0\tb\n0.8\t0\tc\"\n":  {"line 2", "--quote none"},
		`{"score":0.5,"label":1}` + "\n{\"":                       {"line 2", "truncated"},
		`[{"score":0.5,"label":1},`:                               {"truncated"},
		`{"score":0.5,"label":1,"x":` + strings.Repeat("[", 9999): {"nested more than"},
	} {
		_, err := readTable(text, Options{}, scoreAndLabel...)
		testkit.AssertErrorContains(t, err, messages...)
	}
}

func generateText(random *rand.Rand) string {
	text := "x"
	for range random.IntN(6) {
		text += testkit.Choose(random, "a", "é", " ", ",", ";", "\t", `"`, `""`, "\n", "0.5", "longer than a word", "{", "\\n")
	}
	return text + "y"
}

func TestCSVMatchesEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 200 {
		testkit.Override(t, &ChunkSize, 16<<random.IntN(10))
		expected := [][]string{{"a", "b", "c"}}
		for range random.IntN(1 << random.IntN(13)) {
			expected = append(expected, []string{generateText(random), generateText(random), generateText(random)})
		}
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma = testkit.Choose(random, ',', ';', '\t')
		writer.UseCRLF = trial%2 == 0
		testkit.RequireNoError(t, writer.WriteAll(expected))
		actual, err := readTable(text.String(), Options{Quoting: doubleQuoting}, scan.Column{Name: "a"}, scan.Column{Name: "b"},
			scan.Column{Name: "c"})
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, actual, expected)
	}
}

func generateJSON(random *rand.Rand, depth int) any {
	switch random.IntN(4 + min(depth, 2)) {
	case 4:
		return []any{generateJSON(random, depth-1), generateJSON(random, depth-1)}[:random.IntN(3)]
	case 5:
		return map[string]any{"score": generateJSON(random, depth-1), generateText(random): generateJSON(random, depth-1)}
	}
	return testkit.Choose[any](random, nil, true, generateText(random), random.NormFloat64()*1e-6, random.IntN(1e9))
}

func TestJSONMatchesEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 60 {
		testkit.Override(t, &ChunkSize, 16<<random.IntN(10))
		expected := [][]string{{"a long name for the score", "user.tags[1]"}}
		var objects []string
		for range 1 + random.IntN(1<<random.IntN(14)) {
			score := random.NormFloat64() * math.Pow10(random.IntN(20)-10)
			tag := generateText(random)
			object := map[string]any{expected[0][0]: score, "user": map[string]any{"tags": []any{nil, tag}}}
			object[testkit.Choose(random, "a", "b", "z")] = generateJSON(random, 3)
			encoded, err := json.Marshal(object, json.Deterministic(true), jsontext.EscapeForHTML(true), jsontext.Multiline(trial%3 == 2))
			testkit.RequireNoError(t, err)
			objects = append(objects, string(encoded))
			expected = append(expected, []string{strconv.FormatFloat(score, 'g', -1, 64), tag})
		}
		text := strings.Join(objects, "\n")
		if trial%2 == 1 {
			text = "[" + strings.Join(objects, ",") + "]"
		}
		actual, err := readTable(text, Options{}, scan.Column{Name: expected[0][0], Role: scan.NumberRole}, scan.Column{Name: expected[0][1]})
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, actual, expected)
	}
}

// FuzzText fails on a panic, and if the rows depend on where chunks end.
func FuzzText(f *testing.F) {
	f.Add("a,b\n1,\"x\n\"\"y\"\n2,\"z\\\"\"\n")
	f.Add("t\n\na b\n 1  [1 2]\n")
	f.Add(`{"a":[1,{"b":"\u00e9"}],"c":-1e3}` + "\n" + `{"c":null}`)
	f.Add(`[{"a":1},{"a":"x"}]`)
	f.Add(`{"n":2,"rows":[{"a":1},{"a":"x"}],"next":[1]}`)
	f.Add("# a b\n1 \" 2\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		text += strings.Repeat("\n"+text[len(text)/2:], min(2*sampleSize/(len(text)+1), 4096)*(len(text)%2))
		expected, expectedError := readTable(text, Options{})
		testkit.Override(t, &ChunkSize, 64)
		actual, err := readTable(text, Options{})
		if (err == nil) != (expectedError == nil) || err == nil && !reflect.DeepEqual(actual, expected) {
			t.Errorf("small chunks give %d rows and %v, and large ones %d rows and %v", len(actual), err, len(expected), expectedError)
		}
	})
}

func TestUnpairedSurrogateIsReplaced(t *testing.T) {
	text, err := unquoteJSON(`"a\ud83d"`)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, text, "a\ufffd")
}
