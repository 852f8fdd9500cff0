package pgcatalog

import (
	"maps"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/internal/catalog"
	"streamsql/internal/pgtype"
)

// The rows of information_schema. Unlike in PostgreSQL, a materialized view is listed
// here, as a view: Grafana and Power BI look nowhere else.

func yesOrNo(b bool) string { return choose(b, "YES", "NO") }

// naming gives a row the three columns prefix_catalog, prefix_schema and prefix_name.
func (r *reading) naming(values row, prefix, schema, name string) row {
	values[prefix+"_catalog"], values[prefix+"_schema"], values[prefix+"_name"] = r.Names.Database, schema, name
	return values
}

func (r *reading) inTable(values row, rel *catalog.Relation) row {
	return r.naming(values, "table", rel.Schema, rel.Name)
}

func (r *reading) inConstraint(values row, c *constraint) row {
	return r.naming(values, "constraint", c.of.Schema, c.name)
}

func catalogNameRows(r *reading) { r.add(row{"catalog_name": r.Names.Database}) }

func characterSetRows(r *reading) { r.add(row{"default_collate_catalog": r.Names.Database}) }

func standardCollationRows(r *reading) {
	for _, name := range []string{"default", "C", "POSIX"} {
		r.add(r.naming(row{}, "collation", catalogSchema, name))
	}
}

func schemaRows(r *reading) {
	for _, name := range r.objects().schemaNames() {
		if id := r.objects().schemas[name]; r.rights().On(id)&catalog.SchemaClass.Privileges() != 0 || name == r.Names.TempSchema {
			r.add(row{"catalog_name": r.Names.Database, "schema_name": name, "schema_owner": r.owner(id)})
		}
	}
}

func standardTableRows(r *reading) {
	for _, rel := range r.accessible() {
		kind := choose(relkind(rel) == "r", "BASE TABLE", "VIEW")
		r.add(r.inTable(row{
			"table_type": choose(rel.Temporary, "LOCAL TEMPORARY", kind), "is_insertable_into": yesOrNo(isTable(rel) && !rel.ReadOnly),
		}, rel))
	}
}

func standardViewRows(r *reading) {
	for _, rel := range r.accessible() {
		if relkind(rel) != "r" {
			r.add(r.inTable(row{}, rel).unlessEmpty("view_definition", viewDefinition(rel)))
		}
	}
}

func viewUsageRows(r *reading) {
	for _, view := range r.accessible() {
		for _, d := range view.DependsOn {
			if used := r.relationByID(d.ID); used != nil && view.Query != nil {
				r.add(r.naming(r.inTable(row{}, used), "view", view.Schema, view.Name))
			}
		}
	}
}

// addsMaterializedColumns reports whether the client appends the columns of materialized views,
// from pg_attribute, to those of information_schema.columns, and so would have each twice.
func (s *Session) addsMaterializedColumns() bool {
	application, _ := s.Settings.Get("application_name")
	return strings.HasPrefix(application, "Metabase")
}

func standardColumnRows(r *reading) {
	for _, rel := range r.accessible() {
		if rel.Kind == catalog.MaterializedView && r.addsMaterializedColumns() {
			continue
		}
		for i, c := range liveColumns(rel) {
			values := r.typed(r.inTable(row{
				"column_name": c.Name, "ordinal_position": attnum(i), "dtd_identifier": attnum(i),
				"is_nullable": yesOrNo(!notNull(rel, i)), "is_updatable": yesOrNo(rel.Kind == catalog.StoredTable && !rel.ReadOnly),
			}, rel), "udt", c.Type)
			if c.Computed != nil {
				values["is_generated"], values["generation_expression"] = "ALWAYS", c.Computed.SQL
			} else if c.Identity != "" {
				s := r.Names.Catalog.SequenceOf(rel.ID, i).Sequence
				maps.Copy(values, row{
					"is_identity": "YES", "identity_generation": c.Identity, "identity_start": number(s.Start), "identity_increment": number(s.Increment),
					"identity_maximum": number(s.Max), "identity_minimum": number(s.Min), "identity_cycle": yesOrNo(s.Cycle),
				})
			} else if c.Default != nil {
				values["column_default"] = c.Default.SQL
			}
			maps.Copy(values, measures(c.Type))
			r.add(values)
		}
	}
}

// typed gives a row data_type, and the type's name in pg_type under a prefix.
func (r *reading) typed(values row, prefix string, t changelog.Type) row {
	seen := typeByOID(typeOID(t))
	values["data_type"] = choose(seen.array, "ARRAY", seen.format(-1, false))
	return r.naming(values, prefix, catalogSchema, seen.name())
}

// measures are the lengths and precisions of a column's type.
func measures(t changelog.Type) row {
	const maxOctets, octetsPerCharacter = 1 << 30, 4
	switch k := t.Kind; {
	case t.Alias.String() != "":
		return nil
	case k.IsText():
		return row{"character_octet_length": number(choose(t.Modified, t.Precision*octetsPerCharacter, maxOctets))}.
			when(t.Modified, "character_maximum_length", number(t.Precision))
	case k.IsInteger():
		return row{"numeric_precision": number(pgtype.Size(t) * 8), "numeric_precision_radix": "2", "numeric_scale": "0"}
	case k.IsFloat():
		return row{"numeric_precision": choose(k == changelog.Float4, "24", "53"), "numeric_precision_radix": "2"}
	case k == changelog.Numeric:
		return row{"numeric_precision_radix": "10"}.
			when(t.Modified, "numeric_precision", number(t.Precision)).when(t.Modified, "numeric_scale", number(t.Scale))
	case k == changelog.Date:
		return row{"datetime_precision": "0"}
	case k >= changelog.Time && k <= changelog.Interval:
		return row{"datetime_precision": number(choose(t.Modified, int(t.Precision), datetime.MaxPrecision))}
	}
	return nil
}

func (r *reading) inRoutine(values row, f *catalog.Function) row {
	return r.naming(values, "specific", f.Schema, f.Name+"_"+number(f.ID))
}

func standardRoutineRows(r *reading) {
	for _, f := range r.objects().functions {
		values := row{"routine_definition": "SELECT " + f.Body.SQL, "is_null_call": yesOrNo(f.Strict)}
		r.add(r.typed(r.naming(r.inRoutine(values, f), "routine", f.Schema, f.Name), "type_udt", f.Returns))
	}
}

func parameterRows(r *reading) {
	for _, f := range r.objects().functions {
		for i, p := range f.Parameters {
			values := row{"ordinal_position": attnum(i), "dtd_identifier": attnum(i)}.unlessEmpty("parameter_name", p.Name)
			r.add(r.typed(r.inRoutine(values, f), "udt", p.Type))
		}
	}
}
