package postgres

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

const (
	never = pglogrepl.LSN(math.MaxUint64)
	// silence is how long the server may leave requests for a reply unanswered.
	silence = 2 * time.Minute
	// The catalog is read for what the stream does not say: every checkInterval, or so that it takes one part in checkShare of the time.
	checkInterval = 2 * time.Second
	checkShare    = 50
)

// stream reads the slot's messages.
type stream struct {
	*replication
	conn *conn
	// targets has, by OID, the tables that take the changes of a relation.
	targets map[uint32][]*target
	// seen is the position before which all transactions have been applied.
	seen          pglogrepl.LSN
	inTransaction bool
	// working says that there has been a commit, by which the engine knows that the stream works.
	working bool

	// root has the copies of the partitioned table that the last message described, if any. The next describes its partition.
	root []*replicated

	reported, heard, checkAt, committed time.Time
}

// follow applies the transactions that were committed before an LSN, and has the engine store them.
// If that is never, it returns once a table must be copied again.
func (r *replication) follow(ctx context.Context, until pglogrepl.LSN) error {
	conn, err := connect(ctx, r.address, true)
	if err != nil {
		return err
	}
	defer conn.Close()
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{
		"proto_version '1'", "publication_names '" + strings.ReplaceAll(Dialect{}.Quote(r.publication), "'", "''") + "'",
	}}
	if err := pglogrepl.StartReplication(ctx, conn.PgConn, Dialect{}.Quote(r.slot), r.stored, options); err != nil {
		return conn.wrap(err)
	}
	// A context for each message would cost more than the message does.
	socket := conn.Conn()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	s := &stream{replication: r, conn: conn, targets: map[uint32][]*target{}, seen: r.stored, heard: time.Now(), checkAt: time.Now().Add(checkInterval)}
	for err == nil && s.seen < until {
		if err = s.next(ctx, until); err != nil || until != never || s.inTransaction || time.Now().Before(s.checkAt) {
			continue
		}
		began := time.Now()
		if err = s.findStale(ctx); slices.Contains(s.Stale, true) {
			until = s.seen
		}
		s.checkAt, s.heard = time.Now().Add(max(checkInterval, min(checkShare*time.Since(began), time.Minute))), time.Now()
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err = s.commit(until, false); err == nil {
		// This waits until the slot is free for the next stream.
		_ = socket.SetReadDeadline(time.Now().Add(silence)) // If it is closed, the next call says so.
		_, err = pglogrepl.SendStandbyCopyDone(ctx, conn.PgConn)
	}
	return conn.wrap(err)
}

func (s *stream) commit(at pglogrepl.LSN, more bool) error {
	stored, err := s.to.Commit(connectors.TransactionEnd{Position: s.position(at), More: more, At: s.committed})
	if stored {
		s.stored, s.working = at, true
	}
	return err
}

// next handles one message, or a tick without any.
func (s *stream) next(ctx context.Context, until pglogrepl.LSN) error {
	more := s.conn.Frontend().ReadBufferLen() > 0
	if !s.inTransaction && (s.seen > s.stored || !s.working) {
		if err := s.commit(s.seen, more); err != nil {
			return err
		}
	}
	if time.Since(s.reported) >= connectors.ReplicaTick {
		if err := s.report(ctx); err != nil {
			return err
		}
	}
	message, err := s.conn.ReceiveMessage(context.Background())
	if pgconn.Timeout(err) && !s.conn.IsClosed() && time.Since(s.heard) < silence {
		return nil
	} else if err != nil {
		return s.conn.wrap(err)
	}
	if !more {
		s.heard = time.Now()
	}
	switch m := message.(type) {
	case *pgproto3.CopyData:
		return s.handle(m.Data, until)
	case *pgproto3.ErrorResponse:
		return s.conn.wrap(pgconn.ErrorResponseToPgError(m))
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return sqlerr.New(sqlerr.ConnectionFailure, "PostgreSQL at %s has ended the stream", s.conn.server)
	}
	return nil
}

// report confirms the stored position, and asks how far the server has read.
func (s *stream) report(ctx context.Context) error {
	s.reported = time.Now()
	return s.conn.wrap(cmp.Or(
		s.conn.Conn().SetReadDeadline(s.reported.Add(connectors.ReplicaTick)),
		pglogrepl.SendStandbyStatusUpdate(ctx, s.conn.PgConn, pglogrepl.StandbyStatusUpdate{WALWritePosition: s.stored, ReplyRequested: true}),
	))
}

