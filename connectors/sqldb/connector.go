package sqldb

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	progressTable = option.String("sink.progress-table", "The table, in the schema of the target, in which each job notes how much it has written.").
			Default("streamsql_progress")

	// Options are those of a table that is scanned, searched or written.
	Options = slices.Concat(AddressOptions, option.Set{
		progressTable, option.NoEffect("driver"), option.NoEffect("connection.max-retry-timeout"),
		option.NoEffect("scan.fetch-size"), option.NoEffect("scan.auto-commit"),
		option.NoEffect("sink.buffer-flush.#"), option.NoEffect("sink.max-retries"), option.NoEffect("sink.parallelism"),
		option.Refused("scan.partition.#", "Leave it out, and give any bounds in WHERE."),
	})
)

// Connector scans, searches and writes the tables of some kinds of database. If there are several, the URL chooses.
type Connector []Dialect

// describe checks what all tables of databases have in common, and returns the notices.
func describe(t connectors.Table, options option.Set, dialects ...Dialect) ([]string, error) {
	notices, err := options.Check(t.Options)
	switch {
	case err != nil:
		return nil, err
	case len(t.Metadata) > 0:
		return nil, sqlerr.Unsupported("the metadata %q of a table of a database", t.Metadata[0].Key)
	case len(t.PartitionedBy) > 0:
		return nil, sqlerr.Unsupported("PARTITIONED BY on a table of a database").WithHint("Partition the table there.")
	}
	_, _, more, err := Locate(t, dialects...)
	return append(notices, more...), err
}

func (c Connector) Describe(t connectors.Table) (traits connectors.Traits, err error) {
	traits = connectors.Traits{Readable: true, Bounded: true, HasNow: true, Filters: true, Searches: connectors.ByColumns}
	if len(t.PrimaryKey) > 0 {
		traits.Writes = append(traits.Writes, changelog.Upsert)
	}
	traits.Writes = append(traits.Writes, changelog.Append)
	traits.Notices, err = describe(t, Options, c...)
	return traits, err
}

func (c Connector) Check(ctx context.Context, t connectors.Table) error {
	conn, _, err := open(ctx, t, c)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (c Connector) Infer(ctx context.Context, t connectors.Table) ([]changelog.Column, []int, error) {
	conn, r, err := open(ctx, t, c)
	if err != nil {
		return nil, nil, err
	}
	columns, key := r.infer()
	return columns, key, conn.Close()
}

func (c Connector) Source(_ context.Context, t connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	return &source{table: t, dialects: c, scan: scan}, nil
}

func (c Connector) Finder(t connectors.Table, search connectors.Search) (connectors.Finder, error) {
	return &finder{link: link{table: t, dialects: c}, search: search}, nil
}

func (c Connector) Sink(_ context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	return &sink{link: link{table: t, dialects: c}, output: output}, nil
}
