package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"streamsql/connectors/connectortest"
	"streamsql/connectors/kafka/kafkatest"
	"streamsql/internal/testserver"
)

// topicTable returns the statement for a table of the topic of its name.
func topicTable(c *kafkatest.Cluster, name, columns, options string) string {
	if !strings.Contains(options, "'connector'") {
		options += ", 'connector' = 'kafka'"
	}
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('topic' = '%[1]s', 'properties.bootstrap.servers' = '%[3]s', %s)", name, columns, c.Servers(), options)
}

const (
	inJSON    = "'format' = 'json'"
	inUpserts = "'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json'"
)

// startWithKafka starts a server, and a cluster with topics of three partitions.
func startWithKafka(t *testing.T, topics ...string) (*testserver.Server, *pgconn.PgConn, *kafkatest.Cluster) {
	t.Parallel()
	c := kafkatest.Start(t, kfake.SeedTopics(3, topics...))
	server := testserver.Start(t, "--checkpoint-interval", "20ms", "--workers", "3")
	return server, server.Connect().PgConn(), c
}

func kafkaCrashCase(t *testing.T) (crashCase, *kafkatest.Cluster) {
	t.Parallel()
	c, disturbances := kafkatest.Start(t, kfake.SeedTopics(3, "input", "output")), 0
	return crashCase{
		source: topicTable(c, "input", "id bigint, k bigint, n bigint", inJSON+", 'scan.startup.mode' = 'latest-offset', 'properties.group.id' = 'g'"),
		feed: func(rows []crashRow) {
			var records []*kgo.Record
			for _, r := range rows {
				records = append(records, kafkatest.Records("input", int32(r.K%3), fmt.Sprintf(`{"id": %d, "k": %d, "n": %d}`, r.ID, r.K, r.N))...)
			}
			c.Send(records...)
		},
		disturb: func() {
			if disturbances++; disturbances%3 == 0 {
				c.ShufflePartitionLeaders()
				c.RehashCoordinators()
			} else {
				c.Break()
			}
		},
	}, c
}

func crashRowsOf(t *testing.T, records []*kgo.Record) []crashRow {
	rows := make([]crashRow, len(records))
	for i, r := range records {
		connectortest.Check(t, json.Unmarshal(r.Value, &rows[i]))
	}
	return rows
}

func TestCrashesOfKafka(t *testing.T) {
	test, c := kafkaCrashCase(t)
	test.sink = topicTable(c, "output", "id bigint, k bigint, n bigint", inJSON+", 'sink.parallelism' = '3'")
	test.read = func() []crashRow { return crashRowsOf(t, c.Consume("output")) }
	test.run(t)
}

func TestCrashesOfUpsertKafka(t *testing.T) {
	test, c := kafkaCrashCase(t)
	test.sink, test.totals = topicTable(c, "output", "id bigint PRIMARY KEY, k bigint, n bigint", inUpserts), true
	test.read = func() (rows []crashRow) {
		for _, r := range crashRowsOf(t, c.Consume("output")) {
			i := slices.IndexFunc(rows, func(known crashRow) bool { return known.ID == r.ID })
			if i < 0 {
				rows = append(rows, r)
			} else if rows[i].K < r.K {
				rows[i] = r
			} else {
				t.Fatalf("key %d went from %v back to %v", r.ID, rows[i], r)
			}
		}
		return rows
	}
	test.run(t)
}

