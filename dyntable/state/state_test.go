package state

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// disk is a checkpoint log and a cold store in memory.
type disk struct {
	cold      map[string][]byte
	logs      [][]loggedBlock
	summaries []Summary
	sequence  uint64
}

type loggedBlock struct {
	sequence uint64
	bytes    []byte
}

func (d *disk) Get(_ *[]byte, key []byte) ([]byte, bool, error) {
	value, ok := d.cold[string(key)]
	return value, ok, nil
}
func (d *disk) Write(_ int, fill func(ColdWriter) error) error { return fill(d) }
func (d *disk) Set(key, value []byte) error                    { d.cold[string(key)] = bytes.Clone(value); return nil }
func (d *disk) Delete(key []byte) error                        { delete(d.cold, string(key)); return nil }

func (d *disk) checkpoint(t *testing.T, shards []*Shard) (written int) {
	d.sequence++
	if len(d.logs) != len(shards) {
		d.logs = make([][]loggedBlock, len(shards))
	}
	d.summaries = nil
	for i, s := range shards {
		keepFrom, err := s.Freeze(d.sequence, func(block []byte) error {
			written += len(block)
			d.logs[i] = append(d.logs[i], loggedBlock{d.sequence, bytes.Clone(block)})
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		d.logs[i] = slices.DeleteFunc(d.logs[i], func(b loggedBlock) bool { return b.sequence < keepFrom })
		d.summaries = append(d.summaries, s.Summary())
	}
	return written
}

func (d *disk) load(t *testing.T, count int) []*Shard {
	var shards []*Shard
	for i := range count {
		s := NewShard(i, count, d)
		s.Restore(d.summaries)
		for _, b := range slices.Concat(d.logs...) {
			if err := s.Load(b.bytes); err != nil {
				t.Fatal(err)
			}
		}
		if count != len(d.logs) {
			s.Rewrite()
		}
		shards = append(shards, s)
	}
	return shards
}

func hashOf(key string) Hash { return Hash(mix(0, uint64(Hash(0).WithBytes([]byte(key))))) }

func TestSizeClassesFit(t *testing.T) {
	for size := range 1 << 20 {
		class := classOf(size)
		if classSize(class) < size || class > 0 && classSize(class-1) >= size {
			t.Fatalf("size %d has class %d of %d bytes", size, class, classSize(class))
		}
	}
}

func TestMapSurvivesCheckpointsEvictionAndRescaling(t *testing.T) {
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 1))
		d := &disk{cold: map[string][]byte{}}
		shards := d.load(t, 2)
		model, saved := map[string]string{}, map[string]string{}
		mapOf := func(h Hash) *Map { return shards[h.Shard(len(shards))].named(7) }
		for step := range 60 {
			for range 1500 {
				key := fmt.Sprint(rng.IntN(6000))
				h := hashOf(key)
				value, ok := mapOf(h).Get(h, []byte(key))
				if want, had := model[key]; ok != had || string(value) != want {
					t.Fatalf("seed %d, step %d: key %s has %d bytes (%t), want %d (%t)", seed, step, key, len(value), ok, len(want), had)
				}
				if rng.IntN(3) == 0 {
					mapOf(h).Remove(h, []byte(key))
					delete(model, key)
				} else {
					model[key] = strings.Repeat(string(rune('a'+step%26)), rng.IntN(400))
					mapOf(h).Put(h, []byte(key), []byte(model[key]))
				}
			}
			switch rng.IntN(6) {
			case 0:
				shards, model = d.load(t, 1+rng.IntN(3)), maps.Clone(saved)
			case 1:
				for _, s := range shards {
					s.MarkCold()
				}
				d.checkpoint(t, shards)
				saved = maps.Clone(model)
				for _, s := range shards {
					if err := s.Evict(0.6); err != nil {
						t.Fatal(err)
					}
				}
			case 2, 3, 4:
				d.checkpoint(t, shards)
				saved = maps.Clone(model)
			}
		}
		if len(d.cold) == 0 {
			t.Errorf("seed %d: nothing was evicted", seed)
		}
	}
}

