package scan

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/testkit"
)

func parseArray(t *testing.T, dataType arrow.DataType, text string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(text))
	testkit.RequireNoError(t, err)
	return column
}

func listValues(t *testing.T, column arrow.Array) (values []string) {
	if dictionary, isDictionary := column.(*array.Dictionary); isDictionary {
		entries := listValues(t, dictionary.Dictionary())
		for row := range column.Len() {
			values = append(values, array.NullValueStr)
			if column.IsValid(row) {
				values[row] = entries[dictionary.GetValueIndex(row)]
			}
		}
		return values
	}
	for row := range column.Len() {
		values = append(values, column.ValueStr(row))
	}
	return values
}

var (
	int16Type  = arrow.PrimitiveTypes.Int16
	int64Type  = arrow.PrimitiveTypes.Int64
	doubleType = arrow.PrimitiveTypes.Float64
	textType   = arrow.BinaryTypes.String
)

func newStructType(name string, dataType arrow.DataType) arrow.DataType {
	return arrow.StructOf(arrow.Field{Name: name, Type: dataType, Nullable: true})
}

// listSamples returns slices, so that every array has an offset.
func listSamples(t *testing.T) (samples []arrow.Array) {
	add := func(dataType arrow.DataType, text string) {
		column := parseArray(t, dataType, text)
		samples = append(samples, array.NewSlice(column, 1, int64(column.Len())))
	}
	add(arrow.Null, `[null, null, null]`)
	add(arrow.FixedWidthTypes.Boolean, `[true, false, null, true]`)
	add(int16Type, `[1, -2, null, 4]`)
	add(arrow.PrimitiveTypes.Float32, `[1, 2.5, 3]`)
	add(int64Type, `[1, 2, null, 4]`)
	add(&arrow.Decimal32Type{Precision: 5, Scale: 2}, `["1.25", "-2.5", null]`)
	add(arrow.BinaryTypes.LargeString, `["a", "", null, "é"]`)
	add(arrow.BinaryTypes.StringView, `["a", "a text that is not inlined", null]`)
	add(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: textType}, `["a", "b", null, "a"]`)
	add(arrow.LargeListOf(textType), `[["a"], [], null, ["b", null]]`)
	add(arrow.FixedSizeListOf(2, doubleType), `[[1, 2], [3, 4], null, [5, null]]`)
	add(newStructType("a", arrow.ListOf(int16Type)), `[{"a": [1]}, null, {"a": null}, {"a": [2, 3]}]`)
	add(arrow.MapOf(textType, int64Type), `[[{"key": "a", "value": 1}], null, [], [{"key": "b", "value": null}]]`)
	return samples
}

func TestTakeAndCompactMatchALoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, sample := range listSamples(t) {
		values := listValues(t, sample)
		var rows []int32
		var expected, selected []string
		selection := &Selection{Bitmap: make([]uint64, kernel.GetWordCount(200))}
		for position := range 200 {
			rows = append(rows, random.Int32N(int32(len(values))+1)-1)
			expected = append(expected, append([]string{array.NullValueStr}, values...)[rows[position]+1])
			if random.IntN(3) == 0 {
				selection.Bitmap[position/64] |= 1 << (position % 64)
				selection.Count++
				selected = append(selected, expected[position])
			}
		}
		taken, err := new(Taker).Take(sample, rows)
		testkit.RequireNoError(t, err)
		testkit.RequireNoError(t, array.ValidateFull(taken))
		testkit.AssertEqual(t, listValues(t, taken), expected)
		testkit.AssertEqual(t, listValues(t, new(Compactor).Compact(taken, selection)), selected)
	}
}

func TestCanonicalArraysKeepTheirValues(t *testing.T) {
	for _, sample := range listSamples(t) {
		dataType := GetCanonicalType(sample.DataType())
		clone, err := CloneAs(sample, dataType)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, clone.DataType().String(), dataType.String())
		testkit.AssertEqual(t, listValues(t, clone), listValues(t, sample))
	}
}

func TestConcatenateWidens(t *testing.T) {
	for expected, parts := range map[string][]arrow.Array{
		"int64 1 2":            {parseArray(t, int16Type, `[1]`), parseArray(t, int64Type, `[2]`)},
		"float64 (null) 1 2.5": {array.NewNull(1), parseArray(t, int16Type, `[1]`), parseArray(t, doubleType, `[2.5]`)},
		"utf8 1 a":             {parseArray(t, int16Type, `[1]`), parseArray(t, textType, `["a"]`)},
		"decimal(38, 0) -1 18446744073709551615": {
			parseArray(t, int64Type, `[-1]`), parseArray(t, arrow.PrimitiveTypes.Uint64, `["18446744073709551615"]`)},
		`struct<a: int16 nullable, b: utf8 nullable> {"a":1,"b":null} {"a":null,"b":"x"}`: {
			parseArray(t, newStructType("a", int16Type), `[{"a": 1}]`), parseArray(t, newStructType("b", textType), `[{"b": "x"}]`)},
	} {
		column, err := Concatenate(parts)
		testkit.RequireNoError(t, err)
		testkit.AssertEqual(t, column.DataType().String()+" "+strings.Join(listValues(t, column), " "), expected)
	}
}

