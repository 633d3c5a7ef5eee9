package predicate

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Engine evaluates SQL on arrays. It is called from several goroutines.
type Engine interface {
	// Prepare binds a statement.
	Prepare(Statement) (Evaluator, error)
	// EvaluateConstant returns the type and the text of an expression that has no columns.
	EvaluateConstant(expression string) (sqlType, text string, err error)
}

// Statement is an expression with the columns that it may name.
type Statement struct {
	SQL    string
	Kind   StatementKind
	Inputs []Input
}

// StatementKind is what a statement returns.
type StatementKind int

// The kinds of statement.
const (
	// ConditionKind returns booleans, with false for NULL.
	ConditionKind StatementKind = iota
	// ValueKind returns a value for each row.
	ValueKind
	// WindowKind is a value that depends on all the rows of one call.
	WindowKind
)

// Input is a column of a statement.
type Input struct {
	Name string
	// Type is canonical. The arrays may have any type that converts to it.
	Type arrow.DataType
	// Cast, if set, is SQL that follows the value, such as ::TIMESTAMPTZ.
	Cast string
}

// Evaluator is a prepared statement. It is safe for concurrent use.
type Evaluator interface {
	// GetResultType returns a canonical type.
	GetResultType() arrow.DataType
	// UsesInput reports whether the statement reads an input. A name in it may be a keyword instead.
	UsesInput(index int) bool
	// Evaluate takes an array for each input in use. The result may point into buffer.
	Evaluate(columns []arrow.Array, rowCount int, buffer *[]uint64) (arrow.Array, error)
}

// The errors of an [Engine].
var (
	// ErrNeedsEngine means that only an engine can evaluate an expression.
	ErrNeedsEngine = errors.New("the expression needs DuckDB, which this program does not include")
	// ErrWindow means that a statement needs [WindowKind].
	ErrWindow = suggest.Errorf("a window function cannot be in a filter: compute it with %s, and filter on that column",
		suggest.NewOption("derive"))
)

// ValueError is an engine's failure on the values of some row.
type ValueError struct{ error }

// NewValueError marks an error as caused by some row.
func NewValueError(err error) error { return ValueError{err} }

// MissingColumnError is a name that an engine cannot bind.
type MissingColumnError string

func (e MissingColumnError) Error() string { return scan.ErrNoColumn.Error() + " " + string(e) }

// engineCondition is a term that the engine evaluates.
type engineCondition struct{ *Expression }

func (engineCondition) classify(func(int) scan.Statistics) outcome { return sometimes }

func (c engineCondition) restrict(e *evaluation, candidates []uint64) error {
	if e.isPartial && c.isVolatile {
		return nil
	}
	return e.restrictSelected(candidates, func(selection *scan.Selection, matches []uint64) error {
		values, encoded, err := c.evaluateBlock(e.block, selection, getState(&e.expressions, c.Expression))
		if err != nil {
			return err
		}
		if encoded == nil {
			scan.CopyBitmap(matches, values.Data().Buffers()[1].Bytes(), values)
			return nil
		}
		matchesNull := values.(*array.Boolean).Value(values.Len() - 1)
		e.lookupEntries(matches, encoded, kernel.ViewAs[uint64](values.Data().Buffers()[1].Bytes()), matchesNull)
		return nil
	})
}
