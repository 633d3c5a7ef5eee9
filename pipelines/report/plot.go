package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/guptarohit/asciigraph"
	"gonum.org/v1/plot/plotter"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// chartKind is a chart that can be drawn alone.
type chartKind struct {
	name  string
	build func(view) *chart
	// isOfAllRows is true if groups and models are not overlaid.
	isOfAllRows, needsProbabilities bool
}

var chartKinds = []chartKind{
	{name: "roc", build: view.buildROCChart},
	{name: "pr", build: view.buildPrecisionRecallChart},
	{name: "metrics", build: view.buildMetricsChart},
	{name: "gains", build: view.buildGainsChart},
	{name: "cost", build: view.buildCostChart},
	{name: "decision", build: view.buildDecisionChart, needsProbabilities: true},
	{name: "calibration", build: view.buildCalibrationChart, needsProbabilities: true},
	{name: "distribution", build: view.buildHistogram, isOfAllRows: true},
	{name: "classes", build: view.buildClassChart, isOfAllRows: true},
}

// ListChartNames returns the names that [WriteChart] accepts.
func ListChartNames() (names []string) {
	for _, kind := range chartKinds {
		names = append(names, kind.name)
	}
	return names
}

// RenderOptions selects a chart's format: "svg", "png", or text of the given size for a terminal.
type RenderOptions struct {
	Format        string
	Width, Height int
	Color         bool
}

func buildChart(aggregator *query.Aggregator, plan *query.Plan, kind chartKind) (*chart, error) {
	data, err := computeReportData(aggregator, plan)
	switch {
	case err != nil:
		return nil, err
	case kind.needsProbabilities && !data.axis.hasProbabilities:
		return nil, fmt.Errorf("the %s chart needs probabilities, but some scores are outside [0, 1]", kind.name)
	case kind.isOfAllRows && len(plan.GetLayout().By) > 0:
		return nil, suggest.Errorf("the %s chart cannot show groups: select one with %s", kind.name, suggest.NewOption("filter"))
	case kind.name == "distribution" && plan.GetLayout().Classes != nil:
		return nil, suggest.Errorf("the distribution chart shows one score column: select it with %s", suggest.NewOption("score"))
	}
	v := view{reportData: data, isNegative: plan.GetRequest().Get(query.ViewOption) == "negative"}
	if len(plan.GetLayout().By) == 0 {
		v.overlay, err = data.compareClasses(maxChartGroups)
	} else {
		v.overlay, err = data.compareGroups(maxChartGroups, true)
	}
	if err != nil {
		return nil, err
	}
	c := kind.build(v)
	if v.overlay != nil && v.overlay.totalCount > maxChartGroups {
		c.Title.Text += fmt.Sprintf(": %d of %d", maxChartGroups, v.overlay.totalCount)
	}
	c.Title.Text = sanitizeText(cmp.Or(plan.GetRequest().Get(query.TitleOption), c.Title.Text), 62)
	return c, nil
}

// WriteChart draws one chart, with a curve for each of the first models or classes, or of the largest groups.
func WriteChart(w io.Writer, aggregator *query.Aggregator, plan *query.Plan, name string, renderOptions RenderOptions) error {
	c, err := buildChart(aggregator, plan, chartKinds[slices.Index(ListChartNames(), name)])
	if err != nil {
		return err
	}
	switch renderOptions.Format {
	case "svg":
		_, err = c.writeSVG(w)
	case "png":
		err = c.writePNG(w)
	default:
		_, err = fmt.Fprintln(w, c.renderText(renderOptions))
	}
	return err
}

func (c *chart) renderText(renderOptions RenderOptions) string {
	columns := min(max(renderOptions.Width-14, 20), 101)
	var lines [][]float64
	var names []string
	for _, l := range slices.Backward(c.lines) {
		lines = append(lines, resample(l.positions, columns))
		names = append(names, sanitizeText(l.name, 40))
	}
	if len(lines) == 0 {
		return c.Title.Text + "\nThere is nothing to draw: the rows are all of one class."
	}
	options := []asciigraph.Option{
		asciigraph.Height(min(renderOptions.Height, 20)), asciigraph.LowerBound(0), asciigraph.UpperBound(1), asciigraph.Precision(2),
		asciigraph.XAxisRange(0, 1), asciigraph.XAxisTickCount(6),
		asciigraph.XAxisValueFormatter(c.x.formatPosition), asciigraph.YAxisValueFormatter(c.y.formatPosition),
	}
	marks := []string{"●", "+", "×", "o", "#", "*", "~", ".", ":"}
	sets := []asciigraph.CharSet{}
	legend := ""
	for i, name := range names {
		sets = append(sets, asciigraph.CreateCharSet(marks[i]))
		legend = legend + "  " + marks[i] + " " + name
	}
	if renderOptions.Color {
		options = append(
			options,
			asciigraph.SeriesColors(
				[]asciigraph.AnsiColor{asciigraph.DodgerBlue, asciigraph.DarkOrange, asciigraph.MediumSeaGreen, asciigraph.Orchid}...),
		)
	}
	return fmt.Sprintf("%s\n%s\n%s up, %s across: %s", c.Title.Text,
		asciigraph.PlotMany(lines, append(options, asciigraph.SeriesChars(sets...))...), c.Y.Label.Text, c.X.Label.Text, legend)
}

// resample returns a line's height in each of a terminal's columns.
func resample(xys plotter.XYs, columns int) []float64 {
	xys = slices.Clone(xys)
	slices.SortFunc(xys, func(a, b plotter.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	heights := make([]float64, columns)
	next := 0
	for i := range heights {
		x := float64(i) / float64(columns-1)
		for next < len(xys) && xys[next].X < x {
			next++
		}
		switch {
		case next == len(xys) || next == 0 && xys[0].X > x:
			heights[i] = math.NaN()
		case next == 0:
			heights[i] = xys[0].Y
		default:
			a := xys[next-1]
			b := xys[next]
			heights[i] = a.Y + (b.Y-a.Y)*(x-a.X)/(b.X-a.X)
		}
	}
	return heights
}

func (a axis) formatPosition(position float64) string {
	if a.kind == linearScale {
		return formatTick(roundToDigits(a.getValue(position), 6))
	}
	return formatTick(a.getRoundValue(position, 2))
}
