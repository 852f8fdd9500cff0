package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// NamedSequence returns the literal by which a call of nextval, currval or setval names its sequence, or nil.
func NamedSequence(c *ast.Call) *ast.Literal {
	if name := c.Name.Name; name != "nextval" && name != "currval" && name != "setval" || !isBuiltin(c.Name) || len(c.Args) == 0 {
		return nil
	}
	arg := c.Args[0]
	if cast, ok := arg.(*ast.Cast); ok && cast.Type.Name == "regclass" {
		arg = cast.Expr
	}
	if literal, ok := arg.(*ast.Literal); ok && literal.Kind == ast.String {
		return literal
	}
	return nil
}

// resolveSequence replaces the name of a call's sequence by its ID, so that a rename does not change its meaning.
func (b *binder) resolveSequence(c *ast.Call, args []*expr.Expr) {
	literal := NamedSequence(c)
	if literal == nil {
		return
	}
	name, err := parser.ParseName(literal.Value)
	if err != nil { // It may be an OID.
		return
	}
	name.Pos = literal.Pos
	r, err := b.Relation(name)
	at(literal).check(err)
	if r.Kind != catalog.SequenceKind {
		nowhere.fail(sqlerr.WrongObjectType, "%q is not a sequence", r.Name)
	}
	b.dependOn(r.ID)
	args[0] = expr.Int(changelog.Int8, int64(r.ID))
}

// sequenceRow reads a sequence as a table of one row.
func (s *scope) sequenceRow(r *catalog.Relation) *item {
	s.dependOn(r.ID)
	state := nowhere.call("pg_get_sequence_data", expr.Int(changelog.Int8, int64(r.ID)))
	var computed computer
	var columns []logical.Column
	for i, e := range []*expr.Expr{expr.Field(state, 0), expr.Int(changelog.Int8, 0), expr.Field(state, 1)} {
		columns = append(columns, computed.define(s, r.Columns[i].Column, e))
	}
	return &item{name: r.Name, node: computed.above(s, logical.Unit()), columns: columnsOf(columns)}
}

func drawsNumber(e *expr.Expr) bool {
	return expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpCall && e.Name == "nextval" })
}
