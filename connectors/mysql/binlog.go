package mysql

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	binlog "github.com/go-mysql-org/go-mysql/replication"

	"streamsql/connectors"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

const (
	// silence is how long the server may send nothing, not even a heartbeat.
	silence = time.Minute
	// readAhead is how many events wait to be applied.
	readAhead = 256
)

// stream reads the log. It asks for that itself, because go-mysql's syncer ends by killing its
// connection's ID, which after a restart of the server is someone else's.
type stream struct {
	*replication
	// foldsNames says that the server takes the names of tables in any case.
	foldsNames bool
	targets    []*target
	// touched says that the transaction has changed a target.
	inTransaction, touched bool
}

type packet struct {
	data []byte
	err  error
}

// follow applies the log up to an offset, or for ever. It stops early once another table must be copied again.
func (r *replication) follow(ctx context.Context, until *offset) error {
	conn, err := r.connect(ctx)
	if err != nil {
		return err
	}
	s := &stream{replication: r}
	var reading sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer reading.Wait()
	defer conn.socket.Close()
	defer cancel()
	if err = s.match(); err == nil {
		err = s.ask(ctx, conn)
	}
	if err != nil {
		return err
	}
	packets := make(chan packet, readAhead)
	reading.Go(func() { conn.readPackets(ctx, packets) })
	parser := s.newParser(conn)
	defer parser.Close()
	for stored, first := r.at, true; s.inTransaction && r.forgot || !r.forgot && (until == nil || r.at.before(*until)); {
		var p packet
		select {
		case p = <-packets:
		case <-ctx.Done():
			return ctx.Err()
		}
		if p.err != nil {
			return conn.wrap(ctx, p.err)
		}
		event, err := parser.Parse(p.data)
		if err != nil {
			return r.lost("an event cannot be read: %.200v", err)
		}
		if err := s.apply(event); err != nil {
			return err
		}
		if s.advance(event); s.inTransaction || r.at == stored && !first {
			continue
		}
		end := connectors.TransactionEnd{Position: r.position(), More: len(packets) > 0}
		if event.Header.EventType == binlog.XID_EVENT {
			end.At = time.Unix(int64(event.Header.Timestamp), 0)
		}
		if done, err := r.to.Commit(end); err != nil {
			return err
		} else if done {
			stored, first = r.at, false
		}
	}
	return nil
}

// lost returns an error after which the stream cannot go on.
func (r *replication) lost(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "binary log %s, after byte %d: %s", r.at.file, r.at.byte, fmt.Sprintf(format, args...)).
		WithHint(sqldb.Resnapshot)
}

// ask has the server send its log.
func (s *stream) ask(ctx context.Context, conn *conn) error {
	rows, err := sqldb.Strings(ctx, conn, "SELECT @@lower_case_table_names, @@server_id")
	if err != nil {
		return err
	}
	if s.foldsNames = rows[0][0] != "0"; rows[0][1] != s.at.server {
		return s.lost("that is a place in the log of server %s, and this is server %s", s.at.server, rows[0][1])
	}
	if _, err := conn.Exec(ctx, fmt.Sprintf(`SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4,
		@master_heartbeat_period = %d, @source_heartbeat_period = %[1]d`, connectors.ReplicaTick.Nanoseconds())); err != nil {
		return err
	}
	// Room for the packet's header, the command, the offset, no flags, our ID and the file.
	request := binary.LittleEndian.AppendUint32([]byte{0, 0, 0, 0, protocol.COM_BINLOG_DUMP}, s.at.byte)
	request = append(binary.LittleEndian.AppendUint32(append(request, 0, 0), s.serverID()), s.at.file...)
	conn.client.ResetSequence()
	return conn.wrap(ctx, conn.client.WritePacket(request))
}

func (c *conn) readPackets(ctx context.Context, packets chan<- packet) {
	for p := (packet{}); p.err == nil; {
		_ = c.socket.SetReadDeadline(time.Now().Add(silence)) // If it is closed, the read says so.
		switch p.data, p.err = c.client.ReadPacket(); {
		case p.err != nil:
		case len(p.data) > 0 && p.data[0] == protocol.OK_HEADER:
			p.data = p.data[1:]
		case len(p.data) > 3 && p.data[0] == protocol.ERR_HEADER:
			p.err = c.client.HandleErrorPacket(p.data)
		default:
			p.err = sqlerr.New(sqlerr.ConnectionFailure, "MySQL at %s has ended the stream", c.server)
		}
		select {
		case packets <- p:
		case <-ctx.Done():
			return
		}
	}
}

