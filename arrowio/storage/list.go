// Package storage lists the files that input names stand for, and keeps outputs from replacing them.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// StandardInput is the name of standard input.
const StandardInput = "-"

// File is one input file.
type File struct {
	Path string
	Info fs.FileInfo
	// pipeName is set if Path is that of a copy of a pipe.
	pipeName string
}

// GetDisplayName returns the file's name in messages.
func (f File) GetDisplayName() string {
	if f.Path == StandardInput {
		return "standard input"
	}
	return cmp.Or(f.pipeName, f.Path)
}

// IsRegular reports whether the file can be opened by path and read at any offset.
func (f File) IsRegular() bool { return f.Path != StandardInput && f.Info.Mode().IsRegular() }

// IsUnchanged reports whether a later listing has found the same contents.
func (f File) IsUnchanged(later File) bool {
	if object, isObject := f.Info.(*Object); isObject {
		other, _ := later.Info.(*Object)
		return other != nil && *object == *other
	}
	isSameFile := f.Path == later.Path && os.SameFile(f.Info, later.Info)
	return isSameFile && f.Info.Size() == later.Info.Size() && f.Info.ModTime().Equal(later.Info.ModTime())
}

// Listing is the data files of some input names.
type Listing struct {
	Names []string
	Files []File
	// Tables are not expanded: their files are in their logs.
	Tables []Table
	// patterns are the globs and directories among the names.
	patterns []string
}

// List expands files, globs, directories and "-". A file that is reached by several paths is listed once.
func List(names ...string) (*Listing, error) {
	if len(names) == 0 {
		return nil, errors.New("no input file was given")
	}
	l := newLister()
	l.Names = names
	for _, name := range names {
		if err := l.expand(name); err != nil {
			return nil, err
		}
	}
	return l.Listing, nil
}

// CountSkipped returns how many of another program's files [List] would leave out.
func CountSkipped(paths []string, areMatches bool) (int, error) {
	l := newLister()
	for _, path := range paths {
		if err := l.addPath(path, 0, !areMatches); err != nil {
			return 0, err
		}
	}
	return len(paths) - len(l.Files), nil
}

func newLister() *lister {
	t := newTree()
	return &lister{
		Listing:     new(Listing),
		tree:        t,
		indexesByID: map[fileID][]int{},
		tables:      tableDetector{tree: t, directories: map[string]directoryInfo{}},
	}
}

