package dyntable

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// stopGrace is how long jobs get for their last checkpoints.
const stopGrace = 5 * time.Second

// launch starts the goroutine of a run. The caller holds e.mu.
func (j *job) launch(r *run) {
	done := make(chan struct{})
	j.run, j.cancel, j.done, j.stopping = r, r.cancel, done, 0
	r.loadedAt = j.engine.visible
	j.engine.background.Go(func() {
		defer close(done)
		err := guard.Run(r.loop)
		if closing := guard.Run(r.close); closing != nil {
			j.engine.config.Log.Warn("cannot close a job's source or sink", "job", j.id, "error", j.engine.outside.Scrub(j.Plan, closing))
		}
		j.ended(j.engine.outside.Scrub(j.Plan, err))
	})
}

// ended notes the end of a run.
func (j *job) ended(err error) {
	e := j.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil || j.failure != nil || j.stopping != 0 && errors.Is(err, context.Canceled) {
		return
	}
	j.failure = err
	e.stir()
	if j.subscription != nil {
		return
	}
	e.config.Log.Error("job stopped", "job", j.name, "error", err)
	j.retryIfPassing()
}

// retryIfPassing has a failed job restart after a while, if its error may go away. The caller holds e.mu.
func (j *job) retryIfPassing() {
	if j.failure == nil || !passing(j.failure) {
		return
	}
	j.retries++
	e, id := j.engine, j.id
	time.AfterFunc(backoff(j.retries), func() {
		if err := e.resume(id, false); err != nil {
			e.config.Log.Error("cannot restart a job", "job", id, "error", err)
		}
	})
}

// passing reports whether an error may go away by itself: one of a connection, of a full
// disk or the data directory's, or of a clash with a transaction or a definition.
func passing(err error) bool {
	code := sqlerr.From(err).Code
	return unreachable(err) || strings.HasPrefix(string(code), "40") || code == sqlerr.DiskFull || errors.Is(err, storage.ErrDisk)
}

// unreachable reports whether an error is that of a connection.
func unreachable(err error) bool { return strings.HasPrefix(string(sqlerr.From(err).Code), "08") }

func backoff(failures int) time.Duration {
	return min(100*time.Millisecond<<min(failures, 8), 15*time.Second)
}

// stop ends the runs of some jobs, and waits for that. The caller holds e.defining.
func (e *Engine) stop(jobs []*job, how stopping) {
	e.mu.Lock()
	var running []*job
	for _, j := range jobs {
		if j.done == nil {
			continue
		}
		running, j.stopping = append(running, j), how
		j.hurry.Store(true)
		if j.rouse(); how == discard || j.cursor == 0 {
			j.cancel()
		}
	}
	e.mu.Unlock()
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	for _, j := range running {
		select {
		case <-j.done:
		case <-grace.Done():
			j.cancel()
			<-j.done
		}
	}
}

// restart loads some stopped jobs from their checkpoints, and runs them.
func (e *Engine) restart(jobs []*job) error {
	runs := make([]*run, len(jobs))
	var loading guard.Group
	loading.SetLimit(e.config.Workers)
	for i, j := range jobs {
		loading.Go(func() (err error) {
			runs[i], err = j.load(e.Catalog())
			return err
		})
	}
	err := loading.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		for i, j := range jobs {
			if runs[i] != nil {
				runs[i].cancel()
			}
			j.abandon(err)
			j.retryIfPassing()
		}
		return err
	}
	for i, j := range jobs {
		j.install(runs[i])
	}
	for i, j := range jobs {
		j.launch(runs[i])
	}
	e.stir()
	return nil
}

// lostSteps reports whether loading the job's checkpoint would undo what others may have seen.
func (j *job) lostSteps() bool { return j.saved == 0 || j.unsavedBy(math.MaxUint64) }

// install puts the job where a run's checkpoint has it. The caller holds e.mu.
func (j *job) install(r *run) {
	e := j.engine
	if j.lostSteps() {
		j.detach()
		j.start, j.cursor, j.cuts = r.saved.Cursor, r.saved.Cursor, nil
	}
	j.saved, j.saving, j.dirty, j.wakeAt = r.saved.Cursor, 0, 0, r.saved.WakeAt
	j.recovering = len(r.saved.Receipts) > 0
	j.caughtUp, j.finished, j.trouble, j.failure = r.saved.CaughtUp, r.saved.Finished, j.failure, nil
	if j.trouble != nil && !unreachable(j.trouble) {
		j.trouble = nil
	}
	e.visible = max(e.visible, r.saved.Cursor, j.Since) + 1
	for _, v := range r.views {
		v.table = v.rows
		v.log.Rewind(max(j.cursor, j.Since))
	}
}

// Resume restarts a failed job from its checkpoint, and lets one go on that [Config.Paused] holds.
// Pausing, and the end of a pause, are otherwise changes to the catalog.
func (e *Engine) Resume(_ context.Context, job catalog.ID) error {
	if e.isRemote(job) {
		e.config.Remote.Resume(job)
	}
	return e.resume(job, true)
}

func (e *Engine) resume(id catalog.ID, release bool) error {
	e.defining.Lock()
	defer e.defining.Unlock()
	if e.ctx.Err() == nil {
		e.resumeStream(id)
	}
	e.mu.Lock()
	j := e.jobs[id]
	if j == nil || e.ctx.Err() != nil {
		e.mu.Unlock()
		return nil
	}
	j.held = j.held && !release
	failed := j.failure != nil
	e.stir()
	e.mu.Unlock()
	if !failed {
		return nil
	}
	return e.rerun([]*job{j})
}

// rerun restarts some jobs from their checkpoints. Whoever has seen steps that
// are thereby undone goes back too. The caller holds e.defining.
func (e *Engine) rerun(jobs []*job) error {
	if len(jobs) == 0 {
		return nil
	}
	e.stop(jobs, discard)
	e.mu.Lock()
	undone := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.lostSteps() })
	for i := 0; i < len(undone); i++ {
		for _, v := range undone[i].views {
			for _, reader := range v.readers {
				if reader.subscription != nil {
					reader.abandon(catalog.ErrRedefined)
				} else if !slices.Contains(undone, reader) {
					undone = append(undone, reader)
				}
			}
		}
	}
	e.mu.Unlock()
	e.stop(undone, discard)
	e.mu.Lock()
	for _, j := range undone {
		j.saved = 0
		if j.abandon(catalog.ErrRedefined); !slices.Contains(jobs, j) {
			jobs = append(slices.Clip(jobs), j)
		}
	}
	e.mu.Unlock()
	return e.restart(jobs)
}
