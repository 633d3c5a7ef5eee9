package textread

import (
	"bytes"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
)

// sampleRowCount is the number of rows from which a column's notation and type are detected.
const sampleRowCount = 256

// cutSample returns a chunk of the first pending rows. An error in them is reported when they are read.
func (r *fileReader) cutSample(maxLineCount int) *chunk {
	end := 0
	for line := range bytes.Lines(r.pending) {
		if maxLineCount == 0 {
			break
		}
		end += len(line)
		maxLineCount--
	}
	sample := &chunk{text: slices.Grow(r.pending, padding)[:end]}
	if located, isError := errors.AsType[*offsetError](r.dialect.cutRows(sample, r.isAtEnd && end == len(r.pending))); isError {
		sample.cutBefore(located.offset)
	}
	return sample
}

// visitSample visits the values of the first rows of one path.
func (r *fileReader) visitSample(paths []scan.Path, index, rowCount int) iter.Seq[string] {
	return func(yield func(string) bool) {
		if r.sample == nil {
			r.sample = r.cutSample(rowCount)
			_ = r.dialect.splitRows(r.sample, paths) // the rows before an error are enough
		}
		column := r.getCells(r.sample, paths, index)
		for _, location := range column.spans[:min(len(column.spans), rowCount)] {
			text, isNull, err := column.decode(column.text[location.Start:location.End])
			if err == nil && !isNull && !yield(text) {
				return
			}
		}
	}
}

// detectDecimalMarks decides each column's decimal mark from its own values. A column that shows none
// follows the rest of the file.
func (r *fileReader) detectDecimalMarks(paths []scan.Path) {
	r.notations = slices.Repeat([]cell.Notation{r.notation}, len(paths))
	csv, isCSV := r.dialect.(*csvDialect)
	if !isCSV || !r.hasCommasInCells(csv) {
		return
	}
	fileHasCommas := sync.OnceValue(func() bool {
		for index := range r.fields {
			if hasCommas, _ := r.detectDecimalMark([]scan.Path{scan.NewPath(r.fields, index, scan.TextRole)}, 0); hasCommas {
				return true
			}
		}
		return false
	})
	for index := range paths {
		hasCommas, hasPoints := r.detectDecimalMark(paths, index)
		r.notations[index].HasDecimalCommas = hasCommas || !hasPoints && len(paths[index].Steps) == 0 && fileHasCommas()
	}
}

func (r *fileReader) hasCommasInCells(d *csvDialect) bool {
	sample := r.cutSample(sampleRowCount)
	hasComma := func(cell span) bool { return bytes.IndexByte(sample.text[cell.Start:cell.End], ',') >= 0 }
	if d.delimiter == ',' {
		return slices.ContainsFunc(sample.csv.quotedCells, hasComma)
	}
	return hasComma(span{End: int32(len(sample.text))})
}

// detectDecimalMark reports which characters are proven to be the decimal mark of a numeric column.
func (r *fileReader) detectDecimalMark(paths []scan.Path, index int) (hasCommas, hasPoints bool) {
	for text := range r.visitSample(paths, index, sampleRowCount) {
		if inferred := r.notation.InferType(text); inferred != cell.NullType && !inferred.IsNumeric() {
			return false, false
		}
		lastComma := strings.LastIndexByte(text, ',')
		lastPoint := strings.LastIndexByte(text, '.')
		hasBoth := lastComma >= 0 && lastPoint >= 0
		hasCommas = hasCommas || r.notation.IsDecimalComma(text) || hasBoth && lastComma > lastPoint
		isDecimalPoint := lastComma < 0 && cell.Notation{}.IsDecimalComma(strings.Replace(text, ".", ",", 1))
		if !hasCommas && (isDecimalPoint || hasBoth && lastPoint > lastComma) {
			return false, true
		}
	}
	return hasCommas, false
}

// failedReader defers an error until the rows are read.
type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// ProfileColumn implements [scan.Profiler].
func (r *fileReader) ProfileColumn(path scan.Path) scan.TextProfile {
	pending, err := r.fill(r.pending, schemaSampleSize)
	if err == nil {
		r.pending = pending
	} else {
		r.source = failedReader{err}
	}
	paths := []scan.Path{path}
	r.detectDecimalMarks(paths)
	r.sample = nil
	profile := r.profileSample(paths, 0, math.MaxInt)
	r.sample = nil
	return profile
}

func (r *fileReader) profileSample(paths []scan.Path, index, rowCount int) scan.TextProfile {
	profile := scan.TextProfile{Notation: r.notations[index]}
	previous := ""
	for text := range r.visitSample(paths, index, rowCount) {
		if text != previous {
			profile.Observe(text)
		}
		previous = text
	}
	return profile
}

// detectNotations also finds the order of day and month, in the columns that are read as times.
func (r *fileReader) detectNotations(paths []scan.Path) {
	r.detectDecimalMarks(paths)
	for index, path := range paths {
		if path.Conversion != nil && path.Conversion.Type.IsTemporal() {
			r.notations[index] = r.profileSample(paths, index, sampleRowCount).Notation
		}
	}
}
