package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/connectors/sqldb"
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

func (l *layout) quoted() string { return sqldb.Qualified(Dialect{}, l.Schema, l.Name) }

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
		case ast.AlterTableDropPrimaryKey, ast.AlterTableDropIndex:
			if spec.Tp == ast.AlterTableDropPrimaryKey || strings.EqualFold(spec.Name, "PRIMARY") {
				return lostKey, false
			}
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
