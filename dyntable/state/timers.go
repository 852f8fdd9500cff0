package state

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"streamsql/changelog"
)

// Timers keeps payloads until their time. A timer cannot be cancelled, and one
// that is set twice fires twice, so the owner checks that its cause still holds.
//
// The timers of one key group and time are one list, so that the many which a
// window sets cost an append each.
type Timers struct {
	times   *Sorted
	buckets *Lists
	// next is the earliest time of each key group, and earliest the least of those.
	next     *[KeyGroups]int64
	earliest int64
	key      [9]byte
	record   []byte
	due      []bucket
}

type bucket struct {
	time  int64
	group int
}

// Never is the time of no timer.
const Never int64 = math.MaxInt64

// AppendTime appends a time such that bytes compare as times do.
func AppendTime(dst []byte, t int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(t)^1<<63)
}

// ReadTime is the inverse of [AppendTime].
func ReadTime(src []byte) int64 { return int64(binary.BigEndian.Uint64(src) ^ 1<<63) }

// Timers returns the scope's next timers.
func (s *Scope) Timers() *Timers {
	t := &Timers{times: s.Sorted(), buckets: s.Lists(), next: new([KeyGroups]int64), earliest: Never}
	for group := range KeyGroups {
		t.next[group] = Never
		if s.Owns(GroupHash(group)) {
			t.findNext(group)
		}
	}
	return t
}

func (t *Timers) timesOf(group int) Set {
	t.key[0] = byte(group)
	return t.times.Open(GroupHash(group), t.key[:1])
}

func (t *Timers) findNext(group int) {
	t.next[group] = Never
	if first, ok := t.timesOf(group).First(); ok {
		t.next[group] = ReadTime(first.Key)
	}
	t.earliest = min(t.earliest, t.next[group])
}

func (t *Timers) bucketKey(b bucket) (Hash, []byte) {
	t.key[0] = byte(b.group)
	return GroupHash(b.group).With(uint64(b.time)), AppendTime(t.key[:1], b.time)
}

// Set asks for h and payload back at a time. One set for Never fires when the input ends.
func (t *Timers) Set(time int64, h Hash, payload []byte) {
	b := bucket{min(time, Never-1), h.Group()}
	t.record = changelog.AppendSpan(binary.LittleEndian.AppendUint32(t.record[:0], uint32(h)), payload)
	if bucketHash, key := t.bucketKey(b); t.buckets.Append(bucketHash, key, t.record, 1) {
		t.timesOf(b.group).Put(key[1:], nil)
		t.next[b.group] = min(t.next[b.group], b.time)
		t.earliest = min(t.earliest, b.time)
	}
}

// Earliest returns the time of the first timer, or Never.
func (t *Timers) Earliest() int64 { return t.earliest }

// Fire removes the timers up to and including a time, and passes them to fire in
// order of time; those of one key group and time come in the order they were set.
// Fire may set timers for later than the one that it is given. If those are due
// too, they come after all that were due before.
func (t *Timers) Fire(upTo int64, fire func(time int64, h Hash, payload []byte) error) error {
	upTo = min(upTo, Never-1)
	for t.earliest <= upTo {
		for _, b := range t.takeDue(upTo) {
			list := t.buckets.Open(t.bucketKey(b))
			for n := range list.Chunks() {
				for rest := list.Chunk(n); len(rest) > 0; {
					h := Hash(binary.LittleEndian.Uint32(rest))
					var payload []byte
					payload, rest = changelog.ReadSpan(rest[4:])
					if err := fire(b.time, h, payload); err != nil {
						return err
					}
				}
			}
			list.Clear()
		}
	}
	return nil
}

// takeDue removes the times that are due, and returns their buckets in order.
func (t *Timers) takeDue(upTo int64) []bucket {
	t.due, t.earliest = t.due[:0], Never
	for group := range KeyGroups {
		for t.next[group] <= upTo {
			b := bucket{t.next[group], group}
			t.due = append(t.due, b)
			_, key := t.bucketKey(b)
			t.timesOf(group).Delete(key[1:])
			t.findNext(group)
		}
	}
	t.earliest = slices.Min(t.next[:])
	slices.SortStableFunc(t.due, func(a, b bucket) int { return cmp.Compare(a.time, b.time) })
	return t.due
}
