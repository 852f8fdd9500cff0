package expr

import (
	"slices"
	"sync"

	"streamsql/changelog"
)

// candidate is an overload that can take a call's arguments.
type candidate struct {
	function *Function
	// positions has each argument's parameter, if any is passed by name.
	positions []int
	// targets has the type that each argument must become.
	targets []changelog.Type
	bound   bindings
}

func (c *candidate) position(arg int) int {
	if c.positions == nil {
		return arg
	}
	return c.positions[arg]
}

func (c *candidate) declared(arg int) changelog.Type { return c.function.param(c.position(arg)) }

// plainCall is a call of up to two arguments whose types are just kinds.
type plainCall struct {
	name  string
	count int
	kinds [2]changelog.Kind
}

// resolved has the candidate for each plainCall that has had one.
var resolved = struct {
	sync.RWMutex
	calls map[plainCall]*candidate
}{calls: map[plainCall]*candidate{}}

// resolve is choose, which it spares a plain call that has been seen before.
func resolve(name string, types []changelog.Type, names []string) (*candidate, error) {
	call := plainCall{name: name, count: len(types)}
	if names != nil || len(types) > len(call.kinds) || slices.ContainsFunc(types, func(t changelog.Type) bool { return !t.Equal(t.Kind.Type()) }) {
		return choose(name, types, names)
	}
	for i, t := range types {
		call.kinds[i] = t.Kind
	}
	resolved.RLock()
	known := resolved.calls[call]
	resolved.RUnlock()
	if known != nil {
		return known, nil
	}
	chosen, err := choose(name, types, nil)
	if err == nil {
		call.name = chosen.function.Name // The caller's may be a part of a long statement.
		resolved.Lock()
		resolved.calls[call] = chosen
		resolved.Unlock()
	}
	return chosen, err
}

