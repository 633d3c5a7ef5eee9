package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/cmd/thresher/internal/terminal"
	"github.com/thresher-sql/thresher/pipelines"
	"github.com/thresher-sql/thresher/plugin"
	"github.com/thresher-sql/thresher/sqlfuncs/sqlsource"
)

func newEngine(ctx context.Context, sql pipelines.SQLContext) (predicate.Engine, func() error) {
	engine := sqlsource.NewEngine(ctx, sqlsource.Options(sql))
	return engine, engine.Close
}

func newStepEngine(ctx context.Context, directory string, settings arrowio.Settings) (predicate.Engine, func() error) {
	return newEngine(ctx, pipelines.SQLContext{Directory: directory, Variables: settings.Variables, Request: settings.Request})
}

func newRunner(progress *terminal.Progress) pipelines.Runner {
	executable, _ := os.Executable() // without it, the default plugin receives filtered rows
	return pipelines.Runner{
		NewQuery: func(sql string, context pipelines.SQLContext) scan.Source {
			return sqlsource.Query{SQL: sql, Options: sqlsource.Options(context)}
		},
		Report:        printDiagnostic,
		NewEngine:     newEngine,
		FilterProgram: executable,
		Progress:      progress.Update,
	}
}

var verdictWriters = map[string]func(pipelines.Outcome, io.Writer) error{
	"table": writeVerdictTable,
	"json":  pipelines.Outcome.WriteJSON,
	"junit": pipelines.Outcome.WriteJUnit,
}

func newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run PIPELINE.yaml",
		Short:   "Run a pipeline: store metrics, and fail if a gate does",
		Args:    requireInput(0),
		Example: formatExamples("run nightly.yaml --set day=2027-01-03", "run nightly.yaml --set day=2027-01-03 --check"),
	}
	variables := addVariablesFlag(command)
	isCheck := command.Flags().Bool("check", false, "validate the file and its steps' settings, and run nothing")
	format := "table"
	addStringFlag(command, &format, "format", "", "format", "format of the verdict: table, json or junit (default: table)", "table",
		"json", "junit")
	command.RunE = func(_ *cobra.Command, paths []string) error {
		if *isCheck && len(paths) == 1 {
			return checkPipeline(paths[0], variables)
		}
		if err := pipelines.InvalidateVerdicts(paths[0], variables, pipelines.ErrUnfinished); err != nil {
			return err
		}
		if verdictWriters[format] == nil || len(paths) > 1 {
			return errors.New("give one pipeline file, and table, json or junit as the format")
		}
		return runPipeline(paths[0], variables, verdictWriters[format])
	}
	return command
}

func checkPipeline(path string, variables map[string]string) error {
	pipeline, err := pipelines.Load(path, variables)
	if err == nil {
		err = runInterruptible(func(ctx context.Context) error { return newRunner(newProgress()).Check(ctx, pipeline) })
	}
	if err == nil {
		_, err = fmt.Println(terminal.SanitizeText(path), "is valid.")
	}
	return err
}

func runPipeline(path string, variables map[string]string, write func(pipelines.Outcome, io.Writer) error) error {
	return runInterruptible(func(ctx context.Context) error {
		var outcome pipelines.Outcome
		pipeline, err := pipelines.Load(path, variables)
		if err == nil {
			progress := newProgress()
			outcome, err = newRunner(progress).Run(ctx, pipeline)
			progress.Stop()
		}
		if outcome == nil { // no step has started
			return errors.Join(err, pipelines.InvalidateVerdicts(path, variables, err))
		}
		err = cmp.Or(err, write(outcome, os.Stdout))
		return cmp.Or(err, outcome.CheckGates())
	})
}

// maxListedVerdicts is the number of a step's verdicts above which passes are only counted.
const maxListedVerdicts = 40

func formatVerdictValue(value *float64) string {
	switch {
	case value == nil:
		return "NULL"
	case *value == math.Trunc(*value) && math.Abs(*value) < 1e15:
		return strconv.FormatFloat(*value, 'f', 0, 64)
	}
	return strconv.FormatFloat(*value, 'g', 6, 64)
}

func writeVerdictTable(outcome pipelines.Outcome, w io.Writer) error {
	for _, result := range outcome {
		if result.Err != nil {
			continue
		}
		rows := [][]string{{"status", "gate", "group", "value", "limit", "note"}}
		counts := map[plugin.Status]int{}
		for _, v := range result.Verdicts {
			counts[v.Status]++
			row := []string{string(v.Status), v.Gate, v.Group, formatVerdictValue(v.Value), formatVerdictValue(v.Limit), v.Note}
			for index := range row {
				row[index] = terminal.SanitizeText(row[index])
			}
			if v.Status != plugin.Pass || len(result.Verdicts) <= maxListedVerdicts {
				rows = append(rows, row)
			}
		}
		totals := fmt.Sprintf("(%d pass, %d warn, %d fail, %d unjudged)", counts[plugin.Pass], counts[plugin.Warn], counts[plugin.Fail],
			counts[plugin.Unjudged])
		text := "FAILED " + totals
		if len(result.Verdicts) == 0 {
			text = "done"
		} else if result.Passed() {
			text = "passed " + totals
		}
		if len(rows) > 1 {
			text += "\n" + terminal.AlignRows(rows, []bool{true, true, true, false, false, true}, true)
		}
		if _, err := fmt.Fprintf(w, "%s: %s\n", terminal.SanitizeText(result.Name), text); err != nil {
			return err
		}
	}
	return nil
}
