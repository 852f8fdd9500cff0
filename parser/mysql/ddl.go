package mysql

import (
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"

	"streamsql/internal/keyword"
	"streamsql/parser"
	"streamsql/parser/ast"
)

func restored(node interface {
	Restore(*format.RestoreCtx) error
}) string {
	const flags = format.DefaultRestoreFlags | format.RestoreStringEscapeBackslash | format.RestoreStringWithoutCharset | format.RestoreSpacesAroundBinaryOperation
	var text strings.Builder
	check(node.Restore(format.NewRestoreCtx(flags, &text)))
	return text.String()
}

// sourceExpr returns an expression of a table. TiDB does not say where one ends, so its text is printed from the tree.
func (t *translator) sourceExpr(node tidb.ExprNode) *ast.SourceExpr {
	near := t.near
	defer func() { t.near = near }()
	return &ast.SourceExpr{Expr: t.expr(node), Text: restored(node), MySQL: true}
}

func (t *translator) sourceQuery(node tidb.Node) ast.SourceQuery {
	return ast.SourceQuery{Query: t.query(node), Text: strings.TrimSpace(node.OriginalText()), MySQL: true}
}

func (t *translator) createView(node *tidb.CreateViewStmt) ast.Statement {
	t.refuseIf(node.Definer != nil && !node.Definer.CurrentUser, "DEFINER", leaveOut)
	s := &ast.CreateView{OrReplace: node.OrReplace, Name: t.tableName(node.ViewName), Columns: each(node.Cols, t.ident), As: t.sourceQuery(node.Select)}
	t.refuseIf(!strings.HasSuffix(t.text, s.As.Text), "WITH CHECK OPTION", "Views cannot be written. Put a CHECK constraint on the table.")
	return s
}

func (t *translator) createIndex(node *tidb.CreateIndexStmt) ast.Statement {
	t.refuseIf(node.KeyType != tidb.IndexKeyTypeNone && node.KeyType != tidb.IndexKeyTypeUnique, t.words[1]+" INDEX", "Make a plain index.")
	t.checkIndexOption(node.IndexOption)
	return &ast.CreateIndex{
		Name: t.ident(tidb.NewCIStr(node.IndexName)), Table: t.tableName(node.Table),
		Unique: node.KeyType == tidb.IndexKeyTypeUnique, IfNotExists: node.IfNotExists,
		Keys: each(t.keyColumns(node.IndexPartSpecifications), indexKey),
	}
}

func indexKey(name ast.Ident) ast.IndexKey {
	return ast.IndexKey{OrderItem: ast.OrderItem{Expr: &ast.ColumnRef{Pos: name.Pos, Parts: []ast.Ident{name}}}, Text: keyword.QuoteIdent(name.Name)}
}

// keyName returns the name of a key, if it has one. MySQL's belong to the table, and ours to the schema.
func (t *translator) keyName(s *ast.CreateTable, node *tidb.Constraint) ast.Ident {
	if node.Name == "" {
		return ast.Ident{}
	}
	return t.ident(tidb.NewCIStr(s.Name.Name + "_" + node.Name))
}

func (t *translator) checkIndexOption(option *tidb.IndexOption) {
	t.refuseIf(option != nil && option.Condition != nil, "WHERE in an index", leaveOut)
}

func (t *translator) keyColumns(parts []*tidb.IndexPartSpecification) []ast.Ident {
	return each(parts, func(part *tidb.IndexPartSpecification) ast.Ident {
		t.refuseIf(part.Column == nil || part.Length > 0, "a key on an expression or a prefix", "Name whole columns.")
		return t.columnName(part.Column)
	})
}

func (t *translator) createTable(node *tidb.CreateTableStmt) ast.Statement {
	t.refuseIf(node.TemporaryKeyword == tidb.TemporaryGlobal, "GLOBAL TEMPORARY", "Leave out GLOBAL.")
	t.refuseIf(node.Partition != nil || len(node.SplitIndex) > 0, "PARTITION BY", leaveOut)
	s := &ast.CreateTable{Kind: ast.ObjectTable, Name: t.tableName(node.Table), IfNotExists: node.IfNotExists, Temporary: node.TemporaryKeyword == tidb.TemporaryLocal}
	if node.ReferTable != nil {
		s.Like = []ast.Like{{Table: t.tableName(node.ReferTable), Pos: t.near, Options: []ast.LikeOption{{Action: "including", What: "all"}}}}
	}
	for _, c := range node.Cols {
		t.addColumn(s, c)
	}
	for _, c := range node.Constraints {
		t.addConstraint(s, c)
	}
	for _, option := range node.Options {
		t.applyOption(s, option)
	}
	if node.Select != nil {
		t.refuseIf(len(node.Cols)+len(node.Constraints) > 0 || node.OnDuplicate != tidb.OnDuplicateKeyHandlingError,
			"SELECT in CREATE TABLE with columns, keys, IGNORE or REPLACE", "Create the table, and then fill it with INSERT … SELECT.")
		s.As = &ast.SourceQuery{Query: t.query(node.Select), Text: restored(node.Select), MySQL: true}
	}
	return s
}

