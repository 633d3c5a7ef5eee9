package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

const (
	undefined         = "n/a"
	significantDigits = 4
)

// formatDecimal keeps four significant digits, and more if it would otherwise read as 1.
func formatDecimal(x float64) string { return formatScaled(x, 1) }

func formatPercent(fraction float64) string {
	return strings.Replace(formatScaled(fraction, 100)+"%", undefined+"%", undefined, 1)
}

func formatScaled(x, factor float64) string {
	const minFixed = 1e-9
	digitCount := significantDigits
	if x > 0.999 && x < 1 {
		digitCount = min(int(math.Ceil(-math.Log10(1-x)))+1, 16)
	}
	switch magnitude := math.Abs(x * factor); {
	case math.IsNaN(x):
		return undefined
	case x == 0 || x == 1 || math.IsInf(x, 0):
		return formatExact(x * factor)
	case magnitude < minFixed || magnitude >= 1/minFixed:
		return strconv.FormatFloat(x*factor, 'e', digitCount-1, 64)
	default:
		return strconv.FormatFloat(x*factor, 'f', max(0, digitCount-1-int(math.Floor(math.Log10(magnitude)))), 64)
	}
}

func formatCount(x float64) string {
	if isSmallFraction := x != math.Trunc(x) && math.Abs(x) < 100; isSmallFraction || !(math.Abs(x) < 1e15) {
		return formatDecimal(x)
	}
	return humanize.Commaf(math.Round(x*100) / 100)
}

// formatExact returns the shortest text that parses as x.
func formatExact(x float64) string {
	format := byte('f')
	if magnitude := math.Abs(x); x != 0 && (magnitude < 1e-7 || magnitude >= 1e15) {
		format = 'g'
	}
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, format, -1, 64), "+"))
}

func roundToDigits(x float64, digitCount int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digitCount-1, 64), 64)
	return rounded
}

func formatMetric(m *core.Metric, value float64) string {
	switch {
	case m == core.Threshold:
		return formatExact(value)
	case m == core.FlaggedRate || m == core.Prevalence:
		return formatPercent(value)
	case m.IsCount || m == core.Cost:
		return formatCount(value)
	}
	return formatDecimal(value)
}

func formatInterval(low, high float64) string {
	if math.IsNaN(low) {
		return ""
	}
	return formatDecimal(low) + " to " + formatDecimal(high)
}

// formatClassName keeps a label such as 1 or true from reading as part of a sentence.
func formatClassName(label string) string {
	if _, err := strconv.ParseFloat(query.NormalizeLabel(label), 64); err == nil || query.ParseDefaultLabel(label) != 0 {
		label = "class " + label
	}
	return sanitizeText(label, 40)
}

// sanitizeText truncates user text to one short line, and removes characters that XML forbids.
func sanitizeText(text string, maxCount int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > maxCount {
		runes = append(runes[:maxCount-1], '…')
	}
	return string(runes)
}
