package spark

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// countsFragment is part of one partition's counts for one score range of a group.
type countsFragment struct {
	Rows         query.CountsBatch
	Below, Above core.Totals
	// OuterUnlabeled has the unlabeled rows below and above the range.
	OuterUnlabeled [2]float64
	Skipped        int64
}

// The maximum entries in a fragment, and the bytes of fragments in one record.
const maxFragmentLength, recordBytes = 256 << 10, 4 << 20

// rangePartitioner splits a partition's counts, which are sorted by group and score, into fragments.
type rangePartitioner struct {
	*job
	result *aggregate.Table
	writer *ipc.Writer

	codes        []int32 // of the current group
	id           string
	splitPoints  []float64
	rangeIndex   int
	rows         query.CountsBatch
	totals       []core.ClassSums // by range
	unlabeled    []float64        // by range
	hasUnlabeled bool             // the group's labeled rows have ended
	skipped      int64

	keys          [][]int32
	builder       *array.RecordBuilder
	bufferedBytes int
}

var fragmentFields = []arrow.Field{
	{
		Name: "thresher_group",
		Type: arrow.BinaryTypes.String,
	},
	{Name: "thresher_range", Type: arrow.PrimitiveTypes.Int32},
	{Name: "thresher_data", Type: arrow.BinaryTypes.Binary},
}

func (j *job) runCountStage() error {
	results, err := j.aggregateInput()
	if err != nil {
		return err
	}
	defer results.Close()
	groups := len(j.layout.By)
	partitioner := &rangePartitioner{
		job:     j,
		result:  results.GetTable(results.Plans[0]),
		keys:    make([][]int32, groups),
		builder: array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fragmentFields, nil)),
	}
	schema := arrow.NewSchema(append(partitioner.result.Schema.Fields()[:groups], fragmentFields...), nil)
	partitioner.writer = ipc.NewWriter(j.out, ipc.WithSchema(schema))
	types := partitioner.result.Keys[groups].Dictionary.ListValues()
	err = partitioner.result.VisitChunks(func(_ int, chunk *query.ResultChunk, _ func() bool) error { // one thread, so in order
		for row := range chunk.Len() {
			same := partitioner.totals != nil
			for key := 0; same && key < groups; key++ {
				same = chunk.Codes[key][row] == partitioner.codes[key]
			}
			if !same {
				partitioner.endGroup()
				partitioner.codes = chunk.GetRowCodes(row)[:groups]
				partitioner.id = partitioner.result.FormatGroupKey(partitioner.codes).Encode()
				partitioner.splitPoints = j.SplitPoints[partitioner.id]
				partitioner.rangeIndex = 0
				partitioner.skipped = 0
				partitioner.hasUnlabeled = false
				partitioner.unlabeled = make([]float64, len(partitioner.splitPoints)+1)
				partitioner.totals = make([]core.ClassSums, len(partitioner.splitPoints)+1)
			}
			partitioner.add(types[chunk.Codes[groups][row]], chunk.Values[0][row],
				core.Totals{Positives: chunk.Values[1][row], Negatives: chunk.Values[2][row]}, chunk.Values[4][row])
			partitioner.skipped += int64(chunk.Values[3][row])
		}
		return partitioner.flush(schema, recordBytes)
	})
	partitioner.endGroup()
	return cmp.Or(err, partitioner.flush(schema, 1), partitioner.writer.Close())
}

func (partitioner *rangePartitioner) add(scoreType string, score float64, rows core.Totals, unlabeledCount float64) {
	if rows == (core.Totals{}) && unlabeledCount == 0 {
		return
	}
	if unlabeledCount > 0 && !partitioner.hasUnlabeled { // their scores start again from the lowest
		partitioner.appendFragment(partitioner.rangeIndex, countsFragment{})
		partitioner.hasUnlabeled = true
		partitioner.rangeIndex = 0
	}
	for len(partitioner.rows.Scores) == maxFragmentLength ||
		partitioner.rangeIndex < len(partitioner.splitPoints) && score >= partitioner.splitPoints[partitioner.rangeIndex] {
		if len(partitioner.rows.Scores) > 0 {
			partitioner.appendFragment(partitioner.rangeIndex, countsFragment{})
		}
		if partitioner.rangeIndex < len(partitioner.splitPoints) && score >= partitioner.splitPoints[partitioner.rangeIndex] {
			partitioner.rangeIndex++
		}
	}
	r := &partitioner.rows
	r.ScoreType = scoreType
	r.Scores = append(r.Scores, score)
	r.Positives = append(r.Positives, rows.Positives)
	r.Negatives = append(r.Negatives, rows.Negatives)
	r.Unlabeled = append(r.Unlabeled, unlabeledCount)
	partitioner.totals[partitioner.rangeIndex].Add(rows)
	partitioner.unlabeled[partitioner.rangeIndex] += unlabeledCount
}

func (partitioner *rangePartitioner) endGroup() {
	fragments := make([]countsFragment, len(partitioner.totals))
	var below, above core.ClassSums
	var unlabeledBelow, unlabeledAbove float64
	for i := range fragments {
		mirror := len(fragments) - 1 - i
		fragments[i].Below = below.GetTotals()
		fragments[mirror].Above = above.GetTotals()
		fragments[i].Skipped = partitioner.skipped
		fragments[i].OuterUnlabeled[0] = unlabeledBelow
		fragments[mirror].OuterUnlabeled[1] = unlabeledAbove
		unlabeledBelow += partitioner.unlabeled[i]
		unlabeledAbove += partitioner.unlabeled[mirror]
		below.Add(partitioner.totals[i].GetTotals())
		above.Add(partitioner.totals[mirror].GetTotals())
	}
	for i, s := range fragments {
		partitioner.appendFragment(i, s)
	}
}

// appendFragment appends a fragment, with the buffered rows if they belong to its range.
func (partitioner *rangePartitioner) appendFragment(rangeIndex int, s countsFragment) {
	if r := partitioner.rows; rangeIndex == partitioner.rangeIndex {
		s.Rows = r
		partitioner.rows = query.CountsBatch{
			Scores:    r.Scores[:0],
			Positives: r.Positives[:0],
			Negatives: r.Negatives[:0],
			Unlabeled: r.Unlabeled[:0],
		}
	}
	for i, code := range partitioner.codes {
		partitioner.keys[i] = append(partitioner.keys[i], code)
	}
	data := encodeGob(s)
	partitioner.builder.Field(0).(*array.StringBuilder).Append(partitioner.id)
	partitioner.builder.Field(1).(*array.Int32Builder).Append(int32(rangeIndex))
	partitioner.builder.Field(2).(*array.BinaryBuilder).Append(data)
	partitioner.bufferedBytes += len(data)
}

func (partitioner *rangePartitioner) flush(schema *arrow.Schema, minBytes int) error {
	if partitioner.bufferedBytes < minBytes {
		return nil
	}
	keys, err := partitioner.result.BuildKeyColumns(context.Background(), partitioner.keys)
	if err != nil {
		return err
	}
	fragments := partitioner.builder.NewRecordBatch()
	partitioner.keys = make([][]int32, len(partitioner.keys))
	partitioner.bufferedBytes = 0
	return partitioner.writer.Write(array.NewRecordBatch(schema, slices.Concat(keys, fragments.Columns()), fragments.NumRows()))
}
