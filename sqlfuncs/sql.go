package sqlfuncs

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// writeQueries takes a list of a table function's name and its options' names and values, and its table,
// which is NULL if the rows are lists. It returns the function's query.
func (a fileAccess) writeQueries(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		constants := arguments[0].appendTexts(nil, arguments[0].getListElements(), row)
		if len(constants)%2 == 0 {
			return errInternalFunction
		}
		sql, err := a.writeQuery(callArguments{Function: constants[0], Request: query.Request{}}, arguments[1].getText(row), constants[1:])
		if err != nil {
			return fmt.Errorf("%s: %w", constants[0], err)
		}
		out.SetText(row, sql)
	}
	return nil
}

func (a fileAccess) writeQuery(arguments callArguments, table string, constants []string) (string, error) {
	parameters := map[string]string{}
	for pair := range slices.Chunk(constants, 2) {
		if pair[0] == countsParameter || pair[0] == referenceParameter || pair[1] == "" {
			parameters[pair[0]] = pair[1]
		} else if err := arguments.Request.Set(pair[0], strings.Split(pair[1], listSeparator)...); err != nil {
			return "", err
		}
	}
	c, err := newCall(arguments)
	if err != nil {
		return "", err
	}
	input := "__thresher_rows"
	if table == "" && (c.confusion != nil || c.plan.GetKind().InputColumns != nil) {
		return "", errors.New("the first argument must name a table, in single quotes")
	} else if table == "" {
		input = fmt.Sprintf(listRowsSQL, arguments.Function)
	}
	isDeclared := parameters[countsParameter] == "true"
	var sources [2]source
	sources[inputSide], err = a.resolveRows(table, "", isDeclared && !c.layout.HasReference)
	if err == nil && c.layout.HasReference {
		sources[referenceSide], err = a.resolveRows(parameters[referenceParameter], "", isDeclared)
	}
	if err != nil {
		return "", err
	} else if sources[inputSide].saved != nil && (c.confusion != nil || c.layout.Rival != "" || c.layout.FoldBy != "") {
		return "", query.ErrNeedsRows
	}
	metadata := "concat_ws(" + sqltext.QuoteLiteral(listSeparator) + ", NULL"
	for side, resolved := range sources {
		if c.IsSaved[side] = resolved.saved != nil; c.IsSaved[side] {
			metadata += ", " + resolved.saved.metadataSQL
		}
	}
	encoded, err := json.Marshal(c.callArguments, query.JSONOptions)
	hasMixedTypes := sources[inputSide].formatTypeMixture(c) + " OR " + sources[referenceSide].formatTypeMixture(c)
	checks := sources[inputSide].formatChecks(c)
	rows := input + fmt.Sprintf(callSQL, sqltext.QuoteLiteral(string(encoded)), hasMixedTypes, metadata+")", checks)
	var groups string
	for _, name := range c.Request.Get(query.ByOption) {
		groups += sqltext.QuoteIdentifier(name) + ", "
	}
	if c.confusion != nil {
		return formatConfusionQuery(groups, rows, c.confusion.metrics), err
	}
	return c.formatQuery(groups, rows), err
}

// listRowsSQL converts lists to rows.
const listRowsSQL = `(
	SELECT * EXCLUDE (w, is_weighted), CASE WHEN is_weighted THEN w ELSE cast_to_type(1, w) END AS __thresher_weight FROM (
		SELECT unnest(s) AS __thresher_score, unnest(l) AS __thresher_label, unnest(w) AS w, w IS NOT NULL AS is_weighted, ` + costColumns + `
		FROM (SELECT __thresher_scores AS s, __thresher_score AS l, __thresher_weights AS w, ` + costColumns + ` FROM __thresher_lists)
		WHERE CASE WHEN len(s) <> len(l) OR len(s) <> len(w) THEN error(format(
			'%s got {} scores and {} labels{}: give one of each for every row, as in %[1]s([0.9, 0.2], [true, false])',
			len(s), len(l), coalesce(' and ' || len(w) || ' weights', ''))) ELSE true END))`

