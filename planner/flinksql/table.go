package flinksql

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
)

const watchOption = "source.monitor-interval"

// sameOptions are those that mean the same on Flink.
var sameOptions = []string{
	"connector", "path", "format", watchOption, "source.path.regex-pattern", "partition.default-name",
	"sink.rolling-policy.file-size", "sink.rolling-policy.rollover-interval", "sink.rolling-policy.inactivity-interval",
	"json.timestamp-format.standard", "json.encode.ignore-null-fields", "json.fail-on-missing-field",
	"csv.field-delimiter", "csv.null-literal", "print-identifier", "standard-error",
}

func (g *generator) scan(s *logical.Scan) step {
	r := g.relations[s.Relation]
	switch {
	case r.Kind != catalog.OutsideTable:
		refuse("The cluster can reach only outside tables.", "reading the %s %q", r.Kind, r.Name)
	case r.Options["connector"] != "filesystem":
		refuse("The cluster reads the connector 'filesystem'.", "reading the connector %q", r.Options["connector"])
	case r.Options["format"] != "json":
		refuse("The cluster reads the format 'json'.", "reading the format %q", r.Options["format"])
	case len(r.Key) > 0:
		refuse("Declare the table without it.", "the primary key of the input %q", r.Name)
	}
	read := scope{}
	var definitions []string
	for i, c := range s.Columns {
		declared := r.Columns[s.Positions[i]]
		if declared.Metadata != "" {
			refuse(runLocally, "the metadata column %q", declared.Name)
		}
		v := typed(identifier(declared.Label()), declared.Type)
		if v.loose {
			refuse(declareDigits, "reading the column %q, a numeric of any size,", declared.Name)
		}
		v.clock = c.ID == s.Time
		read[c.ID], definitions = v, append(definitions, v.sql+" "+v.flinkType())
	}
	for _, position := range r.PartitionedBy {
		if c := r.Columns[position]; !slices.Contains(s.Positions, position) {
			definitions = append(definitions, identifier(c.Label())+" STRING")
		}
	}
	if len(definitions) == 0 {
		definitions = []string{identifier(r.Columns[0].Label()) + " STRING"}
	}
	if s.Time != 0 {
		definitions = append(definitions, g.watermark(r, read[s.Time]))
	}
	for _, b := range s.Computed {
		read[b.ID] = g.expr(b.Expr, read)
	}
	return g.step(read, "FROM "+g.declare(r, definitions, nil))
}

// watermark holds time back until the input ends. Flink keeps one watermark for each reader and
// not for each file, so one that moved would make late the rows of a reader's second file.
func (g *generator) watermark(r *catalog.Relation, time value) string {
	switch {
	case r.Options[watchOption] != "":
		refuse("Flink has no watermark for each file, and would drop rows that are on time.", "the watermark of the watched table %q", r.Name)
	case time.sql == "":
		refuse(runLocally, "the watermark of %q, which is on a computed column,", r.Name)
	case time.precision > 3:
		refuse("Declare the column as TIMESTAMP(3).", "the watermark of %q, which is finer than milliseconds,", r.Name)
	}
	g.notice("on the cluster no row of %q is late, and its windows close when it ends", r.Name)
	return fmt.Sprintf("WATERMARK FOR %s AS %[1]s - INTERVAL '99' YEAR", time.sql)
}

// sink declares the table that takes some values, and returns it with the select list that fills it.
func (g *generator) sink(r *catalog.Relation, values []value) (table string, list []string) {
	connector, format := r.Options["connector"], r.Options["format"]
	defaults := map[string]string{}
	switch {
	case r.Kind != catalog.OutsideTable:
		refuse("The cluster can reach only outside tables.", "writing the %s %q", r.Kind, r.Name)
	case connector == "blackhole", connector == "print":
	case connector != "filesystem":
		refuse("The cluster writes the connectors 'filesystem', 'print' and 'blackhole'.", "writing the connector %q", connector)
	case format != "json" && format != "csv":
		refuse("The cluster writes the formats 'json' and 'csv'.", "writing the format %q", format)
	default:
		defaults["sink.rolling-policy.rollover-interval"], defaults["sink.rolling-policy.check-interval"] = "1 s", "1 s"
		if format == "json" {
			defaults["json.encode.decimal-as-plain-number"] = "true"
		}
	}
	if len(r.Key) > 0 {
		refuse("Declare the table without it.", "the primary key of the sink %q", r.Name)
	}
	var definitions []string
	for _, c := range r.Columns {
		if !c.Writable() {
			continue
		}
		v := values[len(list)]
		if v.loose && format == "json" {
			refuse(declareDigits, "writing the column %q, a numeric of any size, as JSON", c.Name)
		}
		definition := identifier(c.Label()) + " " + v.flinkType()
		if c.NotNull {
			definition += " NOT NULL"
		}
		// The cast also makes a plain value of a time column, of which a sink takes only one.
		definitions, list = append(definitions, definition), append(list, v.cast(v.sql))
	}
	return g.declare(r, definitions, defaults), list
}

// declare adds a table to the script, unless it has an equal one, and returns its name.
func (g *generator) declare(r *catalog.Relation, definitions []string, defaults map[string]string) string {
	text := "(" + commas(definitions) + ")\n  "
	if len(r.PartitionedBy) > 0 {
		var names []string
		for _, position := range r.PartitionedBy {
			names = append(names, identifier(r.Columns[position].Label()))
		}
		text += "PARTITIONED BY (" + commas(names) + ") "
	}
	options := map[string]string{}
	for key, given := range defaults {
		options[key] = quote(given)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Options)) {
		options[key] = optionValue(r, key)
	}
	var list []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		list = append(list, quote(key)+" = "+options[key])
	}
	text += "WITH (" + commas(list) + ")"
	if !slices.Contains(g.tables, text) {
		g.tables = append(g.tables, text)
	}
	return fmt.Sprint("t", slices.Index(g.tables, text)+1)
}

func optionValue(r *catalog.Relation, key string) string {
	given := r.Options[key]
	name, secret := catalog.SecretIn(given)
	switch {
	case !slices.Contains(sameOptions, key):
		refuse("Declare the table without it.", "the option %q of %q", key, r.Name)
	case secret:
		return secretMark + name + secretMark
	case key != "path" || strings.Contains(given, "://"):
	case strings.ContainsAny(given, "*?[{"):
		refuse("Name a folder, and choose its files with 'source.path.regex-pattern'.", "the glob in the path of %q", r.Name)
	case !filepath.IsAbs(given):
		given = filepath.Join(r.Dir, given)
	}
	return quote(given)
}

// kindNames has Flink's name for each kind that it can hold.
var kindNames = map[changelog.Kind]string{
	changelog.Bool: "BOOLEAN", changelog.Int2: "SMALLINT", changelog.Int4: "INT", changelog.Int8: "BIGINT",
	changelog.Float4: "FLOAT", changelog.Float8: "DOUBLE", changelog.Numeric: "DECIMAL",
	changelog.Unknown: "STRING", changelog.Text: "STRING", changelog.Varchar: "STRING",
	changelog.Date: "DATE", changelog.Timestamp: "TIMESTAMP", changelog.TimestampTZ: "TIMESTAMP_LTZ",
}
