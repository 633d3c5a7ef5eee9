// Package spill provides the memory limit, and the private temporary file for data that exceeds it.
package spill

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// MinMemoryLimit is the lowest memory limit. Buffers take up to half of it.
const MinMemoryLimit = 64 << 20

// ParseMemoryLimit parses a size such as 4GB or 512MiB. Empty text selects the default: half of the
// memory of the machine or its container.
func ParseMemoryLimit(text string) (int64, error) {
	if text == "" {
		allowed, _ := memlimit.FromSystem()
		if container, err := memlimit.FromCgroup(); err == nil {
			allowed = min(allowed, container)
		}
		return max(int64(allowed/2), MinMemoryLimit), nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < MinMemoryLimit || bytes > 1<<62 {
		return 0, fmt.Errorf("the memory limit is %q, but must be a size of at least 64MiB, such as 4GB", text)
	}
	return int64(bytes), nil
}

// TuneGarbageCollector configures a process whose heap is mostly scores. They contain no pointers, so
// collecting long before the heap doubles is cheap.
func TuneGarbageCollector(limit int64) {
	ReserveHeap(min(limit/16, 128<<20))
	debug.SetGCPercent(20)
	debug.SetMemoryLimit(limit*8/10 + int64(len(ballast)))
}

// ReserveHeap prevents frequent collections of a small heap.
func ReserveHeap(byteCount int64) { ballast = make([]byte, byteCount) }

// ballast is never touched, so it uses no physical memory.
var ballast []byte

// File is an append-only temporary file. It is created in TMPDIR at the first write.
type File struct {
	once sync.Once
	file *os.File
	err  error
	size atomic.Int64
}

// CreateUnlinkedFile creates a private temporary file without a name, so it is deleted however the
// process exits.
func CreateUnlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "thresher-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// Append implements core.SpillFile.
func (f *File) Append(parts ...[]byte) (int64, error) {
	f.once.Do(func() { f.file, f.err = CreateUnlinkedFile() })
	size := int64(0)
	for _, part := range parts {
		size += int64(len(part))
	}
	start := f.size.Add(size) - size
	err := f.err
	for offset := start; err == nil && len(parts) > 0; parts = parts[1:] {
		_, err = f.file.WriteAt(parts[0], offset)
		offset += int64(len(parts[0]))
	}
	if err != nil {
		return 0, fmt.Errorf(
			"the rows exceed the memory limit and cannot be spilled to disk (%w): free disk space, change TMPDIR or raise the memory limit",
			err)
	}
	return start, nil
}

// ReadAt implements core.SpillFile.
func (f *File) ReadAt(buffer []byte, offset int64) (int, error) { return f.file.ReadAt(buffer, offset) }

// Close releases the disk space.
func (f *File) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

// A later call reuses the heap, so it is returned to the system only after a pause.
const idleDelay = 2 * time.Second

var getIdleTimer = sync.OnceValue(func() *time.Timer { return time.AfterFunc(idleDelay, debug.FreeOSMemory) })

// FreeMemoryWhenIdle is for a library in a long-lived process, where nothing else would start a collection.
func FreeMemoryWhenIdle() { getIdleTimer().Reset(idleDelay) }
