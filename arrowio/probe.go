package arrowio

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/thresher-sql/thresher/arrowio/join"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// joinProgress is the input's side of a scan's join.
type joinProgress struct {
	// rowCount and matchCount are of the rows that satisfy the filter.
	rowCount, matchCount atomic.Int64
	// hasMatch is true even if the filter has then rejected that row.
	hasMatch atomic.Bool

	mu sync.Mutex
	// missingKey is a key of the input without a match, and labelKey one of the labels.
	missingKey, labelKey string
	spilled              map[*join.Builder]*join.Partitions[spilledBlock]
}

func encodeKeys(plan *schemaPlan, block *scan.Block, encoder *join.Encoder) (_ join.Keys, err error) {
	columns := make([]arrow.Array, len(plan.join.keyPaths))
	for index, pathIndex := range plan.join.keyPaths {
		columns[index], err = block.Read(pathIndex, block.Selection)
		if err != nil {
			return join.Keys{}, block.Origin.LocateError(err, plan.paths[pathIndex].Name)
		}
	}
	keys, err := encoder.Encode(plan.join.key, columns)
	return keys, block.Origin.LocateError(block.Selection.ExpandRowError(err), "")
}

func (s *scanner) lookupKeys(b *computedBlock) error {
	keys, err := encodeKeys(b.schemaPlan, b.stored, &b.buffers.keyEncoder)
	if err != nil {
		return err
	} else if err := b.table.Lookup(keys, b.join.key, &b.buffers.probe); err != nil {
		return b.stored.Origin.LocateError(b.stored.Selection.ExpandRowError(err), "")
	}
	if progress := &s.matches; !progress.hasMatch.Load() {
		progress.mu.Lock()
		defer progress.mu.Unlock()
		progress.missingKey = cmp.Or(progress.missingKey, b.join.key.FormatFirst(keys))
		progress.labelKey = b.join.labels.FirstKey
		if slices.Max(b.buffers.probe.Rows) >= 0 {
			progress.hasMatch.Store(true)
		}
	}
	return nil
}

// selectLabelRows returns the table's row, or -1, for each of a selection's rows.
func (b *computedBlock) selectLabelRows(selection *scan.Selection, buffer *[]int32) []int32 {
	rows := b.buffers.probe.Rows
	relative := selection.RelativeTo(b.stored.Selection, &b.buffers.bitmap)
	if relative == nil {
		return rows
	}
	*buffer = kernel.Resize(*buffer, len(rows))
	return (*buffer)[:kernel.Compress(*buffer, rows, relative.Bitmap)]
}

func (p *joinProgress) countRows(b *computedBlock, selection *scan.Selection) {
	rows := b.selectLabelRows(selection, &b.buffers.paths.Get(0).rows)
	b.buffers.matches = kernel.Resize(b.buffers.matches, kernel.GetWordCount(len(rows)))
	kernel.MatchRange(b.buffers.matches, rows, 0, math.MaxInt32)
	p.rowCount.Add(int64(len(rows)))
	p.matchCount.Add(int64(kernel.CountBits(b.buffers.matches)))
}

func (s *scanner) reportMatches() error {
	p := &s.matches
	rowCount := p.rowCount.Load()
	matchCount := p.matchCount.Load()
	if rowCount == 0 && p.missingKey == "" {
		return nil
	} else if !p.hasMatch.Load() {
		return fmt.Errorf("no row of %s matches the input: the input has the key %s, and the labels have %s",
			s.labels.name, cmp.Or(p.missingKey, "NULL"), cmp.Or(p.labelKey, "no key"))
	} else if s.Report != nil && rowCount > 0 {
		s.Report(fmt.Sprintf("%s matches %s of %s rows (%.4g%%)", s.labels.name, humanize.Comma(matchCount), humanize.Comma(rowCount),
			100*float64(matchCount)/float64(rowCount)))
	}
	return nil
}

// spilledBlock describes the rows of a block on disk. Their columns are the plan's stored paths that
// later stages read, followed by the row numbers.
type spilledBlock struct {
	plan        *schemaPlan
	pathIndexes []int
	origin      scan.Origin
}

// spillRows partitions a block's selected rows as the labels are, which have exceeded the memory limit.
func (s *scanner) spillRows(plan *schemaPlan, block *scan.Block, c *scanBuffers) error {
	keys, err := encodeKeys(plan, block, &c.scratch.Get[stageBuffers]().keyEncoder)
	if err != nil {
		return err
	}
	parts := plan.join.labels.ListParts(keys)
	spilled := spilledBlock{plan: plan, origin: scan.Origin{File: block.Origin.File, CountsLines: block.Origin.CountsLines}}
	var columns []arrow.Array
	for index, path := range plan.paths {
		if path.column.isComputed() || plan.filter != nil && plan.filter.IsPushedPath(index) {
			continue
		}
		column, err := block.Read(index, block.Selection)
		if err == nil {
			column, err = scan.ToCanonical(column)
		}
		if err != nil {
			return block.Origin.LocateError(err, path.Name)
		}
		columns = append(columns, column)
		spilled.pathIndexes = append(spilled.pathIndexes, index)
	}
	numbers := block.Origin.ListSelectedNumbers(block.Len, block.Selection)
	columns = append(columns, scan.WrapValues(arrow.PrimitiveTypes.Int64, numbers, scan.Validity{}))
	return s.matches.getPartitions(plan.join.labels).Add(columns, parts, spilled)
}

func (p *joinProgress) getPartitions(labels *join.Builder) *join.Partitions[spilledBlock] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spilled == nil {
		p.spilled = map[*join.Builder]*join.Partitions[spilledBlock]{}
	}
	if p.spilled[labels] == nil {
		p.spilled[labels] = join.NewPartitions[spilledBlock](labels.GetPartCount())
	}
	return p.spilled[labels]
}

func (p *joinProgress) close() {
	for _, rows := range p.spilled {
		rows.Close()
	}
}

// joinSpilledRows runs the remaining stages on one part of both sides at a time.
func (s *scanner) joinSpilledRows(bufferSets []*scanBuffers) error {
	for labels, rows := range s.matches.spilled {
		for part := range labels.GetPartCount() {
			table, err := labels.LoadPart(part)
			if err != nil {
				return scan.PrefixFileName(s.labels.name, err)
			}
			err = parallel.RunTasks(len(bufferSets), rows.GetSegmentCount(part), func(worker, index int) error {
				columns, spilled, err := rows.ReadSegment(part, index)
				if err == nil {
					err = s.finishBlock(spilled.plan, spilled.toBlock(columns, &bufferSets[worker].scratch), table, bufferSets[worker])
				}
				return cmp.Or(s.ctx.Err(), scan.PrefixFileName(spilled.origin.File, err))
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b spilledBlock) toBlock(columns []arrow.Array, scratch *scan.Scratch) *scan.Block {
	compactors := scratch.Get[scan.PerColumn[scan.Compactor]]()
	block := &scan.Block{Len: columns[0].Len(), Origin: b.origin}
	block.Origin.RowNumbers = scan.GetValues[int64](columns[len(columns)-1])
	block.Read = func(pathIndex int, selection *scan.Selection) (arrow.Array, error) {
		return compactors.Get(pathIndex).Compact(columns[slices.Index(b.pathIndexes, pathIndex)], selection), nil
	}
	return block
}
