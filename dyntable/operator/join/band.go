package join

import (
	"bytes"
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// band finds, for a join with a [plan.Band], the stored rows whose range may overlap that of
// an arriving row. The join's condition then decides. A row is kept under
//
//	level (2) | the sort key of its low end
//
// Take sort keys as binary fractions. The level is n+1 for a range that is narrower than 2⁻ⁿ, and at least half
// that wide. If it reaches up to x, its low end is above x - 2⁻ⁿ, so each level is one run to read.
// A single value has the last level, and a row whose range cannot be computed has level 0 and no key.
//
// An append-only side first puts its rows in a list, which is cheaper, and most keys never have enough
// rows on both sides to need more. A long list is put in order once it has been read many times.
type band struct {
	j *join
	// arrived has the ranges of the batch being pushed, and listed those of a list's rows.
	arrived, listed ranges
	evaluators      [2][2]bandEvaluators
	// scans counts, for each side and key, the times that its long list has been read.
	scans [2]*state.Map

	rows               [2]*changelog.Batch
	stored             [2][]*changelog.Vector
	start, from, count []byte
}

// bandEvaluators compute the low and the high ends of one side. Either may be nil.
type bandEvaluators [2]expr.Evaluator

const (
	levelSize  = 2
	pointLevel = 1<<(8*levelSize) - 1
	// A list is long from longList rows, and is put in order at reading number maxScans. Sorting a
	// row costs about as much as testing it that often.
	longList, maxScans = 32, 32
	// maxSkipped is how many rows are passed one by one, before a search for the next that can match.
	maxSkipped = 8
)

func bandReads(b *plan.Band, side, column int) bool {
	return b != nil && slices.Contains(expr.Columns(b.Low[side], b.High[side]), column)
}

func newBand(j *join) (*band, error) {
	c, spec := j.ctx, j.spec.Band
	b := &band{j: j}
	for s := range j.stores {
		if b.scans[s] = c.State.Map(); j.stores[s].sets == nil {
			j.stores[s].sets = c.State.Sorted()
		}
		b.rows[s] = changelog.NewBatch(c.InputTypes(s))
		b.stored[s] = b.rows[s].Pick(nil, j.sides[s].stored)
		// Each use has its own, since their results are lent.
		for use := range b.evaluators {
			for end, e := range []*expr.Expr{spec.Low[s], spec.High[s]} {
				if e == nil {
					continue
				}
				var err error
				if b.evaluators[use][s][end], err = expr.Compile([]*expr.Expr{e}, c.Env); err != nil {
					return nil, err
				}
			}
		}
	}
	return b, nil
}

// begin starts on a batch of one input. The receiver may be nil.
func (b *band) begin(input int, batch *changelog.Batch) {
	if b != nil {
		b.arrived.compute(b.evaluators[0][input], batch)
	}
}

// search pairs row i with the other side's rows that it may match.
func (b *band) search(i int, h state.Hash, key []byte) error {
	side := 1 - b.j.input
	store := &b.j.stores[side]
	if store.lists != nil {
		list := store.lists.Open(h, key)
		var err error
		if list.Weight() >= longList && b.scanned(side, h, key) >= maxScans {
			b.scans[side].Remove(h, key)
			err = b.sort(side, list, store.sets.Open(h, key))
		} else {
			err = b.j.pairList(i, list)
		}
		if err != nil {
			return err
		}
	}
	return b.searchSet(i, store.sets.Open(h, key))
}

// scanned counts a reading of a long list, and returns how many there have been.
func (b *band) scanned(side int, h state.Hash, key []byte) (count int64) {
	id, added := b.scans[side].Add(h, key, 1)
	if !added {
		count, _ = changelog.ReadWord(b.scans[side].Value(id))
	}
	b.count = changelog.AppendWord(b.count[:0], count+1)
	b.scans[side].Set(id, b.count)
	return count + 1
}

// sort moves a list's rows into a set.
func (b *band) sort(side int, list state.List, set state.Set) error {
	if err := b.j.testPairs(); err != nil { // They borrow from both.
		return err
	}
	batch, rows := b.rows[side], [][]byte(nil)
	move := func() {
		b.listed.compute(b.evaluators[1][side], batch)
		for i, row := range rows {
			set.Add(b.listed.order(i), row, batch.Weights[i])
		}
		batch.Reset()
		rows = rows[:0]
	}
	_ = b.j.eachListed(side, list, func(row []byte, copies int64) error { // It cannot fail.
		changelog.ReadRow(b.stored[side], row)
		rows = append(rows, row)
		if batch.EndRow(copies); batch.Full() {
			move()
		}
		return nil
	})
	if len(rows) > 0 {
		move()
	}
	list.Clear()
	return nil
}

// searchSet reads, level by level, the rows from the first that can reach the low end of row i to the last that begins by its high end.
func (b *band) searchSet(i int, set state.Set) (err error) {
	if set.Len() == 0 {
		return nil
	}
	low, high := b.arrived.ends(i)
	level, skipped := -1, 0
	visit := func(item state.Item) bool {
		if own := int(binary.BigEndian.Uint16(item.Key)); own > level {
			level, b.start = own, appendLevelStart(b.start[:0], own, low)
		}
		if len(high) > 0 && bytes.Compare(item.Key[levelSize:], high) > 0 && bytes.HasPrefix(item.Key, b.start[:levelSize]) {
			if level == pointLevel {
				return false
			}
			level, b.start = level+1, appendLevelStart(b.start[:0], level+1, low)
		}
		// A key that begins the start is no match either, but a search from there might find it again.
		if bytes.Compare(item.Key, b.start) < 0 && !bytes.HasPrefix(b.start, item.Key) {
			skipped++
			return skipped < maxSkipped
		}
		skipped = 0
		_, err = b.j.pair(i, b.j.weights[i], item.Value, item.Count)
		return err == nil
	}
	for set.Ascend(nil, visit); skipped == maxSkipped; set.Ascend(b.from, visit) {
		skipped, b.from = 0, append(b.from[:0], b.start...)
	}
	return err
}

// appendLevelStart appends the least order that a row of a level can have, if it reaches up to low.
func appendLevelStart(dst []byte, level int, low []byte) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(level))
	switch {
	case level <= 1:
		return dst
	case level == pointLevel:
		return append(dst, low...)
	}
	bit := level - 2
	for dst = append(dst, low...); len(dst) <= levelSize+bit/8; {
		dst = append(dst, 0)
	}
	for at, unit := levelSize+bit/8, byte(0x80>>(bit%8)); at >= levelSize; at, unit = at-1, 1 {
		borrows := dst[at] < unit
		if dst[at] -= unit; !borrows {
			return dst
		}
	}
	return dst[:levelSize]
}
