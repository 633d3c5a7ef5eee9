package sqlfuncs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// The checks turn the known differences between DuckDB's readers and Thresher's into errors.

const readerAdvice = "use thresher sql, or pass a view over DuckDB's reader with explicit options"

func listTextChecks(pattern, typedSource string, groupColumns []string) []string {
	cells := fmt.Sprintf(readCSVFormat, pattern, "header = false, all_varchar = true, hive_partitioning = false")
	checks := []string{
		fmt.Sprintf("SELECT __thresher_check_header([*COLUMNS(*)], %s) FROM (FROM %s LIMIT 1)", pattern, cells),
		fmt.Sprintf("SELECT bool_and(__thresher_check_cells([*COLUMNS(*)], %s)) FROM %s", pattern, cells),
	}
	texts := fmt.Sprintf(readCSVFormat, pattern, "header = true, all_varchar = true")
	for _, name := range groupColumns {
		message := fmt.Sprintf("DuckDB's reader changes the groups of column %q, as it merges 1.1 with 1.10: %s", name, readerAdvice)
		checks = append(checks, fmt.Sprintf(
			"SELECT CASE WHEN count(DISTINCT trim(%s::VARCHAR)) <> (SELECT count(DISTINCT %[1]s) FROM %s) THEN error(%s) ELSE true END FROM %s",
			sqltext.QuoteIdentifier(name), typedSource, sqltext.QuoteLiteral(message), texts))
	}
	return checks
}

// checkLists makes a scalar function of a list of strings and the name of their source.
func checkLists(check func(texts []string, name string) error) func([]Vector, int, Vector) error {
	return func(arguments []Vector, rowCount int, out Vector) error {
		var texts []string
		elements := arguments[0].getListElements()
		for row := range rowCount {
			texts = arguments[0].appendTexts(texts[:0], elements, row)
			if err := check(texts, arguments[1].getText(row)); err != nil {
				return fmt.Errorf("%s: %w", arguments[1].getText(row), err)
			}
			out.GetValues[bool](rowCount)[row] = true
		}
		return nil
	}
}

// checkFiles rejects the matches of a pattern if the command line would skip or refuse one.
func checkFiles(files []string, pattern string) error {
	const advice = "narrow the pattern, or use thresher sql"
	if index := slices.IndexFunc(files, func(file string) bool { return storage.IsHiddenMatch(pattern, file) }); index >= 0 {
		return fmt.Errorf("the match %s is a hidden or uncommitted file: %s", files[index], advice)
	}
	if len(files) == 0 || isRemote(pattern) {
		return nil
	}
	skippedCount, err := storage.CountSkipped(files, strings.ContainsAny(pattern, "*?["))
	if err == nil && skippedCount > 0 {
		return fmt.Errorf("%d of the matches are uncommitted files or links to other matches: %s", skippedCount, advice)
	}
	return err
}

func checkHeader(names []string, _ string) error {
	for index, name := range names {
		isSame := func(other string) bool { return sqltext.IsSameName(name, other) }
		if name != "" && slices.ContainsFunc(names[:index], isSame) {
			return fmt.Errorf("more than one column is named %q: rename one of them", name)
		}
	}
	return nil
}

// checkCells rejects a quoted cell that has exactly the delimiters of the rows between two stray quotes.
func checkCells(cells []string, _ string) error {
	for _, text := range cells {
		lineBreakCount := strings.Count(text, "\n")
		for _, delimiter := range []string{",", ";", "\t", "|"} {
			if lineBreakCount > 0 && len(cells) > 1 && strings.Count(text, delimiter) == lineBreakCount*(len(cells)-1) {
				return fmt.Errorf("the quoted cell %q may be several rows with stray quotes: %s", suggest.Truncate(text), readerAdvice)
			}
		}
	}
	return nil
}
