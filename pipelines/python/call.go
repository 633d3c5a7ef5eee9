// Package python is the Go side of the Python package: it runs one call on arrays, an Arrow stream or
// files. It also generates the package's functions from the tables of options, result kinds and metrics.
package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/storage/s3store"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/parallel"
	"github.com/thresher-sql/thresher/internal/suggest"
	"github.com/thresher-sql/thresher/pipelines/report"
)

// Call is one call of a Python function.
type Call struct {
	// Function is the name of a table function, of an aggregate, or report.
	Function string        `json:"function"`
	Options  query.Request `json:"options"`
	// Argument is the parameter of an aggregate that has no option for it.
	Argument  string `json:"argument"`
	Input     Input  `json:"input"`
	Reference *Input `json:"reference"`
	// ListsColumns asks for the names of the input columns, each followed by a NUL, instead of the result.
	ListsColumns bool `json:"lists_columns"`
	// Output asks for Text to be written to that path, instead of a function's result.
	Output string `json:"output"`
	Text   string `json:"text"`
	// Environment has Python's variables, if the call has paths. Go's own copy is from when it was loaded.
	Environment map[string]string `json:"environment"`
}

// IsShort reports whether the call ends too soon to be worth interrupting.
func (c *Call) IsShort() bool {
	isSmall := c.Input.Arrays != nil && c.Input.RowCount <= maxShortRowCount && c.Reference == nil
	return c.ListsColumns || isSmall && !c.Options.Has(query.BootstrapOption) && !c.Options.Has(query.ByOption)
}

// Run returns an aggregate's value. It writes a table as an Arrow stream, and a report as HTML.
func (c *Call) Run(ctx context.Context, w io.Writer) (value float64, err error) {
	defer func() { err = renameOptions(err) }()
	defer parallel.RecoverPanic(&err)
	c.updateEnvironment()
	if c.Output != "" {
		return 0, storage.WriteFile(c.Output, func(w io.Writer) error {
			_, err := io.WriteString(w, c.Text)
			return err
		})
	}
	function, err := findFunction(c.Function)
	if err != nil {
		return 0, err
	}
	job, err := aggregate.NewJob(function.completeRequest(c), function.newPlanner(ctx))
	if err != nil {
		return 0, err
	}
	if c.ListsColumns {
		for _, column := range job.ListColumns() {
			fmt.Fprint(w, column.Name, "\x00")
		}
		return 0, nil
	}
	results, err := job.Run(ctx, c.Input.toSource(c.Options), c.Reference.toSource(c.Options.Without(query.TableVersionOption.Option)))
	if err != nil {
		return 0, err
	}
	defer results.Close()
	if err := results.CheckRows(); err != nil {
		return 0, err
	}
	plan := results.Plans[0]
	switch {
	case function.metric != nil:
		rows, err := results.GetAggregator(plan).GetTable(plan).Collect()
		if err != nil {
			return 0, err
		}
		return rows.Values[len(rows.Values)-1][0], nil
	case !function.kind.IsTable():
		return 0, report.WriteHTML(w, results.GetAggregator(plan), plan, report.Source{Names: c.Input.Paths})
	}
	table := results.GetTable(plan)
	return 0, encode.ArrowStream.WriteTable(w, table.Schema, func(encoder encode.Encoder) error { return table.Write(ctx, encoder) })
}

func (c *Call) updateEnvironment() {
	if c.Environment == nil {
		return
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, s3store.VariablePrefix) && c.Environment[name] == "" {
			_ = os.Unsetenv(name) // the name is valid
		}
	}
	for name, value := range c.Environment {
		if strings.HasPrefix(name, s3store.VariablePrefix) && os.Getenv(name) != value {
			_ = os.Setenv(name, value)
		}
	}
}

// renameOptions spells the options that an error names as keyword arguments.
func renameOptions(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(suggest.FormatError(err, func(named suggest.Option) string {
		option := query.FindOption(named.Name)
		_, numberErr := strconv.ParseFloat(named.Value, 64)
		switch {
		case option.Excluded&query.InPython != 0:
			return "a " + named.Name
		case option.Zero == false:
			return named.Name + "=True"
		case named.Value != "" && numberErr != nil:
			return named.Name + "=" + strconv.Quote(named.Value)
		}
		return named.Name + "=" + named.Value
	}))
}

// function is a Python function. Only an aggregate has a metric.
type function struct {
	Name, Help string
	kind       *query.ResultKind
	metric     *core.Metric
}

var listFunctions = sync.OnceValue(func() (functions []function) {
	for _, kind := range query.ResultKinds {
		if kind.Function != "" || kind.Examples != nil && !kind.IsTable() {
			functions = append(functions, function{Name: cmp.Or(kind.Function, string(kind.Kind)), Help: kind.Help, kind: kind})
		}
	}
	for _, metric := range query.ListAggregates() {
		help := strings.TrimSuffix(metric.Description, ".")
		functions = append(functions, function{Name: metric.Name, Help: help, kind: query.FindResultKind(query.Summary), metric: metric})
	}
	return functions
})

func findFunction(name string) (function, error) {
	index := slices.IndexFunc(listFunctions(), func(f function) bool { return f.Name == name })
	if index < 0 {
		return function{}, fmt.Errorf("unknown function %q", name)
	}
	return listFunctions()[index], nil
}

func (f function) completeRequest(c *Call) query.Request {
	switch {
	case f.metric == nil:
		return f.kind.WithFunctionMetrics(c.Options)
	case f.metric.NeedsArgument():
		return c.Options.With(query.MetricsOption, []string{f.Name + "(" + c.Argument + ")"})
	}
	return c.Options.With(query.MetricsOption, []string{f.Name})
}

func (f function) newPlanner(ctx context.Context) aggregate.Planner {
	return func(request query.Request) ([]*query.Plan, error) {
		plan, err := request.NewPlan(f.kind.Kind)
		if err != nil {
			return nil, err
		}
		return []*query.Plan{plan.WithContext(ctx)}, nil
	}
}
