package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/pipelines/report"
)

func (j job) draw(write func(io.Writer, *query.Aggregator, *query.Plan) error) error {
	return j.run(func(_ context.Context, results *aggregate.Results) error {
		plan := results.Plans[0]
		return writeOutput(j.outputPath, func(w io.Writer) error { return write(w, results.GetAggregator(plan), plan) })
	})
}

func getExtension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func newReportCommand(kind *query.ResultKind) *cobra.Command {
	command, request := newKindCommand(kind)
	command.Use += " -o report.html"
	var path string
	addStringFlag(command, &path, "output", "o", "file", "output file")
	command.RunE = func(_ *cobra.Command, names []string) error {
		switch {
		case path == "":
			return errors.New("name the report's file: -o report.html")
		case !slices.Contains([]string{"", "html", "htm"}, getExtension(path)):
			return fmt.Errorf("a report is HTML, not %s: name the file report.html, or use thresher plot for SVG and PNG", getExtension(path))
		}
		reportJob := job{kind: kind, request: request, names: names, outputPath: path}
		return reportJob.draw(func(w io.Writer, aggregator *query.Aggregator, plan *query.Plan) error {
			return report.WriteHTML(w, aggregator, plan, report.Source{Names: names})
		})
	}
	return command
}

func newPlotCommand() *cobra.Command {
	kind := query.FindResultKind(query.Plot)
	command, request := newKindCommand(kind)
	command.Use = "plot " + strings.Join(report.ListChartNames(), "|") + " FILE..."
	command.Short = "Draw one chart, in the terminal or as SVG or PNG"
	command.Example = formatExamples("plot roc predictions.csv", "plot pr predictions.csv --view negative -o chart.svg",
		"plot gains predictions.csv --models score,old_score -o gains.png")
	command.Args = requireInput(1)
	command.ValidArgsFunction = func(_ *cobra.Command, arguments []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(arguments) == 0 {
			return report.ListChartNames(), cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	var path string
	addStringFlag(command, &path, "output", "o", "file", "output file, with the extension .svg or .png")
	command.RunE = func(_ *cobra.Command, arguments []string) error {
		const defaultWidth, defaultHeight = 80, 20
		screen := getScreenSize()
		options := report.RenderOptions{
			Format: getExtension(path),
			Width:  cmp.Or(screen.Width, defaultWidth),
			Height: cmp.Or(screen.Rows, defaultHeight),
			Color:  screen.Rows > 0 && os.Getenv("NO_COLOR") == "",
		}
		switch {
		case !slices.Contains(report.ListChartNames(), arguments[0]):
			return fmt.Errorf("unknown chart %q: choose one of %s", arguments[0], strings.Join(report.ListChartNames(), ", "))
		case path != "" && options.Format != "svg" && options.Format != "png":
			return fmt.Errorf("a chart's file needs the extension .svg or .png, and %s has neither", path)
		}
		plot := job{kind: kind, request: request, names: arguments[1:], outputPath: path}
		return plot.draw(func(w io.Writer, aggregator *query.Aggregator, plan *query.Plan) error {
			return report.WriteChart(w, aggregator, plan, arguments[0], options)
		})
	}
	return command
}
