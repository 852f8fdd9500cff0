package mysql

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"

	"streamsql/connectors"
	"streamsql/connectors/sqldb"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	serverID = option.New("server-id", "number or range", "The ID under which the log is read; of a range, the first is used. Tables share a stream if they agree on it. Unset, it is random.",
		func(text string) (uint32, error) {
			first, _, _ := strings.Cut(text, "-")
			id, err := strconv.ParseUint(first, 10, 32)
			if err != nil || id == 0 {
				return 0, errors.New("expected a number such as 5400, or a range such as 5400-5404")
			}
			return uint32(id), nil
		})

	// CDCOptions are the options of [CDC].
	CDCOptions = slices.Concat(sqldb.ReplicaOptions, option.Set{serverID, onCascade, option.NoEffect("server-time-zone"), option.NoEffect("jdbc.properties.#")})
)

// CDC replicates the tables of one server from its binary log.
type CDC struct{ sqldb.Replicated }

// NewCDC returns the connector.
func NewCDC() CDC { return CDC{sqldb.Replicated{Dialect: Dialect{}, Options: CDCOptions}} }

func (c CDC) Stream(t connectors.Table) (stream, table string) {
	a := c.Address(t)
	return fmt.Sprintf("%q %q %d", a.Server(), a.User, serverID.Get(t.Options)), sqldb.Qualified(c.Dialect, cmp.Or(a.Schema, a.Database), a.Table)
}

// Release has nothing to free: the server keeps its log by age, whoever reads it.
func (CDC) Release(context.Context, connectors.Table, string) error { return nil }

func (c CDC) Check(ctx context.Context, t connectors.Table) error {
	conn, err := connect(ctx, c.Address(t))
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err = c.find(ctx, conn, t); err == nil {
		_, err = logEnd(ctx, conn)
	}
	return err
}

// find describes a table, and refuses one that cannot be replicated.
func (c CDC) find(ctx context.Context, conn *conn, t connectors.Table) (*sqldb.Remote, error) {
	r, err := c.Find(ctx, conn, t)
	if err == nil {
		_, err = newTarget(r, 0)
	}
	if err != nil {
		return nil, err
	}
	rows, err := sqldb.Strings(ctx, conn, "SELECT @@global.log_bin, @@global.binlog_format, @@global.binlog_row_image")
	switch {
	case err != nil:
	case rows[0][0] != "1":
		err = r.Unfit("its server keeps no binary log", "").WithHint("Start the server with --log-bin.")
	case rows[0][1] != "ROW":
		err = r.Unfit("its server logs statements, not rows", "SET GLOBAL binlog_format = 'ROW'")
	case rows[0][2] != "FULL":
		err = r.Unfit("its server logs parts of rows", "SET GLOBAL binlog_row_image = 'FULL'")
	case !r.Transactional:
		err = r.Unfit("its storage engine has no transactions", "ALTER TABLE "+r.Quoted()+" ENGINE = InnoDB")
	default:
		err = checkCascades(ctx, conn, r)
	}
	return r, err
}

// offset is a place in the log of the server that has an ID.
type offset struct {
	server, file string
	byte         uint32
}

func (o offset) before(other offset) bool {
	return cmp.Or(cmp.Compare(len(o.file), len(other.file)), cmp.Compare(o.file, other.file), cmp.Compare(o.byte, other.byte)) < 0
}

func logEnd(ctx context.Context, conn *conn) (offset, error) {
	statement := "SHOW MASTER STATUS"
	if order, err := conn.client.CompareServerVersion("8.2.0"); err == nil && order >= 0 && !conn.isMariaDB() {
		statement = "SHOW BINARY LOG STATUS"
	}
	rows, err := sqldb.Strings(ctx, conn, statement)
	if err != nil {
		return offset{}, err
	}
	if len(rows) == 0 {
		return offset{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "MySQL at %s keeps no binary log", conn.server)
	}
	server, err := sqldb.Strings(ctx, conn, "SELECT @@server_id")
	if err != nil {
		return offset{}, err
	}
	at, err := strconv.ParseUint(rows[0][1], 10, 32)
	return offset{server[0][0], rows[0][0], uint32(at)}, conn.wrap(ctx, err)
}

func (c *conn) isMariaDB() bool { return strings.Contains(c.client.GetServerVersion(), "MariaDB") }

// replication is one call of [CDC.Replicate]. The log has rows without the names of their
// columns, so a position holds the tables' layouts too:
//
//	server, file, byte and the layouts as JSON, each on a line
type replication struct {
	connectors.Replication
	cdc CDC
	to  connectors.Replica
	// layouts has those that hold at the offset, by the names that Stream gives, and encoded is their JSON.
	at      offset
	layouts map[string]*layout
	encoded []byte
	// forgot says that a table has become stale since the last snapshot began.
	forgot bool
}