func TestKafkaWindows(t *testing.T) {
	server, conn, c := startWithKafka(t, "clicks", "counts")
	click := func(partition int32, page string, second int) {
		c.Produce("clicks", partition, fmt.Sprintf(`{"page": %q, "ts": "2024-01-01 00:00:%02d"}`, page, second))
	}
	// One partition is dense and far ahead. None of the others' rows is late.
	for second := range 30 {
		click(0, "a", second)
	}
	click(1, "b", 1)
	click(1, "b", 11)
	click(2, "c", 12)
	expect(t, conn, topicTable(c, "clicks", "page text, ts timestamp(3), WATERMARK FOR ts AS ts", inJSON+
		", 'properties.group.id' = 'g', 'scan.startup.mode' = 'earliest-offset'"))
	expect(t, conn, "SELECT count(*) FROM clicks", "33")
	expect(t, conn, `CREATE MATERIALIZED VIEW v AS SELECT page, window_end, count(*) AS n
		FROM TUMBLE(clicks, ts, INTERVAL '10' SECOND) GROUP BY page, window_start, window_end`)
	expect(t, conn, "SELECT page, n FROM v ORDER BY 1", "a 10", "b 1")
	expect(t, conn, topicTable(c, "counts", `page text, at timestamp(3) METADATA FROM 'timestamp', n bigint, headers MAP<text, text> METADATA,
		o bigint METADATA FROM 'offset' VIRTUAL`, inJSON+", 'key.format' = 'raw', 'key.fields' = 'page', 'value.fields-include' = 'EXCEPT_KEY'"))
	expect(t, conn, "INSERT INTO counts SELECT page, window_end, n, MAP['from', 'v'] FROM v")
	server.Restart()
	conn = server.Connect().PgConn()
	click(1, "b", 20)
	click(2, "c", 20)
	expectEventually(t, conn, "SELECT count(*) FROM counts", "5")
	expect(t, conn, "SELECT page, at::time, n, headers['from'] FROM counts ORDER BY 1, 2",
		"a 00:00:10 10 v", "a 00:00:20 10 v", "b 00:00:10 1 v", "b 00:00:20 1 v", "c 00:00:20 1 v")
	server.Stop()
	connectortest.Equal(t, []string{c.Committed("g", "clicks")}, "0:30 1:3 2:2")
}

func TestUpsertKafkaConvergesWhenRowsSwapKeys(t *testing.T) {
	_, conn, c := startWithKafka(t, "seats")
	expect(t, conn, "CREATE TABLE people (id int PRIMARY KEY, seat int, ts timestamp DEFAULT '2024-01-01')")
	expect(t, conn, "INSERT INTO people SELECT i, i FROM generate_series(0, 99) AS i")
	expect(t, conn, topicTable(c, "seats", "id int, seat int PRIMARY KEY, ts timestamp, WATERMARK FOR ts AS ts", inUpserts))
	expect(t, conn, "INSERT INTO seats SELECT * FROM people")
	expect(t, conn, "CREATE MATERIALIZED VIEW back AS SELECT id, seat FROM seats")
	for _, change := range []string{
		"UPDATE people SET seat = seat # 1", "UPDATE people SET seat = 1 WHERE id = 1", "UPDATE people SET seat = 0 WHERE id = 0", "DELETE FROM people WHERE id > 90",
	} {
		expect(t, conn, change)
		expect(t, conn, "CHECKPOINT")
	}
	const all = "SELECT string_agg(id || ':' || seat, ' ' ORDER BY id) FROM "
	want, err := queryRows(t.Context(), conn, all+"people")
	connectortest.Check(t, err)
	expect(t, conn, all+"seats", want...)
	expectEventually(t, conn, all+"back", want[0])
}

func TestUndecodableKafkaRecordCanBePassed(t *testing.T) {
	_, conn, c := startWithKafka(t, "t")
	expect(t, conn, topicTable(c, "t", "n int", inJSON))
	expect(t, conn, "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t")
	c.Produce("t", 1, `{"n": 1}`, `{"n": "x"}`, `{"n": 2}`)
	expectEventually(t, conn, `SELECT state FROM streamsql.jobs WHERE error LIKE 'topic "t", partition 1, offset 1, column "n": %'`, "failed")
	expect(t, conn, "ALTER JOB v SET (on_error = 'skip'); ALTER JOB v RESUME")
	expectEventually(t, conn, "SELECT * FROM v", "3")
	expectEventually(t, conn, "SELECT position, convert_from(raw, 'UTF8') FROM streamsql.bad_rows WHERE error LIKE '%integer%'", `topic "t", partition 1, offset 1 {"n": "x"}`)
}

