package pgcatalog

import (
	"slices"
	"strings"

	"streamsql/internal/catalog"
	"streamsql/internal/pgtype"
)

// The OIDs of the catalogs that others refer to.
const (
	pgClass   catalog.ID = 1259
	pgProc    catalog.ID = 1255
	pgRewrite catalog.ID = 2618
	pgAttrdef catalog.ID = 2604
	// firstViewOID divides PostgreSQL's own tables from its views.
	firstViewOID catalog.ID = 12000
)

// The access methods that tables and indexes are said to have.
const heapOID, btreeOID = "2", "403"

// classTables describe relations and their parts.
func classTables() []*table {
	return []*table{
		{id: pgClass, name: "pg_class", rows: classRows, columns: `oid oid, relname name, relnamespace oid, reltype oid = 0,
			reloftype oid = 0, relowner oid = 10, relam oid = 0, relfilenode oid = 0, reltablespace oid = 0, relpages int4 = 0,
			reltuples float4 = -1, relallvisible int4 = 0, relallfrozen int4 = 0, reltoastrelid oid = 0, relhasindex bool = f,
			relisshared bool = f, relpersistence char, relkind char, relnatts int2, relchecks int2 = 0, relhasrules bool = f,
			relhastriggers bool = f, relhassubclass bool = f, relrowsecurity bool = f, relforcerowsecurity bool = f,
			relispopulated bool = t, relreplident char = n, relispartition bool = f, relrewrite oid = 0, relfrozenxid xid = 0,
			relminmxid xid = 0, relacl aclitem[], reloptions text[], relpartbound pg_node_tree`},
		{id: 1249, name: "pg_attribute", rows: attributeRows, large: true, columns: `attrelid oid, attname name, atttypid oid, attlen int2,
			attnum int2, atttypmod int4, attndims int2, attbyval bool = f, attalign char, attstorage char, attcompression char =,
			attnotnull bool = f, atthasdef bool = f, atthasmissing bool = f, attidentity char =, attgenerated char =,
			attisdropped bool = f, attislocal bool = t, attinhcount int2 = 0, attcollation oid, attstattarget int2,
			attacl aclitem[], attoptions text[], attfdwoptions text[], attmissingval text[]`},
		{id: pgAttrdef, name: "pg_attrdef", rows: defaultRows, large: true, columns: `oid oid, adrelid oid, adnum int2, adbin pg_node_tree`},
		{id: 2610, name: "pg_index", rows: indexRows, columns: `indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2,
			indisunique bool = f, indnullsnotdistinct bool = f, indisprimary bool = f, indisexclusion bool = f,
			indimmediate bool = t, indisclustered bool = f, indisvalid bool = t, indcheckxmin bool = f, indisready bool = t,
			indislive bool = t, indisreplident bool = f, indkey int2vector, indcollation oidvector, indclass oidvector,
			indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree`},
		{id: 2606, name: "pg_constraint", rows: constraintRows, columns: `oid oid, conname name, connamespace oid, contype char,
			condeferrable bool = f, condeferred bool = f, conenforced bool = t, convalidated bool = t, conrelid oid,
			contypid oid = 0, conindid oid = 0, conparentid oid = 0, confrelid oid = 0, confupdtype char =, confdeltype char =,
			confmatchtype char =, conislocal bool = t, coninhcount int2 = 0, connoinherit bool = f, conperiod bool = f,
			conkey int2[], confkey int2[], conpfeqop oid[], conppeqop oid[], conffeqop oid[], confdelsetcols int2[],
			conexclop oid[], conbin pg_node_tree`},
		{id: 2609, name: "pg_description", rows: descriptionRows, columns: `objoid oid, classoid oid, objsubid int4,
			description text`},
		{id: pgRewrite, name: "pg_rewrite", rows: ruleRows, columns: `oid oid, rulename name = _RETURN, ev_class oid,
			ev_type char = 1, ev_enabled char = O, is_instead bool = t, ev_qual pg_node_tree = <>, ev_action pg_node_tree`},
		{id: 2608, name: "pg_depend", rows: dependencyRows, columns: `classid oid, objid oid, objsubid int4 = 0, refclassid oid,
			refobjid oid, refobjsubid int4 = 0, deptype char = n`},
	}
}

