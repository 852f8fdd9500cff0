package bind

import (
	"math"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

var (
	frameUnits = [...]string{ast.FrameRange: "range", ast.FrameRows: "rows", ast.FrameGroups: "groups"}
	exclusions = [...]string{ast.ExcludeCurrentRow: "current row", ast.ExcludeGroup: "group", ast.ExcludeTies: "ties"}

	defaultFrame = plan.Frame{Unit: "range", Start: plan.Bound{Unbounded: true}}

	errFrameOffset = sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
)

// frame binds the frame of a window that is ordered by the given expressions.
func (s *scope) frame(w *ast.Window, order []*expr.Expr) plan.Frame {
	f := w.Frame
	if f == nil {
		return defaultFrame
	}
	if f.Unit == ast.FrameGroups && len(order) == 0 {
		at(w).fail(sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	unit := frameUnits[f.Unit]
	bound := func(b ast.Bound, which string) plan.Bound {
		following := b.Kind == ast.Following
		switch {
		case b.Offset == nil:
			return plan.Bound{Unbounded: b.Kind != ast.CurrentRow}
		case f.Unit != ast.FrameRange:
			n := s.frameOffset(strings.ToUpper(unit), which, b.Offset, changelog.Int8).Words[0]
			if n < 0 {
				at(b.Offset).fail(sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
			}
			if !following {
				n = -n
			}
			return plan.Bound{Offset: n}
		case len(order) != 1:
			at(w).fail(sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		}
		descending := w.OrderBy[0].Descending
		value := s.moved(order[0], b.Offset, which, following != descending, (which == "starting") != descending)
		return plan.Bound{Value: new(s.overInputs.binding(s, value)), Following: following}
	}
	return plan.Frame{Unit: unit, Start: bound(f.Start, "starting"), End: bound(f.End, "ending"), Exclude: exclusions[f.Exclude]}
}

func (s *scope) frameOffset(unit, which string, e ast.Expr, kind changelog.Kind) *changelog.Vector {
	v := s.constant(unit, at(e), s.argument(clause{name: unit}, e, kind))
	if v.IsNull(0) {
		at(e).fail(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	}
	return v
}

// moved returns a sort value moved up or down by a RANGE offset, and no further than
// its kind can go. Lower says that it is the least value in the frame, and not the greatest.
func (s *scope) moved(value *expr.Expr, offset ast.Expr, which string, up, lower bool) *expr.Expr {
	p, kind := at(offset), value.Type.Kind
	call := func(name string, args ...*expr.Expr) *expr.Expr { return p.must(expr.Call(name, args...)) }
	by := changelog.Interval
	switch {
	case kind.IsInteger():
		by = changelog.Int8
	case kind.IsFloat():
		by = changelog.Float8
	case kind == changelog.Numeric:
		by = kind
	case kind < changelog.Date || kind > changelog.Interval:
		p.fail(sqlerr.FeatureNotSupported, "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s", kind)
	}
	if t := s.in(clause{name: "window RANGE"}, offset).Type; !expr.CanCast(t, by.Type(), expr.Implicit) {
		p.check(sqlerr.New(sqlerr.FeatureNotSupported, "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s",
			kind, t.Base()).WithHint("Cast the offset value to an appropriate type."))
	}
	step := expr.Constant(s.frameOffset("RANGE", which, offset, by), 0)
	if s.constant("RANGE", p, call("<", step, expr.Literal("0"))).IsTrue(0) {
		p.check(errFrameOffset)
	}
	operator, beyond := "-", "<"
	if up {
		operator, beyond = "+", ">"
	}
	result := call(operator, value, step)
	switch {
	case kind.IsInteger():
		edge := [...]int64{changelog.Int2: math.MaxInt16, changelog.Int4: math.MaxInt32, changelog.Int8: math.MaxInt64}[kind]
		n, _ := step.Word()
		last := edge - n
		if !up {
			edge, last = -edge-1, -last-1
		}
		result = p.must(expr.Case(call(beyond, value, expr.Int(changelog.Int8, last)), expr.Int(changelog.Int8, edge), result))
	case kind == changelog.Date && lower:
		result = call("+", result, expr.Literal("23:59:59.999999"))
	case kind == changelog.Time:
		edge := expr.Int(kind, 0)
		if up {
			edge = expr.Int(kind, datetime.Day)
		}
		unwrapped := call(operator, s.cast(p, value, by.Type(), expr.Implicit), step)
		result = p.must(expr.Case(call(beyond+"=", unwrapped, s.cast(p, edge, by.Type(), expr.Implicit)), edge, result))
	}
	return s.cast(p, result, kind.Type(), expr.Assignment)
}
