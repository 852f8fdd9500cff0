package state

import (
	"bytes"
	"encoding/binary"
)

// node is a node of a B-tree, as one value of a [Map]:
//
//	cells, in order | where each cell ends (4 bytes each) | trailer
//	cell:    count (8), key length (4), key, value
//	trailer: number of cells (2), level (1), next node number (5; used in a root)
//
// In a leaf, at level 0, a cell is an item. Above, its key is the least that its
// child may hold (the first cell's is not used), its value is the child's number,
// and its count is the sum of the counts below it.
type node []byte

const (
	cellHeader  = 12
	nodeTrailer = 8
	maxCells    = 64
	maxNodeSize = 4 << 10
)

func (n node) len() int   { return int(binary.LittleEndian.Uint16(n[len(n)-nodeTrailer:])) }
func (n node) level() int { return int(n[len(n)-6]) }

func (n node) trailer() uint64 { return binary.LittleEndian.Uint64(n[len(n)-nodeTrailer:]) }

// ends returns the table of where cells end.
func (n node) ends() []byte { return n[len(n)-nodeTrailer-4*n.len() : len(n)-nodeTrailer] }

func cellStart(ends []byte, i int) int {
	if i == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(ends[4*i-4:]))
}

func (n node) cell(i int) cell {
	ends := n.ends()
	return cell(n[cellStart(ends, i):cellStart(ends, i+1)])
}

func (n node) overfull() bool { return n.len() > maxCells || len(n) > maxNodeSize && n.len() >= 4 }

func (n node) total() int64 { return n.sum(n.len()) }

// sum returns the sum of the counts of the first cells.
func (n node) sum(cells int) (sum int64) {
	ends := n.ends()
	for i := range cells {
		sum += cell(n[cellStart(ends, i):]).count()
	}
	return sum
}

// search returns the first item of a leaf that is not below target.
func (n node) search(target []byte) int {
	ends := n.ends()
	low, high := 0, len(ends)/4
	for low < high {
		mid := (low + high) >> 1
		if bytes.Compare(n[cellStart(ends, mid)+cellHeader:cellStart(ends, mid+1)], target) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// route returns the cell of an inner node whose child may hold target.
func (n node) route(target []byte) int {
	ends := n.ends()
	low, high := 1, len(ends)/4
	for low < high {
		mid := (low + high) >> 1
		if bytes.Compare(n[cellStart(ends, mid)+cellHeader:cellStart(ends, mid+1)-8], target) <= 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low - 1
}

// appendCells appends a node made of cells from to to of n.
func (n node) appendCells(dst []byte, from, to int) node {
	ends := n.ends()
	base := cellStart(ends, from)
	dst = append(dst, n[base:cellStart(ends, to)]...)
	for i := from; i < to; i++ {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(cellStart(ends, i+1)-base))
	}
	return binary.LittleEndian.AppendUint64(dst, n.trailer()&^0xffff|uint64(to-from))
}

// insertCell opens a cell of the given size at position i of a node, and returns it.
func insertCell(m *Map, id ID, i, size int) cell {
	before := len(m.Value(id))
	grown := m.Resize(id, before+size+4)
	old := node(grown[:before])
	trailer, ends := old.trailer(), old.ends()
	at, cells, table := cellStart(ends, i), len(ends)/4, before-nodeTrailer-len(ends)

	binary.LittleEndian.PutUint64(grown[len(grown)-nodeTrailer:], trailer+1)
	moved := grown[table+size:]
	for j := cells; j > i; j-- {
		binary.LittleEndian.PutUint32(moved[4*j:], binary.LittleEndian.Uint32(ends[4*j-4:])+uint32(size))
	}
	copy(grown[at+size:], grown[at:table+4*i])
	binary.LittleEndian.PutUint32(moved[4*i:], uint32(at+size))
	return cell(grown[at : at+size])
}

// removeCells takes the cells from from up to to out of a node.
func removeCells(m *Map, id ID, from, to int) {
	n := node(m.Edit(id))
	trailer, ends := n.trailer(), n.ends()
	at, end, table := cellStart(ends, from), cellStart(ends, to), len(n)-nodeTrailer-len(ends)
	size, cells := end-at, to-from

	copy(n[at:], n[end:table+4*from])
	moved := n[table-size:]
	for j := to; j < len(ends)/4; j++ {
		binary.LittleEndian.PutUint32(moved[4*(j-cells):], binary.LittleEndian.Uint32(ends[4*j:])-uint32(size))
	}
	after := len(n) - size - 4*cells
	binary.LittleEndian.PutUint64(n[after-nodeTrailer:], trailer-uint64(cells))
	m.Resize(id, after)
}

type cell []byte

func (c cell) count() int64     { return int64(binary.LittleEndian.Uint64(c)) }
func (c cell) setCount(n int64) { binary.LittleEndian.PutUint64(c, uint64(n)) }
func (c cell) bytes() []byte    { return c[cellHeader:] }
func (c cell) child() uint64    { return binary.LittleEndian.Uint64(c[len(c)-8:]) }

func (c cell) item() Item {
	split := cellHeader + int(binary.LittleEndian.Uint32(c[8:]))
	return Item{Key: c[cellHeader:split:split], Value: c[split:len(c):len(c)], Count: c.count()}
}

func (c cell) fill(key, value []byte, count int64) {
	c.setCount(count)
	binary.LittleEndian.PutUint32(c[8:], uint32(len(key)))
	copy(c[cellHeader+copy(c[cellHeader:], key):], value)
}
