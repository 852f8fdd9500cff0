package bind

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// View binds the query of a view of either kind, or of CREATE ... AS, and returns its
// stored form too. The first columns take the given names. Two columns of one name are an error.
func (c *Context) View(source ast.SourceQuery, names []ast.Ident) (*Query, *catalog.Bound, error) {
	var bound catalog.Bound
	q, err := run(c, func(b *binder) *Query {
		b.nestsArrays = c.ForSink
		r := b.scope().query(source.Query, true)
		if len(names) > len(r.columns) {
			at(names[len(r.columns)]).fail(sqlerr.SyntaxError, "too many column names were specified")
		}
		for i, name := range names {
			r.columns[i].Column = typed(Name(name), r.columns[i].Type)
		}
		checkDistinctNames(plain(r.columns))
		bound = store(source.Text, &logical.Query{Root: r.root, Columns: r.columns, IDs: b.ids, DependsOn: b.summary().DependsOn})
		bound.MySQL = source.MySQL
		return b.result(r)
	})
	if err != nil {
		return nil, nil, err
	}
	return q, &bound, nil
}

// Stored returns the query that View stored, with its views expanded as they are now.
func (c *Context) Stored(bound *catalog.Bound) (*Query, error) {
	return guard.Attempt(func() *Query {
		q := load[logical.Query](bound)
		b := &binder{Context: c, ids: q.IDs, readsViews: true}
		for _, d := range q.DependsOn {
			b.dependOn(d.ID).Columns = slices.Clone(d.Columns)
		}
		return b.result(relation{root: q.Root.Clone(), columns: slices.Clone(q.Columns)})
	})
}

// expandViews replaces each Scan of a view by its query. Within lists the views that root is a part of.
func (b *binder) expandViews(root *logical.Node, within []catalog.ID) {
	var scans []*logical.Node
	root.Walk(func(n *logical.Node) {
		if n.Scan != nil {
			scans = append(scans, n)
		}
	})
	for _, n := range scans {
		if r := b.Catalog.Relations[n.Scan.Relation]; r != nil && r.Kind == catalog.View {
			b.expandView(n, r, within)
		}
	}
}

func (b *binder) expandView(n *logical.Node, view *catalog.Relation, within []catalog.ID) {
	if slices.Contains(within, view.ID) {
		nowhere.fail(sqlerr.InvalidObjectDefinition, "infinite recursion detected in rules for relation %q", view.Name)
	}
	root, columns := load[logical.Query](view.Query).Inline(&b.ids)
	b.grow(root)
	b.expandViews(root, append(within, view.ID))
	bindings := make([]logical.Binding, len(n.Scan.Columns))
	for i, c := range n.Scan.Columns {
		bindings[i] = logical.Binding{Column: c, Expr: columns[n.Scan.Positions[i]].Expr()}
	}
	*n = *logical.NewCompute(root, bindings...)
}
