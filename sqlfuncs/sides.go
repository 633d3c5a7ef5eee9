package sqlfuncs

import "slices"

// A function with a reference reads the union of two inputs. The label tells them apart, and the last argument
// says whether that input's scores are FLOAT.
const (
	inputSide = iota
	referenceSide
)

// findSide takes the arguments from the score on, and returns the input of their first row.
func (c *call) findSide(arguments []Vector) int {
	if c.layout.HasReference && arguments[1].id == TypeBoolean && !arguments[1].GetValues[bool](1)[0] {
		return referenceSide
	}
	return inputSide
}

// measureSide returns the number of leading rows that are of one input.
func (c *call) measureSide(arguments []Vector, rowCount int) int {
	if arguments[1].id != TypeBoolean {
		return rowCount
	}
	labels := arguments[1].GetValues[bool](rowCount)
	if index := slices.Index(labels, !labels[0]); index > 0 {
		return index
	}
	return rowCount
}

func isFloatSide(arguments []Vector) bool {
	last := arguments[len(arguments)-1]
	if last.id == typeStruct {
		last = last.getStructFields()[0]
	}
	return last.id == TypeBoolean && last.GetValues[bool](1)[0]
}
