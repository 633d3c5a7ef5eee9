package tableformat

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestTypesOfBothFormats(t *testing.T) {
	for text, expected := range map[string]arrow.DataType{
		`"uuid"`:                extensions.NewUUIDType(),
		`"time"`:                &arrow.Time64Type{Unit: arrow.Microsecond},
		`"fixed[3]"`:            &arrow.FixedSizeBinaryType{ByteWidth: 3},
		`"decimal(9, 2)"`:       &arrow.Decimal128Type{Precision: 9, Scale: 2},
		`"timestamptz_ns"`:      &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"},
		`"varchar(10)"`:         stringType,
		`"geometry(srid:4326)"`: binaryType,
		`"void"`:                arrow.Null,
		`"quaternion"`:          binaryType,
		`"variant"`:             arrow.StructOf(newField("metadata", binaryType), newField("value", binaryType)),

		`{"type": "map", "key-id": 1, "key": "string", "value-id": 2, "value": "int"}`: arrow.MapOf(stringType, int32Type),
		`{"type": "map", "keyType": "long", "valueType": "integer"}`:                   arrow.MapOf(int64Type, int32Type),
		`{"type": "udt", "sqlType": {"type": "array", "elementType": "long"}}`:         arrow.ListOf(int64Type),
	} {
		var parsed jsonType
		testkit.RequireNoError(t, decodeJSON([]byte(text), &parsed))
		c, err := schemaParser{}.parseType(&parsed)
		testkit.RequireNoError(t, err)
		if !arrow.TypeEqual(c.dataType, expected) {
			t.Errorf("%s has type %s, expected %s", text, c.dataType, expected)
		}
	}
}
