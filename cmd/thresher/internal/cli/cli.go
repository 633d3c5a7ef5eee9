// Package cli is the thresher command. It only translates flags to requests, and results to output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/thresher-sql/thresher/cmd/thresher/internal/terminal"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/atomicfile"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/version"
	"github.com/thresher-sql/thresher/pipelines"
	"github.com/thresher-sql/thresher/pipelines/step"
	"github.com/thresher-sql/thresher/plugin"
)

// The exit statuses.
const (
	exitSuccess    = 0
	exitGateFailed = 1
	exitError      = 2
)

// Main runs the command with the process's arguments, and returns its exit status.
func Main() int {
	if plugin.IsStartedByHost() && len(os.Args) == 1 { // thresher run starts this program for a step with SQL or labels
		plugin.ServeWithFilters(step.Run, newStepEngine)
		return exitSuccess
	}
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "thresher",
		Short: "What happens at each threshold of a classifier's scores, and which to choose",
		Long: `Thresher shows what happens at each threshold of a classifier's scores, exactly.

FILE is Parquet, Arrow, CSV, TSV or JSON Lines; a glob; a directory; or - for standard input.
The exit status is 0 on success, 1 if a gate or a condition was not met, and 2 on an error.`,
		Example: `  thresher summary predictions.csv --score p_fraud --label outcome --positive fraud
  thresher sweep predictions.parquet --thresholds 0.2,0.5,0.8
  thresher best predictions.parquet --maximize precision --subject-to 'recall >= 0.9'`,
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	for _, kind := range query.ListOutputKinds() {
		if kind.IsTable() {
			root.AddCommand(newTableCommand(kind))
		} else {
			root.AddCommand(newReportCommand(kind))
		}
	}
	root.AddCommand(newPlotCommand(), newSQLCommand(), newRunCommand(), newMetricsCommand())
	err := root.Execute()
	if err == nil {
		return exitSuccess
	}
	printDiagnostic(err.Error())
	if errors.Is(err, core.ErrNoThreshold) || errors.As(err, new(pipelines.GateError)) {
		return exitGateFailed
	}
	return exitError
}

func printDiagnostic(message string) {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = terminal.SanitizeText(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintln(os.Stderr, "thresher:", strings.Join(lines, "\n"))
}

var errInterrupted = errors.New("interrupted")

// cancellationTimeout is the time that work has to return after an interrupt. A read of an idle pipe never does.
const cancellationTimeout = 700 * time.Millisecond

// runInterruptible runs work that Ctrl-C or SIGTERM cancels, so that it can remove its temporary files.
func runInterruptible(work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	done := make(chan error, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case <-signals:
		cancel(errInterrupted)
	}
	select {
	case <-done: //nolint:errcheck // the signal is the cause of any error
	case <-time.After(cancellationTimeout):
		atomicfile.DiscardAll()
	}
	return errInterrupted
}
