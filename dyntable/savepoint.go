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

// Location is where a savepoint lies.
type Location = storage.Location

// CreateSavepoint copies the database to a location, or into the data directory if that has no path. The copy
// has all acknowledged writes. The warnings name the jobs whose sinks could not complete their output first.
func (e *Engine) CreateSavepoint(ctx context.Context, name string, to Location) (warnings []*sqlerr.Error, err error) {
	e.saving.Lock()
	defer e.saving.Unlock()
	options, scrubber, err := e.outside.Resolve(to.Options)
	if err != nil {
		return nil, err
	}
	defer func() { err = scrubber.Error(err) }()
	draft, err := e.db.NewSavepoint(ctx, name, Location{Path: to.Path, Options: options})
	if err != nil {
		return nil, err
	}
	draft.Options = to.Options
	defer func() {
		if err := draft.Close(ctx); err != nil {
			e.config.Log.Error("cannot clean up after a savepoint", "error", scrubber.Error(err))
		}
	}()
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
	if err := e.stopped(); err != nil {
		return nil, err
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

// DropSavepoint deletes a savepoint's files, and forgets it. If the files may not be deleted, it warns of that.
func (e *Engine) DropSavepoint(ctx context.Context, name string) (warning *sqlerr.Error, _ error) {
	e.saving.Lock()
	defer e.saving.Unlock()
	listed, err := e.db.FindSavepoint(name)
	if err != nil {
		return nil, err
	}
	options, scrubber, err := e.outside.Resolve(listed.Options)
	if err == nil {
		err = scrubber.Error(e.db.DeleteSavepoint(ctx, listed.Savepoint, options))
	}
	if sqlerr.Is(err, sqlerr.InsufficientPrivilege) || sqlerr.Is(err, sqlerr.UndefinedObject) { // It would never go otherwise.
		warning = sqlerr.New(sqlerr.Warning, "the files of savepoint %q are left in %q: %w", name, listed.Location, err)
	} else if err != nil {
		return nil, err
	}
	return warning, e.db.ForgetSavepoint(name)
}

// Restore makes a new data directory of a savepoint. Of config it uses Dir, FS and Log.
// Each job gets a new incarnation, so that no sink takes its output for a repeat of the original's.
func Restore(ctx context.Context, from Location, config Config) (SavepointStatus, error) {
	return storage.Restore(ctx, from, storage.Config{Dir: config.Dir, FS: config.FS, Log: config.Log}, func(db *storage.DB) error {
		c := catalog.New()
		_, err := storage.GetJSON(db, storage.CatalogKey, c)
		for id := range c.Jobs {
			err = errors.Join(err, reincarnate(db, id))
		}
		return err
	})
}

func reincarnate(db *storage.DB, id catalog.ID) error {
	var stored storedJob
	planKey := storage.Of(id, storage.Plan)
	if found, err := storage.GetJSON(db, planKey, &stored); !found {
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
	if err := cmp.Or(storage.PutJSON(w, planKey, stored), saved.rewrite(w, id)); err != nil {
		return err
	}
	return w.Commit()
}
