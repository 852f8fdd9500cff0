package expr

import "streamsql/changelog"

// Casts to and from regclass and its kin read the catalog, so they are calls. Whoever
// provides [Session] registers, for each such type, a function of its name that takes
// text or an OID, and one whose name ends in OIDSuffix for the way back. Both take arrays too.

// OIDSuffix ends the name of the function that gives a reference's OID.
const OIDSuffix = "_oid"

// leaf returns the element type of an array, and any other type as it is.
func leaf(t changelog.Type) changelog.Type {
	if t.Kind == changelog.Array {
		return t.Elem()
	}
	return t
}

// shaped returns elem, or its array type if like is an array.
func shaped(elem, like changelog.Type) changelog.Type {
	if like.Kind == changelog.Array {
		return changelog.ArrayOf(elem)
	}
	return elem
}

// needsLookup reports whether a cast between the types reads the catalog.
func needsLookup(from, to changelog.Type) bool {
	f, t := leaf(from), leaf(to)
	if from.Kind == changelog.Array && to.Kind != changelog.Array {
		return false
	}
	return f.Alias != t.Alias && (t.Alias.IsReference() || f.Alias.IsReference() && t.Kind.IsInteger())
}

// castByLookup builds a cast for which needsLookup and CanCast hold.
func castByLookup(e *Expr, to changelog.Type) (*Expr, error) {
	var err error
	switch from := leaf(e.Type); {
	case from.Kind == changelog.Unknown, to.Kind == changelog.Array && e.Type.Kind != changelog.Array:
		e, err = Cast(e, shaped(changelog.Text.Type(), to), Explicit)
	case from.Alias.IsReference():
		e, err = Call(from.Alias.String()+OIDSuffix, e)
	}
	switch {
	case err != nil:
		return nil, err
	case leaf(to).Alias.IsReference():
		return Call(leaf(to).Alias.String(), e)
	}
	return Cast(e, to, Explicit)
}

// crossesReference reports whether one type is a reference and the other can hold its OID.
func crossesReference(from, to changelog.Type) bool {
	return from.Alias.IsReference() && (to.Kind == changelog.Int4 || to.Kind == changelog.Int8) ||
		to.Alias.IsReference() && from.Kind.IsInteger()
}

// firstLetter is an explicit cast to "char".
func firstLetter(e *Expr) (*Expr, error) {
	var err error
	if e.Type.Kind == changelog.Int4 {
		e, err = Call("chr", e)
	} else if e, err = Cast(e, changelog.Text.Type(), Explicit); err == nil {
		e, err = Call("left", e, Int(changelog.Int4, 1))
	}
	if err != nil {
		return nil, err
	}
	return Cast(e, changelog.Letter.Type(), Implicit)
}

// withoutAlias returns what t comes to beside a type with another alias.
func withoutAlias(t, other changelog.Type) changelog.Type {
	if t.Alias.IsReference() && other.Kind.IsInteger() {
		return changelog.OID.Type()
	}
	if t.Alias != changelog.OID {
		t.Alias = changelog.NoAlias
	}
	return t
}
