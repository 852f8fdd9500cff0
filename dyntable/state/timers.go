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
// A timer is young at first: it lies in a plain slice, where most fire before a checkpoint
// comes. The others are then stored, those of one key group and time as one list.
type Timers struct {
	// Warm, if set, is given the hashes of timers that are about to fire.
	Warm   func([]Hash)
	hashes []Hash

	times   *Sorted
	buckets *Lists
	// next is the earliest time of each key group, and earliest the least of those.
	next     *[KeyGroups]int64
	earliest int64
	key      [9]byte
	record   []byte
	due      []bucket

	young, dueYoung, sorting []youngTimer
	// payloads has those of the young timers, and spare is the buffer that it is compacted into.
	payloads, spare []byte
	// youngest is the earliest time among the young.
	youngest int64
	firing   bool
}

type youngTimer struct {
	time       int64
	start, end uint32
	hash       Hash
}

// Firing looks at every young timer, so they are stored once it leaves more than fewYoung, and
// far more than it took. They are also stored once they are many, or their payloads large.
const (
	fewYoung      = 1 << 15
	maxYoung      = 1 << 18
	maxYoungBytes = 16 << 20
)

type bucket struct {
	time  int64
	group int
}

const warmTimers = 256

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
	t := &Timers{times: s.Sorted(), buckets: s.Lists(), next: new([KeyGroups]int64), earliest: Never, youngest: Never}
	s.timers, s.shard.timers = append(s.timers, t), append(s.shard.timers, t)
	stored := t.times.roots.count > 0 || t.times.roots.cold
	for group := range KeyGroups {
		t.next[group] = Never
		if stored && s.Owns(groupHash(group)) {
			t.findNext(group)
		}
	}
	return t
}

func (t *Timers) timesOf(group int) Set {
	t.key[0] = byte(group)
	return t.times.Open(groupHash(group), t.key[:1])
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
	return groupHash(b.group).With(uint64(b.time)), AppendTime(t.key[:1], b.time)
}

// Set asks for h and payload back at a time. One set for Never fires when the input ends.
func (t *Timers) Set(time int64, h Hash, payload []byte) {
	if (len(t.young) >= maxYoung || len(t.payloads) > maxYoungBytes) && !t.firing {
		t.storeYoung()
	}
	time, start := min(time, Never-1), len(t.payloads)
	t.payloads, t.youngest = append(t.payloads, payload...), min(t.youngest, time)
	t.young = append(t.young, youngTimer{time, uint32(start), uint32(len(t.payloads)), h})
}

func (t *Timers) storeYoung() {
	for _, y := range t.young {
		t.store(y.time, y.hash, t.payloads[y.start:y.end])
	}
	t.young, t.payloads, t.youngest = t.young[:0], t.payloads[:0], Never
}

func (t *Timers) store(time int64, h Hash, payload []byte) {
	b := bucket{time, h.Group()}
	t.record = changelog.AppendSpan(binary.LittleEndian.AppendUint32(t.record[:0], uint32(h)), payload)
	if bucketHash, key := t.bucketKey(b); t.buckets.Append(bucketHash, key, t.record, 1) {
		t.timesOf(b.group).Put(key[1:], nil)
		t.next[b.group] = min(t.next[b.group], b.time)
		t.earliest = min(t.earliest, b.time)
	}
}

// Earliest returns the time of the first timer, or Never.
func (t *Timers) Earliest() int64 { return min(t.earliest, t.youngest) }

// Fire removes the timers up to and including a time, and passes them to fire in
// order of time; those of one key group and time come in the order they were set.
// Fire may set timers for later than the one that it is given. If those are due
// too, they come after all that were due before.
func (t *Timers) Fire(upTo int64, fire func(time int64, h Hash, payload []byte) error) error {
	upTo = min(upTo, Never-1)
	if t.Earliest() > upTo {
		return nil
	}
	t.firing = true
	for t.Earliest() <= upTo {
		stored := t.takeDue(upTo)
		young := t.takeYoung(upTo)
		for i, y := range young {
			if t.Warm != nil && i%warmTimers == 0 {
				t.hashes = t.hashes[:0]
				for _, next := range young[i:min(i+warmTimers, len(young))] {
					t.hashes = append(t.hashes, next.hash)
				}
				t.Warm(t.hashes)
			}
			for ; len(stored) > 0 && stored[0].time <= y.time; stored = stored[1:] {
				if err := t.fireBucket(stored[0], fire); err != nil {
					return err
				}
			}
			if err := fire(y.time, y.hash, t.payloads[y.start:y.end:y.end]); err != nil {
				return err
			}
		}
		for _, b := range stored {
			if err := t.fireBucket(b, fire); err != nil {
				return err
			}
		}
	}
	t.firing = false
	t.tidyYoung()
	return nil
}

func (t *Timers) fireBucket(b bucket, fire func(time int64, h Hash, payload []byte) error) error {
	list := t.buckets.Open(t.bucketKey(b))
	for n := range list.Chunks() {
		if t.hashes = t.hashes[:0]; t.Warm != nil {
			for rest := list.Chunk(n); len(rest) > 0; _, rest = changelog.ReadSpan(rest[4:]) {
				t.hashes = append(t.hashes, Hash(binary.LittleEndian.Uint32(rest)))
			}
			t.Warm(t.hashes)
		}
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
	return nil
}

// takeYoung removes the young timers that are due, and returns them in order.
func (t *Timers) takeYoung(upTo int64) []youngTimer {
	if t.youngest > upTo {
		return nil
	}
	due, kept := t.dueYoung[:0], t.young[:0]
	t.youngest = Never
	for _, y := range t.young {
		if y.time <= upTo {
			due = append(due, y)
		} else {
			kept, t.youngest = append(kept, y), min(t.youngest, y.time)
		}
	}
	t.young = kept
	t.dueYoung, t.sorting = sortTimers(due, t.sorting)
	return t.dueYoung
}

// tidyYoung frees the payloads of the timers that have fired.
func (t *Timers) tidyYoung() {
	if len(t.young) > max(fewYoung, 8*len(t.dueYoung)) {
		t.storeYoung()
	}
	live := 0
	for _, y := range t.young {
		live += int(y.end - y.start)
	}
	if 2*live > len(t.payloads) {
		return
	}
	kept := t.spare[:0]
	for i, y := range t.young {
		t.young[i].start = uint32(len(kept))
		kept = append(kept, t.payloads[y.start:y.end]...)
		t.young[i].end = uint32(len(kept))
	}
	t.payloads, t.spare = kept, t.payloads
}

// takeDue removes the times that are due, and returns their buckets in order.
func (t *Timers) takeDue(upTo int64) []bucket {
	if t.earliest > upTo {
		return nil
	}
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
