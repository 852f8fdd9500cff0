package e2e

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

func redisOptions(r *testserver.Redis) string {
	return fmt.Sprintf("'connector' = 'redis', 'host' = '%s', 'port' = '%s', 'password' = '%s'", r.Host, r.Port, testserver.RedisPassword)
}

func TestCrashesOfRedis(t *testing.T) {
	t.Parallel()
	redis, disturbed, counts := testserver.StartRedis(t), 0, map[int]int{}
	c := crashCase{totals: true, rows: 200}
	c.sink = "CREATE TABLE output (id bigint PRIMARY KEY, k bigint, n bigint) WITH (" + redisOptions(redis) + ", 'format' = 'csv')"
	c.read = func() []crashRow {
		rows := parseCrashRows(t, redis.Do("EVAL", "local rows = {} for i, key in ipairs(redis.call('KEYS', '*')) do rows[i] = redis.call('GET', key) end return rows", "0"))
		for _, r := range rows {
			if r.K < counts[r.ID] {
				t.Errorf("the count of %d went back from %d to %d", r.ID, counts[r.ID], r.K)
			}
			counts[r.ID] = r.K
		}
		return rows
	}
	c.disturb = func() {
		c.read()
		if disturbed++; disturbed%3 == 2 {
			redis.Crash()
			redis.Start()
		}
	}
	c.run(t)
}

func TestLookupsInRedis(t *testing.T) {
	t.Parallel()
	redis, conn := testserver.StartRedis(t), testserver.Start(t).Connect().PgConn()
	create := "CREATE TABLE people (id int PRIMARY KEY, name text) WITH (" + redisOptions(redis) + ", 'key-prefix' = 'person:')"
	expectFailure(t, conn, strings.Replace(create, testserver.RedisPassword, "wrong", 1), "28P01")
	expect(t, conn, create)
	expect(t, conn, "INSERT INTO people VALUES (1, 'one'), (2, 'two')")
	expect(t, conn, "CREATE TABLE visits (id bigint, at AS PROCTIME())")
	expect(t, conn, "CREATE MATERIALIZED VIEW named AS SELECT v.id, name FROM visits v LEFT JOIN people FOR SYSTEM_TIME AS OF v.at p ON p.id = v.id")
	expect(t, conn, "INSERT INTO visits VALUES (1), (3)")
	expect(t, conn, "SELECT count(*) FROM named", "2")
	redis.Do("HSET", "person:1", "name", "renamed")
	expect(t, conn, "INSERT INTO visits VALUES (1)")
	expect(t, conn, "SELECT * FROM named ORDER BY id, name", "1 one", "1 renamed", "3 NULL")
	expectFailure(t, conn, "SELECT * FROM people", "42809")
}

func TestCrashesOfAWebhook(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	bodies, failing := map[string]string{}, false
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if failing || err != nil {
			failing = false
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		bodies[r.Header.Get("Idempotency-Key")] = string(body)
	}))
	t.Cleanup(receiver.Close)
	// A receiver that keeps one body for each key has each row exactly once.
	crashCase{
		sink: "CREATE TABLE output (id bigint, k bigint, n bigint) WITH ('connector' = 'http', 'format' = 'csv', 'http.sink.request.batch.size' = '30', 'url' = '" + receiver.URL + "')",
		rows: 200,
		read: func() []crashRow {
			mu.Lock()
			defer mu.Unlock()
			return parseCrashRows(t, strings.Fields(strings.Join(slices.Collect(maps.Values(bodies)), "")))
		},
		disturb: func() {
			mu.Lock()
			defer mu.Unlock()
			failing = true
		},
	}.run(t)
}

