package join

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// intervalJoin keeps, under each key, each side's rows by time, until the watermark
// has passed the last time that could match them. A row of a lonely side that never
// matched is emitted then.
type intervalJoin struct {
	*pairer
	bounds *plan.Interval
	stores [2]intervalStore

	time, row []byte
}

type intervalStore struct {
	// A row at time t matches the other side's from t+low to t+high.
	low, high int64
	rows      *state.Sorted
	// matched has an entry, under its key and itself, for each row of a lonely side that has had a match.
	matched *state.Map
	// timers has, for each key, one for the earliest row of a lonely side. The other rows are in no
	// hurry to go: their key's timer is for the row that was the latest when it was set.
	timers *state.Timers
}

func newIntervalJoin(c *operator.Context) (operator.Operator, error) {
	spec := c.Node.Join
	p, err := newPairer(c, spec, spec.Interval.Times[:]...)
	if err != nil {
		return nil, err
	}
	j := &intervalJoin{pairer: p, bounds: spec.Interval}
	p.keepMarks, p.lag = true, spec.Interval.Lag()
	for s := range j.stores {
		j.stores[s] = intervalStore{rows: c.State.Sorted(), matched: c.State.Map(), timers: c.State.Timers()}
		j.stores[s].timers.Warm = j.stores[s].rows.Warm
	}
	j.stores[0].low, j.stores[0].high = spec.Interval.Low, spec.Interval.High
	j.stores[1].low, j.stores[1].high = -spec.Interval.High, -spec.Interval.Low
	if p.sides[0].lonely || p.sides[1].lonely {
		p.matched = j.noteMatch
	}
	return j, nil
}

func (j *intervalJoin) Push(input int, b *changelog.Batch) error {
	keys, times := j.beginFlagged(input, b), b.Cols[j.bounds.Times[input]]
	own, other := &j.stores[input], &j.stores[1-input]
	own.rows.Warm(keys.Hashes)
	other.rows.Warm(keys.Hashes)
	for i, time := range times.Words {
		if j.unmatchable(i) || times.IsNull(i) {
			continue
		}
		// Rows that the mark has expired may still be stored; they do not count.
		from := max(operator.Shift(time, own.low), operator.Shift(j.ctx.Mark(j.bounds.Clock, b, i), -other.high))
		j.time = state.AppendTime(j.time[:0], from)
		if err := j.pairSet(i, b.Weights[i], other.rows.Open(keys.Hashes[i], keys.Key(i)), j.time, operator.Shift(time, own.high)); err != nil {
			return err
		}
	}
	if err := j.testPairs(); err != nil {
		return err
	}
	for i := range b.Len() {
		if err := j.keep(keys, times, i); err != nil {
			return err
		}
	}
	return j.alone.Flush()
}

// keep stores row i, unless nothing more can match it.
func (j *intervalJoin) keep(keys *state.Keys, times *changelog.Vector, i int) error {
	own, h, key, weight := &j.stores[j.input], keys.Hashes[i], keys.Key(i), j.probe.Weights[i]
	time, mark := times.Words[i], j.ctx.Mark(j.bounds.Clock, j.probe, i)
	j.row = j.appendStored(j.row[:0], i)
	if expired := operator.Shift(time, own.high) < mark; expired || j.unmatchable(i) || times.IsNull(i) {
		if expired && time < mark && !times.IsNull(i) {
			j.ctx.Out.Late(j.probe, i)
		}
		if !j.standsAlone(j.input, j.hasMatch[i]) {
			return nil
		}
		return j.emitOwnAlone(i, j.row, weight)
	}
	rows := own.rows.Open(h, key)
	if j.needsTimer(rows, time) {
		own.timers.Set(operator.Shift(time, own.high+1), h, key)
	}
	j.time = state.AppendTime(j.time[:0], time)
	rows.Add(j.time, j.row, weight)
	if j.hasMatch[i] && j.sides[j.input].lonely {
		j.markMatched(j.input, h, key, j.row)
	}
	return nil
}

func (j *intervalJoin) needsTimer(rows state.Set, time int64) bool {
	if !j.sides[j.input].lonely {
		return rows.Empty()
	}
	first, ok := rows.First()
	return !ok || time < state.ReadTime(first.Key)
}

func (j *intervalJoin) markMatched(input int, h state.Hash, key, row []byte) {
	h, key = j.rowKey(h, key, row)
	j.stores[input].matched.Add(h, key, 0)
}

func (j *intervalJoin) noteMatch(i int32, other []byte, _ int64) error {
	j.hasMatch[i] = true
	if side, keys := 1-j.input, j.sides[j.input].keys; j.sides[side].lonely {
		j.markMatched(side, keys.Hashes[i], keys.Key(int(i)), other)
	}
	return nil
}

// standsAlone reports whether a row that will have no more matches is emitted by itself.
func (j *intervalJoin) standsAlone(input int, matched bool) bool {
	return j.sides[input].lonely && matched == (j.spec.Kind == plan.Semi)
}

func (j *intervalJoin) Advance() error {
	for s := range j.stores {
		err := j.ctx.Fire(j.bounds.Clock, j.stores[s].timers, func(_ int64, h state.Hash, key []byte) error { return j.expire(s, h, key) })
		if err != nil {
			return err
		}
	}
	return j.alone.Flush()
}

func (j *intervalJoin) expire(input int, h state.Hash, key []byte) (err error) {
	store, reached := &j.stores[input], j.ctx.Reached(j.bounds.Clock)
	rows := store.rows.Open(h, key)
	dueOf := func(item state.Item) int64 { return operator.Shift(state.ReadTime(item.Key), store.high+1) }
	if !j.sides[input].lonely {
		if last, ok := rows.Last(); !ok || dueOf(last) <= reached {
			rows.Clear()
		} else {
			store.timers.Set(dueOf(last), h, key)
			j.time = state.AppendTime(j.time[:0], operator.Shift(reached, -store.high))
			rows.DropBelow(j.time)
		}
		return nil
	}
	expired, remains := false, false
	rows.Ascend(nil, func(item state.Item) bool {
		if remains = dueOf(item) > reached; remains {
			// A timer that expired nothing was overtaken by another, which has been set again.
			if j.time = append(j.time[:0], item.Key...); expired {
				store.timers.Set(dueOf(item), h, key)
			}
			return false
		}
		expired, err = true, j.retire(input, h, key, item)
		return err == nil
	})
	if !remains {
		rows.Clear()
	} else if expired {
		rows.DropBelow(j.time)
	}
	return err
}

// retire is told of a row of a lonely side that will have no more matches.
func (j *intervalJoin) retire(input int, h state.Hash, key []byte, row state.Item) error {
	matched := j.stores[input].matched
	id := matched.Find(j.rowKey(h, key, row.Value))
	if id != state.None {
		matched.Delete(id)
	}
	if j.standsAlone(input, id != state.None) {
		return j.emitAlone(input, row.Value, row.Count)
	}
	return nil
}
