package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/cmd/thresher/internal/terminal"
	"github.com/thresher-sql/thresher/eval/query"
)

func newTableCommand(kind *query.ResultKind) *cobra.Command {
	command, request := newKindCommand(kind)
	var out output
	out.addFlags(command)
	var referenceNames []string
	if kind.HasReference {
		command.Flags().StringArrayVar(&referenceNames, "against", nil, "reference `file`, glob or directory, of predictions or saved counts")
		_ = command.MarkFlagRequired("against") // the flag exists
	}
	command.RunE = func(_ *cobra.Command, names []string) error {
		if err := out.resolveFormat(); err != nil {
			return err
		}
		if kind.IsSavedCounts && out.format != encode.Parquet {
			return errors.New("counts are saved as Parquet: give -o counts.parquet")
		}
		tableJob := job{kind: kind, request: request, names: names, referenceNames: referenceNames, outputPath: out.path}
		return tableJob.run(func(ctx context.Context, results *aggregate.Results) error {
			plan := results.Plans[0]
			table := results.GetTable(plan)
			heading := results.GetAggregator(plan).FormatHeading(plan)
			if err := writeOutput(out.path, func(w io.Writer) error { return writeResult(ctx, w, &out, heading, table) }); err != nil {
				return err
			}
			for _, notice := range table.ListNotices() {
				printDiagnostic(notice.Error())
			}
			return table.GetInfeasibleError(0)
		})
	}
	return command
}

func writeResult(ctx context.Context, w io.Writer, out *output, heading string, table *aggregate.Table) error {
	if out.format == tableFormat {
		if _, err := io.WriteString(w, terminal.SanitizeText(heading)+"\n\n"); err != nil {
			return err
		}
		if table.HasMatrices() {
			return terminal.WriteConfusion(w, table.Table)
		}
	}
	return out.writeTable(w, table.Schema, func(encoder encode.Encoder) error { return table.Write(ctx, encoder) })
}
