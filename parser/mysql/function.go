package mysql

import (
	"strconv"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	codes "github.com/pingcap/tidb/pkg/parser/mysql"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// function translates the calls. Which of them exist is for the binder to say.
func (t *translator) function(node tidb.ExprNode) ast.Expr {
	switch at := t.near; node := node.(type) {
	case *tidb.TimeUnitExpr:
		return t.literal(ast.String, node.Unit.String())
	case *tidb.TrimDirectionExpr:
		return t.literal(ast.String, node.Direction.String())
	case *tidb.FuncCastExpr:
		return t.cast(node)
	case *tidb.FuncCallExpr:
		return t.plainCall(node)
	case *tidb.AggregateFuncExpr:
		c := t.aggregate(node.F, node.Args, node.Distinct)
		c.OrderBy = t.order(node.Order)
		for i, item := range c.OrderBy {
			if position, ok := item.Expr.(*ast.Literal); ok {
				n := number(position.Value)
				if n < 1 || n >= len(node.Args) {
					fail(at, sqlerr.InvalidColumnReference, "ORDER BY position %d is not among the arguments", n)
				}
				c.OrderBy[i].Expr = c.Args[n-1]
			}
		}
		return c
	case *tidb.WindowFuncExpr:
		t.refuseIf(node.IgnoreNull, "IGNORE NULLS", useNative)
		t.refuseIf(node.FromLast, "FROM LAST", "Reverse the window's order.")
		t.refuseIf(strings.EqualFold(node.Name, tidb.AggFuncGroupConcat), "GROUP_CONCAT with OVER", "Use GROUP BY.")
		c := t.aggregate(node.Name, node.Args, node.Distinct)
		c.Over = t.window(&node.Spec)
		return c
	}
	refuse(t.near, "this form of expression", useNative)
	return nil
}

func (t *translator) aggregate(name string, args []tidb.ExprNode, distinct bool) *ast.Call {
	c := call(t.near, strings.ToLower(name))
	t.descend(len(args))
	defer t.ascend(len(args))
	c.Args, c.Distinct = t.exprs(args), distinct
	if c.Name.Name == tidb.AggFuncCount && len(args) == 1 && !distinct {
		if l, ok := c.Args[0].(*ast.Literal); ok && l.Kind == ast.Integer { // TiDB reads COUNT(*) as COUNT(1).
			c.Args, c.Star = nil, true
		}
	}
	return c
}

var typedLiterals = map[string]string{tidb.DateLiteral: "date literal", tidb.TimeLiteral: "time literal", tidb.TimestampLiteral: "timestamp literal"}

func (t *translator) plainCall(node *tidb.FuncCallExpr) ast.Expr {
	at, name, args := t.near, node.FnName.L, node.Args
	switch typed, ok := typedLiterals[name]; {
	case ok:
		name = typed
	case node.Schema.O != "":
		refuse(at, "the function "+node.Schema.O+"."+node.FnName.O, useNative)
	case strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") != "": // Such are the binder's names for syntax.
		refuse(at, "the function "+node.FnName.O, useNative)
	case name == tidb.GetFormat:
		args = nil
	case name == tidb.Convert && len(args) == 2:
		if charset, ok := args[1].(tidb.ValueExpr); ok {
			t.checkCharset(charset.GetString())
			name, args = "cast as char", args[:1]
		}
	}
	t.descend(len(args)) // Some functions become a chain.
	defer t.ascend(len(args))
	return call(at, name, t.exprs(args)...)
}

func (t *translator) cast(node *tidb.FuncCastExpr) ast.Expr {
	at, to := t.near, node.Tp
	as := func(name string, modifiers ...int) ast.Expr {
		c := call(at, "cast as "+name, t.expr(node.Expr))
		for _, n := range modifiers {
			c.Args = append(c.Args, t.literal(ast.Integer, strconv.Itoa(n)))
		}
		return c
	}
	t.refuseIf(to.IsArray(), "ARRAY in CAST", leaveOut)
	switch to.GetType() {
	case codes.TypeLonglong:
		if codes.HasUnsignedFlag(to.GetFlag()) {
			return as("unsigned")
		}
		return as("signed")
	case codes.TypeNewDecimal:
		return as("decimal", t.decimal(to).Modifiers...)
	case codes.TypeDouble:
		return as("double")
	case codes.TypeDate:
		return as("date")
	case codes.TypeDatetime:
		return as("datetime", t.fraction(to))
	case codes.TypeDuration:
		return as("time", t.fraction(to))
	case codes.TypeString, codes.TypeVarString:
		if node.FunctionType == tidb.CastBinaryOperator || to.GetCharset() == "binary" && to.GetFlen() < 0 {
			return as("binary")
		}
		if t.checkCharset(to.GetCharset()); to.GetFlen() >= 0 {
			return as("char", to.GetFlen())
		}
		return as("char")
	}
	refuse(at, "CAST to "+strings.ToUpper(typeName(to)), useNative)
	return nil
}
