package expr

import (
	"slices"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// category groups the kinds that resolution may exchange for one another.
type category uint8

const (
	numberCategory category = 100 + iota
	stringCategory
	datetimeCategory
)

func categoryOf(k changelog.Kind) category {
	switch {
	case k.IsNumber():
		return numberCategory
	case k.IsText():
		return stringCategory
	case k >= changelog.Date && k <= changelog.TimestampTZ:
		return datetimeCategory
	}
	return category(k)
}

func preferred(k changelog.Kind) bool {
	return k == changelog.Float8 || k == changelog.Text || k == changelog.TimestampTZ || k == changelog.Interval
}

// CommonType returns the type that the branches of the construct named what come to.
func CommonType(what string, types ...changelog.Type) (changelog.Type, error) {
	var common changelog.Type
	for _, t := range types {
		next, ok := commonType(common, t)
		if !ok {
			return t, sqlerr.New(sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", what, common.Base(), t.Base())
		}
		common = next
	}
	if slices.ContainsFunc(types, func(t changelog.Type) bool { return t.Kind == changelog.Unknown }) {
		common = Unmodified(common)
	}
	return Settled(common), nil
}

func commonType(a, b changelog.Type) (common changelog.Type, ok bool) {
	switch {
	case a.Kind == changelog.Unknown:
		return b, true
	case b.Kind == changelog.Unknown || a.Equal(b):
		return a, true
	case a.Kind == changelog.Char && b.Kind.IsText():
		return changelog.Padded.Type(), true
	case a.Alias != b.Alias && max(a.Alias, b.Alias) > changelog.OID:
		return commonType(withoutAlias(a, b), withoutAlias(b, a))
	case categoryOf(a.Kind) != categoryOf(b.Kind) || len(a.Fields) != len(b.Fields):
		return a, false
	case len(a.Fields) > 0:
		a.Fields = slices.Clone(a.Fields)
		for i := range a.Fields {
			if a.Fields[i].Type, ok = commonType(a.Fields[i].Type, b.Fields[i].Type); !ok {
				return a, false
			}
		}
		return a, true
	case CanCast(b, a, Implicit):
		return a.Base(), true
	}
	return b.Base(), CanCast(a, b, Implicit)
}

// Unify casts the branches of the construct named what to their common type.
func Unify(what string, branches ...*Expr) ([]*Expr, changelog.Type, error) {
	branches = unstacked(branches)
	t, err := CommonType(what, TypesOf(branches)...)
	cast := make([]*Expr, len(branches))
	for i := 0; i < len(cast) && err == nil; i++ {
		cast[i], err = Cast(branches[i], t, Implicit)
	}
	return cast, t, err
}
