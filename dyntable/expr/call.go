package expr

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Call resolves a function or operator, and casts the arguments to fit. Casts
// that change no value (to a wider integer or float, or to text from varchar or
// char) are left out, so 'bigint = integer' compares its operands as they are.
func Call(name string, args ...*Expr) (*Expr, error) { return CallNamed(name, args, nil) }

// CallNamed is [Call] with a name, or "" for a positional one, for each argument.
func CallNamed(name string, args []*Expr, names []string) (*Expr, error) {
	if len(args) == 2 && args[0].Op == OpRow && args[1].Op == OpRow && isComparison(name) {
		return compareRows(name, args[0].Args, args[1].Args)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		names = nil
	}
	args = unstacked(args)
	chosen, err := resolve(name, TypesOf(args), names)
	if err != nil {
		return nil, err
	}
	f := chosen.function
	placed := make([]*Expr, max(len(args), len(f.Params)))
	for i, arg := range args {
		position := chosen.position(i)
		if f.Inline != nil && f.param(position).Kind == anyKind {
			placed[position] = arg
		} else if placed[position], err = pass(arg, chosen.targets[i]); err != nil {
			return nil, err
		}
	}
	for i, arg := range placed {
		if arg == nil {
			literal := Literal(f.Defaults[i-len(f.Params)+len(f.Defaults)])
			if placed[i], err = pass(literal, chosen.bound.substitute(f.Params[i])); err != nil {
				return nil, err
			}
		}
	}
	if f.Inline != nil {
		return f.Inline(placed)
	}
	result := chosen.bound.substitute(f.Result)
	if f.ResultFor != nil {
		result = f.ResultFor(placed)
	}
	return &Expr{Op: OpCall, Type: result, Name: name, Args: placed}, nil
}

// pass makes arg fit a parameter.
func pass(arg *Expr, param changelog.Type) (*Expr, error) {
	asIs := arg.Type.Kind == param.Kind && len(param.Fields) == 0 && (arg.Type.Alias == changelog.Padded) == (param.Alias == changelog.Padded) ||
		(arg.Op != OpConstant || arg.Type.FirstSubscript() == 0) && Widens(arg.Type, param)
	if asIs && !needsLookup(arg.Type, param) {
		return arg, nil
	}
	return Cast(arg, param, Implicit)
}

func isComparison(name string) bool {
	switch name {
	case "=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from":
		return true
	}
	return false
}

// compareRows compares two row constructors field by field, so that a NULL field can make the result NULL.
func compareRows(name string, left, right []*Expr) (*Expr, error) {
	if len(left) != len(right) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "unequal number of entries in row expressions")
	}
	ordering := name != "<>" && (name[0] == '<' || name[0] == '>')
	if ordering && len(left) > 1 {
		half := len(left) / 2
		decided, err := compareRows(name[:1], left[:half], right[:half])
		if err != nil {
			return nil, err
		}
		tied, err := compareRows("=", left[:half], right[:half])
		if err != nil {
			return nil, err
		}
		rest, err := compareRows(name, left[half:], right[half:])
		return Or(decided, And(tied, rest)), err
	}
	terms := make([]*Expr, len(left))
	for i := range terms {
		var err error
		if terms[i], err = Call(name, left[i], right[i]); err != nil {
			return nil, err
		}
	}
	if name == "<>" || name == "is distinct from" {
		return Or(terms...), nil
	}
	return And(terms...), nil
}

// functionOf returns the overload that a built expression calls, or nil: the one
// that takes its arguments with the least widening.
func functionOf(e *Expr) *Function {
	var few [4]changelog.Type
	types := few[:0]
	switch e.Op {
	case OpCall:
		for _, arg := range e.Args {
			types = append(types, arg.Type)
		}
	case OpAny, OpAll:
		types = append(types, e.Args[0].Type, e.Args[1].Type.Elem())
	default:
		return nil
	}
	var best *Function
	least := 0
	for _, f := range registry()[e.Name] {
		cost, ok := f.widening(types)
		if ok && f.Inline == nil && (best == nil || cost < least) && (f.Accepts == nil || f.Accepts(slices.Clone(types))) {
			best, least = f, cost
		}
		if best != nil && least == 0 {
			break
		}
	}
	return best
}

// widening measures how far the types are from the parameters, if they fit with no real cast.
func (f *Function) widening(types []changelog.Type) (cost int, ok bool) {
	if len(types) != len(f.Params) && (!f.Variadic || len(types) < len(f.Params)) {
		return 0, false
	}
	const polymorphic, untyped = 4, 8
	elementDepth := -1
	for i, t := range types {
		switch param := f.param(i); {
		case param.Kind == anyKind:
			cost += untyped
		case isPolymorphic(param):
			if len(param.Fields) > 0 && param.Kind != t.Kind {
				return 0, false
			}
			if param.Kind == elementKind || param.Kind == changelog.Array && param.Elem().Kind == elementKind {
				// This tells an array of arrays and its element from two arrays.
				depth := arrayDepth(t) - arrayDepth(param)
				if elementDepth >= 0 && depth != elementDepth {
					return 0, false
				}
				elementDepth = depth
			}
			cost += polymorphic - len(param.Fields)
		case !Widens(t, param):
			return 0, false
		default:
			cost += max(int(param.Kind)-int(t.Kind), int(t.Kind)-int(param.Kind))
		}
	}
	return cost, true
}

func arrayDepth(t changelog.Type) (depth int) {
	for ; t.Kind == changelog.Array; t = t.Elem() {
		depth++
	}
	return depth
}

func (f *Function) param(i int) changelog.Type { return f.Params[min(i, len(f.Params)-1)] }

// IsOperator reports whether name is written between or beside its operands.
func IsOperator(name string) bool {
	switch name {
	case "not", "like", "ilike":
		return true
	}
	return strings.HasPrefix(name, "is ") || strings.ContainsAny(name, "+-*/<>=~!@#%^&|?")
}

func describeCall(name string, types []changelog.Type, names []string) string {
	words := make([]string, len(types))
	for i, t := range types {
		words[i] = t.Base().String()
		if names != nil && names[i] != "" {
			words[i] = names[i] + " => " + words[i]
		}
	}
	if IsOperator(name) && len(words) > 0 {
		return strings.Join(slices.Insert(words, len(words)-1, name), " ")
	}
	return name + "(" + strings.Join(words, ", ") + ")"
}

// ErrNoFunction is the error for a call that no overload fits. Names has those of its named arguments.
func ErrNoFunction(name string, types []changelog.Type, names []string) error {
	const hint = "No %s matches the given name and argument types. You might need to add explicit type casts."
	call := describeCall(name, types, names)
	if IsOperator(name) {
		return sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", call).WithHint(hint, "operator")
	}
	return sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", call).WithHint(hint, "function")
}

// ErrAmbiguous is the error for a call that several overloads fit equally well.
func ErrAmbiguous(name string, types []changelog.Type, names []string) error {
	const hint = "Could not choose a best candidate %s. You might need to add explicit type casts."
	call := describeCall(name, types, names)
	if IsOperator(name) {
		return sqlerr.New(sqlerr.AmbiguousFunction, "operator is not unique: %s", call).WithHint(hint, "operator")
	}
	return sqlerr.New(sqlerr.AmbiguousFunction, "function %s is not unique", call).WithHint(hint, "function")
}
