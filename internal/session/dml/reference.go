package dml

import (
	"bytes"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/planner/bind"
)

// references is what a statement's changes have left for foreign keys to do. Actions come first,
// and may lead to more. The checks follow, on the tables as they are by then.
type references struct {
	constraints *Constraints
	// postpones leaves all checks to constraints.
	postpones bool
	removals  []*removal
	keyChecks []*keyCheck
}

// removal is the keys that a foreign key's parent has lost in one way. Replacements is nil if they were deleted.
type removal struct {
	referrer           *bind.Referrer
	keys, replacements *changelog.Batch
}

// changedKeys returns the rows of b that have a key in some columns, which is not that of the same row of other, if any.
func changedKeys(b, other *changelog.Batch, columns []int) (rows []int32) {
	var key, otherKey []byte
	for i := range b.Len() {
		if table.HasNull(b, columns, i) {
			continue
		}
		if other != nil {
			if key, otherKey = table.AppendKey(key[:0], b, columns, i), table.AppendKey(otherKey[:0], other, columns, i); bytes.Equal(key, otherKey) {
				continue
			}
		}
		rows = append(rows, int32(i))
	}
	return rows
}

// keysOf returns some columns of some rows of b, which may be nil.
func keysOf(b *changelog.Batch, columns []int, rows []int32) *changelog.Batch {
	if b == nil {
		return nil
	}
	return pick(&changelog.Batch{Cols: b.Pick(nil, columns), Weights: b.Weights}, rows)
}

// noteRemoved gives up the keys that rows lose, which waits for the transactions that have come to refer to them.
func (w *writer) noteRemoved(old, updated *changelog.Batch) error {
	for i := range w.bound.Referrers {
		r := &w.bound.Referrers[i]
		rows := changedKeys(old, updated, r.ParentKey)
		if rows == nil {
			continue
		}
		keys, replacements := keysOf(old, r.ParentKey, rows), keysOf(updated, r.ParentKey, rows)
		if err := w.GiveUp(r.Parent.ID, r.Index, keys); err != nil {
			return err
		}
		at := slices.IndexFunc(w.removals, func(m *removal) bool { return m.referrer == r && (m.replacements == nil) == (updated == nil) })
		if at < 0 {
			w.removals = append(w.removals, &removal{r, keys, replacements})
		} else if appendAll(w.removals[at].keys, keys); updated != nil {
			appendAll(w.removals[at].replacements, replacements)
		}
	}
	return nil
}

// noteAdded notes the keys that rows come to refer to.
func (w *writer) noteAdded(old, updated *changelog.Batch) error {
	for _, link := range w.bound.Parents {
		for i := 0; link.MatchFull && i < updated.Len(); i++ {
			if table.HasNull(updated, link.ChildKey, i) && slices.ContainsFunc(link.ChildKey, func(c int) bool { return !updated.Cols[c].IsNull(i) }) {
				return ErrOrphan(link).WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
			}
		}
		if rows := changedKeys(updated, old, link.ChildKey); rows != nil {
			w.keyChecks = append(w.keyChecks, &keyCheck{link: link, keys: keysOf(updated, link.ChildKey, rows)})
		}
	}
	return nil
}

// enforce does what the statement's changes call for.
func (s *statement) enforce() error {
	for len(s.removals)+len(s.keyChecks) > 0 {
		if err := s.Settle(); err != nil {
			return err
		}
		if len(s.removals) == 0 {
			return s.runChecks()
		}
		next := s.removals[0]
		s.removals = s.removals[1:]
		if err := s.act(next); err != nil {
			return err
		}
	}
	return nil
}

func (s *statement) runChecks() error {
	for _, check := range s.keyChecks {
		missing, err := check.missing(s.Statement)
		switch {
		case err != nil || missing == nil:
		case s.postpones || s.constraints.defers(check.link.ForeignKey):
			s.constraints.waiting = append(s.constraints.waiting, missing)
		default:
			err = missing.refuse(s.Statement, s.env.Location())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// act applies a foreign key's action to the rows that refer to removed keys.
func (s *statement) act(m *removal) error {
	r := m.referrer
	action, row := r.OnDelete, r.Deleted
	if m.replacements != nil {
		action, row = r.OnUpdate, r.Updated
	}
	check := &keyCheck{link: r.Link, keys: m.keys, removed: true, restricts: action == catalog.Restrict}
	if check.restricts {
		return check.refuse(s.Statement, s.env.Location())
	}
	if action == catalog.NoAction || action == catalog.SetDefault { // The default may be the very key that has gone.
		s.keyChecks = append(s.keyChecks, check)
	}
	if !action.Changes() {
		return nil
	}
	w, err := s.newWriter(r.Write)
	if err != nil {
		return err
	}
	update, err := compile(s.env, row...)
	if err != nil {
		return err
	}
	return s.Matching(r.Child.ID, r.ChildKey, m.keys, func(rows *changelog.Batch, of []int32) error {
		if update == nil {
			return w.remove(rows)
		}
		input := rows
		if m.replacements != nil {
			input = beside(rows, pick(m.replacements, of))
		}
		updated, err := update(input)
		if err != nil {
			return err
		}
		return w.replace(rows, updated)
	})
}
