package aggregate

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// Signature is the types of one form of an aggregate function. A caller casts the
// arguments to Args and the direct arguments to Direct.
type Signature struct {
	Args, Direct []changelog.Type
	Result       changelog.Type
}

type resolver func(args, direct []changelog.Type) (Signature, bool)

// Resolve picks the form of an aggregate function that takes the given arguments,
// directly or by implicit casts. Only an ordered-set function has direct arguments.
func Resolve(name string, args, direct []changelog.Type) (Signature, error) {
	if d := find(name); d != nil {
		if signature, ok := d.resolve(args, direct); ok && len(signature.Direct) == len(direct) {
			return signature, nil
		}
	}
	all := slices.Concat(direct, args)
	if len(args) == 1 && args[0].Kind == changelog.Unknown && takesAny(name, changelog.Int4) {
		return Signature{}, expr.ErrAmbiguous(name, all, nil)
	}
	return Signature{}, expr.ErrNoFunction(name, all, nil)
}

// takesAny reports whether the function has a form whose one argument is of the kind.
func takesAny(name string, kind changelog.Kind) bool {
	d := find(name)
	if d == nil {
		return false
	}
	_, ok := d.resolve(types(kind), nil)
	return ok
}

func types(kinds ...changelog.Kind) []changelog.Type {
	list := make([]changelog.Type, len(kinds))
	for i, k := range kinds {
		list[i] = k.Type()
	}
	return list
}

// known gives an untyped literal the type text, and drops a modifier other than the length to which a char(n) is padded.
func known(t changelog.Type) changelog.Type {
	switch t.Kind {
	case changelog.Unknown:
		return changelog.Text.Type()
	case changelog.Char:
		return t
	}
	return t.Base()
}

func textual(t changelog.Type) bool { return t.Kind.IsText() || t.Kind == changelog.Unknown }

func numeric(t changelog.Type) bool { return t.Kind.IsNumber() || t.Kind == changelog.Unknown }

// form is one argument kind of a function, the kind that it is cast to, and the result.
type form struct{ given, taken, result changelog.Kind }

// unary resolves a function of one argument from a list of its forms.
func unary(forms ...form) resolver {
	return func(args, _ []changelog.Type) (Signature, bool) {
		for _, f := range forms {
			if len(args) == 1 && args[0].Kind == f.given {
				return Signature{Args: types(f.taken), Result: f.result.Type()}, true
			}
		}
		return Signature{}, false
	}
}

func gives(arg, result changelog.Kind) form { return form{arg, arg, result} }

func keeps(arg changelog.Kind) form { return form{arg, arg, arg} }

var (
	timeAsInterval = form{changelog.Time, changelog.Interval, changelog.Interval}

	sumForms = unary(
		gives(changelog.Int2, changelog.Int8), gives(changelog.Int4, changelog.Int8), gives(changelog.Int8, changelog.Numeric),
		keeps(changelog.Numeric), keeps(changelog.Float4), keeps(changelog.Float8), keeps(changelog.Interval), timeAsInterval)
	meanForms = []form{
		gives(changelog.Int2, changelog.Numeric), gives(changelog.Int4, changelog.Numeric), gives(changelog.Int8, changelog.Numeric),
		keeps(changelog.Numeric), gives(changelog.Float4, changelog.Float8), keeps(changelog.Float8),
	}
	avgForms    = unary(slices.Concat(meanForms, []form{keeps(changelog.Interval), timeAsInterval})...)
	spreadForms = unary(slices.Concat(meanForms, []form{{changelog.Unknown, changelog.Float8, changelog.Float8}})...)
	boolForms   = unary(keeps(changelog.Bool), form{changelog.Unknown, changelog.Bool, changelog.Bool})
	bitForms    = unary(keeps(changelog.Int2), keeps(changelog.Int4), keeps(changelog.Int8))
)

