package bind

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// isBuiltin reports whether a name may be that of a built-in function. Those of information_schema begin with _pg_.
func isBuiltin(name ast.Name) bool {
	return name.Schema == "" || name.Schema == builtinSchema || name.Schema == standardSchema && strings.HasPrefix(name.Name, "_pg_")
}

func (s *scope) call(c *ast.Call) *expr.Expr {
	name, p := c.Name.Name, at(c)
	if s.pattern != nil {
		if e := s.patternCall(c); e != nil {
			return e
		}
	}
	if c.Final {
		p.fail(sqlerr.SyntaxError, "FINAL is only allowed in the MEASURES of MATCH_RECOGNIZE")
	}
	if isBuiltin(c.Name) {
		switch {
		case c.Over != nil:
			return s.windowCall(c)
		case isWindowFunction(name) && !c.WithinGroup && name != "first_value" && name != "last_value":
			p.fail(sqlerr.WrongObjectType, "window function %s requires an OVER clause", name)
		case aggregate.Exists(name):
			return s.aggregateCall(c)
		case name == "percentile" && len(c.Args) == 2 && c.OrderBy == nil:
			return s.aggregateCall(orderedPercentile(*c))
		case name == "pg_input_is_valid" && len(c.Args) == 2:
			return s.inputIsValid(c)
		case name == "merge_action" && len(c.Args) == 0:
			return s.mergeActionCall(p)
		case name == "source_watermark":
			p.refuse("SOURCE_WATERMARK", "Write the watermark as the time column less an interval.")
		case name == "grouping" || name == "grouping_id":
			return s.groupingCall(c)
		}
		if e := s.windowBound(c); e != nil {
			return e
		}
	}
	mark := len(s.uses)
	e := s.plainCall(c)
	if name == "coalesce" {
		s.forbidSets("COALESCE", mark)
	}
	if isSet(e) {
		return s.setCall(e, mark, p)
	}
	return e
}

// orderedPercentile returns the call that Flink's PERCENTILE(value, fraction) stands for.
func orderedPercentile(c ast.Call) *ast.Call {
	c.Name.Name, c.WithinGroup = "percentile_cont", true
	c.OrderBy, c.Args = []ast.OrderItem{{Expr: c.Args[0]}}, c.Args[1:]
	return &c
}

func isSet(e *expr.Expr) bool { return e.Op == expr.OpCall && expr.IsSet(e.Name) }

// plainCall binds a call of a scalar or set-returning function.
func (s *scope) plainCall(c *ast.Call) *expr.Expr {
	args := s.exprs(c.Args)
	s.resolveSequence(c, args)
	e := s.resolveCall(c, args)
	const notAggregate = "%s specified, but %s is not an aggregate function"
	switch name, p := c.Name.Name, at(c); {
	case c.Star:
		p.fail(sqlerr.WrongObjectType, notAggregate, name+"(*)", name)
	case c.Distinct:
		p.fail(sqlerr.WrongObjectType, notAggregate, "DISTINCT", name)
	case c.WithinGroup:
		p.fail(sqlerr.WrongObjectType, notAggregate, "WITHIN GROUP", name)
	case len(c.OrderBy) > 0:
		p.fail(sqlerr.WrongObjectType, notAggregate, "ORDER BY", name)
	case c.Filter != nil:
		p.fail(sqlerr.WrongObjectType, notAggregate, "FILTER", name)
	case c.Over != nil:
		p.fail(sqlerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name)
	case c.IgnoreNulls:
		p.fail(sqlerr.WrongObjectType, "IGNORE NULLS specified, but %s is not a window function", name)
	}
	return s.infer(e)
}

func (s *scope) resolveCall(c *ast.Call, args []*expr.Expr) *expr.Expr {
	name, p := c.Name.Name, at(c)
	if c.Variadic {
		name, args = spread(name, args, p)
	}
	f, placed, exact := s.findFunction(c, args)
	if f != nil && (exact || !isBuiltin(c.Name)) {
		return s.inline(f, placed, p)
	}
	if !isBuiltin(c.Name) {
		if _, ok := s.Catalog.Schemas[c.Name.Schema]; !ok && c.Name.Schema != temporarySchema {
			p.fail(sqlerr.InvalidSchemaName, "schema %q does not exist", c.Name.Schema)
		}
		name = c.Name.String()
	}
	if name == "unnest" && len(args) == 1 && args[0].Type.IsMultiset() {
		name = "unnest_multiset"
	}
	e, err := expr.CallNamed(name, args, c.ArgNames)
	if sqlerr.Is(err, sqlerr.UndefinedFunction) {
		if f != nil {
			return s.inline(f, placed, p)
		}
		if t, ok := typeNamed(name); ok && len(args) == 1 && expr.CanCast(args[0].Type, t, expr.Explicit) {
			return s.cast(p, args[0], t, expr.Explicit) // such as date(ts)
		}
		p.refuseAbsent(absentFunctions, "the function", name)
	}
	if err != nil {
		blame(err, p, c.Args...).check(err)
	}
	if name == "nullif" {
		return likeFirstOperand(e, args[0].Type, p)
	}
	if name == "overlaps" { // What stands for it repeats the arguments.
		s.repeat(e, 1)
	}
	return e
}

// likeFirstOperand gives NULLIF the type that its first argument has as an operand of "=".
func likeFirstOperand(nullif *expr.Expr, first changelog.Type, p place) *expr.Expr {
	switch kind := nullif.Type.Kind; {
	case kind == changelog.Varchar:
		first = changelog.Text.Type()
	case kind.IsInteger() && first.Kind.IsInteger(), first.Kind == changelog.Date:
	default:
		return nullif
	}
	return p.must(expr.Cast(nullif, first, expr.Explicit))
}

// spread returns the call that f(…, VARIADIC array) stands for.
func spread(name string, args []*expr.Expr, p place) (string, []*expr.Expr) {
	last := len(args) - 1
	array := args[last]
	if array.Type.Kind == changelog.Unknown {
		array = p.must(expr.Cast(array, changelog.ArrayOf(changelog.Text.Type()), expr.Implicit))
	}
	switch family, form, extracts := strings.Cut(name, "_extract_path"); {
	case array.Type.Kind != changelog.Array:
		p.fail(sqlerr.DatatypeMismatch, "VARIADIC argument must be an array")
	case array.Op == expr.OpArray:
		return name, slices.Concat(args[:last], array.Args)
	case name == "concat" && last == 0:
		return "array_to_string", []*expr.Expr{array, expr.Text("")}
	case name == "concat_ws" && last == 1:
		return "array_to_string", []*expr.Expr{array, args[0]}
	case extracts && last == 1 && (form == "" || form == "_text"):
		document, _ := typeNamed(family)
		return map[string]string{"": "#>", "_text": "#>>"}[form], []*expr.Expr{p.must(expr.Cast(args[0], document, expr.Implicit)), array}
	}
	p.refuse("VARIADIC with an array that is not written as ARRAY[…]", "List the arguments.")
	return "", nil
}
