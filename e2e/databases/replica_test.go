package databases

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var replicaCases = cases{
	{"changes", changes}, {"unfit tables", unfitTables}, {"altering the copy", alteringTheCopy}, {"changed upstream", changedUpstream},
	{"large table", largeTable}, {"versions", versions}, {"transfers", transfers},
}

func changes(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY, v varchar(9), n int); INSERT INTO t VALUES (1, 'a', 1), (2, '', NULL)")
	w.do("CREATE SOURCE t" + w.with("-cdc", "t"))
	w.expect("SELECT * FROM t", "1 a 1", "2  NULL")
	w.do("CREATE TABLE few (n bigint, id int, twice AS n * 2)" + w.with("-cdc", "t") + "; CREATE INDEX ON few (n); CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM t")
	w.expect("SELECT DISTINCT job FROM streamsql.operators", "v")
	if created := w.do("SHOW CREATE TABLE few"); !strings.Contains(created[0], "CREATE SOURCE") {
		w.Fatal(created)
	}
	w.refuses("EXPLAIN JOB t", "42809", "no plan")
	w.refuses("DELETE FROM few", "42809", "can only be read")
	w.refuses("DROP JOB t", "2BP01", "requires it")
	w.refuses("CREATE UNIQUE INDEX ON t (n)", "0A000", "replicated")
	w.there(`UPDATE t SET id = 3, n = 5 WHERE id = 1; DELETE FROM t WHERE id = 2;
		BEGIN; INSERT INTO t VALUES (7, 'x', 7), (8, 'y', 8); DELETE FROM t WHERE id = 7; UPDATE t SET v = '' WHERE id = 8; COMMIT;
		BEGIN; INSERT INTO t VALUES (9, 'no', 9); ROLLBACK`)
	w.eventually("SELECT * FROM t", "3 a 5", "8  8")
	w.expect("SELECT * FROM v", "2 13")
	w.expect("SELECT * FROM few WHERE n = 5", "5 3 10")
	w.do("ALTER SOURCE t PAUSE")
	w.state("few", "paused")
	w.there("TRUNCATE TABLE t; INSERT INTO t VALUES (8, 'z', 1)")
	w.expect("SELECT * FROM v", "2 13")
	w.do("ALTER SOURCE t RESUME")
	w.eventually("SELECT * FROM v", "1 1")
	w.do("DROP TABLE few")
	w.there("INSERT INTO t SELECT n + 100, 'many', 1 FROM " + w.series(5000))
	w.eventually("SELECT * FROM v", "5001 5001")
}

func unfitTables(w *world) {
	w.there("CREATE TABLE heap (id int); CREATE VIEW seen AS SELECT * FROM heap; CREATE TABLE t (id int PRIMARY KEY, v varchar(5)); INSERT INTO t VALUES (1, 'x')")
	w.refuses("CREATE TABLE a"+w.with("-cdc", "heap"), "55000", "ADD PRIMARY KEY")
	w.refuses("CREATE TABLE a"+w.with("-cdc", "seen"), "42809", "not a table")
	w.refuses("CREATE TABLE a (id int, v text PRIMARY KEY)"+w.with("-cdc", "t"), "42P16", "Declare PRIMARY KEY")
	w.refuses("CREATE TABLE a (id int, v int)"+w.with("-cdc", "t"), "22P02", `column "v"`)
	w.refuses("SELECT * FROM a", "55000", "has not been copied")
	w.state("a", "failed")
	w.there("UPDATE t SET v = '5'")
	w.do("ALTER JOB a RESUME")
	w.eventually("SELECT * FROM a", "1 5")
}

func alteringTheCopy(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 2, 3), (4, 5, 6)")
	w.do("CREATE TABLE t (id int, a int)" + w.with("-cdc", "t") + "; CREATE MATERIALIZED VIEW v AS SELECT sum(a) FROM t")
	w.do("ALTER TABLE t ADD COLUMN b int")
	w.expect("SELECT * FROM t", "1 2 3", "4 5 6")
	w.refuses("ALTER TABLE t ADD COLUMN c int", "42703", `"c"`)
	w.do("ALTER TABLE t DROP COLUMN b")
	before := w.do("SELECT rows_in FROM streamsql.jobs WHERE name = 'v'")
	w.do("ALTER SOURCE t RESNAPSHOT")
	w.expect("SELECT rows_in FROM streamsql.jobs WHERE name = 'v'", before...)
	w.there("UPDATE t SET a = a + 1")
	w.eventually("SELECT * FROM v", "9")
}

func changedUpstream(w *world) {
	w.there("CREATE TABLE t (unused int, id int PRIMARY KEY, n int, v varchar(5)); INSERT INTO t VALUES (0, 1, 1, 'a')")
	w.do("CREATE TABLE t (id int, n bigint, v text)" + w.with("-cdc", "t"))
	w.server.Kill()
	changes := "ALTER TABLE t ALTER n TYPE bigint, ADD extra int"
	if w.connector == "mysql" {
		changes = "ALTER TABLE t MODIFY n bigint unsigned AFTER v, ADD extra int FIRST, CHANGE v V varchar(50) CHARACTER SET latin1"
	}
	w.there(`INSERT INTO t VALUES (0, 2, 2, 'b'); ALTER TABLE t DROP COLUMN unused; INSERT INTO t VALUES (3, 3, 'c'); ` + changes + `;
		CREATE INDEX i ON t (n); INSERT INTO t (id, n, v) VALUES (4, 9999999999, 'é')`)
	w.kill()
	w.mirrors("SELECT id, n, v FROM t")
	w.kill()
	w.there("UPDATE t SET n = 7 WHERE id = 1")
	w.mirrors("SELECT id, n, v FROM t")
	w.there("ALTER TABLE t DROP COLUMN v; UPDATE t SET n = 8 WHERE id = 1")
	w.state("t", "failed")
	w.do("ALTER TABLE t DROP COLUMN v")
	w.expect("SELECT * FROM t", w.there("SELECT id, n FROM t")...)
	w.state("t", "running")
}

