package core

import (
	"math"
	"math/rand/v2"
	"sort"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Poisson draw of a small mean is one lookup of the leading bits of a uniform number. The few cells in which
// the distribution function has a step are undecided, and take more bits.
const (
	poissonCellBits   = 12
	poissonTableCount = 48
	undecidedCell     = 255
)

type poissonTables struct {
	cells      [poissonTableCount][1 << poissonCellBits]uint8
	cumulative [poissonTableCount][undecidedCell]float64
}

var getPoissonTables = sync.OnceValue(func() *poissonTables {
	tables := new(poissonTables)
	for mean := range poissonTableCount {
		cumulative := &tables.cumulative[mean]
		probability := math.Exp(-float64(mean))
		total := 0.0
		for count := range cumulative {
			total += probability
			cumulative[count] = total
			probability *= float64(mean) / float64(count+1)
		}
		count := 0
		for cell := range tables.cells[mean] {
			for cumulative[count] <= float64(cell)/(1<<poissonCellBits) {
				count++
			}
			tables.cells[mean][cell] = uint8(count)
			if cumulative[count] < float64(cell+1)/(1<<poissonCellBits) {
				tables.cells[mean][cell] = undecidedCell
			}
		}
	}
	return tables
})

// drawPoisson replaces each integer mean by a draw, and returns their sum.
func drawPoisson(draws, means []int64, source *rand.PCG) (total int64) {
	tables := getPoissonTables()
	draws = draws[:len(means)]
	var bits uint64
	for i, mean := range means {
		if i%4 == 0 {
			bits = source.Uint64()
		}
		cell := bits % (1 << poissonCellBits)
		bits >>= poissonCellBits
		draw := int64(undecidedCell)
		if uint64(mean) < poissonTableCount {
			draw = int64(tables.cells[mean][cell])
		}
		if draw == undecidedCell {
			draw = tables.drawSlowly(mean, cell, source)
		}
		draws[i] = draw
		total += draw
	}
	return total
}

func (t *poissonTables) drawSlowly(mean int64, cell uint64, source *rand.PCG) int64 {
	if mean >= poissonTableCount {
		return int64(distuv.Poisson{Lambda: float64(mean), Src: source}.Rand())
	}
	uniform := (float64(cell) + float64(source.Uint64()>>24)/(1<<40)) / (1 << poissonCellBits)
	return int64(sort.Search(undecidedCell, func(count int) bool { return t.cumulative[mean][count] > uniform }))
}
