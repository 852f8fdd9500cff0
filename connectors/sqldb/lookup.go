package sqldb

import (
	"context"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// finder looks rows up with a query for each batch of keys.
type finder struct {
	link
	search connectors.Search

	decoder  *Decoder
	literals *literals
	// sql has the start of every statement in its first prefix bytes.
	sql    []byte
	prefix int
}

func (f *finder) prepare(keys *changelog.Batch) error {
	r := f.remote
	searched := r.names(f.search.Keys)
	for k, c := range f.search.Keys {
		switch declared := r.Declared.Columns[c]; {
		case r.comparable(c), declared.Type.Kind.IsText() && r.column(c).Type.Kind.IsText() && !r.column(c).Foreign:
		case declared.Type.Kind.IsText():
			searched[k] = r.Dialect.AsText(searched[k])
		default:
			return sqlerr.Unsupported("a lookup by column %q, which is %s here and %s in table %s,", declared.Name, declared.Type, r.column(c).Native, r.Quoted()).
				WithHint("Declare the column with the type that it has there.")
		}
	}
	f.decoder, f.literals = r.decoder(f.search.Columns), newLiterals(r.Dialect, keys.Types()...)
	f.sql = []byte("SELECT " + strings.Join(r.selected(f.search.Columns), ", ") + " FROM " + r.Quoted() + " WHERE (" + strings.Join(searched, ", ") + ") IN (")
	f.prefix = len(f.sql)
	return nil
}

func (f *finder) Find(ctx context.Context, keys, out *changelog.Batch) error {
	first, reused := out.Len(), f.conn != nil
	prepare, find := func() error { return f.prepare(keys) }, func() error { return f.find(ctx, keys, out) }
	err := f.use(ctx, prepare, find)
	// The database may have closed a connection that was idle.
	if reused && sqlerr.Is(err, sqlerr.ConnectionFailure) {
		out.Truncate(first)
		return f.use(ctx, prepare, find)
	}
	return err
}

func (f *finder) find(ctx context.Context, keys, out *changelog.Batch) error {
	columns := changelog.Positions(len(keys.Cols))
	// A row that a collation finds for keys of two statements must be given once, so all go in one.
	f.sql = f.sql[:f.prefix]
	listed := 0
next:
	for i := range keys.Len() {
		for k, v := range keys.Cols {
			if !f.remote.Dialect.Holds(f.remote.column(f.search.Keys[k]), v, i) {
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
