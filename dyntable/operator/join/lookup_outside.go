package join

import (
	"encoding/binary"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// keysAtOnce bounds the keys of one request.
const keysAtOnce = 1024

// outsideLookup joins each row to those that an outside table has now. It asks together for the keys
// of a batch that are not cached. It has no state: the cache is lost with the run.
type outsideLookup struct {
	*pairer
	finder *operator.Finder
	// answers has the rows of each key of the batch, as spans. If prepared, Prepare has filled it.
	answers  *state.Map
	prepared bool
	cache    lookupCache

	missing, found *changelog.Batch
	asked          []askedKey
	row, value     []byte
}

type askedKey struct {
	row int
	id  state.ID
}

func newOutsideLookup(c *operator.Context) (operator.Operator, error) {
	finder, err := c.Finder(c.Node.Lookup)
	if err != nil {
		return nil, err
	}
	joined := *c
	joined.Inputs = []*plan.Node{c.Inputs[0], {Columns: finder.Columns}}
	p, err := newPairer(&joined, lookupJoin(c.Node))
	if err != nil {
		return nil, err
	}
	l := &outsideLookup{
		pairer: p, finder: finder, answers: state.NewScratchMap(), found: changelog.NewBatch(changelog.TypesOf(finder.Columns)),
		cache: lookupCache{young: state.NewScratchMap(), old: state.NewScratchMap(), limit: finder.CacheRows}, missing: &changelog.Batch{},
	}
	for _, column := range c.Node.Lookup.Keys {
		l.missing.Cols = append(l.missing.Cols, changelog.NewVector(c.Inputs[0].Columns[column].Type))
	}
	p.keepMarks, p.matched = true, p.flagMatch
	return l, nil
}

func (l *outsideLookup) Prepare(b *changelog.Batch) error {
	l.prepared = true
	return l.load(b)
}

// load fills answers for the rows that b adds.
func (l *outsideLookup) load(b *changelog.Batch) error {
	keys, now := l.begin(0, b), time.Now().UnixMicro()
	l.answers.Reset()
	for i, h := range keys.Hashes {
		if l.unmatchable(i) || l.prepared && b.Weights[i] < 0 {
			continue
		}
		id, added := l.answers.Add(h, keys.Key(i), 0)
		if !added {
			continue
		}
		if rows, ok := l.cache.get(h, keys.Key(i), now); ok {
			l.answers.Set(id, rows)
			continue
		}
		for k, v := range keys.Vectors() {
			l.missing.Cols[k].AppendFrom(v, i)
		}
		l.missing.EndRow(1)
		if l.asked = append(l.asked, askedKey{i, id}); len(l.asked) == keysAtOnce {
			if err := l.ask(keys, now); err != nil {
				return err
			}
		}
	}
	return l.ask(keys, now)
}

// ask has the missing keys looked up.
func (l *outsideLookup) ask(keys *state.Keys, now int64) error {
	if len(l.asked) == 0 {
		return nil
	}
	l.found.Reset()
	if err := l.finder.Find(l.missing, l.found); err != nil {
		return err
	}
	left := l.probe
	l.sortFound(keys, operator.Shift(now, l.finder.CacheFor.Microseconds()))
	l.missing.Reset()
	l.input, l.probe, l.asked = 0, left, l.asked[:0]
	return nil
}

// sortFound gives each key that was asked for its rows, and caches them until a time.
func (l *outsideLookup) sortFound(keys *state.Keys, until int64) {
	// The rows of a key are a chain. Its tag is the first of them, counted from 1, and 0 ends it.
	theirs, next := l.begin(1, l.found), make([]int32, l.found.Len())
	for _, key := range l.asked {
		*l.answers.Tag(key.id) = 0
	}
	for i := l.found.Len() - 1; i >= 0; i-- {
		if id := l.answers.Find(theirs.Hashes[i], theirs.Key(i)); id != state.None {
			next[i], *l.answers.Tag(id) = *l.answers.Tag(id), int32(i+1)
		}
	}
	for _, key := range l.asked {
		rows := int64(0)
		l.value = l.value[:0]
		for at := *l.answers.Tag(key.id); at > 0; at = next[at-1] {
			l.row = l.appendStored(l.row[:0], int(at-1))
			l.value, rows = changelog.AppendSpan(l.value, l.row), rows+1
		}
		l.answers.Set(key.id, l.value)
		if rows > 0 || l.finder.CacheMissing {
			l.cache.put(keys.Hashes[key.row], keys.Key(key.row), l.value, max(rows, 1), until)
		}
	}
}

func (l *outsideLookup) Push(_ int, b *changelog.Batch) error {
	if !l.prepared {
		if err := l.load(b); err != nil {
			return err
		}
	}
	keys := l.beginFlagged(0, b)
	for i, h := range keys.Hashes {
		if l.unmatchable(i) {
			continue
		}
		for rest := l.answers.Value(l.answers.Find(h, keys.Key(i))); len(rest) > 0; {
			var row []byte
			row, rest = changelog.ReadSpan(rest)
			if _, err := l.pair(i, b.Weights[i], row, 1); err != nil {
				return err
			}
		}
	}
	return l.padUnmatched()
}

// lookupCache keeps answers in two generations. When the young one has half of the limit,
// the old one is dropped. A value is its time of expiry (8), and then the rows.
type lookupCache struct {
	young, old  *state.Map
	rows, limit int64
}

func (c *lookupCache) get(h state.Hash, key []byte, now int64) (rows []byte, ok bool) {
	for _, generation := range [2]*state.Map{c.young, c.old} {
		if id := generation.Find(h, key); id != state.None {
			value := generation.Value(id)
			return value[8:], now < int64(binary.LittleEndian.Uint64(value))
		}
	}
	return nil, false
}

func (c *lookupCache) put(h state.Hash, key, answer []byte, rows, until int64) {
	half := (c.limit + 1) / 2
	if rows > half {
		return
	}
	if c.rows += rows; c.rows > half {
		c.old.Reset()
		c.young, c.old, c.rows = c.old, c.young, rows
	}
	id, _ := c.young.Add(h, key, 0)
	value := c.young.Resize(id, 8+len(answer))
	binary.LittleEndian.PutUint64(value, uint64(until))
	copy(value[8:], answer)
}
