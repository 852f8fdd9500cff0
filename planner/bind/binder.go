package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	_ "streamsql/dyntable/expr/function" // Statements name these functions.
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// The limits that the package comment states.
const (
	maxAddedExprs   = 250_000
	maxAddedNodes   = 10_000
	maxDepth        = 10_000
	maxTargets      = 1664
	maxGroupingSets = 4096
	maxOperands     = 4096
	maxTypeParts    = 10_000
)

// binder is the state of one pass over one statement.
type binder struct {
	*Context
	ids logical.IDs
	// params has the types known so far, and untyped counts those that are not.
	params  []changelog.Type
	untyped int
	// function is the one whose body is being bound.
	function *catalog.Function
	// nestsArrays says that an array of arrays is wanted, so that arrays put together do not make one of more dimensions.
	nestsArrays bool

	dependencies []*catalog.Dependency
	// scans are in the order of their IDs.
	scans []scanned
	// readsViews says that some Scan may stand for a view.
	readsViews bool
	// uses lists, in the order of binding, the columns that expressions have named or stood in for.
	uses       []use
	subqueries map[logical.ID]*subquery
	// passesSubqueries says that one may be read by the tree of another, as the argument of a function.
	passesSubqueries bool
	// lifted are the columns that may have been made for a level while one within it was being bound.
	lifted logical.Set
	// subqueryNames has the name of each scalar subquery's column.
	subqueryNames map[*ast.Subquery]changelog.Column
	// windowInputs has the items that the user sees as the input of each window.
	windowInputs map[*logical.Window][]*item

	// writing is the one WITH whose entries may write. The rest is as in [Statement].
	writing  *ast.With
	steps    []Step
	supplied []*catalog.Relation
	cascades map[catalog.ID]*Write

	depth, boundExprs, addedExprs, addedNodes int
}

// run binds a statement. If that infers the types of parameters, it binds it again
// with those, so that all uses of a parameter agree.
func run[T any](c *Context, work func(*binder) T) (T, error) {
	return guard.Attempt(func() T {
		b := &binder{Context: c, params: c.Params}
		for _, t := range c.Params {
			if t.Kind == changelog.Unknown {
				b.untyped++
			}
		}
		if b.untyped > 0 {
			b.params = slices.Clone(c.Params)
			work(b)
			for i, t := range b.params {
				b.params[i] = expr.Settled(t)
			}
			b = &binder{Context: c, params: b.params}
		}
		return work(b)
	})
}

// place is the position that an error is given, or 0 for none.
type place int

func at(n ast.Node) place { return place(n.Position()) }

// check gives up if err is not nil.
func (p place) check(err error) {
	if err != nil {
		panic(guard.Abort{Err: sqlerr.From(err).At(int(p))})
	}
}

func (p place) fail(code sqlerr.Code, format string, args ...any) {
	p.check(sqlerr.New(code, format, args...))
}

// refuse gives up on a feature that is not supported.
func (p place) refuse(feature, hint string) {
	p.check(sqlerr.Unsupported("%s", feature).WithHint("%s", hint))
}

// must returns an expression that could be made.
func (p place) must(e *expr.Expr, err error) *expr.Expr {
	p.check(err)
	return e
}

// call returns a call of a built-in function or operator.
func (p place) call(name string, args ...*expr.Expr) *expr.Expr {
	return p.must(expr.Call(name, args...))
}

const nowhere place = 0

// inferenceDepth is how far below a new expression its operands can lie.
const inferenceDepth = 8

// infer notes the types that building e gave to parameters.
func (b *binder) infer(e *expr.Expr) *expr.Expr {
	if b.untyped > 0 {
		b.inferWithin(e, inferenceDepth)
	}
	return e
}

func (b *binder) inferWithin(e *expr.Expr, depth int) {
	if e.Op == expr.OpParam && e.Type.Kind != changelog.Unknown && b.params[e.Index].Kind == changelog.Unknown {
		b.params[e.Index] = e.Type
		b.untyped--
	}
	for i := 0; depth > 0 && i < len(e.Args); i++ {
		b.inferWithin(e.Args[i], depth-1)
	}
}

func (b *binder) cast(p place, e *expr.Expr, to changelog.Type, context expr.CastContext) *expr.Expr {
	return b.infer(p.must(expr.Cast(e, to, context)))
}

