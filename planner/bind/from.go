package bind

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var fromClause = clause{name: "FROM clause of their own query level"}

// source is a bound part of a FROM clause.
type source struct {
	// items are those that it brings into sight. The last has its node and its columns.
	items []*item
	// asOf is its FOR SYSTEM_TIME AS OF, which the join that has it on the right takes.
	asOf ast.Expr
}

func (src source) top() *item { return src.items[len(src.items)-1] }

// plain returns a source that is not the right input of a join.
func (src source) plain() source {
	if src.asOf != nil {
		at(src.asOf).refuse("FOR SYSTEM_TIME AS OF on a table that is not the right input of a join",
			"Write probe JOIN table FOR SYSTEM_TIME AS OF probe.time ON ….")
	}
	return src
}

// from binds a FROM clause, and brings its items into sight.
func (s *scope) from(list []ast.TableExpr) *logical.Node {
	if len(list) == 0 {
		return logical.Unit()
	}
	first := s.source(list[0]).plain()
	s.items = first.items
	root := first.top().node
	for _, t := range list[1:] {
		next := s.source(t)
		asOf := s.asOf(next.asOf)
		s.items = combined(s.items, next.items)
		root = logical.NewJoin(plan.Inner, root, next.top().node, nil)
		root.Join.AsOf = asOf
	}
	return root
}

// combined returns two lists of items as one, if no name is in both.
func combined(left, right []*item) []*item {
	for _, r := range right {
		for _, l := range left {
			distinctTables := l.relation != nil && r.relation != nil && !l.aliased && !r.aliased && l.relation.ID != r.relation.ID
			if l.name == r.name && l.name != "" && !distinctTables {
				nowhere.fail(sqlerr.DuplicateAlias, "table name %q specified more than once", l.name)
			}
		}
	}
	return slices.Concat(left, right)
}

func (s *scope) asOf(e ast.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	bound := s.in(clause{name: "FOR SYSTEM_TIME AS OF"}, e)
	if !bound.Type.Kind.IsTimestamp() {
		start(e).fail(sqlerr.DatatypeMismatch, "argument of FOR SYSTEM_TIME AS OF must be a timestamp, not type %s", bound.Type.Base())
	}
	return bound
}

// source binds a part of a FROM clause. If that is lateral, it can read the items in sight.
func (s *scope) source(t ast.TableExpr) source {
	s.descend()
	defer s.ascend()
	s.clause = fromClause
	var src source
	var it *item
	switch t := t.(type) {
	case *ast.Join:
		return s.join(t)
	case *ast.Table:
		it, src.asOf = s.table(t.Name).rename(t.Alias), t.AsOf
		if t.Sample != nil {
			s.sample(it, t.Sample)
		}
	case *ast.DerivedTable:
		inSight := s.items
		if !t.Lateral {
			s.items = nil
		}
		r := s.query(t.Query, false)
		s.items = inSight
		it, src.asOf = (&item{node: r.root, columns: columnsOf(r.columns)}).rename(t.Alias), t.AsOf
	case *ast.FunctionTable:
		it = s.functionTable(t)
	case *ast.JSONTable:
		it = s.jsonTable(t)
	case *ast.WindowTable:
		it = s.windowTable(t)
	case *ast.MatchRecognize:
		it = s.match(t)
	}
	if s.all = append(s.all, it); len(s.all) > maxTargets {
		at(t).fail(sqlerr.StatementTooComplex, "a FROM clause can have at most %d entries", maxTargets)
	}
	src.items = []*item{it}
	return src
}

// table binds the name of a common table or a relation.
func (s *scope) table(name ast.Name) *item {
	if name.Schema == "" {
		if it := s.commonTable(name); it != nil {
			return it
		}
	}
	r, err := s.Relation(name)
	at(name).check(err)
	if s.permit(r.ID, catalog.MaySelect); r.Kind == catalog.SequenceKind {
		return s.sequenceRow(r)
	}
	return s.scan(r)
}

// scan reads a relation. A view in the catalog is expanded when the statement is complete.
func (b *binder) scan(r *catalog.Relation) *item {
	scan := &logical.Scan{Relation: r.ID, Columns: make([]logical.Column, 0, len(r.Columns)), Positions: make([]int, 0, len(r.Columns))}
	it := &item{name: r.Name, relation: r, node: &logical.Node{Scan: scan}, columns: make([]column, 0, len(r.Columns))}
	origin, first := b.dependOn(r.ID), b.ids.Last+1
	b.ids.Last += len(r.Columns)
	b.scans = append(b.scans, scanned{first, r})
	byID := func(bound *catalog.Bound) *expr.Expr {
		return logical.Substitute(load[expr.Expr](bound), func(e *expr.Expr) *expr.Expr { return expr.Column(first+e.Index, e.Type) })
	}
	for position := range r.Columns {
		c := &r.Columns[position]
		defined := logical.Column{ID: first + position, Column: c.Column}
		switch {
		case c.Dropped:
			continue
		case c.Computed != nil:
			scan.Computed = append(scan.Computed, logical.Binding{Column: defined, Expr: byID(c.Computed)})
		default:
			scan.Columns, scan.Positions = append(scan.Columns, defined), append(scan.Positions, position)
		}
		it.columns = append(it.columns, column{Column: defined, origin: origin, position: position})
	}
	if r.Watermark != nil {
		scan.Time, scan.Watermark = first+r.Watermark.Column, byID(&r.Watermark.Expr)
	}
	if r.Kind == catalog.View {
		if b.readsViews = true; b.Catalog.Relations[r.ID] == nil {
			b.expandView(it.node, r, nil)
		}
	}
	return it
}

