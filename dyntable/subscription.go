package dyntable

import (
	"context"
	"io"

	"streamsql/changelog"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
)

// maxQueued is how much output waits for a subscriber before its query does.
const maxQueued = 16 << 20

// Subscription follows the changes of a continuous plan, for one goroutine at a time. It holds
// back no write: if it falls too far behind, it fails.
type Subscription struct {
	job *job
	ctx context.Context
	// snapshot says that the result at the start is wanted.
	snapshot bool
	memory   query.Budget

	// These are under e.mu.
	queue  []queued
	queued int
	taken  signal
}

type queued struct {
	batch *changelog.Batch
	ops   []changelog.Op
}

// Subscribe starts at the present instant. With snapshot, the first changes are the present result.
func (e *Engine) Subscribe(ctx context.Context, q query.Query, snapshot bool) (*Subscription, error) {
	e.defining.Lock()
	defer e.defining.Unlock()
	c := e.Catalog()
	stored, err := newStoredJob(q.Plan, c)
	if err != nil {
		return nil, err
	}
	j, err := e.newJob(&catalog.Job{Name: "the subscription"}, stored, e.relations)
	if err != nil {
		return nil, err
	}
	s := &Subscription{job: j, snapshot: snapshot, memory: query.Budget{Limit: q.MemoryLimit}}
	j.subscription = s
	r, err := j.loadFrom(c, &checkpoint{})
	if err != nil {
		return nil, err
	}
	s.ctx, r.env.Params = r.ctx, q.Env.Params
	if err = r.connect(ctx, c); err == nil {
		e.mu.Lock()
		if err = j.attach(); err == nil {
			e.register(j)
			j.launch(r)
		}
		e.mu.Unlock()
	}
	if err != nil {
		r.abort()
		return nil, err
	}
	return s, nil
}

// Write is how the subscription's query hands it changes.
func (s *Subscription) Write(b *changelog.Batch, ops []changelog.Op) error {
	q := queued{b.Clone(), make([]changelog.Op, b.Len())}
	copy(q.ops, ops)
	q.batch.Marks = nil
	e := s.job.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if !s.snapshot && s.job.cursor == 0 {
		return nil
	}
	for s.queued > maxQueued {
		if err := e.wait(s.ctx, &s.taken); err != nil {
			return err
		}
	}
	s.queue, s.queued = append(s.queue, q), s.queued+q.size()
	s.job.changed.broadcast()
	return nil
}

func (q queued) size() int { return q.batch.Size() + 100*len(q.batch.Cols) }

// Next returns the next changes, with an op for each row, for the caller to keep. With wait it
// blocks until there are some or ctx ends, which the subscription survives. Without, it returns a
// nil batch once it has returned every write acknowledged before the call. The error is io.EOF
// when all inputs have ended.
func (s *Subscription) Next(ctx context.Context, wait bool) (*changelog.Batch, []changelog.Op, error) {
	j, e := s.job, s.job.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	c := cut{e.present(), true}
	if !wait && len(s.queue) == 0 && !j.finished {
		if err := j.demand(c); err != nil {
			return nil, nil, err
		}
	}
	for len(s.queue) == 0 {
		err := j.failure
		switch {
		case err != nil:
		case j.finished:
			err = io.EOF
		case !wait && j.cursor >= c.epoch:
			return nil, nil, nil
		case !wait:
			err = j.obstacle(c.epoch)
		default:
			err = j.failedFeeder()
		}
		if err == nil {
			err = e.wait(ctx, &j.changed)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	q := s.queue[0]
	s.queue[0], s.queue, s.queued = queued{}, s.queue[1:], s.queued-q.size()
	s.taken.broadcast()
	return q.batch, q.ops, nil
}

// failedFeeder returns the error of a job upstream that has stopped and will not go on by itself.
func (j *job) failedFeeder() error {
	for _, in := range j.inputs {
		switch owner := in.owner; {
		case owner == nil:
		case owner.failure != nil && !passing(owner.failure):
			return owner.failure
		default:
			if err := owner.failedFeeder(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close ends the subscription.
func (s *Subscription) Close() {
	j, e := s.job, s.job.engine
	e.mu.Lock()
	j.stopping = discard
	j.cancel()
	e.mu.Unlock()
	<-j.done
	e.mu.Lock()
	defer e.mu.Unlock()
	e.unregister(j)
	s.queue = nil
}
