package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// pairsFew reports whether the equalities alone leave each row of some input at most one partner.
func (j *joining) pairsFew() bool {
	for side, s := range j.inputs {
		var keys []column
		for _, e := range j.keysOf(side) {
			if e.Op == expr.OpColumn {
				keys = append(keys, s.column(e.Index))
			}
		}
		if s.uniqueOn(keys) {
			return true
		}
	}
	return false
}

// operands are the left and the right input's side of a comparison.
type operands = [2]*expr.Expr

// inequalities returns the conditions which say that a left value is below a right one, and those that it is above.
func (j *joining) inequalities() (below, above []operands) {
	left, right := j.inputs[0].ids(), j.inputs[1].ids()
	for _, e := range j.rest {
		c, ok := scalar.AsComparison(e)
		if ok && logical.ColumnsOf(c.Left).Meets(right) {
			c = c.Swapped()
		}
		if !ok || c.Op == "=" || c.Op == "<>" || scalar.ReadsClock(e) {
			continue
		}
		l, r := logical.ColumnsOf(c.Left), logical.ColumnsOf(c.Right)
		var pair operands
		if pair[0], pair[1], ok = keyPair(c.Left, c.Right); !ok || l.Empty() || r.Empty() || !l.Within(left) || !r.Within(right) {
			continue
		}
		if c.Op[0] == '<' {
			below = append(below, pair)
		} else {
			above = append(above, pair)
		}
	}
	return below, above
}

// band returns the inequalities by which a join's rows can be searched, or nil. It takes one each
// way if their types allow, and of those a pair that bounds one value.
func (j *joining) band() *plan.Band {
	below, above := j.inequalities()
	if len(below)+len(above) == 0 || j.pairsFew() {
		return nil
	}
	best, bestShared := make([]*expr.Expr, 4), -1
	if len(below) > 0 {
		copy(best, below[0][:])
	} else {
		copy(best[2:], above[0][:])
	}
	for _, b := range below {
		for _, a := range above {
			if all, shared := inOneType(slices.Concat(b[:], a[:])), sharedColumns(b, a); all != nil && shared > bestShared {
				best, bestShared = all, shared
			}
		}
	}
	left, right := j.inputs[0], j.inputs[1]
	return &plan.Band{Low: operands{left.place(best[0]), right.place(best[3])}, High: operands{left.place(best[2]), right.place(best[1])}}
}

// sharedColumns counts the inputs of which two comparisons read the same column.
func sharedColumns(a, b operands) (count int) {
	for side := range a {
		if logical.ColumnsOf(a[side]).Meets(logical.ColumnsOf(b[side])) {
			count++
		}
	}
	return count
}

// inOneType returns two pairs of operands in one type, or nil if no cast that keeps their order leads to one.
func inOneType(pairs []*expr.Expr) []*expr.Expr {
	if sameKind(pairs[0].Type, pairs[2].Type) {
		return pairs
	}
	all, _, err := expr.Unify("JOIN", slices.Clone(pairs)...)
	if err != nil {
		return nil
	}
	for i, e := range pairs {
		from, to := e.Type.Kind, all[i].Type.Kind
		keepsOrder := from == to || from == changelog.Date || from.IsInteger() && to == changelog.Numeric || to == changelog.Float8
		if !keepsOrder || !sameKind(all[i].Type, all[0].Type) {
			return nil
		}
	}
	return all
}
