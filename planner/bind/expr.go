package bind

import (
	"math"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind/mysql"
)

// expr binds an expression of the current clause.
func (s *scope) expr(e ast.Expr) *expr.Expr {
	s.descend()
	bound := s.infer(s.form(e))
	checkParts(bound.Type, maxTypeParts)
	s.boundExprs++
	s.ascend()
	return bound
}

func (s *scope) exprs(list []ast.Expr) []*expr.Expr {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		bound[i] = s.expr(e)
	}
	return bound
}

func (s *scope) form(e ast.Expr) *expr.Expr {
	switch e := e.(type) {
	case *ast.Literal:
		return literal(e)
	case *ast.Param:
		if e.Number < 1 || e.Number > len(s.params) {
			at(e).fail(sqlerr.UndefinedParameter, "there is no parameter $%d", e.Number)
		}
		return expr.Param(e.Number-1, s.params[e.Number-1])
	case *ast.ColumnRef:
		return s.columnRef(e)
	case *ast.Star:
		return s.starValue(e)
	case *ast.FieldRef:
		return fields(s.expr(e.Expr), []ast.Ident{e.Field}, at(e))
	case *ast.Subscript:
		return s.subscript(e)
	case *ast.Operator:
		return s.operator(e)
	case *ast.And:
		return expr.And(s.booleans("AND", e.Args)...)
	case *ast.Or:
		return expr.Or(s.booleans("OR", e.Args)...)
	case *ast.Not:
		return expr.Not(s.boolean("NOT", e.Expr, s.expr(e.Expr)))
	case *ast.Is:
		return s.is(e)
	case *ast.IsDistinct:
		return s.isDistinct(e)
	case *ast.Between:
		return s.between(e)
	case *ast.In:
		return negatedIf(e.Not, s.membership(e))
	case *ast.Quantified:
		return s.quantified(e)
	case *ast.Subquery:
		return s.subquery(e)
	case *ast.Case:
		return s.caseOf(e)
	case *ast.Cast:
		return s.explicitCast(e)
	case *ast.Collate:
		return s.collate(e)
	case *ast.Array:
		return s.array(e)
	case *ast.Map:
		return at(e).must(expr.Map(s.pairs(e.Keys, e.Values)...))
	case *ast.Row:
		return s.row(e.Fields)
	case *prebound:
		s.uses = append(s.uses, e.uses...)
		return e.expr
	case *ast.Call:
		if e.MySQL {
			return s.mysqlCall(e)
		}
		return s.call(e)
	case *ast.JSONQuery:
		return s.jsonQuery(e)
	case *ast.JSONConstructor:
		return s.jsonConstructor(e)
	case *ast.Default:
		at(e).fail(sqlerr.SyntaxError, "DEFAULT is not allowed in this context")
	}
	at(e).fail(sqlerr.SyntaxError, "a grouping set is not allowed in this context")
	return nil
}

func literal(l *ast.Literal) *expr.Expr {
	switch l.Kind {
	case ast.Null:
		return expr.Null(changelog.Unknown.Type())
	case ast.Boolean:
		return expr.Bool(l.Value == "true")
	case ast.String:
		return expr.Literal(l.Value)
	case ast.HexString:
		return at(l).must(expr.Cast(expr.Literal(`\x`+l.Value), changelog.Bytea.Type(), expr.Explicit))
	case ast.BitString:
		at(l).refuse("a bit string", "Use bytea, or an integer.")
	case ast.Integer:
		if n, err := strconv.ParseInt(l.Value, 10, 64); err == nil && n >= math.MinInt32 && n <= math.MaxInt32 {
			return expr.Int(changelog.Int4, n)
		} else if err == nil {
			return expr.Int(changelog.Int8, n)
		}
	case ast.Numeric:
	}
	return at(l).must(expr.Cast(expr.Literal(l.Value), changelog.Numeric.Type(), expr.Explicit))
}

func (s *scope) booleans(what string, list []ast.Expr) []*expr.Expr {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		bound[i] = s.boolean(what, e, s.expr(e))
	}
	return bound
}

// pairs binds key, value, key, value and so on.
func (s *scope) pairs(keys, values []ast.Expr) (bound []*expr.Expr) {
	for i, key := range keys {
		bound = append(bound, s.expr(key), s.expr(values[i]))
	}
	return bound
}

func (s *scope) row(list []ast.Expr) *expr.Expr {
	var values []*expr.Expr
	for _, e := range list {
		if star, ok := e.(*ast.Star); ok {
			s.expandStar(star, func(_ changelog.Column, e *expr.Expr) { values = append(values, e) })
		} else {
			values = append(values, s.expr(e))
		}
	}
	if len(values) > maxTargets {
		at(list[0]).fail(sqlerr.TooManyColumns, "ROW expressions can have at most %d entries", maxTargets)
	}
	return expr.Row(values...)
}

func negatedIf(negated bool, e *expr.Expr) *expr.Expr {
	if negated {
		return expr.Not(e)
	}
	return e
}

