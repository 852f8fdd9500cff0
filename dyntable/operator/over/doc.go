// Package over is the operator of a [plan.Over]: it keeps partitions, and computes window functions on them.
//
// A partition is a counted B-tree of its rows, so any row can be reached by position. Each
// function computes a run of rows from wherever it is told to resume, given a carry that
// it left at the row before: the state of a running sum, say.
//
// An updating table stores each row's results and carries. After a change it recomputes
// the rows whose frames touch the place, and goes on until a row comes out as it was
// stored. A growing table takes rows only at the end. It stores the carries of the
// last row, and drops the rows that no later frame can reach.
package over
