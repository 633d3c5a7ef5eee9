package aggregate

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// counter counts Arrow batches of raw predictions or of saved counts, for the plans of one layout.
type counter struct {
	*query.Aggregator
	plans   []*query.Plan
	layout  *query.Layout
	columns []scan.Column

	mu sync.Mutex
	// isSavedCounts is set by the first schema of the input, and of the reference.
	isSavedCounts     map[bool]bool
	validatedMetadata map[string]bool
	keyTypes          []keyType
	keyValues         []arrow.Array
}

func newCounter(plans []*query.Plan, columns []scan.Column, budget *core.Budget) (*counter, error) {
	aggregator, err := query.NewAggregator(budget, plans...)
	if err != nil {
		return nil, err
	}
	return &counter{
		Aggregator:        aggregator,
		plans:             plans,
		layout:            aggregator.GetLayout(),
		columns:           columns,
		isSavedCounts:     map[bool]bool{},
		validatedMetadata: map[string]bool{},
		keyTypes:          make([]keyType, len(aggregator.Keys)),
	}, nil
}

func (c *counter) registerSchema(schema *arrow.Schema, isReference bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	text, isSaved := schema.Metadata().GetValue(query.CountsMetadataKey)
	if wasSaved, isKnown := c.isSavedCounts[isReference]; isKnown && isSaved != wasSaved {
		return query.ErrMixedCounts
	}
	c.isSavedCounts[isReference] = isSaved
	for i := range c.keyTypes {
		c.keyTypes[i].widen(schema.Field(i))
	}
	if !isSaved || c.validatedMetadata[text] {
		return nil
	}
	saved, err := query.ParseCountsMetadata(text)
	if err != nil {
		return scan.NewCorruptFileError(err)
	}
	err = c.ValidateSavedCounts(saved)
	c.validatedMetadata[text] = err == nil
	return err
}

// finish completes the aggregation and resolves the types of the group columns.
func (c *counter) finish() error {
	for i, d := range c.Keys {
		c.keyTypes[i].normalizeUntypedValues(d)
		c.keyValues = append(c.keyValues, c.keyTypes[i].buildValues(d))
		d.IsNumeric = scan.IsNumeric(c.keyValues[i].DataType())
	}
	return c.Finish()
}

// newSink returns a sink for one goroutine.
func (c *counter) newSink(isReference bool) scan.Sink {
	converter := &batchConverter{counter: c, appender: c.NewAppender()}
	converter.appender.IsReference = isReference
	return func(b *scan.Batch) error {
		if b.Schema != converter.schema {
			if err := c.registerSchema(b.Schema, isReference); err != nil {
				return err
			}
			converter.schema = b.Schema
		}
		if b.Len == 0 {
			return nil
		}
		converter.batch = b
		converter.columnIndex = 0
		converter.err = nil
		if b.Schema.Metadata().FindKey(query.CountsMetadataKey) >= 0 {
			return b.Origin.LocateError(converter.addSavedCounts(), "")
		}
		return b.Origin.LocateError(converter.addPredictions(), "")
	}
}
