package flinksql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/option"
)

// connectorOptions has, for each connector that the cluster has too, what writes its options.
var connectorOptions = map[string]func(*generator, *table){
	"filesystem": (*generator).files,
	"kafka":      (*generator).kafka, "upsert-kafka": (*generator).kafka,
	"jdbc": (*generator).database, "postgres": (*generator).database, "mysql": (*generator).database,
	"datagen":   (*generator).datagen,
	"print":     func(_ *generator, t *table) { t.pass("print-identifier", "standard-error") },
	"blackhole": func(*generator, *table) {},
}

// formatOptions has the options that the runner's format reads, each with what puts its value in the form that it knows.
var formatOptions = map[string]func(string) string{
	"ignore-parse-errors": truth, "encode.ignore-null-fields": truth, "fail-on-missing-field": truth, "allow-comments": truth, "trim-spaces": truth,
	"timestamp-format.standard": strings.ToUpper, "timestamp-unit": strings.ToLower, "header": strings.ToLower,
	"field-delimiter": strings.Clone, "quote-character": strings.Clone, "null-literal": strings.Clone,
}

func truth(text string) string { return fmt.Sprint(option.Bool("", "").Get(option.Values{"": text})) }

var changeFormats = []string{"debezium-json", "canal-json", "maxwell-json"}

// format writes the format that an option names. Its own options begin with a prefix.
func (g *generator) format(t *table, key, prefix string) (name string) {
	switch name = t.take(key); {
	case name == "raw" && t.connector != "filesystem":
		t.out[key], t.typed = name, true
		return name
	case name != "json" && name != "csv" && !slices.Contains(changeFormats, name):
		refuse("The cluster has 'json', 'csv' and the change formats, and 'raw' in Kafka.", "the format %q of %q", name, t.Name)
	case name == "csv" && slices.ContainsFunc(t.columns, func(c column) bool { return c.used && c.Type.Kind == changelog.Row }):
		refuse(runLocally, "a ROW in the CSV of %q", t.Name)
	}
	theirs, ours := prefix+"pg.", prefix+name+"."
	t.out[key], t.out[theirs+"syntax"] = "pg", name
	t.out[theirs+"zone"] = g.zone.String()
	for suffix, normal := range formatOptions {
		if _, set := t.Options[ours+suffix]; set {
			t.out[theirs+suffix] = normal(t.take(ours + suffix))
		}
	}
	t.ignore(ours+"encode.decimal-as-plain-number", ours+"decode.json-parser.enabled", ours+"write-bigdecimal-in-scientific-notation", ours+"schema-include")
	switch {
	case t.writing && t.out[theirs+"header"] == "true":
		refuse(declareWithout, "writing a CSV header for %q", t.Name)
	case !t.writing && t.out[theirs+"ignore-parse-errors"] == "true":
		g.notice("on the cluster the records of %q that cannot be read are not kept in streamsql.bad_rows", t.Name)
	}
	if prefix != "key." && t.connector != "upsert-kafka" {
		t.keyed = len(t.Key) > 0 && (t.versioned || slices.Contains(changeFormats, name))
		if t.keyed && !t.writing {
			t.keyOption = theirs + "key"
		}
	}
	return name
}

func (g *generator) files(t *table) {
	const watch, rolling = "source.monitor-interval", "sink.rolling-policy."
	format := g.format(t, "format", "")
	t.path("path")
	t.pass("partition.default-name")
	t.takeIf("compression", "auto")
	t.ignore("source.report-statistics", "auto-compaction", "compaction.", "sink.shuffle-by-partition.enable", rolling+"check-interval")
	if !t.writing {
		if path := t.out["path"]; !strings.Contains(path, blankMark) && strings.ContainsAny(path, "*?[{") {
			refuse("Name a folder, and choose its files with 'source.path.regex-pattern'.", "the glob in the path of %q", t.Name)
		}
		t.out["connector"], t.idles = "pg-files", true
		t.pass("source.path.regex-pattern")
		t.duration(watch, "")
		t.ignore(rolling)
		return
	}
	if slices.Contains(changeFormats, format) {
		refuse("Flink's files have no order. Write the changes to Kafka or a database.", "writing changes to the files of %q", t.Name)
	}
	t.appends = true
	t.ignore("source.")
	if size := t.take(rolling + "file-size"); size != "" {
		t.out[rolling+"file-size"] = fmt.Sprint(must(option.ParseSize(size)))
	}
	t.duration(rolling+"inactivity-interval", "")
	if t.out[rolling+"inactivity-interval"] == "" {
		t.duration(rolling+"rollover-interval", "1 s")
	} else {
		t.duration(rolling+"rollover-interval", "")
	}
	t.out[rolling+"check-interval"] = "1 s"
}

