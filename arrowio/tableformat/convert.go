package tableformat

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// convert returns an array of the column's type, or a dictionary of it. It goes by the array's own type,
// because a reader may decode a field to another type than its schema has, as it does INT96.
func (m *mapping) convert(stored arrow.Array) (arrow.Array, error) {
	storedType := scan.GetValueType(stored.DataType())
	switch {
	case m.parts != nil:
		return m.convertParts(stored)
	case arrow.TypeEqual(storedType, m.dataType):
		return stored, nil
	case hasSameEncoding(storedType, m.dataType):
		return replaceType(stored, m.dataType), nil
	case m.isOpaque:
		return nil, m.newTypeError(storedType)
	}
	plain, err := scan.ToCanonical(stored)
	if err != nil {
		return nil, err
	}
	if timestamp, isTimestamp := m.dataType.(*arrow.TimestampType); isTimestamp && getTickDuration(storedType) > 0 {
		return convertToTimestamps(plain, timestamp), nil
	}
	converted, err := compute.CastToType(context.Background(), plain, m.dataType)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", m.newTypeError(storedType), err)
	}
	return converted, nil
}

// convertParts shares the validity bitmap and the offsets of a struct, a list or a map.
func (m *mapping) convertParts(stored arrow.Array) (arrow.Array, error) {
	stored, err := scan.DecodeDictionary(stored)
	if err != nil {
		return nil, err
	}
	if id := scan.GetStorageType(stored.DataType()).ID(); id != arrow.STRUCT && id != arrow.LIST && id != arrow.MAP {
		return nil, m.newTypeError(stored.DataType())
	}
	data := stored.Data()
	var children []arrow.ArrayData
	for _, part := range m.parts {
		child, err := part.convertChild(data)
		if err != nil {
			return nil, err
		}
		children = append(children, child.Data())
	}
	return array.MakeFromData(array.NewData(m.dataType, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())), nil
}

func (m *mapping) convertChild(parent arrow.ArrayData) (arrow.Array, error) {
	switch {
	case m.err != nil:
		return nil, m.err
	case m.constant != nil && scan.GetStorageType(parent.DataType()).ID() == arrow.STRUCT:
		return m.repeatConstant(parent.Offset() + parent.Len())
	case m.constant != nil:
		return m.repeatConstant(parent.Children()[0].Len())
	}
	converted, err := m.convert(array.MakeFromData(parent.Children()[m.storedIndex]))
	if err != nil {
		return nil, err
	}
	return scan.DecodeDictionary(converted)
}

// repeatConstant returns an array that is not dictionary-encoded.
func (m *mapping) repeatConstant(rowCount int) (arrow.Array, error) {
	if scan.IsNull(m.constant, 0) {
		return array.MakeArrayOfNull(memory.DefaultAllocator, m.dataType, rowCount), nil
	}
	return scan.DecodeDictionary(scan.RepeatValue(m.constant, rowCount, scan.Validity{}))
}

// convertStatistics keeps the bounds that remain bounds in the column's type.
func (m *mapping) convertStatistics(statistics scan.Statistics) scan.Statistics {
	if bounds := statistics.Bounds; bounds != nil && preservesOrder(bounds.DataType(), m.dataType) {
		statistics.Bounds, _ = m.convert(bounds) // invalid bounds only prevent pruning
	} else {
		statistics.Bounds = nil
	}
	return statistics
}

func preservesOrder(from, to arrow.DataType) bool {
	isNumber := func(id arrow.Type) bool { return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) }
	areTimes := getTickDuration(from) > 0 && getTickDuration(to) > 0
	return areTimes || isNumber(from.ID()) && isNumber(to.ID()) || hasSameEncoding(from, to)
}

// hasSameEncoding reports whether two types differ only in a zone or an annotation. The formats store an
// instant in UTC, so a zone never shifts a value.
func hasSameEncoding(a, b arrow.DataType) bool {
	a = scan.GetStorageType(a)
	b = scan.GetStorageType(b)
	if a.ID() == arrow.TIMESTAMP && b.ID() == arrow.TIMESTAMP {
		return getTickDuration(a) == getTickDuration(b)
	}
	return arrow.TypeEqual(a, b) || arrow.IsBinaryLike(a.ID()) && arrow.IsBinaryLike(b.ID())
}

// replaceType copies no buffer.
func replaceType(values arrow.Array, dataType arrow.DataType) arrow.Array {
	if dictionary, isDictionary := values.(*array.Dictionary); isDictionary {
		dictionaryType := &arrow.DictionaryType{IndexType: dictionary.Indices().DataType(), ValueType: dataType}
		return array.NewDictionaryArray(dictionaryType, dictionary.Indices(), replaceType(dictionary.Dictionary(), dataType))
	}
	data := values.Data()
	return array.MakeFromData(array.NewData(dataType, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset()))
}

// getTickDuration returns the unit of a date or a timestamp, and 0 for other types.
func getTickDuration(dataType arrow.DataType) time.Duration {
	switch typed := dataType.(type) {
	case *arrow.Date32Type:
		return 24 * time.Hour
	case *arrow.TimestampType:
		return typed.Unit.Multiplier()
	}
	return 0
}

// convertToTimestamps rounds down, where the library's cast rounds up before 1970. A value that overflows is infinite.
func convertToTimestamps(stored arrow.Array, dataType *arrow.TimestampType) arrow.Array {
	ticks := make([]int64, stored.Len())
	if dates, isDate := stored.(*array.Date32); isDate {
		for row, days := range dates.Values() {
			ticks[row] = int64(days)
		}
	} else {
		copy(ticks, scan.GetValues[int64](stored))
	}
	factor := int64(getTickDuration(stored.DataType()) / getTickDuration(dataType))
	divisor := int64(getTickDuration(dataType) / getTickDuration(stored.DataType()))
	maxValue := math.MaxInt64 / max(factor, 1)
	for row, value := range ticks {
		switch {
		case factor == 0 && value < 0:
			ticks[row] = (value+1)/divisor - 1
		case factor == 0:
			ticks[row] = value / divisor
		case value > maxValue:
			ticks[row] = math.MaxInt64
		case value < -maxValue:
			ticks[row] = -math.MaxInt64
		default:
			ticks[row] = value * factor
		}
	}
	return scan.WrapValues(dataType, ticks, scan.BuildValidity(len(ticks), stored.IsValid))
}
