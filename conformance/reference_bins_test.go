package conformance

import (
	"cmp"
	"math"
	"slices"
)

// computeQuantile interpolates as NumPy does. With weights it inverts the distribution function instead.
func (s samples) computeQuantile(index, binCount int, isWeighted bool) float64 {
	sorted := samples(slices.SortedFunc(slices.Values(s), func(a, b sample) int { return cmp.Compare(a.score, b.score) }))
	if isWeighted {
		rank := 0
		for sorted[:rank+1].sumWeights()*float64(binCount) < s.sumWeights()*float64(index) {
			rank++
		}
		return sorted[rank].score
	}
	rank, fraction := math.Modf(float64((len(s)-1)*index) / float64(binCount))
	low := sorted[int(rank)].score
	high := sorted[min(int(rank)+1, len(s)-1)].score
	return low + fraction*(high-low)
}

func (g group) getBinCount() int { return int(g.options.getNumber("bins", 10)) }

func (s samples) describeBin() values {
	return values{
		"n":             s.sumWeights(),
		"positives":     s.sum(getLabel),
		"mean_score":    s.computeMean(getScore),
		"observed_rate": s.computeMean(getLabel),
	}
}

func (g group) computeCalibration() (bins []values) {
	labeled := g.samples.selectLabeled()
	binCount := g.getBinCount()
	isQuantile := g.options["binning"] == "quantile" && len(labeled) > 0
	getEdge := func(index int) float64 {
		if isQuantile {
			return labeled.computeQuantile(index, binCount, g.options.has("weight"))
		}
		return float64(index) / float64(binCount)
	}
	errorSum := 0.0
	for index := range binCount {
		low := getEdge(index)
		high := getEdge(index + 1)
		bin := labeled.where(func(x sample) bool {
			if isQuantile {
				return (x.score > low || index == 0) && x.score <= high
			}
			return x.score >= g.roundScore(low) && (x.score < g.roundScore(high) || index == binCount-1)
		}).describeBin()
		bin["bin_low"] = low
		bin["bin_high"] = high
		errorSum += weighBySupport(bin["n"], math.Abs(bin["mean_score"]-bin["observed_rate"]))
		bins = append(bins, bin)
	}
	for _, bin := range bins {
		bin["ece"] = errorSum / labeled.sumWeights()
	}
	return bins
}

func (g group) computeGains() (bins []values) {
	labeled := g.samples.selectLabeled()
	g.options = g.options.without("rule") // a bin includes its lowest score under both rules
	for index := range g.getBinCount() {
		members := labeled.where(func(x sample) bool {
			above := labeled.sum(func(other sample) float64 { return toNumber(other.score > x.score) })
			return int(above*float64(g.getBinCount())/labeled.sumWeights()) == index
		})
		if len(members) == 0 {
			continue
		}
		bin := members.describeBin()
		bin["bin"] = float64(index + 1)
		point := g.computePoint(members.listScores()[0])
		for _, name := range []string{"threshold", "recall", "precision", "lift"} {
			bin[name] = point[name]
		}
		bins = append(bins, bin)
	}
	return bins
}

func computeDrift(current, baseline group) values {
	threshold := current.options.getNumber("threshold", 0)
	v := values{
		"n":                      current.samples.sumWeights(),
		"reference_n":            baseline.samples.sumWeights(),
		"flagged_rate":           current.computePoint(threshold)["flagged_rate"],
		"reference_flagged_rate": baseline.computePoint(threshold)["flagged_rate"],
		"psi":                    math.NaN(),
		"ks_drift":               math.NaN(),
	}
	if v["n"] == 0 || v["reference_n"] == 0 {
		return v
	}
	if current.isFloat32 || baseline.isFloat32 {
		current.samples = current.samples.roundToFloat32()
		baseline.samples = baseline.samples.roundToFloat32()
	}
	v["psi"] = computePSI(current.samples, baseline)
	v["ks_drift"] = 0
	for _, score := range slices.Concat(current.samples, baseline.samples).listScores() {
		isAtMost := func(x sample) float64 { return toNumber(x.score <= score) }
		v["ks_drift"] = max(v["ks_drift"], math.Abs(current.samples.computeMean(isAtMost)-baseline.samples.computeMean(isAtMost)))
	}
	return v
}

func (s samples) roundToFloat32() samples {
	rounded := slices.Clone(s)
	for index := range rounded {
		rounded[index].score = float64(float32(rounded[index].score))
	}
	return rounded
}

func computePSI(current samples, baseline group) (psi float64) {
	var edges []float64
	for index := 1; index < baseline.getBinCount(); index++ {
		edges = append(edges, baseline.samples.computeQuantile(index, baseline.getBinCount(), baseline.options.has("weight")))
	}
	maximum := slices.Max(baseline.samples.listScores())
	// An even index is a right-closed bin. An odd index holds the scores equal to an edge that is a bin of its own.
	findBin := func(score float64) int {
		belowCount := len(selectWhere(edges, func(edge float64) bool { return edge < score }))
		equalCount := len(selectWhere(edges, func(edge float64) bool { return edge == score }))
		if equalCount > 1 || equalCount == 1 && belowCount == 0 && score == maximum {
			return 2*belowCount + 1
		}
		return 2 * belowCount
	}
	for bin := range 2*len(edges) + 1 {
		isInBin := func(x sample) float64 { return toNumber(findBin(x.score) == bin) }
		share := max(current.computeMean(isInBin), 1e-4)
		baselineShare := max(baseline.samples.computeMean(isInBin), 1e-4)
		psi += (share - baselineShare) * math.Log(share/baselineShare)
	}
	return psi
}