func TestRecreatedTopicStopsItsJobUntilTold(t *testing.T) {
	_, conn, c := startWithKafka(t, "t")
	c.Produce("t", 0, "1", "2")
	expect(t, conn, topicTable(c, "t", "n int", "'format' = 'csv'"))
	expect(t, conn, "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t")
	c.Recreate("t", 3)
	c.Produce("t", 0, "10", "20", "30")
	expectEventually(t, conn, "SELECT state FROM streamsql.jobs WHERE error LIKE '%the topic was recreated, and now starts at offset 0%'", "failed")
	expect(t, conn, "ALTER TABLE t SET ('scan.on-data-loss' = 'continue')")
	expect(t, conn, "ALTER JOB v RESUME")
	expectEventually(t, conn, "SELECT * FROM v", "63")
}

func TestAbsentKafkaStopsOnlyItsOwnJobs(t *testing.T) {
	_, conn, c := startWithKafka(t, "source", "sink")
	expect(t, conn, "CREATE TABLE stored (n int, ts timestamptz DEFAULT now(), WATERMARK FOR ts AS ts)")
	expect(t, conn, topicTable(c, "source", "n int", "'format' = 'csv'"))
	expect(t, conn, topicTable(c, "sink", "n int", "'format' = 'csv', 'properties.transaction.timeout.ms' = '1000'"))
	expect(t, conn, "CREATE MATERIALIZED VIEW reads AS SELECT count(*) FROM source")
	expect(t, conn, "CREATE MATERIALIZED VIEW other AS SELECT count(*) FROM stored")
	expect(t, conn, "CREATE JOB writes AS INSERT INTO sink SELECT n FROM stored")
	c.Blow()
	expectFailure(t, conn, topicTable(c, "third", "n int", inJSON), "08006")
	expect(t, conn, "INSERT INTO stored VALUES (1)")
	const retrying = "SELECT string_agg(name, ' ' ORDER BY name) FROM streamsql.jobs WHERE state = 'retrying' AND error LIKE '%Kafka at%'"
	expectEventually(t, conn, retrying, "reads writes")
	expect(t, conn, "INSERT INTO stored VALUES (2)")
	expect(t, conn, "SELECT * FROM other", "2")
	c.Break()
	expectEventually(t, conn, "SELECT sum(n) FROM sink", "3")
	expectEventually(t, conn, retrying, "NULL")
	c.Produce("source", 0, "1")
	expectEventually(t, conn, "SELECT * FROM reads", "1")
}

// The rows of a partition whose broker is away for longer than the idle timeout are not late, though another partition runs ahead.
func TestAbsentBrokerIsNotIdleness(t *testing.T) {
	const idleTimeout = 200 * time.Millisecond
	_, conn, c := startWithKafka(t)
	c.Topic("t", 2)
	for n := range int32(2) {
		connectortest.Check(t, c.MoveTopicPartition("t", n, n))
		c.Produce("t", n, stampOf(0))
	}
	expect(t, conn, topicTable(c, "t", "ts timestamp(3), WATERMARK FOR ts AS ts", fmt.Sprintf("'format' = 'csv', 'scan.watermark.idle-timeout' = '%d'", idleTimeout.Milliseconds())))
	expect(t, conn, "CREATE MATERIALIZED VIEW minutes AS SELECT window_start, count(*) AS c FROM TUMBLE(t, ts, INTERVAL '1' MINUTE) GROUP BY window_start, window_end")
	var back atomic.Bool
	refused := make(chan struct{})
	refuse := sync.OnceFunc(func() { close(refused) })
	c.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if c.KeepControl(); c.CurrentNode() == 0 || back.Load() {
			return nil, nil, false
		}
		refuse()
		return nil, errors.New("gone"), true
	})
	<-refused
	for second := int64(30); second <= 600; second += 30 {
		c.Produce("t", 0, stampOf(second*1000))
		c.Produce("t", 1, stampOf(second*1000))
		time.Sleep(idleTimeout / 5)
	}
	back.Store(true)
	expectEventually(t, conn, "SELECT count(*), sum(c) FROM minutes", "10 40")
	expect(t, conn, "SELECT late_rows FROM streamsql.jobs", "0")
}

