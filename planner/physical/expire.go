package physical

import (
	"slices"
	"strings"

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

// add takes in a condition, if it compares a time of the row with an expression that grows with now().
func (l *lifetime) add(condition *expr.Expr) bool {
	c, ok := scalar.AsComparison(condition)
	if ok && !scalar.ReadsClock(c.Left) {
		c = c.Swapped()
	}
	if !ok || c.Op == "<>" || scalar.ReadsClock(c.Right) || !scalar.ReadsClock(c.Left) {
		return false
	}
	value := c.Right
	if c.Left.Type.Kind.IsTimestamp() {
		value = converted(value, c.Left.Type)
	}
	reaches, passes := whenReached(c.Left, value), whenReached(c.Left, successor(value))
	if reaches == nil || passes == nil {
		return false
	}
	switch c.Op {
	case ">=":
		l.from = append(l.from, reaches)
	case ">":
		l.from = append(l.from, passes)
	case "<":
		l.until = append(l.until, reaches)
	case "<=":
		l.until = append(l.until, passes)
	default:
		l.from, l.until = append(l.from, reaches), append(l.until, passes)
	}
	return true
}

// applied returns a call, or nil if an argument is nil or their types do not fit.
func applied(name string, args ...*expr.Expr) *expr.Expr {
	if slices.Contains(args, nil) {
		return nil
	}
	if e, err := expr.Call(name, args...); err == nil {
		return e
	}
	return nil
}

// converted returns a cast, or nil as [applied] does.
func converted(e *expr.Expr, to changelog.Type) *expr.Expr {
	if e == nil {
		return nil
	}
	if e, err := expr.Cast(e, to.Base(), expr.Explicit); err == nil {
		return e
	}
	return nil
}

// successor returns the next date, time or interval after one.
func successor(value *expr.Expr) *expr.Expr {
	if value != nil && value.Type.Kind == changelog.Date {
		return applied("+", value, converted(scalar.Bigint(1), changelog.Int4.Type()))
	}
	return applied("+", value, micros(1))
}

// instants are the functions that give the current time, each in its type.
var instants = []string{"now", "current_timestamp", "localtimestamp", "transaction_timestamp", "statement_timestamp", "current_date"}

// truncations are the units of date_trunc that a condition can follow.
var truncations = []string{"second", "minute", "hour", "day", "week", "month", "year"}

// whenReached returns the first time at which clock, an expression that grows with now(), is at least value. It returns nil if it cannot.
func whenReached(clock, value *expr.Expr) *expr.Expr {
	switch kind := clock.Type.Kind; {
	case value == nil || !kind.IsTimestamp() && kind != changelog.Interval && kind != changelog.Date:
		return nil
	case kind == changelog.Date && value.Type.Kind.IsTimestamp():
		value = successor(converted(applied("-", value, micros(1)), clock.Type))
	default:
		value = converted(value, clock.Type)
	}
	args := clock.Args
	switch {
	case clock.Op == expr.OpCast:
		return whenReached(args[0], value)
	case clock.Op != expr.OpCall:
	case len(args) == 0 && slices.Contains(instants, clock.Name):
		return converted(value, changelog.TimestampTZ.Type())
	case len(args) != 2 || scalar.ReadsClock(args[0]) && scalar.ReadsClock(args[1]):
	case clock.Name == "date_trunc" && args[0].Op == expr.OpConstant && !args[0].IsNull() && clock.Type.Kind.IsTimestamp():
		if unit := strings.ToLower(string(args[0].Vector().Bytes(0))); slices.Contains(truncations, unit) {
			before := applied("date_trunc", args[0], applied("-", value, micros(1)))
			return whenReached(args[1], applied("+", before, oneUnit(unit)))
		}
	case clock.Name == "+" && scalar.ReadsClock(args[1]):
		return whenReached(args[1], unshifted(value, "+", args[0]))
	case clock.Name == "+":
		return whenReached(args[0], unshifted(value, "+", args[1]))
	case clock.Name == "-" && scalar.ReadsClock(args[0]):
		return whenReached(args[0], unshifted(value, "-", args[1]))
	}
	return nil
}

// unshifted returns the first time that is at least value once an amount is added or subtracted, or nil as [applied] does.
func unshifted(value *expr.Expr, operator string, amount *expr.Expr) *expr.Expr {
	first := applied(map[string]string{"+": "-", "-": "+"}[operator], value, amount)
	if first == nil || !first.Type.Kind.IsTimestamp() || !isMonths(amount) {
		return first
	}
	// A month that lacks value's day has given its last one, which is too early.
	nextMonth := applied("+", applied("date_trunc", expr.Text("month"), first), oneUnit("month"))
	return scalar.Case(applied("<", applied(operator, first, amount), value), nextMonth, first)
}

// isMonths reports whether e is a constant interval of whole months.
func isMonths(e *expr.Expr) bool {
	if e.Op != expr.OpConstant || e.Type.Kind != changelog.Interval || e.IsNull() {
		return false
	}
	interval := e.Vector().Interval(0)
	return interval.Months != 0 && interval.Days == 0 && interval.Micros == 0
}

// oneUnit is the interval of one unit.
func oneUnit(unit string) *expr.Expr {
	return converted(expr.Text("1 "+unit), changelog.Interval.Type())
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
