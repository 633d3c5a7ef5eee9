package core

import (
	"math"
	"slices"
)

// The drift metrics. Their counts have the current rows as positives, and the reference's as negatives.
var (
	ReferenceN = &Metric{Name: "reference_n", Description: "The number of scored rows in the reference.", IsCount: true}
	PSI        = &Metric{
		Name:          "psi",
		Description:   "The population stability index, over right-closed quantile bins of the reference. Shares are at least 1e-4.",
		Better:        Lower,
		Formula:       "Σ (share − reference share) × ln(share / reference share)",
		UndefinedWhen: noSample,
	}
	KSDrift = &Metric{
		Name:          "ks_drift",
		Description:   "The two-sample Kolmogorov-Smirnov distance between the scores and the reference's.",
		Better:        Lower,
		UndefinedWhen: noSample,
		Equivalent:    "ks.test",
	}
	ReferenceFlaggedRate = &Metric{
		Name:          "reference_flagged_rate",
		Description:   "The fraction of the reference that is flagged.",
		UndefinedWhen: noSample,
	}

	// DriftMetrics are the values of [Counts.ComputeDrift]. The last two need a threshold.
	DriftMetrics = Metrics{N, ReferenceN, PSI, KSDrift, FlaggedRate, ReferenceFlaggedRate}
)

const noSample = "either input has no rows in the group"

// ComputeDrift compares the scores of the positives with those of the negatives, which are the reference.
// threshold may be NaN.
func (c *Counts) ComputeDrift(binCount int, threshold float64, options Options) ([]float64, error) {
	values := slices.Repeat([]float64{math.NaN()}, len(DriftMetrics))
	cursor, err := c.NewCursor(options)
	if err == nil {
		err = cursor.checkBins(binCount)
	}
	if err != nil || c.HasUnknownUnlabeled() {
		return values, err
	}
	copy(values, []float64{cursor.Positives, cursor.Negatives})
	index := cursor.newIndex()
	err = index.visitThresholds([]float64{cursor.RoundThreshold(threshold)}, cursor.isStrict, func(_ int, b *Block, position int) {
		copy(values[4:], []float64{b.tp[position] / cursor.Positives, b.fp[position] / cursor.Negatives})
	})
	if err != nil || cursor.Positives == 0 || cursor.Negatives == 0 {
		return values, err
	}
	values[2], err = index.computePSI(binCount)
	if err != nil {
		return nil, err
	}
	summary, err := cursor.Summarize(KS)
	if err != nil {
		return nil, err
	}
	values[3] = summary.Value(KS)
	return values, nil
}

func (x *cursorIndex) computePSI(binCount int) (psi float64, err error) {
	const minShare = 1e-4
	edges, err := x.findQuantiles(binCount, func(p Point) float64 { return p.TN })
	if err != nil {
		return 0, err
	}
	edges[binCount] = math.Inf(1)
	var previous Point
	err = x.visitThresholds(edges[1:], true, func(_ int, b *Block, position int) {
		matrix := b.getPoint(position)
		share := max((matrix.FN-previous.FN)/x.cursor.Positives, minShare)
		referenceShare := max((matrix.TN-previous.TN)/x.cursor.Negatives, minShare)
		psi += (share - referenceShare) * math.Log(share/referenceShare)
		previous = matrix
	})
	return psi, err
}
