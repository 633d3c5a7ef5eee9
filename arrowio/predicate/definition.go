package predicate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// Definition is a parsed derived column.
type Definition struct {
	source
	Name string
}

var definitionPattern = regexp.MustCompile(`(?s)^\s*"?([^="]*[^="\s])"?\s*=([^=].*)$`)

// ParseDefinition parses NAME = SQL.
func (e *Environment) ParseDefinition(text string) (_ *Definition, err error) {
	description := fmt.Sprintf("the derived column %q", text)
	parts := definitionPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("in %s: write NAME = SQL, as in 'risk = 1 - score'", description)
	}
	d := &Definition{Name: parts[1]}
	d.source, err = e.parseSource(description, parts[2])
	return d, err
}

// MayBeWindow reports whether the definition may need a pass of its own over the input.
func (d *Definition) MayBeWindow() bool { return d.tokens.containsAny("OVER") }

// FindAlias returns the index of the field that the definition only renames, or -1.
func (d *Definition) FindAlias(scope Scope) int {
	if path, length, _ := d.newBinder(scope).resolveReference(d.tokens); length == len(d.tokens) && len(path.Steps) == 0 {
		return path.FieldIndex
	}
	return -1
}

// Bind resolves the definition's columns. It adds no path to the scope, since the column may be unused.
func (d *Definition) Bind(scope Scope) (*Expression, error) {
	b := d.newBinder(scope)
	if err := b.checkName(d.tokens); err != nil {
		return nil, d.wrapError(err)
	}
	x, err := b.bindExpression(d.tokens, ValueKind)
	if errors.Is(err, ErrWindow) {
		x, err = b.bindExpression(d.tokens, WindowKind)
	}
	return x, d.wrapError(err)
}

// Evaluate returns the values of a block's selected rows. They are valid until the next call with the same state.
func (x *Expression) Evaluate(block *scan.Block, selection *scan.Selection, state *ExpressionState) (arrow.Array, error) {
	values, encoded, err := x.evaluateBlock(block, selection, state)
	if encoded == nil {
		return values, x.source.wrapError(err)
	}
	if encoded.NullN() == 0 { // the value for NULL is usually NULL, which would take a pass over the rows
		return scan.MapIndexes(encoded, state.nonNullValues, -1), nil
	}
	return scan.MapIndexes(encoded, values, values.Len()-1), nil
}

// IsWindow reports whether a value depends on other rows, so that only [Expression.EvaluateWindow] can compute it.
func (x *Expression) IsWindow() bool { return x.statement.Kind == WindowKind }

// EvaluateWindow takes all rows of each of [Expression.ListPaths]. Later files may have widened their types.
func (x *Expression) EvaluateWindow(operands []arrow.Array, rowCount int) (arrow.Array, error) {
	statement := x.statement
	statement.Inputs = slices.Clone(statement.Inputs)
	columns := make([]arrow.Array, len(statement.Inputs))
	for index, o := range x.operands {
		columns[o.inputIndex] = operands[index]
		if o.path.GetType().ID() != operands[index].DataType().ID() {
			statement.Inputs[o.inputIndex].Type = operands[index].DataType()
		}
	}
	evaluator, err := x.source.Engine.Prepare(statement)
	if err != nil {
		return nil, x.source.wrapError(err)
	}
	values, err := evaluator.Evaluate(columns, rowCount, new([]uint64))
	return values, x.source.wrapError(err)
}

// WrapError names the derived column in an error.
func (d *Definition) WrapError(err error) error { return d.wrapError(err) }