func (t *translator) applyOption(s *ast.CreateTable, option *tidb.TableOption) {
	switch option.Tp {
	case tidb.TableOptionEngine:
		t.refuseIf(!strings.EqualFold(option.StrValue, "InnoDB"), "ENGINE = "+option.StrValue, leaveOut)
	case tidb.TableOptionCharset:
		t.checkCharset(option.StrValue)
	case tidb.TableOptionCollate:
		t.checkCollation(option.StrValue)
	case tidb.TableOptionComment:
		s.Comment = t.storable(option.StrValue)
	default:
		t.refuseOption(restored(option), leaveOut)
	}
}

func (t *translator) refuseOption(text, hint string) {
	name, _, _ := strings.Cut(text, " =")
	t.refuseIf(true, name, hint)
}

func (t *translator) addColumn(s *ast.CreateTable, node *tidb.ColumnDef) {
	t.near = t.find(node.Name.Name.O)
	c := ast.ColumnDef{Name: t.columnName(node.Name)}
	t.refuseIf(c.Name.Name == "" || node.Tp == nil, "a column without a name or type", "Give it both.")
	constrain := func(kind ast.ConstraintKind, name string, check *ast.SourceExpr) {
		s.Constraints = append(s.Constraints, ast.Constraint{Pos: c.Name.Pos, Kind: kind, Name: t.ident(tidb.NewCIStr(name)), Columns: []ast.Ident{c.Name}, Check: check})
	}
	var limits string
	if c.Type, limits = t.columnType(node.Tp); limits != "" {
		text := keyword.QuoteIdent(c.Name.Name) + " " + limits
		within, err := parser.ParseExpr(text)
		check(err)
		constrain(ast.Check, "", &ast.SourceExpr{Expr: within, Text: text})
	}
	for _, option := range node.Options {
		switch option.Tp {
		case tidb.ColumnOptionNotNull, tidb.ColumnOptionNull:
			c.NotNull = option.Tp == tidb.ColumnOptionNotNull
		case tidb.ColumnOptionDefaultValue:
			c.Default = t.sourceExpr(option.Expr)
		case tidb.ColumnOptionGenerated:
			c.Computed, c.Stored = t.sourceExpr(option.Expr), option.Stored
		case tidb.ColumnOptionPrimaryKey:
			constrain(ast.PrimaryKey, "", nil)
		case tidb.ColumnOptionUniqKey:
			constrain(ast.Unique, "", nil)
		case tidb.ColumnOptionCheck:
			t.refuseIf(!option.Enforced, "NOT ENFORCED", leaveOut)
			constrain(ast.Check, option.ConstraintName, t.sourceExpr(option.Expr))
		case tidb.ColumnOptionComment:
			c.Comment = t.storable(option.Expr.(tidb.ValueExpr).GetString())
		case tidb.ColumnOptionCollate:
			t.checkCollation(option.StrValue)
		case tidb.ColumnOptionAutoIncrement:
			t.refuseOption("AUTO_INCREMENT", "Give the key's values, or use a VARCHAR with DEFAULT (UUID()).")
		default:
			t.refuseOption(restored(option), leaveOut)
		}
	}
	s.Columns = append(s.Columns, c)
}

func (t *translator) addConstraint(s *ast.CreateTable, node *tidb.Constraint) {
	c := ast.Constraint{Pos: t.near}
	t.checkIndexOption(node.Option)
	switch node.Tp {
	case tidb.ConstraintPrimaryKey:
		c.Kind, c.Columns = ast.PrimaryKey, t.keyColumns(node.Keys)
	case tidb.ConstraintUniq, tidb.ConstraintUniqKey, tidb.ConstraintUniqIndex:
		c.Kind, c.Name, c.Columns = ast.Unique, t.keyName(s, node), t.keyColumns(node.Keys)
	case tidb.ConstraintCheck:
		t.refuseIf(!node.Enforced, "NOT ENFORCED", leaveOut)
		c.Kind, c.Name, c.Check = ast.Check, t.ident(tidb.NewCIStr(node.Name)), t.sourceExpr(node.Expr)
	case tidb.ConstraintKey, tidb.ConstraintIndex:
		// It changes no result, so a key on a prefix can be one on the whole column.
		for _, part := range node.Keys {
			part.Length = 0
		}
		s.Indexes = append(s.Indexes, &ast.CreateIndex{Name: t.keyName(s, node), Keys: each(t.keyColumns(node.Keys), indexKey)})
		return
	case tidb.ConstraintForeignKey:
		t.refuseOption("FOREIGN KEY", leaveOut)
	default:
		t.refuseOption(restored(node), leaveOut)
	}
	s.Constraints = append(s.Constraints, c)
}
