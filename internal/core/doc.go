// Package core holds the counts and computes every result from them. Package eval is its public part, and
// states the semantics.
//
// # Data flow
//
//	batch of Rows
//	  │  Writer: partition by group id
//	  ▼
//	Counts ── with a Grid ──► bins[interval][label] ──────────────────────┐
//	  │  encode: key = score bits << 1 | label                            │
//	  ▼                                                                   │
//	runstore.RunSet: append-only runs of keys                             │
//	  │  many duplicates: compact into sorted runs with counts            │
//	  │  over the Budget: spill sorted runs to a SpillFile                │
//	  ▼                                                                   │
//	Cursor: range-partition the runs at sampled bounds                    │
//	  │  each worker: gather one range, sort it in the L2 cache           │
//	  ▼                                                                   │
//	Block: distinct scores with cumulative tp, fp, tn, fn ◄───────────────┘
//	  │
//	  ▼
//	Reducer (Summary, Search, Calibration) or Curve ──► metric values
//
// A range needs only the class totals below and above it, so ranges can be processed by different
// goroutines, read from disk, or computed on different machines.
package core
