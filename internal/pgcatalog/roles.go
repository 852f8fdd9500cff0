package pgcatalog

import (
	"slices"
	"strings"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// There is one role, a superuser that owns everything.

func (s *Session) owner() string { return s.User }

// roleOID returns 0 if there is no such role.
func (s *Session) roleOID(name string) catalog.ID { return choose(name == s.owner(), ownerOID, 0) }

// roleName is empty if there is no such role.
func (s *Session) roleName(oid catalog.ID) string { return choose(oid == ownerOID, s.owner(), "") }

func roleTables() []*table {
	return []*table{
		{id: 12000, name: "pg_roles", rows: roleRows, columns: `rolname name, rolsuper bool = t, rolinherit bool = t,
			rolcreaterole bool = t, rolcreatedb bool = t, rolcanlogin bool = t, rolreplication bool = t, rolconnlimit int4 = -1,
			rolpassword text, rolvaliduntil timestamptz, rolbypassrls bool = t, rolconfig text[], oid oid`},
		{id: 12014, name: "pg_user", rows: userRows, columns: `usename name, usesysid oid, usecreatedb bool = t,
			usesuper bool = t, userepl bool = t, usebypassrls bool = t, passwd text, valuntil timestamptz, useconfig text[]`},
	}
}

func roleRows(r *reading) {
	r.add(row{"oid": number(ownerOID), "rolname": r.owner(), "rolpassword": option.Redacted})
}

func userRows(r *reading) {
	r.add(row{"usesysid": number(ownerOID), "usename": r.owner(), "passwd": option.Redacted})
}

var (
	columnPrivileges = []string{"SELECT", "INSERT", "UPDATE", "REFERENCES"}
	tablePrivileges  = slices.Concat(columnPrivileges, []string{"DELETE", "TRUNCATE", "TRIGGER", "MAINTAIN"})
)

// securable is a class of objects that a has_*_privilege function asks about.
type securable struct {
	function   string
	privileges []string
	objects    reference
	// perColumn functions take a column after the relation.
	perColumn bool
}

func privilegeFunctions() (list []function) {
	for _, class := range []securable{
		{function: "has_table_privilege", privileges: tablePrivileges, objects: classes},
		{function: "has_any_column_privilege", privileges: columnPrivileges, objects: classes},
		{function: "has_column_privilege", privileges: columnPrivileges, objects: classes, perColumn: true},
		{function: "has_sequence_privilege", privileges: []string{"USAGE", "SELECT", "UPDATE"}, objects: classes},
		{function: "has_schema_privilege", privileges: []string{"CREATE", "USAGE"}, objects: bareSchemas},
		{function: "has_database_privilege", privileges: []string{"CREATE", "CONNECT", "TEMPORARY", "TEMP"}, objects: databases},
		{function: "has_function_privilege", privileges: []string{"EXECUTE"}, objects: procedures},
		{function: "has_type_privilege", privileges: []string{"USAGE"}, objects: types},
		{function: "pg_has_role", privileges: []string{"MEMBER", "USAGE", "SET"}, objects: bareRoles},
	} {
		for _, role := range []string{"", "text ", "int8 "} {
			for _, object := range []string{"text ", "int8 "} {
				for _, column := range choose(class.perColumn, []string{"text ", "int4 "}, []string{""}) {
					list = append(list, function{names: class.function, params: role + object + column + "text", result: "bool", compute: class.holds})
				}
			}
		}
	}
	return list
}

// holds takes an optional role, an object, perhaps a column, and a list of privileges.
func (c securable) holds(s *Session, a arguments) (string, error) {
	last := a.count() - 1
	object := last - choose(c.perColumn, 2, 1)
	if object > 0 && a.isText(0) && a.text(0) != "public" {
		if _, err := bareRoles.find(s, a.text(0)); err != nil {
			return "", err
		}
	}
	oid, err := c.objects.argument(s, a, object)
	if err != nil {
		return "", err
	}
	if r := s.relationByID(oid); c.perColumn && r != nil {
		if err := checkColumn(r, a, object+1); err != nil {
			return "", err
		}
	}
	for privilege := range strings.SplitSeq(a.text(last), ",") {
		bare, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(privilege)), " WITH ")
		if !slices.Contains(c.privileges, bare) {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized privilege type: %q", strings.TrimSpace(privilege))
		}
	}
	return "t", nil
}

// checkColumn looks for the column that argument i names or numbers.
func checkColumn(r *catalog.Relation, a arguments, i int) error {
	for position, c := range liveColumns(r) {
		if a.isText(i) && c.Name == a.text(i) || !a.isText(i) && int64(position+1) == a.int(i) {
			return nil
		}
	}
	if !a.isText(i) {
		return expr.ErrNull
	}
	return sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", a.text(i), r.Name)
}
