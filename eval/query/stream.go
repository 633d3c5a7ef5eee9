package query

import (
	"github.com/thresher-sql/thresher/internal/core"
)

// chunkTask appends consecutive result rows of one group. Tasks can run concurrently.
type chunkTask func(*chunkBuilder) error

func (builder *chunkBuilder) appendStreamed(group *GroupCounts) error {
	tasks, err := builder.plan.kind.createTasks(builder.plan, group, builder.options)
	for _, add := range tasks {
		if err == nil {
			err = add(builder)
		}
	}
	return err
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

// ChunkReader replaces the rows of chunk with one part of a result. It can be called repeatedly, and from any goroutine.
type ChunkReader func(chunk *ResultChunk) error

// ListChunkReaders returns the rows of one group of a streamed result, in order and without keys.
func (p *Plan) ListChunkReaders(group *GroupCounts, options core.Options) (readers []ChunkReader, err error) {
	table := p.NewTable(nil, false)
	tasks, err := p.kind.createTasks(p, group, options)
	for _, task := range tasks {
		readers = append(readers, func(chunk *ResultChunk) error {
			chunk.Values = resetColumns(chunk.Values, len(table.Columns))
			return task(&chunkBuilder{Table: table, ResultChunk: chunk, options: options})
		})
	}
	return readers, err
}
