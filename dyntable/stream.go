package dyntable

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"streamsql/connectors"
	"streamsql/dyntable/state"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/redact"
)

// The parts of a stream that are stored.
const (
	recordPart   = 'd'
	progressPart = 'p'
)

// awaitedRetries is how often a stream may fail to connect before a statement stops waiting for it.
const awaitedRetries = 5

// stream keeps some stored tables equal to those of one database. Each table has a job
// in the catalog, which shows the stream's state. With no table left, it frees what the database holds for it.
type stream struct {
	engine *Engine
	// streamRecord, signature and the ends of its goroutine belong to whoever holds e.defining.
	streamRecord
	signature string
	cancel    context.CancelFunc
	done      chan struct{}

	// The rest is under e.mu, and changed is broadcast when it changes.
	changed signal
	members []member
	// stale has the tables that wait to be copied.
	stale        map[catalog.ID]bool
	paused, held bool
	failure      error
	retries      int
	released     bool
	// storedAt is the time of the last commit. If more was waiting then, behind is how far it came by the database's clock.
	storedAt, behind time.Time
}

// streamRecord is what is needed to free a stream, even after a crash that follows the drop of its tables.
type streamRecord struct {
	Name, ID string
	Table    *catalog.Relation
}

// member is a table of a stream.
type member struct {
	connectors.Table
	copyOf
	replicator connectors.Replicator
	scrubber   redact.Scrubber
	// broken is why its options no longer hold, as after a change of a secret.
	broken     error
	definition *catalog.Relation
	rows       *relation
	job        catalog.ID
	// positions are those of Columns in the stored table.
	positions       []int
	rowsIn, rowsOut *atomic.Int64
}

func (r streamRecord) key(part byte) storage.Key { return append(r.prefix(), part) }
func (r streamRecord) prefix() storage.Key       { return slices.Concat(storage.StreamsKey, []byte(r.ID)) }

// stop ends the stream's goroutine. The caller holds e.defining.
func (s *stream) stop() {
	if s.cancel != nil {
		s.cancel()
		<-s.done
	}
}

// start runs work, and again after each error that may pass. The caller holds e.defining.
func (s *stream) start(work func(context.Context) error) {
	e, done, name := s.engine, make(chan struct{}), s.Table.Name
	ctx, cancel := context.WithCancel(e.ctx)
	s.cancel, s.done = cancel, done
	e.background.Go(func() {
		defer close(done)
		for {
			err := guard.Run(func() error { return work(ctx) })
			if ctx.Err() != nil {
				return
			}
			e.mu.Lock()
			s.failure, s.retries, s.released = err, s.retries+1, err == nil
			retries := s.retries
			s.changed.broadcast()
			e.mu.Unlock()
			if err == nil {
				return
			}
			if e.config.Log.Error("replication stopped", "table", name, "stream", s.ID, "error", err); !passing(err) {
				return
			}
			select {
			case <-time.After(backoff(retries)):
			case <-ctx.Done():
				return
			}
		}
	})
}

// plan reads the stream's progress, and decides which tables must be copied.
func (s *stream) plan(members []member) (p progress, err error) {
	var stored progress
	if _, err := storage.GetJSON(s.engine.db, s.key(progressPart), &stored); err != nil {
		return p, err
	}
	p.Copies = map[catalog.ID]copyOf{}
	for _, m := range members {
		switch was, copied := stored.Copies[m.rows.id]; {
		case copied && was.Resnapshots != m.Resnapshots:
			return progress{Copies: map[catalog.ID]copyOf{}}, nil
		case was == m.copyOf:
			p.Position, p.Copies[m.rows.id] = stored.Position, was
		}
	}
	return p, nil
}

// replicate is one run of the stream.
func (s *stream) replicate(ctx context.Context, members []member) (err error) {
	r := &replica{ctx: ctx, stream: s}
	if r.progress, err = s.plan(members); err != nil {
		return err
	}
	spec := connectors.Replication{ID: s.ID, Position: r.Position}
	s.engine.mu.Lock()
	for _, m := range members {
		_, copied := r.Copies[m.rows.id]
		s.stale[m.rows.id] = !copied
		r.tables = append(r.tables, &replicaTable{member: m, pending: state.NewScratchMap(), kept: state.NewScratchMap(), stale: !copied, hidden: m.rows.unfilled != nil})
		spec.Tables, spec.Stale = append(spec.Tables, m.Table), append(spec.Stale, !copied)
	}
	s.engine.mu.Unlock()
	err = members[0].replicator.Replicate(ctx, spec, r)
	for _, m := range members {
		err = m.scrubber.Error(err)
	}
	return err
}

// noteStored shows that the stream is well, and lets readers at the tables that it has just copied.
func (s *stream) noteStored(tables []*replicaTable, end connectors.TransactionEnd) {
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	s.failure, s.retries, s.storedAt, s.behind = nil, 0, time.Now(), time.Time{}
	if end.More {
		s.behind = end.At
	}
	for _, t := range tables {
		if t.copying {
			t.stale, t.copying, t.hidden, t.rows.unfilled = false, false, false, nil
			delete(s.stale, t.rows.id)
			e.stir()
		}
	}
	s.changed.broadcast()
}

// release frees what the database holds for the stream, and forgets it.
func (s *stream) release(ctx context.Context, last member) error {
	err := last.broken
	if err == nil {
		err = last.scrubber.Error(last.replicator.Release(ctx, last.Table, s.ID))
	}
	if err != nil && (passing(err) || ctx.Err() != nil) {
		return err
	} else if err != nil {
		s.engine.config.Log.Error("what the database holds for a dropped table must be freed by hand", "table", last.definition.Name, "stream", s.ID, "error", err)
	}
	return s.engine.db.Discard(s.prefix(), s.prefix().End())
}

// status returns that of a table's job. The caller holds e.mu.
func (s *stream) status(m member) JobStatus {
	status := JobStatus{ID: m.job, State: Running, Err: s.failure, RowsIn: m.rowsIn.Load(), RowsOut: m.rowsOut.Load()}
	if !s.storedAt.IsZero() {
		status.Checkpoints = []CheckpointStatus{{At: s.storedAt}}
	}
	switch {
	case s.paused || s.held:
		status.State = Paused
	case s.failure != nil && passing(s.failure):
		status.State = Retrying
	case s.failure != nil:
		status.State = Failed
	case s.stale[m.rows.id]:
		status.State = Backfilling
	}
	if !s.behind.IsZero() && (status.State != Running || time.Since(s.storedAt) < 2*idleCommit) {
		status.SourceLag = max(time.Since(s.behind), 0)
	} else if status.State != Running && !s.storedAt.IsZero() {
		status.SourceLag = time.Since(s.storedAt)
	}
	return status
}

// awaitCopy waits until a table has been copied.
func (s *stream) awaitCopy(ctx context.Context, table catalog.ID) error {
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for s.stale[table] && !s.paused && !s.held {
		if s.failure != nil && (!passing(s.failure) || s.retries >= awaitedRetries) {
			return s.failure
		}
		if err := e.wait(ctx, &s.changed); err != nil {
			return err
		}
	}
	return nil
}
