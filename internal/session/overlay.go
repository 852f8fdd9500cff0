package session

import (
	"context"
	"errors"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/session/pending"
	"streamsql/internal/sqlerr"
)

// edit changes a draft of the definitions. Final says that nothing that could fail
// follows in the transaction, if that is implicit.
type edit func(draft *catalog.Catalog) (plans dyntable.Plans, final bool, err error)

// redefine changes the definitions as the session sees them. The change is made for
// good if it is all that its transaction does, and then the new objects are
// returned. Otherwise it joins the transaction's overlay.
func (s *session) redefine(ctx context.Context, change edit) (created []catalog.ID, err error) {
	for {
		var unlocked errUnlocked
		if created, err = s.tryRedefine(ctx, change); !errors.As(err, &unlocked) {
			return created, err
		}
		if err := s.lockTable(ctx, unlocked.table, true); err != nil {
			return nil, err
		}
	}
}

// errUnlocked ends a change that must first wait for the writers of a table.
type errUnlocked struct{ table catalog.ID }

func (errUnlocked) Error() string { return "a table is not locked" }

func (s *session) tryRedefine(ctx context.Context, change edit) (created []catalog.ID, err error) {
	tx := s.tx
	overlay, replaced := tx.overlay, tx.replaced
	s.defined, tx.claimed = true, true
	notices, err := s.changeAndTell(ctx, dyntable.Change{Edit: func(draft *catalog.Catalog) (dyntable.Plans, error) {
		before := overlay.View(draft)
		after := before.Clone()
		plans, final, err := change(after)
		if err != nil {
			return nil, err
		}
		changes := pending.Diff(before, after)
		if changes.Empty() && len(plans) == 0 {
			return nil, errUnchanged
		}
		if err := s.claims.Take(s.id, changes); err != nil {
			return nil, err
		}
		for job := range plans {
			if draft.Jobs[job] != nil {
				replaced = append(replaced, replacedPlan{job, s.engine.Plan(job)})
			}
		}
		alone := final && !tx.explicit && len(tx.written) == 0 && overlay.Empty()
		switch {
		case alone && len(replaced) == 0:
			for id := draft.LastID + 1; id <= after.LastID; id++ {
				created = append(created, id)
			}
			changes.Apply(draft)
		case alone: // A cancellation undoes it, but a crash leaves it to go on.
			overlay = overlay.Stage(changes, draft)
		default:
			for _, table := range changes.Loosened(before) {
				if !tx.holds(table, true) {
					return nil, errUnlocked{table}
				}
			}
			overlay = overlay.Stage(changes, draft)
			err = overlay.Record(s.id, oldPlans(replaced), draft)
		}
		tx.created, draft.LastID = append(tx.created, [2]catalog.ID{draft.LastID, after.LastID}), after.LastID
		return plans, err
	}})
	if err != nil {
		return nil, err
	}
	tx.overlay, tx.replaced, tx.viewBase = overlay, replaced, nil
	for _, notice := range notices {
		if notice.Code == sqlerr.Warning {
			s.send(severityWarning, notice)
		} else {
			s.send(severityNotice, notice)
		}
	}
	if overlay.Empty() {
		s.claims.Release(s.id) // Others may pause or drop a job that this session waits for.
	}
	return created, nil
}

// commitDefinitions commits a transaction that has changed definitions, and its rows in the same write.
func (s *session) commitDefinitions(ctx context.Context) error {
	tx := s.tx
	var notices []*sqlerr.Error
	defer func() {
		for _, notice := range notices {
			s.send(severityNotice, notice)
		}
	}()
	return s.exclusively(ctx, func() error {
		_, err := s.engine.Apply(ctx, dyntable.Change{Rows: tx.data, Edit: func(draft *catalog.Catalog) (dyntable.Plans, error) {
			pending.Forget(s.id, draft)
			if err := tx.overlay.Commit(draft); err != nil {
				return nil, err
			}
			// Its jobs have not met the revocations of others, nor its revocations their jobs.
			notices = ddl.PauseUnentitled(draft)
			return nil, nil
		}})
		return err
	})
}

func (s *session) dropTemporary(ctx context.Context) error {
	if !s.defined {
		return nil
	}
	_, err := s.redefine(ctx, func(draft *catalog.Catalog) (dyntable.Plans, bool, error) {
		ddl.DropAll(draft, s.tempSchema)
		return nil, true, nil
	})
	return err
}

// dropContents drops the objects in a schema, with all that depends on them.
func (b *Backend) dropContents(ctx context.Context, schema string) error {
	return b.dropSome(ctx, func(draft *catalog.Catalog) { ddl.DropAll(draft, schema) })
}

// dropObjects drops those of the relations and jobs that exist, with all that depends on them.
func (b *Backend) dropObjects(ctx context.Context, ids []catalog.ID) error {
	const doomed = "pg_dropped"
	return b.dropSome(ctx, func(draft *catalog.Catalog) {
		for _, id := range ids {
			if r := draft.Relations[id]; r != nil {
				draft.Relations[id] = new(*r)
				draft.Relations[id].Schema = doomed
			}
			if job := draft.Jobs[id]; job != nil {
				draft.Jobs[id] = new(*job)
				draft.Jobs[id].Schema = doomed
			}
		}
		ddl.DropAll(draft, doomed)
	})
}

func (b *Backend) dropSome(ctx context.Context, drop func(draft *catalog.Catalog)) error {
	return b.changeCatalog(ctx, func(draft *catalog.Catalog) (dyntable.Plans, error) {
		before := draft.Clone()
		if drop(draft); pending.Diff(before, draft).Empty() {
			return nil, errUnchanged
		}
		return nil, nil
	})
}
