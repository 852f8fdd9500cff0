package ddl

import (
	"fmt"
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/pgcatalog"
)

// class is a kind of thing that can be dropped.
type class uint8

const (
	relationClass class = iota
	jobClass
	functionClass
	secretClass
	schemaClass
	// The rest are parts of a relation.
	columnClass
	defaultClass
	// checkClass is that of checks and foreign keys, and keyClass of the primary key that orders a table.
	checkClass
	keyClass
	watermarkClass
	indexClass
)

// object is something that can be dropped. A materialized view stands for its job too.
type object struct {
	class class
	// id is the object's own or, for a part, its relation's.
	id catalog.ID
	// position is that of a column or its default, and name that of a schema or a check.
	position int
	name     string
	index    catalog.ID
}

// use is the reverse of a [catalog.Dependency].
type use struct {
	user    object
	columns []int
	// automatic says that the user is dropped with what it uses, without CASCADE.
	automatic bool
}

// isIncidental reports whether a job is only the record of an insert that ends by itself.
// Such a job stands in the way of no change: it is dropped.
func isIncidental(job *catalog.Job) bool { return job.Bounded && !job.Declared && len(job.Targets) > 0 }

// usage returns the uses of each relation, index, function, secret and job.
func (d *draft) usage() map[catalog.ID][]use {
	usage := map[catalog.ID][]use{}
	add := func(user object, automatic bool, uses ...catalog.Dependency) {
		for _, u := range uses {
			usage[u.ID] = append(usage[u.ID], use{user, u.Columns, automatic})
		}
	}
	for _, r := range catalog.InOrder(d.catalog.Relations) {
		self := object{class: relationClass, id: r.ID}
		switch r.Kind {
		case catalog.View, catalog.MaterializedView:
			add(self, false, r.DependsOn...)
		case catalog.LateRows:
			add(self, true, catalog.Dependency{ID: r.Owner})
		case catalog.SequenceKind:
			add(self, true, catalog.Dependency{ID: r.Sequence.Table, Columns: []int{r.Sequence.Column}})
		default:
			add(self, false, d.secretsOf(r)...)
			for _, key := range r.ForeignKeys {
				add(object{class: checkClass, id: r.ID, name: key.Name}, false, catalog.Dependency{ID: key.Table, Columns: key.Referenced})
			}
			for _, s := range scalarsOf(r) {
				for _, id := range s.bound.Calls {
					add(s.part, false, catalog.Dependency{ID: id})
				}
			}
		}
	}
	for _, f := range catalog.InOrder(d.catalog.Functions) {
		add(object{class: functionClass, id: f.ID}, false, f.DependsOn...)
	}
	for _, job := range catalog.InOrder(d.catalog.Jobs) {
		self := d.jobObject(job)
		add(self, isIncidental(job), job.DependsOn...)
		if job.Replicates {
			add(self, true, catalog.Dependency{ID: job.Table})
		}
		for _, id := range job.Targets {
			add(self, isIncidental(job) || id == job.Table, catalog.Dependency{ID: id})
		}
	}
	return usage
}

func (d *draft) jobObject(job *catalog.Job) object {
	if d.catalog.Relations[job.ID] != nil {
		return object{class: relationClass, id: job.ID}
	}
	return object{class: jobClass, id: job.ID}
}

// usersOf returns what cannot remain without an object.
func (d *draft) usersOf(o object, usage map[catalog.ID][]use) (users []use) {
	switch o.class {
	case relationClass, jobClass, functionClass, secretClass, watermarkClass:
		return usage[o.id]
	case indexClass, keyClass:
		for _, u := range usage[o.id] {
			if u.user.class == checkClass && d.catalog.Relations[u.user.id].ForeignKey(u.user.name).Index == o.index {
				users = append(users, u)
			}
		}
		if o.class == indexClass {
			users = append(users, usage[o.index]...)
		}
	case schemaClass:
		for _, member := range d.contents(o.name) {
			users = append(users, use{user: member, automatic: member.class == jobClass && isIncidental(d.catalog.Jobs[member.id])})
		}
	case columnClass:
		r := d.catalog.Relations[o.id]
		for _, index := range r.Indexes {
			if index.Reads(o.position) {
				users = append(users, use{user: object{class: indexClass, id: r.ID, index: index.ID}, automatic: true})
			}
		}
		if slices.Contains(r.Key, o.position) {
			users = append(users, use{user: object{class: keyClass, id: r.ID}, automatic: true})
		}
		for _, key := range r.ForeignKeys {
			if slices.Contains(key.Columns, o.position) {
				users = append(users, use{user: object{class: checkClass, id: r.ID, name: key.Name}, automatic: true})
			}
		}
		for _, s := range scalarsOf(r) {
			if own := s.part.class == defaultClass && s.part.position == o.position; own || s.reads(r, o.position) {
				users = append(users, use{user: s.part, automatic: own || s.part.class == checkClass})
			}
		}
		for _, u := range usage[o.id] {
			if slices.Contains(u.columns, o.position) {
				users = append(users, u)
			}
		}
	}
	return users
}

