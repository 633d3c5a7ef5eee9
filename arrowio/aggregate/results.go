package aggregate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/spill"
)

// Results are the counts of one run of a job.
type Results struct {
	// Plans are the planner's last.
	Plans []*query.Plan

	job       *Job
	budget    *core.Budget
	spillFile *spill.File
	// counters has one for each layout. The input's first schema creates them.
	counters   []*counter
	createOnce sync.Once
	createErr  error
}

// Close releases the disk space of the counts.
func (r *Results) Close() { _ = r.spillFile.Close() }

func (r *Results) count(ctx context.Context, input, reference scan.Source) error {
	if err := r.job.reserveGrids(r.budget); err != nil {
		return err
	}
	if err := r.scanSource(ctx, input, false); err != nil {
		return err
	}
	if reference != nil {
		if err := r.scanSource(ctx, reference, true); err != nil {
			return fmt.Errorf("the reference: %w", err)
		}
	}
	err := r.ensureCounters(arrow.Metadata{})
	for _, c := range r.counters {
		err = cmp.Or(err, c.finish())
	}
	return err
}

func (r *Results) scanSource(ctx context.Context, source scan.Source, isReference bool) error {
	spec := scan.Spec{Columns: r.job.listColumns(isReference), EmitsSchema: true}
	return source.Scan(ctx, spec, func() scan.Sink {
		var sinks []scan.Sink
		return func(batch *scan.Batch) (err error) {
			if sinks == nil {
				err = r.ensureCounters(batch.Schema.Metadata())
				sinks = r.createSinks(spec.Columns, isReference)
			}
			for index := 0; index < len(sinks) && err == nil; index++ {
				err = sinks[index](batch)
			}
			return cmp.Or(r.createErr, err)
		}
	})
}

// createSinks returns one goroutine's sink for each layout that reads a source.
func (r *Results) createSinks(columns []scan.Column, isReference bool) (sinks []scan.Sink) {
	for _, c := range r.counters {
		if isReference && !c.layout.HasReference {
			continue
		}
		sink := c.newSink(isReference)
		if !slices.Equal(c.columns, columns) {
			sink = (&scan.RecordProjector{Spec: scan.Spec{Columns: c.columns}, Sink: sink}).AddBatch
		}
		sinks = append(sinks, sink)
	}
	return sinks
}

func (r *Results) ensureCounters(metadata arrow.Metadata) error {
	r.createOnce.Do(func() { r.createErr = r.createCounters(metadata) })
	return r.createErr
}

func (r *Results) createCounters(metadata arrow.Metadata) error {
	r.Plans = r.job.plans
	if text, isSaved := metadata.GetValue(query.CountsMetadataKey); isSaved {
		saved, err := query.ParseCountsMetadata(text)
		if err != nil {
			return scan.NewCorruptFileError(err)
		}
		r.Plans, err = r.job.planner(saved.ApplyDefaults(r.job.request))
		if err != nil {
			return err
		}
	}
	for _, plans := range query.GroupByLayout(r.Plans) {
		// The scan has the column names of the request, and not those of the saved counts.
		requested := r.job.plans[min(slices.Index(r.Plans, plans[0]), len(r.job.plans)-1)]
		c, err := newCounter(plans, listColumns(requested.GetLayout()), r.budget)
		if err != nil {
			return err
		}
		r.counters = append(r.counters, c)
	}
	return nil
}

func (r *Results) getCounter(p *query.Plan) *counter {
	return r.counters[slices.IndexFunc(r.counters, func(c *counter) bool { return slices.Contains(c.plans, p) })]
}

// GetAggregator returns the counts of one of the plans.
func (r *Results) GetAggregator(p *query.Plan) *query.Aggregator { return r.getCounter(p).Aggregator }

// CheckRows returns an error if some plan has no row to evaluate.
func (r *Results) CheckRows() (err error) {
	for _, c := range r.counters {
		err = cmp.Or(err, c.CheckRows())
	}
	return err
}
