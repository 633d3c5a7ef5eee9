package core

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// MaxThresholds is the maximum number of thresholds in a grid.
const MaxThresholds = 2_000_000

// ParseThresholds parses numbers and ranges, separated by commas: "0.2,0.5", "0:1:0.01". A range is
// start:end:step in decimal arithmetic, and includes its end if a step lands on it.
func ParseThresholds(text string) (thresholds []float64, err error) {
	for item := range strings.SplitSeq(text, ",") {
		parts := strings.Split(item, ":")
		numbers := make([]float64, len(parts))
		for i, part := range parts {
			numbers[i], err = strconv.ParseFloat(strings.TrimSpace(part), 64)
			if err != nil || math.IsNaN(numbers[i]) {
				return nil, fmt.Errorf("the threshold %q is not a number: write a list such as 0.2,0.5 or a range such as 0:1:0.01",
					strings.TrimSpace(part))
			}
		}
		switch len(numbers) {
		case 1:
			thresholds = append(thresholds, numbers[0])
		case 3:
			thresholds, err = appendRange(thresholds, numbers[0], numbers[1], numbers[2])
			if err != nil {
				return nil, fmt.Errorf("the thresholds %s: %w", strings.TrimSpace(item), err)
			}
		default:
			return nil, fmt.Errorf("the range %q must be start:end:step, such as 0:1:0.01", strings.TrimSpace(item))
		}
	}
	return thresholds, nil
}

func appendRange(thresholds []float64, start, end, step float64) ([]float64, error) {
	if step <= 0 || end < start || math.IsInf(start, 0) || math.IsInf(end, 0) || math.IsInf(step, 0) {
		return nil, fmt.Errorf("a range start:end:step must be finite and ascending, such as 0:1:0.01")
	}
	first := toShortestDecimal(start)
	stride := toShortestDecimal(step)
	span := toShortestDecimal(end)
	span.Sub(span, first).Quo(span, stride)
	steps := new(big.Int).Quo(span.Num(), span.Denom())
	if !steps.IsInt64() || steps.Int64() >= int64(MaxThresholds-len(thresholds)) {
		return nil, errTooManyThresholds
	}
	// With a common denominator, each threshold is a correctly rounded quotient of integers.
	scale := new(big.Int).Mul(first.Denom(), stride.Denom())
	numerator := new(big.Int).Mul(first.Num(), stride.Denom())
	increment := new(big.Int).Mul(stride.Num(), first.Denom())
	denominator := new(big.Float).SetInt(scale)
	dividend := new(big.Float)
	quotient := new(big.Float).SetPrec(53)
	for range steps.Int64() + 1 {
		threshold, _ := quotient.Quo(dividend.SetPrec(0).SetInt(numerator), denominator).Float64()
		thresholds = append(thresholds, threshold)
		numerator.Add(numerator, increment)
	}
	return thresholds, nil
}

// toShortestDecimal returns the shortest decimal that parses as x, which is what the user typed.
func toShortestDecimal(x float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return exact
}
