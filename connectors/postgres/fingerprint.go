package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// fingerprint is what the catalog said of a table when its copy was last known to be right. Some statements
// change a table's rows and log none of them, and comparing two fingerprints finds those. It is stored.
type fingerprint struct {
	// Stale says that the table waits to be copied again.
	Stale bool `json:",omitempty"`
	// Horizon is a transaction ID. All before it had ended.
	Horizon string
	// Facts must stay true, though there may be more: the table's OID, name, parents and depth, the numbers of its
	// columns, their enums' labels, and what puts it in the publication.
	Facts []string
	// Columns has the transactions that last altered each replicated column.
	Columns string
	// Parts has the table and its partitions at all levels, by OID.
	Parts map[string]part
	// Written has the OIDs of other partitions, which the stream has had rows of since.
	Written []string `json:",omitempty"`
	// listed says that the publication names the table, which keeps it from being made unlogged.
	listed bool
}

type part struct {
	// File changes with each rewrite, and Attached is the transaction that made it a partition.
	File     string `json:"F"`
	Attached string `json:"A,omitempty"`
	// born says that it was created as a partition. Name is empty if the user cannot read it.
	born, logged bool
	name         string
}

// fingerprintQuery is one statement, so that it sees the catalog at one moment. It locks no table.
// ATTACH PARTITION updates each column's row, whereas PARTITION OF writes them together with that of ctid.
const fingerprintQuery = `WITH RECURSIVE tree (oid, attached) AS (
		SELECT %[1]s::oid, '' UNION ALL
		SELECT i.inhrelid, i.xmin::text FROM tree JOIN pg_catalog.pg_class p ON p.oid = tree.oid AND p.relkind = 'p'
			JOIN pg_catalog.pg_inherits i ON i.inhparent = p.oid
	), line (oid, attached) AS (
		SELECT %[1]s::oid, '' UNION ALL
		SELECT i.inhparent, i.xmin::text FROM line JOIN pg_catalog.pg_inherits i ON i.inhrelid = line.oid
	), columns AS (
		SELECT attname, attnum, atttypid, xmin::text AS altered FROM pg_catalog.pg_attribute WHERE attrelid = %[1]s AND attname IN (%[2]s)
	), types (oid) AS (
		SELECT atttypid FROM columns UNION
		SELECT greatest(t.typbasetype, t.typelem) FROM types JOIN pg_catalog.pg_type t USING (oid)
	), publication AS (SELECT oid, tableoid AS class, xmin::text AS altered FROM pg_catalog.pg_publication WHERE pubname = %[3]s)
	SELECT 'part', c.oid::text, ARRAY[c.relfilenode::text, tree.attached, (c.relpersistence = 'p' AND c.relkind <> 'f')::text,
			EXISTS (SELECT FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_attribute s ON s.attrelid = a.attrelid AND s.attname = 'ctid'
				WHERE a.attrelid = c.oid AND a.attnum > 0 AND a.xmin = s.xmin AND a.cmin = s.cmin)::text]::text,
			CASE WHEN pg_catalog.has_table_privilege(c.oid, 'SELECT') AND pg_catalog.has_schema_privilege(c.relnamespace, 'USAGE') THEN c.oid::regclass::text END
		FROM tree JOIN pg_catalog.pg_class c USING (oid)
	UNION ALL SELECT kind, value, NULL, NULL FROM (
		SELECT 'table', pg_catalog.concat_ws(' ', oid, relnamespace, relname) FROM pg_catalog.pg_class WHERE oid = %[1]s
		UNION ALL SELECT 'parent', oid || ' ' || attached FROM line WHERE attached <> ''
		UNION ALL SELECT 'depth', count(*)::text FROM line
		UNION ALL SELECT 'column', attnum || ' ' || attname FROM columns
		UNION ALL SELECT 'label', e.oid || ' ' || e.enumlabel FROM types JOIN pg_catalog.pg_enum e ON e.enumtypid = types.oid
		UNION ALL SELECT 'publication', oid || ' ' || altered FROM publication
		UNION ALL SELECT DISTINCT CASE d.refobjid WHEN %[1]s THEN 'listed' ELSE 'included' END, d.objid::text
			FROM publication p JOIN pg_catalog.pg_depend m ON m.refclassid = p.class AND m.refobjid = p.oid
			JOIN pg_catalog.pg_depend d ON d.classid = m.classid AND d.objid = m.objid
			JOIN pg_catalog.pg_class c ON c.oid IN (SELECT oid FROM line) AND d.refobjid IN (c.oid, c.relnamespace)
		UNION ALL SELECT 'columns', pg_catalog.string_agg(altered, ' ' ORDER BY attnum) FROM columns
		UNION ALL SELECT 'horizon', pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())::xid::text
	) facts (kind, value)`

