package dyntable

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// CreateSavepoint copies the database to a folder, or into the data directory if that is "". The copy
// has all acknowledged writes. The warnings name the jobs whose sinks could not complete their output first.
func (e *Engine) CreateSavepoint(ctx context.Context, name, folder string) (warnings []*sqlerr.Error, _ error) {
	e.saving.Lock()
	defer e.saving.Unlock()
	draft, err := e.db.NewSavepoint(name, folder)
	if err != nil {
		return nil, err
	}
	defer draft.Close()
	patience, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	_ = e.Checkpoint(patience) // A job that is behind catches up after a restore, from the logs.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if warnings, err = e.withSinksComplete(draft.Capture); err != nil {
		return nil, err
	}
	return warnings, draft.Publish(ctx)
}

// withSinksComplete runs f while the jobs that write outside tables are stopped, with nothing left to
// commit or continue. So a restored job needs nothing of the files or transactions of the original.
func (e *Engine) withSinksComplete(f func() error) (warnings []*sqlerr.Error, _ error) {
	e.defining.Lock()
	defer e.defining.Unlock()
	if e.ctx.Err() != nil {
		return nil, errShutdown
	}
	e.mu.Lock()
	writers := slices.DeleteFunc(slices.Collect(maps.Values(e.jobs)), func(j *job) bool {
		return j.finished || !slices.ContainsFunc(j.Plan.Outputs, j.writesOutside)
	})
	e.mu.Unlock()
	e.stop(writers, retire)
	err := f()
	for _, j := range writers {
		if complete := j.atCheckpoint() && j.run.completed; !complete && len(j.run.saved.Receipts) > 0 {
			warnings = append(warnings, sqlerr.New(sqlerr.Warning, "job %q has not completed its output, and the savepoint counts that as written", j.name).
				WithHint("Let the job run on this server, or resume it and make another savepoint."))
		}
	}
	e.mu.Lock()
	writers = slices.DeleteFunc(writers, func(j *job) bool { return j.failure != nil || j.finished })
	e.mu.Unlock()
	return warnings, cmp.Or(err, e.rerun(writers))
}

// SavepointStatus describes a copy of the database.
type SavepointStatus = storage.Savepoint

// Savepoints lists the savepoints, by name.
func (e *Engine) Savepoints() ([]SavepointStatus, error) { return e.db.Savepoints() }

// DropSavepoint deletes a savepoint's files.
func (e *Engine) DropSavepoint(name string) error {
	e.saving.Lock()
	defer e.saving.Unlock()
	return e.db.DropSavepoint(name)
}

// Restore makes a new data directory of the savepoint in a folder. Of config it uses Dir, FS and Log.
// Each job gets a new incarnation, so that no sink takes its output for a repeat of the original's.
func Restore(ctx context.Context, folder string, config Config) (SavepointStatus, error) {
	return storage.Restore(ctx, folder, storage.Config{Dir: config.Dir, FS: config.FS, Log: config.Log}, func(db *storage.DB) error {
		c := catalog.New()
		_, err := get(db, storage.CatalogKey, c)
		for id := range c.Jobs {
			err = errors.Join(err, reincarnate(db, id))
		}
		return err
	})
}

func reincarnate(db *storage.DB, id catalog.ID) error {
	var stored storedJob
	planKey := storage.Of(id, storage.Plan)
	if found, err := get(db, planKey, &stored); !found {
		return err
	}
	saved, err := readCheckpoint(db, id)
	if err != nil {
		return err
	}
	stored.Incarnation = newIncarnation()
	maps.DeleteFunc(saved.Receipts, func(output int, _ [][]byte) bool { return stored.writesOutside(stored.Plan.Outputs[output]) })
	w := db.NewWrite()
	defer w.Abort()
	if err := cmp.Or(put(w, planKey, stored), saved.rewrite(w, id)); err != nil {
		return err
	}
	return w.Commit()
}
