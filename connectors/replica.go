package connectors

import (
	"context"
	"time"

	"streamsql/changelog"
)

// Inferrer is implemented by a Connector whose system knows the columns of its tables.
type Inferrer interface {
	// Infer returns them, and the primary key as positions among them. It is called as
	// [Checker.Check] is, before the table has any column.
	Infer(ctx context.Context, t Table) (columns []changelog.Column, key []int, err error)
}

// Replicator is implemented by a Connector whose tables the engine stores and keeps equal to those
// of a database. Such a table has a primary key. It is never opened as a source or a sink.
type Replicator interface {
	// Stream names, without any secret, the stream of changes that a table takes, and the table
	// within that. Tables that have the same stream are replicated together.
	Stream(t Table) (stream, table string)
	// Replicate runs until ctx ends or it fails. After an error of class 08 it is called again.
	Replicate(ctx context.Context, r Replication, to Replica) error
	// Release frees what the database holds for a stream, of which t was the last table.
	Release(ctx context.Context, t Table, id string) error
}

// Replication is one stream and its tables.
type Replication struct {
	// ID is unique to the stream, and is made of lower-case letters and digits.
	ID string
	// Position is the last that was committed. If it is nil, all tables are Stale.
	Position []byte
	Tables   []Table
	// Stale says, for each table, that its rows are not those of Position. All such tables
	// must be cleared and copied within one transaction, and be given no change before it.
	Stale []bool
}

// Replica takes the changes of a stream. Tables are numbered as in [Replication], and
// batches have all of their Columns. Readers see nothing of a transaction until it is committed.
type Replica interface {
	// Apply makes each row that has a positive weight the row of its key. Any other row
	// removes that of its key, if there is one.
	Apply(table int, b *changelog.Batch) error
	// Find appends to out the row that has the key of row i of b, if there is one.
	Find(table int, b *changelog.Batch, i int, out *changelog.Batch) bool
	// Outdate says that a table has become Stale, because its database has changed it and logged no rows.
	// It is for the connector to remember that, in its position.
	Outdate(table int)
	// Clear removes all rows.
	Clear(table int) error
	// Commit ends a transaction, which may be empty. The engine may put the commit off, and must
	// then be called again within [ReplicaTick], if between transactions. Only a position
	// that was stored may be confirmed to the database.
	Commit(end TransactionEnd) (stored bool, err error)
}

// TransactionEnd is a place between two transactions of a stream.
type TransactionEnd struct {
	Position []byte
	// More says that the next has begun to arrive. At is then when the database committed the last, if that is known.
	More bool
	At   time.Time
}

// ReplicaTick is how often an idle stream reports its position.
const ReplicaTick = 500 * time.Millisecond
