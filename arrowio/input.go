package arrowio

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/join"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
)

// input is what a scan shares with the scans that its planning starts: those that sample a text column,
// and those that compute a window function.
type input struct {
	// Files is a copy, in which pipes may have been replaced.
	*Files
	ctx    context.Context
	types  textTypes
	labels *labelSource
	// windows has the values of derived columns by row id, by the index of their definition.
	windows map[int]*join.Table
	// allFields are the columns of all files, once a derived column has needed them.
	allFields []arrow.Field
	cleanups  []func()
}

// newInput takes the names that help to find the header of a text file.
func (f *Files) newInput(ctx context.Context, columnNames []string) *input {
	in := &input{Files: new(*f), ctx: ctx, windows: map[int]*join.Table{}}
	in.textOptions.ColumnNames = columnNames
	return in
}

// openInput returns an input that the caller closes, even after an error.
func (f *Files) openInput(ctx context.Context, spec scan.Spec) (in *input, err error) {
	in = f.newInput(ctx, nil)
	for _, column := range spec.Columns {
		in.textOptions.ColumnNames = append(in.textOptions.ColumnNames, column.Name)
	}
	if f.filter != nil {
		in.textOptions.ColumnNames = append(in.textOptions.ColumnNames, f.filter.ListQuotedNames()...)
	}
	for _, definition := range f.definitions {
		in.textOptions.ColumnNames = append(in.textOptions.ColumnNames, definition.ListQuotedNames()...)
	}
	if slices.ContainsFunc(f.definitions, (*predicate.Definition).MayBeWindow) {
		err = in.copyPipes()
	}
	if err == nil && f.labelFiles != nil {
		err = in.openLabels()
	}
	return in, err
}

// copyPipes makes the input readable more than once.
func (in *input) copyPipes() error {
	in.Listing = new(*in.Listing)
	in.Listing.Files = slices.Clone(in.Listing.Files)
	for index, file := range in.Listing.Files {
		if file.IsRegular() {
			continue
		}
		copied, spool, err := file.CopyPipe()
		if err != nil {
			return scan.PrefixFileName(file.GetDisplayName(), err)
		}
		in.Listing.Files[index] = copied
		in.cleanups = append(in.cleanups, spool.Close)
	}
	return nil
}

func (in *input) close() {
	for _, cleanup := range in.cleanups {
		cleanup()
	}
}
