package textread

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// maxTitleLines is the number of lines that may precede the header.
const maxTitleLines = 100

// delimiters are in order of preference, for a file that fits several.
const delimiters = "\t;|, "

// record is a row of the sample that is not blank.
type record struct {
	span
	cells    []string
	isQuoted bool // the first cell is
}

// layout is one reading of the start of a file.
type layout struct {
	dialect    csvDialect
	records    []record // from the header on
	matchCount int      // of the requested column names
	errorCount int      // rows that do not fit the header
	// isBelowComments is true if only comments precede records, and the rows have numbers.
	isBelowComments bool
}

// compare orders layouts from the most plausible.
func (l *layout) compare(other *layout) int {
	hasColumns := func(l *layout) int {
		// The records may be below the header of one column.
		maySplitWords := l.dialect.delimiter == ' ' && l.records[0].Start > 0 && !l.isBelowComments
		return kernel.ToInt(l.dialect.width > 1 && !maySplitWords)
	}
	return cmp.Or(
		other.matchCount-l.matchCount,
		hasColumns(other)-hasColumns(l),
		kernel.ToInt(l.dialect.delimiter == ' ')-kernel.ToInt(other.dialect.delimiter == ' '),
		l.errorCount-other.errorCount,
		int(l.records[0].Start-other.records[0].Start),
	)
}

// openCSV detects the delimiter and the header, and skips to the first row of data.
func (r *fileReader) openCSV(options Options) error {
	candidates := delimiters
	if options.Delimiter != 0 {
		candidates = string(options.Delimiter)
	}
	var best *layout
	for _, delimiter := range []byte(candidates) {
		isComplete := best != nil && best.matchCount > 1 && best.errorCount == 0 && best.records[0].Start == 0
		isPresent := bytes.IndexByte(r.pending, delimiter) >= 0 || delimiter == ',' || options.Delimiter != 0
		if isComplete || !isPresent {
			continue
		}
		candidate := r.findHeader(csvDialect{delimiter: delimiter, quoting: options.Quoting}, options)
		if candidate != nil && (best == nil || candidate.compare(best) < 0) {
			best = candidate
		}
	}
	if best == nil {
		return suggest.Errorf("cannot find a header or a complete row: check for an unclosed quote, or set %s", noQuotes)
	}
	r.dialect = &best.dialect
	r.notation.HasSemicolons = best.dialect.delimiter == ';'
	header := best.records[0]
	hasHeader, err := r.detectHeader(best, options)
	if err != nil {
		return locateError(&offsetError{offset: int(header.Start), error: err}, r.pending, r.line)
	}
	for index, name := range header.cells {
		if !hasHeader || name == "" {
			name = fmt.Sprint("column", index)
		}
		r.fields = append(r.fields, scan.NewUntypedField(strings.Clone(name)))
	}
	dataStart := int(header.Start)
	if hasHeader {
		dataStart = min(int(header.End)+1, len(r.pending))
	}
	r.line += countLines(r.pending[:dataStart])
	r.pending = r.pending[dataStart:]
	return nil
}

func (r *fileReader) readRecords(d *csvDialect, maxLineCount int) (records []record) {
	r.dialect = d
	sample := r.cutSample(maxLineCount)
	d.indexStructure(sample)
	text := unsafe.String(unsafe.SliceData(sample.text), len(sample.text))
	offsets := sample.csv.delimiters
	cells := make([]string, 0, len(offsets)+len(sample.csv.lineEnds))
	start := int32(0)
	for _, lineEnd := range sample.csv.lineEnds {
		row := record{span: span{Start: start, End: lineEnd}, isQuoted: start < lineEnd && text[start] == '"'}
		for cells = cells[len(cells):]; start <= lineEnd; {
			end := min(offsets[0], lineEnd)
			value, _, _ := d.decodeCell(text[start:end])
			cells = append(cells, strings.TrimSpace(value))
			offsets = offsets[kernel.ToInt(end < lineEnd):]
			start = end + 1
		}
		row.cells = cells
		if !d.isBlank(sample.text[row.Start:row.End]) {
			records = append(records, row)
		}
	}
	return records
}

