package textread

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// listColumns returns text columns with the names in a list that spaces separate.
func listColumns(names string) (columns []scan.Column) {
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, scan.Column{Name: name})
	}
	return columns
}

func TestHeaderSelection(t *testing.T) {
	for _, c := range []struct{ text, header, names, expected string }{
		{text: "0,1\n0.9,1\n", names: "0 1", expected: "[[0 1] [0.9 1]]"},
		{text: "Export\n0;1;2\n0,9;1;a\n", names: "1", expected: "[[1] [1]]"},
		{text: "0\n0.9\n", names: "0", expected: "[[0] [0.9]]"},
		{text: "0,1\n0.9,1\n", header: "yes", expected: "[[0 1] [0.9 1]]"},
		{text: "0,1\n0.9,1\n", header: "no", expected: "[[column0 column1] [0 1] [0.9 1]]"},
		{text: "2026,2027\n0.9,1\n", header: "yes", names: "2027", expected: "[[2027] [1]]"},
		{text: "a,1\nb,2\n", header: "yes", expected: "[[a 1] [b 2]]"},
		{text: "cat,dog\ndog,dog\n", header: "no", expected: "[[column0 column1] [cat dog] [dog dog]]"},
		{text: ",0,1\na,0.9,1\n", header: "no", expected: "[[column0 column1 column2] [NULL 0 1] [a 0.9 1]]"},
		{text: "Model export\n0.9,1\n0.2,0\n", header: "no", expected: "[[column0 column1] [0.9 1] [0.2 0]]"},

		{text: "# score label\n0.9 1\n", expected: "[[score label] [0.9 1]]"},
		{text: "# score label\n0.9 1\n", header: "yes", expected: "[[score label] [0.9 1]]"},
		{text: "# score label\n0.9 1\n", header: "no", expected: "[[column0 column1] [0.9 1]]"},
		{text: "# score,label\n0.9,1\n", names: "column0", expected: "[[column0] [0.9]]"},
		{text: "# id score label\n7 0.9 1\n", names: "score label", expected: "[[score label] [0.9 1]]"},
		{text: "# Model export\n# score label\n0.9 1\n0.2 0\n", expected: "[[score label] [0.9 1] [0.2 0]]"},
		{text: "# Model export\nscore label\n0.9 1\n", expected: "[[score label] [0.9 1]]"},
		{text: "# score label\nscore,label\n0.9,1\n", names: "score label", expected: "[[score label] [0.9 1]]"},
		{text: "# score label\n0.9,1\n", names: "score label", expected: "[[score label] [0.9 1]]"},
		{text: "# score,label\n0.9 1\n", names: "score label", expected: "[[score label] [0.9 1]]"},
		{text: "#\tscore\tlabel\n0.9\t1\n", expected: "[[score label] [0.9 1]]"},
		{text: "# label guess\ncat dog\n", names: "label guess", expected: "[[label guess] [cat dog]]"},
		{text: "#score,label\n0.9,1\n", expected: "[[score label] [0.9 1]]"},
		{text: "#score\n0.9\n", names: "score", expected: "[[score] [0.9]]"},
		{text: "# score\n0.9\n", expected: "[[score] [0.9]]"},
		{text: "#,score\n1,0.9\n", expected: "[[# score] [1 0.9]]"},
		{text: "# score label\n1 0.9 1\n", names: "score label", expected: "[[score label] [0.9 1]]"},
		{text: "#id,score\n7,0.9\n", names: "#id score", expected: "[[#id score] [7 0.9]]"},
		{text: "\"#id\",score\n7,0.9\n", expected: "[[#id score] [7 0.9]]"},
		{text: "#f00,0.9\nred,0.2\n", expected: "[[column0 column1] [#f00 0.9] [red 0.2]]"},
		{text: "#f00,0.9\nred,0.2\n", header: "no", expected: "[[column0 column1] [#f00 0.9] [red 0.2]]"},
	} {
		rows, err := readTable(c.text, Options{Header: c.header}, listColumns(c.names)...)
		if err != nil || fmt.Sprint(rows) != c.expected {
			t.Errorf("%+v: %q %v", c, rows, err)
		}
	}
}

func TestRowOfColumnIndexesIsAmbiguous(t *testing.T) {
	for _, names := range []string{"", "score label", "column0 column1"} {
		_, err := readTable("\n0,1\n0.9,1\n", Options{}, listColumns(names)...)
		testkit.AssertErrorContains(t, err, "line 2", `"0,1"`, "--header yes or --header no")
	}
}

func TestLaterRowIsNotAHeaderOfColumnIndexes(t *testing.T) {
	_, err := readTable("0.9,0\n0.2,0\n0,1\n0.5,1\n", Options{}, listColumns("0 1")...)
	testkit.AssertErrorContains(t, err, `no column "0"`, "column0")
}

func TestQuotesKeepPaddingInGroups(t *testing.T) {
	const text = `" g "," score "," label"
" a"," 0.9 "," 1"
 "a" ," NA "," "
 a ,0.5,"0 "
" 007",1,1
" 2027-01-02 ",1,1
" ",1,1
`
	rows, err := readTable(text, Options{}, append(listColumns("g"), scoreAndLabel...)...)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, rows, [][]string{
		{"g", "score", "label"}, {" a", "0.9", "1"}, {"a", "NULL", "NULL"}, {"a", "0.5", "0"},
		{" 007", "1", "1"}, {" 2027-01-02 ", "1", "1"}, {" ", "1", "1"},
	})
}
