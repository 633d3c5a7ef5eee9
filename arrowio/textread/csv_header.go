package textread

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// The values of the header option.
const (
	withHeader = "yes"
	noHeader   = "no"
)

var generatedName = regexp.MustCompile(`(?i)^column\d+(\[|$)`)

// expectsNoHeader reports whether the request says that there is no header, or has only names such as column0.
func (o Options) expectsNoHeader() bool {
	isOtherName := func(name string) bool { return !generatedName.MatchString(name) }
	return o.Header == noHeader || o.Header == "" && len(o.ColumnNames) > 0 && !slices.ContainsFunc(o.ColumnNames, isOtherName)
}

// detectHeader reports whether the first row of a layout is a header.
func (r *fileReader) detectHeader(l *layout, options Options) (bool, error) {
	first := l.records[0].cells
	switch {
	case options.Header != "":
		return options.Header == withHeader, nil
	case l.dialect.hasRowNames:
		return true, nil
	case first[0] == "" && areColumnIndexes(first[1:]): // pandas writes ,0,1 above its index and unnamed columns
		return true, nil
	case !areColumnIndexes(first[:countCells(first)]):
		return !r.isDataRow(l, options.ColumnNames), nil
	case l.matchCount > 0:
		return true, nil
	}
	return false, suggest.Errorf("the first row, %[3]q, may be a header of column numbers or a row of data: set %[1]s or %[2]s",
		suggest.NewOption("header", "yes"), suggest.NewOption("header", "no"),
		suggest.Truncate(strings.Join(first, string(l.dialect.delimiter))))
}

// areColumnIndexes reports whether cells are 0, 1 and so on, which pandas writes for unnamed columns.
func areColumnIndexes(cells []string) bool {
	for index, text := range cells {
		if text != strconv.Itoa(index) {
			return false
		}
	}
	return len(cells) > 0
}

// isDataRow reports whether the types of a layout's first row, or the requested names, show that it is data.
func (r *fileReader) isDataRow(l *layout, names []string) bool {
	first := l.records[0].cells
	switch {
	case !slices.ContainsFunc(first, func(text string) bool { return r.notation.InferType(text) == cell.TextType }):
		return true
	case l.matchCount > 0:
		return false
	case slices.ContainsFunc(names, generatedName.MatchString):
		return true
	}
	// Text beside values of the same types as in the other rows.
	hasTypedCell := false
	for index, text := range first {
		var columnType cell.Type
		for _, row := range l.records[1:] {
			if index < len(row.cells) {
				columnType = columnType.Widen(r.notation.InferType(row.cells[index]))
			}
		}
		if cellType := r.notation.InferType(text); cellType != columnType && cellType != cell.NullType {
			return false
		}
		hasTypedCell = hasTypedCell || columnType != cell.TextType && text != ""
	}
	return hasTypedCell
}

func (r *fileReader) isNumber(text string) bool { return r.notation.InferType(text).IsNumeric() }

func (r *fileReader) hasNumber(cells []string) bool { return slices.ContainsFunc(cells, r.isNumber) }

func (r *fileReader) dropNumbers(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), r.isNumber)
}
