// Package aggregate feeds Arrow batches to a query, and converts its results to Arrow.
package aggregate

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// Planner converts a request to the plans to compute.
type Planner func(query.Request) ([]*query.Plan, error)

// NewPlanner is the planner of the given kinds of result.
func NewPlanner(kinds ...query.Kind) Planner {
	return func(r query.Request) (plans []*query.Plan, err error) {
		plans = make([]*query.Plan, len(kinds))
		for i, kind := range kinds {
			plans[i], err = r.NewPlan(kind)
			if err != nil {
				return nil, err
			}
		}
		return plans, nil
	}
}

// Counter counts Arrow batches of raw predictions or of saved counts. Aggregator and Plans are final
// after Finish.
type Counter struct {
	*query.Aggregator
	Plans []*query.Plan

	request query.Request
	planner Planner
	budget  *core.Budget
	spec    scan.Spec

	mu sync.Mutex
	// isSavedCounts is set by the first schema of the input, and of the reference.
	isSavedCounts     map[bool]bool
	validatedMetadata map[string]bool
	keyTypes          []keyType
	keyValues         []arrow.Array
}

// NewCounter checks a request. The budget may be nil.
func NewCounter(request query.Request, planner Planner, budget *core.Budget) (*Counter, error) {
	plans, err := planner(request)
	if err == nil {
		err = query.ReserveGrid(budget, plans...)
	}
	if err != nil {
		return nil, err
	}
	spec := scan.Spec{Columns: ListColumns(plans[0]), EmitsSchema: true}
	counter := &Counter{Plans: plans, request: request, planner: planner, budget: budget, spec: spec}
	counter.isSavedCounts = map[bool]bool{}
	counter.validatedMetadata = map[string]bool{}
	return counter, nil
}

// GetScanSpec returns the columns that the counter's sinks expect.
func (c *Counter) GetScanSpec() scan.Spec { return c.spec }

// Count scans source and calls Finish.
func (c *Counter) Count(ctx context.Context, source scan.Source) error {
	if err := source.Scan(ctx, c.spec, c.NewSink); err != nil {
		return err
	}
	return c.Finish()
}

// registerSchema validates a schema. The first one determines whether the input is predictions or saved
// counts.
func (c *Counter) registerSchema(schema *arrow.Schema, isReference bool) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var saved query.CountsMetadata
	text, isSaved := schema.Metadata().GetValue(scan.CountsMetadataKey)
	if isSaved && !c.validatedMetadata[text] {
		if err := json.Unmarshal([]byte(text), &saved); err != nil {
			return scan.NewCorruptFileError(err)
		}
	}
	if c.Aggregator == nil {

		if isSaved {
			c.Plans, err = c.planner(saved.ApplyDefaults(c.request))
			if err != nil {
				return err
			}
		}
		c.createAggregator()
	}
	if wasSaved, isKnown := c.isSavedCounts[isReference]; isKnown && isSaved != wasSaved {
		return errors.New("raw predictions and saved counts cannot be read together: save the raw rows as counts first")
	}
	c.isSavedCounts[isReference] = isSaved
	for i := range c.keyTypes {
		c.keyTypes[i].widen(schema.Field(i))
	}
	if isSaved && !c.validatedMetadata[text] {
		err = c.ValidateSavedCounts(&saved, c.Plans)
		c.validatedMetadata[text] = err == nil
	}
	return err
}

func (c *Counter) createAggregator() {
	c.Aggregator = query.NewAggregator(c.budget, c.Plans...)
	c.keyTypes = make([]keyType, len(c.Keys))
}

// Finish completes the aggregation and resolves the types of the group columns.
func (c *Counter) Finish() error {
	if c.Aggregator == nil {
		c.createAggregator()
	}
	for i, d := range c.Keys {
		c.keyTypes[i].normalizeUntypedValues(d)
		c.keyValues = append(c.keyValues, c.keyTypes[i].buildValues(d))
		id := c.keyValues[i].DataType().ID()
		d.IsNumeric = arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
	}
	return c.Aggregator.Finish()
}

// NewSink returns a sink for one goroutine.
func (c *Counter) NewSink() scan.Sink { return c.newSink(false) }

// NewReferenceSink is [Counter.NewSink] for the rows that drift compares the input with. Scan the input first.
func (c *Counter) NewReferenceSink() scan.Sink { return c.newSink(true) }

func (c *Counter) newSink(isReference bool) scan.Sink {
	converter := &batchConverter{counter: c}
	return func(b *scan.Batch) error {
		if b.Schema != converter.schema {
			if err := c.registerSchema(b.Schema, isReference); err != nil {
				return err
			}
			converter.schema = b.Schema
			if converter.appender == nil {
				converter.appender = c.NewAppender()
				converter.appender.IsReference = isReference
			}
		}
		if b.Len == 0 {
			return nil
		}
		converter.batch = b
		converter.columnIndex = 0
		converter.err = nil
		if b.Schema.Metadata().FindKey(scan.CountsMetadataKey) >= 0 {
			return b.Origin.LocateError(converter.addSavedCounts(), "")
		}
		return b.Origin.LocateError(converter.addPredictions(), "")
	}
}

// ListColumns lists what a plan reads.
func ListColumns(p *query.Plan) (columns []scan.Column) {
	add := func(role scan.Role, names ...string) {
		for _, name := range names {
			if name != "" {
				columns = append(columns, scan.Column{Name: name, Role: role})
			}
		}
	}
	add(scan.TextRole, p.ListKeyColumns()...)
	add(scan.NumberRole, p.Score...)
	add(scan.NumberRole, p.Rival, p.Weight)
	add(scan.NumberRole, p.CostColumns[:]...)
	add(scan.LabelRole, p.LabelColumns...)
	add(scan.LabelRole, p.Predicted)
	return columns
}
