// Package fold computes one aggregate call, with its FILTER and DISTINCT, over a single
// group that rows enter and leave a few at a time: a window frame, or a pattern's match.
package fold

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// Group is the aggregate of the rows that have been added and not removed. What it
// knows is its stored state and, unless it is [Group.Compact], its bag.
type Group struct {
	call     aggregate.Call
	function aggregate.Function
	// bag holds the arguments of the rows: by value for DISTINCT, and otherwise in the
	// order that the function wants.
	bag Rows
	// canonical says that equal arguments have equal bytes.
	canonical bool

	args                []*changelog.Vector
	key, value, visible []byte
	distinct            aggregate.Slice
	row, group          [1]int32
	weight              [1]int64
}

// New returns a group for a call over the input. If appendOnly, no row may be removed.
func New(call aggregate.Call, input []changelog.Type, appendOnly bool, env *expr.Env) (*Group, error) {
	call = aggregate.Normalize(call, appendOnly)
	function, err := aggregate.Compile(call, input, appendOnly, env)
	g := &Group{call: call, function: function, canonical: true}
	for _, column := range call.Args {
		g.args = append(g.args, changelog.NewVector(input[column]))
		g.canonical = g.canonical && input[column].Canonical()
	}
	return g, err
}

// Compact reports whether the group needs no bag.
func (g *Group) Compact() bool { return g.function.Accumulator != nil && !g.call.Distinct }

// Open makes the group the one that has a bag and the state at the start of stored, and
// returns what follows that. With nothing stored, the bag must be empty, and so is the group.
func (g *Group) Open(bag state.Set, stored []byte) []byte {
	g.bag.Set = bag
	a := g.function.Accumulator
	if a == nil {
		return stored
	}
	a.Resize(0)
	a.Resize(1)
	if len(stored) == 0 {
		return nil
	}
	return a.Merge(0, stored)
}

// AppendState appends what Open takes.
func (g *Group) AppendState(dst []byte) []byte {
	if g.function.Accumulator == nil {
		return dst
	}
	return g.function.Accumulator.AppendState(dst, 0)
}

// Add adds row i of b if sign is 1, and removes it if sign is -1. Rows are ordered by
// their places where the call does not order them; no place is a prefix of another.
func (g *Group) Add(b *changelog.Batch, i int, place []byte, sign int64) {
	if g.key = g.key[:0]; g.call.Filter != nil && !b.Cols[*g.call.Filter].IsTrue(i) {
		return
	}
	g.row[0] = int32(i)
	for a, column := range g.call.Args {
		g.args[a].Gather(b.Cols[column], g.row[:])
	}
	ordered := g.function.Ordered
	switch {
	case g.Compact():
		g.accumulate(sign)
		return
	case ordered != nil && ordered.SkipsNull() && g.args[0].IsNull(0):
		return
	}
	g.value = changelog.AppendRow(g.value[:0], g.args, 0)
	if ordered != nil {
		for _, k := range ordered.Order() {
			g.key = changelog.AppendSortKey(g.key, b.Cols[k.Column], i, k.Descending, k.NullsFirst)
		}
	}
	if g.call.Distinct {
		g.addDistinct(sign)
	} else {
		g.key = append(g.key, place...)
		g.bag.Add(g.key, g.value, sign)
	}
}

// DropOutdone is for a min or max that was just given a row which will outlast all the others.
// It forgets the rows with worse values, since they can never be the result. They may still be removed.
func (g *Group) DropOutdone() {
	for len(g.key) > 0 {
		last, _ := g.bag.Last()
		if bytes.Compare(last.Key, g.key) <= 0 {
			return
		}
		g.bag.DropLast(last.Count)
	}
}

func (g *Group) accumulate(weight int64) {
	g.weight[0] = weight
	g.function.Accumulator.Add(g.group[:], g.args, g.weight[:])
}

// addDistinct lets the first of the equal values in the bag, such as 1.0 and 1.00, stand for all.
func (g *Group) addDistinct(sign int64) {
	for _, v := range g.args {
		g.key = changelog.AppendSortKey(g.key, v, 0, false, false)
	}
	if g.function.Ordered != nil {
		g.bag.Add(g.key, g.value, sign)
		return
	}
	if g.canonical {
		if before := g.bag.Add(g.key, g.value, sign); (before > 0) != (before+sign > 0) {
			g.accumulate(sign)
		}
		return
	}
	before, had := g.bag.Get(g.key)
	g.visible = append(g.visible[:0], before...)
	g.bag.Add(g.key, g.value, sign)
	after, has := g.bag.Get(g.key)
	if bytes.Equal(g.visible, after) {
		return
	}
	if had {
		g.accumulateStored(g.visible, -1)
	}
	if has {
		g.accumulateStored(after, 1)
	}
}

func (g *Group) accumulateStored(args []byte, weight int64) {
	for _, v := range g.args {
		v.Reset()
		args = v.ReadValue(args)
	}
	g.accumulate(weight)
}

// Result appends the group's value to out, and fails as an [aggregate.Accumulator] does.
func (g *Group) Result(out *changelog.Vector) *sqlerr.Error {
	switch {
	case g.function.Accumulator != nil:
		return g.function.Accumulator.Result(0, out)
	case !g.call.Distinct:
		return g.function.Ordered.Result(&g.bag, out)
	}
	g.distinct.Reset()
	var last []byte
	g.bag.Ascend(nil, func(item state.Item) bool {
		if !bytes.Equal(item.Key, last) {
			g.distinct.Append(item.Value, 1)
		}
		last = item.Key
		return true
	})
	return g.function.Ordered.Result(&g.distinct, out)
}
