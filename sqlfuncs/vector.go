package sqlfuncs

// #include "shim.h"
import "C"

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// TypeID is DuckDB's number for a type.
type TypeID int

// The types. The negative number is a list type, which DuckDB describes with two numbers.
const (
	TypeBoolean     TypeID = 1
	typeTinyInt     TypeID = 2
	typeSmallInt    TypeID = 3
	TypeInteger     TypeID = 4
	TypeBigInt      TypeID = 5
	typeUTinyInt    TypeID = 6
	typeUSmallInt   TypeID = 7
	typeUInteger    TypeID = 8
	typeUBigInt     TypeID = 9
	typeFloat       TypeID = 10
	TypeDouble      TypeID = 11
	TypeTimestamp   TypeID = 12
	TypeDate        TypeID = 13
	typeHugeInt     TypeID = 16
	TypeVarchar     TypeID = 17
	typeBlob        TypeID = 18
	typeList        TypeID = 24
	typeStruct      TypeID = 25
	TypeTimestampTZ TypeID = 31
	typeUHugeInt    TypeID = 32
	TypeAny         TypeID = 34
	typeNull        TypeID = 36
	typeVarcharList TypeID = -1
)

// Vector is a flat DuckDB vector, or its rows from an offset on.
type Vector struct {
	handle   C.handle
	data     unsafe.Pointer
	validity *uint64
	id       TypeID
	scale    int
	offset   int
}

func wrapVector(view C.vector_view) Vector {
	return Vector{handle: view.vector, data: view.data, validity: (*uint64)(view.validity), id: TypeID(view._type), scale: int(view.scale)}
}

func openVector(handle C.handle) Vector {
	var view C.vector_view
	C.thresher_view(handle, &view)
	return wrapVector(view)
}

// GetValues returns the first rows, as a type of the same width.
func (v Vector) GetValues[T any](rowCount int) []T {
	return unsafe.Slice((*T)(v.data), v.offset+rowCount)[v.offset:]
}

func (v Vector) getID(row int) uint64 { return v.GetValues[uint64](row + 1)[row] }

func (v Vector) sliceFrom(row int) Vector {
	v.offset += row
	return v
}

func (v Vector) getValidityWord(index int) uint64 {
	return unsafe.Slice(v.validity, index/64+1)[index/64]
}

func (v Vector) isNull(row int) bool {
	row += v.offset
	return v.id == typeNull || v.validity != nil && v.getValidityWord(row)>>(row%64)&1 == 0
}

// VisitNulls visits the NULLs among the first rows.
func (v Vector) VisitNulls(rowCount int, visit func(row int)) {
	for row := 0; row < rowCount && (v.validity != nil || v.id == typeNull); row++ {
		if index := v.offset + row; index%64 == 0 && v.id != typeNull && v.getValidityWord(index) == math.MaxUint64 {
			row += 63
		} else if v.isNull(row) {
			visit(row)
		}
	}
}

func (v Vector) hasNulls(rowCount int) (found bool) {
	v.VisitNulls(rowCount, func(int) { found = true })
	return found
}

// stringEntry is a length, followed by a short string itself or by a prefix and a pointer.
type stringEntry [16]byte

const maxInlineLength = 12

// getText returns a string that is valid only during the call from DuckDB, or "" for NULL.
func (v Vector) getText(row int) string {
	if v.isNull(row) {
		return ""
	}
	entry := &v.GetValues[stringEntry](row + 1)[row]
	if length := binary.LittleEndian.Uint32(entry[:]); length > maxInlineLength {
		return unsafe.String(*(**byte)(unsafe.Pointer(&entry[8])), length)
	}
	return unsafe.String(&entry[4], entry[0])
}

// SetText copies a UTF-8 string into a row.
func (v Vector) SetText(row int, text string) {
	if len(text) > maxInlineLength {
		bytes := (*C.char)(unsafe.Pointer(unsafe.StringData(text)))
		C.api_vector_assign_string_element_len(v.handle, C.uint64_t(v.offset+row), bytes, C.uint64_t(len(text)))
		return
	}
	entry := stringEntry{byte(len(text))}
	copy(entry[4:], text)
	v.GetValues[stringEntry](row + 1)[row] = entry
}

type listEntry struct{ offset, length uint64 }

func (v Vector) getListElements() Vector { return openVector(C.api_list_vector_get_child(v.handle)) }

func getListValues[T any](lists, elements Vector, row int) []T {
	if lists.isNull(row) {
		return nil
	}
	list := lists.GetValues[listEntry](row + 1)[row]
	return elements.sliceFrom(int(list.offset)).GetValues[T](int(list.length))
}

// appendTexts appends the strings of one list.
func (v Vector) appendTexts(texts []string, elements Vector, row int) []string {
	for index := range getListValues[stringEntry](v, elements, row) {
		texts = append(texts, elements.getText(int(v.GetValues[listEntry](row + 1)[row].offset)+index))
	}
	return texts
}

func (v Vector) listMemberNames() (names []string) {
	logicalType := C.api_vector_get_column_type(v.handle)
	defer C.api_destroy_logical_type(&logicalType)
	for index := range C.api_struct_type_child_count(logicalType) {
		names = append(names, takeCString(C.api_struct_type_child_name(logicalType, index)))
	}
	return names
}

func (v Vector) getStructFields() (members []Vector) {
	for index := range v.listMemberNames() {
		members = append(members, openVector(C.api_struct_vector_get_child(v.handle, C.uint64_t(index))).sliceFrom(v.offset))
	}
	return members
}

// GetHandle returns DuckDB's handle of the vector.
func (v Vector) GetHandle() unsafe.Pointer { return unsafe.Pointer(v.handle) }

// GetWritableValidity returns the bitmap of the first rows that are not NULL, without regard to the offset.
func (v Vector) GetWritableValidity(rowCount int) []uint64 {
	C.api_vector_ensure_validity_writable(v.handle)
	return unsafe.Slice((*uint64)(C.api_vector_get_validity(v.handle)), kernel.GetWordCount(rowCount))
}

// SetNull marks a row as NULL.
func (v Vector) SetNull(row int) {
	row += v.offset
	v.GetWritableValidity(row + 1)[row/64] &^= 1 << (row % 64)
}

func (v Vector) setNaNsToNull(rowCount int) {
	values := v.GetValues[float64](rowCount)
	for row := 0; ; row++ {
		distance := kernel.FindNaN(values[row:])
		if distance < 0 {
			return
		}
		row += distance
		v.SetNull(row)
	}
}

func withCString(text string, use func(*C.char)) {
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	use(copied)
}

// takeCString frees a string that DuckDB has allocated.
func takeCString(text *C.char) string {
	defer C.api_free(unsafe.Pointer(text))
	return C.GoString(text)
}
