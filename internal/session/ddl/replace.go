package ddl

import (
	"slices"

	"streamsql/changelog/datetime"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/parser/mysql"
)

// replanUsers follows up the replacement of views and functions. A materialized view
// that has inlined one is planned again, so that it still equals its query. Any other
// job goes on as it was, because starting afresh would write its output twice.
func (d *draft) replanUsers(replaced ...catalog.ID) error {
	for _, job := range catalog.InOrder(d.catalog.Jobs) {
		r := d.catalog.Relations[job.ID]
		switch {
		case isIncidental(job) || !d.inlines(job.DependsOn, replaced):
		case r == nil:
			d.notice("job %q goes on with the old definition until it is replaced", job.Name)
		default:
			if err := d.replan(r, job); err != nil {
				return err
			}
		}
	}
	return nil
}

// inlines reports whether uses has one of some objects, itself or within a plain view or function.
func (d *draft) inlines(uses []catalog.Dependency, objects []catalog.ID) bool {
	found := false
	d.walkUses(uses, func(id catalog.ID) bool {
		found = found || slices.Contains(objects, id)
		r := d.catalog.Relations[id]
		return r == nil || r.Kind == catalog.View
	})
	return found
}

func (d *draft) replan(old *catalog.Relation, oldJob *catalog.Job) error {
	query, err := d.Bind.Stored(old.Query)
	if err != nil {
		return err
	}
	c := d.planning()
	if p := d.planOf(old.ID); p != nil {
		if c.Env.Zone, err = datetime.Zone(p.Zone); err != nil {
			return err
		}
	}
	r, job := *old, *oldJob
	return d.materialize(c, &r, &job, query, joinOptions(job.Options, r.Options))
}

// rebindCallers binds again, from their text, all the definitions that have inlined
// a function, and then those that have inlined them.
func (d *draft) rebindCallers(f *catalog.Function) error {
	usage := d.usage()
	var callers []object
	seen := map[object]bool{}
	var visit func(id catalog.ID)
	visit = func(id catalog.ID) {
		for _, use := range usage[id] {
			if user := use.user; !seen[user] && user.class != jobClass {
				if seen[user] = true; user.class == functionClass {
					visit(user.id)
				}
				callers = append(callers, user)
			}
		}
	}
	visit(f.ID)
	replaced := []catalog.ID{f.ID}
	// Each comes after all its own callers, so backwards a function is bound before they are.
	for _, caller := range slices.Backward(callers) {
		// The new body would run with the rights of the caller's owner.
		if err := d.checkOwns(caller.id); err != nil {
			return sqlerr.From(err).WithDetail("It has inlined function %s.", f.Signature())
		}
		if err := d.rebind(caller); err != nil {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace function %s because %s depends on it", f.Signature(), d.describe(caller)).
				WithDetail("It cannot be defined again: %s.", sqlerr.From(err).Message).WithHint(recreateHint)
		}
		if caller.class == functionClass || caller.class == relationClass && d.catalog.Relations[caller.id].Kind == catalog.View {
			replaced = append(replaced, caller.id)
		}
	}
	return d.replanUsers(replaced...)
}

var errOtherMeaning = sqlerr.New(sqlerr.InvalidObjectDefinition, "its text no longer means the same objects and columns")

func (d *draft) rebind(o object) error {
	if o.class == functionClass {
		f := d.editFunction(o.id)
		before := f.DependsOn
		body, err := reparse(&f.Body)
		if err == nil {
			err = d.Bind.Function(f, *body)
		}
		if err == nil && !d.sameNames(before, f.DependsOn) {
			return errOtherMeaning
		}
		return err
	}
	r := d.edit(o.id)
	if o.class == relationClass {
		return d.rebindView(r)
	}
	scalars := scalarsOf(r)
	s := scalars[slices.IndexFunc(scalars, func(s scalar) bool { return s.part == o })]
	source, err := reparse(&s.bound)
	switch {
	case err != nil:
		return err
	case o.class == defaultClass:
		err = d.setDefault(r, o.position, source)
	case o.class == checkClass:
		at := checkIndex(r, o.name)
		again := ast.Constraint{Name: ast.Ident{Name: o.name}, Check: source, NotValid: r.Checks[at].NotValid}
		r.Checks = slices.Delete(r.Checks, at, at+1)
		err = d.addCheck(r, again)
	default:
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "the table's existing rows would change")
	}
	settle(r)
	return err
}

func (d *draft) rebindView(r *catalog.Relation) error {
	parse := parser.ParseQuery
	if r.Query.MySQL {
		parse = mysql.ParseQuery
	}
	parsed, err := parse(r.Query.SQL)
	if err != nil {
		return err
	}
	names := make([]ast.Ident, len(r.Columns))
	for i := range names {
		names[i] = identsOf(r, i)[0]
	}
	query, bound, err := d.Bind.View(ast.SourceQuery{Query: parsed, Text: r.Query.SQL, MySQL: r.Query.MySQL}, names)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(r.Columns, columnsOf(query.Columns()), sameColumn) || !d.sameNames(r.DependsOn, query.DependsOn) {
		return errOtherMeaning
	}
	r.Query, r.DependsOn = bound, query.DependsOn
	return nil
}

// sameNames reports whether a text that was bound again names the same things: nothing that it
// used before is missing, save what was used only inside a function, whose body may have changed.
func (d *draft) sameNames(before, after []catalog.Dependency) bool {
	return !slices.ContainsFunc(before, func(was catalog.Dependency) bool {
		return !d.withinOld[was.ID] && !slices.ContainsFunc(after, func(use catalog.Dependency) bool {
			return use.ID == was.ID && !slices.ContainsFunc(was.Columns, func(c int) bool { return !slices.Contains(use.Columns, c) })
		})
	})
}
