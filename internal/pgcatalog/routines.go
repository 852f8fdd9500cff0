package pgcatalog

import (
	"slices"
	"strings"
	"sync"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
)

// The languages of functions.
const internalLanguage, sqlLanguage = "12", "14"

// subscriptHandler is how some clients tell an array type.
const subscriptHandler = "array_subscript_handler"

// firstRoutineOID begins the OIDs of the built-in functions, which differ from PostgreSQL's.
const firstRoutineOID catalog.ID = 1 << 29

// routine is a row of pg_proc: a built-in overload, a user's function, or else one
// of those that pg_type names, which cannot be called.
type routine struct {
	oid          catalog.ID
	schema, name string
	params       []catalog.ID
	result       catalog.ID
	builtin      *expr.Function
	user         *catalog.Function
}

// builtins has the routines of pg_catalog, in the order of their OIDs.
type builtins struct {
	all    []routine
	byName map[string][]*routine
}

var (
	builtinsOnce sync.Once
	theBuiltins  builtins
)

func builtinRoutines() *builtins {
	b := &theBuiltins
	builtinsOnce.Do(func() {
		names := []string{subscriptHandler}
		for _, t := range allTypes() {
			for _, role := range typeRoutines {
				names = append(names, t.routine(role))
			}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			b.all = append(b.all, routine{name: name, result: anyOID})
		}
		for _, f := range expr.Functions() {
			if !expr.IsOperator(f.Name) && !strings.Contains(f.Name, " ") {
				b.all = append(b.all, routine{name: f.Name, params: parameterOIDs(f.Params), result: parameterOID(f.Result), builtin: f})
			}
		}
		b.byName = map[string][]*routine{}
		for i := range b.all {
			f := &b.all[i]
			f.oid, f.schema = firstRoutineOID+catalog.ID(i), catalogSchema
			b.byName[f.name] = append(b.byName[f.name], f)
		}
	})
	return b
}

func parameterOID(t changelog.Type) catalog.ID {
	switch {
	case t.Kind == expr.AnyType.Kind:
		return anyOID
	case t.Kind >= changelog.Kinds:
		return anyElementOID
	case t.Kind == changelog.Array && t.Elem().Kind >= changelog.Kinds:
		return anyArrayOID
	}
	return typeOID(t)
}

func parameterOIDs(types []changelog.Type) []catalog.ID {
	oids := make([]catalog.ID, len(types))
	for i, t := range types {
		oids[i] = parameterOID(t)
	}
	return oids
}

func userRoutine(f *catalog.Function) *routine {
	return &routine{
		oid: f.ID, schema: f.Schema, name: f.Name, params: parameterOIDs(changelog.TypesOf(f.Parameters)),
		result: parameterOID(f.Returns), user: f,
	}
}

// routineByOID returns nil if the session can see no such function.
func (s *Session) routineByOID(oid catalog.ID) *routine {
	if f := s.Names.Catalog.Functions[oid]; f != nil && s.sees(f.Schema, f.Temporary) {
		return userRoutine(f)
	}
	if all := builtinRoutines().all; oid >= firstRoutineOID && int(oid-firstRoutineOID) < len(all) {
		return &all[oid-firstRoutineOID]
	}
	return nil
}

func typeName(oid catalog.ID) string { return typeByOID(oid).format(-1, false) }

// parameterNames has an empty name for a parameter that has none.
func (f *routine) parameterNames() []string {
	names := make([]string, len(f.params))
	if f.user != nil {
		copy(names, each(f.user.Parameters, func(p changelog.Column) string { return p.Name }))
	} else if f.builtin != nil {
		copy(names, f.builtin.Names)
	}
	return names
}

func (f *routine) arguments() string {
	words := f.parameterNames()
	for i, name := range words {
		words[i] = choose(name != "", keyword.QuoteIdent(name)+" ", "") + typeName(f.params[i])
	}
	return strings.Join(words, ", ")
}

func (f *routine) comment() string {
	switch {
	case f.user != nil:
		return f.user.Comment
	case f.builtin != nil:
		return f.builtin.Doc
	}
	return ""
}

func (f *routine) returnsSet() bool { return f.builtin != nil && f.builtin.Generator != nil }

func routineTables() []*table {
	return []*table{
		{id: pgProc, name: "pg_proc", rows: routineRows, columns: `oid oid, proname name, pronamespace oid, proowner oid = 10,
			prolang oid, procost float4 = 1, prorows float4 = 0, provariadic oid = 0, prosupport regproc = -, prokind char = f,
			prosecdef bool = f, proleakproof bool = f, proisstrict bool = f, proretset bool = f, provolatile char = v,
			proparallel char = u, pronargs int2, pronargdefaults int2 = 0, prorettype oid, proargtypes oidvector,
			proallargtypes oid[], proargmodes char[], proargnames text[], proargdefaults pg_node_tree, protrftypes oid[],
			prosrc text, probin text, prosqlbody pg_node_tree, proconfig text[], proacl aclitem[]`},
		{id: 2612, name: "pg_language", rows: languageRows, columns: `oid oid, lanname name, lanowner oid = 10,
			lanispl bool = f, lanpltrusted bool, lanplcallfoid oid = 0, laninline oid = 0, lanvalidator oid = 0,
			lanacl aclitem[]`},
	}
}

func routineRows(r *reading) {
	add := func(f *routine) {
		values := row{
			"oid": number(f.oid), "proname": f.name, "pronamespace": number(r.objects().schemas[f.schema]),
			"prolang": internalLanguage, "prosrc": f.name, "pronargs": number(len(f.params)), "prorettype": number(f.result),
			"proargtypes": join(f.params, " ", number), "proretset": boolean(f.returnsSet()),
		}
		if b := f.builtin; b != nil {
			values["proisstrict"], values["pronargdefaults"] = boolean(!b.TakesNulls), number(len(b.Defaults))
			values["provolatile"] = [...]string{expr.Immutable: "i", expr.Stable: "s", expr.Clock: "s", expr.Volatile: "v"}[b.Volatility]
		}
		if f.user != nil {
			values["prolang"], values["prosrc"], values["proisstrict"] = sqlLanguage, "SELECT "+f.user.Body.SQL, boolean(f.user.Strict)
			values.unlessEmpty("proacl", r.acl(catalog.FunctionClass, f.oid))["proowner"] = r.ownerOID(f.oid)
		}
		names := f.parameterNames()
		r.add(values.when(strings.Join(names, "") != "", "proargnames", array(names)))
	}
	all := builtinRoutines().all
	for i := range all {
		add(&all[i])
	}
	for _, f := range r.objects().functions {
		add(userRoutine(f))
	}
}

func languageRows(r *reading) {
	r.add(row{"oid": internalLanguage, "lanname": "internal", "lanpltrusted": "f"})
	r.add(row{"oid": sqlLanguage, "lanname": "sql", "lanpltrusted": "t"})
}
