package python

import (
	"unsafe"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// maxShortRowCount is the size up to which a call ends too soon to be worth interrupting.
const maxShortRowCount = 1 << 18

// ReducePlainArrays computes an aggregate with default options, of floats and labels that are all 0 or 1.
// It skips the planning, which takes longer than a thousand rows. isDone is false for any other input,
// and after an error: a [Call] then gives the result or the message.
func ReducePlainArrays(name string, scores, labels Array, rowCount int) (value float64, isDone bool) {
	defer parallel.RecoverPanic(new(error))
	f, err := findFunction(name)
	if err != nil || rowCount == 0 || rowCount > maxShortRowCount {
		return 0, false
	}
	var rows core.Rows
	switch labels.Type {
	case "b1", "i1", "u1":
		rows.Labels = convertLabels(viewArray[uint8](labels, rowCount))
	case "i4":
		rows.Labels = convertLabels(viewArray[uint32](labels, rowCount))
	case "i8":
		rows.Labels = convertLabels(viewArray[uint64](labels, rowCount))
	}
	switch {
	case rows.Labels != nil && scores.Type == "f8":
		rows.Scores = viewArray[float64](scores, rowCount)
	case rows.Labels != nil && scores.Type == "f4":
		rows.Scores32 = viewArray[float32](scores, rowCount)
	default:
		return 0, false
	}
	var counts core.Counts
	defer counts.Reset()
	if counts.Add(rows) != nil {
		return 0, false
	}
	summary, err := counts.Summarize(core.Options{}, f.metric)
	if err != nil {
		return 0, false
	}
	return summary.Value(f.metric), true
}

func viewArray[T any](a Array, length int) []T { return unsafe.Slice(toPointer[T](a.Address), length) }

// convertLabels returns nil unless every label is 0 or 1.
func convertLabels[T uint8 | uint32 | uint64](labels []T) []bool {
	converted := make([]uint8, len(labels))
	var allBits T
	for row, label := range labels {
		allBits |= label
		converted[row] = uint8(label)
	}
	if allBits > 1 {
		return nil
	}
	return kernel.ViewAs[bool](converted)
}
