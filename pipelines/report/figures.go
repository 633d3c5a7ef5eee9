package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// view builds charts with one of the two classes as the positive one.
type view struct {
	*reportData
	isNegative bool
	// overlay, if set, replaces the one curve with those of groups, models or classes.
	overlay *comparison
}

func (v view) project(stops []stop, x, y *core.Metric) (xys plotter.XYs) {
	for _, s := range stops {
		xys = append(xys, plotter.XY{X: s.getValue(x, v.isNegative), Y: s.getValue(y, v.isNegative)})
	}
	return xys
}

func (v view) listSeries() []*series {
	if v.overlay != nil {
		return v.overlay.listDrawn()
	}
	all := *v.series
	all.curve = v.stops
	return []*series{&all}
}

func (v view) listValues(m *core.Metric) (values []float64) {
	for _, s := range v.listSeries() {
		for _, point := range s.curve {
			values = append(values, point.getValue(m, v.isNegative))
		}
	}
	return values
}

// newChart names the class and a statistic in the title, unless the chart is an overlay.
func (v view) newChart(name, title, statistic string, x, y axis) *chart {
	if v.overlay != nil {
		return newChart(name+"-by-"+v.overlay.noun, title+" by "+v.overlay.noun, x, y)
	} else if v.isNegative {
		name += "-negative"
	}
	return newChart(name, title+" for "+sanitizeText(v.getClassName(v.isNegative), 22)+statistic, x, y)
}

// addCurves draws y against x, with the slider's marker and the selected thresholds.
func (v view) addCurves(c *chart, name string, x, y *core.Metric) {
	for index, s := range v.listSeries() {
		c.addLine(cmp.Or(s.name, name), v.project(s.curve, x, y), index)
	}
	if v.overlay != nil {
		return
	}
	c.addMarker(v.project(v.stops, x, y), x == core.Threshold)
	var labels []string
	for _, s := range v.selected {
		labels = append(labels, formatExact(s.Threshold))
	}
	if x != core.Threshold {
		c.addLabeledPoints(v.project(v.selected, x, y), labels)
	}
}

// fitRateScale is logarithmic for a rate of the positive view that is tiny at the best F1.
func (v view) fitRateScale(m *core.Metric) scale {
	const maxLogRate, maxDecadeCount = 0.025, 4
	best := v.objectives[slices.IndexFunc(v.objectives, func(o *objective) bool { return o.metric == core.F1 })]
	if !best.isFound {
		return unitScale
	}
	rate := best.stop.getValue(m, false)
	least := 1.0
	for _, s := range v.stops {
		if value := s.getValue(m, false); value > 0 {
			least = min(least, value)
		}
	}
	if !(rate < maxLogRate) || least > maxLogRate/5 {
		return unitScale
	}
	return scale{kind: logScale, low: floorToDecade(max(least, rate/math.Pow10(maxDecadeCount-2))), high: 1}
}

func (v view) getScoreAxis(label string) axis { return axis{label: label, scale: v.axis.scale} }

func (v view) getPrevalence() float64 {
	return stop{Point: v.cursor.GetAllFlaggedPoint()}.getValue(core.Prevalence, v.isNegative)
}

func (v view) buildROCChart() *chart {
	x := axis{label: "False positive rate", scale: v.fitRateScale(core.FPR)}
	y := axis{label: "Recall", scale: unitScale}
	if v.isNegative { // this class's recall is 1 minus the other's false positive rate
		y.scale = x.mirror()
		x.scale = unitScale
	}
	c := v.newChart("roc", "ROC", ": AUC "+formatDecimal(v.summary.Value(core.ROCAUC)), x, y)
	if x.kind == linearScale && y.kind == linearScale && v.overlay == nil { // areas mean nothing on other scales
		curve := v.project(v.stops, core.FPR, core.Recall)
		if !v.isNegative {
			slices.Reverse(curve)
		}
		c.addArea("Area missed", append(slices.Clone(curve), plotter.XY{Y: 1}), setAlpha(orange, 110))
		for i := range curve {
			curve[i].Y = max(curve[i].X, curve[i].Y)
		}
		c.addArea("Area above chance", curve, setAlpha(blue, 55))
	}
	c.addFunction("Chance", func(x float64) float64 { return x })
	v.addCurves(c, "ROC curve", core.FPR, core.Recall)
	return c
}

