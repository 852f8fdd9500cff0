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
		return s.mysqlGroup(c, args, s.uses[mark:])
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

func (s *scope) mysqlGroup(c *ast.Call, args []*expr.Expr, uses []use) *expr.Expr {
	native := func(name string, args ...*expr.Expr) *expr.Expr {
		call := *c
		call.MySQL, call.Name.Name, call.Args, call.IgnoreNulls = false, name, nil, name == "array_agg"
		for _, arg := range args {
			call.Args = append(call.Args, &prebound{ast.Default{Pos: c.Pos}, arg, uses})
		}
		return s.call(&call)
	}
	return at(c).must(mysql.Group{Name: c.Name.Name, Args: args, Distinct: c.Distinct, Native: native}.Lower())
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

// mysqlOperands converts the inputs of a set operation to the types that MySQL gives its result.
func (s *scope) mysqlOperands(op *ast.SetOperation, sides ...*relation) {
	var computed [2]computer
	for i := range min(len(sides[0].columns), len(sides[1].columns)) {
		values := []*expr.Expr{sides[0].value(i), sides[1].value(i)}
		converted, err := mysql.Unify(values[0], values[1])
		at(op).check(err)
		for j, side := range sides {
			if converted[j] != values[j] {
				side.columns = slices.Clone(side.columns)
				side.columns[i] = computed[j].define(s, side.columns[i].Column, converted[j])
			}
		}
	}
	for j, side := range sides {
		side.root = computed[j].above(s, side.root)
	}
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
