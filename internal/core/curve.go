package core

import (
	"fmt"
	"math"
	"slices"
)

// Curve is the confusion matrix at a series of ascending thresholds. Counts are integers unless the
// rows have weights.
type Curve struct {
	Thresholds     []float64
	TP, FP, TN, FN []float64
	params         *params
}

// Point is the confusion matrix at one threshold.
type Point struct {
	Threshold      float64
	TP, FP, TN, FN float64
	params         *params
}

var defaultParams, _ = Options{}.resolveParams()

// Sweep returns the entire curve: one point for each distinct score, or for each threshold of the counts'
// grid. [Counts.NewCursor] streams it instead.
func (c *Counts) Sweep(options Options) (*Curve, error) {
	cursor, err := c.NewCursor(options)
	if err != nil {
		return nil, err
	}
	combined := new(Curve)
	return combined, cursor.VisitBlocks(func(b *Block) error {
		combined.Append(b.GetCurve())
		return nil
	})
}

// NewCurve returns an empty curve with the given options. The caller sets its columns.
func NewCurve(options Options, weighted bool) (*Curve, error) {
	p, err := options.resolveParams()
	p.weighted = weighted
	return &Curve{params: &p}, err
}

// WithOptionsOf returns the same points with the options of another curve.
func (c *Curve) WithOptionsOf(other *Curve) *Curve {
	result := *c
	result.params = other.params
	return &result
}

// Len is the number of points.
func (c *Curve) Len() int { return len(c.TP) }

// Append adds another curve's points.
func (c *Curve) Append(additional *Curve) {
	c.Thresholds = append(c.Thresholds, additional.Thresholds...)
	c.params = additional.params
	c.TP = append(c.TP, additional.TP...)
	c.FP = append(c.FP, additional.FP...)
	c.TN = append(c.TN, additional.TN...)
	c.FN = append(c.FN, additional.FN...)
}

func (c *Curve) appendPoint(threshold float64, matrix Point) {
	c.Thresholds = append(c.Thresholds, threshold)
	c.TP = append(c.TP, matrix.TP)
	c.FP = append(c.FP, matrix.FP)
	c.TN = append(c.TN, matrix.TN)
	c.FN = append(c.FN, matrix.FN)
}

// GetPoint returns the i-th point.
func (c *Curve) GetPoint(i int) Point {
	return Point{Threshold: c.Thresholds[i], TP: c.TP[i], FP: c.FP[i], TN: c.TN[i], FN: c.FN[i], params: c.params}
}

// Values returns a metric at every point, with NaN where it is undefined.
func (c *Curve) Values(m *Metric) []float64 {
	values := make([]float64, c.Len())
	c.FillValues(values, m)
	return values
}

// FillValues is [Curve.Values] into the caller's slice, which must be as long as the curve.
func (c *Curve) FillValues(values []float64, m *Metric) {
	values = values[:c.Len()]
	if m.computeAtThresholds == nil {
		fillConstant(values, math.NaN())
		return
	}
	if c.params == nil {
		c.params = &defaultParams
	}
	m.computeAtThresholds(c, values)
}

func fillConstant(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}

// SwapClasses returns the same decisions with the negative class as the positive one.
func (c *Curve) SwapClasses() *Curve {
	return &Curve{Thresholds: c.Thresholds, TP: c.TN, FP: c.FN, TN: c.TP, FN: c.FP, params: c.params}
}

// SwapClasses returns the same decision with the negative class as the positive one.
func (p Point) SwapClasses() Point { return p.ToCurve().SwapClasses().GetPoint(0) }

// ToCurve is the curve of this one point.
func (p Point) ToCurve() *Curve {
	v := []float64{p.Threshold, p.TP, p.FP, p.TN, p.FN}
	return &Curve{Thresholds: v[0:1:1], TP: v[1:2:2], FP: v[2:3:3], TN: v[3:4:4], FN: v[4:5:5], params: p.params}
}

// Value returns a metric at the point, or NaN where it is undefined.
func (p Point) Value(m *Metric) float64 { return p.ToCurve().Values(m)[0] }

// ComputePointAt returns the confusion matrix at one threshold. On a grid it must be one of the grid's.
func (c *Counts) ComputePointAt(threshold float64, options Options) (Point, error) {
	if c.storage.Grid == nil {
		grid, err := NewGrid([]float64{threshold}, options.Rule)
		if err == nil {
			c, err = c.BinOnGrid(grid)
		}
		if err != nil {
			return Point{}, err
		}
	}
	curve, err := c.Sweep(options)
	if err != nil {
		return Point{}, err
	}
	if i := slices.Index(curve.Thresholds, threshold); i >= 0 {
		return curve.GetPoint(i), nil
	}
	return Point{}, fmt.Errorf("the counts hold fixed thresholds only, and %v is not among them", threshold)
}
