package pgcatalog

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
)

const columnPrivileges = catalog.MaySelect | catalog.MayInsert | catalog.MayUpdate | catalog.MayReference

var (
	classLetters = map[catalog.Class]string{catalog.TableClass: "r", catalog.SequenceClass: "S", catalog.FunctionClass: "f", catalog.SchemaClass: "n", catalog.DatabaseClass: "d"}
	plainRole    = regexp.MustCompile(`^\w*$`)
	aclItem      = regexp.MustCompile(`^("(?:[^"]|"")*"|\w*)=([\w*]*)/("(?:[^"]|"")*"|\w*)$`)
)

// withOwner returns grants after one of everything to the owner, as an access list has them.
func withOwner(grants catalog.Grants, owner catalog.ID) catalog.Grants {
	return slices.Concat(catalog.Grants{{Role: owner, Privileges: ^catalog.Privileges(0)}}, grants)
}

// acl returns an object's access list, which is empty if it has the default one.
func (s *Session) acl(class catalog.Class, object catalog.ID) string {
	grants, explicit := s.Names.Catalog.GrantsOn(object)
	if !explicit {
		return ""
	}
	owner := s.Names.Catalog.OwnerOf(object)
	return s.spellACL(class, withOwner(grants, owner), owner)
}

func (s *Session) spellACL(class catalog.Class, grants catalog.Grants, grantor catalog.ID) string {
	quoted := func(role catalog.ID) string {
		name := s.roleName(role)
		if name == "" && role != catalog.Public {
			return number(role)
		}
		return choose(plainRole.MatchString(name), name, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
	}
	var items []string
	for _, g := range grants {
		var letters []byte
		for letter := range (g.Privileges & class.Privileges()).All() {
			letters = append(letters, letter)
		}
		if len(letters) > 0 {
			items = append(items, quoted(g.Role)+"="+string(letters)+"/"+quoted(grantor))
		}
	}
	return array(items)
}

// defaultACL is the function acldefault.
func defaultACL(s *Session, a arguments) (string, error) {
	for class, letter := range classLetters {
		if letter == a.text(0) {
			return s.spellACL(class, withOwner(class.Grants(), a.oid(1)), a.oid(1)), nil
		}
	}
	return array(nil), nil
}

// explodeACL is the function aclexplode.
func explodeACL(site *expr.Site) expr.Generator {
	s, _ := site.Env.Session.(*Session)
	role := func(quoted string) int64 {
		if strings.HasPrefix(quoted, `"`) {
			quoted = strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)
		}
		return int64(s.roleOID(quoted))
	}
	return listed(func(a arguments, columns []*changelog.Vector) {
		items := a.elements(0)
		for i := 0; s != nil && i < items.Len(); i++ {
			match := aclItem.FindStringSubmatch(items.Text(i))
			for letter, name := range (^catalog.Privileges(0)).All() {
				if match != nil && strings.IndexByte(match[2], letter) >= 0 {
					columns[0].AppendInt(role(match[3]))
					columns[1].AppendInt(role(match[1]))
					columns[2].AppendText(name)
					columns[3].AppendBool(false)
				}
			}
		}
	})(site)
}

// isAccessible reports whether a user has some privilege on a table or view. Only those are in information_schema.
func isAccessible(rights catalog.Rights, r *catalog.Relation) bool {
	return r.Sequence == nil && rights.On(r.ID)&catalog.TableClass.Privileges() != 0
}

func (s *Session) accessible() []*catalog.Relation {
	rights := s.rights()
	return slices.DeleteFunc(slices.Clone(s.objects().relations), func(r *catalog.Relation) bool { return !isAccessible(rights, r) })
}

// grantRows yields a row for each of some privileges on a relation that the user has given or been given.
func (r *reading) grantRows(rel *catalog.Relation, among catalog.Privileges) iter.Seq[row] {
	return func(yield func(row) bool) {
		if rel.Sequence != nil {
			return
		}
		rights, owner := r.rights(), r.Names.Catalog.OwnerOf(rel.ID)
		grants, _ := r.Names.Catalog.GrantsOn(rel.ID)
		for _, g := range withOwner(grants, owner) {
			if g.Role != catalog.Public && !rights.Has(g.Role) && !rights.Has(owner) {
				continue
			}
			for _, name := range (g.Privileges & among).All() {
				if !yield(r.inTable(row{
					"grantor": r.roleName(owner), "grantee": choose(g.Role == catalog.Public, "PUBLIC", r.roleName(g.Role)),
					"privilege_type": name, "is_grantable": yesOrNo(g.Role == owner),
				}, rel)) {
					return
				}
			}
		}
	}
}

func tablePrivilegeRows(r *reading) {
	for _, rel := range r.objects().relations {
		for values := range r.grantRows(rel, catalog.TableClass.Privileges()) {
			r.add(values.when(true, "with_hierarchy", yesOrNo(values["privilege_type"] == "SELECT")))
		}
	}
}

func columnPrivilegeRows(r *reading) {
	for _, rel := range r.objects().relations {
		for values := range r.grantRows(rel, columnPrivileges) {
			for _, c := range liveColumns(rel) {
				r.add(values.when(true, "column_name", c.Name))
			}
		}
	}
}
