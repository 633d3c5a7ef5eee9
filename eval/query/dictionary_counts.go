package query

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// dictionaryCounts counts rows by group, dictionary index and label. With rounded scores, a few
// thousand counters replace all the rows that share a dictionary.
type dictionaryCounts struct {
	scores Scores // a copy of the dictionary
	counts []int64
}

func (s *Scores) getLength() int { return len(s.Float64) + len(s.Float32) }

// Decode copies the scores at the given indexes into a buffer.
func (s Scores) Decode(buffer *Scores, rows []int32) Scores {
	return Scores{
		Float64:   gatherRows(&buffer.Float64, s.Float64, rows),
		Float32:   gatherRows(&buffer.Float32, s.Float32, rows),
		IsFloat16: s.IsFloat16,
	}
}

// canCountByIndex reports whether counting a batch by dictionary index is both valid and faster than
// decoding it.
func (a *Appender) canCountByIndex(b *Batch, ids []int32) bool {
	s := &b.Scores[0]
	hasMissing := b.Missing != nil || s.Missing != nil || b.getLabels(0).Missing != nil
	if s.Indexes == nil || len(b.Scores) > 1 || b.Weights != nil || b.Rival != nil || hasMissing || a.aggregator.layout.HasCostColumns() {
		return false
	}
	slots := (int(kernel.FindMaxCode(ids)) + 1) * s.getLength()
	known := s.Dictionary == a.dictionaryCounts.scores.Dictionary
	isFaster := slots <= b.Len && 4*s.getLength() <= b.Len || known && 2*slots <= len(a.dictionaryCounts.counts)
	return isFaster && int(kernel.FindMaxCode(s.Indexes)) < s.getLength() &&
		(known || max(kernel.FindNaN(s.Float64), kernel.FindNaN(s.Float32)) < 0)
}

func (a *Appender) countByIndex(s Scores, ids []int32, labels []bool) error {
	pending := &a.dictionaryCounts
	size := int32(s.getLength())
	if s.Dictionary != pending.scores.Dictionary {
		if err := a.flushDictionaryCounts(); err != nil {
			return err
		}
		pending.scores = Scores{
			Float64:    slices.Clone(s.Float64),
			Float32:    slices.Clone(s.Float32),
			IsFloat16:  s.IsFloat16,
			Dictionary: s.Dictionary,
		}
	}
	pending.counts = append(pending.counts, make([]int64, max(0, 2*(int(kernel.FindMaxCode(ids))+1)*int(size)-len(pending.counts)))...)
	counts := pending.counts
	maskBytes := kernel.ViewAs[uint8](labels)[:len(s.Indexes)]
	if ids == nil {
		for row, entry := range s.Indexes {
			counts[2*int(entry)+int(maskBytes[row])]++
		}
	}
	for row, id := range ids {
		counts[2*int(id*size+s.Indexes[row])+int(maskBytes[row])]++
	}
	return nil
}

func (a *Appender) flushDictionaryCounts() error {
	pending := &a.dictionaryCounts
	var ids, entries []int32
	rows := core.Rows{WeightsAreCounts: true, IsFloat16: pending.scores.IsFloat16}
	for slot, count := range pending.counts {
		if count > 0 {
			ids = append(ids, int32(slot/2/pending.scores.getLength()))
			entries = append(entries, int32(slot/2%pending.scores.getLength()))
			rows.Labels = append(rows.Labels, slot%2 == 1)
			rows.Weights = append(rows.Weights, float64(count))
		}
	}
	scores := pending.scores.Decode(new(Scores), entries)
	rows.Scores = scores.Float64
	rows.Scores32 = scores.Float32
	pending.counts = pending.counts[:0]
	return a.writers[0].Add(ids, rows)
}

// gatherRows copies the given rows of an optional column into a buffer.
func gatherRows[T any](buffer *[]T, column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	*buffer = kernel.Resize(*buffer, len(rows))
	out := *buffer
	for i, row := range rows {
		out[i] = column[row]
	}
	return out
}
