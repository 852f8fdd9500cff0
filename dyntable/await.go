package dyntable

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"streamsql/internal/catalog"
)

// progressInterval is how often [Engine.Await] reports.
const progressInterval = 3 * time.Second

// Await returns when a materialized view has taken in what is stored and all of its bounded
// inputs, or when a job whose inputs are all bounded has committed its sinks, or when a replicated
// table has been copied. For any other job it returns at once. The error is the job's, if it fails
// first. Progress, which may be nil, is called every few seconds.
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

// catchUp waits until some jobs are at the newest epoch, and returns those that could get there.
// The error is that of a sink which holds one up, if any. The caller holds e.mu.
func (e *Engine) catchUp(ctx context.Context, wanted func(*job) bool) (jobs []*job, epoch uint64, err error) {
	c := cut{e.present(), true}
	for _, j := range e.jobs {
		if wanted(j) && j.demand(c) == nil {
			jobs = append(jobs, j)
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool {
		for j.cursor < c.epoch && j.obstacle(c.epoch) == nil {
			if j.saving != 0 && j.trouble != nil { // It takes no step until its sink has committed.
				err = cmp.Or(err, j.trouble)
				break
			} else if e.wait(ctx, &j.changed) != nil {
				break
			}
		}
		return j.cursor < c.epoch
	})
	return jobs, c.epoch, cmp.Or(ctx.Err(), err)
}

// askToSave has the job take a checkpoint as soon as it can, if it has unsaved steps up to an epoch. The caller holds e.mu.
func (j *job) askToSave(epoch uint64) {
	if j.unsavedBy(epoch) && epoch > j.saveBy {
		j.saveBy = epoch
		j.rouse()
	}
}
