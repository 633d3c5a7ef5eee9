package sqlfuncs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// The rows of saved counts reach the aggregate as its last argument: a struct of a flag, the score type
// and the numeric columns.
const (
	savedColumnCount = 5
	firstSavedMember = 2
)

// savedCounts describes a source whose files are saved counts.
type savedCounts struct {
	// metadataSQL is the distinct metadata of the files, joined by listSeparator.
	metadataSQL string
	// columnNames are those that the counts were saved from, if they are known.
	columnNames []string
}

// declareSavedCounts has DuckDB read the metadata.
func declareSavedCounts(pattern string) *savedCounts {
	return &savedCounts{metadataSQL: fmt.Sprintf("(SELECT string_agg(DISTINCT decode(value), %s) FROM parquet_kv_metadata(%s) WHERE key = %s)",
		sqltext.QuoteLiteral(listSeparator), pattern, sqltext.QuoteLiteral(query.CountsMetadataKey))}
}

// describeSavedCounts returns nil if there is no metadata.
func describeSavedCounts(metadata []string) (*savedCounts, error) {
	if metadata == nil {
		return nil, nil
	}
	first, err := query.ParseCountsMetadata(metadata[0])
	saved := &savedCounts{metadataSQL: sqltext.QuoteLiteral(strings.Join(metadata, listSeparator))}
	for _, name := range []string{first.Score, first.Label} {
		if !slices.ContainsFunc(slices.Concat(first.By, saved.columnNames), func(other string) bool { return sqltext.IsSameName(name, other) }) {
			saved.columnNames = append(saved.columnNames, name)
		}
	}
	return saved, err
}

// formatPlaceholders returns an empty table with the columns that a call may name, and the one that version 1 lacks.
func (s *savedCounts) formatPlaceholders(sqlType string) string {
	sql := "SELECT NULL::BIGINT AS unlabeled_count"
	for _, name := range s.columnNames {
		sql += ", NULL::" + sqlType + " AS " + sqltext.QuoteIdentifier(name)
	}
	return sql
}

// formatSavedArguments returns the aggregate's arguments from the score to the weight, and its last.
func (c *call) formatSavedArguments() (leading, last string) {
	const omitted = "error('saved counts have their own scores, classes and weights: omit those arguments')"
	isFloat := "__thresher_is_float"
	switch {
	case !c.layout.HasReference:
		isFloat = "false"
		leading = `CASE WHEN typeof(__thresher_score) = 'BLOB' AND typeof(__thresher_label) = 'BLOB' AND typeof(__thresher_weight) = 'BOOLEAN'
			THEN 0::DOUBLE ELSE ` + omitted + " END, true"
	case c.IsSaved[inputSide] && c.IsSaved[referenceSide]:
		leading = `CASE WHEN __thresher_score IS NULL AND typeof(__thresher_weight) = 'BOOLEAN'
			THEN 0::DOUBLE ELSE ` + omitted + " END, __thresher_label"
	default:
		leading = `__thresher_score, CASE WHEN typeof(__thresher_weight) = 'BOOLEAN' OR typeof(positive_count) = 'DOUBLE'
			THEN __thresher_label ELSE error('the counts were saved without weights') END`
	}
	leading += ", cast_to_type(__thresher_weight, __thresher_weight_type(__thresher_weight, positive_count))"
	return leading, fmt.Sprintf("row(%s, %s, %s)", isFloat, query.ScoreTypeColumn, strings.Join(query.ListCountsColumns(), ", "))
}

// applySavedCounts returns the plan of a request on counts with some metadata.
func applySavedCounts(request query.Request, kind query.Kind, metadata string) (*query.Plan, error) {
	if metadata == "" {
		return nil, errors.New("counts is true, but the files are not saved counts")
	}
	var plan *query.Plan
	var aggregator *query.Aggregator
	for text := range strings.SplitSeq(metadata, listSeparator) {
		saved, err := query.ParseCountsMetadata(text)
		if err == nil && plan == nil {
			plan, err = saved.ApplyDefaults(request).NewPlan(kind)
		}
		if err == nil && aggregator == nil {
			aggregator, err = query.NewAggregator(nil, plan)
		}
		if err == nil {
			err = aggregator.ValidateSavedCounts(saved)
		}
		if err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func (w *chunkWriter) writeSavedCounts(arguments []Vector, rowCount int) error {
	w.inputChunk = inputChunk{rowCount: rowCount, buffers: w.buffers}
	last := arguments[len(arguments)-1]
	if last.id != typeStruct || len(last.getStructFields()) != firstSavedMember+savedColumnCount {
		return errInternalFunction
	}
	members := last.getStructFields()
	columns, err := w.readSavedColumns(members[firstSavedMember:])
	if err == nil {
		err = w.observeSavedCosts(arguments[requiredArgumentCount+1:])
	}
	keys, targetErr := w.selectTargets()
	if err := cmp.Or(err, targetErr); err != nil || members[1].id != TypeVarchar {
		return cmp.Or(err, errInternalFunction)
	}
	scoreTypes := make([]string, rowCount)
	for row := range scoreTypes {
		scoreTypes[row] = members[1].getText(row)
	}
	return w.appender.AddSavedRows(keys, scoreTypes, columns, members[firstSavedMember+1].id == TypeDouble)
}

// readSavedColumns has NaN for NULL.
func (c *inputChunk) readSavedColumns(vectors []Vector) (columns [][]float64, err error) {
	for index, vector := range vectors {
		values, err := c.convertWithNaNs(&c.buffers.saved[index], query.ListCountsColumns()[index], vector)
		if err != nil {
			return nil, err
		}
		columns = append(columns, values)
	}
	if kernel.FindNaN(columns[1]) >= 0 {
		return nil, query.ErrMixedCounts
	}
	for row, count := range query.ListVersion1Unlabeled(columns[3]) {
		if math.IsNaN(columns[4][row]) {
			columns[4][row] = count
		}
	}
	return columns, nil
}

func (w *chunkWriter) observeSavedCosts(vectors []Vector) error {
	if err := w.readCosts(vectors); err != nil {
		return err
	}
	for index, values := range w.costs {
		for row, value := range values {
			if err := w.getOwner(row).observeCost(index, value); err != nil || w.getOwner(row).costs[index].isVarying {
				return cmp.Or(err, query.ErrNeedsRows)
			}
		}
	}
	return nil
}
