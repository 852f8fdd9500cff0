// Package function declares the built-in functions and operators. Importing it
// registers them with package expr.
//
// A scalar function is a plain Go function, lifted to vectors by func1, try2,
// append3 and their kin, with a codec for each parameter and for the result:
//
//	func init() {
//		register("Strings", func(f *family) {
//			f.add("starts_with", "Whether a string has a prefix.", func2(tText, tText, tBool, strings.HasPrefix))
//		})
//	}
//
// It is not called for rows with a NULL argument. To use the time zone, keep
// scratch space or prepare a constant argument, wrap it in perSite. For a loop
// over whole vectors there is vectorized, and for a set there is generated.
package function

import (
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// family collects the declarations under one heading of the reference.
type family struct {
	title     string
	functions []*expr.Function
}

// register adds a family. Families with one title share a heading.
func register(title string, declare func(*family)) {
	expr.Register(func() []*expr.Function {
		f := family{title: title}
		declare(&f)
		return f.functions
	})
}

// add declares overloads under one name, or under several separated by ", ".
func (f *family) add(names, doc string, overloads ...body) {
	for name := range strings.SplitSeq(names, ", ") {
		for _, b := range overloads {
			function := expr.Function(b)
			function.Name, function.Doc, function.Family = name, doc, f.title
			f.functions = append(f.functions, &function)
		}
	}
}

// body is an overload that has no name yet.
type body expr.Function

// types lists parameter types.
type types = []changelog.Type

// stable marks a dependence on the time zone or on a setting.
func (b body) stable() body { b.Volatility = expr.Stable; return b }

// ofSession marks a dependence on Env.Setting.
func (b body) ofSession() body { b.ReadsSession = true; return b.stable() }

// clock marks a dependence on Env.Now, which must be read for each batch.
func (b body) clock() body { b.Volatility = expr.Clock; return b }

// volatile marks a result that differs for each row.
func (b body) volatile() body { b.Volatility = expr.Volatile; return b }

// total promises that no row fails. The func lifters imply it.
func (b body) total() body { b.Total = true; return b }

// cheap says that a row takes a nanosecond or two.
func (b body) cheap() body { b.Cheap = true; return b }

// takesNulls has the function called for NULL arguments too. It is not for the lifters, which do not tell which those are.
func (b body) takesNulls() body { b.TakesNulls = true; return b }

// variadic lets the last parameter repeat.
func (b body) variadic() body { b.Variadic = true; return b }

// named names all the parameters.
func (b body) named(names ...string) body { b.Names = names; return b }

// defaults gives literals for the last parameters.
func (b body) defaults(literals ...string) body { b.Defaults = literals; return b }

// accepting narrows the argument types that polymorphic parameters take.
func (b body) accepting(test func(args types) bool) body { b.Accepts = test; return b }

// returning derives the result's type from the arguments.
func (b body) returning(result func(args []*expr.Expr) changelog.Type) body {
	b.ResultFor = result
	return b
}

// perSite builds a body anew for each call that is compiled, so that it can
// depend on the site and own state. It is also built once for a site with no
// arguments, to learn the signature.
func perSite(build func(s *expr.Site) body) body {
	b := build(&expr.Site{Env: &expr.Env{Zone: time.UTC}})
	b.Kernel = func(s *expr.Site) expr.Kernel { return build(s).Kernel(s) }
	return b
}

// zoned builds a body that depends on the time zone.
func zoned(build func(zone *time.Location) body) body {
	return perSite(func(s *expr.Site) body { return build(s.Env.Location()) }).stable()
}

// vectorized declares a function by its loop over whole vectors.
func vectorized(params types, result changelog.Type, prepare func(s *expr.Site) expr.Kernel) body {
	return body{Params: params, Result: result, Kernel: prepare}
}

// always is for a kernel that needs no preparation.
func always(kernel expr.Kernel) func(*expr.Site) expr.Kernel {
	return func(*expr.Site) expr.Kernel { return kernel }
}

// generated declares a set-returning function. A result of Row type has several columns.
func generated(params types, result changelog.Type, prepare func(s *expr.Site) expr.Generator) body {
	return body{Params: params, Result: result, Generator: prepare}
}

// inlined declares a function that stands for another expression. Arguments
// for expr.AnyType reach expand untouched. The result type is for the reference.
func inlined(params types, result changelog.Type, expand func(args []*expr.Expr) (*expr.Expr, error)) body {
	return body{Params: params, Result: result, Inline: expand}
}

// castingArgs declares an overload as a call of name with the arguments cast to other types.
// Those beyond the targets stay as they are.
func castingArgs(name string, params, targets types, result changelog.Type) body {
	return inlined(params, result, func(args []*expr.Expr) (*expr.Expr, error) {
		for i, target := range targets {
			var err error
			if args[i], err = expr.Cast(args[i], target, expr.Explicit); err != nil {
				return nil, err
			}
		}
		return expr.Call(name, args...)
	})
}

// commuted declares an operator as itself with the operands swapped.
func commuted(name string, left, right, result changelog.Type) body {
	return inlined(types{left, right}, result, func(args []*expr.Expr) (*expr.Expr, error) {
		return expr.Call(name, args[1], args[0])
	})
}

// converting declares a function that is a cast of its argument.
func converting(from, to changelog.Type) body {
	return inlined(types{from}, to, func(args []*expr.Expr) (*expr.Expr, error) { return expr.Cast(args[0], to, expr.Explicit) })
}

// withSwappedArguments is for a function whose two parameters are of one type.
func withSwappedArguments(b body) body {
	prepare := b.Kernel
	b.Kernel = func(s *expr.Site) expr.Kernel {
		kernel := prepare(&expr.Site{Env: s.Env, Args: types{s.Args[1], s.Args[0]}, Result: s.Result})
		return func(f *expr.Frame) {
			slices.Reverse(f.Args)
			kernel(f)
		}
	}
	return b
}
