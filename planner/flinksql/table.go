package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/planner/logical"
)

// table is one use of an outside table: for reading some of its columns, or for writing.
type table struct {
	*options
	connector          string
	writing, versioned bool
	columns            []column

	// The connector sets the rest. Typed says that a column which is not used must have its
	// own type, and idles that the source keeps the watermarks.
	typed, idles bool
	// appends says of a sink that it takes no changes.
	appends bool
	// keyed has the primary key declared. KeyOption, if set, is to list its places among the columns.
	keyed     bool
	keyOption string
}

type column struct {
	catalog.Column
	position int
	used     bool
	// flinkType is set for a column that is used.
	flinkType string
}

func newTable(r *catalog.Relation, writing bool) *table {
	doing := map[bool]string{false: "reading", true: "writing"}[writing]
	t := &table{options: optionsOf(r), connector: r.Options["connector"], writing: writing}
	switch {
	case r.Kind != catalog.OutsideTable:
		refuse("The cluster can reach only outside tables.", "%s the %s %q", doing, r.Kind, r.Name)
	case connectorOptions[t.connector] == nil:
		refuse("The cluster has files, Kafka, databases, 'datagen', 'print' and 'blackhole'.", "%s the connector %q", doing, t.connector)
	}
	t.out["connector"] = t.connector
	t.takeIf("on_error", "fail")
	t.takeIf("scan.watermark.advance-when-idle", "false")
	t.ignore("scan.watermark.emit.strategy", "scan.watermark.alignment.")
	return t
}

// labels returns a list of columns, with ; between them, as they are spelled in the script.
func (t *table) labels(list string) string {
	names := strings.Split(list, ";")
	for i, name := range names {
		name = strings.TrimSpace(name)
		at := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.Label() == name })
		if at < 0 {
			at = slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) })
		}
		if at >= 0 {
			names[i] = t.Columns[at].Label()
		}
	}
	return strings.Join(names, ";")
}

// milliseconds is the ID of a column that has a finer time column's value, cut to what Flink's clocks have.
func milliseconds(id logical.ID) logical.ID { return -id }

func (g *generator) scan(s *logical.Scan, versioned bool) step {
	r, read := g.Relations[s.Relation], scope{}
	t := newTable(r, false)
	t.versioned = versioned
	t.ignore("changelog")
	for position, c := range r.Columns {
		if c.Dropped || c.Computed != nil {
			continue
		}
		declared := column{Column: c, position: position}
		if i := slices.Index(s.Positions, position); i >= 0 {
			id, v := s.Columns[i].ID, stored(identifier(c.Label()), c.Type)
			declared.used, declared.flinkType = true, storedType(c.Type)
			declared.NotNull = c.NotNull || id == s.Time
			read[id] = v
		}
		t.columns = append(t.columns, declared)
	}
	// The runner's source wants the columns of PARTITIONED BY last.
	slices.SortStableFunc(t.columns, func(a, b column) int {
		return slices.Index(r.PartitionedBy, a.position) - slices.Index(r.PartitionedBy, b.position)
	})
	connectorOptions[t.connector](g, t)
	for _, b := range s.Computed {
		read[b.ID] = g.expr(b.Expr, read)
	}
	var clock []string
	if s.Time != 0 {
		clock = g.watermark(t, s, read)
	}
	t.ignore("scan.watermark.idle-timeout", "scan.watermark.max-lead")
	return g.step(read, "FROM "+g.declare(t, clock))
}

// watermark returns the definitions that give a table its time, and marks that in the scope.
func (g *generator) watermark(t *table, s *logical.Scan, read scope) (definitions []string) {
	id, clock := s.Time, read[s.Time]
	fine := clock.precision > 3
	if computed := !slices.ContainsFunc(s.Columns, func(c logical.Column) bool { return c.ID == id }); computed || fine {
		name := "event time"
		for slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Label() == name }) {
			name += "'"
		}
		clock.precision = 3
		definitions, clock.sql = []string{identifier(name) + " AS " + clock.cast(clock.sql)}, identifier(name)
	}
	// A watermark that lags by under a millisecond more is as good.
	within := maps.Clone(read)
	within[id] = clock
	mark := g.expr(s.Watermark, within)
	if clock.clock = true; mark.precision > 3 || mark.kind != clock.kind {
		mark.sql = clock.cast(mark.sql)
	}
	if fine {
		id = milliseconds(id)
	}
	if read[id] = clock; !g.Traits[t.ID].Bounded {
		lead := 15 * time.Minute
		if given := t.take("scan.watermark.max-lead"); given != "" {
			lead = must(option.ParseDuration(given))
		} else if clock.kind == changelog.Timestamp {
			lead += 14 * time.Hour
		}
		if lead < maxInterval {
			limit := clock.cast("CURRENT_ROW_TIMESTAMP()") + " + " + interval(lead.Truncate(time.Millisecond).Microseconds())
			mark.sql = fmt.Sprintf("CASE WHEN %s <= %s THEN %s END", clock.sql, limit, mark.sql)
		}
		if t.idles {
			t.duration("scan.watermark.idle-timeout", "1 min")
		}
	}
	g.notice("on the cluster the watermark of %q moves less often, so a row that is late here may still count", t.Name)
	return append(definitions, "WATERMARK FOR "+clock.sql+" AS "+mark.sql)
}

