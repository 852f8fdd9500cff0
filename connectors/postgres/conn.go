package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/changelog"
	"streamsql/connectors/format/pgcopy"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

const (
	// session makes values read as they are written here, and a commit last through a crash.
	session = `SET standard_conforming_strings = on; SET TimeZone = UTC; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres;
		SET extra_float_digits = 3; SET bytea_output = hex; SET default_transaction_isolation = 'read committed';
		SELECT pg_catalog.set_config('synchronous_commit', 'on', false) WHERE pg_catalog.current_setting('synchronous_commit') = 'off';`
	// copying has a snapshot hold every row, however long that takes.
	copying = `SET row_security = off; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;`
)

type conn struct {
	*pgconn.PgConn
	server string
}

// connect takes nothing from the server's environment or files, which are not the user's.
func connect(ctx context.Context, a sqldb.Address, replication bool) (*conn, error) {
	choices, err := a.TLS()
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig("sslmode=disable passfile='' target_session_attrs=any")
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the server's PG* variables are wrong: %w", err)
	}
	config.Host, config.Port, config.Database, config.User, config.Password = a.Host, uint16(a.Port), a.Database, a.User, a.Password
	config.TLSConfig, config.Fallbacks, config.ConnectTimeout = choices[0], nil, sqldb.ConnectTimeout
	config.DialFunc = (&net.Dialer{}).DialContext
	for _, other := range choices[1:] {
		config.Fallbacks = append(config.Fallbacks, &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: other})
	}
	config.RuntimeParams = map[string]string{"application_name": "streamsql", "client_encoding": "UTF8"}
	settings := session
	if replication {
		config.RuntimeParams["replication"], settings = "database", session+copying
	}
	c := &conn{server: a.Server()}
	if c.PgConn, err = pgconn.ConnectConfig(ctx, config); err != nil {
		err = c.wrap(err)
		if refusal := sqlerr.From(err); replication && refusal.Code == sqlerr.InsufficientPrivilege {
			return nil, refusal.WithHint("The user needs CONNECT on the database, and: ALTER ROLE %s REPLICATION", Dialect{}.Quote(a.User))
		}
		return nil, err
	}
	if _, err := c.Exec(ctx, settings); err != nil {
		_ = c.Close() // The first error is the one that matters.
		return nil, err
	}
	return c, nil
}

// wrap gives an error its SQLSTATE. Those that may pass by themselves get class 08.
func (c *conn) wrap(err error) error {
	if _, own := errors.AsType[*sqlerr.Error](err); own || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	theirs, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if failed, ok := errors.AsType[*net.OpError](err); ok {
			err = failed.Err
		}
		return sqlerr.New(sqlerr.ConnectionFailure, "no connection to PostgreSQL at %s: %w", c.server, err)
	}
	wrapped := sqlerr.New(sqlerr.Code(theirs.Code), "PostgreSQL at %s: %s", c.server, theirs.Message)
	wrapped.Detail, wrapped.Hint = theirs.Detail, theirs.Hint
	for _, passing := range []string{"08", "40", "57P", "53300", "55006", "55P03"} {
		if strings.HasPrefix(theirs.Code, passing) {
			wrapped.Code = sqlerr.ConnectionFailure
		}
	}
	return wrapped
}

func (c *conn) Query(ctx context.Context, sql string, row func([][]byte) error) error {
	results := c.PgConn.Exec(ctx, sql)
	for results.NextResult() {
		for rows := results.ResultReader(); rows.NextRow(); {
			if err := row(rows.Values()); err != nil {
				_ = c.Conn().Close() // That spares reading the rest.
				_ = results.Close()
				return err
			}
		}
	}
	return c.wrap(results.Close())
}

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	results, err := c.PgConn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return 0, c.wrap(err)
	}
	return results[0].CommandTag.RowsAffected(), nil
}

func (c *conn) Copy(ctx context.Context, target string, rows []*changelog.Batch) error {
	columns := make([]changelog.Column, len(rows[0].Cols))
	for i, v := range rows[0].Cols {
		columns[i].Type = v.Type
	}
	_, err := c.CopyFrom(ctx, &copyData{encoder: pgcopy.NewEncoder(columns, pgcopy.Text()), rows: rows}, "COPY "+target+" FROM STDIN")
	return c.wrap(err)
}

// copyData spells batches as they are read.
type copyData struct {
	encoder      *pgcopy.Encoder
	rows         []*changelog.Batch
	text, unread []byte
}

func (d *copyData) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if len(d.rows) == 0 {
			return 0, io.EOF
		}
		d.text = d.text[:0]
		for i := range d.rows[0].Len() {
			d.text = d.encoder.AppendRow(d.text, d.rows[0].Cols, i)
		}
		d.rows, d.unread = d.rows[1:], d.text
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

// Close reports no error: all that was to last has been committed.
func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.PgConn.Close(ctx)
	return nil
}
