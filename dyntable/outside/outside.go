// Package outside puts the catalog's outside tables into their connectors' terms.
//
// An [Opener] checks a table's options and fills in its secrets. The [Table] that it returns
// opens sources and sinks, and [Finders] opens tables for lookups. An error that arises once
// they are open must go through [Opener.Scrub] before anyone sees it.
package outside

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"streamsql/connectors"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
)

// Opener has what it takes to open tables. It is safe for concurrent use.
type Opener struct {
	Connectors map[string]connectors.Connector
	Log        *slog.Logger
	// Catalog returns the current definitions, which have the secrets.
	Catalog func() *catalog.Catalog
}

// Table is an outside table in its connector's terms.
type Table struct {
	Spec      connectors.Table
	Connector connectors.Connector
	Traits    connectors.Traits
	Scrubber  redact.Scrubber

	definition *catalog.Relation
	// places has, by position in the relation, the place among the table's columns and then its metadata.
	places map[int]int
}

// Positions returns those in the relation of the columns and metadata that the connector knows, in order.
func (t *Table) Positions() []int { return slices.Sorted(maps.Keys(t.places)) }

// Open checks a table's options and finds its connector, without any I/O.
func (o *Opener) Open(r *catalog.Relation, zone *time.Location) (t Table, err error) {
	options, scrubber, err := o.Resolve(r.Options)
	if err != nil {
		return t, err
	}
	t.definition, t.Scrubber = r, scrubber
	defer func() { err = scrubber.Error(err) }()
	own, rest := tableOptions.Split(options)
	notices, err := tableOptions.Check(own)
	if err != nil {
		return t, err
	}
	if t.Connector, err = o.connector(connectorName.Get(own)); err != nil {
		return t, err
	}
	t.Spec, t.places = connectors.Table{Name: r.Name, Options: rest, Dir: r.Dir, Zone: zone, Log: scrubber.Log(o.Log)}, map[int]int{}
	for _, position := range r.WrittenColumns() {
		if c := r.Columns[position]; c.Metadata == "" {
			t.places[position], t.Spec.Columns = len(t.Spec.Columns), append(t.Spec.Columns, c.Column)
			if c.NotNull || slices.Contains(r.Key, position) {
				t.Spec.NotNull = append(t.Spec.NotNull, t.places[position])
			}
		}
	}
	for position, c := range r.Columns {
		if !c.Dropped && c.Metadata != "" && c.Metadata != catalog.IngestionTime {
			t.places[position] = len(t.Spec.Columns) + len(t.Spec.Metadata)
			t.Spec.Metadata = append(t.Spec.Metadata, connectors.Metadata{Key: c.Metadata, Type: c.Type})
		}
	}
	t.Spec.PrimaryKey, t.Spec.PartitionedBy = t.among(r.Key), t.among(r.PartitionedBy)
	t.Traits, err = t.Connector.Describe(t.Spec)
	t.Traits.Notices = append(t.Traits.Notices, notices...)
	for i, notice := range t.Traits.Notices {
		t.Traits.Notices[i] = scrubber.Text(notice)
	}
	t.Traits.SkipsBadRecords = t.Traits.SkipsBadRecords || Skips(own)
	// A table that is only searched never keeps a job from ending.
	t.Traits.Bounded = t.Traits.Bounded || !t.Traits.Readable && t.Traits.Searches != 0
	return t, cmp.Or(err, checkLookupOptions(own, t.Traits))
}

// among returns the places of some columns, or nil unless records carry them all.
func (t *Table) among(positions []int) (places []int) {
	for _, position := range positions {
		place, ok := t.places[position]
		if !ok || place >= len(t.Spec.Columns) {
			return nil
		}
		places = append(places, place)
	}
	return places
}

func (o *Opener) connector(name string) (connectors.Connector, error) {
	if c := o.Connectors[strings.ToLower(name)]; c != nil {
		return c, nil
	}
	known := slices.Sorted(maps.Keys(o.Connectors))
	err := sqlerr.New(sqlerr.FeatureNotSupported, "connector %q is not supported", name)
	if nearest, near := option.Nearest(name, known); near {
		return nil, err.WithHint("Did you mean '%s'?", nearest)
	}
	return nil, err.WithHint("The connectors are %s.", strings.Join(known, ", "))
}
