// Package topn holds the operators that choose some rows of each key: top-N, LIMIT,
// deduplication, and the latest row of an upsert.
package topn