func (s *scope) operator(o *ast.Operator) *expr.Expr {
	if o.Left == nil {
		return at(o).call(o.Name, s.expr(o.Right))
	}
	left := s.expr(o.Left)
	var right *expr.Expr
	if sub, ok := o.Right.(*ast.Subquery); ok && sub.Kind == ast.ScalarSubquery && isRow(o.Left) {
		right = expr.Row(s.rowSubquery(sub, len(left.Args), at(o).checkWidth)...)
	} else {
		right = s.expr(o.Right)
	}
	if left.Op == expr.OpRow && right.Op == expr.OpRow {
		s.repeat(left, 1)
		s.repeat(right, 1)
		if _, isName := o.Right.(*ast.ColumnRef); isName || !isRow(o.Left) {
			left = at(o).must(expr.Coalesce(left)) // Only constructors are compared field by field.
		}
	}
	e, err := expr.Call(o.Name, left, right)
	if err != nil {
		blame(err, at(o), o.Left, o.Right).check(err)
	}
	return e
}

// blame returns the place of the literal that cannot be read, if err is about that, and otherwise p.
func blame(err error, p place, operands ...ast.Expr) place {
	const dataException = "22"
	for _, operand := range operands {
		if l, ok := operand.(*ast.Literal); ok && l.Kind == ast.String && sqlerr.From(err).Code[:2] == dataException {
			return at(l)
		}
	}
	return p
}

func isRow(e ast.Expr) bool {
	_, ok := e.(*ast.Row)
	return ok
}

func (s *scope) is(test *ast.Is) *expr.Expr {
	e, name := s.expr(test.Expr), "is "+string(test.Test)
	switch test.Test {
	case ast.IsNull:
		if e.Op != expr.OpParam { // That leaves its type to another use.
			e = settled(e)
		}
		if test.Not {
			return expr.IsNotNull(e)
		}
		return expr.IsNull(e)
	case ast.IsTrue, ast.IsFalse, ast.IsUnknown:
		if test.Not {
			name = "is not " + string(test.Test)
		}
		return at(test).call(name, s.boolean(strings.ToUpper(name), test.Expr, e))
	default:
		return negatedIf(test.Not, at(test).call(name, e, expr.Bool(test.UniqueKeys)))
	}
}

func (s *scope) isDistinct(test *ast.IsDistinct) *expr.Expr {
	name := "is distinct from"
	if test.Not {
		name = "is not distinct from"
	}
	return at(test).call(name, s.expr(test.Left), s.expr(test.Right))
}

func (s *scope) between(test *ast.Between) *expr.Expr {
	p, e, low, high := at(test), s.repeatable(s.expr(test.Expr), at(test)), s.expr(test.Low), s.expr(test.High)
	within := func(low, high *expr.Expr) *expr.Expr {
		s.repeat(e, 1)
		if test.Not {
			return expr.Or(p.call("<", e, low), p.call(">", e, high))
		}
		return expr.And(p.call(">=", e, low), p.call("<=", e, high))
	}
	if !test.Symmetric {
		return within(low, high)
	}
	s.repeat(expr.Row(e, low, high), 1)
	if test.Not {
		return expr.And(within(low, high), within(high, low))
	}
	return expr.Or(within(low, high), within(high, low))
}

func (s *scope) membership(in *ast.In) *expr.Expr {
	if in.Query != nil {
		return s.anySubquery(in.Expr, "=", false, in.Query, at(in), expr.Call)
	}
	operand := s.expr(in.Expr)
	e, err := expr.In(operand, s.exprs(in.List)...)
	if err != nil {
		blame(err, at(in), in.List...).check(err)
	}
	if e.Op != expr.OpIn {
		s.repeat(operand, len(in.List)-1)
	}
	return e
}

func (s *scope) quantified(q *ast.Quantified) *expr.Expr {
	switch {
	case q.MySQL:
		return negatedIf(q.All, s.anySubquery(q.Left, q.Operator, q.All, q.Query, at(q), mysql.Call))
	case q.Query != nil:
		return negatedIf(q.All, s.anySubquery(q.Left, q.Operator, q.All, q.Query, at(q), expr.Call))
	case q.All:
		return at(q).must(expr.All(q.Operator, s.expr(q.Left), s.expr(q.Array)))
	}
	return at(q).must(expr.Any(q.Operator, s.expr(q.Left), s.expr(q.Array)))
}

func (s *scope) caseOf(c *ast.Case) *expr.Expr {
	mark := len(s.uses)
	var operand *expr.Expr
	if c.Operand != nil {
		if operand = s.repeatable(s.expr(c.Operand), at(c)); operand.Type.Kind == changelog.Unknown {
			operand = settled(operand)
		}
		s.repeat(operand, len(c.Whens)-1)
	}
	var args []*expr.Expr
	for _, when := range c.Whens {
		condition := s.expr(when.Condition)
		if operand != nil {
			condition = at(when).call("=", operand, condition)
		}
		args = append(args, s.boolean("CASE/WHEN", when.Condition, condition), s.expr(when.Result))
	}
	if c.Else != nil {
		args = append(args, s.expr(c.Else))
	}
	s.forbidSets("CASE", mark)
	return at(c).must(expr.Case(args...))
}
