package function

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register("Conditionals", func(f *family) {
		elem, anything := expr.AnyElement, expr.AnyType
		coalesce := func(args []*expr.Expr) (*expr.Expr, error) { return expr.Coalesce(args...) }
		f.add("coalesce", "The first argument that is not NULL. Later ones cannot make it fail.", inlined(types{anything}, elem, coalesce).variadic())
		f.add("ifnull", "The first argument, or the second if that is NULL (Flink).", inlined(types{anything, anything}, elem, coalesce))
		f.add("if", "The second argument if the first is true, or else the third (Flink).",
			inlined(types{tBool.Type, anything, anything}, elem, func(args []*expr.Expr) (*expr.Expr, error) { return expr.Case(args...) }))
		f.add("nullif", "The first argument, or NULL if it equals the second.", vectorized(types{elem, elem}, elem, always(nullIf)).
			takesNulls().total().accepting(ordered).returning(firstType),
			nullIfOfReal(types{tFloat4.Type, tFloat8.Type}, 0), nullIfOfReal(types{tFloat8.Type, tFloat4.Type}, 1))
		f.add("greatest", "The greatest argument that is not NULL.", extreme(1))
		f.add("least", "The least argument that is not NULL.", extreme(-1))
		f.add("num_nulls", "How many arguments are NULL.", countNulls(true))
		f.add("num_nonnulls", "How many arguments are not NULL.", countNulls(false))
		f.add("elt", "The nth of the other arguments, from 1, or NULL (Flink).",
			rowwise(types{tInt8.Type, elem}, elem, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
				n := args[0].Words[i]
				if args[0].IsNull(i) || n < 1 || n >= int64(len(args)) {
					return expr.ErrNull
				}
				out.AppendFrom(args[n], i)
				return nil
			})).variadic().takesNulls().total())
	})
}

// ordered reports whether values of the types can be compared.
func ordered(args types) bool { return !slices.ContainsFunc(args, hasJSON) }

func firstType(args []*expr.Expr) changelog.Type { return args[0].Type }

func nullIf(f *expr.Frame) {
	a, b := f.Args[0], f.Args[1]
	copy(f.Words(), a.Words)
	f.Out.ShareWith(a)
	f.Out.Nulls.Or(a.Nulls)
	for i := range f.Len {
		if !a.IsNull(i) && !b.IsNull(i) && changelog.Compare(a, i, b, i) == 0 {
			f.Out.Nulls.Set(i)
		}
	}
}

// nullIfOfReal has a real at the given position meet an exact number as double precision, as "=" does.
func nullIfOfReal(params types, position int) body {
	return castingArgs("nullif", params, nil, params[0]).accepting(func(args types) bool {
		return args[position].Kind == changelog.Float4 && args[1-position].Kind.IsNumber() && !args[1-position].Kind.IsFloat()
	})
}

func extreme(sign int) body {
	return rowwise(types{expr.AnyElement}, expr.AnyElement, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		best := args[0]
		for _, arg := range args[1:] {
			if !arg.IsNull(i) && (best.IsNull(i) || changelog.Compare(arg, i, best, i)*sign > 0) {
				best = arg
			}
		}
		out.AppendFrom(best, i)
		return nil
	})).variadic().takesNulls().total().accepting(ordered)
}

func countNulls(null bool) body {
	return vectorized(types{expr.AnyType}, tInt4.Type, always(func(f *expr.Frame) {
		words := f.Words()
		clear(words)
		for _, arg := range f.Args {
			for i := range words {
				words[i] += bit(arg.IsNull(i) == null)
			}
		}
	})).variadic().takesNulls().total()
}
