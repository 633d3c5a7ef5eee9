package query

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Aggregator counts rows for one or more plans over the same columns. Each goroutine adds rows through
// its own [Appender]. Results are available after [Aggregator.Finish].
type Aggregator struct {
	*Plan
	// Labels encodes the labels and the predicted classes.
	Labels *Dictionary
	// Keys encodes the values of each group column, and then of the fold_by column.
	Keys []*Dictionary
	// ClassNames is set by Finish, unless the rows are saved counts.
	ClassNames ClassNames
	// IsWeighted is true if counts are sums of weights.
	IsWeighted bool

	// Groups is set by Finish.
	Groups *GroupList

	storage core.Storage
	classes []*core.Groups
	tuples  []*tupleTable // one for each key after the first
	groupIndex
	tables                            map[*Plan]*Table
	appenders                         []*Appender
	rowCount                          atomic.Int64 // counted, not skipped
	mu                                sync.Mutex
	referenceRowCount, unlabeledCount atomic.Int64
	keepsUnlabeled                    bool
	// firstSaved is the metadata of the first counts file, if the input is saved counts.
	firstSaved *CountsMetadata
}

// NewAggregator prepares to count rows for all the plans. The budget may be nil.
func NewAggregator(budget *core.Budget, plans ...*Plan) *Aggregator {
	a := &Aggregator{Plan: plans[0], IsWeighted: plans[0].Weight != "", tables: map[*Plan]*Table{}}
	a.Labels = a.NewLabelDictionary()
	a.keepsUnlabeled = slices.ContainsFunc(plans, func(p *Plan) bool { return p.KeepsUnlabeled })
	a.storage = ChooseStorage(budget, plans...)
	memory := &groupMemory{budget: budget}
	for range a.ListKeyColumns() {
		dictionary := newDictionary(MaxGroups, func([]string) error { return errTooManyGroups })
		dictionary.memory = memory
		a.Keys = append(a.Keys, dictionary)
	}
	for range max(0, a.getKeyCount()-1) {
		a.tuples = append(a.tuples, &tupleTable{ids: map[[2]int32]int32{}, memory: memory})
	}
	for range a.GetClassCount() {
		if a.HasPredictions() { // skipMissingClasses changes the counts
			a.classes = append(a.classes, a.storage.NewGroups())
		} else {
			a.classes = append(a.classes, a.storage.NewLoggedGroups())
		}
	}
	return a
}

var errTooManyGroups = fmt.Errorf("there are more than %d groups: group by fewer or coarser columns", MaxGroups)

// getKeyCount includes the two classes of a cell in a confusion matrix.
func (a *Aggregator) getKeyCount() int {
	if a.HasPredictions() {
		return len(a.Keys) + 2
	}
	return len(a.Keys)
}

// Finish closes the appenders, validates the labels and sorts the groups.
func (a *Aggregator) Finish() error {
	for _, appender := range a.appenders {
		if err := appender.flushDictionaryCounts(); err != nil {
			return err
		}
		for _, writer := range appender.writers {
			if err := writer.Close(); err != nil {
				return err
			}
		}
	}
	a.appenders = nil
	found := a.Labels.ListValues()[1:]
	if err := a.CheckLabels(found, !a.IsPartition); err != nil {
		return err
	}
	if a.ClassNames.Positive == "" {
		a.ClassNames = a.resolveClassNames(found)
	}
	a.Labels.IsNumeric = a.Labels.HasOnlyIntegers()
	if err := a.buildGroups(); err != nil || !a.HasPredictions() {
		return err
	}
	return a.skipMissingClasses()
}

// skipMissingClasses converts the confusion matrix cells of missing labels to skipped rows.
func (a *Aggregator) skipMissingClasses() error {
	missingCodes := findMissingClasses(a.Labels.ListValues())
	isMissing := func(code int32) bool { return slices.Contains(missingCodes, code) }
	for slot, id := range a.slotIDs {
		if !slices.ContainsFunc(a.getSlotCodes(slot)[len(a.Keys):], isMissing) {
			continue
		}
		counts := a.classes[0].Counts(int(id))
		cursor, err := counts.NewCursor(core.Options{})
		if err != nil {
			return err
		}
		rowCount := int64(math.Ceil(cursor.Positives + cursor.Negatives)) // with weights, their sum
		skippedCount := counts.GetSkippedCount() + rowCount
		counts.Reset()
		counts.AddSkipped(skippedCount)
	}
	return nil
}

// GetRowCount returns the number of rows that were counted.
func (a *Aggregator) GetRowCount() int64 { return a.rowCount.Load() }

// GetSkippedCount returns the number of rows skipped for a missing value, in the score column that has the most.
func (a *Aggregator) GetSkippedCount() (maxCount int64) {
	for _, groups := range a.classes {
		count := int64(0)
		for _, id := range a.slotIDs {
			if counts := groups.Counts(int(id)); counts != nil {
				count += counts.GetSkippedCount()
			}
		}
		maxCount = max(maxCount, count)
	}
	return maxCount
}

// HasRows reports whether a row was counted, with or without a label.
func (a *Aggregator) HasRows() bool { return a.rowCount.Load()+a.unlabeledCount.Load() > 0 }

// ErrNoReference means that drift has nothing to compare with.
var ErrNoReference = errors.New("the reference has no rows with a score")

// ErrNoRows means that the input had no rows at all.
var ErrNoRows = errors.New("the input has no rows")

// CheckRows returns an error if no row was counted.
func (a *Aggregator) CheckRows() error {
	switch {
	case a.Kind == Drift && a.referenceRowCount.Load() == 0:
		return ErrNoReference
	case a.rowCount.Load() > 0 || a.unlabeledCount.Load() > 0 && (a.storage.Grid != nil || a.Kind == Counts):
		return nil
	case a.GetSkippedCount() > 0:
		names := append(slices.Clone(a.Score), a.Rival, a.Predicted, a.Label, a.Weight)
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		return fmt.Errorf("all %d rows lack a score, a label or a weight: check that %s are the right columns",
			a.GetSkippedCount(), suggest.FormatList(names))
	}
	return ErrNoRows
}

// GetTable returns the result of one of the aggregator's plans.
func (a *Aggregator) GetTable(p *Plan) *Table {
	if a.tables[p] != nil {
		return a.tables[p]
	}
	table := p.NewTable(a.Groups, a.IsWeighted)
	a.tables[p] = table
	for i, name := range p.By {
		table.Keys = append(table.Keys, Key{Name: name, Dictionary: a.Keys[i]})
	}
	if p.Classes != nil {
		table.Keys = append(table.Keys, Key{Name: p.ClassKey, Dictionary: newFixedDictionary(p.Classes...)})
	}
	if p.ResultKind == perClassKind {
		table.compute = func() (*ResultChunk, error) { return a.computeClassMetrics(p) }
	}
	var dictionary *Dictionary
	switch {
	case p.HasPredictions():
		dictionary = a.Labels
	case p.Kind == Confusion:
		dictionary = newFixedDictionary(a.ClassNames.Positive, a.ClassNames.Negative)
	case p.Kind == Counts:
		dictionary = newFixedDictionary(core.Float64.String(), core.Float32.String(), core.Float16.String())
	}
	for _, name := range p.KeyColumns {
		table.Keys = append(table.Keys, Key{Name: name, Dictionary: dictionary})
	}
	return table
}
