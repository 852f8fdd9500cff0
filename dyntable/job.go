package dyntable

import (
	"context"
	"slices"
	"sync/atomic"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// storedJob is what a job keeps from its creation.
type storedJob struct {
	Plan        *plan.Plan
	Incarnation string
	// Outside has the outside tables as they were defined. Their options are read from the catalog.
	Outside map[catalog.ID]*catalog.Relation `json:",omitempty"`
	// Written has, for each stored table that it writes, the positions of the columns that it gives.
	Written map[catalog.ID][]int `json:",omitempty"`
	// Anchors has, by node, those of the sources that are [connectors.Anchored].
	Anchors map[int][]byte `json:",omitempty"`

	// Scopes and Slots are set if it went on from the checkpoint of a job that it replaced. They have
	// the numbers under which each node keeps its state, and each output its progress.
	Scopes []int `json:",omitempty"`
	Slots  []int `json:",omitempty"`
	// Expired says that such a job had a state_ttl.
	Expired bool `json:",omitempty"`
	// Since is the epoch of its [handover], if it had one. Up to there, the logs of its views are not its own.
	Since uint64 `json:",omitempty"`
	// Overrun says that it fell past its max_backlog, so that its inputs' logs have left it behind. It is under e.mu.
	Overrun bool `json:",omitempty"`
}

func (s *storedJob) slot(output int) int {
	if s.Slots == nil {
		return output
	}
	return s.Slots[output]
}

func (s *storedJob) writesOutside(output plan.Output) bool { return s.Outside[output.Target] != nil }

// expires reports whether the job may have forgotten a key whose row its views still have.
func (j *job) expires() bool { return j.Expired || j.options.Load().ttl > 0 }

// job is the schedule of a continuous query, which outlasts each [run] of it. A subscription is
// a job that has no ID and takes no checkpoints.
type job struct {
	engine *Engine
	id     catalog.ID
	*storedJob
	// inputs are the stored tables and views that it reads, and views those that it fills.
	inputs, views []*relation
	subscription  *Subscription

	options atomic.Pointer[jobOptions]
	// wake has a token when there may be something new to do.
	wake chan struct{}
	// hurry says that a client waits for the step to end, and shed that state should go to disk.
	hurry, shed atomic.Bool
	// memory is the bytes of its state and views.
	memory atomic.Int64
	// warned says that upkeep has logged its backlog.
	warned bool

	// The rest is under e.mu, and changed is broadcast when it changes.
	changed signal
	name    string
	// start is the epoch at which it began, or one that it has reached, or 0 if it could not begin
	// yet. It fills itself from backfill, and cursor is 0 until that is done.
	start, cursor uint64
	backfill      *snapshot
	// cuts are the epochs ahead at which steps must end. The first is that of the step under way.
	cuts []cut
	// wakeAt is when it needs a step though no input has come.
	wakeAt int64
	// saved is the cursor of its last checkpoint. Saving is the first epoch that the checkpoint
	// under way adds to that, and dirty the first that is in neither; or they are 0.
	saved, saving, dirty uint64
	// gap is that of the last handover upstream.
	gap gap
	// saveBy asks for a checkpoint at once of the steps up to an epoch.
	saveBy uint64

	// paused is as the catalog says, and held as the server was started.
	paused, held bool
	stopping     stopping
	// failure has stopped it. Trouble is an error that it will try to get past.
	failure, trouble error
	retries          int
	// recovering says that its sinks have yet to be given the receipts of the checkpoint that was loaded.
	recovering bool
	// caughtUp says that a checkpoint covers all that there was to read when it began.
	caughtUp, finished bool

	run    *run
	cancel context.CancelFunc
	// done is closed when the run's goroutine has ended.
	done chan struct{}
}

// stopping is a request to end a run.
type stopping uint8

const (
	// suspend ends it after a checkpoint.
	suspend stopping = iota + 1
	// retire also has sinks finish their output.
	retire
	// discard ends it at once.
	discard
)

// newJob makes a job over some relations. It is not yet known to them.
func (e *Engine) newJob(definition *catalog.Job, stored *storedJob, relations map[catalog.ID]*relation) (*job, error) {
	if stored.Plan == nil {
		return nil, sqlerr.New(sqlerr.InternalError, "job %q has no plan", definition.Name)
	}
	j := &job{engine: e, id: definition.ID, storedJob: stored, wake: make(chan struct{}, 1)}
	j.redefine(definition)
	for _, id := range stored.Plan.AppendReads(nil) {
		if r := relations[id]; r != nil {
			j.inputs = append(j.inputs, r)
		} else if stored.Outside[id] == nil {
			return nil, catalog.ErrRedefined
		}
	}
	for _, output := range stored.Plan.Outputs {
		if r := relations[output.Target]; r != nil && !r.stored {
			j.views = append(j.views, r)
		}
	}
	return j, nil
}

// redefine takes on a job's name, options and pause. The caller holds e.mu, if the job is registered.
func (j *job) redefine(definition *catalog.Job) {
	j.name, j.paused = definition.Name, definition.Paused
	j.options.Store(readJobOptions(definition.Options))
}

// register makes a job known to the engine and to its relations. The caller holds e.mu.
func (e *Engine) register(j *job) {
	if j.subscription != nil {
		e.subscriptions[j] = true
	} else {
		e.jobs[j.id] = j
	}
	for _, r := range j.inputs {
		r.readers = append(r.readers, j)
	}
	for _, r := range j.views {
		r.owner = j
	}
}

// unregister undoes register. The caller holds e.mu.
func (e *Engine) unregister(j *job) {
	if delete(e.subscriptions, j); e.jobs[j.id] == j {
		delete(e.jobs, j.id)
	}
	for _, r := range j.inputs {
		r.readers = slices.DeleteFunc(r.readers, func(other *job) bool { return other == j })
	}
	j.detach()
	e.memory.report(&j.memory, 0)
}

// attach begins the job at the newest epoch. The caller holds e.mu.
func (j *job) attach() error {
	if j.halted() {
		return j.haltedError()
	}
	s := j.engine.snapshot(j.inputs, false)
	for _, p := range s.pins {
		if p.err != nil {
			s.release()
			return p.err
		}
	}
	j.start, j.backfill, j.cuts = s.epoch, s, []cut{{moment: j.engine.present()}}
	j.rouse()
	return nil
}

func (j *job) detach() {
	if j.backfill != nil {
		j.backfill.release()
		j.backfill = nil
	}
}

// read returns the epoch after which the job needs the logs of its inputs.
func (j *job) read() uint64 { return max(j.start, j.cursor) }

// unsavedBy reports whether a crash would undo a step at or before an epoch.
func (j *job) unsavedBy(epoch uint64) bool {
	return j.saving != 0 && j.saving <= epoch || j.dirty != 0 && j.dirty <= epoch
}

func (j *job) halted() bool { return (j.paused || j.held || j.Overrun) && !j.finished }

func (j *job) haltedError() error {
	if j.Overrun {
		return j.overrunError()
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%q is paused, and is behind its inputs", j.name).
		WithHint("Resume it with ALTER JOB ... RESUME.")
}

func (j *job) rouse() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// abandon fails a job from outside. The caller holds e.mu.
func (j *job) abandon(cause error) {
	if j.failure == nil {
		j.failure = cause
	}
	if j.cancel != nil {
		j.cancel()
	}
	j.engine.stir()
}

// stir has every job, and all who wait for one, look again. The caller holds e.mu.
func (e *Engine) stir() {
	for _, j := range e.jobs {
		j.rouse()
		j.changed.broadcast()
	}
	for j := range e.subscriptions {
		j.rouse()
		j.changed.broadcast()
	}
}

// nextCut returns where the next step ends, if the job's inputs have got there. It makes a cut if
// there is none and the job is behind or, with own, has work of its own. The caller holds e.mu.
func (j *job) nextCut(own bool) (cut, bool) {
	e := j.engine
	if j.start == 0 && j.attach() != nil {
		return cut{}, false
	}
	if len(j.cuts) == 0 {
		behind := slices.ContainsFunc(j.inputs, func(r *relation) bool { return r.log.Last > j.cursor })
		if !behind && (!own || j.cursor == e.visible && !e.tick()) {
			return cut{}, false
		}
		c := cut{moment: e.present()}
		for _, r := range j.inputs {
			if r.owner != nil && r.owner.demand(c) != nil {
				return cut{}, false
			}
		}
		j.cuts = append(j.cuts, c)
	}
	c := j.cuts[0]
	return c, !slices.ContainsFunc(j.inputs, func(r *relation) bool { return r.owner != nil && r.owner.cursor < c.epoch })
}

// advance ends a step at an epoch. The caller holds e.mu.
func (j *job) advance(epoch uint64) {
	j.detach()
	if j.cursor = epoch; j.cuts[0].epoch == epoch {
		j.cuts = slices.Delete(j.cuts, 0, 1)
	}
	j.hurry.Store(slices.ContainsFunc(j.cuts, func(c cut) bool { return c.urgent }))
	j.announce()
}

// announce wakes those who may be waiting for the job's cursor. The caller holds e.mu.
func (j *job) announce() {
	j.changed.broadcast()
	for _, r := range j.views {
		for _, reader := range r.readers {
			if len(reader.cuts) > 0 {
				reader.rouse()
			}
		}
	}
}
