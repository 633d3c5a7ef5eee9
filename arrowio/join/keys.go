package join

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// KeyColumn describes one side's column of a key.
type KeyColumn struct {
	Name string
	// Type is that of the values or, in a text file, of the cells. It is text for a UUID.
	Type                       cell.Type
	IsUntyped, IsUUID, IsClock bool
	Notation                   cell.Notation
	format                     keyFormat
}

// keyFormat is how both sides read text.
type keyFormat struct {
	isTime, isBoolean, isUUID, isClock bool
	// isNumeric is true if both sides have only numbers, so that +49 is no telephone number.
	isNumeric bool
	// keepsPadding is true if both sides are text, where 08 and 8 may be two keys.
	keepsPadding bool
}

// Key is one side's columns of a key.
type Key struct {
	Columns []KeyColumn
	Zone    *time.Location
}

// AlignKeys makes two sides read text alike.
func AlignKeys(left, right Key) {
	isText := func(c *KeyColumn) bool { return c.IsUntyped || c.Type == cell.TextType }
	for index := range left.Columns {
		a := &left.Columns[index]
		b := &right.Columns[index]
		a.format = keyFormat{
			isTime:       a.Type.IsTemporal() || b.Type.IsTemporal(),
			isBoolean:    a.Type == cell.BooleanType || b.Type == cell.BooleanType,
			isUUID:       a.IsUUID || b.IsUUID,
			isClock:      a.IsClock || b.IsClock,
			isNumeric:    a.Type.IsNumeric() && b.Type.IsNumeric(),
			keepsPadding: isText(a) && isText(b),
		}
		b.format = a.format
	}
}

// Keys are the keys of some rows, in a form that is equal for equal values of any type. An integer or an
// instant is its word, with an empty text. Any other value is its text, with a hash of that as its word.
// With several columns, the text has each one's word and text.
type Keys struct {
	// words is NULL where any column is.
	words *array.Uint64
	// texts has the null type if all are empty.
	texts arrow.Array
}

func (k Keys) getText(row int) string {
	if texts, exist := k.texts.(*array.Binary); exist {
		return texts.ValueString(row)
	}
	return ""
}

// Encoder holds one goroutine's buffers for keys.
type Encoder struct {
	columns  scan.PerColumn[columnEncoder]
	combined columnEncoder
}

// Encode converts the columns of a key. The result is valid until the next call, and as long as the columns.
func (e *Encoder) Encode(key Key, columns []arrow.Array) (Keys, error) {
	parts := make([]Keys, len(columns))
	for index, column := range columns {
		var err error
		parts[index], err = e.columns.Get(index).encode(column, &key.Columns[index], key.Zone)
		if rowError, isRowError := errors.AsType[*query.RowError](err); isRowError {
			rowError.Column = key.Columns[index].Name
		}
		if err != nil {
			return Keys{}, err
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return e.combined.encodeRows(columns[0].Len(), func(row int) (word uint64, isValid bool, _ error) {
		isValid = true
		for _, part := range parts {
			text := part.getText(row)
			word = mixWord(word) + part.words.Value(row)
			isValid = isValid && part.words.IsValid(row)
			e.combined.texts = binary.AppendVarint(e.combined.texts, int64(part.words.Value(row)))
			e.combined.texts = append(binary.AppendUvarint(e.combined.texts, uint64(len(text))), text...)
		}
		return word, isValid, nil
	})
}

// mixWord is the finalizer of SplitMix64.
func mixWord(word uint64) uint64 {
	word = (word ^ word>>30) * 0xbf58476d1ce4e5b9
	word = (word ^ word>>27) * 0x94d049bb133111eb
	return word ^ word>>31
}

// Format returns a row's key as in id=17.
func (key Key) Format(keys Keys, row int) string {
	var parts []string
	word := keys.words.Value(row)
	remainder := keys.getText(row)
	for _, column := range key.Columns {
		text := remainder
		if len(key.Columns) > 1 {
			signed, wordLength := binary.Varint([]byte(remainder))
			textLength, prefixLength := binary.Uvarint([]byte(remainder[wordLength:]))
			word = uint64(signed)
			remainder = remainder[wordLength+prefixLength:]
			text = remainder[:textLength]
			remainder = remainder[textLength:]
		}
		if text == "" && column.Type.IsTemporal() {
			text = formatInstant(int64(word), 0)
		} else if text == "" && word != maphash.String(hashSeed, "") {
			text = fmt.Sprint(int64(word))
		}
		parts = append(parts, column.Name+"="+suggest.Truncate(strings.TrimPrefix(text, paddingMark)))
	}
	return strings.Join(parts, ", ")
}

// FormatFirst returns the first key that is not NULL, or "".
func (key Key) FormatFirst(keys Keys) string {
	for row := range keys.words.Len() {
		if keys.words.IsValid(row) {
			return key.Format(keys, row)
		}
	}
	return ""
}
