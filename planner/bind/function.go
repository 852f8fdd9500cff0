package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// Function binds the body of f, whose Parameters, Returns and Strict are set, and fills in its Body and DependsOn.
func (c *Context) Function(f *catalog.Function, body ast.SourceExpr) error {
	_, err := guard.Attempt(func() *catalog.Function {
		b := &binder{Context: c, params: changelog.TypesOf(f.Parameters), function: f}
		s := b.scope()
		e := s.in(clause{"function bodies", subqueries}, body.Expr)
		if !expr.CanCast(e.Type, f.Returns, expr.Assignment) {
			nowhere.check(sqlerr.New(sqlerr.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", f.Returns.Base()).
				WithDetail("Actual return type is %s.", e.Type.Base()))
		}
		// The stored form computes the result over the one row of no columns, and reads the arguments as parameters.
		var result computer
		result.define(s, changelog.Column{Name: f.Name}, b.cast(nowhere, e, f.Returns, expr.Assignment))
		f.Body, f.DependsOn = store(body.Text, result.above(s, logical.Unit())), b.summary().DependsOn
		return f
	})
	return err
}

// findFunction returns the SQL function, if any, that fits a call best, with the
// arguments in the order of its parameters, and whether they need no cast.
func (s *scope) findFunction(c *ast.Call, args []*expr.Expr) (best *catalog.Function, placed []*expr.Expr, exact bool) {
	functions, err := s.Functions(c.Name)
	at(c).check(err)
	highest, tied := -1, false
	for _, f := range functions {
		ordered := placeArguments(f, args, c.ArgNames)
		switch score := fit(f, ordered); {
		case score > highest:
			best, placed, highest, tied = f, ordered, score, false
		case score == highest && best != nil && f.Schema == best.Schema:
			tied = true
		}
	}
	if tied {
		at(c).check(sqlerr.New(sqlerr.AmbiguousFunction, "function %s is not unique", c.Name).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts."))
	}
	return best, placed, highest == len(args)*exactFit && !expr.Exists(c.Name.Name)
}

// placeArguments orders arguments as f's parameters are, leaving nil where the names do not fit.
func placeArguments(f *catalog.Function, args []*expr.Expr, names []string) []*expr.Expr {
	placed := make([]*expr.Expr, len(args))
	for i, arg := range args {
		if names != nil && names[i] != "" {
			i = columnNamed(f.Parameters, names[i])
		}
		if i >= 0 && i < len(placed) {
			placed[i] = arg
		}
	}
	return placed
}

// exactFit is the score of an argument that has its parameter's type. It outweighs any number of preferred types.
const exactFit = maxTargets

// fit scores how well arguments fit f, or returns -1 if they do not.
func fit(f *catalog.Function, args []*expr.Expr) (score int) {
	if len(args) != len(f.Parameters) || slices.Contains(args, nil) {
		return -1
	}
	for i, arg := range args {
		switch to := f.Parameters[i].Type; {
		case !expr.CanCast(arg.Type, to, expr.Implicit):
			return -1
		case arg.Type.Kind == to.Kind:
			score += exactFit
		case to.Kind == changelog.Text:
			score += 2
		case to.Kind == changelog.Float8 || to.Kind == changelog.TimestampTZ:
			score++
		}
	}
	return score
}

// inline returns the body of a SQL function, for the given arguments.
func (s *scope) inline(f *catalog.Function, args []*expr.Expr, p place) *expr.Expr {
	s.permit(f.ID, catalog.MayExecute)
	s.dependOn(f.ID)
	missing := make([]*expr.Expr, len(args))
	for i, arg := range args {
		args[i] = s.repeatable(s.cast(p, arg, f.Parameters[i].Type, expr.Implicit), p)
		missing[i] = expr.IsNull(args[i])
	}
	body, _ := load[logical.Node](&f.Body).Copy(&s.ids)
	if len(body.Subqueries) > 0 {
		if s.clause.allows&subqueries == 0 {
			p.fail(sqlerr.FeatureNotSupported, "cannot use function %s, which has a subquery, in %s", f.Name, s.clause.name)
		}
		s.passesSubqueries = s.passesSubqueries || slices.ContainsFunc(args, s.holdsSubquery)
		s.readsViews = true
		s.grow(body)
	}
	// Each inlining has volatile calls of its own.
	numbers := map[int]int{}
	substitute := func(e **expr.Expr) {
		*e = expr.Rewrite(*e, func(e *expr.Expr) *expr.Expr {
			switch {
			case e.Op == expr.OpParam:
				return args[e.Index]
			case e.Op != expr.OpCall:
				return e
			case e.Index != 0 && numbers[e.Index] == 0:
				numbers[e.Index] = s.callNumber(p)
			}
			return numbered(e, numbers[e.Index])
		})
		s.repeat(*e, 1)
	}
	body.Walk(func(n *logical.Node) {
		n.Visit(logical.Visitor{Expr: substitute})
		for i := 0; n.Aggregate != nil && i < len(n.Aggregate.Calls); i++ {
			call := n.Aggregate.Calls[i].Call
			for j := range call.Direct {
				if substitute(&call.Direct[j]); len(expr.Columns(call.Direct[j])) > 0 {
					p.refuse("a direct argument of "+call.Name+" that is not a constant", "Pass a constant to the function.")
				}
			}
		}
	})
	for _, bound := range body.Subqueries {
		s.keep(bound)
	}
	result := body.Compute.Bindings[0].Expr
	if !f.Strict || len(args) == 0 {
		return result
	}
	anyMissing := expr.Or(missing...)
	s.repeat(anyMissing, 1)
	return p.must(expr.Case(anyMissing, expr.Null(result.Type), result))
}
