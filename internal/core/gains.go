package core

import "slices"

// GainsMetrics are the columns of [Cursor.ComputeGains].
var GainsMetrics = Metrics{
	GainsBin, {Name: "threshold", Description: "The lowest score in the bin."}, N, Positives, meanScore, observedRate, Recall, Precision, Lift,
}

// GainsBin numbers the rows of a gains table.
var GainsBin = &Metric{Name: "bin", Description: "The quantile bin, from 1 for the highest scores.", IsCount: true}

// ComputeGains returns a row for each quantile bin that has rows, from the highest scores down. A tie goes
// whole into the higher bin. Recall, precision and lift are cumulative.
func (cursor *Cursor) ComputeGains(binCount int) (rows [][]float64, err error) {
	if err := cursor.checkBins(binCount); err != nil || len(cursor.ranges) == 0 {
		return nil, err
	}
	index := cursor.newIndex()
	thresholds := make([]float64, binCount) // ascending
	for i := 0; i < binCount && err == nil; i++ {
		maxAbove := (cursor.Positives + cursor.Negatives) * float64(binCount-i) / float64(binCount)
		thresholds[i], err = index.findScore(func(p Point) bool { return i == 0 || p.TP+p.FP < maxAbove*(1-Tolerance) })
	}
	sums := cursor.newBinSums(nil, thresholds[1:])
	if err == nil {
		err = cursor.Reduce(sums)
	}
	var above ClassSums
	for i, bin := range slices.Backward(sums.bins) {
		totals := bin.GetTotals()
		above.Add(totals)
		flagged := above.GetTotals()
		point := Point{TP: flagged.Positives, FP: flagged.Negatives, TN: cursor.Negatives - flagged.Negatives}
		point.FN = cursor.Positives - flagged.Positives
		if n := totals.Positives + totals.Negatives; n > 0 {
			row := []float64{float64(binCount - i), thresholds[i], n, totals.Positives, bin.scores.GetValue() / n, totals.Positives / n}
			rows = append(rows, append(row, point.Value(Recall), point.Value(Precision), point.Value(Lift)))
		}
	}
	return rows, err
}
