package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

type finder struct {
	client
	speller
	search connectors.Search
	value  []byte
	// row has a vector for each held column that is wanted and is not of the key, or else nil.
	row     format.Rows
	decoder format.Decoder
	parsers []pgtext.ParseFunc
	// places has, for each wanted column, its place among the keys, or else the complement of that in row.
	places []int
}

// Finder opens the table for lookups.
func (c Connector) Finder(t connectors.Table, search connectors.Search) (connectors.Finder, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	f := &finder{client: client{table: checked}, speller: checked.newSpeller(), search: search}
	f.row.Cols, f.parsers = make([]*changelog.Vector, len(f.held)), make([]pgtext.ParseFunc, len(f.held))
	for _, column := range search.Columns {
		place := slices.Index(search.Keys, column)
		if place < 0 {
			n, kind := slices.Index(f.held, column), t.Columns[column].Type
			place, f.row.Cols[n], f.parsers[n] = ^n, changelog.NewVector(kind), pgtext.Parser(kind, f.Zone)
		}
		f.places = append(f.places, place)
	}
	if f.codec != nil {
		f.decoder = f.codec.NewDecoder()
	}
	return f, nil
}

func (f *finder) Find(ctx context.Context, keys, out *changelog.Batch) error {
	first, idled := out.Len(), f.server != nil
	find := func(server *goredis.Client) error { return f.find(ctx, server.Pipeline(), keys, out) }
	err := f.run(ctx, find)
	// The server may have closed a connection that was idle.
	if idled && sqlerr.Is(err, sqlerr.ConnectionFailure) {
		out.Truncate(first)
		err = f.run(ctx, find)
	}
	return err
}

func (f *finder) find(ctx context.Context, pipe goredis.Pipeliner, keys, out *changelog.Batch) error {
	for i := range keys.Len() {
		if key := string(f.keyOf(keys.Cols, f.search.Keys, i)); f.decoder != nil {
			pipe.Get(ctx, key)
		} else {
			// As a list, a hash takes less to build than as a map.
			_ = pipe.Process(ctx, goredis.NewStringSliceCmd(ctx, "HGETALL", key)) // It only queues the command.
		}
	}
	replies, err := pipe.Exec(ctx)
	if err != nil && !errors.Is(err, goredis.Nil) {
		return err
	}
	for i, reply := range replies {
		if err = reply.Err(); err == nil {
			err = f.take(reply, keys, i, out)
		}
		if err != nil && !errors.Is(err, goredis.Nil) {
			return err
		}
	}
	return nil
}

// take adds the row in the reply for key i, if there is one.
func (f *finder) take(reply goredis.Cmder, keys *changelog.Batch, i int, out *changelog.Batch) error {
	for _, v := range f.row.Cols {
		if v != nil {
			v.Reset()
		}
	}
	f.row.Weights, f.row.Records, f.row.Faults = f.row.Weights[:0], f.row.Records[:0], nil
	switch reply := reply.(type) {
	case *goredis.StringSliceCmd:
		f.readHash(reply.Val())
	case *goredis.StringCmd:
		size := len(reply.Val())
		f.value = append(append(slices.Grow(f.value[:0], 2*(size+format.Padding)), reply.Val()...), '\n')
		f.decoder.Decode(format.Block{Data: f.value, Ends: []int{size}}, &f.row)
	}
	if len(f.row.Faults) == 0 && f.row.Len() > 1 {
		f.row.Faults = []format.Fault{{Err: sqlerr.New(sqlerr.DataException, "the value holds several rows")}}
	}
	if len(f.row.Faults) > 0 {
		return format.Placed(f.row.Faults[0].Err, fmt.Sprintf("key %q", f.keyOf(keys.Cols, f.search.Keys, i)), f.row.Faults[0].Column)
	} else if f.row.Len() == 0 {
		return nil
	}
	for n, place := range f.places {
		if place >= 0 {
			out.Cols[n].AppendFrom(keys.Cols[place], i)
		} else {
			out.Cols[n].AppendFrom(f.row.Cols[^place], 0)
		}
	}
	out.EndRow(1)
	return nil
}

// readHash takes names and values in turn. A key that is not there has none.
func (f *finder) readHash(hash []string) {
	if len(hash) == 0 {
		return
	}
	for n, v := range f.row.Cols {
		if v == nil {
			continue
		}
		column := &f.Columns[f.held[n]]
		var err *sqlerr.Error
		value, found := field(hash, column.Label())
		if f.value = append(f.value[:0], value...); !found {
			v.AppendNull()
		} else if v.Type.Kind == changelog.Bytea {
			v.AppendBytes(f.value)
		} else if err = format.CheckText(f.value); err == nil {
			err = f.parsers[n](v, f.value)
		}
		if err != nil {
			f.row.Faults = []format.Fault{{Column: column.Name, Err: err}}
			return
		}
	}
	f.row.EndRow(1, format.Span{})
}

// field finds a value in a hash. A name in the declared case wins over one in another.
func field(hash []string, label string) (value string, found bool) {
	for i := 0; i+1 < len(hash); i += 2 {
		if name := hash[i]; name == label {
			return hash[i+1], true
		} else if len(name) == len(label) && strings.EqualFold(name, label) {
			value, found = hash[i+1], true
		}
	}
	return value, found
}
