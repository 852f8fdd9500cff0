package group

import (
	"encoding/binary"
	"sort"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
)

// sessionList is a partition's value: the time of its timer, and then its sessions in
// order of their ends. Those that have not closed for good do not overlap.
type sessionList []byte

// The fields of a session in a list, 8 bytes each. The slot is where it was last
// loaded, and emitted says that it has closed once: from then on every change is emitted.
const (
	fieldStart = iota
	fieldEnd
	fieldNumber
	fieldSlot
	fieldEmitted
	sessionSize = 8 * iota
)

func (l sessionList) len() int { return len(l) / sessionSize }

func (l sessionList) get(i, field int) int64 {
	return int64(binary.LittleEndian.Uint64(l[8+i*sessionSize+8*field:]))
}

func (l sessionList) set(i, field int, value int64) {
	binary.LittleEndian.PutUint64(l[8+i*sessionSize+8*field:], uint64(value))
}

func (l sessionList) timer() int64        { return int64(binary.LittleEndian.Uint64(l)) }
func (l sessionList) setTimer(time int64) { binary.LittleEndian.PutUint64(l, uint64(time)) }

// endingAfter returns the first session that ends after a time.
func (l sessionList) endingAfter(time int64) int {
	if n := l.len(); n == 0 || l.get(0, fieldEnd) > time {
		return 0
	}
	return sort.Search(l.len(), func(i int) bool { return l.get(i, fieldEnd) > time })
}

// nullTime stands for a NULL in a column that no clock follows. It lies more than any gap after the
// times in range, so a partition's NULLs make one session, whose bounds are shown as NULL.
const nullTime = 1 << 62

func sessionTime(times *changelog.Vector, i int) int64 {
	if times.IsNull(i) {
		return nullTime
	}
	return times.Words[i]
}

// appendBounds appends the three window columns.
func appendBounds(dst []byte, p period) []byte {
	if p.start == nullTime {
		return changelog.AppendNull(changelog.AppendNull(changelog.AppendNull(dst)))
	}
	return changelog.AppendWord(changelog.AppendWord(changelog.AppendWord(dst, p.start), p.end), p.end-plan.Millisecond)
}
