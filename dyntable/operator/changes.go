package operator

import (
	"bytes"
	"cmp"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// Changes gathers changes to the ordered rows of many keys, so that they can be applied key by
// key and in order, without those that cancel. It holds no pointer for each.
type Changes struct {
	list []Change
	data []byte
}

// Change is one of [Changes], which has its bytes: a key, and then an item of an order and a row.
type Change struct {
	hash          state.Hash
	keySize, size int32
	// OrderSize is how much of the item is its order.
	OrderSize int32
	at        int
	Weight    int64
}

// MaxGathered bounds the changes, or changed keys, that wait in an operator which can emit before the step ends.
const MaxGathered = 1 << 13

// Add gathers a change to row i of cols.
func (g *Changes) Add(h state.Hash, key, order []byte, cols []*changelog.Vector, i int, weight int64) {
	at := len(g.data)
	g.data = changelog.AppendRow(append(append(g.data, key...), order...), cols, i)
	g.list = append(g.list, Change{h, int32(len(key)), int32(len(g.data) - at), int32(len(order)), at, weight})
}

// Len returns the number of changes.
func (g *Changes) Len() int { return len(g.list) }

// Memory returns the bytes that the changes take.
func (g *Changes) Memory() int64 {
	const changeSize = 32
	return int64(len(g.data) + changeSize*len(g.list))
}

// Item returns a change's order followed by its row.
func (g *Changes) Item(c Change) []byte { return g.bytes(c)[c.keySize:] }

func (g *Changes) bytes(c Change) []byte { return g.data[c.at:][:c.size] }

// Drain lends visit the net changes of each key, in order of their items, and empties the list.
func (g *Changes) Drain(visit func(h state.Hash, key []byte, changes []Change) error) error {
	for rest := g.net(); len(rest) > 0; {
		key, n := g.bytes(rest[0])[:rest[0].keySize], 1
		for n < len(rest) && bytes.HasPrefix(g.bytes(rest[n]), key) {
			n++
		}
		if err := visit(rest[0].hash, key, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	if g.list, g.data = g.list[:0], g.data[:0]; cap(g.data) > 4*changelog.BatchBytes {
		*g = Changes{}
	}
	return nil
}

// net sorts the changes by key and item, and sums those of one item.
func (g *Changes) net() []Change {
	slices.SortFunc(g.list, func(a, b Change) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return bytes.Compare(g.bytes(a), g.bytes(b))
	})
	net := g.list[:0]
	for _, c := range g.list {
		if last := len(net) - 1; last >= 0 && bytes.Equal(g.bytes(net[last]), g.bytes(c)) {
			net[last].Weight += c.Weight
		} else {
			net = append(net, c)
		}
	}
	return slices.DeleteFunc(net, func(c Change) bool { return c.Weight == 0 })
}
