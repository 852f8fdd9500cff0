package pgcatalog

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// reference converts between the names and the OIDs of one class of objects.
type reference struct {
	find func(s *Session, name string) (catalog.ID, error)
	// show is empty if there is no such object.
	show func(s *Session, oid catalog.ID) string
}

var (
	classes    = reference{(*Session).findClass, (*Session).showClass}
	types      = reference{findType, showType}
	procs      = reference{(*Session).findProc, (*Session).showProc}
	procedures = reference{(*Session).findProcedure, (*Session).showProcedure}

	// The bare references take a name as it is, and not as SQL.
	bareSchemas = reference{(*Session).findSchema, (*Session).schemaName}
	bareRoles   = reference{(*Session).findRole, (*Session).roleName}
	databases   = reference{(*Session).findDatabase, (*Session).databaseName}
)

// quoting returns the reference that reads and writes a bare one's names as SQL.
func (r reference) quoting() reference {
	return reference{
		find: func(s *Session, text string) (catalog.ID, error) {
			name, err := parseName(text)
			if err != nil || name.Schema != "" {
				return 0, errInvalidName
			}
			return r.find(s, name.Name)
		},
		show: func(s *Session, oid catalog.ID) string {
			name := r.show(s, oid)
			return choose(name != "", keyword.QuoteIdent(name), "")
		},
	}
}

// argument returns the object that argument i names, or has the OID of. For an OID of nothing, the error is expr.ErrNull.
func (r reference) argument(s *Session, a arguments, i int) (catalog.ID, error) {
	if a.isText(i) {
		return r.find(s, a.text(i))
	}
	_, err := orNull(r.show(s, a.oid(i)))
	return a.oid(i), err
}

// oid reads a name, an OID in digits, or "-" for none.
func (r reference) oid(s *Session, a arguments) (catalog.ID, error) {
	if !a.isText(0) {
		return a.oid(0), nil
	}
	text := a.text(0)
	if n, err := strconv.ParseUint(text, 10, 32); err == nil || text == "-" {
		return catalog.ID(n), nil
	}
	return r.find(s, text)
}

func referenceFunctions() (list []function) {
	for alias, r := range []reference{
		changelog.RegClass: classes, changelog.RegType: types, changelog.RegProc: procs, changelog.RegProcedure: procedures,
		changelog.RegNamespace: bareSchemas.quoting(), changelog.RegRole: bareRoles.quoting(),
	} {
		if r.find != nil {
			list = append(list, r.functions(changelog.Alias(alias).String())...)
		}
	}
	return list
}

// functions declares the casts of a type such as regclass, and to_regclass.
func (r reference) functions(name string) []function {
	toOID := func(s *Session, a arguments) (string, error) {
		oid, err := r.oid(s, a)
		return number(oid), err
	}
	toName := func(s *Session, a arguments) (string, error) {
		oid, err := r.oid(s, a)
		if shown := r.show(s, oid); shown != "" {
			return shown, err
		}
		return choose(oid == 0, "-", number(oid)), err
	}
	return []function{
		{names: name, params: "text", result: name, compute: toName},
		{names: name, params: "int8", result: name, compute: toName},
		{names: name, params: "text[]", result: name + "[]", compute: elementwise(toName)},
		{names: name, params: "int8[]", result: name + "[]", compute: elementwise(toName)},
		{names: name + expr.OIDSuffix, params: "text", result: "oid", compute: toOID},
		{names: name + expr.OIDSuffix, params: "text[]", result: "oid[]", compute: elementwise(toOID)},
		{names: "to_" + name, params: "text", result: name, compute: func(s *Session, a arguments) (string, error) {
			if text, err := toName(s, a); err == nil {
				return text, nil
			}
			return "", expr.ErrNull
		}},
	}
}

// elementwise applies a function to each element of an array.
func elementwise(compute func(*Session, arguments) (string, error)) func(*Session, arguments) (string, error) {
	return func(s *Session, a arguments) (string, error) {
		if changelog.IsMultidimensional(a.vectors[0].Bytes(a.row)) {
			return "", sqlerr.Unsupported("an array of object names with several dimensions").WithHint("Cast the elements, after unnest.")
		}
		elements := a.elements(0)
		texts := slices.Repeat([]string{"NULL"}, elements.Len())
		for i := range texts {
			if elements.IsNull(i) {
				continue
			}
			text, err := compute(s, arguments{[]*changelog.Vector{elements}, i})
			if err != nil {
				return "", err
			}
			texts[i] = element(text)
		}
		return "{" + strings.Join(texts, ",") + "}", nil
	}
}

var errInvalidName = sqlerr.New(sqlerr.InvalidName, "invalid name syntax")

// parseName reads a name that is a value, and so has no position in the statement.
func parseName(text string) (ast.Name, error) {
	name, err := parser.ParseName(text)
	if name.Pos = 0; err != nil {
		return name, errInvalidName
	}
	return name, nil
}

// path returns the schemas in which a name without one is sought.
func (s *Session) path() []string {
	schemas, _ := s.Names.Schemas(ast.Name{})
	return schemas
}

