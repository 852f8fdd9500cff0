package bind

import (
	"slices"
	"strconv"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// Query binds a query.
func (c *Context) Query(q *ast.Query) (*Query, error) {
	return run(c, func(b *binder) *Query { return b.result(b.scope().query(q, true)) })
}

// relation is a bound query.
type relation struct {
	root    *logical.Node
	columns []logical.Column
	// untyped is nil, or has the expression of each column that is text only for want of a type.
	untyped []*expr.Expr
}

// value returns column i, or the literal or parameter whose type is still open.
func (r relation) value(i int) *expr.Expr {
	if r.untyped != nil && r.untyped[i] != nil {
		return r.untyped[i]
	}
	return r.columns[i].Expr()
}

func (r relation) exprs() []*expr.Expr {
	list := make([]*expr.Expr, len(r.columns))
	for i, c := range r.columns {
		list[i] = c.Expr()
	}
	return list
}

// tree returns a statement's query, with its views expanded.
func (b *binder) tree(r relation) *logical.Query {
	if b.readsViews {
		b.expandViews(r.root, nil)
	}
	return &logical.Query{Root: r.root, Columns: r.columns, IDs: b.ids, DependsOn: b.summary().DependsOn}
}

func (b *binder) result(r relation) *Query {
	tree := b.tree(r)
	return &Query{Summary: Summary{Params: b.params, DependsOn: tree.DependsOn}, Tree: tree, scans: b.scans}
}

// query binds a query within s. Only one at the top of a statement can have streaming clauses.
func (s *scope) query(q *ast.Query, top bool) relation {
	s.descend()
	defer s.ascend()
	if len(q.Locking) > 0 {
		at(q.Locking[0]).refuse("FOR "+q.Locking[0].Strength, "It is supported only at the end of a SELECT that is a statement of its own.")
	}
	if q.Stream != nil && !top {
		at(q.Stream).refuse("EMIT, EVICT, ALLOW LATENESS or LATE ROWS INTO on a nested query",
			"Put the clause at the end of the statement, or make a view of the nested query.")
	}
	s = s.with(q.With)
	var r relation
	var when *logical.ID
	if body, ok := q.Body.(*ast.Select); ok {
		r, when = s.selectQuery(body, q)
	} else {
		r = s.ordered(s.body(q.Body, top && q.Stream == nil), q)
	}
	if q.Stream != nil {
		r.root = s.emit(q.Stream, r.root, when)
	}
	if q.With != nil {
		r.root = s.defineTables(r.root)
	}
	return r
}

func (s *scope) body(body ast.QueryBody, top bool) relation {
	switch body := body.(type) {
	case *ast.Values:
		return s.values(body)
	case *ast.SetOperation:
		s.descend()
		defer s.ascend()
		return s.setOperation(body, s.body(body.Left, false), s.body(body.Right, false))
	case *ast.Query:
		return s.query(body, top)
	}
	return s.query(&ast.Query{Body: body}, false)
}

// ordered applies q's ORDER BY and LIMIT to a body that is not a SELECT.
func (s *scope) ordered(r relation, q *ast.Query) relation {
	if len(q.OrderBy) == 0 && q.Limit == nil && q.Offset == nil {
		return r
	}
	s = s.child()
	s.selection, s.items = &selection{}, []*item{{columns: columnsOf(r.columns)}}
	for _, c := range r.columns {
		s.addTarget(target{name: c.Column, expr: c.Expr()})
	}
	order := s.orderBy(clause{"ORDER BY", subqueries}, q.OrderBy)
	if _, combined := q.Body.(*ast.SetOperation); combined && len(s.targets) > s.visible {
		s.targets[s.visible].place.check(sqlerr.New(sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithDetail("Only result column names can be used, not expressions or functions.").
			WithHint("Add the expression/function to every SELECT, or move the UNION into a FROM clause."))
	}
	root, columns := s.computeTargets(r.root)
	r.root = s.sort(root, sortKeys(order, columns), q)
	return r
}

// argument binds the argument of a clause that wants a value of some kind.
func (s *scope) argument(c clause, e ast.Expr, kind changelog.Kind) *expr.Expr {
	bound := s.in(c, e)
	if !expr.CanCast(bound.Type, kind.Type(), expr.Assignment) {
		start(e).fail(sqlerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", c.name, kind, bound.Type.Base())
	}
	return s.cast(at(e), bound, kind.Type(), expr.Assignment)
}

var valuesClause = clause{"VALUES", subqueries}

func checkRowLengths(v *ast.Values) {
	for _, row := range v.Rows {
		if len(row) != len(v.Rows[0]) {
			start(row[0]).fail(sqlerr.SyntaxError, "VALUES lists must all be the same length")
		}
	}
}

func (s *scope) values(v *ast.Values) relation {
	checkRowLengths(v)
	s = s.child()
	s.clause = valuesClause
	values := &logical.Values{Rows: make([][]*expr.Expr, len(v.Rows))}
	for i, row := range v.Rows {
		values.Rows[i] = s.exprs(row)
	}
	types := make([]changelog.Type, len(v.Rows))
	for j := range v.Rows[0] {
		for i, row := range values.Rows {
			types[i] = row[j].Type
		}
		t, err := expr.CommonType("VALUES", types...)
		if err != nil {
			start(v.Rows[slices.IndexFunc(types, t.Equal)][j]).check(err)
		}
		for i, row := range values.Rows {
			row[j] = s.cast(at(v.Rows[i][j]), row[j], t, expr.Implicit)
		}
		values.Columns = append(values.Columns, s.ids.Column("column"+strconv.Itoa(j+1), t))
	}
	return relation{root: s.attach(&logical.Node{Values: values}), columns: slices.Clone(values.Columns)}
}

var setOperators = map[ast.SetOperator]logical.SetOperator{
	ast.Union: logical.Union, ast.Intersect: logical.Intersect, ast.Except: logical.Except,
}

// selected returns, for messages, the expression of each of a query's n columns, or something near it.
func selected(body ast.QueryBody, n int) []ast.Expr {
	switch body := body.(type) {
	case *ast.Query:
		return selected(body.Body, n)
	case *ast.SetOperation:
		return selected(body.Left, n)
	case *ast.Values:
		return body.Rows[0]
	}
	items, list := body.(*ast.Select).Items, make([]ast.Expr, n)
	for i := range list {
		list[i] = items[min(i, len(items)-1)].Expr
	}
	return list
}

// commonColumns returns new columns for the result of a set operation.
func (b *binder) commonColumns(op *ast.SetOperation, left, right relation) []logical.Column {
	if len(left.columns) != len(right.columns) {
		at(op.Right).fail(sqlerr.SyntaxError, "each %s query must have the same number of columns", op.Operator)
	}
	columns := make([]logical.Column, len(left.columns))
	for i, c := range left.columns {
		t, err := expr.CommonType(string(op.Operator), left.value(i).Type, right.value(i).Type)
		if err != nil {
			start(selected(op.Right, len(columns))[i]).check(err)
		}
		if !op.All || op.Operator != ast.Union {
			needOperator("equality", t, at(op.Left))
		}
		columns[i] = b.newColumn(typed(c.Column, t))
	}
	return columns
}

// convert returns r's rows with the types of other columns, and the column for each of those.
func (s *scope) convert(r relation, to []logical.Column, p place) (*logical.Node, []logical.ID) {
	var casts computer
	ids := make([]logical.ID, len(to))
	for i, c := range to {
		ids[i] = casts.named(s, c.Column, s.cast(p, r.value(i), c.Type, expr.Implicit)).ID
	}
	return casts.above(s, r.root), ids
}

func (s *scope) setOperation(op *ast.SetOperation, left, right relation) relation {
	if op.MySQL {
		left, right = s.mysqlOperands(op, left, right)
	}
	set := &logical.SetOperation{Operator: setOperators[op.Operator], All: op.All, Columns: s.commonColumns(op, left, right)}
	first, firstIDs := s.convert(left, set.Columns, at(op.Left))
	second, secondIDs := s.convert(right, set.Columns, at(op.Right))
	n := &logical.Node{SetOperation: set, Inputs: []*logical.Node{first}}
	set.From = [][]logical.ID{firstIDs}
	if inner := first.SetOperation; inner != nil && set.Operator == logical.Union && inner.Operator == logical.Union &&
		(inner.All || !set.All) && slices.Equal(firstIDs, logical.IDsOf(inner.Columns)) {
		n.Inputs, set.From = first.Inputs, inner.From
	}
	n.Inputs, set.From = append(n.Inputs, second), append(set.From, secondIDs)
	return relation{root: n, columns: slices.Clone(set.Columns)}
}
