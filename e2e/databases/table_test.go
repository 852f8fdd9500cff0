package databases

import (
	"fmt"
	"strings"
)

var tableCases = cases{
	{"refusals", refusals}, {"filters", filters}, {"awkward names", awkwardNames}, {"bad rows", badRows}, {"scan resumes", scanResumes},
	{"lookups", lookups}, {"lookup retractions", lookupRetractions}, {"upserts", upserts}, {"swapped keys", swappedKeys}, {"outage", outage},
}

func refusals(w *world) {
	w.there("CREATE TABLE t (id int, v text)")
	w.refuses("CREATE TABLE a (id int)"+w.with("", "absent"), "42P01", `"absent" does not exist`)
	w.refuses("CREATE TABLE a (nope int)"+w.with("", "t"), "42703", `"nope"`)
	w.refuses("CREATE TABLE a (id int)"+w.with("", "t", "'username' = 'stranger'", "'password' = 'x'"), map[string]string{"postgres": "28000", "mysql": "28P01"}[w.connector], "stranger")
	w.refuses("CREATE TABLE a (id int)"+w.with("", "t", "'ssl-mode' = 'require'"), "08006", "TLS")
	w.refuses("CREATE TABLE a (id int)"+w.with("", "t", "'tabel' = 'x'"), "22023", "tabel")
	w.refuses("CREATE TABLE a (id int) WITH ('connector' = 'jdbc', 'url' = 'jdbc:oracle:thin:u/p@h', 'table-name' = 't')", "22023", "jdbc:postgresql://")
	// The table is absent, which an error would say if the database were asked.
	w.do("CREATE USER plain; GRANT CREATE, USAGE ON SCHEMA public TO plain")
	w.do("SET ROLE plain")
	for _, definition := range []string{w.with("", "absent"), w.with("-cdc", "absent"), " (id int PRIMARY KEY)" + w.with("-cdc", "absent")} {
		w.refuses("CREATE TABLE a"+definition, "42501", "connector")
	}
	w.do("RESET ROLE")
	w.do("CREATE TABLE a (id int PRIMARY KEY, v text) WITH ('connector' = 'jdbc', 'table-name' = 't', " + w.Options() + ")")
	w.refuses("INSERT INTO a VALUES (1, 'x')", "42P10", "ADD UNIQUE")
	w.refuses("SELECT * FROM (VALUES (1)) l (n) JOIN a FOR SYSTEM_TIME AS OF PROCTIME() ON a.id > l.n", "0A000", "without an equality")
}

// filters compares each condition with its result on a stored copy.
func filters(w *world) {
	w.there(`CREATE TABLE t (id int PRIMARY KEY, name varchar(10), price decimal(10,3), day date, code varchar(5));
		INSERT INTO t VALUES (1, 'a', 1.004, '2024-01-01', '10'), (2, 'A', 1.5, '2024-02-01', '9'), (3, 'b ', NULL, NULL, '010'), (4, NULL, -2, '2023-01-01', NULL),
			(5, 'it''s \', 7, '2024-01-01', '7')`)
	w.do("CREATE TABLE t (id bigint, name text, price numeric(10,2), day date, code int)" + w.with("", "t") + "; CREATE TABLE copy AS SELECT * FROM t")
	for _, condition := range []string{
		"id = 2", "id IN (1, 3, 99999999999)", "id > 1 AND id <= 4", "id <> 3", "3 > id", "id = 1 OR id = 5", "name = 'a'", "name <> 'a'", "name < 'a'", "name = 'b'",
		`name = 'it''s \'`, "name IS NULL", "day IS NOT NULL", "price = 1.00", "price <= 1", "price < 'NaN'", "day >= '2024-01-01'", "day < 'infinity'",
		"code = 10", "code < 10", "id = NULL", "name = '😀'",
	} {
		want := w.do("SELECT * FROM copy WHERE " + condition)
		w.expect("SELECT * FROM t WHERE "+condition, want...)
		w.do("CREATE MATERIALIZED VIEW v AS SELECT * FROM t WHERE " + condition)
		w.expect("SELECT * FROM v", want...)
		w.do("DROP MATERIALIZED VIEW v")
	}
	w.expect("SELECT count(*) FROM t", "5")
	w.do("CREATE MATERIALIZED VIEW v AS SELECT name FROM t WHERE id > 3")
	w.expect("SELECT rows_in FROM streamsql.jobs WHERE name = 'v'", "2")
}

