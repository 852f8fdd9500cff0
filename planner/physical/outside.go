package physical

import (
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// filters returns what some conditions say of single columns of an outside table, for its system to test.
func (b *Builder) filters(r *catalog.Relation, scan *logical.Scan, conditions []*expr.Expr) (filters []plan.ColumnFilter) {
	// The rows that a condition removes must still move the watermark.
	if !b.Traits[r.ID].Filters || b.Continuous && (scan.Watermark != nil || ingestionTime(r) != nil) {
		return nil
	}
	for i, c := range scan.Columns {
		if !r.Columns[scan.Positions[i]].Writable() {
			continue
		}
		for _, e := range conditions {
			if test, values := b.testOf(c, e); test != "" && (!b.Continuous || !scalar.ReadsClock(e)) {
				filters = append(filters, plan.ColumnFilter{Column: scan.Positions[i], Test: string(test), Values: values})
			}
		}
	}
	return filters
}

// testOf returns a condition as a test of a column, or nothing if it is none.
func (b *Builder) testOf(c logical.Column, e *expr.Expr) (connectors.Test, []*expr.Expr) {
	if values := b.distinctValues(restrictionOf(c, []*expr.Expr{e})); len(values) > 0 && len(values) <= maxRanges {
		return connectors.In, values
	}
	if test, ok := scalar.AsColumnTest(e); ok && test.Left.Index == c.ID && test.Op != "=" {
		if value := asKey(test.Right, c.Type); value != nil {
			return connectors.Test(test.Op), []*expr.Expr{value}
		}
	}
	if e.Op != expr.OpCall || len(e.Args) != 1 || e.Args[0].Op != expr.OpColumn || e.Args[0].Index != c.ID {
		return "", nil
	}
	return map[string]connectors.Test{"is null": connectors.IsNull, "is not null": connectors.IsNotNull}[e.Name], nil
}

// searches reports whether n is a scan of an outside table in which rows can be looked up.
func (b *Builder) searches(n *logical.Node) bool {
	scan, _ := lookupSource(n)
	return scan != nil && b.Traits[scan.Relation].Searches != 0
}

// searchKey chooses the columns by which an outside table is searched, and notes them in the node.
func (b *Builder) searchKey(node *plan.Lookup, scan *logical.Scan, j *joining) (key []logical.ID, _ error) {
	r, byKey := b.Relations[scan.Relation], b.Traits[scan.Relation].Searches == connectors.ByKey
	for _, position := range scan.Positions {
		if !r.Columns[position].Writable() {
			return nil, sqlerr.Unsupported("the metadata column %q in a lookup", r.Columns[position].Name)
		}
	}
	search := func(positions []int) {
		node.By, key = nil, nil
		for _, position := range positions {
			if c, ok := scan.At(position); ok && len(j.keyPrefix([]logical.ID{c.ID})) > 0 {
				node.By, key = append(node.By, position), append(key, c.ID)
			}
		}
	}
	if search(r.Key); r.Keyed && len(key) == len(r.Key) {
		return key, nil
	}
	if byKey {
		return nil, sqlerr.Unsupported("a lookup in %q that is not by its whole primary key", r.Name).
			WithHint("Add an equality for each column of the key.")
	}
	if search(scan.Positions); len(key) == 0 {
		return nil, sqlerr.Unsupported("a lookup in %q without an equality on one of its columns", r.Name).
			WithHint("Add one, or leave out FOR SYSTEM_TIME AS OF to read the table once.")
	}
	return key, nil
}
