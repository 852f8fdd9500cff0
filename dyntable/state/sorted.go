package state

import (
	"bytes"
	"encoding/binary"
)

// Sorted keeps, under each key, a [Set] of items in order. Each set is a counted
// B-tree whose nodes are map entries, so a small set is a single entry, and a
// change to a large one dirties, and needs in memory, only one path.
type Sorted struct {
	roots, nodes *Map
	history      *history

	// path is the way to the leaf last sought for a change.
	path                         []step
	nodeKey, target, left, right []byte
	// tail says that path leads to the last leaf of a large set, and was found when the shard had
	// been renumbered one time fewer. Keys that arrive in order then need no search.
	tail int
}

// step is a node and one of its cells.
type step struct {
	m    *Map
	id   ID
	cell int
}

// Item is a member of a set. Its bytes are lent until the set changes.
type Item struct {
	Key, Value []byte
	Count      int64
}

// Set is the items under one key, ordered by their keys and then their values. No
// item's key may be a prefix of a different one. Use a set either as a multiset,
// with Add, or as a map, with Put, Get and Delete.
type Set struct {
	s    *Sorted
	hash Hash
	key  []byte
	// epoch is the version to read, or 0 for the present.
	epoch uint64
}

// Sorted returns the scope's next sorted sets.
func (s *Scope) Sorted() *Sorted { return &Sorted{roots: s.Map(), nodes: s.Map()} }

// Open returns the set under a key, which may be empty. It borrows the key.
func (s *Sorted) Open(h Hash, key []byte) Set { return Set{s: s, hash: h, key: key} }

// Warm is as for a [Map].
func (s *Sorted) Warm(hashes []Hash) { s.roots.Warm(hashes) }

func (t Set) childKey(number uint64) (Hash, []byte) {
	t.s.nodeKey = binary.LittleEndian.AppendUint64(append(t.s.nodeKey[:0], t.key...), number)
	return t.hash.With(number), t.s.nodeKey
}

// seek records the path to the first item that is not below target, within the
// leaf where target belongs, and returns that item's cell if there is one. With
// create, an absent set is begun with room for one such item; otherwise the path is left empty.
func (t Set) seek(target []byte, create bool, room int) cell {
	s := t.s
	if s.tail == s.roots.shard.renumbered+1 && t.follows(target) {
		return nil
	}
	s.path, s.tail = s.path[:0], 0
	at, last := step{m: s.roots}, true
	if create {
		var added bool
		if at.id, added = s.roots.Add(t.hash, t.key, cellHeader+room+4+nodeTrailer); added {
			s.preserve(at)
			clear(s.roots.Resize(at.id, nodeTrailer))
		}
	} else if at.id = s.roots.Find(t.hash, t.key); at.id == None {
		return nil
	}
	n := node(s.roots.Value(at.id))
	for n.level() > 0 {
		at.cell = n.route(target)
		last = last && at.cell == n.len()-1
		s.path = append(s.path, at)
		at = step{m: s.nodes, id: s.nodes.Find(t.childKey(n.cell(at.cell).child()))}
		n = s.nodes.Value(at.id)
	}
	at.cell = n.search(target)
	s.path = append(s.path, at)
	if at.cell < n.len() {
		return n.cell(at.cell)
	}
	if last && len(s.path) > 1 {
		s.tail = s.roots.shard.renumbered + 1
	}
	return nil
}

// follows reports whether target lies after all items of the path's set, which is this one,
// and if so ends the path there.
func (t Set) follows(target []byte) bool {
	root, leaf := t.s.path[0], &t.s.path[len(t.s.path)-1]
	n := node(leaf.m.Value(leaf.id))
	if root.m.Hash(root.id) != t.hash || !bytes.Equal(root.m.Key(root.id), t.key) || bytes.Compare(n.cell(n.len()-1).bytes(), target) >= 0 {
		return false
	}
	leaf.cell = n.len()
	return true
}