func awkwardNames(w *world) {
	const name = "a\"b`c'; DROP TABLE x; --\\"
	quoted, value := `"`+strings.ReplaceAll(name, `"`, `""`)+`"`, "'"+strings.ReplaceAll(name, "'", "''")+"'"
	w.there(fmt.Sprintf(`CREATE TABLE %s (%[1]s varchar(50) PRIMARY KEY, "Order" int)`, quoted))
	w.do("CREATE TABLE t" + w.with("", name) + "; CREATE TABLE c" + w.with("-cdc", name))
	w.do("INSERT INTO t VALUES (" + value + ", 1), ('', NULL)")
	w.same(w.there("SELECT * FROM "+quoted), name+" 1", " NULL")
	w.expect(`SELECT "order" FROM t WHERE `+strings.ToLower(quoted)+" = "+value, "1")
	w.eventually("SELECT * FROM c", name+" 1", " NULL")
}

func badRows(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY, v varchar(9)); INSERT INTO t VALUES (1, '5'), (2, 'five'), (3, '6')")
	w.do("CREATE TABLE t (id int, v int)" + w.with("", "t"))
	w.refuses("SELECT * FROM t", "22P02", `column "v"`)
	w.do("CREATE MATERIALIZED VIEW v WITH (on_error = 'skip') AS SELECT * FROM t")
	w.expect("SELECT * FROM v", "1 5", "3 6")
	w.expect("SELECT convert_from(raw, 'UTF8') LIKE '%five%' FROM streamsql.bad_rows WHERE job = 'v'", "t")
}

// scanResumes stops a job at a row that it cannot read, some chunks into a table, and lets it go on from its checkpoint.
func scanResumes(w *world) {
	for i, key := range []string{", PRIMARY KEY (a, b)", ""} {
		table := fmt.Sprint("t", i)
		w.there(fmt.Sprintf(`CREATE TABLE %s (a int, b varchar(9), v varchar(9)%s);
			INSERT INTO %[1]s SELECT n %% 7, concat('k', n), CASE WHEN n = 6999 THEN 'x' ELSE '1' END FROM %[3]s`, table, key, w.series(7000)))
		w.do("CREATE TABLE " + table + " (a int, b text, v int)" + w.with("", table))
		w.refuses("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n, count(DISTINCT b) AS keys, sum(a + v) FROM "+table, "22P02", table)
		w.there("UPDATE " + table + " SET v = '1' WHERE v = 'x'")
		w.kill()
		w.state("v", "finished")
		w.expect("SELECT * FROM v", "7000 7000 28000")
		w.do("DROP MATERIALIZED VIEW v")
	}
}

func lookups(w *world) {
	w.there(`CREATE TABLE rates (code varchar(5), tier int, rate int, PRIMARY KEY (code, tier));
		INSERT INTO rates VALUES ('eur', 1, 10), ('eur', 2, 20), ('usd', 1, 30)`)
	w.do("CREATE TABLE rates" + w.with("", "rates") + "; CREATE TABLE cached" + w.with("", "rates", "'lookup.cache' = 'partial'", "'lookup.partial-cache.expire-after-write' = '1 h'"))
	w.do(`CREATE TABLE orders (id int, code text, tier bigint, ts timestamptz DEFAULT now(), p AS PROCTIME(), WATERMARK FOR ts AS ts);
		INSERT INTO orders (id, code, tier) VALUES (1, 'eur', 2), (2, 'EUR', 1), (3, NULL, 1), (4, 'usd', 99999999999), (5, 'eur', 2)`)
	join := func(table, condition string) string {
		return "SELECT id, rate FROM orders o LEFT JOIN " + table + " FOR SYSTEM_TIME AS OF o.p r ON r.code = o.code" + condition
	}
	w.expect(join("rates", " AND rate < 30"), "1 10", "1 20", "2 NULL", "3 NULL", "4 NULL", "5 10", "5 20")
	w.do("CREATE MATERIALIZED VIEW fresh AS " + join("rates", " AND r.tier = o.tier") + "; CREATE MATERIALIZED VIEW kept AS " + join("cached", " AND r.tier = o.tier"))
	w.there("UPDATE rates SET rate = rate + 1")
	w.do("INSERT INTO orders (id, code, tier) VALUES (6, 'eur', 2), (7, 'usd', 1)")
	w.expect("SELECT * FROM fresh", "1 20", "2 NULL", "3 NULL", "4 NULL", "5 20", "6 21", "7 31")
	w.expect("SELECT * FROM kept WHERE id > 5", "6 20", "7 31")
	w.expect("SELECT count(*), count(rate) FROM (SELECT 'eur' AS code, n AS tier FROM generate_series(1, 9000) n) o LEFT JOIN rates FOR SYSTEM_TIME AS OF PROCTIME() r ON r.code = o.code AND r.tier = o.tier", "9000 2")
}

