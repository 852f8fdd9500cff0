package expr

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// CastContext says where a cast is applied. Each allows what those before it do.
type CastContext string

// The contexts. The names are stored.
const (
	Implicit   CastContext = "implicit"   // to fit a function or another operand
	Assignment CastContext = "assignment" // to fit a column
	Explicit   CastContext = "explicit"   // CAST and ::
)

// Cast converts e to a type. An untyped literal is read at once, unless its
// value depends on the time zone, and an untyped parameter takes the type.
func Cast(e *Expr, to changelog.Type, context CastContext) (*Expr, error) {
	switch from := e.Type; {
	case to.Kind == changelog.Unknown || from.Equal(to) && sameNames(from, to):
		return e, nil
	case e.IsNull() && CanCast(from, to, context):
		return Null(to), nil
	case needsLookup(from, to) && CanCast(from, to, context):
		return castByLookup(e, to)
	case context == Explicit && to.Alias == changelog.Letter && CanCast(from, to, context):
		return firstLetter(e)
	case context == Explicit && to.Kind == changelog.Array && from.FirstSubscript() < to.FirstSubscript():
		to.Alias = changelog.FromZero
		return Cast(e, to, context)
	case from.Kind == changelog.Unknown && e.Op == OpParam:
		return Cast(e.withType(Unmodified(to)), to, context)
	case from.Kind == changelog.Unknown && e.Op == OpConstant:
		return castLiteral(e, to, context)
	case isStacked(e) && to.IsNestedArray():
		return Cast(e.Args[0], to, context)
	case from.Kind == to.Kind && (e.Op == OpArray && (from.IsFlatArray() || to.IsNestedArray()) || e.Op == OpMap || e.Op == OpRow && len(e.Args) == len(to.Fields)):
		return castConstructor(e, to, context)
	case !CanCast(from, to, context):
		return nil, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Base(), to.Base())
	case e.Op == OpConstant && Widens(from, to):
		return e.withType(to), nil
	}
	return &Expr{Op: OpCast, Type: to, Name: string(context), Args: []*Expr{e}}, nil
}

func castLiteral(e *Expr, to changelog.Type, context CastContext) (*Expr, error) {
	if to.Kind == changelog.Text {
		return e.withType(to), nil
	}
	text, _ := changelog.ReadSpan(e.Value)
	if to.Kind.IsTimestamp() || to.Kind == changelog.Date || to.Kind == changelog.Time {
		if moment, ok := namedMoment(text); ok {
			return Cast(moment, to, Explicit)
		}
	}
	v := changelog.NewVector(to)
	var err *sqlerr.Error
	if to.Kind.IsText() {
		if text, err = pgtext.FitText(text, to, context == Explicit); err == nil {
			v.AppendBytes(text)
		}
	} else {
		err = pgtext.Parser(to, time.UTC)(v, text)
	}
	switch {
	case err != nil:
		return nil, err
	case castUsesZone(e.Type, to):
		return &Expr{Op: OpCast, Type: to, Name: string(context), Args: []*Expr{e.withType(changelog.Text.Type())}}, nil
	}
	return Constant(v, 0), nil
}

// namedMoment returns the expression for a literal such as 'now' or 'tomorrow'.
func namedMoment(text []byte) (*Expr, bool) {
	if text = bytes.TrimSpace(text); len(text) > len("yesterday") {
		return nil, false
	}
	name := strings.ToLower(string(text))
	now := &Expr{Op: OpCall, Type: changelog.TimestampTZ.Type(), Name: "now"}
	day := slices.Index([]string{"yesterday", "today", "tomorrow"}, name)
	if day < 0 {
		return now, name == "now"
	}
	today := &Expr{Op: OpCast, Type: changelog.Date.Type(), Name: string(Explicit), Args: []*Expr{now}}
	return &Expr{Op: OpCall, Type: today.Type, Name: "+", Args: []*Expr{today, Int(changelog.Int4, int64(day-1))}}, true
}

// castConstructor casts each argument of ARRAY, ROW or MAP, so that literals get their types.
func castConstructor(e *Expr, to changelog.Type, context CastContext) (*Expr, error) {
	cast := &Expr{Op: e.Op, Type: to, Args: make([]*Expr, len(e.Args))}
	for i, arg := range e.Args {
		var err error
		if cast.Args[i], err = Cast(arg, to.Fields[i%len(to.Fields)].Type, context); err != nil {
			return nil, err
		}
	}
	return cast, nil
}

func sameNames(a, b changelog.Type) bool {
	return slices.EqualFunc(a.Fields, b.Fields, func(a, b changelog.Column) bool {
		return a.Label() == b.Label() && sameNames(a.Type, b.Type)
	})
}

