package scan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/internal/sqltext"
)

// MapLeafTypes rebuilds a type with nullable members that have no metadata, with one kind of list, without
// dictionaries, and with each scalar type replaced.
func MapLeafTypes(dataType arrow.DataType, replace func(arrow.DataType) arrow.DataType) arrow.DataType {
	switch typed := normalizeType(GetValueType(dataType)).(type) {
	case *arrow.StructType:
		var members []arrow.Field
		for _, member := range typed.Fields() {
			members = append(members, arrow.Field{Name: member.Name, Type: MapLeafTypes(member.Type, replace), Nullable: true})
		}
		return arrow.StructOf(members...)
	case *arrow.MapType:
		return arrow.MapOf(MapLeafTypes(typed.KeyType(), replace), MapLeafTypes(typed.ItemType(), replace))
	case arrow.ListLikeType:
		return arrow.ListOf(MapLeafTypes(typed.Elem(), replace))
	default:
		return replace(typed)
	}
}

// GetCanonicalType returns a type that is equal for all layouts of the same values, and that all of the
// Arrow library supports.
func GetCanonicalType(dataType arrow.DataType) arrow.DataType {
	return MapLeafTypes(dataType, func(leaf arrow.DataType) arrow.DataType {
		switch leaf.ID() {
		case arrow.LARGE_STRING, arrow.STRING_VIEW:
			return arrow.BinaryTypes.String
		case arrow.LARGE_BINARY, arrow.BINARY_VIEW:
			return arrow.BinaryTypes.Binary
		case arrow.DECIMAL32, arrow.DECIMAL64:
			return &arrow.Decimal128Type{Precision: leaf.(arrow.DecimalType).GetPrecision(), Scale: leaf.(arrow.DecimalType).GetScale()}
		case arrow.TIMESTAMP:
			if timestamp := leaf.(*arrow.TimestampType); timestamp.TimeZone != "" {
				return &arrow.TimestampType{Unit: timestamp.Unit, TimeZone: "UTC"}
			}
		}
		return leaf
	})
}

// IsNumeric reports whether a type is an integer, a float or a decimal.
func IsNumeric(dataType arrow.DataType) bool {
	return arrow.IsInteger(dataType.ID()) || arrow.IsFloating(dataType.ID()) || arrow.IsDecimal(dataType.ID())
}

// maxDecimalDigits is the precision of a 128-bit decimal.
const maxDecimalDigits = 38

// WidenType returns a type that holds the values of two canonical types. The last resort is text.
func WidenType(a, b arrow.DataType) arrow.DataType {
	isExact := func(t arrow.DataType) bool { return IsNumeric(t) && !arrow.IsFloating(t.ID()) }
	fitsInt64 := func(t arrow.DataType) bool {
		return arrow.IsInteger(t.ID()) && t.ID() != arrow.UINT64 || t.ID() == arrow.BOOL
	}
	switch {
	case arrow.TypeEqual(a, b) || b.ID() == arrow.NULL:
		return a
	case a.ID() == arrow.NULL:
		return b
	case fitsInt64(a) && fitsInt64(b):
		return arrow.PrimitiveTypes.Int64
	case isExact(a) && isExact(b):
		return &arrow.Decimal128Type{Precision: maxDecimalDigits, Scale: max(getScale(a), getScale(b))}
	case (IsNumeric(a) || fitsInt64(a)) && (IsNumeric(b) || fitsInt64(b)):
		return arrow.PrimitiveTypes.Float64
	case GetCellType(a).IsTemporal() && GetCellType(b).IsTemporal():
		first := getTimestampType(a)
		second := getTimestampType(b)
		return &arrow.TimestampType{Unit: max(first.Unit, second.Unit), TimeZone: max(first.TimeZone, second.TimeZone)}
	case a.ID() == b.ID() && a.ID() == arrow.STRUCT:
		return arrow.StructOf(WidenFields(a.(*arrow.StructType).Fields(), b.(*arrow.StructType).Fields())...)
	case a.ID() == b.ID() && (a.ID() == arrow.LIST || a.ID() == arrow.MAP):
		return ReplaceChildTypes(a, []arrow.Field{{Type: WidenType(a.(arrow.ListLikeType).Elem(), b.(arrow.ListLikeType).Elem())}})
	}
	return arrow.BinaryTypes.String
}

func getScale(dataType arrow.DataType) int32 {
	if decimal, isDecimal := dataType.(arrow.DecimalType); isDecimal {
		return decimal.GetScale()
	}
	return 0
}

func getTimestampType(dataType arrow.DataType) *arrow.TimestampType {
	if timestamp, isTimestamp := dataType.(*arrow.TimestampType); isTimestamp {
		return timestamp
	}
	return &arrow.TimestampType{Unit: arrow.Microsecond}
}

// WidenFields unites two files' columns by name. An untyped column adopts the other file's type.
func WidenFields(fields, others []arrow.Field) []arrow.Field {
	fields = slices.Clone(fields)
	knownCount := len(fields)
	for _, other := range others {
		if !IsUntyped(other) {
			other = arrow.Field{Name: other.Name, Type: GetCanonicalType(other.Type), Nullable: true}
		}
		index := slices.IndexFunc(fields[:knownCount], func(field arrow.Field) bool { return sqltext.IsSameName(field.Name, other.Name) })
		switch {
		case index < 0:
			fields = append(fields, other)
		case other.Type.ID() == arrow.NULL:
		case fields[index].Type.ID() == arrow.NULL || IsUntyped(fields[index]) && !IsUntyped(other):
			other.Name = fields[index].Name
			fields[index] = other
		case !IsUntyped(other):
			fields[index].Type = WidenType(fields[index].Type, other.Type)
		}
	}
	return fields
}
