package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"streamsql/connectors"
	"streamsql/connectors/sqldb"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	slotPattern = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)
	slotName    = option.New("slot.name", "text", "The replication slot. Tables share a stream if they agree on it. Unset, it is `streamsql_` and a random part.",
		func(text string) (string, error) {
			if !slotPattern.MatchString(text) {
				return "", errors.New("expected up to 63 lower-case letters, digits and underscores")
			}
			return text, nil
		})
	publicationName = option.String("publication.name", "A publication that has the table, and is left as it is. Unset, one is kept under the slot's name.")

	// CDCOptions are the options of [CDC].
	CDCOptions = slices.Concat(sqldb.ReplicaOptions, option.Set{
		slotName, publicationName, option.Enum("decoding.plugin.name", "The output plugin.", "pgoutput").Default("pgoutput"), option.NoEffect("changelog-mode"),
	})
)

// CDC replicates tables through one slot.
type CDC struct{ sqldb.Replicated }

// NewCDC returns the connector.
func NewCDC() CDC { return CDC{sqldb.Replicated{Dialect: Dialect{}, Options: CDCOptions}} }

func (c CDC) Stream(t connectors.Table) (stream, table string) {
	a := c.Address(t)
	return fmt.Sprintf("%q", []string{a.Server(), a.Database, a.User, slotName.Get(t.Options), publicationName.Get(t.Options)}),
		sqldb.Qualified(c.Dialect, a.Schema, a.Table)
}

// names returns those of a stream's slot and publication, and whether the latter is the connector's own.
func names(t connectors.Table, id string) (slot, publication string, own bool) {
	slot = cmp.Or(slotName.Get(t.Options), "streamsql_"+id)
	return slot, cmp.Or(publicationName.Get(t.Options), slot), !publicationName.IsSet(t.Options)
}

func (c CDC) Check(ctx context.Context, t connectors.Table) error {
	conn, err := connect(ctx, c.Address(t), true)
	if err != nil {
		return err
	}
	defer conn.Close()
	table, err := c.find(ctx, conn, t)
	switch {
	case err != nil || publicationName.IsSet(t.Options):
	case !table.owned:
		return table.Unfit("only its owner can add it to a publication",
			"CREATE PUBLICATION p FOR TABLE "+table.Quoted()+" WITH (publish_via_partition_root = true), and give 'publication.name' = 'p' here.")
	case !table.mayPublish:
		a := c.Address(t)
		return table.Unfit("the user may not create a publication", "GRANT CREATE ON DATABASE "+c.Dialect.Quote(a.Database)+" TO "+c.Dialect.Quote(a.User))
	}
	return err
}

// replicated is a table of a stream.
type replicated struct {
	*sqldb.Remote
	oid string
	// key is the same for copies of the same columns of one table.
	key string
	// only names the table's own rows, without those of tables that inherit from it.
	only                           string
	owned, mayPublish, partitioned bool
	// ancestors has the OIDs of the tables that it is a partition of.
	ancestors []string
}

const replicableQuery = `SELECT c.oid, c.relkind = 'p', pg_catalog.pg_has_role(c.relowner, 'USAGE'), pg_catalog.current_setting('wal_level') = 'logical',
		c.relpersistence = 'p', i.indimmediate, pg_catalog.has_any_column_privilege(c.oid, 'SELECT'),
		(SELECT min(p.oid::regclass::text) FROM pg_catalog.pg_class p WHERE (p.oid = c.oid OR p.oid IN (SELECT relid FROM pg_catalog.pg_partition_tree(c.oid)))
			AND p.relreplident NOT IN ('d', 'f') AND NOT EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = p.oid AND indisprimary AND indisreplident)),
		(SELECT min(p.oid::regclass::text) FROM pg_catalog.pg_partition_tree(c.oid) t JOIN pg_catalog.pg_class p ON p.oid = t.relid
			WHERE p.relpersistence <> 'p' OR p.relkind = 'f'),
		pg_catalog.has_database_privilege(pg_catalog.current_database(), 'CREATE'),
		(SELECT pg_catalog.string_agg(relid::oid::text, ' ') FROM pg_catalog.pg_partition_ancestors(c.oid) WHERE relid <> c.oid)
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_index i ON i.indrelid = c.oid AND i.indisprimary WHERE c.oid = %s`

