package bind

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// manyRows is the length past which a VALUES list leaves the defaults that are not
// constants to a node above it, which computes them for all rows at once.
const manyRows = 8

// insertValues returns whole rows of the table, for a VALUES list of the given positions.
func (s *scope) insertValues(t *table, positions []int, defaults []*expr.Expr, rows [][]ast.Expr) relation {
	s = s.child()
	s.clause = valuesClause
	var later computer
	var template []*expr.Expr
	values := &logical.Values{Columns: make([]logical.Column, 0, len(defaults)), Rows: make([][]*expr.Expr, len(rows))}
	columns, slots := make([]logical.Column, len(defaults)), make([]int, len(defaults))
	for position, e := range defaults {
		if name := t.relation.Columns[position].Column; e != nil && e.Op != expr.OpConstant && len(rows) > manyRows {
			columns[position] = later.define(s, name, e)
		} else {
			columns[position], slots[position] = s.newColumn(name), len(template)
			values.Columns, template = append(values.Columns, columns[position]), append(template, e)
		}
	}
	width := len(template)
	cells := slices.Repeat(template, len(rows))
	for i := range rows {
		values.Rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	constants := constantPool{exprs: make([]expr.Expr, 0, len(positions)*len(rows))}
	readers := make([]literalReader, len(positions))
	for i, row := range rows {
		for j, source := range row {
			e := readers[j].read(t, positions[j], source, &constants)
			if e == nil {
				e = t.value(s, positions[j], source)
			}
			values.Rows[i][slots[positions[j]]] = e
		}
	}
	return relation{root: later.above(s, s.attach(&logical.Node{Values: values})), columns: columns}
}

// constantPool makes constants without allocating for each.
type constantPool struct {
	exprs        []expr.Expr
	values, text []byte
}

func (p *constantPool) add(v *changelog.Vector) *expr.Expr {
	start := len(p.values)
	p.values = changelog.AppendValue(p.values, v, 0)
	p.exprs = append(p.exprs, expr.Expr{Op: expr.OpConstant, Type: v.Type, Value: slices.Clip(p.values[start:])})
	return &p.exprs[len(p.exprs)-1]
}

// literalReader reads the literals of one column by the input function of its type.
type literalReader struct {
	parse pgtext.ParseFunc
	value changelog.Vector
}

// read returns the constant for a literal. It returns nil for anything that the input
// function refuses, or could read otherwise than the literal's own type and a cast would.
func (r *literalReader) read(t *table, position int, e ast.Expr, pool *constantPool) *expr.Expr {
	c := &t.relation.Columns[position]
	l, ok := e.(*ast.Literal)
	if !ok || !c.Writable() || c.Identity == "ALWAYS" || t.overriding == "user" || !readsAlike(l, c.Type) || t.mysql && l.Kind == ast.String && !c.Type.Kind.IsText() {
		return nil
	}
	if r.parse == nil {
		r.parse, r.value.Type = pgtext.Parser(c.Type, t.Env.Location()), c.Type
	}
	r.value.Reset()
	if pool.text = append(pool.text[:0], l.Value...); r.parse(&r.value, pool.text) != nil {
		return nil
	}
	return pool.add(&r.value)
}

func readsAlike(l *ast.Literal, t changelog.Type) bool {
	if t.Alias != 0 || len(t.Fields) > 0 {
		return false
	}
	switch l.Kind {
	case ast.Boolean:
		return t.Kind == changelog.Bool
	case ast.Integer, ast.Numeric:
		digits := strings.TrimLeft(l.Value, "-0.")
		negativeZero := l.Value[0] == '-' && (digits == "" || digits[0] > '9')
		return t.Kind.IsNumber() && !negativeZero
	case ast.String:
		// A word such as 'now' is not a constant.
		return t.Kind < changelog.Date || t.Kind > changelog.TimestampTZ || l.Value != "" && l.Value[0] >= '0' && l.Value[0] <= '9'
	default:
		return false
	}
}