// Add changes the count of an item by delta, and returns the count that it had. A
// count does not go below 0, where the item is removed.
func (t Set) Add(key, value []byte, delta int64) (before int64) {
	s := t.s
	s.target = append(append(s.target[:0], key...), value...)
	c := t.seek(s.target, delta > 0, len(s.target))
	if c == nil || !bytes.Equal(c.bytes(), s.target) {
		if delta > 0 {
			t.insert(key, value, delta)
		}
		return 0
	}
	if before = c.count(); before+delta > 0 {
		s.recount(s.path, delta)
	} else {
		t.remove(1, before)
	}
	return before
}

// Put makes value the value of a key, with a count of 1, and reports whether the key is new.
func (t Set) Put(key, value []byte) (added bool) {
	c := t.seek(key, true, len(key)+len(value))
	if c == nil || !bytes.HasPrefix(c.bytes(), key) {
		t.insert(key, value, 1)
		return true
	}
	leaf := t.s.path[len(t.s.path)-1]
	t.s.preserve(leaf)
	if size := cellHeader + len(key) + len(value); size == len(c) {
		leaf.m.Edit(leaf.id)
	} else {
		removeCells(leaf.m, leaf.id, leaf.cell, leaf.cell+1)
		c = insertCell(leaf.m, leaf.id, leaf.cell, size)
	}
	c.fill(key, value, 1)
	t.split()
	return false
}

// Become makes one copy of an item all that a set holds, which must have at most one now.
func (t Set) Become(key, value []byte) {
	size := cellHeader + len(key) + len(value)
	root := step{m: t.s.roots}
	root.id, _ = root.m.Add(t.hash, t.key, size+4+nodeTrailer)
	t.s.preserve(root)
	n := root.m.resize(root.id, size+4+nodeTrailer, 0, size+4+nodeTrailer)
	cell(n).fill(key, value, 1)
	binary.LittleEndian.PutUint32(n[size:], uint32(size))
	binary.LittleEndian.PutUint64(n[size+4:], 1)
}

// Delete removes a key, and reports whether it was there.
func (t Set) Delete(key []byte) bool {
	c := t.seek(key, false, 0)
	if c == nil || !bytes.HasPrefix(c.bytes(), key) {
		return false
	}
	t.remove(1, c.count())
	return true
}

// DropLast removes up to n copies of the greatest item of a set that is not empty, and returns how many.
func (t Set) DropLast(n int64) int64 {
	s := t.s
	s.path, s.tail = s.path[:0], 0
	at := step{m: s.roots, id: s.roots.Find(t.hash, t.key)}
	for {
		current := node(at.m.Value(at.id))
		at.cell = current.len() - 1
		s.path = append(s.path, at)
		last := current.cell(at.cell)
		switch {
		case current.level() > 0:
			at = step{m: s.nodes, id: s.nodes.Find(t.childKey(last.child()))}
		case last.count() > n:
			s.recount(s.path, -n)
			return n
		default:
			n = last.count()
			t.remove(1, n)
			return n
		}
	}
}

// DropBelow removes the items that are below a bound, a leaf at a time.
func (t Set) DropBelow(bound []byte) {
	for whole := true; whole && t.seek(nil, false, 0) != nil; {
		at := t.s.path[len(t.s.path)-1]
		leaf := node(at.m.Value(at.id))
		items, count := leaf.search(bound), int64(0)
		if items == 0 {
			return
		}
		if whole = items == leaf.len(); len(t.s.path) > 1 {
			count = leaf.sum(items)
		}
		t.remove(items, count)
	}
}

// Clear removes every item.
func (t Set) Clear() {
	if id := t.s.roots.Find(t.hash, t.key); id != None {
		t.s.tail = 0
		t.clear(step{m: t.s.roots, id: id})
	}
}

