package flink

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

const eventColumns = "id BIGINT, k INT, v INT, note TEXT, ts TIMESTAMP(3)"

// compared are queries of the table events, each with the columns of its result.
var compared = []struct{ name, columns, query string }{
	{"windows", "k INT, starts TIMESTAMP(3), n BIGINT, total NUMERIC(30), mean TEXT", `
		SELECT k, window_start, count(*), sum(id), CAST(CAST(avg(v) * 1e14 AS BIGINT) AS TEXT)
		FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND) GROUP BY k, window_start, window_end`},
	{"sessions", "k INT, ends TIMESTAMP(3), n BIGINT", `
		SELECT k, SESSION_END(ts, INTERVAL '1' SECOND), count(v) FROM events GROUP BY k, SESSION(ts, INTERVAL '1' SECOND)`},
	{"joined", "a BIGINT, b BIGINT", `
		SELECT a.id, b.id FROM events a LEFT JOIN events b ON a.k = b.k AND b.ts > a.ts AND b.ts <= a.ts + INTERVAL '1' SECOND`},
	{"ranked", "ends TIMESTAMP(3), v INT, place BIGINT", `
		SELECT window_end, v, place FROM (
			SELECT *, row_number() OVER (PARTITION BY window_start, window_end ORDER BY v DESC) AS place
			FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '2' SECOND)) r WHERE place <= 3`},
	{"matched", "k INT, low BIGINT, rises BIGINT, high INT", `
		SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts
			MEASURES a.id AS low, count(b.*) AS rises, last(b.v) AS high PATTERN (a b+ c) WITHIN INTERVAL '1' MINUTE
			DEFINE b AS b.v > a.v, c AS c.v <= a.v)`},
	{"computed", "id BIGINT, q INT, r NUMERIC(10, 2), e NUMERIC(20, 3), t TEXT, n INT", `
		SELECT id, CASE WHEN k <> 0 THEN v / k + v % k ELSE -v END, v / 8.0, id * 0.908,
			coalesce(upper(note), 'it''s ' || CAST(k AS TEXT)), char_length(replace(note, 'é', '')) FROM events WHERE k IN (0, 1, 2)`},
}

// writeEvents adds the nth file to a folder. The files cover the same span of time, each in order.
func (c client) writeEvents(folder string, n int) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	var text strings.Builder
	for i := range 150 {
		at := time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC).Add(time.Duration(i*200+n) * time.Millisecond)
		v, note := fmt.Sprint(random.IntN(200)-100), `"café 😀"`
		if random.IntN(12) == 0 {
			v, note = "null", "null"
		}
		fmt.Fprintf(&text, `{"id": %d, "k": %d, "v": %s, "note": %s, "ts": %q}`+"\n", n*1000+i, random.IntN(5), v, note, at.Format("2006-01-02 15:04:05.000"))
	}
	c.WriteFile(folder+"/.new", text.String())
	check(c.t, os.Rename(filepath.Join(c.Dir, folder, ".new"), filepath.Join(c.Dir, folder, fmt.Sprint(n, ".json"))))
}

func (c client) createFiles(name, columns, more string) {
	check(c.t, os.MkdirAll(filepath.Join(c.Dir, name), 0o700))
	c.run(fmt.Sprintf("CREATE TABLE %s (%s) WITH (connector = 'filesystem', path = '%[1]s', format = 'json'%[3]s)", name, columns, more))
}

func (c client) rows(relation string) string {
	return c.run("SELECT CAST(r AS TEXT) FROM " + relation + " r ORDER BY 1")
}

func (c client) awaitState(job, state string) {
	c.t.Helper()
	eventually(c.t, "the state of "+job, state, func() string {
		got := c.run("SELECT state || coalesce(': ' || error, '') FROM streamsql.jobs WHERE name = '" + job + "'")
		if strings.HasPrefix(got, "failed") {
			c.t.Fatal(got)
		}
		return got
	})
}