// While a sink cannot commit, its job reads nothing. That time does not make the files idle which it reads last afterwards.
func TestBlockedSinkIsNotIdleness(t *testing.T) {
	// The job reads on for the 3 seconds that its sink takes to report trouble. The files become idle in those, and must all wake at once.
	const files, idleTimeout = 40, 300 * time.Millisecond
	server, conn, c := startWithKafka(t, "sink")
	for i := range files {
		server.WriteFile(fmt.Sprintf("in/%d.csv", i), timeLines(0, 1, 1))
	}
	expect(t, conn, fmt.Sprintf(`CREATE TABLE t (ts timestamp(3), WATERMARK FOR ts AS ts) WITH (connector = 'filesystem', format = 'csv', path = 'in',
		'source.monitor-interval' = '20 ms', 'scan.watermark.idle-timeout' = '%d')`, idleTimeout.Milliseconds()))
	expect(t, conn, topicTable(c, "sink", "c bigint", inJSON))
	expect(t, conn, `CREATE JOB j AS INSERT INTO sink SELECT 0 FROM t WHERE second(ts) = 1
		UNION ALL SELECT count(*) FROM TUMBLE(t, ts, INTERVAL '1' MINUTE) GROUP BY window_start, window_end`)
	c.Blow()
	// One file moves, so the others begin to wait, and its row cannot be written.
	server.AppendFile("in/0.csv", timeLines(1, 2, 1))
	expectEventually(t, conn, "SELECT state FROM streamsql.jobs", "retrying")
	for i := range files {
		server.AppendFile(fmt.Sprintf("in/%d.csv", i), timeLines(30, 601, 30))
	}
	time.Sleep(idleTimeout)
	c.Break()
	expectEventually(t, conn, "SELECT count(*), sum(c) FROM sink", fmt.Sprint(11, 20*files+1))
	expect(t, conn, "SELECT late_rows FROM streamsql.jobs", "0")
}

// The output is large, so that it is stored in pieces. It is delivered after the transaction timeout, by a later process.
func TestKafkaGetsWhatAKilledServerOwedIt(t *testing.T) {
	server, conn, c := startWithKafka(t, "sink")
	expect(t, conn, "CREATE TABLE stored (n int, ts timestamptz DEFAULT now(), WATERMARK FOR ts AS ts)")
	expect(t, conn, topicTable(c, "sink", "n int, padding text", inJSON+", 'sink.parallelism' = '3', 'properties.transaction.timeout.ms' = '1000'"))
	expect(t, conn, "CREATE JOB writes AS INSERT INTO sink SELECT n, repeat('x', 200) FROM stored")
	c.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.Blow()
		return nil, errors.New("gone"), true
	})
	expect(t, conn, "INSERT INTO stored SELECT generate_series(1, 10000)")
	expectEventually(t, conn, "SELECT state FROM streamsql.jobs", "retrying")
	server.Kill()
	c.Break()
	for range 2 {
		server.Start()
		conn = server.Connect().PgConn()
		expectEventually(t, conn, "SELECT count(*), count(DISTINCT n), sum(length(padding)) FROM sink", "10000 10000 2000000")
		server.Kill()
	}
}

