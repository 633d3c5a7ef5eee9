package sqlfuncs

import (
	"encoding/json"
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

func (a fileAccess) writeQuery(arguments callArguments, table string, options []string) (string, error) {
	for pair := range slices.Chunk(options, 2) {
		if pair[1] == "" {
			continue
		}
		if err := arguments.Request.Set(pair[0], strings.Split(pair[1], listSeparator)...); err != nil {
			return "", err
		}
	}
	c, err := newCall(arguments)
	if err != nil {
		return "", err
	}
	resolved, err := a.resolveName(table, false, "")
	if err != nil {
		return "", err
	}
	var groups string
	for _, name := range c.plan.By {
		groups += sqltext.QuoteIdentifier(name) + ", "
	}
	encoded, err := json.Marshal(arguments)
	input := "__thresher_rows"
	if table == "" && c.plan.InputColumns != nil {
		return "", errors.New("the first argument must name a table, in single quotes")
	} else if table == "" {
		input = fmt.Sprintf(listRowsSQL, arguments.Function)
	}
	rows := input + fmt.Sprintf(callSQL, sqltext.QuoteLiteral(string(encoded)), resolved.formatTypeMixture(c.plan), resolved.formatChecks(c.plan))
	if c.plan.Kind == query.Confusion {
		return fmt.Sprintf(confusionSQL, groups, rows), err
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
	SELECT __thresher_call(__thresher_scope, %s, __thresher_thresholds, %s) AS __thresher_call
	FROM __thresher_scope(''), __thresher_grid WHERE %s)`

func (s source) formatChecks(plan *query.Plan) string {
	condition := "true"
	if s.listChecks != nil {
		for _, check := range s.listChecks(plan.ListKeyColumns()) {
			condition += " AND (" + check + ") IS NOT FALSE"
		}
	}
	return condition
}

// formatTypeMixture tests whether DuckDB has widened the FLOAT values of some files to DOUBLE.
func (s source) formatTypeMixture(plan *query.Plan) string {
	if !query.ThresholdsOption.AppliesTo(plan.Kind) {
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

func (c *call) formatQuery(groups, rows string) string {
	arguments := "__thresher_call, __thresher_score, __thresher_label, __thresher_weight, " + costColumns
	if c.plan.Rival != "" {
		arguments += ", __thresher_rival"
	} else if c.plan.FoldBy != "" {
		arguments += ", hash(" + sqltext.QuoteIdentifier(c.plan.FoldBy) + ")"
	}
	sql := fmt.Sprintf("SELECT %s__thresher_aggregate(%s) AS __thresher_result FROM %s", groups, arguments, rows)
	if groups != "" {
		order := make([]string, len(c.plan.By))
		for index := range order {
			order[index] = fmt.Sprint(index+1, " ASC NULLS LAST")
		}
		sql += fmt.Sprintf(" GROUP BY %s ORDER BY %s", strings.TrimSuffix(groups, ", "), strings.Join(order, ", "))
	}
	sql = fmt.Sprintf("SELECT *, __thresher_row_count(__thresher_result) AS __thresher_length, 0 AS __thresher_row FROM (%s)", sql)
	strides := indexStrides
	if !c.plan.IsStreamed() {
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

// confusionSQL counts each pair of values, and then merges the spellings of each class. Only text takes
// the class's name: other values keep their type.
const confusionSQL = `SELECT %s
		CASE WHEN typeof(__thresher_label) = 'VARCHAR' THEN cast_to_type(__thresher_actual, __thresher_label) ELSE __thresher_label END AS actual,
		CASE WHEN typeof(__thresher_predicted) = 'VARCHAR' THEN cast_to_type(__thresher_class, __thresher_predicted)
			ELSE __thresher_predicted END AS predicted,
		__thresher_n AS n
	FROM (
		SELECT %[1]s min(__thresher_label) AS __thresher_label, min(__thresher_predicted) AS __thresher_predicted,
			__thresher_class_name(min(__thresher_call), min(__thresher_actual_code)) AS __thresher_actual,
			__thresher_class_name(min(__thresher_call), min(__thresher_predicted_code)) AS __thresher_class,
			cast_to_type(sum(__thresher_n), min(__thresher_n)) AS __thresher_n
		FROM (
			SELECT *, __thresher_count(__thresher_result, 0, 0) AS __thresher_n,
				__thresher_class_code(__thresher_call, __thresher_label::VARCHAR) AS __thresher_actual_code,
				__thresher_class_code(__thresher_call, __thresher_predicted::VARCHAR) AS __thresher_predicted_code
			FROM (
				SELECT %[1]s __thresher_label, __thresher_predicted, min(__thresher_call) AS __thresher_call,
					__thresher_aggregate(__thresher_call, 0::DOUBLE, true, __thresher_weight, true, true, true, true) AS __thresher_result
				FROM %[2]s GROUP BY %[1]s __thresher_label, __thresher_predicted))
		GROUP BY %[1]s __thresher_actual_code, __thresher_predicted_code)
	WHERE __thresher_actual IS NOT NULL AND __thresher_class IS NOT NULL AND __thresher_n > 0
	ORDER BY ALL ASC NULLS LAST`
