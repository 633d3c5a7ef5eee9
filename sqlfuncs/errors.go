package sqlfuncs

import (
	"errors"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// formatError rewords an error for SQL, where rows have no numbers and options are parameters.
func formatError(err error) string {
	if errors.Is(err, query.ErrNaNScore) {
		return "a score is NaN: find it with WHERE isnan(score), or skip such rows by passing IF(isnan(score), NULL, score)"
	} else if rowError, isRowError := errors.AsType[*query.RowError](err); isRowError {
		err = rowError.Err
	}
	return suggest.FormatError(err, func(named suggest.Option) string {
		if query.FindOption(named.Name).Excluded&query.InSQL != 0 {
			return named.String() + " on the command line"
		} else if named.Value == "" {
			return named.Name
		}
		return named.Name + " := " + sqltext.QuoteLiteral(named.Value)
	})
}
