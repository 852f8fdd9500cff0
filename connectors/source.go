package connectors

import (
	"context"
	"io"
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Scan says what a query wants of a source.
type Scan struct {
	// Columns are the columns to decode, in output order. They count through
	// Table.Columns and then Table.Metadata.
	Columns []int
	// Filters all hold for the rows that are wanted. Others may be given too.
	Filters []Filter
	// UpToNow makes a source that HasNow end at what is there when it is opened.
	UpToNow bool
	// Wake has the engine look for partitions and records now, and not at the next Poll.
	// Any goroutine may call it, and it does not wait. It is nil for a plain query.
	Wake func()
	// Checkpointed says that an [Acknowledged] source will be told of checkpoints. A plain query or a subscription takes none.
	Checkpointed bool
	// Anchor is what an [Anchored] source gave when the job was created, or else nil.
	Anchor []byte
}

// Source is an open outside table. Reading a partition is sequential and cheap;
// decoding is the costly part, and the engine spreads it over its workers, which
// is how one large file is split among them.
type Source interface {
	// Partitions returns the names of all partitions now known, in reading order.
	// The engine asks an unbounded source again every Poll.
	Partitions(ctx context.Context) ([]string, error)
	// Poll is how long to wait before looking again for partitions or records.
	Poll() time.Duration
	// Open starts reading a partition after position, or at its start if that is nil.
	Open(ctx context.Context, partition string, position []byte) (Reader, error)
	Close() error
}

// Anchored is implemented by a Source whose start or end depends on when it is first opened.
type Anchored interface {
	// Anchor is stored with a new job, and comes back in [Scan] whenever that job starts again.
	Anchor() []byte
}

// Forgetful is implemented by a Source whose system can lose records that have been read.
type Forgetful interface {
	// Forgot reports whether this source, opened with no anchor, would miss some of what a job with an anchor has read from some partitions.
	Forgot(ctx context.Context, anchor []byte, partitions []string) (bool, error)
}

// Acknowledged is implemented by a Source that tells its system how far it has been read.
type Acknowledged interface {
	// Durable is given the positions of each checkpoint once that is stored: nil for a partition
	// that has ended, and none for one that has had no chunk. It is called while reading goes
	// on, and must not wait for the system.
	Durable(positions map[string][]byte)
}

// Backlogged is implemented by an unbounded Source that knows what it held when it was opened.
// Creating a view waits until that is read, even if records never stop coming.
type Backlogged interface {
	// Behind reports whether some of that lies after a position, which is nil at the start.
	Behind(partition string, position []byte) bool
}

// Reader reads one partition. One goroutine at a time calls it.
type Reader interface {
	// Read returns the next whole records, about a batch of them. It waits only for those that exist.
	// It returns nil when there are none for now, and io.EOF when there never will be.
	Read(ctx context.Context) (Chunk, error)
	// Close does not affect chunks that were returned.
	Close() error
}

// Ended reports whether Read has returned io.EOF itself. An error that wraps it, as that
// of a closed connection may, is a failure.
func Ended(err error) bool { return err == io.EOF } //nolint:errorlint // Wrapping is what it tells apart.

// Chunk is a run of records that are not yet decoded. Chunks of one partition
// may be decoded at the same time, on any goroutines, while reading goes on.
type Chunk interface {
	// Decode fills the empty batch out with the chunk's rows, weighted +1 or -1, and
	// returns the records that it had to leave out. Out may share the chunk's bytes.
	Decode(out *changelog.Batch) []BadRecord
	// Locate describes the record that became the given row of Decode's batch.
	// It is for reporting a fault, and may be slow. Err is left nil.
	Locate(row int) BadRecord
	// Position is where reading resumes after this chunk. It outlives Release.
	Position() []byte
	// Release gives back the chunk's buffers, once its batch is no longer used.
	Release()
}

// BadRecord is a record that cannot be read. It owns its bytes.
type BadRecord struct {
	// Place names the record for a person, as in `file "a.csv", line 7`.
	Place string
	Raw   []byte
	// Err names the place, the column and the cause. If it is of class 08, the record is not
	// at fault: it is never skipped, and the job tries again.
	Err *sqlerr.Error
}
