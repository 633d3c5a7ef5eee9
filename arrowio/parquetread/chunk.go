package parquetread

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// columnChunk is one leaf column of one row group. Its pages and statistics are read on first use.
type columnChunk struct {
	valueLayout
	file                         *fileReader
	source                       io.ReaderAt
	descriptor                   *schema.Column
	metadata                     *metadata.ColumnChunkMetaData
	start, end                   int64
	maxDefinition, maxRepetition int32

	listPages       func() ([]page, error) // the data pages
	dictionaryPage  *page                  // set by listPages
	getStatistics   func() scan.Statistics
	readColumnIndex func() []encodedStatistics
}

// page locates a page in its column chunk.
type page struct {
	pageHeader
	bodyOffset int64
	// firstValue counts the values, NULLs included, of the earlier pages. In a flat column it is a row index.
	firstValue int64
	ordinal    int
}

func (p *page) getEnd() int64 { return p.firstValue + int64(p.valueCount) }

var errChunkTooShort = errors.New("a column has fewer values than its row group has rows")

func (g *rowGroup) openChunk(field *pqarrow.SchemaField) (*columnChunk, error) {
	c := &columnChunk{file: g.file, source: g.file.source}
	err := scan.RecoverDecodePanic(func() (err error) {
		c.descriptor = g.file.footer.Schema.Column(field.ColIndex)
		c.metadata, err = g.file.footer.RowGroup(g.index).ColumnChunk(field.ColIndex)
		if err == nil {
			c.start = c.metadata.DataPageOffset()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.valueLayout = newValueLayout(c.descriptor, field.Field.Type)
	c.maxDefinition = int32(c.descriptor.MaxDefinitionLevel())
	c.maxRepetition = int32(c.descriptor.MaxRepetitionLevel())
	if c.metadata.HasDictionaryPage() && c.metadata.DictionaryPageOffset() > 0 {
		c.start = min(c.start, c.metadata.DictionaryPageOffset())
	}
	c.end = c.start + c.metadata.TotalCompressedSize()
	switch {
	case c.metadata.FilePath() != "":
		feature := fmt.Sprintf("a column chunk in the separate file %q", c.metadata.FilePath())
		return nil, unsupportedError{feature: feature, remedy: "name the data files as the input"}
	case c.start < 0 || c.end < c.start || c.end > g.file.size:
		return nil, errors.New("the column chunk lies outside the file")
	case c.metadata.Type() != c.physicalType:
		return nil, errors.New("the column chunk's type differs from the schema's")
	}
	c.listPages = sync.OnceValues(c.readPageHeaders)
	c.getStatistics = sync.OnceValue(func() scan.Statistics { return g.readChunkStatistics(c, field.ColIndex) })
	c.readColumnIndex = sync.OnceValue(c.parseColumnIndex)
	return c, nil
}

func (c *columnChunk) readPageHeaders() (pages []page, err error) {
	const maxExpectedPageCount = 1024
	headers := newHeaderReader(c.source, c.end)
	valueCount := int64(0)
	for offset := c.start; offset < c.end && valueCount < c.metadata.NumValues(); {
		next := page{firstValue: valueCount, ordinal: len(pages)}
		next.pageHeader, next.bodyOffset, err = headers.readHeader(offset)
		if err != nil {
			return nil, err
		}
		offset = next.bodyOffset + int64(next.compressedSize)
		if offset > c.end || int64(next.uncompressedSize) > c.metadata.TotalUncompressedSize() {
			return nil, errors.New("a page is larger than its column chunk")
		}
		switch next.pageType {
		case dictionaryPage:
			c.dictionaryPage = new(next)
		case dataPage, dataPageV2:
			if pages == nil && next.valueCount > 0 {
				pages = make([]page, 0, min(maxExpectedPageCount, c.metadata.NumValues()/int64(next.valueCount)+1))
			}
			pages = append(pages, next)
			valueCount += int64(next.valueCount)
		}
	}
	if valueCount != c.metadata.NumValues() {
		return nil, fmt.Errorf("a column's pages have %d values, but the footer declares %d", valueCount, c.metadata.NumValues())
	}
	return pages, nil
}

// findPage returns the page that has a row of a flat column.
func (c *columnChunk) findPage(row int64) (*page, error) {
	pages, err := c.listPages()
	index := sort.Search(len(pages), func(i int) bool { return pages[i].getEnd() > row })
	if index == len(pages) {
		return nil, cmp.Or(err, errChunkTooShort)
	}
	return &pages[index], nil
}
