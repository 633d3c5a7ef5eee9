package sqlfuncs

import (
	"errors"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// function is a scalar function or an aggregate that is written in Go. Those that only the macros
// call have the prefix __thresher_.
type function struct {
	name      string
	overloads []overload
	scalar    func(arguments []Vector, rowCount int, out Vector) error
	reducer   *reducer
	// isOptional is true if the name may be taken.
	isOptional bool
}

type overload struct {
	result     TypeID
	parameters []TypeID
}

func newOverload(result TypeID, parameters ...TypeID) overload {
	return overload{result: result, parameters: parameters}
}

func newScalar(name string, scalar func([]Vector, int, Vector) error, overloads ...overload) *function {
	return &function{name: name, scalar: scalar, overloads: overloads}
}

var errInternalFunction = errors.New("the function is internal to Thresher's macros")

// A result's id has a type that tells the binder the type of its counts.
const (
	typeID         = typeUBigInt
	typeWeightedID = TypeBigInt
)

// rejectCall implements a function of which only the result type is used.
func rejectCall([]Vector, int, Vector) error { return errInternalFunction }

func listHelpers() []*function {
	aggregate := &function{name: "__thresher_aggregate", reducer: new(reducer)}
	for _, extra := range [][]TypeID{nil, {TypeAny}} { // a rival, a fold, a side's type or saved counts
		extra = append(slices.Repeat([]TypeID{TypeAny}, len(query.CostCells)), extra...)
		aggregate.overloads = append(aggregate.overloads,
			newOverload(typeID, append([]TypeID{typeID, TypeAny, TypeAny, TypeBoolean}, extra...)...),
			newOverload(typeWeightedID, append([]TypeID{typeID, TypeAny, TypeAny, TypeAny}, extra...)...))
	}
	return []*function{
		aggregate,
		newScalar("__thresher_has_costs", rejectCall,
			newOverload(TypeBoolean, slices.Repeat([]TypeID{TypeBoolean}, len(query.CostCells))...),
			newOverload(TypeInteger, slices.Repeat([]TypeID{TypeAny}, len(query.CostCells))...)),
		newScalar("__thresher_weight_type", rejectCall,
			newOverload(TypeBoolean, TypeBoolean, TypeBigInt), newOverload(TypeDouble, TypeAny, TypeAny)),
		newScalar("__thresher_matrix_metric", computeMatrixMetrics, newOverload(TypeDouble, TypeAny, TypeVarchar)),
		newScalar("__thresher_call", registerCalls, newOverload(typeID, typeID, TypeVarchar, TypeVarchar, TypeBoolean, TypeVarchar)),
		newScalar("__thresher_row_count", countResultRows, newOverload(TypeBigInt, typeID), newOverload(TypeBigInt, typeWeightedID)),
		newScalar("__thresher_value", readResultValues,
			newOverload(TypeDouble, typeID, TypeBigInt, TypeInteger), newOverload(TypeDouble, typeWeightedID, TypeBigInt, TypeInteger)),
		newScalar("__thresher_count", readResultValues,
			newOverload(TypeBigInt, typeID, TypeBigInt, TypeInteger), newOverload(TypeDouble, typeWeightedID, TypeBigInt, TypeInteger)),
		newScalar("__thresher_class_code", encodeClasses, newOverload(TypeInteger, typeID, TypeVarchar)),
		newScalar("__thresher_class_name", decodeClasses, newOverload(TypeVarchar, typeID, TypeInteger)),
		newScalar("__thresher_check_files", checkLists(checkFiles), newOverload(TypeBoolean, typeVarcharList, TypeVarchar)),
		newScalar("__thresher_check_header", checkLists(checkHeader), newOverload(TypeBoolean, typeVarcharList, TypeVarchar)),
		newScalar("__thresher_check_cells", checkLists(checkCells), newOverload(TypeBoolean, typeVarcharList, TypeVarchar)),
	}
}

// listArguments returns an aggregate's arguments. Those after the label are optional.
func listArguments(metric *core.Metric) []string {
	if metric.Parameter != "" {
		return []string{"score", "label", metric.Parameter, "weight"}
	}
	return []string{"score", "label", "weight"}
}

const requiredArgumentCount = 2

func countRequiredArguments(metric *core.Metric) int {
	return requiredArgumentCount + kernel.ToInt(metric.NeedsArgument())
}

func listMetricFunctions(hasSafeAggregates bool) (functions []*function) {
	for _, metric := range query.ListAggregates() {
		r := &reducer{metric: metric}
		if !hasSafeAggregates {
			functions = append(functions, newScalar("__thresher_"+metric.Name, r.reduceLists, newOverload(TypeDouble, TypeAny)))
			continue
		}
		var overloads []overload
		for count := countRequiredArguments(metric); count <= len(listArguments(metric)); count++ {
			overloads = append(overloads, newOverload(TypeDouble, slices.Repeat([]TypeID{TypeAny}, count)...))
		}
		functions = append(functions,
			&function{name: "__thresher_" + metric.Name, overloads: overloads, reducer: r},
			&function{name: metric.Name, overloads: overloads, reducer: r, isOptional: true})
	}
	return functions
}
