package dyntable

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"streamsql/dyntable/claim"
	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// The spaces of an object. A materialized view has both.
const (
	operatorSpace = iota
	rowSpace
)

// relation is something whose rows the engine holds: a stored table, or what a job fills.
type relation struct {
	id     catalog.ID
	stored bool

	// The schedule, under e.mu.
	table   *table.Table
	owner   *job
	readers []*job
	// pins are the epochs of its snapshots, in order.
	pins []uint64
	log  epochlog.Log

	// The rest is for stored tables. These are under e.mu too: applying is the visible epoch
	// whose changes are not in the table yet, if any, and damage is why it must be loaded again.
	applying uint64
	applied  signal
	damage   error
	// unfilled is why a replicated table cannot be read yet.
	unfilled error
	// removedAt is the epoch of the last commit that removed rows.
	removedAt atomic.Uint64
	// claimed is under e.claiming.
	claimed claim.Keys

	// changing guards what follows, and is held while the table is between two epochs.
	changing sync.Mutex
	space    *storage.Space
	cursor   uint64
	// unsaved counts the rows changed since the last checkpoint.
	unsaved int
	memory  atomic.Int64

	// keeping guards what follows, and is held while upkeep writes for the relation.
	keeping sync.Mutex
	saved   checkpoint
	savedAt time.Time
	dropped bool
}

func newRelation(definition *catalog.Relation) *relation {
	return &relation{id: definition.ID, stored: definition.Kind == catalog.StoredTable, claimed: claim.NewKeys(), savedAt: time.Now()}
}

// openTable loads the rows of a relation.
func (e *Engine) openTable(definition *catalog.Relation, record storage.SpaceRecord) (*table.Table, *storage.Space, error) {
	space, err := e.db.OpenSpace(definition.ID, rowSpace, record, 1)
	if err != nil {
		return nil, nil, err
	}
	t, err := table.New(space.Shards[0], definition)
	return t, space, err
}

// openRelation finds the end of a relation's log. It loads a stored table, and applies the
// log from its checkpoint on; a view is loaded by its job.
func (e *Engine) openRelation(r *relation, definition *catalog.Relation) (err error) {
	r.log, err = epochlog.Open(e.db, r.id)
	e.passEpoch(r.log.Last)
	if err != nil || !r.stored {
		return err
	}
	if definition.Replicated {
		if err := e.checkFilled(r, definition); err != nil {
			return err
		}
	}
	if _, err := storage.GetJSON(e.db, storage.Of(r.id, storage.Checkpoint), &r.saved); err != nil {
		return err
	}
	if r.table, r.space, err = e.openTable(definition, r.saved.State); err != nil {
		return err
	}
	r.cursor = r.saved.Cursor
	e.passEpoch(r.cursor)
	for r.cursor < r.log.Last {
		entries, err := epochlog.Read(e.db, r.id, r.table.Layout().Types, r.cursor, math.MaxInt64)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, change := range entries {
			e.apply(r, change, nil)
		}
	}
	return nil
}

// passEpoch sees to it that new epochs lie above one that is on disk.
func (e *Engine) passEpoch(epoch uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.visible = max(e.visible, epoch+1)
}

// apply makes a stored table's next changes, while readers hold some earlier epochs.
func (e *Engine) apply(r *relation, change *epochlog.Entry, pins []uint64) {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.table.Begin(change.Epoch, pins)
	for _, b := range change.Batches {
		r.table.Apply(b, false)
		if r.unsaved += b.Len(); b.Weights[0] < 0 {
			r.removedAt.Store(change.Epoch)
		}
	}
	r.cursor = change.Epoch
	e.reportTable(r)
}

// releaseVersions frees what a stored table keeps for readers that have gone, as its next change would.
func (e *Engine) releaseVersions(r *relation) {
	r.changing.Lock()
	defer r.changing.Unlock()
	e.mu.Lock()
	held := r.heldEpochs()
	e.mu.Unlock()
	r.table.Release(held)
	e.reportTable(r)
}

// reportTable counts the memory of a stored table. The caller holds r.changing.
func (e *Engine) reportTable(r *relation) {
	_ = r.table.Locked(func() error { // It cannot fail.
		e.memory.report(&r.memory, r.space.Memory())
		return nil
	})
}

// heldEpochs returns the epochs that snapshots hold. The caller holds e.mu.
func (r *relation) heldEpochs() []uint64 { return slices.Compact(slices.Clone(r.pins)) }
