// Package catalog is what exists, as plain data: schemas, relations, jobs, functions,
// secrets and roles. A published [Catalog] and its objects are never changed. To alter
// one, clone the catalog and put changed copies of the objects into the clone.
package catalog

import (
	"encoding/json"
	"maps"
	"slices"
)

// The schemas that always exist.
const (
	PublicSchema = "public"
	SystemSchema = "streamsql"
)

// PendingSchema holds the relations and jobs whose creation is not yet committed.
const PendingSchema = "pg_pending"

// FirstUserID is the lowest ID of an object that a user made.
const FirstUserID ID = 16384

// Catalog is one version of all definitions.
type Catalog struct {
	// Version grows with every change.
	Version uint64
	// LastID is the highest ID given out.
	LastID    ID
	Schemas   map[string]ID
	Relations map[ID]*Relation
	Jobs      map[ID]*Job
	Functions map[ID]*Function
	Secrets   map[ID]*Secret
	// Scripts has, for each start-up script, digests of the statements that have run.
	Scripts map[string][]string `json:",omitempty"`
	Roles   map[ID]*Role
	// Access has no entry for an object that [FirstRole] owns and on which nothing was granted.
	Access map[ID]*Access
	// Undo has an entry for each session whose open transaction has altered something.
	Undo map[uint64]Undo `json:",omitempty"`
}

// Undo has the committed versions of what an open transaction has altered, for a start after a crash.
type Undo struct {
	Relations map[ID]*Relation `json:",omitempty"`
	Jobs      map[ID]*Job      `json:",omitempty"`
	Secrets   map[ID]*Secret   `json:",omitempty"`
	// Plans has those of the replaced jobs, by ID.
	Plans json.RawMessage
}

// New returns the catalog of an empty database.
func New() *Catalog {
	return &Catalog{
		LastID:    FirstUserID - 1,
		Schemas:   map[string]ID{PublicSchema: 2200, SystemSchema: 2201},
		Relations: map[ID]*Relation{},
		Jobs:      map[ID]*Job{},
		Functions: map[ID]*Function{},
		Secrets:   map[ID]*Secret{},
		Roles:     builtInRoles(),
		Access:    map[ID]*Access{},
		Undo:      map[uint64]Undo{},
	}
}

// Clone returns the next version, which shares c's objects.
func (c *Catalog) Clone() *Catalog {
	return &Catalog{
		Version: c.Version + 1, LastID: c.LastID, Scripts: c.Scripts, Schemas: maps.Clone(c.Schemas),
		Relations: maps.Clone(c.Relations), Jobs: maps.Clone(c.Jobs), Functions: maps.Clone(c.Functions),
		Secrets: maps.Clone(c.Secrets), Roles: maps.Clone(c.Roles), Access: maps.Clone(c.Access), Undo: maps.Clone(c.Undo),
	}
}

// NewID gives out an ID.
func (c *Catalog) NewID() ID {
	c.LastID++
	return c.LastID
}

// Relation returns the relation of that name, or nil.
func (c *Catalog) Relation(schema, name string) *Relation {
	for _, r := range c.Relations {
		if r.Name == name && r.Schema == schema {
			return r
		}
	}
	return nil
}

// InOrder returns objects in the order of their creation.
func InOrder[T Relation | Job | Function | Secret | Role](objects map[ID]*T) []*T {
	list := make([]*T, 0, len(objects))
	for _, id := range slices.Sorted(maps.Keys(objects)) {
		list = append(list, objects[id])
	}
	return list
}
