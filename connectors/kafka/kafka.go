// Package kafka has the connectors kafka and upsert-kafka.
//
// franz-go keeps the connections, logs in and routes requests. Its consumer and
// producer are not used, because they make an object of every record. Instead
// record batches go to the engine's workers as they were fetched, and a sink's
// writers build the very batches that it later sends.
//
// A sink's batches are its receipts, so they are in the checkpoint. Once that is
// durable, one short transaction sends them along with a progress mark, which is
// an offset of a consumer group of the job's own. Recovery fences the last
// producer, reads the mark, and sends only what lies beyond it.
package kafka

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Connector reads and writes topics in any of its formats.
type Connector struct {
	Formats format.Registry
	// Upsert makes it upsert-kafka: a record replaces the row of its key, and one without a value deletes it.
	Upsert bool
}

// table is a table whose options have been checked.
type table struct {
	connectors.Table
	upsert bool
	// names are its topics, unless it has a pattern.
	names   []string
	pattern *regexp.Regexp
	// key is nil if records have none that we know of.
	key, value *part
	notices    []string
}

// Options returns the connector's own options.
func (c Connector) Options() option.Set {
	if c.Upsert {
		return upsertOptions
	}
	return plainOptions
}

func (c Connector) check(t connectors.Table) (*table, error) {
	t.Zone = cmp.Or(t.Zone, time.UTC)
	checked := &table{Table: t, upsert: c.Upsert}
	all, err := checked.findFormats(c.Formats)
	if err != nil {
		return nil, err
	}
	if checked.notices, err = slices.Concat(c.Options(), all).Check(t.Options); err != nil {
		return nil, err
	}
	if len(t.PartitionedBy) > 0 {
		return nil, sqlerr.Unsupported("PARTITIONED BY on a Kafka table").WithHint("Records go to partitions by their key.")
	}
	for _, step := range []func() error{checked.checkOptions, checked.checkSecurity, checked.checkMetadata, checked.fitFormats} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return checked, nil
}

// Describe checks the table's options and columns.
func (c Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	checked, err := c.check(t)
	if err != nil {
		return connectors.Traits{}, err
	}
	records := checked.value.codec.Traits()
	traits := connectors.Traits{
		Readable: true, Bounded: boundedMode.Get(t.Options) != unbounded, HasNow: true, Updating: records.Updating, Sharded: true,
		Writes: records.Writes, WritesMetadata: []string{"headers", "timestamp"}, Notices: checked.notices,
	}
	for _, p := range checked.parts() {
		traits.SkipsBadRecords = traits.SkipsBadRecords || p.codec.Traits().SkipsBadRecords
	}
	if c.Upsert {
		traits.Updating, traits.Writes = true, []changelog.Mode{changelog.Upsert}
	}
	if checked.onlyTopic() == "" {
		traits.WritesMetadata = append(traits.WritesMetadata, "topic")
	}
	return traits, nil
}

// Check logs in to a broker, and to the schema registry if there is one. The topic need not exist yet.
func (c Connector) Check(ctx context.Context, t connectors.Table) error {
	client, err := c.connect(t)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.topics(ctx, false); err != nil {
		return err
	}
	return client.table.eachRemote(func(r format.Remote) error { return r.Reach(ctx) })
}

// onlyTopic returns the table's topic, or nothing if it has a list or a pattern.
func (t *table) onlyTopic() string {
	if len(t.names) == 1 {
		return t.names[0]
	}
	return ""
}

// selects reports whether a topic is one of the table's.
func (t *table) selects(topic string) bool {
	if t.pattern != nil {
		return t.pattern.MatchString(topic)
	}
	return slices.Contains(t.names, topic)
}
