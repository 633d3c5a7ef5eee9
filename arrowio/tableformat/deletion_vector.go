package tableformat

import (
	"bytes"
	"encoding/ascii85"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"strings"
	"uuid"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/thresher-sql/thresher/arrowio/storage"
)

// deletionVector locates the deleted rows of a Delta file.
type deletionVector struct {
	vectorID
	SizeInBytes uint32
	Cardinality uint64
}

type vectorID struct {
	// StorageType is i for an inline vector, p for a path, and u for a directory prefix and a UUID.
	StorageType    string
	PathOrInlineDv string
	Offset         int64
}

var errInvalidVector = errors.New("the vector is corrupt")

func (v deletionVector) read(directory string) (*roaring64.Bitmap, error) {
	const magic = "\xd1\xd3\x39\x64"
	content, err := v.readBytes(directory)
	if err == nil {
		rows := roaring64.New()
		serialized, hasMagic := bytes.CutPrefix(content, []byte(magic))
		if _, err := rows.ReadFrom(bytes.NewReader(serialized)); hasMagic && err == nil && rows.GetCardinality() == v.Cardinality {
			return rows, nil
		}
		err = errInvalidVector
	}
	return nil, fmt.Errorf("cannot read the file's deletion vector: %w", err)
}

func (v deletionVector) readBytes(directory string) ([]byte, error) {
	const encodedUUIDLength = 20
	switch v.StorageType {
	case "i":
		return decodeZ85(v.PathOrInlineDv)
	case "p":
		return v.readFromFile(resolveDeltaPath(directory, v.PathOrInlineDv))
	case "u":
		prefixLength := max(0, len(v.PathOrInlineDv)-encodedUUIDLength)
		decoded, _ := decodeZ85(v.PathOrInlineDv[prefixLength:])
		if len(decoded) != len(uuid.UUID{}) {
			return nil, errInvalidVector
		}
		id := uuid.UUID(decoded)
		return v.readFromFile(storage.JoinName(directory, path.Join(v.PathOrInlineDv[:prefixLength], "deletion_vector_"+id.String()+".bin")))
	}
	return nil, fmt.Errorf("the storage type %q is not supported", v.StorageType)
}

// readFromFile reads the vector between its length and its checksum. The file starts with a version byte.
func (v deletionVector) readFromFile(path string) ([]byte, error) {
	file, err := storage.Stat(path)
	if err != nil {
		return nil, err
	}
	handle, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	if int64(v.SizeInBytes) > handle.Size {
		return nil, errInvalidVector
	}
	framed := make([]byte, 4+int(v.SizeInBytes)+4)
	if _, err := handle.ReadAt(framed, max(v.Offset, 1)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	content := framed[4 : len(framed)-4]
	if binary.BigEndian.Uint32(framed[len(framed)-4:]) != crc32.ChecksumIEEE(content) {
		return nil, errInvalidVector
	}
	return content, nil
}

const z85Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 relies on Z85 being Ascii85 with another alphabet.
func decodeZ85(text string) ([]byte, error) {
	translated := strings.Map(func(digit rune) rune { return '!' + rune(strings.IndexRune(z85Alphabet, digit)) }, text)
	return io.ReadAll(ascii85.NewDecoder(strings.NewReader(translated)))
}
