package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind/mysql"
)

// prebound stands in a tree for an expression that has been bound.
type prebound struct {
	ast.Default
	expr *expr.Expr
	uses []use
}

// mysqlCall binds an operator or function of the MySQL dialect.
func (s *scope) mysqlCall(c *ast.Call) *expr.Expr {
	name, p, mark, inAggregate := c.Name.Name, at(c), len(s.uses), s.inAggregate
	if name == "grouping" {
		return s.groupingCall(c)
	}
	grouped := c.Over != nil || mysql.IsAggregate(name)
	s.inAggregate = inAggregate || grouped
	defer func() { s.inAggregate = inAggregate }()
	args := s.exprs(c.Args)
	if grouped {
		return s.mysqlGroup(c, args, mark)
	}
	if len(args) > 0 {
		if copies := mysql.Copies(name, len(args)); copies > 0 {
			args[0] = s.repeatable(args[0], p)
			s.repeat(args[0], copies)
		}
		if args[0].Op == expr.OpRow {
			s.repeat(expr.Row(args...), 1)
		}
	}
	return p.must(mysql.Call(name, args...))
}

// mysqlGroup binds an aggregate or window function, whose arguments made the uses since mark.
func (s *scope) mysqlGroup(c *ast.Call, args []*expr.Expr, mark int) *expr.Expr {
	order := slices.Clone(c.OrderBy)
	for i, item := range order {
		order[i].Expr = &prebound{Default: ast.Default{Pos: c.Pos}, expr: mysql.Shown(s.expr(item.Expr))}
	}
	uses := s.uses[mark:]
	native := func(name string, args ...*expr.Expr) *expr.Expr {
		call := *c
		call.OrderBy = order
		call.MySQL, call.Name.Name, call.Args, call.IgnoreNulls = false, name, nil, name == "array_agg"
		for _, arg := range args {
			call.Args = append(call.Args, &prebound{ast.Default{Pos: c.Pos}, arg, uses})
		}
		return s.call(&call)
	}
	return at(c).must(mysql.Group{Name: c.Name.Name, Args: args, DistinctInOrder: c.Distinct && len(order) > 0, Native: native}.Lower())
}

// shown returns a value of a select list.
func (s *scope) shown(e *expr.Expr) *expr.Expr {
	if s.mysql {
		return mysql.Shown(e)
	}
	return e
}

// mysqlAlias returns the entry of the select list that a name means in HAVING, or within an
// expression of ORDER BY or GROUP BY, or nil. A column comes first, unless HAVING cannot read it.
func (s *scope) mysqlAlias(ref *ast.ColumnRef) *expr.Expr {
	if !s.mysql || len(ref.Parts) > 1 || s.clause != havingClause && s.clause != orderClause && s.clause != groupClause {
		return nil
	}
	name := ref.Parts[0]
	i := s.targetNamed(s.clause, name)
	if i < 0 {
		return nil
	}
	if s.clause != havingClause || s.inAggregate || s.groupedNames[name.Name] {
		if s.ownColumn(name.Name, at(ref)) != nil {
			return nil
		}
	}
	s.repeat(s.targets[i].expr, 1)
	s.uses = append(s.uses, s.targets[i].uses...)
	return s.targets[i].expr
}

// beginMySQL prepares a level for a SELECT of the MySQL dialect.
func (s *scope) beginMySQL(body *ast.Select) {
	s.mysql, s.groupedNames = true, map[string]bool{}
	for _, key := range body.GroupBy {
		if ref, ok := key.(*ast.ColumnRef); ok {
			s.groupedNames[ref.Parts[len(ref.Parts)-1].Name] = true
		}
	}
}

// replaced returns r with the values, one for each column.
func (s *scope) replaced(r relation, values []*expr.Expr) relation {
	var computed computer
	columns := slices.Clone(r.columns)
	for i, e := range values {
		if !expr.Equal(e, r.value(i)) {
			columns[i] = computed.define(s, columns[i].Column, e)
			if r.untyped != nil {
				r.untyped[i] = nil
			}
		}
	}
	r.root, r.columns = computed.above(s, r.root), columns
	return r
}

// mysqlOperands converts the inputs of a set operation to the types that MySQL gives its result.
func (s *scope) mysqlOperands(op *ast.SetOperation, left, right relation) (relation, relation) {
	var lefts, rights []*expr.Expr
	for i := range min(len(left.columns), len(right.columns)) {
		pair, err := mysql.Unify(left.value(i), right.value(i))
		at(op).check(err)
		lefts, rights = append(lefts, pair[0]), append(rights, pair[1])
	}
	return s.replaced(left, lefts), s.replaced(right, rights)
}

// mysqlFirstTerm makes bigints of the integers with which a recursive query starts, as arithmetic will.
func (s *scope) mysqlFirstTerm(first relation) relation {
	values := make([]*expr.Expr, len(first.columns))
	for i := range values {
		if values[i] = first.value(i); values[i].Type.Kind.IsInteger() {
			values[i] = s.pass(nowhere, values[i], changelog.Int8.Type(), expr.Implicit)
		}
	}
	return s.replaced(first, values)
}

// mysqlStep stores the rows of a recursive term in columns of the first term's types.
func (s *scope) mysqlStep(first, step relation, p place) relation {
	values := make([]*expr.Expr, min(len(first.columns), len(step.columns)))
	for i := range values {
		to := first.columns[i].Column
		values[i] = s.assign(to, stored(true, to.Type, step.value(i), p), "the recursive term", p)
	}
	return s.replaced(step, values)
}

// assignInOrder lets the later assignments of a SET read the value that a column was just given.
func (t *table) assignInOrder(s *scope, position int, value *expr.Expr, p place) *expr.Expr {
	value = s.repeatable(value, p)
	s.repeat(value, 1)
	s.items[0].at(position).value = value
	return value
}

// stored converts a value for a column as the statement's dialect does.
func stored(inMySQL bool, to changelog.Type, e *expr.Expr, p place) *expr.Expr {
	if inMySQL {
		return p.must(mysql.Stored(e, to))
	}
	return e
}

// checkValueCount refuses a row that leaves out the last columns without naming the others.
func (t *table) checkValueCount(values []ast.Expr, columns int) {
	if t.mysql && len(values) < columns {
		start(values[0]).fail(sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
}
