// Package connectors is the contract between the engine and outside systems.
//
// A [Connector] checks a table's options and makes its [Source] or [Sink].
// Connectors move bytes; the formats under connectors/format turn bytes into
// rows and back. The engine runs readers and writers, keeps positions and prepared
// output in its checkpoints, and decides what happens to a bad record.
package connectors

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors/format"
)

// Table is an outside table as a connector sees it.
type Table struct {
	Name string
	// Columns are those that records carry, in declared order.
	Columns []changelog.Column
	// Metadata are the columns that the connector fills.
	Metadata []Metadata
	// NotNull, PrimaryKey and PartitionedBy are positions in Columns.
	NotNull       []int
	PrimaryKey    []int
	PartitionedBy []int
	// Options are the table's options, less those that the engine reads itself:
	// 'connector', 'changelog', 'on_error', 'scan.watermark.*' and 'lookup.*'.
	Options map[string]string
	// Dir is where a relative path starts.
	Dir string
	// Zone is the zone of a TIMESTAMPTZ that is written without one.
	Zone *time.Location
	Log  *slog.Logger
}

// Schema describes records that carry all of the table's columns.
func (t Table) Schema() format.Schema {
	return format.Schema{Columns: t.Columns, NotNull: t.NotNull, Keyed: len(t.PrimaryKey) > 0, Options: t.Options, Zone: cmp.Or(t.Zone, time.UTC), Dir: t.Dir}
}

// SchemaOf describes records that carry the columns at some positions.
func (t Table) SchemaOf(positions []int) format.Schema {
	schema := t.Schema()
	schema.Columns, schema.NotNull = nil, nil
	for n, i := range positions {
		if schema.Columns = append(schema.Columns, t.Columns[i]); slices.Contains(t.NotNull, i) {
			schema.NotNull = append(schema.NotNull, n)
		}
	}
	return schema
}

// Metadata is a column declared METADATA FROM 'Key'.
type Metadata struct {
	Key  string
	Type changelog.Type
}

// Traits is what planning needs to know of an outside table.
type Traits struct {
	Readable bool
	// Bounded says that reading ends by itself.
	Bounded bool
	// HasNow says that an unbounded source can stop at what is there now.
	HasNow bool
	// Updating says that reading yields retractions as well as inserts.
	Updating bool
	// Sharded says that all changes of a row are in one partition, so that the
	// partitions of an Updating table can be read side by side.
	Sharded bool
	// Filters says that a source can use [Scan.Filters]. It is not for an Updating table.
	Filters bool
	// Searches is set if rows can be looked up. A table that has only lookups is not Readable.
	Searches Searching
	// SkipsBadRecords says that an ignore-parse-errors option is set.
	SkipsBadRecords bool
	// Writes lists the modes that a sink can carry, richest first. It is empty
	// if the table cannot be written.
	Writes []changelog.Mode
	// WritesMetadata lists the keys of the metadata that a sink can write.
	WritesMetadata []string
	// Notices name the options that were accepted but have no effect.
	Notices []string
}

// Connector is one kind of outside system.
type Connector interface {
	// Describe checks the table's options and columns, without any I/O.
	Describe(t Table) (Traits, error)
	// Source opens the table for one query or job.
	Source(ctx context.Context, t Table, scan Scan) (Source, error)
	// Sink opens the table for one job.
	Sink(ctx context.Context, t Table, output Output) (Sink, error)
}

// Checker is implemented by a Connector whose system can be out of reach.
type Checker interface {
	// Check reaches the system and logs in, when a table is created or altered. No
	// other definition can change meanwhile, so ctx ends after [CheckTimeout].
	Check(ctx context.Context, t Table) error
}

// CheckTimeout is how long a [Checker] has.
const CheckTimeout = 5 * time.Second
