package expr

import (
	"bytes"
	"slices"

	"streamsql/changelog"
)

// Walk visits e and, wherever visit returns true, the arguments below. A nil e is empty.
func Walk(e *Expr, visit func(*Expr) bool) {
	if e != nil && visit(e) {
		for _, arg := range e.Args {
			Walk(arg, visit)
		}
	}
}

// Contains reports whether any node of e passes the test.
func Contains(e *Expr, test func(*Expr) bool) (found bool) {
	Walk(e, func(e *Expr) bool {
		found = found || test(e)
		return !found
	})
	return found
}

// Rewrite replaces each node of e, arguments first, by what replace returns for
// it: the node itself, or nil, to keep it. Replacements are not visited again.
func Rewrite(e *Expr, replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	var args []*Expr
	for i, arg := range e.Args {
		if changed := Rewrite(arg, replace); changed != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = changed
		}
	}
	if args != nil {
		e = e.WithArgs(args...)
	}
	if replaced := replace(e); replaced != nil {
		return replaced
	}
	return e
}

// WithArgs returns e with other arguments of the same types.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	c := *e
	c.Args = args
	return &c
}

func (e *Expr) withType(t changelog.Type) *Expr {
	c := *e
	c.Type = t
	return &c
}

// IsNull reports whether e is the constant NULL.
func (e *Expr) IsNull() bool { return e.Op == OpConstant && changelog.StartsWithNull(e.Value) }

// IsBool reports whether e is the given boolean constant.
func (e *Expr) IsBool(b bool) bool {
	word, ok := e.Word()
	return ok && e.Type.Kind == changelog.Bool && (word != 0) == b
}

// Word returns the value of a non-NULL constant of a Fixed kind.
func (e *Expr) Word() (word int64, ok bool) {
	if e.Op != OpConstant || e.IsNull() || e.Type.Kind.Layout() != changelog.Fixed {
		return 0, false
	}
	word, _ = changelog.ReadWord(e.Value)
	return word, true
}

// Vector returns the value of a constant.
func (e *Expr) Vector() *changelog.Vector {
	v := changelog.NewVector(e.Type)
	v.ReadValue(e.Value)
	return v
}

// Equal reports whether a and b are written alike.
func Equal(a, b *Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return sameNode(a, b) && slices.EqualFunc(a.Args, b.Args, Equal)
}

func sameNode(a, b *Expr) bool {
	return a.Op == b.Op && a.Index == b.Index && a.Name == b.Name && a.Type.Equal(b.Type) && bytes.Equal(a.Value, b.Value)
}

// Conjuncts returns the terms whose AND is e. Nil and TRUE have none.
func Conjuncts(e *Expr) (terms []*Expr) {
	Walk(e, func(e *Expr) bool {
		if e.Op != OpAnd && !e.IsBool(true) {
			terms = append(terms, e)
		}
		return e.Op == OpAnd
	})
	return terms
}

// Columns returns the input columns that the expressions read, in order and each once.
func Columns(exprs ...*Expr) (columns []int) {
	for _, e := range exprs {
		Walk(e, func(e *Expr) bool {
			if e.Op == OpColumn {
				columns = append(columns, e.Index)
			}
			return true
		})
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Volatility says what besides its arguments a result depends on.
type Volatility uint8

// The volatilities, from the least.
const (
	Immutable Volatility = iota
	Stable               // on Env.Zone or Env.Setting
	Clock                // on Env.Now
	Volatile             // differs for each row
)

// VolatilityOf returns the greatest volatility of any part of e.
func VolatilityOf(e *Expr) (most Volatility) {
	Walk(e, func(e *Expr) bool {
		most = max(most, ownVolatility(e))
		return true
	})
	return most
}

func ownVolatility(e *Expr) Volatility {
	if e.Op == OpCast && castUsesZone(e.Args[0].Type, e.Type) {
		return Stable
	}
	if f := functionOf(e); f != nil {
		return f.Volatility
	}
	return Immutable
}

// ReadsSession reports whether e itself is a call of a function that needs a session.
func ReadsSession(e *Expr) bool {
	f := functionOf(e)
	return f != nil && f.ReadsSession
}

// Strict reports whether e is NULL whenever any of its own arguments is.
func Strict(e *Expr) bool {
	if e.Op == OpCall {
		f := functionOf(e)
		return f != nil && !f.TakesNulls
	}
	return e.Op == OpCast || e.Op == OpField || e.Op == OpTry
}

// CanFail reports whether there may be a row for which e cannot be computed.
func CanFail(e *Expr) bool {
	switch e.Op {
	case OpTry:
		return false
	case OpMap:
		return true
	case OpCast:
		if castCanFail(e.Args[0].Type, e.Type) {
			return true
		}
	case OpCall, OpAny, OpAll:
		if f := functionOf(e); f == nil || !f.Total && (f.TotalFor == nil || !f.TotalFor(e.Args)) {
			return true
		}
	default:
	}
	return slices.ContainsFunc(e.Args, CanFail)
}

// TypesOf returns the types of some expressions.
func TypesOf(list []*Expr) []changelog.Type {
	types := make([]changelog.Type, len(list))
	for i, e := range list {
		types[i] = e.Type
	}
	return types
}

// IndexOf returns the position of the first of a list that is [Equal] to e, or -1.
func IndexOf(list []*Expr, e *Expr) int {
	return slices.IndexFunc(list, func(item *Expr) bool { return Equal(item, e) })
}
