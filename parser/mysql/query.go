package mysql

import (
	"math"
	"strconv"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/parser"
	"streamsql/parser/ast"
)

const longestName = 63

func (t *translator) query(node tidb.Node) *ast.Query {
	t.descend(1)
	defer t.ascend(1)
	switch node := node.(type) {
	case *tidb.SubqueryExpr:
		return t.query(node.Query)
	case *tidb.SelectStmt:
		return t.ordered(&ast.Query{Pos: t.near, With: t.with(node.With), Body: t.selection(node)}, node.OrderBy, node.Limit)
	case *tidb.SetOprStmt:
		return t.ordered(&ast.Query{Pos: t.near, With: t.with(node.With), Body: t.operand(node.SelectList)}, node.OrderBy, node.Limit)
	case *tidb.SetOprSelectList:
		return t.ordered(&ast.Query{Pos: t.near, With: t.with(node.With), Body: t.setOperations(node.Selects)}, node.OrderBy, node.Limit)
	}
	refuse(t.near, "this form of query", useNative)
	return nil
}

// operand returns a query without the node for clauses that it does not have.
func (t *translator) operand(node tidb.Node) ast.QueryBody {
	q := t.query(node)
	if q.With == nil && q.OrderBy == nil && q.Limit == nil {
		return q.Body
	}
	return q
}

var setOperators = map[tidb.SetOprType]ast.SetOperation{
	tidb.Union: {Operator: ast.Union}, tidb.UnionAll: {Operator: ast.Union, All: true},
	tidb.Except: {Operator: ast.Except}, tidb.ExceptAll: {Operator: ast.Except, All: true},
	tidb.Intersect: {Operator: ast.Intersect}, tidb.IntersectAll: {Operator: ast.Intersect, All: true},
}

// setOperations makes a tree of a flat list, in which INTERSECT binds more tightly than the others.
func (t *translator) setOperations(list []tidb.Node) ast.QueryBody {
	t.descend(len(list))
	defer t.ascend(len(list))
	root := t.operand(list[0])
	last := &root
	for _, node := range list[1:] {
		var operator *tidb.SetOprType
		switch node := node.(type) {
		case *tidb.SelectStmt:
			operator = node.AfterSetOperator
		case *tidb.SetOprSelectList:
			operator = node.AfterSetOperator
		}
		t.refuseIf(operator == nil, "this form of set operation", useNative)
		operation := setOperators[*operator]
		operation.MySQL, operation.Right = true, t.operand(node)
		if operation.Pos = t.near; operation.Operator == ast.Intersect {
			operation.Left, *last = *last, &operation
		} else {
			operation.Left, root, last = root, &operation, &operation.Right
		}
	}
	return root
}

func (t *translator) with(clause *tidb.WithClause) *ast.With {
	if clause == nil {
		return nil
	}
	t.descend(len(clause.CTEs))
	defer t.ascend(len(clause.CTEs))
	return &ast.With{Pos: t.near, Recursive: clause.IsRecursive, Tables: each(clause.CTEs, func(c *tidb.CommonTableExpression) ast.CommonTable {
		return ast.CommonTable{Name: t.ident(c.Name), Columns: each(c.ColNameList, t.ident), Query: t.query(c.Query)}
	})}
}

func (t *translator) ordered(q *ast.Query, order *tidb.OrderByClause, limit *tidb.Limit) *ast.Query {
	if q.OrderBy = t.order(order); limit != nil {
		q.Offset, q.Limit = t.rowCount(limit.Offset), t.rowCount(limit.Count)
	}
	return q
}

func (t *translator) rowCount(node tidb.ExprNode) ast.Expr {
	count := t.expr(node)
	if l, ok := count.(*ast.Literal); ok { // The greatest unsigned number is the idiom for no limit.
		l.Value = strconv.Itoa(min(number(l.Value), math.MaxInt64/2))
	}
	return count
}

// order puts NULL before every other value.
func (t *translator) order(clause *tidb.OrderByClause) []ast.OrderItem {
	if clause == nil {
		return nil
	}
	return each(clause.Items, func(item *tidb.ByItem) ast.OrderItem {
		if item.Desc {
			return ast.OrderItem{Expr: t.key(item), Descending: true, Nulls: ast.NullsLast}
		}
		return ast.OrderItem{Expr: t.key(item), Nulls: ast.NullsFirst}
	})
}

