package parquetread

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// encodedStatistics is the statistics of a page or a column chunk, as the file stores them.
type encodedStatistics struct {
	encodedBounds
	nullCount    int64
	hasNullCount bool
}

func (g *rowGroup) getNullCount(columnIndex int) (count int64, isKnown bool) {
	column := g.file.footer.RowGroups[g.index].Columns[columnIndex].MetaData
	if column == nil || column.Statistics == nil {
		return 0, false
	}
	return column.Statistics.GetNullCount(), column.Statistics.IsSetNullCount()
}

func (g *rowGroup) getStatistics(pathIndex int) scan.Statistics {
	field := g.columns[pathIndex].field
	if field == nil || !isLeaf(field) {
		return scan.Statistics{}
	}
	return g.chunks[field.ColIndex].getStatistics()
}

func (t *rowGroupTask) getPageStatistics(pathIndex int) scan.Statistics {
	statistics := t.getStatistics(pathIndex)
	field := t.columns[pathIndex].field
	if statistics.Bounds == nil || !t.file.hasKnownOrder(field.ColIndex) { // the writer's ordering of this column is not trusted
		return statistics
	}
	chunk := t.chunks[field.ColIndex]
	page, _ := chunk.findPage(t.row) // the block's length came from this page
	encoded := page.statistics
	if indexed := chunk.readColumnIndex(); page.ordinal < len(indexed) {
		encoded = indexed[page.ordinal]
	}
	refined := chunk.decodeStatistics(encoded, int64(page.valueCount))
	refined.Bounds = cmp.Or(refined.Bounds, statistics.Bounds)
	refined.HasNoNulls = refined.HasNoNulls || statistics.HasNoNulls
	return refined
}

func (g *rowGroup) readChunkStatistics(chunk *columnChunk, columnIndex int) scan.Statistics {
	encoded := encodedStatistics{encodedBounds: g.getChunkBounds(chunk, columnIndex)}
	encoded.nullCount, encoded.hasNullCount = g.getNullCount(columnIndex)
	return chunk.decodeStatistics(encoded, g.rowCount)
}

func (c *columnChunk) decodeStatistics(encoded encodedStatistics, rowCount int64) scan.Statistics {
	// Writers disagree on whether a member's null count includes NULL structs.
	isTopLevel := len(c.descriptor.ColumnPath()) == 1
	// A null-type column has only NULLs, whatever its writer counted.
	hasZeroNullCount := encoded.hasNullCount && encoded.nullCount == 0 && c.arrayType.ID() != arrow.NULL
	return scan.Statistics{
		Bounds:     c.decodeBounds(encoded.encodedBounds),
		HasNoNulls: c.maxDefinition == 0 || isTopLevel && hasZeroNullCount,
		IsAllNull:  c.maxDefinition > 0 && encoded.hasNullCount && encoded.nullCount == rowCount,
	}
}

// parseColumnIndex returns the statistics of each data page, or nil if the chunk has no valid index.
func (c *columnChunk) parseColumnIndex() (statistics []encodedStatistics) {
	location := c.metadata.GetColumnIndexLocation()
	pages, _ := c.listPages()
	if c.file.remote != nil || location == nil || location.Length <= 0 || location.Offset+int64(location.Length) > c.file.size {
		return nil
	}
	serialized := make([]byte, location.Length)
	err := scan.RecoverDecodePanic(func() error {
		if _, err := c.file.source.ReadAt(serialized, location.Offset); err != nil {
			return err
		}
		index := metadata.NewColumnIndex(c.descriptor, serialized, parquet.NewReaderProperties(nil), nil)
		for i, isNullPage := range index.GetNullPages() {
			page := encodedStatistics{hasNullCount: index.IsSetNullCounts()}
			if !isNullPage {
				page.min = index.GetMinValues()[i]
				page.max = index.GetMaxValues()[i]
			}
			if page.hasNullCount {
				page.nullCount = index.GetNullCounts()[i]
			}
			statistics = append(statistics, page)
		}
		return nil
	})
	if err != nil || len(statistics) != len(pages) {
		return nil
	}
	return statistics
}
