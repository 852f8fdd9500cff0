package group

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

func (a *aggregator) Advance() error {
	// fire marks a group, and keeps the loaded groups few when many are due at once.
	fire := func(group *workGroup, closed bool) error {
		if group == nil {
			return nil
		}
		if group.due, group.closed = true, closed; len(a.work) < maxWorkGroups || a.ctx.OneOff {
			return nil
		}
		return a.settle()
	}
	fired := a.ticks.Earliest() <= a.ctx.Env.Now
	err := a.ticks.Fire(a.ctx.Env.Now, func(_ int64, h state.Hash, key []byte) error { return fire(a.find(h, key), false) })
	a.ctx.WakeFor(a.ticks)
	if err == nil && a.timed() {
		window := a.spec.Close
		reached := a.ctx.Reached(window.Clock)
		fired = fired || a.closing.Earliest() <= reached
		err = a.ctx.Fire(window.Clock, a.closing, func(_ int64, h state.Hash, key []byte) error {
			group := a.find(h, key)
			if group == nil {
				return nil
			}
			gone := operator.Shift(group.end, window.Lateness-plan.Millisecond)
			if gone > reached {
				a.closing.Set(gone, h, key)
			}
			return fire(group, gone <= reached)
		})
	} else if err == nil && a.ctx.Ended() && !a.trigger.OnUpdate {
		fired = true
		err = a.open.Drain(func(h state.Hash, key []byte) error { return fire(a.find(h, key), true) })
	}
	if err == nil && fired {
		err = a.settle()
	}
	if err != nil {
		return err
	}
	return a.out.Flush()
}

func (a *aggregator) Flush() error {
	if len(a.spec.Keys) == 0 && a.spec.Close == nil && a.trigger.OnUpdate && a.ctx.State.Owns(0) {
		if id, added := a.groups.Add(0, nil, 0); added {
			a.begin(workGroup{id: id})
		}
	}
	if err := a.settle(); err != nil {
		return err
	}
	err := a.ttl.Expire(func(h state.Hash, key []byte) error {
		a.counted.take(h, key, func(h state.Hash, key []byte) {
			if id := a.groups.Find(h, key); id != state.None && len(key) > 0 {
				a.drop(id)
			}
		})
		return nil
	})
	if err != nil {
		return err
	}
	return a.out.Flush()
}

// settle emits the results that are due, and writes the loaded groups back.
func (a *aggregator) settle() error {
	for g := range a.work {
		if err := a.settleGroup(int32(g)); err != nil {
			return err
		}
	}
	a.work = a.work[:0]
	a.known.forget()
	a.fold.resize(0)
	return nil
}

func (a *aggregator) settleGroup(g int32) error {
	group := &a.work[g]
	_, shown, result, _ := a.read(group.id)
	empty := group.rows == 0 && len(a.spec.Keys) > 0
	discard := a.trigger.Discarding && (group.due || a.trigger.OnUpdate)
	if group.due || a.trigger.OnUpdate || empty {
		a.result = a.result[:0]
		if !empty && (!discard || group.pending > 0) {
			a.result = a.appendResult(a.result, g)
		}
		if err := a.replace(group.id, shown, result, a.result); err != nil {
			return err
		}
		result, group.pending = a.result, 0
	}
	switch {
	case group.closed || a.ctx.OneOff || (empty || discard) && !a.timed():
		a.drop(group.id)
	case discard:
		// The group stays for the sake of its timer, which must not be set twice.
		a.values.clear(group.id)
		group.rows = 0
		a.stored = a.appendHead(a.stored[:0], group, shown, nil)
		a.groups.Set(group.id, a.stored)
	default:
		a.stored = a.fold.appendStates(a.appendHead(a.stored[:0], group, shown, result), g)
		a.groups.Set(group.id, a.stored)
	}
	return nil
}

func (a *aggregator) appendResult(dst []byte, g int32) []byte {
	dst = append(dst, operator.ResultRow)
	if a.spec.Partial {
		a.stored = a.fold.appendStates(a.stored[:0], g)
		return changelog.AppendSpan(dst, a.stored)
	}
	a.settling = &a.work[g]
	return a.fold.appendValues(dst, 0, g, a.rowsOf)
}

// replace emits the change from one result of a group to the next.
func (a *aggregator) replace(id state.ID, shown, before, after []byte) error {
	if bytes.Equal(before, after) {
		return nil
	}
	if len(shown) == 0 {
		shown = a.groups.Key(id)
	}
	if err := a.out.Result(shown, before, -1); err != nil {
		return err
	}
	return a.out.Result(shown, after, 1)
}

func (a *aggregator) drop(id state.ID) {
	if a.ctx.OneOff {
		return
	}
	a.values.clear(id)
	if !a.timed() && !a.trigger.OnUpdate {
		a.open.Remove(a.groups.Hash(id), a.groups.Key(id))
	}
	a.groups.Delete(id)
}
