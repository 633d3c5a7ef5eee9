package report

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/thresher-sql/thresher/internal/core"
)

// stop is an exact point of a curve. It keeps the metrics that read unlabeled rows or cost columns, which
// are fast only for ascending thresholds.
type stop struct {
	core.Point
	alertCount, alertRate, cost float64
}

func newStop(p core.Point) stop {
	return stop{Point: p, alertCount: p.Value(core.Flagged), alertRate: p.Value(core.FlaggedRate), cost: p.Value(core.Cost)}
}

// getValue returns a metric with the positive class, or else the negative one, as positive.
func (s stop) getValue(m *core.Metric, isNegative bool) float64 {
	switch {
	case m == core.Cost:
		return s.cost
	case m == core.Flagged:
		return s.alertCount
	case m == core.FlaggedRate && isNegative:
		return 1 - s.alertRate
	case m == core.FlaggedRate:
		return s.alertRate
	case m != core.Threshold && isNegative:
		return s.SwapClasses().Value(m)
	}
	return s.Value(m)
}

// shorten returns the shortest decimal threshold with the same matrix and the same alerts.
func (of sample) shorten(cursor *core.Cursor) stop {
	const maxDigitCount = 17
	hasSameMatrix := func(threshold float64) bool {
		rounded := cursor.RoundThreshold(threshold)
		return rounded == of.Threshold || rounded > min(of.Threshold, of.neighbor) && rounded < max(of.Threshold, of.neighbor)
	}
	p := of.Point
	s := newStop(p)
	for digitCount := 1; digitCount < maxDigitCount && !math.IsInf(p.Threshold, 0) && p.Threshold != 0; digitCount++ {
		nearest := roundToDigits(s.Threshold, digitCount)
		unit := math.Pow(10, math.Floor(math.Log10(math.Abs(s.Threshold)))+1-float64(digitCount))
		for _, p.Threshold = range []float64{nearest, roundToDigits(nearest+math.Copysign(unit, s.Threshold-nearest), digitCount)} {
			if !math.IsInf(p.Threshold, 0) && hasSameMatrix(p.Threshold) && cmp.Compare(p.Value(core.Flagged), s.alertCount) == 0 {
				s.Threshold = p.Threshold
				return s
			}
		}
		p.Threshold = s.Threshold
	}
	return s
}

// sortStops sorts by threshold, and keeps the first stop of each threshold.
func sortStops(stops ...[]stop) []stop {
	all := slices.Concat(stops...)
	slices.SortStableFunc(all, func(a, b stop) int { return cmp.Compare(a.Threshold, b.Threshold) })
	return slices.CompactFunc(all, func(a, b stop) bool { return a.Threshold == b.Threshold })
}

// sample is a score's point, with the adjacent score on the side where the threshold can move. That is
// the score itself if it is unknown.
type sample struct {
	core.Point
	neighbor float64
}

// curveSampler is the [core.Reducer] that keeps the scores at which decisions change: even steps and round
// values of the recall, the false positive rate and the alerts, down to single rows at both ends.
type curveSampler struct {
	cursor   *core.Cursor
	isStrict bool
	// targets are ascending counts below a threshold: of positives, of negatives and of all rows.
	targets [3][]float64
	samples []sample
	// nextCounts has the next target of each kind, which lets most blocks be skipped at once.
	nextCounts [3]float64
	// lastScore and lastCount describe the end of the previous block.
	lastScore, lastCount float64
}

func newCurveSampler(cursor *core.Cursor, rule core.Rule, stepCount int) *curveSampler {
	s := &curveSampler{cursor: cursor, isStrict: rule == core.GT, lastCount: math.NaN()}
	for kind, total := range []float64{cursor.Positives, cursor.Negatives, cursor.Positives + cursor.Negatives} {
		for step := range stepCount + 1 {
			s.targets[kind] = append(s.targets[kind], total*float64(step)/float64(stepCount))
		}
		for decade := 1.0; decade < min(total, 1e10); decade *= 10 {
			for _, mantissa := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
				s.targets[kind] = append(s.targets[kind], total-math.Floor(mantissa*decade))
			}
			for _, mantissa := range []float64{1, 2, 5} {
				s.targets[kind] = append(s.targets[kind], mantissa*decade, total*(1-mantissa/decade/10))
			}
		}
		slices.Sort(s.targets[kind])
	}
	return s
}

func (s *curveSampler) NewFork() core.Reducer {
	return &curveSampler{cursor: s.cursor, isStrict: s.isStrict, targets: s.targets, lastCount: math.NaN()}
}

func (s *curveSampler) MergeFork(fork core.Reducer) {
	s.samples = append(s.samples, fork.(*curveSampler).samples...)
}

func (s *curveSampler) AddBlock(b *core.Block) {
	countBelow := func(kind, i int) float64 {
		positives, negatives := b.CountBelow(i)
		return [...]float64{positives, negatives, positives + negatives}[kind]
	}
	length := len(b.Scores)
	if countBelow(2, 0) != s.lastCount {
		s.nextCounts = [3]float64{}
		s.lastScore = b.Scores[0]
	}
	if countBelow(2, 0) == 0 {
		s.lastScore = math.Inf(-1)
	}
	for kind, targets := range s.targets {
		if countBelow(kind, length) <= s.nextCounts[kind] {
			continue
		}
		next := sort.SearchFloat64s(targets, countBelow(kind, 0))
		for ; next < len(targets) && targets[next] < countBelow(kind, length); next++ {
			s.addSample(b, sort.Search(length, func(i int) bool { return countBelow(kind, i+1) > targets[next] }))
		}
		s.nextCounts[kind] = targets[min(next, len(targets)-1)]
	}
	s.lastScore = b.Scores[length-1]
	s.lastCount = countBelow(2, length)
}

func (s *curveSampler) addSample(b *core.Block, i int) {
	neighbor := s.lastScore
	if s.isStrict {
		neighbor = b.Scores[min(i+1, len(b.Scores)-1)]
	} else if i > 0 {
		neighbor = b.Scores[i-1]
	}
	s.samples = append(s.samples, sample{Point: b.GetCurve().GetPoint(i), neighbor: neighbor})
}

// listStops returns the curve, from everything flagged to nothing.
func (s *curveSampler) listStops() (stops []stop) {
	slices.SortFunc(s.samples, func(a, b sample) int { return cmp.Compare(a.Threshold, b.Threshold) })
	for _, p := range slices.CompactFunc(s.samples, func(a, b sample) bool { return a.Threshold == b.Threshold }) {
		stops = append(stops, p.shorten(s.cursor))
	}
	return sortStops(stops, []stop{newStop(s.cursor.GetEndPoint())})
}