// find describes a table, and refuses one that cannot be replicated.
func (c CDC) find(ctx context.Context, conn *conn, t connectors.Table) (*replicated, error) {
	r, err := c.Find(ctx, conn, t)
	if err != nil {
		return nil, err
	}
	rows, err := sqldb.Strings(ctx, conn, fmt.Sprintf(replicableQuery, regclass(r.Quoted())))
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or[error](err, sqlerr.New(sqlerr.ConnectionFailure, "table %s changed while it was being described", r.Quoted()))
	}
	row, alter := rows[0], "ALTER TABLE "+r.Quoted()
	table := &replicated{Remote: r, oid: row[0], only: "ONLY " + r.Quoted(), owned: row[2] == "t", mayPublish: row[9] == "t", ancestors: strings.Fields(row[10])}
	if table.partitioned = row[1] == "t"; table.partitioned {
		table.only = r.Quoted()
	}
	_, table.key = c.Stream(t)
	for _, column := range t.Columns {
		table.key += " " + c.Dialect.Quote(column.Label())
	}
	switch {
	case row[3] != "t":
		err = r.Unfit("its server's wal_level is not logical", "ALTER SYSTEM SET wal_level = logical, and restart the server.")
	case row[4] != "t":
		err = r.Unfit("it is unlogged", alter+" SET LOGGED")
	case row[8] != "":
		err = r.Unfit("a partition is unlogged", "ALTER TABLE "+row[8]+" SET LOGGED")
	case row[5] != "t":
		err = r.Unfit("its primary key is deferrable", alter+" DROP CONSTRAINT ..., ADD PRIMARY KEY (...) NOT DEFERRABLE")
	case row[6] != "t":
		err = r.Unfit("the user may not read it", "GRANT SELECT ON "+r.Quoted()+" TO "+c.Dialect.Quote(c.Address(t).User))
	case row[7] != "":
		err = r.Unfit("its replica identity lacks the primary key", "ALTER TABLE "+row[7]+" REPLICA IDENTITY DEFAULT")
	case publicationName.IsSet(t.Options):
		var has bool
		if has, err = table.publishedIn(ctx, conn, publicationName.Get(t.Options)); err == nil && !has {
			err = r.Unfit("the publication does not have all of its changes", "ALTER PUBLICATION "+c.Dialect.Quote(publicationName.Get(t.Options))+" ADD TABLE "+r.Quoted())
		}
	}
	return table, err
}

// publishedIn reports whether a publication has every change of the table.
func (t *replicated) publishedIn(ctx context.Context, conn *conn, publication string) (bool, error) {
	literal := func(text string) string { return sqldb.Literal(t.Dialect, text) }
	rows, err := sqldb.Strings(ctx, conn, `SELECT 1 FROM pg_catalog.pg_publication_tables t JOIN pg_catalog.pg_publication p USING (pubname)
		WHERE p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate AND pg_catalog.to_jsonb(t) ->> 'rowfilter' IS NULL AND pubname = `+
		literal(publication)+" AND t.schemaname = "+literal(t.Schema)+" AND t.tablename = "+literal(t.Name))
	return len(rows) > 0, err
}

func (c CDC) Release(ctx context.Context, t connectors.Table, id string) error {
	conn, err := connect(ctx, c.Address(t), true)
	if err != nil {
		return err
	}
	defer conn.Close()
	slot, publication, own := names(t, id)
	rows, err := sqldb.Strings(ctx, conn, `SELECT 1 FROM pg_catalog.pg_replication_slots
		WHERE plugin = 'pgoutput' AND database = pg_catalog.current_database() AND slot_name = `+sqldb.Literal(c.Dialect, slot))
	if len(rows) > 0 {
		err = sqldb.ExecAll(ctx, conn, "DROP_REPLICATION_SLOT "+c.Dialect.Quote(slot)+" WAIT")
	}
	if err != nil || !own {
		return err
	}
	return sqldb.ExecAll(ctx, conn, "DROP PUBLICATION IF EXISTS "+c.Dialect.Quote(publication))
}
