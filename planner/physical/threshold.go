package physical

import (
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// takeThreshold makes a join's only condition a threshold, if it is an inequality between
// the inputs and nothing else of one is needed. That one becomes the right.
func (b *Builder) takeThreshold(j *joining, needed logical.Set) *plan.Threshold {
	if !b.Continuous && (j.kind == plan.Inner || j.pairsFew()) {
		return nil // No bound moves, so the gain is only in not visiting each match.
	}
	sides := [2]logical.Set{j.inputs[0].ids(), j.inputs[1].ids()}
	if j.kind == plan.Inner && len(j.rest) == 1 && needed.Meets(sides[1]) && !needed.Meets(sides[0]) {
		other := j.swapped()
		threshold := b.takeThreshold(other, needed)
		if threshold != nil {
			*j = *other
		}
		return threshold
	}
	if len(j.rest) != 1 || needed.Meets(sides[1]) || j.kind != plan.Inner && j.kind != plan.Semi && j.kind != plan.Anti {
		return nil
	}
	c, ok := scalar.AsComparison(j.rest[0])
	if !ok || c.Op == "=" || c.Op == "<>" || scalar.ReadsClock(j.rest[0]) {
		return nil
	}
	if logical.ColumnsOf(c.Left).Meets(sides[1]) {
		c = c.Swapped()
	}
	left, right, ok := keyPair(c.Left, c.Right)
	if !ok {
		return nil
	}
	pair := operands{left, right}
	for side, e := range pair {
		if !logical.ColumnsOf(e).Within(sides[side]) || scalar.IsRisky(e) {
			return nil
		}
	}
	for side, e := range pair {
		s, ids := b.withValues(j.inputs[side], "threshold", e)
		j.inputs[side], j.compared = s, append(j.compared, ids...)
	}
	j.rest = nil
	return &plan.Threshold{Below: c.Op[0] == '<', OrEqual: len(c.Op) == 2}
}

// swapped returns an inner join with its inputs the other way round.
func (j *joining) swapped() *joining {
	other := &joining{kind: j.kind, inputs: [2]stream{j.inputs[1], j.inputs[0]}, rest: j.rest}
	for _, q := range j.equalities {
		other.equalities = append(other.equalities, scalar.Equality{Left: q.Right, Right: q.Left, NullsMatch: q.NullsMatch})
	}
	return other
}
