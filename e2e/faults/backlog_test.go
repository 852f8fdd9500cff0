package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"streamsql/internal/sqlerr"
	"streamsql/internal/testserver"
)

const jobStates = "SELECT name, state, error_code FROM streamsql.jobs ORDER BY name"

func TestJobsFailPastTheirBacklog(t *testing.T) {
	s, w, config := startProbed(t)
	s.run("CREATE TABLE t (n int8)", "INSERT INTO t VALUES (1)",
		"CREATE MATERIALIZED VIEW v WITH (max_backlog = '10 kB') AS SELECT n % 2 AS g, count(*) AS c FROM t GROUP BY 1",
		"CREATE MATERIALIZED VIEW total AS SELECT sum(c) FROM v",
		"CREATE JOB j WITH (max_backlog = '10 kB') AS INSERT INTO pairs SELECT n, 0 FROM t WHERE n < 4")
	s.expectWritten(w, "+(1,0)")
	s.run("ALTER JOB v PAUSE", "ALTER JOB j PAUSE", "INSERT INTO t VALUES (2)")
	s.expect("SELECT state, backlog_bytes > 0, max_backlog_bytes FROM streamsql.jobs WHERE name = 'v'", "(paused,t,10240)")
	s.run("INSERT INTO t SELECT generate_series(3, 5000)")
	const failed = "(j,failed,54000) (total,running,) (v,failed,54000)"
	s.await(jobStates, failed)
	s.stop()

	s = start(t, config)
	s.expect(jobStates, failed)
	s.expectError("SELECT * FROM total", sqlerr.ProgramLimitExceeded)
	s.run("ALTER JOB v SET (max_backlog = '0', state_ttl = '1 h')")
	s.expectError("SELECT * FROM v", sqlerr.ProgramLimitExceeded)
	s.expectNotices("ALTER JOB v RESUME", `job "v" had fallen past its max_backlog, and starts afresh`,
		`job "total" keeps its state, and is given the difference in "v"`)
	s.expect("SELECT * FROM total", "(5000)")

	s.expectError("ALTER JOB j RESUME", sqlerr.ProgramLimitExceeded)
	s.run("CREATE OR REPLACE JOB j AS INSERT INTO pairs SELECT n, 0 FROM t WHERE n < 4", "ALTER JOB j RESUME")
	s.expectWritten(w, "+(1,0) +(2,0) +(3,0)")
}

func TestBacklogOnDiskCountsAfterARestart(t *testing.T) {
	s, _, config := startProbed(t)
	s.run("CREATE TABLE t (n int8)", "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t", "ALTER JOB v PAUSE", "INSERT INTO t SELECT generate_series(1, 50000)")
	s.stop()
	s = start(t, config)
	s.expect("SELECT state, backlog_bytes BETWEEN 100000 AND 2000000 FROM streamsql.jobs", "(paused,t)")
	s.run("ALTER JOB v SET (max_backlog = '100 kB')")
	s.await(jobStates, "(v,failed,54000)")
}

func TestTableIsLoadedAnewAfterAReadError(t *testing.T) {
	var failing atomic.Bool
	config := configure(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if failing.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsRead && strings.Contains(op.Path, "cold/") {
			return syscall.EIO
		}
		return nil
	})), "/data", nil)
	config.Memory = 4 << 20
	s := start(t, config)
	s.run("CREATE TABLE t (k int, pad text)", "CREATE INDEX ON t (k)", "INSERT INTO t SELECT k, rpad('', 900, 'x') FROM generate_series(1, 3000) k")
	early := s.connect()
	early.run("BEGIN", "INSERT INTO t VALUES (0, 'early')")

	// An insert into a table without a key reads nothing until it is applied.
	testserver.Until(t, "something is evicted", func() bool {
		names, _ := config.FS.List("/data/cold")
		return len(names) > 1
	})
	failing.Store(true)
	added, r := int64(0), rand.New(rand.NewPCG(1, 1))
	for ; ; added++ {
		_, err := s.query("INSERT INTO t VALUES (" + fmt.Sprint(r.Int64N(3000)) + ", 'new')")
		if sqlerr.Is(err, sqlerr.IOError) && strings.HasPrefix(err.Error(), `table "t" cannot be used for now`) {
			break
		} else if err != nil || added > 5000 {
			t.Fatalf("after %d inserts: %v", added, err)
		}
	}
	failing.Store(false)
	s.await("SELECT count(*) FILTER (WHERE pad = 'new'), count(*) FROM t", "("+fmt.Sprint(added)+","+fmt.Sprint(added+3000)+")")
	early.expectError("COMMIT", sqlerr.SerializationFailure)
	s.run("INSERT INTO t VALUES (-1, 'late')")
	s.stop()
	s = start(t, config)
	s.expect("SELECT count(*) FROM t WHERE k < 5000", "("+fmt.Sprint(added+3001)+")")
}
