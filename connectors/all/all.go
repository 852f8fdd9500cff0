// Package all lists the connectors and formats that the server is built with.
package all

import (
	"os"

	"streamsql/connectors"
	"streamsql/connectors/blackhole"
	"streamsql/connectors/datagen"
	"streamsql/connectors/filesystem"
	"streamsql/connectors/format"
	"streamsql/connectors/format/avro"
	"streamsql/connectors/format/csv"
	"streamsql/connectors/format/json"
	"streamsql/connectors/format/protobuf"
	"streamsql/connectors/format/raw"
	"streamsql/connectors/kafka"
	"streamsql/connectors/mysql"
	"streamsql/connectors/postgres"
	"streamsql/connectors/print"
	"streamsql/connectors/redis"
	"streamsql/connectors/socket"
	"streamsql/connectors/sqldb"
	"streamsql/connectors/webhook"
)

// Connectors returns every connector, by the name that the option 'connector' gives it.
func Connectors() map[string]connectors.Connector {
	return map[string]connectors.Connector{
		"blackhole":    blackhole.Connector{},
		"datagen":      datagen.Connector{},
		"filesystem":   filesystem.Connector{Formats: Formats()},
		"kafka":        kafka.Connector{Formats: Formats()},
		"upsert-kafka": kafka.Connector{Formats: Formats(), Upsert: true},
		"jdbc":         sqldb.Connector{postgres.Dialect{}, mysql.Dialect{}},
		"mysql":        sqldb.Connector{mysql.Dialect{}},
		"mysql-cdc":    mysql.NewCDC(),
		"postgres":     sqldb.Connector{postgres.Dialect{}},
		"postgres-cdc": postgres.NewCDC(),
		"http":         webhook.Connector{Formats: lineFormats()},
		"redis":        redis.Connector{Formats: Formats()},
		"socket":       socket.Connector{Formats: lineFormats()},
		"print":        &print.Connector{Stdout: os.Stdout, Stderr: os.Stderr},
	}
}

// Formats returns every format, by the name that the option 'format' gives it.
func Formats() format.Registry {
	formats := lineFormats()
	formats["avro"], formats["avro-confluent"], formats["protobuf"] = avro.Plain, avro.Confluent, protobuf.Format
	return formats
}

// lineFormats returns the formats whose records are lines.
func lineFormats() format.Registry {
	return format.Registry{
		"csv": csv.Format, "raw": raw.Format,
		"json": json.Plain, "debezium-json": json.Debezium, "canal-json": json.Canal, "maxwell-json": json.Maxwell,
	}
}
