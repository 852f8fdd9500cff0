package topn

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
)

// upsert keeps, under each key, its live rows in order of arrival, and shows the
// last. If it replaces, there is only ever one. A key goes with its last row.
type upsert struct {
	scope *state.Scope
	keys  *state.Keys
	live  *state.Sorted
	// places has, for a key with more than fewRows, the hash and the arrival of each. It is built by the first removal that needs it.
	places  *state.Sorted
	replace bool
	out     operator.Emitter

	row, shown, arrival, place []byte
}

// fewRows can be searched one by one.
const fewRows = 32

// NewUpsert returns the operator of a [plan.Upsert].
func NewUpsert(c *operator.Context) operator.Operator {
	return &upsert{
		scope: c.State, keys: state.NewKeys(c.Inputs[0].Columns, c.Node.Key), live: c.State.Sorted(), places: c.State.Sorted(),
		replace: c.Node.Upsert.Replace, out: operator.NewEmitter(c),
	}
}

func (u *upsert) Push(_ int, b *changelog.Batch) error {
	u.keys.Encode(b)
	for i, weight := range b.Weights {
		rows := u.live.Open(u.keys.Hashes[i], u.keys.Key(i))
		before, had := rows.Last()
		u.shown = append(u.shown[:0], before.Value...)
		u.row = changelog.AppendRow(u.row[:0], b.Cols, i)
		u.apply(rows, u.places.Open(u.keys.Hashes[i], u.keys.Key(i)), weight)
		after, has := rows.Last()
		if had && has && bytes.Equal(after.Value, u.shown) {
			continue
		}
		if had {
			if err := u.out.Row(u.shown, -1); err != nil {
				return err
			}
		}
		if has {
			if err := u.out.Row(after.Value, 1); err != nil {
				return err
			}
		}
	}
	return u.out.Flush()
}

func (u *upsert) apply(rows, places state.Set, weight int64) {
	switch {
	case u.replace && weight > 0:
		rows.Put(nil, u.row)
	case u.replace:
		rows.Clear()
	case weight > 0:
		u.arrival = binary.BigEndian.AppendUint64(u.arrival[:0], u.scope.Sequence())
		if rows.Add(u.arrival, u.row, weight); rows.Len() > fewRows && !places.Empty() {
			places.Put(u.placeOf(u.row, u.arrival), nil)
		}
	default:
		u.remove(rows, places, -weight)
	}
}

// remove takes out the oldest copies of u.row.
func (u *upsert) remove(rows, places state.Set, copies int64) {
	many := rows.Len() > fewRows
	if many && places.Empty() {
		rows.Ascend(nil, func(item state.Item) bool {
			places.Put(u.placeOf(item.Value, item.Key), nil)
			return true
		})
	}
	for copies > 0 && u.find(rows, places, many) {
		had := rows.Add(u.arrival, u.row, -copies)
		if many && had <= copies {
			places.Delete(u.placeOf(u.row, u.arrival))
		}
		copies -= had
	}
	if many && rows.Len() <= fewRows {
		places.Clear()
	}
}

// find makes u.arrival that of the oldest copy of u.row, if there is one.
func (u *upsert) find(rows, places state.Set, placed bool) (found bool) {
	if !placed {
		rows.Ascend(nil, func(item state.Item) bool {
			u.arrival, found = append(u.arrival[:0], item.Key...), bytes.Equal(item.Value, u.row)
			return !found
		})
		return found
	}
	hash := u.placeOf(u.row, nil)
	places.Ascend(hash, func(item state.Item) bool {
		arrival, same := bytes.CutPrefix(item.Key, hash)
		u.arrival, found = append(u.arrival[:0], arrival...), same && rows.Count(arrival, u.row) > 0
		return same && !found
	})
	return found
}

func (u *upsert) placeOf(row, arrival []byte) []byte {
	u.place = append(binary.BigEndian.AppendUint64(u.place[:0], xxh3.Hash(row)), arrival...)
	return u.place
}
