package dyntable

import (
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"streamsql/internal/sqlerr"
)

// budget counts the memory of something that cannot move its state to disk. It is safe for concurrent use.
type budget struct {
	// limit is 0 for none.
	limit int64
	used  atomic.Int64
}

// charge counts bytes, which are negative for memory that is given back.
func (b *budget) charge(bytes int64) error {
	if b.used.Add(bytes) <= b.limit || bytes <= 0 || b.limit == 0 {
		return nil
	}
	return outOfMemory("the query needs", b.limit).
		WithHint("Narrow the query, or make it a materialized view, whose state can go to disk. A superuser can raise max_query_memory.")
}

func outOfMemory(subject string, limit int64) *sqlerr.Error {
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s more than %s", subject, humanize.IBytes(uint64(limit)))
}

// claimCost is about what one claimed key takes.
const claimCost = 80

// checkMemory fails if the transaction's writes, with those that a statement is about to add, are past its limit.
func (t *Tx) checkMemory(pending int64) error {
	for _, w := range t.writes {
		if pending += w.bytes + claimCost*int64(len(w.held)); w.holds != nil {
			pending += claimCost * int64(w.holds.Len())
		}
	}
	if t.MemoryLimit == 0 || pending <= t.MemoryLimit {
		return nil
	}
	return outOfMemory("the transaction's writes need", t.MemoryLimit).
		WithHint("Write in several transactions, or load the rows with a job. A superuser can raise max_query_memory.")
}
