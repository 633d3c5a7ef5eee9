package predicate

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
)

// Expression is SQL that an engine has bound in one scope.
type Expression struct {
	source     *source
	statement  Statement
	evaluator  Evaluator
	isVolatile bool
	// operands are the inputs that are read.
	operands []operand
}

type operand struct {
	path                  scan.Path
	dataType              arrow.DataType
	inputIndex, pathIndex int
}

// bindExpression tries the readings of the inputs, from the most likely, until the engine accepts one.
func (b *binder) bindExpression(sql tokens, kind StatementKind) (*Expression, error) {
	text, inputs, err := b.collectInputs(sql)
	if err != nil {
		return nil, err
	} else if b.Engine == nil {
		return nil, ErrNeedsEngine
	}
	var firstError error
	for _, choice := range listChoices(inputs) {
		x := &Expression{source: b.source, statement: Statement{SQL: text, Kind: kind}, isVolatile: sql.isVolatile()}
		err := x.prepare(inputs, choice)
		if name, isMissing := errors.AsType[MissingColumnError](err); isMissing {
			return nil, scan.NewNoColumnError(string(name), b.fields)
		} else if err == nil {
			return x, x.recordOperandTypes()
		} else if errors.Is(err, ErrWindow) {
			return x, err
		}
		firstError = cmp.Or(firstError, err)
	}
	return nil, firstError
}

func (x *Expression) recordOperandTypes() (err error) {
	for _, o := range x.operands {
		if o.path.Conversion == nil || !o.path.Conversion.IsProvisional {
			key := operandKey{sql: x.statement.SQL, name: x.statement.Inputs[o.inputIndex].Name}
			err = cmp.Or(err, x.source.operandTypes.recordType(key, o.path, o.dataType))
		}
	}
	return err
}

// choice has the inputs that do not take their first reading.
type choice struct {
	// readingIndexes is by input.
	readingIndexes map[int]int
	cost           int
}

// listChoices returns the cheapest choices in order, and the one that gives every likely column its type.
func listChoices(inputs []input) []choice {
	const maxChoiceCount = 128
	choices := []choice{{readingIndexes: map[int]int{}}}
	likely := choice{readingIndexes: map[int]int{}}
	for inputIndex, in := range inputs {
		if in.cost == likelyCost {
			likely.readingIndexes[inputIndex] = 1
		}
		for _, previous := range choices {
			for index := 1; index < len(in.readings); index++ {
				next := choice{readingIndexes: maps.Clone(previous.readingIndexes), cost: previous.cost + index*in.cost}
				next.readingIndexes[inputIndex] = index
				choices = append(choices, next)
			}
		}
		slices.SortStableFunc(choices, func(a, b choice) int { return a.cost - b.cost })
		choices = choices[:min(len(choices), maxChoiceCount)]
	}
	if len(choices) == maxChoiceCount {
		choices = append(choices, likely)
	}
	return choices
}

func (x *Expression) prepare(inputs []input, chosen choice) (err error) {
	for index, in := range inputs {
		r := in.readings[chosen.readingIndexes[index]]
		offered, dataType := x.source.offerReading(operandKey{sql: x.statement.SQL, name: in.name}, r)
		x.statement.Inputs = append(x.statement.Inputs, offered)
		x.operands = append(x.operands, operand{path: r.path, dataType: dataType, inputIndex: index})
	}
	x.evaluator, err = x.source.Engine.Prepare(x.statement)
	if err != nil {
		return err
	}
	// A column without a value so far is read anyway, to notice its first one.
	x.operands = slices.DeleteFunc(x.operands, func(o operand) bool {
		return !x.evaluator.UsesInput(o.inputIndex) && (o.path.Conversion == nil || !o.path.Conversion.IsProvisional)
	})
	return nil
}

// GetType returns the canonical type of the expression's values.
func (x *Expression) GetType() arrow.DataType { return x.evaluator.GetResultType() }

// ListPaths returns the values that the expression reads.
func (x *Expression) ListPaths() []scan.Path {
	paths := []scan.Path{}
	for _, o := range x.operands {
		paths = append(paths, o.path)
	}
	return paths
}