func (v view) buildPrecisionRecallChart() *chart {
	x := axis{label: "Recall", scale: unitScale}
	y := axis{label: "Precision", scale: fitLinearScale(append(v.listValues(core.Precision), v.getPrevalence())...)}
	statistic := ": AP " + formatDecimal(v.summary.Value(core.AveragePrecision))
	if v.isNegative {
		x.scale = v.fitRateScale(core.FPR).mirror()
		statistic = ""
	}
	if y.high-y.low > 0.4 || y.high > 1 {
		y.scale = unitScale
	}
	c := v.newChart("pr", "Precision and recall", statistic, x, y)
	if v.overlay == nil {
		c.addFunction("Prevalence, "+formatPercent(v.getPrevalence()), func(float64) float64 { return v.getPrevalence() })
	}
	v.addCurves(c, "Precision", core.Recall, core.Precision)
	return c
}

func (v view) buildGainsChart() *chart {
	x := axis{label: "Alert rate", scale: v.fitRateScale(core.FlaggedRate)}
	if v.isNegative {
		x = axis{label: "Share of rows without an alert", scale: unitScale}
	}
	c := v.newChart("gains", "Gains", "", x, axis{label: "Recall", scale: unitScale})
	c.addFunction("Chance", func(x float64) float64 { return x })
	v.addCurves(c, "Gains curve", core.FlaggedRate, core.Recall)
	return c
}

func (v view) buildCostChart() *chart {
	const minLogRatio = 20
	costs := v.listValues(core.Cost)
	y := axis{label: "Cost", scale: fitLinearScale(costs...)}
	if low := slices.Min(costs); low > 0 && y.high > minLogRatio*low {
		y.scale = scale{kind: logScale, low: low * 0.7, high: y.high}
	}
	c := v.newChart("cost", "Cost", "", v.getScoreAxis("Threshold"), y)
	if v.overlay == nil {
		c.Title.Text = "Cost against threshold"
	}
	v.addCurves(c, "Cost", core.Threshold, core.Cost)
	return c
}

// buildDecisionChart is always for the positive class, whose probability the threshold is.
func (v view) buildDecisionChart() *chart {
	v.isNegative = false
	prevalence := v.getPrevalence()
	benefits := slices.DeleteFunc(v.listValues(core.NetBenefit), func(benefit float64) bool { return benefit < 0 })
	y := axis{label: "Net benefit", scale: fitLinearScale(append(benefits, -prevalence/10, prevalence)...)}
	c := v.newChart("decision", "Decision curve", "", v.getScoreAxis("Threshold"), y)
	c.addFunction("Alert on no row", func(float64) float64 { return 0 })
	c.addFunction("Alert on every row", func(threshold float64) float64 {
		all := v.cursor.GetAllFlaggedPoint()
		all.Threshold = threshold
		return all.Value(core.NetBenefit)
	})
	v.addCurves(c, "Model", core.Threshold, core.NetBenefit)
	return c
}

func (v view) buildMetricsChart() *chart {
	if v.overlay != nil {
		c := v.newChart("metrics", "F1", "", v.getScoreAxis("Threshold"), axis{label: "F1", scale: unitScale})
		v.addCurves(c, "F1", core.Threshold, core.F1)
		return c
	}
	c := v.newChart("metrics", "Precision, recall and F1", "", v.getScoreAxis("Threshold"), axis{label: "Value", scale: unitScale})
	for index, m := range (core.Metrics{core.Precision, core.Recall, core.F1}) {
		xys := v.project(v.stops, core.Threshold, m)
		c.addLine([]string{"Precision", "Recall", "F1"}[index], xys, index)
		c.addMarker(xys, true)
	}
	return c
}

