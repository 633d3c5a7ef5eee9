package query

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Scores is a column of scores, in one of the two slices.
type Scores struct {
	Float64   []float64
	Float32   []float32
	IsFloat16 bool // Float32 was converted from float16
	// Indexes, if set, holds each row's index into the slice, which is then a dictionary.
	Indexes []int32
	// Dictionary is a pointer that identifies the dictionary's contents.
	Dictionary any
	// Missing marks the rows that are NULL. It is nil if there are none.
	Missing []bool
}

// LabelColumn has codes of [Aggregator.Labels], or Booleans.
type LabelColumn struct {
	Codes             []int32
	Booleans, Missing []bool
}

// Batch is a sequence of rows, with one slice for each column. An appender neither retains nor modifies
// the slices.
type Batch struct {
	Len       int
	Scores    []Scores
	Rival     []float64
	Labels    []LabelColumn
	Predicted []int32
	Weights   []float64
	// Costs has the cost columns, with NaN for NULL.
	Costs [len(CostCells)][]float64
	// Keys are codes of [Aggregator.Keys].
	Keys [][]int32
	// Missing marks the rows without a rival, a prediction or a weight. It is nil if there are none.
	Missing []bool
}

// ErrNaNScore is the cause of a [RowError] for a score that is NaN.
var ErrNaNScore = errors.New("the score is NaN")

// RowError is an error in one row of a batch.
type RowError struct {
	Row    int
	Column string
	Err    error
}

func (e *RowError) Error() string {
	return fmt.Sprintf("row %d, column %q: %v", e.Row+1, e.Column, e.Err)
}
func (e *RowError) Unwrap() error { return e.Err }

// RowWriter receives an appender's rows, with the ids of their groups. Nil ids put every row in group 0.
type RowWriter interface {
	Add(ids []int32, rows core.Rows) error
	AddSkipped(id int, rowCount int64)
	MarkUnlabeledUnknown(id int)
}

// Appender applies the rules for labels, missing values, weights and costs to one goroutine's rows.
type Appender struct {
	// IsReference is true for the rows of the second input.
	IsReference bool

	aggregator *Aggregator
	writers    []RowWriter // by class
	tuples     []tupleCache
	// classByCode and isPlaceholder are by label code.
	classByCode       []int16
	isPlaceholder     []bool
	placeholderCounts map[int32]int64 // by group id
	booleanCodes      [2]int32
	dictionaryCounts  dictionaryCounts
	// Buffers.
	decoded        []Scores
	ids, predicted []int32
	labelCodes     [][]int32
	positive       []bool
	zeros, costs   []float64
	compactor
	unscored, skipped, notUnlabeled []bool
}

func newAppender(a *Aggregator) *Appender {
	return &Appender{aggregator: a, classByCode: []int16{-1}, isPlaceholder: []bool{false}, placeholderCounts: map[int32]int64{}}
}

