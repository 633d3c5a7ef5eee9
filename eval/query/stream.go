package query

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// chunkTask appends consecutive result rows of one group. Tasks can run concurrently.
type chunkTask func(*chunkBuilder) error

func (builder *chunkBuilder) appendStreamed(group *GroupCounts) error {
	tasks, err := builder.plan.createTasks(builder.plan, group, builder.options)
	for _, add := range tasks {
		if err == nil {
			err = add(builder)
		}
	}
	return err
}

func (p *Plan) createSweepTasks(group *GroupCounts, options core.Options) ([]chunkTask, error) {
	cursor, err := p.NewCursor(group, options)
	if err != nil {
		return nil, err
	}
	return createPointTasks(cursor, group.Codes), nil
}

// createCurveTasks adds the curve's end point to the points of a sweep.
func (p *Plan) createCurveTasks(group *GroupCounts, options core.Options) ([]chunkTask, error) {
	cursor, err := p.NewCursor(group, options)
	if err != nil || cursor.Positives+cursor.Negatives == 0 {
		return nil, err
	}
	end := cursor.GetEndPoint()
	appendEnd := func(s *chunkBuilder) error {
		s.appendCurve(group.Codes, end.ToCurve())
		return nil
	}
	tasks := createPointTasks(cursor, group.Codes)
	if math.IsInf(end.Threshold, -1) {
		return slices.Insert(tasks, 0, appendEnd), nil
	}
	return append(tasks, appendEnd), nil
}

func createPointTasks(cursor *core.Cursor, codes []int32) []chunkTask {
	return createRangeTasks(cursor, func(s *chunkBuilder, b *core.Block) { s.appendCurve(codes, b.GetCurve()) })
}

// createRangeTasks returns one task for each range of a cursor.
func createRangeTasks(cursor *core.Cursor, add func(*chunkBuilder, *core.Block)) (tasks []chunkTask) {
	for i := range cursor.GetRangeCount() {
		tasks = append(tasks, func(s *chunkBuilder) error {
			return cursor.VisitRange(i, func(b *core.Block) error {
				add(s, b)
				return nil
			})
		})
	}
	return tasks
}

// appendCurve adds a row for each point that meets the plan's conditions.
func (builder *chunkBuilder) appendCurve(codes []int32, c *core.Curve) {
	if builder.plan.Kind == Curve && builder.plan.Request.Get(ViewOption) == "negative" {
		c = c.SwapClasses()
	}
	start := builder.Len()
	for i, m := range builder.plan.OutputMetrics {
		builder.Values[i] = slices.Grow(builder.Values[i], c.Len())[:start+c.Len()]
		c.FillValues(builder.Values[i][start:], m)
	}
	if condition := builder.plan.Goal.SubjectTo; len(condition) > 0 {
		thresholds := builder.Values[0]
		condition.MaskFailures(thresholds[start:], c)
		for i := len(builder.Values) - 1; i >= 0; i-- { // a NaN threshold marks a dropped row, so the thresholds are compacted last
			kept := builder.Values[i][:start]
			for row := start; row < len(thresholds); row++ {
				if !math.IsNaN(thresholds[row]) {
					kept = append(kept, builder.Values[i][row])
				}
			}
			builder.Values[i] = kept
		}
	}
	builder.fillKeys(codes)
}

// ChunkReader replaces the rows of chunk with one part of a result. It can be called repeatedly, and from any goroutine.
type ChunkReader func(chunk *ResultChunk) error

// ListChunkReaders returns the rows of one group of a streamed result, in order and without keys.
func (p *Plan) ListChunkReaders(group *GroupCounts, options core.Options) (readers []ChunkReader, err error) {
	table := p.NewTable(nil, false)
	tasks, err := p.createTasks(p, group, options)
	for _, task := range tasks {
		readers = append(readers, func(chunk *ResultChunk) error {
			chunk.Values = resetColumns(chunk.Values, len(table.Columns))
			return task(&chunkBuilder{Table: table, ResultChunk: chunk, options: options})
		})
	}
	return readers, err
}
