package rewrite

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

// testsPairs reports whether a subquery in a join's condition reads both inputs.
func testsPairs(n *logical.Node) bool {
	left, right := n.Inputs[0].OutputSet(), n.Inputs[1].OutputSet()
	for i, s := range n.Subqueries {
		if reads := readWith(s, n.Subqueries[i+1:]); reads.Meets(left) && reads.Meets(right) {
			return true
		}
	}
	return false
}

// splitFullJoin makes a full join the union of the left join and of the right rows that match nothing.
// Each of those is a join whose second input can read its first.
func (r *rewriter) splitFullJoin(n *logical.Node) *logical.Node {
	columns := n.Output()
	template := above(n, r.shareable(n.Inputs[0]), r.shareable(n.Inputs[1]))

	paired, pairedNames := r.copy(template)
	paired.Join.Kind = plan.Left

	alone, aloneNames := r.copy(template)
	alone.Join.Kind = plan.Anti
	slices.Reverse(alone.Inputs)
	var nulls []logical.Binding
	for _, left := range n.Inputs[0].Output() {
		c := r.twin(left.ID)
		nulls, aloneNames[left.ID] = append(nulls, logical.Binding{Column: c, Expr: expr.Null(c.Type)}), c.ID
	}

	ids := logical.IDsOf(columns)
	return unionAll(columns, []*logical.Node{r.expandJoin(paired), logical.NewCompute(r.expandJoin(alone), nulls...)},
		[][]logical.ID{renamed(ids, pairedNames), renamed(ids, aloneNames)})
}
