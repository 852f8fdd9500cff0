package scalar

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
)

// NullWhen reports whether e is sure to be NULL when all of the columns are.
func NullWhen(e *expr.Expr, columns logical.Set) bool {
	null := func(arg *expr.Expr) bool { return NullWhen(arg, columns) }
	switch e.Op {
	case expr.OpColumn:
		return columns.Has(e.Index)
	case expr.OpIn:
		return null(e.Args[0])
	case expr.OpCoalesce, expr.OpAnd, expr.OpOr:
		return all(e.Args, null)
	default:
		return slices.ContainsFunc(e.Args, null) && expr.Strict(e)
	}
}

// RejectsNull reports whether a condition cannot be true when all of the columns are NULL.
func RejectsNull(e *expr.Expr, columns logical.Set) bool {
	rejects := func(arg *expr.Expr) bool { return RejectsNull(arg, columns) }
	switch {
	case e.Op == expr.OpAnd:
		return slices.ContainsFunc(e.Args, rejects)
	case e.Op == expr.OpOr:
		return all(e.Args, rejects)
	case isCall(e, "is not null"), isCall(e, "is true"), e.Op == expr.OpAny:
		return NullWhen(e.Args[0], columns)
	}
	return NullWhen(e, columns)
}

// NeverNull reports whether e is sure not to be NULL, given columns that are not.
func NeverNull(e *expr.Expr, notNull logical.Set) bool {
	known := func(arg *expr.Expr) bool { return NeverNull(arg, notNull) }
	_, compares := AsComparison(e)
	switch {
	case e.Op == expr.OpColumn:
		return notNull.Has(e.Index)
	case e.Op == expr.OpConstant:
		return !e.IsNull()
	case e.Op == expr.OpCoalesce:
		return slices.ContainsFunc(e.Args, known)
	case compares, e.Op == expr.OpAnd, e.Op == expr.OpOr, isCall(e, "not"), Injective(e):
		return all(e.Args, known)
	}
	return false
}

func all(list []*expr.Expr, test func(*expr.Expr) bool) bool {
	return !slices.ContainsFunc(list, func(e *expr.Expr) bool { return !test(e) })
}
