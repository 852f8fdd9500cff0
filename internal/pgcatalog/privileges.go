package pgcatalog

import (
	"strings"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// securable is a class of objects that a has_*_privilege function asks about.
type securable struct {
	function string
	objects  reference
	// holds takes a privilege in upper case, and says too whether it is one of the class's.
	holds func(s *Session, rights catalog.Rights, object catalog.ID, privilege string) (held, known bool)
	// perColumn functions take a column after the relation.
	perColumn bool
}

// granted is a securable's holds, for a class that has some privileges.
func granted(among catalog.Privileges) func(*Session, catalog.Rights, catalog.ID, string) (bool, bool) {
	return func(_ *Session, rights catalog.Rights, object catalog.ID, privilege string) (held, known bool) {
		name, grantable := strings.CutSuffix(privilege, " WITH GRANT OPTION")
		p := catalog.PrivilegeNamed(name) & among
		return rights.On(object)&p != 0 && (!grantable || rights.Owns(object)), p != 0
	}
}

// grantedOrBuiltIn is granted, but anybody has the privilege on an object that no user made.
func grantedOrBuiltIn(p catalog.Privileges) func(*Session, catalog.Rights, catalog.ID, string) (bool, bool) {
	return func(s *Session, rights catalog.Rights, object catalog.ID, privilege string) (held, known bool) {
		held, known = granted(p)(s, rights, object, privilege)
		return held || s.Names.Catalog.Functions[object] == nil && catalog.PrivilegeNamed(privilege) == p, known
	}
}

func hasRole(_ *Session, rights catalog.Rights, role catalog.ID, privilege string) (held, known bool) {
	name, option, administers := strings.Cut(privilege, " WITH ")
	known = (name == "MEMBER" || name == "SET" || name == "USAGE") && (!administers || option == "ADMIN OPTION" || option == "GRANT OPTION")
	switch {
	case administers:
		return rights.Administers(role), known
	case name == "USAGE":
		return rights.Has(role), known
	}
	return rights.MayBecome(role), known
}

func privilegeFunctions() []function {
	list := []function{{names: "acldefault", params: "text int8", result: "aclitem[]", compute: defaultACL}}
	for _, class := range []securable{
		{function: "has_table_privilege", holds: granted(catalog.TableClass.Privileges()), objects: classes},
		{function: "has_any_column_privilege", holds: granted(columnPrivileges), objects: classes},
		{function: "has_column_privilege", holds: granted(columnPrivileges), objects: classes, perColumn: true},
		{function: "has_sequence_privilege", holds: granted(catalog.SequenceClass.Privileges()), objects: classes},
		{function: "has_schema_privilege", holds: granted(catalog.SchemaClass.Privileges()), objects: bareSchemas},
		{function: "has_database_privilege", holds: granted(catalog.DatabaseClass.Privileges()), objects: databases},
		{function: "has_function_privilege", holds: grantedOrBuiltIn(catalog.MayExecute), objects: procedures},
		{function: "has_type_privilege", holds: grantedOrBuiltIn(catalog.MayUse), objects: types},
		{function: "pg_has_role", holds: hasRole, objects: bareRoles},
	} {
		for _, role := range []string{"", "text ", "int8 "} {
			for _, object := range []string{"text ", "int8 "} {
				for _, column := range choose(class.perColumn, []string{"text ", "int4 "}, []string{""}) {
					list = append(list, function{names: class.function, params: role + object + column + "text", result: "bool", compute: class.holdsAny})
				}
			}
		}
	}
	return list
}

// holdsAny takes an optional role, an object, perhaps a column, and a list of privileges.
func (c securable) holdsAny(s *Session, a arguments) (_ string, err error) {
	last := a.count() - 1
	object, role := last-choose(c.perColumn, 2, 1), s.Role
	switch {
	case object == 0:
	case !a.isText(0):
		role = a.oid(0)
	case a.text(0) == "public":
		role = catalog.Public
	default:
		if role, err = bareRoles.find(s, a.text(0)); err != nil {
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
	rights, some := s.Names.Catalog.RightsOf(role), false
	for privilege := range strings.SplitSeq(a.text(last), ",") {
		held, known := c.holds(s, rights, oid, strings.ToUpper(strings.TrimSpace(privilege)))
		if !known {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized privilege type: %q", strings.TrimSpace(privilege))
		}
		some = some || held
	}
	return boolean(some), nil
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
