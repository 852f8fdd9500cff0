package bind

import (
	"reflect"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var filterClause = clause{"FILTER", subqueries}

// aggregation is a call of an aggregate whose arguments are still expressions.
type aggregation struct {
	source       *ast.Call
	args, direct []*expr.Expr
	// order has the expression for each of source.OrderBy.
	order  []*expr.Expr
	filter *expr.Expr
	result changelog.Type
}

// aggregation binds the parts of a call, and resolves the function.
func (s *scope) aggregation(c *ast.Call) *aggregation {
	name, p := c.Name.Name, at(c)
	if c.Distinct && len(c.OrderBy) > 0 && s.selection != nil {
		s.mergeEqualSubqueries()
	}
	a := &aggregation{source: c, args: s.exprs(c.Args), filter: s.condition(filterClause, c.Filter)}
	for _, entry := range c.OrderBy {
		a.order = append(a.order, s.expr(entry.Expr))
		needOperator("ordering", a.order[len(a.order)-1].Type, at(entry.Expr))
	}
	switch orderedSet := aggregate.IsOrderedSet(name); {
	case c.ArgNames != nil || c.Variadic:
		p.fail(sqlerr.FeatureNotSupported, "aggregates cannot use named or VARIADIC arguments")
	case orderedSet && !c.WithinGroup:
		p.fail(sqlerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name)
	case orderedSet:
		a.args, a.direct = a.order, a.args
	case c.WithinGroup && name != "listagg":
		p.fail(sqlerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	case name == "count" && len(a.args) == 0 && !c.Star:
		p.fail(sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	case name == "count" && len(a.args) > 1 && c.Distinct: // Flink counts the rows in which none is NULL.
		row := settled(expr.Row(a.args...))
		s.repeat(row, 1)
		a.args, a.filter = []*expr.Expr{row}, expr.And(a.filter, expr.IsNotNull(row))
	case c.IgnoreNulls && name == "array_agg" && len(a.args) == 1:
		a.filter = expr.And(a.filter, expr.IsNotNull(settled(a.args[0])))
	case c.IgnoreNulls && name != "first_value" && name != "last_value":
		p.fail(sqlerr.WrongObjectType, "IGNORE NULLS is not allowed for %s", name)
	}
	for i, e := range a.order {
		if c.Distinct && !slices.ContainsFunc(a.args, func(arg *expr.Expr) bool { return expr.Equal(arg, e) }) {
			start(c.OrderBy[i].Expr).fail(sqlerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
	}
	signature, err := aggregate.Resolve(name, expr.TypesOf(a.args), expr.TypesOf(a.direct))
	p.check(err)
	for i, arg := range a.args {
		if c.Distinct {
			needOperator("equality", arg.Type, p)
		}
		a.args[i] = s.pass(p, arg, expr.Settled(signature.Args[i]), expr.Implicit)
		for j, e := range a.order {
			if expr.Equal(e, arg) {
				a.order[j] = a.args[i]
			}
		}
	}
	for i, arg := range a.direct {
		if a.direct[i] = s.pass(p, arg, signature.Direct[i], expr.Implicit); len(expr.Columns(arg)) > 0 && !a.varyingFraction() {
			at(c.Args[i]).refuse("a direct argument of "+name+" that is not a constant", "Write the value into the statement, or pass it as a parameter.")
		}
	}
	if a.filter != nil {
		a.filter = s.repeatable(a.filter, p)
		s.repeat(a.filter, len(a.args)+len(a.order))
	}
	if a.result = expr.Settled(signature.Result); name == "array_agg" {
		a.result = s.collected(a.result.Elem())
	}
	return a
}

// pass casts an argument, unless only a length or precision differs.
func (b *binder) pass(p place, arg *expr.Expr, to changelog.Type, context expr.CastContext) *expr.Expr {
	if arg.Type.Kind == to.Kind && len(to.Fields) == 0 {
		return arg
	}
	return b.cast(p, arg, to, context)
}

// call returns the call over the columns that column gives for its expressions.
func (a *aggregation) call(column func(*expr.Expr) logical.ID) aggregate.Call {
	call := aggregate.Call{Name: a.source.Name.Name, Direct: a.direct, Distinct: a.source.Distinct, Type: a.result}
	guarded := func(e *expr.Expr) logical.ID {
		if a.filter != nil && expr.CanFail(e) { // It must not fail for a row that FILTER leaves out.
			e = nowhere.must(expr.Case(a.filter, e, expr.Null(e.Type)))
		}
		return column(e)
	}
	for _, arg := range a.args {
		call.Args = append(call.Args, guarded(arg))
	}
	for i, e := range a.order {
		var id logical.ID
		if arg := slices.Index(a.args, e); arg >= 0 {
			id = call.Args[arg]
		} else {
			id = guarded(e)
		}
		call.OrderBy = append(call.OrderBy, sortKey(id, a.source.OrderBy[i]))
	}
	if a.filter != nil {
		call.Filter = new(column(a.filter))
	}
	return call
}

// aggregateCall returns the column that stands for an aggregate.
func (s *scope) aggregateCall(c *ast.Call) *expr.Expr {
	mark := len(s.uses)
	a := s.aggregation(c)
	owner := s.owner("aggregate functions", mark, at(c))
	if p, found := owner.firstUse(s.uses[mark:], aggregates); found {
		p.fail(sqlerr.GroupingError, "aggregate function calls cannot be nested")
	}
	if p, found := s.firstUse(s.uses[mark:], windowFunctions); found {
		p.fail(sqlerr.GroupingError, "aggregate function calls cannot contain window function calls")
	}
	if p, found := s.firstUse(s.uses[mark:], setFunctions); found {
		p.fail(sqlerr.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls")
	}
	if a.varyingFraction() {
		percentile := s.collectValues(a)
		return percentile(s.addCall(owner, a))
	}
	return s.addCall(owner, a)
}

// addCall gives an aggregate to the level that it belongs to, and returns the column that stands for it.
func (s *scope) addCall(owner *scope, a *aggregation) *expr.Expr {
	call := a.call(func(e *expr.Expr) logical.ID { return owner.inputs.column(owner, e) })
	i := slices.IndexFunc(owner.calls, func(known logical.AggregateCall) bool {
		return slices.Equal(known.Call.Args, call.Args) && reflect.DeepEqual(known.Call, call)
	})
	if i < 0 {
		i, owner.calls = len(owner.calls), append(owner.calls, logical.AggregateCall{Column: s.ids.Column(call.Name, call.Type), Call: call})
	}
	checkOperands(len(owner.calls))
	return s.lift(owner, owner.calls[i].Column, at(a.source))
}

// owner returns the level that an aggregate belongs to: the innermost whose columns were used since mark.
func (s *scope) owner(what string, mark int, p place) *scope {
	owner := s
	for level := s; level != nil; level = level.parent {
		if slices.ContainsFunc(s.uses[mark:], func(u use) bool { return u.scope == level }) {
			owner = level
			break
		}
	}
	if owner.clause.allows&aggregates == 0 {
		p.fail(sqlerr.GroupingError, "%s are not allowed in %s", what, owner.clause.name)
	}
	return owner
}

// lift returns the expression for a column that owner's Aggregate defines.
func (s *scope) lift(owner *scope, c logical.Column, p place) *expr.Expr {
	if s != owner {
		s.lifted.Add(c.ID)
	}
	return owner.standIn(aggregates, c, p)
}

// groupingCall returns the column that stands for GROUPING(…).
func (s *scope) groupingCall(c *ast.Call) *expr.Expr {
	const maxArgs = 31
	if len(c.Args) == 0 || len(c.Args) > maxArgs {
		at(c).fail("54023", "GROUPING must have from 1 to %d arguments", maxArgs)
	}
	mark := len(s.uses)
	args := s.exprs(c.Args)
	owner := s.owner("grouping operations", mark, at(c))
	i := slices.IndexFunc(owner.groupings, func(known groupingCall) bool { return slices.EqualFunc(known.args, args, expr.Equal) })
	if i < 0 {
		i, owner.groupings = len(owner.groupings), append(owner.groupings, groupingCall{s.ids.Column("grouping", changelog.Int4.Type()), c, args})
	}
	return s.lift(owner, owner.groupings[i].column, at(c))
}
