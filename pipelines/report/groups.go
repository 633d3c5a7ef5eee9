package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// The maximum number of groups in a table, and in a chart.
const maxTableGroups, maxChartGroups = 200, 7

// comparison is some groups, models or classes, from the largest down or in the options' order.
type comparison struct {
	// noun is group, model or class.
	noun       string
	series     []*series
	totalCount int
}

func (c *comparison) listDrawn() []*series { return c.series[:min(len(c.series), maxChartGroups)] }

func (data *reportData) newSharedGrid() (*core.Grid, error) {
	var thresholds []float64
	for _, s := range data.listSharedStops() {
		thresholds = append(thresholds, s.Threshold)
	}
	return core.NewGrid(thresholds, data.plan.GetOptions().Rule)
}

// summarizeSeries keeps no counts, which are valid only during the visit of a group.
func (data *reportData) summarizeSeries(name string, counts *core.Counts, grid *core.Grid, isDrawn bool) (*series, error) {
	s, err := newSeries(sanitizeText(name, 80), counts, data.plan)
	if err == nil {
		err = s.reduce(map[bool]int{false: 1, true: 100}[isDrawn], grid, core.Metrics{core.BestF1})
	}
	if err != nil {
		return nil, err
	}
	s.bestF1Threshold = s.formatBestF1Threshold()
	s.lookup = core.Lookup{}
	s.cursor.Close()
	return s, s.err
}

// compareClasses returns nil if there is one score column.
func (data *reportData) compareClasses(maxCount int) (*comparison, error) {
	if data.layout.Classes == nil {
		return nil, nil
	}
	grid, err := data.newSharedGrid()
	c := &comparison{noun: data.layout.ClassKey, series: make([]*series, min(maxCount, len(data.classes))), totalCount: len(data.classes)}
	for index := 0; index < len(c.series) && err == nil; index++ {
		c.series[index], err = data.summarizeSeries(data.layout.Classes[index], data.classes[index].Counts, grid, index < maxChartGroups)
	}
	return c, err
}

// compareGroups returns the largest groups, or nil if there are no group columns. A chart has each
// group's models or classes, and the page only the first.
func (data *reportData) compareGroups(maxCount int, drawsEachClass bool) (*comparison, error) {
	if len(data.layout.By) == 0 {
		return nil, nil
	}
	groups := data.aggregator.Groups
	totals, _, err := query.SumClasses(groups, 1, 1)
	grid, gridErr := data.newSharedGrid()
	if err = cmp.Or(err, gridErr); err != nil {
		return nil, err
	}
	var order []int
	for index := 0; index < len(totals); index++ {
		if drawsEachClass || index%len(data.classes) == 0 {
			order = append(order, index)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(totals[b].Positives+totals[b].Negatives, totals[a].Positives+totals[a].Negatives)
	})
	c := &comparison{noun: "group", series: make([]*series, min(maxCount, len(order))), totalCount: len(order)}
	table := data.aggregator.GetTable(data.plan)
	keyCount := len(data.layout.By) + kernel.ToInt(drawsEachClass && data.layout.Classes != nil)
	return c, groups.Visit(data.plan.GetOptions().Threads, func(group *query.GroupCounts) (err error) {
		if rank := slices.Index(order[:len(c.series)], group.Index); rank >= 0 {
			name := table.DescribeGroup(group.Codes[:keyCount])
			c.series[rank], err = data.summarizeSeries(name, group.Counts, grid, rank < maxChartGroups)
		}
		return err
	})
}

// comparisonSection is a sortable table, whose shared columns follow a choice of threshold, and its charts.
type comparisonSection struct {
	Title, Note string
	Table       table
	Figures     []figure
	// SharedTexts has, for each threshold and each row, the cells from the column FirstShared on, separated by semicolons.
	SharedTexts [][]string
	FirstShared int
	// OrderColumn and IsDescending put the worst first.
	OrderColumn  int
	IsDescending bool
}

func (data *reportData) buildComparisonSection(c *comparison, charts ...*chart) comparisonSection {
	section := comparisonSection{Title: "By " + c.noun, Figures: renderFigures(charts...), FirstShared: 3}
	shared := []tableColumn{alertsColumn, alertRateColumn, {name: "Precision", metric: core.Precision}, {name: "Recall", metric: core.Recall},
		{name: "FPR", metric: core.FPR}, {name: "F1", metric: core.F1}}
	if data.plan.GetRequest().HasCosts() {
		shared = append(shared, costColumn)
	}
	worst := shared[len(shared)-1]
	section.OrderColumn = section.FirstShared + len(shared) - 1
	section.IsDescending = worst.metric == core.Cost
	size := map[bool]string{false: "Rows", true: "Weight"}[data.counts.IsWeighted()]
	section.Table.Header = slices.Concat([]string{strings.ToUpper(c.noun[:1]) + c.noun[1:], size, "Prevalence"},
		listNames(shared), []string{"ROC AUC", "Average precision", "Best F1", "at threshold"})
	ordered := slices.Clone(c.series)
	computeSortKey := func(s *series) float64 {
		return -float64(worst.metric.Better) * s.fixed[data.initial.Threshold].getValue(worst.metric, false)
	}
	slices.SortStableFunc(ordered, func(a, b *series) int { return cmp.Compare(computeSortKey(b), computeSortKey(a)) })
	for _, s := range ordered {
		value := s.summary.Value
		texts := slices.Concat([]string{s.name, formatCount(value(core.N)), formatPercent(value(core.Prevalence))},
			formatColumns(shared, s.fixed[data.initial.Threshold]),
			[]string{formatDecimal(value(core.ROCAUC)), formatDecimal(value(core.AveragePrecision))},
			[]string{formatDecimal(value(core.BestF1)), s.bestF1Threshold})
		row := newRow(texts)
		row[section.OrderColumn+1].Detail = formatInterval(value(core.ROCAUCLow), value(core.ROCAUCHigh))
		section.Table.Rows = append(section.Table.Rows, row)
	}
	for _, threshold := range data.listSharedStops() {
		var rows []string
		for _, s := range ordered {
			rows = append(rows, strings.Join(formatColumns(shared, s.fixed[threshold.Threshold]), ";"))
		}
		section.SharedTexts = append(section.SharedTexts, rows)
	}
	section.Note = fmt.Sprintf("The columns from Alerts to %s are at the shared threshold, and the worst %[1]s comes first.", worst.name)
	section.Note += " A heading sorts by its column."
	if c.totalCount > maxChartGroups {
		which := map[bool]string{false: "first", true: "largest"}[c.noun == "group"]
		section.Note += fmt.Sprintf(" Of %s, the table has the %s %d and the charts %d.", formatCount(float64(c.totalCount)), which,
			len(c.series), maxChartGroups)
	}
	return section
}
