// Package changelog is the data that flows through the engine: SQL types,
// column vectors, batches of weighted rows, and their encodings.
//
// A table is the sum of its changes, and a change is a row with a weight: +1
// adds a copy of the row and -1 removes one. A [Batch] holds changes by column,
// each a [Vector]. [AppendRow] gives the bytes under which rows are stored, and
// [AppendSortKey] the bytes that compare as SQL does. A [Mode] says how changes
// are spelled for the outside world.
package changelog
