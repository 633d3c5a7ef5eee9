// Package sqltext quotes and compares names and values as SQL does.
package sqltext

import "strings"

// QuoteLiteral returns a string literal.
func QuoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteIdentifier returns a name in double quotes.
func QuoteIdentifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// IsSameName reports whether two column names are equal when trimmed, in any letter case.
func IsSameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}
