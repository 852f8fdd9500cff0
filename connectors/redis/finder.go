package redis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

type finder struct {
	client
	speller
	search   connectors.Search
	commands []byte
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
	name := "HGETALL"
	if f.commands = f.commands[:0]; f.decoder != nil {
		name = "GET"
	}
	for i := range keys.Len() {
		f.commands = appendKeyed(f.commands, name, f.keyOf(keys.Cols, f.search.Keys, i), 0)
	}
	first, idled := out.Len(), f.conn != nil
	each := func(i int) error { return f.take(keys, i, out) }
	err := f.run(ctx, f.commands, keys.Len(), each)
	// The server may have closed a connection that was idle.
	if idled && sqlerr.Is(err, sqlerr.ConnectionFailure) {
		out.Truncate(first)
		err = f.run(ctx, f.commands, keys.Len(), each)
	}
	return err
}

// take adds the row in the reply for key i, if there is one.
func (f *finder) take(keys *changelog.Batch, i int, out *changelog.Batch) error {
	if len(f.reply.ends) == 0 {
		return nil
	}
	for _, v := range f.row.Cols {
		if v != nil {
			v.Reset()
		}
	}
	f.row.Weights, f.row.Records, f.row.Faults = f.row.Weights[:0], f.row.Records[:0], nil
	if f.decoder == nil {
		f.readHash()
	} else {
		f.reply.data = append(slices.Grow(f.reply.data, len(f.reply.data)+2*format.Padding), '\n')
		f.decoder.Decode(format.Block{Data: f.reply.data, Ends: f.reply.ends[:1]}, &f.row)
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

func (f *finder) readHash() {
	for n, v := range f.row.Cols {
		if v == nil {
			continue
		}
		column := &f.Columns[f.held[n]]
		var err *sqlerr.Error
		if value, found := f.field(column.Label()); !found {
			v.AppendNull()
		} else if v.Type.Kind == changelog.Bytea {
			v.AppendBytes(value)
		} else if err = format.CheckText(value); err == nil {
			err = f.parsers[n](v, value)
		}
		if err != nil {
			f.row.Faults = []format.Fault{{Column: column.Name, Err: err}}
			return
		}
	}
	f.row.EndRow(1, format.Span{})
}

// field finds a value in the hash that was read. A name in the declared case wins over one in another.
func (f *finder) field(label string) (value []byte, found bool) {
	for i := 0; i+1 < len(f.reply.ends); i += 2 {
		if name := unsafecast.String(f.reply.item(i)); name == label {
			return f.reply.item(i + 1), true
		} else if len(name) == len(label) && strings.EqualFold(name, label) {
			value, found = f.reply.item(i+1), true
		}
	}
	return value, found
}
