package dyntable

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
)

// outsideTable is an outside table in its connector's terms.
type outsideTable struct {
	connectors.Table
	connector connectors.Connector
	traits    connectors.Traits
	scrubber  redact.Scrubber
	// places has, by position in the relation, the place among the table's columns and then its metadata.
	places map[int]int
	// written are the positions of the columns that a job gives it.
	written []int
	// wake and anchor are those of the job that reads it, if one does.
	wake   func()
	anchor []byte
}

// Describe checks the options of a stored or outside table, without any I/O. For a stored
// table only Notices is set.
func (e *Engine) Describe(r *catalog.Relation) (connectors.Traits, error) {
	if r.Kind == catalog.OutsideTable || r.Replicated {
		t, err := e.outside(r, time.UTC)
		if err == nil && r.Replicated && (onError.IsSet(r.Options) || changelogMode.IsSet(r.Options)) {
			err = sqlerr.Unsupported("'on_error' or 'changelog' on a replicated table").WithHint("It takes every row of the table in its database.")
		}
		return t.traits, err
	}
	notices, err := StoredTableOptions.Check(r.Options)
	if err == nil && retention.IsSet(r.Options) && !r.AppendOnly {
		err = retention.Invalid("table %q is not append-only", r.Name).WithHint("A table with a watermark and no primary key is append-only.")
	}
	return connectors.Traits{Notices: notices}, err
}

// Check reaches the system of an outside table, so that a wrong address or password shows at once.
func (e *Engine) Check(ctx context.Context, r *catalog.Relation) error {
	t, err := e.outside(r, time.UTC)
	checker, ok := t.connector.(connectors.Checker)
	if err != nil || !ok {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, connectors.CheckTimeout)
	defer cancel()
	err = checker.Check(limited, t.Table)
	return cmp.Or(ctx.Err(), t.scrubber.Error(err))
}

func (e *Engine) outside(r *catalog.Relation, zone *time.Location) (t outsideTable, err error) {
	options, scrubber, err := e.resolve(r.Options)
	if err != nil {
		return t, err
	}
	t.scrubber = scrubber
	defer func() { err = scrubber.Error(err) }()
	own, rest := OutsideTableOptions.Split(options)
	notices, err := OutsideTableOptions.Check(own)
	if err != nil {
		return t, err
	}
	if t.connector, err = e.connector(connectorName.Get(own)); err != nil {
		return t, err
	}
	t.Table, t.places = connectors.Table{Name: r.Name, Options: rest, Dir: r.Dir, Zone: zone, Log: scrubber.Log(e.config.Log)}, map[int]int{}
	t.written = writtenColumns(r)
	for _, position := range t.written {
		if c := r.Columns[position]; c.Metadata == "" {
			t.places[position], t.Columns = len(t.Columns), append(t.Columns, c.Column)
			if c.NotNull || slices.Contains(r.Key, position) {
				t.NotNull = append(t.NotNull, t.places[position])
			}
		}
	}
	for position, c := range r.Columns {
		if !c.Dropped && c.Metadata != "" && c.Metadata != catalog.IngestionTime {
			t.places[position] = len(t.Columns) + len(t.Metadata)
			t.Metadata = append(t.Metadata, connectors.Metadata{Key: c.Metadata, Type: c.Type})
		}
	}
	t.PrimaryKey, t.PartitionedBy = t.among(r.Key), t.among(r.PartitionedBy)
	t.traits, err = t.connector.Describe(t.Table)
	t.traits.Notices = append(t.traits.Notices, notices...)
	for i, notice := range t.traits.Notices {
		t.traits.Notices[i] = scrubber.Text(notice)
	}
	t.traits.SkipsBadRecords = t.traits.SkipsBadRecords || onError.Get(own) == "skip"
	// A table that is only searched never keeps a job from ending.
	t.traits.Bounded = t.traits.Bounded || !t.traits.Readable && t.traits.Searches != 0
	return t, cmp.Or(err, checkLookupOptions(own, t.traits))
}

// among returns the places of some columns, or nil unless records carry them all.
func (t *outsideTable) among(positions []int) (places []int) {
	for _, position := range positions {
		place, ok := t.places[position]
		if !ok || place >= len(t.Columns) {
			return nil
		}
		places = append(places, place)
	}
	return places
}

func (e *Engine) connector(name string) (connectors.Connector, error) {
	if c := e.config.Connectors[strings.ToLower(name)]; c != nil {
		return c, nil
	}
	known := slices.Sorted(maps.Keys(e.config.Connectors))
	err := sqlerr.New(sqlerr.FeatureNotSupported, "connector %q is not supported", name)
	if nearest, near := option.Nearest(name, known); near {
		return nil, err.WithHint("Did you mean '%s'?", nearest)
	}
	return nil, err.WithHint("The connectors are %s.", strings.Join(known, ", "))
}

// openSource opens the table for a scan of r. With upToNow it ends at what is there, if it can tell.
func (t *outsideTable) openSource(ctx context.Context, r *catalog.Relation, scan *plan.Scan, env *expr.Env, upToNow bool) (o source.Outside, err error) {
	wanted := connectors.Scan{UpToNow: upToNow && t.traits.HasNow, Anchor: t.anchor, Filters: t.filters(scan, env)}
	o.Bounded, o.Updating = t.traits.Bounded || wanted.UpToNow, t.traits.Updating && !t.traits.Sharded
	if t.wake != nil {
		woken := new(atomic.Bool)
		o.Woken, wanted.Wake = woken, func() {
			woken.Store(true)
			t.wake()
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
	o.Source, err = t.connector.Source(ctx, t.Table, wanted)
	return o, t.scrubber.Error(err)
}

// openSink opens the table for one of a plan's outputs.
func (t *outsideTable) openSink(ctx context.Context, incarnation string, mode changelog.Mode, node *plan.Node) (connectors.Sink, error) {
	output := connectors.Output{Incarnation: incarnation, Mode: mode, Key: node.Key}
	for _, position := range t.written {
		output.Columns = append(output.Columns, t.places[position])
	}
	sink, err := t.connector.Sink(ctx, t.Table, output)
	return sink, t.scrubber.Error(err)
}