func TestKafkaWithBinaryFormats(t *testing.T) {
	server, conn, c := startWithKafka(t, "orders", "visits")
	registry := kafkatest.StartRegistry(t)
	confluent := func(password string) string {
		return topicTable(c, "orders", "id bigint, amount numeric(10, 2), tags text[]", fmt.Sprintf(`'format' = 'avro-confluent',
			'avro-confluent.url' = '%s', 'avro-confluent.basic-auth.user-info' = 'app:%s', 'avro-confluent.ignore-parse-errors' = 'true'`, registry.URL, password))
	}
	expectFailure(t, conn, confluent("wrong"), "28P01")
	expect(t, conn, confluent("hunter2"))
	expect(t, conn, "INSERT INTO orders VALUES (1, 2.5, '{a,b}')")
	expect(t, conn, "CHECKPOINT")
	if _, id := registry.Find("orders-value"); id == 0 {
		t.Fatal("the schema was not registered")
	}
	expect(t, conn, topicTable(c, "visits", "id bigint, amount numeric, tags text[]", `'format' = 'protobuf',
		'protobuf.schema' = 'syntax = "proto3"; message Visit { int64 id = 1; string amount = 2; repeated string tags = 3; }'`))
	registry.Down.Store(true)
	expect(t, conn, "CREATE JOB copy AS INSERT INTO visits SELECT * FROM orders")
	expectEventually(t, conn, "SELECT state FROM streamsql.jobs WHERE error LIKE '%schema registry%'", "retrying")
	registry.Down.Store(false)
	expectEventually(t, conn, "SELECT * FROM visits", "1 2.50 {a,b}")
	shown, err := queryRows(t.Context(), conn, "SHOW CREATE TABLE orders")
	if connectortest.Check(t, err); strings.Contains(fmt.Sprint(shown, server.Output()), "hunter2") {
		t.Fatal("the password is shown")
	}

	expect(t, conn, "CREATE TABLE files WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'avro') AS SELECT i FROM generate_series(1, 50000) AS i")
	expectEventually(t, conn, "SELECT count(*), sum(i) FROM files", "50000 1250025000")
}

func TestKcatAgrees(t *testing.T) {
	if _, err := exec.LookPath("kcat"); err != nil {
		skipAbsent(t, "kcat")
	}
	_, conn, c := startWithKafka(t, "theirs", "ours")
	kcat := func(input string, args ...string) []string {
		command := exec.CommandContext(t.Context(), "kcat", append(args, "-b", c.Servers(), "-q", "-Z")...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return slices.Sorted(strings.Lines(string(output)))
	}
	const options = "'connector' = 'upsert-kafka', 'key.format' = 'raw', 'value.format' = 'raw', 'value.fields-include' = 'EXCEPT_KEY'"
	const columns = "k text PRIMARY KEY, v text, headers MAP<text, text> METADATA"
	var input string
	for i := range 40 {
		input += fmt.Sprintf("key%d:%s\n", i*i, strings.Repeat("v", i+1))
	}
	produce := []string{"-P", "-t", "theirs", "-K:", "-H", "by=kcat", "-X", "partitioner=murmur2", "-z", "gzip"}
	kcat(input, produce...)
	expect(t, conn, topicTable(c, "theirs", columns, options))
	expect(t, conn, topicTable(c, "ours", columns, options+", 'properties.compression.type' = 'lz4'"))
	expect(t, conn, "INSERT INTO ours SELECT * FROM theirs")
	expectEventually(t, conn, "SELECT count(*) FROM ours", "40")
	kcat("key4:\n", produce...)
	expectEventually(t, conn, "SELECT count(*) FROM ours", "39")
	consume := func(topic string) []string {
		return kcat("", "-C", "-e", "-t", topic, "-X", "isolation.level=read_committed", "-X", "check.crcs=true", "-f", `%p %k %S %s %h\n`)
	}
	theirs := consume("theirs")
	if len(theirs) != 41 {
		t.Fatalf("kcat read %q", theirs)
	}
	connectortest.Equal(t, consume("ours"), theirs...)
}
