package query

import "github.com/thresher-sql/thresher/internal/core"

// Calibration has the observed rate in bins of the score.
const Calibration Kind = "calibration"

var calibrationKind = &ResultKind{
	Kind:            Calibration,
	Help:            "Compare predicted probabilities with observed rates",
	Examples:        []string{"calibration predictions.csv --bins 20"},
	Function:        "calibration_curve",
	Options:         append(listOptions(BinsOption, BinningOption), classOptions...),
	RequiredMetrics: core.ReliabilityMetrics,
	appendGroup:     forEachClass((*chunkBuilder).appendCalibration),
}

func (builder *chunkBuilder) appendCalibration(group *GroupCounts) error {
	cursor, err := group.Counts.NewCursor(builder.options)
	if err != nil {
		return err
	}
	calibration, err := builder.plan.NewCalibration(cursor)
	if err == nil {
		err = cursor.Reduce(calibration)
	}
	if err != nil {
		return err
	}
	bins, expectedError, err := calibration.GetBins()
	for _, bin := range bins {
		builder.appendRow(group.Codes, bin.ListValues(expectedError)...)
	}
	return err
}

// NewCalibration returns the reducer of the plan's calibration bins.
func (p *Plan) NewCalibration(cursor *core.Cursor) (*core.Calibration, error) {
	if p.request.Get(BinningOption) == "quantile" {
		return cursor.NewQuantileCalibration(p.request.Get(BinsOption))
	}
	return cursor.NewCalibration(p.request.Get(BinsOption))
}
