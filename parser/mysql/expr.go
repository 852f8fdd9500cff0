package mysql

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver" // It holds literals for a parser that runs without TiDB.

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func call(at ast.Pos, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Pos: at, Name: ast.Name{Pos: at, Name: name, Spelling: name}, Args: args, MySQL: true}
}

func negatedIf(negated bool, e ast.Expr) ast.Expr {
	if negated {
		return &ast.Not{Pos: ast.Pos(e.Position()), Expr: e}
	}
	return e
}

// number returns the value of digits, or the greatest int.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (t *translator) literal(kind ast.LiteralKind, value string) *ast.Literal {
	return &ast.Literal{Pos: t.near, Kind: kind, Value: value}
}

func (t *translator) exprs(list []tidb.ExprNode) []ast.Expr { return each(list, t.expr) }

// condition returns a boolean, or nil for nil.
func (t *translator) condition(node tidb.ExprNode) ast.Expr {
	if node == nil {
		return nil
	}
	e := t.expr(node)
	return call(ast.Pos(e.Position()), "condition", e)
}

// expr returns nil for nil.
func (t *translator) expr(node tidb.ExprNode) ast.Expr {
	if node == nil {
		return nil
	}
	if offset := node.OriginTextPosition(); offset > 0 {
		t.near = ast.Pos(t.base + offset + 1)
	}
	t.descend(1)
	defer t.ascend(1)
	switch at := t.near; node := node.(type) {
	case *driver.ParamMarkerExpr:
		i, _ := slices.BinarySearch(t.markers, t.base+node.Offset)
		return t.param(i + 1)
	case *driver.ValueExpr:
		return t.value(node)
	case *tidb.ColumnNameExpr:
		return t.column(node.Name)
	case *tidb.ParenthesesExpr:
		return t.expr(node.Expr)
	case *tidb.RowExpr:
		return &ast.Row{Pos: at, Fields: t.exprs(node.Values)}
	case *tidb.UnaryOperationExpr:
		return t.unary(node)
	case *tidb.BinaryOperationExpr:
		return t.binary(node)
	case *tidb.CaseExpr:
		return t.caseOf(node)
	case *tidb.SubqueryExpr:
		return &ast.Subquery{Pos: at, Query: t.query(node)}
	case *tidb.DefaultExpr:
		t.refuseIf(node.Name != nil, "DEFAULT of a named column", "Write DEFAULT alone.")
		return &ast.Default{Pos: at}
	case *tidb.ValuesExpr:
		t.refuseIf(!t.upserting, "VALUES outside ON DUPLICATE KEY UPDATE", "Name the column.")
		return &ast.ColumnRef{Pos: at, Parts: []ast.Ident{{Pos: at, Name: "excluded"}, t.columnName(node.Column.Name)}}
	case *tidb.SetCollationExpr:
		t.checkCollation(node.Collate)
		return call(at, "cast as char", t.expr(node.Expr))
	case *tidb.VariableExpr:
		refuse(at, "the variable @"+node.Name, "Use a parameter, or a window function.")
	case *tidb.MatchAgainst:
		refuse(at, "MATCH … AGAINST", "Use LIKE or REGEXP.")
	}
	return t.predicate(node)
}

func (t *translator) predicate(node tidb.ExprNode) ast.Expr {
	switch at := t.near; node := node.(type) {
	case *tidb.IsNullExpr:
		e := t.expr(node.Expr)
		_, isRow := e.(*ast.Row)
		t.refuseIf(isRow, "IS NULL of a row", "Test each value.")
		return &ast.Is{Pos: at, Expr: e, Test: ast.IsNull, Not: node.Not}
	case *tidb.IsTruthExpr:
		test := &ast.Is{Pos: at, Expr: t.condition(node.Expr), Test: ast.IsFalse, Not: node.Not}
		if node.True != 0 {
			test.Test = ast.IsTrue
		}
		return test
	case *tidb.BetweenExpr:
		return negatedIf(node.Not, call(at, "between", t.expr(node.Expr), t.expr(node.Left), t.expr(node.Right)))
	case *tidb.PatternInExpr:
		if node.Sel != nil {
			return negatedIf(node.Not, &ast.Quantified{Pos: at, MySQL: true, Operator: "=", Left: t.expr(node.Expr), Query: t.query(node.Sel)})
		}
		return negatedIf(node.Not, call(at, "in", append([]ast.Expr{t.expr(node.Expr)}, t.exprs(node.List)...)...))
	case *tidb.CompareSubqueryExpr:
		return &ast.Quantified{Pos: at, MySQL: true, Operator: operatorName(node.Op), All: node.All, Left: t.expr(node.L), Query: t.query(node.R)}
	case *tidb.ExistsSubqueryExpr:
		return negatedIf(node.Not, &ast.Subquery{Pos: at, Kind: ast.ExistsSubquery, Query: t.query(node.Sel)})
	case *tidb.PatternLikeOrIlikeExpr:
		t.refuseIf(!node.IsLike, "ILIKE", "Apply LOWER to both sides.")
		like := call(at, "like", t.expr(node.Expr), t.expr(node.Pattern))
		if node.Escape != '\\' {
			like.Args = append(like.Args, t.literal(ast.String, strings.Trim(string(rune(node.Escape)), "\x00")))
		}
		return negatedIf(node.Not, like)
	case *tidb.PatternRegexpExpr:
		return negatedIf(node.Not, call(at, "regexp_like", t.expr(node.Expr), t.expr(node.Pattern)))
	}
	return t.function(node)
}

