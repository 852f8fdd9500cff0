package expr

import (
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Stacked is PostgreSQL's reading of the constructor that [Array] built: if its
// elements are arrays, they become the rows of an array of one more dimension.
func Stacked(array *Expr) *Expr {
	if elem := array.Type.Elem(); elem.IsFlatArray() {
		return &Expr{Op: OpCast, Type: changelog.ArrayOf(elem.Elem()), Name: string(Explicit), Args: []*Expr{array}}
	}
	return array
}

func isStacked(e *Expr) bool {
	return e.Op == OpCast && e.Args[0].Op == OpArray && e.Type.IsFlatArray() && e.Args[0].Type.IsNestedArray()
}

// unstacked undoes [Stacked] for those of args that stand beside an array of arrays.
func unstacked(args []*Expr) []*Expr {
	if !slices.ContainsFunc(args, isStacked) || !slices.ContainsFunc(args, func(e *Expr) bool { return e.Type.IsNestedArray() }) {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if isStacked(arg) {
			args[i] = arg.Args[0]
		}
	}
	return args
}

// changesNesting reports whether one type is an array of arrays, and the other an array of something else.
func changesNesting(from, to changelog.Type) bool {
	return from.Kind == changelog.Array && to.Kind == changelog.Array && from.IsNestedArray() != to.IsNestedArray() &&
		from.Elem().Kind != changelog.Unknown
}

// stackArrays casts an array of arrays to an array of several dimensions.
func stackArrays(from, to changelog.Type, context CastContext, zone *time.Location) Kernel {
	if via := changelog.ArrayOf(to); !Widens(from, via) {
		return castVia(from, via, to, context, zone)
	}
	return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
		return out.AppendGrown(changelog.AppendStacked(out.Data, in.Bytes(i)))
	})
}

var errOneDimension = sqlerr.New(sqlerr.ArraySubscriptError, "cannot cast an array of one dimension to an array of arrays")

// nestArrays is the inverse of stackArrays.
func nestArrays(from, to changelog.Type, context CastContext, zone *time.Location) Kernel {
	if via := changelog.ArrayOf(from); !Widens(via, to) {
		return castVia(from, via, to, context, zone)
	}
	parts := changelog.NewParts(to)
	return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
		array := in.Bytes(i)
		if len(array) > 0 && !changelog.IsMultidimensional(array) {
			return errOneDimension
		}
		parts[0].Reset()
		parts[0].ReadSubarrays(array)
		out.AppendPacked(parts)
		return nil
	})
}
