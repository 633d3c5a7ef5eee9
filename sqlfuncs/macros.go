package sqlfuncs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// tableMacro is one of a result kind's table functions.
type tableMacro struct {
	query.SQLFunction
	kind *query.ResultKind
}

func listTableMacros() (macros []tableMacro) {
	for _, kind := range query.ResultKinds {
		for _, function := range kind.SQLFunctions {
			macros = append(macros, tableMacro{SQLFunction: function, kind: kind})
		}
	}
	return macros
}

func (m tableMacro) listOptions() []*query.Option { return query.ListOptions(m.kind.Kind, query.InSQL) }

// listPositionalParameters returns those that follow the table.
func (m tableMacro) listPositionalParameters() []string {
	if m.kind.Kind == query.Drift {
		return append(m.kind.ListInputColumns(), "against")
	}
	return m.kind.ListInputColumns()
}

// costColumns are in the order of [query.CostCells]. The constant TRUE stands for the default cost.
const costColumns = "__thresher_cost_fp, __thresher_cost_fn, __thresher_cost_tp, __thresher_cost_tn"

func isCostOption(option *query.Option) bool {
	return slices.ContainsFunc(query.CostCells[:], func(cell query.CostCell) bool { return cell.Option.Option == option })
}

// listMacros returns the statements that create the table functions, with qualifier before each name.
//
// A table function has one untyped signature, and only helper macros tell a table name from a list of
// scores. DuckDB binds all arguments of a typed macro in the outer scope, where a column of the same
// name as the score may be invalid.
func (a fileAccess) listMacros(create, qualifier string, macros []tableMacro) []string {
	if len(macros) == 0 {
		return nil
	}
	helper := qualifier + a.prefix
	statements := []string{
		fmt.Sprintf(`%s %sopen(tbl VARCHAR, groups) AS TABLE (FROM query(%ssource(tbl, false, groups))),
			(scores, groups) AS TABLE (SELECT scores AS __thresher_scores)`, create, helper, a.prefix),
		fmt.Sprintf("%s %sweights(weight BOOLEAN) AS NULL::BOOLEAN[], (weight) AS weight", create, helper),
		fmt.Sprintf(`%s %srun(tbl VARCHAR, constants) AS TABLE (FROM query(%squery(constants, tbl))),
			(scores, constants) AS TABLE (
				WITH __thresher_lists AS NOT MATERIALIZED (
					SELECT *, %[2]sweights(__thresher_weight) AS __thresher_weights
					FROM query_table('__thresher_rows' || constants[1][:0])) -- without a parameter, 1.4 would bind it at creation
				FROM query(%[3]squery(constants, NULL)))`, create, helper, a.prefix),
	}
	// A cost may be any expression, so only its type can tell the query that it is set.
	statements = append(statements, fmt.Sprintf(`%s %srun_best(tbl, constants, costs BOOLEAN) AS TABLE (FROM %[2]srun(tbl, constants)),
		(tbl, constants, costs) AS TABLE (FROM %[2]srun(tbl, constants || ['cost_fp', '0']))`, create, helper))
	for _, m := range macros {
		statements = append(statements, create+" "+qualifier+m.Name+m.define(helper))
	}
	return statements
}

// listSeparator joins the elements of a list option.
const listSeparator = "\x1f"

// joinList returns the SQL that joins a list parameter, for which one string stands for a list of one.
func joinList(option *query.Option) string {
	const format = "array_to_string(CASE WHEN typeof(%s) = 'VARCHAR' THEN [%[1]s::VARCHAR] ELSE %[1]s::VARCHAR[] END, %s)"
	return fmt.Sprintf(format, sqltext.QuoteIdentifier(option.Name), sqltext.QuoteLiteral(listSeparator))
}