func (t *translator) param(n int) ast.Expr {
	t.params = max(t.params, n)
	return &ast.Param{Pos: t.near, Number: n}
}

// column also reads $n, which MySQL's lexer takes for a name.
func (t *translator) column(c *tidb.ColumnName) ast.Expr {
	digits, dollar := strings.CutPrefix(c.Name.O, "$")
	if dollar && c.Table.O == "" && number(digits) > 0 && strings.HasPrefix(t.text[min(int(t.near)-1, len(t.text)):], "$") {
		t.refuseIf(len(t.markers) > 0, "a mixture of ? and $n", "Write all the parameters in one way.")
		return t.param(number(digits))
	}
	if c.Name.O == "" {
		fail(t.near, sqlerr.SyntaxError, "zero-length delimited identifier")
	}
	return &ast.ColumnRef{Pos: t.near, Parts: t.idents(c.Schema, c.Table, c.Name)}
}

// storable returns a string that the type text can hold.
func (t *translator) storable(s string) string {
	if strings.Contains(s, "\x00") || !utf8.ValidString(s) {
		refuse(t.near, "text that holds a NUL or is not UTF-8", "Write bytes as X'00'.")
	}
	return s
}

func (t *translator) value(v *driver.ValueExpr) ast.Expr {
	switch v.Kind() {
	case driver.KindNull:
		return t.literal(ast.Null, "")
	case driver.KindInt64:
		return t.literal(ast.Integer, strconv.FormatInt(v.GetInt64(), 10))
	case driver.KindUint64:
		return t.literal(ast.Integer, strconv.FormatUint(v.GetUint64(), 10))
	case driver.KindMysqlDecimal:
		return t.literal(ast.Numeric, v.GetMysqlDecimal().String())
	case driver.KindFloat64:
		return &ast.Cast{Pos: t.near, Expr: t.literal(ast.String, strconv.FormatFloat(v.GetFloat64(), 'g', -1, 64)), Type: &ast.Type{Name: "float8"}}
	case driver.KindString:
		t.checkCharset(v.Type.GetCharset())
		return t.literal(ast.String, t.storable(v.GetString()))
	case driver.KindBinaryLiteral:
		return t.literal(ast.HexString, hex.EncodeToString(v.GetBytes()))
	}
	refuse(t.near, "this form of literal", useNative)
	return nil
}

func (t *translator) unary(node *tidb.UnaryOperationExpr) ast.Expr {
	at := t.near
	if node.Op == opcode.Not || node.Op == opcode.Not2 {
		return &ast.Not{Pos: at, Expr: t.condition(node.V)}
	}
	e := t.expr(node.V)
	l, _ := e.(*ast.Literal)
	switch {
	case node.Op == opcode.Plus:
		return e
	case node.Op == opcode.Minus && l != nil && (l.Kind == ast.Integer || l.Kind == ast.Numeric) && l.Value[0] != '-':
		return &ast.Literal{Pos: at, Kind: l.Kind, Value: "-" + l.Value}
	case node.Op == opcode.Minus:
		return call(at, "unary -", e)
	}
	return call(at, operatorName(node.Op), e)
}

func operatorName(op opcode.Op) string {
	if op == opcode.NE {
		return "<>"
	}
	var name strings.Builder
	op.Format(&name)
	return strings.ToLower(strings.TrimSpace(name.String()))
}

func (t *translator) binary(node *tidb.BinaryOperationExpr) ast.Expr {
	at := t.near
	if node.Op != opcode.LogicAnd && node.Op != opcode.LogicOr {
		return call(at, operatorName(node.Op), t.expr(node.L), t.expr(node.R))
	}
	operands := []tidb.ExprNode{node.R, node.L}
	for {
		link, ok := operands[len(operands)-1].(*tidb.BinaryOperationExpr)
		if !ok || link.Op != node.Op {
			break
		}
		operands = append(operands[:len(operands)-1], link.R, link.L)
	}
	if slices.Reverse(operands); node.Op == opcode.LogicAnd {
		return &ast.And{Pos: at, Args: each(operands, t.condition)}
	}
	return &ast.Or{Pos: at, Args: each(operands, t.condition)}
}

// caseOf gives the arguments [operand,] test, result, …, else.
func (t *translator) caseOf(node *tidb.CaseExpr) ast.Expr {
	c := call(t.near, "case when")
	if node.Value != nil {
		c = call(t.near, "case of", t.expr(node.Value))
	}
	for _, when := range node.WhenClauses {
		c.Args = append(c.Args, t.expr(when.Expr), t.expr(when.Result))
	}
	otherwise := t.expr(node.ElseClause)
	if otherwise == nil {
		otherwise = t.literal(ast.Null, "")
	}
	c.Args = append(c.Args, otherwise)
	return c
}
