package console

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func TestLogins(t *testing.T) {
	t.Parallel()
	s := start(t, "scram")
	s.expect(401, "/api/query", `{"sql":"SELECT 1"}`)
	s.expect(401, "/api/query", `{"sql":"SELECT 1"}`, "Authorization: Bearer guess")
	s.expect(401, "/api/query", `{"sql":"SELECT 1"}`, "Basic: streamsql:"+password)
	s.expect(401, "/api/sign-in", `{"user":"streamsql","password":"wrong"}`)
	s.expect(401, "/api/sign-in", `{"user":"nobody","password":""}`)
	s.expect(400, "/api/sign-in", `{"user":`)
	s.expect(400, "/api/sign-in", `{"user":"`+strings.Repeat("x", 20_000)+`"}`)
	s.expect(401, "/debug/pprof/cmdline", "")
	s.expect(401, "/debug/pprof/heap", "", "Basic: streamsql:wrong")
	s.expect(200, "/debug/pprof/heap", "", "Basic: streamsql:"+password)

	first, second := s.signIn("streamsql", password), s.signIn("streamsql", password)
	first.run("CREATE TABLE t (id int PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)", `{"transaction":"T"}`)
	s.expect(204, "/api/sign-out", "{}", first.authorization)
	s.expect(401, "/api/query", `{"sql":"SELECT 1"}`, first.authorization)
	second.run("INSERT INTO t VALUES (1)", "INSERT 0 1")

	third := s.signIn("streamsql", password)
	second.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'streamsql console' AND pid <> pg_backend_pid()", `[["t"]]`)
	s.expect(401, "/api/query", `{"sql":"SELECT 1"}`, third.authorization)
}

func TestPrivileges(t *testing.T) {
	t.Parallel()
	s := start(t, "scram")
	admin := s.signIn("streamsql", password)
	admin.run(`CREATE ROLE reader LOGIN PASSWORD 'first'; CREATE ROLE team NOLOGIN PASSWORD 'first';
		CREATE TABLE t (v text); CREATE MATERIALIZED VIEW m AS SELECT v::int FROM t; INSERT INTO t VALUES ('private')`)
	s.expect(401, "/api/sign-in", `{"user":"team","password":"first"}`)
	s.expect(403, "/debug/pprof/heap", "", "Basic: reader:first")

	reader := s.signIn("reader", "first")
	reader.run("SELECT current_user; TABLE t", `[["reader"]]`, `"code":"42501"`)
	reader.follow("TABLE t")(`"code":"42501"`)
	expectPieces(t, s.expect(200, "/api/inspect", `{"sql":"ALTER JOB m PAUSE"}`, reader.authorization), `"code":"42501"`)
	admin.run("EXPLAIN ANALYZE JOB m", "private")
	if plan := reader.run("EXPLAIN ANALYZE JOB m", "Error: "); strings.Contains(plan, "private") {
		t.Errorf("a job's error shows a value that the user may not read: %s", plan)
	}

	admin.run("GRANT SELECT ON t TO reader; ALTER ROLE reader PASSWORD 'second'")
	reader.run("TABLE t", `[["private"]]`)
	s.expect(401, "/metrics", "", "Basic: reader:first")
	s.expect(200, "/metrics", "", "Basic: reader:second")
}

func TestOtherSitesAreRefusedUnderTrust(t *testing.T) {
	t.Parallel()
	s := start(t, "trust")
	p := s.signIn("", "")
	for _, header := range []string{"Host: rebound.example", "Origin: http://other.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
		s.expect(403, "/api/sign-in", "{}", header)
		s.expect(403, "/api/query", `{"sql":"SELECT 1"}`, p.authorization, header)
	}
	s.expect(400, "/api/sign-in", "{}", "Content-Type: text/plain")
	s.expect(403, "/debug/pprof/heap", "", "Host: rebound.example")
	s.expect(403, "/debug/pprof/heap", "", "Sec-Fetch-Site: cross-site")
	p.run("CREATE MATERIALIZED VIEW private AS SELECT 1")
	expectPieces(t, s.expect(200, "/metrics", ""), "private")
	if strings.Contains(s.expect(200, "/metrics", "", "Host: rebound.example"), "private") {
		t.Error("a page of another name can read the names of jobs")
	}
}

func TestStatements(t *testing.T) {
	t.Parallel()
	s := start(t, "trust")
	p, other := s.signIn("", ""), s.signIn("", "")
	p.run("SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t (k text PRIMARY KEY, n int)")
	p.run(`SELECT '2025-01-01Z'::timestamptz, NULL, E'"\n', 9007199254740993`, `[["2025-01-01 09:00:00+09",null,"\"\n","9007199254740993"]]`)
	p.run("SELECT 'é'; SELECT nope", `"code":"42703"`, `"position":21`)
	p.run("COPY t FROM STDIN", `"code":"0A000"`)
	p.run("CREATE TABLE big (n int); INSERT INTO big SELECT generate_series(1, 10001) RETURNING n", `"truncated":true`)
	other.run("SELECT count(*) FROM big", `[["10001"]]`)

	await := p.follow("INSERT INTO t VALUES ('a', 1); SELECT k, n FROM t ORDER BY n DESC -- comment")
	await(`"followed":true,"order":[{"name":"n","descending":true`)
	await(`["+I","a","1"]`)
	other.run("UPDATE t SET n = 2")
	await(`["-U","a","1"],["+U","a","2"]`)
	s.expect(204, "/api/cancel", "{}", p.authorization)
	await(`"code":"57014"`)

	await = p.follow("SELECT count(*) FROM streamsql.jobs")
	await("read once")
	await(`[["0"]]`)
	p.follow("SELECT nope FROM t")(`"position":8`)

	await = p.follow("TABLE t")
	await("+I")
	p.run("SELECT 42", `[["42"]]`)
	await(`"code":"57014"`)

	p.follow("TABLE t")("+I")
	s.Stop()
}

