package ddl

import (
	"fmt"
	"slices"
	"strings"

	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (d *draft) drop(s *ast.Drop) error {
	d.Tag = "DROP " + string(s.Kind)
	var objects []object
	for _, named := range s.Objects {
		if s.Temporary && named.Name.Schema == "" {
			named.Name.Schema = temporarySchema
		}
		if err := d.checkOwnsNamed(s.Kind, named); err != nil {
			return err
		}
		if o, err := d.findDroppable(s.Kind, named); err == nil {
			objects = append(objects, o)
		} else if err := d.skip(s.IfExists, err); err != nil {
			return err
		}
	}
	return d.dropObjects(objects, s.Cascade)
}

func (d *draft) findDroppable(kind ast.ObjectKind, named ast.Object) (object, error) {
	switch kind {
	case ast.ObjectSchema:
		return object{class: schemaClass, name: named.Name.Name}, d.checkUserSchema(named.Name.Name)
	case ast.ObjectSecret:
		secret, err := d.findSecret(named.Name.String())
		if err != nil {
			return object{}, err
		}
		return object{class: secretClass, id: secret.ID}, nil
	case ast.ObjectFunction:
		f, err := d.findFunction(named)
		if err != nil {
			return object{}, err
		}
		return object{class: functionClass, id: f.ID}, nil
	case ast.ObjectJob:
		job, err := d.findJob(named.Name)
		if err != nil {
			return object{}, err
		}
		if d.catalog.Relations[job.ID] != nil {
			return object{}, sqlerr.New(sqlerr.WrongObjectType, "%q is a materialized view", job.Name).
				WithHint("Use DROP MATERIALIZED VIEW to remove a materialized view.")
		}
		if job.Replicates {
			return object{}, required(d.describe(d.jobObject(job)), d.describe(object{class: relationClass, id: job.Table}))
		}
		return object{class: jobClass, id: job.ID}, nil
	case ast.ObjectIndex:
		r, id, err := d.findIndex(named.Name)
		if err != nil {
			return object{}, err
		}
		if id == 0 || indexOf(r, id).Constraint {
			constraint := d.describe(object{class: checkClass, id: r.ID, name: named.Name.Name})
			return object{}, required("index "+named.Name.Name, constraint)
		}
		return object{class: indexClass, id: r.ID, index: id}, nil
	}
	r, err := d.findRelation(nounOf(kind), named.Name)
	if err != nil {
		return object{}, err
	}
	if err := checkKind(r, kind); err != nil {
		return object{}, err.WithHint("Use DROP %s to remove a %s.", pgcatalog.KindOf(r), nounOf(pgcatalog.KindOf(r)))
	}
	o := object{class: relationClass, id: r.ID}
	if s := r.Sequence; s != nil && s.Identity {
		return o, required(d.describe(o), d.describe(object{class: columnClass, id: s.Table, position: s.Column}))
	}
	if r.Kind == catalog.LateRows {
		return o, required(d.describe(o), d.describe(d.jobObject(d.catalog.Jobs[r.Owner])))
	}
	return o, nil
}

func required(part, whole string) error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because %s requires it", part, whole).
		WithHint("You can drop %s instead.", whole)
}

// casualty is an object that is dropped because its cause is.
type casualty struct{ object, cause object }

// closure returns some objects with all that cannot remain without them, and
// those of the latter that only CASCADE may drop.
func (d *draft) closure(objects []object) (all []object, casualties []casualty) {
	usage := d.usage()
	seen, harmless := map[object]bool{}, map[object]bool{}
	for _, o := range objects {
		harmless[o] = true
	}
	var visit func(o object)
	visit = func(o object) {
		seen[o], all = true, append(all, o)
		for _, u := range d.usersOf(o, usage) {
			if u.automatic {
				harmless[u.user] = true
			}
			if !seen[u.user] {
				casualties = append(casualties, casualty{u.user, o})
				visit(u.user)
			}
		}
	}
	for _, o := range objects {
		if !seen[o] {
			visit(o)
		}
	}
	return all, slices.DeleteFunc(casualties, func(c casualty) bool {
		whole := object{class: relationClass, id: c.object.id}
		return harmless[c.object] || c.object.class >= columnClass && seen[whole]
	})
}

// maxListed is how many dependent objects a message names.
const maxListed = 100

func listCasualties(casualties []casualty, line func(casualty) string) string {
	var lines []string
	for _, c := range casualties[:min(len(casualties), maxListed)] {
		lines = append(lines, line(c))
	}
	if rest := len(casualties) - maxListed; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d other objects", rest))
	}
	return strings.Join(lines, "\n")
}

func (d *draft) dropObjects(objects []object, cascade bool) error {
	all, casualties := d.closure(objects)
	cascades := func(c casualty) string { return "drop cascades to " + d.describe(c.object) }
	switch {
	case len(casualties) == 0:
	case !cascade:
		err := sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop desired object(s) because other objects depend on them")
		if len(objects) == 1 {
			err.Message = fmt.Sprintf("cannot drop %s because other objects depend on it", d.describe(objects[0]))
		}
		return err.WithHint("Use DROP ... CASCADE to drop the dependent objects too.").WithDetail("%s",
			listCasualties(casualties, func(c casualty) string { return d.describe(c.object) + " depends on " + d.describe(c.cause) }))
	case len(casualties) == 1:
		d.notice("%s", cascades(casualties[0]))
	default:
		notice := sqlerr.Notice("drop cascades to %d other objects", len(casualties))
		d.Notices = append(d.Notices, notice.WithDetail("%s", listCasualties(casualties, cascades)))
	}
	for _, o := range all {
		d.remove(o)
	}
	return nil
}

// makeWay drops an object that a replacement leaves no room for. Nothing may depend on it.
func (d *draft) makeWay(o object) error {
	if err := d.dropObjects([]object{o}, false); err != nil {
		return sqlerr.From(err).WithHint("Drop the dependent objects first, and create them again afterwards.")
	}
	return nil
}

func (d *draft) dropContents(schema string) {
	all, _ := d.closure(d.contents(schema))
	for _, o := range all {
		d.remove(o)
	}
}

// remove takes an object out of the draft, whatever depends on it.
func (d *draft) remove(o object) {
	switch o.class {
	case schemaClass:
		delete(d.catalog.Schemas, o.name)
		return
	case relationClass, jobClass, functionClass, secretClass:
		delete(d.catalog.Secrets, o.id)
		delete(d.catalog.Relations, o.id)
		delete(d.catalog.Jobs, o.id)
		delete(d.catalog.Functions, o.id)
		return
	}
	if d.catalog.Relations[o.id] == nil {
		return
	}
	r := d.edit(o.id)
	switch o.class {
	case columnClass:
		r.Columns[o.position] = r.Columns[o.position].Drop()
	case defaultClass:
		r.Columns[o.position].Default, r.Columns[o.position].Identity = nil, ""
	case checkClass:
		r.Checks = slices.DeleteFunc(r.Checks, func(c catalog.Check) bool { return c.Name == o.name })
		r.ForeignKeys = slices.DeleteFunc(r.ForeignKeys, func(key catalog.ForeignKey) bool { return key.Name == o.name })
	case keyClass:
		if r.Keyed, r.Key, r.KeyName = false, nil, ""; r.Kind == catalog.StoredTable {
			d.needRewrite("dropping the primary key of table")
		}
	case watermarkClass:
		r.Watermark = nil
	default:
		r.Indexes = slices.DeleteFunc(r.Indexes, func(index catalog.Index) bool { return index.ID == o.index })
		return
	}
	settle(r)
}
