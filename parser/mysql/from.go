package mysql

import (
	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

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

// lastAlias returns the alias of the table that is written last.
func lastAlias(table ast.TableExpr) string {
	switch table := table.(type) {
	case *ast.Table:
		return table.Alias.Name.Name
	case *ast.DerivedTable:
		return table.Alias.Name.Name
	case *ast.Join:
		return lastAlias(table.Right)
	}
	return ""
}

func (t *translator) join(node *tidb.Join) ast.TableExpr {
	left := t.table(node.Left)
	if node.Right == nil {
		return left
	}
	// FULL is no keyword, so it would be taken for an alias, and the join for an inner one.
	t.refuseIf(lastAlias(left) == "full", "FULL JOIN", "Write a LEFT JOIN and a RIGHT JOIN with UNION.")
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
