package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// session makes literals and times mean what the dialect takes them to, and refuses a value that does not fit.
const session = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, net_write_timeout = 3600, sql_select_limit = 18446744073709551615,
	sql_quote_show_create = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO'`

type conn struct {
	client *client.Conn
	socket net.Conn
	server string
}

func connect(ctx context.Context, a sqldb.Address) (c *conn, err error) {
	choices, err := a.TLS()
	if err != nil {
		return nil, err
	}
	for _, config := range choices {
		c = &conn{server: a.Server()}
		err = c.logIn(ctx, a, config)
		if _, refused := errors.AsType[*protocol.MyError](err); err == nil || refused || c.socket == nil {
			break
		}
	}
	if err != nil {
		return nil, c.wrap(ctx, err)
	}
	if _, err := c.Exec(ctx, session); err != nil {
		_ = c.Close() // The first error is the one that matters.
		return nil, err
	}
	return c, nil
}

func (c *conn) logIn(ctx context.Context, a sqldb.Address, config *tls.Config) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sqldb.ConnectTimeout)
	defer cancel()
	if c.socket, err = new(net.Dialer).DialContext(ctx, "tcp", c.server); err != nil {
		return err
	}
	defer c.watch(ctx)()
	dialed := func(context.Context, string, string) (net.Conn, error) { return c.socket, nil }
	c.client, err = client.ConnectWithDialer(ctx, "tcp", c.server, a.User, a.Password, a.Database, dialed, func(c *client.Conn) error {
		c.SetTLSConfig(config)
		return nil
	})
	return err
}

// watch breaks the connection if ctx ends before the function that it returns is called.
func (c *conn) watch(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { _ = c.socket.Close() })
}

const (
	mariaConnectionKilled = 1927
	mariaSameServerID     = 4052
	clientTimedOut        = 4031
)

var (
	passing = []uint16{
		protocol.ER_CON_COUNT_ERROR, protocol.ER_TOO_MANY_USER_CONNECTIONS, protocol.ER_LOCK_WAIT_TIMEOUT, protocol.ER_LOCK_DEADLOCK,
		protocol.ER_QUERY_INTERRUPTED, protocol.ER_TABLE_DEF_CHANGED, mariaConnectionKilled, mariaSameServerID, clientTimedOut,
	}
	states = map[uint16]sqlerr.Code{
		protocol.ER_ACCESS_DENIED_ERROR: sqlerr.InvalidPassword, protocol.ER_BAD_DB_ERROR: sqlerr.InvalidCatalogName,
		protocol.ER_DBACCESS_DENIED_ERROR: sqlerr.InsufficientPrivilege, protocol.ER_TABLEACCESS_DENIED_ERROR: sqlerr.InsufficientPrivilege,
		protocol.ER_SPECIFIC_ACCESS_DENIED_ERROR: sqlerr.InsufficientPrivilege, protocol.ER_NO_SUCH_TABLE: sqlerr.UndefinedTable,
		protocol.ER_BAD_FIELD_ERROR: sqlerr.UndefinedColumn, protocol.ER_DUP_ENTRY: sqlerr.UniqueViolation,
		protocol.ER_BAD_NULL_ERROR: sqlerr.NotNullViolation, protocol.ER_NET_PACKET_TOO_LARGE: sqlerr.ProgramLimitExceeded,
		protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG: sqlerr.ObjectNotInPrerequisiteState,
	}
)

// wrap gives an error its SQLSTATE. Those that may pass by themselves get class 08.
func (c *conn) wrap(ctx context.Context, err error) error {
	if _, own := errors.AsType[*sqlerr.Error](err); own || err == nil {
		return err
	}
	theirs, ok := errors.AsType[*protocol.MyError](err)
	if !ok {
		if failed, ok := errors.AsType[*net.OpError](err); ok {
			err = failed.Err
		}
		if err = cmp.Or(ctx.Err(), err); errors.Is(err, context.Canceled) {
			return err
		}
		return sqlerr.New(sqlerr.ConnectionFailure, "no connection to MySQL at %s: %w", c.server, err)
	}
	wrapped := sqlerr.New(cmp.Or(states[theirs.Code], sqlerr.Code(theirs.State), sqlerr.DataException), "MySQL at %s: %s", c.server, theirs.Message)
	if slices.Contains(passing, theirs.Code) || wrapped.Code[:2] == "08" {
		wrapped.Code = sqlerr.ConnectionFailure
	} else if theirs.Code == protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		wrapped.Hint = sqldb.Resnapshot
	}
	return wrapped
}

func (c *conn) Query(ctx context.Context, sql string, row func([][]byte) error) error {
	defer c.watch(ctx)()
	var result protocol.Result
	var values [][]byte
	var numbers []byte
	var stopped error
	err := c.client.ExecuteSelectStreaming(sql, &result, func(fields []protocol.FieldValue) error {
		values, numbers = values[:0], numbers[:0]
		for i := range fields {
			// The client has parsed the numbers.
			field, start := &fields[i], len(numbers)
			switch field.Type {
			case protocol.FieldValueTypeNull:
				values = append(values, nil)
				continue
			case protocol.FieldValueTypeString:
				values = append(values, sqldb.NotNull(field.AsString()))
				continue
			case protocol.FieldValueTypeSigned:
				numbers = strconv.AppendInt(numbers, field.AsInt64(), 10)
			case protocol.FieldValueTypeUnsigned:
				numbers = strconv.AppendUint(numbers, field.AsUint64(), 10)
			default:
				numbers = strconv.AppendFloat(numbers, field.AsFloat64(), 'g', -1, 64)
			}
			values = append(values, numbers[start:])
		}
		stopped = row(values)
		return stopped
	}, nil)
	if stopped != nil {
		return stopped
	}
	return c.wrap(ctx, err)
}

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	defer c.watch(ctx)()
	result, err := c.client.Execute(sql)
	if err != nil {
		return 0, c.wrap(ctx, err)
	}
	defer result.Close()
	return int64(result.AffectedRows), nil
}

// Close reports no error: all that was to last has been committed.
func (c *conn) Close() error {
	_ = c.socket.SetDeadline(time.Now().Add(time.Second))
	_ = c.client.Quit()
	_ = c.socket.Close()
	return nil
}
