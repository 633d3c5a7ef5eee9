package core

import (
	"slices"
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// taggedRows are the rows of interleaved groups. A tag is a group's id shifted left by one, and the label.
type taggedRows struct {
	rows Rows // without Labels
	tags []int32
}

// rowLayout says which columns rows have.
type rowLayout struct {
	scoreType                              ScoreType
	hasWeights, weightsAreCounts, hasRival bool
	side                                   Side
}

func (r *Rows) getLayout() rowLayout {
	return rowLayout{
		scoreType:        r.GetScoreType(),
		hasWeights:       r.Weights != nil,
		weightsAreCounts: r.WeightsAreCounts,
		hasRival:         r.Rival != nil,
		side:             r.Side,
	}
}

func resizeColumn[T any](column []T, isPresent bool, length int) []T {
	switch {
	case !isPresent:
		return nil
	case column == nil || cap(column) < length:
		return kernel.Allocate[T](length)
	}
	return column[:length]
}

// resize sets the layout and the length. The contents are kept if the capacity suffices.
func (t *taggedRows) resize(layout rowLayout, length int) {
	t.tags = resizeColumn(t.tags, true, length)
	t.rows = Rows{
		Scores:           resizeColumn(t.rows.Scores, layout.scoreType == Float64, length),
		Scores32:         resizeColumn(t.rows.Scores32, layout.scoreType != Float64, length),
		IsFloat16:        layout.scoreType == Float16,
		Weights:          resizeColumn(t.rows.Weights, layout.hasWeights, length),
		WeightsAreCounts: layout.weightsAreCounts,
		Rival:            resizeColumn(t.rows.Rival, layout.hasRival, length),
		Side:             layout.side,
	}
}

func (t *taggedRows) slice(start, end int) taggedRows {
	return taggedRows{rows: t.rows.Slice(start, end), tags: t.tags[start:end]}
}

// listColumnBytes returns the memory of each column. Absent columns are empty.
func (t *taggedRows) listColumnBytes() [5][]byte {
	return [5][]byte{
		kernel.ViewAs[byte](t.tags), kernel.ViewAs[byte](t.rows.Scores), kernel.ViewAs[byte](t.rows.Scores32),
		kernel.ViewAs[byte](t.rows.Weights), kernel.ViewAs[byte](t.rows.Rival),
	}
}

// listCapacities returns the allocated bytes of each column.
func (t *taggedRows) listCapacities() [5]int {
	return [5]int{4 * cap(t.tags), 8 * cap(t.rows.Scores), 4 * cap(t.rows.Scores32), 8 * cap(t.rows.Weights), 8 * cap(t.rows.Rival)}
}

func (t *taggedRows) getByteSize() (size int) {
	for _, capacity := range t.listCapacities() {
		size += capacity
	}
	return size
}

// copyFrom copies rows of the same layout. It leaves the tags if source has none.
func (t *taggedRows) copyFrom(source *taggedRows) {
	sourceColumns := source.listColumnBytes()
	for i, column := range t.listColumnBytes() {
		copy(column, sourceColumns[i])
	}
}

// rowSorter holds the buffers of a counting sort by some bits of the tags.
type rowSorter struct {
	sorted       taggedRows
	starts, ends []int32
	labels       []bool
	gathered     taggedRows
}

// sort fills sorted and ends. A row's key is tag>>shift&mask, and must be below keyCount. With a shift
// of 0 the key includes the label, so the tags are not sorted.
func (s *rowSorter) sort(source *taggedRows, shift uint, mask int32, keyCount int) {
	starts := kernel.Resize(s.starts, keyCount)
	s.starts = starts
	clear(starts)
	for _, tag := range source.tags {
		starts[tag>>(shift&31)&mask]++
	}
	total := int32(0)
	for key, count := range starts {
		starts[key] = total
		total += count
	}
	s.sorted.resize(source.rows.getLayout(), len(source.tags))
	scatterColumn(s, s.sorted.rows.Scores, source.rows.Scores, source.tags, shift, mask)
	scatterColumn(s, s.sorted.rows.Scores32, source.rows.Scores32, source.tags, shift, mask)
	scatterColumn(s, s.sorted.rows.Weights, source.rows.Weights, source.tags, shift, mask)
	scatterColumn(s, s.sorted.rows.Rival, source.rows.Rival, source.tags, shift, mask)
}

// scatterColumn also scatters the tags, since most rows have only one other column.
func scatterColumn[T any](s *rowSorter, target, source []T, tags []int32, shift uint, mask int32) {
	if source == nil {
		return
	}
	s.ends = append(s.ends[:0], s.starts...)
	ends := s.ends
	source = source[:len(tags)]
	if shift == 0 {
		for i, tag := range tags {
			end := &ends[tag&mask]
			target[*end] = source[i]
			*end++
		}
		return
	}
	targetTags := s.sorted.tags[:len(target)]
	for i, tag := range tags {
		end := &ends[tag>>(shift&31)&mask]
		index := *end
		*end = index + 1
		target[index] = source[i]
		targetTags[index] = tag
	}
}

var trueLabels = slices.Repeat([]bool{true}, 1024)

// groupVisitor receives rows of one group. They are valid during the call.
type groupVisitor func(index int, rows *Rows) error

// visitGroups sorts rows by the lowest indexBits of their group's id, and visits each group's rows.
func (s *rowSorter) visitGroups(source *taggedRows, indexBits uint, visit groupVisitor) error {
	if len(source.tags) == 0 {
		return nil
	}
	s.sort(source, 0, 2<<indexBits-1, 2<<indexBits)
	s.labels = kernel.Resize(s.labels, len(source.tags))
	clear(s.labels)
	all := s.sorted.rows
	all.Labels = s.labels
	var rows Rows
	for index := range 1 << indexBits {
		if start, end := s.starts[2*index], s.ends[2*index+1]; start < end {
			for positives := s.labels[s.starts[2*index+1]:end]; len(positives) > 0; {
				positives = positives[copy(positives, trueLabels):]
			}
			rows = all.Slice(int(start), int(end))
			if err := visit(index, &rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// partition sorts rows in place by their group's id without its lowest indexBits, and returns each partition's end.
func (s *rowSorter) partition(rows *taggedRows, indexBits uint, partitionCount int) []int32 {
	s.sort(rows, indexBits+1, -1, partitionCount)
	if rows.listCapacities() == s.sorted.listCapacities() {
		*rows, s.sorted = s.sorted, *rows
	} else {
		rows.copyFrom(&s.sorted)
	}
	return slices.Clone(s.ends)
}

var rowSorters = sync.Pool{New: func() any { return new(rowSorter) }}
