package join

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// join is a regular join of any kind. Under each key it keeps the needed columns of
// each side's rows, until they are retracted or the key's TTL is over. Rows that can
// meet nothing more, because the other input has ended, are not kept.
type join struct {
	*pairer
	stores   [2]joinStore
	ttl      *operator.KeyTTL
	spending *spending
	band     *band
	// lookup says that left rows are not kept, and right rows emit nothing.
	lookup bool
	// held has the lonely rows of a one-off query that a later match may take back.
	held *operator.Net

	// weights and matches are, for each row of the batch, its weight and its matches' copies.
	weights, matches []int64
	row              []byte
}

// joinStore is one side's rows: in lists if it never retracts, and otherwise in multisets.
// With a [band] the multisets are in its order, and a side that has lists has them too.
type joinStore struct {
	lists *state.Lists
	sets  *state.Sorted
	// matches has, under a key and a row, the row's copies and the matches of them all. It is for
	// a lonely side of a join with a condition; without one, all rows of a key have the same matches.
	matches *state.Map
}

// New returns the operator of a [plan.Join].
func New(c *operator.Context) (operator.Operator, error) {
	switch spec := c.Node.Join; {
	case spec.Interval != nil:
		return newIntervalJoin(c)
	case spec.Close != nil:
		return newWindowJoin(c)
	case spec.Threshold != nil:
		return newThresholdJoin(c), nil
	}
	return newJoin(c, c.Node.Join)
}

func newJoin(c *operator.Context, spec *plan.Join) (*join, error) {
	p, err := newPairer(c, spec)
	if err != nil {
		return nil, err
	}
	j := &join{pairer: p, ttl: operator.NewKeyTTL(c)}
	for s := range j.stores {
		// Rows with no columns to keep are all alike, and a multiset holds them as one.
		// A band without keys is searched at every change, so its rows are put in order at once.
		if c.Inputs[s].AppendOnly && len(p.sides[s].stored) > 0 && (spec.Band == nil || c.OneOff || len(spec.Keys[s]) > 0) {
			j.stores[s].lists = c.State.Lists()
		} else {
			j.stores[s].sets = c.State.Sorted()
		}
		j.stores[s].matches = c.State.Map()
	}
	if j.spending = newSpending(p); j.spending != nil {
		j.spending.timers.Warm = j.stores[spec.Spent.Input].lists.Warm
	}
	if spec.Band != nil {
		if j.band, err = newBand(j); err != nil {
			return nil, err
		}
	}
	if p.sides[0].lonely || p.sides[1].lonely {
		p.matched = j.noteMatch
		if c.OneOff {
			j.held = operator.NewNet(c.Types())
			p.alone.Out = holding{c.Out, j}
		}
	}
	return j, nil
}

func (s *joinStore) copies(h state.Hash, key []byte) int64 {
	if s.lists != nil {
		return s.lists.Open(h, key).Weight()
	}
	return s.sets.Open(h, key).Len()
}

func (j *join) Push(input int, b *changelog.Batch) error {
	keys := j.begin(input, b)
	if !j.lookup {
		j.ttl.Touch(keys)
	}
	for _, store := range j.stores {
		if store.lists != nil {
			store.lists.Warm(keys.Hashes)
		} else {
			store.sets.Warm(keys.Hashes)
		}
	}
	j.weights = append(j.weights[:0], b.Weights...)
	j.matches = slices.Grow(j.matches[:0], b.Len())[:b.Len()]
	clear(j.matches)
	keep := j.keeps(input)
	j.band.begin(input, b)
	for i, h := range keys.Hashes {
		if j.unmatchable(i) {
			continue
		}
		if err := j.pushRow(i, h, keys.Key(i), keep); err != nil {
			return err
		}
	}
	if err := j.testPairs(); err != nil {
		return err
	}
	if j.sides[input].lonely {
		if err := j.settleOwn(keys, keep); err != nil {
			return err
		}
	}
	return j.alone.Flush()
}

// unmatchable reports whether a NULL keeps row i from matching anything.
func (j *join) unmatchable(i int) bool {
	return j.pairer.unmatchable(i) || j.band != nil && j.band.arrived.hasNull(i)
}

func (j *join) Held() int64 {
	if j.held == nil {
		return 0
	}
	return j.held.Memory()
}

