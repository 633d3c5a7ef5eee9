package conformance

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// input is the data of a step. Its files are built backward from the rows, so that only a correct
// join, derivation and parse can restore them.
type input struct {
	directory, format string
	// baseline is the other side of drift, which the product calls the reference.
	current, baseline dataset
}

func (in *input) getPath(name string) string { return filepath.Join(in.directory, name) }

func (in *input) getCurrentPath() string { return in.getPath("current." + in.format) }

func (in *input) getBaselinePath() string { return in.getPath("baseline." + in.format) }

const (
	dateFilter = "day >= DATE '2027-04-01'"
	timeFilter = "seen >= '2027-01-01 08:00:00+00:00'"
	// derivation restores two columns. A power of two keeps the values exact.
	derivation = "score = score / 4,amount = -amount"
)

// utcOffsets are those of January.
var utcOffsets = map[string]time.Duration{"Asia/Tokyo": 9 * time.Hour, "America/New_York": -5 * time.Hour}

// applyFilter is the reference of each filter that requests draw.
func applyFilter(d dataset, o options) dataset {
	localStart := time.Date(2027, 1, 1, 8, 0, 0, 0, time.UTC).Add(utcOffsets[o["time_zone"]]).Format(time.DateTime)
	return d.selectRows(func(r row) bool {
		return map[string]bool{
			"":              true,
			"fold <> 1":     r.getNumber("fold") != 1,
			"id % 5 <> 0":   int(r.getNumber("id"))%5 != 0,
			"amount > 0.25": r.getNumber("amount") > 0.25,
			dateFilter:      r.getText("day") >= "2027-04-01",
			timeFilter:      r.getText("seen") >= localStart,
		}[o["filter"]]
	})
}

// listColumnDefinitions returns the derive option that names the columns of a file without a header.
func listColumnDefinitions(d dataset) (definitions []string) {
	for index, c := range d.columns {
		definitions = append(definitions, fmt.Sprintf("%s = column%d", c.name, index))
	}
	return definitions
}

// writeFiles also writes the selected rows as Parquet, for the interfaces that do not filter, derive or join.
func (in *input) writeFiles(t *testing.T, o options) {
	writeDataset(t, in.getPath("current_rows.parquet"), applyFilter(in.current, o), nil)
	writeDataset(t, in.getPath("baseline_rows.parquet"), applyFilter(in.baseline, o), nil)
	current := invertDerivation(in.current, o)
	if o.has("labels") {
		writeDataset(t, o["labels"], buildLabels(current, o), o)
		current = current.updateRows(corruptLabels)
		current.columns = selectWhere(current.columns, func(c column) bool { return c.name == "label" || !slices.Contains(labelColumns, c) })
	}
	writeDataset(t, in.getCurrentPath(), current, o)
	writeDataset(t, in.getBaselinePath(), invertDerivation(in.baseline, o), o.without("table_version"))
}

func invertDerivation(d dataset, o options) dataset {
	if o["derive"] != derivation {
		return d
	}
	return d.updateRows(func(r row) {
		if r["score"] != nil {
			r["score"] = r.getNumber("score") * 4
		}
		r["amount"] = -r.getNumber("amount")
	})
}

func corruptLabels(r row) {
	maps.Copy(r, row{"label": 1.0, "second_label": 1.0, "answer": "yes", "animal": "cat", "spelling": "cat"})
}

// buildLabels returns the labels file: the true labels, among wrong ones that latest_by and labels_filter must exclude.
func buildLabels(d dataset, o options) dataset {
	keys := strings.Split(o["on"], "=")
	key := keys[len(keys)-1]
	labels := dataset{columns: slices.Concat([]column{{key, "long"}, {"arrived", "long"}}, labelColumns)}
	for index, source := range slices.Backward(d.rows) {
		addRow := func(arrived float64) row {
			r := maps.Clone(source)
			r[key] = source["id"]
			r["arrived"] = arrived
			labels.rows = append(labels.rows, r)
			return r
		}
		isLabeled := source["label"] != nil
		if isLabeled && o.has("latest_by") && index%3 == 0 {
			corruptLabels(addRow(9))
		}
		if isLabeled {
			addRow(10)
		}
		if isLabeled && o.has("latest_by") && index%3 == 1 {
			corruptLabels(addRow(2))
		}
		if o.has("labels_filter") && index%2 == 0 {
			corruptLabels(addRow(30))
		}
	}
	return labels
}