// fingerprint returns that of a table, as the control connection sees it.
func (r *replication) fingerprint(ctx context.Context, t *replicated) (*fingerprint, error) {
	var columns []string
	for _, place := range t.Places {
		columns = append(columns, sqldb.Literal(t.Dialect, t.Columns[place].Name))
	}
	rows, err := sqldb.Strings(ctx, r.control, fmt.Sprintf(fingerprintQuery, t.oid, strings.Join(columns, ", "), sqldb.Literal(t.Dialect, r.publication)))
	f := &fingerprint{Parts: map[string]part{}}
	for _, row := range rows {
		switch kind, value := row[0], row[1]; kind {
		case "part":
			fields := strings.Split(strings.Trim(row[2], "{}"), ",")
			f.Parts[value] = part{File: fields[0], Attached: strings.Trim(fields[1], `"`), logged: fields[2] == "true", born: fields[3] == "true", name: row[3]}
		case "columns":
			f.Columns = value
		case "horizon":
			f.Horizon = value
		default:
			f.Facts, f.listed = append(f.Facts, kind+" "+value), f.listed || kind == "listed"
		}
	}
	slices.Sort(f.Facts)
	return f, err
}

// missesRows reports whether a table may have had changes between two fingerprints that are not in the stream.
func (r *replication) missesRows(ctx context.Context, was, now *fingerprint) (bool, error) {
	untrue := func(fact string) bool {
		_, found := slices.BinarySearch(now.Facts, fact)
		return !found
	}
	gone := func(oid string) bool { return now.Parts[oid].File == "" }
	if was.Stale || slices.ContainsFunc(was.Facts, untrue) || slices.ContainsFunc(was.Written, gone) {
		return true, nil
	}
	for oid, p := range was.Parts {
		if gone(oid) || now.Parts[oid].Attached != p.Attached {
			return true, nil
		}
	}
	for oid, p := range now.Parts {
		// The proof, if one is needed, is a query that has a row if nothing is amiss.
		var proof string
		switch old, known := was.Parts[oid]; {
		case !p.logged, !known && p.File != oid && p.File != "0":
			return true, nil
		case !known && !p.born:
			proof = "SELECT 1 FROM pg_catalog.pg_partition_tree(" + oid + ") HAVING sum(pg_catalog.pg_relation_size(relid)) = 0"
		case !known, p.File == old.File:
			continue
		case p.Attached == "" && now.listed && now.Columns == was.Columns:
			continue // The TRUNCATE of a whole table is logged, and no other rewrite has changed these columns.
		case p.name == "":
			return true, nil
		default:
			// VACUUM FULL and CLUSTER keep each row's transaction ID. TRUNCATE and ALTER TABLE leave no old one.
			proof = "SELECT 1 FROM ONLY " + p.name + " WHERE pg_catalog.age(xmin) > pg_catalog.age(" + sqldb.Literal(Dialect{}, was.Horizon) + "::xid) LIMIT 1"
		}
		if rows, err := sqldb.Strings(ctx, r.control, proof); err != nil && sqlerr.From(err).Code == sqlerr.UndefinedTable {
			return true, nil
		} else if len(rows) == 0 {
			return true, err
		}
	}
	return false, nil
}

// findStale marks the tables that must be copied again, and brings the others' fingerprints up to date.
func (r *replication) findStale(ctx context.Context) error {
	prints := map[string]*fingerprint{}
	for i, t := range r.tables {
		if r.Stale[i] {
			continue
		}
		if prints[t.key] == nil {
			now, err := r.fingerprint(ctx, t)
			if was := r.prints[t.key]; err == nil && was != nil {
				now.Stale, err = r.missesRows(ctx, was, now)
			}
			if err != nil {
				return err
			}
			prints[t.key] = now
		}
		if r.Stale[i] = prints[t.key].Stale; r.Stale[i] {
			r.to.Outdate(i)
		}
	}
	r.prints, r.encoded = prints, nil
	return nil
}

// noteWritten records that the stream has rows of a partition, which may be gone before the catalog is next read.
func (r *replication) noteWritten(t *replicated, partition string) {
	if f := r.prints[t.key]; f.Parts[partition].File == "" && !slices.Contains(f.Written, partition) {
		f.Written, r.encoded = append(f.Written, partition), nil
	}
}