func (r *replication) position() []byte {
	if r.encoded == nil {
		r.encoded, _ = json.Marshal(r.layouts) // plain data
	}
	return fmt.Appendf(nil, "%s\n%s\n%d\n%s", r.at.server, r.at.file, r.at.byte, r.encoded)
}

func (r *replication) name(table int) string {
	_, name := r.cdc.Stream(r.Tables[table])
	return name
}

func (r *replication) load() error {
	parts := append(bytes.SplitN(r.Position, []byte{'\n'}, 4), nil, nil, nil)
	at, err := strconv.ParseUint(string(parts[2]), 10, 32)
	if err = cmp.Or(err, json.Unmarshal(parts[3], &r.layouts)); err != nil {
		return sqldb.DamagedPosition(err)
	}
	r.at = offset{string(parts[0]), string(parts[1]), uint32(at)}
	current := map[string]bool{}
	for i, stale := range r.Stale {
		current[r.name(i)] = current[r.name(i)] || !stale
	}
	maps.DeleteFunc(r.layouts, func(name string, _ *layout) bool { return !current[name] })
	for i, stale := range r.Stale {
		if !stale && r.layouts[r.name(i)] == nil {
			r.Stale[i] = true
			r.to.Outdate(i)
		}
	}
	return nil
}

func (c CDC) Replicate(ctx context.Context, spec connectors.Replication, to connectors.Replica) (err error) {
	r := &replication{Replication: spec, cdc: c, to: to, layouts: map[string]*layout{}}
	if spec.Position != nil {
		err = r.load()
	}
	for err == nil {
		if r.forgot = false; slices.Contains(r.Stale, true) {
			err = r.snapshot(ctx)
		} else {
			err = r.follow(ctx, nil)
		}
	}
	return err
}

func (r *replication) connect(ctx context.Context) (*conn, error) {
	return connect(ctx, r.cdc.StreamAddress(r.Tables))
}

func (r *replication) serverID() uint32 {
	return cmp.Or(serverID.Get(r.Tables[0].Options), crc32.ChecksumIEEE([]byte(r.ID))|1<<30)
}

// snapshot copies the stale tables as they are at one offset. The other tables are first brought to that, so that all agree.
// If that makes another stale, it copies none, and must be called again.
func (r *replication) snapshot(ctx context.Context) error {
	reader, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	at, tables, err := r.begin(ctx, reader)
	if err == nil && slices.Contains(r.Stale, false) {
		err = r.follow(ctx, &at)
	}
	if r.forgot {
		return err
	}
	for i, t := range tables {
		if t != nil && err == nil {
			r.layouts[r.name(i)], err = layoutOf(t.Shape), t.Copy(ctx, reader, t.Quoted(), r.to, i)
		}
	}
	if err != nil {
		return err
	}
	r.at, r.encoded, r.Stale = at, nil, make([]bool, len(r.Tables))
	_, err = r.to.Commit(connectors.TransactionEnd{Position: r.position()})
	return err
}

// begin starts a transaction that sees the stale tables as they are at an offset, and describes them.
// Writes to them wait for that moment, and not for the copying.
func (r *replication) begin(ctx context.Context, reader *conn) (at offset, tables []*sqldb.Remote, err error) {
	locker, err := r.connect(ctx)
	if err != nil {
		return at, nil, err
	}
	defer locker.Close()
	var names []string
	for i, stale := range r.Stale {
		if stale && !slices.Contains(names, r.name(i)) {
			names = append(names, r.name(i))
		}
	}
	const patience = "SET lock_wait_timeout = 5"
	if err = sqldb.ExecAll(ctx, locker, patience, "LOCK TABLES "+strings.Join(names, " READ, ")+" READ"); err == nil {
		err = sqldb.ExecAll(ctx, reader, patience, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	}
	if err == nil {
		at, err = logEnd(ctx, locker)
	}
	tables = make([]*sqldb.Remote, len(r.Tables))
	for i, t := range r.Tables {
		if err != nil || !r.Stale[i] {
			continue
		}
		// Reading a table keeps its definition as it is, until the transaction ends.
		if _, err = sqldb.Strings(ctx, reader, "SELECT 1 FROM "+r.name(i)+" LIMIT 1"); err == nil {
			tables[i], err = r.cdc.find(ctx, reader, t)
		}
	}
	return at, tables, err
}
