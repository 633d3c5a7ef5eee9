package textread

import (
	"slices"
	"strings"
)

// commentPrefix starts the header that NumPy's savetxt writes.
const commentPrefix = "#"

func (row *record) isComment() bool {
	return !row.isQuoted && strings.HasPrefix(row.cells[0], commentPrefix)
}

// skipComments drops the comments above the data. A row with a number, such as #ff0000,0.9, is data.
func (r *fileReader) skipComments(records []record) []record {
	for len(records) > 1 && records[0].isComment() && !r.hasNumber(records[0].cells) && r.hasNumber(findFirstRow(records)) {
		records = records[1:]
	}
	return records
}

// findFirstRow returns the cells of the first record that is not a comment, or nil.
func findFirstRow(records []record) []string {
	for _, row := range records {
		if !row.isComment() {
			return row.cells
		}
	}
	return nil
}

// uncommentHeader returns the column names if the first record is a header in a comment, as in
// "# score label". Otherwise it returns the record's cells.
func (r *fileReader) uncommentHeader(records []record, names []string) []string {
	cells := records[0].cells
	if !records[0].isComment() || countMatches(cells[:1], names) > 0 { // the column may be named #id
		return cells
	}
	var next record
	if len(records) > 1 {
		next = records[1]
	}
	fitsNextRow := func(header []string) bool {
		return len(header) > 0 && (next.cells == nil || len(header) >= countCells(next.cells) && countCells(header) <= len(next.cells))
	}
	header := slices.Clone(cells)
	header[0] = strings.TrimSpace(strings.TrimLeft(header[0], commentPrefix))
	if header[0] == "" {
		header = header[1:]
	}
	if !fitsNextRow(header) { // savetxt does not join the header with the delimiter of the rows
		isDelimiter := func(character rune) bool { return strings.ContainsRune(delimiters, character) }
		header = strings.FieldsFunc(strings.Join(header, " "), isDelimiter)
		if !fitsNextRow(header) || countMatches(header, names) == 0 {
			return cells
		}
	}
	isNamed := countMatches(header, names) > countMatches(next.cells, r.dropNumbers(names))
	if isNamed || !r.hasNumber(header) && r.hasNumber(next.cells) && !next.isComment() {
		return header
	}
	return cells
}
