package parquetread

import (
	"errors"
	"fmt"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// unsupportedError is a feature of a valid file that this package does not implement.
type unsupportedError struct{ feature, remedy string }

func (e unsupportedError) Error() string {
	return fmt.Sprintf("unsupported Parquet feature: %s: %s", e.feature, e.remedy)
}

func newEncodingError(feature string) error {
	return unsupportedError{feature: feature, remedy: "write the file again with a current writer, in the PLAIN or dictionary encoding"}
}

func (l *valueLayout) newTypeError() error {
	return unsupportedError{
		feature: fmt.Sprintf("type %s stored as %s", l.arrayType, l.physicalType),
		remedy:  "cast the column to another type, and write the file again",
	}
}

// wrapColumnError names the column, and reports corruption unless the cause is an unsupported feature.
func wrapColumnError(name string, err error) error {
	err = fmt.Errorf("column %q: %w", name, err)
	if _, isUnsupported := errors.AsType[unsupportedError](err); isUnsupported {
		return err
	}
	return scan.NewCorruptFileError(err)
}
