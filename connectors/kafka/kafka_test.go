package kafka

import (
	"strings"
	"testing"

	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/format/csv"
	"streamsql/connectors/format/json"
	"streamsql/connectors/format/raw"
)

var (
	formats = format.Registry{"json": json.Plain, "debezium-json": json.Debezium, "csv": csv.Format, "raw": raw.Format}

	check, equal, expectError = connectortest.Check, connectortest.Equal, connectortest.Fails
)

// tableOf makes a table of topic t, in CSV. An option without a value is taken away. "upsert" makes
// the first column the key of an upsert-kafka table, and "@key type" is a metadata column.
func tableOf(servers, columns string, options ...string) connectortest.Table {
	c := Connector{Formats: formats}
	t := connectortest.NewTable(nil, columns, "topic", "t", "format", "csv", "properties.bootstrap.servers", servers, "properties.fetch.max.wait.ms", "50")
	for _, o := range options {
		switch key, value, set := strings.Cut(o, "="); {
		case o == "upsert":
			c.Upsert, t.PrimaryKey, t.Options["key.format"], t.Options["value.format"] = true, []int{0}, "json", "json"
			delete(t.Options, "format")
		case o[0] == '@':
			name, typ, _ := strings.Cut(o[1:], " ")
			t.Metadata = append(t.Metadata, connectors.Metadata{Key: name, Type: connectortest.Columns("m " + typ)[0].Type})
		case set:
			t.Options[key] = value
		default:
			delete(t.Options, key)
		}
	}
	t.Connector = c
	return t
}

func TestRefusedOptions(t *testing.T) {
	for options, want := range map[string]string{
		"topic":                                  `exactly one of the options "topic" and "topic-pattern"`,
		"topic=a b":                              `expected names of letters`,
		"topik=a":                                `did you mean "topic"?`,
		"properties.bootstrap.servers=localhost": `expected host:port`,
		"format":                                 `exactly one of the options "format" and "value.format"`,
		"format=jsn":                             `Did you mean 'json'?`,
		"format|value.format=csv|csv.header=true":                              `did you mean "value.csv.header"?`,
		"key.format=json":                                                      `"key.format" and "key.fields" go together`,
		"key.format=json|key.fields=z":                                         `"z" is not one of the table's ordinary columns`,
		"key.format=json|key.fields=a|key.fields-prefix=k":                     `it needs 'value.fields-include' = 'EXCEPT_KEY'`,
		"key.format=debezium-json|key.fields=a":                                `"key.format" must name a format of plain rows`,
		"scan.startup.mode=timestamp":                                          `"scan.startup.timestamp-millis" and 'scan.startup.mode' = 'timestamp' go together`,
		"scan.startup.mode=group-offsets":                                      `needs the option "properties.group.id"`,
		"scan.bounded.mode=specific-offsets|scan.bounded.specific-offsets=0:1": `expected a list such as`,
		"upsert|scan.startup.mode=latest-offset":                               `0A000`,
		"upsert|value.format=debezium-json":                                    `"value.format" must name a format of plain rows`,
		"@offset int":                                                          `metadata "offset" is of type bigint, not integer`,
		"@ofset bigint":                                                        `no metadata "ofset"`,
		"properties.sasl.password=hunter2":                                     `does not go with 'properties.security.protocol' = 'PLAINTEXT'`,
		"properties.security.protocol=SASL_SSL":                                `SASL needs the option`,
		"properties.sasl.jaas.config=password=hunter2":                         `expected a line with`,
		"properties.security.protocol=SSL|properties.ssl.key.password=hunter2": `must be PEM`,
	} {
		table := tableOf("127.0.0.1:1", "a int, b text", strings.Split(options, "|")...)
		_, err := table.Connector.Describe(table.Table)
		if expectError(t, err, want); strings.Contains(connectortest.ErrorLine(err), "hunter2") {
			t.Errorf("%v shows the password", err)
		}
	}
}

func TestTuningGetsANotice(t *testing.T) {
	table := tableOf("127.0.0.1:1", "a int", "properties.linger.ms=5")
	traits, err := table.Connector.Describe(table.Table)
	check(t, err)
	equal(t, traits.Notices, `option "properties.linger.ms" has no effect here`)
}
