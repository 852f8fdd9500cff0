package faults

import (
	"log/slog"
	"testing"

	"streamsql/internal/sqlerr"
)

func TestPanicFailsOnlyItsQueryOrJob(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler)) // Each panic is logged with its stack.
	for _, method := range []string{"Read", "Decode", "Write", "Sync", "Commit"} {
		t.Run(method, func(t *testing.T) {
			s, w, _ := startProbed(t)
			s.run("CREATE TABLE t (n int)", "CREATE MATERIALIZED VIEW other AS SELECT count(*) FROM t", "CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM numbers")
			s.offer(w, 1, "j", "(1)")
			s.expectWritten(w, "+(1,0)")
			w.change(func() { w.panicIn, w.available = method, 3 })
			s.await(jobStates, "(j,failed,XX000) (other,running,)")
			if method == "Read" || method == "Decode" {
				s.expectError("SELECT * FROM numbers", sqlerr.InternalError)
			}
			s.run("INSERT INTO t VALUES (1)", "CHECKPOINT")
			s.expect("SELECT * FROM other", "(1)")

			w.change(func() { w.panicIn = "" })
			s.run("ALTER JOB j RESUME")
			s.offer(w, 4, "j", "(4)")
			s.expectWritten(w, "+(2,0) +(3,0) +(4,0)")
		})
	}
	for _, method := range []string{"Source", "Sink"} {
		t.Run(method, func(t *testing.T) {
			s, w, _ := startProbed(t)
			const create = "CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM numbers"
			w.change(func() { w.panicIn = method })
			s.expectError(create, sqlerr.InternalError)
			w.change(func() { w.panicIn = "" })
			s.run(create)
			s.offer(w, 1, "j", "(1)")
		})
	}
}
