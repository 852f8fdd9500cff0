// Package scalar is what the planner needs to know of expressions: their shapes, how
// they treat NULL, and what they imply. Columns are named by [logical.ID]. A nil
// condition is true.
package scalar

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
)

// Bigint is a constant.
func Bigint(n int64) *expr.Expr { return expr.Int(changelog.Int8, n) }

// Test calls a boolean function or operator on arguments that are known to fit it.
func Test(name string, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCall, Type: changelog.Bool.Type(), Name: name, Args: args}
}

// Minus subtracts two numbers of one type, or an interval from a timestamp.
func Minus(a, b *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCall, Type: a.Type.Base(), Name: "-", Args: []*expr.Expr{a, b}}
}

// Case is CASE of condition, result, ..., else, whose results have one type.
func Case(args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCase, Type: args[1].Type, Args: args}
}

// OnlyIf is e where a condition holds, and NULL elsewhere.
func OnlyIf(condition, e *expr.Expr) *expr.Expr {
	if condition == nil {
		return e
	}
	return Case(condition, e, expr.Null(e.Type))
}

// Coalesce is COALESCE of arguments of one type.
func Coalesce(args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCoalesce, Type: args[0].Type, Args: args}
}

// And is the conjunction of conditions, or nil if that is plainly true.
func And(conditions ...*expr.Expr) *expr.Expr {
	var terms []*expr.Expr
	for _, condition := range conditions {
		terms = append(terms, expr.Conjuncts(condition)...)
	}
	if len(terms) == 0 {
		return nil
	}
	return expr.And(terms...)
}

// NotIf negates e if negated is set.
func NotIf(negated bool, e *expr.Expr) *expr.Expr {
	if negated {
		return expr.Not(e)
	}
	return e
}

// StripNot returns e without the NOTs around it, and whether their number is odd.
func StripNot(e *expr.Expr) (inner *expr.Expr, negated bool) {
	for isCall(e, "not") {
		e, negated = e.Args[0], !negated
	}
	return e, negated
}

func isCall(e *expr.Expr, name string) bool { return e.Op == expr.OpCall && e.Name == name }

// IsVolatile reports whether e can differ each time it is computed.
func IsVolatile(e *expr.Expr) bool { return expr.VolatilityOf(e) == expr.Volatile }

// ReadsClock reports whether e depends on now(), or is volatile.
func ReadsClock(e *expr.Expr) bool { return expr.VolatilityOf(e) >= expr.Clock }

// Unrepeatable reports whether e can change for a row that does not, and so have another value
// when the row is retracted. The clock moves only under a continuous query.
func Unrepeatable(e *expr.Expr, continuous bool) bool {
	return IsVolatile(e) || continuous && ReadsClock(e)
}

// IsRisky reports whether e may fail for ordinary values. Arithmetic that divides only by
// constants is not, since it can only overflow.
func IsRisky(e *expr.Expr) bool {
	if !expr.CanFail(e) {
		return false
	}
	arithmetic := isCall(e, "+") || isCall(e, "-") || isCall(e, "*") || isCall(e, "/") && e.Args[1].Op == expr.OpConstant
	return slices.ContainsFunc(e.Args, IsRisky) || !arithmetic && !Injective(e) && expr.CanFail(e.WithArgs(operands(e)...))
}

// operands returns the arguments of e, with a column in place of each that is not a constant.
func operands(e *expr.Expr) []*expr.Expr {
	args := slices.Clone(e.Args)
	for i, arg := range args {
		if arg.Op != expr.OpConstant {
			args[i] = expr.Column(i, arg.Type)
		}
	}
	return args
}

// IsProcessingTime reports whether e is proctime().
func IsProcessingTime(e *expr.Expr) bool { return isCall(e, "proctime") }

// IsFixed reports whether e has the same value for every row of every run.
func IsFixed(e *expr.Expr) bool {
	return expr.VolatilityOf(e) == expr.Immutable &&
		!expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpColumn || e.Op == expr.OpParam })
}

// IsUniform reports whether e has the same value for every row of one step.
func IsUniform(e *expr.Expr) bool {
	return !expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpColumn }) && !IsVolatile(e)
}

// NeverTrue reports whether e is the constant FALSE or NULL.
func NeverTrue(e *expr.Expr) bool { return e.IsNull() || e.IsBool(false) }

// Inline replaces columns by their values.
func Inline(e *expr.Expr, values map[logical.ID]*expr.Expr) *expr.Expr {
	return logical.Substitute(e, func(column *expr.Expr) *expr.Expr { return values[column.Index] })
}

// maxInlined is the size past which an expression is not worth copying. Each inlining
// can multiply the size, so without a limit a stack of views could blow up.
const maxInlined = 2000

// TooLarge reports whether e has too many nodes to be the result of inlining.
func TooLarge(e *expr.Expr) bool {
	size := 0
	return expr.Contains(e, func(*expr.Expr) bool {
		size++
		return size > maxInlined
	})
}

// Replace returns e with each occurrence of part replaced.
func Replace(e, part, with *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if expr.Equal(e, part) {
			return with
		}
		return e
	})
}

// AlwaysComputes reports whether e computes part, a function of some column, for every row.
func AlwaysComputes(e, part *expr.Expr) bool {
	if len(part.Args) == 0 || IsUniform(part) || ReadsClock(part) {
		return false
	}
	var computes func(e *expr.Expr) bool
	computes = func(e *expr.Expr) bool {
		switch {
		case expr.Equal(e, part):
			return true
		case e.Op == expr.OpAnd, e.Op == expr.OpOr, e.Op == expr.OpCase, e.Op == expr.OpCoalesce:
			return computes(e.Args[0])
		}
		return e.Op != expr.OpTry && slices.ContainsFunc(e.Args, computes)
	}
	return computes(e)
}

// Guard returns the condition under which computing one of exprs reads a column: nil if that is always.
func Guard(exprs []*expr.Expr, column logical.ID) *expr.Expr {
	guard, _ := reach(&expr.Expr{Op: expr.OpRow, Args: exprs}, column)
	return guard
}

func reach(e *expr.Expr, column logical.ID) (guard *expr.Expr, reads bool) {
	if e.Op == expr.OpColumn {
		return nil, e.Index == column
	}
	var ways []*expr.Expr
	for i, arg := range e.Args {
		within, reads := reach(arg, column)
		if !reads {
			continue
		}
		way := And(append(preconditions(e, i), within)...)
		if way == nil {
			return nil, true
		}
		ways = append(ways, way)
	}
	if len(ways) == 0 {
		return nil, false
	}
	return expr.Or(ways...), true
}

// preconditions returns what the arguments before argument i must be for e to need it.
func preconditions(e *expr.Expr, i int) (conditions []*expr.Expr) {
	for j, earlier := range e.Args[:i] {
		switch {
		case e.Op == expr.OpAnd:
			conditions = append(conditions, Coalesce(earlier, expr.Bool(true)))
		case e.Op == expr.OpCoalesce:
			conditions = append(conditions, expr.IsNull(earlier))
		case e.Op == expr.OpCase && j == i-1 && j%2 == 0:
			conditions = append(conditions, earlier)
		case e.Op == expr.OpOr, e.Op == expr.OpCase && j%2 == 0:
			conditions = append(conditions, expr.Not(Coalesce(earlier, expr.Bool(false))))
		}
	}
	return conditions
}