var joinKinds = [...]plan.JoinKind{
	ast.InnerJoin: plan.Inner, ast.LeftJoin: plan.Left, ast.RightJoin: plan.Right, ast.FullJoin: plan.Full, ast.CrossJoin: plan.Inner,
}

func (s *scope) join(j *ast.Join) source {
	kind, inSight := joinKinds[j.Kind], s.items
	padsLeft, padsRight := kind == plan.Right || kind == plan.Full, kind == plan.Left || kind == plan.Full
	left := s.source(j.Left).plain()
	s.items = slices.Concat(inSight, left.items)
	for _, it := range left.items {
		it.barred = padsLeft
	}
	right := s.source(j.Right)
	for _, it := range left.items {
		it.barred = false
	}
	s.items = left.items
	node := logical.NewJoin(kind, left.top().node, right.top().node, nil)
	node.Join.AsOf = s.asOf(right.asOf)

	s.items = combined(left.items, right.items)
	joined := &item{node: node}
	var merged []column
	switch {
	case j.Natural || len(j.Using) > 0:
		merged = s.using(j, joined, left.top(), right.top())
	case j.On != nil:
		node.Join.Condition = s.boolean("JOIN/ON", j.On, s.in(clause{"JOIN conditions", subqueries}, j.On))
		s.attach(node)
		fallthrough
	default:
		joined.columns = slices.Concat(left.top().columns, right.top().columns)
	}
	if len(joined.columns) > maxJoinColumns {
		at(j).fail(sqlerr.ProgramLimitExceeded, "joins can have at most %d columns", maxJoinColumns)
	}
	var items []*item
	for i, it := range s.items {
		it.qualifiedOnly = true
		it.nullable = it.nullable || i < len(left.items) && padsLeft || i >= len(left.items) && padsRight
		if it.name != "" && j.Alias.Name.Name == "" {
			items = append(items, it)
		}
	}
	if j.UsingAlias.Name != "" {
		items = combined(items, []*item{{name: j.UsingAlias.Name, columns: merged, node: joined.node, qualifiedOnly: true}})
	}
	s.items, s.all = inSight, append(s.all, joined)
	return source{items: append(items, joined.rename(j.Alias))}
}

const maxJoinColumns = 32767

// using gives a join with USING or NATURAL its condition and its columns, and returns those that are merged.
func (s *scope) using(j *ast.Join, joined, left, right *item) []column {
	var names []string
	for _, name := range j.Using {
		if slices.Contains(names, name.Name) {
			at(name).fail(sqlerr.DuplicateColumn, "column name %q appears more than once in USING clause", name.Name)
		}
		names = append(names, name.Name)
	}
	for _, c := range left.columns {
		if j.Natural && slices.ContainsFunc(right.columns, func(other column) bool { return other.Name == c.Name }) {
			names = append(names, c.Name)
		}
	}
	var merged []column
	var conditions []*expr.Expr
	var computed computer
	p, join := at(j), joined.node.Join
	for _, name := range names {
		l, r := usingColumn(left, name, "left"), usingColumn(right, name, "right")
		sides, _, err := expr.Unify("JOIN/USING", l.expr(), r.expr())
		nowhere.check(err)
		conditions = append(conditions, p.call("=", l.expr(), r.expr()))
		value := sides[0]
		switch {
		case join.Kind == plan.Full:
			value = p.must(expr.Coalesce(sides...))
		case join.Kind == plan.Right, join.Kind == plan.Inner && value.Op != expr.OpColumn && sides[1].Op == expr.OpColumn:
			value = sides[1]
		}
		merged = append(merged, column{Column: computed.named(s, l.Column.Column, value)})
	}
	if len(conditions) > 0 {
		join.Condition = expr.And(conditions...)
	}
	rest := slices.DeleteFunc(slices.Concat(left.columns, right.columns), func(c column) bool { return slices.Contains(names, c.Name) })
	joined.node, joined.columns = computed.above(s, joined.node), slices.Concat(merged, rest)
	return merged
}

func usingColumn(it *item, name, side string) *column {
	isNamed := func(c column) bool { return c.Name == name }
	i := slices.IndexFunc(it.columns, isNamed)
	if i < 0 {
		nowhere.fail(sqlerr.UndefinedColumn, "column %q specified in USING clause does not exist in %s table", name, side)
	}
	if slices.ContainsFunc(it.columns[i+1:], isNamed) {
		nowhere.fail(sqlerr.AmbiguousColumn, "common column name %q appears more than once in %s table", name, side)
	}
	return &it.columns[i]
}

// within returns a scope that sees just the input of a window table function or a pattern, and that input.
func (s *scope) within(input ast.TableExpr) (*scope, *item) {
	inSight := s.items
	s.items = nil
	inner := s.child()
	src := inner.source(input).plain()
	s.items, inner.items = inSight, src.items
	return inner, src.top()
}

// visible returns an item's columns, which the statement then depends on.
func (it *item) visible() []logical.Column {
	columns := make([]logical.Column, len(it.columns))
	for i := range it.columns {
		it.columns[i].expr()
		columns[i] = it.columns[i].Column
	}
	return columns
}

func namesColumn(columns []logical.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c logical.Column) bool { return c.Name == name })
}
