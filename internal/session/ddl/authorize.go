package ddl

import (
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// authorize refuses a statement on objects that the role does not own. A statement that it does
// not know is for superusers. An object that is missing is left for the statement to report.
//
// The binder checks what a query reads, place where an object goes, checkTable who defines a
// connector, and OR REPLACE who owns the old object.
func (d *draft) authorize(statement ast.Statement) error {
	if d.rights.Superuser {
		return nil
	}
	switch s := statement.(type) {
	case *ast.CreateTable, *ast.CreateView, *ast.CreateFunction, *ast.CreateJob, *ast.StatementSet, *ast.Insert, *ast.CreateSequence, *ast.Truncate,
		*ast.CreateRole, *ast.AlterRole, *ast.DropRole, *ast.Grant, *ast.GrantRole, *ast.DefaultPrivileges, *ast.Owned:
		return nil
	case *ast.CreateSchema:
		return d.checkDatabase(catalog.MayCreate)
	case *ast.CreateIndex:
		return d.checkOwnsNamed(ast.ObjectTable, ast.Object{Name: s.Table})
	case *ast.Refresh:
		return d.checkOwnsNamed(ast.ObjectTable, ast.Object{Name: s.Name})
	case *ast.Alter:
		return d.checkOwnsNamed(s.Kind, s.Object)
	case *ast.Comment:
		return d.checkOwnsNamed(s.Kind, s.Object)
	case *ast.Drop:
		if s.Kind != ast.ObjectSavepoint {
			return nil // It checks each object as it finds it.
		}
	case *ast.CreateSecret:
		return d.checkOwnsNamed(ast.ObjectSecret, ast.Object{})
	}
	return d.rights.OnlySuperuser("run this statement")
}

func (d *draft) checkOwnsNamed(kind ast.ObjectKind, named ast.Object) error {
	if kind == ast.ObjectSecret || kind == ast.ObjectSavepoint {
		return d.rights.OnlySuperuser("create, alter or drop a " + nounOf(kind))
	}
	if id, err := d.findOwned(kind, named); err == nil {
		return d.checkOwns(id)
	}
	return nil
}

// findOwned returns the object whose owner is that of the one named.
func (d *draft) findOwned(kind ast.ObjectKind, named ast.Object) (catalog.ID, error) {
	var r *catalog.Relation
	var err error
	switch name := named.Name; kind {
	case ast.ObjectDatabase:
		if name.Name != d.Bind.Database {
			return 0, sqlerr.New(sqlerr.InvalidCatalogName, "database %q does not exist", name.Name)
		}
		return catalog.DatabaseID, nil
	case ast.ObjectSchema:
		return d.catalog.Schemas[name.Name], d.checkUserSchema(name.Name)
	case ast.ObjectFunction:
		f, err := d.findFunction(named)
		if err != nil {
			return 0, err
		}
		return f.ID, nil
	case ast.ObjectJob:
		job, err := d.findJob(name)
		if err != nil {
			return 0, err
		}
		return job.ID, nil
	case ast.ObjectIndex:
		r, _, err = d.findIndex(name)
	default:
		r, err = d.findRelation("relation", name)
	}
	if err != nil {
		return 0, err
	}
	return r.ID, nil
}

func (d *draft) checkOwns(id catalog.ID) error {
	if d.rights.Owns(id) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s", d.describeID(id))
}

func (d *draft) checkDatabase(needed catalog.Privileges) error {
	if d.rights.On(catalog.DatabaseID)&needed == 0 {
		return catalog.Denied("database", d.Bind.Database)
	}
	return nil
}

// objectOf returns the relation, job, function or schema that has an ID, and false for the database.
func (d *draft) objectOf(id catalog.ID) (object, bool) {
	switch {
	case d.catalog.Relations[id] != nil:
		return object{class: relationClass, id: id}, true
	case d.catalog.Jobs[id] != nil:
		return object{class: jobClass, id: id}, true
	case d.catalog.Functions[id] != nil:
		return object{class: functionClass, id: id}, true
	}
	for name, schema := range d.catalog.Schemas {
		if schema == id {
			return object{class: schemaClass, name: name}, true
		}
	}
	return object{}, false
}

func (d *draft) describeID(id catalog.ID) string {
	if o, ok := d.objectOf(id); ok {
		return d.describe(o)
	}
	return "database " + d.Bind.Database
}

// permit is the binder's Permit. The objects that the statement makes have no owner yet.
func (d *draft) permit(id catalog.ID, needed catalog.Privileges) error {
	if id > d.lastOldID {
		return nil
	}
	return d.rights.Check(id, needed)
}

// adopt gives the statement's new objects their owner, and the owner's default grants.
func (d *draft) adopt() {
	for id := d.lastOldID + 1; id <= d.catalog.LastID; id++ {
		o, ok := d.objectOf(id)
		if !ok || d.catalog.Access[id] != nil {
			continue
		}
		access := catalog.Access{Owner: d.Role}
		switch r, f := d.catalog.Relations[id], d.catalog.Functions[id]; {
		case r != nil && r.Kind == catalog.LateRows && r.Owner <= d.lastOldID:
			access.Owner = d.catalog.OwnerOf(r.Owner)
		case r != nil && !r.Temporary:
			access.Grants = d.defaultGrants(r.Class(), r.Schema)
		case f != nil:
			access.Grants = d.defaultGrants(catalog.FunctionClass, f.Schema)
		case o.class == schemaClass:
			access.Grants = d.defaultGrants(catalog.SchemaClass, "")
		}
		if access.Owner != catalog.FirstRole || access.Grants != nil {
			d.catalog.Access[id] = &access
		}
	}
	d.catalog.PruneAccess()
}

// setOwner is OWNER TO. What was made together changes hands together.
func (d *draft) setOwner(id catalog.ID, to ast.Ident) error {
	role, err := d.findRole(to)
	if err != nil {
		return err
	}
	if err := d.checkMayBecome(role); err != nil {
		return err
	}
	parts := []catalog.ID{id}
	if r := d.catalog.Relations[id]; r != nil && d.ownJob(r) != nil {
		parts = append(parts, d.ownJob(r).ID)
	}
	for _, r := range d.catalog.Relations {
		if r.Kind == catalog.LateRows && slices.Contains(parts, r.Owner) || r.Sequence != nil && r.Sequence.Table == id {
			parts = append(parts, r.ID)
		}
	}
	for _, part := range parts {
		if d.rights.Owns(part) {
			d.giveTo(part, role.ID)
		}
	}
	return nil
}

func (d *draft) giveTo(id, owner catalog.ID) {
	access := catalog.Access{Owner: owner}
	if old := d.catalog.Access[id]; old != nil && old.Grants != nil {
		access.Grants = old.Grants.With(owner, 0, ^catalog.Privileges(0))
	}
	d.catalog.Access[id], d.rightsChanged = &access, true
}

func (d *draft) checkMayBecome(role *catalog.Role) error {
	if !d.rights.MayBecome(role.ID) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be able to SET ROLE %q", role.Name)
	}
	return nil
}

// checkEntitled fails unless a job's owner may read and write all that the job does.
func (d *draft) checkEntitled(job *catalog.Job) error {
	owner := d.catalog.OwnerOf(job.ID)
	if err := d.catalog.RightsOf(owner).CheckJob(job); err != nil {
		return sqlerr.From(err).WithDetail("Job %q runs with the rights of its owner, %q.", job.Name, d.catalog.RoleName(owner))
	}
	return nil
}

// pauseUnentitled pauses the jobs whose owners have lost a privilege that they need.
func (d *draft) pauseUnentitled() {
	for _, id := range slices.Sorted(maps.Keys(d.catalog.Jobs)) {
		job := d.catalog.Jobs[id]
		if job.Paused || job.Bounded {
			continue
		}
		if err := d.checkEntitled(job); err != nil {
			d.editJob(id).Paused = true
			notice := sqlerr.Notice("job %q is paused: %v", job.Name, err).WithDetail("%s", sqlerr.From(err).Detail)
			d.Notices = append(d.Notices, notice.WithHint("Grant the privilege or change the owner, and then resume the job."))
		}
	}
}
