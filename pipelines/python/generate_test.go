package python

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

const moduleHeader = `# Generated from the tables of options, result kinds and metrics by task generate. Do not edit.
"""The table functions, the report and the aggregates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from thresher._calls import Report, compute_aggregate, compute_table, create_report
from thresher._inputs import Array, Column, Columns, Source
`

// parameter is a parameter of a generated function.
type parameter struct {
	name, annotation, help string
	isRequired             bool
}

func getAnnotation(option *query.Option) string {
	switch {
	case option == query.ThresholdsOption.Option:
		return "Array | str | float"
	case option == query.PositiveOption.Option:
		return "str | float"
	case option == query.ClassesOption.Option:
		return "Array"
	case option.Placeholder == "cost":
		return "float | Column"
	case strings.HasPrefix(option.Placeholder, "column"):
		return map[bool]string{false: "Column", true: "Columns"}[option.IsList()]
	case option.IsList():
		return "str | Sequence[str]"
	case option.Placeholder == "number" && option.Zero == "":
		return "float"
	}
	return map[any]string{"": "str", false: "bool", 0: "int", uint64(0): "int", 0.0: "float"}[option.Zero]
}

func describeOption(option *query.Option) parameter {
	help := strings.Replace(option.Help, "repeat it to give", "a list gives", 1)
	if option.Choices != nil {
		help += `: "` + strings.Join(option.Choices, `", "`) + `"`
	}
	if option.Default != nil {
		help += " (default: " + option.FormatDefault() + ")"
	}
	return parameter{name: option.Name, annotation: getAnnotation(option), help: help}
}

func (f function) listTableParameters() (positional, keywords []parameter) {
	help := "a DataFrame, an Arrow stream or paths; or the array of " + f.kind.ListInputColumns()[0] + "s, which the other arrays follow"
	positional = []parameter{{name: "data", annotation: "Source | Array", help: help, isRequired: true}}
	for _, name := range f.kind.ListInputColumns() {
		positional = append(positional, describeOption(query.FindOption(name)))
	}
	if f.kind.HasReference {
		positional = append(positional, parameter{name: "against", annotation: "Source | Array", help: "the reference, in any form of data"})
	}
	for _, option := range query.ListOptions(f.kind.Kind, query.InPython) {
		if !slices.Contains(f.kind.ListInputColumns(), option.Name) {
			keyword := describeOption(option)
			if !f.kind.Uses(option) {
				keyword.help = ""
			}
			keywords = append(keywords, keyword)
		}
	}
	return positional, keywords
}

func (f function) listAggregateParameters() (positional, keywords []parameter) {
	positional = []parameter{
		{name: "scores", annotation: "Array", help: "one score for each row", isRequired: true},
		{name: "labels", annotation: "Array", help: "one true class for each row", isRequired: true},
	}
	if f.metric.NeedsArgument() {
		positional = append(positional, parameter{name: f.metric.Parameter, annotation: "float", help: "the operating point", isRequired: true})
	} else if f.metric.Parameter != "" {
		positional = append(positional, describeOption(query.FindOption(f.metric.Parameter)))
	}
	positional = append(positional, parameter{name: "weight", annotation: "Array", help: "sample weights"})
	for _, name := range []string{"positive", "one_vs_rest", "case_sensitive", "skip_nan", "threads", "memory_limit"} {
		keywords = append(keywords, describeOption(query.FindOption(name)))
	}
	return positional, keywords
}

func (f function) formatDefinition() string {
	positional, keywords := f.listTableParameters()
	columns := `["` + strings.Join(f.kind.ListInputColumns(), `", "`) + `"]`
	resultType := "Any"
	returns := "A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table."
	body := fmt.Sprintf("compute_table(%q, %s, locals())", f.Name, columns)
	switch {
	case f.metric != nil:
		positional, keywords = f.listAggregateParameters()
		resultType = "float"
		returns = "The value, or NaN where it is undefined."
		body = fmt.Sprintf("compute_aggregate(%q, locals())", f.Name)
		if f.metric.NeedsArgument() {
			body = fmt.Sprintf("compute_aggregate(%q, locals(), %q)", f.Name, f.metric.Parameter)
		}
	case !f.kind.IsTable():
		resultType = "Report"
		returns = "A page that a notebook displays, and that save writes to a file."
		body = fmt.Sprintf("create_report(%s, locals())", columns)
	}
	var signature, arguments strings.Builder
	for index, p := range slices.Concat(positional, keywords) {
		if index == len(positional) {
			signature.WriteString("    *,\n")
		}
		fmt.Fprintf(&signature, "    %s: %s%s,\n", p.name, p.annotation, map[bool]string{false: " | None = None"}[p.isRequired])
		if p.help != "" {
			fmt.Fprintf(&arguments, "        %s: %s.\n", p.name, p.help)
		}
	}
	const format = "\n\ndef %s(\n%s) -> %s:\n    \"\"\"%s.\n\n    Args:\n%s\n    Returns:\n        %s\n    \"\"\"\n    return %s\n"
	return fmt.Sprintf(format, f.Name, &signature, resultType, f.Help, &arguments, returns, body)
}

func TestGeneratedFunctionsAreCurrent(t *testing.T) {
	var names, definitions string
	for _, f := range listFunctions() {
		names += fmt.Sprintf("    %q,\n", f.Name)
		definitions += f.formatDefinition()
	}
	expected := moduleHeader + "\n__all__ = [\n" + names + "]\n" + definitions
	if testkit.UpdateReference {
		testkit.WriteFile(t, "thresher", "_functions.py", expected)
	} else if testkit.ReadFile(t, "thresher", "_functions.py") != expected {
		t.Error("thresher/_functions.py is out of date: run task generate")
	}
}
