package webhook

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/format/csv"
	"streamsql/connectors/format/json"
)

var check, equal = connectortest.Check, connectortest.Equal

// receiver gives its statuses in turn, and then 200.
type receiver struct {
	mu       sync.Mutex
	statuses []int
	bodies   []string
	last     *http.Request
	// byKey has the body of each idempotency key.
	byKey map[string]string
}

func newTable(t testing.TB, options ...string) (connectortest.Table, *receiver) {
	r := &receiver{byKey: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		key := request.Header.Get("Idempotency-Key")
		if r.byKey[key] = cmp.Or(r.byKey[key], string(body)); r.byKey[key] != string(body) {
			t.Errorf("the key %s has two bodies", key)
		}
		if r.bodies, r.last = append(r.bodies, string(body)), request; len(r.statuses) > 0 {
			w.Header().Set("Location", "/elsewhere")
			if r.statuses[0] == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "3600")
			}
			w.WriteHeader(r.statuses[0])
			r.statuses = r.statuses[1:]
		}
	}))
	t.Cleanup(server.Close)
	c := Connector{Formats: format.Registry{"csv": csv.Format, "json": json.Plain, "debezium-json": json.Debezium}}
	return connectortest.NewTable(c, "n int", append([]string{"url", server.URL + "/private-path", "format", "json"}, options...)...), r
}

func numbers(t testing.TB, table connectortest.Table, n int) *changelog.Batch {
	var rows [][]string
	for i := range n {
		rows = append(rows, []string{strconv.Itoa(i)})
	}
	return connectortest.Batch(t, table.Columns, rows...)
}

func TestEachKeyIsOnceEachRow(t *testing.T) {
	connectortest.TestSinkReadBy(t, func(t *testing.T) (connectortest.Table, func() []string) {
		table, r := newTable(t, "format", "csv", batchSize.Key(), "2")
		return table, func() (lines []string) {
			for _, n := range strings.Fields(strings.Join(slices.Collect(maps.Values(r.byKey)), "")) {
				lines = append(lines, "+ "+n)
			}
			return lines
		}
	})
}

func TestBodies(t *testing.T) {
	table, r := newTable(t, batchSize.Key(), "2", "http.sink.header.Authorization", "Bearer x", method.Key(), "put")
	check(t, table.Write(t.Context(), "1", numbers(t, table, 3), nil))
	equal(t, r.bodies, `[{"n":0},{"n":1}]`, `[{"n":2}]`)
	equal(t, []string{r.last.Method, r.last.Header.Get("Authorization"), r.last.Header.Get("Content-Type")}, "PUT", "Bearer x", "application/json")

	table, r = newTable(t, "format", "csv", "csv.header", "true", mode.Key(), "single")
	check(t, table.Write(t.Context(), "1", numbers(t, table, 2), nil))
	equal(t, r.bodies, "n\n0\n", "n\n1\n")

	table, r = newTable(t, "format", "debezium-json", mode.Key(), "single")
	check(t, table.Write(t.Context(), "1", numbers(t, table, 3), []changelog.Op{changelog.UpdateBefore, changelog.UpdateAfter, changelog.Delete}))
	connectortest.Contains(t, r.bodies[0], `"before":{"n":0}`, `"after":{"n":1}`)
	connectortest.Contains(t, r.bodies[1], `"op":"d"`)
}

func TestRetriesGoOnFromTheRequestThatFailed(t *testing.T) {
	table, r := newTable(t, "format", "csv", mode.Key(), "single", passed.Key(), "409")
	opened, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{Incarnation: "1"})
	check(t, err)
	w, err := opened.Writer(0, 1)
	check(t, err)
	check(t, w.Write(numbers(t, table, 3), nil))
	prepared, err := w.Prepare(1, false)
	check(t, err)
	r.statuses = []int{204, 503, 400, 302, 409, 429}
	for _, want := range []string{"08006", "58030", "58030", "08006"} {
		err := opened.Commit(t.Context(), [][]byte{prepared.Receipt})
		if connectortest.Fails(t, err, want); strings.Contains(err.Error(), "private-path") {
			t.Errorf("%q shows the path", err)
		}
	}
	equal(t, r.bodies, "0\n", "1\n", "1\n", "1\n", "1\n", "2\n")
	if wait := time.Until(opened.(*sink).notBefore); wait <= 0 || wait > maxRetryAfter {
		t.Errorf("Retry-After made it wait %s", wait)
	}
}

func TestWriterAsksForCheckpoints(t *testing.T) {
	table, _ := newTable(t)
	table.Columns = connectortest.Columns("s text")
	opened, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{Incarnation: "1"})
	check(t, err)
	w, err := opened.Writer(0, 1)
	check(t, err)
	b := connectortest.Batch(t, table.Columns, []string{strings.Repeat("x", connectors.FullBytes/2)})
	var asked []bool
	for range 2 {
		check(t, w.Write(b, nil))
		asked = append(asked, w.(connectors.Buffered).Full())
	}
	for sequence := range uint64(2) {
		prepared, err := w.Prepare(sequence+1, false)
		check(t, err)
		asked = append(asked, prepared.Waiting)
	}
	if !slices.Equal(asked, []bool{false, true, true, false}) {
		t.Errorf("full twice, and then waiting twice: %v", asked)
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string][]string{
		"expected an http": {"url", "ftp://x"}, "not a valid header": {"http.sink.header.X", "a\r\nb: c"},
		"sets that header": {"http.sink.header.Host", "x"}, "expected statuses": {passed.Key(), ".*"}, `format "avro"`: {"format", "avro"},
	} {
		table, _ := newTable(t, options...)
		_, err := table.Connector.Describe(table.Table)
		connectortest.Fails(t, err, want)
	}
}

func BenchmarkWrite(b *testing.B) {
	table, r := newTable(b)
	batch := numbers(b, table, 10_000)
	for b.ReportAllocs(); b.Loop(); r.bodies = nil {
		check(b, table.Write(b.Context(), "1", batch, nil))
	}
	connectortest.ReportRows(b, b.N*batch.Len())
}
