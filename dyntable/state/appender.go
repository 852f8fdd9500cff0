package state

import "encoding/binary"

// Appender puts keys that lie above all others in a set that is used as a map. It builds whole
// leaves, which takes under half the time of Put. The set may lack the last of them until Flush.
type Appender struct {
	Set
	// cells and ends are the parts of the next leaf.
	cells, ends []byte
}

// Append adds a key.
func (a *Appender) Append(key, value []byte) {
	if size := len(a.cells) + cellHeader + len(key) + len(value); len(a.ends) == 4*maxCells || size+len(a.ends)+4+nodeTrailer > maxNodeSize {
		a.attach()
	}
	a.cells = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(a.cells, 1), uint32(len(key)))
	a.cells = append(append(a.cells, key...), value...)
	a.ends = binary.LittleEndian.AppendUint32(a.ends, uint32(len(a.cells)))
}

func (a *Appender) takeLeaf() node {
	leaf := binary.LittleEndian.AppendUint64(append(a.cells, a.ends...), uint64(len(a.ends)/4))
	if a.cells, a.ends = leaf[:0], a.ends[:0]; len(leaf) > 16*maxNodeSize {
		a.cells = nil
	}
	return leaf
}

// Flush puts the keys that do not fill a leaf.
func (a *Appender) Flush() {
	if len(a.ends) == 0 {
		return
	}
	leaf := a.takeLeaf()
	for i := range leaf.len() {
		item := leaf.cell(i).item()
		a.Put(item.Key, item.Value)
	}
}

// attach makes the gathered keys the set's last leaf.
func (a *Appender) attach() {
	if len(a.ends) < 4*4 || a.Empty() {
		a.Flush()
		return
	}
	s, leaf := a.s, a.takeLeaf()
	a.seek(leaf.cell(0).bytes(), false, 0)
	last := s.path[len(s.path)-1]
	s.left, s.tail = append(s.left[:0], last.m.Value(last.id)...), 0
	if len(s.path) == 1 {
		s.preserve(last)
		a.raiseRoot(s.left)
	} else {
		s.path = s.path[:len(s.path)-1]
	}
	parent := &s.path[len(s.path)-1]
	s.recount(s.path[:len(s.path)-1], int64(leaf.len()))
	s.preserve(*parent)
	parent.cell++
	a.addChild(*parent, separator(s.left, leaf), leaf, len(leaf))
	a.split()
}
