package parquetread

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// remoteSource is a source for which each read is a request.
type remoteSource interface {
	// ReserveMemory waits until a reader may fetch that many bytes.
	ReserveMemory(byteCount int64) (release func())
}

// lastFooterLength predicts the next remote footer's, so that one request usually gets all of it.
var lastFooterLength atomic.Int64

func (r *fileReader) getTailLength() int64 {
	const minLength, maxFileFraction = 4 << 10, 8
	if r.remote == nil {
		return trailerLength
	}
	return max(minLength, min(lastFooterLength.Load()*9/8, r.size/maxFileFraction))
}

// byteRange is a part of a file in memory.
type byteRange struct {
	start, end int64
	content    []byte
}

func (b *byteRange) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < b.start {
		return 0, io.ErrUnexpectedEOF
	}
	return bytes.NewReader(b.content).ReadAt(buffer, offset-b.start)
}

// coalesceChunks gives each chunk a range as its source. Chunks share one where the gap adds little.
func (g *rowGroup) coalesceChunks() (ranges []*byteRange, byteCount int64) {
	const maxGapFraction = 16
	for _, chunk := range slices.SortedFunc(maps.Values(g.chunks), func(a, b *columnChunk) int { return cmp.Compare(a.start, b.start) }) {
		if ranges == nil || chunk.start-ranges[len(ranges)-1].end > (chunk.end-chunk.start)/maxGapFraction {
			ranges = append(ranges, &byteRange{start: chunk.start, end: chunk.start})
		}
		last := ranges[len(ranges)-1]
		byteCount += max(0, chunk.end-last.end)
		last.end = max(last.end, chunk.end)
		chunk.source = last
	}
	return ranges, byteCount
}

// fetchAndRun is the task of an entire remote row group.
func (t *rowGroupTask) fetchAndRun(scratch *scan.Scratch, visit func(*scan.Block) error) error {
	ranges, byteCount := t.coalesceChunks()
	defer t.file.remote.ReserveMemory(byteCount)()
	if scratch.IsStopped() {
		return nil
	}
	var requests errgroup.Group
	for _, part := range ranges {
		part.content = make([]byte, part.end-part.start)
		requests.Go(func() error {
			_, err := t.file.source.ReadAt(part.content, part.start)
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	return t.run(scratch.AcquireBuffers(), visit)
}
