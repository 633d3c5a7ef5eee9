package aggregate

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/textmap"
)

// codeConverter converts a column of any scalar type to the codes of a query dictionary. It caches
// codes, and looks up only values that occur in rows.
type codeConverter struct {
	dictionary   *query.Dictionary
	out, indexes []int32
	validity     []bool
	hasNull      bool // code 0 has been returned

	dataType          arrow.DataType // of the cached values
	smallIntegerCodes []int32        // by the value's bits; 0 where unknown
	largeIntegerCodes map[uint64]int32
	recentCodes       *[256]recentCode
	textCodes         textmap.Map
	arrowDictionary   arrow.ArrayData // the last Arrow dictionary
	codeByIndex       []int32         // 0 where unknown
}

const smallIntegerLimit = 1 << 20

func (c *codeConverter) convert(column arrow.Array) (_ []int32, err error) {
	if dataType := scan.GetValueType(column.DataType()); c.dataType == nil || !arrow.TypeEqual(dataType, c.dataType) {
		if scan.IsNested(dataType) {
			return nil, fmt.Errorf("cannot read the nested type %s as a scalar: select a field or an element", dataType)
		}
		c.dataType = dataType
		c.smallIntegerCodes = nil
		c.largeIntegerCodes = map[uint64]int32{}
		c.recentCodes = new([256]recentCode)
		c.textCodes = textmap.Map{}
	}
	c.out = kernel.Resize(c.out, column.Len())
	switch a := column.(type) {
	case *array.Dictionary:
		return c.out, c.convertDictionary(a)
	case *array.Int8, *array.Uint8:
		return c.out, convertNumbers(c, a, arrow.GetValues[uint8](a.Data(), 1))
	case *array.Int16, *array.Uint16:
		return c.out, convertNumbers(c, a, arrow.GetValues[uint16](a.Data(), 1))
	case *array.Int32, *array.Uint32, *array.Float32, *array.Date32:
		return c.out, convertNumbers(c, a, arrow.GetValues[uint32](a.Data(), 1))
	case *array.Int64, *array.Uint64, *array.Float64, *array.Timestamp:
		return c.out, convertNumbers(c, a, arrow.GetValues[uint64](a.Data(), 1))
	}
	for row := range c.out {
		c.out[row], err = c.getCode(column, row)
		if err != nil {
			return nil, &query.RowError{Row: row, Err: err}
		}
	}
	return c.out, nil
}

// recentCode is an entry of a direct-mapped cache, for values such as 1.0 and -1 whose bits are not small.
type recentCode struct {
	bits uint64
	code int32
}

func hashBits(bits uint64) uint8 { return uint8(bits * 0x9e3779b97f4a7c15 >> 56) }

// convertNumbers takes the bits of fixed-width values.
func convertNumbers[T uint8 | uint16 | uint32 | uint64](c *codeConverter, a arrow.Array, values []T) (err error) {
	out := c.out[:len(values)]
	for row := 0; row < len(values); row++ {
		row += mapCachedCodes(out[row:], values[row:], c.smallIntegerCodes, c.recentCodes)
		if row == len(values) || a.IsNull(row) {
			continue
		}
		out[row], err = c.getCode(a, row)
		if err != nil {
			return &query.RowError{Row: row, Err: err}
		}
		c.recentCodes[hashBits(uint64(values[row]))] = recentCode{bits: uint64(values[row]), code: out[row]}
	}
	c.clearNulls(a)
	return nil
}

// mapCachedCodes stops at the first value that is not cached and returns its row, so that the loop has no call.
func mapCachedCodes[T uint8 | uint16 | uint32 | uint64](out []int32, values []T, small []int32, recent *[256]recentCode) int {
	out = out[:len(values)]
	for row, value := range values {
		code := int32(0)
		if bits := uint64(value); len(small) > 2 && bits < uint64(len(small)) {
			code = small[bits]
		} else if entry := &recent[hashBits(bits)]; entry.bits == bits {
			code = entry.code
		}
		if code == 0 {
			return row
		}
		out[row] = code
	}
	return len(values)
}

func (c *codeConverter) clearNulls(a arrow.Array) {
	c.hasNull = c.hasNull || a.NullN() > 0
	const sparseFraction = 16
	if a.NullN() <= a.Len()/sparseFraction {
		scan.VisitNulls(a, func(row int) { c.out[row] = 0 })
		return
	}
	offset := a.Data().Offset()
	c.validity = kernel.Resize(c.validity, a.Len()+16)
	kernel.UnpackBits(c.validity, a.NullBitmapBytes()[offset/8:(offset+a.Len()+7)/8])
	out := c.out
	for row, isValid := range kernel.ViewAs[byte](c.validity)[offset%8:][:len(out)] {
		out[row] &= -int32(isValid)
	}
}

