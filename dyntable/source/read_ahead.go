package source

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/guard"
)

// reading is the part of a partition that does not last.
type reading struct {
	stream *stream
	queue  []*chunk
	// dry says that the last read found nothing, and recheck that the next may well find the same.
	dry, recheck bool
}

// stream is an open partition. Reads take turns, so its fields need no lock.
type stream struct {
	name     string
	position []byte
	reader   connectors.Reader
	err      error
}

// chunk is a read that is under way or done.
type chunk struct {
	// read is closed when the partition is free for the next read, and decoded when all is done.
	read, decoded chan struct{}
	// look is the last one before it was asked for.
	look uint64
	// raw is nil if there was nothing to read, or err is set.
	raw   connectors.Chunk
	batch *changelog.Batch
	bad   []connectors.BadRecord
	err   error
}

// empty reports whether the read found nothing, not even an error.
func (c *chunk) empty() bool { return c.raw == nil && c.err == nil }

// readAhead keeps about budget chunks on their way, for the partitions that come next.
func (in *Input) readAhead(ctx context.Context, budget int) {
	const most = 4
	share, asked := max(budget/min(max(len(in.live), 1), most), 1), 0
	for _, p := range in.live {
		if p.dry {
			continue
		}
		depth := share
		if !in.outside.aligned && asked == 0 {
			depth = budget
		}
		if p.recheck || !in.outside.aligned && asked > 0 {
			depth = 1
		}
		for len(p.queue) < depth && (asked == 0 || in.outside.ahead < 2*budget) {
			in.ask(ctx, p)
		}
		if asked++; asked == most {
			return
		}
	}
}

// ask starts reading and decoding a partition's next chunk.
func (in *Input) ask(ctx context.Context, p *Partition) {
	o := in.outside
	if p.stream == nil {
		p.stream = &stream{name: p.Name, position: p.Position}
	}
	c, s := &chunk{read: make(chan struct{}), decoded: make(chan struct{}), look: o.looks}, p.stream
	if n := len(o.batches); n > 0 {
		c.batch, o.batches = o.batches[n-1], o.batches[:n-1]
	} else {
		c.batch = changelog.NewBatch(o.Types)
	}
	var turn chan struct{}
	if n := len(p.queue); n > 0 {
		turn = p.queue[n-1].read
	}
	p.queue = append(p.queue, c)
	o.ahead++
	o.running.Go(func() {
		defer close(c.decoded)
		if turn != nil {
			<-turn
		}
		if o.flow.GiveWay(); s.err == nil {
			s.err = guard.Run(func() (err error) {
				c.raw, err = s.read(ctx, o.Source)
				return err
			})
		}
		c.err = s.err
		close(c.read)
		if c.err == nil && c.raw != nil {
			o.flow.GiveWay()
			c.err = guard.Run(func() error {
				c.bad = c.raw.Decode(c.batch)
				return nil
			})
		}
	})
}

func (s *stream) read(ctx context.Context, source connectors.Source) (_ connectors.Chunk, err error) {
	if s.reader == nil {
		if s.reader, err = source.Open(ctx, s.name, s.position); err != nil {
			s.reader = nil
			return nil, err
		}
	}
	return s.reader.Read(ctx)
}

// peek waits for a partition's next chunk. If there is none, it marks the partition dry and returns nil.
func (in *Input) peek(ctx context.Context, p *Partition, budget int) (*chunk, error) {
	for {
		in.readAhead(ctx, budget)
		if len(p.queue) == 0 {
			in.ask(ctx, p)
		}
		c := p.queue[0]
		select {
		case <-c.decoded:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if !c.empty() {
			p.recheck = false
			return c, nil
		}
		// Reads that were asked for after this one may have found more, and so may one after a later look.
		if in.release(in.pop(p)); len(p.queue) == 0 && c.look == in.outside.looks {
			p.dry, p.recheck = true, false
			return nil, nil
		}
		p.recheck = true
	}
}

func (in *Input) pop(p *Partition) *chunk {
	c := p.queue[0]
	p.queue = slices.Delete(p.queue, 0, 1)
	in.outside.ahead--
	return c
}

func (in *Input) release(c *chunk) {
	if c.raw != nil {
		c.raw.Release()
	}
	c.batch.Reset()
	in.outside.batches = append(in.outside.batches, c.batch)
}

// stop gives up a partition's reads and its reader.
func (in *Input) stop(p *Partition) error {
	for len(p.queue) > 0 {
		<-p.queue[0].decoded
		in.release(in.pop(p))
	}
	s := p.stream
	if p.stream = nil; s == nil || s.reader == nil {
		return nil
	}
	return s.reader.Close()
}
