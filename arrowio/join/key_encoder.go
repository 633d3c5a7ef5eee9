package join

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// columnEncoder converts the values of one column to [Keys].
type columnEncoder struct {
	taker   scan.Taker
	words   []uint64
	offsets []int32
	texts   []byte
}

// encodeRows takes a function that appends a row's text to the encoder's.
func (e *columnEncoder) encodeRows(rowCount int, encodeRow func(row int) (word uint64, isValid bool, err error)) (Keys, error) {
	e.words = kernel.Resize(e.words, rowCount)
	e.offsets = kernel.Resize(e.offsets, rowCount+1)
	e.offsets[0] = 0
	e.texts = e.texts[:0]
	var firstError error
	validity := scan.BuildValidity(rowCount, func(row int) bool {
		word, isValid, err := encodeRow(row)
		if err != nil && firstError == nil {
			firstError = &query.RowError{Row: row, Err: err}
		}
		e.words[row] = word
		e.offsets[row+1] = int32(len(e.texts))
		return isValid
	})
	keys := Keys{words: scan.WrapValues(arrow.PrimitiveTypes.Uint64, e.words, validity).(*array.Uint64), texts: array.NewNull(rowCount)}
	if len(e.texts) > 0 {
		data := scan.NewArrayData(arrow.BinaryTypes.Binary, rowCount, scan.Validity{}, kernel.ViewAs[byte](e.offsets), e.texts)
		keys.texts = array.MakeFromData(data)
	}
	return keys, firstError
}

func (e *columnEncoder) encode(column arrow.Array, key *KeyColumn, zone *time.Location) (Keys, error) {
	column, err := e.taker.Decode(column)
	if err != nil {
		return Keys{}, err
	} else if integers, isInt64 := column.(*array.Int64); isInt64 {
		data := integers.Data()
		words := array.NewUint64Data(array.NewData(arrow.PrimitiveTypes.Uint64, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset()))
		return Keys{words: words, texts: array.NewNull(column.Len())}, nil
	}
	encodeValue := e.selectEncoding(column, key, zone)
	hasNulls := column.NullN() > 0
	return e.encodeRows(column.Len(), func(row int) (uint64, bool, error) {
		if hasNulls && scan.IsNull(column, row) {
			return 0, false, nil
		}
		return encodeValue(row)
	})
}

func (e *columnEncoder) selectEncoding(column arrow.Array, key *KeyColumn, zone *time.Location) func(row int) (uint64, bool, error) {
	switch typed := column.(type) {
	case *array.Int32:
		return func(row int) (uint64, bool, error) { return uint64(typed.Value(row)), true, nil }
	case *array.Boolean:
		return func(row int) (uint64, bool, error) { return uint64(kernel.ToInt(typed.Value(row))), true, nil }
	case *array.Float64:
		return func(row int) (uint64, bool, error) { return e.encodeFloat(typed.Value(row), 53) }
	case *array.Float32:
		return func(row int) (uint64, bool, error) { return e.encodeFloat(float64(typed.Value(row)), 24) }
	case *array.Float16:
		return func(row int) (uint64, bool, error) {
			return e.encodeFloat(float64(scan.ConvertFloat16(typed.Value(row).Uint16())), 11)
		}
	case *array.Date32:
		return func(row int) (uint64, bool, error) {
			return e.encodeTime(cell.Time{Micros: int64(typed.Value(row)) * cell.MicrosPerDay}, zone), true, nil
		}
	case *array.Date64:
		return func(row int) (uint64, bool, error) {
			return e.encodeTime(cell.Time{Micros: int64(typed.Value(row)) * 1000}, zone), true, nil
		}
	case *array.Time32, *array.Time64, *array.Duration:
		unit := typed.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier()
		return func(row int) (uint64, bool, error) {
			length := time.Duration(getInteger(column, row)) * unit
			if column.DataType().ID() == arrow.DURATION {
				return e.encodeText(length.String()), true, nil
			}
			return e.encodeText(time.Time{}.Add(length).Format(clockLayout)), true, nil
		}
	case *array.Timestamp:
		dataType := typed.DataType().(*arrow.TimestampType)
		return func(row int) (uint64, bool, error) {
			moment := typed.Value(row).ToTime(dataType.Unit)
			parsed := cell.Time{Micros: moment.UnixMicro(), Nanos: moment.Nanosecond() % 1000, HasOffset: dataType.TimeZone != ""}
			return e.encodeTime(parsed, zone), true, nil
		}
	}
	return func(row int) (uint64, bool, error) { return e.encodeCell(scan.FormatKey(column, row), key, zone) }
}

