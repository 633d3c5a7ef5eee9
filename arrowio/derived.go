package arrowio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/join"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// deriveColumn returns the scope after a definition.
func (p *planner) deriveColumn(visible *scope, index int) (_ *scope, err error) {
	definition := p.definitions[index]
	if alias := definition.FindAlias(visible); alias >= 0 {
		return visible.withColumn(definition.Name, visible.columns[alias]), nil
	}
	c := &column{source: derivedSource, index: index, scope: visible, field: arrow.Field{Name: definition.Name, Nullable: true}}
	c.expression, err = definition.Bind(visible)
	if errors.Is(err, scan.ErrNoColumn) && len(p.Listing.Files) > 1 && p.CanReopen() {
		c.scope, err = p.addMissingColumns(visible)
		if err == nil {
			c.expression, err = definition.Bind(c.scope)
		}
	}
	if err == nil && c.expression.IsWindow() && len(p.Listing.Files) > 1 {
		c.scope, err = p.unionColumns(visible)
		if err == nil {
			c.expression, err = definition.Bind(c.scope)
		}
	}
	if err != nil {
		return nil, err
	}
	c.field.Type = c.expression.GetType()
	if c.expression.IsWindow() {
		if p.windows[index] == nil {
			p.windows[index], err = p.computeWindow(c.expression, index)
		}
		if err != nil {
			return nil, otherFileError{err}
		}
		c.window = p.windows[index]
		c.field.Type = c.window.Columns[0].DataType()
	}
	return visible.withColumn(definition.Name, c), nil
}

// addMissingColumns makes the other files' columns NULL, so that coalesce can unite a column that was renamed.
func (p *planner) addMissingColumns(visible *scope) (*scope, error) {
	fields, err := p.listAllFields()
	for index, field := range fields {
		if scan.IsUntyped(field) {
			fields[index] = arrow.Field{Name: field.Name, Type: arrow.Null}
		}
	}
	return visible.extendWith(missingSource, fields), err
}

// unionColumns returns the scope of a window function, which reads all files.
func (p *planner) unionColumns(visible *scope) (*scope, error) {
	fields, err := p.listAllFields()
	for _, field := range fields {
		if index := visible.findColumn(field.Name); index < 0 || visible.columns[index].source == fileSource {
			visible = visible.withColumn(field.Name, &column{source: missingSource, field: field})
		}
	}
	return visible, err
}

// A window function needs all rows, before the filter. A scan of its own collects its operands, and the
// result is joined to the rows by their ids.

var (
	rowIDColumn = &column{source: rowIDSource, field: arrow.Field{Name: "\x00row id", Type: arrow.PrimitiveTypes.Int64}}
	rowIDKey    = join.Key{Columns: []join.KeyColumn{{Name: "row"}}}
)

func newRowIDPath() scan.Path {
	return scan.NewPath([]arrow.Field{rowIDColumn.field}, 0, scan.TextRole)
}

// getFirstRowID numbers text by task, which is one block, because a line of JSON may have several rows.
func getFirstRowID(fileIndex, taskIndex int, block *scan.Block) int64 {
	const fileShift, taskShift = 43, 25
	if block.Origin.CountsLines {
		return int64(fileIndex)<<fileShift + int64(taskIndex)<<taskShift
	}
	return int64(fileIndex)<<fileShift + block.Origin.FirstRow
}

func listRowIDs(first int64, rowCount int, selection *scan.Selection) arrow.Array {
	ids := make([]int64, rowCount)
	for row := range ids {
		ids[row] = first + int64(row)
	}
	if selection != nil {
		ids = ids[:kernel.Compress(ids, ids, selection.Bitmap)]
	}
	return scan.WrapValues(arrow.PrimitiveTypes.Int64, ids, scan.Validity{})
}

func (p *planner) computeWindow(expression *predicate.Expression, index int) (*join.Table, error) {
	columns, err := p.collectOperands(expression, index)
	if err == nil {
		err = sortByLastColumn(columns)
	}
	if err != nil {
		return nil, err
	}
	ids := columns[len(columns)-1]
	values, err := expression.EvaluateWindow(columns[:len(columns)-1], ids.Len())
	if err != nil {
		return nil, err
	}
	keys, err := new(join.Encoder).Encode(rowIDKey, []arrow.Array{ids})
	if err != nil {
		return nil, err
	}
	return join.NewTable(rowIDKey, keys, values)
}

// sortByLastColumn restores the order of the files, which row_number() OVER () follows.
func sortByLastColumn(columns []arrow.Array) (err error) {
	ids := scan.GetValues[int64](columns[len(columns)-1])
	rows := slices.Clone(scan.GetSequence(len(ids)))
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
	for index := 0; index < len(columns) && err == nil; index++ {
		columns[index], err = new(scan.Taker).Take(columns[index], rows)
	}
	return err
}

// collectOperands returns all rows of an expression's paths, followed by their ids.
func (p *planner) collectOperands(expression *predicate.Expression, index int) (columns []arrow.Array, err error) {
	limit, err := p.getJoinMemoryLimit()
	if err != nil {
		return nil, err
	}
	s := p.newScanner(scan.Spec{Paths: append(expression.ListPaths(), newRowIDPath()), AllowsMissingPaths: true})
	s.definitions = p.definitions[:index]
	s.labels = p.labels
	s.threadCount = 1 // the rows then arrive sorted, unless the join has spilled
	chunks := make([][]arrow.Array, len(s.spec.Paths))
	byteCount := int64(0)
	err = s.run(visitBatches(func() scan.Sink {
		return func(batch *scan.Batch) error {
			for position, column := range batch.Columns {
				chunk, err := scan.CloneAs(column, batch.Schema.Field(position).Type)
				if err != nil {
					return err
				}
				chunks[position] = append(chunks[position], chunk)
				byteCount += int64(chunk.Data().SizeInBytes())
			}
			if byteCount > limit {
				return p.definitions[index].WrapError(fmt.Errorf("the operands of a window function exceed 1/%d of the memory limit: "+
					"raise memory_limit, or compute the column with thresher sql", joinMemoryDivisor))
			}
			return nil
		}
	}))
	for position := 0; position < len(chunks) && err == nil; position++ {
		columns = append(columns, nil)
		columns[position], err = scan.Concatenate(append(chunks[position], scan.NewNulls(s.spec.Paths[position].GetType(), 0)))
		chunks[position] = nil
	}
	return columns, err
}

func (b *computedBlock) lookupWindow(c *column, buffers *derivedBuffers) (arrow.Array, error) {
	ids, err := b.stored.Read(c.rowIDPath, b.stored.Selection)
	if err != nil {
		return nil, err
	}
	keys, err := new(join.Encoder).Encode(rowIDKey, []arrow.Array{ids})
	if err == nil {
		err = c.window.Lookup(keys, rowIDKey, &buffers.probe)
	}
	if err != nil {
		return nil, err
	}
	return buffers.taker.Take(c.window.Columns[0], buffers.probe.Rows)
}
