package connectors

import (
	"context"

	"streamsql/changelog"
)

// Searching says by which columns the rows of a table can be looked up.
type Searching uint8

// The ways. The zero value is a table that has no lookups.
const (
	// ByKey needs an equality on every column of the primary key.
	ByKey Searching = iota + 1
	// ByColumns needs an equality on one column or more, whichever they are.
	ByColumns
)

// Searchable is implemented by a Connector whose tables have [Traits.Searches] set.
type Searchable interface {
	// Finder opens the table for one worker of a lookup join. It does no I/O.
	Finder(t Table, search Search) (Finder, error)
}

// Search says what a lookup join wants of a table. Its numbers are positions in Table.Columns.
type Search struct {
	// Keys are the columns that are searched. With [ByKey] they are the primary key, in its order.
	Keys []int
	// Columns are the columns to return, in order. They end with Keys, and one may be there twice.
	Columns []int
}

// Finder looks rows up as they are now. One goroutine at a time calls it. The engine
// batches keys, caches answers, and remembers them for as long as they may be retracted.
type Finder interface {
	// Find appends to out, with the weight 1, the rows that have any of some keys. It may add
	// others, and the order is free. The keys are at most 1024, distinct, and hold no NULL. Each has the
	// kind of its column or, for an integer or text, any integer or text kind.
	Find(ctx context.Context, keys, out *changelog.Batch) error
	Close() error
}
