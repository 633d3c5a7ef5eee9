// Package fileformat maps file names to formats.
package fileformat

import (
	"path"
	"strings"
)

// Format is a format of tables.
type Format string

// The formats.
const (
	Unknown   Format = ""
	CSV       Format = "csv"
	TSV       Format = "tsv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	Arrow     Format = "arrow"
	// ArrowStream is Arrow's streaming format, which has no footer.
	ArrowStream Format = "arrows"
	// Text has any delimiter.
	Text Format = "txt"
)

// Parse returns the format of an extension without its point, in any letter case.
func Parse(extension string) Format {
	switch format := Format(strings.ToLower(extension)); format {
	case CSV, TSV, JSON, JSONLines, Parquet, Arrow, ArrowStream, Text:
		return format
	case "feather":
		return Arrow
	case "ndjson":
		return JSONLines
	}
	return Unknown
}

// Detect returns the format of a path's last extension.
func Detect(name string) Format { return Parse(strings.TrimPrefix(path.Ext(name), ".")) }

// DetectCompressed is [Detect], but ignores the extension of a compression.
func DetectCompressed(name string) Format {
	return Detect(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst"))
}

// IsDelimited reports whether the format is text with a delimiter.
func (f Format) IsDelimited() bool { return f == CSV || f == TSV || f == Text }

// IsJSON reports whether the format is JSON or JSON Lines.
func (f Format) IsJSON() bool { return f == JSON || f == JSONLines }

// IsArrow reports whether the format is an Arrow file or stream.
func (f Format) IsArrow() bool { return f == Arrow || f == ArrowStream }

// IsColumnar reports whether the format is Parquet or Arrow, whose columns have types.
func (f Format) IsColumnar() bool { return f == Parquet || f.IsArrow() }
