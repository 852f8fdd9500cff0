package over

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// updating keeps the results of window functions right while rows come and go anywhere.
// It keeps every row under its partition's key, until the row is retracted. Tied rows of an append-only
// input are in order of arrival. What it remembers of a row is nothing until the row is computed, and then:
//
//	span(results | failure, if any) | carries
type updating struct {
	table
	ctx  *operator.Context
	keys *state.Keys
	ttl  *operator.KeyTTL

	// changes are those of the step.
	changes operator.Changes
	places  []int64
	due     []span

	sortKey, itemKey, outcome []byte
}

func newUpdating(c *operator.Context) (operator.Operator, error) {
	u := &updating{ctx: c, keys: state.NewKeys(c.Inputs[0].Columns, c.Node.Over.PartitionBy), ttl: operator.NewKeyTTL(c)}
	if c.Inputs[0].AppendOnly {
		u.arrivalSize = operator.ArrivalSize
	}
	return u, u.init(c)
}

func (u *updating) Push(_ int, b *changelog.Batch) error {
	u.keys.Encode(b)
	u.ttl.Touch(u.keys)
	for i, h := range u.keys.Hashes {
		if u.sortKey = operator.AppendOrder(u.sortKey[:0], u.order, b, i); u.arrivalSize > 0 {
			u.sortKey = binary.BigEndian.AppendUint64(u.sortKey, u.ctx.State.Sequence())
		}
		u.changes.Add(h, u.keys.Key(i), u.sortKey, b.Cols, i, b.Weights[i])
	}
	return nil
}

func (u *updating) Held() int64 { return u.changes.Memory() }

func (u *updating) Advance() error { return u.ttl.Expire(u.Drop) }

func (u *updating) Flush() error {
	if err := u.changes.Drain(u.update); err != nil {
		return err
	}
	if cap(u.places) > operator.MaxGathered {
		u.places, u.due = nil, nil
	}
	return u.out.Flush()
}

func (u *updating) update(h state.Hash, key []byte, changes []operator.Change) error {
	u.open(h, key)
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
func (u *updating) apply(c operator.Change, hadRows bool) error {
	prefix := u.changes.Item(c)
	var first, copies int64
	if hadRows {
		first = u.before(prefix)
		if item, _, _ := u.rows.At(first); bytes.HasPrefix(item.Key, prefix) {
			u.length = u.rows.Len()
			copies = u.after(prefix) - first
		}
	}
	for wanted := max(0, copies+c.Weight); copies != wanted; {
		n := copies
		if wanted < copies {
			n--
		}
		if hadRows {
			u.places = append(u.places, first+min(n, wanted))
		}
		u.itemKey = appendCopy(append(u.itemKey[:0], prefix...), n)
		if wanted > copies {
			u.insert(u.itemKey, int(c.OrderSize)-u.arrivalSize)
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
func (u *updating) insert(key []byte, orderSize int) {
	u.value = changelog.AppendWord(u.value[:0], int64(orderSize))
	u.rows.Put(key, u.value)
	if len(u.keepers) > 0 {
		u.note(u.decoded(key, u.value), 1)
	}
}

func (u *updating) decoded(key, value []byte) *row {
	u.noted.Reset()
	u.decodeItem(&u.notedRow, key, value, u.noted)
	return &u.notedRow
}

func (u *updating) remove(key []byte) error {
	value, _ := u.rows.Get(key)
	u.value = append(u.value[:0], value...)
	u.rows.Delete(key)
	r := u.decoded(key, u.value)
	u.note(r, -1)
	outcome, _ := changelog.ReadSpan(r.memory)
	return u.emitOutcome(r, outcome, -1)
}

// dueRows returns the rows that must be recomputed, by their starts.
func (u *updating) dueRows(before int64) []span {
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
func (u *updating) recompute(due []span) error {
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

func (u *updating) carriesBefore(position int64) []byte {
	if position == 0 {
		return nil
	}
	_, carries := changelog.ReadSpan(u.at(position - 1).memory)
	return carries
}

func (u *updating) recomputeRow(position int64) (changed bool, err error) {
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

func (u *updating) emitOutcome(r *row, outcome []byte, weight int64) error {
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
