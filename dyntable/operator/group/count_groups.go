package group

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// countGroups ties the groups of an aggregator to the count windows that they lie in. If a
// window can have several, it lists them under the window's key until that closes.
type countGroups struct {
	a       *aggregator
	windows *state.Keys
	members *state.Lists
	member  []byte
}

func newCountGroups(a *aggregator) *countGroups {
	g := &countGroups{a: a, windows: a.keys}
	if columns := a.spec.Close.Window; columns != nil {
		g.windows, g.members = state.NewKeys(a.ctx.Inputs[0].Columns, columns), a.ctx.State.Lists()
	}
	return g
}

// begin follows the encoding of a batch's keys, and puts each group on the shard of its window.
func (g *countGroups) begin(b *changelog.Batch) {
	if g.members != nil {
		g.windows.Encode(b)
		for i, h := range g.windows.Hashes {
			g.a.keys.Hashes[i] = h.With(uint64(g.a.keys.Hashes[i]))
		}
	}
	g.a.ttl.Touch(g.windows)
}

// enlist notes the new group of row i.
func (g *countGroups) enlist(i int) {
	if g != nil && g.members != nil {
		g.member = changelog.AppendSpan(binary.LittleEndian.AppendUint32(g.member[:0], uint32(g.a.keys.Hashes[i])), g.a.keys.Key(i))
		g.members.Append(g.windows.Hashes[i], g.windows.Key(i), g.member, 1)
	}
}

// take visits the keys of a window's groups, some of which may be gone, and forgets them.
// Without count windows, a key is that of its one group.
func (g *countGroups) take(h state.Hash, key []byte, visit func(h state.Hash, key []byte)) {
	if g == nil || g.members == nil {
		visit(h, key)
		return
	}
	takeMembers(g.members.Open(h, key), visit)
}

// takeMembers visits a list whose records are each a hash and a span, and deletes it.
func takeMembers(members state.List, visit func(h state.Hash, key []byte)) {
	for n := range members.Chunks() {
		for rest := members.Chunk(n); len(rest) > 0; {
			h := state.Hash(binary.LittleEndian.Uint32(rest))
			var key []byte
			key, rest = changelog.ReadSpan(rest[4:])
			visit(h, key)
		}
	}
	members.Clear()
}

// close marks the groups of the window that row i fills.
func (g *countGroups) close(i int) {
	g.take(g.windows.Hashes[i], g.windows.Key(i), func(h state.Hash, key []byte) {
		if group := g.a.find(h, key); group != nil {
			group.due, group.closed = true, true
		}
	})
}
