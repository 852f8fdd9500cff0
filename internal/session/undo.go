package session

import (
	"context"
	"errors"
	"maps"
	"slices"

	"streamsql/dyntable"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/session/pending"
	"streamsql/internal/sqlerr"
)

// replacedPlan is what a job ran before a transaction replaced it.
type replacedPlan struct {
	job  catalog.ID
	plan *plan.Plan
}

// oldPlans returns what each job ran before the first of some replacements.
func oldPlans(replaced []replacedPlan) dyntable.Plans {
	plans := dyntable.Plans{}
	for _, old := range slices.Backward(replaced) {
		plans[old.job] = old.plan
	}
	return plans
}

// undoDefinitions takes back those that were made after a savepoint.
func (s *session) undoDefinitions(ctx context.Context, saved savepoint) error {
	tx := s.tx
	if tx.overlay.Is(saved.overlay) {
		return nil
	}
	var restored pending.Overlay
	warnings, err := s.undo(context.WithoutCancel(ctx), s.id, func(draft *catalog.Catalog) (dyntable.Plans, error) {
		restored = tx.overlay.RollBack(saved.overlay, draft)
		return oldPlans(tx.replaced[saved.replaced:]), restored.Record(s.id, oldPlans(tx.replaced[:saved.replaced]), draft)
	})
	for _, warning := range warnings {
		s.send(severityWarning, warning)
	}
	if err == nil {
		tx.overlay, tx.replaced, tx.viewBase = restored, tx.replaced[:saved.replaced], nil
	}
	return err
}

// undo takes back definitions of a session's. If that fails they stay, and no later start undoes them under newer rows.
func (b *Backend) undo(ctx context.Context, session uint64, edit func(*catalog.Catalog) (dyntable.Plans, error)) (warnings []*sqlerr.Error, _ error) {
	notices, err := b.changeAndTell(ctx, dyntable.Change{Undo: true, Edit: func(draft *catalog.Catalog) (dyntable.Plans, error) {
		plans, err := edit(draft)
		maps.DeleteFunc(plans, func(job catalog.ID, _ *plan.Plan) bool { return draft.Jobs[job] == nil })
		ddl.PauseUnentitled(draft) // A job that comes back has not met the revocations of others.
		return plans, err
	}})
	if err != nil {
		return nil, errors.Join(err, b.changeCatalog(ctx, func(draft *catalog.Catalog) (dyntable.Plans, error) {
			pending.Forget(session, draft)
			return nil, nil
		}))
	}
	return slices.DeleteFunc(notices, func(notice *sqlerr.Error) bool { return notice.Code != sqlerr.Warning }), nil
}

// recover undoes the definitions of the transactions that were open when the server last stopped.
func (b *Backend) recover(ctx context.Context) {
	var failures error
	for session := range b.engine.Catalog().Undo {
		warnings, err := b.undo(ctx, session, func(draft *catalog.Catalog) (dyntable.Plans, error) { return pending.Recover(session, draft) })
		for _, warning := range warnings {
			b.log.Warn("undid an uncommitted definition", "warning", warning)
		}
		failures = errors.Join(failures, err)
	}
	// By now nothing that stays depends on what was created.
	err := b.dropSome(ctx, func(draft *catalog.Catalog) {
		ddl.DropAll(draft, catalog.PendingSchema)
		maps.DeleteFunc(draft.Secrets, func(_ catalog.ID, s *catalog.Secret) bool { return s.Uncommitted })
	})
	if err := errors.Join(failures, err); err != nil {
		b.log.Error("cannot undo uncommitted definitions", "error", err)
	}
}
