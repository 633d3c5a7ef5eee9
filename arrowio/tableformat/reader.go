package tableformat

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// dataReader presents a Parquet file as rows of its table.
type dataReader struct {
	scan.Reader
	schema    *arrow.Schema
	mappings  []*mapping
	deletions *roaring64.Bitmap
}

// WrapReader applies the table's schema, partition values and deletions to the file's reader.
func (f *DataFile) WrapReader(stored scan.Reader) (_ scan.Reader, err error) {
	r := &dataReader{Reader: stored, schema: arrow.NewSchema(f.Schema.ListFields(), nil)}
	r.mappings, err = f.mapFields(stored.GetSchema().Fields())
	if err == nil && f.readDeletions != nil {
		r.deletions, err = f.readDeletions()
	}
	return r, err
}

func (r *dataReader) GetSchema() *arrow.Schema { return r.schema }

// pathPlan says how to read one path.
type pathPlan struct {
	// mapping is the innermost part of the path's column that can be read separately.
	*mapping
	// remainder leads from that part to the value.
	remainder scan.Path
	// storedPathIndex is the index among the paths of the file's reader, or -1 if the file is not read.
	storedPathIndex int
}

// planPath follows members under their stored names, so that the other members are not decoded.
func (r *dataReader) planPath(path scan.Path) (plan pathPlan, storedPath scan.Path) {
	m := r.mappings[path.FieldIndex]
	storedPath = path
	storedPath.FieldIndex = m.storedIndex
	storedPath.Steps = nil
	for len(path.Steps) > 0 && m.parts != nil {
		index := m.findMember(path.Steps[0])
		if index < 0 || m.parts[index].isDefault {
			break
		}
		m = m.parts[index]
		storedPath.Steps = append(storedPath.Steps, scan.Step{Member: m.stored.Name})
		path.Steps = path.Steps[1:]
	}
	if m.isIdentity {
		storedPath.Steps = append(storedPath.Steps, path.Steps...)
	} else {
		storedPath.Leaf = m.stored
	}
	return pathPlan{mapping: m, remainder: path, storedPathIndex: -1}, storedPath
}

func (r *dataReader) Split(paths []scan.Path, canMatch scan.Pruner) scan.TaskIterator {
	var plans []pathPlan
	var storedPaths []scan.Path
	for _, path := range paths {
		plan, storedPath := r.planPath(path)
		if plan.constant == nil && plan.err == nil {
			plan.storedPathIndex = len(storedPaths)
			storedPaths = append(storedPaths, storedPath)
		}
		plans = append(plans, plan)
	}
	getNextTask := r.Reader.Split(storedPaths, func(getStatistics func(int) scan.Statistics) bool {
		return canMatch == nil || canMatch(mapStatistics(plans, getStatistics))
	})
	return func(scratch *scan.Scratch) (scan.Task, error) {
		task, err := getNextTask(scratch)
		if task == nil {
			return nil, err
		}
		return func(scratch *scan.Scratch, visit func(*scan.Block) error) error {
			return task(scratch, func(block *scan.Block) error { return visit(r.convertBlock(plans, block)) })
		}, err
	}
}

func mapStatistics(plans []pathPlan, getStatistics func(int) scan.Statistics) func(int) scan.Statistics {
	return func(pathIndex int) scan.Statistics {
		switch plan := &plans[pathIndex]; {
		case plan.constant != nil && scan.IsNull(plan.constant, 0):
			return scan.Statistics{IsAllNull: true}
		case plan.isIdentity && getStatistics != nil:
			return getStatistics(plan.storedPathIndex)
		case plan.children != nil || plan.err != nil:
		case plan.constant != nil:
			bounds, _ := plan.repeatConstant(2) // without bounds, nothing is pruned
			return scan.Statistics{Bounds: bounds, HasNoNulls: true}
		case getStatistics != nil:
			return plan.convertStatistics(getStatistics(plan.storedPathIndex))
		}
		return scan.Statistics{}
	}
}

func (r *dataReader) convertBlock(plans []pathPlan, stored *scan.Block) *scan.Block {
	block := *stored
	block.GetStatistics = mapStatistics(plans, stored.GetStatistics)
	block.Selection = r.selectLiveRows(uint64(stored.Origin.FirstRow-1), stored.Len)
	block.Read = func(pathIndex int, selection *scan.Selection) (arrow.Array, error) {
		return plans[pathIndex].readColumn(stored, selection)
	}
	return &block
}

func (p *pathPlan) readColumn(stored *scan.Block, selection *scan.Selection) (values arrow.Array, err error) {
	switch {
	case p.isIdentity:
		return stored.Read(p.storedPathIndex, selection)
	case p.err != nil:
		err = p.err
	case p.constant != nil && p.children == nil && !scan.IsNull(p.constant, 0):
		return scan.RepeatValue(p.constant, selection.GetRowCount(stored.Len), scan.Validity{}), nil
	case p.constant != nil:
		values, err = p.repeatConstant(stored.Len)
	default:
		if values, err = stored.Read(p.storedPathIndex, nil); err != nil {
			return nil, err
		}
		values, err = p.convert(values)
	}
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", p.remainder.Name, err)
	}
	return p.remainder.ExtractSelected(values, selection, new(scan.Compactor))
}

// selectLiveRows returns nil if none of the rows is deleted.
func (r *dataReader) selectLiveRows(firstRow uint64, rowCount int) (selection *scan.Selection) {
	if r.deletions == nil {
		return nil
	}
	deleted := r.deletions.Iterator()
	for deleted.AdvanceIfNeeded(firstRow); deleted.HasNext() && deleted.PeekNext() < firstRow+uint64(rowCount); {
		if selection == nil {
			selection = &scan.Selection{Bitmap: make([]uint64, kernel.GetWordCount(rowCount)), Count: rowCount}
			kernel.FillBitmap(selection.Bitmap, rowCount)
		}
		row := deleted.Next() - firstRow
		selection.Bitmap[row/64] &^= 1 << (row % 64)
		selection.Count--
	}
	return selection
}
