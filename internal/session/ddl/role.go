package ddl

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/catalog"
	"streamsql/internal/login"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

const publicRole = "public"

func (d *draft) findRole(name ast.Ident) (*catalog.Role, error) {
	role := d.catalog.Role(name.Name)
	switch name.Name {
	case "current_user", "current_role":
		role = d.catalog.Roles[d.Role]
	case "session_user":
		role = d.catalog.Roles[d.SessionRole]
	}
	if role == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "role %q does not exist", name.Name)
	}
	return role, nil
}

// editRole puts a copy of a role into the draft, and returns it. Its lists are its own.
func (d *draft) editRole(id catalog.ID) *catalog.Role {
	role := *d.catalog.Roles[id]
	role.MemberOf, role.Defaults = slices.Clone(role.MemberOf), slices.Clone(role.Defaults)
	d.catalog.Roles[id], d.rightsChanged = &role, true
	return &role
}

func (d *draft) checkRoleName(name ast.Ident) error {
	switch {
	case strings.HasPrefix(name.Name, "pg_"), slices.Contains([]string{publicRole, "none", "current_user", "current_role", "session_user"}, name.Name):
		return sqlerr.New(sqlerr.ReservedName, "role name %q is reserved", name.Name)
	case d.catalog.Role(name.Name) != nil:
		return sqlerr.New(sqlerr.DuplicateObject, "role %q already exists", name.Name)
	}
	return nil
}

// checkManages fails unless the statement's role may alter or drop another or, if that is nil, create one.
func (d *draft) checkManages(verb string, role *catalog.Role) error {
	self := d.catalog.Roles[d.Role]
	switch creates := d.rights.Superuser || self != nil && self.CreateRole; {
	case role != nil && role.ID < catalog.FirstUserID && role.ID != catalog.FirstRole:
		return sqlerr.New(sqlerr.ReservedName, "role name %q is reserved", role.Name).WithDetail("The role belongs to the server.")
	case !creates || role != nil && !d.rights.Administers(role.ID):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s role", verb).
			WithDetail("It takes a superuser, or the attribute CREATEROLE and, for a role that exists, the admin option on it.")
	}
	return nil
}

func (d *draft) createRole(s *ast.CreateRole) error {
	d.Tag = "CREATE ROLE"
	if err := d.checkManages("create", nil); err != nil {
		return err
	}
	if err := d.checkRoleName(s.Name); err != nil {
		return err
	}
	role := &catalog.Role{ID: d.catalog.NewID(), Name: s.Name.Name}
	d.catalog.Roles[role.ID] = role
	if !d.rights.Superuser {
		self := d.editRole(d.Role)
		self.MemberOf = append(self.MemberOf, catalog.Membership{Role: role.ID, Admin: true})
	}
	isList := func(o ast.Option) bool { return o.Kind == ast.OptionList }
	if err := d.setAttributes(role, slices.DeleteFunc(slices.Clone(s.Options), isList)); err != nil {
		return err
	}
	for _, o := range s.Options {
		grant := &ast.GrantRole{Roles: []ast.Ident{s.Name}, Members: o.List, Admin: o.Key == "admin"}
		if o.Key == "in role" {
			grant.Roles, grant.Members = grant.Members, grant.Roles
		}
		if isList(o) {
			if err := d.changeMembers(grant); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) setAttributes(role *catalog.Role, options []ast.Option) error {
	seen := map[string]bool{}
	for _, o := range options {
		name, negated := strings.CutPrefix(o.Key, "no")
		if seen[name] {
			return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(o.Position())
		}
		seen[name] = true
		if err := d.setAttribute(role, name, !negated, o); err != nil {
			return err
		}
	}
	if role.ID == catalog.FirstRole && (!role.Superuser || !role.Login) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "role %q must remain a superuser that can log in", role.Name)
	}
	return nil
}

