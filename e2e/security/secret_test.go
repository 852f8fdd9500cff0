package security

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

const readsSecretPath = `CREATE TABLE f (n int) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = SECRET place)`

func TestSecretsAreResolvedWhenAConnectorOpens(t *testing.T) {
	s := testserver.Start(t)
	s.WriteFile("first/a.csv", "1\n")
	s.WriteFile("second/a.csv", "2\n")
	c := as(t, s, "streamsql")
	c.fails("42704", readsSecretPath, "ALTER SECRET place AS 'x'", "DROP SECRET place")
	c.do("CREATE SECRET place AS 'first'; " + readsSecretPath)
	c.sees("SELECT n FROM f", "1")
	c.fails("42710", "CREATE SECRET place AS 'x'")
	c.do("CREATE SECRET IF NOT EXISTS place AS 'x'", "BEGIN", "ALTER SECRET place AS 'second'", "CREATE SECRET undone AS 'x'", "ROLLBACK")
	c.sees("SELECT n FROM f", "1")
	c.do("CREATE OR REPLACE SECRET place AS 'second'", "BEGIN", "CREATE SECRET cut_short AS 'x'")

	s.Restart()
	c = as(t, s, "streamsql")
	c.sees("SELECT n FROM f", "2")
	c.sees("SHOW SECRETS", "place")
	if shown := c.do("SHOW CREATE TABLE f"); !strings.Contains(shown, "'path' = SECRET place") {
		t.Errorf("the definition is %s", shown)
	}
	c.fails("0A000", "CREATE TABLE g (n int) WITH ('connector' = SECRET place)")
	c.fails("2BP01", "DROP SECRET place")
	c.do("CREATE SECRET cut_short AS 'x'", "DROP SECRET place CASCADE")
	c.fails("42P01", "SELECT n FROM f")
}

func TestPasswordsAreShownNowhere(t *testing.T) {
	const password = "hunter2-hunter2"
	s := testserver.Start(t, "--log-level", "debug")
	s.WriteFile(password+"/a.csv", "not a number\n")
	c, watcher := as(t, s, "streamsql"), as(t, s, "streamsql")
	var shown strings.Builder
	for _, sql := range []string{
		"CREATE SECRET place AS '@'", "ALTER SECRET place AS '@'", "CREATE SECRET wrong '@'", readsSecretPath,
		"SELECT * FROM f", "EXPLAIN SELECT * FROM f", "CREATE MATERIALIZED VIEW v AS SELECT * FROM f", "SELECT * FROM v",
		"CREATE TABLE g (n int) WITH ('connector' = 'datagen', 'rows-per-second' = SECRET place)",
		"CREATE TABLE g (n int) WITH ('connector' = 'datagen', 'password' = '@')",
		"CREATE TABLE g (n int) WITH ('connector' = 'datagen', 'rows-per-second' = 'db://ann:@%40host/')",
		"CREATE SINK k WITH ('connector' = 'print', 'print-identifier' = 'db://host/?password=@') AS SELECT 1 AS n WHERE false",
		"CREATE TABLE h (n int) WITH ('connector' = 'http', 'url' = 'http://" + s.Address + "', 'format' = 'json', 'http.sink.header.X-Auth' = '@')",
		"SHOW CREATE TABLE h",
		"CREATE ROLE ann PASSWORD '@'", "SHOW CREATE TABLE f", "SHOW CREATE SINK k", "SHOW CREATE JOB k", "SHOW JOBS", "SHOW SECRETS",
		"TABLE streamsql.jobs", "TABLE streamsql.relations", "TABLE streamsql.operators", "TABLE streamsql.watermarks", "TABLE pg_class", "TABLE pg_roles",
	} {
		rows, err := c.try(strings.ReplaceAll(strings.ReplaceAll(sql, "@", password), "%40", "@"))
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
			rows = fmt.Sprintf("%+v", *failure)
		}
		fmt.Fprintln(&shown, rows, watcher.do("SELECT query FROM pg_stat_activity"))
	}
	all := shown.String() + c.notices.String() + s.Output()
	for line := range strings.Lines(all) {
		if strings.Contains(line, password) {
			t.Errorf("the password is in: %s", line)
		}
	}
	if !strings.Contains(s.Output(), "********") {
		t.Errorf("no failure that names the secret was logged: %s", s.Output())
	}
}
