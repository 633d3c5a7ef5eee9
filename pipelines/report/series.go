package report

import (
	"cmp"
	"math"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// series is the results of one set of counts: all rows, a group, a model or a class.
type series struct {
	name    string
	plan    *query.Plan
	counts  *core.Counts
	cursor  *core.Cursor
	lookup  core.Lookup
	summary *core.Summary
	curve   []stop
	// fixed has the stops at the thresholds that the pass was given.
	fixed           map[float64]stop
	calibration     *core.Calibration
	bestF1Threshold string
	// err is the first failure of a lookup.
	err error
}

func newSeries(name string, counts *core.Counts, plan *query.Plan) (*series, error) {
	cursor, err := counts.NewCursor(plan.GetOptions())
	if err != nil {
		return nil, err
	}
	return &series{name: name, plan: plan, counts: counts, cursor: cursor, lookup: cursor.NewLookup(), fixed: map[float64]stop{}}, nil
}

func (s *series) getPoint(threshold float64) core.Point {
	point, err := s.lookup.GetPoint(threshold)
	s.err = cmp.Or(s.err, err)
	return point
}

func (s *series) findQuantile(fraction float64) float64 {
	score, err := s.lookup.FindQuantile(fraction)
	s.err = cmp.Or(s.err, err)
	return score
}

// shorten takes the point of a score.
func (s *series) shorten(p core.Point) stop {
	neighbor, err := s.lookup.FindNeighbor(p.Threshold)
	s.err = cmp.Or(s.err, err)
	return sample{Point: p, neighbor: neighbor}.shorten(s.cursor)
}

// reduce makes the one pass over the counts.
func (s *series) reduce(stepCount int, grid *core.Grid, metrics core.Metrics, reducers ...core.Reducer) (err error) {
	s.summary, err = s.cursor.NewSummary(metrics.Union(core.ROCAUC, core.ROCAUCLow, core.AveragePrecision)...)
	if err != nil {
		return err
	}
	s.calibration, err = s.plan.NewCalibration(s.cursor)
	if err != nil {
		return err
	}
	sampler := newCurveSampler(s.cursor, s.plan.GetOptions().Rule, stepCount)
	binning := s.cursor.NewBinning(grid)
	if err := s.cursor.Reduce(append(reducers, s.summary, s.calibration, sampler, binning)...); err != nil {
		return err
	}
	s.curve = sampler.listStops()
	curve, err := binning.Sweep(s.plan.GetOptions())
	for i := 0; err == nil && i < curve.Len(); i++ {
		s.fixed[curve.Thresholds[i]] = newStop(curve.GetPoint(i))
	}
	return err
}

func (s *series) listFixed(thresholds []float64) (stops []stop) {
	for _, threshold := range thresholds {
		stops = append(stops, s.fixed[threshold])
	}
	return stops
}

// formatBestF1Threshold requires a summary with the best F1.
func (s *series) formatBestF1Threshold() string {
	threshold := s.summary.Value(core.BestF1Threshold)
	if math.IsNaN(threshold) {
		return undefined
	}
	return formatExact(s.shorten(s.getPoint(threshold)).Threshold)
}
