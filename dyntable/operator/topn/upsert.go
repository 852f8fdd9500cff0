package topn

import (
	"bytes"
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
)

// upsert keeps, under each key, its live rows in order of arrival, and shows the
// last. If it replaces, there is only ever one. A key goes with its last row.
type upsert struct {
	scope   *state.Scope
	keys    *state.Keys
	live    *state.Sorted
	replace bool
	out     operator.Emitter

	row, shown, arrival []byte
}

// NewUpsert returns the operator of a [plan.Upsert].
func NewUpsert(c *operator.Context) operator.Operator {
	return &upsert{
		scope: c.State, keys: state.NewKeys(c.Inputs[0].Columns, c.Node.Key), live: c.State.Sorted(),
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
		u.apply(rows, weight)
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

func (u *upsert) apply(rows state.Set, weight int64) {
	switch {
	case u.replace && weight > 0:
		rows.Put(nil, u.row)
	case u.replace:
		rows.Clear()
	case weight > 0:
		u.arrival = binary.BigEndian.AppendUint64(u.arrival[:0], u.scope.Sequence())
		rows.Add(u.arrival, u.row, weight)
	}
	for found := !u.replace; found && weight < 0; {
		found = false
		rows.Ascend(nil, func(item state.Item) bool {
			found = bytes.Equal(item.Value, u.row)
			u.arrival = append(u.arrival[:0], item.Key...)
			return !found
		})
		if found {
			weight += rows.Add(u.arrival, u.row, weight)
		}
	}
}
