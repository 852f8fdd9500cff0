package physical

import (
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// timeBound says that a right time less a left time lies from low to high.
type timeBound struct {
	times     [2]logical.ID
	low, high int64
}

// takeInterval finds a pair of times that the conditions bound both ways, and takes those conditions out of the rest.
func (j *joining) takeInterval(conditions []*expr.Expr) (*plan.Interval, []logical.ID) {
	var bounds []timeBound
	for _, e := range conditions {
		if bound, ok := j.asTimeBound(e); ok {
			bounds = append(bounds, bound)
		}
	}
	for _, whole := range bounds {
		for _, bound := range bounds {
			if bound.times == whole.times {
				whole.low, whole.high = max(whole.low, bound.low), min(whole.high, bound.high)
			}
		}
		if whole.low == math.MinInt64 || whole.high == math.MaxInt64 || whole.low > whole.high {
			continue
		}
		j.rest = slices.DeleteFunc(j.rest, func(e *expr.Expr) bool {
			bound, ok := j.asTimeBound(e)
			return ok && bound.times == whole.times
		})
		return &plan.Interval{Clock: j.inputs[0].column(whole.times[0]).clock, Low: whole.low, High: whole.high}, whole.times[:]
	}
	return nil, nil
}

func (j *joining) asTimeBound(e *expr.Expr) (timeBound, bool) {
	return j.asBound(e, func(pair [2]column) bool { return pair[0].role == timeColumn && pair[0].timing == pair[1].timing })
}

// asBound reads a condition as a bound between a left and a right column that fit.
func (j *joining) asBound(e *expr.Expr, fits func([2]column) bool) (timeBound, bool) {
	c, ok := scalar.AsComparison(e)
	if ok && logical.ColumnsOf(c.Left).Meets(j.inputs[0].ids()) {
		c = c.Swapped()
	}
	if !ok || c.Op == "<>" {
		return timeBound{}, false
	}
	right, rightShift := j.inputs[1].shiftedTime(c.Left)
	left, leftShift := j.inputs[0].shiftedTime(c.Right)
	if !fits([2]column{left, right}) || left.Type.Kind != right.Type.Kind {
		return timeBound{}, false
	}
	bound, limit := timeBound{[2]logical.ID{left.ID, right.ID}, math.MinInt64, math.MaxInt64}, leftShift-rightShift
	switch c.Op {
	case "=":
		bound.low, bound.high = limit, limit
	case "<":
		bound.high = limit - 1
	case "<=":
		bound.high = limit
	case ">":
		bound.low = limit + 1
	case ">=":
		bound.low = limit
	}
	return bound, true
}

// maxShift keeps sums of time bounds far from overflow. It is about 300 years.
const maxShift = 1e16

// shiftedTime takes apart a column of s plus or minus constant intervals of fixed length.
// For any other expression it returns the zero column.
func (s stream) shiftedTime(e *expr.Expr) (column, int64) {
	if e = scalar.Unwidened(e); e.Op == expr.OpColumn && s.has(e.Index) {
		return s.column(e.Index), 0
	}
	if e.Op != expr.OpCall || len(e.Args) != 2 || e.Name != "+" && e.Name != "-" {
		return column{}, 0
	}
	time, amount := e.Args[0], e.Args[1]
	if time.Op == expr.OpConstant && e.Name == "+" {
		time, amount = amount, time
	}
	if amount.Op != expr.OpConstant || amount.Type.Kind != changelog.Interval || amount.IsNull() {
		return column{}, 0
	}
	interval := amount.Vector().Interval(0)
	c, shift := s.shiftedTime(time)
	if interval.Months != 0 || math.Abs(float64(interval.Days)*float64(datetime.Day))+math.Abs(float64(interval.Micros))+math.Abs(float64(shift)) > maxShift {
		return column{}, 0
	}
	length := int64(interval.Days)*datetime.Day + interval.Micros
	if e.Name == "-" {
		length = -length
	}
	return c, shift + length
}
