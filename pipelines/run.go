package pipelines

import (
	"cmp"
	"context"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/pipelines/gate"
	"github.com/thresher-sql/thresher/plugin"
)

// DefaultTimeout is a step's timeout, unless it sets one.
const DefaultTimeout = time.Hour

// SQLContext is what a step's query or filter may refer to.
type SQLContext struct {
	Directory string
	Variables map[string]string
	// Outputs are the paths that the run will replace, which therefore must not be read.
	Outputs []string
	// Request has the input options.
	Request query.Request
}

// Runner runs pipelines. Its caller provides the parts that need DuckDB.
type Runner struct {
	NewQuery  func(sql string, context SQLContext) scan.Source
	NewEngine func(ctx context.Context, sql SQLContext) (engine predicate.Engine, closeEngine func() error)
	// FilterProgram, if set, replaces the default plugin in a step with a filter, derived columns or labels. It
	// evaluates SQL itself, so rows need not pass between processes.
	FilterProgram string
	// Progress, if set, receives the number of bytes of a step's files that have been read.
	Progress func(doneBytes, totalBytes int64)
	// Report, if set, receives messages for the user, such as the match rate of a join.
	Report func(message string)
}

// Check has each step's plugin validate its settings. It reads no input and writes nothing.
func (r Runner) Check(ctx context.Context, p *Pipeline) error {
	for _, s := range p.Steps {
		if err := r.withPlugin(ctx, p, s, func(context.Context, *plugin.Run) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// execution is one run of a pipeline.
type execution struct {
	Runner
	*Pipeline
	// unwritten are the targets that still have their earlier contents.
	unwritten []target
	// deferred are outputs that replace their files only after the last query has run without reading them.
	deferred map[string]storage.Output
}

// Run runs the steps in order, up to the first error, and writes the verdict files. A failed gate is
// not an error, and later steps still run.
func (r Runner) Run(ctx context.Context, p *Pipeline) (outcome Outcome, err error) {
	e := &execution{Runner: r, Pipeline: p, unwritten: p.listTargets(), deferred: map[string]storage.Output{}}
	if err := p.checkInputs(e.unwritten); err != nil {
		return nil, fmt.Errorf("%s: %w", p.path, err)
	}
	for index := 0; index < len(p.Steps) && err == nil; index++ {
		result := StepOutcome{Name: p.Steps[index].Name}
		err = r.withPlugin(ctx, p, p.Steps[index], func(ctx context.Context, run *plugin.Run) (err error) {
			result.Verdicts, err = e.runStep(ctx, index, run)
			return err
		})
		result.Err = err
		outcome = append(outcome, result)
	}
	for _, file := range e.deferred {
		if err == nil {
			err = file.Commit()
			outcome[len(outcome)-1].Err = err
		}
		file.Discard()
	}
	// After an error, a query that has not run to its end may name a verdict path as its input.
	hasQuery := slices.ContainsFunc(p.Steps, Step.readsTables)
	for _, name := range p.Verdict {
		path := p.resolvePath(name)
		if err == nil || !hasQuery || !holdsOtherData(path) {
			err = cmp.Or(err, writeVerdictFile(path, outcome))
		}
	}
	return outcome, err
}

// readsTables reports whether the step has SQL that may open files.
func (s Step) readsTables() bool {
	request := s.Input.Request
	expressions := append([]string{request.Get(query.FilterOption), request.Get(query.LabelsFilterOption)}, request.Get(query.DeriveOption)...)
	return s.Input.Query != "" || slices.ContainsFunc(expressions, predicate.MayReadTables)
}

func (r Runner) withPlugin(ctx context.Context, p *Pipeline, s Step, use func(context.Context, *plugin.Run) error) error {
	timeout := cmp.Or(s.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("the step exceeded its timeout of %s: set a longer timeout if it needs one", timeout))
	defer cancel()
	run, err := plugin.Start(ctx, r.configurePlugin(p, s))
	if err == nil {
		defer run.Close()
		err = use(ctx, run)
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", p.path, s.Name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func (r Runner) configurePlugin(p *Pipeline, s Step) plugin.Config {
	settings := map[string]any{}
	// Settings are part of the plugin protocol: a zero min_per_class is omitted, and a nil list is null.
	protocolOptions := jsonv1.DefaultOptionsV1()
	rules, _ := json.Marshal(s.Rules, protocolOptions)
	_ = json.Unmarshal(rules, &settings)
	maps.Copy(settings, s.Request)
	if s.Reference.Files != nil {
		settings["reference"] = map[string]any{"files": s.Reference.Files, "options": s.Reference.Request.Override(nil), "variables": p.Variables}
	}
	if slices.ContainsFunc(s.Gates, func(g gate.Gate) bool { return g.Against != "" }) {
		var paths []string
		for _, output := range s.Outputs {
			paths = append(paths, output.Path)
		}
		settings["output_paths"] = paths
	}
	if _, hasReport := s.Outputs[string(query.Report)]; hasReport && s.Plugin == "" {
		settings["source"] = p.describeSource(s.Input)
	}
	maps.Copy(settings, s.With)
	config := plugin.Config{
		Program:   s.Plugin,
		SHA256:    s.SHA256,
		Name:      s.Name,
		Settings:  settings,
		Directory: p.getDirectory(),
		Progress:  r.Progress,
		Report:    r.Report,
	}
	hasFilter := s.Input.Request.Has(query.FilterOption)
	hasStages := hasFilter || s.Input.Request.AddsColumns()
	switch {
	case strings.ContainsRune(s.Plugin, filepath.Separator):
		config.Program, _ = filepath.Abs(p.resolvePath(s.Plugin))
	case s.Plugin == "" && s.SHA256 == "" && (hasStages && !s.readsTables() || s.Reference.Request.Has(query.FilterOption)):
		config.Program = r.FilterProgram
	}
	if len(s.Input.Files) == 1 && !hasFilter {
		config.Source = s.Input.Files[0]
	}
	for _, name := range slices.Sorted(maps.Keys(s.Outputs)) {
		output := plugin.Wish{Name: name, Format: s.Outputs[name].getFormat()}
		output.Settings, _ = json.Marshal(s.Outputs[name].Request.Override(nil), protocolOptions)
		config.Outputs = append(config.Outputs, output)
	}
	return config
}

// resolveInputOptions adds those options of the step that a join needs.
func (p *Pipeline) resolveInputOptions(s Step) query.Request {
	request := s.Input.Request.Override(nil)
	if request.Has(query.LabelsOption) {
		request = request.With(query.LabelsOption, storage.JoinPattern(p.getDirectory(), request.Get(query.LabelsOption)))
	}
	for _, option := range []*query.Option{query.MemoryLimitOption.Option, query.PredictedOption.Option, query.CaseSensitiveOption.Option} {
		if value := s.Request[option.Name]; value != nil && (request.AddsColumns() || request.Has(query.FilterOption)) {
			request[option.Name] = value
		}
	}
	return request
}

func (e *execution) sendInput(ctx context.Context, s Step, run *plugin.Run) error {
	sql := SQLContext{Directory: e.getDirectory(), Variables: e.Variables, Request: e.resolveInputOptions(s)}
	for _, t := range e.unwritten {
		sql.Outputs = append(sql.Outputs, t.path)
	}
	if s.Input.Query != "" {
		return run.Read(e.NewQuery(s.Input.Query, sql))
	}
	files, err := e.findFiles(s.Input.Request, s.Input.Files)
	if err != nil {
		return err
	}
	files.Threads = s.Request.Get(query.ThreadsOption)
	files.Progress = e.Progress
	files.Report = e.Report
	engine, closeEngine := e.NewEngine(ctx, sql)
	err = files.Configure(arrowio.Settings{Request: sql.Request, Variables: e.Variables}, engine)
	if err == nil {
		err = run.Read(files)
	}
	return cmp.Or(closeEngine(), err)
}

// runStep replaces the step's output files only once it has finished.
func (e *execution) runStep(ctx context.Context, index int, run *plugin.Run) (plugin.Verdicts, error) {
	s := e.Steps[index]
	if err := e.sendInput(ctx, s, run); err != nil {
		return nil, err
	}
	pending := map[string]storage.Output{}
	defer func() {
		for _, file := range pending {
			file.Discard()
		}
	}()
	verdicts, err := run.Finish(func(received plugin.Output) error {
		output, isRequested := s.Outputs[received.Name]
		path := e.resolvePath(output.Path)
		if !isRequested || pending[path] != nil {
			return nil
		}
		file, err := storage.Create(path)
		if err != nil {
			return err
		}
		pending[path] = file
		return convertOutput(file, received, output.getFormat())
	})
	hasLaterQuery := slices.ContainsFunc(e.Steps[index+1:], Step.readsTables)
	e.unwritten = slices.DeleteFunc(e.unwritten, func(t target) bool {
		file := pending[t.path]
		switch {
		case file == nil || err != nil:
		case hasLaterQuery && !t.mayFeedLaterSteps():
			e.deferred[t.path] = file
			delete(pending, t.path)
		default:
			err = file.Commit()
			return true
		}
		return false
	})
	return verdicts, err
}

// convertOutput writes an output unchanged, or converts it from Arrow to the requested format.
func convertOutput(w io.Writer, received plugin.Output, formatName string) error {
	if received.Format == formatName {
		_, err := io.Copy(w, received)
		return err
	}
	format, err := encode.ParseFormat(formatName)
	if err != nil || received.Format != string(encode.ArrowStream) {
		return fmt.Errorf("the plugin sent the output %q as %s, not %s", received.Name, received.Format, formatName)
	}
	records, err := ipc.NewReader(received)
	if err != nil {
		return err
	}
	return format.WriteTable(w, records.Schema(), func(encoder encode.Encoder) (err error) {
		for err == nil && records.Next() {
			err = encode.WriteRecord(encoder, records.RecordBatch())
		}
		return cmp.Or(err, records.Err())
	})
}