// settled gives the type text to whatever is untyped in e. It leaves a parameter's type open to other uses.
func settled(e *expr.Expr) *expr.Expr {
	if e.Type.Kind != changelog.Unknown && len(e.Type.Fields) == 0 {
		return e
	}
	return nowhere.must(expr.Cast(e, expr.Settled(e.Type), expr.Implicit))
}

// descend counts a level of nesting, which the caller must end with ascend.
func (b *binder) descend() {
	if b.depth++; b.depth > maxDepth {
		tooComplex("It nests more than %d deep.", maxDepth)
	}
}

func (b *binder) ascend() { b.depth-- }

// repeat counts further copies of e against the limit.
func (b *binder) repeat(e *expr.Expr, copies int) {
	expr.Walk(e, func(*expr.Expr) bool {
		b.addExprs(copies)
		return copies > 0
	})
}

// repeatable returns e such that its copies in one node have the same value, even after they have been stored.
func (b *binder) repeatable(e *expr.Expr, p place) *expr.Expr {
	if expr.VolatilityOf(e) != expr.Volatile {
		return e
	}
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if e.Op != expr.OpCall || e.Index != 0 || expr.VolatilityOf(e) != expr.Volatile {
			return e
		}
		return numbered(e, b.callNumber(p))
	})
}

// callNumber returns a new number for a call. With the place in it, it also differs from those of a table's other defaults.
func (b *binder) callNumber(p place) int { return int(p)<<32 | b.ids.New() }

func numbered(call *expr.Expr, number int) *expr.Expr {
	call = call.WithArgs(call.Args...)
	call.Index = number
	return call
}

func (b *binder) addExprs(n int) {
	if b.addedExprs += n; b.addedExprs > maxAddedExprs {
		tooComplex("Its views, functions and repeated operands expand to more than %d expressions.", maxAddedExprs)
	}
}

// checkParts returns what is left of a budget after the parts of a type. A row of rows can double with each subquery.
func checkParts(t changelog.Type, budget int) int {
	for _, field := range t.Fields {
		if budget = checkParts(field.Type, budget-1); budget < 0 {
			tooComplex("One of its types has more than %d parts.", maxTypeParts)
		}
	}
	return budget
}

func checkOperands(n int) {
	if n > maxOperands {
		tooComplex("One of its queries has more than %d aggregates, window functions or arguments of those.", maxOperands)
	}
}

// grow counts an inlined tree against the limits.
func (b *binder) grow(root *logical.Node) {
	root.Walk(func(n *logical.Node) {
		if b.addedNodes++; b.addedNodes > maxAddedNodes {
			tooComplex("Its views and functions expand to more than %d steps.", maxAddedNodes)
		}
		n.Visit(logical.Visitor{Expr: func(e **expr.Expr) { b.repeat(*e, 1) }})
	})
}

func tooComplex(detail string, limit int) {
	nowhere.check(sqlerr.New(sqlerr.StatementTooComplex, "statement is too complex").WithDetail(detail, limit).
		WithHint("Move a part of it into a materialized view."))
}

// permit gives up unless the user has privileges on a relation or function.
func (b *binder) permit(object catalog.ID, needed catalog.Privileges) {
	if b.Permit != nil {
		nowhere.check(b.Permit(object, needed))
	}
}

// dependOn notes that the statement names a relation or function.
func (b *binder) dependOn(id catalog.ID) *catalog.Dependency {
	for _, d := range b.dependencies {
		if d.ID == id {
			return d
		}
	}
	d := &catalog.Dependency{ID: id}
	b.dependencies = append(b.dependencies, d)
	return d
}

func (b *binder) summary() Summary {
	s := Summary{Params: b.params}
	for _, d := range b.dependencies {
		s.DependsOn = append(s.DependsOn, *d)
	}
	return s
}

// constant computes an expression on which the shape of the query depends.
func (b *binder) constant(what string, p place, e *expr.Expr) *changelog.Vector {
	if len(expr.Columns(e)) > 0 {
		p.fail(sqlerr.InvalidColumnReference, "argument of %s must not contain variables", what)
	}
	if hasParam(e) || expr.VolatilityOf(e) > expr.Stable {
		p.refuse("an argument of "+what+" that is not a constant", "Write the value into the statement.")
	}
	v, err := expr.Value(e, &b.Env)
	p.check(err)
	return v
}

func hasParam(e *expr.Expr) bool {
	return expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpParam })
}
