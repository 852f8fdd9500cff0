package query

import (
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"streamsql/internal/sqlerr"
)

// Budget counts the memory of something that cannot move its state to disk. It is safe for concurrent use.
type Budget struct {
	// Limit is 0 for none.
	Limit int64
	used  atomic.Int64
}

// Charge counts bytes, which are negative for memory that is given back.
func (b *Budget) Charge(bytes int64) error {
	if b.used.Add(bytes) <= b.Limit || bytes <= 0 || b.Limit == 0 {
		return nil
	}
	return OutOfMemory("the query needs", b.Limit).
		WithHint("Narrow the query, or make it a materialized view, whose state can go to disk. A superuser can raise max_query_memory.")
}

// OutOfMemory returns the error of something that needs more than a limit.
func OutOfMemory(subject string, limit int64) *sqlerr.Error {
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s more than %s", subject, humanize.IBytes(uint64(limit)))
}