// classIn returns the first relation or index of that name in the schemas, or 0.
func (s *Session) classIn(schemas []string, name string) catalog.ID {
	for _, schema := range schemas {
		if id := s.objects().byName[qualified{schema, name}]; id != 0 {
			return id
		}
	}
	return 0
}

func (s *Session) findClass(text string) (catalog.ID, error) {
	name, err := parseName(text)
	if err != nil {
		return 0, err
	}
	schemas, err := s.Names.Schemas(name)
	if id := s.classIn(schemas, name.Name); id != 0 || err != nil {
		return id, err
	}
	return 0, sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name)
}

func (s *Session) classIsVisible(oid catalog.ID) bool {
	return s.classIn(s.path(), s.objects().classes[oid].name) == oid
}

func (s *Session) showClass(oid catalog.ID) string {
	name, ok := s.objects().classes[oid]
	return choose(ok, name.shown(s.classIsVisible(oid)), "")
}

// shown spells a name in SQL, without its schema if the search path finds it.
func (q qualified) shown(visible bool) string {
	return choose(visible, keyword.QuoteIdent(q.name), q.String())
}

func findType(_ *Session, text string) (catalog.ID, error) {
	name, err := parser.ParseType(text)
	if err != nil {
		return 0, sqlerr.New(sqlerr.SyntaxError, "invalid type name %q", text)
	}
	if i := slices.IndexFunc(allTypes(), func(t pgType) bool { return t.name() == name.Name }); i >= 0 && (name.Schema == "" || name.Schema == catalogSchema) {
		return allTypes()[i].oid, nil
	}
	t, err := bind.Type(name)
	if err != nil {
		return 0, sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", text)
	}
	return typeOID(t), nil
}

func showType(_ *Session, oid catalog.ID) string {
	if typeByOID(oid) == nil {
		return ""
	}
	return typeName(oid)
}

// routinesNamed returns the functions that a name may mean.
func (s *Session) routinesNamed(text string) ([]*routine, error) {
	name, err := parseName(text)
	if err != nil {
		return nil, err
	}
	var found []*routine
	if name.Schema == "" || name.Schema == catalogSchema {
		found = slices.Clone(builtinRoutines().byName[name.Name])
	}
	functions, err := s.Names.Functions(name)
	for _, f := range functions {
		found = append(found, userRoutine(f))
	}
	return found, err
}

func noFunction(text string) error {
	return sqlerr.New(sqlerr.UndefinedFunction, "function %q does not exist", text)
}

func (s *Session) findProc(text string) (catalog.ID, error) {
	switch found, err := s.routinesNamed(text); {
	case err != nil:
		return 0, err
	case len(found) == 0:
		return 0, noFunction(text)
	case len(found) > 1:
		return 0, sqlerr.New(sqlerr.AmbiguousFunction, "more than one function named %q", text)
	default:
		return found[0].oid, nil
	}
}

// typeModifier is no part of a function's signature, and may hold a comma.
var typeModifier = regexp.MustCompile(`\([^()]*\)`)

func (s *Session) findProcedure(text string) (catalog.ID, error) {
	name, rest, open := strings.Cut(text, "(")
	list, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	if !open || !closed {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "expected a function's name and its types in parentheses: %q", text)
	}
	found, err := s.routinesNamed(name)
	var params []catalog.ID
	for param := range strings.FieldsFuncSeq(strings.TrimSpace(typeModifier.ReplaceAllString(list, " ")), func(r rune) bool { return r == ',' }) {
		oid, typeErr := findType(s, param)
		params, err = append(params, oid), errors.Join(err, typeErr)
	}
	if i := slices.IndexFunc(found, func(f *routine) bool { return slices.Equal(f.params, params) }); i >= 0 {
		return found[i].oid, err
	}
	return 0, errors.Join(err, noFunction(text))
}

func (s *Session) showProc(oid catalog.ID) string {
	f := s.routineByOID(oid)
	if f == nil {
		return ""
	}
	return qualified{f.schema, f.name}.shown(slices.Contains(s.path(), f.schema))
}

func (s *Session) showProcedure(oid catalog.ID) string {
	f := s.routineByOID(oid)
	if f == nil {
		return ""
	}
	return s.showProc(oid) + "(" + join(f.params, ",", typeName) + ")"
}

func (s *Session) findSchema(name string) (catalog.ID, error) {
	if oid := s.objects().schemas[name]; oid != 0 {
		return oid, nil
	}
	return 0, sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist", name)
}

func (s *Session) schemaName(oid catalog.ID) string {
	for name, id := range s.objects().schemas {
		if id == oid {
			return name
		}
	}
	return ""
}

func (s *Session) findRole(name string) (catalog.ID, error) {
	if oid := s.roleOID(name); oid != 0 {
		return oid, nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedObject, "role %q does not exist", name)
}

func (s *Session) findDatabase(name string) (catalog.ID, error) {
	if name != s.Names.Database {
		return 0, sqlerr.New(sqlerr.InvalidCatalogName, "database %q does not exist", name)
	}
	return databaseOID, nil
}

func (s *Session) databaseName(oid catalog.ID) string {
	return choose(oid == databaseOID, s.Names.Database, "")
}
