package over

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// Updating keeps the results of window functions right while rows come and go anywhere.
// What it remembers of a row is nothing until the row is computed, and then:
//
//	span(results | failure, if any) | carries
type Updating struct {
	table
	scope *state.Scope

	// changes are those of the step, and data holds their bytes.
	changes []change
	data    []byte
	places  []int64
	due     []span

	itemKey, outcome []byte
}

// change is a partition's key and then the start of an item's key, in Updating.data.
type change struct {
	hash                     state.Hash
	keySize, orderSize, size int32
	at                       int
	weight                   int64
}

// NewUpdating returns a table for a node. If appendOnly, tied rows are in order of arrival.
func NewUpdating(node *plan.Over, input []changelog.Type, appendOnly bool, scope *state.Scope, env *expr.Env, emit Emit) (*Updating, error) {
	u := &Updating{scope: scope}
	if appendOnly {
		u.arrivalSize = arrivalSize
	}
	return u, u.init(node, input, scope, env, emit)
}

// Change gathers row i of b, which has a sort key and belongs to a partition.
func (u *Updating) Change(h state.Hash, key, order []byte, b *changelog.Batch, i int) {
	at := len(u.data)
	u.data = append(append(u.data, key...), order...)
	if u.arrivalSize > 0 {
		u.data = binary.BigEndian.AppendUint64(u.data, u.scope.Sequence())
	}
	u.data = changelog.AppendRow(u.data, b.Cols, i)
	u.changes = append(u.changes, change{h, int32(len(key)), int32(len(order)), int32(len(u.data) - at), at, b.Weights[i]})
}

// Gathered returns the bytes of the changes that wait for Flush.
func (u *Updating) Gathered() int64 {
	const changeSize = 40
	return int64(len(u.data) + changeSize*len(u.changes))
}

func (u *Updating) bytesOf(c change) []byte { return u.data[c.at:][:c.size] }

// Flush applies the gathered changes, and emits their net effect.
func (u *Updating) Flush() error {
	changes := u.netChanges()
	for len(changes) > 0 {
		key, n := u.bytesOf(changes[0])[:changes[0].keySize], 1
		for n < len(changes) && bytes.HasPrefix(u.bytesOf(changes[n]), key) {
			n++
		}
		u.open(changes[0].hash, key)
		if err := u.update(changes[:n]); err != nil {
			return err
		}
		changes = changes[n:]
	}
	u.changes, u.data = u.changes[:0], u.data[:0]
	if cap(u.data) > 4*changelog.BatchBytes {
		u.changes, u.data, u.places, u.due = nil, nil, nil, nil
	}
	return nil
}

// netChanges sorts the changes by partition and key, and sums those of one row.
func (u *Updating) netChanges() []change {
	slices.SortFunc(u.changes, func(a, b change) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return bytes.Compare(u.bytesOf(a), u.bytesOf(b))
	})
	net := u.changes[:0]
	for _, c := range u.changes {
		if last := len(net) - 1; last >= 0 && bytes.Equal(u.bytesOf(net[last]), u.bytesOf(c)) {
			net[last].weight += c.weight
		} else {
			net = append(net, c)
		}
	}
	return slices.DeleteFunc(net, func(c change) bool { return c.weight == 0 })
}

func (u *Updating) update(changes []change) error {
	before := u.rows.Len()
	u.places = u.places[:0]
	for _, c := range changes {
		if err := u.apply(c, before > 0); err != nil {
			return err
		}
	}
	if u.refresh(); u.length == 0 {
		u.clear()
		return nil
	}
	if err := u.recompute(u.dueRows(before)); err != nil {
		return err
	}
	if memo := u.keepersMemo(); len(memo) > 0 {
		u.memos.Put(u.hash, u.key, memo)
	}
	return nil
}

// appendCopy appends the number of a copy, such that the numbers sort.
func appendCopy(dst []byte, n int64) []byte {
	size := (bits.Len64(uint64(n)) + 7) / 8
	var digits [8]byte
	binary.BigEndian.PutUint64(digits[:], uint64(n))
	return append(append(dst, byte(size)), digits[8-size:]...)
}

// apply adds or removes the last copies of a row. Changes come in order, so the places
// that it records are not moved by later ones.
func (u *Updating) apply(c change, hadRows bool) error {
	prefix := u.bytesOf(c)[c.keySize:]
	var first, copies int64
	if hadRows {
		first = u.before(prefix)
		if item, _, _ := u.rows.At(first); bytes.HasPrefix(item.Key, prefix) {
			u.length = u.rows.Len()
			copies = u.after(prefix) - first
		}
	}
	for wanted := max(0, copies+c.weight); copies != wanted; {
		n := copies
		if wanted < copies {
			n--
		}
		if hadRows {
			u.places = append(u.places, first+min(n, wanted))
		}
		u.itemKey = appendCopy(append(u.itemKey[:0], prefix...), n)
		if wanted > copies {
			u.insert(u.itemKey, int(c.orderSize))
			copies++
		} else if err := u.remove(u.itemKey); err != nil {
			return err
		} else {
			copies--
		}
	}
	return nil
}

