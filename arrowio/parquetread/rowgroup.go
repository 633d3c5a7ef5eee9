package parquetread

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// TaskLength is the number of rows into which a long row group is divided, to share it among goroutines.
var TaskLength int64 = 1 << 20

const maxBlockLength = 2 * scan.BatchLength

// rowGroup is the part of one row group that a scan reads. Tasks share it.
type rowGroup struct {
	file               *fileReader
	index              int
	firstRow, rowCount int64
	columns            []columnPlan
	chunks             map[int]*columnChunk // by column index
}

// columnPlan says how to read one path.
type columnPlan struct {
	// field is the innermost field on the path that is not inside a list.
	field *pqarrow.SchemaField
	// remainder leads from field to the value.
	remainder scan.Path
}

// Split returns tasks for the row groups whose statistics can match.
func (r *fileReader) Split(paths []scan.Path, canMatch scan.Pruner) scan.TaskIterator {
	group := &rowGroup{index: -1}
	var start, taskLength int64
	return func(*scan.Scratch) (_ scan.Task, err error) {
		for start >= group.rowCount {
			if group.index+1 == r.footer.NumRowGroups() {
				return nil, nil
			}
			group, err = r.openRowGroup(group.index+1, group.firstRow+group.rowCount, paths)
			if err != nil {
				return nil, err
			}
			start = 0
			if canMatch != nil && !canMatch(group.getStatistics) {
				start = group.rowCount
				continue
			}
			taskLength, err = group.getTaskLength()
			if err != nil {
				return nil, scan.NewCorruptFileError(err)
			}
		}
		task := &rowGroupTask{rowGroup: group, row: start, end: min(start+taskLength, group.rowCount)}
		start = task.end
		if r.remote != nil {
			return task.fetchAndRun, nil
		}
		return task.run, nil
	}
}

func (r *fileReader) openRowGroup(index int, firstRow int64, paths []scan.Path) (*rowGroup, error) {
	group := &rowGroup{file: r, index: index, firstRow: firstRow, rowCount: r.footer.RowGroups[index].NumRows, chunks: map[int]*columnChunk{}}
	for i := 0; i < len(paths) && group.rowCount > 0; i++ {
		plan := group.planColumn(paths[i])
		group.columns = append(group.columns, plan)
		if err := group.openChunks(plan.field); err != nil {
			return nil, wrapColumnError(paths[i].Name, err)
		}
	}
	if group.rowCount == 0 {
		group.columns = make([]columnPlan, len(paths))
	}
	return group, nil
}

func (g *rowGroup) planColumn(path scan.Path) columnPlan {
	field := &g.file.manifest.Fields[path.FieldIndex]
	for len(path.Steps) > 0 && path.Steps[0].Member != "" {
		isMember := func(child pqarrow.SchemaField) bool { return child.Field.Name == path.Steps[0].Member }
		field = &field.Children[slices.IndexFunc(field.Children, isMember)]
		path.Steps = path.Steps[1:]
	}

	if len(path.Steps) > 0 && scan.IsVector(field.Field.Type) {
		denseCount, isKnown := g.getNullCount(field.Children[scan.VectorSize].ColIndex)
		if isKnown && denseCount == g.rowCount {
			field = &field.Children[scan.VectorValues]
		}
	}
	return columnPlan{field: field, remainder: path}
}

// isLeaf does not rely on ColIndex, which the library leaves at 0 for some groups.
func isLeaf(field *pqarrow.SchemaField) bool { return len(field.Children) == 0 }

func (g *rowGroup) openChunks(field *pqarrow.SchemaField) (err error) {
	if isLeaf(field) && g.chunks[field.ColIndex] == nil {
		g.chunks[field.ColIndex], err = g.openChunk(field)
	}
	for i := 0; i < len(field.Children) && err == nil; i++ {
		err = g.openChunks(&field.Children[i])
	}
	return err
}

// getTaskLength keeps the group whole if it is short or remote, or if a list hides which rows a page has.
func (g *rowGroup) getTaskLength() (int64, error) {
	length := TaskLength
	for _, chunk := range g.chunks {
		if g.rowCount <= 2*TaskLength || g.file.remote != nil || chunk.maxRepetition > 0 {
			return g.rowCount, nil
		}
		pages, err := chunk.listPages()
		if err != nil {
			return 0, err
		}
		for _, page := range pages {
			length = max(length, 4*int64(page.valueCount)) // a page that straddles two tasks is decompressed twice
		}
	}
	return length, nil
}

// rowGroupTask reads a range of a row group's rows. A block ends where a page of a flat column ends.
type rowGroupTask struct {
	*rowGroup
	row, end    int64
	blockLength int
	buffers     *taskBuffers
	flatReaders map[int]*flatReader
	leafReaders map[int]*nestedLeafReader
}

type taskBuffers struct {
	pages      scan.PerColumn[pageBuffers]
	lists      scan.PerColumn[entryBuffers]
	compactors scan.PerColumn[scan.Compactor]
}

func (t *rowGroupTask) run(scratch *scan.Scratch, visit func(*scan.Block) error) error {
	t.buffers = scratch.Get[taskBuffers]()
	t.flatReaders = map[int]*flatReader{}
	t.leafReaders = map[int]*nestedLeafReader{}
	for _, plan := range t.columns {
		if index := plan.field.ColIndex; isLeaf(plan.field) && t.flatReaders[index] == nil {
			t.flatReaders[index] = &flatReader{pageDecoder: t.newPageDecoder(index)}
		}
	}
	block := &scan.Block{Read: t.readColumn, GetStatistics: t.getPageStatistics}
	for ; t.row < t.end; t.row += int64(t.blockLength) {
		t.blockLength = int(min(t.end-t.row, maxBlockLength))
		for _, reader := range t.flatReaders {
			page, err := reader.findPage(t.row)
			if err != nil {
				return scan.NewCorruptFileError(err)
			}
			t.blockLength = min(t.blockLength, int(page.getEnd()-t.row))
		}
		block.Len = t.blockLength
		block.Origin = scan.Origin{FirstRow: t.firstRow + t.row + 1}
		block.ByteCount = int64(float64(t.file.size) * float64(block.Len) / float64(t.file.footer.NumRows))
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

func (t *rowGroupTask) newPageDecoder(columnIndex int) pageDecoder {
	buffers := t.buffers.pages.Get(len(t.flatReaders) + len(t.leafReaders))
	return pageDecoder{columnChunk: t.chunks[columnIndex], buffers: buffers}
}

func (t *rowGroupTask) readColumn(pathIndex int, selection *scan.Selection) (column arrow.Array, err error) {
	plan := &t.columns[pathIndex]
	if isLeaf(plan.field) {
		column, err = t.flatReaders[plan.field.ColIndex].readRows(t.row, t.blockLength)
	} else {
		column, _, err = t.assembleField(plan.field)
	}
	if err != nil {
		return nil, wrapColumnError(plan.remainder.Name, err)
	}
	return plan.remainder.ExtractSelected(column, selection, t.buffers.compactors.Get(pathIndex))
}
