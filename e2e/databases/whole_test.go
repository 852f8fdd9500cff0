package databases

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"streamsql/connectors/connectortest"
	"streamsql/connectors/kafka/kafkatest"
	"streamsql/internal/testserver"
)

var (
	wholeFor    = flag.Duration("whole", 0, "how long TestWholeUse runs. If set, it also checks the time of reads and the memory")
	wholeRate   = flag.Int("whole.rate", 5000, "its orders a second")
	wholePast   = flag.Duration("whole.past", 0, "for how long orders have come before it starts")
	wholeMemory = flag.Int64("whole.memory", 1024, "its server's --memory, in MB")
)

// shop has its orders in Kafka and its customers in PostgreSQL. An order is a function of its ID, so PostgreSQL can make the same.
type shop struct {
	*world
	kafka           *kafkatest.Cluster
	customers, rate int
	began           time.Time
	orders          int
	// peak is the most memory that the server has had, in any of its runs.
	peak int64
}

var opening = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

const stamp = "2006-01-02 15:04:05.000"

// shopViews are in order of creation, each with a query that sums it up. The last two are made on the way.
var shopViews = []struct{ name, query, index, summary string }{
	{
		"sales", "SELECT o.id, o.ts, o.amount, o.customer, c.region FROM orders o JOIN customers c ON c.id = o.customer", "ts",
		"SELECT id / 1000, count(*), sum(id * region), sum(amount * customer), extract(epoch FROM max(ts))::bigint FROM sales GROUP BY 1",
	},
	{
		"totals", "SELECT date_trunc('second', ts) AS at, region, count(*) AS n, sum(amount) AS amount FROM sales GROUP BY 1, 2", "at",
		"SELECT extract(epoch FROM at)::bigint, region, n, amount FROM totals",
	},
	{"spent", "SELECT customer, sum(amount) AS amount, max(id) AS latest FROM sales GROUP BY customer", "amount", "SELECT * FROM spent"},
	{
		"tiers", "SELECT tier, count(*) AS n, sum(amount) AS amount FROM orders o JOIN customers c ON c.id = o.customer WHERE amount >= 900 GROUP BY tier", "n",
		"SELECT * FROM tiers",
	},
}

func (s *shop) createViews(from, to int) {
	for _, v := range shopViews[from:to] {
		s.timed("view "+v.name, func() { s.do("CREATE MATERIALIZED VIEW " + v.name + " AS " + v.query) })
		s.timed("its index", func() { s.do("CREATE INDEX ON " + v.name + " (" + v.index + ")") })
	}
}

func (s *shop) timed(name string, f func()) {
	began := time.Now()
	f()
	_, peak := s.server.Memory()
	s.peak = max(s.peak, peak)
	s.Logf("%s took %s; the peak so far is %d MB", name, time.Since(began).Round(time.Millisecond), s.peak>>20)
}

// every calls f at an interval until ctx ends.
func every(ctx context.Context, interval time.Duration, f func()) {
	for ; ctx.Err() == nil; time.Sleep(interval) {
		f()
	}
}

// order sends the orders that are due. Their times are up to a second out of order.
func (s *shop) order(producer *kgo.Client, elapsed time.Duration) {
	var records []*kgo.Record
	for due := int(elapsed.Seconds() * float64(s.rate)); s.orders < due; s.orders++ {
		id := s.orders
		at := opening.Add(time.Duration(id*1000/s.rate+id*37%1000) * time.Millisecond)
		records = append(records, kafkatest.Records("orders", int32(id%4),
			fmt.Sprintf(`{"id": %d, "customer": %d, "amount": %d, "ts": %q}`, id, id*7919%s.customers, id*31%997, at.Format(stamp)))...)
	}
	if err := producer.ProduceSync(s.Context(), records...).FirstErr(); err != nil {
		s.Error(err)
	}
}

func (s *shop) ordersThere() string {
	return fmt.Sprintf(`CREATE VIEW orders AS SELECT id, id * 7919 %% %d AS customer, id * 31 %% 997 AS amount,
		timestamp '%s' + (id * 1000 / %d + id * 37 %% 1000) * interval '1 ms' AS ts FROM generate_series(0::bigint, %d) id`,
		s.customers, opening.Format(stamp), s.rate, s.orders-1)
}

