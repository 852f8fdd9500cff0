package ddl

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func verbOf(revoke bool) string {
	if revoke {
		return "REVOKE"
	}
	return "GRANT"
}

func (d *draft) grantRole(s *ast.GrantRole) error {
	d.Tag = verbOf(s.Revoke) + " ROLE"
	return d.changeMembers(s)
}

func (d *draft) changeMembers(s *ast.GrantRole) error {
	for _, name := range s.Roles {
		group, err := d.findRole(name)
		if err != nil {
			return err
		}
		if !d.rights.Administers(group.ID) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to grant or revoke role %q", group.Name).
				WithDetail("It takes a superuser, or the admin option on a role that is not a superuser.")
		}
		for _, name := range s.Members {
			member, err := d.findRole(name)
			if err == nil {
				err = d.changeMember(s, member, group)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) changeMember(s *ast.GrantRole, member, group *catalog.Role) error {
	switch i := membershipIn(member, group.ID); {
	case s.Revoke && i < 0:
		d.notice("role %q has not been granted membership in role %q", member.Name, group.Name)
	case s.Revoke && s.Admin:
		d.setMembership(member.ID, group.ID, &catalog.Membership{Role: group.ID})
	case s.Revoke:
		d.setMembership(member.ID, group.ID, nil)
	case d.catalog.IsMember(group.ID, member.ID):
		return sqlerr.New(sqlerr.InvalidGrantOperation, "role %q is a member of role %q", group.Name, member.Name)
	case i >= 0 && (member.MemberOf[i].Admin || !s.Admin):
		d.notice("role %q has already been granted membership in role %q", member.Name, group.Name)
	default:
		d.setMembership(member.ID, group.ID, &catalog.Membership{Role: group.ID, Admin: s.Admin})
	}
	return nil
}

// membershipIn returns the position of a group among a role's, or -1.
func membershipIn(member *catalog.Role, group catalog.ID) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Role == group })
}

// setMembership takes a role out of a group if m is nil.
func (d *draft) setMembership(member, group catalog.ID, m *catalog.Membership) {
	role := d.editRole(member)
	if role.MemberOf = slices.DeleteFunc(role.MemberOf, func(m catalog.Membership) bool { return m.Role == group }); m != nil {
		role.MemberOf = append(role.MemberOf, *m)
	}
}
