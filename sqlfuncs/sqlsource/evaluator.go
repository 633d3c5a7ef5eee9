package sqlsource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// evaluator implements [predicate.Evaluator], with a stream for each goroutine.
type evaluator struct {
	engine     *Engine
	statement  predicate.Statement
	inputTypes []*sqlType
	resultType arrow.DataType
	usedInputs []uint64

	mu          sync.Mutex
	idleStreams []*stream
}

// newEvaluator runs the statement on no rows, which shows the inputs that its plan reads.
func (e *Engine) newEvaluator(statement predicate.Statement) (*evaluator, error) {
	session, err := e.getSession()
	if err != nil {
		return nil, err
	}
	v := &evaluator{engine: e, statement: statement, resultType: arrow.FixedWidthTypes.Boolean}
	for _, input := range statement.Inputs {
		v.inputTypes = append(v.inputTypes, session.reader.importer.getType(input.Type))
	}
	s, err := v.newStream()
	if err != nil {
		return nil, err
	}
	if statement.Kind != predicate.ConditionKind {
		err = v.bindResultType(s)
	}
	if err == nil {
		s.columnIndexes = nil
		_, err = s.evaluateBatch(nil, 0, new([]uint64))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	v.usedInputs = s.columnIndexes
	v.idleStreams = []*stream{s}
	return v, nil
}

func (v *evaluator) bindResultType(s *stream) error {
	sql := fmt.Sprintf("SELECT (%s) FROM %s LIMIT 0", v.statement.SQL, s.formatInput())
	return describeError(s.connection.Run(v.engine.ctx, sql, func(rows *Rows) error {
		if rows.Schema.NumFields() != 1 {
			return errRowCount
		}
		v.resultType = scan.GetCanonicalType(rows.Schema.Field(0).Type)
		return rows.Discard()
	}))
}

// rowColumn has a name that no pattern of COLUMNS is likely to match.
const rowColumn = `"§"`

func formatInputName(index int) string { return fmt.Sprint("__thresher_input_", index) }

var connectivePattern = regexp.MustCompile(`(?i)\b(AND|OR)\b`)

func (s *stream) formatInput() string {
	columns := []string{formatInputName(len(s.statement.Inputs)) + " AS " + rowColumn}
	for index, input := range s.statement.Inputs {
		value := formatInputName(index) + input.Cast
		if input.Type.ID() == arrow.NULL {
			value = "NULL"
		}
		columns = append(columns, value+" AS "+sqltext.QuoteIdentifier(input.Name))
	}
	return fmt.Sprintf("(SELECT %s FROM %s(''))", strings.Join(columns, ", "), s.getFunctionName("read"))
}

// formatQuery relies on the aggregate to reject unnest, other aggregates and windows.
func (s *stream) formatQuery() string {
	value := "(" + s.statement.SQL + ")"
	input := s.formatInput()
	switch s.statement.Kind {
	case predicate.ConditionKind:
		format := "%s::BOOLEAN"
		if connectivePattern.MatchString(value) { // as in WHERE, one term must guard the next
			format = "CASE WHEN %s THEN true END"
		}
		value = fmt.Sprintf(format, value)
	case predicate.WindowKind:
		input = fmt.Sprintf("(SELECT %s, %s AS __thresher_value FROM %s)", rowColumn, value, input)
		value = "__thresher_value"
	}
	return fmt.Sprintf("SELECT count(%s(%s, %s)) FROM %s", s.getFunctionName("store"), rowColumn, value, input)
}

func (v *evaluator) GetResultType() arrow.DataType { return v.resultType }

func (v *evaluator) UsesInput(index int) bool { return slices.Contains(v.usedInputs, uint64(index)) }

func (v *evaluator) Evaluate(columns []arrow.Array, rowCount int, buffer *[]uint64) (arrow.Array, error) {
	s, err := v.acquireStream()
	if err != nil {
		return nil, err
	}
	defer v.releaseStream(s)
	return s.evaluateBatch(columns, rowCount, buffer)
}

func (v *evaluator) acquireStream() (*stream, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	last := len(v.idleStreams) - 1
	if last < 0 {
		return v.newStream()
	}
	s := v.idleStreams[last]
	v.idleStreams = v.idleStreams[:last]
	return s, nil
}

func (v *evaluator) releaseStream(s *stream) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.idleStreams = append(v.idleStreams, s)
}