func relkind(r *catalog.Relation) string {
	switch {
	case r.Kind == catalog.View, r.Kind == catalog.SystemView && r.ID >= firstViewOID:
		return "v"
	case r.Kind == catalog.MaterializedView:
		return "m"
	case r.Kind == catalog.SequenceKind:
		return "S"
	}
	return "r"
}

func hasIndexes(r *catalog.Relation) bool {
	return hasPrimaryKey(r) || slices.ContainsFunc(r.Indexes, func(i catalog.Index) bool { return !i.Implicit })
}

func classRows(r *reading) {
	o := r.objects()
	class := func(id catalog.ID, name string, of *catalog.Relation, kind string, columns int) row {
		return row{
			"oid": number(id), "relname": name, "relnamespace": number(o.schemas[of.Schema]), "relkind": kind,
			"relpersistence": choose(of.Temporary, "t", "p"), "relnatts": number(columns), "relowner": r.ownerOID(of.ID),
		}
	}
	for _, rel := range o.relations {
		kind := relkind(rel)
		values := class(rel.ID, rel.Name, rel, kind, len(rel.Columns))
		values["relhasindex"], values["relchecks"] = boolean(hasIndexes(rel)), number(len(rel.Checks))
		// Clients look for foreign keys only where there are triggers, by which PostgreSQL enforces them.
		values["relhasrules"], values["relhastriggers"] = boolean(rel.Query != nil), boolean(o.linked[rel.ID])
		values.unlessEmpty("relacl", r.acl(rel.Class(), rel.ID))
		hasRows := kind == "r" || kind == "m"
		r.add(values.when(hasRows, "relam", heapOID).when(hasRows && rel.Kind != catalog.SystemView, "relreplident", "d").
			when(len(rel.Options) > 0, "reloptions", optionArray(rel.Options)))
	}
	for _, i := range o.indexes {
		r.add(class(i.ID, i.Name, i.of, "i", len(i.Positions())).when(true, "relam", btreeOID))
	}
}

// attribute describes column i, counted from 0, of a relation or an index.
func attribute(class catalog.ID, i int, c *catalog.Column) row {
	t := typeByOID(typeOID(c.Type))
	return row{
		"attrelid": number(class), "attname": c.Name, "attnum": number(i + 1), "atttypid": number(t.oid),
		"attlen": number(t.size()), "atttypmod": number(pgtype.Modifier(c.Type)), "attndims": choose(t.array, "1", "0"),
		"attbyval": boolean(t.byValue()), "attalign": t.alignment(), "attstorage": t.storage(), "attcollation": number(t.collation()),
	}
}

func attributeRows(r *reading) {
	for _, rel := range r.objects().relations {
		for i := range rel.Columns {
			c := &rel.Columns[i]
			values := attribute(rel.ID, i, c)
			if c.Dropped {
				values["attname"], values["atttypid"], values["attisdropped"] = "........pg.dropped."+number(i+1)+"........", "0", "t"
			} else {
				values["attnotnull"], values["atthasdef"] = boolean(notNull(rel, i)), boolean(expression(c) != nil)
				values.when(c.Computed != nil, "attgenerated", "v").when(c.Identity != "", "attidentity", choose(c.Identity == "ALWAYS", "a", "d"))
			}
			r.add(values)
		}
	}
	for _, index := range r.objects().indexes {
		for i := range index.Positions() {
			r.add(attribute(index.ID, i, index.key(i)))
		}
	}
}

// expression returns what pg_attrdef holds of a column, or nil.
func expression(c *catalog.Column) *catalog.Bound {
	return choose(c.Computed != nil || c.Identity != "", c.Computed, c.Default)
}

// A pg_node_tree is the SQL text as the user wrote it, which pg_get_expr returns.
func defaultRows(r *reading) {
	for _, rel := range r.objects().relations {
		for i, c := range liveColumns(rel) {
			if e := expression(c); e != nil {
				r.add(row{"oid": defaultOID(rel, i), "adrelid": number(rel.ID), "adnum": number(i + 1), "adbin": e.SQL})
			}
		}
	}
}

