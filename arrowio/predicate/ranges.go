package predicate

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// matcher tests the values of a typed column. It ignores NULLs and negation.
type matcher interface {
	// matchValues sets the bit of each value that matches, and clears the others.
	matchValues(bitmap []uint64, values arrow.Array)
	// classifyBounds tells whether the values between two bounds match.
	classifyBounds(bounds arrow.Array) outcome
}

// outcome is what is known about a term for all of some rows.
type outcome int

const (
	never outcome = iota
	sometimes
	always
)

// newMatcher returns nil if DuckDB would apply a cast that is not modeled here.
func newMatcher(o operator, literals []literal, dataType arrow.DataType, zone *time.Location) matcher {
	switch dataType.ID() {
	case arrow.FLOAT32, arrow.FLOAT64:
		return newFloatMatcher(o, literals, scan.GetBitWidth(dataType))
	case arrow.STRING:
		if literals[0].isText() {
			return newStringMatcher(o, literals)
		}
		return nil
	}
	return newIntegerMatcher(o, literals, dataType, zone)
}

// interval is closed.
type interval[T kernel.Number] struct{ low, high T }

// intervals are sorted and disjoint.
type intervals[T kernel.Number] []interval[T]

func (set intervals[T]) sort() intervals[T] {
	slices.SortFunc(set, func(a, b interval[T]) int { return cmp.Compare(a.low, b.low) })
	return slices.Compact(set)
}

// findFirst returns the first interval that does not end below a value.
func (set intervals[T]) findFirst(value T) (interval[T], bool) {
	index := sort.Search(len(set), func(i int) bool { return set[i].high >= value })
	if index == len(set) {
		return interval[T]{}, false
	}
	return set[index], true
}

func (set intervals[T]) match(bitmap []uint64, values []T) {
	const maxVectorPasses = 32
	if len(set) == 1 {
		kernel.MatchRange(bitmap, values, set[0].low, set[0].high)
		return
	}
	clear(bitmap)
	if len(set) > maxVectorPasses {
		for row, value := range values {
			first, exists := set.findFirst(value)
			bitmap[row/64] |= uint64(kernel.ToInt(exists && first.low <= value)) << (row % 64)
		}
		return
	}
	matches := make([]uint64, len(bitmap))
	for _, bounds := range set {
		kernel.MatchRange(matches, values, bounds.low, bounds.high)
		union(bitmap, matches)
	}
}

func (set intervals[T]) classify(low, high T) outcome {
	first, exists := set.findFirst(low)
	switch {
	case !(low <= high): //nolint:staticcheck // true also if a writer stored NaN
		return sometimes
	case !exists || first.low > high:
		return never
	case first.low <= low && high <= first.high:
		return always
	}
	return sometimes
}

// integerMatcher matches every type that is stored as an integer.
type integerMatcher intervals[int64]

func newIntegerMatcher(o operator, literals []literal, dataType arrow.DataType, zone *time.Location) matcher {
	var result intervals[int64]
	for _, l := range literals {
		value, ok := convertToStorageUnits(l, dataType, zone)
		floor := new(big.Int)
		if !ok || !floor.Div(value.Num(), value.Denom()).IsInt64() || floor.Int64() == math.MinInt64 {
			return nil
		}
		switch bound := floor.Int64(); {
		case o == isLess && value.IsInt():
			result = append(result, interval[int64]{low: math.MinInt64, high: bound - 1})
		case o != isIn:
			result = append(result, interval[int64]{low: math.MinInt64, high: bound})
		case value.IsInt():
			result = append(result, interval[int64]{low: bound, high: bound})
		}
	}
	return integerMatcher(result.sort())
}

func matchIntegers[T kernel.Number](m integerMatcher, bitmap []uint64, values []T, minValue, maxValue int64) {
	var narrow intervals[T]
	for _, bounds := range m {
		if bounds.low <= maxValue && bounds.high >= minValue {
			narrow = append(narrow, interval[T]{low: T(max(bounds.low, minValue)), high: T(min(bounds.high, maxValue))})
		}
	}
	narrow.match(bitmap, values)
}

func (m integerMatcher) matchValues(bitmap []uint64, values arrow.Array) {
	switch bitWidth := scan.GetBitWidth(values.DataType()); {
	case bitWidth == 1:
		var table [1]uint64
		intervals[int64](m).match(table[:], []int64{0, 1})
		scan.CopyBitmap(bitmap, values.Data().Buffers()[1].Bytes(), values)
		for index, word := range bitmap {
			bitmap[index] = ^word&-(table[0]&1) | word&-(table[0]>>1)
		}
	case values.DataType().ID() == arrow.UINT32:
		matchIntegers(m, bitmap, scan.GetValues[uint32](values), 0, math.MaxUint32)
	case bitWidth == 32:
		matchIntegers(m, bitmap, scan.GetValues[int32](values), math.MinInt32, math.MaxInt32)
	default:
		intervals[int64](m).match(bitmap, convertToInt64(values))
	}
}

