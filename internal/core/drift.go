package core

import (
	"math"
	"slices"
)

// The drift metrics. Their counts have the current rows as positives, and the reference's as negatives.
var (
	ReferenceN = &Metric{Name: "reference_n", Description: "The number of scored rows in the reference.", IsCount: true}
	PSI        = &Metric{
		Name: "psi",
		Description: "The population stability index, over right-closed quantile bins of the reference. " +
			"An edge that several quantiles share is a bin of its own. Shares are at least 1e-4.",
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
	narrowed, err := c.roundToNarrowestType()
	if err != nil {
		return nil, err
	} else if narrowed != c {
		defer narrowed.Reset()
	}
	cursor, err := narrowed.NewCursor(options)
	if err == nil {
		err = cursor.checkBins(binCount)
	}
	if err != nil || c.HasUnknownUnlabeled() {
		return values, err
	}
	copy(values, []float64{cursor.Positives, cursor.Negatives})
	index := cursor.newIndex()
	var point Point
	if narrowed != c && !math.IsNaN(threshold) { // each score's own type rounds the threshold
		point, err = c.ComputePointAt(threshold, options)
	} else {
		point, err = Lookup{index: index}.GetPoint(threshold)
	}
	if !math.IsNaN(threshold) {
		copy(values[4:], []float64{point.TP / cursor.Positives, point.FP / cursor.Negatives})
	}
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

// roundToNarrowestType returns c itself if it has one score type. Otherwise 0.7 as a float32 would differ from
// 0.7 as a float64, and tied scores would seem to have moved.
func (c *Counts) roundToNarrowestType() (*Counts, error) {
	var types []ScoreType
	for scoreType, s := range c.stores {
		if s != nil {
			types = append(types, ScoreType(scoreType))
		}
	}
	if len(types) < 2 {
		return c, nil
	}
	narrowest := slices.Max(types)
	narrowed := c.storage.NewCounts()
	var scores []float32
	return narrowed, c.visitRows(func(rows *Rows) error {
		scores = scores[:0]
		for row := range rows.Labels {
			scores = append(scores, float32(narrowest.Round(rows.GetScore(row))))
		}
		rounded := Rows{Scores32: scores, IsFloat16: narrowest == Float16, Labels: rows.Labels, Weights: rows.Weights}
		rounded.WeightsAreCounts = !c.weighted
		return narrowed.add(&rounded)
	})
}

// listBinBounds returns the inclusive upper bound of each bin of the reference.
func (x *cursorIndex) listBinBounds(binCount int) (bounds []float64, err error) {
	quantiles, err := x.findQuantiles(binCount, func(p Point) float64 { return p.TN })
	if err != nil {
		return nil, err
	}
	edges := quantiles[1:binCount]
	for i, edge := range edges {
		isShared := i+1 < len(edges) && edges[i+1] == edge || edge == quantiles[binCount] && i == 0 // two bins have one edge
		if isFirst := i == 0 || edges[i-1] != edge; isFirst && isShared && !math.IsInf(edge, -1) {
			bounds = append(bounds, math.Nextafter(edge, math.Inf(-1)))
		}
		bounds = append(bounds, edge)
	}
	return append(bounds, math.Inf(1)), nil
}

func (x *cursorIndex) computePSI(binCount int) (psi float64, err error) {
	const minShare = 1e-4
	bounds, err := x.listBinBounds(binCount)
	if err != nil {
		return 0, err
	}
	var previous Point
	err = x.visitThresholds(bounds, true, func(_ int, b *Block, position int) {
		point := b.getPoint(position)
		share := max((point.FN-previous.FN)/x.cursor.Positives, minShare)
		referenceShare := max((point.TN-previous.TN)/x.cursor.Negatives, minShare)
		psi += (share - referenceShare) * math.Log(share/referenceShare)
		previous = point
	})
	return psi, err
}
