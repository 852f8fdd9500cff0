package databases

import (
	"os"
	"path/filepath"
	"strings"

	"streamsql/connectors/connectortest"
)

var mysqlCases = cases{
	{"types", mysqlTypes}, {"lost log", lostLog}, {"what cannot be followed", notFollowed}, {"cascades", cascades}, {"TLS", mysqlTLS},
	{"rewrites", mysqlRewrites},
}

// mysqlTypes passes each type through a scan, a sink, a snapshot and the log, on a server that is not in UTC.
func mysqlTypes(w *world) {
	w.there(`CREATE TABLE t (id int PRIMARY KEY, big bigint unsigned, medium mediumint unsigned, tiny tinyint, zero date, zeros datetime, ts timestamp(3) NULL,
			dt datetime(6), tm time(2), y year, e enum('a', 'it''s,'), s set('x', 'y', 'z'), bits bit(64), f float, d double, n decimal(30,10),
			latin varchar(9) CHARACTER SET latin1, c char(4), fixed binary(3), bytes blob, j json);
		CREATE TABLE back LIKE t`)
	insert := func(id string) {
		w.there("INSERT INTO t VALUES (" + id + `, 18446744073709551615, 16777215, -128, '0000-00-00', '2024-00-10 00:00:00', '2024-03-10 09:00:00.125',
			'2024-03-10 09:00:00.000001', '10:11:12.5', 2026, 'it''s,', 'x,z', 18446744073709551615, 1.2345678, 1e-300, -12345678901234567890.0000000001,
			'é€', '😀 ', X'61', X'005c27', '{"a": 1}')`)
	}
	const row = `18446744073709551615 16777215 -128 NULL NULL 2024-03-10 00:00:00.125+00 2024-03-10 09:00:00.000001 10:11:12.5 2026 it's, x,z ` +
		`18446744073709551615 1.2345678 1e-300 -12345678901234567890.0000000001 é€ 😀 \x610000 \x005c27 {"a": 1}`
	insert("1")
	w.do("CREATE TABLE copy" + w.with("-cdc", "t") + "; CREATE TABLE t" + w.with("", "t") + "; CREATE TABLE back" + w.with("", "back"))
	insert("2")
	w.eventually("SELECT * FROM copy", "1 "+row, "2 "+row)
	w.do("INSERT INTO back SELECT * FROM t")
	w.expect("SELECT * FROM back", "1 "+row, "2 "+row)
	w.expect("SELECT count(*) FROM t WHERE zero IS NULL AND big = 18446744073709551615 AND e = 'it''s,' AND ts = '2024-03-10 00:00:00.125Z'", "2")
	w.expect("SELECT count(*) FROM t WHERE latin = '😀'", "0")
	w.there("ALTER TABLE t MODIFY e enum('new', 'it''s,', 'a'); UPDATE t SET e = 'new' WHERE id = 1; UPDATE t SET tiny = 0")
	w.eventually("SELECT id, e, tiny FROM copy", "1 new 0", "2 it's, 0")
	w.there("CREATE TABLE moods (id int PRIMARY KEY, e enum('😀'))")
	w.refuses("CREATE TABLE moods"+w.with("-cdc", "moods"), "0A000", "emoji")
}

func lostLog(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY)")
	w.do("CREATE TABLE t" + w.with("-cdc", "t"))
	w.there("FLUSH BINARY LOGS; INSERT INTO t VALUES (1)")
	w.eventually("SELECT * FROM t", "1")
	w.server.Kill()
	// The server keeps a file until it has noticed that its reader is gone.
	w.eventuallyThere("SELECT count(*) FROM information_schema.processlist WHERE command = 'Binlog Dump'", "0")
	w.there("INSERT INTO t VALUES (2); RESET MASTER")
	w.kill()
	w.eventually("SELECT state, error_hint LIKE '%RESNAPSHOT%' FROM streamsql.jobs", "failed t")
	w.do("ALTER SOURCE t RESNAPSHOT")
	w.expect("SELECT * FROM t", "1", "2")
	w.there("SET GLOBAL server_id = 2")
	w.kill()
	w.eventually("SELECT state, error LIKE '%this is server 2' FROM streamsql.jobs", "failed t")
}