// anyTo resolves a function of n arguments of any types.
func anyTo(n int, result changelog.Kind) resolver {
	return func(args, _ []changelog.Type) (Signature, bool) {
		signature := Signature{Result: result.Type()}
		for _, t := range args {
			signature.Args = append(signature.Args, known(t))
		}
		return signature, len(args) == n
	}
}

// pairTo resolves a function of two numbers, which it takes as double precision.
func pairTo(result changelog.Kind) resolver {
	return func(args, _ []changelog.Type) (Signature, bool) {
		return Signature{Args: types(changelog.Float8, changelog.Float8), Result: result.Type()},
			len(args) == 2 && numeric(args[0]) && numeric(args[1])
	}
}

func countForms(args, direct []changelog.Type) (Signature, bool) {
	return anyTo(min(len(args), 1), changelog.Int8)(args, direct)
}

// pickForms resolves a function that returns one of its values.
func pickForms(args, _ []changelog.Type) (Signature, bool) {
	if len(args) != 1 {
		return Signature{}, false
	}
	t := known(args[0])
	return Signature{Args: []changelog.Type{t}, Result: t}, true
}

func extremeForms(args, direct []changelog.Type) (Signature, bool) {
	if len(args) != 1 {
		return Signature{}, false
	}
	switch args[0].Kind {
	case changelog.Bool, changelog.UUID, changelog.JSON, changelog.JSONB, changelog.Map:
		return Signature{}, false
	case changelog.Varchar:
		args = types(changelog.Text)
	}
	return pickForms(args, direct)
}

func arrayForms(args, _ []changelog.Type) (Signature, bool) {
	if len(args) != 1 || args[0].Kind == changelog.Unknown {
		return Signature{}, false
	}
	return Signature{Args: []changelog.Type{known(args[0])}, Result: changelog.ArrayOf(known(args[0]))}, true
}

func multisetForms(args, direct []changelog.Type) (Signature, bool) {
	signature, ok := pickForms(args, direct)
	signature.Result = changelog.MultisetOf(signature.Result)
	return signature, ok
}

func stringForms(args, _ []changelog.Type) (Signature, bool) {
	binary := func(t changelog.Type) bool { return t.Kind == changelog.Bytea || t.Kind == changelog.Unknown }
	switch {
	case len(args) != 2:
		return Signature{}, false
	case textual(args[0]) && textual(args[1]):
		return Signature{Args: types(changelog.Text, changelog.Text), Result: changelog.Text.Type()}, true
	}
	return Signature{Args: types(changelog.Bytea, changelog.Bytea), Result: changelog.Bytea.Type()},
		binary(args[0]) && binary(args[1])
}

func listForms(args, _ []changelog.Type) (Signature, bool) {
	return Signature{Args: slices.Repeat(types(changelog.Text), len(args)), Result: changelog.Text.Type()},
		(len(args) == 1 || len(args) == 2) && textual(args[0]) && textual(args[len(args)-1])
}

// percentile completes a signature with its direct argument: a fraction, or an
// array of fractions, which makes the result an array.
func percentile(signature Signature, direct []changelog.Type) (Signature, bool) {
	if len(direct) != 1 {
		return Signature{}, false
	}
	signature.Direct = types(changelog.Float8)
	if direct[0].Kind != changelog.Array {
		return signature, numeric(direct[0])
	}
	signature.Direct[0], signature.Result = changelog.ArrayOf(signature.Direct[0]), changelog.ArrayOf(signature.Result)
	return signature, numeric(direct[0].Elem())
}

func continuousForms(args, direct []changelog.Type) (Signature, bool) {
	kind := changelog.Float8
	switch {
	case len(args) != 1:
		return Signature{}, false
	case args[0].Kind == changelog.Interval || args[0].Kind == changelog.Time:
		kind = changelog.Interval
	case !numeric(args[0]):
		return Signature{}, false
	}
	return percentile(Signature{Args: types(kind), Result: kind.Type()}, direct)
}

func discreteForms(args, direct []changelog.Type) (Signature, bool) {
	signature, ok := pickForms(args, direct)
	if !ok {
		return Signature{}, false
	}
	return percentile(signature, direct)
}
