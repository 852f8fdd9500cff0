package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"streamsql/connectors"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// snapshot copies the stale tables as they are at one LSN, which a passing slot gives. The
// other tables are first brought to that LSN, so that all agree.
func (r *replication) snapshot(ctx context.Context) error {
	if err := sqldb.ExecAll(ctx, r.control, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"); err != nil {
		return err
	}
	passing := "streamsql_snapshot_" + strings.ToLower(rand.Text())
	slot, err := pglogrepl.CreateReplicationSlot(ctx, r.control.PgConn, passing, "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "USE_SNAPSHOT"})
	if err != nil {
		return r.control.wrap(err)
	}
	at, err := pglogrepl.ParseLSN(slot.ConsistentPoint)
	for i, t := range r.tables {
		if err == nil && r.Stale[i] {
			err = r.hold(ctx, t)
		}
	}
	if err == nil && slices.Contains(r.Stale, false) {
		err = r.follow(ctx, at)
	}
	for i, t := range r.tables {
		if err == nil && r.Stale[i] {
			err = r.copy(ctx, t, i)
		}
	}
	if err == nil {
		_, err = r.to.Commit(connectors.TransactionEnd{Position: r.position(at)})
	}
	if err != nil {
		return err
	}
	r.Position, r.stored, r.Stale = r.position(at), at, make([]bool, len(r.tables))
	return sqldb.ExecAll(ctx, r.control, "COMMIT", "DROP_REPLICATION_SLOT "+passing)
}

// hold locks a table for the snapshot. TRUNCATE and some ALTERs empty a table for older snapshots too, so
// if one has come first the snapshot must be taken again.
func (r *replication) hold(ctx context.Context, t *replicated) error {
	rewritten, err := sqldb.Strings(ctx, r.control, fmt.Sprintf(`SELECT 1 FROM %s LIMIT 0; SELECT 1 FROM pg_catalog.pg_class
		WHERE (oid = %s OR oid IN (SELECT relid FROM pg_catalog.pg_partition_tree(%[2]s))) AND relfilenode <> pg_catalog.pg_relation_filenode(oid)`, t.only, t.oid))
	if len(rewritten) > 0 {
		return sqlerr.New(sqlerr.ConnectionFailure, "table %s was rewritten while its snapshot began", t.Quoted())
	}
	return err
}

// copy copies a table, and takes its fingerprint unless another copy has an earlier one.
func (r *replication) copy(ctx context.Context, t *replicated, number int) (err error) {
	if f := r.prints[t.key]; f == nil || f.Stale {
		r.encoded = nil
		if r.prints[t.key], err = r.fingerprint(ctx, t); err != nil {
			return err
		}
	}
	return t.Copy(ctx, r.control, t.only, r.to, number)
}