func (d *draft) setAttribute(role *catalog.Role, name string, on bool, o ast.Option) (err error) {
	switch {
	case name == "superuser":
		if role.Superuser = on; on {
			return d.rights.OnlySuperuser("make a superuser")
		}
	case name == "login":
		role.Login = on
	case name == "createrole":
		role.CreateRole = on
	case name == "inherit":
		role.NoInherit = !on
	case name == "createdb", name == "replication", name == "bypassrls":
		if on {
			d.notice("the attribute %s has no effect here", strings.ToUpper(name))
		}
	case o.Key == "password":
		if role.Verifier = ""; o.Value != "" {
			role.Verifier, err = login.Encrypt(o.Value)
		} else if o.Kind == ast.OptionString {
			d.notice("empty string is not a valid password, clearing password")
		}
	case o.Key == "connection limit":
		limit, err := strconv.ParseInt(o.Value, 10, 32)
		if err != nil || limit < -1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection limit: %s", o.Value)
		}
		if role.ConnectionLimit = nil; limit >= 0 {
			role.ConnectionLimit = new(int(limit))
		}
	case o.Key == "valid until":
		until := changelog.NewVector(changelog.TimestampTZ.Type())
		if err := pgtext.Parser(until.Type, d.Bind.Env.Location())(until, []byte(o.Value)); err != nil {
			return err
		}
		role.ValidUntil = &until.Words[0]
	default:
		return sqlerr.New(sqlerr.SyntaxError, "unrecognized role option %q", o.Key).At(o.Position())
	}
	return err
}

func (d *draft) alterRole(s *ast.AlterRole) error {
	d.Tag = "ALTER ROLE"
	role, err := d.findRole(s.Name)
	if err != nil {
		return err
	}
	// Anybody may change their own password and settings.
	personal := s.Setting != nil || len(s.Options) == 1 && s.Options[0].Key == "password"
	if !personal || role.ID != d.Role || role.ID < catalog.FirstUserID {
		if err := d.checkManages("alter", role); err != nil {
			return err
		}
	}
	switch role = d.editRole(role.ID); {
	case s.Setting != nil:
		role.Settings, err = d.ChangeSettings(maps.Clone(role.Settings), s.Setting)
		return err
	case s.To.Name == "":
		return d.setAttributes(role, s.Options)
	case role.ID == catalog.FirstRole || role.ID == d.Role || role.ID == d.SessionRole:
		return sqlerr.New(sqlerr.FeatureNotSupported, "the first user, the session user and the current user cannot be renamed")
	}
	err = d.checkRoleName(s.To)
	role.Name = s.To.Name
	return err
}

func (d *draft) dropRoles(s *ast.DropRole) error {
	d.Tag = "DROP ROLE"
	for _, name := range s.Names {
		role, err := d.findRole(name)
		if err == nil {
			err = d.dropRole(role)
		}
		if err := d.skip(s.IfExists, err); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) dropRole(role *catalog.Role) error {
	if err := d.checkManages("drop", role); err != nil {
		return err
	}
	switch ties := d.tiesOf(role); {
	case role.ID == d.Role || role.ID == d.SessionRole:
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
	case role.ID == catalog.FirstRole:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop role %s because it is required by the database system", role.Name)
	case len(ties) > 0:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "role %q cannot be dropped because some objects depend on it", role.Name).
			WithDetail("%s", strings.Join(ties[:min(len(ties), maxListed)], "\n")).WithHint("Run REASSIGN OWNED or DROP OWNED first.")
	}
	delete(d.catalog.Roles, role.ID)
	for _, other := range catalog.InOrder(d.catalog.Roles) {
		if membershipIn(other, role.ID) >= 0 {
			d.setMembership(other.ID, role.ID, nil)
		}
	}
	return nil
}

// tiesOf describes what keeps a role from being dropped.
func (d *draft) tiesOf(role *catalog.Role) (ties []string) {
	for _, id := range slices.Sorted(maps.Keys(d.catalog.Access)) {
		if access := d.catalog.Access[id]; access.Owner == role.ID {
			ties = append(ties, "owner of "+d.describeID(id))
		} else if access.Grants.Names(role.ID) {
			ties = append(ties, "privileges for "+d.describeID(id))
		}
	}
	for _, creator := range catalog.InOrder(d.catalog.Roles) {
		if grantsByDefault(creator, role.ID) {
			ties = append(ties, "default privileges on new objects of role "+creator.Name)
		}
	}
	return ties
}

func grantsByDefault(creator *catalog.Role, grantee catalog.ID) bool {
	return slices.ContainsFunc(creator.Defaults, func(g catalog.DefaultGrants) bool { return g.Grants.Names(grantee) })
}