func (s *stream) newParser(conn *conn) *binlog.BinlogParser {
	parser := binlog.NewBinlogParser()
	if parser.SetFlavor(protocol.MySQLFlavor); conn.isMariaDB() {
		parser.SetFlavor(protocol.MariaDBFlavor)
	}
	parser.SetTimestampStringLocation(time.UTC)
	parser.SetRowsEventDecodeFunc(func(e *binlog.RowsEvent, data []byte) error {
		start, err := e.DecodeHeader(data)
		if err != nil || !slices.ContainsFunc(s.targets, func(t *target) bool { return t.takes(e) }) {
			return err
		}
		return e.DecodeData(start, data)
	})
	return parser
}

// match makes the targets anew, from the layouts.
func (s *stream) match() error {
	s.targets, s.encoded = nil, nil
	for i, declared := range s.Tables {
		if s.Stale[i] {
			continue
		}
		r, err := sqldb.Match(Dialect{}, s.layouts[s.name(i)].shape(), declared)
		if err != nil {
			return err
		}
		t, err := newTarget(r, i)
		if err != nil {
			return err
		}
		s.targets = append(s.targets, t)
	}
	return nil
}

// advance moves the offset past an event, unless that leaves a transaction open.
func (s *stream) advance(e *binlog.BinlogEvent) {
	if rotate, ok := e.Event.(*binlog.RotateEvent); ok {
		s.at = offset{s.at.server, string(rotate.NextLogName), uint32(rotate.Position)}
		return
	}
	kind := e.Header.EventType
	real := e.Header.Flags&binlog.LOG_EVENT_ARTIFICIAL_F == 0 && kind != binlog.HEARTBEAT_EVENT && kind != binlog.HEARTBEAT_LOG_EVENT_V2
	if real && !s.inTransaction {
		s.at.byte = max(s.at.byte, e.Header.LogPos)
	}
}

// end closes a transaction. If that is how says, it must not have changed a target.
func (s *stream) end(how string) error {
	if how != "" && s.touched {
		return s.lost("a transaction that changes a replicated table %s", how)
	}
	s.inTransaction, s.touched = false, false
	return nil
}

func (s *stream) apply(event *binlog.BinlogEvent) (err error) {
	switch e := event.Event.(type) {
	case *binlog.RotateEvent:
		return s.end("has no end")
	case *binlog.MariadbGTIDEvent:
		err = s.end("has no end")
		s.inTransaction = !e.IsStandalone()
	case *binlog.XIDEvent:
		return s.end("")
	case *binlog.TransactionPayloadEvent:
		for _, inner := range e.Events {
			err = cmp.Or(err, s.apply(inner))
		}
	case *binlog.QueryEvent:
		return s.query(string(e.Schema), string(e.Query), isStrict(e.StatusVars))
	case *binlog.ExecuteLoadQueryEvent:
		database, sql := loadText(e, event.RawData)
		return s.statement(database, sql, false)
	case *binlog.RowsEvent:
		for _, t := range s.targets {
			if err == nil && t.takes(e) {
				s.touched, err = true, t.change(s.replication, e)
			}
		}
	default:
		switch event.Header.EventType {
		case binlog.XA_PREPARE_LOG_EVENT:
			return s.end("is an XA transaction, which is not supported")
		case binlog.INCIDENT_EVENT:
			return s.lost("the server says that changes are missing")
		}
	}
	return err
}

// loadText returns the database and the text of a LOAD DATA that was logged as a statement. Go-mysql reads only the fields before those.
func loadText(e *binlog.ExecuteLoadQueryEvent, raw []byte) (database, sql string) {
	if end := len(raw) - crc32.Size; crc32.ChecksumIEEE(raw[:end]) == binary.LittleEndian.Uint32(raw[end:]) {
		raw = raw[:end]
	}
	const fieldBytes = 26
	start := min(binlog.EventHeaderSize+fieldBytes+int(e.StatusVars), len(raw))
	database, sql, _ = strings.Cut(string(raw[start:]), "\x00")
	return database, sql
}

func (s *stream) query(database, sql string, strict bool) error {
	switch {
	case sql == "BEGIN", strings.HasPrefix(sql, "XA START"):
		s.inTransaction = true
	case sql == "COMMIT":
		return s.end("")
	case sql == "ROLLBACK":
		return s.end("was logged and then rolled back")
	case strings.HasPrefix(sql, "ROLLBACK TO") && s.touched:
		return s.end("was logged and then partly rolled back")
	case !strings.HasPrefix(sql, "SAVEPOINT") && !strings.HasPrefix(sql, "ROLLBACK TO") && !strings.HasPrefix(sql, "XA "):
		return s.statement(database, sql, strict)
	}
	return nil
}
