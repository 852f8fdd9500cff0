package pgcatalog

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"streamsql/internal/catalog"
)

// The OIDs of the objects that always exist.
const (
	catalogSchemaOID     catalog.ID = 11
	informationSchemaOID catalog.ID = 13000
	databaseOID                     = catalog.DatabaseID
)

// firstDerivedOID begins the OIDs of what has no ID in the catalog, such as
// constraints and defaults. They are hashes, so other definitions do not move them.
const firstDerivedOID catalog.ID = 1 << 30

// keySuffix follows a table's name in that of its primary key, unless the user chose another.
const keySuffix = "_pkey"

// cache holds what a Session works out at most once.
type cache struct {
	objectsOnce sync.Once
	theObjects  objects
	// setting serialises the calls of Session.Set.
	setting sync.Mutex
}

// objects is what one session can see of one catalog, as PostgreSQL would divide it.
type objects struct {
	schemas     map[string]catalog.ID
	relations   []*catalog.Relation
	functions   []*catalog.Function
	indexes     []*index
	constraints []*constraint
	// classes has the name of each relation and index, and byName the reverse.
	classes        map[catalog.ID]qualified
	byName         map[qualified]catalog.ID
	indexByID      map[catalog.ID]*index
	constraintByID map[catalog.ID]*constraint
	derived        map[catalog.ID]bool
	// linked has the tables on either side of a foreign key.
	linked map[catalog.ID]bool
}

// index is an index of a relation, or its primary key.
type index struct {
	catalog.Index
	of      *catalog.Relation
	primary bool
}

// sees reports whether the session can see an object of the schema.
func (s *Session) sees(schema string, temporary bool) bool {
	return schema != catalog.PendingSchema && (!temporary || schema == s.Names.TempSchema)
}

// relationByID returns a relation of any schema that the session can see, or nil.
func (s *Session) relationByID(id catalog.ID) *catalog.Relation {
	if r := s.Names.Catalog.Relations[id]; r != nil && s.sees(r.Schema, r.Temporary) {
		return r
	}
	return RelationByID(id)
}

func (s *Session) objects() *objects {
	s.objectsOnce.Do(s.collect)
	return &s.theObjects
}

func (s *Session) collect() {
	c, o := s.Names.Catalog, &s.theObjects
	*o = objects{
		schemas: map[string]catalog.ID{catalogSchema: catalogSchemaOID, informationSchema: informationSchemaOID},
		classes: map[catalog.ID]qualified{}, byName: map[qualified]catalog.ID{}, indexByID: map[catalog.ID]*index{},
		constraintByID: map[catalog.ID]*constraint{}, derived: map[catalog.ID]bool{}, linked: map[catalog.ID]bool{},
	}
	for name, id := range c.Schemas {
		if s.sees(name, strings.HasPrefix(name, "pg_temp")) {
			o.schemas[name] = id
		}
	}
	for _, t := range tables().all {
		o.addRelation(t.relation())
	}
	for _, r := range catalog.InOrder(c.Relations) {
		if s.sees(r.Schema, r.Temporary) {
			o.addRelation(r)
		}
	}
	for _, r := range o.relations {
		for i := range r.ForeignKeys {
			if key := &r.ForeignKeys[i]; s.relationByID(key.Table) != nil {
				o.addConstraint(&constraint{name: key.Name, of: r, foreign: key, parent: c.Relations[key.Table], notValid: key.NotValid})
				o.linked[r.ID], o.linked[key.Table] = true, true
			}
		}
	}
	for _, f := range catalog.InOrder(c.Functions) {
		if s.sees(f.Schema, f.Temporary) {
			o.addSchema(f.Schema)
			o.functions = append(o.functions, f)
		}
	}
}

// derive returns the OID of a part of an object.
func (o *objects) derive(owner catalog.ID, part string) catalog.ID {
	id := derivedOID(owner, part)
	for o.derived[id] {
		id = firstDerivedOID | (id+1)%firstDerivedOID
	}
	o.derived[id] = true
	return id
}

// derivedOID is like derive, for a part that is never looked up by its OID.
func derivedOID(owner catalog.ID, part string) catalog.ID {
	hash := fnv.New32a()
	fmt.Fprint(hash, owner, " ", part)
	return firstDerivedOID | catalog.ID(hash.Sum32())%firstDerivedOID
}

func (o *objects) addSchema(name string) {
	if o.schemas[name] == 0 {
		o.schemas[name] = o.derive(0, name)
	}
}

func (o *objects) addClass(id catalog.ID, schema, name string) {
	o.classes[id] = qualified{schema, name}
	o.byName[o.classes[id]] = cmp.Or(o.byName[o.classes[id]], id)
}

func (o *objects) addRelation(r *catalog.Relation) {
	o.addSchema(r.Schema)
	o.addClass(r.ID, r.Schema, r.Name)
	o.relations = append(o.relations, r)
	if hasPrimaryKey(r) {
		key := catalog.Index{ID: o.derive(r.ID, "key"), Name: cmp.Or(r.KeyName, r.Name+keySuffix), Columns: r.Key, Unique: true}
		o.addConstraint(&constraint{name: key.Name, of: r, index: o.addIndex(&index{Index: key, of: r, primary: true})})
	}
	for _, i := range r.Indexes {
		if i.Implicit {
			continue
		}
		if added := o.addIndex(&index{Index: i, of: r, primary: i.Primary}); i.Constraint {
			o.addConstraint(&constraint{name: i.Name, of: r, index: added})
		}
	}
	for _, check := range r.Checks {
		o.addConstraint(&constraint{name: check.Name, of: r, check: check.Expr.SQL, notValid: check.NotValid})
	}
}

func (o *objects) addIndex(i *index) *index {
	o.addClass(i.ID, i.of.Schema, i.Name)
	o.indexes, o.indexByID[i.ID] = append(o.indexes, i), i
	return i
}

func (o *objects) addConstraint(c *constraint) {
	c.id = o.derive(c.of.ID, "constraint "+c.name)
	o.constraints, o.constraintByID[c.id] = append(o.constraints, c), c
}

func (o *objects) schemaNames() []string { return slices.Sorted(maps.Keys(o.schemas)) }

// hasPrimaryKey reports whether r has a declared key. A view's key is only derived.
func hasPrimaryKey(r *catalog.Relation) bool { return isTable(r) && r.Keyed && len(r.Key) > 0 }

func isTable(r *catalog.Relation) bool {
	return r.Kind == catalog.StoredTable || r.Kind == catalog.OutsideTable
}

// liveColumns yields the columns that are not dropped, with their positions.
func liveColumns(r *catalog.Relation) iter.Seq2[int, *catalog.Column] {
	return func(yield func(int, *catalog.Column) bool) {
		for i := range r.Columns {
			if !r.Columns[i].Dropped && !yield(i, &r.Columns[i]) {
				return
			}
		}
	}
}

func notNull(r *catalog.Relation, column int) bool {
	return r.Columns[column].NotNull || hasPrimaryKey(r) && slices.Contains(r.Key, column)
}
