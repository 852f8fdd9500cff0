package all

import (
	"streamsql/connectors/mysql"
	"streamsql/connectors/postgres"
	"streamsql/connectors/sqldb"
	"streamsql/dyntable/outside"
	"streamsql/internal/option"
)

// databaseConnectors are described in docs/databases.md, which has the tables of databaseOptions.
var (
	databaseConnectors = []string{"jdbc", "mysql", "mysql-cdc", "postgres", "postgres-cdc"}
	databaseOptions    = map[string]option.Set{
		"address": sqldb.AddressOptions, "lookup": outside.LookupOptions, "tables": sqldb.Options[len(sqldb.AddressOptions):],
		"mysql-cdc": mysql.CDCOptions[len(sqldb.AddressOptions):], "postgres-cdc": postgres.CDCOptions[len(sqldb.AddressOptions):],
	}
)
