package outside

import (
	"context"
	"sync/atomic"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
)

// Reading says how a source is read.
type Reading struct {
	// UpToNow ends it at what is there, if it can tell.
	UpToNow bool
	// Wake and Anchor are those of the job that reads it, if one does.
	Wake   func()
	Anchor []byte
	// Checkpointed is false for a subscription too.
	Checkpointed bool
}

// Source opens the table for a scan.
func (t *Table) Source(ctx context.Context, scan *plan.Scan, env *expr.Env, how Reading) (o source.Outside, err error) {
	r := t.definition
	wanted := connectors.Scan{UpToNow: how.UpToNow && t.Traits.HasNow, Anchor: how.Anchor, Checkpointed: how.Checkpointed, Filters: t.filters(scan, env)}
	o.Bounded, o.Updating = t.Traits.Bounded || wanted.UpToNow, t.Traits.Updating && !t.Traits.Sharded
	o.SkipsBadRecords = t.Traits.SkipsBadRecords
	if how.Wake != nil {
		woken := new(atomic.Bool)
		o.Woken, wanted.Wake = woken, func() {
			woken.Store(true)
			how.Wake()
		}
	}
	for i, position := range scan.Columns {
		if place, decoded := t.places[position]; decoded {
			wanted.Columns, o.Types = append(wanted.Columns, place), append(o.Types, r.Columns[position].Type)
		} else {
			o.Ingested = append(o.Ingested, i)
		}
	}
	if r.Watermark != nil {
		o.TimeColumn = r.Columns[r.Watermark.Column].Name
	}
	o.Source, err = t.Connector.Source(ctx, t.Spec, wanted)
	return o, t.Scrubber.Error(err)
}

// Sink opens the table for one of a plan's outputs.
func (t *Table) Sink(ctx context.Context, incarnation string, mode changelog.Mode, node *plan.Node) (connectors.Sink, error) {
	output := connectors.Output{Incarnation: incarnation, Mode: mode, Key: node.Key}
	for _, position := range t.definition.WrittenColumns() {
		output.Columns = append(output.Columns, t.places[position])
	}
	sink, err := t.Connector.Sink(ctx, t.Spec, output)
	return sink, t.Scrubber.Error(err)
}

// filters computes the filters of a scan. One whose values cannot be computed is left to the plan's own.
func (t *Table) filters(scan *plan.Scan, env *expr.Env) (filters []connectors.Filter) {
next:
	for _, f := range scan.Filters {
		filter := connectors.Filter{Column: t.places[f.Column], Test: connectors.Test(f.Test)}
		for _, e := range f.Values {
			value, err := expr.Value(e, env)
			if err != nil || value.IsNull(0) {
				continue next
			}
			if filter.Values == nil {
				filter.Values = changelog.NewVector(value.Type.Base())
			}
			filter.Values.AppendFrom(value, 0)
		}
		filters = append(filters, filter)
	}
	return filters
}
