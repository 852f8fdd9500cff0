package dyntable

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// backlog returns about how many bytes of its inputs' logs the job has yet to read. For
// one that is at work, those of the step under way do not count.
func (j *job) backlog() (bytes int64, _ error) {
	e := j.engine
	var stored [][2]storage.Key
	e.mu.Lock()
	read := j.read()
	if !j.halted() && j.failure == nil && j.trouble == nil && len(j.cuts) > 0 {
		read = j.cuts[0].epoch
	}
	for _, in := range j.inputs {
		if !j.followsLogs() {
			break
		}
		bytes += in.log.BytesAfter(read)
		if log := storage.Of(in.id, storage.Log); read < in.log.Dropped {
			stored = append(stored, [2]storage.Key{log.Uint64(read + 1), log.Uint64(in.log.Dropped + 1)})
		}
	}
	e.mu.Unlock()
	for _, keys := range stored {
		size, err := e.db.Size(keys[0], keys[1])
		if bytes += size; err != nil {
			return bytes, err
		}
	}
	return bytes, nil
}

// followsLogs reports whether the job has a place in its inputs' logs. The caller holds e.mu.
func (j *job) followsLogs() bool { return j.start != 0 && !j.finished && !j.Overrun }

// limitBacklogs fails the jobs that are further behind than they may be. The caller holds e.defining.
func (e *Engine) limitBacklogs() {
	e.mu.Lock()
	jobs := slices.Collect(maps.Values(e.jobs))
	e.mu.Unlock()
	for _, j := range jobs {
		bytes, err := j.backlog()
		limit := j.options.Load().maxBacklog
		if limit == 0 || err != nil {
			continue // The job meets the same error when it reads the log.
		}
		if bytes > limit && j.warned { // One look may catch a job just before its step.
			if err := e.overrun(j); err != nil {
				e.config.Log.Error("cannot fail a job that is past its max_backlog", "job", j.name, "error", err)
			}
		} else if bytes > limit/2 && !j.warned {
			e.config.Log.Warn("a job is behind by half of its max_backlog, past which it fails", "job", j.name, "bytes", bytes)
		}
		j.warned = bytes > limit/2
	}
}

// overrun stops a job for good, and lets the logs go. That is stored before they
// do, so that after no crash the job can read on across the hole.
func (e *Engine) overrun(j *job) error {
	e.stop([]*job{j}, suspend)
	stored, w := *j.storedJob, e.db.NewWrite()
	defer w.Abort()
	stored.Overrun, w.Frees = true, true
	err := storage.PutJSON(w, storage.Of(j.id, storage.Plan), stored)
	if err == nil {
		err = w.Commit()
	}
	if err != nil {
		return cmp.Or(err, e.rerun([]*job{j}))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	j.Overrun, j.cuts = true, nil
	j.detach()
	e.config.Log.Error("job stopped", "job", j.name, "error", errors.Join(j.overrunError(), j.failure, j.trouble))
	e.stir()
	return nil
}

func (j *job) overrunError() *sqlerr.Error {
	err := sqlerr.New(sqlerr.ProgramLimitExceeded, "%q fell further behind than its max_backlog, and the changes that it had not read are no longer kept", j.name)
	if j.fillsOnlyViews() {
		return err.WithHint("ALTER JOB %s RESUME computes it afresh from its inputs.", j.name)
	}
	return err.WithHint("CREATE OR REPLACE JOB starts it afresh, and writes all that its inputs now hold. A WHERE can leave out what the sink already has.")
}

// Overrun returns the error of a job that has fallen too far behind to go on, or nil. Any plan starts such a job afresh.
func (e *Engine) Overrun(id catalog.ID) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if j := e.jobs[id]; j != nil && j.Overrun {
		return j.overrunError()
	}
	return nil
}