func (t Set) clear(at step) {
	if n := node(at.m.Value(at.id)); n.level() > 0 {
		for i := range n.len() {
			t.clear(step{m: t.s.nodes, id: t.s.nodes.Find(t.childKey(n.cell(i).child()))})
		}
	}
	t.s.preserve(at)
	at.m.Delete(at.id)
}

// recount adds delta to the count of each cell on a path.
func (s *Sorted) recount(path []step, delta int64) {
	for _, at := range path {
		s.preserve(at)
		c := node(at.m.Edit(at.id)).cell(at.cell)
		c.setCount(c.count() + delta)
	}
}

// insert adds an item at the end of the path.
func (t Set) insert(key, value []byte, count int64) {
	s := t.s
	leaf := s.path[len(s.path)-1]
	s.recount(s.path[:len(s.path)-1], count)
	s.preserve(leaf)
	insertCell(leaf.m, leaf.id, leaf.cell, cellHeader+len(key)+len(value)).fill(key, value, count)
	t.split()
}

// remove takes out some items, of a total count, from the end of the path on, and every node that
// this leaves empty. Nodes are not merged: one that is nearly empty is also nearly free.
func (t Set) remove(items int, count int64) {
	s := t.s
	s.recount(s.path[:len(s.path)-1], -count)
	for depth := len(s.path) - 1; depth >= 0; depth-- {
		at := s.path[depth]
		s.preserve(at)
		if node(at.m.Value(at.id)).len() > items {
			removeCells(at.m, at.id, at.cell, at.cell+items)
			return
		}
		at.m.Delete(at.id)
		items = 1
	}
}

// split divides each overfull node on the path, from the leaf up.
func (t Set) split() {
	s := t.s
	for depth := len(s.path) - 1; depth >= 0; depth-- {
		at := s.path[depth]
		n := node(at.m.Value(at.id))
		if !n.overfull() {
			return
		}
		s.tail = 0
		// Keys that arrive in order leave full nodes behind them.
		cut, room := n.len()/2, len(n)*3/4
		if at.cell == n.len()-1 {
			cut, room = at.cell, len(n)
		}
		s.left, s.right = n.appendCells(s.left[:0], 0, cut), n.appendCells(s.right[:0], cut, n.len())
		left, right := node(s.left), node(s.right)
		if depth == 0 {
			t.raiseRoot(left)
			depth++
		} else {
			at.m.Set(at.id, left)
		}
		parent := &s.path[depth-1]
		s.preserve(*parent)
		node(parent.m.Edit(parent.id)).cell(parent.cell).setCount(left.total())
		parent.cell++
		t.addChild(*parent, separator(left, right), right, max(room, len(right)))
	}
}

// raiseRoot makes the root one level higher, with child as its only child.
func (t Set) raiseRoot(child node) {
	root := &t.s.path[0]
	root.cell = 0
	binary.LittleEndian.PutUint64(root.m.Resize(root.id, nodeTrailer), child.trailer()&^0xffff+1<<16)
	t.addChild(*root, nil, child, len(child))
}

// addChild stores a new node, and inserts its cell in a parent.
func (t Set) addChild(parent step, least []byte, child node, room int) {
	s := t.s
	root := node(s.roots.Edit(s.path[0].id))
	binary.LittleEndian.PutUint64(root[len(root)-nodeTrailer:], root.trailer()+1<<24)
	h, key := t.childKey(root.trailer() >> 24)
	id, _ := s.nodes.Add(h, key, room)
	s.preserve(step{m: s.nodes, id: id})
	s.nodes.Set(id, child)
	insertCell(parent.m, parent.id, parent.cell, cellHeader+len(least)+8).fill(least, key[len(key)-8:], child.total())
}

// separator returns short bytes that are above all of left and not above any of right.
func separator(left, right node) []byte {
	if right.level() > 0 {
		return right.cell(0).item().Key
	}
	below, above := left.cell(left.len()-1).bytes(), right.cell(0).bytes()
	n := 0
	for n < len(below) && below[n] == above[n] {
		n++
	}
	return above[:n+1]
}
