package predicate

import (
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
)

// unifyLiterals gives the constants of IN or BETWEEN the type that DuckDB finds for them all. It returns
// false if that is not modeled here.
func unifyLiterals(literals []literal, dataType arrow.DataType) ([]literal, bool) {
	if !scan.GetCellType(dataType).IsTemporal() {
		getClass := func(l literal) literalKind {
			if l.kind == variableLiteral || l.kind == booleanLiteral {
				return decimalLiteral
			}
			return l.kind
		}
		return literals, areAll(literals, func(l literal) bool { return getClass(l) == getClass(literals[0]) })
	}
	commonKind := stringLiteral
	for _, l := range literals {
		if l.hasOffset() || l.kind == timestampTZLiteral {
			commonKind = timestampTZLiteral
		} else if l.kind == timestampLiteral {
			commonKind = max(commonKind, l.kind)
		}
	}
	unified := slices.Clone(literals)
	for index := range unified {
		unified[index].kind = max(unified[index].kind, commonKind)
	}
	return unified, true
}

// convertTime returns a literal's microseconds as an instant, or as wall-clock time. It returns false for
// an instant near a change of offset, where wall-clock times do not have the order of their instants.
func convertTime(l literal, isInstant bool, zone *time.Location) (micros int64, ok bool) {
	moment, ok := l.parseTime()
	instant := moment.GetInstant(zone)
	if isInstant {
		return instant, ok
	} else if l.kind != timestampTZLiteral {
		return moment.Micros, ok
	}
	offset := cell.GetOffset(instant-cell.MicrosPerDay, zone)
	return instant + offset, ok && offset == cell.GetOffset(instant+cell.MicrosPerDay, zone)
}

// convertToStorageUnits returns a literal in days, ticks or the last decimal digit of a column.
func convertToStorageUnits(l literal, dataType arrow.DataType, zone *time.Location) (*big.Rat, bool) {
	const maxInt64Digits = 18
	number, isNumber := l.parseNumber()
	switch typed := dataType.(type) {
	case *arrow.Date32Type:
		micros, isTime := convertTime(l, false, zone)
		days := big.NewRat(micros, cell.MicrosPerDay)
		if l.isText() {
			days.SetInt(new(big.Int).Div(days.Num(), days.Denom()))
		}
		return days, isTime
	case *arrow.TimestampType:
		micros, isTime := convertTime(l, typed.TimeZone != "", zone)
		ticksPerMicro := big.NewRat(int64(time.Microsecond), int64(typed.Unit.Multiplier()))
		return ticksPerMicro.Mul(ticksPerMicro, big.NewRat(micros, 1)), isTime
	case *arrow.BooleanType:
		return l.parseBoolean()
	case arrow.DecimalType:
		scale := typed.GetScale()
		if !isNumber || l.kind != decimalLiteral && l.kind != variableLiteral || typed.GetPrecision() > maxInt64Digits || scale < 0 ||
			scale > maxInt64Digits {
			return nil, false
		}
		return number.Mul(number, big.NewRat(int64(math.Pow10(int(scale))), 1)), true
	}
	if !isNumber || !arrow.IsInteger(dataType.ID()) || dataType.ID() == arrow.UINT64 {
		return nil, false
	}
	nearest, _ := number.Float64()
	isRounded := l.kind == stringLiteral && !number.IsInt() || l.kind == doubleLiteral && math.Abs(nearest) >= cell.MaxExactInteger
	return number, !isRounded
}
