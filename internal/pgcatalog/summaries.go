package pgcatalog

import "streamsql/internal/catalog"

// The columns that pg_stat_user_* and pg_stat_all_* share.
const (
	tableStatisticsColumns = `relid oid, schemaname name, relname name,
		seq_scan int8, last_seq_scan timestamptz, seq_tup_read int8, idx_scan int8, last_idx_scan timestamptz,
		idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, n_tup_newpage_upd int8,
		n_live_tup int8, n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8, last_vacuum timestamptz,
		last_autovacuum timestamptz, last_analyze timestamptz, last_autoanalyze timestamptz, vacuum_count int8,
		autovacuum_count int8, analyze_count int8, autoanalyze_count int8, total_vacuum_time float8,
		total_autovacuum_time float8, total_analyze_time float8, total_autoanalyze_time float8`
	indexStatisticsColumns = `relid oid, indexrelid oid, schemaname name,
		relname name, indexrelname name, idx_scan int8, last_idx_scan timestamptz, idx_tup_read int8, idx_tup_fetch int8`
)

// summaryTables are PostgreSQL's views over its catalogs. The server keeps no
// statistics of tables, so those are NULL.
func summaryTables() []*table {
	return []*table{
		{id: 12033, name: "pg_tables", rows: perRelation("r", tableSummary), columns: `schemaname name, tablename name,
			tableowner name, tablespace name, hasindexes bool = f, hasrules bool = f, hastriggers bool = f, rowsecurity bool = f`},
		{id: 12028, name: "pg_views", rows: perRelation("v", viewSummary), columns: `schemaname name, viewname name,
			viewowner name, definition text`},
		{id: 12038, name: "pg_matviews", rows: perRelation("m", materializedViewSummary), columns: `schemaname name,
			matviewname name, matviewowner name, tablespace name, hasindexes bool, ispopulated bool = t, definition text`},
		{id: 12043, name: "pg_indexes", rows: indexSummaries, columns: `schemaname name, tablename name, indexname name,
			tablespace name, indexdef text`},
		{id: 12165, name: "pg_stat_user_tables", rows: tableStatistics, columns: tableStatisticsColumns},
		{id: 12196, name: "pg_stat_user_indexes", rows: indexStatistics, columns: indexStatisticsColumns},
		{id: 12146, name: "pg_stat_all_tables", rows: tableStatistics, columns: tableStatisticsColumns},
		{id: 12187, name: "pg_stat_all_indexes", rows: indexStatistics, columns: indexStatisticsColumns},
	}
}

// perRelation makes a row of each relation of a relkind.
func perRelation(kind string, describe func(*Session, *catalog.Relation) row) func(*reading) {
	return func(r *reading) {
		for _, rel := range r.objects().relations {
			if relkind(rel) == kind {
				r.add(describe(r.Session, rel))
			}
		}
	}
}

// viewDefinition is empty for a relation that has no query.
func viewDefinition(r *catalog.Relation) string {
	if r == nil || r.Query == nil {
		return ""
	}
	return " " + r.Query.SQL + ";"
}

func tableSummary(s *Session, r *catalog.Relation) row {
	return row{"schemaname": r.Schema, "tablename": r.Name, "tableowner": s.owner(r.ID), "hasindexes": boolean(hasIndexes(r))}
}

func viewSummary(s *Session, r *catalog.Relation) row {
	return row{"schemaname": r.Schema, "viewname": r.Name, "viewowner": s.owner(r.ID)}.unlessEmpty("definition", viewDefinition(r))
}

func materializedViewSummary(s *Session, r *catalog.Relation) row {
	return row{
		"schemaname": r.Schema, "matviewname": r.Name, "matviewowner": s.owner(r.ID), "hasindexes": boolean(hasIndexes(r)),
		"definition": viewDefinition(r),
	}
}

func indexSummaries(r *reading) {
	for _, i := range r.objects().indexes {
		r.add(row{
			"schemaname": i.of.Schema, "tablename": i.of.Name, "indexname": i.Name,
			"indexdef": i.definition(qualified{i.of.Schema, i.of.Name}.String()),
		})
	}
}

func tableStatistics(r *reading) {
	for _, rel := range r.objects().relations {
		if rel.Kind != catalog.SystemView && rel.Kind != catalog.View && rel.Sequence == nil {
			r.add(row{"relid": number(rel.ID), "schemaname": rel.Schema, "relname": rel.Name})
		}
	}
}

func indexStatistics(r *reading) {
	for _, i := range r.objects().indexes {
		r.add(row{"relid": number(i.of.ID), "indexrelid": number(i.ID), "schemaname": i.of.Schema, "relname": i.of.Name, "indexrelname": i.Name})
	}
}
