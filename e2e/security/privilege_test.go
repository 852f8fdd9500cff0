package security

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

// office starts a server with a table that only its superuser may read, and one that the user bi may.
func office(t *testing.T) (s *testserver.Server, admin, bi *client) {
	s = testserver.Start(t)
	admin = as(t, s, "streamsql")
	admin.do(`CREATE TABLE pay (id int PRIMARY KEY, amount int); INSERT INTO pay VALUES (1, 10), (2, 20);
		CREATE TABLE open (id int PRIMARY KEY, n int); INSERT INTO open VALUES (1, 1);
		CREATE VIEW total AS SELECT sum(amount) FROM pay;
		CREATE MATERIALIZED VIEW kept AS SELECT count(*) FROM pay;
		CREATE FUNCTION highest() RETURNS int LANGUAGE sql AS 'SELECT max(amount) FROM pay';
		CREATE TABLE sink (id int) WITH ('connector' = 'blackhole');
		CREATE SECRET word AS 'a password';
		CREATE USER bi; GRANT SELECT ON open TO bi`)
	return s, admin, as(t, s, "bi")
}

func TestEveryWayOfReadingIsChecked(t *testing.T) {
	_, admin, bi := office(t)
	bi.do("CREATE TEMP TABLE mine (id int PRIMARY KEY, n int)")
	reads := []string{
		"SELECT * FROM pay", "TABLE total", "TABLE kept", "SELECT count(*) FROM pay WHERE false", "SELECT highest()",
		"SELECT 1 FROM open WHERE EXISTS (SELECT FROM pay)", "WITH p AS (TABLE pay) SELECT 1", "SELECT (SELECT 1 FROM pay LIMIT 1)",
		"SELECT 1 FROM open, LATERAL (SELECT * FROM pay WHERE pay.id = open.id) p", "SELECT * FROM COUNT_TUMBLE(TABLE pay, 2)",
		"COPY pay TO STDOUT", "COPY (TABLE pay) TO STDOUT", "EXPLAIN TABLE pay", "EXPLAIN ANALYZE TABLE pay",
		"DECLARE c CURSOR FOR TABLE pay; CLOSE c", "DECLARE c CURSOR FOR SUBSCRIBE pay; CLOSE c", "PREPARE p AS TABLE pay; DEALLOCATE p",
		"INSERT INTO mine TABLE pay", "UPDATE mine SET n = amount FROM pay", "DELETE FROM mine USING pay",
		"CREATE TEMP TABLE a AS TABLE pay", "CREATE TEMP TABLE b (LIKE pay)", "CREATE TEMP VIEW c AS TABLE pay",
		"CREATE MATERIALIZED VIEW pg_temp.d AS TABLE pay", "EXPLAIN CREATE MATERIALIZED VIEW pg_temp.e AS TABLE pay",
		"CREATE JOB j AS INSERT INTO mine TABLE pay", "CREATE FUNCTION pg_temp.f() RETURNS int LANGUAGE sql AS 'SELECT max(id) FROM pay'",
	}
	bi.fails(denied, reads...)
	bi.fails(denied, "SUBSCRIBE pay", "COPY (SUBSCRIBE total) TO STDOUT", "TABLE pay EMIT CHANGES")
	admin.do("GRANT pg_read_all_data TO bi")
	bi.do(reads...)
}

func TestAReaderCanChangeNothing(t *testing.T) {
	_, admin, bi := office(t)
	admin.do("GRANT pg_read_all_data TO bi; CREATE INDEX by_n ON open (n)")
	bi.fails(denied,
		"INSERT INTO open VALUES (2, 2)", "UPDATE open SET n = 0", "DELETE FROM open", "TRUNCATE open", "COPY open FROM STDIN",
		"EXPLAIN ANALYZE DELETE FROM open", "COPY (DELETE FROM open RETURNING *) TO STDOUT", "SELECT * FROM open FOR UPDATE",
		"INSERT INTO sink VALUES (1)", "EXECUTE STATEMENT SET BEGIN INSERT INTO open TABLE pay; END",
		"CREATE TABLE t (n int)", "SELECT 1 AS n INTO t", "CREATE VIEW v AS SELECT 1", "CREATE SCHEMA s", "CREATE INDEX ON open (n)",
		"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'", "CREATE JOB j AS INSERT INTO open TABLE pay",
		"DROP TABLE open", "DROP VIEW total", "DROP INDEX by_n", "DROP FUNCTION highest", "DROP SCHEMA public CASCADE", "DROP SINK sink",
		"ALTER TABLE open ADD x int", "ALTER TABLE open OWNER TO bi", "ALTER JOB kept PAUSE", "ALTER INDEX by_n RENAME TO x",
		"COMMENT ON COLUMN open.n IS 'x'", "REFRESH MATERIALIZED VIEW kept", "CHECKPOINT", "CREATE SAVEPOINT s",
		"GRANT INSERT ON open TO bi", "GRANT CREATE ON SCHEMA public TO bi", "GRANT pg_write_all_data TO bi", "GRANT streamsql TO bi",
		"ALTER DEFAULT PRIVILEGES FOR ROLE streamsql GRANT ALL ON TABLES TO bi", "REASSIGN OWNED BY streamsql TO bi",
		"CREATE ROLE x", "ALTER ROLE bi SUPERUSER", "ALTER ROLE streamsql PASSWORD 'x'", "DROP ROLE bi",
		"SET ROLE streamsql", "SET SESSION AUTHORIZATION streamsql", "SELECT set_config('ROLE', 'streamsql', false)",
		"SET max_query_memory = 0", "ALTER ROLE bi SET max_query_memory = 0")
	admin.sees("TABLE open", "1|1")
}

