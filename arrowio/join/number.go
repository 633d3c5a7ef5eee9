package join

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/internal/cell"
)

// number is the exact value of a key that is written as a number.
type number struct {
	integer int64
	// text is the shortest decimal without an exponent, unless the value fits integer.
	text string
	// isPadded is true for 08 and 1.10, but not for 8.0, which is how a float column prints an integer.
	isPadded bool
}

var (
	decimalPattern = regexp.MustCompile(`^(-?)(\d+)(?:\.(\d+))?$`)
	// exponentPattern needs a sign or a point, because 12e3 is more often part of a hexadecimal hash.
	exponentPattern = regexp.MustCompile(`^-?\d(?:\.\d+[eE][+-]?|[eE][+-])\d{1,3}$`)
	// roundedPattern is how a spreadsheet saves an integer of 12 or more digits.
	roundedPattern = regexp.MustCompile(`^\d(?:\.\d{1,5})?E\+1[1-9]$`)
)

func parseNumber(text string) (n number, isNumber bool, _ error) {
	hasOnlyDigits := true
	for index := range len(text) {
		if character := text[index]; character-'0' > 9 {
			hasOnlyDigits = false
			if !strings.ContainsRune("-.eE+", rune(character)) {
				return n, false, nil
			}
		}
	}
	const maxSafeDigits = 18
	if hasOnlyDigits && text != "" && len(text) <= maxSafeDigits {
		n.integer, _ = strconv.ParseInt(text, 10, 64)
		n.isPadded = cell.HasLeadingZero(text)
		return n, true, nil
	}
	if strings.ContainsAny(text, "eE") && exponentPattern.MatchString(text) {
		value, _ := strconv.ParseFloat(text, 64)
		if math.Abs(value) >= cell.MaxExactInteger || roundedPattern.MatchString(text) {
			return n, true, newLostDigitsError(text)
		}
		text = formatPlainFloat(value)
	}
	return parseDecimal(text)
}

// respellNumber rewrites a cell of a numeric column, such as +2 or 100,000, in a form that parseNumber accepts.
func respellNumber(text string, notation cell.Notation) string {
	hasOnlyDigits := strings.Trim(text, "0123456789") == ""
	if hasOnlyDigits || notation.GetMark() == '.' && (decimalPattern.MatchString(text) || exponentPattern.MatchString(text)) {
		return text
	} else if value, err := notation.ParseNumber(text); err == nil && math.Abs(value) < cell.MaxExactInteger {
		return formatPlainFloat(value)
	}
	return strings.Replace(strings.TrimPrefix(text, "+"), string(notation.GetMark()), ".", 1)
}

func parseDecimal(text string) (n number, isNumber bool, _ error) {
	parts := decimalPattern.FindStringSubmatch(text)
	if parts == nil {
		return n, false, nil
	}
	fraction := strings.TrimRight(parts[3], "0")
	n.isPadded = cell.HasLeadingZero(text) || fraction != "" && fraction != parts[3]
	n.text = parts[1] + trimLeadingZeros(parts[2])
	if fraction != "" {
		n.text += "." + fraction
		return n, true, nil
	}
	integer, err := strconv.ParseInt(n.text, 10, 64)
	if parts[3] == "0" && (err != nil || max(integer, -integer) >= cell.MaxExactInteger) {
		return n, true, newLostDigitsError(text)
	} else if err == nil {
		n.integer = integer
		n.text = ""
	}
	return n, true, nil
}

func trimLeadingZeros(digits string) string {
	last := len(digits) - 1
	return strings.TrimLeft(digits[:last], "0") + digits[last:]
}

func formatPlainFloat(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
