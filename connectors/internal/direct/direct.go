// Package direct is the common part of simple connectors: those that go one way only, and
// sinks whose writes take effect at once, which have nothing to prepare, commit or recover.
package direct

import (
	"context"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Phases has the methods of a sink and of its writers that have nothing to do.
type Phases struct{}

func (Phases) Recover(context.Context, [][]byte) error { return nil }

func (Phases) Commit(context.Context, [][]byte) error { return nil }

func (Phases) Prepare(uint64, bool) (connectors.Prepared, error) { return connectors.Prepared{}, nil }

func (Phases) Close() error { return nil }

// WriteOnly has the Source method of a connector that cannot be read.
type WriteOnly struct{}

func (WriteOnly) Source(_ context.Context, t connectors.Table, _ connectors.Scan) (connectors.Source, error) {
	return nil, sqlerr.New(sqlerr.WrongObjectType, "table %q can only be written", t.Name)
}

// ReadOnly has the Sink method of a connector that cannot be written.
type ReadOnly struct{}

func (ReadOnly) Sink(_ context.Context, t connectors.Table, _ connectors.Output) (connectors.Sink, error) {
	return nil, sqlerr.New(sqlerr.WrongObjectType, "table %q can only be read", t.Name)
}

// NoMetadata refuses a table that has a metadata column.
func NoMetadata(t connectors.Table) error {
	if len(t.Metadata) > 0 {
		return sqlerr.New(sqlerr.UndefinedObject, "table %q has no metadata %q", t.Name, t.Metadata[0].Key)
	}
	return nil
}

// Describe checks a table that can only be written, and takes changes in any mode.
func Describe(t connectors.Table, options option.Set) (connectors.Traits, error) {
	if err := NoMetadata(t); err != nil {
		return connectors.Traits{}, err
	}
	notices, err := options.Check(t.Options)
	return connectors.Traits{Writes: []changelog.Mode{changelog.Retract, changelog.Upsert, changelog.Append}, Notices: notices}, err
}
