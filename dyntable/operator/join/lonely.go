package join

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// noteMatch counts a match for both of its rows.
func (j *join) noteMatch(i int32, other []byte, copies int64) error {
	j.matches[i] += copies
	side := 1 - j.input
	if j.condition == nil || !j.sides[side].lonely {
		return nil
	}
	keys, counts := j.sides[j.input].keys, j.stores[side].matches
	id := counts.Find(j.rowKey(keys.Hashes[i], keys.Key(int(i)), other))
	value := counts.Edit(id)
	total, before := int64(binary.LittleEndian.Uint64(value)), int64(binary.LittleEndian.Uint64(value[8:]))
	after := before + j.weights[i]*copies
	binary.LittleEndian.PutUint64(value[8:], uint64(after))
	if (before == 0) == (after == 0) {
		return nil
	}
	return j.changeLonely(side, other, total, before > 0)
}

// changeLonely emits the effect of a row's getting its first match, or losing its last.
func (j *join) changeLonely(input int, row []byte, copies int64, lost bool) error {
	if lost == (j.spec.Kind == plan.Semi) {
		copies = -copies
	}
	return j.emitAlone(input, row, copies)
}

// settleOwn emits the batch's rows that stand alone, and records the matches of those that are kept.
func (j *join) settleOwn(keys *state.Keys, keep bool) error {
	counts := j.stores[j.input].matches
	for i, weight := range j.weights {
		if weight == 0 {
			continue
		}
		j.row = j.appendStored(j.row[:0], i)
		if (j.matches[i] > 0) == (j.spec.Kind == plan.Semi) {
			if err := j.emitOwnAlone(i, j.row, weight); err != nil {
				return err
			}
		}
		if !keep || j.condition == nil || j.unmatchable(i) {
			continue
		}
		h, key := j.rowKey(keys.Hashes[i], keys.Key(i), j.row)
		id, added := counts.Add(h, key, 16)
		if !added {
			weight += int64(binary.LittleEndian.Uint64(counts.Value(id)))
		}
		if weight == 0 {
			counts.Delete(id)
			continue
		}
		value := counts.Resize(id, 16)
		binary.LittleEndian.PutUint64(value, uint64(weight))
		binary.LittleEndian.PutUint64(value[8:], uint64(weight*j.matches[i]))
	}
	return nil
}

// holding keeps back a one-off join's lonely rows until they are certain.
type holding struct {
	operator.Output
	j *join
}

func (h holding) Emit(b *changelog.Batch) error {
	j := h.j
	if j.ctx.Progress.Ended[1-j.input] && j.ctx.Inputs[j.input].AppendOnly && !j.sides[1-j.input].lonely {
		return h.Output.Emit(b)
	}
	j.held.Add(b)
	return nil
}
