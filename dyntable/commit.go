package dyntable

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"streamsql/changelog"
	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

// commitQueue groups commits. Whoever gets the turn commits all that wait, with one sync.
type commitQueue struct {
	turn    chan struct{}
	mu      sync.Mutex
	waiting []*commit
}

type commit struct {
	tx   *Tx
	done chan struct{}
	err  error
}

// commit makes a transaction's writes durable and visible. It cannot be called off.
func (e *Engine) commit(tx *Tx) error {
	q, own := &e.commits, &commit{tx: tx, done: make(chan struct{})}
	q.mu.Lock()
	q.waiting = append(q.waiting, own)
	q.mu.Unlock()
	select {
	case <-own.done:
		return own.err
	case <-e.ctx.Done():
		if q.withdraw(own) {
			return errShutdown
		}
		<-own.done
		return own.err
	case q.turn <- struct{}{}:
	}
	q.mu.Lock()
	group := q.waiting
	q.waiting = nil
	q.mu.Unlock()
	err := guard.Run(func() error { return e.commitGroup(group, nil) })
	for _, c := range group {
		if c.err == nil {
			c.err = err
		}
		close(c.done)
	}
	<-q.turn
	return own.err
}

// withdraw takes a commit out of the queue, unless it is under way.
func (q *commitQueue) withdraw(c *commit) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := len(q.waiting)
	q.waiting = slices.DeleteFunc(q.waiting, func(other *commit) bool { return other == c })
	return len(q.waiting) < waiting
}

// excludeCommits runs f while no commit is under way.
func (e *Engine) excludeCommits(ctx context.Context, f func() error) error {
	select {
	case e.commits.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-e.commits.turn }()
	return guard.Run(f)
}

// tableChange is what a group of commits does to one table.
type tableChange struct {
	*relation
	entry *epochlog.Entry
	held  []uint64
}

// commitGroup commits some transactions, and a definition unless that is nil, in one write.
func (e *Engine) commitGroup(group []*commit, d *definition) error {
	if len(group) == 0 && d == nil {
		return nil
	}
	w := e.db.NewWrite()
	defer w.Abort()
	e.mu.Lock()
	at := moment{e.visible + epochGap, e.clock()}
	e.syncing = at
	for _, c := range group {
		for _, written := range c.tx.writes {
			c.err = cmp.Or(c.err, written.obstacle())
		}
	}
	e.mu.Unlock()

	for _, c := range group {
		if c.err == nil && c.tx.Rules != nil {
			c.err = c.tx.Rules.Hold(e.Catalog())
		}
	}
	definitions := e.Catalog().Relations
	if d != nil {
		definitions = d.after.Relations
	}
	changes, err := gather(group, at, w, definitions)
	for _, c := range changes {
		if err == nil {
			err = c.entry.Write(w.Part(), c.id)
		}
	}
	if err == nil && d != nil {
		err = d.stage(w, at)
	}
	if err == nil {
		err = w.Commit()
	}

	e.mu.Lock()
	if e.syncing = (moment{}); err != nil {
		e.mu.Unlock()
		return err
	}
	e.visible = at.epoch
	for i, c := range changes {
		c.applying, c.log.Written, changes[i].held = at.epoch, at.epoch, c.heldEpochs()
		c.publish(c.entry)
	}
	if d != nil {
		d.publish()
	}
	e.mu.Unlock()
	for _, c := range changes {
		e.finishChange(c.relation, func() { e.apply(c.relation, c.entry, c.held) })
	}
	return nil
}

// finishChange applies a change that is already visible, and lets the readers that wait for it go on.
func (e *Engine) finishChange(r *relation, apply func()) {
	err := guard.Run(func() error {
		apply()
		return nil
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.applying = 0; err != nil {
		e.spoil(r, err)
	}
	r.applied.broadcast()
}

// gather merges the writes of a group by table. It leaves out a transaction that has failed, or whose tables have changed their rules.
func gather(group []*commit, at moment, w *storage.Write, definitions map[catalog.ID]*catalog.Relation) (changes []tableChange, err error) {
	for _, c := range group {
		if c.err == nil && slices.ContainsFunc(c.tx.writes, (*tableWrites).outdated) {
			c.err = errRulesChanged
		}
		if c.err != nil {
			continue
		}
		for _, written := range c.tx.writes {
			// What was written to a table that has been dropped is dropped with it.
			definition := definitions[written.id]
			if definition == nil || len(written.changes) == 0 {
				continue
			}
			i := slices.IndexFunc(changes, func(c tableChange) bool { return c.relation == written.relation })
			if i < 0 {
				i, changes = len(changes), append(changes, tableChange{relation: written.relation, entry: &epochlog.Entry{Epoch: at.epoch, Time: at.time}})
			}
			for _, change := range written.changes {
				if definition.AppendOnly {
					setIngestionTime(definition, change.Batch, at.time)
				}
				changes[i].entry.Batches = append(changes[i].entry.Batches, change.Batch)
			}
		}
		for _, mark := range c.tx.marks {
			if err := w.Part().Set(mark.key, mark.value); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// setIngestionTime gives the rows that b adds their time of arrival.
func setIngestionTime(definition *catalog.Relation, b *changelog.Batch, time int64) {
	for c, v := range b.Cols {
		if definition.Columns[c].Metadata != catalog.IngestionTime {
			continue
		}
		for i, weight := range b.Weights {
			if weight > 0 {
				v.Words[i] = time
				v.Nulls.Clear(i)
			}
		}
	}
}
