package sqlsource

// #include "capi.h"
import "C"

import (
	"bytes"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// collector gathers the vectors of a result, which a subquery may deliver in any order, into one array.
type collector struct {
	exporter
	dataType arrow.DataType
	// isCondition makes NULL false.
	isCondition           bool
	rowCount, storedCount int
	// values and validity hold booleans and flat types.
	values, validity []uint64
	// pieces hold other types. positions has each row's index in their concatenation.
	pieces    []arrow.Array
	positions []int32
}

func (c *collector) isInPlace() bool {
	return c.dataType.ID() == arrow.BOOL || getFlatWidth(c.dataType) > 0
}

func (c *collector) reset(rowCount int, buffer *[]uint64) {
	c.rowCount = rowCount
	c.storedCount = 0
	c.pieces = nil
	if !c.isInPlace() {
		c.positions = kernel.Resize(c.positions, rowCount)
		return
	}
	wordCount := kernel.GetWordCount(rowCount)
	*buffer = kernel.Resize(*buffer, wordCount+kernel.GetWordCount(rowCount*scan.GetBitWidth(c.dataType)))
	c.validity = (*buffer)[:wordCount]
	c.values = (*buffer)[wordCount:]
	kernel.FillBitmap(c.validity, rowCount)
	if c.dataType.ID() == arrow.BOOL {
		kernel.FillBitmap(c.values, rowCount)
	}
}

// isConsecutive reports whether each row follows the previous one.
func isConsecutive(rows []int32) bool {
	return bytes.HasPrefix(kernel.ViewAs[byte](scan.GetSequence(int(rows[0]) + len(rows))[rows[0]:]), kernel.ViewAs[byte](rows))
}

func (c *collector) storeVector(rows []int32, vector sqlfuncs.Vector) error {
	defer func() { c.storedCount += len(rows) }()
	if !c.isInPlace() {
		return c.appendPiece(rows, vector)
	}
	bitmap := c.validity
	if c.isCondition {
		bitmap = c.values
	}
	vector.VisitNulls(len(rows), func(index int) { bitmap[rows[index]/64] &^= 1 << (rows[index] % 64) })
	width := getFlatWidth(c.dataType)
	if width == 0 {
		c.storeBooleans(rows, vector.GetValues[byte](len(rows)))
		return nil
	}
	out := kernel.ViewAs[byte](c.values)
	values := vector.GetValues[byte](len(rows) * width)
	if isConsecutive(rows) {
		copy(out[int(rows[0])*width:], values)
		return nil
	}
	for index, row := range rows {
		copy(out[int(row)*width:], values[index*width:][:width])
	}
	return nil
}

// storeBooleans only clears bits, so a condition that COLUMNS repeats must hold for each column.
func (c *collector) storeBooleans(rows []int32, flags []byte) {
	start := 0
	if rows[0]%8 == 0 && isConsecutive(rows) {
		start = len(rows) &^ 7
		packed := kernel.ViewAs[byte](c.values)[rows[0]/8:][:start/8]
		for index := range packed {
			word := binary.LittleEndian.Uint64(flags[8*index:])
			packed[index] &= byte(word & 0x0101010101010101 * 0x0102040810204080 >> 56) // gathers the low bit of each byte
		}
	}
	for index := start; index < len(rows); index++ {
		c.values[rows[index]/64] &^= uint64(^flags[index]&1) << (rows[index] % 64)
	}
}

func (c *collector) appendPiece(rows []int32, vector sqlfuncs.Vector) (err error) {
	logicalType := C.duckdb_vector_get_column_type(C.handle(vector.GetHandle()))
	defer C.duckdb_destroy_logical_type(&logicalType)
	if c.Schema == nil {
		withCString("value", func(name *C.char) { err = c.setSchema([]C.handle{logicalType}, []*C.char{name}) })
	}
	if err != nil {
		return err
	}
	for index, row := range rows {
		c.positions[row] = int32(c.storedCount + index)
	}
	chunk := C.duckdb_create_data_chunk(&logicalType, 1)
	C.duckdb_vector_reference_vector(C.duckdb_data_chunk_get_vector(chunk, 0), C.handle(vector.GetHandle()))
	C.duckdb_data_chunk_set_size(chunk, C.uint64_t(len(rows)))
	return c.visitChunk(chunk, func(record arrow.RecordBatch) error {
		piece, err := scan.CloneAs(record.Column(0), c.dataType)
		c.pieces = append(c.pieces, piece)
		return err
	})
}

func (c *collector) finishArray() (arrow.Array, error) {
	if c.isInPlace() {
		validity := scan.Validity{Bits: kernel.ViewAs[byte](c.validity), NullCount: c.rowCount - kernel.CountBits(c.validity)}
		return array.MakeFromData(scan.NewArrayData(c.dataType, c.rowCount, validity, kernel.ViewAs[byte](c.values))), nil
	}
	values, err := scan.Concatenate(append(c.pieces, scan.NewNulls(c.dataType, 0)))
	if err != nil || c.rowCount == 0 || isConsecutive(c.positions) {
		return values, err
	}
	return new(scan.Taker).Take(values, c.positions)
}
