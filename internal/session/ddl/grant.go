package ddl

import (
	"maps"
	"slices"
	"strings"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// granting is a GRANT or a REVOKE, apart from its objects.
type granting struct {
	class        catalog.Class
	grantees     []catalog.ID
	gained, lost catalog.Privileges
}

func (d *draft) granting(s *ast.Grant) (g granting, _ error) {
	g.class = catalog.Class(nounOf(s.Kind))
	if s.Privileges == nil {
		g.gained = g.class.Privileges()
	}
	for _, name := range s.Privileges {
		switch p := catalog.PrivilegeNamed(strings.ToUpper(name.Name)); {
		case p == 0:
			return g, sqlerr.New(sqlerr.SyntaxError, "unrecognized privilege type %q", name.Name).At(name.Position())
		case p&g.class.Privileges() == 0:
			return g, sqlerr.New(sqlerr.InvalidGrantOperation, "invalid privilege type %s for %s", strings.ToUpper(name.Name), g.class)
		default:
			g.gained |= p
		}
	}
	if s.Revoke {
		g.gained, g.lost = 0, g.gained
	}
	for _, name := range s.Grantees {
		if name.Name == publicRole {
			g.grantees = append(g.grantees, catalog.Public)
			continue
		}
		role, err := d.findRole(name)
		if err != nil {
			return g, err
		}
		g.grantees = append(g.grantees, role.ID)
	}
	return g, nil
}

// applyTo returns a changed copy of the grants on an object. Its owner needs none.
func (g granting) applyTo(grants catalog.Grants, owner catalog.ID) catalog.Grants {
	for _, role := range g.grantees {
		grants = grants.With(role, g.gained, g.lost)
	}
	return grants.With(owner, 0, ^catalog.Privileges(0))
}

func (d *draft) grant(s *ast.Grant) error {
	d.Tag = verbOf(s.Revoke)
	objects, err := d.grantedOn(s)
	if err != nil {
		return err
	}
	isSequence := func(id catalog.ID) bool {
		return d.catalog.Relations[id] != nil && d.catalog.Relations[id].Sequence != nil
	}
	if s.Kind == ast.ObjectTable && len(objects) > 0 && !slices.ContainsFunc(objects, func(id catalog.ID) bool { return !isSequence(id) }) {
		s = new(*s)
		s.Kind = ast.ObjectSequence
	}
	g, err := d.granting(s)
	if err != nil {
		return err
	}
	for _, id := range objects {
		if s.Kind == ast.ObjectSequence && !isSequence(id) {
			return checkKind(d.catalog.Relations[id], s.Kind)
		}
		if err := d.checkOwns(id); err != nil {
			return err
		}
		owner := d.catalog.OwnerOf(id)
		if s.Revoke && slices.Contains(g.grantees, owner) {
			d.notice("role %q owns %s, and keeps every privilege on it", d.catalog.RoleName(owner), d.describeID(id))
		}
		grants, _ := d.catalog.GrantsOn(id)
		d.catalog.Access[id], d.rightsChanged = &catalog.Access{Owner: owner, Grants: g.applyTo(grants, owner)}, true
	}
	return nil
}

func (d *draft) grantedOn(s *ast.Grant) (objects []catalog.ID, _ error) {
	for _, named := range s.Objects {
		id, err := d.findOwned(s.Kind, named)
		if err != nil {
			return nil, err
		}
		objects = append(objects, id)
	}
	for _, schema := range s.Schemas {
		if err := d.checkUserSchema(schema.Name); err != nil {
			return nil, err
		}
		for _, o := range d.contents(schema.Name) {
			if o.class == relationClass && string(d.catalog.Relations[o.id].Class()) == nounOf(s.Kind) || o.class == functionClass && s.Kind == ast.ObjectFunction {
				objects = append(objects, o.id)
			}
		}
	}
	return objects, nil
}

func (d *draft) alterDefaultPrivileges(s *ast.DefaultPrivileges) error {
	d.Tag = "ALTER DEFAULT PRIVILEGES"
	g, err := d.granting(s.Grant)
	if err != nil {
		return err
	}
	var schemas []catalog.ID
	for _, name := range s.Grant.Schemas {
		if g.class == catalog.SchemaClass {
			return sqlerr.New(sqlerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		}
		if err := d.checkUserSchema(name.Name); err != nil {
			return err
		}
		schemas = append(schemas, d.catalog.Schemas[name.Name])
	}
	if schemas == nil {
		schemas = []catalog.ID{0}
	}
	creators := s.Creators
	if creators == nil {
		creators = []ast.Ident{{Name: "current_user"}}
	}
	for _, name := range creators {
		role, err := d.findRole(name)
		if err != nil {
			return err
		}
		if !d.rights.Has(role.ID) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to change default privileges")
		}
		for _, schema := range schemas {
			g.setDefault(d.editRole(role.ID), schema)
		}
	}
	return nil
}

func (g granting) setDefault(creator *catalog.Role, schema catalog.ID) {
	var builtIn catalog.Grants
	if schema == 0 {
		builtIn = g.class.Grants()
	}
	grants := builtIn
	if i := defaultsFor(creator, g.class, schema); i >= 0 {
		grants, creator.Defaults = creator.Defaults[i].Grants, slices.Delete(creator.Defaults, i, i+1)
	}
	if grants = g.applyTo(grants, creator.ID); !slices.Equal(grants, builtIn) {
		creator.Defaults = append(creator.Defaults, catalog.DefaultGrants{Class: g.class, Schema: schema, Grants: grants})
	}
}

// defaultsFor returns a position among a role's Defaults, or -1.
func defaultsFor(creator *catalog.Role, class catalog.Class, schema catalog.ID) int {
	return slices.IndexFunc(creator.Defaults, func(g catalog.DefaultGrants) bool { return g.Class == class && g.Schema == schema })
}

// defaultGrants returns those of a new object, or nil if its creator has chosen none.
func (d *draft) defaultGrants(class catalog.Class, schema string) (grants catalog.Grants) {
	creator := d.catalog.Roles[d.Role]
	if creator == nil {
		return nil
	}
	if i := defaultsFor(creator, class, 0); i >= 0 {
		grants = creator.Defaults[i].Grants
	}
	if i := defaultsFor(creator, class, d.catalog.Schemas[schema]); i >= 0 {
		if grants == nil {
			grants = class.Grants()
		}
		for _, g := range creator.Defaults[i].Grants {
			grants = grants.With(g.Role, g.Privileges, 0)
		}
	}
	return grants
}

// changeOwned is DROP OWNED and REASSIGN OWNED.
func (d *draft) changeOwned(s *ast.Owned) error {
	if d.Tag = "DROP OWNED"; s.To.Name != "" {
		d.Tag = "REASSIGN OWNED"
	}
	var doomed []object
	for _, name := range s.Roles {
		role, err := d.findRole(name)
		switch {
		case err != nil:
			return err
		case !d.rights.Has(role.ID):
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to drop or reassign the objects of role %q", role.Name)
		case role.ID == catalog.FirstRole:
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "the objects of role %s are required by the database system", role.Name)
		}
		for _, id := range slices.Sorted(maps.Keys(d.catalog.Access)) {
			if o, ok := d.objectOf(id); !ok || d.catalog.OwnerOf(id) != role.ID {
				continue
			} else if s.To.Name == "" {
				doomed = append(doomed, o)
			} else if err := d.setOwner(id, s.To); err != nil {
				return err
			}
		}
		if s.To.Name == "" {
			d.revokeEverything(role.ID)
		}
	}
	return d.dropObjects(doomed, s.Cascade)
}

func (d *draft) revokeEverything(role catalog.ID) {
	g := granting{grantees: []catalog.ID{role}, lost: ^catalog.Privileges(0)}
	for id, access := range d.catalog.Access {
		if access.Grants.Names(role) {
			d.catalog.Access[id] = &catalog.Access{Owner: access.Owner, Grants: g.applyTo(access.Grants, access.Owner)}
		}
	}
	for _, creator := range catalog.InOrder(d.catalog.Roles) {
		for _, defaults := range creator.Defaults {
			if g.class = defaults.Class; defaults.Grants.Names(role) {
				g.setDefault(d.editRole(creator.ID), defaults.Schema)
			}
		}
	}
	d.editRole(role).Defaults = nil
}
