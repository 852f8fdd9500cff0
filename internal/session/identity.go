package session

import (
	"context"
	"maps"
	"slices"
	"strings"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func userOf(role *catalog.Role) settings.User {
	return settings.User{ID: role.ID, Name: role.Name, Superuser: role.Superuser}
}

// admit returns the role of a user that has proved its name, if that may connect.
func (b *Backend) admit(user, database string) (*catalog.Role, error) {
	c := b.engine.Catalog()
	switch role := c.Role(user); {
	case role == nil:
		return nil, sqlerr.New(sqlerr.InvalidAuthorization, "role %q does not exist", user).WithHint("The first user is %q.", catalog.FirstRoleName)
	case !role.Login:
		return nil, sqlerr.New(sqlerr.InvalidAuthorization, "role %q is not permitted to log in", user)
	case database != "" && database != databaseName:
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, "database %q does not exist", database).WithHint("Connect to %q.", databaseName)
	case c.RightsOf(role.ID).On(catalog.DatabaseID)&catalog.MayConnect == 0:
		return nil, catalog.Denied("database", databaseName).WithDetail("User does not have CONNECT privilege.")
	default:
		return role, nil
	}
}

// ForgetPassword takes from the first user any password that ALTER ROLE has given it.
func (b *Backend) ForgetPassword(ctx context.Context) error {
	return b.changeCatalog(ctx, func(draft *catalog.Catalog) (dyntable.Plans, error) {
		role := *draft.Roles[catalog.FirstRole]
		if role.Verifier == "" && role.ValidUntil == nil {
			return nil, errUnchanged
		}
		role.Verifier, role.ValidUntil, draft.Roles[role.ID] = "", nil, &role
		return nil, nil
	})
}

// startWith gives a new session its role's settings and then its client's.
func (s *session) startWith(role *catalog.Role, asked map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(role.Settings)) {
		if _, err := s.setChecked(name, role.Settings[name], false); err != nil {
			s.log.Warn("cannot apply a role's setting", "role", role.Name, "setting", name, "error", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if _, err := s.change(name, asked[name], false); err != nil {
			return err
		}
	}
	s.settings.Begin()
	return nil
}

// rights are those of the current user.
func (s *session) rights() catalog.Rights { return s.catalog().RightsOf(s.settings.Current.ID) }

// change sets a setting that is not the transaction's, if the user may.
func (s *session) change(name, value string, local bool) (effective bool, err error) {
	name = strings.ToLower(name)
	if err := s.checkMaySet(name); err != nil {
		return false, err
	}
	return s.setChecked(name, value, local)
}

func (s *session) checkMaySet(name string) error {
	if name == settings.MaxQueryMemory {
		return s.rights().OnlySuperuser(`set parameter "` + name + `"`)
	}
	return nil
}

func (s *session) setChecked(name, value string, local bool) (effective bool, err error) {
	if name != settings.Role && name != settings.SessionAuthorization {
		return s.settings.Set(name, value, local)
	}
	c, who := s.catalog(), s.settings.Identity
	switch role := c.Role(value); {
	case name == settings.Role && value == settings.NoRole:
		who.Current = who.Session
	case role == nil:
		return false, sqlerr.New(sqlerr.InvalidParameterValue, "role %q does not exist", value)
	case name == settings.Role && c.RightsOf(who.Session.ID).MayBecome(role.ID):
		who.Current = userOf(role)
	case name == settings.SessionAuthorization && (role.ID == s.login || c.RightsOf(s.login).Superuser):
		who = settings.Identity{Session: userOf(role), Current: userOf(role)}
	default:
		return false, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set %s %q", name, value)
	}
	s.settings.Assume(who, local)
	return true, nil
}

// changeRoleSettings returns a role's settings as ALTER ROLE ... SET or RESET leaves them.
func (s *session) changeRoleSettings(values map[string]string, change ast.Statement) (map[string]string, error) {
	set, _ := change.(*ast.Set)
	if reset, ok := change.(*ast.Reset); ok {
		set = &ast.Set{Name: reset.Name}
	}
	switch {
	case set == nil || set.Name == settings.SessionAuthorization || set.Name == settings.Isolation || set.Name == settings.ReadOnly:
		return nil, sqlerr.Unsupported("this setting as the default of a role").At(change.Position())
	case set.Name == "":
		maps.DeleteFunc(values, func(name, _ string) bool { return s.checkMaySet(name) == nil })
		return values, nil
	}
	if err := s.checkMaySet(set.Name); err != nil {
		return nil, err
	}
	if len(set.Values) == 0 {
		delete(values, set.Name)
		return values, nil
	}
	value, err := settings.Join(set.Name, set.Values)
	if err == nil {
		value, err = s.settings.Check(set.Name, value)
	}
	if values == nil {
		values = map[string]string{}
	}
	values[set.Name] = value
	return values, err
}
