package conformance

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// table is a result. A cell is a number or a key as text, "" for NULL, or randomCell.
type table struct {
	columns []string
	rows    []map[string]string
}

// randomCell is a cell of the reference whose value depends on the product's random numbers.
const randomCell = "<random>"

// formatNumber returns "" for NaN, which is the reference's NULL.
func formatNumber(number float64) string {
	if math.IsNaN(number) {
		return ""
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// parseNumber returns NaN for NULL and for text.
func parseNumber(cell string) float64 {
	number, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

func parseCSV(t *testing.T, text string) table {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("cannot parse %q as CSV with a header: %v", text, err)
	}
	result := table{columns: records[0]}
	for _, record := range records[1:] {
		cells := map[string]string{}
		for index, cell := range record {
			cells[result.columns[index]] = cell
		}
		result.rows = append(result.rows, cells)
	}
	return result
}

func readCSV(t *testing.T, path string) table {
	t.Helper()
	return parseCSV(t, testkit.ReadFile(t, path))
}

// sortRows returns a copy in a canonical order, for rows whose order is not documented.
func (source table) sortRows(keyColumns []string) table {
	rows := slices.Clone(source.rows)
	slices.SortStableFunc(rows, func(a, b map[string]string) (order int) {
		for _, column := range keyColumns {
			order = cmp.Or(order, compareKeys(a[column], b[column]))
		}
		return order
	})
	return table{columns: source.columns, rows: rows}
}

// compareKeys orders numbers by value, and NULL last.
func compareKeys(a, b string) int {
	switch {
	case a == "" || b == "":
		return cmp.Compare(len(b), len(a))
	case math.IsNaN(parseNumber(a)) || math.IsNaN(parseNumber(b)):
		return cmp.Compare(a, b)
	}
	return cmp.Compare(parseNumber(a), parseNumber(b))
}

// fillRandomCells replaces the random cells by those of a result with the same rows.
func (source table) fillRandomCells(result table) {
	for index, cells := range source.rows {
		for _, column := range source.columns {
			if cells[column] == randomCell {
				cells[column] = result.rows[index][column]
			}
		}
	}
}

// sumTolerance is the documented 1e-12, with a margin for the reference's own rounding.
const sumTolerance = 1e-11

func isEqualCell(column, actual, expected string, tolerance float64) bool {
	a := parseNumber(actual)
	b := parseNumber(expected)
	switch {
	case actual == expected || a == b || expected == randomCell:
		return true
	case column == "threshold" || column == "best_f1_threshold" || math.IsInf(b, 0):
		return false
	}
	return math.Abs(a-b) <= tolerance*max(1, math.Abs(b))
}

// compareTables returns the first difference in the columns, their order, the rows or their order.
func compareTables(actual, expected table, tolerance float64) error {
	if !slices.Equal(actual.columns, expected.columns) {
		return fmt.Errorf("the columns are %v, expected %v", actual.columns, expected.columns)
	}
	if len(actual.rows) != len(expected.rows) {
		return fmt.Errorf("the row count is %d, expected %d", len(actual.rows), len(expected.rows))
	}
	for index, expectedRow := range expected.rows {
		for _, column := range expected.columns {
			actualCell, hasActual := actual.rows[index][column]
			expectedCell, hasExpected := expectedRow[column]
			if !hasActual || !hasExpected {
				return fmt.Errorf("row %d lacks the column %s: actual %v, expected %v", index, column, actual.rows[index], expectedRow)
			}
			if !isEqualCell(column, actualCell, expectedCell, tolerance) {
				return fmt.Errorf("row %d has %s = %q, expected %q, in %.500s", index, column, actualCell, expectedCell, fmt.Sprint(actual.rows[index]))
			}
		}
	}
	return nil
}

func TestCompareTablesFindsEachDifference(t *testing.T) {
	expected := parseCSV(t, "threshold,recall\n0.5,\ninf,1\n")
	testkit.RequireNoError(t, compareTables(parseCSV(t, "threshold,recall\n0.50,\nInfinity,1.0\n"), expected, sumTolerance))
	for text, message := range map[string]string{
		"threshold\n0.5\ninf\n":                          "the columns are",
		"threshold,recall,f1\n0.5,,\ninf,1,\n":           "the columns are",
		"recall,threshold\n,0.5\n1,inf\n":                "the columns are",
		"threshold,recall\n0.5,\n":                       "the row count is 1",
		"threshold,recall\ninf,1\n0.5,\n":                "row 0 has threshold",
		"threshold,recall\n0.5,0\ninf,1\n":               "row 0 has recall",
		"threshold,recall\n0.5,NaN\ninf,1\n":             "row 0 has recall",
		"threshold,recall\n0.5,\ninf,\n":                 "row 1 has recall",
		"threshold,recall\n0.5,\ninf,1.000000001\n":      "row 1 has recall",
		"threshold,recall\n0.5000000000000001,\ninf,1\n": "row 0 has threshold",
	} {
		testkit.AssertErrorContains(t, compareTables(parseCSV(t, text), expected, sumTolerance), message)
	}
}
