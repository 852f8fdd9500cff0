package group

import (
	"bytes"
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// distinctValues serves the DISTINCT calls that have the same arguments.
type distinctValues struct {
	args  []int
	keys  *state.Keys
	calls []int
	// Over an append-only input, seen has a flag for each call under the group's key and
	// the value, and members lists a group's values if groups can be dropped.
	seen    *state.Map
	members *state.Lists
	// Otherwise counts has, for each group, the copies of each call and value and,
	// under call numbers that follow the last, the forms that keepForms remembers.
	counts *state.Sorted
	hashes []state.Hash
}

// keepNew gives a weight of 1 to the rows whose value is new to a call, and 0 to the rest.
func (v *groupValues) keepNew(d *distinctValues, groups []int32) {
	a, calls := v.a, v.a.fold.calls
	droppable := a.spec.Close != nil || a.trigger.Discarding || a.ctx.TTL > 0
	d.hashes = d.hashes[:0]
	for i, g := range groups {
		d.hashes = append(d.hashes, a.groups.Hash(a.work[g].id).With(uint64(d.keys.Hashes[i])))
	}
	d.seen.Warm(d.hashes)
	for i, g := range groups {
		h, key := v.keyOf(g)
		v.key = append(append(v.key[:0], key...), d.keys.Key(i)...)
		id, added := d.seen.Add(d.hashes[i], v.key, len(d.calls))
		if added {
			clear(d.seen.Resize(id, len(d.calls)))
			if droppable {
				v.value = changelog.AppendSpan(binary.LittleEndian.AppendUint32(v.value[:0], uint32(d.hashes[i])), d.keys.Key(i))
				d.members.Append(h, key, v.value, 1)
			}
		}
		for n, seen := range d.seen.Value(id) {
			weight := &calls[d.calls[n]].weights[i]
			if *weight != 0 && seen == 0 {
				*weight, d.seen.Edit(id)[n] = 1, 1
			} else {
				*weight = 0
			}
		}
	}
}

// keepChanged gives a weight of 1 to a value's first copy, -1 to the removal of its last, and 0 to the rest.
func (v *groupValues) keepChanged(d *distinctValues, groups []int32) {
	for i, g := range groups {
		counts := d.counts.Open(v.keyOf(g))
		for n, c := range d.calls {
			weight := &v.a.fold.calls[c].weights[i]
			if *weight != 0 {
				v.key = changelog.AppendWord(v.key[:0], int64(n))
				before := counts.Add(v.key, d.keys.Key(i), *weight)
				*weight = min(max(before+*weight, 0), 1) - min(before, 1)
			}
		}
	}
	for n, c := range d.calls {
		if !d.keys.Readable() && v.a.fold.calls[c].Name != "count" {
			v.keepForms(d, n, groups)
		}
	}
}

// keepForms is for values that can be equal and yet differ, as 1.0 and 1.00 do. It makes
// call n of d take back the form that it folded, whichever copy is the last to go.
func (v *groupValues) keepForms(d *distinctValues, n int, groups []int32) {
	call := &v.a.fold.calls[d.calls[n]]
	var swapped []*changelog.Vector
	for i, weight := range call.weights {
		if weight == 0 {
			continue
		}
		forms := d.counts.Open(v.keyOf(groups[i]))
		v.key = append(changelog.AppendWord(v.key[:0], int64(len(d.calls)+n)), d.keys.Key(i)...)
		v.value = changelog.AppendRow(v.value[:0], call.args, i)
		// A checkpoint may hold a value without its form.
		if folded, ok := forms.Get(v.key); ok && !bytes.Equal(folded, v.value) {
			if v.value = append(v.value[:0], folded...); swapped == nil {
				for _, arg := range call.args {
					swapped = append(swapped, changelog.NewVector(arg.Type))
				}
			}
			fillFrom(swapped, call.args, i)
			changelog.ReadRow(swapped, v.value)
		}
		forms.Add(v.key, v.value, weight)
	}
	if swapped != nil {
		fillFrom(swapped, call.args, len(call.weights))
		call.args = swapped
	}
}

// fillFrom extends some columns to n rows, with the values that others have there.
func fillFrom(cols, from []*changelog.Vector, n int) {
	for c, col := range cols {
		for col.Len() < n {
			col.AppendFrom(from[c], col.Len())
		}
	}
}
