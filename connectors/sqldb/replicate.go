package sqldb

import (
	"context"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Resnapshot is the hint of an error after which a stream cannot go on from its position.
const Resnapshot = "ALTER SOURCE ... RESNAPSHOT copies the tables again, and gives views only the difference."

// DamagedPosition returns the error for a stream whose stored position cannot be read.
func DamagedPosition(cause error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the position of the stream is damaged: %w", cause).WithHint(Resnapshot)
}

// ReplicaOptions are those of every table that is replicated.
var ReplicaOptions = slices.Concat(AddressOptions, option.Set{
	option.Enum("scan.startup.mode", "A table always begins with a snapshot.", "initial").Default("initial"),
	option.NoEffect("scan.incremental.#"), option.NoEffect("scan.snapshot.fetch.size"), option.NoEffect("chunk-key.#"),
	option.NoEffect("connect.#"), option.NoEffect("connection.pool.size"), option.NoEffect("heartbeat.interval"),
	option.NoEffect("heartbeat.interval.ms"),
	option.Refused("debezium.#", "Leave it out: Debezium is not used."),
})

// Replicated is the part of a [connectors.Replicator] that is the same for every database.
type Replicated struct {
	Dialect Dialect
	Options option.Set
}

func (c Replicated) Describe(t connectors.Table) (traits connectors.Traits, err error) {
	traits.Notices, err = describe(t, c.Options, c.Dialect)
	traits.Readable = true
	return traits, err
}

func (c Replicated) Infer(ctx context.Context, t connectors.Table) ([]changelog.Column, []int, error) {
	return Connector{c.Dialect}.Infer(ctx, t)
}

func (Replicated) Source(_ context.Context, t connectors.Table, _ connectors.Scan) (connectors.Source, error) {
	return nil, errStored(t)
}

func (Replicated) Sink(_ context.Context, t connectors.Table, _ connectors.Output) (connectors.Sink, error) {
	return nil, errStored(t)
}

func errStored(t connectors.Table) error {
	return sqlerr.New(sqlerr.WrongObjectType, "table %q is replicated, and cannot be opened", t.Name)
}

// Address returns that of a table which has been described.
func (c Replicated) Address(t connectors.Table) Address {
	_, a, _, _ := Locate(t, c.Dialect) // Describe has returned any error.
	return a
}

// StreamAddress returns the address for some tables that share a stream: that of the first with the safest ssl-mode.
func (c Replicated) StreamAddress(tables []connectors.Table) Address {
	return c.Address(slices.MaxFunc(tables, func(a, b connectors.Table) int {
		return slices.Index(sslModes, c.Address(a).sslMode) - slices.Index(sslModes, c.Address(b).sslMode)
	}))
}

// Find describes a table, and refuses one whose changes cannot be applied by key.
func (c Replicated) Find(ctx context.Context, conn Conn, t connectors.Table) (*Remote, error) {
	r, err := find(ctx, c.Dialect, conn, c.Address(t), t)
	if err != nil {
		return nil, err
	}
	return r, r.checkReplicable()
}

func (r *Remote) checkReplicable() error {
	var key []string
	for _, i := range r.PrimaryKey {
		key = append(key, r.Dialect.Quote(r.Columns[i].Name))
	}
	switch {
	case !r.Plain:
		return sqlerr.New(sqlerr.WrongObjectType, "%s cannot be replicated, because it is not a table", r.Quoted()).
			WithHint("Replicate the tables that it reads, and make the view here.")
	case len(key) == 0:
		return r.Unfit("it has no primary key", "ALTER TABLE "+r.Quoted()+" ADD PRIMARY KEY (...)")
	case !r.isKey(r.Declared.PrimaryKey, r.PrimaryKey):
		return sqlerr.New(sqlerr.InvalidTableDefinition, "%q does not have the primary key of table %s", r.Declared.Name, r.Quoted()).
			WithHint("Declare PRIMARY KEY (%s).", strings.Join(key, ", "))
	}
	for _, place := range r.Places {
		if c := r.Columns[place]; c.Unlogged {
			return sqlerr.Unsupported("replicating the generated column %q of table %s", c.Name, r.Quoted()).WithHint("Declare it here as a computed column.")
		}
	}
	return nil
}

// Unfit returns the error for a table that cannot be replicated until a statement is run in its database.
func (r *Remote) Unfit(reason, fix string) *sqlerr.Error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %s cannot be replicated, because %s", r.Quoted(), reason).
		WithHint("Run this in its database: %s", fix)
}

// Copy replaces the rows of a replica's table with those that a connection sees. From names them in a query.
func (r *Remote) Copy(ctx context.Context, conn Conn, from string, to connectors.Replica, table int) error {
	if err := to.Clear(table); err != nil {
		return err
	}
	decoder, b := r.NewDecoder(), changelog.NewBatch(changelog.TypesOf(r.Declared.Columns))
	err := conn.Query(ctx, "SELECT "+strings.Join(r.selected(r.all()), ", ")+" FROM "+from, func(values [][]byte) error {
		if err := decoder.row(b, values); err != nil {
			return err
		}
		if !b.Full() {
			return nil
		}
		defer b.Reset()
		return to.Apply(table, b)
	})
	if err != nil {
		return err
	}
	return to.Apply(table, b)
}