// ListPaths returns the files' paths.
func (l *Listing) ListPaths() (paths []string) {
	for _, file := range l.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

type lister struct {
	*Listing
	tree        *tree
	indexesByID map[fileID][]int
	tables      tableDetector
	matchCount  int
}

const maxDirectoryDepth = 32

func (l *lister) expand(name string) error {
	if name == StandardInput {
		info, err := os.Stdin.Stat()
		if err == nil {
			l.addUnique(File{Path: name, Info: info})
		}
		return err
	}
	if err := checkScheme(name); err != nil {
		return err
	} else if IsObject(name) {
		name = strings.TrimRight(name, "/")
		if err := l.listObjects(name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	matches := []string{name}
	info, err := l.tree.stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		l.patterns = append(l.patterns, name)
		matches = slices.DeleteFunc(l.tree.listMatches(name), func(match string) bool { return IsHiddenMatch(name, match) })
		slices.Sort(matches)
	case err == nil && info.IsDir():
		l.patterns = append(l.patterns, EscapeGlob(name))
	}
	if len(matches) == 0 && IsObject(name) {
		return fmt.Errorf("input %q %w", name, ErrNotFound)
	} else if len(matches) == 0 {
		directory, _ := os.Getwd()
		return fmt.Errorf("input %q %w (working directory %s)", name, ErrNotFound, directory)
	}
	l.matchCount = 0
	for _, match := range matches {
		if err := l.addPath(match, 0, match == name); err != nil {
			return err
		}
	}
	if l.matchCount == 0 {
		return fmt.Errorf("input %q contains no data files", name)
	}
	return nil
}

// listObjects adds to the tree the object with a name or, if there is none, those that the name may match.
func (l *lister) listObjects(name string) error {
	prefix := name + "/"
	if wildcard := strings.IndexAny(name, `*?[{\`); wildcard >= 0 {
		prefix = name[:wildcard]
	}
	stat := sync.OnceValues(func() (*Object, error) { return Objects.Stat(name) })
	go stat() //nolint:errcheck // it is called again for its result
	if err := l.tables.listMarkers(GetParent(prefix)); err != nil {
		return err
	}
	object, err := stat()
	switch {
	case err == nil && object.ByteCount > 0:
		l.tree.addObjects(object)
		return nil
	case err == nil:
		l.tree.addObjects(object)
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
		return err
	}
	if l.tables.detectFormat(name) == "" {
		if err := l.tree.listPrefix(prefix); err != nil {
			return err
		}
	}
	if _, statErr := l.tree.stat(name); statErr != nil && errors.Is(err, fs.ErrPermission) && prefix == name+"/" {
		return err
	}
	return nil
}

// ErrNotFound means that a name matches nothing.
var ErrNotFound = errors.New("does not exist")

// JoinPattern resolves a name against a directory. Only the name may be a pattern.
func JoinPattern(directory, name string) string {
	if name == StandardInput || filepath.IsAbs(name) || directory == "" || getScheme(name) != "" {
		return name
	}
	if _, err := os.Stat(filepath.Join(directory, name)); err == nil {
		return filepath.Join(directory, name)
	}
	return filepath.Join(EscapeGlob(directory), name)
}

// JoinPath resolves a path against a directory.
func JoinPath(directory, path string) string {
	if getScheme(path) != "" {
		return path
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(directory, path)
}

// GetRelativePath is the inverse of [JoinPath], for a path inside the directory.
func GetRelativePath(directory, path string) string {
	if relative, err := filepath.Rel(cmp.Or(directory, "."), path); err == nil && !IsObject(path) {
		return relative
	}
	return path
}

// IsGlob reports whether a name has wildcards, and is not a file in the directory.
func IsGlob(directory, name string) bool {
	_, err := os.Stat(JoinPath(directory, name))
	return err != nil && EscapeGlob(name) != name
}

// EscapeGlob returns a pattern that matches only path.
func EscapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(path)
}

// isHidden reports whether a name is one that writers use for markers, checksums and uncommitted data.
func isHidden(name string) bool {
	hasHiddenPrefix := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") && name != "." && name != ".."
	return hasHiddenPrefix && !strings.Contains(name, "=") || strings.HasSuffix(name, "$folder$")
}

// IsHiddenMatch reports whether a wildcard matched a hidden name that the pattern does not ask for.
func IsHiddenMatch(pattern, match string) bool {
	for name := range strings.SplitSeq(match, "/") {
		isRequested := func(part string) bool { return isHidden(part) && doublestar.MatchUnvalidated(part, name) }
		if isHidden(name) && !slices.ContainsFunc(strings.Split(pattern, "/"), isRequested) {
			return true
		}
	}
	return false
}

func (l *lister) addPath(path string, depth int, isExplicit bool) error {
	info, err := l.tree.stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return l.addFile(File{Path: path, Info: info}, isExplicit)
	}
	if depth > maxDirectoryDepth {
		return fmt.Errorf("%s: directories are nested more than %d deep: check for a symbolic link to a parent", path, maxDirectoryDepth)
	}
	switch info := l.tables.inspect(path); {
	case info.err != nil:
		return info.err
	case info.table != nil && info.table.Directory != ResolvePath(path):
		return info.table.newPartError(path)
	case info.table != nil:
		l.addTable(*info.table)
		return nil
	}
	names, err := l.tree.listNames(path)
	for _, name := range names {
		if err == nil && !isHidden(name) {
			err = l.addPath(JoinName(path, name), depth+1, false)
		}
	}
	return err
}

func (l *lister) addTable(table Table) {
	l.matchCount++
	if !slices.Contains(l.Tables, table) {
		l.Tables = append(l.Tables, table)
	}
}

func (l *lister) addFile(file File, isExplicit bool) error {
	if file.IsRegular() {
		switch info := l.tables.inspect(GetParent(file.Path)); {
		case isExplicit && isIcebergMetadata(file):
			l.addTable(Table{Format: Iceberg, Directory: GetParent(GetParent(ResolvePath(file.Path))), MetadataFile: ResolvePath(file.Path)})
			return nil
		case info.table != nil:
			return info.table.newPartError(file.Path)
		case info.err != nil || info.committedNames != nil && !isExplicit && !info.committedNames[filepath.Base(file.Path)]:
			return info.err
		}
	}
	l.matchCount++
	l.addUnique(file)
	return nil
}

// addUnique lists a file once, under the path whose partitions describe it.
func (l *lister) addUnique(file File) {
	id := getFileID(file.Info)
	for _, index := range l.indexesByID[id] {
		listed := &l.Files[index]
		partitions := ParsePartitions(file.Path)
		listedPartitions := ParsePartitions(listed.Path)
		areHardLinks := !hasSymlink(file.Path) && !hasSymlink(listed.Path) && !isSamePath(file.Path, listed.Path)
		if areHardLinks && partitions != nil && listedPartitions != nil && !slices.Equal(partitions, listedPartitions) {
			continue // identical contents in two partitions are different rows
		}
		if len(partitions) > len(listedPartitions) || len(partitions) == len(listedPartitions) && hasSymlink(listed.Path) {
			*listed = file
		}
		return
	}
	l.indexesByID[id] = append(l.indexesByID[id], len(l.Files))
	l.Files = append(l.Files, file)
}
