package dyntable

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/source"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/guard"
)

// run is a job from one loading of its checkpoint until it stops. It belongs to the job's goroutine.
type run struct {
	job    *job
	ctx    context.Context
	cancel context.CancelFunc
	env    expr.Env
	// saved is the checkpoint that was loaded or last begun, and loadedAt the newest epoch at loading.
	saved    checkpoint
	loadedAt uint64
	// ends says that its inputs are all bounded outside tables.
	ends bool
	// intact says that it has not been stopped within a step, and completed that its sinks have finished their output.
	intact, completed bool

	// working is held by whoever uses what follows, which is nearly always the job.
	working sync.Mutex
	feed.Feed
	space  *storage.Space
	stored []*storedInput
	// backlog says that a source may still hold some of what it had at the start.
	backlog bool
	// filling is set during the backfill from stored inputs. A checkpoint taken then only serves eviction.
	filling bool
	views   []*viewOutput
	sinks   []*sinkOutput
	faults  feed.Faults
	counts  counts
	// written counts the rows that sinks have been given.
	written atomic.Int64
	badRows []BadRow
	saver
	report report
	busy   busyClock
}

// storedInput is the scan of a stored table or view.
type storedInput struct {
	*source.Input
	*relation
	// rows is the relation's table as the step found it.
	rows *table.Table
	// entries are those of the step that are still to be fed, and read is the epoch of the last of them.
	entries []*epochlog.Entry
	read    uint64
	// former is set from a handover of an append-only view until the entry that follows it.
	former formerRows
}

// loop runs the job until it is stopped, fails or finishes.
func (r *run) loop() error {
	j := r.job
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		r.busy.start()
		pause, done, err := r.turn()
		r.busy.stop()
		if done || err != nil {
			return err
		}
		if pause == 0 {
			continue
		}
		timer.Reset(pause)
		select {
		case <-j.wake:
		case <-timer.C:
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}

// turn does the next thing that there is to do, or returns how long to wait for one.
func (r *run) turn() (pause time.Duration, done bool, err error) {
	r.working.Lock()
	defer r.working.Unlock()
	j, e := r.job, r.job.engine
	e.mu.Lock()
	halted, stopping, now := j.halted(), j.stopping, e.clock()
	e.mu.Unlock()
	switch {
	case stopping == retire && r.Flow != nil:
		return 0, true, r.finish()
	case stopping != 0:
		return 0, true, r.saveAll()
	case halted:
		return time.Hour, false, errors.Join(r.saveAll(), r.shedIfAsked())
	case r.Flow == nil:
		if err := r.connect(r.ctx, e.Catalog()); err != nil {
			return 0, false, err
		}
		e.mu.Lock()
		j.recovering = false
		j.changed.broadcast()
		e.mu.Unlock()
		if r.saved.Finished {
			return 0, true, r.forgetReceipts()
		}
	}
	ready, unreadable := r.Sources.Ready(r.ctx)
	own := ready || unreadable != nil || now >= r.WakeAt
	e.mu.Lock()
	c, can := j.nextCut(own)
	if !own && !can && r.inFlight == nil {
		j.trouble, j.retries = nil, 0 // It is connected again, and has nothing to take a checkpoint of.
	}
	e.mu.Unlock()
	if can {
		if err := r.step(c); err != nil {
			return 0, false, err
		}
		if r.Flow.Ended() {
			return 0, true, r.finish()
		}
	}
	r.backlog = r.backlog && own && r.Sources.Behind()
	due, err := r.saveIfDue()
	if err == nil {
		err = r.shedIfAsked()
	}
	if can || err != nil {
		return 0, false, err
	}
	if own {
		return min(due, time.Second), false, nil // The jobs that it waits for will wake it.
	}
	if at, polled := r.Sources.PollAt(); polled {
		due = min(due, time.Until(at))
	}
	return max(min(due, time.Duration(min(r.WakeAt-now, time.Hour.Microseconds()))*time.Microsecond), 200*time.Microsecond), false, nil
}

// abort closes a run that was never launched.
func (r *run) abort() {
	_ = guard.Run(r.close) // It has done nothing that could be lost.
	r.job.engine.memory.report(&r.job.memory, 0)
}

// close frees what the run holds, but for its views.
func (r *run) close() error {
	r.cancel()
	_ = r.awaitSave() // It has been reported, or comes of the cancellation.
	r.working.Lock()
	defer r.working.Unlock()
	r.refreshReport(true)
	err := errors.Join(r.Sources.Close(), r.Finders.Close())
	for _, s := range r.sinks {
		err = errors.Join(err, s.close())
	}
	r.Feed, r.space, r.sinks = feed.Feed{}, nil, nil
	r.reportMemory()
	return err
}
