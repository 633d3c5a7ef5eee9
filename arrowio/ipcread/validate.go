package ipcread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/spill"
)

// Arrow's reader allocates whatever length the file declares, and Go cannot recover from running out of
// memory, so lengths are validated first. These functions panic on corrupt input, and must run under
// scan.RecoverDecodePanic.

var errOversized = errors.New("a declared length exceeds the available data or memory")

// boundedAllocator rejects a buffer that the machine could not hold.
type boundedAllocator struct{ memory.Allocator }

func checkAllocationSize(size int) int {
	if size > 1<<30 {
		if limit, _ := spill.ParseMemoryLimit(""); int64(size) > limit {
			panic(errOversized)
		}
	}
	return size
}

func (a boundedAllocator) Allocate(size int) []byte {
	return a.Allocator.Allocate(checkAllocationSize(size))
}
func (a boundedAllocator) Reallocate(size int, old []byte) []byte {
	return a.Allocator.Reallocate(checkAllocationSize(size), old)
}

var boundedOptions = []ipc.Option{ipc.WithAllocator(boundedAllocator{Allocator: memory.DefaultAllocator}), ipc.WithBodySizeLimit(0)}

// metadataTable is a table of Arrow's metadata. Its slots are numbered as in the format's .fbs files.
type metadataTable struct {
	flatbuffers.Table
	remainingEntries *int // of entries in all vectors, each of which takes 4 bytes or more
}

func openRootTable(data []byte) metadataTable {
	return metadataTable{Table: flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, remainingEntries: new(len(data))}
}

func (t metadataTable) getSlotOffset(i int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*i)))
}

func (t metadataTable) followOffset(position flatbuffers.UOffsetT) metadataTable {
	t.Pos = t.Indirect(position)
	return t
}

func (t metadataTable) checkVectorLength(slot int) (n int) {
	if t.getSlotOffset(slot) != 0 {
		n = t.VectorLen(t.getSlotOffset(slot))
	}
	*t.remainingEntries -= n
	if n < 0 || *t.remainingEntries < 0 {
		panic(errOversized)
	}
	return n
}

// checkFields validates a schema or a field, which has child fields at slot and custom metadata at
// slot+1.
func (t metadataTable) checkFields(slot int) {
	t.checkVectorLength(slot + 1)
	for i := range t.checkVectorLength(slot) {
		t.followOffset(t.Vector(t.getSlotOffset(slot)) + flatbuffers.UOffsetT(4*i)).checkField()
	}
}

// checkField also declares a 128-bit integer, which Polars writes and the library rejects, as
// fixed-size binary. Both type tables start with a 32-bit width.
func (t metadataTable) checkField() {
	const typeTagSlot, typeSlot, childrenSlot = 2, 3, 5
	const integerTag, fixedSizeBinaryTag = 2, 15
	t.checkFields(childrenSlot)
	if t.getSlotOffset(typeTagSlot) == 0 || t.GetByte(t.Pos+t.getSlotOffset(typeTagSlot)) != integerTag {
		return
	}
	integer := t.followOffset(t.Pos + t.getSlotOffset(typeSlot))
	if widthPosition := integer.Pos + integer.getSlotOffset(0); integer.GetInt32(widthPosition) == 128 {
		t.MutateByte(t.Pos+t.getSlotOffset(typeTagSlot), fixedSizeBinaryTag)
		integer.MutateInt32(widthPosition, 128/8)
	}
}

// validateArray checks the buffer sizes, offsets and indexes that decoding relies on.
func validateArray(column arrow.Array) error {
	repairNullArrays(column)
	if err := array.ValidateFull(column); err != nil {
		return err
	}
	return scan.CheckIndexes(column)
}

// repairNullArrays gives each null-type array, at any depth, the nil validity buffer that the library's
// reader omits and its validation requires.
func repairNullArrays(column arrow.Array) {
	repairNullData(column.Data())
	if extension, isExtension := column.(array.ExtensionArray); isExtension {
		repairNullData(extension.Storage().Data())
	}
}

// repairNullData modifies an array only once, so running tasks can share its dictionary.
func repairNullData(data arrow.ArrayData) {
	if scan.GetStorageType(data.DataType()).ID() == arrow.NULL && len(data.Buffers()) == 0 {
		data.Reset(data.DataType(), data.Len(), []*memory.Buffer{nil}, nil, data.Len(), data.Offset())
	}
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		repairNullData(dictionary)
	}
	for _, child := range data.Children() {
		repairNullData(child)
	}
}

// checkMessage validates a message and returns the length of its body.
func checkMessage(data []byte) int64 {
	const schemaHeader = 1
	message := openRootTable(data)
	message.checkVectorLength(4)
	if message.GetByteSlot(6, 0) == schemaHeader {
		message.followOffset(message.Pos + message.getSlotOffset(2)).checkFields(1)
	}
	return message.GetInt64Slot(10, 0)
}

// checkFooter validates the footer at the end of an Arrow file, and returns the byte order of its data.
func checkFooter(file []byte) (isBigEndian bool) {
	if !bytes.HasSuffix(file, []byte(FileMagic)) {
		return false // the library reports it
	}
	end := len(file) - len(FileMagic) - 4
	footer := openRootTable(file[end-int(binary.LittleEndian.Uint32(file[end:])) : end])
	footer.checkVectorLength(4)
	schema := footer.followOffset(footer.Pos + footer.getSlotOffset(1))
	schema.checkFields(1)
	return schema.getSlotOffset(0) != 0 && schema.GetInt16(schema.Pos+schema.getSlotOffset(0)) != 0
}

// validatingReader forwards an Arrow stream, and validates each message first.
type validatingReader struct {
	source             io.Reader
	metadata           bytes.Buffer
	remainingBodyBytes int64
}

func (r *validatingReader) Read(buffer []byte) (int, error) {
	if r.metadata.Len() == 0 && r.remainingBodyBytes <= 0 {
		length := uint32(1<<32 - 1) // the continuation marker, which old writers omit
		for length == 1<<32-1 {
			if _, err := io.CopyN(&r.metadata, r.source, 4); errors.Is(err, io.EOF) {
				return r.metadata.Read(buffer)
			} else if err != nil {
				return 0, err
			}
			length = binary.LittleEndian.Uint32(r.metadata.Bytes()[r.metadata.Len()-4:])
		}
		if _, err := io.CopyN(&r.metadata, r.source, int64(length)); err != nil {
			return 0, io.ErrUnexpectedEOF
		} else if length > 0 {
			r.remainingBodyBytes = checkMessage(r.metadata.Bytes()[r.metadata.Len()-int(length):])
		}
	}
	if r.metadata.Len() > 0 {
		return r.metadata.Read(buffer)
	}
	n, err := r.source.Read(buffer[:min(int64(len(buffer)), r.remainingBodyBytes)])
	r.remainingBodyBytes -= int64(n)
	return n, err
}
