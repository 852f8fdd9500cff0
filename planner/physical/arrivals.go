package physical

import (
	"slices"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

func errUpdatingInput(operator string, s stream) error {
	return sqlerr.Unsupported("%s over an input that changes its rows", operator).
		WithDetail("Rows are updated or deleted by %s.", s.updatedBy).
		WithHint("Read an append-only table, such as one with a watermark and no primary key.")
}

// arrivals returns s for an operator that takes rows in order of arrival, and can take none back.
// A stored table without a key is a log until a row of it is changed, so it is taken for one.
func (b *Builder) arrivals(operator string, s stream) (stream, error) {
	switch {
	case s.appendOnly():
		return s, nil
	case !b.Continuous || !b.isLog(s.node):
		return stream{}, errUpdatingInput(operator, s)
	}
	b.notice(operator + " reads " + s.updatedBy + " in order of arrival, and fails if a row that it has read is updated or deleted")
	s.updatedBy = ""
	return b.extend(&plan.Node{Inserts: &plan.Inserts{For: operator}}, s), nil
}

// isLog reports whether a node retracts only what is deleted from stored tables that have no key.
func (b *Builder) isLog(node int) bool {
	switch n := b.plan.Nodes[node]; {
	case n.AppendOnly:
		return true
	case n.Scan != nil:
		r := b.Relations[n.Scan.Relation]
		return r.Kind == catalog.StoredTable && !r.Keyed
	case n.Filter != nil, n.Project != nil, n.TableFunction != nil, n.Window != nil, n.Union != nil:
		return !slices.ContainsFunc(n.Inputs, func(input int) bool { return !b.isLog(input) })
	}
	return false
}
