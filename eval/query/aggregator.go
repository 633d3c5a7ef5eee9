package query

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Aggregator counts rows for the plans of one layout. Each goroutine adds rows through its own [Appender].
// Results are available after [Aggregator.Finish].
type Aggregator struct {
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

	layout         Layout
	plans          []*Plan
	keepsUnlabeled bool
	storage        core.Storage
	classes        []*core.Groups
	tuples         []*tupleTable // one for each key after the first
	groupIndex
	tables map[*Plan]*Table

	mu        sync.Mutex
	appenders []*Appender
	writers   []*core.Writer
	// rowCount is of the rows that were counted, not skipped.
	rowCount, referenceRowCount, unlabeledCount atomic.Int64
	// firstSaved is the metadata of the first counts file, if the input is saved counts.
	firstSaved *CountsMetadata
}

// GroupByLayout returns the plans of each distinct layout.
func GroupByLayout(plans []*Plan) (groups [][]*Plan) {
	for _, p := range plans {
		index := slices.IndexFunc(groups, func(group []*Plan) bool { return group[0].layout.Equal(&p.layout) })
		if index < 0 {
			groups = append(groups, []*Plan{p})
		} else {
			groups[index] = append(groups[index], p)
		}
	}
	return groups
}

// newEmptyAggregator has the rules for rows, but no counts.
func newEmptyAggregator(plans []*Plan) *Aggregator {
	a := &Aggregator{layout: plans[0].layout, plans: plans, tables: map[*Plan]*Table{}}
	a.IsWeighted = a.layout.Weight != ""
	a.Labels = a.layout.NewLabelDictionary()
	a.keepsUnlabeled = slices.ContainsFunc(plans, func(p *Plan) bool { return p.keepsUnlabeled })
	return a
}

// NewAggregator prepares to count rows for plans of one layout. The budget may be nil.
func NewAggregator(budget *core.Budget, plans ...*Plan) (*Aggregator, error) {
	if len(GroupByLayout(plans)) != 1 {
		return nil, errors.New("an aggregator needs plans of one layout")
	}
	a := newEmptyAggregator(plans)
	a.storage = ChooseStorage(budget, plans...)
	memory := &groupMemory{budget: budget}
	for range a.layout.ListKeyColumns() {
		dictionary := newDictionary(MaxGroups, func([]string) error { return errTooManyGroups })
		dictionary.memory = memory
		a.Keys = append(a.Keys, dictionary)
	}
	for range max(0, a.getKeyCount()-1) {
		a.tuples = append(a.tuples, &tupleTable{ids: map[[2]int32]int32{}, memory: memory})
	}
	for range a.layout.GetClassCount() {
		if a.layout.HasPredictions() { // skipMissingClasses changes the counts
			a.classes = append(a.classes, a.storage.NewGroups())
		} else {
			a.classes = append(a.classes, a.storage.NewLoggedGroups())
		}
	}
	return a, nil
}

// GetLayout returns a copy of the layout.
func (a *Aggregator) GetLayout() *Layout { return new(a.layout) }

// GetBudget returns the budget of the counts, or nil.
func (a *Aggregator) GetBudget() *core.Budget { return a.storage.Budget }

var errTooManyGroups = fmt.Errorf("the input has more than %d groups: group by fewer or coarser columns", MaxGroups)

// getKeyCount includes the two classes of a cell in a confusion matrix.
func (a *Aggregator) getKeyCount() int {
	if a.layout.HasPredictions() {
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
	}
	for _, writer := range a.writers {
		if err := writer.Close(); err != nil {
			return err
		}
	}
	found := a.Labels.ListValues()[1:]
	if err := a.layout.CheckLabels(found, !a.layout.IsPartition); err != nil {
		return err
	}
	if a.ClassNames.Positive == "" {
		a.ClassNames = a.layout.resolveClassNames(found)
	}
	a.Labels.IsNumeric = a.Labels.HasOnlyIntegers()
	if a.layout.HasPredictions() {
		a.skipMissingClasses()
	}
	a.appenders = nil
	a.writers = nil
	return a.buildGroups()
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

// CheckRows returns an error if some plan has no row to evaluate.
func (a *Aggregator) CheckRows() error {
	l := &a.layout
	needsLabels := func(p *Plan) bool { return p.grid == nil && !p.kind.IsSavedCounts }
	switch {
	case l.HasReference && a.referenceRowCount.Load() == 0:
		return ErrNoReference
	case a.rowCount.Load() > 0 || a.unlabeledCount.Load() > 0 && !slices.ContainsFunc(a.plans, needsLabels):
		return nil
	case a.GetSkippedCount() > 0:
		names := append(slices.Clone(l.Score), l.Rival, l.Predicted, l.Label, l.Weight)
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		return fmt.Errorf("all %d rows lack a score, a label or a weight: check that %s are the right columns",
			a.GetSkippedCount(), suggest.FormatList(names))
	}
	return ErrNoRows
}

// GetTable returns the result of one of the aggregator's plans.
func (a *Aggregator) GetTable(p *Plan) *Table {
	if a.tables[p] == nil {
		a.tables[p] = a.newTable(p)
	}
	return a.tables[p]
}

func (a *Aggregator) newTable(p *Plan) *Table {
	table := p.NewTable(a.Groups, a.IsWeighted)
	table.aggregator = a
	for i, name := range a.layout.By {
		table.Keys = append(table.Keys, Key{Name: name, Dictionary: a.Keys[i]})
	}
	if a.layout.Classes != nil {
		table.Keys = append(table.Keys, Key{Name: a.layout.ClassKey, Dictionary: newFixedDictionary(a.layout.Classes...)})
	}
	for _, name := range p.kind.KeyColumns {
		table.Keys = append(table.Keys, Key{Name: name, Dictionary: p.kind.getKeyDictionary(a)})
	}
	return table
}