// sink declares the table that takes some values, and returns it with the select list that fills it.
func (g *generator) sink(r *catalog.Relation, values []value) (name string, list []string) {
	t := newTable(r, true)
	t.ignore("scan.watermark.")
	t.takeIf("changelog", "append")
	for position, c := range r.Columns {
		if !c.Writable() {
			continue
		}
		v := values[len(list)]
		if c.NotNull { // Flink's own check would have the job start again for ever.
			v = v.checked(v.sql+" IS NOT NULL", fmt.Sprintf("null value in column %q violates not-null constraint", c.Name))
		}
		if slices.Contains(r.PartitionedBy, position) {
			v = folderName(v, c.Name)
		}
		declared := column{Column: c, position: position, used: true, flinkType: v.storedType()}
		// The cast also makes a plain value of a time column, of which a sink takes only one.
		t.columns, list = append(t.columns, declared), append(list, "CAST("+v.sql+" AS "+declared.flinkType+")")
	}
	if connectorOptions[t.connector](g, t); t.keyed && t.connector != "kafka" {
		t.takeIf("changelog", string(changelog.Upsert))
	} else {
		t.takeIf("changelog", string(changelog.Retract))
	}
	if t.appends && g.updating != "" {
		refuse("Flink gives changes for it. Write to a table that takes them, or run the job with engine = 'local'.", "%s, into the append-only table %q,", g.updating, r.Name)
	}
	return g.declare(t, nil), list
}

// checked returns v, but fails the job with a message where a condition is false.
func (v value) checked(condition, message string) value {
	return v.as("CASE WHEN pg_check(%s, %s) THEN %s END", condition, quote(message), v.sql)
}

// folderName returns the text of a partition's value. Flink's own for a date is a count of days, and it takes empty text for NULL.
func folderName(v value, column string) value {
	if v.kind.IsText() {
		return v.checked(v.sql+" <> ''", fmt.Sprintf("the cluster cannot write empty text in the column %q of PARTITIONED BY", column))
	}
	return typed(printed(v, utc), changelog.Text.Type())
}

func (t *table) define(c column) string {
	inKey := t.keyed && slices.Contains(t.Key, c.position)
	if !c.used && (inKey || t.typed) {
		c.flinkType = storedType(c.Type)
	}
	definition := identifier(c.Label()) + " " + cmp.Or(c.flinkType, "STRING")
	switch {
	case c.Metadata != "" && (!strings.HasSuffix(t.connector, "kafka") || !slices.Contains(kafkaMetadata[c.Metadata], c.Type.Kind)):
		refuse(runLocally, "the metadata column %q", c.Name)
	case c.Metadata != "" && t.writing:
		return definition + " METADATA FROM " + quote(c.Metadata)
	case c.Metadata != "":
		return definition + " METADATA FROM " + quote(c.Metadata) + " VIRTUAL"
	case inKey, c.used && c.NotNull && (t.writing || !t.keyed): // A delete may have only its key.
		return definition + " NOT NULL"
	}
	return definition
}

// declare adds a table to the script, unless it has an equal one, and returns its name.
func (g *generator) declare(t *table, more []string) string {
	var definitions, key, places, partition []string
	recorded := 0
	for _, c := range t.columns {
		if !c.used && c.Metadata != "" {
			continue
		}
		if definitions = append(definitions, t.define(c)); slices.Contains(t.Key, c.position) {
			places = append(places, fmt.Sprint(recorded))
		}
		if c.Metadata == "" {
			recorded++
		}
	}
	for _, position := range t.Key {
		key = append(key, identifier(t.Columns[position].Label()))
	}
	if definitions = append(definitions, more...); t.keyed {
		definitions = append(definitions, "PRIMARY KEY ("+commas(key)+") NOT ENFORCED")
	}
	if t.keyOption != "" {
		t.out[t.keyOption] = strings.Join(places, ";")
	}
	text := "(" + commas(definitions) + ")\n  "
	for _, position := range t.PartitionedBy {
		if partition = append(partition, identifier(t.Columns[position].Label())); t.keyed && slices.Contains(t.Key, position) {
			refuse(declareWithout, "a primary key with a column of PARTITIONED BY in %q", t.Name)
		}
	}
	if len(partition) > 0 {
		text += "PARTITIONED BY (" + commas(partition) + ") "
	}
	if text += t.clause(); !slices.Contains(g.tables, text) {
		g.tables = append(g.tables, text)
	}
	return fmt.Sprint("t", slices.Index(g.tables, text)+1)
}