func (g *generator) datagen(t *table) {
	t.typed = true
	for _, key := range t.matching("fields.") {
		if strings.HasSuffix(key, ".max-past") {
			t.duration(key, "")
		}
	}
	t.pass("rows-per-second", "number-of-rows", "fields.")
	g.notice("on the cluster the random values of %q are Flink's", t.Name)
}

func (g *generator) kafka(t *table) {
	const discovery = "scan.topic-partition-discovery.interval"
	key, prefix := "value.format", "value."
	if t.Options["format"] != "" {
		key, prefix = "format", ""
	}
	upsert, format := t.connector == "upsert-kafka", g.format(t, key, prefix)
	if t.Options["key.format"] != "" {
		g.format(t, "key.format", "key.")
	}
	if fields := t.take("key.fields"); fields != "" {
		t.out["key.fields"] = t.labels(fields)
	}
	t.pass("topic", "topic-pattern", "key.fields-prefix", "value.fields-include")
	t.keyed = t.keyed || upsert
	kafkaLogin(t)
	t.pass("properties.")
	if t.writing {
		if slices.Contains(changeFormats, format) && t.Options["key.format"] == "" {
			refuse("Give it 'key.format' and 'key.fields', which keep the changes of a row in order.", "writing changes without a key to %q", t.Name)
		}
		t.appends = !upsert && !slices.Contains(changeFormats, format)
		g.kafkaSink(t)
		return
	}
	if t.keyOption != "" && strings.EqualFold(t.out["value.fields-include"], "EXCEPT_KEY") {
		refuse(declareWithout, "'value.fields-include' = 'EXCEPT_KEY' on the keyed table %q", t.Name)
	}
	t.idles = true
	t.ignore("sink.")
	t.pass("scan.startup.", "scan.bounded.")
	t.takeIf("scan.on-data-loss", "continue")
	t.fallback("properties.isolation.level", "read_committed")
	t.fallback("properties.auto.offset.reset", "earliest")
	g.notice("on the cluster a topic of %q that is trimmed past the job's position does not stop it", t.Name)
	if upsert {
		t.ignore(discovery)
		return
	}
	t.duration(discovery, "10 s")
	if t.out["properties.group.id"] == "" {
		t.fallback("scan.startup.mode", "earliest-offset")
	}
}

func (g *generator) kafkaSink(t *table) {
	const guarantee, prefix, timeout = "sink.delivery-guarantee", "sink.transactional-id-prefix", "properties.transaction.timeout.ms"
	t.ignore("scan.", "sink.buffer-flush.", "sink.transaction-naming-strategy")
	if t.connector == "kafka" {
		t.pass("sink.partitioner")
	}
	t.takeIf("sink.partitioner", "default")
	t.out[guarantee] = strings.ToLower(cmp.Or(t.take(guarantee), "exactly-once"))
	if given := cmp.Or(t.take(prefix), "streamsql"); t.out[guarantee] == "exactly-once" {
		// Each writer of a job needs IDs of its own. Flink's timeout of an hour is more than a broker allows by default.
		t.out[prefix] = fmt.Sprint(given, "-", blank(tokenBlank, ""), "-", len(g.tables)+1)
		t.fallback(timeout, "900000")
		g.notice("on the cluster records for %q are lost if the job is down for longer than '%s'", t.Name, timeout)
	}
}

func kafkaLogin(t *table) {
	const sasl, ssl = "properties.sasl.", "properties.ssl."
	for _, store := range []string{ssl + "truststore.", ssl + "keystore."} {
		if len(t.matching(store)) > 0 {
			t.path(store + "location")
			t.out[store+"type"] = "PEM"
		}
	}
	if len(t.matching(sasl)) == 0 {
		return
	}
	module, mechanism := "scram.ScramLoginModule", strings.ToUpper(cmp.Or(t.take(sasl+"mechanism"), "PLAIN"))
	if t.out[sasl+"mechanism"] = mechanism; mechanism == "PLAIN" {
		module = "plain.PlainLoginModule"
	}
	user, password := t.hidden(sasl+"username", secretInLogin, passwordInLogin), t.hidden(sasl+"password", secretInLogin, passwordInLogin)
	if t.Options[sasl+"jaas.config"] == "" {
		t.out[sasl+"jaas.config"] = fmt.Sprintf(`org.apache.flink.kafka.shaded.org.apache.kafka.common.security.%s required username="%s" password="%s";`,
			module, user, password)
	}
}

// kafkaMetadata has the kinds that each key of Kafka's metadata can have on the cluster.
var kafkaMetadata = map[string][]changelog.Kind{
	"topic": {changelog.Text, changelog.Varchar}, "timestamp-type": {changelog.Text, changelog.Varchar},
	"partition": {changelog.Int4, changelog.Int8}, "leader-epoch": {changelog.Int4, changelog.Int8}, "offset": {changelog.Int8},
	"timestamp": {changelog.Timestamp, changelog.TimestampTZ},
}
