package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/cmd/thresher/internal/terminal"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
	"github.com/thresher-sql/thresher/sqlfuncs/sqlsource"
)

func formatExamples(examples ...string) string {
	return "  thresher " + strings.Join(examples, "\n  thresher ")
}

// newKindCommand returns a command that counts files, and the request that its flags fill.
func newKindCommand(kind *query.ResultKind) (*cobra.Command, query.Request) {
	command := &cobra.Command{
		Use:     string(kind.Kind) + " FILE...",
		Short:   kind.Help,
		Example: formatExamples(kind.Examples...),
		Args:    requireInput(0),
	}
	options := query.ListOptions(kind.Kind, 0)
	// Those that are particular to the command come first.
	slices.SortStableFunc(options, func(a, b *query.Option) int { return kernel.ToInt(a.Kinds == nil) - kernel.ToInt(b.Kinds == nil) })
	request := query.Request{}
	addOptionFlags(command, request, options, kind.Metrics)
	return command, request
}

// requireInput requires a file after some other arguments.
func requireInput(leadingCount int) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		if len(arguments) <= leadingCount {
			return fmt.Errorf("name the input, or - for standard input: %s", command.UseLine())
		}
		return nil
	}
}

func newProgress() *terminal.Progress {
	var w io.Writer
	if term.IsTerminal(int(os.Stderr.Fd())) {
		w = os.Stderr
	}
	return terminal.NewProgress(w)
}

// job is one command's read of its input files.
type job struct {
	kind           query.Kind
	request        query.Request
	names          []string
	referenceNames []string
	outputPath     string
}

// run counts the files, and passes the finished counter to write.
func (j job) run(write func(context.Context, *aggregate.Counter) error) error {
	if _, err := j.request.NewPlan(j.kind); err != nil {
		return err
	}
	return runInterruptible(func(ctx context.Context) (err error) {
		engine := sqlsource.NewEngine(ctx, sqlsource.Options{Outputs: listOutputPaths(j.outputPath), Request: j.request})
		defer engine.Close()
		input, err := j.openFiles(j.names, j.request, engine)
		if err != nil {
			return err
		}
		var reference *arrowio.Files
		if j.referenceNames != nil {
			request := j.request.Without(append(query.ListJoinOptions(), query.TableVersionOption.Option)...)
			if reference, err = j.openFiles(j.referenceNames, request, engine); err != nil {
				return fmt.Errorf("the reference: %w", err)
			}
		}
		return scan.RunWithRetry(func() error {
			return j.count(ctx, input, reference, func(counter *aggregate.Counter) error {
				if err := engine.Close(); err != nil {
					return err
				}
				return write(ctx, counter)
			})
		})
	})
}

func (j job) count(ctx context.Context, input, reference *arrowio.Files, write func(*aggregate.Counter) error) error {
	budget, spillFile, err := query.SetProcessLimits(j.request.Get(query.MemoryLimitOption), j.request.Get(query.ThreadsOption))
	if err != nil {
		return err
	}
	defer spillFile.Close()
	counter, err := aggregate.NewCounter(j.request, aggregate.NewPlanner(j.kind), budget)
	if err != nil {
		return err
	}
	if err := scanFiles(ctx, input, counter.GetScanSpec(), counter.NewSink); err != nil {
		return err
	}
	if reference != nil {
		if err := scanFiles(ctx, reference, counter.GetScanSpec(), counter.NewReferenceSink); err != nil {
			return fmt.Errorf("the reference: %w", err)
		}
	}
	err = counter.Finish()
	if err == nil {
		err = counter.CheckRows()
	}
	if errors.Is(err, query.ErrNoRows) && j.request.Has(query.FilterOption) {
		err = fmt.Errorf("no row satisfies the filter %q", j.request.Get(query.FilterOption))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", suggest.Truncate(strings.Join(j.names, ", ")), err)
	}
	if skipped := counter.GetSkippedCount(); skipped > 0 {
		printDiagnostic("rows skipped for a missing score, label or weight: " + humanize.Comma(skipped))
	}
	if spellings := counter.DescribeMergedSpellings(); spellings != "" {
		printDiagnostic("labels that differ only in letter case were merged: " + spellings + ". Add --case-sensitive to keep them apart")
	}
	return write(counter)
}

func (j job) openFiles(names []string, request query.Request, engine *sqlsource.Engine) (*arrowio.Files, error) {
	files, err := arrowio.FindVersion(request, names...)
	if err != nil {
		return nil, err
	}
	if j.kind == query.Drift && request.AddsColumns() && files.HasSavedCounts() { // the options are for the other side
		request = request.Without(append(query.ListJoinOptions(), query.DeriveOption.Option)...)
	}
	files.Threads = request.Get(query.ThreadsOption)
	err = files.Configure(arrowio.Settings{Request: request}, engine)
	for _, path := range listOutputPaths(j.outputPath) {
		err = cmp.Or(err, files.CheckOutput(path))
	}
	return files, err
}

func scanFiles(ctx context.Context, files *arrowio.Files, spec scan.Spec, newSink func() scan.Sink) error {
	progress := newProgress()
	defer progress.Stop()
	files.Progress = progress.Update
	files.Report = func(message string) {
		progress.Stop()
		printDiagnostic(message)
	}
	return files.Scan(ctx, spec, newSink)
}