// key returns an entry of ORDER BY, GROUP BY or PARTITION BY. Only a bare integer is a position.
func (t *translator) key(item *tidb.ByItem) ast.Expr {
	if position, ok := item.Expr.(*tidb.PositionExpr); ok {
		return t.literal(ast.Integer, strconv.Itoa(position.N))
	}
	e := t.expr(item.Expr)
	if _, ok := e.(*ast.Literal); ok {
		return call(t.near, "coalesce", e)
	}
	return e
}

func (t *translator) selection(node *tidb.SelectStmt) *ast.Select {
	t.refuseIf(node.Kind == tidb.SelectStmtKindValues, "VALUES as a query", "Write SELECT … UNION ALL SELECT ….")
	t.refuseIf(node.SelectIntoOpt != nil, "INTO in SELECT", "Use COPY, or CREATE TABLE … AS.")
	t.refuseIf(node.LockInfo != nil && node.LockInfo.LockType != tidb.SelectLockNone, "FOR UPDATE or another locking clause", leaveOut)
	t.refuseIf(node.SelectStmtOpts != nil && node.CalcFoundRows, "SQL_CALC_FOUND_ROWS", "Select COUNT(*) OVER ().")
	s := &ast.Select{Pos: t.near, MySQL: true, Distinct: node.Distinct, Items: t.fields(node.Fields.Fields)}
	if node.From != nil {
		s.From = []ast.TableExpr{t.table(node.From.TableRefs)}
	}
	s.Where = t.condition(node.Where)
	if node.GroupBy != nil {
		s.GroupBy = each(node.GroupBy.Items, func(item *tidb.ByItem) ast.Expr {
			t.refuseIf(!item.NullOrder, "ASC or DESC in GROUP BY", "Add ORDER BY.")
			return t.key(item)
		})
	}
	if node.Having != nil {
		s.Having = t.condition(node.Having.Expr)
	}
	if node.GroupBy != nil && node.GroupBy.Rollup {
		s.GroupBy = []ast.Expr{&ast.GroupingSet{Pos: t.near, Kind: ast.Rollup, Items: s.GroupBy}}
		// No rows give no grand total.
		filled := ast.Expr(call(t.near, "condition", &ast.Call{Pos: t.near, Name: ast.Name{Name: "count"}, Star: true}))
		if s.Having != nil {
			filled = &ast.And{Pos: t.near, Args: []ast.Expr{s.Having, filled}}
		}
		s.Having = filled
	}
	for i := range node.WindowSpecs {
		spec := &node.WindowSpecs[i]
		s.Windows = append(s.Windows, ast.NamedWindow{Name: t.ident(spec.Name), Window: t.window(spec)})
	}
	return s
}

// fields names an expression by its text, as MySQL does, or by its position if
// folding and cutting would give it the name of another.
func (t *translator) fields(list []*tidb.SelectField) []ast.SelectItem {
	items, texts := each(list, t.field), map[string]string{}
	for i, item := range items {
		switch item.Expr.(type) {
		case *ast.ColumnRef, *ast.Star:
			continue
		}
		if item.Alias.Name != "" {
			continue
		}
		text := strings.TrimSpace(list[i].OriginalText())
		if l, ok := item.Expr.(*ast.Literal); ok && l.Kind == ast.String {
			text = l.Value
		}
		name := parser.Fold(strings.ToValidUTF8(text[:min(len(text), longestName)], ""))
		if other, taken := texts[name]; taken && other != text || name == "" {
			name = "name_exp_" + strconv.Itoa(i+1)
		}
		items[i].Alias, texts[name] = t.ident(tidb.NewCIStr(name)), text
	}
	return items
}

func (t *translator) field(f *tidb.SelectField) ast.SelectItem {
	if w := f.WildCard; w != nil {
		t.near = ast.Pos(t.base + f.Offset + 1)
		return ast.SelectItem{Expr: &ast.Star{Pos: t.near, Qualifier: t.idents(w.Schema, w.Table)}}
	}
	return ast.SelectItem{Expr: t.expr(f.Expr), Alias: t.ident(f.AsName)}
}