// contents returns the objects in a schema.
func (d *draft) contents(schema string) (objects []object) {
	for _, r := range catalog.InOrder(d.catalog.Relations) {
		if r.Schema == schema {
			objects = append(objects, object{class: relationClass, id: r.ID})
		}
	}
	for _, job := range catalog.InOrder(d.catalog.Jobs) {
		if o := d.jobObject(job); job.Schema == schema && o.class == jobClass {
			objects = append(objects, o)
		}
	}
	for _, f := range catalog.InOrder(d.catalog.Functions) {
		if f.Schema == schema {
			objects = append(objects, object{class: functionClass, id: f.ID})
		}
	}
	return objects
}

// walkUses visits each used object once, and what that uses if visit returns true.
func (d *draft) walkUses(uses []catalog.Dependency, visit func(catalog.ID) bool) {
	seen := map[catalog.ID]bool{}
	for queue := slices.Clone(uses); len(queue) > 0; queue = queue[1:] {
		id := queue[0].ID
		if seen[id] {
			continue
		}
		if seen[id] = true; !visit(id) {
			continue
		}
		if r := d.catalog.Relations[id]; r != nil && r.Query != nil {
			queue = append(queue, r.DependsOn...)
		} else if f := d.catalog.Functions[id]; f != nil {
			queue = append(queue, f.DependsOn...)
		}
	}
}

// reaches reports whether an object is used, directly or through views and functions.
func (d *draft) reaches(uses []catalog.Dependency, object catalog.ID) (found bool) {
	d.walkUses(uses, func(id catalog.ID) bool {
		found = found || id == object
		return !found
	})
	return found
}

// mergeUses returns one entry for each object, in order.
func mergeUses(uses []catalog.Dependency) (merged []catalog.Dependency) {
	columns := map[catalog.ID][]int{}
	for _, u := range uses {
		columns[u.ID] = append(columns[u.ID], u.Columns...)
	}
	for _, id := range slices.Sorted(maps.Keys(columns)) {
		slices.Sort(columns[id])
		merged = append(merged, catalog.Dependency{ID: id, Columns: slices.Compact(columns[id])})
	}
	return merged
}

// describe names an object as PostgreSQL's messages about dependencies do.
func (d *draft) describe(o object) string {
	switch o.class {
	case schemaClass:
		return "schema " + keyword.QuoteIdent(o.name)
	case secretClass:
		return describeSecret(d.catalog.Secrets[o.id])
	case jobClass:
		job := d.catalog.Jobs[o.id]
		return "job " + d.shownName(job.Schema, job.Name)
	case functionClass:
		f := *d.catalog.Functions[o.id]
		f.Name = d.shownName(f.Schema, f.Name)
		return "function " + f.Signature()
	}
	r := d.catalog.Relations[o.id]
	whole := nounOf(pgcatalog.KindOf(r)) + " " + d.shownName(r.Schema, r.Name)
	switch o.class {
	case columnClass:
		return fmt.Sprintf("column %s of %s", r.Columns[o.position].Name, whole)
	case defaultClass:
		return fmt.Sprintf("default value for column %s of %s", r.Columns[o.position].Name, whole)
	case checkClass:
		return fmt.Sprintf("constraint %s on %s", o.name, whole)
	case keyClass:
		return fmt.Sprintf("constraint %s on %s", r.KeyName, whole)
	case watermarkClass:
		return "watermark of " + whole
	case indexClass:
		if index := indexOf(r, o.index); index.Constraint {
			return fmt.Sprintf("constraint %s on %s", index.Name, whole)
		}
		return "index " + d.shownName(r.Schema, indexOf(r, o.index).Name)
	}
	return whole
}

// shownName returns a name as SQL, with its schema unless that is searched.
func (d *draft) shownName(schema, name string) string {
	if schema == d.Bind.TempSchema || slices.Contains(d.Bind.SearchPath, schema) {
		return keyword.QuoteIdent(name)
	}
	return keyword.QuoteIdent(schema) + "." + keyword.QuoteIdent(name)
}