// findHeader returns the layout whose header has the most requested names. Without any, it is the
// first row that is as wide as most rows and is not a padded title.
func (r *fileReader) findHeader(d csvDialect, options Options) *layout {
	const shortSampleLines = 16
	names := options.ColumnNames
	if options.Header == noHeader {
		names = nil
	}
	records := r.readRecords(&d, shortSampleLines)
	if len(records) < 2 || countMatches(records[0].cells, names) < 2 {
		records = r.readRecords(&d, maxTitleLines+2*shortSampleLines)
	}
	if options.expectsNoHeader() {
		records = r.skipComments(records)
	}
	frequencies := map[int]int{}
	commonWidth := 0
	for _, row := range records {
		frequencies[len(row.cells)]++
		if frequencies[len(row.cells)] >= frequencies[commonWidth] {
			commonWidth = len(row.cells)
		}
	}
	var best *layout
	hasStructuralMatch := false
	for index, row := range records[:min(len(records), maxTitleLines+1)] {
		if index > 0 && r.hasNumber(records[index-1].cells) { // the rows may have begun, so a number is not a name
			names = r.dropNumbers(names)
		}
		if !options.expectsNoHeader() {
			row.cells = r.uncommentHeader(records[index:], names)
		}
		matchCount := countMatches(row.cells, names)
		if best != nil && matchCount <= best.matchCount && (hasStructuralMatch || best.matchCount > 0) {
			continue
		}
		candidate := newLayout(d, row, records[index+1:], commonWidth, options)
		candidate.matchCount = matchCount
		candidate.isBelowComments = findFirstRow(records[:index]) == nil && r.hasNumber(records[len(records)-1].cells)
		isPaddedTitle := countCells(row.cells) == 1 && commonWidth > 1 && index+1 < len(records) && countCells(records[index+1].cells) > 1
		hasCommonWidth := candidate.dialect.width == commonWidth || index+1 < len(records) && candidate.errorCount == 0
		hasStructuralMatch = hasCommonWidth && !isPaddedTitle
		if best == nil || hasStructuralMatch || matchCount > best.matchCount {
			best = candidate
		}
	}
	return best
}

func countMatches(cells, names []string) (count int) {
	for _, name := range names {
		column, _, _ := strings.Cut(name, "[")
		isMatch := func(text string) bool { return sqltext.IsSameName(text, name) || sqltext.IsSameName(text, column) }
		count += kernel.ToInt(slices.ContainsFunc(cells, isMatch))
	}
	return count
}

// countCells returns the number of cells without the empty ones at the end.
func countCells(cells []string) int {
	count := len(cells)
	for count > 0 && cells[count-1] == "" {
		count--
	}
	return count
}

func newLayout(d csvDialect, first record, rows []record, commonWidth int, options Options) *layout {
	l := &layout{dialect: d, records: append([]record{first}, rows...)}
	header := &l.records[0]
	if countCells(header.cells) <= commonWidth && len(header.cells) > commonWidth { // only the header has trailing delimiters
		header.cells = header.cells[:commonWidth]
	}
	l.dialect.hasRowNames = options.Header != noHeader && hasRowNames(rows, len(header.cells)+1)
	l.dialect.width = len(header.cells) + kernel.ToInt(l.dialect.hasRowNames)
	for _, row := range rows {
		l.errorCount += kernel.ToInt(len(row.cells) < l.dialect.width || countCells(row.cells) > l.dialect.width)
	}
	return l
}

// hasRowNames recognizes R's write.table, whose rows start with a unique name that has no header cell.
// Other unquoted numbers there may be the integer parts of decimal commas.
func hasRowNames(rows []record, width int) bool {
	names := map[string]bool{}
	usesLastCell := false
	for index, row := range rows {
		name := row.cells[0]
		_, err := strconv.ParseFloat(name, 64)
		if len(row.cells) != width || names[name] || err == nil && !row.isQuoted && name != strconv.Itoa(index+1) {
			return false
		}
		names[name] = true
		usesLastCell = usesLastCell || row.cells[width-1] != ""
	}
	return usesLastCell && width > 2
}
