package core

import "math"

// Tolerance is the relative distance within which two metric values are equal.
const Tolerance = 1e-12

func isNearlyEqual(a, b float64) bool {
	return a == b || math.Abs(a-b) <= Tolerance*math.Abs(b) && !math.IsInf(b, 0)
}

// getUnitScale returns the power of two that brings x near 1. Scaling by it is exact, and keeps products
// of huge or tiny weights in range.
func getUnitScale(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, -max(exponent, -1000))
}
