package bind

import (
	"maps"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// maxSupplied bounds the relations whose rows a statement supplies. They have the last IDs below a user's.
const maxSupplied = 1000

// Statement is a bound statement that writes, itself or in its WITH.
type Statement struct {
	Summary
	// Steps run in order, at one instant, and none sees the changes of another. The last is the statement's own.
	Steps []Step
	// Returns describes the rows for the client. It is empty if there are none.
	Returns []changelog.Column
	// Supplied are the relations that hold rows of the statement's own making.
	Supplied []*catalog.Relation
	// Cascades are the writes that foreign keys may add.
	Cascades []*Write
}

// Step is a write or a query. Exactly one of the first three is set.
type Step struct {
	Insert *Insert
	Change *Change
	Query  *logical.Query
	// Into is the supplied relation that takes its rows, or 0.
	Into catalog.ID
}

// Write is nil for a query.
func (s Step) Write() *Write {
	switch {
	case s.Insert != nil:
		return &s.Insert.Write
	case s.Change != nil:
		return &s.Change.Write
	}
	return nil
}

// Rows returns the step's main query.
func (s Step) Rows() *logical.Query {
	switch {
	case s.Insert != nil:
		return s.Insert.Rows
	case s.Change != nil:
		return s.Change.Rows
	}
	return s.Query
}

// Queries returns all that the statement may run.
func (s *Statement) Queries() (queries []*logical.Query) {
	add := func(p *Projection) {
		if p != nil && p.Query != nil {
			queries = append(queries, p.Query)
		}
	}
	for _, step := range s.Steps {
		if queries = append(queries, step.Rows()); step.Insert == nil {
			continue
		}
		if add(step.Insert.Returning); step.Insert.Conflict != nil {
			add(step.Insert.Conflict.Where)
			add(step.Insert.Conflict.Update)
		}
	}
	return queries
}

// Writes reports whether a WITH, which may be nil, has a statement that writes.
func Writes(w *ast.With) bool {
	return w != nil && slices.ContainsFunc(w.Tables, func(t ast.CommonTable) bool { return t.Write != nil })
}

// Statement binds an INSERT, UPDATE, DELETE or MERGE, or a query whose WITH has one. Several
// statements become the steps of one.
func (c *Context) Statement(trees ...ast.Statement) (*Statement, error) {
	return run(c, func(b *binder) *Statement {
		bound := &Statement{}
		for _, tree := range trees {
			var step Step
			if with := withOf(tree); Writes(with) {
				b.writing = with
			}
			if q, ok := tree.(*ast.QueryStatement); ok {
				result := b.result(b.scope().query(q.Query, true))
				step.Query, bound.Returns = result.Tree, result.ClientColumns()
			} else {
				step = b.scope().step(tree)
				bound.Returns = step.Write().Returns
			}
			b.steps = append(b.steps, step)
		}
		bound.Summary, bound.Steps, bound.Supplied, bound.Cascades = b.summary(), b.steps, b.supplied, slices.Collect(maps.Values(b.cascades))
		return bound
	})
}

func withOf(tree ast.Statement) *ast.With {
	switch tree := tree.(type) {
	case *ast.Insert:
		return tree.With
	case *ast.Update:
		return tree.With
	case *ast.Delete:
		return tree.With
	case *ast.Merge:
		return tree.With
	}
	return tree.(*ast.QueryStatement).Query.With
}

func (s *scope) step(tree ast.Statement) Step {
	switch tree := tree.(type) {
	case *ast.Insert:
		return Step{Insert: s.insert(tree)}
	case *ast.Update:
		return Step{Change: s.change(tree, "update")}
	case *ast.Delete:
		return Step{Change: s.delete(tree)}
	}
	return Step{Change: s.merge(tree.(*ast.Merge))}
}

// stepQuery returns one of a statement's queries, with the common tables that s can see.
func (s *scope) stepQuery(r relation) *logical.Query {
	for level := s; level != nil; level = level.parent {
		r.root = level.defineTables(r.root)
	}
	return s.tree(r)
}

// supply returns a scan of a new supplied relation.
func (b *binder) supply(columns []logical.Column) (catalog.ID, relation) {
	if len(b.supplied) == maxSupplied {
		tooComplex("It has more than %d parts that write.", maxSupplied)
	}
	r := &catalog.Relation{ID: catalog.FirstUserID - 1 - catalog.ID(len(b.supplied)), Name: "written rows", Kind: catalog.SystemView}
	scan := &logical.Scan{Relation: r.ID, Columns: columns}
	for i, c := range columns {
		r.Columns, scan.Positions = append(r.Columns, catalog.Column{Column: c.Column}), append(scan.Positions, i)
	}
	b.supplied = append(b.supplied, r)
	return r.ID, relation{root: &logical.Node{Scan: scan}, columns: columns}
}

// defineByStep makes a common table of the rows that a step yields.
func (s *scope) defineByStep(t *commonTable, step Step, yields []changelog.Column) {
	var rows relation
	if len(yields) > 0 {
		columns := make([]logical.Column, len(yields))
		for i, c := range yields {
			columns[i] = s.newColumn(c)
		}
		step.Into, rows = s.supply(columns)
	}
	s.steps = append(s.steps, step)
	t.define(s.binder, rows)
}

// defineByWrite binds an entry of WITH that writes.
func (s *scope) defineByWrite(t *commonTable) {
	t.state = inDefinition
	step := s.child().step(t.source.Write)
	s.defineByStep(t, step, step.Write().Returns)
}

// computeOnce makes a step of a common table whose rows would differ between the steps that read it.
func (s *scope) computeOnce(t *commonTable) {
	volatile := false
	t.root.Walk(func(n *logical.Node) {
		volatile = volatile || n.HasExpr(func(e *expr.Expr) bool { return expr.VolatilityOf(e) == expr.Volatile })
	})
	if volatile {
		s.defineByStep(t, Step{Query: s.stepQuery(t.relation)}, plain(t.columns))
	}
}

// inHand is some whole rows of a table, side by side, over which a Projection is being bound.
type inHand struct {
	*scope
	columns []logical.Column
}

func (s *scope) rowsInHand(t *table, copies int) inHand {
	h := inHand{scope: s.child()}
	for range copies {
		for _, c := range t.relation.Columns {
			h.columns = append(h.columns, s.newColumn(c.Column))
		}
	}
	return h
}

// project takes expressions that were bound in the scope.
func (h inHand) project(exprs ...*expr.Expr) *Projection {
	if !slices.ContainsFunc(exprs, h.holdsSubquery) {
		for i, e := range exprs {
			exprs[i] = logical.Substitute(e, func(c *expr.Expr) *expr.Expr { return expr.Column(c.Index-h.columns[0].ID, c.Type) })
		}
		return &Projection{Exprs: exprs}
	}
	number := h.newColumn(changelog.Column{Name: "number", Type: changelog.Int8.Type()})
	input, rows := h.supply(append(slices.Clone(h.columns), number))
	var computed computer
	results := make([]logical.Column, len(exprs))
	for i, e := range exprs {
		results[i] = computed.named(h.scope, changelog.Column{Name: "?column?"}, e)
	}
	sorted := &logical.Node{Inputs: []*logical.Node{computed.above(h.scope, rows.root)}, Sort: &logical.Sort{OrderBy: []changelog.SortKey{{Column: number.ID}}}}
	return &Projection{Query: h.stepQuery(relation{root: sorted, columns: results}), Input: input}
}

var errNestedWrite = sqlerr.New(sqlerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level").
	WithHint("Put it first in a statement that is run once.")
