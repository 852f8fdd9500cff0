package session

import (
	"context"
	"iter"
	"math"
	"sort"

	"streamsql/changelog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
)

// maxCursorBytes bounds the rows that a cursor keeps because it scrolls or outlives its transaction.
const maxCursorBytes = 256 << 20

// queryRows is the result of a cursor's query, which runs only as far as rows are asked for.
type queryRows struct {
	next   func() (*changelog.Batch, bool)
	stop   func()
	cancel context.CancelFunc
	// ended says that the query has returned, with err.
	ended bool
	err   error

	scroll bool
	// kept are rows of weight 1. Unless the cursor scrolls, those before its position go.
	kept  []keptRows
	bytes int
	// Rows are numbered from 1, and read is the last so far. The position is 0 before
	// the first row, and read+1 after the last.
	read, position int64
}

type keptRows struct {
	*changelog.Batch
	first int64
}

// startRows runs a query up to its first rows, which fixes the instant that it sees.
// An error is kept for the fetch that reaches it.
func (q *oneOff) startRows(ctx context.Context, params []*changelog.Vector, scroll bool) (*queryRows, error) {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	query, err := q.ready(running, params)
	if err != nil {
		cancel()
		return nil, err
	}
	r, tx := &queryRows{scroll: scroll, cancel: cancel}, q.tx.reading()
	r.next, r.stop = iter.Pull(func(yield func(*changelog.Batch) bool) {
		r.err = guard.Run(func() error {
			return tx.Read(running, query, func(b *changelog.Batch) error {
				if !yieldCopies(b, yield) {
					return pgwire.ErrPortalClosed
				}
				return nil
			})
		})
	})
	r.pull(ctx)
	return r, nil
}

// yieldCopies yields new batches that have each row of b as many times as its weight.
func yieldCopies(b *changelog.Batch, yield func(*changelog.Batch) bool) bool {
	copies := changelog.NewBatch(b.Types())
	for i, weight := range b.Weights {
		for range weight {
			if copies.AppendFrom(b, i, 1); copies.Full() {
				if !yield(copies) {
					return false
				}
				copies = changelog.NewBatch(b.Types())
			}
		}
	}
	return copies.Len() == 0 || yield(copies)
}

func (r *queryRows) close() {
	r.cancel()
	r.stop()
}

func (r *queryRows) pull(ctx context.Context) {
	defer context.AfterFunc(ctx, r.cancel)()
	b, more := r.next()
	if r.ended = !more; r.ended {
		if r.err != nil && ctx.Err() != nil {
			r.err = ctx.Err()
		}
		return
	}
	r.kept = append(r.kept, keptRows{b, r.read + 1})
	r.read += int64(b.Len())
	r.bytes += b.Size()
}

// readTo runs the query until it has given a row, or has ended.
func (r *queryRows) readTo(ctx context.Context, row int64) error {
	for r.read < row && !r.ended {
		for !r.scroll && len(r.kept) > 0 && r.kept[0].first+int64(r.kept[0].Len()) <= r.position {
			r.bytes -= r.kept[0].Size()
			r.kept[0], r.kept = keptRows{}, r.kept[1:]
		}
		if r.bytes > maxCursorBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a cursor can keep at most %d MB of rows", maxCursorBytes>>20).
				WithHint("Declare it inside a transaction, without SCROLL or WITH HOLD.")
		}
		r.pull(ctx)
	}
	if r.read < row {
		return r.err
	}
	return nil
}

// fetch moves as FETCH does, and sends the rows. A negative count goes backward.
func (r *queryRows) fetch(ctx context.Context, direction ast.Direction, count int64, results pgwire.Results) (int64, error) {
	if direction == ast.Forward && count != 0 {
		return r.move(ctx, count, results)
	}
	target := count
	switch {
	case direction != ast.Absolute:
		target = r.position + min(count, math.MaxInt64-r.position)
	case count < 0 && r.scroll:
		if err := r.readTo(ctx, math.MaxInt64); err != nil {
			return 0, err
		}
		target = r.read + 1 + count
	}
	if !r.scroll && (target < r.position || target == r.position && target > 0) {
		return 0, errScroll
	}
	if target <= 0 {
		r.position = 0
		return 0, nil
	}
	if r.position = min(r.position, target-1); r.position < target-1 {
		if _, err := r.move(ctx, target-1-r.position, unwanted{}); err != nil {
			return 0, err
		}
	}
	return r.move(ctx, 1, results)
}

var errScroll = errForwardOnly.WithHint("Declare it with SCROLL option to enable backward scan.")

// move sends the rows that follow the position or, for a negative count, those that precede it.
func (r *queryRows) move(ctx context.Context, count int64, results pgwire.Results) (sent int64, _ error) {
	step := int64(1)
	if count < 0 {
		if step, count = -1, -count; !r.scroll {
			return 0, errScroll
		}
	}
	for sent < count {
		row := r.position + step
		if err := r.readTo(ctx, row); err != nil {
			return sent, err
		}
		if row < 1 || row > r.read {
			r.position = min(max(row, 0), r.read+1)
			break
		}
		b := r.kept[sort.Search(len(r.kept), func(i int) bool { return r.kept[i].first > row })-1]
		at := row - b.first
		n := min(count-sent, at+1)
		if step > 0 {
			n = min(count-sent, int64(b.Len())-at)
		}
		r.position += n * step
		sent += n
		if err := results.Write(rowRange(b.Batch, int(at), int(n), int(step))); err != nil {
			return sent, err
		}
	}
	return sent, nil
}
