package predicate

import (
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// operandTypes gives each operand of an expression one type in all files, since x // 2 and x::VARCHAR
// depend on it. The type is that of the first rows, until later ones need a wider one.
type operandTypes struct {
	mu    sync.Mutex
	types map[operandKey]arrow.DataType
}

// operandKey has the term, since each term of a filter names its inputs anew.
type operandKey struct{ sql, name string }

// WidenedTypeError means that earlier rows were evaluated with a type that was too narrow. Binding the
// expression again uses the wider one.
type WidenedTypeError struct {
	name         string
	narrow, wide arrow.DataType
}

func (e *WidenedTypeError) Error() string {
	return fmt.Sprintf("column %q has type %s in the first rows, but later ones need %s: save the input as a file, or with one type",
		e.name, e.narrow, e.wide)
}

func (t *operandTypes) getType(key operandKey, own arrow.DataType) arrow.DataType {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.types[key]
	if known == nil {
		return own
	} else if wide := scan.WidenType(known, own); wide.ID() != arrow.STRING { // text is not a wider number
		return wide
	}
	return own
}

// recordType takes a result of getType.
func (t *operandTypes) recordType(key operandKey, path scan.Path, dataType arrow.DataType) error {
	if dataType.ID() == arrow.NULL || dataType.ID() == arrow.STRING {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.types == nil {
		t.types = map[operandKey]arrow.DataType{}
	}
	known := t.types[key]
	if known == nil {
		t.types[key] = dataType
	} else if wide := scan.WidenType(known, dataType); wide.ID() != arrow.STRING && !arrow.TypeEqual(wide, known) {
		t.types[key] = wide
		return &WidenedTypeError{name: path.Name, narrow: known, wide: wide}
	}
	return nil
}

// offerReading returns a reading as the engine's input, in the operand's type.
func (s *source) offerReading(key operandKey, r reading) (offered Input, operandType arrow.DataType) {
	operandType = s.operandTypes.getType(key, r.dataType)
	offered = Input{Name: key.name, Type: r.dataType, Cast: r.cast}
	switch {
	case r.isTruncated || arrow.TypeEqual(r.dataType, operandType):
	case scan.IsLocalTimeFor(r.dataType, operandType):
		offered.Cast = "::TIMESTAMPTZ"
	case arrow.IsInteger(r.dataType.ID()) && operandType.ID() == arrow.DECIMAL128:
		offered.Cast = "::HUGEINT"
		if scale := operandType.(arrow.DecimalType).GetScale(); scale > 0 {
			offered.Cast = fmt.Sprintf("::DECIMAL(38, %d)", scale)
		}
	default:
		offered.Type = operandType
	}
	return offered, operandType
}