func TestOnlyASuperuserReachesOutside(t *testing.T) {
	_, admin, bi := office(t)
	admin.do("GRANT ALL ON SCHEMA public TO bi; GRANT ALL ON open, sink TO bi; ALTER TABLE sink OWNER TO bi")
	bi.fails(denied,
		"CREATE TEMP TABLE f (n int) WITH ('connector' = 'filesystem', 'path' = 'data', 'format' = 'csv')",
		"CREATE SINK k WITH ('connector' = 'print') AS TABLE open", "CREATE TABLE copy LIKE sink", "ALTER TABLE sink SET ('connector' = 'print')",
		"COPY open TO 'out.txt'", "COPY open FROM 'in.txt'", "CREATE SECRET s AS 'x'", "ALTER SECRET word AS 'x'", "DROP SECRET word",
		"CREATE OR REPLACE VIEW total AS SELECT 1::int8 AS sum", "CREATE OR REPLACE TABLE pay AS SELECT 1 AS n",
		"CREATE OR REPLACE MATERIALIZED VIEW kept AS SELECT 1::int8 AS count", "CREATE OR REPLACE FUNCTION highest() RETURNS int LANGUAGE sql AS 'SELECT 1'")
	bi.sees("SHOW SECRETS", "")
	bi.do("INSERT INTO sink VALUES (1)")
}

func TestEachWriteHasItsPrivilege(t *testing.T) {
	_, admin, bi := office(t)
	admin.do("GRANT INSERT, UPDATE ON pay TO bi")
	bi.do("INSERT INTO pay VALUES (3, 30) ON CONFLICT DO NOTHING", "UPDATE pay SET amount = 5")
	bi.fails(denied, "INSERT INTO pay VALUES (4, 0) RETURNING id", "INSERT INTO pay VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET amount = 1",
		"UPDATE pay SET amount = amount + 1", "UPDATE pay SET amount = 1 WHERE amount > 9", "INSERT INTO pay SELECT 9, count(*) FROM pay",
		"DELETE FROM pay", "CREATE JOB pg_temp.j AS INSERT INTO pay TABLE open")
	admin.do("ALTER TABLE pay ADD CHECK (amount > 0)")
	_, err := bi.try("UPDATE pay SET amount = 0")
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != "23514" || failure.Detail != "" {
		t.Errorf("the violation is %#v", err)
	}
	admin.do("GRANT DELETE ON pay TO bi")
	bi.fails(denied, "TRUNCATE pay", "DELETE FROM pay RETURNING *")
	admin.do("REVOKE ALL ON pay FROM bi; GRANT TRUNCATE ON pay TO bi")
	bi.do("TRUNCATE pay")
}

