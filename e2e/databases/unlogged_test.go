package databases

import (
	"fmt"
	"strings"
	"sync"
)

// unlogged is a statement that logs no row, and whether table t must be copied again for it.
type unlogged struct {
	sql    string
	copies bool
}

// followsUnlogged runs each statement while the stream is paused, and then compares table t with its original.
// The table has an id, and more than a few rows.
func followsUnlogged(w *world, query string, statements []unlogged) {
	const rowsIn = "SELECT rows_in FROM streamsql.jobs WHERE name = 't'"
	for i, s := range statements {
		w.do("ALTER SOURCE t PAUSE")
		before := w.do(rowsIn)[0]
		w.there(s.sql)
		w.there(fmt.Sprintf("INSERT INTO t (id) VALUES (%d)", -1-i))
		w.do("ALTER SOURCE t RESUME")
		w.Log(s.sql)
		w.mirrors(query)
		w.state("t", "running")
		if copied := w.do(strings.Replace(rowsIn, "rows_in", "rows_in > 5 + "+before, 1))[0] == "t"; copied != s.copies {
			w.Errorf("%s: copied again: %t", s.sql, copied)
		}
	}
}

func postgresRewrites(w *world) {
	w.there(`CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id int PRIMARY KEY, n int, m mood, other int); CREATE TABLE bystander (id int PRIMARY KEY);
		INSERT INTO t SELECT n, n, 'ok' FROM ` + w.series(50))
	w.do("CREATE TABLE t (id int, n int, m text)" + w.with("-cdc", "t") + "; CREATE TABLE bystander" + w.with("-cdc", "bystander"))
	w.do("CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t")
	w.there("ALTER TABLE t ALTER n TYPE int USING n * 2; INSERT INTO bystander VALUES (1)")
	w.eventually("SELECT * FROM v", "2550")
	publication := "ALTER PUBLICATION " + w.there("SELECT pubname FROM pg_publication_tables WHERE tablename = 'bystander'")[0]
	followsUnlogged(w, "SELECT id, n, m FROM t", []unlogged{
		{"VACUUM FULL t", false},
		{"ALTER TABLE t ALTER n SET DEFAULT 1; CLUSTER t USING t_pkey; ALTER TYPE mood ADD VALUE 'new'", false},
		{"ALTER TABLE t ALTER other TYPE bigint", false},
		{"ALTER TABLE t ALTER n TYPE bigint USING n + 1", true},
		{"ALTER TABLE t DROP n, ADD n int DEFAULT 3", true},
		{"ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", true},
		{publication + " DROP TABLE t; UPDATE t SET n = 4; " + publication + " ADD TABLE t", true},
		{publication + " SET (publish = 'insert'); UPDATE t SET n = 5; " + publication + " SET (publish = 'insert, update, delete, truncate')", true},
	})
	w.expect("SELECT * FROM bystander", "1")

	// A lock on one table, as VACUUM FULL holds, outlasts a look at the catalog and does not hold up the others.
	var locking sync.WaitGroup
	defer locking.Wait()
	locking.Go(func() { _, _ = w.Query("LOCK t; SELECT pg_sleep(100)") }) // It is cancelled.
	const sleeper = " FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
	w.eventuallyThere("SELECT count(*)"+sleeper, "1")
	w.there("SELECT pg_sleep(3); INSERT INTO bystander VALUES (2)")
	w.eventually("SELECT * FROM bystander", "1", "2")
	w.there("SELECT pg_cancel_backend(pid)" + sleeper)
	w.there(publication + " DROP TABLE t")
	w.eventually("SELECT state, error_hint LIKE '%RESNAPSHOT%' FROM streamsql.jobs WHERE name = 't'", "failed t")
}

