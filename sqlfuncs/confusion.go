package sqlfuncs

import (
	"fmt"
	"sync"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// confusionCall has the classes of a confusion matrix.
type confusionCall struct {
	layout      *query.Layout
	metrics     core.Metrics
	labels      *query.Dictionary
	listClasses func() ([]string, error)
}

func newCellCall(arguments callArguments, matrixPlan *query.Plan) (*call, error) {
	confusion := &confusionCall{layout: matrixPlan.GetLayout(), metrics: matrixPlan.ListMetrics().Exclude(core.N)}
	confusion.labels = confusion.layout.NewLabelDictionary()
	confusion.listClasses = sync.OnceValues(func() ([]string, error) { return confusion.layout.ResolveClasses(confusion.labels) })
	plan, err := query.Request{}.With(query.ThresholdsOption, []string{"0"}).NewPlan(query.Sweep)
	if err != nil {
		return nil, err
	}
	plan = plan.WithMetrics(core.Metrics{core.TP})
	return &call{callArguments: arguments, plan: plan, layout: plan.GetLayout(), columns: plan.ListColumns(false), confusion: confusion}, nil
}

func findConfusionCall(id uint64) (*confusionCall, error) {
	c, err := findObject[*call](id)
	if err != nil || c.confusion == nil {
		return nil, errInternalFunction
	}
	return c.confusion, nil
}

// cellsSQL counts each pair of values, and then merges the spellings of each class.
const cellsSQL = `(
	SELECT %s min(__thresher_label) AS __thresher_label, min(__thresher_predicted) AS __thresher_predicted,
		__thresher_actual_code, __thresher_predicted_code,
		__thresher_class_name(min(__thresher_call), min(__thresher_actual_code)) AS __thresher_actual,
		__thresher_class_name(min(__thresher_call), min(__thresher_predicted_code)) AS __thresher_class,
		cast_to_type(sum(__thresher_n), min(__thresher_n)) AS __thresher_n
	FROM (
		SELECT *, __thresher_count(__thresher_result, 0, 0) AS __thresher_n,
			__thresher_class_code(__thresher_call, __thresher_label::VARCHAR) AS __thresher_actual_code,
			__thresher_class_code(__thresher_call, __thresher_predicted::VARCHAR) AS __thresher_predicted_code
		FROM (
			SELECT %[1]s __thresher_label, __thresher_predicted, min(__thresher_call) AS __thresher_call,
				__thresher_aggregate(__thresher_call, 0::DOUBLE, true, __thresher_weight, true, true, true, true) AS __thresher_result
			FROM %[2]s GROUP BY %[1]s __thresher_label, __thresher_predicted))
	GROUP BY %[1]s __thresher_actual_code, __thresher_predicted_code)
	WHERE __thresher_actual IS NOT NULL AND __thresher_class IS NOT NULL AND __thresher_n > 0`

// Only text takes the class's name: other values keep their type.
const cellColumnsSQL = `
	CASE WHEN typeof(__thresher_label) = 'VARCHAR' THEN cast_to_type(__thresher_actual, __thresher_label) ELSE __thresher_label END AS actual,
	CASE WHEN typeof(__thresher_predicted) = 'VARCHAR' THEN cast_to_type(__thresher_class, __thresher_predicted)
		ELSE __thresher_predicted END AS predicted,
	__thresher_n AS n`

// formatConfusionQuery takes the metrics of the whole matrix, or none for its cells.
func formatConfusionQuery(groups, rows string, metrics core.Metrics) string {
	cells := fmt.Sprintf(cellsSQL, groups, rows)
	if len(metrics) == 0 {
		return fmt.Sprintf("SELECT %s %s FROM %s ORDER BY ALL ASC NULLS LAST", groups, cellColumnsSQL, cells)
	}
	columns := "cast_to_type(sum(__thresher_n), min(__thresher_n)) AS n"
	for _, metric := range metrics {
		columns += fmt.Sprintf(", __thresher_matrix_metric(list(row(__thresher_actual_code, __thresher_predicted_code, __thresher_n::DOUBLE)), "+
			"'%s') AS %[1]s", metric.Name)
	}
	return fmt.Sprintf("SELECT %s %s FROM %s GROUP BY ALL HAVING count(*) > 0 ORDER BY ALL ASC NULLS LAST", groups, columns, cells)
}

// computeMatrixMetrics takes a list of cells, each with two class codes and a count, and the name of a metric.
func computeMatrixMetrics(arguments []Vector, rowCount int, out Vector) error {
	lists := arguments[0]
	if lists.id != typeList || lists.getListElements().id != typeStruct {
		return errInternalFunction
	}
	members := lists.getListElements().getStructFields()
	if len(members) != 3 || members[0].id != TypeInteger || members[1].id != TypeInteger || members[2].id != TypeDouble {
		return errInternalFunction
	}
	for row := range rowCount {
		metric, err := core.MatrixMetrics.Find(arguments[1].getText(row))
		actual := getListValues[uint32](lists, members[0], row)
		predicted := getListValues[uint32](lists, members[1], row)
		var matrix core.Matrix
		for index, count := range getListValues[float64](lists, members[2], row) {
			if max(actual[index], predicted[index]) > query.MaxClasses {
				return errInternalFunction
			}
			matrix = append(matrix, core.Cell{Actual: int(actual[index]), Predicted: int(predicted[index]), Count: count})
		}
		if err != nil {
			return err
		}
		out.GetValues[float64](rowCount)[row] = matrix.ComputeMetric(metric)
	}
	out.setNaNsToNull(rowCount)
	return nil
}

// encodeClasses takes a call and a label, and returns the code that its equivalent spellings share.
func encodeClasses(arguments []Vector, rowCount int, out Vector) error {
	for row := range rowCount {
		c, err := findConfusionCall(arguments[0].getID(row))
		if err == nil {
			out.GetValues[int32](rowCount)[row], err = c.labels.GetCode(arguments[1].getText(row))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeClasses takes a call and a code, after every label has been encoded. A missing label is NULL.
func decodeClasses(arguments []Vector, rowCount int, out Vector) error {
	for row, code := range arguments[1].GetValues[int32](rowCount) {
		c, err := findConfusionCall(arguments[0].getID(row))
		if err != nil {
			return err
		}
		names, err := c.listClasses()
		if err == nil && int(code) >= len(names) { // a recursive query has run the function again
			names, err = c.layout.ResolveClasses(c.labels)
		}
		switch {
		case err != nil:
			return err
		case uint(code) >= uint(len(names)) || names[code] == "":
			out.SetNull(row)
		default:
			out.SetText(row, names[code])
		}
	}
	return nil
}
