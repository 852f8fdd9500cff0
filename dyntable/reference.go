package dyntable

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/claim"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// What foreign keys need of the engine; see [claim.Hold]. In each call, keys has a column for each of an index's, and no NULL.

// has reports whether the table, as the transaction has it, has a row with w.key.
func (w *tableWrites) has(index catalog.ID) (found bool) {
	if own := w.claims.Row(w.key); own != claim.Untouched {
		return own != claim.Vacated
	}
	w.row, found = w.table.Find(w.row[:0], index, w.key[4:])
	return found
}

// holdAll takes a hold on each key and returns, of those that it keeps, the rows that the table lacks.
func (s *Statement) holdAll(id, index catalog.ID, keys *changelog.Batch, kind claim.Hold) (missing []int32, _ error) {
	w, err := s.tx.writesTo(s.ctx, id)
	if err != nil {
		return nil, err
	}
	order := &table.Keyer{Index: catalog.Index{ID: index, Columns: changelog.Positions(len(keys.Cols))}}
	w.tx.engine.claiming.Lock()
	defer w.tx.engine.claiming.Unlock()
	var previous []byte
	for i := range keys.Len() {
		if has, _ := w.setKey(order, keys, i); !has || bytes.Equal(w.key, previous) { // Only an expression can fail.
			continue
		}
		if err := w.claims.Hold(s.ctx, w.key, kind, s.tx.LockTimeout); err != nil {
			return nil, err
		}
		if previous = append(previous[:0], w.key...); kind == claim.Kept && !w.has(index) {
			missing = append(missing, int32(i))
		}
	}
	return missing, s.tx.checkMemory(s.bytes)
}

// Keep stops other transactions from giving up some keys of a table's unique index. It returns
// the rows of keys, but for some repeats, that the table lacks with the changes that are settled.
func (s *Statement) Keep(table, index catalog.ID, keys *changelog.Batch) (missing []int32, _ error) {
	return s.holdAll(table, index, keys, claim.Kept)
}

// GiveUp returns once no other transaction keeps any of some keys, and stops them from doing so.
func (s *Statement) GiveUp(table, index catalog.ID, keys *changelog.Batch) error {
	_, err := s.holdAll(table, index, keys, claim.GivenUp)
	return err
}

// Matching lends emit the rows of a stored table that have one of keys in some columns, as they
// are now and with the changes that are settled. With each row comes its row of keys.
func (s *Statement) Matching(id catalog.ID, columns []int, keys *changelog.Batch, emit func(rows *changelog.Batch, of []int32) error) error {
	w, err := s.tx.writesTo(s.ctx, id)
	if errors.Is(err, catalog.ErrRedefined) { // A table that is gone has no rows.
		return nil
	} else if err != nil {
		return err
	}
	at := s.tx.engine.snapshotOf([]catalog.ID{id})
	defer s.tx.engine.release(at)
	t, err := at.table(s.ctx, id)
	if err != nil {
		return err
	}
	m := newMatcher(w.layout, columns, keys, emit)
	if len(w.changes) == 0 {
		return m.scan(s.ctx, t, at.epoch, nil)
	}
	own := w.current()
	if err := m.scan(s.ctx, t, at.epoch, own.Hider()); err != nil {
		return err
	}
	return m.scan(s.ctx, own.Added, table.Present, nil)
}

// matcher finds the rows that have some keys, by an index if one begins with their columns.
type matcher struct {
	layout  *table.Layout
	columns []int
	wanted  map[string]int32
	index   catalog.ID
	ranges  []table.Range
	emit    func(*changelog.Batch, []int32) error
}

func newMatcher(layout *table.Layout, columns []int, keys *changelog.Batch, emit func(*changelog.Batch, []int32) error) *matcher {
	m := &matcher{layout: layout, columns: columns, wanted: make(map[string]int32, keys.Len()), emit: emit}
	all := changelog.Positions(len(columns))
	for i := range keys.Len() {
		key := table.AppendKey(nil, keys, all, i)
		if _, seen := m.wanted[string(key)]; !seen {
			m.wanted[string(key)], m.ranges = int32(i), append(m.ranges, table.Range{From: key, To: state.After(slices.Clone(key))})
		}
	}
	slices.SortFunc(m.ranges, func(a, b table.Range) int { return bytes.Compare(a.From, b.From) })
	for _, index := range layout.Relation.Orders() {
		if index.Begins(columns) {
			m.index = index.ID
			return m
		}
	}
	m.ranges = nil
	return m
}

func (m *matcher) scan(ctx context.Context, t *table.Table, epoch uint64, hide func([]byte, int64) int64) error {
	var stored table.Rows
	var key []byte
	var picked, of []int32
	b, matches := changelog.NewBatch(m.layout.Types), changelog.NewBatch(m.layout.Types)
	for scan := t.Scan(epoch, allColumns(m.layout), m.index, m.ranges); !scan.Done() && ctx.Err() == nil; {
		if b.Reset(); scan.Next(&stored) == 0 {
			continue
		}
		scan.Decode(&stored, b, hide)
		picked, of = picked[:0], of[:0]
		for i := range b.Len() {
			key = table.AppendKey(key[:0], b, m.columns, i)
			if row, ok := m.wanted[string(key)]; ok {
				picked, of = append(picked, int32(i)), append(of, row)
			}
		}
		if len(picked) == 0 {
			continue
		}
		matches.Reset()
		matches.Gather(b, picked)
		if err := m.emit(matches, of); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Copies returns how many copies of row i of b a stored table has, without the statement's changes, counting up to most.
func (s *Statement) Copies(id catalog.ID, b *changelog.Batch, i int, most int64) (int64, error) {
	w, err := s.tx.writesTo(s.ctx, id)
	if err != nil {
		return 0, err
	}
	return w.current().Copies(w.table, w.copyRows(b, []int32{int32(i)}), most), nil
}
