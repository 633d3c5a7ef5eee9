// Package conformance tests that every interface returns the documented result.
//
// A seeded generator draws requests over every result kind, option and file format. Each request runs through the
// command line, saved counts, a pipeline step, SQL on each host, Python and Spark's stages. Every result must have
// the columns, rows and row order of a naive reference, which follows docs/metrics.md and imports no product code.
//
// Random folds and bootstrap bounds have no reference. They must satisfy invariants, and be equal in all interfaces.
//
// The flag -seed draws other requests, and -artifacts keeps the inputs and the results.
package conformance
