// Package pipelines runs the steps of a YAML file, each in a plugin process, and reports their verdicts.
package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/pipelines/gate"
)

// Pipeline is a pipeline file, with its variables expanded.
type Pipeline struct {
	// Variables hold the file's defaults and the values that were set.
	Variables map[string]string `json:"variables"`
	Input     Input             `json:"input"`
	// Verdict lists files for the verdict: JUnit for the extension .xml, and otherwise JSON.
	Verdict query.StringList `json:"verdict"`
	Steps   []Step           `json:"steps"`

	path string
}

// Input is files or a query. YAML may give the files alone.
type Input struct {
	Files query.StringList `json:"files"`
	Query string           `json:"query"`
	// Request holds the input options, such as the filter.
	Request query.Request `json:"-"`
}

// Step is one run of a plugin.
type Step struct {
	Name string `json:"name"`
	// Input replaces the pipeline's or, if it has only options, adds to it.
	Input Input `json:"input"`
	// Reference is the input that drift compares with.
	Reference Input             `json:"reference"`
	Outputs   map[string]Output `json:"outputs"`
	Plugin    string            `json:"plugin"`
	SHA256    string            `json:"sha256"`
	Timeout   time.Duration     `json:"timeout"`
	// With holds the settings of another plugin.
	With       map[string]any `json:"with"`
	gate.Rules `json:",inline"`
	Request    query.Request `json:"-"`
}

// Output is the destination of a result. YAML may give the path alone.
type Output struct {
	Path string `json:"path"`
	// Request holds the options of this output alone.
	Request query.Request `json:"-"`
}

func (o Output) getFormat() string { return strings.ToLower(filepath.Ext(o.Path)[1:]) }

// Load reads a pipeline file. The variables replace its defaults.
func Load(path string, variables map[string]string) (*Pipeline, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{path: path}
	err = p.decode(text, variables)
	if err == nil {
		err = p.resolveSteps()
	}
	if err == nil {
		err = p.checkPaths()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, describeYAMLError(err))
	}
	return p, nil
}

func parseDocument(text []byte) (ast.Node, error) {
	file, err := parser.Parse(tokenize(text), 0)
	if err != nil {
		return nil, err
	}
	if len(file.Docs) != 1 || file.Docs[0].Body == nil {
		return nil, errors.New("the file must hold one YAML document, with input and steps")
	}
	return file.Docs[0].Body, nil
}

func (p *Pipeline) decode(text []byte, variables map[string]string) error {
	root, err := parseDocument(text)
	if err != nil {
		return err
	}
	variables, err = expandVariables(root, variables)
	if err == nil {
		err = yaml.NodeToValue(root, p, yaml.Strict())
	}
	p.Variables = variables
	return err
}

func (p *Pipeline) resolveSteps() error {
	if len(p.Steps) == 0 {
		return errors.New("the pipeline has no steps")
	}
	for index := range p.Steps {
		s := &p.Steps[index]
		s.Name = cmp.Or(s.Name, fmt.Sprint("step ", index+1))
		if s.Input.Files == nil && s.Input.Query == "" {
			own := s.Input.Request
			s.Input = p.Input
			s.Input.Request = p.Input.Request.Override(own.Without(query.FilterOption.Option))
			if err := s.Input.Request.AddCondition(query.FilterOption.Option, own.Get(query.FilterOption)); err != nil {
				return err
			}
		}
		switch {
		case slices.ContainsFunc(p.Steps[:index], func(other Step) bool { return other.Name == s.Name }):
			return fmt.Errorf("two steps are named %q", s.Name)
		case (len(s.Input.Files) == 0) == (s.Input.Query == ""):
			return fmt.Errorf("%s needs an input of either files or a query", s.Name)
		case s.Input.Query != "" && (s.Input.Request.Has(query.FilterOption) || s.Input.Request.AddsColumns()):
			return fmt.Errorf("%s has a query, so its filter, derive and labels belong in that query", s.Name)
		case s.Reference.Query != "" || s.Reference.Request.AddsColumns():
			return fmt.Errorf("the reference of %s takes files and a filter: save other rows as counts in an earlier step", s.Name)
		}
	}
	return nil
}

func (p *Pipeline) getDirectory() string { return filepath.Dir(p.path) }

// resolvePath resolves a path against the pipeline file's directory.
func (p *Pipeline) resolvePath(path string) string { return storage.JoinPath(p.getDirectory(), path) }

func (p *Pipeline) findFiles(request query.Request, names []string) (*arrowio.Files, error) {
	patterns := make([]string, len(names))
	for index, name := range names {
		patterns[index] = storage.JoinPattern(p.getDirectory(), name)
	}
	return arrowio.FindVersion(request, patterns...)
}
