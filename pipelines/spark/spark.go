// Package spark implements the stages of a job that Spark schedules. Each stage reads a line of JSON
// and an Arrow stream, and writes an Arrow stream.
//
//	plan    on the driver: validates the request and the labels, and splits large groups into score ranges
//	count   on each partition: converts rows to fragments of counts, keyed by group and range
//	reduce  on each range: converts fragments to result rows, or to one partial result
//	finish  on each group: combines partial results into the result row
//
// Each partition sends every range its class totals below and above the range, so one shuffle suffices.
package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// job is the configuration of every stage.
type job struct {
	Kind query.Kind `json:"kind"`
	// Options are the user's, and Request names the columns.
	Options map[string]query.StringList `json:"options"`
	Request query.Request               `json:"columns"`
	// Source names the input in messages.
	Source string `json:"source"`
	// Labels are all distinct labels, and Ranges is the target number of ranges. The plan stage uses both.
	Labels []string `json:"labels"`
	Ranges int      `json:"ranges"`
	// SplitPoints holds, for each large group, the scores at which its second and later ranges begin.
	SplitPoints map[string][]float64 `json:"split_points"`

	plan   *query.Plan
	layout *query.Layout
	in     io.Reader
	out    io.Writer
}

// Run runs one stage.
func Run(stage string, in io.Reader, out io.Writer) (err error) {
	run := map[string]func(*job) error{
		"plan":   (*job).runPlanStage,
		"count":  (*job).runCountStage,
		"reduce": (*job).runReduceStage,
		"finish": (*job).runFinishStage,
	}[stage]
	if run == nil {
		return fmt.Errorf("unknown stage %q: use thresher_spark and thresher-plugin of the same release", stage)
	}
	input := bufio.NewReaderSize(in, 64<<10)
	output := bufio.NewWriterSize(out, 64<<10)
	j := &job{in: input, out: output}
	line, err := input.ReadBytes('\n')
	err = cmp.Or(err, query.DecodeJSON(line, j))
	if err != nil {
		return fmt.Errorf("in the options: %w", err)
	}
	if err := j.applyOptions(); err != nil {
		return err
	}
	j.plan, err = j.Request.NewPlan(j.Kind)
	if err != nil {
		return err
	}
	j.layout = j.plan.GetLayout()
	if j.layout.HasCostColumns() {
		return errors.New("on Spark each cost must be a number: for a cost column, use SQL or the command line")
	}
	if err := j.Request.Without(query.ThreadsOption.Option).SetProcessLimits(); err != nil {
		return err
	}
	return cmp.Or(run(j), output.Flush())
}

func (j *job) applyOptions() error {
	j.Request = j.Request.With(query.ThreadsOption, 1) // Spark gives a task one core
	kind := query.FindResultKind(j.Kind)
	if kind == nil {
		return fmt.Errorf("unknown result kind %q", j.Kind)
	}
	names := query.ListOptionNames(query.ListOptions(j.Kind, query.InSpark))
	for _, name := range slices.Sorted(maps.Keys(j.Options)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the function has no option %q on Spark%s; the options are weight, %s",
				name, suggest.FormatHint(name, names), strings.Join(names, ", "))
		}
		if err := j.Request.Set(name, j.Options[name]...); err != nil {
			return err
		}
	}
	j.Request = kind.WithFunctionMetrics(j.Request)
	return nil
}

// aggregateInput counts the input's raw rows, as counts at the job's thresholds. The caller closes the results.
func (j *job) aggregateInput() (*aggregate.Results, error) {
	counting, err := aggregate.NewJob(j.Request, func(query.Request) ([]*query.Plan, error) {
		plan, err := j.plan.NewPartitionPlan()
		return []*query.Plan{plan}, err
	})
	if err != nil {
		return nil, err
	}
	return counting.Run(context.Background(), scan.SourceFunc(j.scanInput), nil)
}

func (j *job) scanInput(_ context.Context, spec scan.Spec, newSink func() scan.Sink) error {
	records := scan.RecordProjector{Spec: spec, Sink: newSink()}
	origin := scan.Origin{File: j.Source, FirstRow: 1}
	return ipcread.ReadStream(j.in, func(record arrow.RecordBatch) error {
		defer func() { origin.FirstRow += record.NumRows() }()
		return records.Add(record, origin)
	})
}

func encodeGob(value any) []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(value) // these types always encode
	return data.Bytes()
}

func decodeGob(data []byte, value any) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
