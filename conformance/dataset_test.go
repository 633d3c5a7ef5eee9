package conformance

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/thresher-sql/thresher/internal/testkit"
)

// row maps a column to a float64, a string, a []any of those, or nil for NULL.
type row map[string]any

// getNumber returns NaN for NULL.
func (r row) getNumber(column string) float64 {
	if number, isNumber := r[column].(float64); isNumber {
		return number
	}
	return math.NaN()
}

// getText returns "" for NULL.
func (r row) getText(column string) string {
	if text, isText := r[column].(string); isText {
		return text
	}
	return formatNumber(r.getNumber(column))
}

// column has the name of its type in a Delta schema, or "array" for a list of doubles.
type column struct{ name, dataType string }

// dataset holds a float column at double precision. It is rounded where it is written or evaluated.
type dataset struct {
	columns []column
	rows    []row
}

func (d dataset) isFloat32(name string) bool {
	return slices.Contains(d.columns, column{name, "float"})
}

func (d dataset) selectRows(predicate func(row) bool) dataset {
	return dataset{d.columns, selectWhere(d.rows, predicate)}
}

func (d dataset) sliceRows(start, end int) dataset { return dataset{d.columns, d.rows[start:end]} }

// updateRows applies update to a copy of each row.
func (d dataset) updateRows(update func(row)) dataset {
	result := dataset{columns: slices.Clone(d.columns)}
	for _, r := range d.rows {
		r = maps.Clone(r)
		update(r)
		result.rows = append(result.rows, r)
	}
	return result
}

func selectWhere[T any](values []T, predicate func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return !predicate(value) })
}

func parseColumns(definitions string) (columns []column) {
	for definition := range strings.FieldsSeq(definitions) {
		name, dataType, _ := strings.Cut(definition, ":")
		columns = append(columns, column{name, dataType})
	}
	return columns
}

var (
	labelColumns = parseColumns("label:long second_label:long answer:string animal:string spelling:string")
	scoreColumns = parseColumns("score:double narrow:float rival:double margin:double saturated:double fox:double cat:double dog:double")
	otherColumns = parseColumns("id:long g:string fold:long w:double amount:double guess:string probs:array seen:timestamp_ntz day:date")
	// animals are not in alphabetical order, so that sorting the classes by name changes a result.
	animals = []string{"fox", "cat", "dog"}
)

// generateDataset returns rows with ties, NULLs, zero weights, a NULL group and a group of one class.
func generateDataset(random *rand.Rand, o options) dataset {
	d := dataset{columns: slices.Concat(otherColumns, scoreColumns, labelColumns)}
	groups := []any{"a", "a", "a", `"b"`, `"b"`, nil, nil, "negatives"}
	for id := range 150 + random.IntN(100) {
		d.rows = append(d.rows, generateRow(random, id, testkit.Choose(random, groups...), o.has("skip_nan")))
	}
	if random.IntN(3) == 0 {
		addDegenerateGroups(d.rows)
	}
	return d
}

// addDegenerateGroups creates a group of one row, a group without labels and a group without scores.
func addDegenerateGroups(rows []row) {
	rows[10]["g"] = "singleton"
	rows[11]["g"] = "unlabeled"
	rows[12]["g"] = "unscored"
	clearColumns(rows[11], labelColumns)
	clearColumns(rows[12], scoreColumns)
	rows[12]["probs"] = nil
}

func clearColumns(r row, columns []column) {
	for _, c := range columns {
		r[c.name] = nil
	}
}

func generateRow(random *rand.Rand, id int, group any, hasNaN bool) row {
	label := random.IntN(3) / 2
	if group == "negatives" {
		label = 0
	}
	animal := []string{testkit.Choose(random, "dog", "fox"), "cat"}[label]
	// Multiples of 1/40 tie with typed thresholds, and most are inexact in binary.
	drawScore := func(shift int) float64 { return float64(shift+random.IntN(31)) / 40 }
	r := row{
		"id":           float64(id),
		"g":            group,
		"fold":         float64(testkit.Choose(random, 0, 1, 2, 10)),
		"w":            float64(random.IntN(12)) / 8,
		"amount":       float64(1+random.IntN(16)) / 8,
		"guess":        testkit.Choose(random, animal, animal, animal, "cat", "dog", "owl"),
		"seen":         time.Date(2027, 1, 1, random.IntN(48), 0, 0, 0, time.UTC).Format(time.DateTime),
		"day":          fmt.Sprintf("2027-%02d-%02d", 1+random.IntN(12), 1+random.IntN(12)),
		"score":        drawScore(10 * label),
		"narrow":       drawScore(10 * label),
		"rival":        drawScore(5 * label),
		"margin":       drawScore(10*label-20) * 4,
		"saturated":    min(1, drawScore(28+5*label)),
		"label":        float64(label),
		"second_label": float64(random.IntN(2)),
		"answer":       []string{"no", testkit.Choose(random, "yes", "YES")}[label],
		"animal":       animal,
		"spelling":     []string{"Cat", "cat"}[label],
	}
	var probabilities []any
	for _, class := range animals {
		r[class] = drawScore(map[string]int{animal: 10}[class])
		probabilities = append(probabilities, r[class])
	}
	r["probs"] = probabilities
	for _, name := range []string{"score", "narrow", "rival", "margin", "saturated", "cat", "w", "guess", "second_label"} {
		if random.IntN(30) == 0 {
			r[name] = nil
		}
	}
	for _, c := range scoreColumns {
		if hasNaN && random.IntN(30) == 0 {
			r[c.name] = math.NaN()
		}
	}
	if random.IntN(15) == 0 {
		clearColumns(r, labelColumns)
	}
	return r
}

// swapWidths exchanges the types of the columns score and narrow.
func (d dataset) swapWidths() dataset {
	columns := slices.Clone(d.columns)
	columns[slices.Index(columns, column{"score", "double"})].dataType = "float"
	columns[slices.Index(columns, column{"narrow", "float"})].dataType = "double"
	return dataset{columns, d.rows}
}
