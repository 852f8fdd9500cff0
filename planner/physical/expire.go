package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// lifetime holds the times from which, and until which, a row meets some conditions on now().
type lifetime struct {
	from, until []*expr.Expr
}

// add takes in a condition, if it compares now() plus or minus intervals with a time of the row.
func (l *lifetime) add(condition *expr.Expr) bool {
	c, ok := scalar.AsComparison(condition)
	if ok && !scalar.ReadsClock(c.Left) {
		c = c.Swapped()
	}
	if !ok || c.Op == "=" || c.Op == "<>" || scalar.ReadsClock(c.Right) || !scalar.ReadsClock(c.Left) {
		return false
	}
	bound := solveForNow(c.Left, c.Right)
	if bound == nil {
		return false
	}
	if c.Op == ">" || c.Op == "<=" {
		bound = shifted(bound, "+", micros(1))
	}
	if c.Op[0] == '>' {
		l.from = append(l.from, bound)
	} else {
		l.until = append(l.until, bound)
	}
	return true
}

// instants are the functions that give the current time in full.
var instants = []string{"now", "current_timestamp", "localtimestamp", "transaction_timestamp", "statement_timestamp"}

// solveForNow returns the time at which clock, an expression that grows with now(), equals value. It returns nil if it cannot.
func solveForNow(clock, value *expr.Expr) *expr.Expr {
	if !clock.Type.Kind.IsTimestamp() && clock.Type.Kind != changelog.Interval {
		return nil
	}
	value, err := expr.Cast(value, clock.Type.Base(), expr.Explicit)
	if err != nil {
		return nil
	}
	solve := func(clock *expr.Expr, operator string, a, b *expr.Expr) *expr.Expr {
		if value, err := expr.Call(operator, a, b); err == nil {
			return solveForNow(clock, value)
		}
		return nil
	}
	switch {
	case clock.Op == expr.OpCast && clock.Args[0].Type.Kind.IsTimestamp():
		return solveForNow(clock.Args[0], value)
	case clock.Op != expr.OpCall:
	case len(clock.Args) == 0 && slices.Contains(instants, clock.Name):
		if value, err = expr.Cast(value, changelog.TimestampTZ.Type(), expr.Explicit); err == nil {
			return value
		}
	case len(clock.Args) != 2 || scalar.ReadsClock(clock.Args[0]) && scalar.ReadsClock(clock.Args[1]):
	case clock.Name == "+" && scalar.ReadsClock(clock.Args[1]):
		return solve(clock.Args[1], "-", value, clock.Args[0])
	case clock.Name == "+":
		return solve(clock.Args[0], "-", value, clock.Args[1])
	case clock.Name == "-" && scalar.ReadsClock(clock.Args[0]):
		return solve(clock.Args[0], "+", value, clock.Args[1])
	}
	return nil
}

// expire passes each row of s on for its lifetime.
func (b *Builder) expire(s stream, l lifetime) stream {
	for len(l.from)+len(l.until) > 0 {
		var from, until []logical.ID
		i, j := min(len(l.from), 1), min(len(l.until), 1)
		s, from = b.withValues(s, "valid_from", l.from[:i]...)
		s, until = b.withValues(s, "valid_until", l.until[:j]...)
		s, l = b.narrow(s).untimed(), lifetime{l.from[i:], l.until[j:]}
		node := &plan.Expire{}
		if i > 0 {
			node.From = new(s.position(from[0]))
		}
		if j > 0 {
			node.Until, s = new(s.position(until[0])), s.updating("a filter on now(), as rows age")
		}
		s = b.extend(&plan.Node{Expire: node}, s)
	}
	return s
}
