package kernel

import (
	"math"
	"math/bits"
)

// BinLocator counts the bounds that are less than or equal to each value. It divides the bounds' span
// into equal cells, and searches only the bounds in a value's cell.
type BinLocator struct {
	bounds               []float64 // padded with NaN, which compares false
	boundsBeforeCell     []int32   // the bounds in earlier cells
	low, scale, lastCell float64
	searchDepth          int         // binary search steps in the largest cell
	spacing              *[6]float64 // parameters of the vector implementation, if the bounds are uniform
}

// NewBinLocator takes ascending bounds. Any NaN among them must come last.
func NewBinLocator(bounds []float64) *BinLocator {
	l := &BinLocator{low: math.MaxFloat64}
	high := -math.MaxFloat64
	for _, bound := range bounds {
		if math.Abs(bound) <= math.MaxFloat64 {
			l.low = min(l.low, bound)
			high = max(high, bound)
		}
	}
	for cells := 2 * len(bounds); ; cells *= 4 {
		l.lastCell = float64(cells)
		l.scale = min(max(l.lastCell/(high-l.low), 1e-300), 1e300)
		l.boundsBeforeCell = make([]int32, cells+2)
		maxCellSize := int32(0)
		for _, bound := range bounds {
			if !math.IsNaN(bound) {
				cell := l.getCellIndex(bound)
				l.boundsBeforeCell[cell+1]++
				maxCellSize = max(maxCellSize, l.boundsBeforeCell[cell+1])
			}
		}
		l.searchDepth = max(1, bits.Len32(uint32(maxCellSize)))
		if l.searchDepth == 1 || cells >= 1<<15 {
			break
		}
	}
	for cell := 1; cell < len(l.boundsBeforeCell); cell++ {
		l.boundsBeforeCell[cell] += l.boundsBeforeCell[cell-1]
	}
	l.bounds = append(l.bounds, bounds...)
	l.spacing = computeSpacing(bounds)
	for range 1 << l.searchDepth {
		l.bounds = append(l.bounds, math.NaN())
	}
	return l
}

// computeSpacing returns nil unless every bound is very near its uniformly spaced position. A value
// further from such a position than the maximum error lies on that side of the bound.
func computeSpacing(bounds []float64) *[6]float64 {
	last := float64(len(bounds) - 1)
	scale := 1.0
	maxError := 1e-12
	if last > 0 {
		scale = last / (bounds[len(bounds)-1] - bounds[0])
	}
	for i, bound := range bounds {
		maxError = max(maxError, 2*math.Abs(float64((bound-bounds[0])*scale)-float64(i)))
	}
	if isUniform := maxError < 0.125; !isUniform {
		return nil
	}
	return &[6]float64{bounds[0], scale, -0.25, last + 0.25, maxError * maxError, 1}
}

// getCellIndex returns monotonic in x, which is sufficient for exact results.
func (l *BinLocator) getCellIndex(x float64) int32 {
	cellIndex := float64((x - l.low) * l.scale)
	if cellIndex < 0 {
		return 0
	}
	if cellIndex > l.lastCell {
		return int32(l.lastCell)
	}
	return int32(cellIndex)
}

// LocateBins sets out[i] to twice the number of bounds <= x[i], plus its label.
func LocateBins[F Float](l *BinLocator, out []int32, x []F, labels []bool) {
	out = out[:len(x)]
	labels = labels[:len(x)]
	n := alignToVector(len(x))
	if n > 0 && l.spacing != nil {
		binUniformVector(out, x[:n], labels, l.bounds, l.spacing)
		out = out[n:]
		x = x[n:]
		labels = labels[n:]
		n = 0
	} else if n > 0 {
		cellsVector(out, x[:n], l.low, l.scale, l.lastCell)
	}
	for i := n; i < len(x); i++ {
		out[i] = l.getCellIndex(float64(x[i]))
	}
	before := l.boundsBeforeCell
	bounds := l.bounds
	if l.searchDepth == 1 {
		for i, cell := range out {
			boundIndex := int(before[cell])
			out[i] = int32(2*(boundIndex+ToInt(float64(x[i]) >= bounds[boundIndex])) + ToInt(labels[i]))
		}
		return
	}
	for i, cell := range out {
		out[i] = before[cell]
	}
	for stride := 1 << (l.searchDepth - 1); stride > 1; stride /= 2 {
		for i, boundIndex := range out {
			out[i] = boundIndex + int32(stride&-ToInt(float64(x[i]) >= bounds[int(boundIndex)+stride-1]))
		}
	}
	for i, boundIndex := range out {
		out[i] = 2*(boundIndex+int32(ToInt(float64(x[i]) >= bounds[boundIndex]))) + int32(ToInt(labels[i]))
	}
}
