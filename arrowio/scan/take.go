package scan

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Taker copies rows of an array by index. Values of a fixed width go to its reusable buffers.
type Taker struct {
	values, validity []uint64
	indexes          []int32
}

// Take returns the given rows as a plain array without an offset, with NULL for a negative row. Every
// kind of string, binary or list becomes the one with 32-bit offsets. The result is valid until the next call.
func (t *Taker) Take(from arrow.Array, rows []int32) (arrow.Array, error) {
	from = normalizeArray(from)
	if from.NullN() == from.Len() && from.DataType().ID() != arrow.DICTIONARY {
		return NewNulls(from.DataType(), len(rows)), nil
	}
	if dictionary, isDictionary := from.(*array.Dictionary); isDictionary {
		entries := make([]int32, len(rows))
		for position, row := range rows {
			entries[position] = -1
			if row >= 0 && from.IsValid(int(row)) {
				entries[position] = int32(dictionary.GetValueIndex(int(row)))
			}
		}
		return t.Take(dictionary.Dictionary(), entries)
	}
	validity := t.takeValidity(from, rows)
	switch typed := from.(type) {
	case *array.Boolean:
		values := BuildValidity(len(rows), func(position int) bool { return typed.Value(max(0, int(rows[position]))) })
		return array.MakeFromData(NewArrayData(from.DataType(), len(rows), validity, values.Bits)), nil
	case interface{ Value(int) string }:
		return takeBytes(arrow.BinaryTypes.String, typed.Value, rows, validity)
	case *array.Struct:
		return takeMembers(typed, rows, validity)
	case array.ListLike:
		return takeLists(typed, rows, validity)
	}
	if width := GetBitWidth(GetStorageType(from.DataType())) / 8; width > 0 {
		t.values = kernel.Resize(t.values, (len(rows)*width+7)/8)
		values := kernel.ViewAs[byte](t.values)
		GatherBytes(values, from, rows)
		return array.MakeFromData(NewArrayData(from.DataType(), len(rows), validity, values)), nil
	} else if binary, isBinary := from.(interface{ ValueString(int) string }); isBinary {
		return takeBytes(arrow.BinaryTypes.Binary, binary.ValueString, rows, validity)
	}
	return nil, fmt.Errorf("the type %s is not supported: write the column with another type", from.DataType())
}

// PrepareForSharing lets goroutines take from one array. The library computes null counts and dictionaries on first use.
func PrepareForSharing(column arrow.Array) {
	column.NullN()
	switch typed := column.(type) {
	case array.ExtensionArray:
		PrepareForSharing(typed.Storage())
	case *array.Dictionary:
		PrepareForSharing(typed.Dictionary())
	case array.ListLike:
		PrepareForSharing(typed.ListValues())
	case *array.Struct:
		for index := range typed.NumField() {
			PrepareForSharing(typed.Field(index))
		}
	}
}

// Decode returns the values of a dictionary array, and any other array unchanged.
func (t *Taker) Decode(column arrow.Array) (arrow.Array, error) {
	dictionary, isDictionary := column.(*array.Dictionary)
	if !isDictionary {
		return column, nil
	} else if column.NullN() == 0 {
		return t.Take(dictionary.Dictionary(), GetIndexes(dictionary, &t.indexes))
	}
	return t.Take(column, GetSequence(column.Len()))
}

// DecodeDictionary is [Taker.Decode] with new buffers.
func DecodeDictionary(column arrow.Array) (arrow.Array, error) { return new(Taker).Decode(column) }

func (t *Taker) takeValidity(from arrow.Array, rows []int32) Validity {
	if from.NullN() > 0 {
		return BuildValidity(len(rows), func(position int) bool { return rows[position] >= 0 && from.IsValid(int(rows[position])) })
	}
	t.validity = kernel.Resize(t.validity, kernel.GetWordCount(len(rows)))
	kernel.MatchRange(t.validity, rows, 0, math.MaxInt32)
	return Validity{Bits: kernel.ViewAs[byte](t.validity), NullCount: len(rows) - kernel.CountBits(t.validity)}
}

// GatherBytes copies the given rows of a fixed-width array. A negative row gets the first value.
func GatherBytes(out []byte, from arrow.Array, rows []int32) {
	switch width := GetBitWidth(GetStorageType(from.DataType())) / 8; width {
	case 1:
		gatherWords(out, GetValues[uint8](from), rows)
	case 2:
		gatherWords(kernel.ViewAs[uint16](out), GetValues[uint16](from), rows)
	case 4:
		gatherWords(kernel.ViewAs[uint32](out), GetValues[uint32](from), rows)
	case 8:
		gatherWords(kernel.ViewAs[uint64](out), GetValues[uint64](from), rows)
	default:
		values := from.Data().Buffers()[1].Bytes()[from.Data().Offset()*width:]
		for position, row := range rows {
			copy(out[position*width:], values[int(max(row, 0))*width:][:width])
		}
	}
}

func gatherWords[T uint8 | uint16 | uint32 | uint64](out, values []T, rows []int32) {
	out = out[:len(rows)]
	for position, row := range rows {
		out[position] = values[row&^(row>>31)] // a branch would be mispredicted after a join
	}
}

func (v Validity) isValid(row int) bool { return v.Bits[row/8]>>(row%8)&1 == 1 }

var errTooLarge = errors.New("a column has more than 2 GiB of text or 2 billion elements in one batch")

func takeBytes(dataType arrow.DataType, getValue func(int) string, rows []int32, validity Validity) (arrow.Array, error) {
	offsets := make([]int32, len(rows)+1)
	var values []byte
	for position, row := range rows {
		if validity.isValid(position) {
			values = append(values, getValue(int(row))...)
		}
		offsets[position+1] = int32(len(values))
	}
	if len(values) > math.MaxInt32 {
		return nil, errTooLarge
	}
	return array.MakeFromData(NewArrayData(dataType, len(rows), validity, kernel.ViewAs[byte](offsets), values)), nil
}

func takeMembers(from *array.Struct, rows []int32, validity Validity) (_ arrow.Array, err error) {
	validRows := make([]int32, len(rows))
	for position, row := range rows {
		validRows[position] = row | int32(kernel.ToInt(validity.isValid(position))-1)
	}
	children := make([]arrow.Array, from.NumField())
	names := make([]string, from.NumField())
	for index := range children {
		names[index] = from.DataType().(*arrow.StructType).Field(index).Name
		children[index], err = new(Taker).Take(from.Field(index), validRows)
		if err != nil {
			return nil, err
		}
	}
	return ReplaceChildren(NewArrayData(from.DataType(), len(rows), validity), names, children), nil
}

func takeLists(from array.ListLike, rows []int32, validity Validity) (arrow.Array, error) {
	offsets := make([]int32, len(rows)+1)
	var elementRows []int32
	for position, row := range rows {
		if validity.isValid(position) {
			start, end := from.ValueOffsets(int(row))
			for element := start; element < end; element++ {
				elementRows = append(elementRows, int32(element))
			}
		}
		offsets[position+1] = int32(len(elementRows))
	}
	if max(len(elementRows), from.ListValues().Len()) > math.MaxInt32 {
		return nil, errTooLarge
	}
	elements, err := new(Taker).Take(from.ListValues(), elementRows)
	if err != nil {
		return nil, err
	}
	dataType := from.DataType()
	if dataType.ID() != arrow.MAP {
		dataType = arrow.ListOf(elements.DataType())
	}
	lists := NewArrayData(dataType, len(rows), validity, kernel.ViewAs[byte](offsets))
	return ReplaceChildren(lists, []string{""}, []arrow.Array{elements}), nil
}
