package dyntable

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/state"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

const (
	// Transactions that arrive back to back share a commit, up to groupTime or groupRows.
	groupTime = 50 * time.Millisecond
	groupRows = 1 << 16
	// idleCommit is how often a position is stored that comes with no change.
	idleCommit = time.Second
)

// progress is how far a stream has come. It is stored in the same write as the changes.
type progress struct {
	Position []byte
	// Copies has the tables whose rows are those of Position.
	Copies map[catalog.ID]copyOf
}

// copyOf says what a table is a copy of. If it changes, the table is copied again.
type copyOf struct {
	// Shape is a hash of the table's name in its database, and of its columns.
	Shape       string
	Resnapshots int `json:",omitempty"`
}

// replica is the [connectors.Replica] of one run of a stream. It keeps the net change of each
// key, and commits the difference from the stored rows. As the tables' only writer, it claims nothing.
type replica struct {
	ctx    context.Context
	stream *stream
	tables []*replicaTable
	progress
	// changedAt is when the first transaction ended that is not committed, and storedAt when the last commit did.
	changedAt, storedAt       time.Time
	key, row, stored, carried []byte
}

type replicaTable struct {
	member
	// pending has the new row of each key, which is empty for one that is removed. If cleared, all other rows go,
	// but for those whose keys are kept. So a copy takes memory for little more than the rows that differ.
	pending, kept *state.Map
	cleared       bool
	// stale says that it is yet to be copied, copying that this transaction does that, and hidden that nobody can read it yet.
	stale, copying, hidden bool
}

func (r *replica) Apply(number int, b *changelog.Batch) error {
	t := r.tables[number]
	for i, weight := range b.Weights {
		if r.key, r.row = table.AppendKey(r.key[:0], b, t.PrimaryKey, i), r.row[:0]; weight > 0 {
			r.row = changelog.AppendRow(r.row, b.Cols, i)
		}
		if h := state.HashOf(r.key); t.cleared && weight > 0 && t.pending.Find(h, r.key) == state.None && bytes.Equal(r.storedRow(t), r.row) {
			t.kept.Put(h, r.key, nil)
		} else {
			t.pending.Put(h, r.key, r.row)
		}
	}
	t.rowsIn.Add(int64(b.Len()))
	if !t.hidden || t.pending.Len()+t.kept.Len() < groupRows {
		return nil
	}
	// The first copy goes in pieces, so that it need not fit in memory.
	return r.commit(nil, t)
}

func (r *replica) Find(number int, b *changelog.Batch, i int, out *changelog.Batch) bool {
	t := r.tables[number]
	r.key = table.AppendKey(r.key[:0], b, t.PrimaryKey, i)
	row, found := t.pending.Get(state.HashOf(r.key), r.key)
	if !found && (!t.cleared || t.keeps(r.key)) {
		row = slices.Clone(r.storedRow(t))
	}
	if len(row) > 0 {
		changelog.ReadRow(out.Cols, row)
		out.EndRow(1)
	}
	return len(row) > 0
}

// storedRow lends what the stream carries of the stored row that has r.key, which is empty if there is none.
func (r *replica) storedRow(t *replicaTable) []byte {
	var found bool
	if r.stored, found = t.rows.table.Find(r.stored[:0], 0, r.key); !found {
		return nil
	}
	r.carried = t.carried(r.carried[:0], r.stored)
	return r.carried
}

func (t *replicaTable) keeps(key []byte) bool {
	return t.kept.Find(state.HashOf(key), key) != state.None
}

// carried appends the values of a stored row that the stream carries.
func (t *replicaTable) carried(dst, stored []byte) []byte {
	for position, next := 0, 0; next < len(t.positions); position++ {
		var value []byte
		if value, stored = changelog.SplitValue(stored); position == t.positions[next] {
			dst, next = append(dst, value...), next+1
		}
	}
	return dst
}

func (r *replica) Outdate(number int) {
	t, e := r.tables[number], r.stream.engine
	if t.stale {
		return
	}
	e.config.Log.Info("copying a table again, since its database has changed it and logged no rows", "table", t.definition.Name)
	e.mu.Lock()
	defer e.mu.Unlock()
	t.stale, r.stream.stale[t.rows.id] = true, true
}

func (r *replica) Clear(number int) error {
	t := r.tables[number]
	t.pending.Reset()
	t.kept.Reset()
	t.cleared, t.copying = true, t.stale
	return nil
}

