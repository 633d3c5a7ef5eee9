package ipcread

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// readFooter returns the end of a file, from the footer or before it.
func readFooter(source io.ReaderAt, size int64) (tail []byte, err error) {
	const trailerLength = int64(len(FileMagic)) + 4
	readTail := func(length int64) {
		tail = make([]byte, min(length, size))
		_, err = source.ReadAt(tail, size-int64(len(tail)))
	}
	readTail(64 << 10)
	if err == nil && size > int64(len(tail)) && bytes.HasSuffix(tail, []byte(FileMagic)) {
		if length := int64(binary.LittleEndian.Uint32(tail[int64(len(tail))-trailerLength:])) + trailerLength; length > int64(len(tail)) {
			readTail(length)
		}
	}
	return tail, scan.NewCorruptFileError(err)
}

// rangeReader reads the end of a file from memory, where checkFooter may have changed it. It reads the rest
// ahead, since each record would take two requests.
type rangeReader struct {
	source                   io.ReaderAt
	tail, window             []byte
	tailOffset, windowOffset int64
}

func (r *rangeReader) ReadAt(buffer []byte, offset int64) (int, error) {
	const windowSize = 8 << 20
	end := offset + int64(len(buffer))
	switch {
	case offset >= r.tailOffset:
		return bytes.NewReader(r.tail).ReadAt(buffer, offset-r.tailOffset)
	case end > r.tailOffset || len(buffer) > windowSize:
		return r.source.ReadAt(buffer, offset)
	case offset < r.windowOffset || end > r.windowOffset+int64(len(r.window)):
		r.window = kernel.Resize(r.window, int(min(windowSize, r.tailOffset-offset)))
		r.windowOffset = offset
		if _, err := r.source.ReadAt(r.window, offset); err != nil {
			r.window = nil
			return 0, err
		}
	}
	return copy(buffer, r.window[offset-r.windowOffset:]), nil
}