func (c *codeConverter) convertDictionary(a *array.Dictionary) (err error) {
	if a.NullN() == a.Len() {
		clear(c.out)
		c.hasNull = true
		return nil
	}
	entries := a.Dictionary()
	if c.arrowDictionary != a.Data().Dictionary() {
		c.arrowDictionary = a.Data().Dictionary()
		c.codeByIndex = kernel.Resize(c.codeByIndex, entries.Len())
		clear(c.codeByIndex)
		if numbers, small := entries.(*array.Int32); small && numbers.NullN() == 0 {
			copyCachedCodes(c.codeByIndex, numbers.Values(), c.smallIntegerCodes)
		} else if numbers, small := entries.(*array.Int64); small && numbers.NullN() == 0 {
			copyCachedCodes(c.codeByIndex, numbers.Values(), c.smallIntegerCodes)
		}
	}
	indexes := scan.GetIndexes(a, &c.indexes)
	out := c.out[:len(indexes)]
	byEntry := c.codeByIndex
	if len(byEntry) < len(indexes) && !slices.Contains(byEntry, 0) {
		kernel.MapCodes(out, indexes, byEntry)
		indexes = nil
	}
	for row := 0; row < len(indexes); row++ {
		row += mapKnownCodes(out[row:], indexes[row:], byEntry)
		if row < len(indexes) && a.IsValid(row) {
			out[row], err = c.getCode(entries, int(indexes[row]))
			if err != nil {
				return &query.RowError{Row: row, Err: err}
			}
			byEntry[indexes[row]] = out[row]
		}
	}
	c.clearNulls(a)
	return nil
}

// mapKnownCodes stops at the first unknown entry and returns its row, so that the loop has no call.
func mapKnownCodes(out, indexes, byEntry []int32) int {
	out = out[:len(indexes)]
	for row, index := range indexes {
		code := byEntry[index]
		if code == 0 {
			return row
		}
		out[row] = code
	}
	return len(indexes)
}

// copyCachedCodes initializes the codes of a new Arrow dictionary from the cache.
func copyCachedCodes[T int32 | int64](codes []int32, entries []T, small []int32) {
	for i, entry := range entries {
		if uint64(entry) < uint64(len(small)) {
			codes[i] = small[entry]
		}
	}
}

func (c *codeConverter) getCode(a arrow.Array, row int) (code int32, err error) {
	if scan.IsNull(a, row) {
		c.hasNull = true
		return 0, nil
	}
	fixed, isFixed := c.dataType.(arrow.FixedWidthDataType)
	if !isFixed || fixed.BitWidth() < 8 || fixed.BitWidth() > 64 || c.dataType.ID() == arrow.EXTENSION {
		text := scan.FormatKey(a, row)
		code, known := c.textCodes.Get(text)
		if !known {
			if !utf8.ValidString(text) {
				return 0, fmt.Errorf("%q is not UTF-8 text: save the file as UTF-8", text)
			}
			code, err = c.dictionary.GetCode(text)
			if err == nil {
				c.textCodes.Insert(text, code)
				c.hasNull = c.hasNull || code == 0
			}
		}
		return code, err
	}
	var bits [1]uint64
	copy(kernel.ViewAs[byte](bits[:]), scan.GetValueBytes(a, row))
	if bits[0] >= smallIntegerLimit {
		code = c.largeIntegerCodes[bits[0]]
		if code == 0 {
			code, err = c.dictionary.GetCode(scan.FormatKey(a, row))
			c.largeIntegerCodes[bits[0]] = code
			c.hasNull = c.hasNull || code == 0
		}
		return code, err
	}
	if missing := int(bits[0]) + 1 - len(c.smallIntegerCodes); missing > 0 {
		c.smallIntegerCodes = append(c.smallIntegerCodes, make([]int32, missing)...)
	}
	if c.smallIntegerCodes[bits[0]] == 0 {
		c.smallIntegerCodes[bits[0]], err = c.dictionary.GetCode(scan.FormatKey(a, row))
		c.hasNull = c.hasNull || c.smallIntegerCodes[bits[0]] == 0
	}
	return c.smallIntegerCodes[bits[0]], err
}
