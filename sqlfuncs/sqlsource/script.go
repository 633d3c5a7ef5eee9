package sqlsource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

// quotedText matches the text of a script in which a name is no call.
const quotedText = `'[^']*'|"[^"]*"|--[^\n]*|`

// shadowedCall matches a call of a function that Thresher's readers shadow.
var shadowedCall = regexp.MustCompile(`(?i)` + quotedText + `\b(` + strings.Join(sqlfuncs.ReplacementFunctions, "|") + `)\b`)

// renameShadowedFunctions keeps explicit calls of DuckDB's readers working, with all their options.
func renameShadowedFunctions(script string) string {
	lowercase := strings.ToLower(script)
	if !slices.ContainsFunc(sqlfuncs.ReplacementFunctions, func(name string) bool { return strings.Contains(lowercase, name) }) {
		return script
	}
	return shadowedCall.ReplaceAllStringFunc(script, func(match string) string {
		if index := slices.Index(sqlfuncs.ReplacementFunctions, strings.ToLower(match)); index >= 0 {
			return sqlfuncs.AliasedFunctions[index]
		}
		return match
	})
}

// callPart matches the start of a call with Thresher's prefix, a parenthesis, and a closing one with a clause of aggregates.
var callPart = regexp.MustCompile(`(?i)((?:"thresher"|\bthresher)\s*\.\s*(?:"?main"?\s*\.\s*)?)"?(\w+)"?\s*\(|` + quotedText +
	blockComment + `|\(|\)((?:\s|--[^\n]*\n|` + blockComment + `)*(?:OVER|FILTER)\b)?`)

const blockComment = `/\*(?:[^*]|\*+[^*/])*\*+/`

// removeAggregatePrefixes makes a call with OVER or FILTER name the aggregate itself. DuckDB refuses those on a macro.
func removeAggregatePrefixes(script string) string {
	if !strings.Contains(strings.ToLower(script), "thresher") {
		return script
	}
	var open, calls [][]int
	for _, match := range callPart.FindAllStringSubmatchIndex(script, -1) {
		switch text := script[match[0]:match[1]]; {
		case text == "(" || match[2] >= 0:
			open = append(open, match)
		case text[0] == ')' && len(open) > 0:
			call := open[len(open)-1]
			open = open[:len(open)-1]
			if match[6] >= 0 && call[2] >= 0 {
				calls = append(calls, call)
			}
		}
	}
	slices.SortFunc(calls, func(a, b []int) int { return b[0] - a[0] })
	for _, call := range calls {
		if name := strings.ToLower(script[call[4]:call[5]]); slices.Contains(query.ListAggregates().ListNames(), name) {
			script = script[:call[0]] + "system.main." + name + "(" + script[call[1]:]
		}
	}
	return script
}

// fileAccess matches what makes DuckDB open a path itself, and then the path or its variable.
var fileAccess = regexp.MustCompile(`(?i)` + quotedText + `\bSIMILAR\s+TO\b|` +
	`\b(?:(?:read_\w+|parquet_\w+|\w+_scan|glob|sniff_csv)\s*\([\s\[]*(?:(?:'[^']*')\s*,\s*)*?|` +
	`(?:TO|ATTACH|DATABASE|COPY\s+\S+\s+FROM)\s+)(?:'(\w+://[^']*)'|\$(\w+))`)

// checkObjectURLs rejects a script that would have DuckDB download its own client for a store that Thresher serves.
func checkObjectURLs(script string, variables map[string]string) error {
	if !strings.Contains(script, "://") && len(variables) == 0 {
		return nil
	}
	for _, match := range fileAccess.FindAllStringSubmatch(script, -1) {
		if url := match[1] + variables[match[2]]; storage.IsObject(url) {
			return fmt.Errorf("DuckDB's own readers and writers do not open %s: write FROM %s to read it, or -o %[1]s to write a query's rows",
				url, sqltext.QuoteLiteral(url))
		}
	}
	return nil
}