// NewAppender returns an appender for one goroutine.
func (a *Aggregator) NewAppender() *Appender {
	appender := newAppender(a)
	for _, table := range a.tuples {
		appender.tuples = append(appender.tuples, tupleCache{table: table})
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, groups := range a.classes {
		writer := groups.NewWriter()
		appender.writers = append(appender.writers, writer)
		a.writers = append(a.writers, writer)
	}
	a.appenders = append(a.appenders, appender)
	return appender
}

// NewAppender returns an appender for a caller that keeps the counts of each group itself. Its batches have
// one score column, and at most one key, whose codes the writer receives as ids.
func (p *Plan) NewAppender(writer RowWriter) *Appender {
	appender := newAppender(newEmptyAggregator([]*Plan{p}))
	appender.writers = []RowWriter{writer}
	return appender
}

// Add counts a batch. An invalid row causes a [*RowError].
func (a *Appender) Add(b Batch) error {
	b.Labels = slices.Clone(b.Labels)
	a.labelCodes = kernel.Resize(a.labelCodes, len(b.Labels))
	for i := range b.Labels {
		if err := a.registerBooleanLabels(&b.Labels[i], &a.labelCodes[i]); err != nil {
			return err
		}
	}
	if err := a.registerLabels(); err != nil {
		return err
	}
	if a.aggregator.layout.HasPredictions() {
		return a.addPredictions(&b)
	}
	ids, err := a.computeGroupIDs(b.Keys)
	if err != nil {
		return err
	}
	if a.canCountByIndex(&b, ids) {
		a.recordRows(int64(b.Len))
		return a.countByIndex(b.Scores[0], ids, a.matchPositives(&b, 0))
	}
	a.decodeScores(&b)
	for class := range b.Scores {
		if err := a.addClass(&b, ids, class); err != nil {
			return err
		}
	}
	return nil
}

func (a *Appender) recordRows(rowCount int64) {
	if a.IsReference {
		a.aggregator.referenceRowCount.Add(rowCount)
	} else {
		a.aggregator.rowCount.Add(rowCount)
	}
}

func (a *Appender) decodeScores(b *Batch) {
	a.decoded = kernel.Resize(a.decoded, len(b.Scores))
	b.Scores = slices.Clone(b.Scores)
	for i, s := range b.Scores {
		if s.Indexes != nil {
			b.Scores[i] = s.Decode(&a.decoded[i], s.Indexes)
			b.Scores[i].Missing = s.Missing
		}
	}
}

// markUnscored returns the rows that lack one of the scores, or another value but the label.
func (a *Appender) markUnscored(b *Batch, scores []Scores) []bool {
	mask := b.Missing
	for _, s := range append(slices.Clip(scores), Scores{Float64: b.Rival}) {
		mask = mergeMasks(&a.unscored, mask, s.Missing)
		if a.aggregator.layout.SkipNaN {
			mask = markNaN(&a.unscored, markNaN(&a.unscored, mask, s.Float64), s.Float32)
		}
	}
	return mask
}

func (a *Appender) addClass(b *Batch, ids []int32, class int) error {
	scores := b.Scores[class : class+1]
	rows := core.Rows{
		Scores:    scores[0].Float64,
		Scores32:  scores[0].Float32,
		IsFloat16: scores[0].IsFloat16,
		Labels:    a.matchPositives(b, class),
		Weights:   b.Weights,
		Rival:     b.Rival,
	}
	if a.aggregator.layout.IsMulticlass { // every class has the same rows
		scores = b.Scores
	}
	skipped := a.markUnscored(b, scores)
	if unlabeled := b.getLabels(class).Missing; unlabeled != nil {
		if err := a.addUnlabeled(rows, ids, class, unlabeled, skipped); err != nil {
			return err
		}
		skipped = mergeMasks(&a.skipped, skipped, unlabeled)
	}
	if skipped != nil {
		a.skipRows(class, ids, skipped)
		rows, ids = a.dropRows(rows, ids, skipped)
	}
	if class == 0 {
		a.recordRows(int64(len(rows.Labels)))
	}
	err := a.writers[class].Add(ids, rows)
	for i, costs := range b.Costs {
		if costs == nil || err != nil {
			continue
		}
		if skipped != nil {
			costs = dropMissingRows(&a.keptCosts, costs, skipped)
		}
		var costRows core.Rows
		costRows, err = CostCells[i].BuildRows(rows, costs, &a.costs)
		if rowError, isRowError := errors.AsType[*RowError](err); isRowError {
			return &RowError{Row: getOriginalRowIndex(rowError.Row, skipped), Column: a.aggregator.layout.CostColumns[i], Err: rowError.Err}
		}
		err = a.writers[class].Add(ids, costRows)
	}
	return a.locateError(err, class, skipped)
}

// addUnlabeled takes a NaN as no score, since the row is skipped in any case.
func (a *Appender) addUnlabeled(rows core.Rows, ids []int32, class int, unlabeled, unscored []bool) error {
	if !a.aggregator.keepsUnlabeled {
		return nil
	}
	a.notUnlabeled = kernel.Resize(a.notUnlabeled, len(unlabeled))
	for row, isUnlabeled := range unlabeled {
		a.notUnlabeled[row] = !isUnlabeled
	}
	mask := mergeMasks(&a.notUnlabeled, a.notUnlabeled, unscored)
	mask = markNaN(&a.notUnlabeled, markNaN(&a.notUnlabeled, mask, rows.Scores), rows.Scores32)
	rows.Rival = nil
	rows, ids = a.dropRows(rows, ids, mask)
	clear(rows.Labels)
	rows.Side = core.UnlabeledSide
	a.aggregator.unlabeledCount.Add(int64(len(rows.Labels)))
	return a.locateError(a.writers[class].Add(ids, rows), class, mask)
}

func (b *Batch) getLabels(class int) LabelColumn {
	if len(b.Labels) == 0 {
		return LabelColumn{}
	}
	return b.Labels[class%len(b.Labels)]
}

// locateError adds the column name, and the row's index before missing rows were dropped, to an
// [core.RowError].
func (a *Appender) locateError(err error, class int, missing []bool) error {
	rowError, isRow := errors.AsType[*core.RowError](err)
	if !isRow {
		return err
	}
	located := &RowError{Row: getOriginalRowIndex(rowError.Row, missing), Column: a.aggregator.layout.Weight}
	located.Err = errors.New(rowError.DescribeCause())
	if rowError.Field != "weight" {
		located.Column = a.aggregator.layout.Score[class]
		if rowError.Field == "rival" {
			located.Column = a.aggregator.layout.Rival
		}
		located.Err = suggest.Errorf("%w: correct it, or add %s to skip such rows", ErrNaNScore, SkipNaNOption.Suggest())
	}
	return located
}

// registerBooleanLabels records which booleans occur, and converts them to codes unless true is the
// only positive class.
func (a *Appender) registerBooleanLabels(column *LabelColumn, buffer *[]int32) (err error) {
	for bit, flag := range [2]bool{false, true} {
		for row := 0; a.booleanCodes[bit] == 0 && row < len(column.Booleans); row++ {
			if column.Booleans[row] == flag && (column.Missing == nil || !column.Missing[row]) {
				a.booleanCodes[bit], err = a.aggregator.Labels.GetCode(strconv.FormatBool(flag))
				if err != nil {
					return err
				}
			}
		}
	}
	if l := &a.aggregator.layout; column.Booleans != nil && (l.IsMulticlass || l.HasPredictions() || !l.IsPositive("true")) {
		*buffer = kernel.Resize(*buffer, len(column.Booleans))
		for row, flag := range column.Booleans {
			(*buffer)[row] = a.booleanCodes[kernel.ToInt(flag)]
		}
		*column = LabelColumn{Codes: *buffer, Missing: column.Missing}
	}
	return nil
}

// registerLabels resolves the class of each new label, and validates the labels seen so far.
func (a *Appender) registerLabels() error {
	if int(a.aggregator.Labels.maxCode.Load()) < len(a.classByCode) {
		return nil
	}
	labels := a.aggregator.Labels.ListValues()
	for _, label := range labels[len(a.classByCode):] {
		a.classByCode = append(a.classByCode, int16(a.aggregator.layout.getClassIndex(label)))
		a.isPlaceholder = append(a.isPlaceholder, cell.IsMissing(label))
	}
	return a.aggregator.layout.CheckLabels(labels[1:], false)
}

func (a *Appender) matchPositives(b *Batch, class int) []bool {
	column := b.getLabels(class)
	if column.Booleans != nil {
		return column.Booleans
	}
	a.positive = kernel.Resize(a.positive, b.Len)
	if !a.aggregator.layout.IsMulticlass {
		class = 0
	}
	if column.Codes == nil { // the label tells the input from the reference
		for row := range a.positive {
			a.positive[row] = !a.IsReference
		}
		return a.positive
	}
	// Equivalent spellings share a code, and valid labels have one code for each class.
	kernel.MatchCode(a.positive, column.Codes, int32(slices.Index(a.classByCode, int16(class))))
	return a.positive
}
