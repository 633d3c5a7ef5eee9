package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/thresher-sql/thresher/internal/core"
)

// scaleKind is the suffix of an axis's label.
type scaleKind string

const (
	linearScale scaleKind = ""
	logScale    scaleKind = " (log scale)"
	// complementScale spreads the values near 1.
	complementScale scaleKind = " (log scale from 1)"
	logitScale      scaleKind = " (logit scale)"
)

// scale maps the values from low to high to positions from 0 to 1.
type scale struct {
	kind      scaleKind
	low, high float64
}

var unitScale = scale{high: 1}

func (s scale) transform(x float64) float64 {
	switch s.kind {
	case logScale:
		return math.Log(x)
	case complementScale:
		return -math.Log1p(-x)
	case logitScale:
		return math.Log(x) - math.Log1p(-x)
	}
	return x
}

// getPosition puts a value outside the scale on its edge.
func (s scale) getPosition(x float64) float64 {
	start := s.transform(s.low)
	return (s.transform(min(max(x, s.low), s.high)) - start) / (s.transform(s.high) - start)
}

func (s scale) getValue(position float64) float64 {
	y := s.transform(s.low)*(1-position) + s.transform(s.high)*position
	switch s.kind {
	case logScale:
		return math.Exp(y)
	case complementScale:
		return -math.Expm1(-y)
	case logitScale:
		return 1 / (1 + math.Exp(-y))
	}
	return y
}

// getRoundValue is [scale.getValue] with few digits of the value, or of its distance from 1.
func (s scale) getRoundValue(position float64, digitCount int) float64 {
	x := s.getValue(position)
	if s.kind == complementScale || s.kind == logitScale && x > 0.5 {
		return roundToDigits(1-roundToDigits(1-x, digitCount), 15)
	}
	return roundToDigits(x, digitCount)
}

// mirror returns the scale of one minus a rate.
func (s scale) mirror() scale {
	kind := map[scaleKind]scaleKind{logScale: complementScale, complementScale: logScale, logitScale: logitScale}[s.kind]
	return scale{kind: kind, low: 1 - s.high, high: 1 - s.low}
}

func floorToDecade(x float64) float64 {
	return roundToDigits(math.Pow(10, math.Floor(math.Log10(x))), 1)
}

// fitLinearScale covers the finite values, with round ends.
func fitLinearScale(values ...float64) scale {
	s := scale{low: math.Inf(1), high: math.Inf(-1)}
	for _, value := range values {
		if math.Abs(value) < maxDrawnValue {
			s = scale{low: min(s.low, value), high: max(s.high, value)}
		}
	}
	if s.low > s.high {
		return unitScale
	}
	edges := computeRoundEdges(s.low, s.high, 10)
	return scale{low: edges[0], high: edges[len(edges)-1]}
}

const maxDrawnValue = 1e300

func (s scale) listTicks() (ticks plot.ConstantTicks) {
	const minDistance = 0.125
	var candidates []float64
	switch s.kind {
	case linearScale:
		candidates = computeRoundEdges(s.low, s.high, 6)
	case logitScale:
		candidates = []float64{0.5}
	}
	for _, mantissa := range []float64{1, 5, 2} {
		for exponent := 18; exponent >= -18 && s.kind != linearScale; exponent-- {
			value := roundToDigits(mantissa*math.Pow10(exponent), 1)
			if s.kind == logScale || s.kind == logitScale && value < 0.5 {
				candidates = append(candidates, value)
			}
			if s.kind == complementScale || s.kind == logitScale && value < 0.5 {
				candidates = append(candidates, roundToDigits(1-value, 15))
			}
		}
		if s.kind == linearScale || s.transform(s.high)-s.transform(s.low) > 3*math.Ln10 {
			break
		}
	}
	for _, value := range candidates {
		position := s.getPosition(value)
		isNear := func(tick plot.Tick) bool { return math.Abs(tick.Value-position) < minDistance }
		if value >= roundToDigits(s.low, 14) && value <= roundToDigits(s.high, 14) && !slices.ContainsFunc(ticks, isNear) {
			ticks = append(ticks, plot.Tick{Value: position, Label: formatTick(value)})
		}
	}
	return ticks
}

func formatTick(value float64) string {
	if magnitude := math.Abs(value); value != 0 && (magnitude < 1e-4 || magnitude >= 1e5) {
		return strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e").Replace(strconv.FormatFloat(roundToDigits(value, 12), 'e', -1, 64))
	}
	return formatExact(roundToDigits(value, 12))
}

// computeRoundEdges covers a span in about maxCount round steps.
func computeRoundEdges(low, high, maxCount float64) []float64 {
	span := max(high-low, math.Abs(high)*1e-9, 1e-290)
	if low == high {
		span = max(1, math.Abs(high))
		low -= span / 2
		high += span / 2
	}
	exponent := math.Floor(math.Log10(span / maxCount))
	digit := 10.0
	for _, d := range []float64{5, 2, 1} {
		if d*math.Pow(10, exponent)*maxCount >= span*(1-1e-9) {
			digit = d
		}
	}
	step := digit * math.Pow(10, exponent)
	first := math.Floor(low/step + 1e-9)
	last := math.Ceil(high/step - 1e-9)
	edges, _ := core.ParseThresholds(
		fmt.Sprintf("%.0fe%.0f:%.0fe%.0[2]f:%.0[4]fe%.0[2]f", first*digit, exponent, max(last, first+1)*digit, digit))
	return edges
}
