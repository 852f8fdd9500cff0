package join

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// temporalJoin keeps each left row until the watermark reaches its time, and under
// each key the right side's versions by time, back to the one in force at the watermark.
type temporalJoin struct {
	*pairer
	times    [2]int
	waiting  *state.Timers
	versions *state.Sorted
	// pruning has a timer for the time of each version.
	pruning *state.Timers

	ready       *changelog.Batch
	time, value []byte
}

// A version is one of these kinds, and then its stored row.
const (
	versionLive = iota
	// versionRetracted is a version that was retracted under its own time. If another
	// follows it, that was an update and it holds until then; if none does, it was deleted.
	versionRetracted
	// versionDeleted is a deletion that carries a time of its own.
	versionDeleted
)

// NewTemporal returns the operator of a [plan.TemporalJoin].
func NewTemporal(c *operator.Context) (operator.Operator, error) {
	spec := c.Node.TemporalJoin
	p, err := newPairer(c, asJoin(c.Node, spec.Keys, spec.Condition, spec.Outer))
	if err != nil {
		return nil, err
	}
	j := &temporalJoin{
		pairer: p, times: spec.Times, waiting: c.State.Timers(), versions: c.State.Sorted(), pruning: c.State.Timers(),
		ready: changelog.NewBatch(c.InputTypes(0)),
	}
	p.keepMarks, p.matched = true, p.flagMatch
	return j, nil
}

func (j *temporalJoin) Push(input int, b *changelog.Batch) error {
	keys := j.begin(input, b)
	for i, time := range b.Cols[j.times[input]].Words {
		h, key := keys.Hashes[i], keys.Key(i)
		mark := j.ctx.Mark(plan.EventTime, b, i)
		if input == 1 {
			// A late version is not for the rows that the watermark had reached before it came.
			if time <= mark && j.waiting.Earliest() <= mark && j.ctx.Inputs[1].AppendOnly {
				if err := j.joinUpTo(mark); err != nil {
					return err
				}
				j.input, j.probe = input, b
			}
			if !j.unmatchable(i) {
				j.change(h, key, i, time)
			}
			continue
		}
		j.value = changelog.AppendWord(changelog.AppendWord(j.value[:0], b.Weights[i]), mark)
		j.value = changelog.AppendRow(j.value, b.Cols, i)
		j.waiting.Set(time, h, j.value)
	}
	return nil
}

// change applies row i of the right side.
func (j *temporalJoin) change(h state.Hash, key []byte, i int, time int64) {
	versions := j.versions.Open(h, key)
	j.time = state.AppendTime(j.time[:0], time)
	switch version, exists := versions.Get(j.time); {
	case j.probe.Weights[i] > 0:
		// An update that moves the time back leaves nothing of the version that it replaces.
		if last, ok := versions.Last(); ok && last.Value[0] == versionRetracted && state.ReadTime(last.Key) > time {
			versions.Delete(append(j.value[:0], last.Key...))
		}
		j.value = j.appendStored(append(j.value[:0], versionLive), i)
	case exists && version[0] != versionDeleted:
		j.value = append(append(j.value[:0], versionRetracted), version[1:]...)
	default:
		j.value = append(j.value[:0], versionDeleted)
	}
	versions.Put(j.time, j.value)
	j.pruning.Set(time, h, key)
}

// versionAt returns the version that began last, at or before a time.
func (j *temporalJoin) versionAt(versions state.Set, time int64) (version state.Item, ok bool) {
	j.time = state.AppendTime(j.time[:0], time)
	versions.Descend(state.After(j.time), func(item state.Item) bool {
		version, ok = item, true
		return false
	})
	return version, ok
}

func holds(versions state.Set, version state.Item) bool {
	if version.Value[0] == versionRetracted {
		last, _ := versions.Last()
		return state.ReadTime(last.Key) != state.ReadTime(version.Key)
	}
	return version.Value[0] == versionLive
}

func (j *temporalJoin) Advance() error { return j.joinUpTo(j.ctx.Reached(plan.EventTime)) }

// joinUpTo joins the left rows that a watermark has reached.
func (j *temporalJoin) joinUpTo(watermark int64) error {
	err := j.waiting.Fire(watermark, func(_ int64, _ state.Hash, payload []byte) error {
		weight, rest := changelog.ReadWord(payload)
		mark, row := changelog.ReadWord(rest)
		changelog.ReadRow(j.ready.Cols, row)
		j.ready.Marks = append(j.ready.Marks, mark)
		if j.ready.EndRow(weight); j.ready.Full() {
			return j.joinReady()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.joinReady()
}

func (j *temporalJoin) joinReady() error {
	b := j.ready
	if b.Len() == 0 {
		return nil
	}
	defer b.Reset()
	keys := j.beginFlagged(0, b)
	for i, time := range b.Cols[j.times[0]].Words {
		versions := j.versions.Open(keys.Hashes[i], keys.Key(i))
		// Versions from before the one in force at the row's mark may be gone, so none counts.
		switch version, ok := j.versionAt(versions, max(time, b.Marks[i])); {
		case !ok || j.unmatchable(i):
		case state.ReadTime(version.Key) > time:
			j.ctx.Out.Late(b, i)
		case holds(versions, version):
			if _, err := j.pair(i, b.Weights[i], version.Value[1:], 1); err != nil {
				return err
			}
		}
	}
	return j.padUnmatched()
}

// Flush prunes versions. That waits for the end of a step, when no update is half applied.
func (j *temporalJoin) Flush() error {
	reached := j.ctx.Reached(plan.EventTime)
	return j.pruning.Fire(reached, func(_ int64, h state.Hash, key []byte) error {
		versions := j.versions.Open(h, key)
		current, ok := j.versionAt(versions, reached)
		if !ok {
			return nil
		}
		keepFrom := state.ReadTime(current.Key)
		if !holds(versions, current) {
			keepFrom++
		}
		for first, ok := versions.First(); ok && state.ReadTime(first.Key) < keepFrom; first, ok = versions.First() {
			versions.Delete(append(j.time[:0], first.Key...))
		}
		return nil
	})
}