// listBars returns the outline of a class's histogram. The outer bars include the scores beyond them.
func (v view) listBars(share *core.Metric) (bars plotter.XYs) {
	stride := 2
	if v.counts.GetEntryCount() < 5000 {
		stride = 5
	}
	last := len(v.edges) - 1
	above := v.cursor.GetAllFlaggedPoint().Value(share)
	for from := 0; from < last; from += stride {
		to := min(from+stride, last)
		left := v.edges[from].Threshold
		right := v.edges[to].Threshold
		rest := v.edges[to].Value(share) * float64(kernel.ToInt(to < last))
		height := above - rest
		if width := v.axis.getPosition(right) - v.axis.getPosition(left); from > 0 && to < last { // round edges are uneven on a log scale
			height *= float64(stride) / float64(last) / width
		}
		bars = append(bars, plotter.XY{X: left, Y: height}, plotter.XY{X: right, Y: height})
		above = rest
	}
	return slices.Concat(plotter.XYs{{X: math.Inf(-1)}}, bars, plotter.XYs{{X: math.Inf(1)}})
}

func (v view) buildHistogram() *chart {
	outlines := []plotter.XYs{v.listBars(core.Recall), v.listBars(core.FPR)}
	var heights []float64
	for _, xy := range slices.Concat(outlines...) {
		heights = append(heights, xy.Y)
	}
	y := axis{label: "Share of the class", scale: fitLinearScale(heights...)}
	c := newChart("distribution", "Score distribution of each class", v.getScoreAxis("Score"), y)
	for index, outline := range outlines {
		c.addArea("", outline, setAlpha(palette[index], 50))
		c.addLine(v.getClassName(index == 1), outline, index)
	}
	c.addMarker(v.project(v.stops, core.Threshold, core.Threshold), true)
	c.markers.Y = nil
	return c
}

func (v view) buildClassChart() *chart {
	y := axis{label: "Share of the " + v.getUnit(), scale: unitScale}
	if least := min(v.getPrevalence(), 1-v.getPrevalence()); least > 0 && least < 0.02 {
		y.scale = scale{kind: logScale, low: floorToDecade(least / 3), high: 1}
	}
	c := newChart("classes", "Class distribution", axis{scale: unitScale}, y)
	var ticks plot.ConstantTicks
	for index, count := range []float64{v.cursor.Positives, v.cursor.Negatives} {
		left := 0.12 + 0.46*float64(index)
		share := count / (v.cursor.Positives + v.cursor.Negatives)
		outline := plotter.XYs{{X: left}, {X: left, Y: share}, {X: left + 0.3, Y: share}, {X: left + 0.3}}
		name := formatCount(count) + ", " + formatPercent(share)
		c.addArea(name, outline, palette[index])
		c.lines = append(c.lines, line{name: v.getClassName(index == 1) + ": " + name, positions: c.toPositions(outline[1:3])})
		ticks = append(ticks, plot.Tick{Value: left + 0.15, Label: sanitizeText(v.getClassName(index == 1), 24) + " "})
	}
	c.X.Tick.Marker = ticks
	return c
}

func (v view) buildCalibrationChart() *chart {
	x := axis{label: "Mean score in the bin", scale: unitScale}
	if v.axis.kind == logitScale {
		x.scale = v.axis.scale
	}
	v.isNegative = false
	_, expectedError, _ := v.calibration.GetBins()
	c := v.newChart("calibration", "Calibration", ": ECE "+formatDecimal(expectedError), x, axis{label: "Observed rate", scale: x.scale})
	c.addFunction("Perfect calibration", func(x float64) float64 { return x })
	for index, s := range v.listSeries() {
		bins, _, _ := s.calibration.GetBins() // there are none unless the scores are probabilities
		var xys plotter.XYs
		for _, bin := range bins {
			xys = append(xys, plotter.XY{X: bin.MeanScore, Y: bin.ObservedRate})
		}
		c.addLine(cmp.Or(s.name, "Observed"), sampleEvenly(xys, 200), index)
		if v.overlay == nil {
			c.addLabeledPoints(sampleEvenly(xys, 200), nil)
		}
	}
	return c
}
