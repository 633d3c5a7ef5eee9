package arrowio

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/join"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
)

// stageBuffers are one core's buffers for the join and the derived columns.
type stageBuffers struct {
	keyEncoder join.Encoder
	probe      join.Probe
	// derived is by definition, and paths by path.
	derived scan.PerColumn[derivedBuffers]
	paths   scan.PerColumn[pathBuffers]
	bitmap  []uint64
	matches []uint64
}

type derivedBuffers struct {
	state predicate.ExpressionState
	probe join.Probe
	taker scan.Taker
}

type pathBuffers struct {
	taker     scan.Taker
	compactor scan.Compactor
	rows      []int32
}

// runStages takes a block of a plan's stored paths.
func (s *scanner) runStages(plan *schemaPlan, block *scan.Block, c *scanBuffers) (err error) {
	if plan.filter != nil {
		block.Selection, err = plan.filter.SelectPushed(block, &c.scratch)
	}
	switch {
	case err != nil || block.Selection.GetRowCount(block.Len) == 0:
		return err
	case plan.join == nil:
		return s.finishBlock(plan, block, nil, c)
	case plan.join.labels.GetTable() == nil:
		return s.spillRows(plan, block, c)
	}
	return s.finishBlock(plan, block, plan.join.labels.GetTable(), c)
}

// finishBlock runs the stages from the join on. table is nil without labels.
func (s *scanner) finishBlock(plan *schemaPlan, stored *scan.Block, table *join.Table, c *scanBuffers) (err error) {
	block := stored
	computed := &computedBlock{schemaPlan: plan, stored: stored, table: table, buffers: c.scratch.Get[stageBuffers]()}
	if table != nil {
		err = s.lookupKeys(computed)
	}
	if table != nil || plan.hasDerived {
		block = computed.toBlock()
	}
	if table != nil {
		block.Origin.JoinedColumns = plan.join.columnNames
		block.Origin.JoinedFile = s.labels.name
	}
	if err == nil && plan.filter != nil {
		block.Selection, err = plan.filter.SelectRemaining(block, &c.scratch)
	}
	if err == nil && block.Selection.GetRowCount(block.Len) > 0 {
		err = c.getVisitor()(plan.projection, block)
	}
	if err == nil && table != nil {
		s.matches.countRows(computed, block.Selection)
	}
	return err
}

// computedBlock adds the joined and the derived columns to a block. They have a value for each row that
// the stored block selects, so they can be read with any narrower selection.
type computedBlock struct {
	*schemaPlan
	stored  *scan.Block
	block   *scan.Block
	table   *join.Table
	buffers *stageBuffers
	derived map[*column]arrow.Array
}

func (b *computedBlock) toBlock() *scan.Block {
	b.block = new(*b.stored)
	b.block.Read = b.readPath
	b.derived = map[*column]arrow.Array{}
	return b.block
}

func (b *computedBlock) readPath(pathIndex int, selection *scan.Selection) (values arrow.Array, err error) {
	path := &b.paths[pathIndex]
	if !path.column.isComputed() {
		return b.stored.Read(pathIndex, selection)
	}
	buffers := b.buffers.paths.Get(pathIndex)
	if path.column.source == joinedSource {
		return buffers.taker.Take(b.table.Columns[path.sourceIndex], b.selectLabelRows(selection, &buffers.rows))
	}
	values, err = b.evaluateColumn(path.column)
	if err == nil && len(path.Steps) > 0 {
		values, err = buffers.taker.Decode(values)
	}
	if err != nil {
		return nil, err
	}
	values, err = path.ExtractSelected(values, selection.RelativeTo(b.stored.Selection, &b.buffers.bitmap), &buffers.compactor)
	return values, b.stored.Selection.ExpandRowError(err)
}

// evaluateColumn computes a derived column once for each block, so that random() has one value in a row.
func (b *computedBlock) evaluateColumn(c *column) (values arrow.Array, err error) {
	if values := b.derived[c]; values != nil {
		return values, nil
	}
	if buffers := b.buffers.derived.Get(c.index); c.window != nil {
		values, err = b.lookupWindow(c, buffers)
	} else {
		values, err = c.expression.Evaluate(b.block, b.stored.Selection, &buffers.state)
	}
	if err == nil {
		b.derived[c] = values
	}
	return values, err
}
