package mysql

import (
	"math"
	"strconv"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/internal/sqlerr"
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
	s := &ast.Select{Pos: t.near, MySQL: true, Distinct: node.Distinct, Items: each(node.Fields.Fields, t.field)}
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

// field names an expression by its text, as MySQL does.
func (t *translator) field(f *tidb.SelectField) ast.SelectItem {
	if w := f.WildCard; w != nil {
		t.near = ast.Pos(t.base + f.Offset + 1)
		return ast.SelectItem{Expr: &ast.Star{Pos: t.near, Qualifier: t.idents(w.Schema, w.Table)}}
	}
	item := ast.SelectItem{Expr: t.expr(f.Expr), Alias: t.ident(f.AsName)}
	if _, named := item.Expr.(*ast.ColumnRef); !named && item.Alias.Name == "" {
		text := strings.TrimSpace(f.OriginalText())
		if l, ok := item.Expr.(*ast.Literal); ok && l.Kind == ast.String {
			text = l.Value
		}
		item.Alias = t.ident(tidb.NewCIStr(strings.ToValidUTF8(text[:min(len(text), longestName)], "")))
	}
	return item
}

func (t *translator) table(node tidb.ResultSetNode) ast.TableExpr {
	t.descend(1)
	defer t.ascend(1)
	switch node := node.(type) {
	case *tidb.Join:
		return t.join(node)
	case *tidb.TableName:
		return &ast.Table{Name: t.tableName(node), Pos: t.near}
	case *tidb.TableSource:
		alias := ast.Alias{Name: t.ident(node.AsName), Columns: each(node.ColumnNames, t.ident)}
		if name, ok := node.Source.(*tidb.TableName); ok {
			return &ast.Table{Name: t.tableName(name), Pos: t.near, Alias: alias}
		}
		return &ast.DerivedTable{Pos: t.near, Lateral: node.Lateral, Query: t.query(node.Source), Alias: alias}
	}
	refuse(t.near, "this form of table", useNative)
	return nil
}

func (t *translator) join(node *tidb.Join) ast.TableExpr {
	left := t.table(node.Left)
	if node.Right == nil {
		return left
	}
	// FULL is no keyword, so it would be taken for an alias, and the join for an inner one.
	if table, ok := left.(*ast.Table); ok {
		t.refuseIf(table.Alias.Name.Name == "full", "FULL JOIN", "Write a LEFT JOIN and a RIGHT JOIN with UNION.")
	}
	j := &ast.Join{Left: left, Right: t.table(node.Right), Pos: t.near, Natural: node.NaturalJoin, Using: each(node.Using, t.columnName)}
	if node.On != nil {
		j.On = t.condition(node.On.Expr)
	}
	switch {
	case node.Tp == tidb.LeftJoin:
		j.Kind = ast.LeftJoin
	case node.Tp == tidb.RightJoin:
		j.Kind = ast.RightJoin
		t.refuseIf(j.Natural || j.Using != nil, "RIGHT JOIN with USING or NATURAL", "Swap the tables, and write LEFT JOIN.")
	case j.On == nil && j.Using == nil && !j.Natural:
		j.Kind = ast.CrossJoin
	}
	return j
}

func (t *translator) tableName(name *tidb.TableName) ast.Name {
	t.refuseIf(len(name.IndexHints) > 0, "an index hint", leaveOut)
	t.refuseIf(len(name.PartitionNames) > 0, "PARTITION", leaveOut)
	t.refuseIf(name.TableSample != nil, "TABLESAMPLE", leaveOut)
	t.refuseIf(name.AsOf != nil, "AS OF", leaveOut)
	t.near = t.find(name.Name.O)
	return ast.Name{Pos: t.near, Schema: t.ident(name.Schema).Name, Name: t.ident(name.Name).Name, Spelling: name.Name.O}
}

func (t *translator) ident(name tidb.CIStr) ast.Ident {
	if name.O == "" {
		return ast.Ident{}
	}
	if len(name.O) > longestName {
		fail(t.near, sqlerr.NameTooLong, "a name can have at most %d bytes", longestName)
	}
	return ast.Ident{Pos: t.near, Name: parser.Fold(t.storable(name.O)), Spelling: name.O}
}

// idents returns the parts of a dotted name that are present.
func (t *translator) idents(parts ...tidb.CIStr) (list []ast.Ident) {
	for _, part := range parts {
		if part.O != "" {
			list = append(list, t.ident(part))
		}
	}
	return list
}

func (t *translator) columnName(c *tidb.ColumnName) ast.Ident { return t.ident(c.Name) }

var frameUnits = map[tidb.FrameType]ast.FrameUnit{tidb.Rows: ast.FrameRows, tidb.Ranges: ast.FrameRange, tidb.Groups: ast.FrameGroups}

func (t *translator) window(spec *tidb.WindowSpec) *ast.Window {
	w := &ast.Window{Pos: t.near, Base: t.ident(spec.Ref)}
	if spec.OnlyAlias {
		w.Base, w.Reference = t.ident(spec.Name), true
	}
	if spec.PartitionBy != nil {
		w.PartitionBy = each(spec.PartitionBy.Items, t.key)
	}
	if w.OrderBy = t.order(spec.OrderBy); spec.Frame != nil {
		f := &ast.Frame{Pos: t.near, Unit: frameUnits[spec.Frame.Type], Start: t.bound(&spec.Frame.Extent.Start), End: t.bound(&spec.Frame.Extent.End)}
		if f.Start.Kind > f.End.Kind || f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding {
			fail(t.near, sqlerr.WindowingError, "a frame cannot start after its end")
		}
		w.Frame = f
	}
	return w
}

func (t *translator) bound(b *tidb.FrameBound) ast.Bound {
	switch {
	case b.Type == tidb.CurrentRow:
		return ast.Bound{Kind: ast.CurrentRow}
	case b.UnBounded && b.Type == tidb.Preceding:
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case b.UnBounded:
		return ast.Bound{Kind: ast.UnboundedFollowing}
	}
	bound := ast.Bound{Kind: ast.Following, Offset: t.expr(b.Expr)}
	if b.Type == tidb.Preceding {
		bound.Kind = ast.Preceding
	}
	if b.Unit != tidb.TimeUnitInvalid {
		bound.Offset = call(t.near, "interval of", bound.Offset, t.literal(ast.String, b.Unit.String()))
	}
	return bound
}
