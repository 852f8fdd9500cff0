package group

import (
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/fold"
	"streamsql/dyntable/state"
)

// groupValues is what an aggregator keeps of single rows: the values that DISTINCT
// has seen, the rows of ordered calls, and the rows that EVICT may take back.
type groupValues struct {
	a          *aggregator
	appendOnly bool
	distinct   []*distinctValues
	// ordered has the sorted rows of each call that has no accumulator.
	ordered []*state.Sorted
	// frequent has, for a continuous mode, the sort keys of those rows by descending count.
	frequent []*state.Sorted
	// kept has each group's rows by age, under EVICT.
	kept          *state.Sorted
	evicted       *changelog.Batch
	evictedGroups []int32

	set        fold.Rows
	key, value []byte
}

func newGroupValues(a *aggregator, appendOnly bool) *groupValues {
	scope, input := a.ctx.State, a.ctx.Inputs[0]
	v := &groupValues{a: a, appendOnly: appendOnly, ordered: make([]*state.Sorted, len(a.fold.calls))}
	v.frequent = make([]*state.Sorted, len(v.ordered))
	for c, call := range a.fold.calls {
		if call.Ordered != nil {
			v.ordered[c] = scope.Sorted()
			if aggregate.WantsOnlyMode(call.Ordered) && !a.ctx.OneOff {
				v.frequent[c] = scope.Sorted()
			}
		}
		if !call.Distinct {
			continue
		}
		at := slices.IndexFunc(v.distinct, func(d *distinctValues) bool { return slices.Equal(d.args, call.Args) })
		if at < 0 {
			at = len(v.distinct)
			v.distinct = append(v.distinct, &distinctValues{
				args: call.Args, keys: state.NewKeys(input.Columns, call.Args),
				seen: scope.Map(), members: scope.Lists(), counts: scope.Sorted(),
			})
		}
		v.distinct[at].calls = append(v.distinct[at].calls, c)
	}
	if a.trigger.evicts() {
		v.kept, v.evicted = scope.Sorted(), changelog.NewBatch(changelog.TypesOf(input.Columns))
	}
	return v
}

// keyOf returns the hash and key of a loaded group.
func (v *groupValues) keyOf(g int32) (state.Hash, []byte) {
	id := v.a.work[g].id
	return v.a.groups.Hash(id), v.a.groups.Key(id)
}

// fold folds rows into their groups, for every call.
func (v *groupValues) fold(groups []int32, b *changelog.Batch, weights []int64) {
	f := v.a.fold
	f.filter(b, weights)
	for _, d := range v.distinct {
		d.keys.Encode(b)
		for _, c := range d.calls {
			f.calls[c].ownWeights()
		}
		if v.appendOnly {
			v.keepNew(d, groups)
		} else {
			v.keepChanged(d, groups)
		}
	}
	f.accumulate(groups)
	for c, sets := range v.ordered {
		if sets != nil {
			v.sort(c, groups, b)
		}
	}
}

func (v *groupValues) sort(c int, groups []int32, b *changelog.Batch) {
	call := &v.a.fold.calls[c]
	order, args := call.Ordered.Order(), call.args
	for i, weight := range call.weights {
		if weight == 0 || call.Ordered.SkipsNull() && args[0].IsNull(i) {
			continue
		}
		if v.key = operator.AppendOrder(v.key[:0], order, b, i); len(order) == 0 && v.appendOnly && !call.Distinct {
			v.key = binary.BigEndian.AppendUint64(v.key, v.a.ctx.State.Sequence())
		}
		v.value = changelog.AppendRow(v.value[:0], args, i)
		h, key := v.keyOf(groups[i])
		rows := v.ordered[c].Open(h, key)
		if weight = max(weight, -rows.Add(v.key, v.value, weight)); v.frequent[c] != nil {
			v.recount(v.frequent[c].Open(h, key), rows, weight)
		}
	}
}

// recount moves the sort key v.key to its place by count, after its rows have changed by weight.
func (v *groupValues) recount(frequent, rows state.Set, weight int64) {
	v.value = append(v.value[:0], v.key...)
	count := rows.Rank(state.After(v.value)) - rows.Rank(v.key)
	for _, change := range [...][2]int64{{count - weight, -1}, {count, 1}} {
		if change[0] > 0 {
			v.value = binary.BigEndian.AppendUint64(v.value[:0], ^uint64(change[0]))
			frequent.Add(v.value, v.key, change[1])
		}
	}
}

// foldEvicting folds rows, and takes back from their groups those that EVICT no longer keeps. A retraction
// takes back all of its group: only a session that changes brings any, and it retracts every row.
func (v *groupValues) foldEvicting(groups []int32, b *changelog.Batch, weights []int64) {
	emit := &v.a.trigger
	v.evicted.Reset()
	v.evictedGroups = v.evictedGroups[:0]
	for i, g := range groups {
		time := v.a.ctx.Env.Now
		if emit.KeepBy != nil {
			time = b.Cols[*emit.KeepBy].Words[i]
		}
		rows, retracts := v.kept.Open(v.keyOf(g)), weights[i] < 0
		if weights[i] = max(weights[i], 0); weights[i] > 0 {
			v.key = binary.BigEndian.AppendUint64(state.AppendTime(v.key[:0], time), v.a.ctx.State.Sequence())
			v.value = changelog.AppendRow(v.value[:0], b.Cols, i)
			rows.Add(v.key, v.value, weights[i])
		}
		for {
			oldest, surplus := emit.surplus(rows)
			if !surplus && (!retracts || rows.Len() == 0) {
				break
			}
			changelog.ReadRow(v.evicted.Cols, oldest.Value)
			v.evicted.EndRow(-1)
			v.evictedGroups = append(v.evictedGroups, g)
			rows.Add(oldest.Key, oldest.Value, -1)
		}
	}
	v.fold(groups, b, weights)
	if v.evicted.Len() > 0 {
		v.fold(v.evictedGroups, v.evicted, v.evicted.Weights)
	}
}

// clear drops what is kept of a group's rows.
func (v *groupValues) clear(id state.ID) {
	h, key := v.a.groups.Hash(id), v.a.groups.Key(id)
	for _, d := range v.distinct {
		d.counts.Open(h, key).Clear()
		takeMembers(d.members.Open(h, key), func(member state.Hash, value []byte) {
			v.key = append(append(v.key[:0], key...), value...)
			d.seen.Remove(member, v.key)
		})
	}
	for c, sets := range v.ordered {
		if sets != nil {
			sets.Open(h, key).Clear()
		}
		if sets = v.frequent[c]; sets != nil {
			sets.Open(h, key).Clear()
		}
	}
	if v.kept != nil {
		v.kept.Open(h, key).Clear()
	}
}

func (v *groupValues) rows(call int, id state.ID) aggregate.Rows {
	h, key := v.a.groups.Hash(id), v.a.groups.Key(id)
	v.set.Set, v.set.Only = v.ordered[call].Open(h, key), nil
	if frequent := v.frequent[call]; frequent != nil {
		if top, ok := frequent.Open(h, key).First(); ok {
			v.key = append(v.key[:0], top.Value...)
			v.set.Only = v.key
		}
	}
	return &v.set
}
