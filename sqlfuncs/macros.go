package sqlfuncs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// tableMacro is a result kind's table function.
type tableMacro struct{ kind *query.ResultKind }

func listTableMacros() (macros []tableMacro) {
	for _, kind := range query.ListFunctionKinds() {
		macros = append(macros, tableMacro{kind: kind})
	}
	return macros
}

func (m tableMacro) listOptions() []*query.Option { return query.ListOptions(m.kind.Kind, query.InSQL) }

// listParameterNames returns the optional parameters that have an effect.
func (m tableMacro) listParameterNames() []string {
	names := query.ListOptionNames(slices.DeleteFunc(m.listOptions(), func(option *query.Option) bool { return !m.kind.Uses(option) }))
	if m.acceptsCounts() {
		return append(names, countsParameter)
	}
	return names
}

// listPositionalParameters returns those that follow the table.
func (m tableMacro) listPositionalParameters() []string {
	if m.kind.HasReference {
		return append(m.kind.ListInputColumns(), referenceParameter)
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
		fmt.Sprintf(`%s %sopen(tbl VARCHAR, groups, counts, other) AS TABLE (FROM query(%srows(tbl, groups, counts, other))),
			(scores, groups, counts, other) AS TABLE (SELECT scores AS __thresher_scores)`, create, helper, a.prefix),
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
		statements = append(statements, create+" "+qualifier+m.kind.Function+m.define(helper))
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
	if m.acceptsLists() { // then tbl has the scores, and score has the labels. Saved counts need neither.
		parameters = "tbl, score := NULL::BLOB, label := NULL::BLOB"
	}
	parameters += ", weight := true"
	constants := []string{sqltext.QuoteLiteral(m.kind.Function)}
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
	if m.kind.Uses(query.FoldByOption.Option) {
		groupColumns = fmt.Sprintf("concat_ws(%s, %s, fold_by::VARCHAR)", sqltext.QuoteLiteral(listSeparator), groupColumns)
	}
	counts := "false"
	if m.acceptsCounts() {
		counts = countsParameter + "::BOOLEAN"
		parameters += ", " + countsParameter + " := false"
		constants = append(constants, sqltext.QuoteLiteral(countsParameter), counts+"::VARCHAR")
	}
	selectRows := func(sideColumns, table, counts, otherTable string) string {
		return fmt.Sprintf("SELECT %s%s weight AS __thresher_weight, * FROM %sopen(%s, %s, %s, %s::VARCHAR)",
			sideColumns, columns, helper, table, groupColumns, counts, otherTable)
	}
	rows := selectRows("", "tbl", counts, "NULL")
	if m.kind.HasReference {
		const sideColumns = " AS __thresher_label, typeof(score) = 'FLOAT' AS __thresher_is_float, "
		rows = selectRows("true"+sideColumns, "tbl", "false", "against") + " UNION ALL BY NAME " +
			selectRows("false"+sideColumns, "against", counts, "tbl")
		constants = append(constants, sqltext.QuoteLiteral(referenceParameter), "against::VARCHAR")
	}
	run := fmt.Sprintf("%srun(tbl, [%s])", helper, strings.Join(constants, ", "))
	if m.kind.Uses(query.MinimizeOption.Option) {
		run = fmt.Sprintf("%srun_best(tbl, [%s], (SELECT __thresher_has_costs(%s) FROM __thresher_rows))", helper,
			strings.Join(constants, ", "), costColumns)
	}
	return fmt.Sprintf(`(%s) AS TABLE (
		WITH __thresher_rows AS NOT MATERIALIZED (%s),
		__thresher_grid AS NOT MATERIALIZED (SELECT (%s)::VARCHAR AS __thresher_thresholds)
		FROM %s)`, parameters, rows, thresholds, run)
}

// The parameters that are not options. counts says that the reference, or else the table, is saved counts.
const countsParameter, referenceParameter = "counts", "against"

func (m tableMacro) acceptsCounts() bool { return m.acceptsLists() || m.kind.HasReference }

func (m tableMacro) acceptsLists() bool { return m.kind.InputColumns == nil }

// listCatalogMacros returns the statements that fill the schema with the given prefix.
func listCatalogMacros(schema string, hasSafeAggregates bool) []string {
	statements := hostFiles.listMacros("CREATE MACRO", schema, listTableMacros())
	var descriptions []string
	describe := func(name, objectType, signature, help, example string) {
		statements = append(statements, fmt.Sprintf("COMMENT ON %s %s%s IS %s", objectType, schema, name, sqltext.QuoteLiteral(help)))
		var cells []string
		for _, text := range []string{name, name + "(" + signature + ")", help, example} {
			cells = append(cells, sqltext.QuoteLiteral(text))
		}
		descriptions = append(descriptions, "("+strings.Join(cells, ", ")+")")
	}
	qualifier := strings.TrimSuffix(schema, "main.")
	for _, m := range listTableMacros() {
		columns := strings.Join(m.listPositionalParameters(), ", ")
		options := strings.Join(append([]string{"weight"}, m.listParameterNames()...), " := ..., ")
		example := fmt.Sprintf("FROM %s%s('preds', %s)", qualifier, m.kind.Function, strings.Replace(columns, "against", "'reference'", 1))
		describe(m.kind.Function, "MACRO TABLE", "table, "+columns+", "+options+" := ...", m.kind.Help+".", example)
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
