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

const (
	// stopGrace is how long jobs get for their last checkpoints.
	stopGrace = 5 * time.Second
	// progressInterval is how often [Engine.Await] reports.
	progressInterval = 3 * time.Second
)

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
		l, end := &v.log, max(j.cursor, j.Since)
		l.tail = l.tail[:len(l.tail)-len(l.after(end))]
		l.last, l.dropped = min(l.last, end), min(l.dropped, end)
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

// Await returns when a materialized view has taken in what is stored and all of its bounded
// inputs, or when a job whose inputs are all bounded has committed its sinks, or when a replicated
// table has been copied. For any other job
// it returns at once. The error is the job's, if it fails first. Progress, which may be nil, is
// called every few seconds.
func (e *Engine) Await(ctx context.Context, id catalog.ID, progress func(JobStatus)) (JobStatus, error) {
	e.mu.Lock()
	j := e.jobs[id]
	s, m := e.streamOf(id)
	e.mu.Unlock()
	await, current := j.awaitStart, j.status
	if s != nil {
		await = func(ctx context.Context) error { return s.awaitCopy(ctx, m.rows.id) }
		current = func() JobStatus {
			e.mu.Lock()
			defer e.mu.Unlock()
			return s.status(m)
		}
	} else if e.isRemote(id) {
		await = func(ctx context.Context) error { return e.config.Remote.Await(ctx, id) }
		current = func() JobStatus { return e.config.Remote.Status(id) }
	} else if j == nil {
		return JobStatus{}, catalog.ErrRedefined
	}
	for {
		interval, cancel := context.WithTimeout(ctx, progressInterval)
		err := await(interval)
		over := interval.Err() != nil && ctx.Err() == nil
		cancel()
		if status := current(); !over || !errors.Is(err, context.DeadlineExceeded) {
			return status, err
		} else if progress != nil {
			progress(status)
		}
	}
}

func (j *job) awaitStart(ctx context.Context) error {
	e := j.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	isView := slices.ContainsFunc(j.views, func(r *relation) bool { return r.id == j.id })
	for !j.finished && !j.halted() && (j.run.ends || isView && !j.caughtUp) {
		if j.start == 0 && j.failure == nil {
			if err := j.attach(); err != nil {
				return err
			}
		}
		if err := j.obstacle(max(j.start, j.cursor+1)); err != nil && (j.failure != nil || j.cursor == 0) {
			return err
		}
		if err := e.wait(ctx, &j.changed); err != nil {
			return err
		}
	}
	return nil
}

// Checkpoint returns when every running job has taken in all acknowledged writes, and has
// stored and committed a checkpoint of them.
func (e *Engine) Checkpoint(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	// What a job writes to a stored table is more for the jobs that read that, so go round again.
	for range len(e.jobs) {
		commits := e.tableCommits
		jobs, epoch, err := e.catchUp(ctx, func(*job) bool { return true })
		for _, j := range jobs {
			j.askToSave(epoch)
		}
		for _, j := range jobs {
			if err == nil {
				err = j.awaitSaved(ctx, epoch)
			}
		}
		if err != nil || commits == e.tableCommits {
			return err
		}
	}
	return nil
}

// awaitSaved waits until the job's steps up to an epoch are stored and committed, or it has
// stopped for good. The caller holds e.mu.
func (j *job) awaitSaved(ctx context.Context, epoch uint64) error {
	for j.unsavedBy(epoch) || j.recovering && !j.halted() {
		switch failure := j.upstreamFailure(); {
		case failure != nil && passing(failure):
			return failure
		case failure != nil:
			return nil //nolint:nilerr // A failed job shows its error itself.
		case j.trouble != nil:
			return j.trouble
		}
		if err := j.engine.wait(ctx, &j.changed); err != nil {
			return err
		}
	}
	return nil
}

// upstreamFailure returns the failure of the job or of one that feeds it, if any.
func (j *job) upstreamFailure() error {
	failure := j.failure
	for _, in := range j.inputs {
		if failure == nil && in.owner != nil {
			failure = in.owner.upstreamFailure()
		}
	}
	return failure
}

// catchUp waits until some jobs are at the newest epoch, and returns those that could get there. The caller holds e.mu.
func (e *Engine) catchUp(ctx context.Context, wanted func(*job) bool) (jobs []*job, epoch uint64, err error) {
	c := cut{e.present(), true}
	for _, j := range e.jobs {
		if wanted(j) && j.demand(c) == nil {
			jobs = append(jobs, j)
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool { return j.reach(ctx, c.epoch) != nil })
	return jobs, c.epoch, ctx.Err()
}

// askToSave has the job take a checkpoint as soon as it can, if it has unsaved steps up to an epoch. The caller holds e.mu.
func (j *job) askToSave(epoch uint64) {
	if j.unsavedBy(epoch) && epoch > j.saveBy {
		j.saveBy = epoch
		j.rouse()
	}
}
