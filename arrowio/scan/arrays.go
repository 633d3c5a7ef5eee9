package scan

import (
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Validity is a bitmap of the rows that are not NULL. The zero value has no NULL.
type Validity struct {
	Bits      []byte
	NullCount int
}

// BuildValidity returns the validity bitmap of n rows.
func BuildValidity(n int, valid func(row int) bool) (v Validity) {
	v.Bits = make([]byte, (n+7)/8)
	for row := range n {
		bit := kernel.ToInt(valid(row))
		v.Bits[row/8] |= byte(bit << (row % 8))
		v.NullCount += 1 - bit
	}
	return v
}

// NewArrayData wraps the buffers that follow the validity bitmap, without copying them.
func NewArrayData(dataType arrow.DataType, n int, valid Validity, buffers ...[]byte) *array.Data {
	all := []*memory.Buffer{nil}
	if valid.NullCount > 0 {
		all[0] = memory.NewBufferBytes(valid.Bits)
	}
	for _, buffer := range buffers {
		if len(buffer) == 0 { // it may point at the end of a page, where no value fits
			buffer = nil
		}
		all = append(all, memory.NewBufferBytes(buffer))
	}
	return array.NewData(dataType, n, all, nil, valid.NullCount, 0)
}

// WrapValues makes an array of values without copying them.
func WrapValues[T any](dataType arrow.DataType, values []T, valid Validity) arrow.Array {
	return array.MakeFromData(NewArrayData(dataType, len(values), valid, kernel.ViewAs[byte](values)))
}

// NewDictionaryArray wraps indexes into values, without copying them.
func NewDictionaryArray(values arrow.Array, indexes []int32, valid Validity) arrow.Array {
	dataType := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: values.DataType()}
	return array.NewDictionaryArray(dataType, WrapValues(dataType.IndexType, indexes, valid), values)
}

// NewStringArray copies values into an array without NULLs.
func NewStringArray(values []string) arrow.Array {
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.AppendValues(values, nil)
	return builder.NewArray()
}

// takeRows returns the given rows of an array, with NULL for -1. It copies no value: the rows become
// the indexes of a dictionary. It takes ownership of rows.
func takeRows(from arrow.Array, rows []int32) arrow.Array {
	dictionary, isDictionary := from.(*array.Dictionary)
	valid := BuildValidity(len(rows), func(i int) bool { return rows[i] >= 0 && !IsNull(from, int(rows[i])) })
	for i, row := range rows {
		if !bitutil.BitIsSet(valid.Bits, i) {
			rows[i] = 0
		} else if isDictionary {
			rows[i] = int32(dictionary.GetValueIndex(int(row)))
		}
	}
	if isDictionary {
		from = dictionary.Dictionary()
	}
	return NewDictionaryArray(from, rows, valid)
}

// MapIndexes returns a dictionary array whose entries are values, for the indexes of column. A NULL
// row takes the value at nullIndex, or stays NULL if that is negative.
func MapIndexes(column *array.Dictionary, values arrow.Array, nullIndex int) arrow.Array {
	indexes := GetIndexes(column, new([]int32))
	if column.NullN() == 0 && values.NullN() == 0 {
		return NewDictionaryArray(values, indexes, Validity{})
	}
	rows := slices.Clone(indexes)
	if column.NullN() > 0 {
		VisitNulls(column.Indices(), func(row int) { rows[row] = int32(nullIndex) })
	}
	return takeRows(values, rows)
}

// IsNull also handles the null type, which has no validity bitmap.
func IsNull(a arrow.Array, row int) bool { return a.DataType().ID() == arrow.NULL || a.IsNull(row) }

// GetIndexes returns a dictionary array's indexes. NULL rows have an arbitrary valid index.
func GetIndexes(a *array.Dictionary, buffer *[]int32) []int32 {
	indexes, plain := a.Indices().(*array.Int32)
	if plain && (a.NullN() == 0 || int(kernel.FindMaxCode(indexes.Values())) < a.Dictionary().Len()) {
		return indexes.Values()
	}
	*buffer = kernel.Resize(*buffer, a.Len())
	for row := range *buffer {
		(*buffer)[row] = 0
		if a.IsValid(row) {
			(*buffer)[row] = int32(a.GetValueIndex(row))
		}
	}
	return *buffer
}