func lookupRetractions(w *world) {
	w.there("CREATE TABLE names (id int PRIMARY KEY, name text); INSERT INTO names VALUES (1, 'old')")
	w.do("CREATE TABLE names" + w.with("", "names") + `; CREATE TABLE t (id int PRIMARY KEY, ref int); INSERT INTO t VALUES (1, 1), (2, 2);
		CREATE MATERIALIZED VIEW v AS SELECT name, count(*) FROM t LEFT JOIN names FOR SYSTEM_TIME AS OF PROCTIME() n ON n.id = t.ref GROUP BY name`)
	w.expect("SELECT * FROM v", "old 1", "NULL 1")
	w.do("CHECKPOINT")
	w.there("UPDATE names SET name = 'new'; INSERT INTO names VALUES (2, 'two')")
	w.kill()
	w.do("INSERT INTO t VALUES (3, 1)")
	w.do("DELETE FROM t WHERE id < 3")
	w.expect("SELECT * FROM v", "new 1")
}

// upserts has insert, delete and insert of one key in one flush, a table that is all key, and a key that is already there.
func upserts(w *world) {
	w.there(`CREATE TABLE rows_out (id int PRIMARY KEY, v text); INSERT INTO rows_out VALUES (1, 'there'), (9, 'stays');
		CREATE TABLE keys_out (a int, b int, PRIMARY KEY (b, a)); INSERT INTO keys_out VALUES (1, 1)`)
	w.do("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE rows_out" + w.with("", "rows_out") + "; CREATE TABLE keys_out" + w.with("", "keys_out"))
	w.do("CREATE JOB j AS INSERT INTO rows_out SELECT * FROM t; CREATE JOB k AS INSERT INTO keys_out SELECT id, id FROM t")
	for _, sql := range []string{
		"INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a')", "DELETE FROM t WHERE id > 1", "INSERT INTO t VALUES (2, 'b')", "UPDATE t SET v = NULL WHERE id = 1",
	} {
		w.do(sql)
		w.do("SHOW JOBS") // Each change gets a step of its own.
	}
	w.do("CHECKPOINT")
	w.same(w.there("SELECT * FROM rows_out"), "1 NULL", "2 b", "9 stays")
	w.same(w.there("SELECT * FROM keys_out"), "1 1", "2 2")
}

// swappedKeys has a sink whose key is not the query's.
func swappedKeys(w *world) {
	w.there("CREATE TABLE seats (seat int PRIMARY KEY, id int)")
	w.do("CREATE TABLE t (id int PRIMARY KEY, seat int); INSERT INTO t SELECT n, n FROM generate_series(0, 2999) n; CREATE TABLE seats" + w.with("", "seats"))
	w.do("CREATE JOB j AS INSERT INTO seats SELECT seat, id FROM t")
	for _, change := range []string{"seat = seat # 1", "seat = seat # 1 WHERE id % 4 = 0", "seat = 2999 - seat", "seat = id # 3"} {
		w.do("UPDATE t SET " + change)
	}
	w.do("CHECKPOINT")
	w.same(w.there("SELECT seat, id FROM seats"), w.do("SELECT seat, id FROM t")...)
}

// outage stops only the jobs that need the database. They say why, and catch up.
func outage(w *world) {
	w.there("CREATE TABLE log (id int); CREATE TABLE names (id int PRIMARY KEY); INSERT INTO names VALUES (1), (2)")
	w.do("CREATE TABLE log" + w.with("", "log") + "; CREATE TABLE names" + w.with("", "names") + "; CREATE TABLE c" + w.with("-cdc", "names"))
	w.do(`CREATE TABLE a (id int, ts timestamptz DEFAULT now(), WATERMARK FOR ts AS ts); CREATE JOB j AS INSERT INTO log SELECT id FROM a;
		CREATE MATERIALIZED VIEW other AS SELECT count(*) FROM a;
		CREATE MATERIALIZED VIEW found AS SELECT a.id FROM a JOIN names FOR SYSTEM_TIME AS OF PROCTIME() n ON n.id = a.id`)
	w.do("INSERT INTO a (id) VALUES (1)")
	w.do("CHECKPOINT")
	w.Crash()
	w.do("INSERT INTO a (id) VALUES (2), (3)")
	w.eventually("SELECT name FROM streamsql.jobs WHERE state = 'retrying' AND error_code = '08006'", "j", "found", "c")
	w.expect("SELECT * FROM other", "3")
	w.expect("SELECT * FROM c", "1", "2")
	w.Start()
	w.there("INSERT INTO names VALUES (4)")
	w.eventuallyThere("SELECT * FROM log", "1", "2", "3")
	w.eventually("SELECT * FROM found", "1", "2")
	w.eventually("SELECT * FROM c", "1", "2", "4")
	w.eventually("SELECT DISTINCT state FROM streamsql.jobs", "running")
}
