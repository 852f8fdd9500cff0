package topn

import (
	"bytes"
	"encoding/binary"
	"math"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// topN keeps, under each partition's key, its rows in order: over an append-only
// input only those that rank high enough, and otherwise all. A partition goes when it
// is empty, when its window closes, or when its TTL is over.
//
// When a step first changes a partition, the rows that it showed are set aside, and
// the step's end emits the difference from those that it shows then. Where those can be
// many, a [sweep] finds the difference instead.
type topN struct {
	ctx        *operator.Context
	spec       *plan.TopN
	appendOnly bool
	keys       *state.Keys
	rows       *state.Sorted
	closing    *state.Timers
	ttl        *operator.KeyTTL
	out        operator.Emitter

	// changed has, for each partition that the step changed, the rows that it showed.
	changed           *state.Map
	open              []int32
	order, row, shown []byte
}

// New returns the operator of a [plan.TopN].
func New(c *operator.Context) operator.Operator {
	spec := c.Node.TopN
	switch {
	case spec.First != nil:
		return newKeepFirst(c)
	case spec.TakesFirst() && c.OneOff && c.Inputs[0].AppendOnly:
		return &limit{Subset: operator.NewSubset(c), spec: spec}
	}
	// No partition has this many rows, and there is room to add to it.
	const maxRank = math.MaxInt64 / 2
	spec = new(*spec)
	spec.Offset, spec.Last = min(spec.Offset, maxRank), min(spec.Last, maxRank)
	t := &topN{
		ctx: c, spec: spec, appendOnly: c.Inputs[0].AppendOnly, keys: state.NewKeys(c.Inputs[0].Columns, spec.PartitionBy),
		rows: c.State.Sorted(), closing: c.State.Timers(), ttl: operator.NewKeyTTL(c), out: operator.NewEmitter(c), changed: state.NewScratchMap(),
	}
	if sweeps(c) {
		return newSweep(t)
	}
	return t
}

func (t *topN) Push(_ int, b *changelog.Batch) error {
	t.keys.Encode(b)
	t.rows.Warm(t.keys.Hashes)
	if t.spec.Close != nil {
		t.open = t.ctx.OpenRows(t.open, *t.spec.Close, b)
	} else {
		t.open = changelog.Sequence(t.open, b.Len())
		t.ttl.Touch(t.keys)
	}
	for _, i := range t.open {
		t.apply(b, int(i))
		if t.ctx.Versions && t.appendOnly || t.changed.Len() >= operator.MaxGathered && !t.ctx.OneOff {
			if err := t.emitChanges(); err != nil {
				return err
			}
		}
	}
	return t.out.Flush()
}

func (t *topN) Held() int64 { return t.changed.Memory() }

func (t *topN) apply(b *changelog.Batch, i int) {
	h, key := t.keys.Hashes[i], t.keys.Key(i)
	rows := t.rows.Open(h, key)
	held, ok := t.place(rows, b, i)
	if !ok {
		return
	}
	if window := t.spec.Close; window == nil {
		if id, added := t.changed.Add(h, key, 0); added && (held > 0 || !t.appendOnly) {
			t.shown = t.appendShown(t.shown[:0], rows)
			t.changed.Set(id, t.shown)
		}
	} else if held == 0 {
		t.closing.Set(operator.Shift(b.Cols[window.End].Words[i], -plan.Millisecond), h, key)
	}
	t.row = changelog.AppendRow(t.row[:0], b.Cols, i)
	if t.appendOnly && t.spec.Last == 1 && t.spec.Ranking == plan.RowNumber {
		rows.Become(t.order, t.row)
		return
	}
	rows.Add(t.order, t.row, b.Weights[i])
	if held += b.Weights[i]; t.appendOnly && held > t.spec.Last {
		t.trim(rows, held)
	}
}

// place sets t.order for row i, and reports whether the row must be kept. Over an
// append-only input it also returns how many rows its partition holds.
func (t *topN) place(rows state.Set, b *changelog.Batch, i int) (held int64, ok bool) {
	if t.order = operator.AppendOrder(t.order[:0], t.spec.OrderBy, b, i); !t.appendOnly {
		return 0, true
	}
	if held = rows.Len(); held >= t.spec.Last && t.spec.Ranking != plan.DenseRank && t.ranksTooLow(rows) {
		return held, false
	}
	arrival := t.ctx.State.Sequence()
	if t.spec.LatestWins {
		arrival = ^arrival
	}
	t.order = binary.BigEndian.AppendUint64(t.order, arrival)
	return held, true
}

// ranksTooLow reports whether a row of order t.order falls outside a full partition.
func (t *topN) ranksTooLow(rows state.Set) bool {
	last, ok := rows.Last()
	if !ok {
		return true
	}
	comparison := bytes.Compare(t.order, t.orderOf(last))
	return comparison > 0 || comparison == 0 && t.spec.Ranking == plan.RowNumber && !t.spec.LatestWins
}

func (t *topN) orderOf(item state.Item) []byte {
	if t.appendOnly {
		return item.Key[:len(item.Key)-operator.ArrivalSize]
	}
	return item.Key
}

// trim drops the rows that rank too low from a partition that holds more than Last.
func (t *topN) trim(rows state.Set, held int64) {
	keep := t.spec.Last
	if t.spec.Ranking != plan.RowNumber {
		keep = t.copiesWithin(rows)
	}
	for held > keep {
		held -= rows.DropLast(held - keep)
	}
}

// copiesWithin counts the rows that rank at most Last, going from one run of ties to the next.
func (t *topN) copiesWithin(rows state.Set) (copies int64) {
	if t.spec.Ranking == plan.Rank {
		copies = t.spec.Last - 1
	}
	for run := int64(0); run < t.spec.Last && (run == 0 || t.spec.Ranking == plan.DenseRank); run++ {
		item, _, ok := rows.At(copies)
		if !ok {
			break
		}
		t.shown = append(t.shown[:0], t.orderOf(item)...)
		bound := state.After(t.shown)
		if bound == nil {
			return rows.Len()
		}
		copies = rows.Rank(bound)
	}
	return copies
}

// each visits the rows that a partition shows. Rank is 0 unless it is emitted.
func (t *topN) each(rows state.Set, visit func(item state.Item, rank int64)) {
	var position, rank int64
	var tie []byte
	rows.Ascend(nil, func(item state.Item) bool {
		first := position + 1
		position += item.Count
		if t.spec.Ranking == plan.RowNumber {
			from, to := max(first, t.spec.Offset+1), min(position, t.spec.Last)
			if item.Count = to - from + 1; !t.spec.WithRank && item.Count > 0 {
				visit(item, 0)
			}
			for item.Count = 1; t.spec.WithRank && from <= to; from++ {
				visit(item, from)
			}
			return position < t.spec.Last
		}
		if order := t.orderOf(item); rank == 0 || !bytes.Equal(order, tie) {
			if tie, rank = order, rank+1; t.spec.Ranking == plan.Rank {
				rank = first
			}
		}
		switch {
		case rank <= t.spec.Offset || rank > t.spec.Last:
		case t.spec.WithRank:
			visit(item, rank)
		default:
			visit(item, 0)
		}
		return rank <= t.spec.Last
	})
}

func (t *topN) appendShown(dst []byte, rows state.Set) []byte {
	t.each(rows, func(item state.Item, rank int64) {
		dst = changelog.AppendSpan(changelog.AppendSpan(dst, item.Key), item.Value)
		dst = changelog.AppendWord(changelog.AppendWord(dst, rank), item.Count)
	})
	return dst
}

func readShown(src []byte) (item state.Item, rank int64, rest []byte) {
	item.Key, src = changelog.ReadSpan(src)
	item.Value, src = changelog.ReadSpan(src)
	rank, src = changelog.ReadWord(src)
	item.Count, rest = changelog.ReadWord(src)
	return item, rank, rest
}

func (t *topN) emit(row []byte, rank, weight int64) error {
	if weight == 0 {
		return nil
	}
	cols := t.out.Cols
	if t.spec.WithRank {
		cols[len(cols)-1].AppendInt(rank)
		cols = cols[:len(cols)-1]
	}
	changelog.ReadRow(cols, row)
	return t.out.End(weight)
}

func (t *topN) emitAll(rows state.Set) (err error) {
	t.each(rows, func(item state.Item, rank int64) {
		if err == nil {
			err = t.emit(item.Value, rank, item.Count)
		}
	})
	return err
}

// emitMissing emits, with a sign, the copies that one ordered list of shown rows has and another lacks.
func (t *topN) emitMissing(has, lacks []byte, sign int64) error {
	for len(has) > 0 {
		item, rank, rest := readShown(has)
		has = rest
		for len(lacks) > 0 {
			other, otherRank, rest := readShown(lacks)
			comparison := bytes.Compare(other.Key, item.Key)
			if comparison == 0 {
				comparison = bytes.Compare(other.Value, item.Value)
			}
			if comparison > 0 || comparison == 0 && otherRank > rank {
				break
			}
			if lacks = rest; comparison == 0 && otherRank == rank {
				item.Count = max(item.Count-other.Count, 0)
			}
		}
		if err := t.emit(item.Value, rank, sign*item.Count); err != nil {
			return err
		}
	}
	return nil
}

func (t *topN) emitChanges() error {
	defer t.changed.Reset()
	for id := range t.changed.All {
		rows, before := t.rows.Open(t.changed.Hash(id), t.changed.Key(id)), t.changed.Value(id)
		if len(before) == 0 {
			if err := t.emitAll(rows); err != nil {
				return err
			}
			continue
		}
		t.shown = t.appendShown(t.shown[:0], rows)
		if err := t.emitMissing(before, t.shown, -1); err != nil {
			return err
		}
		if err := t.emitMissing(t.shown, before, 1); err != nil {
			return err
		}
	}
	return nil
}

func (t *topN) Advance() error {
	if t.spec.Close == nil {
		return nil
	}
	err := t.ctx.Fire(t.spec.Close.Clock, t.closing, func(_ int64, h state.Hash, key []byte) error {
		rows := t.rows.Open(h, key)
		defer rows.Clear()
		return t.emitAll(rows)
	})
	if err != nil {
		return err
	}
	return t.out.Flush()
}

func (t *topN) Flush() error {
	if err := t.emitChanges(); err != nil {
		return err
	}
	err := t.ttl.Expire(func(h state.Hash, key []byte) error {
		t.rows.Open(h, key).Clear()
		return nil
	})
	if err != nil {
		return err
	}
	return t.out.Flush()
}