// CanCast reports whether the context allows a cast between the types.
func CanCast(from, to changelog.Type, context CastContext) bool {
	f, t := from.Kind, to.Kind
	if f == changelog.Unknown || crossesReference(from, to) {
		return true
	}
	if changesNesting(from, to) {
		return context != Implicit && (from.IsNestedArray() && CanCast(from.Elem(), to, context) || to.IsNestedArray() && CanCast(from, to.Elem(), context))
	}
	if f == t {
		return slices.EqualFunc(from.Fields, to.Fields, func(a, b changelog.Column) bool { return CanCast(a.Type, b.Type, context) })
	}
	needed := leastContext(f, t)
	return needed == Implicit || needed == Assignment && context != Implicit || needed == context
}

// leastContext returns the first context that allows a cast between different kinds, or "".
func leastContext(from, to changelog.Kind) CastContext {
	switch {
	case from.IsText() && to.IsText():
		return Implicit
	case to.IsText():
		return Assignment
	case from.IsText():
		return Explicit
	case from.IsNumber() && to.IsNumber():
		if numberRank(from) < numberRank(to) {
			return Implicit
		}
		return Assignment
	case from == changelog.JSONB && (to.IsNumber() || to == changelog.Bool),
		from.IsInteger() && to == changelog.Bytea, from == changelog.Bytea && to.IsInteger():
		return Explicit
	}
	return otherCasts[kindPair{from, to}]
}

type kindPair struct{ from, to changelog.Kind }

var otherCasts = map[kindPair]CastContext{
	{changelog.Bool, changelog.Int4}:             Explicit,
	{changelog.Int4, changelog.Bool}:             Explicit,
	{changelog.Date, changelog.Timestamp}:        Implicit,
	{changelog.Date, changelog.TimestampTZ}:      Implicit,
	{changelog.Timestamp, changelog.TimestampTZ}: Implicit,
	{changelog.Time, changelog.Interval}:         Implicit,
	{changelog.Timestamp, changelog.Date}:        Assignment,
	{changelog.Timestamp, changelog.Time}:        Assignment,
	{changelog.TimestampTZ, changelog.Date}:      Assignment,
	{changelog.TimestampTZ, changelog.Time}:      Assignment,
	{changelog.TimestampTZ, changelog.Timestamp}: Assignment,
	{changelog.Interval, changelog.Time}:         Assignment,
	{changelog.JSON, changelog.JSONB}:            Assignment,
	{changelog.JSONB, changelog.JSON}:            Assignment,
}

// numberRank orders the number kinds so that each casts implicitly to those after it.
func numberRank(k changelog.Kind) changelog.Kind {
	if k.IsFloat() {
		return k + changelog.Numeric
	}
	return k
}

// Widens reports whether every value of one type is, bit for bit, the same value of the other.
func Widens(from, to changelog.Type) bool {
	f, t := from.Kind, to.Kind
	switch {
	case from.Alias == changelog.Padded || to.Alias == changelog.Padded:
		return from.Alias == to.Alias
	case f != t:
		return !to.Modified && (f < t && (f.IsInteger() && t.IsInteger() || f.IsFloat() && t.IsFloat()) ||
			f.IsText() && t.IsText() && t != changelog.Char)
	case to.Modified:
		return from.Modified && from.Scale == to.Scale && from.Precision <= to.Precision
	}
	return slices.EqualFunc(from.Fields, to.Fields, func(a, b changelog.Column) bool { return Widens(a.Type, b.Type) })
}

func castCanFail(from, to changelog.Type) bool {
	switch f, t := from.Kind, to.Kind; {
	case Widens(from, to):
		return false
	case to.Modified:
		return !t.IsTimestamp() || f != t
	default:
		return !t.IsText() && (!f.IsInteger() || !t.IsFloat() && t != changelog.Numeric)
	}
}

func castUsesZone(from, to changelog.Type) bool {
	return !Widens(from, to) && (hasInstant(from) != hasInstant(to) || from.Kind == changelog.Row && hasInstant(from))
}

func hasInstant(t changelog.Type) bool {
	return hasKind(t, changelog.TimestampTZ) || hasKind(t, changelog.TSTZRange)
}

func hasKind(t changelog.Type, kind changelog.Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f changelog.Column) bool { return hasKind(f.Type, kind) })
}

func mapFields(t changelog.Type, change func(changelog.Type) changelog.Type) changelog.Type {
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = change(t.Fields[i].Type)
	}
	return t
}

// Unmodified returns t without any modifier. The values of a char(n) must then hold their own padding.
func Unmodified(t changelog.Type) changelog.Type {
	if t.Kind == changelog.Char && t.Modified {
		return changelog.Padded.Type()
	}
	return mapFields(t.Base(), Unmodified)
}

// Settled returns t with text wherever it is Unknown.
func Settled(t changelog.Type) changelog.Type {
	switch {
	case t.Kind == changelog.Unknown:
		return changelog.Text.Type()
	case hasKind(t, changelog.Unknown):
		return mapFields(t, Settled)
	}
	return t
}
