package scan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// ErrDecoderPanic marks a corrupt-file error that was recovered from a panic in a decoding library.
var ErrDecoderPanic = errors.New("the decoder failed")

// ErrRetry marks a failed scan that succeeds if it is repeated with new sinks.
var ErrRetry = errors.New("the input must be read again")

// RecoverDecodePanic runs library code that decodes untrusted bytes, and converts its panic to an error.
// Thresher's own decoders validate their input and must not run under it, so that their bugs stay visible.
func RecoverDecodePanic(decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = NewCorruptFileError(fmt.Errorf("%w: %v", ErrDecoderPanic, cause))
		}
	}()
	return decode()
}

type corruptFileError struct{ cause error }

func (e corruptFileError) Unwrap() error { return e.cause }
func (e corruptFileError) Error() string {
	return fmt.Sprintf("the data is corrupt or truncated (%v): copy or write it again", e.cause)
}

// NewCorruptFileError reports invalid file contents. It returns nil for nil.
func NewCorruptFileError(cause error) error {
	if errors.As(cause, new(interface{ IsRequestError() bool })) {
		return cause
	}
	if _, isWrapped := errors.AsType[corruptFileError](cause); isWrapped || cause == nil {
		return cause
	}
	return corruptFileError{cause: cause}
}

// PrefixFileName adds the name of the input to an error.
func PrefixFileName(name string, err error) error {
	if err == nil || name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Origin identifies the source of a batch's rows, for error messages.
type Origin struct {
	File string
	// CountsLines is true if the numbers count lines of text instead of rows.
	CountsLines bool
	// FirstRow is the number of the first row, from 1.
	FirstRow int64
	// RowNumbers has every row's number, if they are not consecutive.
	RowNumbers []int64
	// Selection is the filter's result, if the batch has only some of the numbered rows.
	Selection *Selection
	// JoinedColumns are those whose values come from JoinedFile.
	JoinedColumns []string
	JoinedFile    string
}

func (o *Origin) getUnfilteredNumber(row int) int64 {
	if row < len(o.RowNumbers) {
		return o.RowNumbers[row]
	}
	return o.FirstRow + int64(row)
}

// ListSelectedNumbers returns the numbers of the selected rows of a block.
func (o *Origin) ListSelectedNumbers(blockLength int, selection *Selection) []int64 {
	numbers := make([]int64, blockLength)
	for row := range numbers {
		numbers[row] = o.getUnfilteredNumber(row)
	}
	if selection == nil {
		return numbers
	}
	return numbers[:kernel.Compress(numbers, numbers, selection.Bitmap)]
}

// ListRowNumbers returns the number of each of rowCount rows, or nil if they are consecutive.
func (o *Origin) ListRowNumbers(rowCount int) []int64 {
	if o.Selection == nil {
		return o.RowNumbers[:min(rowCount, len(o.RowNumbers))]
	}
	return o.ListSelectedNumbers(64*len(o.Selection.Bitmap), o.Selection)
}

// ExpandRowError makes a [query.RowError] that counts only the selected rows count all rows of the block.
func (s *Selection) ExpandRowError(err error) error {
	if rowError, isRowError := errors.AsType[*query.RowError](err); isRowError && s != nil {
		rowError.Row = slices.Collect(kernel.VisitSetBits(s.Bitmap))[rowError.Row]
	}
	return err
}

// LocateError adds the row number and the column name to a [query.RowError]. It returns other errors unchanged.
func (o *Origin) LocateError(err error, column string) error {
	rowError, isRowError := errors.AsType[*query.RowError](err)
	if !isRowError {
		return err
	}
	number := o.getUnfilteredNumber(rowError.Row)
	if o.Selection != nil {
		number = o.ListRowNumbers(0)[rowError.Row]
	}
	unit := "row"
	if o.CountsLines {
		unit = "line"
	}
	column = cmp.Or(rowError.Column, column)
	if column == "" {
		return fmt.Errorf("%s %d: %w", unit, number, rowError.Err)
	} else if slices.Contains(o.JoinedColumns, column) {
		return fmt.Errorf("%s %d, column %q of the matching row of %s: %w", unit, number, column, o.JoinedFile, rowError.Err)
	}
	return fmt.Errorf("%s %d, column %q: %w", unit, number, column, rowError.Err)
}
