package scan

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// ToCanonical converts an array to its [GetCanonicalType].
func ToCanonical(column arrow.Array) (arrow.Array, error) {
	return Convert(column, GetCanonicalType(column.DataType()))
}

// Convert returns a plain array of a canonical type, which may share memory with column. Members of a
// struct are matched by name. A value that the type cannot hold is an error.
func Convert(column arrow.Array, target arrow.DataType) (arrow.Array, error) {
	column, err := DecodeDictionary(normalizeArray(column))
	switch {
	case err != nil || arrow.TypeEqual(column.DataType(), target) && !IsNested(target):
		return column, err
	case column.NullN() == column.Len():
		return NewNulls(target, column.Len()), nil
	case IsNested(column.DataType()) && IsNested(target):
		return convertChildren(column, target)
	}
	converted, err := convertLeaf(column, target)
	if err != nil {
		return nil, fmt.Errorf("cannot convert type %s to %s: %w", column.DataType(), target, err)
	}
	return converted, nil
}

// CloneAs is [Convert], but the result outlives the reader's buffers.
func CloneAs(column arrow.Array, target arrow.DataType) (arrow.Array, error) {
	converted, err := Convert(column, target)
	if err != nil || column.DataType().ID() == arrow.DICTIONARY { // decoding has copied it
		return converted, err
	}
	if width := GetBitWidth(target) / 8; width > 0 && converted.NullN() == 0 && converted.Len() > 0 {
		values := converted.Data().Buffers()[1].Bytes()[converted.Data().Offset()*width:][:converted.Len()*width]
		return array.MakeFromData(NewArrayData(target, converted.Len(), Validity{}, bytes.Clone(values))), nil
	}
	return new(Taker).Take(converted, GetSequence(converted.Len()))
}

// Concatenate joins canonical arrays, in a type that holds them all.
func Concatenate(parts []arrow.Array) (_ arrow.Array, err error) {
	dataType := arrow.Null
	for _, part := range parts {
		dataType = WidenType(dataType, part.DataType())
	}
	var converted []arrow.Array
	for _, part := range parts {
		if part.Len() == 0 {
			continue
		} else if !arrow.TypeEqual(part.DataType(), dataType) {
			part, err = Convert(part, dataType)
		}
		if err != nil {
			return nil, err
		}
		converted = append(converted, part)
	}
	if converted == nil {
		return NewNulls(dataType, 0), nil
	}
	return array.Concatenate(converted, hugePageAllocator{memory.DefaultAllocator})
}

// hugePageAllocator is for arrays that are read at random.
type hugePageAllocator struct{ memory.Allocator }

func (hugePageAllocator) Allocate(size int) []byte { return kernel.Allocate[byte](size) }

// NewNulls returns an array whose rows are all NULL.
func NewNulls(dataType arrow.DataType, rowCount int) arrow.Array {
	return array.MakeArrayOfNull(memory.DefaultAllocator, dataType, rowCount)
}

func convertLeaf(column arrow.Array, target arrow.DataType) (arrow.Array, error) {
	if target.ID() == arrow.STRING {
		format := func(row int) string { return FormatKey(column, row) }
		return takeBytes(target, format, GetSequence(column.Len()), BuildValidity(column.Len(), column.IsValid))
	}
	if decimal, isDecimal := column.DataType().(arrow.DecimalType); isDecimal && target.ID() == arrow.FLOAT64 { // the library rounds twice
		values := make([]float64, column.Len())
		for row := range values {
			values[row] = cell.ConvertDecimal(GetValueBytes(column, row), int(decimal.GetScale()))
		}
		return WrapValues(target, values, BuildValidity(len(values), column.IsValid)), nil
	}
	switch typed := column.(type) {
	case *array.Decimal32:
		return Convert(widenDecimals(typed, typed.Values()), target)
	case *array.Decimal64:
		return Convert(widenDecimals(typed, typed.Values()), target)
	case *array.Float16:
		values := make([]float32, typed.Len())
		for row, half := range typed.Values() {
			values[row] = ConvertFloat16(half.Uint16())
		}
		return Convert(WrapValues(arrow.PrimitiveTypes.Float32, values, BuildValidity(len(values), column.IsValid)), target)
	case *array.BinaryView:
		return new(Taker).Take(column, GetSequence(column.Len()))
	case *array.Timestamp:
		if wide, isTimestamp := target.(*arrow.TimestampType); isTimestamp && wide.Unit == typed.DataType().(*arrow.TimestampType).Unit {
			return replaceType(column, target), nil
		}
	}
	options := compute.SafeCastOptions(target)
	options.AllowTimeTruncate = true
	options.AllowFloatTruncate = arrow.IsFloating(target.ID())
	return compute.CastArray(context.Background(), column, options)
}

