package kafka

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// source is an open table. In the background it watches the topics, fetches from each
// broker that leads a partition, and commits offsets.
type source struct {
	*client
	decoding
	anchor anchor
	// isNew says that the anchor was made at this opening.
	isNew   bool
	bounded bool
	// ends are those that the partitions had at openedAt.
	ends     offsets
	openedAt time.Time
	maxWait  time.Duration
	wake     func()

	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	// stale asks for the topics to be looked at again.
	stale     signal
	committer *committer

	mu       sync.Mutex
	found    topics
	names    []string
	readers  map[partition]*reader
	fetchers map[int32]signal
	// turn orders the readers by when they last got records.
	turn uint64
}

// signal holds at most one token.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Source opens the table's topics.
func (c Connector) Source(ctx context.Context, t connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	client, err := c.connect(t)
	if err != nil {
		return nil, err
	}
	s := &source{
		client: client, isNew: scan.Anchor == nil, bounded: scan.UpToNow || boundedMode.Get(t.Options) != unbounded,
		maxWait: time.Duration(fetchWait.Get(t.Options)) * time.Millisecond, wake: scan.Wake,
		stale: newSignal(), readers: map[partition]*reader{}, fetchers: map[int32]signal{},
	}
	s.schema, s.scanned, s.decompressor = client.table, scan.Columns, kgo.DefaultDecompressor()
	if err := persist(ctx, func() error { return s.survey(ctx, scan) }); err != nil {
		client.Close()
		return nil, err
	}
	if s.wake == nil {
		s.wake = func() {}
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.adopt(s.found, true)
	s.background.Go(s.watch)
	if group := groupID.Get(t.Options); group != "" && commitsOffsets.Get(t.Options) {
		s.committer = &committer{client: client, group: group, due: newSignal()}
		s.background.Go(func() { s.committer.run(s.ctx) })
	}
	return s, nil
}

// survey learns the partitions, their ends, and what to read of them.
func (s *source) survey(ctx context.Context, scan connectors.Scan) (err error) {
	if s.found, err = s.topics(ctx, false); err != nil {
		return err
	}
	if err := s.table.missing(s.found); err != nil {
		return err
	}
	s.openedAt = time.Now()
	if s.ends, err = s.offsetsAt(ctx, s.found.partitions(), logEnd); err != nil {
		return err
	}
	if s.isNew {
		s.anchor, err = s.newAnchor(ctx, s.found, s.ends, scan.UpToNow)
	} else {
		err = s.readAnchor(scan.Anchor, &s.anchor)
	}
	return err
}

// watch looks at the topics now and then, and whenever a fetch finds that they have changed.
func (s *source) watch() {
	var ticks <-chan time.Time
	if interval := discovery.Get(s.table.Options); interval > 0 && !s.bounded {
		ticks = time.Tick(interval)
	}
	for pause(s.ctx, retryPause) == nil {
		select {
		case <-ticks:
		case <-s.stale:
		case <-s.ctx.Done():
			return
		}
		// If this fails, so do the fetches, which report it.
		if found, err := s.topics(s.ctx, false); err == nil {
			s.adopt(found, ticks != nil)
		}
	}
}

// adopt takes on what is now known of the topics. With discover, new partitions are to be read too.
func (s *source) adopt(found topics, discover bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = found
	for _, p := range found.partitions() {
		if _, anchored := s.anchor[p.name()]; discover && (anchored || !s.bounded) {
			if _, listed := s.readers[p]; !listed {
				s.readers[p], s.names = nil, append(s.names, p.name())
			}
		}
		if leader := found[p.topic].leaders[p.number]; leader >= 0 && s.fetchers[leader] == nil {
			work := newSignal()
			s.fetchers[leader] = work
			s.background.Go(func() { s.fetchFrom(leader, work) })
		}
	}
	for _, r := range s.readers {
		if r != nil {
			r.changed.send()
		}
	}
	for _, work := range s.fetchers {
		work.send()
	}
	s.wake()
}

func (s *source) Partitions(context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.names[:len(s.names):len(s.names)], nil
}

// Poll matters only for noticing a broker that has fallen silent. Records wake the job.
func (s *source) Poll() time.Duration { return time.Second }

func (s *source) Anchor() []byte {
	data, _ := json.Marshal(s.anchor) // It holds only bytes and numbers.
	return data
}

// Forgot compares where the partitions start now with where they did. It cannot see what compaction has removed.
func (s *source) Forgot(_ context.Context, stored []byte, partitions []string) (bool, error) {
	var was anchor
	if err := s.readAnchor(stored, &was); err != nil {
		return false, err
	}
	return slices.ContainsFunc(partitions, func(name string) bool {
		then, anchored := was[name]
		now, exists := s.anchor[name]
		return !exists || now.Start > then.Start || anchored && !bytes.Equal(now.ID, then.ID)
	}), nil
}

func (s *source) readAnchor(stored []byte, into *anchor) error {
	if json.Unmarshal(stored, into) != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "the stored start of table %q is damaged", s.table.Name)
	}
	return nil
}

// resume returns where a partition is read from, given its position if it has one.
func (s *source) resume(name string, stored []byte) (at position, ok bool) {
	if stored != nil {
		return decodePosition(stored)
	}
	span := s.anchor[name]
	copy(at.id[:], span.ID)
	at.offset = span.Start
	return at, true
}

func (s *source) Behind(name string, stored []byte) bool {
	p, _ := parsePartition(name)
	at, _ := s.resume(name, stored)
	return at.offset < s.ends[p]
}

func (s *source) Open(_ context.Context, name string, stored []byte) (connectors.Reader, error) {
	p, named := parsePartition(name)
	at, ok := s.resume(name, stored)
	if !named || !ok {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the stored position in partition %q is damaged", name)
	}
	span, anchored := s.anchor[name]
	r := &reader{source: s, partition: p, at: at, stop: span.Stop, changed: newSignal()}
	r.loose = stored == nil && (!anchored || s.isNew && s.table.startupMode() == earliestOffset)
	if !s.table.selects(p.topic) {
		r.stop = 0 // The table has been altered to name other topics.
	} else if !s.bounded {
		r.stop = -1
	}
	if end, listed := s.ends[p]; listed {
		r.end, r.confirmed = end, s.openedAt
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.found[p.topic]; t != nil && at.id == (topicID{}) {
		r.at.id = t.id
	}
	s.readers[p] = r
	r.askForMore()
	return r, nil
}

func (s *source) Durable(positions map[string][]byte) {
	if s.committer == nil {
		return
	}
	reached := offsets{}
	note := func(name string, offset int64) {
		if p, _ := parsePartition(name); offset >= 0 && s.table.selects(p.topic) {
			reached[p] = offset
		}
	}
	for name, span := range s.anchor {
		note(name, span.Start)
	}
	for name, stored := range positions {
		if at, ok := decodePosition(stored); ok {
			note(name, at.offset)
		} else {
			note(name, s.anchor[name].Stop)
		}
	}
	s.committer.offer(reached)
}

func (s *source) Close() error {
	s.cancel()
	s.background.Wait()
	s.client.Close()
	return nil
}