// keeps reports whether the rows of an input must be kept.
func (j *join) keeps(input int) bool {
	if j.lookup {
		return input == 1
	}
	countsByKey := j.sides[1-input].lonely && j.condition == nil
	return countsByKey || !j.ctx.Inputs[input].AppendOnly || !j.ctx.Progress.Ended[1-input]
}

func (j *join) pushRow(i int, h state.Hash, key []byte, keep bool) error {
	own, other := &j.stores[j.input], &j.stores[1-j.input]
	byKey := j.condition == nil && j.sides[1-j.input].lonely && !j.lookup
	var before int64
	if byKey {
		before = own.copies(h, key)
	}
	if keep {
		j.store(own, i, h, key)
	}
	weight := j.weights[i]
	if weight == 0 || j.lookup && j.input == 1 {
		return nil
	}
	if byKey && (before == 0) != (before+weight == 0) {
		err := j.each(1-j.input, h, key, func(row []byte, copies int64) error {
			return j.changeLonely(1-j.input, row, copies, before > 0)
		})
		if err != nil {
			return err
		}
	}
	switch {
	case j.condition == nil && !j.emitsPairs():
		j.matches[i] = other.copies(h, key)
		return nil
	case j.band != nil:
		return j.band.search(i, h, key)
	case other.sets != nil:
		return j.pairSet(i, weight, other.sets.Open(h, key), nil, 0)
	}
	return j.pairList(i, other.lists.Open(h, key))
}

// pairList pairs row i with each of the other side's rows in a list.
func (j *join) pairList(i int, list state.List) error {
	weight := j.weights[i]
	for n := range list.Chunks() {
		for rest := list.Chunk(n); len(rest) > 0; {
			copies, row := changelog.ReadWord(rest)
			var err error
			if rest, err = j.pair(i, weight, row, copies); err != nil {
				return err
			}
		}
	}
	return nil
}

// store applies row i to its side. A retraction of what is not there loses its weight.
func (j *join) store(own *joinStore, i int, h state.Hash, key []byte) {
	weight := j.weights[i]
	if own.lists != nil {
		j.row = j.appendStored(changelog.AppendWord(j.row[:0], weight), i)
		if own.lists.Append(h, key, j.row, weight) && j.spending != nil && j.input == j.spec.Spent.Input {
			j.setSpentTimer(j.probe.Cols[j.spec.Spent.Column].Words[i], h, key)
		}
		return
	}
	j.row = j.appendStored(j.row[:0], i)
	var order []byte
	if j.band != nil {
		order = j.band.arrived.order(i)
	}
	j.weights[i] = max(weight, -own.sets.Open(h, key).Add(order, j.row, weight))
}

// each visits the rows that a side has under a key.
func (j *join) each(input int, h state.Hash, key []byte, visit func(row []byte, copies int64) error) (err error) {
	store := &j.stores[input]
	if store.sets != nil {
		store.sets.Open(h, key).Ascend(nil, func(item state.Item) bool {
			err = visit(item.Value, item.Count)
			return err == nil
		})
	}
	if store.lists == nil || err != nil {
		return err
	}
	return j.eachListed(input, store.lists.Open(h, key), visit)
}

// eachListed visits the rows in a list of a side.
func (j *join) eachListed(input int, list state.List, visit func(row []byte, copies int64) error) (err error) {
	for n := range list.Chunks() {
		for rest := list.Chunk(n); len(rest) > 0 && err == nil; {
			copies, row := changelog.ReadWord(rest)
			rest = row
			for range j.sides[input].stored {
				_, rest = changelog.SplitValue(rest)
			}
			err = visit(row[:len(row)-len(rest)], copies)
		}
	}
	return err
}

func (j *join) Flush() error {
	if j.held != nil {
		return j.held.Drain(j.ctx.Out.Emit)
	}
	return j.ttl.Expire(j.drop)
}

func (j *join) drop(h state.Hash, key []byte) error {
	for s, store := range j.stores {
		if j.condition != nil && j.sides[s].lonely {
			err := j.each(s, h, key, func(row []byte, _ int64) error {
				store.matches.Remove(j.rowKey(h, key, row))
				return nil
			})
			if err != nil {
				return err
			}
		}
		if store.lists != nil {
			store.lists.Open(h, key).Clear()
		}
		if store.sets != nil {
			store.sets.Open(h, key).Clear()
		}
		if j.band != nil {
			j.band.scans[s].Remove(h, key)
		}
	}
	return nil
}
