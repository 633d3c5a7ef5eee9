package parquetread

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// leafEntries is one leaf column's part of some rows. Each entry is a value, a NULL or an empty list.
type leafEntries struct {
	count int
	// definitions is empty if every entry is a value. repetitions is empty outside lists.
	definitions, repetitions []int32
	// values has no NULLs and is not dictionary-encoded.
	values arrow.Array
}

// entryBuffers collect the entries of rows that span pages.
type entryBuffers struct {
	definitions, repetitions, rowStarts []int32
	values                              []byte
	bitmap                              []uint64
}

// nestedLeafReader reads a leaf column with its levels, across pages.
type nestedLeafReader struct {
	pageDecoder
	nextPage, nextEntry, pageLength int
	// rowStarts are the unread entries of the page that start a row.
	rowStarts []int32
	nextRow   int64
	entries   leafEntries
	pieces    []arrow.Array // copies of values that are not 4 or 8 bytes wide
}

// readRows returns the entries of count rows. Calls must not go backward.
func (r *nestedLeafReader) readRows(row int64, count int) (_ *leafEntries, err error) {
	if row < r.nextRow {
		return &r.entries, nil
	}
	if r.maxRepetition == 0 && r.nextPage == 0 { // a task may start in the middle of the chunk
		page, err := r.findPage(row)
		if err != nil {
			return nil, err
		}
		r.nextPage = page.ordinal
		r.nextRow = page.firstValue
	}
	for err == nil && r.nextRow < row {
		err = r.decodeRows(int(min(row-r.nextRow, maxBlockLength)))
	}
	if err == nil {
		err = r.decodeRows(count)
	}
	return &r.entries, err
}

func (r *nestedLeafReader) decodeRows(count int) error {
	pages, err := r.listPages()
	if err != nil {
		return err
	}
	buffers := &r.buffers.entries
	buffers.values = buffers.values[:0]
	r.entries = leafEntries{definitions: buffers.definitions[:0], repetitions: buffers.repetitions[:0]}
	r.pieces = r.pieces[:0]
	r.nextRow += int64(count)
	for len(r.rowStarts) <= count { // the last row may continue on the next page
		count -= len(r.rowStarts)
		r.rowStarts = nil
		if err := r.appendEntries(r.pageLength); err != nil {
			return err
		}
		if r.nextPage == len(pages) {
			break
		}
		if err := r.loadEntries(&pages[r.nextPage]); err != nil {
			return err
		}
	}
	if count < len(r.rowStarts) {
		r.rowStarts = r.rowStarts[count:]
		err = r.appendEntries(int(r.rowStarts[0]))
	} else if count > 0 {
		return errChunkTooShort
	}
	buffers.definitions = r.entries.definitions
	buffers.repetitions = r.entries.repetitions
	return cmp.Or(err, r.finishValues())
}

func (r *nestedLeafReader) loadEntries(page *page) error {
	const maxPageLength = 1 << 28
	r.nextPage++
	r.nextEntry = 0
	r.pageLength = int(page.valueCount)
	if r.pageLength > maxPageLength {
		feature := fmt.Sprintf("a page of more than %d values", maxPageLength)
		return unsupportedError{feature: feature, remedy: "write the file again with smaller pages"}
	}
	r.rowStarts = scan.GetSequence(r.pageLength)
	if err := r.loadPage(page); err != nil || r.maxRepetition == 0 {
		return err
	}
	r.buffers.repetitions = kernel.Resize(r.buffers.repetitions, r.pageLength)
	if err := r.repetitions.Decode(r.buffers.repetitions); err != nil {
		return err
	}
	r.rowStarts = r.buffers.entries.findListStarts(r.buffers.repetitions, 1)
	return nil
}

// findListStarts returns the entries that start a list of the given depth.
func (b *entryBuffers) findListStarts(repetitions []int32, depth int32) []int32 {
	b.bitmap = kernel.Resize(b.bitmap, kernel.GetWordCount(len(repetitions)))
	b.rowStarts = kernel.Resize(b.rowStarts, len(repetitions)+1)
	kernel.MatchRange(b.bitmap, repetitions, 0, depth-1)
	return b.rowStarts[:kernel.Compress(b.rowStarts, scan.GetSequence(len(repetitions)), b.bitmap)]
}

// appendEntries decodes the page's entries up to end.
func (r *nestedLeafReader) appendEntries(end int) error {
	count := end - r.nextEntry
	if count == 0 {
		return nil
	}
	if r.maxRepetition > 0 {
		r.entries.repetitions = append(r.entries.repetitions, r.buffers.repetitions[r.nextEntry:end]...)
	}
	r.nextEntry = end
	definitions, err := r.decodeDefinitions(count)
	if err != nil {
		return err
	}
	if definitions != nil {
		r.entries.padDefinitions(r.maxDefinition)
		r.entries.definitions = append(r.entries.definitions, definitions...)
	}
	r.entries.count += count
	values, err := r.decodeValues(count - r.buffers.scatter.buildValidity(definitions, r.maxDefinition).NullCount)
	if err != nil {
		return err
	}
	return r.appendValues(values)
}

// padDefinitions writes the levels that were omitted because their entries are values.
func (e *leafEntries) padDefinitions(maxDefinition int32) {
	for len(e.definitions) < e.count {
		e.definitions = append(e.definitions, maxDefinition)
	}
}

func (r *nestedLeafReader) appendValues(values arrow.Array) (err error) {
	buffer := &r.buffers.entries.values
	switch scan.GetBitWidth(r.arrayType) {
	case 32:
		*buffer = appendFixedWidth[int32](*buffer, values)
	case 64:
		*buffer = appendFixedWidth[int64](*buffer, values)
	default:
		values, err = scan.DecodeDictionary(values)
		if err == nil {
			values, err = array.Concatenate([]arrow.Array{values}, memory.DefaultAllocator) // the page's buffer will be reused
		}
		r.pieces = append(r.pieces, values)
	}
	return err
}

func appendFixedWidth[T int32 | int64](buffer []byte, values arrow.Array) []byte {
	dictionary, isDictionary := values.(*array.Dictionary)
	if !isDictionary {
		return append(buffer, kernel.ViewAs[byte](scan.GetValues[T](values))...)
	}
	start := len(buffer)
	size := values.Len() * int(unsafe.Sizeof(T(0)))
	buffer = slices.Grow(buffer, size)[:start+size]
	out := kernel.ViewAs[T](buffer[start:])
	entries := scan.GetValues[T](dictionary.Dictionary())
	for i, index := range scan.GetValues[int32](dictionary.Indices()) {
		out[i] = entries[index]
	}
	return buffer
}

func (r *nestedLeafReader) finishValues() (err error) {
	if len(r.entries.definitions) > 0 {
		r.entries.padDefinitions(r.maxDefinition)
	}
	if bitWidth := scan.GetBitWidth(r.arrayType); bitWidth == 32 || bitWidth == 64 {
		values := r.buffers.entries.values
		r.entries.values = array.MakeFromData(scan.NewArrayData(r.arrayType, 8*len(values)/bitWidth, scan.Validity{}, values))
		return nil
	}
	if len(r.pieces) == 0 {
		return errChunkTooShort
	}
	r.entries.values, err = array.Concatenate(r.pieces, memory.DefaultAllocator)
	return err
}
