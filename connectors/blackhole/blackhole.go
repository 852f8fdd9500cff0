// Package blackhole is the sink that takes every change and keeps none. It is
// given all columns, so a job that writes to it does the whole work of its query.
package blackhole

import (
	"context"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/internal/direct"
	"streamsql/internal/option"
)

// Options are the connector's options.
var Options = option.Set{option.NoEffect("sink.parallelism")}

// Connector is the blackhole connector.
type Connector struct{ direct.WriteOnly }

// Describe checks the table's options.
func (Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	return direct.Describe(t, Options)
}

// Sink opens the table for writing.
func (Connector) Sink(context.Context, connectors.Table, connectors.Output) (connectors.Sink, error) {
	return sink{}, nil
}

// sink is its own writer.
type sink struct{ direct.Phases }

var _ connectors.Unordered = sink{}

func (sink) Unordered() {}

func (s sink) Writer(int, uint64) (connectors.Writer, error) { return s, nil }

func (sink) TakesDimensions() {}

func (sink) Write(*changelog.Batch, []changelog.Op) error { return nil }
