package cell

import (
	"errors"
	"strconv"
	"strings"
)

// Type is the narrowest type that holds a column's cells.
type Type string

// The types of a text column.
const (
	NullType    Type = "" // no cell has a value
	BooleanType Type = "boolean"
	IntegerType Type = "integer"
	// WideIntegerType is never inferred: such cells are identifiers, unless they are compared with a number.
	WideIntegerType Type = "wide integer"
	NumberType      Type = "number"
	DateType        Type = "date"
	TimestampType   Type = "timestamp"
	TimestampTZType Type = "timestamptz"
	ListType        Type = "list"
	TextType        Type = "text"
)

// IsTemporal reports whether the type is a date or a timestamp.
func (t Type) IsTemporal() bool { return t == DateType || t == TimestampType || t == TimestampTZType }

// IsNumeric reports whether the type is an integer or a number.
func (t Type) IsNumeric() bool { return t == IntegerType || t == NumberType }

// Widen returns the narrowest type that holds the values of both types.
func (t Type) Widen(other Type) Type {
	switch {
	case t == other || other == NullType:
		return t
	case t == NullType:
		return other
	case t.IsNumeric() && other.IsNumeric():
		return NumberType
	case !t.IsTemporal() || !other.IsTemporal():
		return TextType
	case t == TimestampTZType || other == TimestampTZType:
		return TimestampTZType
	}
	return TimestampType
}

// InferType returns the type of one cell. An ambiguous number or date has the type that it resembles,
// so that converting it reports the ambiguity.
func (n Notation) InferType(text string) Type {
	if IsMissing(text) {
		return NullType
	}
	if isDigits(strings.TrimPrefix(text, "-")) {
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			return TextType // float64 would merge distinct identifiers
		}
		return IntegerType
	}
	if _, ok := ParseDecimal(text, n.GetMark()); ok {
		return NumberType
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return BooleanType
	}
	parsed, err := n.ParseTime(text)
	switch {
	case errors.Is(err, ErrAmbiguousDate) && strings.Contains(text, ":"):
		return TimestampType
	case errors.Is(err, ErrAmbiguousDate) || err == nil && !parsed.HasClock:
		return DateType
	case err == nil && parsed.HasOffset:
		return TimestampTZType
	case err == nil:
		return TimestampType
	case IsList(text):
		return inferListType(text)
	}
	for _, mark := range []byte{'.', ','} {
		if _, err := (Notation{DecimalMark: mark}).ParseNumber(text); err == nil {
			return NumberType
		}
	}
	return TextType
}

func inferListType(text string) Type {
	for element := range SplitList(text) {
		if _, err := strconv.ParseFloat(element, 64); err != nil {
			return TextType
		}
	}
	return ListType
}
