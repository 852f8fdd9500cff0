package redis

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"streamsql/connectors/format"
	"streamsql/connectors/internal/keystore"
	"streamsql/internal/sqlerr"
)

// client connects when it is first used, and again after any error. One goroutine at a time calls it.
type client struct {
	*table
	conn  net.Conn
	in    *bufio.Reader
	reply reply
}

func (c *client) address() string {
	return net.JoinHostPort(host.Get(c.Options), strconv.FormatInt(port.Get(c.Options), 10))
}

// run sends n commands at once. Each, unless it is nil, is given the number of every reply while that is in c.reply.
func (c *client) run(ctx context.Context, commands []byte, n int, each func(int) error) (err error) {
	if c.conn == nil {
		err = c.connect(ctx)
	}
	if err == nil {
		err = c.exchange(ctx, commands, n, each)
	}
	if err == nil {
		return nil
	}
	if c.Close(); errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	failure, known := errors.AsType[*sqlerr.Error](err)
	if !known {
		failure = sqlerr.New(sqlerr.ConnectionFailure, "%v", err)
	}
	return format.Placed(failure, "Redis at "+c.address(), "")
}

func (c *client) connect(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: timeout.Get(c.Options)}).DialContext(ctx, "tcp", c.address())
	if err != nil {
		return err
	}
	if c.conn = conn; useTLS.Get(c.Options) {
		config, err := keystore.Config(c.Options, c.Dir, keystore.Store{authorities}, keystore.Store{identity})
		if err != nil {
			return err
		}
		config.ServerName = host.Get(c.Options)
		c.conn = tls.Client(conn, config)
	}
	c.in = bufio.NewReaderSize(c.conn, 64<<10)
	var commands []byte
	n := 0
	if password.IsSet(c.Options) {
		commands, n = appendCommand(commands, "AUTH", username.Get(c.Options), password.Get(c.Options)), n+1
	}
	if number := database.Get(c.Options); number != 0 {
		commands, n = appendCommand(commands, "SELECT", strconv.FormatInt(number, 10)), n+1
	}
	return c.exchange(ctx, commands, n, nil)
}

func (c *client) exchange(ctx context.Context, commands []byte, n int, each func(int) error) error {
	conn := c.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := conn.SetDeadline(time.Now().Add(timeout.Get(c.Options))); err != nil {
		return err
	}
	_, err := conn.Write(commands)
	for i := 0; i < n && err == nil; i++ {
		if err = c.reply.read(c.in); err == nil && c.reply.refusal != "" {
			err = refused(c.reply.refusal)
		} else if err == nil && each != nil {
			err = each(i)
		}
	}
	return err
}

// refused gives an error of the server's its SQLSTATE.
func refused(message string) *sqlerr.Error {
	failure := sqlerr.New(sqlerr.IOError, "%s", message)
	switch word, _, _ := strings.Cut(message, " "); word {
	case "LOADING", "BUSY", "OOM", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF":
		failure.Code = sqlerr.ConnectionFailure
	case "NOAUTH", "WRONGPASS":
		failure.Code = sqlerr.InvalidPassword
	case "NOPERM":
		failure.Code = sqlerr.InsufficientPrivilege
	case "WRONGTYPE":
		failure.Code = sqlerr.DatatypeMismatch
		return failure.WithHint("A table with a 'format' keeps strings, and one without keeps hashes. Give each table its own 'key-prefix'.")
	case "MOVED", "ASK", "CROSSSLOT", "CLUSTERDOWN":
		return sqlerr.Unsupported("a cluster")
	default:
		if strings.Contains(message, "max number of clients") {
			failure.Code = sqlerr.ConnectionFailure
		}
	}
	return failure
}

func (c *client) Close() error {
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn = nil
	return nil
}