// convertToInt64 takes the low word of a wide decimal, whose precision is known to fit.
func convertToInt64(values arrow.Array) []int64 {
	width := scan.GetBitWidth(values.DataType()) / 8
	if width == 8 {
		return scan.GetValues[int64](values)
	}
	integers := make([]int64, values.Len())
	bytes := values.Data().Buffers()[1].Bytes()[values.Data().Offset()*width:]
	shift := 64 - 8*min(width, 8)
	isUnsigned := arrow.IsUnsignedInteger(values.DataType().ID())
	for row := range integers {
		if width > 8 {
			integers[row] = int64(binary.LittleEndian.Uint64(bytes[row*width:]))
			continue
		}
		copy(kernel.ViewAs[byte](integers[row:row+1]), bytes[row*width:(row+1)*width])
		if !isUnsigned {
			integers[row] = integers[row] << shift >> shift
		}
	}
	return integers
}

func (m integerMatcher) classifyBounds(bounds arrow.Array) outcome {
	integers := convertToInt64(bounds)
	return intervals[int64](m).classify(integers[0], integers[1])
}

type floatMatcher struct {
	wide   intervals[float64]
	narrow intervals[float32]
}

func newFloatMatcher(o operator, literals []literal, bitWidth int) matcher {
	m := new(floatMatcher)
	for _, l := range literals {
		if l.kind == doubleLiteral { // the column is widened; any other literal is rounded to the column's type
			bitWidth = 64
		}
		value, err := strconv.ParseFloat(l.text, bitWidth)
		if _, isNumber := l.parseNumber(); !isNumber || err != nil {
			return nil
		}
		bounds := interval[float64]{low: math.Inf(-1), high: value}
		switch o {
		case isIn:
			bounds.low = value
		case isLess:
			bounds.high = math.Nextafter(value, bounds.low)
		}
		narrow := interval[float32]{low: float32(bounds.low), high: float32(bounds.high)}
		if float64(narrow.high) > bounds.high {
			narrow.high = math.Nextafter32(narrow.high, float32(math.Inf(-1)))
		}
		m.wide = append(m.wide, bounds)
		if o != isIn || float64(narrow.low) == value {
			m.narrow = append(m.narrow, narrow)
		}
	}
	return &floatMatcher{wide: m.wide.sort(), narrow: m.narrow.sort()}
}

func (m *floatMatcher) matchValues(bitmap []uint64, values arrow.Array) {
	if values.DataType().ID() == arrow.FLOAT32 {
		m.narrow.match(bitmap, scan.GetValues[float32](values))
	} else {
		m.wide.match(bitmap, scan.GetValues[float64](values))
	}
}

// classifyBounds never returns always, because bounds omit NaN, which is in no interval.
func (m *floatMatcher) classifyBounds(bounds arrow.Array) outcome {
	if narrow, isNarrow := bounds.(*array.Float32); isNarrow {
		return min(sometimes, m.narrow.classify(narrow.Value(0), narrow.Value(1)))
	}
	wide := scan.GetValues[float64](bounds)
	return min(sometimes, m.wide.classify(wide[0], wide[1]))
}

type stringMatcher struct {
	operator operator
	operands []string // sorted
	mapCase  func(string) string
}

type stringArray interface{ Value(row int) string }

func newStringMatcher(o operator, literals []literal) *stringMatcher {
	m := &stringMatcher{operator: o}
	for _, l := range literals {
		m.operands = append(m.operands, l.text)
	}
	slices.Sort(m.operands)
	return m
}

// accepts reports whether a value matches, given how it compares with the operand.
func (o operator) accepts(order int) bool { return order < 0 && o != isIn || order == 0 && o != isLess }

func (m *stringMatcher) matchString(value string) bool {
	if m.mapCase != nil {
		value = m.mapCase(value)
	}
	if len(m.operands) == 1 {
		return m.operator.accepts(strings.Compare(value, m.operands[0]))
	}
	_, isFound := slices.BinarySearch(m.operands, value)
	return isFound
}

func (m *stringMatcher) matchValues(bitmap []uint64, values arrow.Array) {
	clear(bitmap)
	texts := values.(stringArray)
	for row := range values.Len() {
		bitmap[row/64] |= uint64(kernel.ToInt(values.IsValid(row) && m.matchString(texts.Value(row)))) << (row % 64)
	}
}

func (m *stringMatcher) classifyBounds(bounds arrow.Array) outcome {
	low := bounds.(stringArray).Value(0)
	high := bounds.(stringArray).Value(1)
	next, _ := slices.BinarySearch(m.operands, low)
	switch {
	case m.mapCase != nil:
		return sometimes
	case m.matchString(high) && (m.operator != isIn || low == high):
		return always
	case m.matchString(low) || m.operator == isIn && next < len(m.operands) && m.operands[next] <= high:
		return sometimes
	}
	return never
}
