package mysql

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	dialect "github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // The parser needs it for literals.

	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// layout is a table's columns at one place in the log. It is stored.
type layout struct {
	Schema, Name, Charset string
	Columns               []loggedColumn
}

type loggedColumn struct {
	Name, Type string
	Charset    string `json:",omitempty"`
}

func layoutOf(shape *sqldb.Shape) *layout {
	l := &layout{Schema: shape.Schema, Name: shape.Name, Charset: shape.Charset}
	for _, c := range shape.Columns {
		l.Columns = append(l.Columns, loggedColumn{c.Name, c.Native, c.Charset})
	}
	return l
}

func (c loggedColumn) column() sqldb.Column {
	column, _ := columnOf(c.Name, c.Type, c.Charset)
	return column
}

func (l *layout) shape() *sqldb.Shape {
	shape := &sqldb.Shape{Schema: l.Schema, Name: l.Name}
	for _, c := range l.Columns {
		shape.Columns = append(shape.Columns, c.column())
	}
	return shape
}

// mayChange finds the first word of a statement that can change a table, after any comments.
var mayChange = regexp.MustCompile(`(?is)^` + comments +
	`(?:(?:alter|drop|create\s+or\s+replace)\s+(?:online\s+|ignore\s+)*(?:tables?|database|schema)|rename\s+tables?|truncate|insert|replace|update|delete|load|with|set\s+statement)\b`)

var replacesDatabase = regexp.MustCompile(`(?is)^` + comments + `create\s+or\s+replace\s+(?:database|schema)\b`)

// statement follows a statement that was logged as its text.
func (s *stream) statement(database, sql string, strict bool) error {
	lower := strings.ToLower(sql)
	mentions := func(name string) bool {
		return regexp.MustCompile(`(?:^|[^\w$])` + regexp.QuoteMeta(strings.ToLower(name)) + `(?:[^\w$]|$)`).MatchString(strings.NewReplacer("``", "`", `""`, `"`).Replace(lower))
	}
	if !mayChange.MatchString(sql) {
		return nil
	}
	node, err := parse(sql)
	for _, l := range s.layouts {
		if err != nil && (mentions(l.Name) || mentions(l.Schema) && replacesDatabase.MatchString(sql)) {
			return s.lost("a statement that may change table %s cannot be read: %.200v", l.quoted(), err)
		}
		if err != nil {
			continue
		}
		if reason, err := s.follows(l, database, node, strict); err != nil {
			return err
		} else if reason != "" {
			return s.lost("table %s %s", l.quoted(), reason)
		}
	}
	return s.match()
}

func parse(sql string) (ast.StmtNode, error) {
	p := parser.New()
	node, err := p.ParseOneStmt(sql, "", "")
	if err != nil {
		p.SetSQLMode(dialect.ModeANSIQuotes)
		node, err = p.ParseOneStmt(sql, "", "")
	}
	return node, err
}

func (l *layout) quoted() string { return sqldb.Qualified(Dialect{}, l.Schema, l.Name) }

// tableFinder looks for a table among all that a statement names.
type tableFinder struct {
	is    func(*ast.TableName) bool
	found bool
}

func (f *tableFinder) Enter(n ast.Node) (ast.Node, bool) {
	if name, ok := n.(*ast.TableName); ok && f.is(name) {
		f.found = true
	}
	return n, f.found
}

func (f *tableFinder) Leave(n ast.Node) (ast.Node, bool) { return n, true }

// follows applies a statement to one table, or says what it does to the table that cannot be followed.
func (s *stream) follows(l *layout, database string, node ast.StmtNode, strict bool) (reason string, err error) {
	same := func(a, b string) bool { return a == b || s.foldsNames && strings.EqualFold(a, b) }
	is := func(name *ast.TableName) bool {
		return same(cmp.Or(name.Schema.O, database), l.Schema) && same(name.Name.O, l.Name)
	}
	names := func(n ast.Node) bool {
		f := &tableFinder{is: is}
		n.Accept(f)
		return f.found
	}
	targets := slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return t.Schema != l.Schema || t.Name != l.Name })
	const logged = "was changed by a session that logs statements, not rows"
	switch n := node.(type) {
	case *ast.TruncateTableStmt:
		for _, t := range targets {
			if is(n.Table) {
				err = cmp.Or(err, s.to.Clear(t.number))
			}
		}
	case *ast.AlterTableStmt:
		if is(n.Table) {
			for _, t := range targets {
				if action := addedCascade(t.Remote, n); action != "" {
					failure := s.lost("table %s has got a foreign key with %s, whose changes are not in the log", l.quoted(), action)
					return "", sqlerr.From(failure).WithHint("Remove the action there, and run ALTER SOURCE ... RESNAPSHOT. %s", ignoreCascade)
				}
			}
			reason, changed := l.alter(n.Specs, strict, func(name string) bool {
				return slices.ContainsFunc(targets, func(t *target) bool { return slices.Contains(t.Places, place(t.Columns, name)) })
			})
			if reason == "" && (changed || alterIgnore.MatchString(n.Text())) {
				s.forget(l)
			}
			return reason, nil
		}
		if slices.ContainsFunc(n.Specs, func(spec *ast.AlterTableSpec) bool {
			return spec.Tp == ast.AlterTableExchangePartition && is(spec.NewTable)
		}) {
			s.forget(l)
		}
	case *ast.DropDatabaseStmt:
		if same(n.Name.O, l.Schema) {
			reason = "was dropped"
		}
	case *ast.DropTableStmt:
		if n.TemporaryKeyword == ast.TemporaryNone && names(n) {
			reason = "was dropped"
		}
	case *ast.RenameTableStmt:
		// Tools that change a table online fill another, and swap the two in one statement.
		if slices.ContainsFunc(n.TableToTables, func(pair *ast.TableToTable) bool { return is(pair.NewTable) }) {
			s.forget(l)
		} else if names(n) {
			reason = "was renamed"
		}
	case *ast.InsertStmt:
		if names(n.Table) {
			reason = logged
		}
	case ast.DMLNode:
		if names(n) {
			reason = logged
		}
	}
	return reason, err
}

