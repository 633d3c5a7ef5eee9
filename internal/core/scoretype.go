package core

import "math"

// ScoreType is a score's floating-point type.
type ScoreType int

// The score types, from the most precise.
const (
	Float64 ScoreType = iota
	Float32
	Float16
	scoreTypeCount = iota
)

func (t ScoreType) String() string { return [...]string{"float64", "float32", "float16"}[t] }

// Round returns the nearest value of this type. A finite value outside its range is returned unchanged,
// since an infinity would tie with infinite scores.
func (t ScoreType) Round(x float64) float64 {
	rounded := x
	switch t {
	case Float32:
		rounded = float64(float32(x))
	case Float16:
		_, exponent := math.Frexp(x)
		unit := math.Ldexp(1, max(exponent-11, -24))
		rounded = math.RoundToEven(x/unit) * unit
		if math.Abs(rounded) > 65504 {
			return x
		}
	}
	if math.IsInf(rounded, 0) {
		return x
	}
	return rounded
}

// getEpsilon returns the difference between 1 and the next larger value of the type.
func (t ScoreType) getEpsilon() float64 {
	return [...]float64{Float64: 0x1p-52, Float32: 0x1p-23, Float16: 0x1p-10}[t]
}
