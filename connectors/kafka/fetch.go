package kafka

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

const (
	// fetchBudget is shared among a source's partitions. Each may hold its share while it fetches another.
	fetchBudget = 32 << 20
	// leastFetch is the smallest share.
	leastFetch = 32 << 10
	// chunkBytes ends a chunk that has few records.
	chunkBytes = 1 << 20
)

// fetch is one request to a broker.
type fetch struct {
	*kmsg.FetchRequest
	broker int32
	// from has where each reader stood.
	from map[*reader]position
}

// fetchFrom fetches for the partitions that a broker leads, until the source is closed.
func (s *source) fetchFrom(broker int32, work signal) {
	share := int(fetchBytes.Get(s.table.Options))
	for rest := time.Duration(0); s.ctx.Err() == nil; {
		f := s.planFetch(broker, share)
		var timeout <-chan time.Time
		if len(f.from) > 0 {
			sent := time.Now()
			response, err := f.RequestWith(s.ctx, s.Broker(int(broker)))
			switch moved, failed := s.deliver(f, response, err); {
			case failed:
				s.stale.send()
				if !moved {
					_ = pause(s.ctx, retryPause) // The loop's condition sees its error.
				}
				continue
			case moved || time.Since(sent) >= s.maxWait/2:
				rest = 0
				continue
			}
			rest = min(max(2*rest, time.Millisecond), s.maxWait)
			timeout = time.After(rest)
		}
		select {
		case <-work:
		case <-timeout:
		case <-s.ctx.Done():
		}
	}
}

// planFetch asks for the broker's partitions that have room. The broker may hold the request
// if it covers them all, since no other can be sent meanwhile.
func (s *source) planFetch(broker int32, share int) fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	share = min(share, max(fetchBudget/max(len(s.readers), 1), leastFetch))
	f := fetch{kmsg.NewPtrFetchRequest(), broker, map[*reader]position{}}
	f.MinBytes, f.MaxBytes, f.IsolationLevel, f.SessionEpoch = 1, fetchBudget/2, s.table.isolationLevel(), -1
	var wanted []*reader
	mayHold := !s.bounded
	for _, r := range s.readers {
		if r == nil {
			mayHold = false
			continue
		}
		if leader, _ := r.leader(); leader != broker || r.closed || r.fetching || r.ended() {
			continue
		}
		if r.lost() || r.queued >= share {
			mayHold = false
			continue
		}
		wanted, mayHold = append(wanted, r), mayHold && r.drained() && !r.confirmed.IsZero() && r.trouble == nil
	}
	// Records in remote storage come only while a request is held.
	if mayHold || slices.ContainsFunc(wanted, func(r *reader) bool { return r.remote }) {
		f.MaxWaitMillis = int32(s.maxWait.Milliseconds())
	}
	// Only the first partition with records is sure to get any, so each has its turn to be that.
	slices.SortFunc(wanted, func(a, b *reader) int { return cmp.Compare(a.turn, b.turn) })
	places := map[string]int{}
	for _, r := range wanted {
		place, listed := places[r.partition.topic]
		if !listed {
			place, places[r.partition.topic] = len(f.Topics), len(f.Topics)
			f.Topics = append(f.Topics, kmsg.FetchRequestTopic{Topic: r.partition.topic, TopicID: s.found[r.partition.topic].id})
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = r.partition.number, r.at.offset, int32(share)
		f.Topics[place].Partitions = append(f.Topics[place].Partitions, p)
		f.from[r], r.fetching = r.at, true
	}
	return f
}

// deliver hands out what came of a fetch, and reports whether any reader moved on, and whether any failed.
func (s *source) deliver(f fetch, response *kmsg.FetchResponse, err error) (moved, failed bool) {
	// Empty says that the whole response is, so that no limit on its size held records back.
	answers, empty := map[partition]*kmsg.FetchResponseTopicPartition{}, true
	if err == nil {
		err, empty = kerr.ErrorForCode(response.ErrorCode), response.ThrottleMillis == 0
		names := map[topicID]string{}
		for _, t := range f.Topics {
			names[t.TopicID] = t.Topic
		}
		for _, t := range response.Topics {
			for i, p := range t.Partitions {
				answers[partition{cmp.Or(t.Topic, names[t.TopicID]), p.Partition}] = &t.Partitions[i]
				empty = empty && len(p.RecordBatches) == 0
			}
		}
	}
	var unserved []partition
	for r, from := range f.from {
		answer, cause := answers[r.partition], err
		var chunks []*chunk
		if answer != nil && cause == nil {
			if cause = kerr.ErrorForCode(answer.ErrorCode); cause == nil {
				chunks, cause = r.cut(answer, from, f.IsolationLevel == 1)
			}
		}
		s.mu.Lock()
		if r.fetching = false; r.at == from && !r.closed {
			r.receive(chunks, cause)
			if answer != nil && cause == nil {
				if r.confirm(answer, f.IsolationLevel == 1); empty && r.at.offset < r.end {
					unserved = append(unserved, r.partition)
				}
			}
		}
		if leader, _ := r.leader(); leader != f.broker {
			r.askForMore()
		}
		s.mu.Unlock()
		r.changed.send()
		moved, failed = moved || len(chunks) > 0, failed || cause != nil
	}
	if len(unserved) > 0 {
		s.explain(f, unserved)
	}
	if moved || failed {
		s.wake()
	}
	return moved, failed
}