func notFollowed(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY, n decimal(5,2)); CREATE TABLE other LIKE t; INSERT INTO t VALUES (1, 1.25)")
	w.do("CREATE TABLE t" + w.with("-cdc", "t"))
	w.there("SET binlog_format = 'STATEMENT'; INSERT INTO other SELECT * FROM t; ALTER TABLE other DROP COLUMN n; DROP TABLE other; CREATE TABLE other LIKE t")
	w.there("INSERT INTO t VALUES (2, 0)")
	w.mirrors("SELECT * FROM t")
	file := filepath.Join(w.TempDir(), "rows")
	connectortest.Check(w, os.WriteFile(file, []byte("7\t1\n"), 0o600))
	load := "SET binlog_format = 'STATEMENT'; LOAD DATA INFILE '" + file + "' INTO TABLE "
	w.there(load + "other; SET binlog_format = 'ROW'; INSERT INTO t VALUES (3, 0)")
	w.mirrors("SELECT * FROM t")
	for _, sql := range []string{
		load + "t", "DROP INDEX `PRIMARY` ON t; ALTER TABLE t ADD PRIMARY KEY (id)", "ALTER TABLE t DROP KEY `PRIMARY`, ADD PRIMARY KEY (id)",
		"SET binlog_format = 'STATEMENT'; UPDATE t SET n = n + 1", "SET binlog_row_image = 'MINIMAL'; UPDATE t SET n = n + 1",
		"XA START 'x'; UPDATE t SET n = 0; XA END 'x'; XA PREPARE 'x'; XA ROLLBACK 'x'",
		"RENAME TABLE t TO old; RENAME TABLE other TO t",
	} {
		w.there(sql)
		w.state("t", "failed")
		w.do("ALTER SOURCE t RESNAPSHOT")
		w.expect("SELECT id, (n * 100)::int FROM t", w.there("SELECT id, CAST(n * 100 AS SIGNED) FROM t")...)
	}
}

func cascades(w *world) {
	const fix = "ALTER TABLE `test`.`gone` DROP FOREIGN KEY `a``b`; ALTER TABLE `test`.`gone` ADD CONSTRAINT `a``b` FOREIGN KEY (`p`) REFERENCES `parent` (`id`)"
	w.there(`CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
		CREATE TABLE gone (id int PRIMARY KEY, p int, CONSTRAINT "a` + "`" + `b" FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
		CREATE TABLE moved (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parent (id) ON UPDATE CASCADE);
		CREATE TABLE nulled (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL);
		CREATE USER reader; GRANT SELECT, LOCK TABLES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader`)
	w.refuses("CREATE TABLE t (id int)"+w.with("-cdc", "gone", "'username' = 'reader'"), "55000", fix)
	w.refuses("CREATE TABLE t"+w.with("-cdc", "moved"), "55000", "ON UPDATE CASCADE")
	w.refuses("CREATE TABLE t"+w.with("-cdc", "nulled"), "55000", "ON DELETE SET NULL")
	w.there("CREATE TABLE odd (id int PRIMARY KEY, \"p`\" int, FOREIGN KEY (\"p`\") REFERENCES parent (id) ON DELETE CASCADE)")
	if _, err := w.try("CREATE TABLE odd" + w.with("-cdc", "odd")); err == nil || !strings.Contains(err.Error(), "foreign key") {
		w.Errorf("a cascade on a column with a backtick: got %v", err)
	}
	w.do("CREATE TABLE parent" + w.with("-cdc", "parent"))
	w.do("CREATE TABLE nulled (id int)" + w.with("-cdc", "nulled"))
	w.do("CREATE TABLE moved" + w.with("-cdc", "moved", "'scan.on-cascade' = 'ignore'"))
	w.refuses("ALTER TABLE nulled ADD COLUMN p int", "55000", "ON DELETE SET NULL")
	w.there(fix)
	w.do("CREATE TABLE gone" + w.with("-cdc", "gone"))
	w.there("ALTER TABLE gone ADD FOREIGN KEY (id) REFERENCES parent (id); INSERT INTO gone VALUES (1, NULL), (2, NULL)")
	w.mirrors("SELECT * FROM gone")

	const failure = "SELECT state, error LIKE '%foreign key with ON DELETE CASCADE%' FROM streamsql.jobs WHERE name = 'gone'"
	w.there("ALTER TABLE gone ADD CONSTRAINT late FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE")
	w.eventually(failure, "failed t")
	w.refuses("ALTER SOURCE gone RESNAPSHOT", "55000", "`late`")
	w.there("ALTER TABLE gone DROP FOREIGN KEY late")
	w.do("ALTER SOURCE gone RESNAPSHOT")
	w.there("ALTER TABLE gone ADD q int REFERENCES parent (id) ON DELETE CASCADE")
	w.eventually(failure, "failed t")
	w.do("ALTER TABLE gone SET ('scan.on-cascade' = 'ignore')")
	w.there("DELETE FROM gone WHERE id = 1")
	w.eventually("SELECT id FROM gone", "2")
}
