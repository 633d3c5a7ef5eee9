// Package cell parses the text of one cell or partition value. Scores, weights, filter operands and
// SQL tables all use it, so a cell has one value.
package cell

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// Notation is what is known about how a file writes numbers and dates.
type Notation struct {
	// DecimalMark is '.' or ',' if an option sets it. The other character then separates thousands.
	DecimalMark byte
	// HasSemicolons is true if semicolons delimit the cells, as is usual with decimal commas.
	HasSemicolons bool
	// HasDecimalCommas is true if the file's first rows have decimal commas.
	HasDecimalCommas bool
	DateOrder        DateOrder
}

// IsMissingLabel reports whether text is a missing value in any label column.
func IsMissingLabel(text string) bool {
	return text == "" || len(text) <= 4 && (strings.EqualFold(text, "NA") || strings.EqualFold(text, "NULL"))
}

// IsMissing reports whether text is a missing value in a column of numbers, booleans or dates.
func IsMissing(text string) bool {
	if len(text) > 4 {
		return false
	}
	isSpreadsheetNull := strings.EqualFold(text, "N/A") || strings.EqualFold(text, "#N/A")
	return IsMissingLabel(text) || isSpreadsheetNull || strings.EqualFold(text, "None") || text == `\N`
}

// ParseBoolean parses true, false, yes and no, in any letter case.
func ParseBoolean(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true") || strings.EqualFold(text, "yes")
	return value, value || strings.EqualFold(text, "false") || strings.EqualFold(text, "no")
}

// IsDecimalComma reports whether the comma in a number can only be a decimal mark.
func (n Notation) IsDecimalComma(text string) bool {
	integerPart, fraction, found := strings.Cut(strings.Trim(text, "+-% "), ",")
	if !found || strings.Contains(text, ".") || !isDigits(integerPart) || fraction == "" {
		return false
	}
	if _, err := strconv.ParseFloat("0."+fraction, 64); err != nil {
		return false
	}
	return n.HasSemicolons || len(fraction) != 3 || len(integerPart) > 3 || integerPart == "0"
}

func isDigits(text string) bool {
	for index := range len(text) {
		if text[index]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

// GetMark returns the decimal mark that the file is expected to use.
func (n Notation) GetMark() byte {
	if n.DecimalMark == 0 && n.HasDecimalCommas {
		return ','
	}
	return cmp.Or(n.DecimalMark, '.')
}

// ParseScore is [Notation.ParseNumber], but rejects an integer that float64 cannot represent.
func (n Notation) ParseScore(text string) (float64, error) {
	number, err := n.ParseNumber(text)
	if err == nil && math.Abs(number) >= MaxExactInteger {
		err = CheckInteger(text, number)
	}
	return number, err
}

// ParseNumber returns the float64 nearest to a number, a percentage, true or false.
func (n Notation) ParseNumber(text string) (float64, error) {
	if number, ok := ParseDecimal(text, n.GetMark()); ok {
		return number, nil
	}
	switch {
	case strings.EqualFold(text, "true"):
		return 1, nil
	case strings.EqualFold(text, "false"):
		return 0, nil
	case IsList(text):
		return 0, fmt.Errorf("%q is a list: select one element, counting from 0, as in score[1]", suggest.Truncate(text))
	}
	digits, isPercentage := strings.CutSuffix(text, "%")
	digits, err := n.normalizeSeparators(strings.TrimSpace(digits))
	if err != nil {
		return 0, err
	}
	if isPercentage {
		digits = shiftExponent(digits, -2) // dividing by 100 would round twice
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.ContainsAny(digits, "_xX") {
		return 0, fmt.Errorf("cannot parse %q as a number", suggest.Truncate(text))
	}
	return number, nil
}

func shiftExponent(number string, shift int) string {
	mantissa, exponentText, hasExponent := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.Atoi(exponentText)
	if hasExponent && err != nil {
		return number
	}
	return mantissa + "e" + strconv.Itoa(exponent+shift)
}

var errNeedsMark = suggest.Errorf("set %s or %s to select the decimal mark",
	suggest.NewOption("decimal", ","), suggest.NewOption("decimal", "."))

// normalizeSeparators returns a number with a decimal point and no thousands separators.
func (n Notation) normalizeSeparators(text string) (string, error) {
	lastComma := strings.LastIndexByte(text, ',')
	lastPoint := strings.LastIndexByte(text, '.')
	mark := n.DecimalMark
	switch {
	case lastComma < 0 && lastPoint < 0 || strings.Trim(text, "0123456789+-.,eE") != "":
		return text, nil
	case mark != 0:
	case lastComma >= 0 && lastPoint >= 0:
		mark = text[max(lastComma, lastPoint)]
	case lastPoint >= 0 && n.HasDecimalCommas:
		return "", fmt.Errorf("%q has a point, but other numbers in the file have a decimal comma: %w", text, errNeedsMark)
	case lastPoint >= 0 || strings.Count(text, ",") > 1:
		mark = '.'
	case n.HasDecimalCommas || n.IsDecimalComma(text):
		mark = ','
	default:
		return "", fmt.Errorf("the comma in %q may be a decimal mark or a thousands separator: %w", text, errNeedsMark)
	}
	separator := ","
	if mark == ',' {
		separator = "."
	}
	integerPart, fraction, hasFraction := strings.Cut(text, string(mark))
	groups := strings.Split(integerPart, separator)
	isMisgrouped := slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 })
	if isMisgrouped || len(groups) > 1 && strings.Trim(groups[0], "+-0") == "" {
		return "", fmt.Errorf("cannot parse %q as a number with the decimal mark %q", suggest.Truncate(text), mark)
	}
	if hasFraction {
		fraction = "." + fraction
	}
	return strings.Join(groups, "") + fraction, nil
}
