package terminal

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// maxMatrixClasses is the maximum number of classes printed as a matrix. Per-class metrics are always
// listed.
const maxMatrixClasses = 30

// WriteConfusion draws each group's matrix, with its classes' metrics.
func WriteConfusion(w io.Writer, table *query.Table) error {
	names := table.Keys[len(table.Keys)-1].Dictionary.ListValues()
	return table.VisitMatrices(func(groupCodes, classCodes []int32, matrix core.Matrix) error {
		var labels []string
		for _, code := range classCodes {
			labels = append(labels, SanitizeText(names[code]))
		}
		heading := ""
		if len(groupCodes) > 0 {
			heading = "\n" + SanitizeText(table.DescribeGroup(groupCodes)) + "\n\n"
		}
		_, err := io.WriteString(w, heading+formatMatrix(matrix, labels)+"\n"+formatClassMetrics(matrix, labels))
		return err
	})
}

func formatCount(x float64) string {
	if x == math.Trunc(x) {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return FormatNumber(x)
}

func formatMatrix(matrix core.Matrix, labels []string) string {
	if len(labels) > maxMatrixClasses {
		return fmt.Sprintf("%d classes are too many to draw. A pipe or -o FILE gets every cell.\n", len(labels))
	}
	rows := [][]string{append([]string{"actual \\ predicted"}, labels...)}
	for _, label := range labels {
		rows = append(rows, append([]string{label}, slices.Repeat([]string{"0"}, len(labels))...))
	}
	for _, cell := range matrix {
		rows[cell.Actual+1][cell.Predicted+1] = formatCount(cell.Count)
	}
	return AlignRows(rows, []bool{true}, true)
}

func formatClassMetrics(matrix core.Matrix, labels []string) string {
	classes := matrix.GetClassCurve()
	supports := classes.Values(core.Positives)
	rows := [][]string{{"class"}}
	for _, label := range append(slices.Clone(labels), "macro average", "weighted average") {
		rows = append(rows, []string{label})
	}
	for _, m := range []*core.Metric{core.Precision, core.Recall, core.F1} {
		values := classes.Values(m)
		macro, weighted := core.AverageClasses(values, supports)
		rows[0] = append(rows[0], m.Name)
		for i, value := range append(values, macro, weighted) {
			rows[i+1] = append(rows[i+1], FormatNumber(value))
		}
	}
	rows[0] = append(rows[0], "support")
	for i, support := range supports {
		rows[i+1] = append(rows[i+1], formatCount(support))
	}
	accuracy, baseline, majority := matrix.ComputeAccuracy()
	footer := fmt.Sprintf("\nAccuracy is %s. Always predicting %q gives %s.\n",
		FormatNumber(accuracy), labels[majority], FormatNumber(baseline))
	return AlignRows(rows, []bool{true}, true) + footer
}
