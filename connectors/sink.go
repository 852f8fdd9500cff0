package connectors

import (
	"context"

	"streamsql/changelog"
)

// Output says what a job will write.
type Output struct {
	// Incarnation is unique to this output of this creation of the job, and is
	// made of letters, digits and dashes.
	Incarnation string
	Mode        changelog.Mode
	// Columns are those of the rows that are written, counting through Table.Columns and then
	// Table.Metadata. Unless [Traits] has WritesMetadata, they are Table.Columns in order.
	Columns []int
	// Key is the upsert key, as positions in those rows.
	Key []int
}

// Sink is an outside table that is open for writing. Output becomes visible in
// two phases: writers prepare it, the engine stores their receipts in a
// checkpoint, and once that is durable it commits them.
type Sink interface {
	// Recover is called first, with the receipts of the last durable checkpoint
	// (none for a new job). It commits them and discards all other output that this
	// incarnation left unfinished. The table's options may have changed since they were made.
	Recover(ctx context.Context, receipts [][]byte) error
	// Writer returns the writer of a lane; lanes write at the same time. Only Append
	// output, or that of an [Unordered] sink, uses more than lane 0. Sequence is above
	// that of every checkpoint whose receipts were committed.
	Writer(lane int, sequence uint64) (Writer, error)
	// Commit makes prepared output visible, while writers go on. Repeating it is
	// harmless. The engine commits one checkpoint before it prepares the next.
	Commit(ctx context.Context, receipts [][]byte) error
	// Close leaves on disk whatever a later Recover needs.
	Close() error
}

// Writer takes one lane of a job's output. One goroutine at a time calls it.
type Writer interface {
	// Write takes rows with all of Output.Columns, each once, whatever its weight.
	// Ops has an entry for each row, or is nil if all are inserts.
	Write(b *changelog.Batch, ops []changelog.Op) error
	// Prepare ends what was written for checkpoint sequence. It should be quick:
	// the job waits. If final, nothing more will be written.
	Prepare(sequence uint64, final bool) (Prepared, error)
	Close() error
}

// Buffered is implemented by a Writer that keeps its output in memory until Prepare.
type Buffered interface {
	// Full is asked between steps. While it is true, the job reads no more until it has begun a checkpoint.
	Full() bool
}

// FullBytes is the size at which a [Buffered] writer's output is enough for a checkpoint.
const FullBytes = 16 << 20

// Multidimensional is implemented by a Writer that takes arrays of several dimensions. No other is given one.
type Multidimensional interface {
	TakesDimensions()
}

// Prepared is a writer's output between two checkpoints.
type Prepared struct {
	// Receipt is what Commit needs, or nil if there is nothing to commit or continue.
	Receipt []byte
	// Sync, if set, makes the output durable. It runs in the background, while the
	// writer goes on, and before the checkpoint is stored.
	Sync func() error
	// Waiting has the job take another checkpoint even if it writes nothing more: for output
	// that is held back, or so that a job at rest keeps no receipt to commit again.
	Waiting bool
}

// Unordered is implemented by a Sink to which the order of changes does not
// matter. It takes them on every lane, in any mode.
type Unordered interface {
	Sink
	Unordered()
}

// Serial is implemented by a Sink that may want even inserts in their order, on lane 0 alone.
type Serial interface {
	Serial() bool
}
