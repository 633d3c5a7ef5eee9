// Package python is the Go side of the Python package: it runs one call on arrays, an Arrow stream or
// files. It also generates the package's functions from the tables of options, result kinds and metrics.
package python

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/arrowio/aggregate"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/storage/s3store"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/parallel"
	"github.com/thresher-sql/thresher/internal/spill"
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
	defer func() { err = renameFlags(err) }()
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
	limit, err := getMemoryLimit(c.Options)
	if err != nil {
		return 0, err
	}
	budget, spillFile := query.NewBudget(limit)
	defer spillFile.Close()
	counter, err := aggregate.NewCounter(function.completeRequest(c), function.newPlanner(ctx), budget)
	if err != nil {
		return 0, err
	}
	if c.ListsColumns {
		for _, column := range counter.GetScanSpec().Columns {
			fmt.Fprint(w, column.Name, "\x00")
		}
		return 0, nil
	}
	if err := c.count(ctx, counter); err != nil {
		return 0, err
	}
	switch {
	case function.metric != nil:
		rows, err := counter.GetTable(counter.Plans[0]).Collect()
		if err != nil {
			return 0, err
		}
		return rows.Values[len(rows.Values)-1][0], nil
	case function.kind.Kind == query.Report:
		return 0, report.WriteHTML(w, counter.Aggregator, counter.Plans[0], report.Source{Names: c.Input.Paths})
	}
	result := counter.GetResult(counter.Plans[0])
	return 0, encode.ArrowStream.WriteTable(w, result.Schema, func(encoder encode.Encoder) error { return result.Write(ctx, encoder) })
}

func (c *Call) count(ctx context.Context, counter *aggregate.Counter) error {
	if err := c.Input.scan(ctx, c.Options, counter.GetScanSpec(), counter.NewSink); err != nil {
		return err
	}
	if c.Reference != nil {
		options := c.Options.Without(query.TableVersionOption.Option)
		if err := c.Reference.scan(ctx, options, counter.GetScanSpec(), counter.NewReferenceSink); err != nil {
			return fmt.Errorf("against: %w", err)
		}
	}
	if err := counter.Finish(); err != nil {
		return err
	}
	return counter.CheckRows()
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

var getDefaultMemoryLimit = sync.OnceValues(func() (int64, error) { return spill.ParseMemoryLimit("") })

func getMemoryLimit(options query.Request) (int64, error) {
	if options.Has(query.MemoryLimitOption) {
		return spill.ParseMemoryLimit(options.Get(query.MemoryLimitOption))
	}
	return getDefaultMemoryLimit()
}

var getFlagPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`--[a-z-]+( [0-9.]+\b)?`) })

// renameFlags rewrites the flags that a message suggests as keyword arguments.
func renameFlags(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(getFlagPattern().ReplaceAllStringFunc(err.Error(), func(flag string) string {
		name, value, _ := strings.Cut(strings.ReplaceAll(flag[2:], "-", "_"), " ")
		option := query.FindOption(name)
		switch {
		case option == nil:
			return flag
		case option.Excluded&query.InPython != 0:
			return "a " + name
		case option.Zero == false:
			value = "True"
		}
		return name + "=" + value
	}))
}

// function is a Python function. Only an aggregate has a metric.
type function struct {
	query.SQLFunction
	kind   *query.ResultKind
	metric *core.Metric
}

var listFunctions = sync.OnceValue(func() (functions []function) {
	for _, kind := range query.ResultKinds {
		for _, tableFunction := range kind.SQLFunctions {
			functions = append(functions, function{SQLFunction: tableFunction, kind: kind})
		}
	}
	functions = append(functions, function{SQLFunction: query.SQLFunction{Name: "report"}, kind: query.FindResultKind(query.Report)})
	for _, metric := range query.ListAggregates() {
		aggregate := query.SQLFunction{Name: metric.Name, Help: strings.TrimSuffix(metric.Description, ".")}
		functions = append(functions, function{SQLFunction: aggregate, kind: query.FindResultKind(query.Summary), metric: metric})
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
		return c.Options.WithAllSweepMetrics(f.kind.Kind)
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
		plan.OutputMetrics = plan.OutputMetrics.Union(f.Metrics...)
		plan.Options.Context = ctx
		return []*query.Plan{plan}, nil
	}
}
