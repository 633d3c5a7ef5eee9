package textread

import (
	"bytes"
	"strings"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// The values of the quote option.
const (
	doubleQuoting = "double"
	noQuoting     = "none"
)

// closeStatus is the result of searching for the end of a quoted cell.
type closeStatus int

const (
	closed   closeStatus = iota
	unclosed             // the text ends first
	invalid              // a quote is followed by other text, so the opening quote is literal
)

var noQuotes = suggest.NewOption("quote", "none")

var errAmbiguousQuote = suggest.Errorf("a quote opens a cell that spans several lines, but each of those lines is also a complete row: "+
	"set %s if quotes are ordinary characters, or %s if they enclose cells", noQuotes, suggest.NewOption("quote", "double"))

// cutRows records the quoted cells that contain a delimiter or a line break, and cuts after the last
// line break outside them. A quote opens a cell only at the cell's start.
func (d *csvDialect) cutRows(c *chunk, isLast bool) error {
	text := c.text
	if !isLast {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	c.text = text
	c.csv.quotedCells = c.csv.quotedCells[:0]
	if d.quoting == noQuoting || bytes.IndexByte(text, '"') < 0 {
		return nil
	}
	c.csv.quotes = kernel.IndexBytes(c.csv.quotes[:0], text, '"')
	for quotes := c.csv.quotes; len(quotes) > 0; quotes = quotes[1:] {
		start := int(quotes[0])
		if !d.isCellStart(text, start) {
			continue
		}
		last, status := d.findClosingQuote(text, quotes)
		switch {
		case status == closed:
			c.csv.quotedCells = append(c.csv.quotedCells, span{Start: quotes[0], End: quotes[last]})
			quotes = quotes[last:]
		case status == unclosed && !isLast:
			c.cutBefore(start)
			return nil
		case status == unclosed && bytes.IndexByte(text[start:], '\n') < 0:
			return &offsetError{offset: start, error: suggest.Errorf("a quoted cell is not closed: the file is truncated, or needs %s", noQuotes)}
		}
	}
	return nil
}

// cutBefore truncates the chunk before the row that contains an offset.
func (c *chunk) cutBefore(offset int) {
	end := bytes.LastIndexByte(c.text[:offset], '\n') + 1
	for cells := c.csv.quotedCells; len(cells) > 0 && int(cells[len(cells)-1].End) >= end; cells = c.csv.quotedCells {
		end = bytes.LastIndexByte(c.text[:cells[len(cells)-1].Start], '\n') + 1
		c.csv.quotedCells = cells[:len(cells)-1]
	}
	c.text = c.text[:end]
}

func (d *csvDialect) isCellStart(text []byte, offset int) bool {
	for offset > 0 && text[offset-1] == ' ' && d.delimiter != ' ' {
		offset--
	}
	return offset == 0 || text[offset-1] == d.delimiter || text[offset-1] == '\n'
}

func (d *csvDialect) isCellEnd(text []byte, offset int) bool {
	for offset < len(text) && text[offset] != d.delimiter && (text[offset] == ' ' || text[offset] == '\r') {
		offset++
	}
	return offset == len(text) || text[offset] == d.delimiter || text[offset] == '\n'
}

// findClosingQuote returns the index of the quote that closes quotes[0]. Inner quotes are doubled or,
// as Spark writes them, follow a backslash.
func (d *csvDialect) findClosingQuote(text []byte, quotes []int32) (index int, status closeStatus) {
	if len(quotes) == 1 || text[quotes[1]-1] != '\\' {
		return d.skipDoubledQuotes(text, quotes)
	}
	escaped := 1
	for escaped < len(quotes) && isEscaped(text, int(quotes[escaped])) {
		escaped++
	}
	isClosed := escaped < len(quotes) && d.isCellEnd(text, int(quotes[escaped])+1)
	if isClosed && bytes.IndexByte(text[quotes[0]:quotes[escaped]], '\n') < 0 {
		return escaped, closed
	}
	index, status = d.skipDoubledQuotes(text, quotes)
	switch {
	case status == closed:
		return index, closed
	case isClosed:
		return escaped, closed
	case escaped == len(quotes):
		return 0, unclosed
	}
	return index, status
}

// isEscaped reports whether an odd number of backslashes precedes an offset.
func isEscaped[Text string | []byte](text Text, offset int) bool {
	start := offset
	for start > 0 && text[start-1] == '\\' {
		start--
	}
	return (offset-start)%2 == 1
}

func (d *csvDialect) skipDoubledQuotes(text []byte, quotes []int32) (int, closeStatus) {
	for index := 1; index < len(quotes); index += 2 {
		if d.isCellEnd(text, int(quotes[index])+1) {
			return index, closed
		}
		if index+1 == len(quotes) || quotes[index+1] != quotes[index]+1 {
			return 0, invalid
		}
	}
	return 0, unclosed
}

// dropQuoted removes the offsets that are inside quoted cells.
func dropQuoted(offsets []int32, quotedCells []span) []int32 {
	count := 0
	for index, offset := range offsets {
		for len(quotedCells) > 0 && quotedCells[0].End < offset {
			quotedCells = quotedCells[1:]
		}
		if len(quotedCells) == 0 {
			return append(offsets[:count], offsets[index:]...)
		}
		offsets[count] = offset
		count += kernel.ToInt(offset < quotedCells[0].Start)
	}
	return offsets[:count]
}

// checkMultilineCells rejects a quoted cell that may instead be several rows with stray quotes.
func (d *csvDialect) checkMultilineCells(c *chunk) error {
	for _, quoted := range c.csv.quotedCells {
		if bytes.IndexByte(c.text[quoted.Start:quoted.End], '\n') < 0 {
			continue
		}
		start := bytes.LastIndexByte(c.text[:quoted.Start], '\n') + 1
		isAmbiguous := d.width > 1
		for line := range bytes.Lines(c.text[start:]) {
			isAmbiguous = isAmbiguous && (bytes.Count(line, []byte{d.delimiter}) == d.width-1 || len(bytes.TrimSpace(line)) == 0)
			start += len(line)
			if !isAmbiguous || start > int(quoted.End) {
				break
			}
		}
		if isAmbiguous {
			return &offsetError{offset: int(quoted.Start), error: errAmbiguousQuote}
		}
	}
	return nil
}

var (
	doubledQuoteReplacer = strings.NewReplacer(`""`, `"`, "\r\n", "\n")
	backslashReplacer    = strings.NewReplacer(`\"`, `"`, `\\`, `\`, "\r\n", "\n")
)

// decodeCell keeps the padding inside quotes, except around a number, a date, a boolean or a missing value.
func (d *csvDialect) decodeCell(raw string) (text string, isNull bool, _ error) {
	text = strings.TrimSpace(raw)
	if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' || d.quoting == noQuoting {
		return text, text == "", nil
	}
	inner := text[1 : len(text)-1]
	switch {
	case strings.IndexByte(inner, '"') < 0 && strings.IndexByte(inner, '\r') < 0:
		text = inner
	case !strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`):
		text = doubledQuoteReplacer.Replace(inner)
	case strings.Contains(inner, `\"`):
		text = backslashReplacer.Replace(inner)
	}
	return text, text == "", nil
}
