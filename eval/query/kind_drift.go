package query

import (
	"cmp"
	"errors"
	"math"

	"github.com/thresher-sql/thresher/internal/core"
)

// Drift compares the scores with those of a reference.
const Drift Kind = "drift"

var driftKind = &ResultKind{
	Kind:            Drift,
	Help:            "Measure how the scores differ from a reference, without labels",
	Examples:        []string{"drift today.parquet --against 'counts/*.parquet' --threshold 0.8 --by region"},
	Function:        "score_drift",
	InputColumns:    []string{"score"},
	Options:         listOptions(ModelsOption, ThresholdOption, RuleOption, BinsOption),
	HasReference:    true,
	IgnoresLabels:   true,
	RequiredMetrics: core.DriftMetrics.Exclude(core.FlaggedRate, core.ReferenceFlaggedRate),
	planSteps:       []planStep{resolveDriftMetrics},
	formatHeading: func(*Aggregator, *Plan) string {
		return "The input's scores against the reference's, with or without labels."
	},
	appendGroup: forEachClass((*chunkBuilder).appendDrift),
}

// parseDriftThreshold returns NaN if the request has none.
func (r Request) parseDriftThreshold() (float64, error) {
	if !r.Has(ThresholdOption) {
		return math.NaN(), nil
	}
	thresholds, err := core.ParseThresholds(r.Get(ThresholdOption))
	if len(thresholds) != 1 {
		return 0, cmp.Or(err, errors.New("drift takes one threshold"))
	}
	return thresholds[0], nil
}

func resolveDriftMetrics(p *Plan) error {
	if p.request.Has(ThresholdOption) {
		p.metrics = core.DriftMetrics
	}
	_, err := p.request.parseDriftThreshold()
	return err
}

func (builder *chunkBuilder) appendDrift(group *GroupCounts) error {
	request := builder.plan.request
	threshold, _ := request.parseDriftThreshold() // the plan has validated it
	values, err := group.Counts.ComputeDrift(request.Get(BinsOption), threshold, builder.options)
	builder.appendRow(group.Codes, values...)
	return err
}
