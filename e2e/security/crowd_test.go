package security

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"streamsql/internal/testserver"
)

var crowdTime = flag.Duration("crowd", 2*time.Second, "how long the connections of TestCrowd read and write")

// Each connection counts up in a row of its own, and reads another's through a view: it must see
// at least what that one had been told was written. Transfers keep a sum that every read must find 0.
func TestCrowd(t *testing.T) {
	const connections = 500
	s := testserver.Start(t)
	clients := make([]*client, connections)
	for i := range clients {
		clients[i] = as(t, s, "streamsql")
	}
	clients[0].do(fmt.Sprintf(`CREATE TABLE counters (id int PRIMARY KEY, n int8); CREATE TABLE moves (id int, amount int);
		INSERT INTO counters SELECT generate_series(0, %d), 0;
		CREATE MATERIALIZED VIEW seen AS SELECT id, sum(n) AS n FROM counters GROUP BY id;
		CREATE MATERIALIZED VIEW balance AS SELECT coalesce(sum(amount), 0) AS total FROM moves`, connections-1))

	var acknowledged [connections]atomic.Int64
	var group errgroup.Group
	deadline := time.Now().Add(*crowdTime)
	for id, c := range clients {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(1, uint64(id)))
			for first := true; first || time.Now().Before(deadline); first = false {
				if _, err := c.try(fmt.Sprintf(`INSERT INTO moves VALUES (%d, 5); UPDATE counters SET n = n + 1 WHERE id = %[1]d;
					INSERT INTO moves VALUES (%[1]d, -5)`, id)); err != nil {
					return err
				}
				acknowledged[id].Add(1)
				for _, other := range []int{id, random.IntN(connections)} {
					least := acknowledged[other].Load()
					rows, err := c.try(fmt.Sprintf("SELECT n FROM seen, balance WHERE id = %d AND total = 0", other))
					if err != nil {
						return err
					}
					if n, err := strconv.ParseInt(rows, 10, 64); err != nil || n < least {
						return fmt.Errorf("connection %d read %q for row %d, which had reached %d", id, rows, other, least)
					}
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	var writes int64
	for id := range acknowledged {
		writes += acknowledged[id].Load()
	}
	clients[0].sees("SELECT sum(n), (SELECT count(*) FROM moves) FROM seen", fmt.Sprintf("%d|%d", writes, 2*writes))
	t.Logf("%d transactions and %d reads in %s", writes, 2*writes, *crowdTime)
}
