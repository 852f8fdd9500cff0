package databases

import "strings"

var postgresCases = cases{
	{"types", postgresTypes}, {"large values", largeValues}, {"slot", slot}, {"lost slot", lostSlot}, {"truncate", truncate},
	{"replica identity", replicaIdentity}, {"partitions", partitions}, {"own publication", ownPublication},
	{"broken connection", brokenConnection}, {"TLS", postgresTLS},
	{"rewrites", postgresRewrites}, {"partition changes", postgresPartitionChanges}, {"made again", madeAgain},
}

const (
	slots   = "SELECT count(*) FROM pg_replication_slots WHERE NOT temporary"
	inUTC   = "SET DateStyle = ISO; "
	slotLSN = "(SELECT confirmed_flush_lsn FROM pg_replication_slots)"
)

// postgresTypes passes each type through a scan, both sinks, a snapshot and the stream.
func postgresTypes(w *world) {
	w.there(`CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN cents AS numeric(8,2);
		CREATE TABLE t (id int PRIMARY KEY, b bool, f real, d float8, n numeric, c char(3), bytes bytea, day date, tm time(3), ts timestamp, tz timestamptz,
			iv interval, u uuid, j json, jb jsonb, list text[], m mood, ip inet, price cents);
		CREATE TABLE upserted (LIKE t INCLUDING ALL); CREATE TABLE appended (LIKE t)`)
	insert := func(id string) {
		w.there("INSERT INTO t VALUES (" + id + `, true, 0.1, 1e-300, 123456789012345678901234567890.50, 'a', '\x005c27', '0044-03-15 BC', '10:00:00.125', 'infinity',
			'2024-03-10 02:30:00+05', '1 year -2 days 03:04:05.6', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":  1}', '{"b": "\n"}', ARRAY['x,"\', NULL], 'ok', '10.0.0.1', 1.5);
			INSERT INTO t (id, n, d) VALUES (-` + id + ", 'NaN', '-Infinity')")
	}
	insert("1")
	w.do("CREATE TABLE copy" + w.with("-cdc", "t"))
	insert("2")
	want := w.there(inUTC + "SELECT * FROM t")
	w.eventually("SELECT * FROM copy", want...)
	for _, table := range []string{"upserted", "appended"} {
		w.do("CREATE TABLE " + table + w.with("", "public."+table))
		w.do("CREATE TABLE IF NOT EXISTS t" + w.with("", "t"))
		w.do("INSERT INTO " + table + " SELECT * FROM t")
		w.same(w.there(inUTC+"SELECT * FROM "+table), want...)
		w.expect("SELECT * FROM "+table, want...)
	}
	w.expect("SELECT t.id FROM (VALUES ('10.0.0.1'), ('not an address')) l (ip) JOIN t FOR SYSTEM_TIME AS OF PROCTIME() ON t.ip = l.ip", "1", "2")
}

func largeValues(w *world) {
	for _, identity := range []string{"DEFAULT", "FULL"} {
		w.there(`CREATE TABLE t (id int PRIMARY KEY, n int, big text); ALTER TABLE t ALTER big SET STORAGE EXTERNAL, REPLICA IDENTITY ` + identity + `;
			INSERT INTO t VALUES (1, 0, repeat('x', 50000))`)
		w.do("CREATE TABLE t" + w.with("-cdc", "t"))
		w.there("UPDATE t SET n = 1")
		w.there("INSERT INTO t VALUES (2, 0, repeat('y', 50000)); UPDATE t SET n = n + 1; UPDATE t SET id = id + 10")
		w.eventually("SELECT id, n, length(big), right(big, 1) FROM t", "11 2 50000 x", "12 1 50000 y")
		w.do("DROP TABLE t")
		w.there("DROP TABLE t")
	}
}

func slot(w *world) {
	w.there("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE unwatched (id int)")
	w.do("CREATE TABLE a" + w.with("-cdc", "a") + "; CREATE TABLE b" + w.with("-cdc", "b"))
	w.same(w.there(slots), "1")
	w.there("INSERT INTO unwatched VALUES (1)")
	w.eventuallyThere("SELECT "+slotLSN+" >= '"+w.there("SELECT pg_current_wal_lsn()")[0]+"'", "t")

	// Whatever the slot has passed is still there after a kill, though the stream is held.
	w.there("INSERT INTO a VALUES (1)")
	w.eventuallyThere("SELECT "+slotLSN+" >= '"+w.there("SELECT pg_current_wal_lsn()")[0]+"'", "t")
	flags := w.server.Flags
	w.server.Flags = append(flags, "--paused")
	w.kill()
	w.server.Flags = flags
	w.state("a", "paused")
	w.expect("SELECT * FROM a", "1")
	w.do("ALTER JOB a RESUME")

	w.do("DROP TABLE a")
	w.eventuallyThere("SELECT tablename FROM pg_publication_tables", "b")
	w.do("DROP TABLE b")
	w.eventuallyThere(slots+" UNION ALL SELECT count(*) FROM pg_publication", "0", "0")

	// A slot that cannot be dropped now is dropped later, even after a kill.
	w.do("CREATE TABLE a" + w.with("-cdc", "a", "'slot.name' = 'mine'"))
	w.same(w.there("SELECT slot_name FROM pg_replication_slots WHERE NOT temporary"), "mine")
	w.Crash()
	w.do("DROP TABLE a")
	w.kill()
	w.Start()
	w.eventuallyThere(slots, "0")
}

