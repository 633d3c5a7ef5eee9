package spark

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// The stages after the shuffle do not receive a group's key values. Each output row has the index of an
// input row of its group, from which the caller copies them.
var rowField = arrow.Field{Name: "thresher_row", Type: arrow.PrimitiveTypes.Int64}

// visitPartitions reads fragments or partial results that are sorted by group and range. It calls end
// after the last row of each group and range, with that row's index.
func (j *job) visitPartitions(add func(data []byte) error, end func(row int64) error) error {
	group := ""
	rangeIndex := int32(0)
	rows := int64(0)
	err := ipcread.ReadStream(j.in, func(record arrow.RecordBatch) error {
		groups := record.Column(0).(*array.String)
		ranges := record.Column(1).(*array.Int32)
		data := record.Column(2).(*array.Binary)
		for i := range groups.Len() {
			if rows > 0 && (groups.Value(i) != group || ranges.Value(i) != rangeIndex) {
				if err := end(rows - 1); err != nil {
					return err
				}
			}
			group = strings.Clone(groups.Value(i))
			rangeIndex = ranges.Value(i)
			rows++
			if err := add(data.Value(i)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || rows == 0 {
		return err
	}
	return end(rows - 1)
}

func (j *job) runReduceStage() error {
	plan, err := j.Request.Without(query.ByOption.Option).NewPlan(j.Kind)
	memoryLimit, limitErr := j.Request.GetMemoryLimit()
	if err := cmp.Or(err, limitErr); err != nil {
		return err
	}
	budget, spillFile := query.NewBudget(memoryLimit)
	defer spillFile.Close()
	var aggregator *query.Aggregator
	var appender *query.Appender
	var below, above core.ClassSums
	var counts *core.Counts
	rows := j.newResultWriter()
	partials := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{rowField, fragmentFields[2]}, nil))
	err = j.visitPartitions(func(data []byte) (err error) {
		if aggregator == nil {
			if aggregator, err = query.NewAggregator(budget, plan); err != nil {
				return err
			}
			below = core.ClassSums{}
			above = core.ClassSums{}
			counts = plan.NewEmptyCounts()
			appender = aggregator.NewAppender()
		}
		var s countsFragment
		if err := decodeGob(data, &s); err != nil {
			return err
		}
		below.Add(s.Below)
		above.Add(s.Above)
		counts.AddSkipped(s.Skipped)
		counts.AddOuterUnlabeled(s.OuterUnlabeled[0], s.OuterUnlabeled[1])
		return appender.AddCounts(s.Rows)
	}, func(row int64) error {
		if err := aggregator.Finish(); err != nil {
			return err
		}
		groupCounts := query.GroupCounts{Counts: counts, Below: below.GetTotals(), Above: above.GetTotals()}
		moveCounts := func(group *query.GroupCounts) error { return groupCounts.Counts.MoveFrom(group.Counts) }
		if err := aggregator.Groups.Visit(1, moveCounts); err != nil {
			return err
		}

		defer groupCounts.Counts.Reset()
		aggregator = nil
		if plan.GetKind().IsStreamed() {
			return rows.add(groupCounts, row)
		}
		partial, err := plan.ComputePartialResult(&groupCounts)
		partials.Field(0).(*array.Int64Builder).Append(row)
		partials.Field(1).(*array.BinaryBuilder).Append(encodeGob(partial))
		return err
	})
	if err != nil || plan.GetKind().IsStreamed() {
		return cmp.Or(err, rows.close())
	}
	writer := ipc.NewWriter(j.out, ipc.WithSchema(partials.Schema()))
	return cmp.Or(writer.Write(partials.NewRecordBatch()), writer.Close())
}

func (j *job) runFinishStage() error {
	var partials []query.PartialResult
	rows := j.newResultWriter()
	err := j.visitPartitions(func(data []byte) error {
		partials = append(partials, query.PartialResult{})
		return decodeGob(data, &partials[len(partials)-1])
	}, func(row int64) error {
		defer func() { partials = nil }()
		return rows.add(j.plan.CombinePartialResults(partials), row)
	})
	return cmp.Or(err, rows.close())
}

// resultWriter buffers result rows into records.
type resultWriter struct {
	plan       *query.Plan
	columns    []query.Column
	schema     *arrow.Schema
	writer     *ipc.Writer
	sourceRows *array.Int64Builder
	values     [][]float64
}

func (j *job) newResultWriter() *resultWriter {
	r := &resultWriter{
		plan:       j.plan,
		columns:    j.plan.ListColumns(j.layout.Weight != ""),
		sourceRows: array.NewInt64Builder(memory.DefaultAllocator),
	}
	r.schema = arrow.NewSchema(append([]arrow.Field{rowField}, aggregate.ListFields(r.columns)...), nil)
	r.values = make([][]float64, len(r.columns))
	r.writer = ipc.NewWriter(j.out, ipc.WithSchema(r.schema))
	return r
}

func (r *resultWriter) add(groupCounts query.GroupCounts, source int64) error {
	return r.plan.NewTable(query.NewGroupList(groupCounts), r.plan.GetLayout().Weight != "").
		VisitChunks(func(_ int, chunk *query.ResultChunk, _ func() bool) error {
			r.sourceRows.AppendValues(slices.Repeat([]int64{source}, chunk.Len()), nil)
			for i, values := range chunk.Values {
				r.values[i] = append(r.values[i], values...)
			}
			if r.sourceRows.Len() < 16<<10 {
				return nil
			}
			return r.flush()
		})
}

func (r *resultWriter) flush() error {
	columns := append([]arrow.Array{r.sourceRows.NewArray()}, aggregate.WrapNumericColumns(r.columns, r.values)...)
	for i := range r.values {
		r.values[i] = r.values[i][:0]
	}
	return r.writer.Write(array.NewRecordBatch(r.schema, columns, int64(columns[0].Len())))
}

func (r *resultWriter) close() error { return cmp.Or(r.flush(), r.writer.Close()) }
