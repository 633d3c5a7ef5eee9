package sqlfuncs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// callArguments are a table function's constant arguments. They pass through SQL as JSON.
type callArguments struct {
	Function string
	Request  query.Request
}

// call is a table function with all its arguments.
type call struct {
	plan    *query.Plan
	columns []query.Column
	// streamedMetrics are a streamed result's columns. Most are computed from the counts when DuckDB reads them.
	streamedMetrics core.Metrics
	// hasWidenedScores is true if some of the DOUBLE scores may have been stored as FLOAT.
	hasWidenedScores bool
	scope            *scope
	id               uint64

	labels      *query.Dictionary
	listClasses func() ([]string, error)
}

func newCall(arguments callArguments) (*call, error) {
	macros := listTableMacros()
	index := slices.IndexFunc(macros, func(m tableMacro) bool { return m.Name == arguments.Function })
	if index < 0 {
		return nil, errInternalFunction
	}
	macro := macros[index]
	request := arguments.Request.WithAllSweepMetrics(macro.kind.Kind)
	for _, option := range []query.OptionKey[string]{query.RivalOption, query.PredictedOption} {
		if slices.Contains(macro.kind.ListInputColumns(), option.Name) {
			request = request.With(option, option.Name)
		}
	}
	plan, err := request.NewPlan(macro.kind.Kind)
	if err != nil {
		return nil, err
	}
	plan.OutputMetrics = plan.OutputMetrics.Union(macro.Metrics...)
	c := &call{plan: plan, columns: plan.ListColumns(false), labels: plan.NewLabelDictionary()}
	if plan.IsStreamed() {
		c.streamedMetrics = plan.OutputMetrics
		plan.OutputMetrics = query.CountMetrics
	}
	c.listClasses = sync.OnceValues(func() ([]string, error) { return plan.ResolveClasses(c.labels) })
	return c, nil
}

// registerCalls takes a scope, the constant arguments, the thresholds and hasWidenedScores. It returns
// the id of the call. In a correlated subquery the thresholds differ between rows.
func registerCalls(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		owner, err := findScope(arguments[0].getID(row))
		if err != nil {
			return err
		}
		var parsed callArguments
		if json.Unmarshal([]byte(arguments[1].getText(row)), &parsed) != nil {
			return errInternalFunction
		}
		if !arguments[2].isNull(row) {
			text := strings.NewReplacer("[", "", "]", "", "'", "", ",", " ").Replace(arguments[2].getText(row))
			parsed.Request = parsed.Request.With(query.ThresholdsOption,
				append([]string{}, strings.Fields(colonSpaces.ReplaceAllString(text, ":"))...))
		}
		c, err := newCall(parsed)
		if err != nil {
			return fmt.Errorf("%s: %w", parsed.Function, err)
		}
		c.hasWidenedScores = c.plan.Grid != nil && !arguments[3].isNull(row) && arguments[3].GetValues[bool](rowCount)[row]
		c.scope = owner
		c.id = owner.add(c)
		out.GetValues[uint64](rowCount)[row] = c.id
	}
	return nil
}

var colonSpaces = regexp.MustCompile(`\s*:\s*`)

// encodeClasses takes a call and a label, and returns the code that its equivalent spellings share.
func encodeClasses(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		c, err := findObject[*call](arguments[0].getID(row))
		if err == nil {
			out.GetValues[int32](rowCount)[row], err = c.labels.GetCode(arguments[1].getText(row))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeClasses takes a call and a code, after every label has been encoded. A missing label is NULL.
func decodeClasses(arguments []Vector, rowCount int, out Vector) error {
	for row, code := range arguments[1].GetValues[int32](rowCount) {
		c, err := findObject[*call](arguments[0].getID(row))
		if err != nil {
			return err
		}
		names, err := c.listClasses()
		if err == nil && int(code) >= len(names) { // a recursive query has run the function again
			names, err = c.plan.ResolveClasses(c.labels)
		}
		switch {
		case err != nil:
			return err
		case uint(code) >= uint(len(names)) || names[code] == "":
			out.SetNull(row)
		default:
			out.SetText(row, names[code])
		}
	}
	return nil
}
