package storage

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/thresher-sql/thresher/internal/spill"
)

// Handle is an open input file.
type Handle struct {
	Reader
	// File is nil for an object.
	File *os.File
	// Size is the size at the time of opening, or 0 for a pipe.
	Size    int64
	modTime time.Time
	isOwned bool
}

// Reader is a file or an [ObjectReader].
type Reader interface {
	io.Reader
	io.ReaderAt
}

// ReadAll returns a small file's contents.
func (f File) ReadAll() ([]byte, error) {
	if !IsObject(f.Path) {
		return os.ReadFile(f.Path)
	}
	content := make([]byte, f.Info.Size())
	if _, err := (&ObjectReader{object: *f.Info.(*Object)}).ReadAt(content, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return content, nil
}

// Open opens a file for reading.
func (f File) Open() (*Handle, error) {
	if f.Path == StandardInput {
		return &Handle{Reader: os.Stdin, File: os.Stdin}, nil
	} else if err := checkScheme(f.Path); err != nil {
		return nil, err
	} else if IsObject(f.Path) {
		return &Handle{Reader: &ObjectReader{object: *f.Info.(*Object)}, Size: f.Info.Size()}, nil
	}
	// os.Open would register the file with the poller, which costs several system calls for each file.
	descriptor, err := unix.Open(f.Path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), f.Path)
	handle := &Handle{Reader: file, File: file, isOwned: true}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		handle.Size = info.Size()
		handle.modTime = info.ModTime()
	}
	return handle, nil
}

// Spool copies a stream to an unlinked temporary file, for formats that need random access.
func Spool(stream io.Reader) (*Handle, error) {
	file, err := spill.CreateUnlinkedFile()
	if err != nil {
		return nil, fmt.Errorf("cannot create a temporary file: %w", err)
	}
	handle := &Handle{Reader: file, File: file, isOwned: true}
	handle.Size, err = io.Copy(file, stream)
	if err != nil {
		handle.Close()
		return nil, fmt.Errorf("cannot copy the input to a temporary file: %w", err)
	}
	return handle, nil
}

// CopyPipe returns a file that can be read several times, for as long as the handle is open.
func (f File) CopyPipe() (File, *Handle, error) {
	pipe, err := f.Open()
	if err != nil {
		return f, nil, err
	}
	defer pipe.Close()
	spool, err := Spool(pipe)
	if err != nil {
		return f, nil, err
	}
	info, err := spool.File.Stat()
	return File{Path: fmt.Sprint("/dev/fd/", spool.File.Fd()), Info: info, pipeName: f.GetDisplayName()}, spool, err
}

// Close closes the file, unless it is standard input.
func (h *Handle) Close() {
	if h.isOwned {
		_ = h.File.Close()
	}
}

// ErrChanged means that a file was modified while it was read.
var ErrChanged error = &StoreError{Message: "the file changed while it was read: run again once it has been written"}

// CheckUnchanged returns ErrChanged if the file was truncated or rewritten since it was opened.
// A log that has only grown is still valid.
func (h *Handle) CheckUnchanged() error {
	if h.modTime.IsZero() {
		return nil
	}
	info, err := h.File.Stat()
	if err == nil && info.Size() <= h.Size && (info.Size() < h.Size || !info.ModTime().Equal(h.modTime)) {
		return ErrChanged
	}
	return err
}

// Map returns a private, writable mapping of the file, and functions that evict its pages and unmap it.
// Eviction discards changes.
func (h *Handle) Map() (data []byte, evict, unmap func(), err error) {
	data, err = unix.Mmap(int(h.File.Fd()), 0, int(h.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	evict = func() { _ = unix.Madvise(data, unix.MADV_DONTNEED) }
	unmap = func() { _ = unix.Munmap(data) }
	return data, evict, unmap, err
}