// insert adds a row whose key begins with orderSize bytes of sort key.
func (u *Updating) insert(key []byte, orderSize int) {
	u.value = changelog.AppendWord(u.value[:0], int64(orderSize))
	u.rows.Put(key, u.value)
	if len(u.keepers) > 0 {
		u.note(u.decoded(key, u.value), 1)
	}
}

func (u *Updating) decoded(key, value []byte) *row {
	u.noted.Reset()
	u.decodeItem(&u.notedRow, key, value, u.noted)
	return &u.notedRow
}

func (u *Updating) remove(key []byte) error {
	value, _ := u.rows.Get(key)
	u.value = append(u.value[:0], value...)
	u.rows.Delete(key)
	r := u.decoded(key, u.value)
	u.note(r, -1)
	outcome, _ := changelog.ReadSpan(r.memory)
	return u.emitOutcome(r, outcome, -1)
}

// dueRows returns the rows that must be recomputed, by their starts.
func (u *Updating) dueRows(before int64) []span {
	u.due = u.due[:0]
	if before == 0 || 4*int64(len(u.places)) >= u.length {
		u.due = append(u.due, u.all())
		return u.due
	}
	for _, place := range u.places {
		rows := span{place, place + 1}.within(u.all())
		for _, f := range u.functions {
			rows = rows.hull(f.reach(place, before != u.length))
		}
		if u.due = append(u.due, rows); rows == u.all() {
			break
		}
	}
	slices.SortFunc(u.due, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return u.due
}

// recompute computes each run of due rows, and those after it until one is as it was.
func (u *Updating) recompute(due []span) error {
	for position := int64(-1); len(due) > 0; {
		if position < due[0].start {
			position = due[0].start
			u.resume(position, u.carriesBefore(position))
		}
		for end, changed := int64(0), true; position < u.length && (changed || position <= end); position++ {
			for len(due) > 0 && due[0].start <= position {
				end, due = max(end, due[0].end), due[1:]
			}
			var err error
			if changed, err = u.recomputeRow(position); err != nil {
				return err
			}
		}
		if position == u.length {
			break
		}
	}
	return nil
}

func (u *Updating) carriesBefore(position int64) []byte {
	if position == 0 {
		return nil
	}
	_, carries := changelog.ReadSpan(u.at(position - 1).memory)
	return carries
}

func (u *Updating) recomputeRow(position int64) (changed bool, err error) {
	results, failure := u.compute(position)
	u.outcome = appendFailure(append(u.outcome[:0], results...), failure)
	r := u.at(position)
	u.value = changelog.AppendWord(u.value[:0], int64(len(r.order)))
	header := len(u.value)
	u.value = u.appendCarries(changelog.AppendSpan(u.value, u.outcome))
	if bytes.Equal(u.value[header:], r.memory) {
		return false, nil
	}
	u.rows.Put(r.key, u.value)
	if len(r.memory) > 0 {
		old, _ := changelog.ReadSpan(r.memory)
		if bytes.Equal(old, u.outcome) {
			return true, nil
		}
		if err := u.emitOutcome(r, old, -1); err != nil {
			return true, err
		}
	}
	return true, u.emit(r.stored, results, failure, 1)
}

// appendFailure stores the parts of an error that a window function may give it.
func appendFailure(dst []byte, failure *sqlerr.Error) []byte {
	if failure == nil {
		return dst
	}
	for _, part := range [...]string{string(failure.Code), failure.Message, failure.Detail, failure.Hint} {
		dst = changelog.AppendSpan(dst, []byte(part))
	}
	return dst
}

func (u *Updating) emitOutcome(r *row, outcome []byte, weight int64) error {
	rest := outcome
	for range u.functions {
		_, rest = changelog.SplitValue(rest)
	}
	if len(rest) == 0 {
		return u.emit(r.stored, outcome, nil, weight)
	}
	var parts [4][]byte
	for i := range parts {
		parts[i], rest = changelog.ReadSpan(rest)
	}
	failure := &sqlerr.Error{Code: sqlerr.Code(parts[0]), Message: string(parts[1]), Detail: string(parts[2]), Hint: string(parts[3])}
	return u.emit(r.stored, nil, failure, weight)
}
