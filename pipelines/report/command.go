package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
)

// Source identifies the input, for the header and the commands on the page.
type Source struct {
	Names []string `json:"names"`
	// Query is set instead of Names if the rows come from SQL.
	Query string `json:"query"`
	// Options are input options that the plan lacks.
	Options query.Request `json:"options"`
}

var safeArgumentPattern = regexp.MustCompile(`^[\w./:,@+-]+$`)

// quoteShellArgument quotes text as one literal shell argument.
func quoteShellArgument(text string) string {
	if safeArgumentPattern.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// formatCommand returns the command whose first row is an objective's matrix.
func formatCommand(plan *query.Plan, o *objective, source Source) string {
	request := plan.GetRequest().Override(source.Options)
	request = request.Without(query.ByOption.Option, query.ThresholdsOption.Option, query.MetricsOption.Option,
		query.MaximizeOption.Option, query.MinimizeOption.Option, query.SubjectToOption.Option, query.BootstrapOption.Option)
	if request.Has(query.ModelsOption) {
		request = request.Without(query.ModelsOption.Option).With(query.ScoreOption, plan.GetLayout().Score[:1])
	}
	direction := query.MaximizeOption
	if o.isMinimized {
		direction = query.MinimizeOption
	}
	request = request.With(direction, o.metric.Name)
	if o.subjectTo != "" {
		request = request.With(query.SubjectToOption, o.subjectTo)
	}
	arguments := source.listArguments()
	for _, option := range query.ListOptions(query.Best, 0) {
		arguments = append(arguments, listFlags(option, request[option.Name])...)
	}
	return strings.Join(arguments, " ")
}

func (s Source) listArguments() []string {
	if s.Query != "" {
		return []string{"thresher sql --format arrow --", quoteShellArgument(strings.TrimSpace(s.Query)), "| thresher best -"}
	} else if len(s.Names) == 0 {
		return []string{"thresher best FILE"}
	}
	arguments := []string{"thresher best"}
	for _, name := range s.Names {
		if strings.HasPrefix(name, "-") && name != "-" {
			name = "./" + name
		}
		arguments = append(arguments, quoteShellArgument(name))
	}
	return arguments
}

func listFlags(option *query.Option, value any) (arguments []string) {
	flag := "--" + option.GetFlagName()
	texts, isList := value.([]string)
	switch {
	case value == nil || value == false:
	case value == true:
		arguments = []string{flag}
	case !isList:
		texts = []string{fmt.Sprint(value)}
	case !option.IsUnsplit:
		texts = []string{strings.Join(texts, ",")}
	}
	for _, text := range texts {
		if text != option.FormatDefault() || len(texts) > 1 || strings.HasPrefix(option.Name, "cost") {
			arguments = append(arguments, flag, quoteShellArgument(text))
		}
	}
	return arguments
}
