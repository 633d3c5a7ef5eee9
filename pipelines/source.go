package pipelines

import (
	"regexp"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/pipelines/report"
)

// sqlVariable matches $name, and the text in which that is no variable.
var sqlVariable = regexp.MustCompile(`'[^']*'|"[^"]*"|--[^\n]*|\$\w+`)

// describeSource returns an input as the command line would name it, in the working directory and without variables.
func (p *Pipeline) describeSource(input Input) report.Source {
	expand := func(sql string) string {
		return sqlVariable.ReplaceAllStringFunc(sql, func(match string) string {
			if value, isSet := p.Variables[match[1:]]; isSet && match[0] == '$' {
				return sqltext.QuoteLiteral(value)
			}
			return match
		})
	}
	request := input.Request.Override(nil)
	for _, condition := range []query.OptionKey[string]{query.FilterOption, query.LabelsFilterOption} {
		if request.Has(condition) {
			request = request.With(condition, expand(request.Get(condition)))
		}
	}
	if request.Has(query.LabelsOption) {
		request = request.With(query.LabelsOption, storage.JoinPattern(p.getDirectory(), request.Get(query.LabelsOption)))
	}
	var definitions []string
	for _, definition := range request.Get(query.DeriveOption) {
		definitions = append(definitions, expand(definition))
		request = request.With(query.DeriveOption, definitions)
	}
	source := report.Source{Query: expand(input.Query), Options: request}
	for _, name := range input.Files {
		source.Names = append(source.Names, storage.JoinPattern(p.getDirectory(), name))
	}
	return source
}