// largeTable is copied in pieces, the second time after a first attempt has left some.
func largeTable(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY, v varchar(1)); INSERT INTO t SELECT n, CASE n WHEN 70000 THEN 'x' ELSE '1' END FROM " + w.series(70000))
	w.refuses("CREATE TABLE t (id int, v int)"+w.with("-cdc", "t"), "22P02", `column "v"`)
	w.there("DELETE FROM t WHERE id IN (1, 70000)")
	w.refuses("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t", "55000", "has not been copied")
	w.kill()
	w.eventually("SELECT count(*), min(id), sum(v) FROM t", "69998 2 69998")
	w.eventually("SELECT * FROM v", "69998")
}

// versions checks that transactions which arrive together keep the versions that a temporal join needs.
func versions(w *world) {
	w.there("CREATE TABLE rates (id int PRIMARY KEY, rate int, day date); INSERT INTO rates VALUES (1, 1, '2024-01-01')")
	w.do("CREATE TABLE rates (id int, rate int, day timestamp, WATERMARK FOR day AS day)" + w.with("-cdc", "rates") + `;
		CREATE TABLE orders (id int, ts timestamp, WATERMARK FOR ts AS ts);
		CREATE MATERIALIZED VIEW v AS SELECT rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts r ON r.id = o.id`)
	w.do("INSERT INTO orders VALUES (1, '2024-01-02 12:00'), (1, '2024-01-03 12:00'), (1, '2024-01-09')")
	w.do("ALTER TABLE rates PAUSE")
	for day := 2; day <= 4; day++ {
		w.there(fmt.Sprintf("UPDATE rates SET rate = %d, day = '2024-01-0%[1]d'", day))
	}
	w.do("ALTER TABLE rates RESUME")
	w.eventually("SELECT * FROM v", "2", "3")
}

// transfers takes snapshots under writes, kills both sides, and never sees part of a transaction.
// Its keys are text, which MariaDB does not order by its bytes.
func transfers(w *world) {
	const seed, accounts = 7, 200
	for _, table := range []string{"a", "b"} {
		w.there(fmt.Sprintf(`CREATE TABLE %s (name varchar(9) %s PRIMARY KEY, balance int);
			INSERT INTO %[1]s SELECT concat(CASE n %% 2 WHEN 0 THEN 'k' ELSE 'K' END, n), 0 FROM %[3]s`, table, w.collation(), w.series(accounts)))
	}
	var stop atomic.Bool
	var writing sync.WaitGroup
	finish := func() {
		stop.Store(true)
		writing.Wait()
	}
	defer finish()
	writing.Go(func() {
		for random := rand.New(rand.NewPCG(seed, 1)); !stop.Load(); time.Sleep(10 * time.Millisecond) {
			sql := ""
			for range 10 {
				n := 2 + 2*random.IntN(accounts/2)
				sql += fmt.Sprintf(`BEGIN; UPDATE a SET balance = balance - %d WHERE name = 'k%[1]d'; UPDATE b SET balance = balance + %[1]d WHERE name = 'K%d';
					DELETE FROM b WHERE name = 'n%[1]d'; INSERT INTO b VALUES ('n%[1]d', 0); COMMIT;`, n, n-1)
			}
			_, _ = w.Query(sql) // It fails while the database is down.
		}
	})
	w.do("CREATE TABLE a" + w.with("-cdc", "a"))
	w.do("CREATE TABLE b" + w.with("-cdc", "b"))
	w.do("CREATE MATERIALIZED VIEW total AS SELECT sum(balance) FROM (SELECT * FROM a UNION ALL SELECT * FROM b) u")
	random := rand.New(rand.NewPCG(seed, 2))
	for round := range 10 {
		for range 1 + random.IntN(20) {
			w.expect("SELECT * FROM total", "0")
			time.Sleep(5 * time.Millisecond)
		}
		switch round {
		case 3, 8:
			w.Crash()
			w.Start()
		case 6:
			w.do("ALTER SOURCE a RESNAPSHOT")
		default:
			w.kill()
		}
	}
	finish()
	w.mirrors("SELECT * FROM a")
	w.mirrors("SELECT * FROM b")
	w.expect("SELECT * FROM total", "0")
	w.expect("SELECT count(*) > 0 FROM a WHERE balance <> 0", "t")
}

// collation is one that does not order text by its bytes, if the database has any.
func (w *world) collation() string {
	if w.connector == "postgres" && len(w.there("SELECT 1 FROM pg_collation WHERE collname = 'en-x-icu'")) > 0 {
		return `COLLATE "en-x-icu"`
	}
	return ""
}