func postgresPartitionChanges(w *world) {
	partition := func(name string, from int) string {
		return fmt.Sprintf("CREATE TABLE %s PARTITION OF t FOR VALUES FROM (%d) TO (%d);", name, from, from+100)
	}
	w.there("CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);" + partition("low", -100) + partition("a", 0) + partition("b", 100) + partition("c", 200) +
		"INSERT INTO t SELECT n FROM " + w.series(299))
	w.do("CREATE TABLE t" + w.with("-cdc", "t"))
	w.there(partition("brief", 900) + "INSERT INTO t VALUES (900)")
	w.eventually("SELECT max(id) FROM t", "900")
	w.there("DROP TABLE brief")
	w.eventually("SELECT max(id) FROM t", "299")
	followsUnlogged(w, "SELECT * FROM t", []unlogged{
		{"VACUUM FULL a", false},
		{partition("d", 300) + "INSERT INTO t VALUES (300)", false},
		{"CREATE TABLE e (LIKE t); ALTER TABLE t ATTACH PARTITION e FOR VALUES FROM (400) TO (500)", false},
		{"CREATE TABLE f (LIKE t); INSERT INTO f VALUES (500); ALTER TABLE t ATTACH PARTITION f FOR VALUES FROM (500) TO (600)", true},
		{"ALTER TABLE t DETACH PARTITION f; INSERT INTO f VALUES (501); ALTER TABLE t ATTACH PARTITION f FOR VALUES FROM (500) TO (600)", true},
		{"ALTER TABLE t DETACH PARTITION b", true},
		{"TRUNCATE c; INSERT INTO c VALUES (200)", true},
		{"DROP TABLE d", true},
	})
	w.there("ALTER TABLE c SET UNLOGGED")
	w.eventually("SELECT state, error_hint LIKE '%c SET LOGGED' FROM streamsql.jobs", "failed t")
}

// madeAgain has a table that a publication of all tables takes in by itself.
func madeAgain(w *world) {
	create := "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT n FROM "
	w.there("CREATE PUBLICATION everything FOR ALL TABLES; " + create + w.series(20))
	w.do("CREATE TABLE t" + w.with("-cdc", "t", "'publication.name' = 'everything'"))
	followsUnlogged(w, "SELECT * FROM t", []unlogged{
		{"DROP TABLE t; " + create + w.series(10), true},
		{"ALTER TABLE t SET UNLOGGED; DELETE FROM t WHERE id = 1; ALTER TABLE t SET LOGGED", true},
	})
	w.there("ALTER TABLE t RENAME TO old; " + create + w.series(3))
	w.eventually("SELECT * FROM t", "1", "2", "3")
	w.server.Kill()
	w.there("ALTER TABLE t ALTER id TYPE int USING -id")
	w.kill()
	w.eventually("SELECT * FROM t", "-1", "-2", "-3")
	w.do("DROP TABLE t")
	w.there("DROP PUBLICATION everything")
}

func mysqlRewrites(w *world) {
	const strict = "SET sql_mode = 'STRICT_TRANS_TABLES'; "
	w.there(`CREATE TABLE t (id int PRIMARY KEY, n int, d decimal(5,2), v varchar(9)) PARTITION BY RANGE (id)
			(PARTITION a VALUES LESS THAN (100), PARTITION b VALUES LESS THAN (200), PARTITION c VALUES LESS THAN (300));
		INSERT INTO t SELECT n, n, 1.25, 'ab ' FROM ` + w.series(299) + "; CREATE TABLE bystander (id int PRIMARY KEY)")
	w.do("CREATE TABLE t" + w.with("-cdc", "t") + "; CREATE TABLE bystander" + w.with("-cdc", "bystander"))
	followsUnlogged(w, "SELECT id, n, CAST(d * 100 AS INTEGER), char_length(v) FROM t", []unlogged{
		{strict + "ALTER TABLE t MODIFY n bigint, MODIFY v varchar(20); ALTER TABLE t ADD PARTITION (PARTITION d VALUES LESS THAN (400)); OPTIMIZE TABLE t", false},
		{strict + "ALTER TABLE t MODIFY d decimal(5,1)", true},
		{strict + "/*Migration 2*/ ALTER /**/ TABLE t MODIFY v char(20)", true},
		{"ALTER TABLE t MODIFY n tinyint", true},
		{"ALTER TABLE t TRUNCATE PARTITION c; INSERT INTO bystander VALUES (1); ALTER TABLE t DROP PARTITION b", true},
		{"ALTER TABLE t REMOVE PARTITIONING; UPDATE t SET n = 1 WHERE id = 2; ALTER IGNORE TABLE t ADD UNIQUE (n)", true},
		{"CREATE TABLE ghost LIKE t; INSERT INTO ghost SELECT * FROM t WHERE id > 9; rename /* gh-ost */ table t TO old, ghost TO t; DROP TABLE old", true},
	})
	w.expect("SELECT * FROM bystander", "1")
}
