package catalog

import (
	"slices"

	"streamsql/internal/sqlerr"
)

// Rights says what one role may do under one catalog. A role that is gone has those of [Public].
type Rights struct {
	Role      ID
	Superuser bool
	catalog   *Catalog
	// held are the roles whose privileges it has.
	held []ID
}

// RightsOf returns a role's rights.
func (c *Catalog) RightsOf(role ID) Rights {
	if r := c.Roles[role]; r != nil && r.Superuser {
		return Rights{Role: role, Superuser: true, catalog: c}
	}
	return Rights{Role: role, catalog: c, held: c.groups(role, true)}
}

// Has reports whether the role has the privileges of another.
func (r Rights) Has(role ID) bool { return r.Superuser || slices.Contains(r.held, role) }

// MayBecome reports whether the role may act as another, by SET ROLE.
func (r Rights) MayBecome(role ID) bool { return r.Superuser || r.catalog.IsMember(r.Role, role) }

// Administers reports whether the role may choose the members of another.
func (r Rights) Administers(role ID) bool {
	if target := r.catalog.Roles[role]; r.Superuser || target == nil || target.Superuser {
		return r.Superuser
	}
	return slices.ContainsFunc(r.held, func(id ID) bool {
		holder := r.catalog.Roles[id]
		return holder != nil && slices.Contains(holder.MemberOf, Membership{role, true})
	})
}

// Owns reports whether the role may alter and drop an object.
func (r Rights) Owns(object ID) bool { return r.Has(r.catalog.OwnerOf(object)) }

// On returns what the role may do to an object. It may include what does not apply to the object's class.
func (r Rights) On(object ID) (p Privileges) {
	if r.Owns(object) {
		return ^p
	}
	grants, _ := r.catalog.GrantsOn(object)
	for _, g := range grants {
		if g.Role == Public || r.Has(g.Role) {
			p |= g.Privileges
		}
	}
	use := MayUse
	if r.catalog.Relations[object] != nil {
		use = 0 // Of a sequence, that would be the right to advance it.
	}
	if r.Has(ReadAllData) {
		p |= MaySelect | use
	}
	if r.Has(WriteAllData) {
		if p |= use; object >= FirstUserID {
			p |= MayInsert | MayUpdate | MayDelete
		}
	}
	return p
}

// Denied is the error for a lack of privileges on an object.
func Denied(noun, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", noun, name)
}

// OnlySuperuser returns an error unless the role is a superuser. The action follows "permission denied to".
func (r Rights) OnlySuperuser(action string) error {
	if r.Superuser {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s", action).WithDetail("Only a superuser may do that.")
}

// CheckSchema fails unless the role has a privilege on a schema. The temporary and system schemas have none.
func (r Rights) CheckSchema(name string, needed Privileges) error {
	if id, exists := r.catalog.Schemas[name]; exists && r.On(id)&needed != needed {
		return Denied("schema", name)
	}
	return nil
}

// Check fails unless the role may name a relation or a function, and has the needed privileges on it.
func (r Rights) Check(object ID, needed Privileges) error {
	var schema string
	if relation := r.catalog.Relations[object]; relation != nil {
		schema = relation.Schema
	} else if f := r.catalog.Functions[object]; f != nil {
		schema = f.Schema
	}
	if err := r.CheckSchema(schema, MayUse); err != nil {
		return err
	}
	return r.check(object, needed, nil)
}

// CheckReads fails unless the role may read some relations and call some functions.
func (r Rights) CheckReads(uses []Dependency) error { return r.checkReads(uses, map[[2]ID]bool{}) }

// checkReads passes over the pairs of a role and an object that it has seen.
func (r Rights) checkReads(uses []Dependency, seen map[[2]ID]bool) error {
	if seen == nil {
		seen = map[[2]ID]bool{}
	}
	for _, use := range uses {
		if used := r.catalog.Relations[use.ID]; used != nil && used.Kind == SequenceKind {
			continue // It is checked when a function is called on it.
		}
		if pair := [2]ID{r.Role, use.ID}; !seen[pair] {
			seen[pair] = true
			if err := r.check(use.ID, MaySelect, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// check follows a function, which reads with its caller's rights, and a view, which reads with its owner's.
func (r Rights) check(object ID, needed Privileges, seen map[[2]ID]bool) error {
	c := r.catalog
	if f := c.Functions[object]; f != nil {
		if r.On(object)&MayExecute == 0 {
			return Denied("function", f.Name)
		}
		return r.checkReads(f.DependsOn, seen)
	}
	switch relation := c.Relations[object]; {
	case relation == nil: // Anybody may read the system's relations, which choose their rows by the reader.
	case r.On(object)&needed != needed && relation.Query == nil:
		return Denied(string(relation.Class()), relation.Name)
	case r.On(object)&needed != needed:
		return Denied(string(relation.Kind), relation.Name)
	case relation.Kind == View:
		return c.RightsOf(c.OwnerOf(object)).checkReads(relation.DependsOn, seen)
	}
	return nil
}

// CheckJob fails unless the role may read and write all that a job does.
func (r Rights) CheckJob(job *Job) error {
	for _, id := range job.Targets {
		if target := r.catalog.Relations[id]; target != nil {
			if err := r.check(id, target.PrivilegesToFill(), nil); err != nil {
				return err
			}
		}
	}
	return r.CheckReads(job.Named)
}

// PrivilegesToFill returns those that a job needs on a table that it writes. It replaces
// and removes the rows of a stored one by their keys, whoever wrote them.
func (r *Relation) PrivilegesToFill() Privileges {
	if r.Kind == StoredTable && r.Keyed {
		return MayInsert | MayUpdate | MayDelete
	}
	return MayInsert
}
