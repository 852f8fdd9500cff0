package over

import (
	"bytes"
	"sort"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// span is the positions from start up to, and without, end.
type span struct{ start, end int64 }

func (s span) hull(o span) span { return span{min(s.start, o.start), max(s.end, o.end)} }

// within returns the part of s that lies in o, which is empty at an end of o if none does.
func (s span) within(o span) span {
	return span{min(max(s.start, o.start), o.end), min(max(s.end, o.start), o.end)}
}

// partition reads the rows of the open partition by position. Each copy of a row is an item:
//
//	key:   sort key | arrival number, if the input is append-only | row | copy number, if it is not
//	value: length of the sort key | what an updating table remembers of the row
type partition struct {
	hash state.Hash
	key  []byte
	rows state.Set
	// dropped counts the first rows, which keep their positions though they are gone.
	dropped, length int64
	// added are the last rows, which are not in rows. Most that a growing table takes in
	// haste leave all frames before they need to be.
	added []row
	// version changes whenever positions may have.
	version uint64

	types []changelog.Type
	order []changelog.SortKey
	// arrivalSize is the size of the arrival number in a key.
	arrivalSize int

	// pages caches decoded rows, the most recently used first. Those past loaded are spare.
	pages            []*page
	loaded, maxPages int
	lastPeers        span
	bound            []byte
}

const pageRows = 16

type page struct {
	span
	batch *changelog.Batch
	rows  [pageRows]row
	data  []byte
}

// row is lent until several rows of other pages have been read.
type row struct {
	batch *changelog.Batch
	index int
	// order, stored and key are parts of the item's key, and memory of its value.
	key, order, stored, memory []byte
}

func (r *row) column(c int) (*changelog.Vector, int) { return r.batch.Cols[c], r.index }

// integer returns the value of an integer column, unless it is NULL.
func (r *row) integer(c int) (int64, bool) {
	return r.batch.Cols[c].Words[r.index], !r.batch.Cols[c].IsNull(r.index)
}

// decode makes r the row of an item's key, whose values it appends to b.
func (p *partition) decode(r *row, key []byte, orderSize int, b *changelog.Batch) {
	stored := key[orderSize+p.arrivalSize:]
	rest := changelog.ReadRow(b.Cols, stored)
	*r = row{batch: b, index: b.Len(), key: key, order: key[:orderSize], stored: stored[:len(stored)-len(rest)]}
	b.EndRow(1)
}

func (p *partition) decodeItem(r *row, key, value []byte, b *changelog.Batch) {
	orderSize, memory := changelog.ReadWord(value)
	p.decode(r, key, int(orderSize), b)
	r.memory = memory
}

// refresh must be called after rows are added or removed, and before any is read.
func (p *partition) refresh() {
	p.length, p.loaded, p.lastPeers = p.dropped+p.rows.Len()+int64(len(p.added)), 0, span{}
	p.version++
}

// firstAdded returns the position after the rows that are stored.
func (p *partition) firstAdded() int64 { return p.length - int64(len(p.added)) }

func (p *partition) all() span { return span{0, p.length} }

func (p *partition) at(position int64) *row {
	if i := position - p.firstAdded(); i >= 0 {
		return &p.added[i]
	}
	n := 0
	for n < p.loaded && (position < p.pages[n].start || position >= p.pages[n].end) {
		n++
	}
	if n == p.loaded {
		n = p.load(position)
	}
	found := p.pages[n]
	if n > 0 {
		copy(p.pages[1:], p.pages[:n])
		p.pages[0] = found
	}
	return &found.rows[position-found.start]
}

// load reads the page of a position in place of the least recently used, and returns its index.
func (p *partition) load(position int64) int {
	p.loaded = min(p.loaded+1, p.maxPages)
	if p.loaded > len(p.pages) {
		p.pages = append(p.pages, &page{batch: changelog.NewBatch(p.types)})
	}
	g := p.pages[p.loaded-1]
	g.batch.Reset()
	g.start = position - (position-p.dropped)%pageRows
	g.end, g.data = g.start, g.data[:0]
	var first state.Item
	if g.start > p.dropped {
		first, _, _ = p.rows.At(g.start - p.dropped)
	}
	p.rows.Ascend(first.Key, func(item state.Item) bool {
		at := len(g.data)
		g.data = append(append(g.data, item.Key...), item.Value...)
		p.decodeItem(&g.rows[g.end-g.start], g.data[at:][:len(item.Key)], g.data[at+len(item.Key):], g.batch)
		g.end++
		return g.end-g.start < pageRows
	})
	return p.loaded - 1
}

// before returns the position of the first row whose key is not below bound.
func (p *partition) before(bound []byte) int64 {
	if len(p.added) == 0 || bytes.Compare(p.added[0].key, bound) >= 0 {
		return p.dropped + p.rows.Rank(bound)
	}
	return p.firstAdded() + int64(sort.Search(len(p.added), func(i int) bool { return bytes.Compare(p.added[i].key, bound) >= 0 }))
}

// beforeNear is before, for a result that is likely to be at or just after a position.
func (p *partition) beforeNear(bound []byte, position int64) int64 {
	const steps = 4
	if position > p.dropped && bytes.Compare(p.at(position-1).key, bound) >= 0 {
		return p.before(bound)
	}
	for range steps {
		if position == p.length || bytes.Compare(p.at(position).key, bound) >= 0 {
			return position
		}
		position++
	}
	return p.before(bound)
}

// after returns the position past all rows whose keys are below prefix or begin with it.
func (p *partition) after(prefix []byte) int64 {
	p.bound = append(p.bound[:0], prefix...)
	if bound := state.After(p.bound); bound != nil {
		return p.before(bound)
	}
	return p.length
}

// peers returns the rows that sort as one does.
func (p *partition) peers(position int64) span {
	if p.lastPeers.start <= position && position < p.lastPeers.end {
		return p.lastPeers
	}
	peers, order := span{position, position + 1}, p.at(position).order
	if position > p.dropped && bytes.Equal(p.at(position-1).order, order) {
		peers.start = p.before(order)
	}
	if peers.end < p.length && bytes.Equal(p.at(peers.end).order, order) {
		peers.end = p.after(order)
	}
	p.lastPeers = peers
	return peers
}

// touching returns the rows that a change at a place may affect, given the rows on which
// each depends. A place is the position of a new row, or of the row after one that is gone.
// Neither end of depends may go back from a row to the next.
func (p *partition) touching(place int64, depends func(position int64) span) span {
	back := gallop(place, func(n int64) bool { return depends(place-1-n).end >= place })
	on := gallop(p.length-place, func(n int64) bool { return depends(place+n).start <= place })
	return span{place - back, place + on}
}

// gallop returns the first n below limit for which holds is false, or limit, in about 2·log n tries.
func gallop(limit int64, holds func(n int64) bool) int64 {
	low, high := int64(0), int64(0)
	for high < limit && holds(high) {
		low, high = high+1, 2*high+1
	}
	return low + int64(sort.Search(int(min(high, limit)-low), func(n int) bool { return !holds(low + int64(n)) }))
}

// sideSet is a set that a function keeps beside the rows of each partition.
type sideSet struct {
	state.Set
	sorted *state.Sorted
	number int64
	key    []byte
}

func (s *sideSet) open(p *partition) {
	s.key = changelog.AppendWord(append(s.key[:0], p.key...), s.number)
	s.Set = s.sorted.Open(p.hash.With(uint64(s.number)), s.key)
}

// deleteAt removes n items of a set that is used as a map, from a position on.
func deleteAt(set state.Set, position, n int64, scratch *[]byte) {
	for range n {
		item, _, _ := set.At(position)
		*scratch = append((*scratch)[:0], item.Key...)
		set.Delete(*scratch)
	}
}
