package databases

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// readers are the clients of a shop, and the times of their reads by the phase in which they began.
type readers struct {
	shop *shop
	mu   sync.Mutex
	// url is empty while the server is being killed.
	url, phase string
	times      map[string][]time.Duration
	failure    error
}

// rangeQueries each take a time, and give rows that are all true.
var rangeQueries = []string{
	"SELECT ts >= $1 AND ts < $1 + interval '50 ms', * FROM sales WHERE ts >= $1 AND ts < $1 + interval '50 ms' ORDER BY ts",
	"SELECT sum(n) > 0, region, sum(amount) FROM totals WHERE at BETWEEN $1::timestamp - interval '1 minute' AND $1 GROUP BY region",
	`SELECT (SELECT count(*) FROM sales WHERE ts >= $1 AND ts < $1 + interval '1 second') = (SELECT coalesce(sum(n), 0) FROM totals WHERE at = $1)`,
}

func (r *readers) moveTo(url string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.url = url
}

func (r *readers) enter(phase string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.phase = phase
}

// read is one client. Half of its reads are of the latest second, and the others of any.
func (r *readers) read(ctx context.Context, seed uint64, pause time.Duration) {
	random := rand.New(rand.NewPCG(seed, 2))
	var conn *pgx.Conn
	var connected string
	every(ctx, pause, func() {
		r.mu.Lock()
		url, phase := r.url, r.phase
		r.mu.Unlock()
		if url == "" {
			connected = ""
			return
		}
		var err error
		if url != connected || conn.IsClosed() {
			if conn, err = pgx.Connect(ctx, url); err == nil {
				connected = url
			}
		}
		second := int(time.Since(r.shop.began).Seconds())
		if random.IntN(2) == 0 {
			second = random.IntN(second + 1)
		}
		began := time.Now()
		if err == nil {
			err = readRange(ctx, conn, rangeQueries[random.IntN(len(rangeQueries))], opening.Add(time.Duration(second)*time.Second))
		}
		took := time.Since(began)
		r.mu.Lock()
		defer r.mu.Unlock()
		if err == nil {
			r.times[phase] = append(r.times[phase], took)
		} else if connected = ""; ctx.Err() == nil && r.url == url && r.failure == nil {
			r.failure = err
		}
	})
}

func readRange(ctx context.Context, conn *pgx.Conn, query string, at time.Time) error {
	rows, err := conn.Query(ctx, query, at)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if verdict := string(rows.RawValues()[0]); verdict != "\x01" && verdict != "t" {
			return fmt.Errorf("at %s, a row of %s is not true", at, query)
		}
	}
	return rows.Err()
}

// report logs the times, and returns the 99th percentile of all.
func (r *readers) report() time.Duration {
	log := func(phase string, times []time.Duration) time.Duration {
		slices.Sort(times)
		at := func(percent int) time.Duration { return times[(len(times)-1)*percent/100].Round(10 * time.Microsecond) }
		r.shop.Logf("%-9s %7d reads, median %s, p99 %s, longest %s", phase, len(times), at(50), at(99), at(100))
		return at(99)
	}
	var all []time.Duration
	for _, phase := range slices.Sorted(maps.Keys(r.times)) {
		log(phase, r.times[phase])
		all = append(all, r.times[phase]...)
	}
	if len(all) == 0 {
		r.shop.Fatalf("no read was answered: %v", r.failure)
	}
	return log("all", all)
}
