package tableformat

import (
	"fmt"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// literal is a partition value, a bound or a default. It is one of:
//
//   - nil, for NULL
//   - string, for the text of any primitive value
//   - int64, for an integer, or the days or ticks of a temporal value
//   - []byte, for a string, a binary value or a UUID
//   - []literal, for the members of a struct, the elements of a list or the entries of a map
type literal any

// buildArray returns an array with one row for each value.
func buildArray(dataType arrow.DataType, values ...literal) (arrow.Array, error) {
	builder := array.NewBuilder(memory.DefaultAllocator, dataType)
	for _, value := range values {
		if err := appendLiteral(builder, value); err != nil {
			return nil, err
		}
	}
	return builder.NewArray(), nil
}

func appendLiteral(builder array.Builder, value literal) error {
	isValid := true
	switch typed := value.(type) {
	case nil:
		builder.AppendNull()
	case string:
		isValid = appendText(builder, typed)
	case int64:
		isValid = appendInteger(builder, typed)
	case []byte:
		isValid = appendBytes(builder, typed)
	case []literal:
		return appendNested(builder, typed)
	default:
		isValid = false
	}
	if !isValid {
		return fmt.Errorf("cannot parse %q as %s", fmt.Sprint(value), builder.Type())
	}
	return nil
}

func appendText(builder array.Builder, text string) (isValid bool) {
	switch typed := builder.(type) {
	case interface{ AppendString(string) }:
		typed.AppendString(text)
		return true
	case *array.TimestampBuilder: // a time without an offset is in UTC
		ticks, err := arrow.TimestampFromString(text, typed.Type().(*arrow.TimestampType).Unit)
		typed.Append(ticks)
		return err == nil
	case *array.Decimal128Builder:
		return appendDecimal(typed, text)
	}
	return !arrow.IsNested(builder.Type().ID()) && builder.AppendValueFromString(text) == nil
}

// appendDecimal is exact, whereas the library parses through a binary float.
func appendDecimal(builder *array.Decimal128Builder, text string) (isValid bool) {
	const maxBitLength = 127
	number, isNumber := new(big.Rat).SetString(text)
	if !isNumber {
		return false
	}
	number.Mul(number, getPowerOfTen(builder.Type().(*arrow.Decimal128Type).Scale))
	if !number.IsInt() || number.Num().BitLen() > maxBitLength {
		return false
	}
	builder.Append(decimal128.FromBigInt(number.Num()))
	return true
}

func getPowerOfTen(exponent int32) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil))
}

func appendInteger(builder array.Builder, value int64) (isValid bool) {
	switch typed := builder.(type) {
	case *array.Date32Builder:
		typed.Append(arrow.Date32(value))
	case *array.Time64Builder:
		typed.Append(arrow.Time64(value))
	case *array.TimestampBuilder:
		typed.Append(arrow.Timestamp(value))
	default:
		return appendText(builder, strconv.FormatInt(value, 10))
	}
	return true
}

func appendBytes(builder array.Builder, value []byte) (isValid bool) {
	switch typed := builder.(type) {
	case *extensions.UUIDBuilder:
		return appendBytes(typed.StorageBuilder(), value)
	case *array.FixedSizeBinaryBuilder:
		isValid = len(value) == typed.Type().(*arrow.FixedSizeBinaryType).ByteWidth
		if isValid {
			typed.Append(value)
		}
		return isValid
	}
	return appendText(builder, string(value))
}

// appendNested relies on parts having been decoded for the builder's type.
func appendNested(builder array.Builder, parts []literal) error {
	var getPartBuilder func(index int) array.Builder
	switch typed := builder.(type) {
	case *array.StructBuilder:
		typed.Append(true)
		getPartBuilder = typed.FieldBuilder
	case array.ListLikeBuilder:
		typed.Append(true)
		getPartBuilder = func(int) array.Builder { return typed.ValueBuilder() }
	}
	for index, part := range parts {
		if err := appendLiteral(getPartBuilder(index), part); err != nil {
			return err
		}
	}
	return nil
}
