package join

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// LookupKeys returns the key columns of a lookup's second input, which has the
// looked-up Columns and then the key.
func LookupKeys(spec *plan.Lookup) []int {
	keys := make([]int, len(spec.Keys))
	for k := range keys {
		keys[k] = len(spec.Columns) + k
	}
	return keys
}

// lookupJoin returns the join that a lookup amounts to.
func lookupJoin(n *plan.Node) *plan.Join {
	spec := n.Lookup
	return asJoin(n, [2][]int{spec.Keys, LookupKeys(spec)}, spec.Condition, spec.Outer)
}

// asJoin returns the inner or left join of a node that emits all columns of its left input, and the first of its right.
func asJoin(n *plan.Node, keys [2][]int, condition *expr.Expr, outer bool) *plan.Join {
	as := &plan.Join{Kind: plan.Inner, Keys: keys, Condition: condition, Output: changelog.Positions(len(n.Columns))}
	if outer {
		as.Kind = plan.Left
	}
	return as
}

// NewLookup returns the operator of a [plan.Lookup]. It keeps its own copy of a stored relation, which the
// runtime feeds as a second input. That makes the answer depend only on the order of commits.
func NewLookup(c *operator.Context) (operator.Operator, error) {
	if c.Node.Lookup.By != nil {
		return newOutsideLookup(c)
	}
	j, err := newJoin(c, lookupJoin(c.Node))
	if err != nil {
		return nil, err
	}
	j.lookup, j.keepMarks = true, true
	return j, nil
}
