// Package sparktest schedules the worker's stages in one process, as Spark does on a cluster.
package sparktest

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/pipelines/spark"
)

// Job is a request, as the Python package passes it to the stages.
type Job struct {
	Kind    string              `json:"kind"`
	Options map[string][]string `json:"options,omitempty"`
	Columns map[string]any      `json:"columns"`
	Labels  []string            `json:"labels,omitempty"`
	Ranges  int                 `json:"ranges,omitempty"`
	// SplitPoints is set by [Job.Run].
	SplitPoints map[string][]float64 `json:"split_points,omitempty"`
}

func (j Job) runStage(stage string, schema *arrow.Schema, records ...arrow.RecordBatch) (*bytes.Buffer, error) {
	var in, out bytes.Buffer
	err := json.MarshalEncode(jsontext.NewEncoder(&in), j)
	writer := ipc.NewWriter(&in, ipc.WithSchema(schema))
	for _, record := range records {
		err = cmp.Or(err, writer.Write(record))
	}
	return &out, cmp.Or(err, writer.Close(), spark.Run(stage, &in, &out))
}

// fragment is a row between two stages.
type fragment struct {
	keys       map[string]string
	group      string
	rangeIndex int32
	data       []byte
}

// runShuffledStage sorts fragments by group and range, and visits each output row with its source.
func (j Job) runShuffledStage(stage string, fragments []fragment, visit func(source fragment, record arrow.RecordBatch, row int)) error {
	slices.SortStableFunc(fragments, func(a, b fragment) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.rangeIndex, b.rangeIndex))
	})
	schema := arrow.NewSchema(
		[]arrow.Field{{Type: arrow.BinaryTypes.String}, {Type: arrow.PrimitiveTypes.Int32}, {Type: arrow.BinaryTypes.Binary}}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for _, f := range fragments {
		builder.Field(0).(*array.StringBuilder).Append(f.group)
		builder.Field(1).(*array.Int32Builder).Append(f.rangeIndex)
		builder.Field(2).(*array.BinaryBuilder).Append(f.data)
	}
	out, err := j.runStage(stage, schema, builder.NewRecordBatch())
	if err != nil {
		return err
	}
	return ipcread.ReadStream(out, func(record arrow.RecordBatch) error {
		for row, source := range record.Column(0).(*array.Int64).Values() {
			visit(fragments[source], record, row)
		}
		return nil
	})
}

// formatCells returns a row's values in some columns. NULL is "".
func formatCells(record arrow.RecordBatch, row, start, end int) map[string]string {
	cells := map[string]string{}
	for index := start; index < end; index++ {
		cells[record.ColumnName(index)] = ""
		if record.Column(index).IsValid(row) {
			cells[record.ColumnName(index)] = encode.FormatValue(record.Column(index), row)
		}
	}
	return cells
}

func (j Job) countPartitions(partitions []arrow.RecordBatch) (fragments []fragment, err error) {
	for _, partition := range partitions {
		out, err := j.runStage("count", partition.Schema(), partition)
		if err != nil {
			return nil, err
		}
		err = ipcread.ReadStream(out, func(record arrow.RecordBatch) error {
			keyCount := int(record.NumCols()) - 3
			for row := range int(record.NumRows()) {
				fragments = append(fragments, fragment{
					keys:       formatCells(record, row, 0, keyCount),
					group:      strings.Clone(record.Column(keyCount).ValueStr(row)),
					rangeIndex: record.Column(keyCount + 1).(*array.Int32).Value(row),
					data:       bytes.Clone(record.Column(keyCount + 2).(*array.Binary).Value(row)),
				})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return fragments, nil
}

// Run returns the result's rows, by column name. The first partition is the sample for the split points.
func (j Job) Run(partitions ...arrow.RecordBatch) (rows []map[string]string, err error) {
	out, err := j.runStage("plan", partitions[0].Schema(), partitions[0])
	var plan struct {
		SplitPoints map[string][]float64 `json:"split_points"`
		HasGrid     bool                 `json:"has_grid"`
	}
	if err := cmp.Or(err, json.UnmarshalRead(out, &plan)); err != nil {
		return nil, err
	}
	if !plan.HasGrid {
		j.SplitPoints = plan.SplitPoints
	}
	fragments, err := j.countPartitions(partitions)
	lastStage := "reduce"
	if err == nil && j.Kind != "sweep" {
		var partials []fragment
		err = j.runShuffledStage("reduce", fragments, func(source fragment, record arrow.RecordBatch, row int) {
			partials = append(partials,
				fragment{keys: source.keys, group: source.group, data: bytes.Clone(record.Column(1).(*array.Binary).Value(row))})
		})
		fragments = partials
		lastStage = "finish"
	}
	if err != nil {
		return nil, err
	}
	err = j.runShuffledStage(lastStage, fragments, func(source fragment, record arrow.RecordBatch, row int) {
		cells := formatCells(record, row, 1, int(record.NumCols()))
		maps.Copy(cells, source.keys)
		rows = append(rows, cells)
	})
	return rows, err
}
