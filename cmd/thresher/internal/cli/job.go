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
	slices.SortStableFunc(options, func(a, b *query.Option) int { return kernel.ToInt(isGeneral(a)) - kernel.ToInt(isGeneral(b)) })
	request := query.Request{}
	addOptionFlags(command, request, options, kind.Metrics)
	for _, option := range options {
		command.Flags().Lookup(option.GetFlagName()).Hidden = !kind.Uses(option)
	}
	return command, request
}

func isGeneral(option *query.Option) bool {
	return !slices.ContainsFunc(query.ResultKinds, func(kind *query.ResultKind) bool { return !kind.Accepts(option) })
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
	kind           *query.ResultKind
	request        query.Request
	names          []string
	referenceNames []string
	outputPath     string
}

// run counts the files, and passes the results of its one plan to write.
func (j job) run(write func(context.Context, *aggregate.Results) error) error {
	if err := j.request.SetProcessLimits(); err != nil {
		return err
	}
	validated, err := aggregate.NewJob(j.request, aggregate.NewPlanner(j.kind.Kind))
	if err != nil {
		return err
	}
	return runInterruptible(func(ctx context.Context) error {
		engine := sqlsource.NewEngine(ctx, sqlsource.Options{Outputs: listOutputPaths(j.outputPath), Request: j.request})
		results, err := j.countFiles(ctx, validated, engine)
		if results != nil {
			defer results.Close()
		}
		if err := cmp.Or(engine.Close(), err); err != nil {
			return err
		} else if err := j.checkRows(results); err != nil {
			return err
		}
		aggregator := results.GetAggregator(results.Plans[0])
		if skipped := aggregator.GetSkippedCount(); skipped > 0 {
			printDiagnostic("rows skipped for a missing score, label or weight: " + humanize.Comma(skipped))
		}
		if notice := aggregator.CheckSpellings(); notice != nil {
			printDiagnostic(notice.Error())
		}
		return write(ctx, results)
	})
}

func (j job) countFiles(ctx context.Context, validated *aggregate.Job, engine *sqlsource.Engine) (*aggregate.Results, error) {
	input, err := j.openFiles(j.names, j.request, engine)
	if err != nil {
		return nil, err
	} else if !j.kind.HasReference {
		return validated.Run(ctx, progressSource{input}, nil)
	}
	request := j.request.Without(append(query.ListJoinOptions(), query.TableVersionOption.Option)...)
	reference, err := j.openFiles(j.referenceNames, request, engine)
	if err != nil {
		return nil, fmt.Errorf("the reference: %w", err)
	}
	return validated.Run(ctx, progressSource{input}, progressSource{reference})
}

func (j job) checkRows(results *aggregate.Results) error {
	err := results.CheckRows()
	if errors.Is(err, query.ErrNoRows) && j.request.Has(query.FilterOption) {
		err = fmt.Errorf("no row satisfies the filter %q", j.request.Get(query.FilterOption))
	}
	return scan.PrefixFileName(suggest.Truncate(strings.Join(j.names, ", ")), err)
}

func (j job) openFiles(names []string, request query.Request, engine *sqlsource.Engine) (*arrowio.Files, error) {
	files, err := arrowio.FindVersion(request, names...)
	if err != nil {
		return nil, err
	}
	if j.kind.HasReference && request.AddsColumns() && files.HasSavedCounts() { // the options are for the other side
		request = request.Without(append(query.ListJoinOptions(), query.DeriveOption.Option)...)
	}
	files.Threads = request.Get(query.ThreadsOption)
	err = files.Configure(arrowio.Settings{Request: request}, engine)
	for _, path := range listOutputPaths(j.outputPath) {
		err = cmp.Or(err, files.CheckOutput(path))
	}
	return files, err
}

// progressSource shows the progress of each scan.
type progressSource struct{ *arrowio.Files }

func (files progressSource) Scan(ctx context.Context, spec scan.Spec, newSink func() scan.Sink) error {
	progress := newProgress()
	defer progress.Stop()
	files.Progress = progress.Update
	files.Report = func(message string) {
		progress.Stop()
		printDiagnostic(message)
	}
	return files.Files.Scan(ctx, spec, newSink)
}
