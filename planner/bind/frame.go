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
	"streamsql/planner/logical"
)

var (
	frameUnits = [...]string{ast.FrameRange: "range", ast.FrameRows: "rows", ast.FrameGroups: "groups"}
	exclusions = [...]string{ast.ExcludeCurrentRow: "current row", ast.ExcludeGroup: "group", ast.ExcludeTies: "ties"}

	defaultFrame = plan.Frame{Unit: "range", Start: plan.Bound{Unbounded: true}}
)

// frame binds the frame of a window that is ordered by the given expressions. It also returns [logical.OverCall.Offsets].
func (s *scope) frame(w *ast.Window, order []*expr.Expr) (frame plan.Frame, offsets [2]*expr.Expr) {
	f := w.Frame
	if f == nil {
		return defaultFrame, offsets
	}
	if f.Unit == ast.FrameGroups && len(order) == 0 {
		at(w).fail(sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	unit := frameUnits[f.Unit]
	bound := func(b ast.Bound, end int) plan.Bound {
		following := b.Kind == ast.Following
		switch {
		case b.Offset == nil:
			return plan.Bound{Unbounded: b.Kind != ast.CurrentRow}
		case f.Unit != ast.FrameRange:
			count := s.frameOffset(unit, end, b.Offset, changelog.Int8)
			n, known := count.Word()
			if !known {
				n, offsets[end] = 1, count
			}
			if !following {
				n = -n
			}
			return plan.Bound{Offset: n}
		case len(order) != 1:
			at(w).fail(sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		}
		step := s.frameOffset(unit, end, b.Offset, s.stepKind(order[0].Type.Kind, b.Offset))
		if hasParam(step) {
			offsets[end] = step
		}
		descending := w.OrderBy[0].Descending
		value := s.moved(at(b.Offset), order[0], step, following != descending, (end == 0) != descending)
		return plan.Bound{Value: new(s.overInputs.binding(s, value)), Following: following}
	}
	frame = plan.Frame{Unit: unit, Start: bound(f.Start, 0), End: bound(f.End, 1), Exclude: exclusions[f.Exclude]}
	return frame, offsets
}

// frameOffset returns a constant that it has checked, or an expression of the statement's parameters.
func (s *scope) frameOffset(unit string, end int, e ast.Expr, kind changelog.Kind) *expr.Expr {
	name := strings.ToUpper(unit)
	offset := s.argument(clause{name: name}, e, kind)
	if hasParam(offset) && !s.varies(offset) && expr.VolatilityOf(offset) <= expr.Stable {
		return offset
	}
	value := s.constant(name, at(e), offset)
	at(e).check(logical.CheckFrameOffset(value, unit, end))
	return expr.Constant(value, 0)
}

// stepKind returns the kind of a RANGE offset for sort values of a kind.
func (s *scope) stepKind(kind changelog.Kind, offset ast.Expr) changelog.Kind {
	p, by := at(offset), changelog.Interval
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
	return by
}

// moved returns a sort value moved up or down by a RANGE offset, and no further than
// its kind can go. Lower says that it is the least value in the frame, and not the greatest.
func (s *scope) moved(p place, value, step *expr.Expr, up, lower bool) *expr.Expr {
	kind, by := value.Type.Kind, step.Type.Kind
	call := p.call
	operator, beyond := "-", "<"
	if up {
		operator, beyond = "+", ">"
	}
	result := call(operator, value, step)
	switch {
	case kind.IsInteger():
		edge := [...]int64{changelog.Int2: math.MaxInt16, changelog.Int4: math.MaxInt32, changelog.Int8: math.MaxInt64}[kind]
		back := "-"
		if !up {
			edge, back = -edge-1, "+"
		}
		last := call(back, expr.Int(changelog.Int8, edge), step)
		result = p.must(expr.Case(call(beyond, value, last), expr.Int(changelog.Int8, edge), result))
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
