package sqldb

import (
	"context"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// finder looks rows up with a query for each batch of keys. It connects when it is first asked.
type finder struct {
	table    connectors.Table
	dialects []Dialect
	search   connectors.Search

	conn     Conn
	decoder  *Decoder
	literals *literals
	// sql has the start of every statement in its first prefix bytes.
	sql    []byte
	prefix int
}

func (f *finder) connect(ctx context.Context, keys *changelog.Batch) error {
	conn, r, err := Open(ctx, f.table, f.dialects...)
	if err != nil {
		return err
	}
	searched := r.names(f.search.Keys)
	for k, c := range f.search.Keys {
		switch declared := r.Declared.Columns[c]; {
		case r.comparable(c), declared.Type.Kind.IsText() && r.column(c).Type.Kind.IsText() && !r.column(c).Foreign:
		case declared.Type.Kind.IsText():
			searched[k] = r.Dialect.AsText(searched[k])
		default:
			_ = conn.Close() // It has only been read.
			return sqlerr.Unsupported("a lookup by column %q, which is %s here and %s in table %s,", declared.Name, declared.Type, r.column(c).Native, r.Quoted()).
				WithHint("Declare the column with the type that it has there.")
		}
	}
	f.conn, f.decoder, f.literals = conn, r.decoder(f.search.Columns), newLiterals(r.Dialect, keys.Types()...)
	f.sql = []byte("SELECT " + strings.Join(r.selected(f.search.Columns), ", ") + " FROM " + r.Quoted() + " WHERE (" + strings.Join(searched, ", ") + ") IN (")
	f.prefix = len(f.sql)
	return nil
}

func (f *finder) Find(ctx context.Context, keys, out *changelog.Batch) error {
	// The database may have closed a connection that was idle.
	reused := f.conn != nil
	err := f.find(ctx, keys, out)
	if reused && sqlerr.Is(err, sqlerr.ConnectionFailure) {
		_ = f.Close() // It is broken.
		out.Reset()
		return f.find(ctx, keys, out)
	}
	return err
}

func (f *finder) find(ctx context.Context, keys, out *changelog.Batch) error {
	if f.conn == nil {
		if err := f.connect(ctx, keys); err != nil {
			return err
		}
	}
	columns := positions(len(keys.Cols))
	// A row that a collation finds for keys of two statements must be given once, so all go in one.
	f.sql = f.sql[:f.prefix]
	listed := 0
next:
	for i := range keys.Len() {
		for k, v := range keys.Cols {
			if r := f.decoder.remote; !r.Dialect.Holds(r.column(f.search.Keys[k]), v, i) {
				continue next
			}
		}
		f.sql, listed = append(f.literals.tuple(f.sql, keys, columns, i), ','), listed+1
	}
	if listed == 0 {
		return nil
	}
	f.sql[len(f.sql)-1] = ')'
	return f.conn.Query(ctx, string(f.sql), func(values [][]byte) error {
		if err := f.decoder.row(out, values); err != nil {
			return err
		}
		return nil
	})
}

func (f *finder) Close() error {
	conn := f.conn
	if f.conn = nil; conn == nil {
		return nil
	}
	return conn.Close()
}