func TestAViewReadsWithItsOwnersRights(t *testing.T) {
	s, admin, bi := office(t)
	admin.do("GRANT SELECT ON total TO bi; CREATE USER ann; GRANT CREATE ON SCHEMA public TO ann; GRANT SELECT ON pay TO ann")
	admin.do("CREATE TABLE open_to_ann (n int); GRANT SELECT ON open_to_ann TO ann")
	bi.sees("TABLE total", "30")
	ann := as(t, s, "ann")
	ann.do("CREATE VIEW anns AS SELECT max(amount) FROM pay; GRANT SELECT ON anns TO PUBLIC",
		"CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'", "CREATE MATERIALIZED VIEW copied AS TABLE pay")
	bi.sees("TABLE anns", "20")
	admin.do("CREATE VIEW calls AS SELECT one()")
	ann.fails(denied, "CREATE OR REPLACE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 2'")
	ann.do("REVOKE EXECUTE ON FUNCTION one() FROM PUBLIC")
	bi.fails(denied, "SELECT one()")

	admin.do("REVOKE SELECT ON pay FROM ann", "INSERT INTO pay VALUES (3, 30)")
	bi.fails(denied, "TABLE anns")
	ann.fails("55000", "TABLE copied")
	ann.fails(denied, "ALTER JOB copied RESUME")
	admin.do("GRANT SELECT ON pay TO ann")
	ann.do("ALTER JOB copied RESUME", "REFRESH MATERIALIZED VIEW copied")
	ann.sees("SELECT count(*) FROM copied", "3")

	ann.do("BEGIN; CREATE MATERIALIZED VIEW uncommitted AS TABLE open_to_ann")
	admin.do("REVOKE ALL ON open_to_ann FROM ann")
	ann.do("COMMIT")
	admin.sees("SELECT state FROM streamsql.jobs WHERE name = 'uncommitted'", "paused")

	admin.fails("2BP01", "DROP ROLE ann")
	admin.do("REASSIGN OWNED BY ann TO streamsql; DROP OWNED BY ann; DROP ROLE ann")
	bi.sees("TABLE anns", "30")
}

func TestARevokeReachesWhatIsPreparedOrOpen(t *testing.T) {
	_, admin, bi := office(t)
	admin.do("GRANT SELECT ON pay TO bi")
	if _, err := bi.Prepare(t.Context(), "wire", "TABLE pay", nil); err != nil {
		t.Fatal(err)
	}
	bi.do("PREPARE p AS TABLE pay", "EXECUTE p", "TABLE pay", "TABLE pay", "TABLE pay", "DECLARE c CURSOR FOR SUBSCRIBE pay", "FETCH ALL FROM c")
	admin.do("BEGIN; REVOKE SELECT ON pay FROM bi")
	bi.do("EXECUTE p")
	admin.do("COMMIT", "INSERT INTO pay VALUES (3, 30)")
	bi.fails(denied, "EXECUTE p", "TABLE pay", "FETCH ALL FROM c")
	if err := bi.ExecPrepared(t.Context(), "wire", nil, nil, nil).Read().Err; testserver.Code(err) != denied {
		t.Errorf("the prepared statement gave %v", err)
	}

	admin.do("PREPARE p AS TABLE pay", "EXECUTE p", "SET ROLE bi", "RESET ALL")
	admin.sees("SELECT current_user, session_user, current_setting('is_superuser')", "bi|streamsql|off")
	admin.fails(denied, "EXECUTE p")
	admin.do("RESET ROLE", "BEGIN; SET LOCAL ROLE bi; COMMIT", "BEGIN; SET ROLE bi; ROLLBACK", "EXECUTE p", "SET SESSION AUTHORIZATION bi")
	admin.fails(denied, "SET ROLE streamsql")
	admin.do("DISCARD ALL", "TABLE pay")
}

func TestGroupsSchemasAndDefaults(t *testing.T) {
	s, admin, bi := office(t)
	admin.do(`CREATE ROLE readers; CREATE ROLE staff IN ROLE readers; GRANT staff TO bi; CREATE USER aloof NOINHERIT IN ROLE readers;
		CREATE SCHEMA mart; CREATE TABLE mart.old (n int); GRANT SELECT ON ALL TABLES IN SCHEMA mart TO readers;
		ALTER DEFAULT PRIVILEGES IN SCHEMA mart GRANT SELECT ON TABLES TO readers;
		CREATE MATERIALIZED VIEW mart.later AS TABLE pay; CREATE TABLE elsewhere (n int)`)
	admin.fails("0LP01", "GRANT staff TO readers", "GRANT EXECUTE ON pay TO bi")
	bi.fails(denied, "TABLE mart.old")
	admin.do("GRANT USAGE ON SCHEMA mart TO readers", "BEGIN; GRANT ALL ON elsewhere TO bi; CREATE ROLE undone; ROLLBACK")

	s.Restart()
	admin, bi = as(t, s, "streamsql"), as(t, s, "bi")
	bi.do("TABLE mart.old", "TABLE mart.later")
	bi.fails(denied, "TABLE elsewhere")
	aloof := as(t, s, "aloof")
	aloof.fails(denied, "TABLE mart.old")
	aloof.do("SET ROLE readers", "TABLE mart.old")

	bi.sees("SELECT table_name FROM information_schema.tables WHERE table_schema IN ('public', 'mart') ORDER BY 1", "later\nold\nopen")
	bi.sees("SELECT DISTINCT table_name FROM information_schema.key_column_usage", "open")
	bi.sees("SELECT rolname, rolsuper, rolcanlogin, rolinherit FROM pg_roles WHERE rolname !~ '^pg_' ORDER BY 1",
		"aloof|f|t|f\nbi|f|t|t\nreaders|f|f|t\nstaff|f|f|t\nstreamsql|t|t|t")
	bi.sees("SELECT relacl FROM pg_class WHERE relname IN ('later', 'pay') ORDER BY relname", "{streamsql=arwdDxtm/streamsql,readers=r/streamsql}\n")
	bi.sees("SELECT grantee::regrole, privilege_type FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'mart' AND grantee <> 10", "readers|USAGE")
	bi.sees("SELECT defaclobjtype, defaclacl FROM pg_default_acl", "r|{readers=r/streamsql}")
	bi.sees(`SELECT has_table_privilege('pay', 'select'), has_table_privilege('open', 'insert, select'), has_table_privilege('open', 'select with grant option'),
		has_table_privilege('streamsql', 'pay', 'delete'), has_schema_privilege('mart', 'usage'), has_schema_privilege('public', 'create'),
		has_database_privilege('streamsql', 'temp'), has_function_privilege('highest()', 'execute'), pg_has_role('readers', 'usage'),
		pg_has_role('aloof', 'readers', 'usage'), pg_has_role('aloof', 'readers', 'member')`, "f|t|f|t|t|f|t|t|t|f|t")
	admin.do("REVOKE TEMPORARY ON DATABASE streamsql FROM PUBLIC; REVOKE staff FROM bi")
	bi.fails(denied, "CREATE TEMP TABLE t (n int)", "TABLE mart.old")
}