func TestSocket(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	connectortest.Check(t, err)
	defer listener.Close()
	server := testserver.Start(t)
	conn, notices := connectForNotices(t, server)
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	expect(t, conn, fmt.Sprintf("CREATE SOURCE words (word text) WITH ('connector' = 'socket', 'hostname' = '%s', 'port' = '%s', 'format' = 'raw')", host, port))
	connectortest.Contains(t, (<-notices).Message, "cannot be read again")
	expect(t, conn, "CREATE MATERIALIZED VIEW counts AS SELECT word, count(*) FROM words GROUP BY word")
	send := func(text, want string) net.Conn {
		sender, err := listener.Accept()
		connectortest.Check(t, err)
		t.Cleanup(func() { sender.Close() })
		_, err = io.WriteString(sender, text)
		connectortest.Check(t, err)
		expectEventually(t, conn, "SELECT string_agg(word || count, ',' ORDER BY word) FROM counts", want)
		return sender
	}
	send("a\nb\na\n", "a2,b1").Close()
	send("b\n", "a2,b2")
	expect(t, conn, "CHECKPOINT")
	server.Restart()
	conn = server.Connect().PgConn()
	send("c\n", "a2,b2,c1")

	// A subscription takes no checkpoint, and so waits for none before it fails.
	expect(t, conn, "DROP MATERIALIZED VIEW counts")
	subscribed := inBackground(t, conn, "SUBSCRIBE words")
	sender, err := listener.Accept()
	connectortest.Check(t, err)
	_, err = io.WriteString(sender, "d\n")
	connectortest.Check(t, errors.Join(err, listener.Close(), sender.Close()))
	expectCode(t, <-subscribed, "08006")
}

// tablesURL returns where rows are posted to a server.
func tablesURL(server *testserver.Server) string { return server.HTTP() + "/api/tables/" }

// post returns the status and the answer. Headers are names and values in turn.
func post(url, body string, headers ...string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, answer), err
}

func TestPostingRows(t *testing.T) {
	t.Parallel()
	server := testserver.New(t, "--http", "127.0.0.1:0")
	server.WriteFile("init.sql", `CREATE TABLE t (id int PRIMARY KEY, s text DEFAULT 'unset'); CREATE TABLE "a""b" (line text); CREATE TABLE private (id int);
		CREATE USER writer PASSWORD 'right'; GRANT INSERT, SELECT ON t, "a""b" TO writer;`)
	server.Auth, server.Flags = "scram", append(server.Flags, "--init", "init.sql")
	server.Start()
	url := strings.Replace(tablesURL(server), "//", "//writer:right@", 1)
	for _, c := range []struct {
		url, body, want string
		headers         []string
	}{
		{url + "t", "{\"id\": 1, \"s\": \"a\"}\n{\"id\": 2}", `200 {"rows":2}`, []string{"Content-Type", "application/x-ndjson"}},
		{url + "public/t?format=json&columns=id", "[\n {\"id\": 3},\n {\"id\": 4}\n]\n", `200 {"rows":2}`, nil},
		{url + "t?csv.field-delimiter=%27", connectortest.Gzipped(t, "s'id\nb'5\n"), `200 {"rows":1}`, []string{"Content-Type", "text/csv", "Content-Encoding", "gzip"}},
		{url + "a%22b?format=raw", "one\ntwo\n", `200 {"rows":2}`, nil},
		{url + "t?format=json", "", `200 {"rows":0}`, nil},
		{url + "t?format=csv", "6,x\nseven,y\n", `400 {"error":{"code":"22P02","message":"line 2, column \"id\"`, nil},
		{url + "t?format=csv", "6,x\n1,y\n", "409", nil},
		{url + "t?format=csv&csv.ignore-parse-errors=true", "6,x\n", "400", nil},
		{url + "t?format=csv&cvs.header=true", "6,x\n", "400", nil},
		{url + "t?format=debezium-json", `{"op": "d", "before": {"id": 1}}`, "403", nil},
		{url + "t%00?format=csv", "6,x\n", "400", nil},
		{url + "t", "6,x\n", "400", nil},
		{url + "t?format=csv", connectortest.Gzipped(t, strings.Repeat("\n", 16<<20+1)), "413", []string{"Content-Encoding", "gzip"}},
		{url + "absent?format=csv", "6\n", "404", nil},
		{url + "private?format=csv", "6\n", "403", nil},
		{url + "t?format=csv", "6,x\n", "403", []string{"Sec-Fetch-Site", "cross-site"}},
		{strings.Replace(url, "right", "wrong", 1) + "t?format=csv", "6,x\n", "401", nil},
		{tablesURL(server) + "t?format=csv", "6,x\n", "401", nil},
	} {
		if got, err := post(c.url, c.body, c.headers...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s (%v), want %s", c.url, got, err, c.want)
		}
	}
	server.Auth = "trust"
	server.Restart()
	expect(t, server.Connect().PgConn(), "SELECT * FROM t ORDER BY id", "1 a", "2 NULL", "3 unset", "4 unset", "5 b")
}

