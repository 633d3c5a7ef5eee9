// Package eval computes a classifier's confusion matrix and metrics at every threshold, exactly.
//
// [Counts] holds the positives and negatives at each score. Counts can be merged, and every result
// derives from them: [Counts.Sweep], [Counts.Summarize], [Counts.Best] and [Counts.Compare].
// [Storage] bins counts on a [Grid] of fixed thresholds, in constant memory, or applies a [Budget]
// that spills to disk. [Groups] holds one Counts for each group, and accepts rows from many goroutines.
//
// # Semantics
//
// A row is flagged as positive if its score is at or above the threshold; the rule [GT] makes that
// strictly above. Equal scores are never split, and -0 equals 0. Results do not depend on row order,
// batch size or thread count: counts and thresholds agree bit for bit, and floating-point sums within
// [Tolerance]. A metric that would divide 0 by 0 is NaN.
package eval
