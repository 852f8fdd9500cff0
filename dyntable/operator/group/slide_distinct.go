package group

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// distinctCounts computes count(DISTINCT) for a [slide], at a cost for each value of a
// slice that does not grow with the number of its windows.
//
// A value lies in some runs of consecutive windows, which do not overlap. A window's count is
// the number of runs that have begun by it, less the number that ended before it. Windows
// are named by their ends, and every window of a run must be taken, in order.
//
//	runs:  key | call | value → first and last window of each run, in order, until the last closes
//	edges: key | window       → for each call, the runs that begin there and those that end there
//	edges: key                → the same, where the runs that are under way count as beginning
type distinctCounts struct {
	ctx         *operator.Context
	calls       []aggregate.Call
	values      []*state.Keys
	runs, edges *state.Map
	expiry      *state.Timers

	hashes                   []state.Hash
	runKey, edgeKey, updated []byte
	// counts has the result of each call for the window last taken, and carried the runs that outlast it.
	counts, carried []int64
}

// The words that a call has in an entry of edges.
const (
	beginning = iota
	ending
	edgeWords
)

// newDistinctCounts returns nil if the node has no such calls.
func newDistinctCounts(c *operator.Context) *distinctCounts {
	calls := c.Node.Slide.Counts
	if len(calls) == 0 {
		return nil
	}
	d := &distinctCounts{
		ctx: c, calls: calls, runs: c.State.Map(), edges: c.State.Map(), expiry: c.State.Timers(),
		counts: make([]int64, len(calls)), carried: make([]int64, len(calls)),
	}
	d.expiry.Warm = d.runs.Warm
	for _, call := range calls {
		d.values = append(d.values, state.NewKeys(c.Inputs[0].Columns, call.Args))
	}
	return d
}

// appendFixed appends a word as 8 bytes, so that it can be found from the end, or changed in place.
func appendFixed(dst []byte, word int64) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(word))
}

func readFixed(src []byte) (word int64, rest []byte) {
	return int64(binary.LittleEndian.Uint64(src)), src[8:]
}

// windowRun is the windows that end from first to last, inclusive.
type windowRun struct{ first, last int64 }

func (r windowRun) appendTo(dst []byte) []byte {
	return appendFixed(appendFixed(dst, r.first), r.last)
}

// add puts the values of some rows of b into the windows that are given for each.
func (d *distinctCounts) add(b *changelog.Batch, keys *state.Keys, rows []int32, windows []windowRun) {
	for c, call := range d.calls {
		values := d.values[c]
		values.Encode(b)
		d.hashes = d.hashes[:0]
		for _, i := range rows {
			d.hashes = append(d.hashes, keys.Hashes[i].With(uint64(values.Hashes[i])<<16+uint64(c)))
		}
		d.runs.Warm(d.hashes)
		for n, row := range rows {
			if i := int(row); isCounted(call, b, i) {
				d.runKey = append(binary.AppendUvarint(append(d.runKey[:0], keys.Key(i)...), uint64(c)), values.Key(i)...)
				d.cover(keys.Hashes[i], keys.Key(i), c, d.hashes[n], windows[n])
			}
		}
	}
}

func isCounted(call aggregate.Call, b *changelog.Batch, i int) bool {
	return (call.Filter == nil || b.Cols[*call.Filter].IsTrue(i)) && !b.Cols[call.Args[0]].IsNull(i)
}

// cover joins a run to those of the value that d.runKey names.
func (d *distinctCounts) cover(h state.Hash, key []byte, call int, valueHash state.Hash, run windowRun) {
	id, added := d.runs.Add(valueHash, d.runKey, 16)
	if added {
		d.expiry.Set(run.last-plan.Millisecond, valueHash, d.runKey)
	}
	closed := operator.Shift(d.ctx.Reached(d.ctx.Node.Slide.Window.Time.Clock), plan.Millisecond)
	begins, ends, later := true, true, d.runs.Value(id)
	for d.updated = d.updated[:0]; len(later) > 0; {
		first, rest := readFixed(later)
		last, rest := readFixed(rest)
		if first > run.last {
			break
		}
		if later = rest; last < run.first {
			if last > closed {
				d.updated = windowRun{first, last}.appendTo(d.updated)
			}
			continue
		}
		if first <= run.first {
			run.first, begins = first, false
		} else {
			d.count(h, key, first, call*edgeWords+beginning, -1)
		}
		if last >= run.last {
			run.last, ends = last, false
		} else {
			d.count(h, key, last, call*edgeWords+ending, -1)
		}
	}
	if begins {
		d.count(h, key, run.first, call*edgeWords+beginning, 1)
	}
	if ends {
		d.count(h, key, run.last, call*edgeWords+ending, 1)
	}
	if begins || ends || len(d.updated)+16+len(later) != len(d.runs.Value(id)) {
		d.updated = append(run.appendTo(d.updated), later...)
		d.runs.Set(id, d.updated)
	}
}

// count adds to a word of a window's edges.
func (d *distinctCounts) count(h state.Hash, key []byte, window int64, word int, n int64) {
	d.edgeKey = changelog.AppendWord(append(d.edgeKey[:0], key...), window)
	d.addTo(h.With(uint64(window)), d.edgeKey, word, n)
}

func (d *distinctCounts) addTo(h state.Hash, key []byte, word int, n int64) {
	size := 8 * edgeWords * len(d.calls)
	id, added := d.edges.Add(h, key, size)
	if added {
		clear(d.edges.Resize(id, size))
	}
	at := d.edges.Edit(id)[8*word:]
	held, _ := readFixed(at)
	appendFixed(at[:0], held+n)
}

// take returns the counts of a key's next window, lent until the next call. A nil receiver has none.
func (d *distinctCounts) take(h state.Hash, key []byte, window int64) []int64 {
	if d == nil {
		return nil
	}
	clear(d.counts)
	clear(d.carried)
	d.edgeKey = changelog.AppendWord(append(d.edgeKey[:0], key...), window)
	d.takeEdges(h.With(uint64(window)), d.edgeKey)
	own := d.edgeKey[:len(key)]
	d.takeEdges(h, own)
	for c, n := range d.carried {
		if n != 0 {
			d.addTo(h, own, c*edgeWords+beginning, n)
		}
	}
	return d.counts
}

func (d *distinctCounts) takeEdges(h state.Hash, key []byte) {
	id := d.edges.Find(h, key)
	if id == state.None {
		return
	}
	words := d.edges.Value(id)
	for c := range d.calls {
		var begun, ended int64
		begun, words = readFixed(words)
		ended, words = readFixed(words)
		d.counts[c] += begun
		d.carried[c] += begun - ended
	}
	d.edges.Delete(id)
}

// expire forgets the values whose last window has closed.
func (d *distinctCounts) expire() error {
	if d == nil {
		return nil
	}
	clock := d.ctx.Node.Slide.Window.Time.Clock
	return d.ctx.Fire(clock, d.expiry, func(_ int64, h state.Hash, key []byte) error {
		id := d.runs.Find(h, key)
		runs := d.runs.Value(id)
		if last, _ := readFixed(runs[len(runs)-8:]); last-plan.Millisecond > d.ctx.Reached(clock) {
			d.expiry.Set(last-plan.Millisecond, h, key)
		} else {
			d.runs.Delete(id)
		}
		return nil
	})
}
