package expr

import (
	"slices"

	"streamsql/changelog"
)

var oneRow = &changelog.Batch{Weights: []int64{1}}

// Value computes an expression that reads no column.
func Value(e *Expr, env *Env) (*changelog.Vector, error) {
	if e.Op == OpConstant {
		return e.Vector(), nil
	}
	if e.Op == OpParam {
		return (&compiler{env: env.orDefault()}).param(e)
	}
	evaluator, err := Compile([]*Expr{e}, env)
	if err != nil {
		return nil, err
	}
	values, errs := evaluator.Eval(oneRow)
	if len(errs) > 0 {
		return nil, errs[0].Err
	}
	return values[0], nil
}

// maxFoldedBytes keeps what a short call such as repeat builds out of stored plans.
const maxFoldedBytes = 1 << 16

// Fold computes the parts of e that are the same for every row and at every
// time, and drops the branches that they rule out. A part that fails stays as
// it is, to fail only for rows that need it. With a nil env, Stable parts stay
// too. Parameters always do.
func Fold(e *Expr, env *Env) *Expr {
	limit := Stable
	if env == nil {
		limit = Immutable
	}
	return Rewrite(e, func(e *Expr) *Expr {
		switch e.Op {
		case OpColumn, OpConstant, OpParam:
			return e
		case OpAnd, OpOr:
			return foldJunction(e)
		case OpCase:
			return foldCase(e)
		case OpCoalesce:
			return foldCoalesce(e)
		default:
		}
		if e.Op == OpCall && IsSet(e.Name) {
			return e
		}
		if slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op != OpConstant }) {
			if slices.ContainsFunc(e.Args, (*Expr).IsNull) && Strict(e) {
				return Null(e.Type)
			}
			return e
		}
		if ownVolatility(e) <= limit {
			if v, err := Value(e, env); err == nil && (e.Op != OpCall || len(v.Data) <= maxFoldedBytes) {
				return Constant(v, 0)
			}
		}
		return e
	})
}

func foldJunction(e *Expr) *Expr {
	decisive := e.Op == OpOr
	var kept []*Expr
	for _, arg := range e.Args {
		switch {
		case arg.IsBool(decisive):
			return arg
		case !arg.IsBool(!decisive):
			kept = append(kept, arg)
		}
	}
	return junction(e.Op, kept)
}

func foldCase(e *Expr) *Expr {
	var kept []*Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		condition, result := e.Args[i], e.Args[i+1]
		if condition.IsBool(true) {
			otherwise = result
			break
		}
		if condition.Op != OpConstant {
			kept = append(kept, condition, result)
		}
	}
	if len(kept) == 0 {
		return otherwise
	}
	return e.WithArgs(append(kept, otherwise)...)
}

func foldCoalesce(e *Expr) *Expr {
	kept := slices.DeleteFunc(slices.Clone(e.Args), (*Expr).IsNull)
	if last := slices.IndexFunc(kept, func(arg *Expr) bool { return arg.Op == OpConstant }); last >= 0 {
		kept = kept[:last+1]
	}
	switch len(kept) {
	case 0:
		return Null(e.Type)
	case 1:
		return kept[0]
	}
	return e.WithArgs(kept...)
}
