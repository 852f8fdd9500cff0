package dyntable

import (
	"context"
	"time"
)

// epochGap is how far a commit's epoch lies above the newest. The epoch is written to the
// log before it can be made visible, and meanwhile steps go on with the numbers in between.
const epochGap = 1 << 22

// moment is an epoch and the time of the server's clock at which it was reached.
type moment struct {
	epoch uint64
	time  int64
}

// clock returns the time. It stands still while a commit is synced, so that no job moves
// past the time of rows that it has yet to see. The caller holds e.mu.
func (e *Engine) clock() int64 {
	if e.syncing.epoch == 0 {
		e.lastTime = max(e.lastTime, time.Now().UnixMicro())
	}
	return e.lastTime
}

func (e *Engine) present() moment { return moment{e.visible, e.clock()} }

// tick begins an epoch that no commit belongs to, unless the disk is so slow that there
// are none left. The caller holds e.mu.
func (e *Engine) tick() bool {
	if e.visible+1 == e.syncing.epoch {
		return false
	}
	e.visible++
	return true
}

// signal wakes those who wait for something that e.mu guards.
type signal struct{ c chan struct{} }

func (s *signal) broadcast() {
	if s.c != nil {
		close(s.c)
		s.c = nil
	}
}

// wait gives up e.mu until s is broadcast or ctx ends.
func (e *Engine) wait(ctx context.Context, s *signal) error {
	if s.c == nil {
		s.c = make(chan struct{})
	}
	c := s.c
	e.mu.Unlock()
	defer e.mu.Lock()
	select {
	case <-c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// cut is an epoch at which a step must end. It is urgent if a client waits for it.
type cut struct {
	moment
	urgent bool
}

// demand has the job and those that feed it end a step at the newest epoch, or says why
// they cannot. A job with nothing to do gets there without waking. The caller holds e.mu.
func (j *job) demand(c cut) error {
	if j.Overrun {
		return j.overrunError()
	}
	if j.cursor >= c.epoch {
		return nil
	}
	last := len(j.cuts) - 1
	asked := last >= 0 && j.cuts[last].epoch == c.epoch
	if asked && (j.cuts[last].urgent || !c.urgent) {
		return nil
	}
	if j.failure != nil {
		return j.failure
	}
	if j.start == 0 {
		if err := j.attach(); err != nil {
			return err
		}
		return j.demand(c)
	}
	idle := last < 0 && j.wakeAt > c.time
	for _, in := range j.inputs {
		if in.owner != nil {
			if err := in.owner.demand(c); err != nil {
				return err
			}
			idle = idle && in.owner.cursor >= c.epoch
		}
		idle = idle && in.log.Last <= j.cursor
	}
	switch {
	case idle || j.finished:
		j.cursor = c.epoch
		return nil
	case j.halted():
		return j.haltedError()
	case asked:
		j.cuts[last].urgent = true
	default:
		j.cuts = append(j.cuts, c)
	}
	if c.urgent {
		j.hurry.Store(true)
	}
	j.rouse()
	return nil
}

// obstacle returns what keeps the job from reaching an epoch that was demanded, if anything.
func (j *job) obstacle(epoch uint64) error {
	switch {
	case j.cursor >= epoch:
		return nil
	case j.failure != nil:
		return j.failure
	case j.halted():
		return j.haltedError()
	}
	for _, in := range j.inputs {
		if in.owner != nil {
			if err := in.owner.obstacle(epoch); err != nil {
				return err
			}
		}
	}
	return nil
}

// reach waits until the job is at an epoch that was demanded. The caller holds e.mu.
func (j *job) reach(ctx context.Context, epoch uint64) error {
	for j.cursor < epoch {
		if err := j.obstacle(epoch); err != nil {
			return err
		}
		if err := j.engine.wait(ctx, &j.changed); err != nil {
			return err
		}
	}
	return nil
}
