package aggregate

import (
	"bytes"
	"sort"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// standing appends how a row would rank among rows, of which it follows below and ties with equal.
type standing func(h *hypothesis, rows Rows, below, equal int64, out *changelog.Vector)

// hypothesis ranks the row that a call's direct arguments make.
type hypothesis struct {
	ordering
	standing standing
	values   []*changelog.Vector
	// target is the sort key of that row.
	target, key []byte
}

func supposing(s standing) implementation {
	return func(u use) (Function, error) {
		h := &hypothesis{ordering: ordering{u.withinGroup().order, true}, standing: s, values: changelog.NewBatch(u.args).Cols}
		var row []byte
		for _, e := range u.Direct {
			value, err := expr.Value(e, u.env)
			if err != nil {
				return Function{}, err
			}
			row = changelog.AppendValue(row, value, 0)
		}
		h.target = bytes.Clone(h.keyOf(row))
		return Function{Ordered: h}, nil
	}
}

// keyOf returns a row's sort key, lent until the next call. The order has a key for each argument.
func (h *hypothesis) keyOf(row []byte) []byte {
	h.key = h.key[:0]
	for i, v := range h.values {
		v.Reset()
		row = v.ReadValue(row)
		h.key = changelog.AppendSortKey(h.key, v, 0, h.order[i].Descending, h.order[i].NullsFirst)
	}
	return h.key
}

func (h *hypothesis) Result(rows Rows, out *changelog.Vector) *sqlerr.Error {
	first := func(least int) int64 {
		return int64(sort.Search(int(rows.Len()), func(i int) bool {
			return bytes.Compare(h.keyOf(rows.At(int64(i))), h.target) >= least
		}))
	}
	below := first(0)
	h.standing(h, rows, below, first(1)-below, out)
	return nil
}

func rankOf(_ *hypothesis, _ Rows, below, _ int64, out *changelog.Vector) { out.AppendInt(below + 1) }

func denseRankOf(h *hypothesis, rows Rows, below, _ int64, out *changelog.Vector) {
	var last []byte
	rank := int64(1)
	rows.Each(func(row []byte, copies int64) bool {
		if key := h.keyOf(row); below > 0 && !bytes.Equal(key, last) {
			last = append(last[:0], key...)
			rank++
		}
		below -= copies
		return below > 0
	})
	out.AppendInt(rank)
}

func percentRankOf(_ *hypothesis, rows Rows, below, _ int64, out *changelog.Vector) {
	out.AppendFloat(float64(below) / float64(max(rows.Len(), 1)))
}

func cumeDistOf(_ *hypothesis, rows Rows, below, equal int64, out *changelog.Vector) {
	out.AppendFloat(float64(below+equal+1) / float64(rows.Len()+1))
}

// hypotheticalTo resolves a function with a direct argument for each of its values.
func hypotheticalTo(result changelog.Kind) resolver {
	return func(args, direct []changelog.Type) (Signature, bool) {
		signature := Signature{Result: result.Type()}
		if len(args) == 0 || len(args) != len(direct) {
			return signature, false
		}
		for i := range args {
			common, err := expr.CommonType("WITHIN GROUP", args[i], direct[i])
			if err != nil {
				return signature, false
			}
			signature.Args = append(signature.Args, known(common))
		}
		signature.Direct = signature.Args
		return signature, true
	}
}