func newCells(texts ...string) *array.Dictionary {
	return NewDictionaryArray(NewStringArray(texts), GetSequence(len(texts)), Validity{}).(*array.Dictionary)
}

func TestConversions(t *testing.T) {
	paris, _ := cell.LoadZone("Europe/Paris")
	for _, c := range []struct {
		conversion      Conversion
		cells, expected string
	}{
		{Conversion{Type: cell.BooleanType}, "TRUE|no|0|NA", "true|false|false|(null)"},
		{Conversion{Type: cell.IntegerType}, "007| 9007199254740993|2.0|#N/A", "7|9007199254740993|2|(null)"},
		{Conversion{Type: cell.IntegerType}, "1|2.5", `row 2, column "": cannot parse "2.5" as type integer`},
		{Conversion{Type: cell.WideIntegerType}, "18446744073709551615|-1", "18446744073709551615|-1"},
		{Conversion{Type: cell.DateType, DateOrder: cell.DayFirst}, "01/02/2027|1969-12-31", "2027-02-01|1969-12-31"},
		{Conversion{Type: cell.DateType}, "01/02/2027", "--date-order"},
		{Conversion{Type: cell.TimestampType}, "2027-01-03 00:00:00Z", "cannot parse"},
		{Conversion{Type: cell.TimestampTZType}, "2027-01-03 01:00|2027-07-03T01:00:00+01:00", "2027-01-03T00:00:00Z|2027-07-03T00:00:00Z"},
		{Conversion{Type: cell.ListType}, "[0.1 0.9]|NA", "[0.1,0.9]|(null)"},
		{Conversion{Type: cell.TextType, DropsMissing: true}, "1.10|NA", "1.10|(null)"},
		{Conversion{Type: cell.TextType, Spellings: NewSpellings([]string{"5", "1.1", "2027-01-30"}, false, paris)},
			"5.0|05|1.10|30.01.2027", "5|05|1.10|2027-01-30"},
		{Conversion{Type: cell.TextType, Spellings: NewSpellings([]string{"1"}, true, paris)}, "01", "compare differently"},
	} {
		values, err := c.conversion.Convert(newCells(strings.Split(c.cells, "|")...), cell.Notation{}, paris)
		if err != nil {
			testkit.AssertErrorContains(t, err, c.expected)
		} else {
			testkit.AssertEqual(t, strings.Join(listValues(t, values), "|"), c.expected)
		}
	}
}

func TestProfiles(t *testing.T) {
	for cells, expected := range map[string][2]cell.Type{
		"1|NA|2.5":                    {cell.NumberType, cell.NumberType},
		"1|2|#DIV/0!":                 {cell.TextType, cell.NumberType},
		"1|a|b":                       {cell.TextType, cell.TextType},
		"NA|":                         {cell.NullType, cell.NullType},
		"2027-01-03|2027-01-03 12:00": {cell.TimestampType, cell.TimestampType},
	} {
		var profile TextProfile
		profile.ObserveEntries(newCells(strings.Split(cells, "|")...))
		testkit.AssertEqual(t, [2]cell.Type{profile.SampleType, profile.GetLikelyType()}, expected)
	}
}

func TestAPathIsFoundInAnotherSchema(t *testing.T) {
	typed := []arrow.Field{{Name: "id", Type: int64Type}, {Name: "user", Type: newStructType("joined", arrow.FixedWidthTypes.Date32)}}
	path, err := Resolve(typed, Column{Name: "user.joined", Role: TextRole})
	testkit.RequireNoError(t, err)
	untyped := NewUntypedField("USER")
	untyped.Type = arrow.StructOf(NewUntypedField("Joined"))
	found, err := path.ResolveIn([]arrow.Field{untyped})
	testkit.RequireNoError(t, err)
	values, err := found.Conversion.Convert(newCells("2027-01-03"), cell.Notation{}, time.UTC)
	testkit.RequireNoError(t, err)
	testkit.AssertEqual(t, found.Steps[0].Member+" "+GetValueType(values.DataType()).String(), "Joined date32")
	_, err = path.ResolveIn(typed[:1])
	testkit.AssertErrorContains(t, err, `no column "user"`)
}