// alter changes the layout as an ALTER TABLE does, or says why that cannot be followed. Used
// reports whether a column is replicated, and changed whether rows may be other than they were.
func (l *layout) alter(specs []*ast.AlterTableSpec, strict bool, used func(name string) bool) (reason string, changed bool) {
	// Whatever their order, the table's options come first, and names mean the columns as they were.
	for _, spec := range specs {
		changed = changed || changesRows(spec, strict)
		for _, o := range spec.Options {
			l.setOption(o)
		}
	}
	type entry struct {
		loggedColumn
		was string
	}
	var columns []entry
	for _, c := range l.Columns {
		columns = append(columns, entry{c, c.Name})
	}
	old := func(name string) int {
		return slices.IndexFunc(columns, func(e entry) bool { return strings.EqualFold(e.was, name) })
	}
	current := func(name string) int {
		return slices.IndexFunc(columns, func(e entry) bool { return strings.EqualFold(e.Name, name) })
	}
	type placing struct {
		loggedColumn
		added    bool
		position *ast.ColumnPosition
	}
	var placings []placing
	for _, spec := range specs {
		switch spec.Tp {
		case ast.AlterTableAddColumns:
			for _, definition := range spec.NewColumns {
				if !spec.IfNotExists || current(definition.Name.Name.O) < 0 {
					placings = append(placings, placing{l.define(definition), true, spec.Position})
				}
			}
		case ast.AlterTableDropColumn:
			if i := old(spec.OldColumnName.Name.O); i >= 0 && used(columns[i].was) {
				return fmt.Sprintf("has lost column %q", columns[i].was), false
			} else if i >= 0 {
				columns = slices.Delete(columns, i, i+1)
			}
		case ast.AlterTableModifyColumn, ast.AlterTableChangeColumn, ast.AlterTableRenameColumn:
			name := spec.OldColumnName
			if name == nil {
				name = spec.NewColumns[0].Name
			}
			i := old(name.Name.O)
			if i < 0 {
				continue
			}
			was, is := columns[i].loggedColumn, columns[i].loggedColumn
			if spec.Tp == ast.AlterTableRenameColumn {
				is.Name = spec.NewColumnName.Name.O
			} else {
				is = l.define(spec.NewColumns[0])
				changed = changed || used(was.Name) && !keepsValues(was, is, spec.NewColumns[0], strict)
			}
			if used(was.Name) && !strings.EqualFold(was.Name, is.Name) {
				return fmt.Sprintf("has had column %q renamed to %q", was.Name, is.Name), false
			}
			columns[i].loggedColumn, placings = is, append(placings, placing{is, false, spec.Position})
		case ast.AlterTableDropPrimaryKey:
			return "has lost its primary key", false
		case ast.AlterTableRenameTable:
			return "was renamed", false
		}
	}
	for _, p := range placings {
		if p.added {
			columns = append(columns, entry{loggedColumn: p.loggedColumn})
		}
		if p.position == nil || p.position.Tp == ast.ColumnPositionNone {
			continue
		}
		from, to := current(p.Name), 0
		moved := columns[from]
		if columns = slices.Delete(columns, from, from+1); p.position.Tp == ast.ColumnPositionAfter {
			to = current(p.position.RelativeColumn.Name.O) + 1
		}
		columns = slices.Insert(columns, to, moved)
	}
	l.Columns = l.Columns[:0]
	for _, e := range columns {
		l.Columns = append(l.Columns, e.loggedColumn)
	}
	return "", changed
}

func (l *layout) setOption(o *ast.TableOption) {
	if o.Tp != ast.TableOptionCharset && o.Tp != ast.TableOptionCollate {
		return
	}
	l.Charset = charsetOf(o.StrValue)
	for i, c := range l.Columns {
		if o.Tp == ast.TableOptionCharset && o.UintValue == ast.TableOptionCharsetWithConvertTo && c.Charset != "" {
			l.Columns[i].Charset = l.Charset
		}
	}
}

// define returns a column as information_schema would describe it.
func (l *layout) define(definition *ast.ColumnDef) loggedColumn {
	t := definition.Tp
	c := loggedColumn{Name: definition.Name.Name.O, Type: t.InfoSchemaStr()}
	name := parseType(c.Type).name
	if name == "enum" || name == "set" {
		labels := slices.Clone(t.GetElems())
		for i, label := range labels {
			labels[i] = sqldb.Literal(Dialect{}, label)
		}
		c.Type = name + "(" + strings.Join(labels, ",") + ")"
	} else if !slices.Contains(texts, name) {
		return c
	}
	c.Charset = cmp.Or(t.GetCharset(), charsetOf(t.GetCollate()))
	for _, o := range definition.Options {
		if o.Tp == ast.ColumnOptionCollate {
			c.Charset = charsetOf(o.StrValue)
		}
	}
	c.Charset = cmp.Or(c.Charset, l.Charset)
	return c
}