// AddPaths passes those to [Scope.AddPath], so that the expression can be evaluated on the scope's blocks.
func (x *Expression) AddPaths(addPath func(scan.Path) int) {
	for index := range x.operands {
		x.operands[index].pathIndex = addPath(x.operands[index].path)
	}
}

// ExpressionState is one goroutine's buffers for an expression.
type ExpressionState struct {
	buffer []uint64
	// entryValues has the result of owner for each entry of dictionary, and then for NULL. It is nil if that failed.
	owner       *Expression
	dictionary  arrow.ArrayData
	entryValues arrow.Array
	entryBuffer []uint64
	// nonNullValues is entryValues without its last value.
	nonNullValues arrow.Array
}

// evaluateBlock returns a value for each selected row or, if it returns a dictionary array too, for each
// of its entries and then for NULL.
func (x *Expression) evaluateBlock(
	block *scan.Block, selection *scan.Selection, state *ExpressionState,
) (values arrow.Array, encoded *array.Dictionary, err error) {
	columns := make([]arrow.Array, len(x.statement.Inputs))
	name := ""
	for _, o := range x.operands {
		columns[o.inputIndex], err = block.Read(o.pathIndex, selection)
		if err != nil {
			return nil, nil, block.Origin.LocateError(err, o.path.Name)
		}
	}
	if len(x.operands) == 1 {
		name = x.operands[0].path.Name
		encoded, _ = columns[x.operands[0].inputIndex].(*array.Dictionary)
	}
	if encoded != nil && !x.isVolatile && x.evaluateEntries(encoded, state) {
		return state.entryValues, encoded, nil
	}
	rowCount := selection.GetRowCount(block.Len)
	values, err = x.evaluator.Evaluate(columns, rowCount, &state.buffer)
	if errors.As(err, new(ValueError)) && len(x.operands) > 0 {
		err = block.Origin.LocateError(selection.ExpandRowError(x.findFailingRow(columns, rowCount, err)), name)
	}
	return values, nil, err
}

// evaluateEntries returns false if the rows are cheaper to evaluate, or if it fails: an entry that no
// selected row has must not cause an error.
func (x *Expression) evaluateEntries(column *array.Dictionary, state *ExpressionState) bool {
	entryCount := column.Dictionary().Len()
	if state.owner == x && state.dictionary == column.Data().Dictionary() {
		return state.entryValues != nil
	} else if entryCount > max(column.Len()/2, 16) {
		return false
	}
	indexes := make([]int32, entryCount+1)
	for index := range entryCount {
		indexes[index] = int32(index)
	}
	validity := scan.BuildValidity(len(indexes), func(index int) bool { return index < entryCount })
	columns := make([]arrow.Array, len(x.statement.Inputs))
	columns[x.operands[0].inputIndex] = scan.NewDictionaryArray(column.Dictionary(), indexes, validity)
	state.owner = x
	state.dictionary = column.Data().Dictionary()
	state.entryValues = nil
	values, err := x.evaluator.Evaluate(columns, len(indexes), &state.entryBuffer)
	if err == nil {
		state.entryValues = values
		state.nonNullValues = array.NewSlice(values, 0, int64(entryCount))
	}
	return err == nil
}

// findFailingRow bisects the rows, since the engine does not say which one failed.
func (x *Expression) findFailingRow(columns []arrow.Array, rowCount int, err error) error {
	start := 0
	for end := rowCount; end-start > 1; {
		middle := (start + end) / 2
		slice := make([]arrow.Array, len(columns))
		for _, o := range x.operands {
			slice[o.inputIndex] = array.NewSlice(columns[o.inputIndex], int64(start), int64(middle))
		}
		if _, sliceErr := x.evaluator.Evaluate(slice, middle-start, new([]uint64)); sliceErr == nil {
			start = middle
		} else {
			end = middle
			err = sliceErr
		}
	}
	return &query.RowError{Row: start, Err: err}
}
