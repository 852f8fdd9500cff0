package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

// inputIsValid binds pg_input_is_valid(text, type): whether the text can be read as a value of the type.
func (s *scope) inputIsValid(c *ast.Call) *expr.Expr {
	name, ok := c.Args[1].(*ast.Literal)
	if !ok || name.Kind != ast.String {
		at(c.Args[1]).refuse("pg_input_is_valid with a type that is not a literal", "Write the type's name in single quotes.")
	}
	written, err := parser.ParseType(name.Value)
	at(name).check(err)
	to, err := Type(written)
	at(name).check(err)
	p := at(c)
	text := s.cast(p, s.expr(c.Args[0]), changelog.Text.Type(), expr.Implicit)
	context := expr.Explicit
	if to.Kind.IsText() {
		context = expr.Assignment // An explicit cast would cut what is too long.
	}
	s.repeat(text, 1)
	return p.must(expr.Case(expr.IsNotNull(text), expr.Not(failing(s.cast(p, text, to, context)))))
}
