package state

import (
	"encoding/binary"
	"math/bits"
)

// arena hands out blocks of bytes from large pages. Blocks come in size classes,
// four to each doubling, and a freed block holds the link to the next free one of
// its class. A block above maxShared has a page to itself.
type arena struct {
	pages     [][]byte
	freePages []uint32
	// current is the page being filled, counted from 1, and used is how much of it is taken.
	current, used int
	free          []address
	reserved      int64
}

// address is a page number from 1 and an offset; the zero address is none.
type address struct{ page, offset uint32 }

const (
	minPage   = 512
	maxPage   = 8 << 20
	maxShared = 256 << 10
)

// classOf returns the smallest class that holds size bytes.
func classOf(size int) uint8 {
	if size <= 64 {
		return uint8(max(size-1, 0) >> 3)
	}
	shift := bits.Len(uint(size-1)) - 3
	return uint8(4*(shift-3) + (size-1)>>shift)
}

func classSize(class uint8) int {
	if class < 8 {
		return int(class+1) << 3
	}
	return int(class&3+5) << (class>>2 + 2)
}

// at returns the page from an address on.
func (a *arena) at(p address) []byte { return a.pages[p.page-1][p.offset:] }

func (a *arena) alloc(class uint8) address {
	if int(class) < len(a.free) && a.free[class].page != 0 {
		p := a.free[class]
		link := a.at(p)
		a.free[class] = address{binary.LittleEndian.Uint32(link), binary.LittleEndian.Uint32(link[4:])}
		return p
	}
	size := classSize(class)
	if size > maxShared {
		return address{page: a.addPage(size)}
	}
	if a.current == 0 || a.used+size > len(a.pages[a.current-1]) {
		a.current, a.used = int(a.addPage(max(size, min(max(int(a.reserved/2), minPage), maxPage)))), 0
	}
	a.used += size
	return address{uint32(a.current), uint32(a.used - size)}
}

func (a *arena) addPage(size int) uint32 {
	page := makeLarge[byte](size)
	a.reserved += int64(size)
	if n := len(a.freePages); n > 0 {
		number := a.freePages[n-1]
		a.freePages, a.pages[number-1] = a.freePages[:n-1], page
		return number
	}
	a.pages = append(a.pages, page)
	return uint32(len(a.pages))
}

func (a *arena) release(p address, class uint8) {
	if size := classSize(class); size > maxShared {
		a.pages[p.page-1], a.freePages = nil, append(a.freePages, p.page)
		a.reserved -= int64(size)
		return
	}
	for len(a.free) <= int(class) {
		a.free = append(a.free, address{})
	}
	link := a.at(p)
	binary.LittleEndian.PutUint32(link, a.free[class].page)
	binary.LittleEndian.PutUint32(link[4:], a.free[class].offset)
	a.free[class] = p
}