func widenDecimals[T ~int32 | ~int64](column arrow.Array, values []T) arrow.Array {
	wide := make([]decimal128.Num, len(values))
	for row, value := range values {
		wide[row] = decimal128.FromI64(int64(value))
	}
	return WrapValues(GetCanonicalType(column.DataType()), wide, BuildValidity(len(wide), column.IsValid))
}

func convertChildren(column arrow.Array, target arrow.DataType) (_ arrow.Array, err error) {
	column, err = new(Taker).Take(column, GetSequence(column.Len()))
	if err != nil {
		return nil, err
	} else if column.DataType().ID() != target.ID() {
		return nil, fmt.Errorf("cannot convert type %s to %s", column.DataType(), target)
	}
	stored := column.DataType().(arrow.NestedType).Fields()
	var children []arrow.Array
	var names []string
	for _, field := range target.(arrow.NestedType).Fields() {
		var child arrow.Array = array.NewNull(column.Len())
		isSameMember := func(other arrow.Field) bool {
			return target.ID() != arrow.STRUCT || sqltext.IsSameName(other.Name, field.Name)
		}
		if index := slices.IndexFunc(stored, isSameMember); index >= 0 {
			child = array.MakeFromData(column.Data().Children()[index])
		}
		child, err = Convert(child, field.Type)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
		names = append(names, field.Name)
	}
	return ReplaceChildren(column.Data(), names, children), nil
}

// ReplaceChildren returns a struct with other members, or a list or a map with other elements.
func ReplaceChildren(data arrow.ArrayData, names []string, children []arrow.Array) arrow.Array {
	var fields []arrow.Field
	var childData []arrow.ArrayData
	for index, child := range children {
		fields = append(fields, arrow.Field{Name: names[index], Type: child.DataType(), Nullable: true})
		childData = append(childData, child.Data())
	}
	dataType := ReplaceChildTypes(data.DataType(), fields)
	if pairs, isMap := dataType.(*arrow.MapType); isMap { // a writer takes the key's nullability from the pairs' own type
		old := childData[0]
		childData[0] = array.NewData(pairs.Elem(), old.Len(), old.Buffers(), old.Children(), old.NullN(), old.Offset())
	}
	return array.MakeFromData(array.NewData(dataType, data.Len(), data.Buffers(), childData, data.NullN(), data.Offset()))
}

// ReplaceChildTypes is [ReplaceChildren] for a type.
func ReplaceChildTypes(nested arrow.DataType, children []arrow.Field) arrow.DataType {
	switch typed := nested.(type) {
	case *arrow.StructType:
		return arrow.StructOf(children...)
	case *arrow.MapType:
		pair := children[0].Type.(*arrow.StructType)
		return arrow.MapOf(pair.Field(0).Type, pair.Field(1).Type)
	case *arrow.LargeListType:
		return arrow.LargeListOf(children[0].Type)
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOf(typed.Len(), children[0].Type)
	case *arrow.ListType:
		return arrow.ListOf(children[0].Type)
	}
	return nested
}