// GetValueType returns the value type of a dictionary type, and any other type unchanged.
func GetValueType(dataType arrow.DataType) arrow.DataType {
	if dictionary, isDictionary := dataType.(*arrow.DictionaryType); isDictionary {
		return dictionary.ValueType
	}
	return dataType
}

// UnpackBooleans returns a boolean array's values.
func UnpackBooleans(a *array.Boolean, buffer *[]bool) []bool {
	*buffer = kernel.Resize(*buffer, a.Len()+16)
	offset := a.Data().Offset()
	kernel.UnpackBits(*buffer, a.Data().Buffers()[1].Bytes()[offset/8:(offset+a.Len()+7)/8])
	return (*buffer)[offset%8:][:a.Len()]
}

// VisitNulls visits the rows that are NULL. In a dictionary array an entry may be NULL too.
func VisitNulls(a arrow.Array, visit func(row int)) {
	dictionary, isDictionary := a.(*array.Dictionary)
	if a.DataType().ID() == arrow.NULL || isDictionary && dictionary.Dictionary().NullN() > 0 {
		for row := range a.Len() {
			if IsNull(a, row) || IsNull(dictionary.Dictionary(), dictionary.GetValueIndex(row)) {
				visit(row)
			}
		}
		return
	}
	if a.NullN() == 0 {
		return
	}
	offset := a.Data().Offset()
	for i, validityByte := range a.NullBitmapBytes()[offset/8 : (offset+a.Len()+7)/8] {
		for nulls := ^validityByte; nulls != 0; nulls &= nulls - 1 {
			if row := 8*i + bits.TrailingZeros8(nulls) - offset%8; row >= 0 && row < a.Len() {
				visit(row)
			}
		}
	}
}

// GetStorageType returns the storage type of an extension type, and any other type unchanged.
func GetStorageType(dataType arrow.DataType) arrow.DataType {
	if extension, isExtension := dataType.(arrow.ExtensionType); isExtension {
		return extension.StorageType()
	}
	return dataType
}

// GetBitWidth returns the size of a value, or 0 for variable-width, dictionary and extension types.
func GetBitWidth(dataType arrow.DataType) int {
	fixed, isFixed := dataType.(arrow.FixedWidthDataType)
	if !isFixed || dataType.ID() == arrow.EXTENSION || dataType.ID() == arrow.DICTIONARY {
		return 0
	}
	return fixed.BitWidth()
}

func replaceType(column arrow.Array, dataType arrow.DataType) arrow.Array {
	data := column.Data()
	return array.MakeFromData(array.NewData(dataType, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset()))
}

// IsNested reports whether a type is a list, a map, a struct or a union.
func IsNested(dataType arrow.DataType) bool {
	_, isNested := GetStorageType(dataType).(arrow.NestedType)
	return isNested
}

// CheckIndexes returns an error if a dictionary array has an index that is out of range.
func CheckIndexes(column arrow.Array) error {
	typed, isDictionary := column.(*array.Dictionary)
	if isDictionary && typed.NullN() < typed.Len() && int(kernel.FindMaxCode(GetIndexes(typed, new([]int32)))) >= typed.Dictionary().Len() {
		return errors.New("a dictionary index is out of range")
	}
	return nil
}

var zeroIndexes [4 * BatchLength]int32

// RepeatValue returns a dictionary array in which each row has the first of values.
func RepeatValue(values arrow.Array, rowCount int, validity Validity) arrow.Array {
	if rowCount > len(zeroIndexes) {
		return NewDictionaryArray(values, make([]int32, rowCount), validity)
	}
	return NewDictionaryArray(values, zeroIndexes[:rowCount], validity)
}

var sequence atomic.Pointer[[]int32]

// GetSequence returns the integers from 0 to length-1. They are shared, and must not be modified.
func GetSequence(length int) []int32 {
	if cached := sequence.Load(); cached != nil && len(*cached) >= length {
		return (*cached)[:length]
	}
	integers := make([]int32, 2*length)
	for i := range integers {
		integers[i] = int32(i)
	}
	sequence.Store(&integers)
	return integers[:length]
}
