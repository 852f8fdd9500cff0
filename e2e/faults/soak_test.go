package faults

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

var soakFor = flag.Duration("soak", 0, "how long the soak test runs, beyond its least number of rounds")

// usage is what a server holds.
type usage struct{ heap, goroutines, descriptors, files, disk int64 }

func measure(dir string) (u usage) {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	descriptors, _ := os.ReadDir("/dev/fd") // Where there is none, they are not counted.
	u.heap, u.goroutines, u.descriptors = int64(stats.HeapAlloc), int64(runtime.NumGoroutine()), int64(len(descriptors))
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error { // Files come and go meanwhile.
		if entry == nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			u.files, u.disk = u.files+1, u.disk+info.Size()
		}
		return nil
	})
	return u
}

// least is the floor of two measurements, which leaves out what is only passing.
func least(a, b usage) usage {
	return usage{min(a.heap, b.heap), min(a.goroutines, b.goroutines), min(a.descriptors, b.descriptors), min(a.files, b.files), min(a.disk, b.disk)}
}

func (s *server) churn(round int) {
	c := s.connect()
	defer c.session.Close()
	c.run("CREATE TEMPORARY TABLE scratch AS SELECT * FROM accounts",
		"CREATE MATERIALIZED VIEW a AS SELECT k % 100 AS g, count(*) AS c, max(pad) AS pad FROM accounts GROUP BY 1",
		"CREATE MATERIALIZED VIEW b AS SELECT accounts.pad, c FROM accounts JOIN a ON g = k % 100",
		"CREATE JOB j AS INSERT INTO pairs SELECT g, c FROM a",
		"CREATE MATERIALIZED VIEW c AS SELECT count(*) FROM numbers",
		fmt.Sprintf("UPDATE accounts SET pad = rpad('%d', 200, 'x') WHERE k %% 5 = %d", round, round%5),
		"CREATE OR REPLACE MATERIALIZED VIEW a AS SELECT k % 100 AS g, count(*) AS c, min(pad) AS pad FROM accounts GROUP BY 1",
		"CREATE OR REPLACE MATERIALIZED VIEW a AS SELECT k % 100 AS g, count(*) AS c, upper(min(pad)) AS pad FROM accounts GROUP BY 1",
		"BEGIN", "DECLARE changes CURSOR FOR SUBSCRIBE a", "FETCH 10 FROM changes", "COMMIT")
	c.expect("SELECT (SELECT count(*) FROM b), (SELECT sum(c) FROM lasting)", "(1000,1000)")
	c.run("CHECKPOINT", "DROP JOB j", "DROP MATERIALIZED VIEW c, b, a")
	if round%10 == 0 {
		c.run("CREATE SAVEPOINT s", "DROP SAVEPOINT s")
	}
}

// TestSoak compares the second quarter of a run with the last.
func TestSoak(t *testing.T) {
	const leastRounds = 6
	w, dir := newWorld(), t.TempDir()
	config := configure(nil, dir, &link{world: w})
	config.Memory = 16 << 20
	s := start(t, config)
	s.run("CREATE TABLE numbers (n int8) WITH ('connector' = 'probe')", "CREATE TABLE pairs (a int8, b int8) WITH ('connector' = 'probe')",
		"CREATE TABLE accounts (k int PRIMARY KEY, pad text)", "INSERT INTO accounts SELECT k, rpad('', 200, 'x') FROM generate_series(1, 1000) k",
		"CREATE MATERIALIZED VIEW lasting AS SELECT pad, count(*) AS c FROM accounts GROUP BY pad",
		"CREATE MATERIALIZED VIEW forgotten WITH (max_backlog = '100 kB') AS SELECT count(*) FROM accounts", "ALTER JOB forgotten PAUSE")
	var quarters [4]usage
	round := 0
	for q := range quarters {
		for n, began := 0, time.Now(); n < leastRounds || time.Since(began) < *soakFor/4; n, round = n+1, round+1 {
			roundBegan := time.Now()
			s.churn(round)
			w.change(func() { clear(w.written); clear(w.marks) })
			if now := measure(dir); n == 0 {
				quarters[q] = now
			} else {
				quarters[q] = least(quarters[q], now)
			}
			if *soakFor > 0 {
				time.Sleep(4 * time.Since(roundBegan)) // A long run leaves the machine to others.
			}
		}
		t.Logf("after %d rounds: %+v", round, quarters[q])
	}
	// Pebble's logs, cache and manifest fill up to their bounds, and its files wait for compaction.
	early, late, slack := quarters[1], quarters[3], usage{heap: 3 << 20, goroutines: 4, descriptors: 15, files: 20, disk: 16 << 20}
	if bound := (usage{
		early.heap + slack.heap, early.goroutines + slack.goroutines, early.descriptors + slack.descriptors, early.files + slack.files, early.disk + slack.disk,
	}); least(late, bound) != late {
		t.Errorf("usage has grown from %+v to %+v", early, late)
	}
}
