package state

import (
	"bytes"
	"encoding/binary"
)

// Run is a copy of some consecutive items of a set, made a leaf at a time.
//
//	for each leaf: length (4), node
type Run []byte

// AppendRun adds the items from from up to to, which is nil for no bound, until that makes
// at least most items or size bytes. It returns their number, and where to go on, or nil at the end.
func (t Set) AppendRun(dst Run, from, to []byte, most, size int) (run Run, items int, next []byte) {
	var walk func(n node, from []byte) bool
	walk = func(n node, from []byte) bool {
		if n.level() > 0 {
			for i := n.route(from); i < n.len(); i, from = i+1, nil {
				child := t.child
				if n.level() == 1 && to == nil {
					child = t.passingLeaf
				}
				if !walk(child(n, i), from) {
					return false
				}
			}
			return true
		}
		first, end := 0, n.len()
		if len(from) > 0 {
			first = n.search(from)
		}
		if to != nil {
			end = max(n.search(to), first)
		}
		if first < end && (items >= most || len(dst) >= size) {
			next = bytes.Clone(n.cell(first).bytes())
			return false
		}
		start := len(dst)
		if dst = append(dst, 0, 0, 0, 0); end-first == n.len() {
			dst = append(dst, n...)
		} else {
			dst = Run(n.appendCells(dst, first, end))
		}
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
		items += end - first
		return end == n.len()
	}
	if root := t.root(); root != nil {
		walk(root, from)
	}
	return dst, items, next
}

// passingLeaf is child for a scan, which would fill memory with the evicted leaves that it passes.
func (t Set) passingLeaf(n node, i int) node {
	h, key := t.childKey(n.cell(i).child())
	if old, ok := t.s.history.find(t.s.nodes, key, t.epoch); ok && t.epoch != 0 {
		return old
	}
	return t.s.nodes.peek(h, key)
}

// Values appends, for each item, where its value starts and ends in the run, and its count.
func (r Run) Values(starts, ends []uint32, counts []int64) ([]uint32, []uint32, []int64) {
	for at := 0; at < len(r); {
		size := int(binary.LittleEndian.Uint32(r[at:]))
		at += 4
		n, start := node(r[at:at+size]), 0
		for table := n.ends(); len(table) > 0; table = table[4:] {
			c, end := cell(n[start:]), int(binary.LittleEndian.Uint32(table))
			starts = append(starts, uint32(at+start+cellHeader)+binary.LittleEndian.Uint32(c[8:]))
			ends, counts, start = append(ends, uint32(at+end)), append(counts, c.count()), end
		}
		at += size
	}
	return starts, ends, counts
}
