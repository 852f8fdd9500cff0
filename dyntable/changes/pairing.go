package changes

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
)

// pairing holds a step's changes back, and then writes their sum: first the deletes, and then
// the inserts and updates. An update is a key that has one row removed and one added.
type pairing struct {
	speller
	config Config
	net    *operator.Net
	keys   *state.Keys
	// places has, as the tag of each key, its place among the step's [keyChange] values.
	places *state.Map
}

// keyChange is what a step does to one key.
type keyChange struct {
	// from has the row that it removes, or is nil.
	from *changelog.Batch
	row  int32
	adds bool
}

func (p *pairing) Push(_ int, b *changelog.Batch) error {
	p.net.Add(b)
	return nil
}

func (p *pairing) Flush() error {
	if p.config.Spoilt() {
		return nil
	}
	var all []*changelog.Batch
	if err := p.net.Drain(func(b *changelog.Batch) error {
		all = append(all, b.Clone())
		return nil
	}); err != nil {
		return err
	}
	byKey, keyOf := p.pair(all)
	for n, b := range all {
		for i, weight := range b.Weights {
			if weight > 0 || keyOf != nil && byKey[keyOf[n][i]] == (keyChange{b, int32(i), true}) {
				continue
			}
			if err := p.add(b, i, changelog.Delete, -weight); err != nil {
				return err
			}
		}
	}
	for n, b := range all {
		for i, weight := range b.Weights {
			op := changelog.Insert
			if weight > 0 && keyOf != nil && byKey[keyOf[n][i]].from != nil {
				if op = changelog.UpdateAfter; p.config.Mode != changelog.Upsert {
					old := byKey[keyOf[n][i]]
					_ = p.add(old.from, int(old.row), changelog.UpdateBefore, 1) // That op is never written alone.
				}
			}
			if err := p.add(b, i, op, max(weight, 0)); err != nil {
				return err
			}
		}
	}
	return p.flush()
}

// pair returns the change of each key and, by batch and row, the place of each row's key among
// those. It returns nothing if there can be no update.
func (p *pairing) pair(all []*changelog.Batch) (byKey []keyChange, keyOf [][]int32) {
	removes := func(b *changelog.Batch) bool {
		return slices.ContainsFunc(b.Weights, func(weight int64) bool { return weight < 0 })
	}
	if !p.config.Node.Keyed || !slices.ContainsFunc(all, removes) {
		return nil, nil
	}
	defer p.places.Reset()
	keyOf = make([][]int32, len(all))
	for n, b := range all {
		p.keys.Encode(b)
		keyOf[n] = make([]int32, b.Len())
		for i, weight := range b.Weights {
			id, added := p.places.Add(p.keys.Hashes[i], p.keys.Key(i), 0)
			place := p.places.Tag(id)
			if added {
				*place, byKey = int32(len(byKey)), append(byKey, keyChange{})
			}
			keyOf[n][i] = *place
			if key := &byKey[*place]; weight < 0 {
				key.from, key.row = b, int32(i)
			} else {
				key.adds = true
			}
		}
	}
	return byKey, keyOf
}
