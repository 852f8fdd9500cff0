package mysql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	dialect "github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // The parser needs it for literals.
)

// beginsWith matches the statements that begin with some words. Before them, and for each space in their pattern,
// it takes any space and comments, and the marks around a comment whose text is run.
func beginsWith(words string) *regexp.Regexp {
	const gap = `(?:\s|/\*(?:[^*]|\*+[^*/])*\*+/|/\*M?!\d*|\*/|(?:--|#)[^\n]*\n)*`
	return regexp.MustCompile(`(?is)^` + gap + `(?:` + strings.ReplaceAll(words, " ", gap) + `)\b`)
}

var (
	mayChange = beginsWith(`(?:alter|drop|create or replace) (?:online |ignore )*(?:tables?|database|schema)|drop index (?:if exists )?\Wprimary|` +
		`rename tables?|truncate|insert|replace|update|delete|load|with|set statement`)
	replacesDatabase = beginsWith(`create or replace (?:database|schema)`)
)

// mentions reports whether a name is among the words of a statement.
func mentions(sql, name string) bool {
	unquoted := strings.NewReplacer("``", "`", `""`, `"`).Replace(sql)
	return regexp.MustCompile(`(?i)(?:^|[^\w$])` + regexp.QuoteMeta(name) + `(?:[^\w$]|$)`).MatchString(unquoted)
}

const lostKey = "has lost its primary key"

// statement follows a statement that was logged as its text.
func (s *stream) statement(database, sql string, strict bool) error {
	if !mayChange.MatchString(sql) {
		return nil
	}
	node, err := parse(sql)
	for _, l := range s.layouts {
		if err != nil && (mentions(sql, l.Name) || mentions(sql, l.Schema) && replacesDatabase.MatchString(sql)) {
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
					return "", failure.WithHint("Remove the action there, and run ALTER SOURCE ... RESNAPSHOT. %s", ignoreCascade)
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
	case *ast.DropIndexStmt:
		if is(n.Table) && strings.EqualFold(n.IndexName, "PRIMARY") {
			reason = lostKey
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