// choose picks an overload by the steps of the chapter "Type Conversion" in PostgreSQL's manual.
func choose(name string, types []changelog.Type, names []string) (*candidate, error) {
	overloads := registry()[name]
	if exact := resolveExactly(name, overloads, types); exact != nil && names == nil {
		return exact, nil
	}
	var candidates []*candidate
	for _, f := range overloads {
		if c := match(f, types, names); c != nil {
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return nil, ErrNoFunction(name, types, names)
	}
	keepBest := func(counts func(arg, param changelog.Type) bool) {
		candidates = best(candidates, func(c *candidate) (score int) {
			for i, t := range types {
				if counts(t, c.declared(i)) {
					score++
				}
			}
			return score
		})
	}
	keepBest(func(arg, param changelog.Type) bool { return arg.Kind == param.Kind })
	keepBest(func(arg, param changelog.Type) bool {
		return arg.Kind == param.Kind || preferred(param.Kind) && categoryOf(arg.Kind) == categoryOf(param.Kind)
	})
	for i, t := range types {
		if t.Kind == changelog.Unknown {
			candidates = settleUnknown(candidates, i)
		}
	}
	if known, ok := onlyKnownType(types); ok {
		keepBest(func(_, param changelog.Type) bool { return isPolymorphic(param) || CanCast(known, param, Implicit) })
	}
	keepBest(func(_, param changelog.Type) bool { return !isPolymorphic(param) })
	if len(candidates) > 1 {
		return nil, ErrAmbiguous(name, types, names)
	}
	return candidates[0], nil
}

// resolveExactly finds an overload that is declared with the very types. The
// untyped operand of a binary operator is taken to be like the other.
func resolveExactly(name string, overloads []*Function, types []changelog.Type) *candidate {
	assumed := types
	if known, ok := onlyKnownType(types); ok && len(types) == 2 && IsOperator(name) {
		assumed = []changelog.Type{known, known}
	}
	for _, f := range overloads {
		if slices.EqualFunc(assumed, f.Params, func(arg, param changelog.Type) bool { return arg.Kind == param.Kind }) {
			if c := match(f, types, nil); c != nil {
				return c
			}
		}
	}
	return nil
}

func onlyKnownType(types []changelog.Type) (known changelog.Type, ok bool) {
	for _, t := range types {
		switch {
		case t.Kind == changelog.Unknown:
		case !ok:
			known, ok = t, true
		case t.Kind != known.Kind:
			return known, false
		}
	}
	return known, ok
}

// best keeps the candidates with the highest score.
func best(candidates []*candidate, score func(*candidate) int) []*candidate {
	kept, highest := candidates[:0], 0
	for _, c := range candidates {
		switch s := score(c); {
		case s > highest:
			kept, highest = append(kept[:0], c), s
		case s == highest:
			kept = append(kept, c)
		}
	}
	return kept
}

// settleUnknown reads an untyped argument as a string if it can, or else as the
// one category that all candidates want, and then as that category's preferred type.
func settleUnknown(candidates []*candidate, arg int) []*candidate {
	wants := func(c *candidate) category { return categoryOf(c.declared(arg).Kind) }
	chosen := wants(candidates[0])
	switch {
	case slices.ContainsFunc(candidates, func(c *candidate) bool { return wants(c) == stringCategory }):
		chosen = stringCategory
	case slices.ContainsFunc(candidates, func(c *candidate) bool { return wants(c) != chosen }):
		return candidates
	}
	return best(candidates, func(c *candidate) int {
		switch {
		case wants(c) != chosen:
			return 0
		case preferred(c.declared(arg).Kind):
			return 2
		}
		return 1
	})
}

// match returns f as a candidate, or nil if it cannot take the arguments.
func match(f *Function, types []changelog.Type, names []string) *candidate {
	if len(types) < len(f.Params)-len(f.Defaults) || len(types) > len(f.Params) && !f.Variadic {
		return nil
	}
	c := candidate{function: f}
	if names != nil {
		if c.positions = place(f, names); c.positions == nil {
			return nil
		}
	}
	for i, t := range types {
		if !c.bound.add(c.declared(i), t) {
			return nil
		}
	}
	if f.Accepts != nil && !f.Accepts(types) {
		return nil
	}
	for i, t := range types {
		if t.Kind == changelog.Unknown {
			c.bound.loosen(c.declared(i))
		}
	}
	matched := c
	matched.targets = make([]changelog.Type, len(types))
	for i, t := range types {
		if param := c.declared(i); param.Kind == anyKind {
			matched.targets[i] = Settled(t)
		} else {
			matched.targets[i] = c.bound.substitute(param)
		}
	}
	return &matched
}

// place returns the parameter of each argument, or nil if the names do not fit.
func place(f *Function, names []string) []int {
	positions := make([]int, len(names))
	given := make([]bool, len(f.Params))
	for i, name := range names {
		position := i
		if name != "" {
			position = slices.Index(f.Names, name)
		}
		if position < 0 || position >= len(given) || given[position] {
			return nil
		}
		positions[i], given[position] = position, true
	}
	if slices.Contains(given[:len(given)-len(f.Defaults)], false) {
		return nil
	}
	return positions
}

// bindings are the types that AnyElement and AnyKey stand for.
type bindings [2]changelog.Type

func isPolymorphic(t changelog.Type) bool {
	return t.Kind >= anyKind || slices.ContainsFunc(t.Fields, func(f changelog.Column) bool { return isPolymorphic(f.Type) })
}

// add reports whether arg can be passed for param, and notes what that implies.
func (b *bindings) add(param, arg changelog.Type) (ok bool) {
	switch {
	case param.Kind == anyKind || arg.Kind == changelog.Unknown:
		return true
	case param.Kind > anyKind:
		bound := &b[param.Kind-elementKind]
		*bound, ok = commonType(*bound, arg)
		return ok
	case !isPolymorphic(param):
		return CanCast(arg, param, Implicit)
	}
	return param.Kind == arg.Kind && slices.EqualFunc(param.Fields, arg.Fields, func(p, a changelog.Column) bool {
		return b.add(p.Type, a.Type)
	})
}

// loosen drops the modifiers of the types that param stands for, since an untyped argument need not fit them.
func (b *bindings) loosen(param changelog.Type) {
	if param.Kind > anyKind {
		b[param.Kind-elementKind] = Unmodified(b[param.Kind-elementKind])
	}
	for _, field := range param.Fields {
		b.loosen(field.Type)
	}
}

func (b *bindings) substitute(t changelog.Type) changelog.Type {
	switch {
	case t.Kind > anyKind:
		return Settled(b[t.Kind-elementKind])
	case isPolymorphic(t):
		return mapFields(t, b.substitute)
	}
	return t
}