func TestPostingChanges(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t, "--http", "127.0.0.1:0")
	conn, url := server.Connect().PgConn(), tablesURL(server)
	expect(t, conn, "CREATE TABLE t (id int PRIMARY KEY, s text NOT NULL UNIQUE, CHECK (coalesce(s, '') <> '')); CREATE TABLE heap (id int)")
	expect(t, conn, "CREATE MATERIALIZED VIEW v AS SELECT string_agg(id || s, ' ' ORDER BY id) FROM t")
	const debezium, put = "t?format=debezium-json", `{"op": "c", "after": {"id": %d, "s": "%s"}}` + "\n"
	for _, c := range []struct{ path, body, status, rows string }{
		{debezium, fmt.Sprintf(put+put+put, 1, "a", 2, "b", 1, "c"), `200 {"rows":3}`, "1c 2b"},
		{debezium, fmt.Sprintf(put+put, 1, "b", 2, "c"), "200", "1b 2c"},
		{debezium, "{\"payload\": {\"op\": \"u\",\n \"after\": {\"id\": 2, \"s\": \"d\"}}}", "200", "1b 2d"},
		{debezium, strings.Repeat(`{"op": "d", "before": {"id": 1}}`+"\nnull\n", 2), "200", "2d"},
		{debezium, strings.Repeat(fmt.Sprintf(put, 9, "x")+`{"op": "d", "before": {"id": 9}}`+"\n", 10000), "200", "2d"},
		{"t?format=canal-json", `{"type": "UPDATE", "old": [{"id": 2}], "data": [{"id": 3, "s": "d"}]}`, "200", "3d"},
		{"t?format=maxwell-json", `{"type": "update", "old": {"s": "stale"}, "data": {"id": 3, "s": "e"}}`, "200", "3e"},
		{debezium, fmt.Sprintf(put+put, 4, "f", 5, ""), `400 {"error":{"code":"23514"`, "3e"},
		{debezium, fmt.Sprintf(put, 4, "e"), "409", "3e"},
		{debezium, `{"op": "d", "before": {"s": "e"}}`, `400 {"error":{"code":"23502"`, "3e"},
		{debezium + "&columns=s", "", `400 {"error":{"code":"42P10"`, "3e"},
		{"heap?format=debezium-json", "", `400 {"error":{"code":"42809"`, "3e"},
	} {
		if got, err := post(url+c.path, c.body); !strings.HasPrefix(got, c.status) {
			t.Errorf("%s, %.200s: got %s (%v), want %s", c.path, c.body, got, err, c.status)
		}
		expect(t, conn, "SELECT * FROM v", c.rows)
	}
}

// Each request that was answered is there after a kill, and no request is there in part.
func TestPostedRowsSurviveKills(t *testing.T) {
	t.Parallel()
	k := newKiller(t)
	expect(t, k.Connect().PgConn(), "CREATE TABLE t (request int, n int)")
	k.Kill()
	k.Flags = append(k.Flags, "--http", "127.0.0.1:0")
	next, answered := 0, []string{}
	for range 5 {
		k.Start()
		url := tablesURL(k.Server) + "t?format=csv"
		send := func() bool {
			next++
			got, _ := post(url, strings.Repeat(fmt.Sprintf("%d,1\n", next), 50))
			taken := strings.HasPrefix(got, "200")
			if taken {
				answered = append(answered, fmt.Sprint(next))
			}
			return taken
		}
		if !send() {
			t.Fatal("the first request was not taken")
		}
		var sender sync.WaitGroup
		sender.Go(func() {
			for send() {
			}
		})
		k.killWithin(50 * time.Millisecond)
		sender.Wait()
	}
	k.Start()
	conn := k.Connect().PgConn()
	expect(t, conn, "SELECT count(DISTINCT request) FROM t WHERE request IN ("+strings.Join(answered, ",")+")", fmt.Sprint(len(answered)))
	expect(t, conn, "SELECT DISTINCT count(*) FROM t GROUP BY request", "50")
}

func BenchmarkPostingRows(b *testing.B) {
	const rows = 10_000
	server := testserver.Start(b, "--http", "127.0.0.1:0")
	_, err := server.Connect().Exec(b.Context(), "CREATE TABLE t (n int, s text)")
	connectortest.Check(b, err)
	url, body := tablesURL(server)+"t?format=json", strings.Repeat(`{"n": 123456, "s": "some text of a usual length"}`+"\n", rows)
	for b.Loop() {
		if got, err := post(url, body); !strings.HasPrefix(got, "200") {
			b.Fatal(got, err)
		}
	}
	connectortest.ReportRows(b, b.N*rows)
}
