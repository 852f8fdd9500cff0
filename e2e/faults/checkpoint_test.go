package faults

import (
	"testing"

	"streamsql/internal/sqlerr"
)

func TestCheckpointReportsASinkThatCannotCommit(t *testing.T) {
	s, w, _ := startProbed(t)
	s.run("CREATE TABLE t (n int8)", "CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM t", "CHECKPOINT")
	w.change(func() { w.failIn = "Commit" })
	s.run("INSERT INTO t VALUES (1)")
	s.await("SELECT error IS NOT NULL FROM streamsql.jobs", "(t)")
	// The job may take one more step before it waits for its sink.
	for _, sql := range []string{"INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)"} {
		s.run(sql)
		s.expectError("CHECKPOINT", sqlerr.ConnectionFailure)
	}
	w.change(func() { w.failIn = "" })
	s.await("CHECKPOINT", "")
	s.expectWritten(w, "+(1,0) +(2,0) +(3,0)")
}
