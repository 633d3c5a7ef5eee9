package encode

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
)

// textEncoder writes CSV, TSV and JSON. Each is cells with fixed text between them.
type textEncoder struct {
	w            io.Writer
	isJSON       bool
	cellPrefixes []string // written before each cell
	// The text at the start, between rows, after each row and at the end.
	header, rowSeparator, rowSuffix, footer string
	started                                 bool
}

func newTextEncoder(w io.Writer, schema *arrow.Schema, f Format) *textEncoder {
	e := &textEncoder{w: w, isJSON: f == JSON || f == JSONLines, rowSuffix: "\n"}
	for i, field := range schema.Fields() {
		prefix := map[Format]string{TSV: "\t", CSV: ","}[f]
		name := string(e.appendText(nil, field.Name))
		switch {
		case e.isJSON && i == 0:
			prefix = "{" + name + ":"
		case e.isJSON:
			prefix = "," + name + ":"
		case i == 0:
			prefix = ""
		}
		e.cellPrefixes = append(e.cellPrefixes, prefix)
		e.header = e.header + prefix + name
	}
	e.header += "\n"
	switch f {
	case JSON:
		e.header = "["
		e.rowSeparator = ",\n"
		e.rowSuffix = "}"
		e.footer = "]\n"
	case JSONLines:
		e.header = ""
		e.rowSuffix = "}\n"
	}
	return e
}

// numberSource holds the values of a result column without NULLs, to avoid dynamic calls for each cell.
type numberSource struct {
	integers []int64
	floats   []float64
}

func newNumberSource(column arrow.Array) (source numberSource) {
	if integers, isInteger := column.(*array.Int64); isInteger && column.NullN() == 0 {
		source.integers = integers.Values()
	} else if floats, isFloat := column.(*array.Float64); isFloat && column.NullN() == 0 {
		source.floats = floats.Values()
	}
	return source
}

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (e *textEncoder) Encode(record arrow.RecordBatch) (func() error, error) {
	buffer := textBuffers.Get().(*[]byte)
	out := (*buffer)[:0]
	columns := record.Columns()
	sources := make([]numberSource, len(columns))
	for i, column := range columns {
		sources[i] = newNumberSource(column)
	}
	for row := range int(record.NumRows()) {
		out = append(out, e.rowSeparator...)
		for i, column := range columns {
			if prefix := e.cellPrefixes[i]; len(prefix) == 1 {
				out = append(out, prefix[0])
			} else {
				out = append(out, prefix...)
			}
			switch source := &sources[i]; {
			case source.integers != nil:
				out = cell.AppendInteger(out, source.integers[row])
			case source.floats != nil:
				out = e.appendFloat(out, source.floats[row], 64)
			default:
				out = e.appendCell(out, column, row)
			}
		}
		out = append(out, e.rowSuffix...)
	}
	*buffer = out
	return func() error {
		defer textBuffers.Put(buffer)
		if len(out) > 0 && !e.started {
			out = append([]byte(e.header), out[len(e.rowSeparator):]...)
			e.started = true
		}
		_, err := e.w.Write(out)
		return err
	}, nil
}

func (e *textEncoder) Close() error {
	if !e.started {
		e.footer = e.header + e.footer
	}
	_, err := io.WriteString(e.w, e.footer)
	return err
}

func (e *textEncoder) appendCell(out []byte, column arrow.Array, row int) []byte {
	if scan.IsNull(column, row) {
		if e.isJSON {
			return append(out, "null"...)
		}
		return out
	}
	switch a := column.(type) {
	case *array.Int64:
		return strconv.AppendInt(out, a.Value(row), 10)
	case *array.Float64:
		return e.appendFloat(out, a.Value(row), 64)
	case *array.Float32:
		return e.appendFloat(out, float64(a.Value(row)), 32)
	case *array.Dictionary:
		return e.appendCell(out, a.Dictionary(), a.GetValueIndex(row))
	}
	id := column.DataType().ID()
	if arrow.IsInteger(id) || arrow.IsDecimal(id) || id == arrow.BOOL || e.isJSON && arrow.IsNested(id) {
		return append(out, FormatValue(column, row)...)
	}
	return e.appendText(out, FormatValue(column, row))
}

func (e *textEncoder) appendFloat(out []byte, x float64, bits int) []byte {
	if bits == 64 && x >= 1e-6 && x < 1e15 {
		return cell.AppendDecimal(out, x)
	}
	if e.isJSON && (math.IsInf(x, 0) || math.IsNaN(x)) {
		return e.appendText(out, scan.FormatFloat(x, bits))
	}
	return scan.AppendFloat(out, x, bits)
}

// quoteOptions make a string safe to embed in HTML, and replace invalid UTF-8 so that quoting cannot fail.
var quoteOptions = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))

func (e *textEncoder) appendText(out []byte, text string) []byte {
	if e.isJSON {
		quoted, _ := json.Marshal(text, quoteOptions)
		return append(out, quoted...)
	}
	if isFormula(text) {
		text = "'" + text
	}
	if text == "" || strings.ContainsAny(text, ",;\t\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(out, text...)
}

// isFormula reports whether a spreadsheet would evaluate a cell. A signed number is safe.
// Leading apostrophes are ignored, so that [UnescapeFormula] never removes one of the text's own.
func isFormula(text string) bool {
	start := strings.TrimLeft(strings.TrimLeft(text, "'"), " ")
	return start != "" && strings.ContainsRune("=+-@\t\r\n", rune(start[0])) && strings.Trim(start[1:], "0123456789.") != ""
}

// UnescapeFormula removes the apostrophe that CSV and TSV results put before a formula.
func UnescapeFormula(text string) string {
	if rest, hasPrefix := strings.CutPrefix(text, "'"); hasPrefix && isFormula(rest) {
		return rest
	}
	return text
}
