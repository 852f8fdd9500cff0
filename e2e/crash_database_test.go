package e2e

import (
	"fmt"
	"testing"

	"streamsql/internal/testserver"
)

// crashesOfDatabase replicates a table of a database and writes two others, by appends and by upserts.
func crashesOfDatabase(t *testing.T, connector string, db testserver.Database) {
	query := func(sql string) []string {
		lines, err := db.Query(sql)
		if err != nil {
			t.Fatal(err)
		}
		return lines
	}
	for _, totals := range []bool{false, true} {
		input, output, key := fmt.Sprint("input_", totals), fmt.Sprint("output_", totals), map[bool]string{true: "PRIMARY KEY"}[totals]
		query(fmt.Sprintf("CREATE TABLE %s (id bigint PRIMARY KEY, k bigint, n bigint); CREATE TABLE %s (id bigint %s, k bigint, n bigint)", input, output, key))
		with := func(connector, table string) string {
			return fmt.Sprintf(" WITH ('connector' = '%s', 'table-name' = '%s', %s)", connector, table, db.Options())
		}
		disturbed := 0
		c := crashCase{totals: totals, rows: 400, sink: "CREATE TABLE output" + with(connector, output)}
		c.read = func() []crashRow { return parseCrashRows(t, query("SELECT id, k, n FROM "+output)) }
		c.disturb = func() {
			if disturbed++; disturbed%4 == 2 {
				db.Crash()
				db.Start()
			}
		}
		// A replicated table can change, so only upserts can be made of it.
		if totals {
			c.source = "CREATE TABLE input" + with(connector+"-cdc", input)
			c.feed = func(rows []crashRow) { query(insertCrashRows(input, rows)) }
		}
		c.run(t)
	}
}

func TestCrashesOfPostgres(t *testing.T) {
	t.Parallel()
	crashesOfDatabase(t, "postgres", testserver.StartPostgres(t, "wal_level=logical"))
}

func TestCrashesOfMySQL(t *testing.T) {
	t.Parallel()
	crashesOfDatabase(t, "mysql", testserver.StartMariaDB(t))
}
