package arrowio

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/cell"
)

// filePlan is an open file.
type filePlan struct {
	*schemaPlan
	reader      *openedFile
	directory   *partitionDirectory
	getNextTask scan.TaskIterator // nil if no row can match
	// readerIndexes is set if a type has widened since the reader got its paths. It has the reader's index of each file path.
	readerIndexes []int
}

// planFile opens a file, unless its partitions cannot match. The first file is always opened, so that
// an unknown column is an error.
func (w *scanWorker) planFile(file *fileScan) (err error) {
	directory := w.getDirectory(file)
	if !directory.canMatch {
		w.doneBytes.Add(file.Info.Size())
		return nil
	}
	reader, err := w.openFile(file.File, w.textOptions, &w.doneBytes)
	if err != nil {
		return err
	}
	plan := &filePlan{reader: reader, directory: directory}
	file.plan = plan
	if w.visitSchema != nil {
		w.visitSchema(file.index, reader.GetSchema(), directory.names)
		return nil
	} else if file.index > 0 { // the first file's plan decides how keys are read
		<-w.started
	}
	plan.schemaPlan, err = w.getFileSchemaPlan(plan, reader.Reader)
	if err != nil {
		return err
	}
	if file.index == 0 && w.spec.EmitsSchema {
		w.AcquireBuffers()
		err = w.buffers.getVisitor()(plan.projection, plan.projection.NewEmptyBlock())
	}
	var pruner scan.Pruner
	if plan.filter != nil {
		pruner = func(getStatistics func(int) scan.Statistics) bool {
			return plan.filter.CanMatch(plan.mapStatistics(getStatistics))
		}
	}
	if file.index > 0 || plan.filter == nil || directory.names == nil || plan.canMatchDirectory(directory, &w.scratch) {
		plan.getNextTask = reader.Split(plan.filePaths, pruner)
	}
	return err
}

func (w *scanWorker) getFileSchemaPlan(file *filePlan, reader scan.Reader) (_ *schemaPlan, err error) {
	schema := file.reader.GetSchema()
	if w.lastSchema != nil && w.lastSchema.appliesTo(schema, file.directory.names) {
		return w.lastSchema, nil
	}
	plan, err := w.getSchemaPlan(schema, file.directory.names, reader)
	if err == nil {
		w.lastSchema = plan
	}
	return plan, err
}

// replanFile binds the file's expressions to the current types. The reader keeps its paths.
func (w *scanWorker) replanFile(original *filePlan) (_ *filePlan, err error) {
	plan := &filePlan{reader: original.reader, directory: original.directory}
	plan.schemaPlan, err = w.getFileSchemaPlan(original, nil)
	if err != nil {
		return nil, err
	}
	for index, path := range plan.filePaths {
		canRead := func(other scan.Path) bool {
			return other.HasSameValues(&path) && (other.Role == path.Role || other.Role == scan.TextRole && path.Conversion != nil)
		}
		if index >= len(original.filePaths) || !canRead(original.filePaths[index]) {
			index = slices.IndexFunc(original.filePaths, canRead)
		}
		if index < 0 {
			return nil, errors.New("column " + path.Name + " changes its type after the first rows: cast it in each expression that uses it")
		}
		plan.readerIndexes = append(plan.readerIndexes, index)
	}
	return plan, nil
}

// storedBlock reads the stored paths of a plan from one of a reader's blocks.
type storedBlock struct {
	*filePlan
	source *scan.Block
	// firstRowID identifies the block's first row in the input.
	firstRowID int64
}

func (b *storedBlock) toBlock() *scan.Block {
	block := *b.source
	block.Read = b.readPath
	block.GetNotation = b.getNotation
	if block.GetStatistics != nil {
		block.GetStatistics = b.mapStatistics(block.GetStatistics)
	}
	return &block
}

func (b *storedBlock) getReaderIndex(path *plannedPath) int {
	if b.readerIndexes == nil {
		return path.sourceIndex
	}
	return b.readerIndexes[path.sourceIndex]
}

func (b *storedBlock) getNotation(pathIndex int) cell.Notation {
	if path := &b.paths[pathIndex]; path.column.source == fileSource && b.source.GetNotation != nil {
		return b.source.GetNotation(b.getReaderIndex(path))
	}
	return b.getPartitionNotation()
}

func (b *storedBlock) readPath(pathIndex int, selection *scan.Selection) (values arrow.Array, err error) {
	path := &b.paths[pathIndex]
	rowCount := selection.GetRowCount(b.source.Len)
	switch path.column.source {
	case missingSource:
		return array.NewNull(rowCount), nil
	case rowIDSource:
		return listRowIDs(b.firstRowID, b.source.Len, selection), nil
	case partitionSource:
		values, err = b.directory.repeatValue(path.partition, path.Role, rowCount)
	default:
		values, err = b.source.Read(b.getReaderIndex(path), selection)
		if err == nil && path.partition >= 0 {
			err = b.directory.checkColumn(path.partition, values, b.zone)
		}
	}
	if err == nil && path.InstantType != nil {
		return scan.ConvertLocalTimes(values, path.InstantType, b.zone)
	}
	cells, areCells := values.(*array.Dictionary)
	if err != nil || path.Conversion == nil || !areCells { // the reader itself parses numbers
		return values, err
	}
	values, err = b.convertCells(pathIndex, cells)
	return values, selection.ExpandRowError(err)
}

func (b *storedBlock) convertCells(pathIndex int, cells *array.Dictionary) (arrow.Array, error) {
	path := &b.paths[pathIndex]
	notation := b.getNotation(pathIndex)
	values, err := path.Conversion.Convert(cells, notation, b.zone)
	if err == nil && !path.Conversion.IsProvisional {
		return values, nil
	}
	b.types.widen(path.Path, cells, notation)
	if b.isStale() {
		return nil, errWidened
	}
	return values, err
}

// deliverBlock passes a reader's block through the stages, and again if a column's type widens.
func (w *scanWorker) deliverBlock(file *fileScan, taskIndex int, block *scan.Block) (err error) {
	doneBytes := w.doneBytes.Add(block.ByteCount)
	if w.progress != nil {
		w.progress(doneBytes, w.totalBytes)
	}
	if w.ctx.Err() != nil || block.Len == 0 {
		return w.ctx.Err()
	}
	block.Origin.File = file.GetDisplayName()
	w.AcquireBuffers()
	canReplan := w.spec.Paths == nil // otherwise the plan that has started this scan is stale too
	for {
		stored := &storedBlock{filePlan: file.plan, source: block, firstRowID: getFirstRowID(file.index, taskIndex, block)}
		if canReplan && stored.isStale() {
			if stored.filePlan, err = w.replanFile(file.plan); err != nil {
				return err
			}
		}
		if err := w.runStages(stored.schemaPlan, stored.toBlock(), w.buffers); !canReplan || !errors.Is(err, errWidened) {
			return err
		}
	}
}
