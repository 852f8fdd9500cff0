package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"streamsql/connectors"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// replication is one call of [CDC.Replicate].
type replication struct {
	connectors.Replication
	to                connectors.Replica
	address           sqldb.Address
	slot, publication string
	tables            []*replicated
	// control is for all but the stream itself.
	control *conn
	// stored is the position that the engine has.
	stored pglogrepl.LSN
	// prints has the fingerprints of the tables that have been copied, by their keys, and encoded is a position with them.
	prints  map[string]*fingerprint
	encoded []byte
}

func (c CDC) Replicate(ctx context.Context, spec connectors.Replication, to connectors.Replica) (err error) {
	r := &replication{Replication: spec, to: to, address: c.StreamAddress(spec.Tables)}
	if spec.Position != nil {
		if err = r.load(); err != nil {
			return err
		}
	}
	if r.control, err = connect(ctx, r.address, true); err != nil {
		return err
	}
	defer r.control.Close()
	for err == nil {
		// The tables that the last round found stale may be others now, so all are described and checked anew.
		err = c.replicate(ctx, r)
		r.Stale = make([]bool, len(r.Tables))
	}
	return err
}

// replicate copies the tables that need it, and follows the stream until another does.
func (c CDC) replicate(ctx context.Context, r *replication) (err error) {
	r.tables = nil
	for _, t := range r.Tables {
		table, err := c.find(ctx, r.control, t)
		if err != nil {
			return err
		}
		r.tables = append(r.tables, table)
	}
	var own bool
	r.slot, r.publication, own = names(r.Tables[0], r.ID)
	if err = r.checkApart(); err == nil {
		err = r.checkPublished(ctx)
	}
	if err == nil {
		err = r.findStale(ctx)
	}
	if err == nil && own {
		err = r.publish(ctx)
	}
	if err == nil {
		err = r.keepSlot(ctx)
	}
	if err == nil && slices.Contains(r.Stale, true) {
		err = r.snapshot(ctx)
	}
	if err != nil {
		return err
	}
	return r.follow(ctx, never)
}

// checkApart refuses a table together with a partition of it, whose changes the stream would give to that table alone.
func (r *replication) checkApart() error {
	for _, t := range r.tables {
		if i := slices.IndexFunc(r.tables, func(other *replicated) bool { return slices.Contains(t.ancestors, other.oid) }); i >= 0 {
			return sqlerr.Unsupported("replicating table %s and its partition %s in one stream", r.tables[i].Quoted(), t.Quoted()).
				WithHint("Drop one of the two here, and create it with a 'slot.name' of its own.")
		}
	}
	return nil
}

// checkPublished fails if a table has left the publication, as one does that is dropped and made again.
func (r *replication) checkPublished(ctx context.Context) error {
	for i, t := range r.tables {
		if r.Stale[i] {
			continue
		}
		if has, err := t.publishedIn(ctx, r.control, r.publication); err != nil {
			return err
		} else if !has {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %s is no longer in publication %q, so changes to it are lost", t.Quoted(), r.publication).
				WithHint(sqldb.Resnapshot)
		}
	}
	return nil
}

// publish makes the publication have exactly the stream's tables. It must exist before the slot does.
func (r *replication) publish(ctx context.Context) error {
	var listed []string
	for _, t := range r.tables {
		if !slices.Contains(listed, t.only) {
			listed = append(listed, t.only)
		}
	}
	name, tables := Dialect{}.Quote(r.publication), strings.Join(listed, ", ")
	rows, err := sqldb.Strings(ctx, r.control, `SELECT (SELECT count(*) FROM pg_catalog.pg_publication_rel WHERE prpubid = p.oid)
		FROM pg_catalog.pg_publication p WHERE pubname = `+sqldb.Literal(Dialect{}, r.publication))
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return sqldb.ExecAll(ctx, r.control, "CREATE PUBLICATION "+name+" FOR TABLE "+tables+" WITH (publish_via_partition_root = true)")
	case slices.Contains(r.Stale, true) || rows[0][0] != fmt.Sprint(len(listed)):
		return sqldb.ExecAll(ctx, r.control, "ALTER PUBLICATION "+name+" SET TABLE "+tables)
	}
	return nil
}

// keepSlot sees to it that the slot has all changes from the stream's position on, or from now if there is none.
func (r *replication) keepSlot(ctx context.Context) error {
	name := sqldb.Literal(Dialect{}, r.slot)
	rows, err := sqldb.Strings(ctx, r.control, fmt.Sprintf(`SELECT plugin = 'pgoutput' AND database = pg_catalog.current_database(),
		wal_status = 'lost' OR confirmed_flush_lsn > '%s' FROM pg_catalog.pg_replication_slots WHERE slot_name = %s`, r.stored, name))
	switch {
	case err != nil:
		return err
	case len(rows) > 0 && rows[0][0] != "t":
		return sqlerr.New(sqlerr.DuplicateObject, "replication slot %q belongs to another database or plugin", r.slot).WithHint("Choose another 'slot.name'.")
	case r.Position != nil && (len(rows) == 0 || rows[0][1] == "t"):
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "replication slot %q at %s no longer has the changes after %s", r.slot, r.control.server, r.stored).
			WithHint(sqldb.Resnapshot)
	case r.Position != nil:
		return nil
	case len(rows) > 0:
		if err := sqldb.ExecAll(ctx, r.control, "SELECT pg_catalog.pg_drop_replication_slot("+name+")"); err != nil {
			return err
		}
	}
	return sqldb.ExecAll(ctx, r.control, "CREATE_REPLICATION_SLOT "+Dialect{}.Quote(r.slot)+" LOGICAL pgoutput NOEXPORT_SNAPSHOT")
}