// define names the user's rows and thresholds, which may be subqueries, and passes the other options
// to [fileAccess.writeQueries] as constants.
func (m tableMacro) define(helper string) string {
	parameters := "tbl, " + strings.Join(m.listPositionalParameters(), ", ")
	columns := ""
	for _, column := range m.kind.ListInputColumns() {
		columns += column + " AS __thresher_" + column + ", "
	}
	if m.acceptsLists() { // then tbl has the scores, and score has the labels
		parameters += " := NULL::BLOB"
	}
	parameters += ", weight := true"
	constants := []string{sqltext.QuoteLiteral(m.Name)}
	thresholds := "NULL"
	for _, option := range m.listOptions() {
		name := sqltext.QuoteIdentifier(option.Name)
		if isCostOption(option) {
			parameters += ", " + name + " := true"
			columns += name + " AS __thresher_" + option.Name + ", "
			continue
		}
		parameters += ", " + name + " := NULL"
		switch {
		case option == query.ThresholdsOption.Option:
			thresholds = name
		case option.IsList():
			constants = append(constants, sqltext.QuoteLiteral(option.Name), joinList(option))
		default:
			constants = append(constants, sqltext.QuoteLiteral(option.Name), name+"::VARCHAR")
		}
	}
	groupColumns := joinList(query.ByOption.Option)
	if query.FoldByOption.AppliesTo(m.kind.Kind) {
		groupColumns = fmt.Sprintf("concat_ws(%s, %s, fold_by::VARCHAR)", sqltext.QuoteLiteral(listSeparator), groupColumns)
	}
	selectRows := func(table, label string) string {
		return fmt.Sprintf("SELECT %s%s weight AS __thresher_weight, * FROM %sopen(%s, %s)", label, columns, helper, table, groupColumns)
	}
	rows := selectRows("tbl", "")
	if m.kind.Kind == query.Drift {
		rows = selectRows("tbl", "true AS __thresher_label, ") + " UNION ALL BY NAME " + selectRows("against", "false AS __thresher_label, ")
	}
	run := fmt.Sprintf("%srun(tbl, [%s])", helper, strings.Join(constants, ", "))
	if m.kind.Kind == query.Best {
		run = fmt.Sprintf("%srun_best(tbl, [%s], (SELECT __thresher_has_costs(%s) FROM __thresher_rows))", helper,
			strings.Join(constants, ", "), costColumns)
	}
	return fmt.Sprintf(`(%s) AS TABLE (
		WITH __thresher_rows AS NOT MATERIALIZED (%s),
		__thresher_grid AS NOT MATERIALIZED (SELECT (%s)::VARCHAR AS __thresher_thresholds)
		FROM %s)`, parameters, rows, thresholds, run)
}

func (m tableMacro) acceptsLists() bool { return m.kind.InputColumns == nil }

// listCatalogMacros returns the statements that fill the schema with the given prefix.
func listCatalogMacros(schema string, hasSafeAggregates bool) []string {
	statements := hostFiles.listMacros("CREATE MACRO", schema, listTableMacros())
	var descriptions []string
	describe := func(name, objectType, signature, help, example string) {
		statements = append(statements, fmt.Sprintf("COMMENT ON %s %s%s IS %s", objectType, schema, name, sqltext.QuoteLiteral(help)))
		cells := []string{sqltext.QuoteLiteral(name), sqltext.QuoteLiteral(name + "(" + signature + ")"), sqltext.QuoteLiteral(help), sqltext.QuoteLiteral(example)}
		descriptions = append(descriptions, "("+strings.Join(cells, ", ")+")")
	}
	qualifier := strings.TrimSuffix(schema, "main.")
	for _, m := range listTableMacros() {
		columns := strings.Join(m.listPositionalParameters(), ", ")
		options := strings.Join(append([]string{"weight"}, query.ListOptionNames(m.listOptions())...), " := ..., ")
		example := fmt.Sprintf("FROM %s%s('preds', %s)", qualifier, m.Name, strings.Replace(columns, "against", "'reference'", 1))
		describe(m.Name, "MACRO TABLE", "table, "+columns+", "+options+" := ...", cmp.Or(m.Help, m.kind.Help)+".", example)
	}
	for _, metric := range query.ListAggregates() {
		statements = append(statements, "CREATE MACRO "+schema+metric.Name+defineAggregate(metric, hasSafeAggregates))
		arguments := listArguments(metric)
		required := strings.Join(arguments[:countRequiredArguments(metric)], ", ")
		optional := arguments[countRequiredArguments(metric):]
		signature := required + "[, " + strings.Join(optional, "[, ") + strings.Repeat("]", len(optional))
		example := fmt.Sprintf("SELECT %s%s(score, label%s) FROM preds", qualifier, metric.Name,
			strings.Repeat(", 1", kernel.ToInt(metric.NeedsArgument())))
		describe(metric.Name, "MACRO", signature, metric.Description, example)
	}
	return append(
		statements,
		fmt.Sprintf("CREATE MACRO %sfunctions() AS TABLE FROM (VALUES %s) functions(name, signature, description, example)",
			schema, strings.Join(descriptions, ", ")),
	)
}

func defineAggregate(metric *core.Metric, hasSafeAggregates bool) string {
	format := "(%s) AS __thresher_%s(list(row(%[1]s)))"
	if hasSafeAggregates {
		format = "(%s) AS __thresher_%s(%[1]s)"
	}
	var overloads []string
	var arguments []string
	for _, name := range listArguments(metric) {
		arguments = append(arguments, sqltext.QuoteIdentifier(name)) // precision is a keyword
	}
	for count := countRequiredArguments(metric); count <= len(arguments); count++ {
		overloads = append(overloads, fmt.Sprintf(format, strings.Join(arguments[:count], ", "), metric.Name))
	}
	return strings.Join(overloads, ", ")
}
