package kafka

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// reader is an open partition. Its fields from at on are under the source's lock.
//
// It says that it has nothing only while its broker keeps confirming that. Otherwise
// it waits, so that a slow or absent broker never makes a partition look idle.
type reader struct {
	source    *source
	partition partition
	// stop is the first offset that is not read, or -1.
	stop    int64
	changed signal

	// at is where the next fetch begins. While it is loose, it means the start of the log, wherever that is.
	at    position
	loose bool
	// queue has the chunks that were fetched, and queued their size.
	queue  []*chunk
	queued int
	// end is that of the log, as of confirmed.
	end       int64
	confirmed time.Time
	// vain counts the fetches in a row that found nothing, though the end lay ahead.
	vain int
	// remote says that the records that lie ahead have been found to be in remote storage.
	remote bool
	turn   uint64
	// trouble is why the last fetch failed.
	trouble                      error
	fetching, outOfRange, closed bool
}

// vainFetches is how many fetches show that the rest of a log has been compacted away.
const vainFetches = 3

// leader returns the partition's broker, or -1, and whether the partition exists.
func (r *reader) leader() (broker int32, exists bool) {
	t := r.source.found[r.partition.topic]
	if t == nil || int(r.partition.number) >= len(t.leaders) {
		return -1, false
	}
	return t.leaders[r.partition.number], true
}

// lost reports whether the log no longer has the reader's position.
func (r *reader) lost() bool {
	t := r.source.found[r.partition.topic]
	return r.outOfRange || t != nil && t.id != r.at.id && t.id != topicID{} && r.at.id != topicID{}
}

func (r *reader) drained() bool { return r.at.offset >= r.end || r.vain >= vainFetches }

func (r *reader) ended() bool {
	return r.stop >= 0 && (r.at.offset >= r.stop || r.vain >= vainFetches && r.end >= r.stop)
}

func (r *reader) askForMore() {
	leader, _ := r.leader()
	r.source.fetchers[leader].send()
}

func (r *reader) Read(ctx context.Context) (connectors.Chunk, error) {
	var troubled time.Time
	for ctx.Err() == nil {
		c, state, err := r.next()
		switch {
		case c != nil:
			return c, nil
		case state == settled:
			return nil, err
		case state == adrift:
			if err := persist(ctx, func() error { return r.recoverPosition(ctx) }); err != nil {
				return nil, err
			}
		case err == nil:
		case troubled.IsZero():
			troubled = time.Now()
		case time.Since(troubled) > grace:
			return nil, err
		}
		timer := time.NewTimer(4 * retryPause)
		select {
		case <-r.changed:
		case <-timer.C:
		case <-ctx.Done():
		}
		timer.Stop()
	}
	return nil, ctx.Err()
}

type readerState uint8

const (
	settled readerState = iota
	// awaiting a fetch, or the passing of an error.
	awaiting
	// adrift has lost its position.
	adrift
)

func (r *reader) next() (*chunk, readerState, error) {
	s := r.source
	s.mu.Lock()
	defer s.mu.Unlock()
	switch leader, exists := r.leader(); {
	case len(r.queue) > 0:
		c := r.queue[0]
		r.queue[0], r.queue, r.queued = nil, r.queue[1:], r.queued-c.size
		r.askForMore()
		return c, settled, nil
	case r.stop >= 0 && r.at.offset >= r.stop:
		return nil, settled, io.EOF
	case r.lost():
		return nil, adrift, nil
	case r.ended():
		return nil, settled, io.EOF
	case !exists && !s.bounded && (s.table.pattern != nil || s.found[r.partition.topic] != nil):
		return nil, settled, nil // One of many has been deleted. If it comes back, it is seen to be another.
	case leader < 0:
		s.stale.send()
		if exists {
			return nil, awaiting, r.failure(kerr.LeaderNotAvailable)
		}
		return nil, awaiting, r.failure(kerr.UnknownTopicOrPartition)
	case r.trouble != nil && !mayPass(r.trouble):
		return nil, settled, r.trouble
	case r.trouble == nil && r.stop < 0 && r.drained() && time.Since(r.confirmed) < s.maxWait+time.Second:
		return nil, settled, nil
	}
	return nil, awaiting, r.trouble
}

func (r *reader) failure(cause error) error {
	return r.source.failure(fmt.Sprintf("read %s from", r.partition), cause)
}

// recoverPosition goes to the start of a log that lacks the reader's position, if that is allowed.
func (r *reader) recoverPosition(ctx context.Context) error {
	s, p := r.source, r.partition
	found, err := s.topics(ctx, false)
	if err != nil {
		return err
	}
	s.adopt(found, false)
	now := found[p.topic]
	if now == nil {
		return r.failure(kerr.UnknownTopicOrPartition)
	}
	var starts, ends offsets
	if int(p.number) < len(now.leaders) {
		var failed error
		starts, failed = s.offsetsAt(ctx, []partition{p}, logStart)
		ends, err = s.offsetsAt(ctx, []partition{p}, logEnd)
		if err = cmp.Or(failed, err); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.outOfRange = false
	defer r.askForMore()
	var what string
	switch {
	case r.lost():
		what = "the topic was recreated"
	case r.at.offset < starts[p]:
		what = "it was trimmed"
	case r.at.offset > ends[p]:
		what = "it is too short"
	default:
		return nil
	}
	loss := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s cannot be read from offset %d: %s, and now starts at offset %d and ends at offset %d",
		p, r.at.offset, what, starts[p], ends[p])
	switch {
	case r.loose:
	case onDataLoss.Get(s.table.Options) == "fail" || r.stop >= 0 && r.lost():
		return loss.WithHint("Records may be lost. To go on from the start of the partition, set '%s' = 'continue' with ALTER TABLE, and resume the job.", onDataLoss.Key())
	default:
		s.table.Log.Warn("records may be lost", "table", s.table.Name, "error", loss)
	}
	r.at, r.end, r.vain, r.trouble = position{now.id, starts[p]}, ends[p], 0, nil
	return nil
}

func (r *reader) Close() error {
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	r.closed, r.queue = true, nil
	return nil
}