// callSQL adds the id of the call to the rows.
const callSQL = `, (
	SELECT __thresher_call(__thresher_scope, %s, __thresher_thresholds, %s, %s) AS __thresher_call
	FROM __thresher_scope(''), __thresher_grid WHERE %s)`

func (s source) formatChecks(c *call) string {
	condition := "true"
	if s.listChecks != nil {
		for _, check := range s.listChecks(c.listKeyColumns()) {
			condition += " AND (" + check + ") IS NOT FALSE"
		}
	}
	return condition
}

// formatTypeMixture tests whether DuckDB has widened the FLOAT values of some files to DOUBLE.
func (s source) formatTypeMixture(c *call) string {
	dependsOnType := c.plan.GetKind().Uses(query.ThresholdsOption.Option) || c.layout.HasReference
	if !dependsOnType || c.confusion != nil || s.saved != nil {
		return "false"
	} else if s.parquetFiles == "" {
		return fmt.Sprint(s.hasMixedFloats != nil && s.hasMixedFloats())
	}
	return fmt.Sprintf(`(SELECT count(*) > 0 FROM (
		SELECT lower(name) FROM parquet_schema(%s) WHERE type IN ('FLOAT', 'DOUBLE')
		GROUP BY ALL HAVING count(DISTINCT type) > 1))`, s.parquetFiles)
}

// indexStrides split a result's row indexes into nested ranges. DuckDB builds the lists of 2,048 rows
// at once, so no list may be long.
var indexStrides = []int{1 << 16, 1 << 7, 1}

func (c *call) formatArguments() string {
	leading := "__thresher_score, __thresher_label, __thresher_weight"
	last := ""
	switch {
	case c.readsSavedCounts():
		leading, last = c.formatSavedArguments()
	case c.layout.HasReference:
		last = "__thresher_is_float"
	case c.layout.Rival != "":
		last = "__thresher_rival"
	case c.layout.FoldBy != "":
		last = "hash(" + sqltext.QuoteIdentifier(c.layout.FoldBy) + ")"
	}
	return strings.TrimSuffix(strings.Join([]string{"__thresher_call", leading, costColumns, last}, ", "), ", ")
}

func (c *call) formatQuery(groups, rows string) string {
	sql := fmt.Sprintf("SELECT %s__thresher_aggregate(%s) AS __thresher_result FROM %s", groups, c.formatArguments(), rows)
	if groups != "" {
		order := make([]string, len(c.layout.By))
		for index := range order {
			order[index] = fmt.Sprint(index+1, " ASC NULLS LAST")
		}
		sql += fmt.Sprintf(" GROUP BY %s ORDER BY %s", strings.TrimSuffix(groups, ", "), strings.Join(order, ", "))
	}
	sql = fmt.Sprintf("SELECT *, __thresher_row_count(__thresher_result) AS __thresher_length, 0 AS __thresher_row FROM (%s)", sql)
	strides := indexStrides
	if !c.plan.GetKind().IsStreamed() {
		strides = []int{1}
	}
	end := "__thresher_length"
	for _, stride := range strides {
		sql = fmt.Sprintf(`SELECT %s__thresher_result, __thresher_length, __thresher_next AS __thresher_row FROM (
			SELECT *, unnest(range(__thresher_row, %s, %d)) AS __thresher_next FROM (%s))`, groups, end, stride, sql)
		end = fmt.Sprintf("least(__thresher_length, __thresher_row + %d)", stride)
	}
	var values []string
	for index, column := range c.columns {
		format := "__thresher_value(__thresher_result, __thresher_row, %d) AS %s"
		if column.Name == core.Skipped.Name || column.Name == core.GainsBin.Name {
			format = "__thresher_value(__thresher_result, __thresher_row, %d)::BIGINT AS %s"
		} else if column.IsInteger {
			format = "__thresher_count(__thresher_result, __thresher_row, %d) AS %s"
		}
		values = append(values, fmt.Sprintf(format, index, sqltext.QuoteIdentifier(column.Name)))
	}
	return fmt.Sprintf("SELECT %s%s FROM (%s)", groups, strings.Join(values, ", "), sql)
}
