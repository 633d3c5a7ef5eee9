// Package aggregate runs jobs: it feeds the Arrow batches of one scan to the aggregators of a request's
// plans, and converts their results to Arrow. The command line, Python, a step and Spark all use it.
package aggregate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// Planner converts a request to the plans to compute. It is called again if the input is saved counts, whose
// metadata completes the request, and must then return the same kinds in the same order.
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

// Job is a validated request.
type Job struct {
	request     query.Request
	planner     Planner
	plans       []*query.Plan
	memoryLimit int64
}

// NewJob validates a request, and reads no input.
func NewJob(request query.Request, planner Planner) (_ *Job, err error) {
	j := &Job{request: request, planner: planner}
	j.memoryLimit, err = request.GetMemoryLimit()
	if err == nil {
		j.plans, err = planner(request)
	}
	if err != nil {
		return nil, err
	}
	budget, _ := query.NewBudget(j.memoryLimit)
	return j, j.reserveGrids(budget)
}

func (j *Job) reserveGrids(budget *core.Budget) (err error) {
	for _, plans := range query.GroupByLayout(j.plans) {
		err = cmp.Or(err, query.ReserveGrid(budget, plans...))
	}
	return err
}

// ListColumns returns the columns of the input that the job reads.
func (j *Job) ListColumns() []scan.Column { return j.listColumns(false) }

func (j *Job) listColumns(isReference bool) (columns []scan.Column) {
	for _, plans := range query.GroupByLayout(j.plans) {
		layout := plans[0].GetLayout()
		if isReference && !layout.HasReference {
			continue
		}
		isListed := func(column scan.Column) bool { return slices.Contains(columns, column) }
		columns = append(columns, slices.DeleteFunc(listColumns(layout), isListed)...)
	}
	return columns
}

// listColumns lists what a layout reads.
func listColumns(l *query.Layout) (columns []scan.Column) {
	add := func(role scan.Role, names ...string) {
		for _, name := range names {
			if name != "" {
				columns = append(columns, scan.Column{Name: name, Role: role})
			}
		}
	}
	add(scan.TextRole, l.ListKeyColumns()...)
	add(scan.NumberRole, l.Score...)
	add(scan.NumberRole, l.Rival, l.Weight)
	add(scan.NumberRole, l.CostColumns[:]...)
	add(scan.LabelRole, l.LabelColumns...)
	add(scan.LabelRole, l.Predicted)
	return columns
}

// Run counts the input, and the reference if that is not nil. The caller closes the results.
func (j *Job) Run(ctx context.Context, input, reference scan.Source) (*Results, error) {
	for {
		budget, spillFile := query.NewBudget(j.memoryLimit)
		r := &Results{job: j, budget: budget, spillFile: spillFile}
		err := r.count(ctx, input, reference)
		if err == nil {
			return r, nil
		}
		r.Close()
		files, areFiles := input.(interface{ CanRescan() bool })
		if !errors.Is(err, scan.ErrRetry) || !areFiles || !files.CanRescan() {
			return nil, err
		}
	}
}
