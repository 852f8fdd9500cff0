package state

import "bytes"

func (t Set) read(m *Map, h Hash, key []byte) node {
	if t.epoch != 0 {
		if old, ok := t.s.history.find(m, key, t.epoch); ok {
			return old
		}
	}
	value, _ := m.Get(h, key)
	return value
}

func (t Set) root() node { return t.read(t.s.roots, t.hash, t.key) }

func (t Set) child(n node, i int) node {
	h, key := t.childKey(n.cell(i).child())
	return t.read(t.s.nodes, h, key)
}

// Len returns the sum of the items' counts.
func (t Set) Len() int64 {
	if root := t.root(); root != nil {
		return root.total()
	}
	return 0
}

// Empty reports whether the set has no item.
func (t Set) Empty() bool { return t.root() == nil }

// Get returns the value that Put gave a key.
func (t Set) Get(key []byte) (value []byte, ok bool) {
	t.Ascend(key, func(item Item) bool {
		value, ok = item.Value, bytes.Equal(item.Key, key)
		return false
	})
	if !ok {
		return nil, false
	}
	return value, true
}

// Count returns the count of an item.
func (t Set) Count(key, value []byte) (count int64) {
	t.s.target = append(append(t.s.target[:0], key...), value...)
	t.Ascend(t.s.target, func(item Item) bool {
		if bytes.Equal(item.Key, key) && bytes.Equal(item.Value, value) {
			count = item.Count
		}
		return false
	})
	return count
}

// First returns the least item.
func (t Set) First() (Item, bool) {
	n := t.root()
	if n == nil {
		return Item{}, false
	}
	for n.level() > 0 {
		n = t.child(n, 0)
	}
	return n.cell(0).item(), true
}

// Last returns the greatest item.
func (t Set) Last() (Item, bool) {
	n := t.root()
	if n == nil {
		return Item{}, false
	}
	for n.level() > 0 {
		n = t.child(n, n.len()-1)
	}
	return n.cell(n.len() - 1).item(), true
}

// At returns the item at a position from 0, where an item takes as many positions
// as its count, and which of its copies that is.
func (t Set) At(position int64) (item Item, nth int64, ok bool) {
	for n, i := t.root(), 0; n != nil && position >= 0 && i < n.len(); {
		switch c := n.cell(i); {
		case position >= c.count():
			position -= c.count()
			i++
		case n.level() == 0:
			return c.item(), position, true
		default:
			n, i = t.child(n, i), 0
		}
	}
	return Item{}, 0, false
}

// Rank returns the sum of the counts of the items below bound. Here and for
// Ascend and Descend, an item is compared as its key followed by its value.
func (t Set) Rank(bound []byte) (rank int64) {
	for n := t.root(); n != nil; {
		var below int
		if n.level() == 0 {
			below = n.search(bound)
		} else {
			below = n.route(bound)
		}
		if rank += n.sum(below); n.level() == 0 {
			break
		}
		n = t.child(n, below)
	}
	return rank
}

// Ascend visits the items that are not below from, in order, until visit returns
// false. Visit must not change the set.
func (t Set) Ascend(from []byte, visit func(Item) bool) {
	if root := t.root(); root != nil {
		t.ascend(root, from, visit)
	}
}

func (t Set) ascend(n node, from []byte, visit func(Item) bool) bool {
	i := 0
	if n.level() > 0 {
		if len(from) > 0 {
			i = n.route(from)
		}
		for ; i < n.len(); i, from = i+1, nil {
			if !t.ascend(t.child(n, i), from, visit) {
				return false
			}
		}
		return true
	}
	if len(from) > 0 {
		i = n.search(from)
	}
	ends := n.ends()
	for start := cellStart(ends, i); i < len(ends)/4; i++ {
		end := cellStart(ends, i+1)
		if !visit(cell(n[start:end]).item()) {
			return false
		}
		start = end
	}
	return true
}

// Descend visits the items that are below a bound, or all if that is nil, from
// the greatest down, until visit returns false. Visit must not change the set.
func (t Set) Descend(below []byte, visit func(Item) bool) {
	if root := t.root(); root != nil {
		t.descend(root, below, visit)
	}
}

func (t Set) descend(n node, below []byte, visit func(Item) bool) bool {
	i := n.len() - 1
	switch {
	case below != nil && n.level() > 0:
		i = n.route(below)
	case below != nil:
		i = n.search(below) - 1
	}
	for ; i >= 0; i, below = i-1, nil {
		if n.level() > 0 && !t.descend(t.child(n, i), below, visit) || n.level() == 0 && !visit(n.cell(i).item()) {
			return false
		}
	}
	return true
}

// After returns the least bound above everything that begins with prefix, or nil
// if there is none. It may change prefix.
func After(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] < 0xff {
			prefix[i]++
			return prefix[:i+1]
		}
	}
	return nil
}