func defaultOID(r *catalog.Relation, column int) string {
	return number(derivedOID(r.ID, "default "+number(column)))
}

func attnum(position int) string { return number(position + 1) }

func indexRows(r *reading) {
	for _, i := range r.objects().indexes {
		positions := i.Positions()
		count, zeros := number(len(positions)), strings.Repeat("0 ", len(positions))
		var collations, expressions []string
		for n, position := range positions {
			if collations = append(collations, number(typeByOID(typeOID(i.key(n).Type)).collation())); position < 0 {
				expressions = append(expressions, i.Derived.Keys[n].SQL)
			}
		}
		r.add(row{
			"indexrelid": number(i.ID), "indrelid": number(i.of.ID), "indnatts": count, "indnkeyatts": count,
			"indisunique": boolean(i.Unique), "indisprimary": boolean(i.primary), "indkey": join(positions, " ", attnum),
			"indcollation": strings.Join(collations, " "), "indclass": zeros, "indoption": zeros, "indnullsnotdistinct": boolean(i.nullsClause() != ""),
		}.unlessEmpty("indexprs", strings.Join(expressions, ", ")).unlessEmpty("indpred", i.predicate()))
	}
}

func descriptionRows(r *reading) {
	describe := func(class, object catalog.ID, column int, comment string) {
		if comment != "" {
			r.add(row{"objoid": number(object), "classoid": number(class), "objsubid": number(column), "description": comment})
		}
	}
	o := r.objects()
	for _, rel := range o.relations {
		describe(pgClass, rel.ID, 0, rel.Comment)
		for i, c := range liveColumns(rel) {
			describe(pgClass, rel.ID, i+1, c.Comment)
		}
	}
	for _, i := range o.indexes {
		describe(pgClass, i.ID, 0, i.Comment)
	}
	for _, f := range o.functions {
		describe(pgProc, f.ID, 0, f.Comment)
	}
}

// ruleOID names the rule that, in PostgreSQL, holds a view's query.
func ruleOID(view *catalog.Relation) string { return number(derivedOID(view.ID, "rule")) }

func ruleRows(r *reading) {
	for _, rel := range r.objects().relations {
		if rel.Query != nil {
			r.add(row{"oid": ruleOID(rel), "ev_class": number(rel.ID), "ev_action": rel.Query.SQL})
		}
	}
}

// dependencyRows has what views read, and what indexes and sequences belong to.
func dependencyRows(r *reading) {
	o := r.objects()
	depend := func(class catalog.ID, object string, on catalog.ID, column int, kind string) {
		r.add(row{
			"classid": number(class), "objid": object, "refclassid": number(pgClass), "refobjid": number(on),
			"refobjsubid": number(column), "deptype": kind,
		})
	}
	for _, view := range o.relations {
		if view.Query == nil {
			continue
		}
		depend(pgRewrite, ruleOID(view), view.ID, 0, "i")
		for _, d := range view.DependsOn {
			if r.relationByID(d.ID) == nil {
				continue
			}
			if len(d.Columns) == 0 {
				depend(pgRewrite, ruleOID(view), d.ID, 0, "n")
			}
			for _, column := range d.Columns {
				depend(pgRewrite, ruleOID(view), d.ID, column+1, "n")
			}
		}
	}
	for _, rel := range r.sequences() {
		if s := rel.Sequence; s.Table != 0 {
			depend(pgClass, number(rel.ID), s.Table, s.Column+1, choose(s.Identity, "i", "a"))
		}
	}
	for _, rel := range o.relations {
		for i, c := range liveColumns(rel) {
			if e := expression(c); e != nil {
				for _, used := range e.Calls {
					if r.relationByID(used) != nil {
						depend(pgAttrdef, defaultOID(rel, i), used, 0, "n")
					}
				}
			}
		}
	}
	for _, i := range o.indexes {
		for position := range i.of.Columns {
			if !i.primary && !i.Constraint && i.Reads(position) {
				depend(pgClass, number(i.ID), i.of.ID, position+1, "a")
			}
		}
	}
}
