package arrowio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/arrowio/parquetread"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/textread"
	"github.com/thresher-sql/thresher/internal/fileformat"
)

// format is an entry in the table of input formats. It has one of the functions, or a refusal.
type format struct {
	magic      string
	openFile   func(io.ReaderAt, int64) (scan.Reader, error)
	openStream func(io.Reader) (scan.Reader, error)
	// decode unwraps a compression or a text encoding.
	decode  func(io.Reader) (io.ReadCloser, error)
	refusal string
}

// formats are recognized by their first bytes. Anything else is text.
var formats = []format{
	{magic: parquetread.Magic, openFile: parquetread.Open},
	{magic: ipcread.FileMagic, openFile: ipcread.OpenFile},
	{magic: ipcread.StreamMagic, openStream: ipcread.OpenStream},
	{magic: "\x1f\x8b", decode: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }},
	{magic: "\x28\xb5\x2f\xfd", decode: decodeZstandard},
	{magic: "\xef\xbb\xbf", decode: decodeUnicode},
	{magic: "\xff\xfe", decode: decodeUnicode},
	{magic: "\xfe\xff", decode: decodeUnicode},
	{magic: "PARE", refusal: "cannot read an encrypted Parquet file: decrypt it first"},
	{magic: "FEA1", refusal: "cannot read Feather version 1: write it again as Feather version 2 or Parquet"},
	{magic: "PK\x03\x04", refusal: "cannot read a ZIP archive or a workbook: unpack it, or save the sheet as CSV"},
	{magic: "\xd0\xcf\x11\xe0", refusal: "cannot read an Excel workbook: save the sheet as CSV"},
}

func decodeZstandard(source io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(source)
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func decodeUnicode(source io.Reader) (io.ReadCloser, error) {
	return io.NopCloser(transform.NewReader(source, unicode.BOMOverride(transform.Nop))), nil
}

// headSize is the number of bytes from which a format is detected.
const headSize = 16

// detectFormat returns the zero format for text. A header such as PARENT_ID starts like a magic number.
func detectFormat(head []byte) format {
	for _, candidate := range formats {
		rest, hasMagic := bytes.CutPrefix(head, []byte(candidate.magic))
		isText := utf8.ValidString(candidate.magic) && candidate.magic[0] >= 'A' && candidate.decode == nil && isPrintable(head) && len(rest) > 0
		if hasMagic && !isText {
			return candidate
		}
	}
	return format{}
}

func isPrintable(head []byte) bool {
	return !slices.ContainsFunc(head, func(character byte) bool { return character < ' ' && !strings.ContainsRune("\t\r\n", rune(character)) })
}

// openedFile is a reader with the resources under it.
type openedFile struct {
	scan.Reader
	handle   *storage.Handle
	cleanups []func()
}

func (f *openedFile) Close() {
	for _, cleanup := range slices.Backward(f.cleanups) {
		cleanup()
	}
}

// progressReader counts the bytes of a file that is read sequentially.
type progressReader struct {
	source    io.Reader
	doneBytes *atomic.Int64
}

func (r progressReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	r.doneBytes.Add(int64(n))
	return n, err
}

func (f *Files) openFile(file storage.File, options textread.Options, doneBytes *atomic.Int64) (*openedFile, error) {
	handle, err := file.Open()
	if err != nil {
		return nil, err
	}
	opened := &openedFile{handle: handle, cleanups: []func(){handle.Close}}
	if isObject(file) && f.isParquet(file) && handle.Size > 0 { // detection would take a request
		opened.Reader, err = parquetread.Open(handle.Reader, handle.Size)
	} else {
		opened.Reader, err = opened.openReader(file, options, doneBytes)
	}
	if dataFile := f.dataFiles[file.Path]; dataFile != nil && err == nil {
		opened.Reader, err = dataFile.WrapReader(opened.Reader)
	}
	if err != nil {
		opened.Close()
		return nil, err
	}
	opened.cleanups = append(opened.cleanups, opened.Reader.Close)
	return opened, nil
}

func (f *openedFile) openReader(file storage.File, options textread.Options, doneBytes *atomic.Int64) (scan.Reader, error) {
	const maxWrapperCount = 4
	var source io.Reader = progressReader{source: f.handle, doneBytes: doneBytes}
	size := f.handle.Size
	for range maxWrapperCount {
		stream := bufio.NewReaderSize(source, headSize)
		head, err := stream.Peek(headSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, scan.NewCorruptFileError(err)
		}
		detected := detectFormat(head)
		switch {
		case detected.refusal != "":
			return nil, errors.New(detected.refusal)
		case detected.openFile != nil && size > 0 && !isObject(file):
			return detected.openFile(f.handle, size)
		case detected.openFile != nil && size > 0:
			return detected.openFile(f.handle.Reader, size)
		case detected.openFile != nil:
			spool, err := storage.Spool(stream)
			if err != nil {
				return nil, err
			}
			f.cleanups = append(f.cleanups, spool.Close)
			return detected.openFile(spool, spool.Size)
		case detected.openStream != nil:
			return detected.openStream(stream)
		case detected.decode == nil:
			return openText(stream, size, file.Path, options)
		}
		decoder, err := detected.decode(bufio.NewReaderSize(stream, 64<<10))
		if err != nil {
			return nil, scan.NewCorruptFileError(err)
		}
		f.cleanups = append(f.cleanups, func() { _ = decoder.Close() })
		source = decoder
		size = 0
	}
	return nil, fmt.Errorf("the file has more than %d layers of compression: decompress it first", maxWrapperCount-1)
}

func openText(source io.Reader, size int64, path string, options textread.Options) (scan.Reader, error) {
	if fileformat.Detect(path).IsColumnar() {
		return nil, scan.NewCorruptFileError(fmt.Errorf("the first bytes are not those of a %s file", strings.ToLower(filepath.Ext(path))))
	}
	options.IsJSONLines = fileformat.DetectCompressed(path) == fileformat.JSONLines
	return textread.Open(source, size, options)
}
