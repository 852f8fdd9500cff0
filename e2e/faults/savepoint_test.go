package faults

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/dyntable"
	"streamsql/internal/sqlerr"
	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestRestoredJobIsANewIncarnation(t *testing.T) {
	s, w, config := startProbed(t)
	s.run("CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM numbers")
	s.offer(w, 2, "j", "(2)")
	s.run("CREATE SAVEPOINT s")
	s.expect("SELECT name, location FROM streamsql.savepoints", "(s,/data/savepoints/s)")
	s.offer(w, 3, "j", "(3)")
	s.expectWritten(w, "+(1,0) +(2,0) +(3,0)")
	s.stop()

	config.Dir = "/restored"
	if _, err := dyntable.Restore(context.Background(), dyntable.Location{Path: "/data/savepoints/s"}, config); err != nil {
		t.Fatal(err)
	}
	s = start(t, config)
	s.offer(w, 4, "j", "(4)")
	s.expectWritten(w, "+(3,0) +(4,0)")
	s.expect("SHOW SAVEPOINTS", "")
}

func TestSavepointStatements(t *testing.T) {
	s, _, config := startProbed(t)
	s.run("CREATE SAVEPOINT a TO '/saves/a'", `CREATE SAVEPOINT ".."`)
	s.expect("SELECT location FROM streamsql.savepoints", "(/data/savepoints/%2E%2E) (/saves/a)")
	s.expectError("CREATE SAVEPOINT a", sqlerr.DuplicateObject)
	s.expectError("CREATE SAVEPOINT b TO '/saves'", sqlerr.DuplicateFile)
	s.expectError("CREATE SAVEPOINT b TO '/data/store/b'", sqlerr.InvalidParameterValue)
	s.expectError("CREATE SAVEPOINT b TO 'ftp://example.invalid/b'", sqlerr.FeatureNotSupported)
	s.expectError("CREATE SAVEPOINT b TO '/saves/b' WITH ('s3.region' = 'x')", sqlerr.InvalidParameterValue)
	s.expectError("BEGIN; CREATE SAVEPOINT b", sqlerr.ActiveTransaction)
	s.run("ROLLBACK", "CREATE ROLE plain", "SET ROLE plain")
	s.expectError("CREATE SAVEPOINT b", sqlerr.InsufficientPrivilege)
	s.expectError("DROP SAVEPOINT a", sqlerr.InsufficientPrivilege)
	s.run("RESET ROLE")

	restore := func(source, dir string, want sqlerr.Code) {
		t.Helper()
		if _, err := dyntable.Restore(context.Background(), dyntable.Location{Path: source}, configure(config.FS, dir, nil)); !sqlerr.Is(err, want) {
			t.Errorf("restoring %s into %s: got %v, want an error %s", source, dir, err, want)
		}
	}
	restore("/saves/a", "/data", sqlerr.DuplicateFile)
	restore("/saves", "/new", sqlerr.UndefinedFile)
	names, _ := config.FS.List("/saves/a/store")
	name := names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "MANIFEST") })]
	if err := flipBit(config.FS, "/saves/a/store/"+name, rand.New(rand.NewPCG(1, 1))); err != nil {
		t.Fatal(err)
	}
	restore("/saves/a", "/new", sqlerr.DataCorrupted)

	s.run(`DROP SAVEPOINT a, ".."`)
	s.expectError("DROP SAVEPOINT a", sqlerr.UndefinedObject)
	s.expectNotices("DROP SAVEPOINT IF EXISTS a", `savepoint "a" does not exist, skipping`)
	for _, folder := range []string{"/saves", "/data/savepoints", "/data/staging", "/new"} {
		if names, err := config.FS.List(folder); len(names) > 0 || err != nil {
			t.Errorf("%s has %v, %v", folder, names, err)
		}
	}
}

func TestRestoreCommand(t *testing.T) {
	files, savepoint := t.TempDir(), filepath.Join(t.TempDir(), "s")
	s := start(t, configure(vfs.Default, t.TempDir(), nil))
	s.run("CREATE TABLE t (n int8, ts timestamp, WATERMARK FOR ts AS ts)", "CREATE MATERIALIZED VIEW v AS SELECT n % 10, count(*) FROM t GROUP BY 1",
		"CREATE TABLE f (n int8) WITH ('connector' = 'filesystem', 'path' = '"+files+"', 'format' = 'csv', 'sink.rolling-policy.rollover-interval' = '1 h')",
		"CREATE JOB j AS INSERT INTO f SELECT n FROM t", "INSERT INTO t SELECT generate_series(1, 100), '2000-01-01'",
		"CREATE SAVEPOINT s TO '"+savepoint+"'", "CREATE TABLE later (n int)")
	s.stop()

	restored := testserver.New(t, "--workers", "3")
	restored.Restore(savepoint)
	if err := os.RemoveAll(savepoint); err != nil {
		t.Fatal(err)
	}
	restored.Start()
	conn := restored.Connect().PgConn()
	testserver.Run(t, conn, "INSERT INTO t SELECT generate_series(101, 200), '2000-01-02'")
	testserver.Expect(t, conn, "SELECT count(*), min(count), max(count), to_regclass('later') IS NULL FROM v", "10 20 20 t")
	testserver.Run(t, conn, "DROP JOB j")
	testserver.Expect(t, conn, "SELECT count(*), count(DISTINCT n) FROM f", "200 200")
}

func TestPausesOutlastRestarts(t *testing.T) {
	s, w, config := startProbed(t)
	const states = "SELECT name, state FROM streamsql.jobs ORDER BY name"
	s.run("CREATE TABLE t (n int8)", "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t", "CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM t",
		"ALTER JOB j PAUSE", "INSERT INTO t VALUES (1)")
	s.expectWritten(w, "")
	s.stop()

	config.Paused = true
	s = start(t, config)
	s.expect(states, "(j,paused) (v,paused)")
	s.expect("SELECT * FROM v", "(1)")
	s.run("INSERT INTO t VALUES (2)")
	s.expectError("SELECT * FROM v", sqlerr.ObjectNotInPrerequisiteState)
	s.run("ALTER JOB v RESUME")
	s.expect("SELECT * FROM v", "(3)")
	s.stop()

	config.Paused = false
	s = start(t, config)
	s.expect(states, "(j,paused) (v,running)")
	s.run("ALTER JOB j RESUME")
	s.expectWritten(w, "+(1,0) +(2,0)")
}