const clockLayout = "15:04:05.999999999"

var hashSeed = maphash.MakeSeed()

func (e *columnEncoder) encodeText(text string) uint64 {
	e.texts = append(e.texts, text...)
	return maphash.String(hashSeed, text)
}

func (e *columnEncoder) encodeTime(moment cell.Time, zone *time.Location) uint64 {
	if moment.Nanos > 0 {
		return e.encodeText(formatInstant(moment.GetInstant(zone), moment.Nanos))
	}
	return uint64(moment.GetInstant(zone))
}

func formatInstant(micros int64, nanos int) string {
	return time.UnixMicro(micros).Add(time.Duration(nanos)).UTC().Format("2006-01-02 15:04:05.999999999Z07:00")
}

func newLostDigitsError(text string) error {
	return fmt.Errorf("the key %s is a float that may have lost digits: write the key as an integer or as text", text)
}

// encodeFloat takes NaN for NULL, as pandas writes it.
func (e *columnEncoder) encodeFloat(value float64, mantissaBits int) (word uint64, isValid bool, _ error) {
	switch {
	case math.IsNaN(value):
		return 0, false, nil
	case math.Abs(value) >= float64(int64(1)<<mantissaBits):
		return 0, false, newLostDigitsError(scan.FormatFloat(value, 64))
	case value == math.Trunc(value):
		return uint64(int64(value)), true, nil
	}
	return e.encodeText(formatPlainFloat(value)), true, nil
}

// paddingMark starts the text of a number that has leading or trailing zeros. It is not valid UTF-8.
const paddingMark = "\xff"

func (e *columnEncoder) encodeCell(text string, key *KeyColumn, zone *time.Location) (word uint64, isValid bool, _ error) {
	if key.IsUntyped && key.Type != cell.TextType {
		text = strings.TrimSpace(text)
		if cell.IsMissing(text) || strings.EqualFold(text, "nan") {
			return 0, false, nil
		}
	}
	switch format := key.format; {
	case format.isTime:
		moment, err := key.Notation.ParseTime(text)
		if err == nil {
			return e.encodeTime(moment, zone), true, nil
		} else if errors.Is(err, cell.ErrAmbiguousDate) {
			return 0, false, fmt.Errorf("%q %w", text, err)
		}
	case format.isBoolean:
		if value, isBoolean := cell.ParseBoolean(text); isBoolean {
			return uint64(kernel.ToInt(value)), true, nil
		}
	case format.isClock:
		for _, layout := range []string{clockLayout, "15:04"} {
			if clock, err := time.Parse(layout, text); err == nil {
				return e.encodeText(clock.Format(clockLayout)), true, nil
			}
		}
	case format.isUUID:
		return e.encodeText(strings.ToLower(text)), true, nil
	}
	if key.IsUntyped && key.format.isNumeric {
		text = respellNumber(text, key.Notation)
	}
	number, isNumber, err := parseNumber(text)
	if !isNumber || err != nil {
		return e.encodeText(text), true, err
	}
	start := len(e.texts)
	word = uint64(number.integer)
	if number.text != "" {
		word = e.encodeText(number.text)
	}
	if number.isPadded && key.format.keepsPadding {
		e.texts = append(append(e.texts[:start], paddingMark...), text...)
	}
	return word, true, nil
}
