// Package scan defines what sources of rows, file readers and consumers of batches share: column paths,
// batches, selections and statistics.
package scan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Role is the purpose of a column. It determines how the cells of a text file are parsed.
type Role string

// The roles. Their values are part of the plugin protocol.
const (
	NumberRole Role = "number" // a score or a weight
	LabelRole  Role = "class"  // a label or a predicted class
	TextRole   Role = "key"    // a value that stays as written
	// OperandRole is a number in a filter. Unlike a score, it may be rounded to float64.
	OperandRole Role = "operand"
)

// Column is a column as the user named it, optionally with a path into it: prediction.score, probs[1].
type Column struct {
	Name string
	Role Role
}

// Spec selects the columns of a scan.
type Spec struct {
	// Columns are the columns of each batch, in order. For saved counts, the counts' own columns
	// replace all but those with TextRole. If there are none, batches have every column.
	Columns []Column
	// Paths, unless nil, replace Columns. They were resolved in another schema: see [Path.ResolveIn].
	Paths []Path
	// AllowsMissingPaths makes a path NULL in a file that lacks it.
	AllowsMissingPaths bool
	// EmitsSchema makes the first batch of files an empty one with the first file's schema, even if
	// a filter rejects all its rows.
	EmitsSchema bool
}

// Source produces batches of rows.
type Source interface {
	// Scan creates one sink for each goroutine that it reads on, and passes every batch to one of them.
	Scan(ctx context.Context, spec Spec, newSink func() Sink) error
}

// SourceFunc is a function that implements [Source].
type SourceFunc func(ctx context.Context, spec Spec, newSink func() Sink) error

// Scan implements [Source].
func (f SourceFunc) Scan(ctx context.Context, spec Spec, newSink func() Sink) error {
	return f(ctx, spec, newSink)
}

// Sink consumes a batch, which is valid only during the call.
type Sink func(*Batch) error

// Batch is a sequence of rows. Unlike in an Arrow record, a column may be dictionary-encoded in one
// batch and plain in the next. Schema has the types that the source declares.
type Batch struct {
	Schema  *arrow.Schema
	Columns []arrow.Array
	Len     int
	Origin  Origin
}

// BatchLength keeps a batch's columns in the L2 cache.
const BatchLength = 32 << 10

// ToRecord returns the batch as an Arrow record.
func (b *Batch) ToRecord() arrow.RecordBatch {
	fields := b.Schema.Fields()
	for i := range fields {
		fields[i].Type = b.Columns[i].DataType()
		fields[i].Nullable = true
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, new(b.Schema.Metadata())), b.Columns, int64(b.Len))
}

// ChecksumPrefix starts the created_by field of a Parquet file that has a checksum. Eight hexadecimal
// digits follow: the CRC-32 of the entire file, with those digits as zeros. Unlike key-value metadata,
// the field is replaced when another tool rewrites the file.
const ChecksumPrefix = "thresher crc32 "

const (
	roleKey    = "thresher.role"
	untypedKey = "thresher.untyped"
)

// NewUntypedField returns the field of a column of a text file, or of a partition.
func NewUntypedField(name string) arrow.Field {
	metadata := arrow.NewMetadata([]string{untypedKey}, []string{"true"})
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true, Metadata: metadata}
}

// The metadata of an untyped field of a JSON file.
const (
	// JSONTypeKey has its sample's SQL type.
	JSONTypeKey = "thresher.json_type"
	// JSONStringKey is present if its sample has strings and no other values.
	JSONStringKey = "thresher.json_string"
)

// IsUntyped reports whether a field comes from [NewUntypedField].
func IsUntyped(field arrow.Field) bool { return field.Metadata.FindKey(untypedKey) >= 0 }