func lostSlot(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	w.do("CREATE TABLE t" + w.with("-cdc", "t") + "; CREATE MATERIALIZED VIEW v AS SELECT sum(id) FROM t")
	w.server.Kill()
	w.eventuallyThere("SELECT count(*) FROM pg_replication_slots WHERE active", "0")
	w.there("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots; UPDATE t SET id = 5 WHERE id = 1")
	w.kill()
	w.eventually("SELECT state, error_hint LIKE '%RESNAPSHOT%' FROM streamsql.jobs WHERE name = 't'", "failed t")
	w.do("ALTER SOURCE t RESNAPSHOT")
	w.expect("SELECT * FROM v", "7")
	w.there("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (9)")
	w.kill()
	w.state("t", "failed")
	w.do("ALTER SOURCE t RESNAPSHOT")
	w.there("INSERT INTO t VALUES (10)")
	w.eventually("SELECT * FROM v", "19")
}

// brokenConnection has a stream recover while the database writes nothing at all.
func brokenConnection(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY)")
	w.do("CREATE TABLE t" + w.with("-cdc", "t"))
	const active = "SELECT active_pid FROM pg_replication_slots WHERE active AND NOT temporary"
	w.eventuallyThere("SELECT count(*) FROM ("+active+") a", "1")
	old := w.there(active)[0]
	w.there("SELECT pg_terminate_backend(" + old + ")")
	w.eventuallyThere("SELECT count(*) FROM ("+active+") a WHERE active_pid <> "+old, "1")
	w.state("t", "running")
}

func truncate(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 3000)")
	w.do("CREATE TABLE t" + w.with("-cdc", "t"))
	w.do("DECLARE c CURSOR FOR SUBSCRIBE (SELECT count(*) FROM t) WITH (changelog = 'upsert', snapshot = false)")
	w.there("TRUNCATE t; INSERT INTO t SELECT generate_series(2000, 6999)")
	w.eventually("SELECT count(*) FROM t", "5000")
	w.expect("FETCH 10 FROM c", "+U 5000")
	w.do("CLOSE c")
}

func replicaIdentity(w *world) {
	w.there(`CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t REPLICA IDENTITY NOTHING; CREATE UNLOGGED TABLE u (id int PRIMARY KEY);
		CREATE TABLE d (id int PRIMARY KEY DEFERRABLE); CREATE TABLE g (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED); INSERT INTO g VALUES (1)`)
	w.refuses("CREATE TABLE t"+w.with("-cdc", "t"), "55000", "ALTER TABLE t REPLICA IDENTITY DEFAULT")
	w.refuses("CREATE TABLE t"+w.with("-cdc", "u"), "55000", "SET LOGGED")
	w.refuses("CREATE TABLE t"+w.with("-cdc", "d"), "55000", "NOT DEFERRABLE")
	w.refuses("CREATE TABLE t (id int, twice int)"+w.with("-cdc", "g"), "0A000", "generated")
	w.do("CREATE TABLE g" + w.with("-cdc", "g"))
	w.expect("SELECT * FROM g", "1")
}

func partitions(w *world) {
	w.there(`CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
		CREATE TABLE high PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, 'a'), (20, 'b')`)
	w.do("CREATE TABLE t" + w.with("-cdc", "t"))
	w.there("UPDATE t SET id = id + 10")
	w.eventually("SELECT * FROM t", "11 a", "30 b")

	// A stream gives the changes of a partition to its table alone.
	w.refuses("CREATE TABLE high"+w.with("-cdc", "high"), "0A000", "slot.name")
	w.do("DROP TABLE high")
	w.do("CREATE TABLE high" + w.with("-cdc", "high", "'slot.name' = 'apart'"))
	w.there("CREATE TABLE late (LIKE t INCLUDING ALL); INSERT INTO t VALUES (12, 'c')")
	w.mirrors("SELECT * FROM high")
	w.mirrors("SELECT * FROM t")
	w.do("CREATE TABLE late" + w.with("-cdc", "late"))
	w.there("ALTER TABLE t ATTACH PARTITION late FOR VALUES FROM (100) TO (200)")
	w.state("late", "failed")
}

func ownPublication(w *world) {
	w.there("CREATE TABLE t (id int PRIMARY KEY); CREATE ROLE reader LOGIN REPLICATION; GRANT USAGE ON SCHEMA public TO reader; GRANT SELECT ON t TO reader")
	options := []string{"'username' = SECRET who", `'publication.name' = 'it''s "P"'`}
	w.do("CREATE SECRET who AS 'reader'")
	w.refuses("CREATE TABLE t"+w.with("-cdc", "t", options[0]), "55000", "CREATE PUBLICATION")
	w.there("ALTER TABLE t OWNER TO reader; ALTER ROLE reader NOREPLICATION")
	w.refuses("CREATE TABLE t"+w.with("-cdc", "t", options[0]), "42501", "ALTER ROLE")
	w.there("ALTER ROLE reader REPLICATION")
	w.refuses("CREATE TABLE t"+w.with("-cdc", "t", options[0]), "55000", "GRANT CREATE ON DATABASE")
	w.there("ALTER TABLE t OWNER TO CURRENT_USER; GRANT SELECT ON t TO reader")
	w.there(`CREATE PUBLICATION "it's ""P""" FOR TABLE t`)
	w.do("CREATE TABLE t" + w.with("-cdc", "t", strings.Join(options, ", ")))
	w.there("INSERT INTO t VALUES (1)")
	w.eventually("SELECT * FROM t", "1")
	w.do("DROP TABLE t; DROP SECRET who")
	w.eventuallyThere(slots+" UNION ALL SELECT count(*) FROM pg_publication", "0", "1")
}