func TestCheckpointFollowsChangeAndLogStaysBounded(t *testing.T) {
	d := &disk{}
	shards := d.load(t, 1)
	m, value := shards[0].named(1), make([]byte, 100)
	put := func(i int) { m.Put(hashOf(fmt.Sprint(i)), fmt.Append(nil, i), value) }
	for i := range 50_000 {
		put(i)
	}
	full := d.checkpoint(t, shards)
	for step := range 400 {
		for i := range 1000 {
			put(i + step%3*1000)
		}
		if written := d.checkpoint(t, shards); written > full/8 {
			t.Fatalf("a change of 2%% wrote %d bytes of %d", written, full)
		}
	}
	size := 0
	for _, b := range d.logs[0] {
		size += len(b.bytes)
	}
	if size > 4*full {
		t.Errorf("the log has %d bytes for %d of state", size, full)
	}
	if got := d.load(t, 1)[0].named(1).Len(); got != 50_000 {
		t.Errorf("loaded %d entries", got)
	}
}

func expand(model map[string]int64) (items []string) {
	for _, key := range slices.Sorted(maps.Keys(model)) {
		for range model[key] {
			items = append(items, key)
		}
	}
	return items
}

func checkSet(t *testing.T, rng *rand.Rand, set Set, want []string) {
	t.Helper()
	bound := fmt.Sprintf("%05d", rng.IntN(9000))
	rank, _ := slices.BinarySearch(want, bound)
	var got []string
	collect := func(item Item) bool {
		for range item.Count {
			got = append(got, string(item.Key)+string(item.Value))
		}
		return true
	}
	set.Descend([]byte(bound), collect)
	slices.Reverse(got)
	set.Ascend([]byte(bound), collect)
	if !slices.Equal(got, want) || set.Len() != int64(len(want)) || set.Rank([]byte(bound)) != int64(rank) {
		t.Fatalf("set has %d items (Len %d, Rank %d), want %d (rank %d)", len(got), set.Len(), set.Rank([]byte(bound)), len(want), rank)
	}
	if item, _, ok := set.At(int64(rank)); ok != (rank < len(want)) || ok && string(item.Key)+string(item.Value) != want[rank] {
		t.Fatalf("wrong item at %d", rank)
	}
}

func TestSetMatchesModelAtEveryPinnedEpoch(t *testing.T) {
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 2))
		scope := NewScratch().Scope(0)
		sorted := scope.Sorted()
		set := sorted.Open(5, []byte("k"))
		model, pinned := map[string]int64{}, map[uint64][]string{}
		for epoch := uint64(1); epoch < 40; epoch++ {
			sorted.Writing(epoch, slices.Sorted(maps.Keys(pinned)))
			for range 1000 {
				n := rng.IntN(9000)
				key, value := fmt.Sprintf("%05d", n), strings.Repeat("v", n%7*n%300)
				delta := int64(rng.IntN(5) - 1 - int(epoch/20)*3)
				if before := set.Add([]byte(key), []byte(value), delta); before != model[key+value] {
					t.Fatalf("seed %d: count was %d, want %d", seed, before, model[key+value])
				}
				model[key+value] = max(model[key+value]+delta, 0)
			}
			checkSet(t, rng, set, expand(model))
			for pin, want := range pinned {
				checkSet(t, rng, set.AsOf(pin), want)
			}
			delete(pinned, uint64(rng.IntN(int(epoch))))
			if rng.IntN(4) == 0 {
				pinned[epoch] = expand(model)
			}
		}
		set.Clear()
		if _, entries := scope.Size(); entries != 0 {
			t.Errorf("seed %d: %d entries left", seed, entries)
		}
	}
}

func TestSetAsMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	set, model := NewScratch().Scope(0).Sorted().Open(0, nil), map[string]string{}
	for range 60_000 {
		key := fmt.Sprintf("%05d", rng.IntN(9000))
		want, had := model[key]
		if got, ok := set.Get([]byte(key)); ok != had || string(got) != want {
			t.Fatalf("key %s has %q, want %q", key, got, want)
		}
		if rng.IntN(3) == 0 {
			delete(model, key)
			if set.Delete([]byte(key)) != had {
				t.Fatalf("Delete(%s) is not %t", key, had)
			}
			continue
		}
		model[key] = strings.Repeat(key, rng.IntN(30))
		if set.Put([]byte(key), []byte(model[key])) == had {
			t.Fatalf("Put(%s) is %t", key, had)
		}
	}
	if set.Len() != int64(len(model)) {
		t.Errorf("Len is %d, want %d", set.Len(), len(model))
	}
}

func TestSetAsQueueAtEveryPinnedEpoch(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	scope := NewScratch().Scope(0)
	sorted := scope.Sorted()
	queue := Appender{Set: sorted.Open(5, []byte("k"))}
	var model []string
	pinned := map[uint64][]string{}
	for epoch, next := uint64(1), 0; next < 50_000; epoch++ {
		sorted.Writing(epoch, slices.Sorted(maps.Keys(pinned)))
		for range rng.IntN(1 << rng.IntN(13)) {
			key, value := fmt.Sprintf("%05d", next), strings.Repeat("v", rng.IntN(1<<rng.IntN(12)))
			queue.Append([]byte(key), []byte(value))
			model, next = append(model, key+value), next+1
		}
		if queue.Flush(); rng.IntN(3) == 0 {
			bound := fmt.Sprintf("%05d", max(next-rng.IntN(1<<rng.IntN(15)), 0))
			queue.DropBelow([]byte(bound))
			below, _ := slices.BinarySearch(model, bound)
			model = model[below:]
		}
		checkSet(t, rng, queue.Set, model)
		for pin, want := range pinned {
			checkSet(t, rng, queue.AsOf(pin), want)
			delete(pinned, pin)
		}
		if rng.IntN(4) == 0 {
			pinned[epoch] = model
		}
	}
	sorted.Writing(0, nil)
	queue.DropBelow([]byte("z"))
	if _, entries := scope.Size(); entries != 0 {
		t.Errorf("%d entries left", entries)
	}
}

func TestTimersSortStablyOverAnyRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 200 {
		timers, shift, grain := make([]youngTimer, rng.IntN(600)), rng.IntN(64), int64(1+rng.IntN(2)*999)
		for i := range timers {
			timers[i] = youngTimer{time: int64(rng.Uint64()) >> shift / grain * grain, start: uint32(i)}
		}
		want := slices.SortedStableFunc(slices.Values(timers), func(a, b youngTimer) int { return cmp.Compare(a.time, b.time) })
		if got, _ := sortTimers(timers, nil); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestTimersFireOnceInOrderAndLeaveNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	scope := NewScratch().Scope(0)
	timers, waiting := scope.Timers(), map[string]int64{}
	for now := int64(-50); now <= 50; now += 5 {
		for i := range 3000 {
			key := fmt.Sprint(now, "/", i)
			waiting[key] = now + rng.Int64N(20)
			timers.Set(waiting[key], hashOf(key)&0x03ffffff, []byte(key))
		}
		upTo, last := now, int64(-100)
		if now == 50 {
			upTo = Never
		}
		err := timers.Fire(upTo, func(time int64, _ Hash, payload []byte) error {
			if want, ok := waiting[string(payload)]; !ok || time != want || time < last || time > upTo {
				return fmt.Errorf("%s fired at %d", payload, time)
			}
			delete(waiting, string(payload))
			last = time
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, entries := scope.Size(); len(waiting) != 0 || entries != 0 || timers.Earliest() != Never {
		t.Errorf("%d timers never fired, and %d entries are left", len(waiting), entries)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(appendRecord([]byte{1, 0, 0, 0}, recordPut, 9, []byte("key"), []byte("value")))
	f.Fuzz(func(t *testing.T, block []byte) {
		s := NewScratch()
		if err := s.Load(block); err == nil && s.Memory() > 64*int64(len(block))+4096 {
			t.Errorf("%d bytes took %d of memory", len(block), s.Memory())
		}
	})
}
