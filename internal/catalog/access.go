package catalog

import (
	"iter"
	"maps"
	"slices"
)

// DatabaseID stands for the database where privileges are concerned.
const DatabaseID ID = 5

// Privileges is a set of things that may be done to an object. The values are stored.
type Privileges uint16

// The privileges, in the order in which PostgreSQL lists them.
const (
	MayInsert Privileges = 1 << iota
	MaySelect
	MayUpdate
	MayDelete
	MayTruncate
	MayReference
	MayTrigger
	MayExecute
	MayUse
	MayCreate
	MayCreateTemporary
	MayConnect
	MayMaintain
)

const privilegeLetters = "arwdDxtXUCTcm"

var privilegeNames = []string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY", "CONNECT", "MAINTAIN",
}

// PrivilegeNamed takes a name in upper case, and returns 0 if it is none.
func PrivilegeNamed(name string) Privileges {
	if name == "TEMP" {
		return MayCreateTemporary
	}
	if i := slices.Index(privilegeNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// All yields each privilege's letter in an access list, and its name.
func (p Privileges) All() iter.Seq2[byte, string] {
	return func(yield func(byte, string) bool) {
		for i, name := range privilegeNames {
			if p&(1<<i) != 0 && !yield(privilegeLetters[i], name) {
				return
			}
		}
	}
}

// Class is a kind of object that has privileges. The names are stored.
type Class string

// The classes. Views of both kinds count as tables.
const (
	TableClass    Class = "table"
	SequenceClass Class = "sequence"
	FunctionClass Class = "function"
	SchemaClass   Class = "schema"
	DatabaseClass Class = "database"
)

// Class returns the relation's.
func (r *Relation) Class() Class {
	if r.Kind == SequenceKind {
		return SequenceClass
	}
	return TableClass
}

// Privileges returns those that apply to the class.
func (c Class) Privileges() Privileges {
	switch c {
	case FunctionClass:
		return MayExecute
	case SequenceClass:
		return MaySelect | MayUpdate | MayUse
	case SchemaClass:
		return MayUse | MayCreate
	case DatabaseClass:
		return MayCreate | MayCreateTemporary | MayConnect
	}
	return MayInsert | MaySelect | MayUpdate | MayDelete | MayTruncate | MayReference | MayTrigger | MayMaintain
}

// Grants returns what a new object of the class grants.
func (c Class) Grants() Grants {
	switch c {
	case FunctionClass:
		return Grants{{Public, MayExecute}}
	case DatabaseClass:
		return Grants{{Public, MayConnect | MayCreateTemporary}}
	}
	return Grants{}
}

// Grant is what one role, or [Public], may do to an object.
type Grant struct {
	Role       ID
	Privileges Privileges
}

// Grants has one entry for each role that may do something.
type Grants []Grant

// With returns a copy, never nil, in which a role has gained some privileges and lost others.
func (g Grants) With(role ID, gained, lost Privileges) Grants {
	changed := append(Grants{}, g...)
	i := slices.IndexFunc(changed, func(g Grant) bool { return g.Role == role })
	if i < 0 {
		i, changed = len(changed), append(changed, Grant{Role: role})
	}
	if changed[i].Privileges = changed[i].Privileges&^lost | gained; changed[i].Privileges == 0 {
		return slices.Delete(changed, i, i+1)
	}
	return changed
}

// Names reports whether a role has an entry.
func (g Grants) Names(role ID) bool {
	return slices.ContainsFunc(g, func(g Grant) bool { return g.Role == role })
}

// Access says who owns an object, and who else may use it. An owner may do everything.
type Access struct {
	Owner ID
	// Grants is nil until some are made or revoked.
	Grants Grants
}

// OwnerOf returns the role that owns a relation, job, function or schema, or the database.
func (c *Catalog) OwnerOf(object ID) ID {
	if a := c.Access[object]; a != nil {
		return a.Owner
	}
	return FirstRole
}

// GrantsOn returns what others than its owner may do to an object, and whether that
// differs from what any new object of its class grants.
func (c *Catalog) GrantsOn(object ID) (grants Grants, explicit bool) {
	switch a := c.Access[object]; {
	case a != nil && a.Grants != nil:
		return a.Grants, true
	case object == DatabaseID:
		return DatabaseClass.Grants(), false
	case object < FirstUserID:
		return Grants{{Public, MaySelect | MayUse}}, true
	case c.Functions[object] != nil:
		return FunctionClass.Grants(), false
	}
	return nil, false
}

// PruneAccess forgets who had access to objects that are gone.
func (c *Catalog) PruneAccess() {
	schemas := slices.Collect(maps.Values(c.Schemas))
	maps.DeleteFunc(c.Access, func(id ID, _ *Access) bool {
		return id != DatabaseID && c.Relations[id] == nil && c.Jobs[id] == nil && c.Functions[id] == nil && !slices.Contains(schemas, id)
	})
}
