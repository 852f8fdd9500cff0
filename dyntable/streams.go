package dyntable

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"streamsql/connectors"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// checkFilled keeps readers from a replicated table until it has been copied once.
func (e *Engine) checkFilled(r *relation, definition *catalog.Relation) error {
	var filled bool
	_, err := storage.GetJSON(e.db, storage.Of(r.id, storage.Mark), &filled)
	if !filled {
		r.unfilled = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q has not been copied from its database yet", definition.Name).
			WithHint("SHOW JOBS says how that goes.")
	}
	return err
}

// loadStreams finds the streams that were stored.
func (e *Engine) loadStreams() error {
	for end := storage.StreamsKey.End(); ; {
		key, err := e.db.Last(storage.StreamsKey, end)
		if key == nil {
			return err
		}
		if end = key; key[len(key)-1] != recordPart {
			continue
		}
		s := &stream{engine: e, held: e.config.Paused}
		if _, err := storage.GetJSON(e.db, key, &s.streamRecord); err != nil {
			return err
		}
		e.streams[s.Name] = s
	}
}

// member returns a replicated table with the name of its stream. A broken table has a stream of its own.
func (e *Engine) member(r *catalog.Relation) (m member, stream string) {
	t, err := e.outside.Open(r, time.UTC)
	replicator, ok := t.Connector.(connectors.Replicator)
	m = member{Table: t.Spec, scrubber: t.Scrubber, replicator: replicator, definition: r, rowsIn: new(atomic.Int64), rowsOut: new(atomic.Int64)}
	if err != nil || !ok {
		m.broken = cmp.Or[error](err, sqlerr.New(sqlerr.InternalError, "the connector of %q does not replicate", r.Name))
		return m, fmt.Sprint(r.ID)
	}
	stream, shape := replicator.Stream(t.Spec)
	m.positions = t.Positions()
	for _, position := range m.positions {
		shape += fmt.Sprintf(" %d %q %s", position, r.Columns[position].Label(), r.Columns[position].Type)
	}
	m.copyOf = copyOf{Shape: fmt.Sprintf("%.8x", sha256.Sum256([]byte(shape))), Resnapshots: r.Resnapshots}
	return m, outside.ConnectorName(r) + " " + stream
}

// matchStreams starts, stops and restarts streams to match the catalog. The caller holds e.defining.
func (e *Engine) matchStreams() {
	c, wanted, broken := e.Catalog(), map[string][]member{}, false
	for _, job := range c.Jobs {
		if r := c.Relations[job.Table]; job.Replicates && r != nil {
			m, name := e.member(r)
			broken = broken || m.broken != nil
			m.job, m.rows = job.ID, e.relations[r.ID]
			wanted[name] = append(wanted[name], m)
		}
	}
	for name, s := range maps.Clone(e.streams) {
		switch {
		case wanted[name] != nil:
		case broken: // It may be that table's, and be wanted again.
			s.stop()
			e.mu.Lock()
			s.signature, s.members = "", nil
			e.mu.Unlock()
		default:
			s.drop()
		}
	}
	for name, members := range wanted {
		slices.SortFunc(members, func(a, b member) int { return int(a.job) - int(b.job) })
		if e.streams[name] == nil {
			e.mu.Lock()
			e.streams[name] = &stream{engine: e, streamRecord: streamRecord{Name: name, ID: strings.ToLower(rand.Text()[:12])}}
			e.mu.Unlock()
		}
		e.streams[name].assign(members, slices.ContainsFunc(members, func(m member) bool { return c.Jobs[m.job].Paused }))
	}
}

// assign gives the stream its tables, and restarts it if anything about them has changed.
func (s *stream) assign(members []member, paused bool) {
	signature := fmt.Sprint(paused)
	for _, m := range members {
		signature += fmt.Sprintf(" %d %v %q %t %v", m.job, m.copyOf, m.Options, m.definition.Watermark != nil, m.broken)
	}
	if signature == s.signature {
		return
	}
	s.stop()
	e := s.engine
	s.signature, s.Table = signature, members[0].definition
	w := e.db.NewWrite()
	defer w.Abort()
	planned, err := s.plan(members)
	if err = cmp.Or(members[0].broken, err); err == nil {
		err = storage.PutJSON(w, s.key(recordPart), s.streamRecord)
	}
	if err == nil {
		err = w.Commit()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	stale := map[catalog.ID]bool{}
	for i, m := range members {
		if at := slices.IndexFunc(s.members, func(old member) bool { return old.job == m.job }); at >= 0 {
			members[i].rowsIn, members[i].rowsOut = s.members[at].rowsIn, s.members[at].rowsOut
		}
		_, copied := planned.Copies[m.rows.id]
		stale[m.rows.id] = !copied
	}
	s.members, s.stale, s.paused, s.failure, s.retries, s.released = members, stale, paused, err, 0, false
	s.changed.broadcast()
	if err == nil && !paused && !s.held {
		s.start(func(ctx context.Context) error { return s.replicate(ctx, members) })
	}
}

// drop ends a stream that has no table left. It waits a little for the database, and then goes on trying.
func (s *stream) drop() {
	const dropped = "dropped"
	e := s.engine
	fresh := s.signature != dropped
	if fresh {
		s.stop()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if fresh {
		members, record := s.members, s.Table
		s.signature, s.members, s.stale, s.failure, s.retries, s.held = dropped, nil, nil, nil, 0, false
		s.changed.broadcast()
		s.start(func(ctx context.Context) error {
			if len(members) > 0 {
				return s.release(ctx, members[0])
			}
			m, name := e.member(record)
			if name != s.Name && m.broken == nil {
				m.broken = sqlerr.New(sqlerr.UndefinedObject, "its secrets have changed")
			}
			return s.release(ctx, m)
		})
		patience, cancel := context.WithTimeout(e.ctx, connectors.CheckTimeout)
		defer cancel()
		for members != nil && s.retries == 0 && e.wait(patience, &s.changed) == nil {
			continue
		}
	}
	if s.released {
		delete(e.streams, s.Name)
	}
}

// streamOf returns the stream and the table of a job, or nil if it does not replicate. The caller holds e.mu.
func (e *Engine) streamOf(job catalog.ID) (*stream, member) {
	for _, s := range e.streams {
		if i := slices.IndexFunc(s.members, func(m member) bool { return m.job == job }); i >= 0 {
			return s, s.members[i]
		}
	}
	return nil, member{}
}

// resumeStream restarts the stream of a job if it has failed or is held. The caller holds e.defining.
func (e *Engine) resumeStream(job catalog.ID) {
	e.mu.Lock()
	s, _ := e.streamOf(job)
	stopped := s != nil && (s.held || s.failure != nil)
	if stopped {
		s.held, s.signature = false, ""
	}
	e.mu.Unlock()
	if stopped {
		e.matchStreams()
	}
}
