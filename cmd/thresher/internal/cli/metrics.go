package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thresher-sql/thresher/cmd/thresher/internal/terminal"
	"github.com/thresher-sql/thresher/internal/core"
)

func newMetricsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "metrics [NAME...]",
		Short:   "List the metrics, or show the definitions of some",
		Example: formatExamples("metrics", "metrics mcc partial_auc"),
		RunE: func(_ *cobra.Command, names []string) error {
			text, err := describeMetrics(names)
			if err == nil {
				_, err = fmt.Print(text)
			}
			return err
		},
	}
}

func describeMetrics(names []string) (string, error) {
	sections := []struct {
		title   string
		metrics core.Metrics
	}{
		{title: "At a threshold (sweep, best, gates with a threshold)", metrics: core.PointMetrics},
		{title: "Over all thresholds (summary, gates)", metrics: core.SummaryMetrics.Union(core.ClassMetrics...)},
		{title: "Comparison of two models (compare, gates)", metrics: core.ComparisonMetrics},
		{title: "Calibration", metrics: core.ReliabilityMetrics},
		{title: "Gains", metrics: core.GainsMetrics},
		{title: "Drift (drift, gates)", metrics: core.DriftMetrics},
	}
	var all core.Metrics
	var paragraphs []string
	for _, section := range sections {
		all = all.Union(section.metrics...)
		var rows [][]string
		for _, metric := range section.metrics {
			rows = append(rows, []string{"  " + metric.Name, metric.Description})
		}
		if len(names) == 0 {
			paragraphs = append(paragraphs, section.title+":\n"+terminal.AlignRows(rows, []bool{true, true}, false))
		}
	}
	for _, name := range names {
		metric, err := all.Find(name)
		if index := slices.Index(all.ListNames(), strings.ToLower(name)); index >= 0 { // also without its argument
			metric = all[index]
			err = nil
		}
		if err != nil {
			return "", err
		}
		rows := [][]string{{"  formula", metric.Formula}, {"  NULL when", metric.UndefinedWhen}, {"  equivalent", metric.Equivalent}}
		rows = slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
		paragraphs = append(paragraphs,
			terminal.AlignRows(append([][]string{{metric.Name, metric.Description}}, rows...), []bool{true, true}, false))
	}
	return strings.Join(paragraphs, "\n"), nil
}
