package sqlsource

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/internal/suggest"
)

var (
	missingColumnPattern = regexp.MustCompile(`Referenced (?:column|table) "(.*?)" (?:was )?not found`)
	extensionPattern     = regexp.MustCompile(`(?:required extension '|requires the extension |exists in the |Extension ")(\w+)`)
	// advicePattern matches the generated SQL, lists of signatures, and settings that a filter cannot change.
	advicePattern = regexp.MustCompile(`(?s)\n\nLINE \d.*|\s*(?:Candidate functions|Possible solutions):.*|` +
		`\n[^\n]*\b(?:SET|PRAGMA|INSTALL|LOAD) .*`)
	// valuePattern matches the errors that a row's values can cause.
	valuePattern = regexp.MustCompile(`^(?:Conversion|Invalid Input|Out of Range) Error`)
)

// describeError rewords DuckDB's error in an expression, whose user has no access to the query or to DuckDB's settings.
func describeError(err error) error {
	if err == nil {
		return nil
	}
	message := advicePattern.ReplaceAllString(err.Error(), "")
	name := missingColumnPattern.FindStringSubmatch(message)
	extension := extensionPattern.FindStringSubmatch(message)
	switch {
	case name != nil:
		return predicate.MissingColumnError(name[1])
	case extension != nil:
		return fmt.Errorf("DuckDB's extension %s is not installed, and an expression does not download one: "+
			"install it with thresher sql \"INSTALL %[1]s\"", extension[1])
	case strings.HasPrefix(message, "Out of Memory"):
		return errors.New("DuckDB needs more than its half of the memory limit: raise memory_limit")
	case strings.Contains(message, "cannot contain window function"):
		return predicate.ErrWindow
	case strings.Contains(message, "UNNEST not supported"):
		return errors.New("an expression must have one value for each row, so it cannot use unnest: select one element of the list")
	case strings.Contains(message, "cannot be nested") || strings.Contains(message, "must appear in the GROUP BY"):
		return suggest.Errorf("an expression must have one value for each row: write an aggregate as a window, as in max(score) OVER (), in %s",
			suggest.NewOption("derive"))
	case valuePattern.MatchString(message):
		return predicate.NewValueError(errors.New(message))
	case message == err.Error():
		return err
	}
	return errors.New(message)
}