func (s *stream) handle(data []byte, until pglogrepl.LSN) error {
	if len(data) > 0 && data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if !s.inTransaction {
			s.seen = max(s.seen, keepalive.ServerWALEnd)
		}
		return s.conn.wrap(err)
	}
	logged, err := pglogrepl.ParseXLogData(data[min(len(data), 1):])
	if err != nil {
		return s.conn.wrap(err)
	}
	message, err := pglogrepl.Parse(logged.WALData)
	roots := s.root
	if _, describes := message.(*pglogrepl.TypeMessage); !describes {
		s.root = nil
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		if s.inTransaction = true; m.FinalLSN >= until {
			s.seen = until
		}
	case *pglogrepl.CommitMessage:
		s.inTransaction, s.seen, s.committed = false, m.TransactionEndLSN, m.CommitTime
	case *pglogrepl.RelationMessage:
		for _, t := range roots {
			s.noteWritten(t, strconv.FormatUint(uint64(m.RelationID), 10))
		}
		return s.describe(m)
	case *pglogrepl.InsertMessage:
		return s.change(m.RelationID, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		return s.change(m.RelationID, m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		return s.change(m.RelationID, m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		for _, oid := range m.RelationIDs {
			for _, t := range s.targets[oid] {
				err = cmp.Or(err, s.to.Clear(t.number))
			}
		}
	}
	return s.conn.wrap(err)
}

// target is a table, with the layout of its relation's next messages.
type target struct {
	*sqldb.Remote
	number           int
	decoder          *sqldb.Decoder
	key, row, before *changelog.Batch
}

// describe matches the declared columns to those that a relation has from now on.
func (s *stream) describe(m *pglogrepl.RelationMessage) error {
	delete(s.targets, m.RelationID)
	for i, table := range s.tables {
		if s.Stale[i] || table.oid != strconv.FormatUint(uint64(m.RelationID), 10) {
			continue
		}
		if table.partitioned {
			s.root = append(s.root, table)
		}
		shape := &sqldb.Shape{Schema: table.Schema, Name: table.Name}
		for _, c := range m.Columns {
			shape.Columns = append(shape.Columns, sqldb.Column{Name: c.Name, Native: "value that it has there"})
		}
		r, err := sqldb.Match(table.Dialect, shape, table.Declared)
		if err != nil {
			return err
		}
		identifies := 0
		for _, c := range m.Columns {
			identifies += int(c.Flags & 1)
		}
		key := r.Declared.PrimaryKey
		if m.ReplicaIdentity != 'f' && (identifies != len(key) || slices.ContainsFunc(key, func(c int) bool { return m.Columns[r.Places[c]].Flags&1 == 0 })) {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the replica identity of table %s has changed, and is not the primary key of %q", r.Quoted(), r.Declared.Name).
				WithHint("Change it back. Then %s", sqldb.Resnapshot)
		}
		types := changelog.TypesOf(r.Declared.Columns)
		s.targets[m.RelationID] = append(s.targets[m.RelationID], &target{
			Remote: r, number: i, decoder: r.NewDecoder(), key: changelog.NewBatch(types), row: changelog.NewBatch(types), before: changelog.NewBatch(types),
		})
	}
	return nil
}

// change applies an insert, update or delete. An update has no old row if its key is the same.
func (s *stream) change(oid uint32, old, changed *pglogrepl.TupleData) error {
	for _, t := range s.targets[oid] {
		if err := t.change(s.to, old, changed); err != nil {
			return err
		}
	}
	return nil
}

func isUnchanged(c *pglogrepl.TupleDataColumn) bool {
	return c.DataType == pglogrepl.TupleDataTypeToast
}

func (t *target) change(to connectors.Replica, old, changed *pglogrepl.TupleData) error {
	// A large value that an update leaves as it was is not sent, so it comes from the stored row.
	partial := changed != nil && slices.ContainsFunc(t.Places, func(place int) bool { return isUnchanged(changed.Columns[place]) })
	if old != nil || partial {
		t.key.Reset()
		for c, place := range t.Places {
			if !slices.Contains(t.Declared.PrimaryKey, c) {
				t.key.Cols[c].AppendNull()
			} else if err := t.decoder.Value(t.key, c, textOf(cmp.Or(old, changed).Columns[place])); err != nil {
				return err
			}
		}
		t.key.EndRow(-1)
	}
	if t.before.Reset(); partial && !to.Find(t.number, t.key, 0, t.before) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "a row of table %s was updated that %q does not have", t.Quoted(), t.Declared.Name).WithHint(sqldb.Resnapshot)
	}
	if old != nil {
		if err := to.Apply(t.number, t.key); err != nil || changed == nil {
			return err
		}
	}
	t.row.Reset()
	for c, place := range t.Places {
		if value := changed.Columns[place]; isUnchanged(value) {
			t.row.Cols[c].AppendFrom(t.before.Cols[c], 0)
		} else if err := t.decoder.Value(t.row, c, textOf(value)); err != nil {
			return err
		}
	}
	t.row.EndRow(1)
	return to.Apply(t.number, t.row)
}

func textOf(c *pglogrepl.TupleDataColumn) []byte {
	if c.DataType == pglogrepl.TupleDataTypeText {
		return sqldb.NotNull(c.Data)
	}
	return nil
}