// remoteStates returns the states of the cluster's jobs of a name, by how many have each.
func remoteStates(t *testing.T, url, name string) string {
	response, err := http.Get(url + "/jobs/overview")
	check(t, err)
	defer response.Body.Close()
	var overview struct {
		Jobs []struct{ Name, State string }
	}
	check(t, json.NewDecoder(response.Body).Decode(&overview))
	states := map[string]int{}
	for _, job := range overview.Jobs {
		if job.Name == name {
			states[job.State]++
		}
	}
	return fmt.Sprint(states)
}

func TestOnCluster(t *testing.T) {
	url, taskManagers := startCluster(t)
	server := testserver.Start(t, "--flink-url", url)

	t.Run("results", func(t *testing.T) {
		c := client{t, server}
		c.createFiles("events", eventColumns+", WATERMARK FOR ts AS ts - INTERVAL '1' SECOND", "")
		for n := range 3 {
			c.writeEvents("events", n)
		}
		var inserts string
		for _, q := range compared {
			c.createFiles(q.name+"_here", q.columns, "")
			c.createFiles(q.name+"_there", q.columns, "")
			c.run("INSERT INTO " + q.name + "_here " + q.query)
			inserts += "INSERT INTO " + q.name + "_there " + q.query + ";"
		}
		c.run("CREATE JOB everything WITH (engine = 'flink', parallelism = 2) AS EXECUTE STATEMENT SET BEGIN " + inserts + " END")
		written := 0
		for _, q := range compared {
			here, there := c.rows(q.name+"_here"), c.rows(q.name+"_there")
			if written += strings.Count(here, "\n") + 1; here == "" || here != there {
				t.Errorf("%s is here:\n%.600s\nand on the cluster:\n%.600s", q.name, here, there)
			}
		}
		if got, want := c.run("SELECT state, rows_in >= 450, rows_out FROM streamsql.jobs WHERE name = 'everything'"), fmt.Sprint("finished t ", written); got != want {
			t.Errorf("the job is %s, want %s", got, want)
		}
	})

	t.Run("faults", func(t *testing.T) {
		c := client{t, server}
		const query = "SELECT a.id AS a, b.id AS b, 100 / (a.k + 1) AS c FROM watched a JOIN watched b ON a.v = b.v AND a.k = b.k"
		c.createFiles("watched", eventColumns, ", 'source.monitor-interval' = '200 ms'")
		c.createFiles("pairs", "a BIGINT, b BIGINT, c INT", "")
		c.run("CREATE JOB j WITH (engine = 'flink', parallelism = 2) AS INSERT INTO pairs " + query)
		files := 0
		feed := func() {
			c.writeEvents("watched", files)
			files++
		}
		catchUp := func(after string) {
			t.Helper()
			c.awaitState("j", "running")
			eventually(t, "the output after "+after, c.rows("("+query+")"), func() string { return c.rows("pairs") })
			t.Log("the output is exact after", after)
		}
		feed()
		catchUp("the start")
		feed()
		taskManagers[0].kill()
		catchUp("a TaskManager was killed")
		feed()
		c.Restart()
		catchUp("the server was killed")

		c.run("ALTER JOB j PAUSE")
		c.awaitState("j", "paused")
		feed()
		c.run("ALTER JOB j SET (parallelism = 1); ALTER JOB j RESUME")
		catchUp("a pause and a change of parallelism")
		c.run("DROP JOB j")
		eventually(t, "the cluster's jobs", "map[CANCELED:1 FINISHED:1]", func() string { return remoteStates(t, url, "public.j") })

		c.run("CREATE TABLE nowhere (x INT) WITH (connector = 'blackhole')")
		_, err := c.try("CREATE JOB bad WITH (engine = 'flink') AS INSERT INTO nowhere SELECT v * 2000000000 FROM events")
		if err == nil || !strings.Contains(err.Error(), "integer out of range") {
			t.Errorf("an overflow gives %v", err)
		}
	})

	t.Run("nexmark", func(t *testing.T) { checkNexmark(client{t, server}, taskManagers) })
}
