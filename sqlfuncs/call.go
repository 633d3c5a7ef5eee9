package sqlfuncs

import (
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/eval/query"
)

// callArguments are a table function's constant arguments. They pass through SQL as JSON.
type callArguments struct {
	Function string
	Request  query.Request
	// IsSaved says whether the input and the reference are saved counts.
	IsSaved [2]bool
}

// call is a table function with all its arguments.
type call struct {
	callArguments
	plan    *query.Plan
	layout  *query.Layout
	columns []query.Column
	// hasWidenedScores is true if some of the DOUBLE scores may have been stored as FLOAT.
	hasWidenedScores bool
	scope            *scope
	id               uint64
	writers          sync.Pool
	// confusion is set if the call counts the cells of a confusion matrix.
	confusion *confusionCall
}

func newCall(arguments callArguments) (*call, error) {
	kinds := query.ListFunctionKinds()
	index := slices.IndexFunc(kinds, func(kind *query.ResultKind) bool { return kind.Function == arguments.Function })
	if index < 0 {
		return nil, errInternalFunction
	}
	request := kinds[index].WithFunctionMetrics(arguments.Request)
	for _, option := range []query.OptionKey[string]{query.RivalOption, query.PredictedOption} {
		if slices.Contains(kinds[index].ListInputColumns(), option.Name) {
			request = request.With(option, option.Name)
		}
	}
	plan, err := request.NewPlan(kinds[index].Kind)
	if err != nil {
		return nil, err
	}
	if plan.GetLayout().HasPredictions() { // SQL groups by the two classes, and the aggregate counts each cell
		return newCellCall(arguments, plan)
	}
	return &call{callArguments: arguments, plan: plan, layout: plan.GetLayout(), columns: plan.ListColumns(false)}, nil
}

func (c *call) listKeyColumns() []string {
	if c.confusion != nil {
		return c.confusion.layout.ListKeyColumns()
	}
	return c.layout.ListKeyColumns()
}

func (c *call) readsSavedCounts() bool { return c.IsSaved[inputSide] || c.IsSaved[referenceSide] }

// registerCalls takes a scope, the constant arguments, the thresholds, hasWidenedScores and the metadata of
// saved counts. It returns the id of the call. In a correlated subquery the thresholds differ between rows.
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
		if err == nil && c.readsSavedCounts() {
			c.plan, err = applySavedCounts(c.plan.GetRequest(), c.plan.GetKind().Kind, arguments[4].getText(row))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", parsed.Function, err)
		}
		dependsOnType := c.plan.GetGrid() != nil || c.layout.HasReference
		c.hasWidenedScores = dependsOnType && !arguments[3].isNull(row) && arguments[3].GetValues[bool](rowCount)[row]
		c.scope = owner
		c.id = owner.add(c)
		out.GetValues[uint64](rowCount)[row] = c.id
	}
	return nil
}

var colonSpaces = regexp.MustCompile(`\s*:\s*`)
