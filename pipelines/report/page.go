package report

import (
	"cmp"
	"embed"
	"errors"
	"html/template"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/parallel"
)

//go:embed page.html page.css page.js
var assets embed.FS

// page is the data of the HTML template.
type page struct {
	Title, Positive, Negative string
	Input, Statistics         []fact
	Conclusions               []string
	Rival                     string
	Majority, Live            matrix
	Matrices                  []matrix
	Selected, AboveChance     table
	AboveChanceText           string
	// Confidence is empty if there are no intervals, and FBeta without a beta.
	Confidence, FBeta, Binning string
	Slider                     slider
	Objectives                 []objectiveResult
	Figures                    map[string][]figure
	Comparisons                []comparisonSection
	Shared                     []sharedThreshold
}

type objectiveResult struct {
	Title, Threshold, Outcome, Command string
	Stop                               int
	Table                              table
}

type sharedThreshold struct {
	Text      string
	Stop      int
	IsInitial bool
}

// WriteHTML writes the page.
func WriteHTML(w io.Writer, aggregator *query.Aggregator, plan *query.Plan, source Source) error {
	var names []string
	for _, name := range source.Names {
		names = append(names, filepath.Base(name))
	}
	p := &page{Title: sanitizeText(cmp.Or(plan.GetRequest().Get(query.TitleOption), strings.Join(names, ", "), "Predictions"), 200)}
	data, err := computeReportData(aggregator, plan)
	if err == nil {
		err = p.populate(data, source)
	}
	if err != nil && !errors.Is(err, errNoLabeledRows) {
		return err
	}
	layout, err := template.ParseFS(assets, "page.*")
	if err != nil {
		return err
	}
	return layout.ExecuteTemplate(w, "page.html", p)
}

func (p *page) populate(data *reportData, source Source) (err error) {
	p.Positive = data.names.Positive
	p.Negative = data.names.Negative
	p.Input = data.describeInput(source)
	p.Conclusions, p.Majority = data.compareWithMajorityClass()
	p.Selected = data.buildThresholdTable(data.selected...)
	for _, s := range data.selected {
		p.Matrices = append(p.Matrices, data.formatMatrix("At "+formatExact(s.Threshold), s.Point))
	}
	p.Live = data.formatMatrix("At "+formatExact(data.initial.Threshold), data.initial.Point)
	p.AboveChanceText, p.AboveChance = data.listThresholdsAboveChance()
	p.Slider = data.buildSlider()
	p.Binning = data.plan.GetRequest().Get(query.BinningOption)
	if !data.counts.IsWeighted() {
		p.Confidence = data.formatConfidence()
	}
	if data.plan.GetRequest().Has(query.BetaOption) {
		p.FBeta = data.getFBetaName()
	}

	if p.Statistics, err = data.listStatistics(); err != nil {
		return err
	}
	if p.Rival, err = data.compareWithRival(); err != nil {
		return err
	}
	return cmp.Or(p.addFigures(data), p.addObjectives(data, source), p.addComparisons(data))
}

func (p *page) addObjectives(data *reportData, source Source) error {
	for _, o := range data.objectives {
		outcome, err := data.describeOutcome(o)
		if err != nil {
			return err
		}
		result := objectiveResult{Title: o.title, Outcome: outcome, Command: formatCommand(data.plan, o, source)}
		if o.isFound {
			result.Threshold = formatExact(o.stop.Threshold)
			result.Stop = data.findStop(o.stop)
			result.Table = data.buildThresholdTable(o.stop)
		}
		p.Objectives = append(p.Objectives, result)
	}
	return nil
}

func (p *page) addFigures(data *reportData) error {
	positive := view{reportData: data}
	negative := view{reportData: data, isNegative: true}
	builders := map[string][]func() *chart{
		"classes":  {positive.buildClassChart},
		"slider":   {positive.buildHistogram, positive.buildMetricsChart},
		"roc":      {positive.buildROCChart, negative.buildROCChart},
		"pr":       {positive.buildPrecisionRecallChart, negative.buildPrecisionRecallChart},
		"decision": {positive.buildGainsChart, positive.buildCostChart},
	}
	if data.axis.hasProbabilities {
		builders["calibration"] = []func() *chart{positive.buildCalibrationChart, positive.buildDecisionChart}
	}
	sections := slices.Sorted(maps.Keys(builders))
	p.Figures = map[string][]figure{}
	for _, section := range sections {
		p.Figures[section] = make([]figure, len(builders[section]))
	}
	return parallel.RunTasks(data.plan.GetOptions().Threads, len(sections), func(_, task int) error {
		for index, build := range builders[sections[task]] {
			p.Figures[sections[task]][index] = renderFigures(build())[0]
		}
		return nil
	})
}

func (p *page) addComparisons(data *reportData) error {
	compareGroups := func(maxCount int) (*comparison, error) { return data.compareGroups(maxCount, false) }
	for _, compare := range []func(int) (*comparison, error){data.compareClasses, compareGroups} {
		c, err := compare(maxTableGroups)
		if err != nil {
			return err
		} else if c == nil {
			continue
		}
		v := view{reportData: data, overlay: c}
		charts := []*chart{v.buildROCChart(), v.buildPrecisionRecallChart()}
		if c.noun == "model" {
			charts = append(charts, v.buildGainsChart(), v.buildCostChart())
		}
		if c.noun == "model" && data.axis.hasProbabilities {
			charts = append(charts, v.buildCalibrationChart(), v.buildDecisionChart())
		}
		p.Comparisons = append(p.Comparisons, data.buildComparisonSection(c, charts...))
	}
	for _, s := range data.listSharedStops() {
		p.Shared = append(p.Shared,
			sharedThreshold{Text: formatExact(s.Threshold), Stop: data.findStop(s), IsInitial: s.Threshold == data.initial.Threshold})
	}
	return nil
}