// explain finds out why a fetch brought nothing of some partitions whose ends lie ahead. Either the rest has been compacted
// away, or it is in remote storage, which did not answer in time. A broker that refuses the question has no such storage.
func (s *source) explain(f fetch, unserved []partition) {
	local, err := s.offsetsAt(s.ctx, unserved, localStart)
	if mayPass(err) || s.ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range unserved {
		if r := s.readers[p]; r.at == f.from[r] {
			if r.remote = r.at.offset < local[p]; !r.remote {
				r.vain++
				r.changed.send()
			}
		}
	}
}

func (r *reader) receive(chunks []*chunk, cause error) {
	if r.outOfRange = errors.Is(cause, kerr.OffsetOutOfRange); r.outOfRange {
		cause = nil
	}
	r.trouble = r.failure(cause)
	for _, c := range chunks {
		r.source.turn++
		r.queue, r.queued = append(r.queue, c), r.queued+c.size
		r.at, r.loose, r.vain, r.turn = c.next, false, 0, r.source.turn
	}
}

// confirm notes the end of the log.
func (r *reader) confirm(answer *kmsg.FetchResponseTopicPartition, committed bool) {
	end := answer.HighWatermark
	if committed && answer.LastStableOffset >= 0 {
		end = answer.LastStableOffset
	}
	if end != r.end {
		r.vain = 0
	}
	r.end, r.confirmed, r.remote = end, time.Now(), r.remote && r.at.offset < end
}

// cut makes chunks of the whole batches in an answer, less markers and what was aborted.
func (r *reader) cut(answer *kmsg.FetchResponseTopicPartition, at position, committed bool) (chunks []*chunk, err error) {
	aborted := answer.AbortedTransactions
	slices.SortFunc(aborted, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborting, stop := map[int64]bool{}, r.stop
	if stop < 0 {
		stop = math.MaxInt64
	}
	var c *chunk
	for data := answer.RecordBatches; at.offset < stop; {
		var b batch
		if b, data, err = cutBatch(data); b != nil && b.checksum() != uint32(b.int32At(atChecksum)) {
			err = errDamaged
		}
		if err != nil {
			return chunks, sqlerr.New(sqlerr.DataCorrupted, "%s, offset %d: %w", r.partition, at.offset, err)
		}
		if b == nil {
			break
		}
		for ; committed && len(aborted) > 0 && aborted[0].FirstOffset < b.next(); aborted = aborted[1:] {
			aborting[aborted[0].ProducerID] = true
		}
		producer, isMarker := b.int64At(atProducer), b.attributes()&control != 0
		if isMarker && b.isAbort() {
			delete(aborting, producer)
		}
		if b.next() <= at.offset {
			continue
		}
		if c == nil || c.count >= changelog.BatchRows*3/4 || c.size >= chunkBytes {
			c = &chunk{decoding: &r.source.decoding, partition: r.partition, from: at.offset}
			chunks = append(chunks, c)
		}
		if !isMarker && (b.attributes()&transactional == 0 || !aborting[producer]) {
			c.batches, c.count = append(c.batches, b), c.count+b.count()
		}
		at.offset = min(b.next(), stop)
		c.next, c.size = at, c.size+len(b)
	}
	return chunks, nil
}

// isAbort reports whether a control batch ends a transaction by aborting it.
func (b batch) isAbort() bool {
	var marker entry
	body := b[headerSize:]
	return marker.read(body, 0) >= 0 && marker.key.size >= 4 && bigEndian.Uint16(marker.key.in(body)[2:]) == 0
}
