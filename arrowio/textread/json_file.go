package textread

import (
	"bytes"
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// jsonDialect is the syntax of a sequence of JSON objects, one for each row.
type jsonDialect struct {
	fields []arrow.Field
	// isLineDelimited is true if a line break always ends an object, so cutting needs no parsing.
	isLineDelimited bool
	// isInArray is true if the rows are one array. Its closing bracket is never part of a chunk.
	isInArray bool
	// wrapper is set if that array is a member of an object.
	wrapper *jsonWrapper
}

func isJSON(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(start[:min(len(start), 4096)], []byte("["))), []byte("{"))
}

const schemaSampleSize = 1 << 20

// openJSON takes the columns from the first objects.
func (r *fileReader) openJSON(options Options) (err error) {
	d := new(jsonDialect)
	r.dialect = d
	r.notation.DecimalMark = 0
	start := bytes.IndexAny(r.pending, "[{")
	if r.pending[start] == '{' {
		d.wrapper, err = r.detectWrapper(start, options.ColumnNames, options.IsJSONLines)
		if err != nil {
			return err
		}
	}
	if d.wrapper != nil {
		start = d.wrapper.rows.valueStart
	}
	d.isInArray = r.pending[start] == '['
	start += kernel.ToInt(d.isInArray)
	r.line += countLines(r.pending[:start])
	r.pending = r.pending[start:]
	r.unreadAfter(schemaSampleSize)
	root := &jsonNode{isCollecting: true}
	for size := schemaSampleSize; len(root.members) == 0 && size <= MaxRowSize; size *= 4 {
		r.pending, err = r.fill(r.pending, size)
		if err != nil {
			return err
		}
		sample := &chunk{text: r.pending}
		err = parseObjects(sample, root, 0)
		if err != nil && len(sample.rowStarts) == 0 { // the first object is invalid, or longer than the sample
			root = &jsonNode{isCollecting: true}
		}
	}
	if len(root.members) == 0 && err != nil {
		return locateError(err, r.pending, r.line)
	}
	firstEnd := newJSONParser(r.pending).parseValue(0, nil, 0)
	d.isLineDelimited = !d.isInArray && countLines(r.pending[:max(0, firstEnd)]) == 0 && (r.isAtEnd || countLines(r.pending) > 0)
	r.fields = root.listFields()
	d.fields = r.fields
	return nil
}

func (d *jsonDialect) cutRows(c *chunk, isLast bool) error {
	if d.isLineDelimited {
		if !isLast {
			c.text = c.text[:bytes.LastIndexByte(c.text, '\n')+1]
		}
		return nil
	}
	parser := newJSONParser(c.text)
	end := 0
	for start := parser.skipSeparators(0); start < len(c.text); start = parser.skipSeparators(end) {
		if d.wrapper != nil && c.text[start] == ']' {
			c.text = c.text[:end]
			return d.wrapper.checkRemainder(parser, start+1, isLast)
		}
		if d.isInArray && c.text[start] == ']' && len(bytes.TrimSpace(c.text[start+1:])) == 0 && isLast {
			c.text = c.text[:end]
			return nil
		}
		next := parser.parseValue(start, nil, 0)
		if next < 0 || c.text[start] != '{' {
			break
		}
		end = next
	}
	if !isLast {
		c.text = c.text[:end]
	} else if d.isInArray && parser.skipSeparators(end) == len(c.text) {
		return &offsetError{offset: len(c.text), error: errors.New("the JSON array is not closed: the file is truncated")}
	}
	return nil
}

func (d *jsonDialect) splitRows(c *chunk, paths []scan.Path) error {
	root := new(jsonNode)
	for index, path := range paths {
		field := d.fields[path.FieldIndex]
		node := root.addMember(field.Name)
		for _, step := range path.Steps[:countNestedSteps(field, path.Steps)] {
			node = node.addStep(step)
		}
		node.outputs = append(node.outputs, index)
	}
	return parseObjects(c, root, len(paths))
}

var errInvalidObject = errors.New("expected a complete JSON object: check whether the file is truncated")

// parseObjects sets the chunk's row starts, and the spans of the root's outputs.
func parseObjects(c *chunk, root *jsonNode, outputCount int) error {
	parser := newJSONParser(c.text)
	parser.row = make([]span, outputCount)
	columns := make([]*[]span, outputCount)
	for index := range columns {
		columns[index] = c.spans.Get(index)
		*columns[index] = (*columns[index])[:0]
	}
	c.rowStarts = c.rowStarts[:0]
	for start := parser.skipSeparators(0); start < len(c.text); {
		end := parser.parseValue(start, root, 0)
		if end < 0 || c.text[start] != '{' {
			return &offsetError{offset: start, error: cmp.Or(parser.err, errInvalidObject)}
		}
		c.rowStarts = append(c.rowStarts, int32(start))
		for index, column := range columns {
			*column = append(*column, parser.row[index])
			parser.row[index] = span{}
		}
		start = parser.skipSeparators(end)
	}
	return nil
}

func (*jsonDialect) locateCells(c *chunk, _ []scan.Path, pathIndex int) []span {
	return *c.spans.Get(pathIndex)
}

func (*jsonDialect) decodeCell(raw string) (text string, isNull bool, err error) {
	if raw == "" || raw == "null" {
		return "", true, nil
	}
	text, err = unquoteJSON(raw)
	return text, false, err
}

var unquoteOptions = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),              // an unpaired surrogate becomes U+FFFD
	jsonv1.ReportErrorsWithLegacySemantics(true), // users see the errors
)

// unquoteJSON returns the value of a string, and any other JSON value as written.
func unquoteJSON(raw string) (text string, err error) {
	switch {
	case raw[0] != '"':
		return raw, nil
	case strings.IndexByte(raw, '\\') < 0 || !utf8.ValidString(raw): // the caller reports invalid UTF-8
		return raw[1 : len(raw)-1], nil
	}
	err = json.Unmarshal([]byte(raw), &text, unquoteOptions)
	return text, err
}

// countNestedSteps returns how many steps enter an object or an array. The others enter a printed list.
func countNestedSteps(field arrow.Field, steps []scan.Step) (count int) {
	path := scan.Path{Leaf: field}
	for count < len(steps) && path.Leaf.Type.ID() != arrow.STRING && path.AppendStep(steps[count]) {
		count++
	}
	return count
}
