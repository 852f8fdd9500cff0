package pgcatalog

import (
	"slices"
	"strings"
	"sync"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/pgtype"
)

// The collations. All order text by its bytes.
const (
	defaultCollation catalog.ID = 100
	cCollation       catalog.ID = 950
	posixCollation   catalog.ID = 951
)

// The types that functions are declared with, and that no value has.
const (
	anyOID        = 2276
	anyArrayOID   = 2277
	triggerOID    = 2279
	anyElementOID = 2283
)

// pgType is a row of pg_type: the type that info describes, or its array type.
type pgType struct {
	oid   catalog.ID
	info  pgtype.Info
	array bool
	// pseudo types have no values.
	pseudo bool
}

var allTypes = sync.OnceValue(func() (types []pgType) {
	for _, info := range pgtype.Types {
		types = append(types, pgType{oid: catalog.ID(info.OID), info: info})
		if info.ArrayOID != 0 {
			types = append(types, pgType{oid: catalog.ID(info.ArrayOID), info: info, array: true})
		}
	}
	for oid, name := range map[catalog.ID]string{anyOID: "any", anyArrayOID: "anyarray", triggerOID: "trigger", anyElementOID: "anyelement"} {
		types = append(types, pgType{oid: oid, info: pgtype.Info{Name: name, Size: 4, Category: 'P'}, pseudo: true})
	}
	slices.SortFunc(types, func(a, b pgType) int { return int(a.oid) - int(b.oid) })
	return types
})

// typeByOID returns nil if there is no such type.
func typeByOID(oid catalog.ID) *pgType {
	types := allTypes()
	if i, found := slices.BinarySearchFunc(types, oid, func(t pgType, oid catalog.ID) int { return int(t.oid) - int(oid) }); found {
		return &types[i]
	}
	return nil
}

// typeOID is the type of a column. Unlike in a result, a reference has its own.
func typeOID(t changelog.Type) catalog.ID {
	switch {
	case t.Alias.IsReference():
		return catalog.ID(pgtype.InfoOf(t).OID)
	case t.Kind == changelog.Array && t.Elem().Alias.IsReference():
		return catalog.ID(pgtype.InfoOf(t.Elem()).ArrayOID)
	}
	return catalog.ID(pgtype.OID(t))
}

func (t *pgType) name() string  { return choose(t.array, "_", "") + t.info.Name }
func (t *pgType) size() int16   { return choose(t.array, -1, t.info.Size) }
func (t *pgType) byValue() bool { return t.size() > 0 && t.size() <= 8 }

func (t *pgType) alignment() string {
	if kind := t.info.Kind; kind == changelog.Int8Range || kind == changelog.TSRange || kind == changelog.TSTZRange {
		return "d"
	}
	switch t.size() {
	case 1, 64, -2:
		return "c"
	case 2:
		return "s"
	case 8, 16:
		return "d"
	}
	return "i"
}

func (t *pgType) storage() string {
	if t.info.Kind == changelog.Numeric && !t.array {
		return "m"
	}
	return choose(t.size() == -1, "x", "p")
}

func (t *pgType) collation() catalog.ID {
	if t.info.Alias == changelog.Identifier {
		return cCollation
	}
	return choose(t.info.Category == 'S', defaultCollation, 0)
}

// routine is the name of one of the type's functions: "in", "out", "recv" or "send".
func (t *pgType) routine(role string) string {
	switch kind := t.info.Kind; {
	case t.array:
		return "array_" + role
	case kind.IsRange():
		return "range_" + role
	case t.info.Category == 'P', t.info.Name == "pg_node_tree", kind == changelog.Numeric, kind >= changelog.Date && kind <= changelog.JSONB:
		return t.info.Name + "_" + role
	}
	return t.info.Name + role
}

var typeRoutines = map[string]string{"typinput": "in", "typoutput": "out", "typreceive": "recv", "typsend": "send"}

// format is format_type. A modifier of -1 is none, which differs from not giving one only for bpchar.
func (t *pgType) format(modifier int32, given bool) string {
	values := t.info.Type()
	name := pgtype.WithModifier(values, modifier).String()
	if t.pseudo || pgtype.InfoOf(values).OID != t.info.OID || given && modifier < 0 && values.Kind == changelog.Char {
		name = choose(t.oid == anyOID, `"any"`, t.info.Name)
	}
	return name + choose(t.array, "[]", "")
}

func typeTables() []*table {
	return []*table{
		{id: 1247, name: "pg_type", rows: typeRows, columns: `oid oid, typname name, typnamespace oid = 11, typowner oid = 10,
			typlen int2, typbyval bool, typtype char, typcategory char, typispreferred bool, typisdefined bool = t, typdelim char,
			typrelid oid = 0, typsubscript regproc = -, typelem oid = 0, typarray oid = 0, typinput regproc, typoutput regproc,
			typreceive regproc, typsend regproc, typmodin regproc = -, typmodout regproc = -, typanalyze regproc = -,
			typalign char, typstorage char, typnotnull bool = f, typbasetype oid = 0, typtypmod int4 = -1, typndims int4 = 0,
			typcollation oid, typdefaultbin pg_node_tree, typdefault text, typacl aclitem[]`},
		{id: 3541, name: "pg_range", rows: rangeRows, columns: `rngtypid oid, rngsubtype oid, rngmultitypid oid = 0, rngcollation oid = 0,
			rngsubopc oid = 0, rngcanonical regproc = -, rngsubdiff regproc = -`},
		{id: 3456, name: "pg_collation", rows: collationRows, columns: `oid oid, collname name, collnamespace oid = 11,
			collowner oid = 10, collprovider char, collisdeterministic bool = t, collencoding int4 = -1, collcollate text,
			collctype text, colllocale text, collicurules text, collversion text`},
	}
}

func typeRows(r *reading) {
	for _, t := range allTypes() {
		values := row{
			"oid": number(t.oid), "typname": t.name(), "typlen": number(t.size()), "typbyval": boolean(t.byValue()),
			"typtype": choose(strings.IndexByte("PX", t.info.Category) >= 0, "p", "b"), "typcategory": string(t.info.Category),
			"typispreferred": boolean(slices.Contains([]string{"bool", "text", "oid", "float8", "timestamptz", "interval"}, t.name())),
			"typdelim":       ",", "typalign": t.alignment(), "typstorage": t.storage(), "typcollation": number(t.collation()),
		}
		switch {
		case t.array:
			values["typelem"] = number(t.info.OID)
			values.when(t.info.Category != 'P', "typcategory", "A")
		case t.info.Kind.IsRange():
			values["typtype"] = "r"
		case t.info.Alias.IsVector():
			values["typelem"] = number(typeOID(t.info.Type().Elem()))
		}
		for column, role := range typeRoutines {
			values[column] = t.routine(role)
		}
		r.add(values.when(!t.array, "typarray", number(t.info.ArrayOID)).when(values["typelem"] != "", "typsubscript", subscriptHandler))
	}
}

func rangeRows(r *reading) {
	for _, kind := range changelog.RangeKinds {
		r.add(row{"rngtypid": number(typeOID(kind.Type())), "rngsubtype": number(typeOID(kind.Subtype().Type()))})
	}
}

func collationRows(r *reading) {
	r.add(row{"oid": number(defaultCollation), "collname": "default", "collprovider": "d"})
	r.add(row{"oid": number(cCollation), "collname": "C", "collprovider": "c", "collcollate": "C", "collctype": "C"})
	r.add(row{"oid": number(posixCollation), "collname": "POSIX", "collprovider": "c", "collcollate": "POSIX", "collctype": "POSIX"})
}
