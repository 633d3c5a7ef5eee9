package query

import (
	"errors"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

var errWeightedBootstrap = errors.New("bootstrap needs rows without a weight or a cost column: remove those options, or bootstrap")

func (p *Plan) isBootstrapped() bool { return p.request.Has(BootstrapOption) }

func (p *Plan) getBootstrap() core.Bootstrap {
	return core.Bootstrap{ReplicateCount: p.request.Get(BootstrapOption), Seed: p.request.Get(SeedOption)}
}

// addBounds puts the bootstrap bounds of some metrics after them. They replace other intervals of the same name.
func (p *Plan) addBounds(estimates core.Metrics) {
	var names []string
	for _, metric := range estimates {
		names = append(names, metric.GetBound(-1).Name, metric.GetBound(1).Name)
	}
	var metrics core.Metrics
	for _, metric := range p.metrics {
		if slices.Contains(estimates, metric) {
			metrics = metrics.Union(metric, metric.GetBound(-1), metric.GetBound(1))
		} else if !slices.Contains(names, metric.Name) {
			metrics = metrics.Union(metric)
		}
	}
	p.metrics = metrics
}

// mapBounds returns the values of the estimates' bounds.
func mapBounds(estimates core.Metrics, intervals []core.Interval) map[*core.Metric]float64 {
	bounds := map[*core.Metric]float64{}
	for i, interval := range intervals {
		bounds[estimates[i].GetBound(-1)] = interval.Low
		bounds[estimates[i].GetBound(1)] = interval.High
	}
	return bounds
}
