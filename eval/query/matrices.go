package query

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// VisitMatrices visits each group's matrix in a confusion table. classCodes has the code of each class of the matrix.
func (t *Table) VisitMatrices(visit func(groupCodes, classCodes []int32, matrix core.Matrix) error) error {
	cells, err := t.Collect()
	width := len(t.Keys) - 2
	for start, end := 0, 0; start < cells.Len() && err == nil; start = end {
		group := cells.GetRowCodes(start)[:width:width]
		for end < cells.Len() && slices.Equal(cells.GetRowCodes(end)[:width], group) {
			end++
		}
		var classes []int32
		indexes := map[int32]int{}
		for _, code := range slices.Concat(cells.Codes[width][start:end], cells.Codes[width+1][start:end]) {
			if _, isKnown := indexes[code]; !isKnown {
				indexes[code] = len(classes)
				classes = append(classes, code)
			}
		}
		var matrix core.Matrix
		for row := start; row < end; row++ {
			actual := indexes[cells.Codes[width][row]]
			matrix = append(matrix, core.Cell{Actual: actual, Predicted: indexes[cells.Codes[width+1][row]], Count: cells.Values[0][row]})
		}
		err = visit(group, classes, matrix)
	}
	return err
}

func (a *Aggregator) computeClassMetrics(p *Plan) (*ResultChunk, error) {
	cellPlan, err := p.Request.Without(PerClassOption.Option).NewPlan(Confusion)
	if err != nil {
		return nil, err
	}
	options, err := core.NewCurve(p.Options, a.IsWeighted)
	if err != nil {
		return nil, err
	}
	builder := &chunkBuilder{ResultChunk: a.GetTable(p).newChunk()}
	return builder.ResultChunk, a.GetTable(cellPlan).VisitMatrices(func(groupCodes, classCodes []int32, matrix core.Matrix) error {
		classes := matrix.GetClassCurve().WithOptionsOf(options)
		for i, code := range classCodes {
			builder.appendRow(append(groupCodes, code), EvaluateMetrics(p.OutputMetrics, classes.GetPoint(i).Value)...)
		}
		return nil
	})
}