// changeCustomers moves some, removes one and brings one in, until ctx ends.
func (s *shop) changeCustomers(ctx context.Context, load *sync.WaitGroup) {
	conn, random := s.Database.(*testserver.Postgres).Connect(), rand.New(rand.NewPCG(7, 1))
	load.Go(func() {
		every(ctx, 50*time.Millisecond, func() {
			id := random.IntN(s.customers)
			if _, err := conn.Exec(s.Context(), fmt.Sprintf(`UPDATE customers SET region = (region + 1) %% 20, tier = %d WHERE id BETWEEN %d AND %[2]d + 4;
				DELETE FROM customers WHERE id = %[2]d + 5; INSERT INTO customers VALUES (%[2]d - 1, 0, 0, 'back') ON CONFLICT DO NOTHING`, random.IntN(5), id)); err != nil {
				s.Error(err)
			}
		})
	})
}

func (s *shop) loseSlot() {
	s.do("ALTER SOURCE customers PAUSE")
	s.eventuallyThere("SELECT count(*) FROM pg_replication_slots WHERE active", "0")
	s.there("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
	s.do("ALTER SOURCE customers RESUME")
	s.eventually("SELECT state, error_hint LIKE '%RESNAPSHOT%' FROM streamsql.jobs WHERE name = 'customers'", "failed t")
	s.do("ALTER SOURCE customers RESNAPSHOT")
	s.state("customers", "running")
}

// TestWholeUse joins Kafka to a replicated table in indexed views, which 20 clients read by time. On the way
// it adds views, kills the server and loses the slot. In the end each view equals PostgreSQL's.
func TestWholeUse(t *testing.T) {
	t.Parallel()
	s := &shop{world: &world{TB: t, connector: "postgres"}, kafka: kafkatest.Start(t, kfake.SeedTopics(4, "orders")), customers: 100_000, rate: *wholeRate}
	length, pause := *wholeFor, 50*time.Millisecond
	if length == 0 {
		length, pause, s.customers, s.rate = 3*time.Second, 100*time.Millisecond, 2000, 1000
	}
	s.Database, s.server = testserver.StartPostgres(t, "wal_level=logical", "log_statement=none"), testserver.Start(t, "--memory", fmt.Sprint(*wholeMemory, "MiB"))
	s.conn = s.server.Connect().PgConn()
	s.there("CREATE TABLE customers (id int PRIMARY KEY, region int, tier int, name text); INSERT INTO customers SELECT n, n % 20, n % 5, md5(n::text) FROM " + s.series(s.customers))
	s.do("CREATE SOURCE customers" + s.with("-cdc", "customers"))
	s.do(`CREATE SOURCE orders (id bigint, customer int, amount bigint, ts timestamp(3))
		WITH ('connector' = 'kafka', 'topic' = 'orders', 'format' = 'json', 'properties.bootstrap.servers' = '` + s.kafka.Servers() + "')")
	producer := s.kafka.Client(kgo.ProducerBatchMaxBytes(64 << 10))
	for past := time.Second; past <= *wholePast; past += time.Second {
		s.order(producer, past)
	}
	s.createViews(0, 2)

	var load sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer load.Wait()
	defer stop()
	start := time.Now()
	s.began = start.Add(-*wholePast)
	clients := &readers{shop: s, url: s.server.URL(), phase: "steady", times: map[string][]time.Duration{}}
	load.Go(func() { every(ctx, 10*time.Millisecond, func() { s.order(producer, time.Since(s.began)) }) })
	s.changeCustomers(ctx, &load)
	for n := range uint64(20) {
		load.Go(func() { clients.read(ctx, n, pause) })
	}
	for i, event := range []struct {
		name string
		run  func()
	}{
		{"backfill", func() { s.createViews(2, 4) }},
		{"kill", func() {
			clients.moveTo("")
			_, s.peak = s.server.Memory()
			s.kill()
			clients.moveTo(s.server.URL())
			s.do("SELECT count(*) FROM totals, tiers")
		}},
		{"lost slot", s.loseSlot},
	} {
		time.Sleep(time.Until(start.Add(length * time.Duration(2+i) / 5)))
		clients.enter(event.name)
		s.timed(event.name, event.run)
		clients.enter("steady")
	}
	time.Sleep(time.Until(start.Add(length)))
	stop()
	load.Wait()

	s.there(s.ordersThere())
	s.timed("comparing", func() {
		for _, v := range shopViews {
			s.there("CREATE UNLOGGED TABLE " + v.name + " AS " + v.query)
			s.mirrors(v.summary)
		}
	})
	s.expect("SELECT DISTINCT state FROM streamsql.jobs", "running")
	p99 := clients.report()
	t.Logf("%d orders; peak memory %d MB of %d MB", s.orders, s.peak>>20, *wholeMemory)
	if *wholeFor > 0 && (p99 >= 100*time.Millisecond || s.peak>>20 > *wholeMemory) {
		t.Error("reads must take under 100 ms at p99, and memory must stay within its limit")
	}
	connectortest.Check(t, clients.failure)
}
