package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Confusion has the cells of a confusion matrix, its metrics, or those of each class.
const Confusion Kind = "confusion"

var confusionKind = func() *ResultKind {
	cells := &ResultKind{
		Kind: Confusion,
		Help: "Compute the confusion matrix of a threshold or of predicted classes",
		Examples: []string{
			"confusion predictions.csv --threshold 0.5",
			"confusion predictions.csv --label species --predicted predicted_species --metrics accuracy,f1_macro",
			"confusion predictions.csv --score cat --score dog --score bird --label animal --per-class",
		},
		Function:         "confusion_matrix",
		InputColumns:     []string{"label", "predicted"},
		Options:          slices.Concat(classOptions, pointOptions, listOptions(PredictedOption, PerClassOption, ThresholdOption)),
		getKeyDictionary: getClassDictionary,
		resolveLayout:    resolvePredictedClasses,
		planSteps:        []planStep{resolveOneThreshold, checkClassCosts},
		formatHeading:    formatConfusionHeading,
	}
	wholeMatrix := *cells
	wholeMatrix.Metrics = core.MatrixMetrics
	wholeMatrix.RequiredMetrics = core.Metrics{core.N}
	wholeMatrix.appendAllGroups = (*chunkBuilder).appendMatrixMetrics

	perClass := *cells
	perClass.Metrics = core.PointMetrics.Exclude(core.Threshold, core.NetBenefit).Exclude(core.MatrixMetrics...)
	perClass.RequiredMetrics = CountMetrics.Exclude(core.Threshold)
	perClass.DefaultMetrics = core.Metrics{core.Positives, core.Precision, core.Recall, core.F1}
	perClass.KeyColumns = []string{"class"}
	perClass.appendAllGroups = (*chunkBuilder).appendClassMetrics

	cells.RequiredMetrics = core.Metrics{core.N}
	cells.KeyColumns = cellKeys
	cells.appendGroup = forEachClass((*chunkBuilder).appendCells)
	cells.selectVariant = func(r Request) *ResultKind {
		if r.Get(PerClassOption) {
			return &perClass
		} else if len(r.Get(MetricsOption)) > 0 {
			return &wholeMatrix
		}
		return nil
	}
	return cells
}()

var cellKeys = []string{"actual", "predicted"}

// HasMatrices reports whether the table has the cells of confusion matrices.
func (t *Table) HasMatrices() bool { return slices.Equal(t.plan.kind.KeyColumns, cellKeys) }

func resolvePredictedClasses(l *Layout, r Request) error {
	l.FoldBy = "" // a step may have it for another output
	if l.IsMulticlass && !r.Has(ThresholdOption) && l.Positive == "" {
		l.PredictedClasses = l.Classes
		l.Classes = nil
		l.IsMulticlass = false
	}
	if l.IsMulticlass && l.Positive == "" || l.Classes != nil && r.Get(PerClassOption) {
		return newOneScoreError(Confusion)
	}
	return checkMetricLevel(r)
}

// checkMetricLevel rejects a metric of the whole matrix for each class, and the reverse.
func checkMetricLevel(r Request) error {
	for _, name := range r.Get(MetricsOption) {
		metric, err := core.PointMetrics.Exclude(core.Threshold, core.NetBenefit).Find(name)
		isOfMatrix := slices.Contains(core.MatrixMetrics, metric)
		if isOfMatrix && r.Get(PerClassOption) {
			return suggest.Errorf("%s describes the whole matrix, not one class: remove %s", metric.Name, PerClassOption.Suggest())
		} else if err == nil && !isOfMatrix && !r.Get(PerClassOption) {
			return suggest.Errorf("%s describes one class: add %s, or choose from %s",
				metric.Name, PerClassOption.Suggest(), strings.Join(core.MatrixMetrics.ListNames(), ", "))
		}
	}
	return nil
}

func resolveOneThreshold(p *Plan) error {
	text := cmp.Or(p.request.Get(ThresholdOption), strings.Join(p.request.Get(ThresholdsOption), ","))
	if p.layout.HasPredictions() {
		text = "0" // every row is counted with the score 0
	} else if text == "" || strings.ContainsAny(text, ",:") {
		return suggest.Errorf("a confusion matrix needs one threshold (%s) or a column of predicted classes (%s)",
			ThresholdOption.Suggest("0.5"), PredictedOption.Suggest())
	}
	thresholds, err := core.ParseThresholds(text)
	if err == nil {
		p.grid, err = core.NewGrid(thresholds, p.options.Rule)
	}
	return err
}

func checkClassCosts(p *Plan) error {
	if p.layout.HasCostColumns() && slices.Contains(p.metrics, core.Cost) {
		return errors.New("the cost of each class needs costs that are numbers: for a cost column, use a sweep at that threshold")
	}
	return nil
}

func getClassDictionary(a *Aggregator) *Dictionary {
	if a.layout.HasPredictions() {
		return a.Labels
	}
	return newFixedDictionary(a.ClassNames.Positive, a.ClassNames.Negative)
}

func formatConfusionHeading(a *Aggregator, p *Plan) string {
	switch l := &a.layout; {
	case l.Predicted != "":
		return fmt.Sprintf("Actual classes from %s, predicted classes from %s.", l.Label, l.Predicted)
	case l.PredictedClasses != nil:
		return fmt.Sprintf("Actual classes from %s. The predicted class has the highest score.", l.Label)
	}
	return a.formatRule(p, fmt.Sprint(cmp.Or[any](p.request[ThresholdOption.Name], p.grid.GetThresholds()[0])))
}

func (builder *chunkBuilder) appendCells(group *GroupCounts) error {
	p, err := group.Counts.ComputePointAt(builder.plan.grid.GetThresholds()[0], builder.options)
	switch {
	case err != nil:
	case !builder.plan.layout.HasPredictions():
		for cell, count := range []float64{p.TP, p.FN, p.FP, p.TN} {
			builder.appendRow(append(slices.Clone(group.Codes), int32(1+cell/2), int32(1+cell%2)), count)
		}
	case p.Value(core.N) > 0:
		builder.appendRow(group.Codes, p.Value(core.N))
	}
	return err
}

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

// visitCells computes the matrices from which the plan's rows derive.
func (a *Aggregator) visitCells(p *Plan, visit func(groupCodes, classCodes []int32, matrix core.Matrix) error) error {
	cells := p.WithMetrics(core.Metrics{core.N})
	cells.kind = &ResultKind{KeyColumns: cellKeys, getKeyDictionary: getClassDictionary}
	cells.kind.appendGroup = forEachClass((*chunkBuilder).appendCells)
	return a.newTable(cells).VisitMatrices(visit)
}

func (builder *chunkBuilder) appendMatrixMetrics(a *Aggregator) error {
	return a.visitCells(builder.plan, func(groupCodes, _ []int32, matrix core.Matrix) error {
		builder.appendRow(groupCodes, EvaluateMetrics(builder.plan.metrics, matrix.ComputeMetric)...)
		return nil
	})
}

func (builder *chunkBuilder) appendClassMetrics(a *Aggregator) error {
	options, err := core.NewCurve(builder.options, a.IsWeighted)
	if err != nil {
		return err
	}
	return a.visitCells(builder.plan, func(groupCodes, classCodes []int32, matrix core.Matrix) error {
		classes := matrix.GetClassCurve().WithOptionsOf(options)
		for i, code := range classCodes {
			builder.appendRow(append(groupCodes, code), EvaluateMetrics(builder.plan.metrics, classes.GetPoint(i).Value)...)
		}
		return nil
	})
}
