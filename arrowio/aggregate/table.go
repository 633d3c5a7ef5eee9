package aggregate

import (
	"context"
	"encoding/json"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// Table is a result table with Arrow types.
type Table struct {
	*query.Table
	Schema *arrow.Schema
	keys   []arrow.Array // each key's values, by code
}

// GetTable returns the result of one of the plans.
func (r *Results) GetTable(p *query.Plan) *Table {
	c := r.getCounter(p)
	t := &Table{Table: c.GetTable(p)}
	var fields []arrow.Field
	for i, key := range t.Keys {
		if i < len(c.layout.By) {
			t.keys = append(t.keys, c.keyValues[i])
		} else {
			t.keys = append(t.keys, keyType{dataType: arrow.BinaryTypes.String}.buildValues(key.Dictionary))
		}
		fields = append(fields, arrow.Field{Name: key.Name, Type: t.keys[i].DataType(), Nullable: true})
	}
	fields = append(fields, ListFields(t.Columns)...)
	var metadata arrow.Metadata
	if p.GetKind().IsSavedCounts {
		saved, _ := json.Marshal(c.GetCountsMetadata(p))
		metadata = arrow.NewMetadata([]string{query.CountsMetadataKey}, []string{string(saved)})
	}
	t.Schema = arrow.NewSchema(fields, &metadata)
	return t
}

// FormatGroupKey returns the values of a row's keys as files write them. NULL is nil.
func (t *Table) FormatGroupKey(codes []int32) (texts query.GroupKey) {
	for i, code := range codes {
		texts = append(texts, nil)
		if code != 0 {
			texts[i] = new(encode.FormatValue(t.keys[i], int(code)))
		}
	}
	return texts
}

// Write computes the rows and encodes them, both in parallel. It does not close the encoder.
func (t *Table) Write(ctx context.Context, encoder encode.Encoder) error {
	return t.VisitChunks(func(_ int, chunk *query.ResultChunk, waitForTurn func() bool) error {
		record, err := t.buildRecord(ctx, chunk)
		if err != nil {
			return err
		}
		write, err := encoder.Encode(record)
		if err != nil || !waitForTurn() {
			return err
		}
		return write()
	})
}

// buildRecord takes ownership of the chunk's memory.
func (t *Table) buildRecord(ctx context.Context, chunk *query.ResultChunk) (arrow.RecordBatch, error) {
	keys, err := t.BuildKeyColumns(ctx, chunk.Codes)
	if err != nil {
		return nil, err
	}
	return array.NewRecordBatch(t.Schema, append(keys, WrapNumericColumns(t.Columns, chunk.Values)...), int64(chunk.Len())), context.Cause(ctx)
}

// BuildKeyColumns returns the values of the first keys' codes.
func (t *Table) BuildKeyColumns(ctx context.Context, codes [][]int32) (_ []arrow.Array, err error) {
	columns := make([]arrow.Array, len(codes))
	for i := 0; i < len(codes) && err == nil; i++ {
		columns[i], err = compute.TakeArray(ctx, t.keys[i], scan.WrapValues(arrow.PrimitiveTypes.Int32, codes[i], scan.Validity{}))
	}
	return columns, err
}

func getArrowType(column query.Column) arrow.DataType {
	if column.IsInteger {
		return arrow.PrimitiveTypes.Int64
	}
	return arrow.PrimitiveTypes.Float64
}

// ListFields describes a result's numeric columns.
func ListFields(columns []query.Column) (fields []arrow.Field) {
	for _, column := range columns {
		fields = append(fields, arrow.Field{Name: column.Name, Type: getArrowType(column), Nullable: column.IsNullable})
	}
	return fields
}

// WrapNumericColumns converts a result's numeric columns to arrays, in place.
func WrapNumericColumns(columns []query.Column, all [][]float64) (arrays []arrow.Array) {
	for i, values := range all {
		var valid scan.Validity
		if kernel.FindNaN(values) >= 0 {
			valid = scan.BuildValidity(len(values), func(row int) bool { return !math.IsNaN(values[row]) })
		}
		if integers := kernel.ViewAs[int64](values); columns[i].IsInteger {
			for row, value := range values {
				integers[row] = int64(value)
			}
		}
		arrays = append(arrays, scan.WrapValues(getArrowType(columns[i]), values, valid))
	}
	return arrays
}