func (r *replica) Commit(end connectors.TransactionEnd) (stored bool, err error) {
	rows, urgent := 0, false
	for _, t := range r.tables {
		rows += t.pending.Len()
		// A temporal join needs each version of a row.
		urgent = urgent || t.cleared || t.copying || t.pending.Len() > 0 && t.definition.Watermark != nil
	}
	now := time.Now()
	if rows > 0 && r.changedAt.IsZero() {
		r.changedAt = now
	}
	if !urgent && (rows == 0 && now.Sub(r.storedAt) < idleCommit || rows > 0 && end.More && rows < groupRows && now.Sub(r.changedAt) < groupTime) {
		return false, nil
	}
	var marks []progressMark
	for _, t := range r.tables {
		if t.copying {
			r.Copies[t.rows.id], marks = t.copyOf, append(marks, progressMark{storage.Of(t.rows.id, storage.Mark), []byte("true")})
		}
	}
	r.Position = end.Position
	text, _ := json.Marshal(r.progress) // plain data
	if err := r.commit(append(marks, progressMark{r.stream.key(progressPart), text}), r.tables...); err != nil {
		return false, err
	}
	r.changedAt, r.storedAt = time.Time{}, time.Now()
	r.stream.noteStored(r.tables, end)
	return true, nil
}

// commit makes the pending changes of some tables, and stores some marks with them.
func (r *replica) commit(marks []progressMark, tables ...*replicaTable) error {
	tx := r.stream.engine.Begin()
	defer tx.Rollback()
	for _, t := range tables {
		if t.pending.Len() == 0 && !t.cleared {
			continue
		}
		w, err := tx.writesTo(r.ctx, t.rows.id)
		if err == nil {
			err = r.stage(t, w)
		}
		if err != nil {
			return err
		}
		t.pending.Reset()
		t.kept.Reset()
		t.cleared = false
	}
	tx.marks = marks
	return tx.Commit(r.ctx)
}

// batchList gathers rows into batches.
type batchList struct {
	types   []changelog.Type
	batches []*changelog.Batch
}

// open returns a batch that has room for a row, which the caller must add.
func (l *batchList) open() *changelog.Batch {
	if n := len(l.batches); n == 0 || l.batches[n-1].Full() {
		l.batches = append(l.batches, changelog.NewBatch(l.types))
	}
	return l.batches[len(l.batches)-1]
}

// stage gives a transaction the difference between a table's stored rows and its pending ones.
func (r *replica) stage(t *replicaTable, w *tableWrites) error {
	removed, added := batchList{types: w.layout.Types}, batchList{types: w.layout.Types}
	if t.cleared {
		r.findCleared(t, w, &removed)
	}
	var old []byte
	for id := range t.pending.All {
		row := t.pending.Value(id)
		if stored, found := w.table.Find(old[:0], 0, t.pending.Key(id)); found {
			old = stored
			current := w.layout.Current(old)
			if r.row = t.carried(r.row[:0], current); bytes.Equal(r.row, row) {
				continue
			}
			b := removed.open()
			changelog.ReadRow(b.Cols, current)
			b.EndRow(-1)
		}
		if len(row) == 0 {
			continue
		}
		b, next := added.open(), 0
		for position, v := range b.Cols {
			if next < len(t.positions) && position == t.positions[next] {
				row, next = v.ReadValue(row), next+1
			} else {
				v.AppendNull()
			}
		}
		b.EndRow(1)
	}
	for _, b := range slices.Concat(removed.batches, added.batches) {
		if err := w.checkValues(b, b.Weights[0] > 0); err != nil {
			return err
		}
		w.changes = append(w.changes, change{Batch: b})
		t.rowsOut.Add(int64(b.Len()))
	}
	return nil
}

// findCleared finds the stored rows whose keys are neither pending nor kept.
func (r *replica) findCleared(t *replicaTable, w *tableWrites, removed *batchList) {
	b, scan := changelog.NewBatch(w.layout.Types), w.table.Scan(table.Present, allColumns(w.layout), 0, nil)
	var rows table.Rows
	for !scan.Done() {
		b.Reset()
		scan.Next(&rows)
		scan.Decode(&rows, b, nil)
		for i := range b.Len() {
			if r.key = table.AppendKey(r.key[:0], b, w.layout.Key, i); t.pending.Find(state.HashOf(r.key), r.key) == state.None && !t.keeps(r.key) {
				removed.open().AppendFrom(b, i, -1)
			}
		}
	}
}
