package scalar

import (
	"math"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
)

// Comparison is Left Op Right, for one of the six operators.
type Comparison struct {
	Op          string
	Left, Right *expr.Expr
}

var operators = map[string]struct{ swapped, negated string }{
	"=": {"=", "<>"}, "<>": {"<>", "="},
	"<": {">", ">="}, "<=": {">=", ">"},
	">": {"<", "<="}, ">=": {"<=", "<"},
}

// AsComparison takes a comparison apart.
func AsComparison(e *expr.Expr) (Comparison, bool) {
	if _, ok := operators[e.Name]; !ok || e.Op != expr.OpCall || len(e.Args) != 2 {
		return Comparison{}, false
	}
	return Comparison{e.Name, e.Args[0], e.Args[1]}, true
}

// Swapped returns the same test with its operands the other way round.
func (c Comparison) Swapped() Comparison { return Comparison{operators[c.Op].swapped, c.Right, c.Left} }

// Negated returns the opposite test.
func (c Comparison) Negated() Comparison { return Comparison{operators[c.Op].negated, c.Left, c.Right} }

// AsColumnTest takes apart a comparison of a column, which becomes Left, with a uniform value.
func AsColumnTest(e *expr.Expr) (Comparison, bool) {
	c, ok := AsComparison(e)
	if ok && IsUniform(c.Left) {
		c = c.Swapped()
	}
	if !ok || Unwidened(c.Left).Op != expr.OpColumn || !IsUniform(c.Right) {
		return Comparison{}, false
	}
	c.Left = Unwidened(c.Left)
	return c, true
}

// Equality is Left = Right, or with NullsMatch, Left IS NOT DISTINCT FROM Right.
type Equality struct {
	Left, Right *expr.Expr
	NullsMatch  bool
}

const notDistinct = "is not distinct from"

// Expr returns the equality as a condition.
func (q Equality) Expr() *expr.Expr {
	if q.NullsMatch {
		return Test(notDistinct, q.Left, q.Right)
	}
	return Test("=", q.Left, q.Right)
}

// AsEquality takes apart an equality of an expression over left with one over right, in either order.
func AsEquality(e *expr.Expr, left, right logical.Set) (Equality, bool) {
	e, negated := StripNot(e)
	nullsMatch := isCall(e, notDistinct) && !negated || isCall(e, "is distinct from") && negated
	if !nullsMatch && (negated || !isCall(e, "=")) || IsVolatile(e) {
		return Equality{}, false
	}
	over := func(e *expr.Expr, side logical.Set) bool {
		columns := logical.ColumnsOf(e)
		return !columns.Empty() && columns.Within(side)
	}
	for i, arg := range e.Args {
		if other := e.Args[1-i]; over(arg, left) && over(other, right) {
			return Equality{arg, other, nullsMatch}, true
		}
	}
	return Equality{}, false
}

// Unwidened returns e without the casts around it that leave every value as it is.
func Unwidened(e *expr.Expr) *expr.Expr {
	for e.Op == expr.OpCast && expr.Widens(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}

// Injective reports whether e is a cast that never gives two values the same result.
func Injective(e *expr.Expr) bool {
	if e.Op != expr.OpCast {
		return false
	}
	from, to := e.Args[0].Type, e.Type
	return expr.Widens(from, to) ||
		from.Kind.IsInteger() && (to.Kind.IsInteger() || to.Kind == changelog.Numeric && to.Scale >= 0 || to.Kind.IsText() && !to.Modified)
}

// IntegerBounds returns the inclusive bounds that a condition puts on an integer column,
// and whether it says no more than that.
func IntegerBounds(e *expr.Expr, column logical.ID) (low, high int64, exact bool) {
	low, high = math.MinInt64, math.MaxInt64
	if e.Op == expr.OpIn && e.Args[0].Op == expr.OpColumn && e.Args[0].Index == column {
		least, most := high, low
		for _, item := range e.Args[1:] {
			n, ok := item.Word()
			if !ok {
				return low, high, false
			}
			least, most = min(least, n), max(most, n)
		}
		return least, most, false
	}
	c, ok := AsColumnTest(e)
	if !ok || c.Left.Index != column || !c.Right.Type.Kind.IsInteger() {
		return low, high, false
	}
	n, ok := c.Right.Word()
	if !ok || n == low || n == high {
		return low, high, false
	}
	switch c.Op {
	case "=":
		return n, n, true
	case "<":
		return low, n - 1, true
	case "<=":
		return low, n, true
	case ">":
		return n + 1, high, true
	case ">=":
		return n, high, true
	}
	return low, high, false
}