func TestMetricsAndProfilesOfJobs(t *testing.T) {
	t.Parallel()
	s := start(t, "scram")
	p := s.signIn("streamsql", password)
	p.run(`CREATE TABLE t (k int, ts timestamp(3), WATERMARK FOR ts AS ts); CREATE TABLE copy (k int); CREATE VIEW plain AS SELECT k FROM t;
		CREATE MATERIALIZED VIEW "a""\b" AS SELECT k, count(*) FROM t GROUP BY k; CREATE JOB j AS INSERT INTO copy SELECT k FROM plain;
		CREATE MATERIALIZED VIEW w AS SELECT count(*) FROM TUMBLE(t, ts, INTERVAL '1' HOUR) GROUP BY window_end LATE ROWS INTO late;
		INSERT INTO t VALUES (1, '2025-01-01'), (1, '2025-01-02'), (2, '2024-01-01'); CHECKPOINT`)

	totals := s.expect(200, "/metrics", "")
	if expectPieces(t, totals, `streamsql_jobs{state="running"} 3`); strings.Contains(totals, "name=") {
		t.Errorf("jobs are named without a login:\n%s", totals)
	}
	s.expect(401, "/metrics", "", "Basic: streamsql:wrong")
	metrics := s.expect(200, "/metrics", "", "Basic: streamsql:"+password)
	expectPieces(t, metrics, `streamsql_job_rows_in_total{schema="public",name="a\"\\b"} 3`, `streamsql_job_late_rows_total{schema="public",name="w"} 1`,
		`streamsql_job_watermark_lag_seconds{schema="public",name="w"}`, `streamsql_job_checkpoint_bytes{schema="public",name="j"}`)
	wellFormed := regexp.MustCompile(`^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? -?[\d.e+]+)\n$`)
	seen := map[string]bool{}
	for line := range strings.Lines(metrics) {
		series := line[:strings.LastIndexByte(line, ' ')]
		if !wellFormed.MatchString(line) || seen[series] {
			t.Errorf("malformed or repeated: %s", line)
		}
		seen[series] = true
	}

	p.run("SELECT string_agg(source || '>' || target, ' ' ORDER BY source, target) FROM streamsql.lineage", `"j>copy plain>j t>a\"\\b t>j t>plain t>w w>late"`)
	p.run("SELECT bool_and(busy_time > '0') FROM streamsql.jobs", `[["t"]]`)
	p.run(`EXPLAIN ANALYZE MATERIALIZED VIEW "a""\b"`, "(rows in=3, rows out=2, time=", "state=2 entries", "State: running")
	p.run("EXPLAIN ANALYZE JOB w", "Rows: 3 in, 1 out, 1 late, 0 bad", "Watermark: 2025-01-02")
	p.run("EXPLAIN JOB j", "Output to copy")
	p.run("EXPLAIN JOB nope", `"code":"42704"`)
	p.run("EXPLAIN ANALYZE SELECT DISTINCT k FROM t", "(rows out=3, time=", "(rows in=3, rows out=2, time=", "Result: SELECT 2")
	p.run("EXPLAIN ANALYZE DELETE FROM copy WHERE k = 2", "rows out=1,", "Result: DELETE 1")
	p.run("EXPLAIN ANALYZE CREATE MATERIALIZED VIEW one AS SELECT max(k) FROM t", "(rows in=3, rows out=1, time=")
}

func TestARolesDialectIsOnlyForItsOwnSQL(t *testing.T) {
	t.Parallel()
	s := start(t, "trust")
	s.signIn("", "").run("CREATE USER my; ALTER ROLE my SET sql_dialect = 'mysql'")
	s.expect(200, "/metrics", "", "Basic: my:")
	p := s.signIn("my", "")
	p.run("SELECT 7 DIV 2", `[["3"]]`)
	expectPieces(t, s.expect(200, "/api/inspect", `{"sql":"SELECT 7::int / 2"}`, p.authorization), `[["3"]]`)
}

func TestJobOnFlinkShowsOnlyWhatIsKnown(t *testing.T) {
	t.Parallel()
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer cluster.Close()
	s := start(t, "trust", "--flink-url", cluster.URL)
	p := s.signIn("", "")
	p.run(`CREATE TABLE f (n int) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv', 'source.monitor-interval' = '1 s');
		CREATE TABLE k (n int) WITH ('connector' = 'blackhole')`)
	p.run("CREATE JOB j WITH (engine = 'flink') AS INSERT INTO k TABLE f; COMMENT ON JOB j IS 'far away'")
	awaitValue(t, s.Server, "SELECT state, comment FROM streamsql.jobs", "retrying far away")
	metrics := s.expect(200, "/metrics", "")
	expectPieces(t, metrics, `streamsql_jobs{state="retrying"} 1`, `streamsql_job_error{schema="public",name="j"} 1`, `streamsql_job_rows_in_total{schema="public",name="j"} 0`)
	if strings.Contains(metrics, "streamsql_job_busy_seconds_total{") {
		t.Errorf("a figure is made up:\n%s", metrics)
	}

	b := openBrowser(t)
	b.visit(s.url + "/#jobs")
	b.click("tbody a")
	b.awaitText(".wide", "runs on the Flink cluster")
	b.awaitText(".tile strong", "0/s") // Rates are there.
	b.awaitText(".tile:nth-child(3)", "Busy–see Flink")
}
