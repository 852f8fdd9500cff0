package bind

import (
	"reflect"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var windowClause = clause{"window definitions", aggregates | subqueries}

// windowing is a SELECT's Over nodes in the making.
type windowing struct {
	// named are the entries of WINDOW, with what they inherit filled in.
	named []ast.NamedWindow
	// overInputs has a column for everything that the Over nodes read.
	overInputs computer
	overs      []*logical.Over
}

// windowResults has the result of each window function that is not an aggregate, or Unknown for its argument's type.
var windowResults = map[string]changelog.Kind{
	"row_number": changelog.Int8, "rank": changelog.Int8, "dense_rank": changelog.Int8,
	"percent_rank": changelog.Float8, "cume_dist": changelog.Float8, "ntile": changelog.Int4,
	"lag": changelog.Unknown, "lead": changelog.Unknown, "nth_value": changelog.Unknown,
	"first_value": changelog.Unknown, "last_value": changelog.Unknown,
}

func isWindowFunction(name string) bool {
	_, ok := windowResults[name]
	return ok
}

func (s *scope) declareWindows(list []ast.NamedWindow) {
	for _, w := range list {
		if s.namedWindow(w.Name.Name) != nil {
			at(w.Window).fail(sqlerr.WindowingError, "window %q is already defined", w.Name.Name)
		}
		s.named = append(s.named, ast.NamedWindow{Name: w.Name, Window: s.inherited(w.Window)})
	}
}

// checkUnusedWindows finds the mistakes in entries of WINDOW that no call names.
func (s *scope) checkUnusedWindows() {
	for _, w := range s.named {
		s.partitioning(w.Window, &computer{})
	}
}

func (s *scope) namedWindow(name string) *ast.Window {
	if i := slices.IndexFunc(s.named, func(w ast.NamedWindow) bool { return w.Name.Name == name }); i >= 0 {
		return s.named[i].Window
	}
	return nil
}

// inherited returns w with the clauses of the window that it names.
func (s *scope) inherited(w *ast.Window) *ast.Window {
	name := w.Base.Name
	if name == "" {
		return w
	}
	base := s.namedWindow(name)
	switch {
	case base == nil:
		at(w).fail(sqlerr.UndefinedObject, "window %q does not exist", name)
	case w.Reference:
		return base
	case len(w.PartitionBy) > 0:
		at(w).fail(sqlerr.WindowingError, "cannot override PARTITION BY clause of window %q", name)
	case len(w.OrderBy) > 0 && len(base.OrderBy) > 0:
		at(w).fail(sqlerr.WindowingError, "cannot override ORDER BY clause of window %q", name)
	case base.Frame != nil:
		at(w).fail(sqlerr.WindowingError, "cannot copy window %q because it has a frame clause", name)
	}
	return &ast.Window{Pos: w.Pos, PartitionBy: base.PartitionBy, OrderBy: slices.Concat(base.OrderBy, w.OrderBy), Frame: w.Frame}
}

// partitioning returns an Over without calls, and the expressions that it is ordered by.
func (s *scope) partitioning(w *ast.Window, inputs *computer) (over *logical.Over, order []*expr.Expr) {
	over = &logical.Over{}
	for _, e := range w.PartitionBy {
		bound := s.in(windowClause, e)
		needOperator("equality", bound.Type, at(e))
		if id := inputs.binding(s, bound); !slices.Contains(over.PartitionBy, id) {
			over.PartitionBy = append(over.PartitionBy, id)
		}
	}
	for _, entry := range w.OrderBy {
		bound := settled(s.in(windowClause, entry.Expr))
		needOperator("ordering", bound.Type, at(entry.Expr))
		order, over.OrderBy = append(order, bound), append(over.OrderBy, sortKey(inputs.binding(s, bound), entry))
	}
	return over, order
}

// windowCall returns the column that stands for a call with OVER.
func (s *scope) windowCall(c *ast.Call) *expr.Expr {
	name, p, mark := c.Name.Name, at(c), len(s.uses)
	if s.clause.allows&windowFunctions == 0 {
		p.check(notAllowed(windowFunctions, s.clause))
	}
	var a *aggregation
	switch {
	case c.WithinGroup && aggregate.IsOrderedSet(name):
		p.fail(sqlerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", name)
	case isWindowFunction(name):
		a = s.windowFunction(c)
	case aggregate.Exists(name):
		a = s.aggregation(c)
	default:
		return s.plainCall(c) // which refuses it
	}
	if inner, found := s.firstUse(s.uses[mark:], windowFunctions); found {
		inner.fail(sqlerr.WindowingError, "window function calls cannot be nested")
	}
	if inner, found := s.firstUse(s.uses[mark:], setFunctions); found {
		inner.fail(sqlerr.FeatureNotSupported, "window function calls cannot contain set-returning function calls")
	}
	w, before := s.inherited(c.Over), s.boundExprs
	over, order := s.partitioning(w, &s.overInputs)
	if c.Over.Base.Name != "" { // A named window is bound anew for each call.
		s.addExprs(s.boundExprs - before)
	}
	call := plan.OverCall{
		Call:        a.call(func(e *expr.Expr) logical.ID { return s.overInputs.binding(s, e) }),
		IgnoreNulls: c.IgnoreNulls && isWindowFunction(name),
	}
	var offsets [2]*expr.Expr
	call.Frame, offsets = s.frame(w, order)
	if i := slices.IndexFunc(s.overs, func(o *logical.Over) bool {
		return slices.Equal(o.PartitionBy, over.PartitionBy) && slices.Equal(o.OrderBy, over.OrderBy)
	}); i >= 0 {
		over = s.overs[i]
	} else {
		s.overs = append(s.overs, over)
	}
	i := slices.IndexFunc(over.Calls, func(known logical.OverCall) bool {
		return reflect.DeepEqual(known.Call, call) && slices.EqualFunc(known.Offsets[:], offsets[:], expr.Equal)
	})
	if i < 0 {
		i, over.Calls = len(over.Calls), append(over.Calls, logical.OverCall{Column: s.ids.Column(name, call.Type), Call: call, Offsets: offsets})
	}
	checkOperands(len(over.Calls) + len(s.overs))
	return s.standIn(windowFunctions, over.Calls[i].Column, p)
}

// windowFunction binds the arguments of a window function that is not an aggregate.
func (s *scope) windowFunction(c *ast.Call) *aggregation {
	name, p, args := c.Name.Name, at(c), s.exprs(c.Args)
	a := &aggregation{source: c, args: args, result: windowResults[name].Type()}
	ofValue := a.result.Kind == changelog.Unknown
	switch {
	case c.Distinct:
		p.fail(sqlerr.FeatureNotSupported, "DISTINCT is not implemented for window functions")
	case c.Filter != nil:
		p.fail(sqlerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions")
	case len(c.OrderBy) > 0:
		p.fail(sqlerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions")
	case c.IgnoreNulls && !ofValue:
		p.fail(sqlerr.WrongObjectType, "IGNORE NULLS is not allowed for %s", name)
	}
	least, most, count := 0, 0, 1 // count is the argument that is an integer
	switch name {
	case "ntile":
		least, most, count = 1, 1, 0
	case "lag", "lead":
		least, most = 1, 3
	case "nth_value":
		least, most = 2, 2
	case "first_value", "last_value":
		least, most = 1, 1
	}
	fits := len(args) >= least && len(args) <= most && c.ArgNames == nil &&
		(count >= len(args) || expr.CanCast(args[count].Type, changelog.Int4.Type(), expr.Implicit))
	if fits && ofValue {
		var err error
		a.result, err = expr.CommonType(name, args[0].Type, args[(len(args)-1)/2*2].Type)
		fits = err == nil
	}
	if !fits {
		p.must(expr.CallNamed(name, args, c.ArgNames)) // for its error: no scalar function has the name
	}
	for i, arg := range args {
		if i == count {
			args[i] = s.cast(p, arg, changelog.Int4.Type(), expr.Implicit)
		} else {
			args[i] = s.cast(p, arg, a.result, expr.Implicit)
		}
	}
	return a
}

// computeWindows returns input with the results of the window functions.
func (s *scope) computeWindows(input *logical.Node) *logical.Node {
	input = s.overInputs.above(s, input)
	for _, over := range s.overs {
		input = &logical.Node{Inputs: []*logical.Node{input}, Over: over}
	}
	return input
}
