package tableformat

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/internal/cell"
)

// decodeDefault decodes and validates a field's initial-default.
func decodeDefault(c *column, encoded jsontext.Value) (literal, error) {
	value, err := decodeJSONValue(c, encoded)
	if err == nil {
		_, err = buildArray(c.dataType, value)
	}
	if err != nil {
		return nil, fmt.Errorf("initial-default %s is not a value of type %s: %w", encoded, c.typeName, err)
	}
	return value, nil
}

// decodeJSONValue follows "JSON single-value serialization" in Iceberg's specification.
func decodeJSONValue(c *column, encoded jsontext.Value) (literal, error) {
	text, exists := getScalarText(encoded)
	switch id := c.dataType.ID(); {
	case !exists:
		return nil, nil
	case c.isOpaque:
		return text, nil
	case id == arrow.BINARY || id == arrow.FIXED_SIZE_BINARY:
		return hex.DecodeString(text)
	case id == arrow.STRUCT:
		return decodeJSONStruct(c, encoded)
	case id == arrow.LIST:
		return decodeJSONList(c.children[0], encoded)
	case id == arrow.MAP:
		return decodeJSONMap(c.children[0], encoded)
	}
	return text, nil
}

// decodeJSONStruct gives the members that are omitted their own defaults.
func decodeJSONStruct(c *column, encoded jsontext.Value) (members []literal, err error) {
	var encodedByID map[int]jsontext.Value
	if err := decodeJSON(encoded, &encodedByID); err != nil {
		return nil, err
	}
	for _, member := range c.children {
		value := member.initialDefault
		if member.id != nil && encodedByID[*member.id] != nil {
			if value, err = decodeJSONValue(member, encodedByID[*member.id]); err != nil {
				return nil, err
			}
		}
		members = append(members, value)
	}
	return members, nil
}

func decodeJSONList(element *column, encoded jsontext.Value) (elements []literal, err error) {
	var encodedElements []jsontext.Value
	if err := decodeJSON(encoded, &encodedElements); err != nil {
		return nil, err
	}
	for _, encodedElement := range encodedElements {
		value, err := decodeJSONValue(element, encodedElement)
		if err != nil {
			return nil, err
		}
		elements = append(elements, value)
	}
	return elements, nil
}

func decodeJSONMap(entry *column, encoded jsontext.Value) (entries []literal, err error) {
	var lists struct{ Keys, Values jsontext.Value }
	if err := decodeJSON(encoded, &lists); err != nil {
		return nil, err
	}
	keys, keysErr := decodeJSONList(entry.children[0], lists.Keys)
	values, valuesErr := decodeJSONList(entry.children[1], lists.Values)
	if err := errors.Join(keysErr, valuesErr); err != nil {
		return nil, err
	}
	for index, key := range keys {
		if key == nil || len(keys) != len(values) {
			return nil, errors.New("a map needs one key that is not null for each value")
		}
		entries = append(entries, []literal{key, values[index]})
	}
	return entries, nil
}

// convertAvroValue converts a partition value. A writer may omit its logical type, and it may predate a promotion.
func convertAvroValue(dataType arrow.DataType, value any) literal {
	switch typed := value.(type) {
	case nil, string, int64:
		return value
	case int32:
		return int64(typed)
	case float32:
		return formatFloat(float64(typed))
	case [16]byte:
		return typed[:]
	case []byte:
		if decimal, isDecimal := dataType.(*arrow.Decimal128Type); isDecimal {
			return formatUnscaled(typed, decimal.Scale)
		}
		return typed
	case *big.Rat:
		return typed.RatString()
	case time.Duration:
		return typed.Microseconds()
	case time.Time:
		return convertAvroTime(dataType, typed)
	}
	return fmt.Sprint(value)
}

func convertAvroTime(dataType arrow.DataType, value time.Time) int64 {
	timestamp, isTimestamp := dataType.(*arrow.TimestampType)
	if !isTimestamp {
		return value.UnixMicro() / cell.MicrosPerDay
	} else if timestamp.Unit == arrow.Nanosecond {
		return value.UnixNano()
	}
	return value.UnixMicro()
}

// formatUnscaled formats a decimal whose digits are a big-endian integer in two's complement.
func formatUnscaled(encoded []byte, scale int32) string {
	unscaled := new(big.Int).SetBytes(encoded)
	if bitCount := 8 * len(encoded); bitCount > 0 && unscaled.BitLen() == bitCount {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(bitCount)))
	}
	return fmt.Sprintf("%se%d", unscaled, -scale)
}

func formatFloat(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// decodeBound follows "Binary single-value serialization", and returns nil for a bound that is not used.
// A number of 4 bytes may be from before the column was promoted.
func decodeBound(dataType arrow.DataType, encoded []byte) literal {
	switch id := dataType.ID(); {
	case id == arrow.STRING:
		return encoded
	case len(encoded) == 4 && arrow.IsFloating(id):
		return formatFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(encoded))))
	case len(encoded) == 8 && arrow.IsFloating(id):
		return formatFloat(math.Float64frombits(binary.LittleEndian.Uint64(encoded)))
	case len(encoded) == 4 && (arrow.IsInteger(id) || id == arrow.DATE32):
		return int64(int32(binary.LittleEndian.Uint32(encoded)))
	case len(encoded) == 8 && (arrow.IsInteger(id) || id == arrow.TIME64 || id == arrow.TIMESTAMP):
		return int64(binary.LittleEndian.Uint64(encoded))
	}
	return nil
}
