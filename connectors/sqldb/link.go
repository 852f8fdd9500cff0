package sqldb

import (
	"context"

	"streamsql/connectors"
)

// link is the connection of a finder or a sink. It is made when it is first used, and again after any error.
type link struct {
	table    connectors.Table
	dialects []Dialect

	conn   Conn
	remote *Remote
}

// use runs work with the connection. If that is new, prepare runs first.
func (l *link) use(ctx context.Context, prepare, work func() error) (err error) {
	if l.conn == nil {
		if l.conn, l.remote, err = open(ctx, l.table, l.dialects); err == nil {
			err = prepare()
		}
	}
	if err == nil {
		err = work()
	}
	if err != nil {
		_ = l.Close() // The first error is the one that matters.
	}
	return err
}

func (l *link) Close() error {
	conn := l.conn
	if l.conn = nil; conn == nil {
		return nil
	}
	return conn.Close()
}
