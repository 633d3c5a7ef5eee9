package arrowio

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/fileformat"
)

// textTypes gives each untyped column one type in all files of an input. The type comes from a sample,
// and widens if a later cell needs that, as from integer to number. It never becomes text, since earlier
// rows would then have compared differently: such a cell is an error.
type textTypes struct {
	mu       sync.Mutex
	profiles map[string]*scan.TextProfile
	// version counts the changes. A plan of an earlier version is stale.
	version atomic.Int64
}

// errWidened means that the rows must be read again with a new plan.
var errWidened = errors.New("a column's type has widened")

func getProfileKey(path scan.Path) string {
	key := strings.ToLower(strings.TrimSpace(path.FieldName))
	for _, step := range path.Steps {
		key += fmt.Sprintf("\x00%s%d", strings.ToLower(step.Member), step.Element)
	}
	return key
}

// getProfile takes the reader of the file being planned, or nil. Only a pipe needs it.
func (in *input) getProfile(path scan.Path, reader scan.Reader) scan.TextProfile {
	t := &in.types
	t.mu.Lock()
	defer t.mu.Unlock()
	key := getProfileKey(path)
	if t.profiles == nil {
		t.profiles = map[string]*scan.TextProfile{}
	}
	if t.profiles[key] == nil {
		t.profiles[key] = in.sampleColumn(path, reader)
	}
	return *t.profiles[key]
}

// The size of a sample. It continues past either limit until it has a value.
const (
	sampleRowCount  = 20_000
	sampleFileCount = 8
)

var errSampleComplete = errors.New("the sample is complete")

func (in *input) sampleColumn(path scan.Path, reader scan.Reader) *scan.TextProfile {
	path.Role = scan.TextRole
	path.Conversion = nil
	profile := in.ProfilePartition(path.FieldName)
	profiler, isText := reader.(scan.Profiler)
	switch {
	case profile != nil:
		return profile
	case !in.CanReopen() && isText:
		return new(profiler.ProfileColumn(path))
	case !in.CanReopen():
		return new(scan.TextProfile)
	case in.isDeclaredText(path):
		return &scan.TextProfile{SampleType: cell.TextType}
	}
	if !scan.IsUntyped(path.Leaf) {
		path.Leaf = scan.NewUntypedField(path.Leaf.Name)
	}
	profile = new(scan.TextProfile)
	s := in.newScanner(scan.Spec{Paths: []scan.Path{path}, AllowsMissingPaths: true})
	s.threadCount = 1
	rowCount := 0
	files := map[string]bool{}
	// An error in a file is reported if the scan itself reads those rows.
	_ = s.run(func() BlockVisitor {
		return func(projection *scan.Projection, block *scan.Block) error {
			if !scan.IsUntyped(projection.Paths[0].Leaf) {
				return nil
			}
			err := observeCells(profile, block)
			rowCount += block.Len
			files[block.Origin.File] = true
			isLarge := rowCount >= sampleRowCount || len(files) >= sampleFileCount
			if profile.SampleType == cell.TextType || isLarge && profile.SampleType != cell.NullType {
				return errSampleComplete
			}
			return err
		}
	})
	return profile
}

// isDeclaredText reports whether a file in a typed format has strings for a path.
func (in *input) isDeclaredText(path scan.Path) bool {
	index := slices.IndexFunc(in.Listing.Files, func(file storage.File) bool { return fileformat.Detect(file.Path).IsColumnar() })
	if index < 0 {
		return false
	}
	file, err := in.openFile(in.Listing.Files[index], in.textOptions, new(atomic.Int64))
	if err != nil { // the scan reports it
		return false
	}
	defer file.Close()
	path, err = path.ResolveIn(file.GetSchema().Fields())
	return err == nil && path.GetType().ID() == arrow.STRING
}

// observeCells adds the cells of a block's only path to a profile.
func observeCells(profile *scan.TextProfile, block *scan.Block) error {
	cells, err := block.Read(0, nil)
	if err != nil {
		return err
	}
	observed := scan.TextProfile{Notation: block.GetNotation(0)}
	observed.ObserveEntries(cells.(*array.Dictionary))
	profile.Merge(observed)
	return nil
}

// widen adds those of a block's cells that keep the column's type compatible.
func (t *textTypes) widen(path scan.Path, cells *array.Dictionary, notation cell.Notation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.profiles[getProfileKey(path)]
	if known == nil {
		return
	}
	widened := *known
	entries := cells.Dictionary().(*array.String)
	for index := range entries.Len() {
		observed := scan.TextProfile{Notation: notation}
		observed.Observe(entries.Value(index))
		if known.SampleType == cell.NullType || widened.SampleType.Widen(observed.SampleType) != cell.TextType {
			widened.Merge(observed)
		}
	}
	if widened.SampleType != known.SampleType || widened.Notation.DateOrder != known.Notation.DateOrder {
		*known = widened
		t.version.Add(1)
	}
}
