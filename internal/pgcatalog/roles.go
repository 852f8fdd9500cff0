package pgcatalog

import (
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/redact"
)

// rights are those of the current user.
func (s *Session) rights() catalog.Rights { return s.Names.Catalog.RightsOf(s.Role) }

func (s *Session) ownerOID(object catalog.ID) string { return number(s.Names.Catalog.OwnerOf(object)) }
func (s *Session) owner(object catalog.ID) string    { return s.roleName(s.Names.Catalog.OwnerOf(object)) }

// roleOID returns 0 if there is no such role.
func (s *Session) roleOID(name string) catalog.ID {
	if role := s.Names.Catalog.Role(name); role != nil {
		return role.ID
	}
	return 0
}

// roleName is empty if there is no such role.
func (s *Session) roleName(oid catalog.ID) string { return s.Names.Catalog.RoleName(oid) }

func roleTables() []*table {
	return []*table{
		{id: 12000, name: "pg_roles", rows: perRole(roleRows), columns: `rolname name, rolsuper bool, rolinherit bool,
			rolcreaterole bool, rolcreatedb bool, rolcanlogin bool, rolreplication bool, rolconnlimit int4 = -1,
			rolpassword text, rolvaliduntil timestamptz, rolbypassrls bool, rolconfig text[], oid oid`},
		{id: 12014, name: "pg_user", rows: perRole(userRows), columns: `usename name, usesysid oid, usecreatedb bool,
			usesuper bool, userepl bool, usebypassrls bool, passwd text, valuntil timestamptz, useconfig text[]`},
		{id: 1261, name: "pg_auth_members", rows: perRole(memberRows), columns: `oid oid, roleid oid, member oid,
			grantor oid = 10, admin_option bool, inherit_option bool, set_option bool = t`},
		{id: 2964, name: "pg_db_role_setting", rows: perRole(roleSettingRows), columns: `setdatabase oid = 0, setrole oid, setconfig text[]`},
		{id: 826, name: "pg_default_acl", rows: perRole(defaultACLRows), columns: `oid oid, defaclrole oid, defaclnamespace oid,
			defaclobjtype char, defaclacl aclitem[]`},
	}
}

func perRole(rows func(*reading, *catalog.Role)) func(*reading) {
	return func(r *reading) {
		for _, role := range catalog.InOrder(r.Names.Catalog.Roles) {
			rows(r, role)
		}
	}
}

// validUntil is empty for a password that does not expire.
func validUntil(role *catalog.Role) string {
	if role.ValidUntil == nil {
		return ""
	}
	return eventTime(*role.ValidUntil)
}

// roleSettings is empty if there are none.
func roleSettings(role *catalog.Role) string {
	settings := each(slices.Sorted(maps.Keys(role.Settings)), func(name string) string { return name + "=" + redact.Option(name, role.Settings[name]) })
	return choose(len(settings) > 0, array(settings), "")
}

func roleRows(r *reading, role *catalog.Role) {
	super := boolean(role.Superuser)
	values := row{
		"oid": number(role.ID), "rolname": role.Name, "rolpassword": option.Redacted, "rolsuper": super, "rolinherit": boolean(!role.NoInherit),
		"rolcreaterole": boolean(role.CreateRole), "rolcanlogin": boolean(role.Login), "rolcreatedb": super, "rolreplication": super, "rolbypassrls": super,
	}
	if role.ConnectionLimit != nil {
		values["rolconnlimit"] = number(*role.ConnectionLimit)
	}
	r.add(values.unlessEmpty("rolvaliduntil", validUntil(role)).unlessEmpty("rolconfig", roleSettings(role)))
}

func userRows(r *reading, role *catalog.Role) {
	if super := boolean(role.Superuser); role.Login {
		r.add(row{
			"usesysid": number(role.ID), "usename": role.Name, "passwd": option.Redacted,
			"usesuper": super, "usecreatedb": super, "userepl": super, "usebypassrls": super,
		}.unlessEmpty("valuntil", validUntil(role)).unlessEmpty("useconfig", roleSettings(role)))
	}
}

func memberRows(r *reading, role *catalog.Role) {
	for _, m := range role.MemberOf {
		r.add(row{
			"oid": number(derivedOID(role.ID, "in "+number(m.Role))), "roleid": number(m.Role), "member": number(role.ID),
			"admin_option": boolean(m.Admin), "inherit_option": boolean(!role.NoInherit),
		})
	}
}

func roleSettingRows(r *reading, role *catalog.Role) {
	if len(role.Settings) > 0 {
		r.add(row{"setrole": number(role.ID), "setconfig": roleSettings(role)})
	}
}

func defaultACLRows(r *reading, role *catalog.Role) {
	schemas := slices.Collect(maps.Values(r.Names.Catalog.Schemas))
	for _, d := range role.Defaults {
		grants := d.Grants
		if d.Schema == 0 {
			grants = withOwner(grants, role.ID)
		} else if !slices.Contains(schemas, d.Schema) {
			continue
		}
		r.add(row{
			"oid": number(derivedOID(role.ID, string(d.Class)+number(d.Schema))), "defaclrole": number(role.ID), "defaclnamespace": number(d.Schema),
			"defaclobjtype": classLetters[d.Class], "defaclacl": r.spellACL(d.Class, grants, role.ID),
		})
	}
}

func enabledRoleRows(r *reading) {
	rights := r.rights()
	for _, role := range catalog.InOrder(r.Names.Catalog.Roles) {
		if rights.Has(role.ID) {
			r.add(row{"role_name": role.Name})
		}
	}
}