func TestCreateRoleManagesOnlyItsOwn(t *testing.T) {
	s, admin, _ := office(t)
	admin.do("CREATE USER hr CREATEROLE")
	hr := as(t, s, "hr")
	hr.do("CREATE ROLE team", "CREATE USER temp IN ROLE team", "ALTER ROLE temp NOLOGIN", "GRANT team TO bi", "DROP ROLE temp")
	hr.fails(denied, "CREATE ROLE x SUPERUSER", "CREATE ROLE x IN ROLE pg_read_all_data", "ALTER ROLE bi PASSWORD 'x'", "DROP ROLE bi", "ALTER ROLE hr SUPERUSER")
	admin.fails("0A000", "ALTER ROLE streamsql NOSUPERUSER", "GRANT SELECT (id) ON pay TO bi", "GRANT SELECT ON pay TO bi WITH GRANT OPTION")
	admin.fails("42939", "CREATE ROLE pg_x", "CREATE ROLE public", "ALTER ROLE pg_monitor LOGIN")
}

func TestDiagnosticsHideOthersData(t *testing.T) {
	s, admin, bi := office(t)
	s.WriteFile("in/a.csv", "private\n")
	admin.do("CREATE TABLE f (n int) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv')",
		"CREATE MATERIALIZED VIEW skips WITH (on_error = 'skip') AS TABLE f",
		"CREATE TABLE e (ts timestamp, note text, WATERMARK FOR ts AS ts)",
		"CREATE MATERIALIZED VIEW w AS SELECT window_end, max(note) FROM TUMBLE(e, ts, INTERVAL '1' MINUTE) GROUP BY window_start, window_end",
		"INSERT INTO e VALUES ('2020-01-02', 'x')", "INSERT INTO e VALUES ('2020-01-01', 'private')", "TABLE w", "CHECKPOINT")
	_, _ = admin.try("CREATE MATERIALIZED VIEW stops AS TABLE f") // It fails, and stays.
	views := []string{"SELECT error FROM streamsql.bad_rows", "TABLE streamsql.late_rows", "SELECT error FROM streamsql.jobs"}
	for _, view := range views {
		testserver.Until(t, view+" has the row", func() bool { return strings.Contains(admin.do(view), "private") })
		if rows := bi.do(view); strings.Contains(rows, "private") {
			t.Errorf("%s gave %s", view, rows)
		}
	}
	bi.sees("SELECT query, state FROM pg_stat_activity WHERE usename = 'streamsql'", "<insufficient privilege>|")

	const signalAdmin = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'streamsql'"
	const signalAnn = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = 'ann'"
	admin.do("CREATE USER ann")
	as(t, s, "ann")
	bi.fails(denied, signalAdmin, signalAnn)
	admin.do("GRANT pg_read_all_data, pg_monitor, pg_signal_backend TO bi")
	bi.sees(signalAnn, "t")
	bi.sees("SELECT state FROM pg_stat_activity WHERE usename = 'streamsql'", "idle")
	bi.fails(denied, signalAdmin, "DELETE FROM streamsql.bad_rows")
}
