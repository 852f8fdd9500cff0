package mysql

import (
	"slices"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

// sharedVerbs begin the statements that the main grammar is asked to read.
var sharedVerbs = []string{
	"BEGIN", "START", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "SET", "RESET", "USE", "SHOW", "DESCRIBE", "DESC", "DROP", "TRUNCATE",
	"SUBSCRIBE", "DECLARE", "FETCH", "CLOSE", "COPY", "DEALLOCATE", "DISCARD", "UNLISTEN", "CHECKPOINT",
}

func (t *translator) read() ast.Statement {
	t.near = ast.Pos(t.start + 1)
	switch {
	case t.begins("CREATE", "MATERIALIZED"), t.begins("CREATE", "OR", "REPLACE", "MATERIALIZED"):
		list, _, err := parser.Part{Offset: t.start, Query: t.queryFrom}.Parse(t.text)
		check(err)
		return t.sourced(t.only(list))
	case slices.Contains(sharedVerbs, t.words[0]), t.begins("ALTER", "JOB"):
		return t.shared()
	}
	return t.sourced(t.statement(t.parse(t.start)))
}

func (t *translator) begins(words ...string) bool {
	return slices.Equal(t.words[:min(len(words), len(t.words))], words)
}

func (t *translator) sourced(s ast.Statement) ast.Statement {
	*s.Origin() = ast.Source{Pos: ast.Pos(t.start + 1), Text: t.text[t.start:], Params: t.params, Hints: t.hints}
	return s
}

// shared reads a statement that means the same in both dialects.
func (t *translator) shared() ast.Statement {
	if i := strings.IndexByte(t.text[t.start:], '\\'); i >= 0 {
		refuse(ast.Pos(t.start+i+1), "a backslash in "+t.words[0], useNative)
	}
	list, _, err := parser.Part{Offset: t.start}.Parse(t.text)
	if sqlerr.Is(err, sqlerr.SyntaxError) {
		if _, mysqlErr := t.run(t.text[t.start:]); mysqlErr == nil {
			t.refuseStatement()
		}
	}
	check(err)
	s := t.only(list)
	if modes, ok := s.(*ast.SetTransaction); ok {
		t.refuseIf(t.words[1] != "SESSION", "SET TRANSACTION", "Write SET SESSION TRANSACTION, or give the modes to START TRANSACTION.")
		modes.Session = true
	}
	t.refuseIf(holdsExpression(s), t.words[0]+" with a query or condition", "Make a view of the query, and name that.")
	return s
}

// only returns the one statement of a list. There are more if the grammars disagree on what is a comment.
func (t *translator) only(list []ast.Statement) ast.Statement {
	t.refuseIf(len(list) != 1, "a semicolon in a comment", leaveOut)
	return list[0]
}

func holdsExpression(s ast.Statement) bool {
	switch s := s.(type) {
	case *ast.QueryStatement, *ast.Explain, *ast.StatementSet:
		return true
	case *ast.Subscribe:
		return s.Name == nil
	case *ast.Declare:
		return holdsExpression(s.Statement)
	case *ast.Copy:
		_, subscribes := s.Statement.(*ast.Subscribe)
		return s.Where != nil || s.Statement != nil && (!subscribes || holdsExpression(s.Statement))
	}
	return false
}

func (t *translator) refuseStatement() {
	words := t.words[:min(2, len(t.words))]
	if t.begins("SET", "@") {
		words = []string{"SET of a variable"}
	} else if len(words) == 2 && !isWordByte(words[1][0]) {
		words = words[:1]
	}
	refuse(ast.Pos(t.start+1), "this form of "+strings.Join(words, " "), useNative)
}

// queryFrom reads the query that runs from an offset to the end.
func (t *translator) queryFrom(offset int) ast.SourceQuery {
	switch node := t.parse(offset).(type) {
	case *tidb.SelectStmt, *tidb.SetOprStmt:
		return ast.SourceQuery{Query: t.query(node), Text: t.text[offset:], MySQL: true}
	}
	fail(t.near, sqlerr.SyntaxError, "syntax error: expected a query")
	return ast.SourceQuery{}
}

func (t *translator) statement(node tidb.StmtNode) ast.Statement {
	switch node := node.(type) {
	case *tidb.SelectStmt, *tidb.SetOprStmt:
		return &ast.QueryStatement{Query: t.query(node)}
	case *tidb.InsertStmt:
		return t.insert(node)
	case *tidb.UpdateStmt:
		return t.update(node)
	case *tidb.DeleteStmt:
		return t.delete(node)
	case *tidb.CreateTableStmt:
		return t.createTable(node)
	case *tidb.CreateViewStmt:
		return t.createView(node)
	case *tidb.CreateIndexStmt:
		return t.createIndex(node)
	case *tidb.ExplainStmt:
		t.refuseIf(node.Format != "row" || node.Explore || node.Stmt == nil, "FORMAT of EXPLAIN", leaveOut)
		return &ast.Explain{Analyze: node.Analyze, Statement: t.sourced(t.statement(node.Stmt))}
	}
	t.refuseStatement()
	return nil
}

// target returns the one table that a statement writes.
func (t *translator) target(refs *tidb.TableRefsClause) *ast.Table {
	table, ok := t.table(refs.TableRefs).(*ast.Table)
	if !ok {
		refuse(ast.Pos(t.start+1), t.words[0]+" of several tables", useSubquery)
	}
	return table
}

func (t *translator) insert(node *tidb.InsertStmt) ast.Statement {
	t.refuseIf(len(node.PartitionNames) > 0, "PARTITION", leaveOut)
	s := &ast.Insert{MySQL: true, Table: t.target(node.Table).Name, Columns: each(node.Columns, t.columnName)}
	switch {
	case node.Select != nil:
		s.Query = t.query(node.Select)
	case len(node.Lists) > 1 || len(node.Lists[0]) > 0 || len(node.Columns) > 0:
		s.Query = &ast.Query{Pos: t.near, Body: &ast.Values{Pos: t.near, Rows: each(node.Lists, t.exprs)}}
		t.refuseIf(slices.ContainsFunc(node.Lists, func(row []tidb.ExprNode) bool { return len(row) == 0 }), "an empty row", "Write DEFAULT for each column.")
	}
	if node.IsReplace || node.IgnoreErr || len(node.OnDuplicate) > 0 {
		t.refuseIf(node.IgnoreErr && len(node.OnDuplicate) > 0, "IGNORE with ON DUPLICATE KEY UPDATE", "Leave out IGNORE.")
		t.upserting = true
		s.OnConflict = &ast.OnConflict{Pos: t.near, Replace: node.IsReplace, Set: t.assignments(node.OnDuplicate, s.Table.Name)}
	}
	return s
}

func (t *translator) assignments(list []*tidb.Assignment, table string) []ast.Assignment {
	return each(list, func(a *tidb.Assignment) ast.Assignment {
		value := t.expr(a.Expr)
		if qualifier := a.Column.Table.L; qualifier != "" && qualifier != table {
			fail(t.near, sqlerr.UndefinedColumn, "column %s.%s does not exist", qualifier, a.Column.Name.L)
		}
		return ast.Assignment{Columns: []ast.Ident{t.columnName(a.Column)}, Value: value}
	})
}

func (t *translator) update(node *tidb.UpdateStmt) ast.Statement {
	t.refuseIf(node.IgnoreErr, "IGNORE in UPDATE", leaveOut)
	t.refuseIf(node.Limit != nil, "LIMIT in UPDATE", useSubquery)
	t.refuseIf(node.Order != nil, "ORDER BY in UPDATE", leaveOut)
	with, table := t.with(node.With), t.target(node.TableRefs)
	name := table.Name.Name
	if table.Alias.Name.Name != "" {
		name = table.Alias.Name.Name
	}
	return &ast.Update{MySQL: true, With: with, Table: table.Name, Alias: table.Alias.Name, Set: t.assignments(node.List, name), Where: t.condition(node.Where)}
}

func (t *translator) delete(node *tidb.DeleteStmt) ast.Statement {
	t.refuseIf(node.IsMultiTable, "DELETE of several tables", useSubquery)
	t.refuseIf(node.IgnoreErr, "IGNORE in DELETE", leaveOut)
	t.refuseIf(node.Limit != nil, "LIMIT in DELETE", useSubquery)
	t.refuseIf(node.Order != nil, "ORDER BY in DELETE", leaveOut)
	with, table := t.with(node.With), t.target(node.TableRefs)
	return &ast.Delete{With: with, Table: table.Name, Alias: table.Alias.Name, Where: t.condition(node.Where)}
}
